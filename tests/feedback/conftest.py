import pytest

from tests.api import Index
from tests.feedback.behaving import pets
from tests.samples import shop


@pytest.fixture(scope="module")
def guides(stack):
    """Shared by a module's tests, each of which has sessions and users of its own."""
    with Index(stack.client) as index:
        yield index.add(pets())


@pytest.fixture(scope="module")
def goods(stack):
    with Index(stack.client) as index:
        codes = [{"id": f"c{n}", "title": f"spare part AB-100{n}"} for n in (1, 2, 3)]
        yield index.add(shop() + codes)
