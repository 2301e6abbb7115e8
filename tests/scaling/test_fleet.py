"""Two replicas of everything, with a token and TLS, on Sentinel, a Redis Cluster and a stand-in for Qdrant.

The tests share one fleet and wear it down, so they run in their order.
"""

import itertools
import signal
from contextlib import ExitStack, suppress
from functools import partial

import httpx
import pytest

from forage.services import Service
from forage.settings import Settings
from forage_cli.serving.ports import claim_ports
from tests.api import Index, ids, ok, refusal
from tests.qdrant import serving
from tests.samples import shop
from tests.scaling.fleet import Fleet
from tests.scaling.load import Load
from tests.scaling.names import Names
from tests.scaling.redis_servers import Cluster, Watched
from tests.stack import eventually, forage


@pytest.fixture(scope="module")
def watched(tmp_path_factory, certificate):
    servers = Watched(tmp_path_factory.mktemp("sentinel"), certificate)
    yield servers
    servers.stop()


@pytest.fixture(scope="module")
def fleet(tmp_path_factory, certificate, watched):
    assert forage("prepare").returncode == 0
    folder = tmp_path_factory.mktemp("fleet")
    with ExitStack() as running:
        running.callback((names := Names()).stop)
        running.callback((cluster := Cluster(folder, certificate)).stop)
        settings = {
            **running.enter_context(claim_ports(Settings(port=0))),
            **running.enter_context(serving("qdrant's key", certificate)),
            **watched.settings,
            **cluster.settings,
            "redis_copies": 1,
            "service_token": "shared secret",
            "service_tls_cert": certificate.cert,
            "service_tls_key": certificate.key,
            "service_tls_ca": certificate.ca,
            "connection_seconds": 1,
            "drain_seconds": 1,
            "threads": 1,
        }
        running.callback((started := Fleet(folder, names, settings)).stop)
        started.grow(*Service, *Service)
        for gateway in started.replicas[Service.GATEWAY]:
            eventually(lambda g=gateway: g.client.get("/readyz?searches=true").is_success)
        yield started


@pytest.fixture(scope="module")
def goods(fleet):
    """The same index through each gateway."""
    indexes = [Index(gateway.client, "goods") for gateway in fleet.replicas[Service.GATEWAY]]
    indexes[0].add(shop()[:8])
    # Until each replica has loaded its models, a busy machine may answer `degraded`.
    for index in indexes * 2:
        eventually(lambda i=index: not ok(i.post("search", q="ketle", rerank=True, patches=True))["degraded"])
    return indexes


@pytest.fixture
def index(fleet):
    with Index(fleet.replicas[Service.GATEWAY][0].client) as fresh:
        yield fresh


def browse(index):
    """It needs every service, and no answer may be degraded."""
    answer = index.search("ketle", rerank=True, patches=True, limit=3)
    assert sorted(ids(answer)) == ["k0", "k1", "k2"]
    assert ids(index.refine(answer, "blue"))[0] == "k1"
    assert ok(index.client.get(f"/sessions/{answer['session_id']}"))["degraded"] == []


def test_every_replica_sees_a_write_once_its_task_has_ended(fleet, index):
    index.add([{"id": "old", "t": "sofa"}])
    for _ in range(2):
        assert ids(index.search("xq77 sofa", facets=["made.in"])) == ["old"]
    index.add([{"id": "new", "t": "lamp xq77", "made": {"in": "UK"}}])
    for _ in range(2):
        assert ids(index.search("xq77")) == ["new"]
        assert ids(index.search(filter="NOT made EXISTS")) == ["old"]
        assert index.search(facets=["made.in"])["facets"] == {"made.in": {"UK": 1}}


def test_writes_through_both_gateways_keep_their_order(fleet, index):
    gateways = itertools.cycle(gateway.client for gateway in fleet.replicas[Service.GATEWAY])
    for n in range(20):
        accepted = next(gateways).patch(f"{index.path}/documents", json=[{"id": "a", "last": n, f"f{n}": n}])
    index.finished(accepted)
    assert ok(index.get("a"))["document"] == {"id": "a", "last": 19} | {f"f{n}": n for n in range(20)}


def test_a_writer_that_wakes_after_it_was_replaced_undoes_nothing(fleet, index):
    index.add([{"id": "first", "t": "sofa"}])
    sleeper, successor = fleet.replicas[Service.RETRIEVAL]
    with ExitStack() as asleep:
        with fleet.frozen(successor, *fleet.replicas[Service.ENCODER]):
            early = index.client.post(f"{index.path}/documents", json=[{"id": id, "t": "old"} for id in "ab"])
            task = f"/tasks/{ok(early)['task_id']}"
            eventually(lambda: ok(index.client.get(task))["status"] == "processing")
            asleep.enter_context(fleet.frozen(sleeper))
        index.add([{"id": "a", "t": "new"}]).delete(ids=["b"])
    eventually(lambda: "LockNotOwnedError" in sleeper.log)
    assert ok(index.get("a"))["document"]["t"] == "new"
    assert refusal(index.get("b")) == (404, "document_not_found")
    assert index.finished(early)["done"] == 2


def test_a_redis_failover_loses_no_write_that_was_answered_202(fleet, watched, index):
    numbers, accepted = itertools.count(), {}

    def write():
        id = str(next(numbers))
        answer = index.client.post(f"{index.path}/documents", json=[{"id": id}])
        if answer.status_code == 202:
            accepted[id] = answer
        else:
            assert refusal(answer) == (503, "unavailable")
        eventually(lambda: index.client.get("/readyz").is_success)

    watched.await_quorum()
    with Load(write) as load:
        load.go_on(10)
        watched.fail_over()
        before = len(accepted)
        eventually(lambda: load.go_on(0) or len(accepted) > before + 5)
    for id, answer in accepted.items():
        assert index.finished(answer)["status"] == "succeeded"
        assert index.get(id).is_success


def test_killing_any_one_replica_fails_no_search(fleet, goods):
    with Load(*(partial(browse, index) for index in goods)) as load:
        for service in list(Service)[1:]:
            load.reach(fleet.replicas[service])
            fleet.end(service)
            load.go_on(1)

    def browse_while_it_lives():
        with suppress(httpx.TransportError):
            browse(goods[1])

    with Load(partial(browse, goods[0]), browse_while_it_lives) as load:
        load.go_on(1)
        fleet.end(Service.GATEWAY)
        load.go_on(1)


def test_a_service_grows_from_one_replica_to_three_and_shrinks_and_no_request_fails(fleet, goods):
    while len(fleet.replicas[Service.RETRIEVAL]) > 1:
        fleet.end(Service.RETRIEVAL)
    with Load(lambda: goods[0].search("kettle")) as load:
        load.go_on()
        fleet.grow(Service.RETRIEVAL, Service.RETRIEVAL)
        load.reach(fleet.replicas[Service.RETRIEVAL])
        fleet.end(Service.RETRIEVAL, signal.SIGTERM)
        load.go_on()


def test_a_stopped_gateway_serves_on_and_sends_its_clients_away(fleet, goods):
    gateway = fleet.replicas[Service.GATEWAY][0]
    gateway.process.terminate()
    last = eventually(lambda: (answer := goods[0].post("search")).headers.get("connection") and answer)
    assert (last.status_code, last.headers["connection"]) == (200, "close")
    gateway.process.wait(60)
