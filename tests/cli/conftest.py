import uuid
from importlib.metadata import distribution

import pytest

from tests.stack import Stack


@pytest.fixture(scope="session")
def photos():
    return distribution("scikit-image").locate_file("skimage/data")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    # The queue is small, so that a large file has to wait for it.
    with Stack(tmp_path_factory.mktemp("data"), {"FORAGE_QUEUE_BYTES": 300_000}) as running:
        yield running


@pytest.fixture
def index():
    return f"index-{uuid.uuid4().hex[:8]}"
