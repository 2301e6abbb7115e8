import pytest

from tests.api import Index
from tests.samples import shop
from tests.stack import Stack


@pytest.fixture(scope="package")
def watched(tmp_path_factory):
    """A stack that serves these tests alone, so that its counts are exact. It logs all that it can."""
    env = {"FORAGE_GATEWAY_WORKERS": 2, "FORAGE_LOG_LEVEL": "DEBUG"}
    with Stack(tmp_path_factory.mktemp("watched"), env) as running:
        yield running


@pytest.fixture(scope="package")
def goods(watched):
    return Index(watched.client).add(shop())
