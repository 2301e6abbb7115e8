"""Each kind of file as Excel saves it in Germany, through REST and the command line."""

import pytest

from forage.errors import ForageError
from forage.records import Format
from forage.trained.examples_file import read_examples
from tests.api import ids, ok, refusal

GOODS = [
    "ID;Title;price;added;sale",
    "007;Red kettle;1.219,99 €;31.01.2026;TRUE",
    "8;Sofa;5 €;03.02.2026;FALSE",
]


def saved(*lines):
    return "\r\n".join(["Export;", ";", *lines, ";", ""]).encode("utf-8-sig")


def upload(index, path, file, **options):
    return index.client.post(path, content=file, headers={"Content-Type": "text/csv"}, params=options)


def test_documents_filter_as_those_of_a_clean_file_do(index):
    assert index.finished(upload(index, f"{index.path}/documents", saved(*GOODS)))["failed"] == []
    assert ids(index.search(filter="price > 1000 AND added < 2026-02-01 AND sale = true")) == ["007"]

    stock = saved("id;stock", "8;1.200")
    assert refusal(upload(index, f"{index.path}/documents", stock)) == (400, "malformed_payload")
    index.finished(upload(index, f"{index.path}/documents", stock, decimal="comma"))
    assert ids(index.search(filter="stock = 1200")) == ["8"]


def test_the_commands_take_documents_and_a_query_log(stack, index, tmp_path):
    goods, log = tmp_path / "goods.csv", tmp_path / "log.csv"
    goods.write_bytes(saved("id;title;added", "007;Red kettle;01/02/2026"))
    assert stack.forage("index", goods, "--index", index.name, "--dates", "day-first").returncode == 0
    assert ok(index.get("007"))["document"]["added"] == "2026-02-01"

    rows = ["red rug;900;;1/2/2026", "red lamp;1.200;007;1/2/2026", "red;many;;"]
    log.write_bytes(saved("Q;Count;Object ID;Last seen", *rows))
    done = stack.forage("queries", log, "--index", index.name, "--decimal", "comma")
    assert (done.returncode, "Row 3: `count` is 'many'" in done.stderr) == (1, True)
    offered = [completion["text"] for completion in ok(index.post("complete", prefix="red "))["completions"]]
    assert offered.index("red lamp") < offered.index("red rug")


def test_a_file_of_visits_is_analysed_as_its_json_is(index):
    rows = [("007", 1241.5, True), ("007", 3.25, False), ("7", 40.0, True), ("7", 2.0, False)]
    lines = [f"{user};{seconds};2026-01-31;{useful}".replace(".", ",") for user, seconds, useful in rows]
    found = ok(upload(index, "/feedback/analyze/file", saved("User;seconds;Day;Useful", *lines)))
    visits = [{"user": user, "behaviour": {"seconds": s}, "useful": useful} for user, s, useful in rows]
    assert found.pop("left_out") == ["Day"]
    assert found == ok(index.client.post("/feedback/analyze", json={"visits": visits}))
    assert refusal(upload(index, "/feedback/analyze/file", saved("seconds;useful", "3;")))[0] == 400


def test_a_cell_of_examples_may_hold_a_list():
    rows = ['"[""a dog"", ""1,5""]";007;0,5;[0, 0, 0.5, 1]', "[new] 1,5;8;;"]
    assert read_examples(saved("Turns;Object ID;Relevance;Box", *rows), Format.CSV) == [
        {"turns": ["a dog", "1,5"], "object_id": "007", "relevance": "0.5", "box": [0, 0, 0.5, 1]},
        {"turns": "[new] 1,5", "object_id": "8"},
    ]
    with pytest.raises(ForageError, match=r"Example 1: `turns` .* as JSON"):
        read_examples(saved("turns;object_id", "['a dog', 'on grass'];7"), Format.CSV)


def test_a_file_of_examples_reaches_the_trainer_with_its_options(index):
    index.add([{"id": "007", "title": "kettle"}])
    file = saved("Turns;Object ID", "kettle;007", "sofa;008")
    assert refusal(upload(index, f"{index.path}/train/file", file, model="drmm", layers=2))[0] == 400
    task = index.finished(upload(index, f"{index.path}/train/file", file, model="drmm", epochs=1))
    assert "does not hold, such as `008`" in task["error"]["message"]
