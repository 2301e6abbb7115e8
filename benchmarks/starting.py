"""The time from `forage serve` to its first answers, the commands' own start, and each process's memory.

The server starts on a data folder that holds abstracts and photos, with its models built and its files in
the system's cache. The first answers are to a text search and then to a search by a picture and a phrase,
with nothing degraded. Memory is proportional (PSS), once a re-ranked search has loaded the last model.
Linux only.
"""

import os
import statistics
import sys

from benchmarks.harness import arguments, median_ms, serving, timed
from tests.processes import proportional_memory
from tests.stack import forage

STARTS, RUNS = 3, 7
GOAL_SECONDS = {"first answers": 8, "forage --help": 0.3}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--texts", default="text/cranfield", help="a set in BEIR's layout")
    parser.add_argument("--photos", type=int, default=100)
    options = parser.parse_args()
    # An installed Forage does not compile its source at each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with serving(options) as bench:
        stack, texts = bench.stack, bench.corpus(options.texts)
        photos, items = bench.gallery("photos/train", options.photos)
        question = bench.rows(f"{options.texts}/queries.jsonl")[0]["text"]
        example = bench.picture("photos/train", items[0]["id"])

        def first_answers():
            assert texts.search(question)["hits"]
            assert photos.search(items[0]["captions"][0], image=example)["hits"]

        ready, answered = [], []
        for _ in range(STARTS):
            stack.stop()
            ready.append(timed(stack.start)[1] / 1000)
            answered.append(ready[-1] + timed(first_answers)[1] / 1000)
        seconds = {"ready": statistics.median(ready), "first answers": statistics.median(answered)}

        def succeed(words):
            assert forage(*words, env={"FORAGE_DATA": stack.data}).returncode == 0

        for words in (["--help"], ["key"], ["search", question, "--index", texts.name]):
            seconds[f"forage {words[0]}"] = median_ms(succeed, [words] * RUNS) / 1000
        print("| Until | Seconds | Goal |\n|---|--:|--:|")
        for name, taken in seconds.items():
            print(f"| {name} | {taken:.2f} | {GOAL_SECONDS.get(name, '')} |")

        texts.search(question, rerank=True)
        print("\n| Process | MB |\n|---|--:|")
        for name, pid in [*stack.runtime.pids.items(), ("all, with `forage serve`", stack.process.pid)]:
            print(f"| {name} | {proportional_memory(pid) / 1e6:.0f} |")
    if missed := [name for name, goal in GOAL_SECONDS.items() if seconds[name] > goal]:
        sys.exit(f"Too slow: {', '.join(missed)}")


if __name__ == "__main__":
    main()
