"""`forage index` and `forage search`, against one real stack."""

import base64
import json
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.stack import eventually, forage


def documents(stack, index):
    hits = stack.client.post(f"/indexes/{index}/search", json={"limit": 100}).json()["hits"]
    return {hit["id"]: hit["document"] for hit in hits}


def names(stack, index):
    return sorted(Path(id).name for id in documents(stack, index))


def hit_ids(stack, index, *arguments):
    done = stack.forage("search", "--json", "--index", index, *arguments)
    assert done.returncode == 0, done.stderr
    return [hit["id"] for hit in json.loads(done.stdout)["hits"]]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def test_a_folder_is_kept_in_step_and_leaves_its_neighbour_alone(stack, index, tmp_path):
    notes = write(tmp_path / "notes", {"a.txt": "apples", "old/b.md": "bridges", "c.txt": "clouds"})
    neighbour = write(tmp_path / "notes2", {"a.txt": "anchors"})
    for folder in (notes, neighbour):
        assert stack.forage("index", folder, "--index", index).returncode == 0

    write(notes, {"a.txt": "apricots"})
    shutil.rmtree(notes / "old")
    assert "1 file into " in (report := stack.forage("index", notes, "--index", index).stderr)
    assert "1 unchanged, 1 removed" in report
    texts = {document["text"] for document in documents(stack, index).values()}
    assert texts == {"apricots", "clouds", "anchors"}

    stack.client.delete(f"/indexes/{index}").raise_for_status()
    assert "Indexed 2 files" in stack.forage("index", notes, "--index", index).stderr


def test_a_folder_out_of_reach_deletes_nothing_until_it_is_forgotten(stack, index, tmp_path):
    folder = write(tmp_path / "disk", {"a.txt": "apples", "usb/b.txt": "bridges"})
    stack.forage("index", folder, "--index", index)

    # Mounting takes root, so the ledger is told that a disk was mounted at usb.
    uid = stack.client.get(f"/indexes/{index}").json()["uid"]
    (ledger,) = (stack.data / "ledgers").glob(f"{uid}*")
    with closing(sqlite3.connect(ledger)) as database, database:
        usb = folder / "usb"
        database.execute("UPDATE files SET mount = ? WHERE path = ?", (bytes(usb), bytes(usb / "b.txt")))
    (usb / "b.txt").unlink()
    assert "Kept 1 document " in stack.forage("index", folder, "--index", index).stderr

    (folder / "a.txt").unlink()
    assert "Kept 2 documents" in stack.forage("index", folder, "--index", index).stderr
    shutil.rmtree(folder)
    assert stack.forage("index", folder, "--index", index).returncode == 1
    assert names(stack, index) == ["a.txt", "b.txt"]

    assert "Removed 2 documents" in stack.forage("index", "--forget", folder, "--index", index).stderr
    assert names(stack, index) == []


def test_each_bad_file_is_listed_and_the_others_are_found_by_name(stack, index, tmp_path, photos):
    files = {
        "lisbon_trip.png": (photos / "brick.png").read_bytes(),
        os.fsdecode(b"caf\xe9.txt"): "\ufeffmenu",
        "cut\x1b[2J.jpg": (photos / "rocket.jpg").read_bytes()[:200],
        "empty.png": b"",
        "windows.txt": "café".encode("cp1252"),
    }
    done = stack.forage("index", write(tmp_path, files), "--index", index)
    assert done.returncode == 1
    for line in ("cut\ufffd[2J.jpg: ", "empty.png: it is empty", "windows.txt is not UTF-8", "3 failed"):
        assert line in done.stderr
    assert names(stack, index) == ["caf\\xe9.txt", "lisbon_trip.png"]
    assert hit_ids(stack, index, "lisbon") == [str(tmp_path / "lisbon_trip.png")]
    # The folder's own name is in every id, but it is no word of any document.
    assert hit_ids(stack, index, "pytest") == []


def test_a_spreadsheet_brings_its_pictures_and_lists_its_bad_rows(stack, index, tmp_path, photos):
    inline = base64.b64encode((photos / "rocket.jpg").read_bytes()).decode()
    rows = [
        "\ufeffSKU;Photo;price",
        "007;img\\1.png;19,99",
        f'008;"data:image/jpeg;base64,{inline}";5',
        f"009;{inline};6",
        "010;img/missing.png;7",
        "011;one;cell;too many",
        ";;8",
    ]
    write(tmp_path, {"goods.CSV": "\r\n".join(rows), "img/1.png": (photos / "chelsea.png").read_bytes()})
    command = ["index", tmp_path / "goods.CSV", "--index", index]
    assert "name their field with --id-field" in stack.forage(*command).stderr

    done = stack.forage(*command, "--id-field", "sku", "--image-field", "photo")
    assert done.returncode == 1
    for line in (
        "010: Cannot read",
        "Line 6 has 4 cells",
        "Record 6: `sku` is missing",
        "Indexed 3 documents",
    ):
        assert line in done.stderr
    assert hit_ids(stack, index, "a cat")[0] == "007"
    assert hit_ids(stack, index, "--filter", "price > 10") == ["007"]
    assert sorted(hit_ids(stack, index, "a rocket")[:2]) == ["008", "009"]


