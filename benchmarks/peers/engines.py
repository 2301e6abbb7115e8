"""How each engine is started, filled and asked."""

import base64
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import urlencode

import httpx

from benchmarks.harness import Json
from benchmarks.load import Request
from benchmarks.peers.work import Collection
from tests.api import Index, bearer, ok
from tests.processes import proportional_memory
from tests.stack import Stack, eventually, free_port

_SERVERS = Path(__file__).parent / "servers"
_HITS = 10


class Engine(Protocol):
    def index(self, collection: Collection) -> bool:
        """Returns once the documents can be found; with False if it takes none of their kind."""

    def request(self, collection: str, query: Json) -> Request | None:
        """None if it has no such search."""

    def ids(self, answer: Any) -> list[str]: ...

    def memory(self) -> int:
        """In bytes, with every model that it has loaded."""


class Forage:
    def __init__(self, stack: Stack) -> None:
        self._stack = stack
        self._keys: dict[str, str] = {}

    def index(self, collection: Collection) -> bool:
        self._keys[collection.name] = (
            Index(self._stack.client, collection.name)
            .add(collection.documents)
            .key(requests_per_minute=1_000_000)
        )
        return True

    def request(self, collection: str, query: Json) -> Request:
        """With a search key, as a page would send it."""
        url = f"{self._stack.url}/indexes/{collection}/{'complete' if 'prefix' in query else 'search'}"
        return Request(url, query | {"limit": _HITS}, bearer(self._keys[collection]))

    def ids(self, answer: Json) -> list[str]:
        assert not answer["degraded"], answer["degraded"]
        return [hit["id"] for hit in answer["hits"]]

    def memory(self) -> int:
        Index(self._stack.client, "abstracts").search("cancer", rerank=True)
        return proportional_memory(self._stack.process.pid)


class _Peer:
    def __init__(self, client: httpx.Client, pid: int) -> None:
        self._client, self._url, self._pid = client, str(client.base_url), pid

    def ids(self, answer: Any) -> list[str]:
        return [hit["id"] for hit in answer]

    def memory(self) -> int:
        return proportional_memory(self._pid)


class Txtai(_Peer):
    def index(self, collection: Collection) -> bool:
        documents = collection.documents
        if "image" in documents[0]:
            files = [("data", base64.b64decode(document["image"])) for document in documents]
            form = {"uid": [document["id"] for document in documents], "field": "object"}
            ok(self._client.post("/addimage", data=form, files=files))
        else:
            ok(
                self._client.post(
                    "/add", json=[{"id": d["id"], collection.name: d["text"]} for d in documents]
                )
            )
        ok(self._client.get("/upsert"))
        return True

    def request(self, collection: str, query: Json) -> Request | None:
        if "image" in query:
            return Request(f"{self._url}/composed", query | {"index": collection})
        if query.keys() != {"q"}:
            return None
        return Request(f"{self._url}/search?{urlencode({'query': query['q'], 'index': collection})}")


class Diy(_Peer):
    def index(self, collection: Collection) -> bool:
        ok(self._client.post(self._path(collection.name), json=collection.documents))
        return True

    def request(self, collection: str, query: Json) -> Request | None:
        return Request(f"{self._url}{self._path(collection)}/search", query) if "q" in query else None

    def _path(self, collection: str) -> str:
        return f"/{'pictures' if collection == 'photos' else 'texts'}/{collection}"


class Meilisearch(_Peer):
    """Keywords alone: it runs no model here."""

    def index(self, collection: Collection) -> bool:
        if "image" in collection.documents[0]:
            return False
        task = ok(self._client.post(f"/indexes/{collection.name}/documents", json=collection.documents))
        eventually(lambda: ok(self._client.get(f"/tasks/{task['taskUid']}"))["finishedAt"], 600)
        return True

    def request(self, collection: str, query: Json) -> Request | None:
        if collection == "photos":
            return None
        body = {"q": query.get("prefix") or query["q"], "limit": _HITS}
        return Request(f"{self._url}/indexes/{collection}/search", body)

    def ids(self, answer: Any) -> list[str]:
        return super().ids(answer["hits"])


@contextmanager
def txtai(folder: Path, peers: Path) -> Iterator[Engine]:
    env = {"CONFIG": str(_SERVERS / "txtai.yaml"), "EXTENSIONS": "txtai_composed.Composed"}
    with _serving(_uvicorn(peers, "txtai.api:app"), folder, env) as started:
        yield Txtai(*started)


@contextmanager
def diy(folder: Path, peers: Path) -> Iterator[Engine]:
    command, models = _uvicorn(peers, "diy:app"), peers / "models"
    if not (models / "captions.model").exists():
        subprocess.run([peers / "bin/python", _SERVERS / "export.py", models], check=True, stdout=sys.stderr)
    with _serving(command, folder, {"MODELS": str(models)}) as started:
        yield Diy(*started)


@contextmanager
def meilisearch(folder: Path, peers: Path) -> Iterator[Engine]:
    program = shutil.which("meilisearch") or sys.exit("`meilisearch` is not on PATH. conda-forge has it.")
    command = [program, "--no-analytics", "--log-level=WARN", "--http-addr=127.0.0.1:{port}"]
    with _serving(command, folder, {}) as started:
        yield Meilisearch(*started)


def _uvicorn(peers: Path, app: str) -> list[str]:
    if not (uvicorn := peers / "bin/uvicorn").exists():
        subprocess.run([sys.executable, "-m", "venv", peers], check=True)
        subprocess.run(
            [peers / "bin/pip", "install", "-qr", _SERVERS.with_name("requirements.txt")], check=True
        )
    return [str(uvicorn), app, "--app-dir", str(_SERVERS), "--port={port}", "--no-access-log"]


@contextmanager
def _serving(command: Sequence[str], folder: Path, env: Json) -> Iterator[tuple[httpx.Client, int]]:
    port, log = free_port(), folder / "log"
    command = [word.replace("{port}", str(port)) for word in command]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, cwd=folder, env=os.environ | env, stdout=output, stderr=output) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=3600, trust_env=False) as client,
    ):

        def answers() -> bool:
            assert process.poll() is None, "The server has ended."
            with suppress(httpx.TransportError):
                return bool(client.get("/"))
            return False

        try:
            eventually(answers, 600)
            yield client, process.pid
        except Exception as error:
            error.add_note(log.read_text()[-3000:])
            raise
        finally:
            process.terminate()


PEERS = {"txtai": txtai, "DIY": diy, "Meilisearch": meilisearch}
