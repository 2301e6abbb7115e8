"""The REST API in the few words that tests need."""

import base64
import io
import uuid
from urllib.parse import quote

from tests.stack import eventually


def ids(answer):
    return [hit["id"] for hit in answer["hits"]]


def marked(hit):
    return [hit["snippet"][start:end] for start, end in hit["highlights"]]


def encoded(image, format="PNG", **options):
    """A Pillow image as the value of an `image` field."""
    file = io.BytesIO()
    image.save(file, format, **options)
    return base64.b64encode(file.getvalue()).decode()


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refusal(response):
    """The status and code of an error, which must have the API's shape."""
    body = response.json()
    assert set(body) == {"code", "message", "type", "link"}, body
    return response.status_code, body["code"]


def bearer(key):
    return {"Authorization": f"Bearer {key}"} if key else {}


class Index:
    """An index with a name of its own, which is deleted at the end of a `with` block."""

    def __init__(self, client, name=None):
        self.client = client
        self.name = name or f"test-{uuid.uuid4().hex[:8]}"
        self.path = f"/indexes/{self.name}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.delete(self.path)

    def configure(self, **settings):
        return ok(self.client.put(self.path, json=settings))

    def finished(self, response, seconds=600):
        path = f"/tasks/{ok(response)['task_id']}"
        eventually(lambda: ok(self.client.get(path))["status"] not in ("enqueued", "processing"), seconds)
        return ok(self.client.get(path))

    def write(self, documents, method="POST"):
        return self.finished(self.client.request(method, f"{self.path}/documents", json=documents))

    def add(self, documents, method="POST"):
        task = self.write(documents, method)
        assert (task["status"], task["failed"]) == ("succeeded", []), task
        return self

    def merge(self, documents):
        return self.add(documents, "PATCH")

    def delete(self, **body):
        return self.finished(self.post("documents/delete", **body))

    def get(self, id, key=None, part=""):
        return self.client.get(f"{self.path}/documents/{quote(id, safe='')}{part}", headers=bearer(key))

    def post(self, call, key=None, **body):
        return self.client.post(f"{self.path}/{call}", json=body, headers=bearer(key))

    def search(self, q=None, key=None, **body):
        answer = ok(self.post("search", key, q=q, **body))
        assert answer["degraded"] == []
        return answer

    def refine(self, answer, q=None, **body):
        return self.search(q, session_id=answer["session_id"], refine=True, **body)

    def train(self, model, **plan):
        """The new model's manifest, and whether it was `promoted`."""
        task = self.finished(self.post("train", model=model, **plan), 3600)
        assert task["status"] == "succeeded", task
        return ok(self.client.get(f"/models/{task['result']['model_id']}")) | task["result"]

    def use(self, **models):
        ok(self.client.patch(self.path, json={"models": models}))

    def key(self, *actions, **rights):
        body = {"actions": list(actions or ["search"]), "indexes": [self.name], **rights}
        return ok(self.client.post("/keys", json=body))["key"]
