"""Writes. They go through the queue, so gRPC has none."""

import base64
import itertools

from benchmarks.growth.interfaces import Cases, Via
from benchmarks.growth.reading import BOOK_WORDS, GOODS

CASES = Cases()
_PHOTOS_AT_ONCE = 4


def _add(work, via, index, documents):
    if via is Via.REST:
        return work.through.rest(f"{index.path}/documents", documents)
    return work.through.command("index", work.through.file("new.jsonl", documents), "--index", index.name)


@CASES.add(200, "records", Via.REST, Via.COMMAND)
def adding_records(work, via, size):
    """Add records"""
    batch = next(work.numbers)
    records = [record | {"id": f"{batch}-{record['id']}"} for record in work.records(size)]
    return _add(work, via, work.for_records("added"), records)


@CASES.add(1.2, "megapixels", Via.REST, Via.COMMAND)
def adding_photos(work, via, size):
    """Replace four JPEG photos"""
    files = [base64.b64encode(work.photo(size)).decode() for _ in range(_PHOTOS_AT_ONCE)]
    return _add(work, via, work.for_records("photos"), [{"id": n, "image": f} for n, f in enumerate(files)])


@CASES.add(BOOK_WORDS, "words", Via.REST, Via.COMMAND)
def replacing_a_book(work, via, size):
    """Replace a book"""
    return _add(work, via, work.library(size), [{"id": "book", "text": work.book(size)}])


@CASES.add(BOOK_WORDS, "words", Via.REST)
def merging_into_a_book(work, via, size):
    """Change one field of a book"""
    change = [{"id": "book", "loans": next(work.numbers)}]
    return work.through.rest(f"{work.library(size).path}/documents", change, "PATCH")


@CASES.add(100, "documents", Via.REST)
def merging(work, via, size):
    """Change prices"""
    changes = [{"id": str(n), "price": work.random.randrange(10_000)} for n in range(size)]
    return work.through.rest(f"{work.goods(GOODS).path}/documents", changes, "PATCH")


@CASES.add(200, "files", Via.COMMAND)
def unchanged_folder(work, via, size):
    """Index a folder in which nothing changed"""
    folder = work.through.scratch / f"folder-{size}"
    again = work.through.command("index", folder, "--index", f"{work.bench.prefix}-{folder.name}")
    if not folder.exists():
        for number in range(size):
            work.through.file(f"{folder.name}/{number}.txt", b"")
        again()
    return again


@CASES.add(4000, "queries", Via.REST, Via.COMMAND)
def importing_queries(work, via, size):
    """Import a log of queries"""
    index, known = work.for_records("log"), work.bench.rows("queries/train.jsonl")
    work.bench.stack.client.delete(f"{index.path}/queries")
    rows = [row | {"q": f"{row['q'][:100]} {n}"} for n, row in zip(range(size), itertools.cycle(known))]
    if via is Via.REST:
        return work.through.rest(f"{index.path}/queries", rows)
    return work.through.command("queries", work.through.file("log.jsonl", rows), "--index", index.name)


def _doomed(work, size):
    """Some of the goods, which have just been put back if an earlier call deleted them."""
    index, records = work.goods(GOODS), work.records(size)
    work.through.rest(f"{index.path}/documents", records)()
    return f"{index.path}/documents/delete", [record["id"] for record in records]


@CASES.add(100, "documents", Via.REST)
def deleting_by_id(work, via, size):
    """Delete by id"""
    path, ids = _doomed(work, size)
    return work.through.rest(path, {"ids": ids})


@CASES.add(100, "documents", Via.REST)
def deleting_by_filter(work, via, size):
    """Delete by filter"""
    path, _ = _doomed(work, size)
    return work.through.rest(path, {"filter": f"number < {size}"})
