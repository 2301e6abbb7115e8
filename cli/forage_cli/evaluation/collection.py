"""A test collection's files, in BEIR's or TREC's formats."""

import gzip
import html
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from forage.documents import id_of
from forage.errors import ForageError
from forage.records import BadRecord, Format, read_records
from forage_cli.evaluation.measures import Qrels, Run
from forage_cli.failure import CommandError

_TOPIC = re.compile(
    r"<num>\s*(?:Number:)?\s*([^\s<]+).*?<title>\s*(?:Topic:)?([^<]*)", re.DOTALL | re.IGNORECASE
)
_DOCUMENT = re.compile(r"<DOCNO>\s*(.*?)\s*</DOCNO>(.*?)</DOC>", re.DOTALL | re.IGNORECASE)
_ID_AND_TEXT = re.compile(r'([^\s"]+)\s*\t\s*(.+)')
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_GRADE = re.compile(r"-?\d{1,9}(\.0*)?")


def read_queries(path: Path) -> dict[str, str]:
    """JSON Lines, TREC topics (their titles), or an id and a text on each line."""
    queries = {record["id"]: record.get("text") for record in _records(path, _TOPIC)}
    for id, text in queries.items():
        if not isinstance(text, str) or not text.strip():
            raise CommandError(f"In {path}, the query {id!r:.80} has no `text`.")
    return {id: str(text) for id, text in queries.items()}


def read_corpus(path: Path) -> list[dict[str, Any]]:
    """JSON Lines, TREC documents, or an id and a text on each line."""
    return list({record["id"]: record for record in _records(path, _DOCUMENT)}.values())


def read_qrels(path: Path) -> Qrels:
    """BEIR's `query document grade` under a header, or TREC's `query 0 document grade`."""
    qrels: dict[str, dict[str, int]] = defaultdict(dict)
    for at, (number, line) in enumerate(_lines(_text(path))):
        cells = [cell.strip() for cell in line.split("\t" if line.count("\t") >= 2 else None)]
        if len(cells) in (3, 4) and all(cells) and _GRADE.fullmatch(cells[-1]):
            qrels[cells[0]][cells[-2]] = int(float(cells[-1]))
        elif at or not cells[-1].isalpha():
            raise _bad_line(path, number, line, "a query's id, a document's id and a whole grade")
    if not qrels:
        raise CommandError(f"{path} holds no judgements.")
    return qrels


def read_run(path: Path) -> Run:
    """TREC's `query Q0 document rank score name`, in trec_eval's order: by score, then by id, downwards."""
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    for number, line in _lines(_text(path)):
        try:
            query, _, document, _, score, _ = line.split()
            scores[query][document] = float(score)
        except ValueError:
            raise _bad_line(path, number, line, "query, Q0, document, rank, score and name") from None
    return {
        query: sorted(found, key=lambda id: (found[id], id), reverse=True) for query, found in scores.items()
    }


def _records(path: Path, tagged: re.Pattern[str]) -> Iterator[dict[str, Any]]:
    text = _text(path)
    if text.lstrip().startswith(("{", "[")):
        yield from _json_records(path, text)
    elif text.lstrip().startswith("<"):
        if not (found := tagged.findall(text)):
            raise CommandError(f"{path} has tags, but not TREC's <num> and <title>, or <DOC> and <DOCNO>.")
        for id, body in found:
            yield {"id": id, "text": " ".join(html.unescape(_TAG.sub(" ", body)).split())}
    else:
        for number, line in _lines(text):
            if not (cells := _ID_AND_TEXT.fullmatch(line)) or (tagged is _TOPIC and "\t" in cells[2]):
                raise _bad_line(path, number, line, "an id, a tab and a text")
            yield {"id": cells[1], "text": cells[2]}


def _json_records(path: Path, text: str) -> Iterator[dict[str, Any]]:
    try:
        for record in read_records(text.encode(), Format.JSON_LINES):
            if isinstance(record, BadRecord):
                raise CommandError(f"In {path}: {record.message}")
            id = id_of(record, "id" if "id" in record and "_id" not in record else "_id")
            # BEIR's `metadata` is no part of a document, and in some sets it gives the answers away.
            yield {name: value for name, value in record.items() if name not in ("_id", "metadata")} | {
                "id": id
            }
    except ForageError as error:
        raise CommandError(f"In {path}: {error}") from None


def _text(path: Path) -> str:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read()
    except UnicodeDecodeError:
        raise CommandError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError) as error:
        raise CommandError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None
    if not text.strip():
        raise CommandError(f"{path} is empty.")
    return text


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _bad_line(path: Path, number: int, line: str, expected: str) -> CommandError:
    return CommandError(f"Line {number} of {path} is {line!r:.100}, and should be {expected}.")
