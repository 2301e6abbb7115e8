"""Documents that are each within the limits, and together fill more than one message between services."""

import base64

import pytest

from forage.encoder_client import EncoderClient
from forage.retrieval_client import RetrievalClient
from forage.services import Service
from forage.settings import MEGABYTE, Settings
from forage.v1.common_pb2 import Scope
from forage.v1.encoder_pb2 import PURPOSE_INDEXING, Model
from forage.v1.retrieval_pb2 import Include
from tests.api import Index, encoded, ids, refusal
from tests.samples import shape

IDS = ["a", "b", "c"]


@pytest.fixture(scope="module")
def scans(stack):
    with Index(stack.client) as index:
        index.configure(text_fields=["title"])
        for id in IDS:
            index.add([{"id": id, "title": "deed", "scan": "x" * (43 * MEGABYTE)}])
        yield index


def test_a_page_that_is_too_large_says_what_to_do_and_that_helps(scans):
    refused = scans.post("search", q="deed")
    assert refusal(refused) == (400, "answer_too_large")
    assert "130 MB" in refused.text and "`limit`" in refused.text
    assert len(ids(scans.search("deed", limit=1))) == 1


def test_the_other_services_read_them_in_parts(stack, scans):
    retrieval = RetrievalClient(stack.channel(Service.RETRIEVAL))
    scope, whole = Scope(index=scans.name), Include(document=True)
    assert [document.id for document in retrieval.documents(scope, IDS, whole)] == IDS
    assert sorted(document.id for document in retrieval.stream(scope, whole)) == IDS


def test_pictures_are_encoded_in_parts(stack):
    """As when a write names a dozen camera files by their URLs."""
    files = [base64.b64decode(encoded(shape("circle", colour))) for colour in ("red", "blue")]
    encoder = EncoderClient(stack.channel(Service.ENCODER), PURPOSE_INDEXING)
    model = Model(name=Settings().picture_model)
    heavy = encoder.pictures(model, [file + bytes(65 * MEGABYTE) for file in files])
    assert [picture.thumbnail for picture in heavy] == [p.thumbnail for p in encoder.pictures(model, files)]
