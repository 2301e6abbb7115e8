"""What a rebuild must do on any store."""

from tests.api import Index, ok
from tests.backup.keeping import about, hits, sample

KINDS = ["sofa", "bicycle", "novel", "guitar", "tent", "kettle"]


def goods():
    """Enough for three steps."""
    made = [{"id": f"g{n}", "title": f"{KINDS[n % 6]} {n}", "note": KINDS[n % 5]} for n in range(260)]
    return [*made, {"id": "cat", "title": "pet", "image": sample("chelsea")}]


def rebuild(index, **settings):
    answer = index.client.patch(index.path, json=settings)
    assert answer.status_code == 202, answer.text
    return answer


def assert_like_a_fresh_index(index, documents, **settings):
    with Index(index.client) as fresh:
        fresh.configure(**settings)
        fresh.add(documents)
        assert ok(index.client.get(index.path))["documents"] == len(documents)
        for body in (
            {"q": "couch 6"},
            {"q": "kettles"},
            {"q": "a cat", "patches": True},
            {"facets": ["title"]},
        ):
            ours, theirs = (hits(one, limit=3, **body) for one in (index, fresh))
            # BM25's mean length is each one's own estimate.
            for hit in (*ours["hits"], *theirs["hits"]):
                hit["score"] = None
            assert ours == about(theirs)
