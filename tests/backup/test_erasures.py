"""A restore leaves out the users who were erased after its backup began."""

import io

import orjson
import pytest

from forage.backup.archive import Archive
from forage.backup.erasures import ERASURES
from forage.backup.records import RecordReader
from forage.catalog import Catalog
from forage.errors import ForageError
from forage.settings import Settings
from forage.visitors import Visitors
from forage_completion.settings import CompletionSettings
from forage_completion.votes import Vote, Votes
from forage_gateway.backends import Backends
from forage_gateway.backups.restoring import Restoring
from tests.api import ok, refusal
from tests.backup.keeping import backup_of, members, restore, zipped
from tests.feedback.behaving import event, exported, pets, send

ANN = "ann {uid} 4711"


def visit(index, user_id, id="koi"):
    answer = index.search("guide", limit=16, user_id=user_id)
    send(index, event(answer, id, "dwell", 30), event(answer, id, "rate", 1))


def erase(index, user_id):
    ok(index.client.delete(f"{index.path}/users/{user_id}"))


def known(index):
    profiled = {user["user_id"] for user in ok(index.client.get(f"{index.path}/users"))}
    assert {line["user_id"] for line in exported(index)} == profiled
    return profiled


@pytest.fixture
def visited(index):
    index.add(pets())
    for user_id in (ANN, "bob"):
        visit(index, user_id)
    return index


def test_no_record_of_an_erased_user_comes_back_and_all_of_others_do(visited, redis):
    stored = Catalog(redis).get(visited.name)
    ann, bob = (Visitors(redis).of_user(stored, user_id) for user_id in (ANN, "bob"))
    votes = [Vote(visitor, "", "guide", []) for visitor in (ann, bob)]
    Votes(redis, redis, CompletionSettings()).cast(stored.uid, votes)

    def naming(*names):
        batches = RecordReader(redis).of_index(Catalog(redis).get(visited.name).uid)
        records = [record for batch in batches for record in batch.records]
        return {r.name for r in records if any(name.encode() in r.SerializeToString() for name in names)}

    bobs, backup = naming("bob", bob), backup_of(visited)
    assert len(naming(ANN, ann)) == len(bobs) == 7
    erase(visited, ANN)
    ok(visited.client.delete(visited.path))

    assert restore(visited.client, backup)["restored"]["erased_users"] == 1
    assert (naming(ANN, ann), naming("bob", bob), known(visited)) == (set(), bobs, {"bob"})
    assert refusal(visited.client.get(f"{visited.path}/users/{ANN}")) == (404, "user_not_found")
    assert not any(b"4711" in entry and b"ann" in entry for entry in redis.zrange(ERASURES, 0, -1))


def test_what_a_user_did_after_their_erasure_is_restored(visited):
    erase(visited, ANN)
    visit(visited, ANN, "guppy")
    assert restore(visited.client, backup_of(visited), replace=True)["restored"]["erased_users"] == 0
    assert [like["id"] for like in ok(visited.client.get(f"{visited.path}/users/{ANN}"))["likes"]] == [
        "guppy"
    ]


def test_a_later_backup_tells_a_fresh_server_of_the_erasure(visited, redis):
    earlier = backup_of(visited)
    erase(visited, ANN)
    later = backup_of(visited)
    redis.delete(ERASURES)
    restore(visited.client, earlier, replace=True)
    assert known(visited) == {ANN, "bob"}
    for backup in (later, earlier):
        restore(visited.client, backup, replace=True, keys=False)
        assert known(visited) == {"bob"}


def test_an_erasure_binds_a_backup_from_another_server(visited):
    def from_elsewhere(backup):
        manifest = orjson.loads(members(backup)["manifest.json"])
        manifest["indexes"][0]["definition"]["visitor_salt"] = "5a" * 32
        return zipped(members(backup) | {"manifest.json": orjson.dumps(manifest)})

    for user_id in (ANN, "bob"):
        erase(visited, user_id)
    restore(visited.client, from_elsewhere(backup_of(visited)), replace=True)
    for user_id in (ANN, "bob"):
        visit(visited, user_id)
    backup = backup_of(visited)
    ok(visited.client.delete(visited.path))
    visited.configure()
    erase(visited, ANN)
    restore(visited.client, backup, replace=True)
    assert known(visited) == {"bob"}


def test_an_erasure_after_the_records_were_sifted_stops_the_restore(stack, visited):
    class Overtaken(Restoring):
        def _commit(self, *arguments):
            erase(visited, ANN)
            super()._commit(*arguments)

    runtime = stack.runtime
    retrieval = f"127.0.0.1:{runtime.ports['retrieval']}"
    using = Backends(
        Settings(data=stack.data, redis_url=runtime.redis_urls["redis"], retrieval_address=retrieval)
    )
    restoring = Overtaken(Archive(io.BytesIO(backup_of(visited))), [], True, False, using)
    with pytest.raises(ForageError, match="erased just as the restore ended"):
        list(restoring.steps())
    assert known(visited) == {"bob"}
