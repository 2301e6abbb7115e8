"""How high the query that was meant stands among ten completions: the mean reciprocal rank.

    python -m benchmarks.completions DATA [--only queries]

`queries` imports `queries/train.jsonl` and cuts each of `queries/test.jsonl` at random. `pictures` imports
the phrases of `photos/train`, and types a word and a letter of a phrase about a photo of `photos/test`. It
indexes 3,000 photos, which takes minutes without `--keep`.
"""

import random
from collections.abc import Iterable
from statistics import fmean

from benchmarks.harness import Bench, Json, arguments, serving
from benchmarks.sessions import needs
from forage.text.wording import MAX_CHARACTERS
from tests.api import Index, ok
from tests.completion.keystrokes import import_log, offered

_QUERIES, _PHOTOS = 1000, 400


def mean_reciprocal_rank(index: Index, cases: Iterable[tuple[str, Json]]) -> float:
    lists = ((q, offered(index, **body)) for q, body in cases)
    return fmean(1 / (texts.index(q) + 1) if q in texts else 0 for q, texts in lists)


def queries(bench: Bench) -> None:
    index, log = bench.index("queries", [{"id": "0"}]), bench.rows("queries/train.jsonl")
    ok(index.client.delete(f"{index.path}/queries"))
    import_log(index, [row for row in log if len(row["q"]) <= MAX_CHARACTERS])
    logged = {row["q"].lower() for row in log}
    asked = [row["q"].lower() for row in bench.rows("queries/test.jsonl") if len(row["q"]) > 3][:_QUERIES]
    cases = [(q, {"prefix": q[: random.Random(n).randint(2, len(q) - 1)]}) for n, q in enumerate(asked)]
    for name, chosen in (
        ("Later queries", cases),
        ("those in the log", [case for case in cases if case[0] in logged]),
        ("those never seen", [case for case in cases if case[0] not in logged]),
    ):
        print(f"| {name} | {len(chosen)} | {mean_reciprocal_rank(index, chosen):.3f} |", flush=True)


def pictures(bench: Bench) -> None:
    photos = bench.rows("photos/train/items.jsonl")
    documents = [{"id": p["id"], "image": bench.picture("photos/train", p["id"])} for p in photos]
    index = bench.index("photos/train-log", documents)
    if not offered(index, ""):
        import_log(index, [{"q": r["phrase"], "object_id": p["id"]} for p in photos for r in p["regions"]])
    cases = [
        (q.lower(), q[: q.index(" ") + 2], id)
        for id, phrases in list(needs(bench.rows("photos/test/items.jsonl")))[:_PHOTOS]
        for q in [phrase for phrase in phrases if " " in phrase][:1]
    ]
    blind = ((q, {"prefix": prefix}) for q, prefix, _ in cases)
    seeing = ((q, {"prefix": prefix, "image": bench.picture("photos/test", id)}) for q, prefix, id in cases)
    for name, chosen in (("Phrases about a new photo, without it", blind), ("with the photo", seeing)):
        print(f"| {name} | {len(cases)} | {mean_reciprocal_rank(index, chosen):.3f} |", flush=True)


def main() -> None:
    parts = {"queries": queries, "pictures": pictures}
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    with serving(options) as bench:
        print("| Typed | Cases | MRR@10 |\n|---|---|---|")
        for name in options.only:
            parts[name](bench)


if __name__ == "__main__":
    main()
