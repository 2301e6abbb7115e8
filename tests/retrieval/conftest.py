"""A fresh index on each engine. A server is among them only if FORAGE_TEST_QDRANT_URL names one."""

import os

import pytest

from forage.settings import Settings
from forage_retrieval.store.cluster import Cluster
from forage_retrieval.store.stores import Stores
from tests.qdrant import LocalMode, serving
from tests.retrieval.goods import Goods


@pytest.fixture(params=["edge", "local mode", "local mode over gRPC", "server"])
def stores(request, tmp_path):
    match request.param:
        case "edge":
            yield from opened(Settings(data=tmp_path, qdrant_url=None))
        case "local mode":
            yield Stores(Cluster(LocalMode(), 1, 1))
        case "local mode over gRPC":
            with serving() as settings:
                yield from opened(Settings(**settings))
        case "server":
            if not (url := os.environ.get("FORAGE_TEST_QDRANT_URL")):
                pytest.skip("FORAGE_TEST_QDRANT_URL is not set")
            yield from opened(Settings(qdrant_url=url))


def opened(settings):
    stores = Stores.chosen_by(settings)
    yield stores
    stores.close()


@pytest.fixture
def goods(stores):
    fresh = Goods(stores)
    yield fresh
    stores.erase(fresh.index.uid)
