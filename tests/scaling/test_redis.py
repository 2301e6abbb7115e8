"""Redis as one server, behind Sentinel and as a Cluster."""

import pytest
from redis import RedisError
from redis.exceptions import LockError

from forage import write_queue
from forage.catalog import Contents, Definition, Index, IndexSettings
from forage.errors import ForageError
from forage.queries.typed import TypedQueries, TypedQuery
from forage.redis_client import durable_redis, session_redis
from forage.sessions import Session, Sessions
from forage.settings import Settings
from forage.tasks import Tasks
from forage.v1.session_pb2 import NeedLog, SavedQuery
from forage.write_queue import Action, Outcome, WriteQueue
from tests.scaling.redis_servers import Cluster, Server, Watched


@pytest.fixture(scope="module")
def servers(tmp_path_factory, certificate):
    """The tests that kill some come last."""
    folder = tmp_path_factory.mktemp("redis")
    started = {}
    try:
        for form in (Server, Watched, Cluster):
            started[form] = form(folder, certificate)
        yield started
    finally:
        for server in started.values():
            server.stop()


@pytest.fixture
def goods():
    return Index(Definition(name="goods", settings=IndexSettings(), picture_model="p"), Contents())


def begun(sessions, user_id=None):
    session = Session.begin("key", "goods", "uid.0", user_id)
    return sessions.save(session, NeedLog(), SavedQuery(degraded=["a"]), new_need=True)


@pytest.mark.parametrize("form", [Server, Watched, Cluster])
def test_sessions(servers, form):
    redis = session_redis(Settings(**servers[form].settings))
    sessions = Sessions(redis, 60)
    query_ids = [begun(sessions, "ann") for _ in range(30)]
    for query in map(sessions.find_query, query_ids):
        assert sessions.extend(query, SavedQuery(degraded=["b"]))
        assert sessions.latest_queries(query.session.id, 5)[1].degraded == ["a", "b"]
    assert sessions.erase_user("uid", "ann") == 30
    assert not any(map(sessions.find_query, query_ids))

    typed, query = TypedQueries(redis), TypedQuery("goods", "uid", "", "ann", "kettle", True)
    typed.add(query)
    with redis.lock("counting", 5):
        assert [entry.query for entry in typed.remove(typed.entries())] == [query]


@pytest.mark.parametrize(
    ("form", "missing"),
    [
        (Server, "redis_password"),
        (Server, "redis_tls_ca"),
        (Watched, "redis_password"),
        (Watched, "redis_sentinel_password"),
        (Watched, "redis_tls_ca"),
        (Cluster, "session_redis_password"),
        (Cluster, "redis_tls_ca"),
    ],
)
def test_passwords_and_certificates_are_checked(servers, form, missing):
    with pytest.raises(RedisError):
        session_redis(Settings(**servers[form].settings | {missing: None})).ping()


def test_a_url_may_hold_the_password_and_a_database(servers):
    given = servers[Watched].settings
    url = given["redis_url"].replace("//", "//:p%40ss%2Fword@") + "/3"
    redis = durable_redis(Settings(**given | {"redis_url": url, "redis_password": None}))
    assert redis.client_info()["db"] == 3


def test_the_durable_redis_cannot_be_a_cluster(servers):
    with pytest.raises(ForageError, match="Only FORAGE_SESSION_REDIS_URL"):
        durable_redis(Settings(redis_url=servers[Cluster].settings["session_redis_url"]))


def test_a_consumer_that_stalled_goes_on_unless_it_was_replaced(servers, goods):
    redis = durable_redis(Settings(**servers[Server].settings))
    queue = WriteQueue(redis, 1000)
    task_id, write = queue.submit(goods, Action.DELETE, ["a"]), queue.peek(goods.uid)
    first, second = queue.lease(goods.uid), queue.lease(goods.uid)
    assert first.take() and not second.take()

    redis.delete(f"forage:lease:{goods.uid}")
    first.renew()
    assert not second.take()

    redis.delete(f"forage:lease:{goods.uid}")
    assert second.take()
    first.release()
    queue.settle(goods.uid, write, Outcome(1), second)
    second.release()
    for late in (first.renew, lambda: queue.settle(goods.uid, write, Outcome(1), first)):
        with pytest.raises(LockError):
            late()
    assert (Tasks(redis).get(task_id).done, queue.backlog()) == (1, {})


def test_a_failover_loses_only_what_no_replica_had_confirmed(servers, goods, monkeypatch):
    watched = servers[Watched]
    redis = durable_redis(Settings(**watched.settings))
    careful, hasty = WriteQueue(redis, 1000, copies=1), WriteQueue(redis, 1000)
    watched.await_quorum()
    careful.submit(goods, Action.DELETE, ["confirmed"])

    for replica in watched.replicas:
        replica.client.config_set("masterauth", "cut off")
    watched.master.client.client_kill_filter(_type="replica")
    lost = hasty.submit(goods, Action.DELETE, ["accepted without a copy"])
    monkeypatch.setattr(write_queue, "_COPYING_MS", 50)
    with pytest.raises(ForageError, match="Send it again"):
        careful.submit(goods, Action.DELETE, ["refused"])
    watched.fail_over()
    watched.sentinels[0].stop()

    survivor = hasty.peek(goods.uid)
    assert survivor.items() == ["confirmed"]
    assert hasty.peek(goods.uid, after=survivor) is None
    assert Tasks(redis).status(lost) is None


def test_a_lost_node_of_a_cluster_costs_only_its_own_sessions(servers):
    cluster = servers[Cluster]
    sessions = Sessions(session_redis(Settings(**cluster.settings)), 60)
    query_ids = [begun(sessions) for _ in range(60)]
    on_it = len(cluster.nodes[0].client.keys("forage:session:*"))
    cluster.nodes[0].stop()

    def is_found(query_id):
        try:
            return bool(sessions.find_query(query_id))
        except RedisError:
            return False

    assert on_it
    assert sum(map(is_found, query_ids)) == 60 - on_it
    for node in cluster.nodes:
        node.stop()
    assert not is_found(query_ids[0])