def test_a_file_larger_than_the_queue_waits_for_it(stack, index, tmp_path):
    records = [{"id": number, "readings": [number + 0.123456] * 50} for number in range(1500)]
    write(tmp_path, {"many.jsonl": "\n".join(map(json.dumps, records))})
    writer = stack.client.post("/keys", json={"actions": ["write"], "indexes": [index]}).json()["key"]
    env = {"FORAGE_KEY": writer, "FORAGE_URL": stack.url, "FORAGE_DATA": tmp_path / "elsewhere"}
    done = forage("index", tmp_path / "many.jsonl", "--index", index, env=env)
    assert done.returncode == 0, done.stderr
    assert stack.client.get(f"/indexes/{index}").json()["documents"] == 1500
    assert 'outcome="queue_full"' in stack.metrics("gateway")


def test_indexing_outlasts_a_restart_of_the_gateway(stack, index, tmp_path):
    folder = write(tmp_path, {"a.txt": "apples", "b.txt": "bridges"})
    with ThreadPoolExecutor() as pool:
        with stack.frozen("retrieval"):
            indexing = pool.submit(stack.forage, "index", folder, "--index", index)
            eventually(lambda: stack.client.get(f"/indexes/{index}").is_success)
            os.kill(stack.pid("gateway"), signal.SIGKILL)
        assert indexing.result().returncode == 0, indexing.result().stderr
    assert names(stack, index) == ["a.txt", "b.txt"]


@pytest.fixture(scope="module")
def shop(stack, tmp_path_factory, photos):
    goods = [
        {"id": "k1", "title": "Red kettle", "brand": "Bœuf", "colour": "red", "price": 30},
        {"id": "k2", "title": "Blue kettle", "colour": "blue", "price": 20},
        {"id": "k3", "title": "Steel kettle with a whistle", "colour": "grey", "price": 45},
        {"id": "[b]\x1b]0;x\x07", "title": "[red]shoe[/red] :dog: \x1b[31m [/oops]", "colour": "[/]"},
        {"id": "cat", "image": str(photos / "chelsea.png")},
        {"id": "cup", "image": str(photos / "coffee.png")},
    ]
    folder = write(tmp_path_factory.mktemp("shop"), {"goods.json": json.dumps(goods)})
    assert stack.forage("index", folder / "goods.json").returncode == 0
    return stack


def test_a_search_shows_hits_facets_and_scores(shop):
    options = ["--filter", "price < 40", "--sort", "price:asc", "--facet", "colour", "--explain"]
    shown = shop.forage("search", "kettle", *options).stdout
    assert shown.index("Blue kettle") < shown.index("Red kettle")
    for part in ("price: 20", "words (turn 1) +0.", "red (1)", "1 to 2 of 2"):
        assert part in shown


def test_highlights_are_coloured_and_documents_stay_text(shop):
    env = {"FORAGE_DATA": shop.data, "FORCE_COLOR": "1", "NO_COLOR": "", "TERM": "xterm"}
    shown = forage("search", "shoe", "--facet", "colour", env=env).stdout
    assert "[red]\x1b[1;33mshoe\x1b[0m[/red] :dog: \ufffd[31m [/oops]" in shown
    assert "[b]\ufffd]0;x\ufffd" in shown
    assert "[/] (1)" in shown


def test_results_survive_a_locale_that_lacks_their_letters(shop):
    env = {"FORAGE_DATA": shop.data, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "B?uf" in forage("search", "kettle", env=env).stdout
    assert "Bœuf" in forage("search", "kettle", "--json", env=env).stdout


def test_an_example_picture_and_its_regions(shop, photos):
    assert hit_ids(shop, "default", "--image", photos / "chelsea.png", "--box", "0.1,0.1,0.9,0.9")[0] == "cat"
    assert " box 0." in shop.forage("search", "a cup of coffee", "--patches").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--index", "nowhere"], "There is no index nowhere"),
        (["--index", ".."], "should be a name"),
        ([os.fsdecode(b"caf\xe9")], "not text in this locale's encoding"),
        (["--like", "k9"], "k9"),
        (["--filter", "price <"], "filter"),
    ],
)
def test_a_refused_search_says_why(shop, arguments, message):
    done = shop.forage("search", *arguments)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_conversation_refines_pages_and_takes_turns_back(shop):
    lines = [
        "/more",
        "whistle",
        "/undo 7",
        "/session",
        "/undo",
        "/like 1",
        "/session",
        "/new a cat",
        "/session",
    ]
    done = shop.forage("search", "kettle", "-i", "--json", "--limit", 2, input="\n".join(lines))
    first, more, refined, two_turns, undone, _, with_example, fresh, one_turn = map(
        json.loads, done.stdout.splitlines()
    )

    def ids(answer):
        return [hit["id"] for hit in answer["hits"]]

    assert sorted(ids(first) + ids(more)) == ["k1", "k2", "k3"]
    assert ids(refined)[0] == "k3"
    assert [turn["q"] for turn in two_turns["turns"]] == ["kettle", "whistle"]
    assert "There is no turn 7. The turns are 1, 2." in done.stderr
    assert ids(undone) == ids(first)
    assert [turn["like"] for turn in with_example["turns"]] == [None, ids(first)[0]]
    assert ids(fresh)[0] == "cat"
    assert [turn["q"] for turn in one_turn["turns"]] == ["a cat"]


def test_a_conversation_is_readable(shop):
    done = shop.forage(
        "search", "-i", input="/more\nkettle\nno whistle\n/suggest\n/session\n/help\n/quit\nunread"
    )
    assert done.returncode == 0
    assert "Search for something first." in done.stderr
    assert "/undo [TURN]" in done.stderr
    assert '  1  "kettle"  weight' in done.stdout
    assert "rules something out" in done.stdout
    assert " | " in done.stdout
    assert done.stdout.count(" ms.") == 2
