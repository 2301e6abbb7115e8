"""What clicks do for the next pages, how good recommendations are, and how soon an event is in effect.

    python -m benchmarks.feedback DATA [--parts latency texts ...] [--cases 100]

DATA holds `text/NAME` in BEIR's layout, `products/SPLIT`, whose items have an `article_type`,
`photos/SPLIT`, whose items have `captions` and `regions`, and `visits.jsonl`, a log of rated visits.
"""

import argparse
import math
import random
import re
import statistics
import uuid
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from benchmarks.harness import Bench, Json, arguments, serving, timed
from benchmarks.sessions import needs
from forage.retrieval_client import RetrievalClient
from forage.rpc.channels import channel
from forage.services import Service
from forage.settings import Settings
from forage.v1.common_pb2 import Scope
from forage.v1.retrieval_pb2 import Include
from forage.vectors import unpack
from tests.api import Index, ids, ok
from tests.samples import shop

_PAGE = 10


def send(index: Index, answer: Json, objects: Sequence[str], action: str = "click", **more: object) -> None:
    about = {"session_id": answer["session_id"], "query_id": answer["query_id"], "action_name": action}
    events = [about | {"event_id": uuid.uuid4().hex, "object_id": id} | more for id in objects]
    assert ok(index.client.post(f"{index.path}/events", json=events))["failed"] == []


def page(index: Index, answer: Json, number: int) -> list[str]:
    return ids(index.search(query_id=answer["query_id"], offset=_PAGE * (number - 1)))


def latency(bench: Bench, options: argparse.Namespace) -> None:
    """An event is in effect when its call returns, which the next page checks."""
    index = bench.index("shop", shop())
    for who in ({}, {"user_id": "reader"}):
        times = []
        for _ in range(options.cases):
            answer = index.search("sofa", **who)
            times.append(timed(send, index, answer, ids(answer)[:1])[1])
            following = index.search(query_id=answer["query_id"], offset=_PAGE)
            send(index, answer, ids(following)[:1], "hide")
            assert page(index, answer, 2) == ids(following)[1:]
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(
            f"event of {'a user' if who else 'a visitor'}: median {median:.1f} ms, 95% within {slow:.1f} ms"
        )


def texts(bench: Bench, options: argparse.Namespace) -> None:
    """The searcher clicks the judged-relevant hits of page one, and reads pages two and three."""
    for name in options.texts:
        index, cases = bench.corpus(f"text/{name}"), bench.judged(f"text/{name}", options.split)
        plain = clicked = 0
        for q, grades in cases:
            relevant = {id for id, grade in grades.items() if grade > 0}
            unclicked = ids(index.search(q, limit=3 * _PAGE, cutoff=options.cutoff))
            later = unclicked[_PAGE:]
            plain += len(relevant.intersection(later))
            if relevant.intersection(unclicked[:_PAGE]):
                answer = index.search(q, cutoff=options.cutoff)
                send(index, answer, [id for id in ids(answer) if id in relevant])
                later = ids(index.search(query_id=answer["query_id"], offset=_PAGE, limit=2 * _PAGE))
            clicked += len(relevant.intersection(later))
        print(f"| {name} | {len(cases)} | {plain} | {clicked} | {clicked / plain:.2f} |", flush=True)


