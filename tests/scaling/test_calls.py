"""What a caller meets when a replica is guarded, full, stopping or dead."""

import asyncio
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from forage.errors import ForageError
from forage.rpc.channels import channel
from forage.rpc.security import require_token_off_loopback
from forage.rpc.sizes import MESSAGE_BYTES
from forage.rpc.status import calling
from forage.services import Service
from forage.settings import Settings
from forage.v1.common_pb2 import Scope
from forage.v1.feedback_pb2 import GetUserRequest, RecordEventsRequest
from forage.v1.feedback_pb2_grpc import FeedbackServiceStub
from forage_cli.environment import variable
from forage_gateway.access.shedding import Shedding
from tests.stack import environment, eventually, forage, free_port


class Replica:
    def __init__(self, folder, host="127.0.0.1", **settings):
        self.address, probe_port = f"{host}:{free_port()}", free_port()
        settings |= {"feedback_address": self.address, "service_host": host, "probe_port": probe_port}
        self._printed = folder / f"{host}.log"
        with self._printed.open("w") as output:
            self.process = subprocess.Popen(
                [sys.executable, "-P", Path(__file__).with_name("puppet.py")],
                env=environment({variable(name): value for name, value in settings.items()}),
                stdin=subprocess.PIPE,
                stdout=output,
            )
        self._probe = HealthStub(channel(Settings(feedback_address=f"{host}:{probe_port}"), Service.FEEDBACK))

    @property
    def orders(self):
        return self._printed.read_text().splitlines()

    def is_healthy(self, name=""):
        """As the kubelet asks: with no token and no TLS."""
        answer = self._probe.Check(HealthCheckRequest(service=name), timeout=60, wait_for_ready=True)
        return answer.status == HealthCheckResponse.SERVING

    def let_go(self):
        self.process.stdin.close()


class Caller:
    def __init__(self, *replicas, **settings):
        target = "ipv4:" + ",".join(replica.address for replica in replicas)
        self._stub = FeedbackServiceStub(
            channel(Settings(feedback_address=target, **settings), Service.FEEDBACK)
        )

    def read(self, order, seconds=60, padding=""):
        with calling(Service.FEEDBACK):
            self._stub.GetUser(GetUserRequest(index=order, user_id=padding), timeout=seconds)

    def write(self, order):
        with calling(Service.FEEDBACK):
            self._stub.RecordEvents(RecordEventsRequest(scope=Scope(index=order)), timeout=60)

    def reach(self, *replicas):
        eventually(lambda: self.read("hello") or all("hello" in replica.orders for replica in replicas))


@pytest.fixture
def start(tmp_path):
    with ExitStack() as running:

        def started(*host, **settings):
            replica = Replica(tmp_path, *host, **settings)
            running.enter_context(replica.process)
            running.callback(replica.process.kill)
            assert replica.is_healthy()
            return replica

        yield started


@pytest.fixture
def aside(start):
    pool = ThreadPoolExecutor()
    yield pool.submit
    pool.shutdown(wait=False)


def test_calls_need_the_token_and_tls_and_probes_neither(start, certificate):
    replica = start(service_token="right", service_tls_cert=certificate.cert, service_tls_key=certificate.key)
    for token in (None, "wrong", "right ", "ríght"):
        with pytest.raises(ForageError, match="another FORAGE_SERVICE_TOKEN"):
            Caller(replica, service_token=token, service_tls_ca=certificate.ca).read("stranger")
    with pytest.raises(ForageError, match="cannot be reached"):
        Caller(replica, service_token="right").read("in the clear")
    Caller(replica, service_token="right", service_tls_ca=certificate.ca).read("friend")
    assert replica.orders == ["friend"]


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.1"])
def test_off_loopback_a_token_is_demanded(host):
    require_token_off_loopback(Settings(service_host=host, service_token="x"))
    with pytest.raises(ForageError, match="FORAGE_SERVICE_TOKEN"):
        require_token_off_loopback(Settings(service_host=host))


def test_serve_says_so_before_it_starts_anything(tmp_path):
    ended = forage("serve", "--data", tmp_path, "--port", 0, env={"FORAGE_SERVICE_HOST": "0.0.0.0"})
    assert ended.returncode == 1 and "FORAGE_SERVICE_TOKEN" in ended.stderr


def test_a_safe_call_moves_on_when_its_replica_dies(start):
    dying, living = start("127.0.0.2"), start("127.0.0.3")
    caller = Caller(dying, living)
    caller.reach(dying, living)
    while "die at 127.0.0.2" not in dying.orders:
        caller.read("die at 127.0.0.2", padding="x" * 1_000_000)


def test_an_unsafe_call_or_one_that_was_answered_is_never_repeated(start):
    dying, living = start("127.0.0.2"), start("127.0.0.3")
    caller = Caller(dying, living)
    caller.reach(dying, living)
    with pytest.raises(ForageError, match="What it needs is down"):
        caller.read("refuse")
    assert (dying.orders + living.orders).count("refuse") == 1

    answered = 0
    with pytest.raises(ForageError, match="cannot be reached"):
        for _ in range(10):
            caller.write("die at 127.0.0.2")
            answered += 1
    assert living.orders.count("die at 127.0.0.2") == answered


def test_a_message_that_is_too_large_is_no_overload_and_is_not_repeated(start):
    replica = start()
    with pytest.raises(ForageError, match="The answer would take 129 MB"):
        Caller(replica).read("gush")
    with pytest.raises(ForageError, match="would take over 128 MB"):
        Caller(replica).read("flood", padding="x" * MESSAGE_BYTES)
    assert replica.orders == ["gush"]


def test_a_full_replica_sheds_calls_to_the_others_and_stays_healthy(start, aside):
    full, free = start("127.0.0.2", max_calls=1), start("127.0.0.3")
    both = Caller(full, free)
    both.reach(full, free)
    held = aside(Caller(full).read, "hold")
    eventually(lambda: "hold" in full.orders)
    with pytest.raises(ForageError, match="overloaded"):
        Caller(full).read("shed")
    for _ in range(10):
        both.read("moved")
    assert free.orders.count("moved") == 10
    assert full.is_healthy()
    full.let_go()
    held.result()


def test_a_stopped_replica_drains(start, aside):
    replica = start(drain_seconds=3, grace_seconds=60)
    caller = Caller(replica)
    with pytest.raises(ForageError, match="did not answer in time"):
        caller.read("hold", seconds=0.2)
    held = aside(caller.write, "hold on")
    eventually(lambda: "hold on" in replica.orders)
    replica.process.terminate()
    eventually(lambda: not replica.is_healthy())
    caller.read("while it drains")

    def is_closed():
        with suppress(ForageError):
            return caller.read("after")
        return True

    eventually(is_closed)
    assert replica.is_healthy("liveness")
    replica.let_go()
    held.result()
    assert replica.process.wait(60) == 0


def test_a_full_gateway_refuses_requests_but_not_probes():
    async def crowd():
        answering = asyncio.Event()
        gateway = Shedding(lambda *_: answering.wait(), 2)
        calls = asyncio.gather(
            *(gateway(scope, None, None) for scope in [{"auth": "key"}] * 3 + [{}]), return_exceptions=True
        )
        await asyncio.sleep(0)
        answering.set()
        outcomes = await calls
        await gateway({"auth": "key"}, None, None)
        return [outcome and outcome.code.http for outcome in outcomes]

    assert asyncio.run(crowd()) == [None, None, 503, None]
