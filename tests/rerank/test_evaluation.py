"""`forage eval`, its files and its statistics."""

import gzip
import json

import ir_measures
import pytest
from PIL import Image

from forage_cli.evaluation.collection import read_corpus, read_qrels, read_queries
from forage_cli.evaluation.measures import holm, means, measure, p_value
from forage_cli.evaluation.systems import parse_settings
from forage_cli.failure import CommandError
from tests.stack import forage

CORPUS = {
    "d1": "Bees make honey from the nectar of flowers.",
    "d2": "The moon's pull raises the tides.",
    "d3": "Yeast makes bread rise.",
    "d4": "Honey never spoils.",
}
QUERIES = {"q1": "how is honey made", "q2": "what causes tides", "q3": "submarine", "unjudged": "bread"}


@pytest.fixture
def beir(tmp_path):
    for name, texts in (("corpus", CORPUS), ("queries", QUERIES)):
        lines = (json.dumps({"_id": id, "text": text, "metadata": {}}) for id, text in texts.items())
        (tmp_path / f"{name}.jsonl").write_text("\n".join(lines))
    (tmp_path / "qrels").mkdir()
    (tmp_path / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t2\nq3\td3\t1\n")
    return tmp_path


def test_measures_on_numbers():
    qrels = {"found": {"a": 1, "c": 1, "x": 0}, "missed": {"a": 1}}
    assert means(measure(qrels, {"found": ["x", "a", "b", "c"]}, recall_at=[2])) == pytest.approx(
        {"MAP": 0.25, "MRR": 0.25, "P@1": 0, "P@3": 1 / 6, "nDCG@10": 0.6509 / 2, "R@2": 0.25}, abs=1e-4
    )


def test_significance_on_numbers():
    wins, losses = dict.fromkeys("abcdefgh", 1.0), dict.fromkeys("abcdefgh", 0.0)
    assert p_value(wins, losses) == pytest.approx(2 / 2**8)
    assert p_value(wins, wins) == p_value({"a": 1, "b": 0}, {"a": 0, "b": 1}) == 1
    assert holm([0.04, 0.01, 0.5]) == pytest.approx([0.08, 0.03, 0.5])


def test_trec_files_as_they_are_published(tmp_path):
    topics = "<top>\n<num> Number: 301\n<title> Organized Crime\n\n<desc> Description:\nMore.\n</top>"
    (tmp_path / "topics").write_text(topics)
    (tmp_path / "docs.gz").write_bytes(
        gzip.compress(b"<DOC>\n<DOCNO> FT-1 </DOCNO><TEXT>A &amp; B</TEXT></DOC>")
    )
    (tmp_path / "qrels").write_bytes(b"\xef\xbb\xbf301 0 FT-1 1\r\n301\t0\tFT-2\t-1\r\n\r\n")
    (tmp_path / "queries.tsv").write_text("7\ttwo words\n")
    assert read_queries(tmp_path / "topics") == {"301": "Organized Crime"}
    assert read_queries(tmp_path / "queries.tsv") == {"7": "two words"}
    assert read_corpus(tmp_path / "docs.gz") == [{"id": "FT-1", "text": "A & B"}]
    assert read_qrels(tmp_path / "qrels") == {"301": {"FT-1": 1, "FT-2": -1}}


@pytest.mark.parametrize(
    ("read", "content", "cause"),
    [
        (read_qrels, b"q1 0 d1 1\nq1 0 d2 high", "Line 2"),
        (read_qrels, b"query-id\tcorpus-id\tscore\n", "no judgements"),
        (read_qrels, "q1 0 d1 1".encode("utf-16"), "not UTF-8"),
        (read_queries, b'{"_id": "1", "query": "bees"}', "has no `text`"),
        (read_corpus, b'{"_id": "1"}\n{"text": "bees"}', "`_id` is missing"),
        (read_corpus, b" \n", "is empty"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, read, content, cause):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(CommandError, match=f"(?=.*bad.txt).*{cause}"):
        read(tmp_path / "bad.txt")


def test_settings_are_pairs_or_json():
    expected = {"rerank": True, "prefer": {"reading": "easy"}}
    assert (
        parse_settings("rerank=true prefer.reading=easy") == parse_settings(json.dumps(expected)) == expected
    )
    for bad in ("rerank", "{rerank}", "limit=5", "prefer=1 prefer.tone=1"):
        with pytest.raises(CommandError, match="--compare"):
            parse_settings(bad)


def test_a_beir_folder_is_indexed_searched_and_reported(stack, beir):
    compared = ["--compare", "cutoff=false rerank=true", "--compare", "language=de"]
    result = stack.forage("eval", beir, *compared, "--out", beir / "out", "--json")
    assert result.returncode == 0, result.stderr
    default, uncut, _ = json.loads(result.stdout)
    # Nothing matches "submarine", and the query still counts.
    assert default["means"]["MRR"] == default["means"]["R@100"] == pytest.approx(2 / 3)
    assert (uncut["means"]["R@100"], uncut["p_values"]["MAP"]) == (1, 1)
    run = ir_measures.read_trec_run(str(beir / "out/2-cutoff-false-rerank-true.run"))
    qrels = {query: dict(grades) for query, grades in read_qrels(beir / "qrels/test.tsv").items()}
    assert ir_measures.AP.calc_aggregate(qrels, run) == pytest.approx(uncut["means"]["MAP"])
    assert Image.open(beir / "out/results.png").width > 1000
    assert "Indexing" not in stack.forage("eval", beir, "--out", beir / "out").stderr


def test_run_files_are_compared_without_a_server(tmp_path):
    (tmp_path / "qrels").write_text("".join(f"{n} 0 right 1\n" for n in range(8)))
    for name, score in (("worse", 0), ("[better]", 2)):
        (tmp_path / name).write_text(
            "".join(f"{n} Q0 wrong 1 1 x\n{n} Q0 right 2 {score} x\n" for n in range(8))
        )
    runs = ["--run", tmp_path / "worse", "--run", tmp_path / "[better]"]
    result = forage("eval", "--qrels", tmp_path / "qrels", *runs, "--out", tmp_path)
    heading, first, *_ = (line.split() for line in result.stdout.splitlines())
    assert (heading, first) == (["worse", "[better]"], ["MAP", "0.5000", "1.0000*", "(p=0.0078)"])
