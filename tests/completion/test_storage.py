"""What completion keeps in Redis: replicas agree on it, it stays bounded, and it goes with its index."""

import socket
import subprocess

import grpc
import pytest

from forage.catalog import Catalog
from forage.changes import Changes
from forage.errors import ForageError
from forage.queries.imported import ImportedQueries, LoggedQuery
from forage.rpc.channels import channel
from forage.services import Service
from forage.settings import Settings
from forage.v1.common_pb2 import Scope
from forage.v1.completion_pb2 import CompleteRequest
from forage.v1.completion_pb2_grpc import CompletionServiceStub
from tests.api import ok
from tests.completion.keystrokes import block, import_log, offered
from tests.samples import photos, shop
from tests.stack import FORAGE, environment, eventually


@pytest.fixture
def replica(stack):
    """A second completion service on the same Redis and retrieval."""
    runtime = stack.runtime
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        port, metrics_port = first.getsockname()[1], second.getsockname()[1]
    env = {f"FORAGE_{s.upper()}_ADDRESS": f"127.0.0.1:{runtime.ports[s]}" for s in ("retrieval", "encoder")}
    env |= {
        "FORAGE_COMPLETION_ADDRESS": f"127.0.0.1:{port}",
        "FORAGE_REDIS_URL": runtime.redis_urls["redis"],
        "FORAGE_SESSION_REDIS_URL": runtime.redis_urls["session-redis"],
        "FORAGE_METRICS_PORT": metrics_port - list(Service).index(Service.COMPLETION),
        "FORAGE_COMPLETION_SETTLE_SECONDS": 1,
    }
    process = subprocess.Popen([*FORAGE, "run", "completion"], env=environment(env))
    try:
        with channel(Settings(completion_address=f"127.0.0.1:{port}"), Service.COMPLETION) as connection:
            grpc.channel_ready_future(connection).result(120)
            yield CompletionServiceStub(connection)
    finally:
        process.terminate()
        process.wait()


def test_replicas_agree(index, replica):
    def theirs():
        request = CompleteRequest(scope=Scope(index=index.name), limit=100)
        return [completion.text for completion in replica.Complete(request, timeout=30).completions]

    index.add(shop()[:8])
    assert theirs() == offered(index, "", limit=100)
    import_log(index, {"teapot": 2, "scam": 9})
    block(index, "scam")
    index.delete(ids=["k0"])
    assert theirs() == offered(index, "", limit=100)
    assert theirs()[0] == "teapot" and "red electric kettle" not in theirs()
    for user in ("ann", "bo", "cy"):
        index.search("cheap kettle", user_id=user)
    eventually(lambda: theirs()[0] == "cheap kettle" and theirs() == offered(index, "", limit=100))


def test_a_full_log_loses_its_oldest_rows(index, redis):
    index.configure()
    found, small = Catalog(redis).get(index.name), ImportedQueries(redis, capacity=1000)
    for n in range(30):
        small.submit(found, [LoggedQuery(f"query {n}", 1, "id")], [])
        kept = [row.q for row in small.rows(found.uid)]
        assert kept == [f"query {m}" for m in range(n + 1 - len(kept), n + 1)]
        assert set(offered(index, "q", limit=100)) == set(kept)
    assert 8 <= len(kept) <= 11
    with pytest.raises(ForageError, match="keeps about 9 like these"):
        small.submit(found, [LoggedQuery("query", 1, None)] * 50, [])


def test_a_follower_learns_which_documents_changed_or_that_it_is_too_late(spare_redis):
    changes = Changes(spare_redis)
    for revision in range(1, 41):
        changes.announce("followed", revision, [str(revision)])
    assert changes.between("followed", 0, 2) == {"1", "2"}
    assert changes.between("followed", 37, 39) == {"38", "39"}
    pipe = spare_redis.pipeline()
    for revision in range(41, 2500):
        Changes(pipe).announce("followed", revision, ["id"])
    pipe.execute()
    assert changes.between("followed", 37, 2499) is None
    changes.forget("followed")


def test_nothing_is_left_of_a_deleted_index(index, redis):
    uid = index.configure()["uid"]
    import_log(index.add(shop()[:3] + photos()[:1]), {"teapot": 1})
    block(index, "scam")
    index.search("kettle")
    eventually(lambda: redis.exists(f"forage:votes:{uid}", f"forage:phrase-vectors:{uid}") == 2)
    ok(index.client.delete(index.path))
    eventually(lambda: not redis.keys(f"*{uid}*"))
