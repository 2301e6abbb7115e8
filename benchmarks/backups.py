"""The size and time of a backup and its restore, and whether searches then give the same hits.

python -m benchmarks.backups DATA [--searches 100]

DATA holds `photos/test`, with `images/ID.jpg` and `items.jsonl`, whose lines are `{"id", "captions": [...]}`.
"""

import tempfile
from pathlib import Path

from benchmarks.harness import arguments, serving, timed
from tests.api import Index, ids
from tests.stack import Stack


def run(stack, *command):
    """The seconds that it took."""
    ended, milliseconds = timed(stack.forage, *command)
    assert ended.returncode == 0, ended.stderr
    return milliseconds / 1000


def main():
    parser = arguments(__doc__)
    parser.add_argument("--searches", type=int, default=100)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "backup.zip")
        with serving(options) as bench:
            index, items = bench.gallery("photos/test")
            captions = [item["captions"][0] for item in items[: options.searches]]
            before = [ids(index.search(caption, cutoff=False)) for caption in captions]
            saving = run(bench.stack, "backup", file, "--index", index.name)
        with Stack(Path(scratch, "data")) as fresh:
            restoring = run(fresh, "restore", file)
            after = [ids(Index(fresh.client, index.name).search(c, cutoff=False)) for c in captions]
        print(f"{len(items):,} photos: {file.stat().st_size / 1e6:.0f} MB")
    print(f"Saved in {saving:.1f} s, restored in {restoring:.1f} s")
    same = sum(old == new for old, new in zip(before, after, strict=True))
    print(f"{same} of {len(captions)} searches have the same first page, in the same order")


if __name__ == "__main__":
    main()
