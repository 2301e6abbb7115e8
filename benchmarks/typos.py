"""What one typo in each query costs, and what mending costs queries that have none.

    python -m benchmarks.typos DATA [--sets text/cranfield:test ...]

Each set is a folder in BEIR's layout, and the split of its judgements.
"""

import random
import re
import statistics
import string

from benchmarks.harness import arguments, serving
from benchmarks.texts import ndcg
from forage.text.stop_words import stop_words
from tests.api import Index


def with_typo(q: str, chance: random.Random) -> str:
    """One letter wrong, missing, extra or swapped, anywhere in a word that carries meaning."""
    words = [word for word in re.finditer(r"[A-Za-z]{4,}", q) if word[0].lower() not in stop_words("en")]
    if not words:
        return q
    word = chance.choice(words)
    while True:
        at, letter = chance.randrange(*word.span()), chance.choice(string.ascii_lowercase)
        slips = [q[:at] + letter + q[at + 1 :], q[:at] + q[at + 1 :], q[:at] + letter + q[at:]]
        if at + 1 < word.end():
            slips.append(q[:at] + q[at + 1] + q[at] + q[at + 2 :])
        if (mistyped := chance.choice(slips)).lower() != q.lower():
            return mistyped


def score(index: Index, cases: list[tuple[str, dict[str, int]]], typos: bool) -> tuple[float, int]:
    """The mean nDCG@10, and how many queries were changed."""
    answers = [(index.search(q, typos=typos), grades) for q, grades in cases]
    changed = sum(answer["corrected_q"] is not None for answer, _ in answers)
    return statistics.fmean(ndcg(answer, grades) for answer, grades in answers), changed


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=["text/cranfield:test"])
    parser.add_argument("--queries", type=int, default=300, help="of each set")
    options = parser.parse_args()
    with serving(options) as bench:
        print("| Set | Queries | Spelling | Changed | nDCG@10 | Kept |\n|---|---|---|---|---|---|")
        for folder, _, split in (name.partition(":") for name in options.sets):
            index, chance = bench.corpus(folder), random.Random(0)
            clean = bench.judged(folder, split)[: options.queries]
            mistyped = [(with_typo(q, chance), grades) for q, grades in clean]
            # Until the service has read the documents, a search goes on without mending.
            while not index.post("complete").json()["completions"]:
                pass
            runs = {
                (kind, typos): score(index, cases, typos)
                for kind, cases in (("as written", clean), ("with a typo", mistyped))
                for typos in (False, True)
            }
            best = max(runs["as written", typos][0] for typos in (False, True))
            for (kind, typos), (found, changed) in runs.items():
                print(
                    f"| {folder} {split} | {len(clean)} {kind} | {'on' if typos else 'off'} | {changed} "
                    f"| {found:.4f} | {found / best:.1%} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
