"""What each ingredient of a session adds, and what a refining turn costs.

    python -m benchmarks.sessions DATA [--split test]

DATA holds `photos/SPLIT`, whose items have `regions` (each a `phrase` and an `entity`), and `products/SPLIT`,
whose items have `line`, `colour`, `gender` and `article_type`.
"""

import random
import statistics
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from benchmarks.harness import Bench, Json, arguments, serving, timed
from tests.api import Index, ids

_TURNS = 4
_CASES = 400
_FOR = {"Men": "for men", "Women": "for women"}

Outcomes = dict[str, list[tuple[list[str], Collection[str]]]]


def needs(photos: Sequence[Json]) -> Iterator[tuple[str, list[str]]]:
    """A photo, and phrases for four different things in it."""
    for photo in photos:
        things = list({region["entity"]: region["phrase"] for region in reversed(photo["regions"])}.values())
        if len(things) >= _TURNS:
            yield photo["id"], random.Random(photo["id"]).sample(things, _TURNS)


def without_patches(answer: Json) -> list[str]:
    hits = sorted(answer["hits"], key=lambda hit: hit["explain"]["signals"].get("patches", 0) - hit["score"])
    return [hit["id"] for hit in hits]


def time_turns(index: Index, cases: Sequence[tuple[str, list[str]]]) -> None:
    """A phrase is timed only when it is first sent, so that no cache holds its vector."""
    seen, times = set(), defaultdict(list)
    for _, phrases in cases:
        session: Json = {}
        for number, phrase in enumerate(phrases, 1):
            answer, ms = timed(index.search, phrase, **session)
            session = {"session_id": answer["session_id"], "refine": True}
            if phrase.lower() not in seen:
                times[number].append(ms)
            seen.add(phrase.lower())
    first = statistics.median(times[1])
    for number, taken in sorted(times.items()):
        ms = statistics.median(taken)
        print(f"turn {number}: {ms:.1f} ms, {ms / first:.2f} x the first")


def score_turns(index: Index, cases: Sequence[tuple[str, list[str]]]) -> Outcomes:
    outcomes: Outcomes = defaultdict(list)
    for id, phrases in cases:
        answer = index.search(phrases[0])
        outcomes["the first turn alone"].append((ids(answer), [id]))
        for phrase in phrases[1:-1]:
            index.refine(answer, phrase, limit=0)
        answer = index.refine(answer, phrases[-1], limit=100, explain=True)
        outcomes["four turns, whole pictures"].append((without_patches(answer), [id]))
        outcomes["four turns, with patches"].append((ids(answer), [id]))
    return outcomes


def changes(
    products: Sequence[Json], same: Sequence[str], field: str
) -> Iterator[tuple[str, str, list[str]]]:
    """An example, another value of the field, and the products that differ from the example in just that."""
    groups: dict[tuple[str, ...], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for product in products:
        groups[tuple(product[name] for name in same)][product[field]].append(product["id"])
    for group in groups.values():
        yield from [(group[a][0], b, group[b]) for a in group for b in group if a != b][:4]


def changes_of_gender(products: Sequence[Json]) -> list[tuple[str, str, list[str]]]:
    adults = [product for product in products if product["gender"] in _FOR]
    return [(e, _FOR[g], r) for e, g, r in changes(adults, ["article_type", "colour"], "gender")]


def score_changes(bench: Bench, split: str) -> Outcomes:
    index, products = bench.gallery(f"products/{split}")
    asked = {
        "in a colour": [(e, f"in {c.lower()}", r) for e, c, r in changes(products, ["line"], "colour")],
        "for a gender": changes_of_gender(products),
    }
    outcomes: Outcomes = defaultdict(list)
    for kind, cases in asked.items():
        for example, q, right in cases[:_CASES]:
            answer = index.search(q, like=example, limit=100, explain=True)
            outcomes[f"{kind}: the example alone"].append((ids(index.search(like=example)), right))
            outcomes[f"{kind}: the phrase alone"].append((ids(index.search(q, cutoff=False)), right))
            outcomes[f"{kind}: both, whole pictures"].append((without_patches(answer), right))
            outcomes[f"{kind}: both, with patches"].append((ids(answer), right))
    return outcomes


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--split", default="test")
    options = parser.parse_args()
    with serving(options) as bench:
        index, photos = bench.gallery(f"photos/{options.split}", 1000)
        cases = list(needs(photos))[:_CASES]
        time_turns(index, cases)
        for name, found in (score_turns(index, cases) | score_changes(bench, options.split)).items():
            recalls = (
                statistics.fmean(any(id in right for id in hits[:k]) for hits, right in found)
                for k in (1, 10)
            )
            print(f"| {name} | {len(found)} | {' | '.join(f'{recall:.3f}' for recall in recalls)} |")


if __name__ == "__main__":
    main()
