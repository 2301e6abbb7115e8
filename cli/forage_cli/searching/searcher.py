"""Sends searches to one index and shows their answers."""

from dataclasses import dataclass
from typing import Any

from forage.errors import Code
from forage_cli.client import Client, Refusal, index_path
from forage_cli.failure import CommandError
from forage_cli.searching.request import id_as_file
from forage_cli.searching.results import answer_lines
from forage_cli.terminal import console, print_json


@dataclass(frozen=True)
class Searcher:
    client: Client
    index: str
    as_json: bool

    def search(self, request: dict[str, Any]) -> Any:
        """Show the answer, and give it."""
        answer = self._ask(request)
        if self.as_json:
            print_json(answer)
        else:
            console().print(*answer_lines(answer, request.get("offset", 0)), sep="\n")
        return answer

    def _ask(self, request: dict[str, Any]) -> Any:
        try:
            return self._post(request)
        except Refusal as refusal:
            if refusal.code != Code.DOCUMENT_NOT_FOUND.slug or not (id := id_as_file(request["like"])):
                raise
        return self._post(request | {"like": id})

    def _post(self, request: dict[str, Any]) -> Any:
        try:
            return self.client.call("POST", f"{index_path(self.index)}/search", json=request)
        except UnicodeEncodeError:
            raise CommandError("The search is not text in this locale's encoding. Check LANG.") from None
        except Refusal as refusal:
            if refusal.code != Code.INDEX_NOT_FOUND.slug:
                raise
        raise CommandError(
            f"There is no index {self.index}. Fill it with `forage index PATH`, or name another with --index."
        )
