"""Text search: ranking, the cut-off in a shop, a sentence in a long text, and several turns.

    python -m benchmarks.texts DATA [--only shop long] [--split train] [--model NAME]

DATA holds `text/{cranfield,nfcorpus,scifact,wikiqa}` and `burmese/news` in BEIR's layout, and
`products/train/items.jsonl`. `ranking` and `turns` index whole corpora, which takes minutes without `--keep`.
"""

import json
import math
import random
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, median

from benchmarks.harness import Bench, Json, arguments, serving
from tests.api import Index, ids

_SETS = ("text/cranfield", "text/nfcorpus", "text/scifact", "text/wikiqa", "burmese/news")
_SHOP_FIELDS = {"names": ["name"], "names and fields": ["name", "article_type", "colour", "gender", "usage"]}
_GOODS, _COMMON_KINDS = 1500, 40
_LONG_TEXTS, _FACTS_A_TEXT, _FILLER_WORDS = 60, 5, 1900
_SENTENCES_AN_ARTICLE = 25


def ndcg(answer: Json, grades: Mapping[str, int]) -> float:
    def gain(ranked: Sequence[int]) -> float:
        return sum(grade / math.log2(rank + 2) for rank, grade in enumerate(ranked[:10]))

    return gain([grades.get(id, 0) for id in ids(answer)]) / gain(sorted(grades.values(), reverse=True))


def cases_of(bench: Bench, folder: str, options: Namespace) -> list[tuple[str, dict[str, int]]]:
    split = "dev" if (folder, options.split) == ("text/nfcorpus", "train") else options.split
    found = (bench.data / folder / "qrels" / f"{split}.tsv").exists()
    return bench.judged(folder, split)[: options.queries] if found else []


def ranking(bench: Bench, options: Namespace) -> None:
    for folder in _SETS:
        if not (cases := cases_of(bench, folder, options)):
            continue
        index = bench.corpus(folder)
        cut = [(index.search(q, limit=10), grades) for q, grades in cases]
        whole = [(index.search(q, limit=10, cutoff=False), grades) for q, grades in cases]
        totals = [answer["total"] for answer, _ in cut]
        print(
            f"{folder}, {len(cases)} queries: nDCG@10 {fmean(ndcg(*case) for case in cut):.3f}, "
            f"with no cut-off {fmean(ndcg(*case) for case in whole):.3f}; "
            f"median total {median(totals):.0f}, no hits for {totals.count(0) / len(totals):.1%}"
        )


def turns(bench: Bench, options: Namespace) -> None:
    """A query cut in two should find what it finds whole."""
    for folder in ("text/scifact", "text/wikiqa"):
        index, scores = bench.corpus(folder), []
        for q, grades in cases_of(bench, folder, options)[:150]:
            words = q.split()
            first = index.search(" ".join(words[: len(words) // 2]))
            both = index.refine(first, " ".join(words[len(words) // 2 :]))
            scores.append([ndcg(answer, grades) for answer in (first, both, index.search(q))])
        half, two, whole = map(fmean, zip(*scores, strict=True))
        print(f"{folder} nDCG@10: first half {half:.3f}, in two turns {two:.3f}, whole {whole:.3f}")


def shop(bench: Bench, options: Namespace) -> None:
    queries = json.loads(Path(__file__).with_name("shop_queries.json").read_text())
    goods = random.Random(0).sample(bench.rows("products/train/items.jsonl"), _GOODS)
    kinds = Counter(good["article_type"] for good in goods)
    present = {
        "article types": {kind.lower(): [kind] for kind, _ in kinds.most_common(_COMMON_KINDS)},
        "other words": {q: meant for q, meant in queries["other_words"].items() if kinds.keys() & meant},
    }
    for name, fields in _SHOP_FIELDS.items():
        with Index(bench.stack.client) as index:
            index.configure(text_fields=fields, text_model=options.model)
            index.add(goods)
            totals = [index.search(q)["total"] for q in queries["absent"]]
            print(
                f"{name}, absent: no hits for {totals.count(0) / len(totals):.0%}, mean {fmean(totals):.1f}"
            )
            for label, meant in present.items():
                print(f"{name}, {label}: {_matches(index, meant, kinds)}")
            print(f"{name}, ruling out a colour: {_ruled_out(index, goods)}")


def _matches(index: Index, meant: Mapping[str, list[str]], kinds: Counter[str]) -> str:
    recalls, precisions = [], []
    for q, right in meant.items():
        answer = index.search(q, facets=["article_type"])
        found = sum(answer["facets"]["article_type"].get(kind, 0) for kind in right)
        recalls.append(found / sum(kinds[kind] for kind in right))
        precisions += [found / answer["total"]] if answer["total"] else []
    some = fmean(map(bool, recalls))
    return f"some found {some:.0%}, recall {fmean(recalls):.2f}, precision {fmean(precisions):.2f}"


def _ruled_out(index: Index, goods: Sequence[Json]) -> str:
    """The shares of the first ten hits that have the colour, and the type, before and after "not black"."""
    shares = []
    for (kind, colour), _ in Counter((good["article_type"], good["colour"]) for good in goods).most_common(
        30
    ):
        before = index.search(kind, limit=10)
        answers = before, index.refine(before, f"not {colour}", limit=10)
        asked = ("colour", colour), ("article_type", kind)
        shares.append([fmean(h["document"][f] == v for h in a["hits"]) for f, v in asked for a in answers])
    return "colour {:.0%} to {:.0%}, type {:.0%} to {:.0%}".format(*map(fmean, zip(*shares, strict=True)))


def long(bench: Bench, options: Namespace) -> None:
    """WikiQA's answers, each put at a random place among 2,000 words of other articles."""
    chance = random.Random(0)
    cases = chance.sample(bench.judged("text/wikiqa", "train"), _LONG_TEXTS * _FACTS_A_TEXT)
    sentences = bench.rows("text/wikiqa/corpus.jsonl")
    place_of = {sentence["_id"]: place for place, sentence in enumerate(sentences)}
    facts = [place_of[max(grades, key=grades.__getitem__)] for _, grades in cases]
    near = {place + by for place in facts for by in range(-_SENTENCES_AN_ARTICLE, _SENTENCES_AN_ARTICLE)}
    filler = (sentence["text"] for place, sentence in enumerate(sentences) if place not in near)
    documents = []
    for number in range(_LONG_TEXTS):
        text: list[str] = []
        while sum(len(sentence.split()) for sentence in text) < _FILLER_WORDS:
            text.append(next(filler))
        for place in facts[number::_LONG_TEXTS]:
            text.insert(chance.randrange(len(text) + 1), sentences[place]["text"])
        documents.append({"id": number, "text": " ".join(text)})
    with Index(bench.stack.client) as index:
        index.configure(text_model=options.model)
        index.add(documents)
        firsts = [ids(index.search(q, limit=1)) == [str(n % _LONG_TEXTS)] for n, (q, _) in enumerate(cases)]
    print(f"a sentence in 2,000 words: its text is first of {_LONG_TEXTS} for {fmean(firsts):.0%}")


def main() -> None:
    parts = {part.__name__: part for part in (ranking, turns, shop, long)}
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--split", choices=["train", "test"], default="test", help="of `ranking` and `turns`")
    parser.add_argument("--queries", type=int, default=400, help="the most of each set")
    parser.add_argument("--model", help="the text model of `shop` and `long`")
    options = parser.parse_args()
    with serving(options) as bench:
        for name in options.only:
            parts[name](bench, options)


if __name__ == "__main__":
    main()
