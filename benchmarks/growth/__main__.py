"""Each call at a usual size and at ten times that, through each interface that has it, as a Markdown table.

A time is the median of up to five calls, on inputs that no cache has seen. A write counts until it is
searchable, and a command from its start to its end. Memory is the most by which one call raised the resident
memory of the server's processes, plus a command's own peak. It fails if a time grew more than the job did.
Linux only.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.growth import feedback, reading, writing
from benchmarks.growth.interfaces import Case, Interfaces, Via
from benchmarks.growth.memory import peak_rise
from benchmarks.growth.workload import Workload
from benchmarks.harness import arguments, serving, timed

FACTOR = 10
# Two timings of one job may differ by this factor.
NOISE = 1.25
MOST_CALLS, ENOUGH_MS = 5, 400
# Writes come last, since they change what the others read.
CASES = [*reading.CASES, *feedback.CASES, *writing.CASES]


def measure(case: Case, work: Workload, via: Via, size: int) -> tuple[float, float]:
    """In milliseconds and in megabytes."""
    times, rises = [], []
    while len(times) < MOST_CALLS and sum(times) < ENOUGH_MS:
        call = case.prepare(work, via, size)
        with peak_rise(work.through) as rise:
            times.append(timed(call)[1])
        rises.append(rise.megabytes)
    return statistics.median(times), max(rises)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="the cases whose titles hold one of these")
    options = parser.parse_args()
    cases = [case for case in CASES if any(word in case.title for word in options.only)]
    too_steep = []
    with serving(options) as bench, tempfile.TemporaryDirectory() as scratch:
        work = Workload(bench, Interfaces(bench.stack, Path(scratch)))
        print("| Call | Usual size | Through | ms | At ten times | Ratio | MB | At ten times |")
        print("|---|--:|---|--:|--:|--:|--:|--:|")
        for case in cases:
            # Uncounted: it loads the models and whatever else a first call does.
            case.prepare(work, case.vias[0], case.usual)()
            heading = f"{case.title} | {case.usual:,} {case.unit}"
            for via in case.vias:
                ms, megabytes = measure(case, work, via, case.usual)
                more_ms, more_megabytes = measure(case, work, via, FACTOR * case.usual)
                times = f"{ms:,.1f} | {more_ms:,.1f} | {more_ms / ms:.1f}"
                print(f"| {heading} | {via} | {times} | {megabytes:.0f} | {more_megabytes:.0f} |", flush=True)
                heading = " | "
                if more_ms > NOISE * FACTOR * ms:
                    too_steep.append(f"{case.title} ({via})")
    if too_steep:
        sys.exit(f"These grew faster than their job: {'; '.join(too_steep)}")


if __name__ == "__main__":
    main()
