import subprocess
import time

import httpx
import pytest

from forage.services import Service
from tests.api import Index, bearer, ids, refusal
from tests.samples import shop
from tests.stack import FORAGE, environment, eventually, free_port


@pytest.fixture
def replica(stack):
    """A second gateway on the same services and Redis, whose sessions last two seconds."""
    runtime, (port, metrics_port) = stack.runtime, (free_port(), free_port())
    env = {
        f"FORAGE_{s.upper()}_ADDRESS": f"127.0.0.1:{runtime.ports[s]}"
        for s in Service
        if s is not Service.GATEWAY
    }
    env |= {
        "FORAGE_REDIS_URL": runtime.redis_urls["redis"],
        "FORAGE_SESSION_REDIS_URL": runtime.redis_urls["session-redis"],
        "FORAGE_ADMIN_KEY": stack.key,
        "FORAGE_PORT": port,
        "FORAGE_METRICS_PORT": metrics_port,
        "FORAGE_SESSION_SECONDS": 2,
    }
    process = subprocess.Popen([*FORAGE, "run", "gateway"], env=environment(env))
    transport = httpx.HTTPTransport(retries=8)
    try:
        with httpx.Client(
            base_url=f"http://127.0.0.1:{port}", headers=bearer(stack.key), transport=transport
        ) as client:
            eventually(lambda: client.get("/readyz?searches=true").is_success)
            yield client
    finally:
        process.terminate()
        process.wait()


def test_any_gateway_serves_any_turn_until_the_session_expires(index, replica):
    first = index.add(shop()).search("kettle")
    assert ids(Index(replica, index.name).refine(first, "blue"))[0] == "k1"
    time.sleep(2.1)
    assert refusal(index.post("search", session_id=first["session_id"])) == (404, "session_not_found")
    assert refusal(index.post("search", query_id=first["query_id"])) == (404, "query_not_found")
