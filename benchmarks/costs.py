"""What a document costs in CPU, disk and memory, and a search in CPU: the figures behind docs/deployment.md.

Each kind of document is indexed through the API. The engine has large fixed costs and builds its vector graph
only for a large index, so that index is then filled with jittered copies and optimised before its files are
measured. CPU is the processes' own time. Linux only.
"""

import os
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np
import qdrant_edge as edge

from benchmarks.harness import arguments, serving
from forage.services import Service
from tests.api import Index, ok

SEARCHES = 50


def kinds(bench, scale):
    """Each one's documents and queries."""
    products = bench.rows("products/train/items.jsonl")[: 5 * scale]
    abstracts = bench.rows("text/scifact/corpus.jsonl")[: 2 * scale]
    photos = bench.rows("photos/train/items.jsonl")[:scale]
    return {
        "products": (products, [row["name"] for row in products]),
        "abstracts": (
            [{"id": row["_id"], "title": row["title"], "text": row["text"]} for row in abstracts],
            [row["title"] for row in abstracts],
        ),
        "photos": (
            [{"id": row["id"], "image": bench.picture("photos/train", row["id"])} for row in photos],
            [row["captions"][0] for row in photos],
        ),
    }


def cpu_seconds(stack):
    def of(pid):
        user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    return Counter({name: of(pid) for name, pid in stack.runtime.pids.items()})


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def disk_bytes(folder):
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*") if "wal" not in path.parts)


def picture_bytes(folder):
    with closing(sqlite3.connect(folder / "pictures.sqlite")) as database:
        [[size]] = database.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        return size


def cpu_of_each(stack, count, work, *arguments):
    before = cpu_seconds(stack)
    work(*arguments)
    spent = cpu_seconds(stack) - before
    shares = ", ".join(f"{name} {1000 * seconds / count:.1f}" for name, seconds in spent.most_common(4))
    return f"{1000 * spent.total() / count:.1f} ms ({shares})"


def search_all(index, queries, rerank):
    for query in queries:
        ok(index.post("search", q=query, rerank=rerank))


def through_the_api(stack, documents, queries):
    """Gives the index's folder. The first tenth loads the models, and is not counted."""
    index, first = Index(stack.client), len(documents) // 10
    search_all(index.add(documents[:first]), queries[-3:], rerank=True)
    folder = stack.data / "indexes" / ok(stack.client.get(index.path))["uid"]
    pictures, rest = picture_bytes(folder), documents[first:]
    print("  indexing CPU:", cpu_of_each(stack, len(rest), index.add, rest))
    print(f"  thumbnail and patch map: {(picture_bytes(folder) - pictures) / len(rest):,.0f} B")
    # Each has its own queries, for the encoder remembers vectors.
    for rerank, asked in ((False, queries[::2][:SEARCHES]), (True, queries[1::2][:SEARCHES])):
        cost = cpu_of_each(stack, len(asked), search_all, index, asked, rerank)
        print(f"  search CPU{', re-ranked' * rerank}: {cost}")
    return folder


def jittered(vector, random):
    if isinstance(vector, edge.SparseVector):
        return vector
    moved = np.array(vector) + random.normal(0, 0.02, np.shape(vector))
    return (moved / np.linalg.norm(moved, axis=-1, keepdims=True)).tolist()


def enlarge(folder, size):
    """Gives the CPU-seconds that optimising took."""
    random = np.random.default_rng(0)
    with closing(edge.EdgeShard.load(str(folder))) as shard:
        originals, _ = shard.scroll(edge.ScrollRequest(limit=size, with_payload=True, with_vector=True))
        for key in range(len(originals), size):
            original = originals[key % len(originals)]
            vectors = {name: jittered(vector, random) for name, vector in original.vector.items()}
            copy = edge.Point(key, vectors, original.payload | {"id": f"copy-{key}"})
            shard.update(edge.UpdateOperation.upsert_points([copy]))
        started = time.process_time()
        shard.optimize()
        shard.flush()
        return time.process_time() - started


def searched_bytes(shard):
    """Vectors and indexes, which should stay in memory. The records are read only for candidates."""
    return disk_bytes(shard) - sum(map(disk_bytes, shard.glob("segments/*/payload_storage")))


def main():
    parser = arguments(__doc__)
    parser.add_argument(
        "--photos", type=int, default=150, help="with twice the abstracts, 5 times the products"
    )
    parser.add_argument("--size", type=int, default=30_000, help="of the enlarged indexes")
    options = parser.parse_args()
    with serving(options, {"FORAGE_THREADS": 1, "FORAGE_RERANK_SECONDS": 8}) as bench:
        stack, folders = bench.stack, {}
        for kind, (documents, queries) in kinds(bench, options.photos).items():
            print(f"{len(documents)} {kind}")
            folders[kind] = through_the_api(stack, documents, queries)
        for service in Service:
            print(f"{service} holds {resident_bytes(stack.pid(service)) / 1e6:.0f} MB")
        stack.stop()
        for kind, folder in folders.items():
            [shard] = folder.glob("documents/shard-*")
            seconds = enlarge(shard, options.size)
            print(
                f"Each of {options.size:,} {kind}: {1000 * seconds / options.size:.1f} ms to optimise, "
                f"{disk_bytes(shard) / options.size:,.0f} B on disk, "
                f"{searched_bytes(shard) / options.size:,.0f} B of them searched"
            )


if __name__ == "__main__":
    main()
