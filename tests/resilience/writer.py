"""Writes without a pause, and after every few writes holds the indexes against what was answered 202."""

import io
import random
import threading
import time
from collections import Counter
from functools import partialmethod

import httpx
import pytest
from PIL import Image

from tests.api import Index, encoded, ids, ok
from tests.samples import COLOURS
from tests.stack import eventually

PATIENCE_SECONDS = 300
_KINDS = ["sofa", "bicycle", "novel", "guitar", "tent"]
_IDS = [f"g{n}" for n in range(200)]


class PatientClient:
    """Sends a request again until it is answered in full, as a careful client would."""

    def __init__(self, client):
        self._client = client
        # Held while the stack has no address.
        self.lock = threading.Lock()

    def request(self, method, path, **options):
        def attempt():
            try:
                with self.lock:
                    answer = self._client.request(method, path, **options)
            except httpx.TransportError:
                return None
            if answer.status_code == 503 or b'"degraded":["' in answer.content:
                time.sleep(0.2)
                return None
            return answer

        return eventually(attempt, PATIENCE_SECONDS)

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    patch = partialmethod(request, "PATCH")


class Writer:
    def __init__(self, client, seed):
        self._random = random.Random(seed)
        self._goods, self._pictures = Index(client), Index(client)
        self._documents, self._sizes = {}, {}
        self.accepted = self.checks = 0

    def write_and_check(self):
        """No two of a round's writes touch one document, so none can hide the loss of another."""
        order = self._random.sample(_IDS, len(_IDS))
        # Past 128 documents, a task is applied in several steps.
        most = 140 if not self.checks or self._random.random() < 0.1 else 12
        answers = [self._replace(order[:most]), self._merge(order[140:150]), self._delete(order[150:160])]
        if self._random.random() < 0.05:
            answers.append(self._replace_a_picture())
        for answer in answers:
            assert answer.status_code == 202, answer.text
            task = self._goods.finished(answer, PATIENCE_SECONDS)
            assert (task["status"], task["done"], task["failed"]) == ("succeeded", task["total"], []), task
        self.accepted += len(answers)
        self.check()

    def check(self):
        """Documents, the fields' indexes, words and thumbnails are stored apart, and must agree."""
        expected = self._documents
        answer = self._goods.search(limit=1000, facets=["colour"])
        assert {hit["id"]: hit["document"] for hit in answer["hits"]} == expected
        assert answer["facets"]["colour"] == Counter(document["colour"] for document in expected.values())
        assert ok(self._goods.client.get(self._goods.path))["documents"] == len(expected)
        sample = self._random.choice(list(expected.values()))
        assert ids(self._goods.search(sample["title"], typos=False))[0] == sample["id"]
        for id, size in self._sizes.items():
            assert ok(self._pictures.get(id))["image_size"] == size
            thumbnail = Image.open(io.BytesIO(self._pictures.get(id, part="/image").content))
            assert list(thumbnail.size) == size
        self.checks += 1

    def check_against_a_fresh_index(self):
        """Equal scores show that every document has the terms and the vector of its last write."""
        fresh = Index(self._goods.client)
        fresh.add(list(self._documents.values()))
        for q in ("couch", "red guitar"):
            found, wanted = (
                {hit["id"]: hit["score"] for hit in index.search(q, cutoff=False, limit=1000)["hits"]}
                for index in (self._goods, fresh)
            )
            assert found == pytest.approx(wanted, abs=1e-3)

    def _document(self, id):
        title = f"{self._random.choice(_KINDS)} {self._random.randrange(10**8, 10**9)}"
        return {"id": id, "title": title, "colour": self._random.choice(COLOURS)}

    def _replace(self, chosen):
        documents = [self._document(id) for id in chosen]
        self._documents |= {document["id"]: document for document in documents}
        return self._goods.client.post(f"{self._goods.path}/documents", json=documents)

    def _merge(self, chosen):
        changes = [
            {"id": id, "stock": self._random.randrange(10**6)} for id in chosen if id in self._documents
        ]
        self._documents |= {change["id"]: self._documents[change["id"]] | change for change in changes}
        return self._goods.client.patch(f"{self._goods.path}/documents", json=changes)

    def _delete(self, chosen):
        for id in chosen:
            self._documents.pop(id, None)
        body = self._random.choice([{"ids": chosen}, {"filter": f"id IN [{', '.join(chosen)}]"}])
        return self._goods.post("documents/delete", **body)

    def _replace_a_picture(self):
        id, size = self._random.choice("ab"), [self._random.randrange(32, 300) for _ in range(2)]
        self._sizes[id] = size
        document = {"id": id, "image": encoded(Image.new("RGB", size, self._random.choice(COLOURS)))}
        return self._pictures.client.post(f"{self._pictures.path}/documents", json=[document])
