"""Re-ranking the best 20: Forage through its API, against sentence-transformers' CrossEncoder in process.

python -m benchmarks.reranking DATA [--sets cranfield wikiqa] [--queries 60]

DATA/text holds sets in BEIR's layout. Both get the same candidates and the same model. Forage's time is what
`rerank: true` adds to a search.
"""

import random
import statistics

import numpy as np
from sentence_transformers import CrossEncoder

from benchmarks.harness import arguments, serving, timed
from forage.settings import Settings
from forage_cli.evaluation.measures import means, measure
from tests.api import ids

CANDIDATES = 20


def compare(index, judged, reference):
    runs = {"first stage": {}, "CrossEncoder": {}, "Forage": {}}
    times = {"CrossEncoder": [], "Forage": []}

    def search(q, **body):
        return index.search(q, limit=CANDIDATES, cutoff=False, **body)

    search("loads the model", rerank=True)
    reference.predict([("loads the model", "and its threads")])
    for q, _ in judged:
        search(q)  # from now on, both searches find the query's vector cached
        plain, plain_ms = timed(search, q)
        reranked, reranked_ms = timed(search, q, rerank=True)
        pairs = [(q, f"{hit['document']['title']} {hit['document']['text']}") for hit in plain["hits"]]
        scores, reference_ms = timed(reference.predict, pairs)
        runs["first stage"][q], runs["Forage"][q] = ids(plain), ids(reranked)
        runs["CrossEncoder"][q] = [ids(plain)[at] for at in np.argsort(-scores, kind="stable")]
        times["Forage"].append(reranked_ms - plain_ms)
        times["CrossEncoder"].append(reference_ms)
    ndcg = {name: means(measure(dict(judged), run))["nDCG@10"] for name, run in runs.items()}
    return ndcg, {name: statistics.median(taken) for name, taken in times.items()}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=["cranfield"])
    parser.add_argument("--split", default="test")
    parser.add_argument("--queries", type=int, default=60, help="a fixed sample of each set's")
    options = parser.parse_args()
    reference = CrossEncoder(Settings().rerank_model, device="cpu")
    print("| Set | First stage nDCG@10 | CrossEncoder | Forage | CrossEncoder ms | Forage ms | Speed-up |")
    print("|---|---|---|---|---|---|---|")
    with serving(options) as bench:
        for name in options.sets:
            judged = list(dict(bench.judged(f"text/{name}", options.split)).items())
            sample = random.Random(0).sample(judged, min(options.queries, len(judged)))
            ndcg, ms = compare(bench.corpus(f"text/{name}"), sample, reference)
            cells = [name, *(f"{value:.3f}" for value in ndcg.values()), *(f"{t:.0f}" for t in ms.values())]
            print("|", " | ".join(cells), f"| {ms['CrossEncoder'] / ms['Forage']:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
