"""How well the features agree with people's judgements, and what they cost.

python -m benchmarks.reading DATA

DATA holds reading.jsonl (`text`, `easiness`) and emotion.jsonl (`text`, `valence`).
"""

import time

from scipy.stats import spearmanr

from benchmarks.harness import arguments, serving
from forage_retrieval.features.judge import Judge
from tests.api import ok

SETS = {
    "reading": ("easiness", ["understandability", "word_rarity", "flesch_kincaid", "coherence", "entropy"]),
    "emotion": ("valence", ["valence", "lexical_affinity", "emotion_keywords"]),
}


def cpu_ms(texts):
    """For each text, without lexical affinity's one product."""
    judge = Judge()
    judge.features("Loads the word lists.", "en", None, None, None)
    started = time.process_time()
    for text in texts:
        judge.features(text, "en", None, None, None)
    return 1000 * (time.process_time() - started) / len(texts)


def main():
    with serving(arguments(__doc__).parse_args()) as bench:
        print("| Spearman's rho | First, third, … texts | Second, fourth, … texts |\n|---|---|---|")
        for name, (label, features) in SETS.items():
            rows = bench.rows(f"{name}.jsonl")
            index = bench.index(name, [{"id": row["id"], "text": row["text"]} for row in rows])
            measured = [ok(index.get(row["id"]))["features"] for row in rows]
            for feature in features:
                pairs = [(found[feature] or 0, row[label]) for found, row in zip(measured, rows, strict=True)]
                halves = (spearmanr(pairs[start::2]).statistic for start in (0, 1))
                print(f"| `{feature}` |", " | ".join(f"{rho:.2f}" for rho in halves), "|")
        print(
            f"\n{cpu_ms([row['text'] for row in bench.rows('reading.jsonl')]):.1f} ms of CPU for an excerpt"
        )


if __name__ == "__main__":
    main()
