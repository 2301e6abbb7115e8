"""`forage search --interactive`: a session in which each line refines the need."""

import importlib
import re
import sys
from contextlib import suppress
from typing import Any

from forage.errors import Code
from forage_cli.client import Refusal, index_path
from forage_cli.failure import CommandError
from forage_cli.searching.request import example_picture, parse_box
from forage_cli.searching.results import session_lines
from forage_cli.searching.searcher import Searcher
from forage_cli.terminal import console, plain, print_json, say

_HELP = """\
WORDS                  refine the search: "on a beach", "no people"
/like N [BOX] [WORDS]  use hit N, or a region of it such as 0,0,0.5,0.5, as an example
/image FILE            use a picture as an example
/more                  the next page
/suggest               phrases to ask next
/undo [TURN]           take back the last turn, or the one with this number
/new [WORDS]           start another need
/session               show the turns and their weights
/quit                  leave, as Ctrl-D does"""
_LIKE = re.compile(r"(?P<hit>\d{1,6})(\s+(?P<box>[\d.]+,[\d.,]+))?(\s+(?P<words>.+))?")


class Conversation:
    def __init__(self, searcher: Searcher, options: dict[str, Any]) -> None:
        """`options`, such as a filter, go with every turn."""
        self._searcher = searcher
        self._options = options
        self._session_id: str | None = None
        # The search whose hits are on the screen; None before a need's first turn.
        self._query_id: str | None = None
        self._next_offset = 0
        self._hit_ids: dict[int, str] = {}

    def hold(self, first_turn: dict[str, Any]) -> None:
        at_terminal = sys.stdin.isatty()
        if at_terminal:
            with suppress(ImportError):
                importlib.import_module("readline")  # gives `input` line editing and history
            say("Each line refines the search. /help lists the commands.", "dim")
        if first_turn:
            self._add_turn(first_turn)
        with suppress(EOFError):
            while (line := input("> " if at_terminal else "").strip()) not in ("/quit", "/exit"):
                try:
                    self._obey(line)
                except CommandError as error:
                    say(error, "red")
                    if isinstance(error, Refusal) and error.code == Code.SESSION_NOT_FOUND.slug:
                        self._session_id = self._query_id = None
                        say("The next line starts a new session.")

    def _obey(self, line: str) -> None:
        command, _, rest = line.partition(" ")
        rest = rest.strip()
        match command:
            case "":
                pass
            case "/like":
                self._add_turn(self._example(rest))
            case "/image" if rest:
                self._add_turn({"image": example_picture(rest.strip("'\""))})
            case "/more":
                self._next_page()
            case "/suggest":
                self._suggest()
            case "/undo":
                self._undo(rest)
            case "/new":
                self._query_id, self._hit_ids = None, {}
                if rest:
                    self._add_turn({"q": rest})
            case "/session":
                self._show_session()
            case _ if command.startswith("/"):
                console(stderr=True).print(_HELP)
            case _:
                self._add_turn({"q": line})

    def _add_turn(self, turn: dict[str, Any]) -> None:
        session = {"session_id": self._session_id, "refine": self._query_id is not None}
        self._show(self._options | turn | (session if self._session_id else {}))

    def _example(self, text: str) -> dict[str, Any]:
        typed = _LIKE.fullmatch(text)
        if not typed or int(typed["hit"]) not in self._hit_ids:
            raise CommandError("/like takes the number of a hit in the last search, such as /like 2 in red.")
        turn: dict[str, Any] = {"like": self._hit_ids[int(typed["hit"])], "q": typed["words"]}
        turn["box"] = typed["box"] and parse_box(typed["box"])
        return {field: value for field, value in turn.items() if value}

    def _next_page(self) -> None:
        self._require_need()
        self._show({"query_id": self._query_id, "offset": self._next_offset, "limit": self._options["limit"]})

    def _suggest(self) -> None:
        body = {"session_id": self._query_id and self._session_id, "filter": self._options.get("filter")}
        answer = self._searcher.client.call("POST", f"{index_path(self._searcher.index)}/suggest", json=body)
        if self._searcher.as_json:
            print_json(answer)
        else:
            console().print(
                plain(" | ".join(one["text"] for one in answer["suggestions"]) or "No suggestions.")
            )

    def _undo(self, number: str) -> None:
        numbers = [str(turn["number"]) for turn in self._session()["turns"]]
        if not numbers:
            raise CommandError("There is no turn to take back.")
        if number and number not in numbers:
            raise CommandError(f"There is no turn {number}. The turns are {', '.join(numbers)}.")
        self._show(self._options | {"session_id": self._session_id, "drop_turn": int(number or numbers[-1])})

    def _show_session(self) -> None:
        session = self._session()
        if self._searcher.as_json:
            print_json(session)
        else:
            console().print(*session_lines(session), sep="\n")

    def _session(self) -> Any:
        self._require_need()
        return self._searcher.client.call("GET", f"/sessions/{self._session_id}")

    def _require_need(self) -> None:
        if self._query_id is None:
            raise CommandError("Search for something first.")

    def _show(self, request: dict[str, Any]) -> None:
        answer = self._searcher.search(request)
        offset = request.get("offset", 0)
        self._session_id, self._query_id = answer["session_id"], answer["query_id"]
        self._next_offset = offset + request["limit"]
        shown = {position: hit["id"] for position, hit in enumerate(answer["hits"], offset + 1)}
        self._hit_ids = (self._hit_ids if offset else {}) | shown
