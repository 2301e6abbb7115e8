"""A stack of its own, where a live query settles in a second and not in ten."""

import pytest

from tests.stack import Stack


@pytest.fixture(scope="package")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("completion"), {"FORAGE_COMPLETION_SETTLE_SECONDS": 1}) as own:
        yield own
