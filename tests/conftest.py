"""One real stack for every test that does not disturb it, and a fresh index on it for each."""

import pytest

from forage.redis_client import connect
from tests.api import Index
from tests.stack import Stack


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    env = {
        "FORAGE_IMAGE_HOSTS": "127.0.0.1",
        "FORAGE_IMAGE_FETCH_SECONDS": 1,
        "FORAGE_ALLOWED_ORIGINS": "https://shop.example",
    }
    with Stack(tmp_path_factory.mktemp("stack"), env) as running:
        yield running


@pytest.fixture
def index(stack):
    with Index(stack.client) as fresh:
        yield fresh


@pytest.fixture
def redis(stack):
    with connect(stack.runtime.redis_urls["redis"]) as connection:
        yield connection


@pytest.fixture
def spare_redis(stack):
    """A database that the stack does not use. Made-up records in its own would stop its backups."""
    with connect(f"{stack.runtime.redis_urls['redis']}?db=2") as redis:
        yield redis
        redis.flushdb()
