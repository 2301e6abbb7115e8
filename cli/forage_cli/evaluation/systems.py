"""The settings and models that are compared, each run over the queries through the API."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import Any

import orjson
from rich.progress import track

from forage_cli.client import Client, index_path
from forage_cli.evaluation.collection import read_corpus
from forage_cli.evaluation.measures import Run
from forage_cli.failure import CommandError
from forage_cli.indexing.target import Target
from forage_cli.indexing.upload import Document, upload
from forage_cli.terminal import console, say

# These need an index of their own; `models` can be changed on one that is there.
_OF_INDEXING = ("text_model", "text_fields", "language")
_OF_THE_COMMAND = ("q", "limit", "offset", "query_id", "session_id")


@dataclass(frozen=True)
class Outcome:
    name: str
    run: Run
    # The median over the queries; None for a run file.
    milliseconds: float | None = None


def parse_settings(spec: str) -> dict[str, Any]:
    """A JSON object, or `name=value` pairs between spaces, where a dot in a name nests it."""
    if spec.lstrip().startswith("{"):
        try:
            settings: dict[str, Any] = orjson.loads(spec)
        except ValueError as error:
            raise CommandError(f"--compare is {spec!r:.200}, which is not JSON: {error}.") from None
    else:
        settings = {}
        for pair in spec.split():
            name, equals, value = pair.partition("=")
            outer, dot, inner = name.partition(".")
            if not (outer and equals) or (dot and not isinstance(settings.setdefault(outer, {}), dict)):
                raise CommandError(f"--compare has {pair!r:.200}, and should be like rerank=true, or JSON.")
            (settings[outer] if dot else settings)[inner if dot else outer] = _value(value)
    if taken := [name for name in _OF_THE_COMMAND if name in settings]:
        raise CommandError(f"--compare cannot set `{taken[0]}`: every query is a new search to --depth.")
    return settings


def _value(text: str) -> Any:
    try:
        return orjson.loads(text)
    except ValueError:
        return text


@dataclass
class Runner:
    client: Client
    queries: Mapping[str, str]
    depth: int
    # The index to search, if the user has one; and the corpus to make others from.
    index: str | None
    corpus: Path | None

    def run(self, name: str, settings: Mapping[str, Any]) -> Outcome:
        body = dict(settings)
        index, models = body.pop("index", None), body.pop("models", None)
        indexing = {key: body.pop(key) for key in _OF_INDEXING if key in body}
        if index and (indexing or models):
            raise CommandError(f"{name!r} would change the index {index!r}. Leave `index` out to use a copy.")
        if indexing or models or not (index or self.index):
            index = self._own_index(indexing, models)
        path, run, times = f"{index_path(str(index or self.index))}/search", {}, []
        terminal = console(stderr=True)
        steps = track(
            self.queries, "Searching", console=terminal, transient=True, disable=not terminal.is_terminal
        )
        for id in steps:
            started = time.perf_counter()
            answer = self.client.call("POST", path, json={"q": self.queries[id], "limit": self.depth, **body})
            times.append(1000 * (time.perf_counter() - started))
            if answer["degraded"]:
                raise CommandError(
                    f"The query {id!r} was answered without {', '.join(answer['degraded'])}, so the figures "
                    "would mislead. See the server's log."
                )
            run[id] = [hit["id"] for hit in answer["hits"]]
        return Outcome(name, run, median(times))

    def _own_index(self, indexing: Mapping[str, Any], models: Any) -> str:
        """Named for what it holds, so that a later run finds it and no index of the user's is changed."""
        contents = orjson.dumps([indexing, self._documents], option=orjson.OPT_SORT_KEYS)
        target = Target(self.client, f"eval-{hashlib.sha256(contents).hexdigest()[:12]}")
        # PUT sets every setting, so the models of an earlier comparison go.
        found = self.client.call("PUT", target.path, json={**indexing, "models": models or {}})
        if found["documents"] != len(self._documents):
            say(f"Indexing {self.corpus} as {target.name}, which is kept for later runs.")
            documents = (Document(fields["id"], fields) for fields in self._documents)
            if upload(target, documents, len(self._documents)).failed:
                raise CommandError("Some documents could not be indexed, so the figures would mislead.")
        return target.name

    @cached_property
    def _documents(self) -> list[dict[str, Any]]:
        if not self.corpus:
            raise CommandError(
                "There is no corpus to index. Give a BEIR folder or --corpus; or, unless index settings or "
                "models are compared, name an index with --index."
            )
        return read_corpus(self.corpus)