def recommendations(bench: Bench, options: argparse.Namespace) -> None:
    """Precision@10 by article type after three likes, beside the nearest to the likes' mean vector."""
    index, products = bench.gallery(f"products/{options.split}")
    type_of = {product["id"]: product["article_type"] for product in products}
    by_type = defaultdict(list)
    for id, type in type_of.items():
        by_type[type].append(id)
    # Large enough for ten right answers.
    kinds = [members for members in by_type.values() if len(members) >= _PAGE + 3]
    settings = Settings(retrieval_address=f"127.0.0.1:{bench.stack.runtime.ports[Service.RETRIEVAL]}")
    retrieval = RetrievalClient(channel(settings, Service.RETRIEVAL))
    stored = list(retrieval.stream(Scope(index=index.name), Include(vectors=True)))
    names, vectors = np.array([d.id for d in stored]), np.stack([unpack(d.picture_vector) for d in stored])

    for counts in ((3,), (2, 1)):
        chance, outcomes = random.Random(0), defaultdict(list)
        for _ in range(options.cases):
            chosen = zip(chance.sample(kinds, len(counts)), counts, strict=True)
            likes = [id for members, count in chosen for id in chance.sample(members, count)]
            answer = index.search(limit=0)
            send(index, answer, likes, "bookmark", query_id=None)
            order = names[np.argsort(-vectors @ vectors[np.isin(names, likes)].mean(axis=0))]
            found = {
                "mean of the likes": [id for id in order if id not in likes][:_PAGE],
                "recommend": ids(ok(index.post("recommend", session_id=answer["session_id"]))),
            }
            wanted = {type_of[id] for id in likes}
            for method, hits in found.items():
                types = [type_of[id] for id in hits]
                outcomes[method].append((sum(t in wanted for t in types) / _PAGE, wanted <= set(types)))
        for method, results in outcomes.items():
            precision, covered = np.mean(results, axis=0)
            print(f"| {len(counts)} type(s) | {method} | {precision:.3f} | {covered:.2f} |", flush=True)


def pictures(bench: Bench, options: argparse.Namespace) -> None:
    """A vague phrase, then on each page a click on the photo whose captions are most like the wanted's."""
    index, photos = bench.gallery(f"photos/{options.split}", 1000)
    counts = {p["id"]: Counter(re.findall(r"[a-z]{3,}", " ".join(p["captions"]).lower())) for p in photos}
    holders = Counter(word for words in counts.values() for word in words)
    captions = {
        id: {word: (1 + math.log(n)) * math.log(len(photos) / holders[word]) for word, n in words.items()}
        for id, words in counts.items()
    }

    def likeness(a: str, b: str) -> float:
        shared = sum(weight * captions[b].get(word, 0) for word, weight in captions[a].items())
        return shared / math.hypot(*captions[b].values())

    plain, clicked = [], []
    for wanted, phrases in list(needs(photos))[: options.cases]:
        plain.append(wanted in ids(index.search(phrases[0], cutoff=False, limit=5 * _PAGE)))
        answer = index.search(phrases[0], cutoff=False)
        hits = ids(answer)
        for number in range(2, 6):
            if wanted not in hits:
                send(index, answer, [max((likeness(wanted, id), id) for id in hits)[1]])
                hits = page(index, answer, number)
        clicked.append(wanted in hits)
    print(f"found within 5 pages: {np.mean(plain):.3f} by paging, {np.mean(clicked):.3f} with clicks")


def usefulness(bench: Bench, options: argparse.Namespace) -> None:
    """Learns from each searcher's earlier tasks, and predicts their later ones."""
    visits, tasks = bench.rows("visits.jsonl"), defaultdict(set)
    for visit in visits:
        tasks[visit["user"]].add(int(visit["task"]))
    early, late = [], []
    for visit in visits:
        (early if int(visit["task"]) <= statistics.median(tasks[visit["user"]]) else late).append(visit)
    useful = np.array([visit.pop("useful") for visit in late])
    answer = ok(bench.stack.client.post("/feedback/analyze", json={"visits": early, "predict": late}))
    dwell = [visit["behaviour"]["dwell_s"] for visit in late]
    for name, scores in (("dwell alone", np.array(dwell)), ("P(useful)", np.array(answer["predictions"]))):
        print(f"AUC of {name}: {(np.sign(scores[useful, None] - scores[~useful]).mean() + 1) / 2:.3f}")


def main() -> None:
    parts = {part.__name__: part for part in (latency, texts, recommendations, pictures, usefulness)}
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=list(parts), default=list(parts))
    parser.add_argument(
        "--cases", type=int, default=100, help="of each part but the texts, which ask every query"
    )
    parser.add_argument("--split", default="test")
    parser.add_argument("--texts", nargs="+", default=["cranfield", "nfcorpus"])
    parser.add_argument("--cutoff", action="store_true", help="page through the matches only")
    options = parser.parse_args()
    with serving(options) as bench:
        for name in options.parts:
            parts[name](bench, options)


if __name__ == "__main__":
    main()
