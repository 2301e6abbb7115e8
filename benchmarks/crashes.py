"""Kills every process at random moments, and checks that no write which was answered 202 is lost.

python -m benchmarks.crashes
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

from tests.resilience.crashing import crash


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--minutes", type=float, default=60, help="after which no further kill begins")
    parser.add_argument("--keep", type=Path, help="a new data folder, to look into after a failure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report = partial(print, flush=True)
        counts = crash(options.keep or folder, options.kills, options.seed, report, 60 * options.minutes)
    print("No write was lost or half applied, and no process was left behind.")
    for what, count in sorted(counts.items()):
        print(f"{count:6} {what}")


if __name__ == "__main__":
    main()
