import stat

import orjson
import pytest

from forage.v1.backup_pb2 import SHAPE_MAP, RecordBatch, SavedItem
from tests.api import Index, ids, ok, refusal
from tests.backup.keeping import about, backup_of, furnish, members, ranker, restore, seen, zipped
from tests.stack import eventually


@pytest.fixture(scope="module")
def library(stack):
    with Index(stack.client) as index, ranker(stack, "knrm-saved", index.name):
        index.secret = furnish(index)
        index.seen, index.backup = seen(index, index.secret), backup_of(index)
        yield index


def with_manifest(backup, change):
    parts = members(backup)
    manifest = orjson.loads(parts["manifest.json"])
    change(manifest)
    return zipped(parts | {"manifest.json": orjson.dumps(manifest)})


def uid(index):
    return ok(index.client.get(index.path))["uid"]


def test_the_commands_bring_back_a_deleted_index_without_the_encoder(stack, library, tmp_path):
    file = tmp_path / "forage.zip"
    with stack.frozen("encoder"):
        saved = stack.forage("backup", file, "--index", library.name)
        assert "(7 documents)" in saved.stderr
        assert [(path.name, stat.S_IMODE(path.stat().st_mode)) for path in tmp_path.iterdir()] == [
            ("forage.zip", 0o600)
        ]
        ok(stack.client.delete(library.path))
        assert stack.forage("restore", file).returncode == 0
    assert seen(library, library.secret) == about(library.seen)


def test_a_failed_backup_leaves_no_file_and_spares_the_old_one(stack, library, tmp_path):
    file = tmp_path / "forage.zip"
    file.write_text("old")
    assert "--overwrite" in stack.forage("backup", file).stderr
    # It is read last, so most of the file has been sent by then.
    unreadable = stack.data / "trained" / "knrm-saved" / "folder"
    unreadable.mkdir()
    failed = stack.forage("backup", file, "--overwrite", "--index", library.name)
    unreadable.rmdir()
    assert (failed.returncode, "was not finished" in failed.stderr) == (1, True), failed.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_index_is_replaced_only_when_that_is_asked_for(stack, library):
    library.add([{"id": "later", "text": "A zeppelin"}])
    folder = stack.data / "indexes" / uid(library)
    assert refusal(stack.client.post("/restore", content=library.backup)) == (409, "index_conflict")
    assert ids(library.search("zeppelin")) == ["later"]
    assert restore(stack.client, library.backup, replace=True)["restored"]["indexes"] == {library.name: 7}
    assert seen(library, library.secret) == about(library.seen)
    eventually(lambda: not folder.exists())


def flipped(backup):
    at = backup.index(b"documents/000000.pb") + 2000
    return backup[:at] + bytes([backup[at] ^ 1]) + backup[at + 1 :]


def without_documents(backup):
    return zipped({name: data for name, data in members(backup).items() if "/documents/" not in name})


def edited(change):
    return lambda backup: with_manifest(backup, change)


@pytest.mark.parametrize(
    ("spoil", "code", "cause"),
    [
        (lambda backup: b"", "invalid_backup", "is not a backup"),
        (lambda backup: backup[: len(backup) // 2], "invalid_backup", "cut off"),
        (lambda backup: backup[:-1], "invalid_backup", "cut off"),
        (flipped, "invalid_backup", "documents/000000.pb cannot be read"),
        (without_documents, "invalid_backup", "documents/000000.pb is missing"),
        (lambda backup: zipped({"photo.jpg": b""}), "invalid_backup", "manifest.json is missing"),
        (edited(lambda m: m.update(format=2, indexes="otherwise")), "unsupported_format", "format 2"),
        (edited(lambda m: m["indexes"][0]["contents"].update(format=2)), "unsupported_format", "format 2"),
        (edited(lambda m: m["indexes"][0]["definition"].update(name="../up")), "invalid_backup", "name"),
        (edited(lambda m: m["models"][0]["manifest"].update(model_id="../up")), "invalid_backup", "id"),
        (edited(lambda m: m["models"][0].update(files=["../up"])), "invalid_backup", "files"),
        (edited(lambda m: m["models"][0].update(files=[".."])), "invalid_backup", "files"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(stack, library, spoil, code, cause):
    before = uid(library)
    answer = stack.client.post("/restore", content=spoil(library.backup), params={"replace": True})
    assert (refusal(answer)[1], cause in answer.json()["message"]) == (code, True), answer.text
    assert uid(library) == before


def test_the_files_own_ids_name_no_folder(stack, library):
    renamed = {"name": f"{library.name}-2", "uid": "../escaped", "rebuilt_in": "../escaped"}
    with Index(stack.client, renamed["name"]) as twin:
        restore(
            stack.client,
            with_manifest(library.backup, lambda m: m["indexes"][0]["definition"].update(renamed)),
        )
        assert ids(twin.search("honey"))[0] == "bees"
    assert not (stack.data / "escaped").exists()


def test_a_record_out_of_place_undoes_the_restore(stack, library):
    stray = RecordBatch()
    stray.records.add(name="indexes", shape=SHAPE_MAP, items=[SavedItem(name=b"stray", value=b"{}")])
    spoilt = members(library.backup) | {
        f"indexes/{library.name}/records/000000.pb": stray.SerializeToString()
    }
    before, stores = uid(library), set((stack.data / "indexes").iterdir())
    assert restore(stack.client, zipped(spoilt), replace=True)["error"]["code"] == "invalid_backup"
    assert uid(library) == before
    eventually(lambda: set((stack.data / "indexes").iterdir()) <= stores)


def test_a_backup_may_be_larger_than_any_other_body(stack, library):
    padded = zipped(members(library.backup) | {"padding": bytes(101_000_000)})
    assert "restored" in restore(stack.client, padded, replace=True)


def test_a_backup_during_writes_holds_one_moment(stack, index):
    def write(round):
        """Its documents lie all over the store, and one of them is new."""
        documents = [{"id": id, "round": round} for id in (*range(40), f"new-{round}")]
        return stack.client.post(f"{index.path}/documents", json=documents)

    index.add([{"id": n, "size": n} for n in range(800)])
    writes = [write(round) for round in range(1, 31)]
    index.finished(writes[1])
    backup = backup_of(index)
    restore(stack.client, backup, replace=True)
    rounds = index.search(facets=["round"])["facets"]["round"]
    last = max(map(int, rounds))
    assert last >= 2
    assert rounds == {str(round): 1 for round in range(1, last)} | {str(last): 41}
