"""How high the query that was meant stands among ten completions: the mean reciprocal rank.

    python -m benchmarks.completions DATA [--only queries] [--train | --model ID]

`queries` imports `queries/train.jsonl` and cuts each of `queries/test.jsonl` at random. `pictures` imports
the phrases of `photos/train`, and types a word and a letter of a phrase about a photo of `photos/test`. It
indexes 3,000 photos, which takes minutes without `--keep`.
"""

import random
from collections.abc import Iterable
from statistics import fmean

from benchmarks.harness import Bench, Json, arguments, median_ms, serving
from benchmarks.sessions import needs
from forage.text.wording import MAX_CHARACTERS
from tests.api import Index, ok
from tests.completion.keystrokes import import_log, offered

_QUERIES, _PHOTOS, _TIMED = 1000, 400, 50

# By name, each wanted query with the keystroke for it.
Trials = dict[str, list[tuple[str, Json]]]


def mean_reciprocal_rank(index: Index, cases: Iterable[tuple[str, Json]]) -> float:
    lists = ((q, offered(index, **body)) for q, body in cases)
    return fmean(1 / (texts.index(q) + 1) if q in texts else 0 for q, texts in lists)


def queries(bench: Bench) -> tuple[Index, Trials]:
    index, log = bench.index("queries", [{"id": "0"}]), bench.rows("queries/train.jsonl")
    ok(index.client.delete(f"{index.path}/queries"))
    import_log(index, [row for row in log if len(row["q"]) <= MAX_CHARACTERS])
    logged = {row["q"].lower() for row in log}
    asked = [row["q"].lower() for row in bench.rows("queries/test.jsonl") if len(row["q"]) > 3][:_QUERIES]
    cases = [(q, {"prefix": q[: random.Random(n).randint(2, len(q) - 1)]}) for n, q in enumerate(asked)]
    return index, {
        "Later queries": cases,
        "those in the log": [case for case in cases if case[0] in logged],
        "those never seen": [case for case in cases if case[0] not in logged],
    }


def logged_gallery(bench: Bench) -> Index:
    """The photos of `photos/train`, with their phrases as its log."""
    photos = bench.rows("photos/train/items.jsonl")
    documents = [{"id": p["id"], "image": bench.picture("photos/train", p["id"])} for p in photos]
    index = bench.index("photos/train-log", documents)
    if not offered(index, ""):
        import_log(index, [{"q": r["phrase"], "object_id": p["id"]} for p in photos for r in p["regions"]])
    return index


def pictures(bench: Bench) -> tuple[Index, Trials]:
    cases = [
        (q.lower(), q[: q.index(" ") + 2], id)
        for id, phrases in list(needs(bench.rows("photos/test/items.jsonl")))[:_PHOTOS]
        for q in [phrase for phrase in phrases if " " in phrase][:1]
    ]
    return logged_gallery(bench), {
        "Phrases about a new photo, without it": [(q, {"prefix": prefix}) for q, prefix, _ in cases],
        "with the photo": [
            (q, {"prefix": p, "image": bench.picture("photos/test", id)}) for q, p, id in cases
        ],
    }


def measure(index: Index, trials: Trials, model: str | None) -> None:
    """A keystroke is timed when it is sent again, so that the encoder knows its picture."""
    index.use(completer=model)
    try:
        for name, cases in trials.items():
            figure = mean_reciprocal_rank(index, cases)
            took = median_ms(lambda case: offered(index, **case[1]), cases[-_TIMED:])
            print(
                f"| {name}{', trained' * bool(model)} | {len(cases)} | {figure:.3f} | {took:.1f} |",
                flush=True,
            )
    finally:
        index.use(completer=None)


def main() -> None:
    parts = {"queries": queries, "pictures": pictures}
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--train", action="store_true", help="also with a completer trained on the log")
    parser.add_argument("--model", help="also with the completer of this id")
    options = parser.parse_args()
    with serving(options) as bench:
        print("| Typed | Cases | MRR@10 | Median ms |\n|---|---|---|---|")
        for name in options.only:
            index, trials = parts[name](bench)
            measure(index, trials, None)
            model = options.model
            if options.train:
                trained = index.train("completer", promote=False)
                print(
                    {field: trained[field] for field in ("model_id", "before", "after", "seconds", "facts")}
                )
                model = trained["model_id"]
            if model:
                measure(index, trials, model)


if __name__ == "__main__":
    main()
