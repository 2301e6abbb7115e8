"""Trains the nine rankers, and has each re-rank the first stage's best 30 through the API.

    python -m benchmarks.rankers DATA [--rows FILE]

DATA holds `text/wikiqa` and `burmese/news` in BEIR's layout, each with a train and a test split. Every row is
added to FILE as it is measured, and a row that FILE holds is not measured again.
"""

import json
import math
import os
import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

from benchmarks.harness import Bench, Json, arguments, serving, timed
from forage.reranking import DEPTH
from forage.text.analyser import Analyser
from forage.trained.request import ModelName
from forage_cli.evaluation.measures import means, measure, p_value
from forage_retrieval.writing import bm25
from tests.api import ids, ok

_MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Each set, with what a ranker reads of its documents.
_SETS = {"text/wikiqa": "best", "burmese/news": "opening"}
_BERTS: dict[str, Json] = {
    "text/wikiqa": {"tuned_layers": 1},
    "burmese/news": {"checkpoint": _MULTILINGUAL, "layers": 2, "tuned_layers": 1},
}
_RANKERS = ("default", *get_args(ModelName), "complex-halved")
_MEASURES = ("MAP", "MRR", "P@1", "P@3")


class Trial:
    """One data set."""

    def __init__(self, bench: Bench, folder: str, queries: int, budget: Json) -> None:
        self._bench, self._folder, self._budget = bench, folder, budget
        self._index, self._client = bench.corpus(folder), bench.stack.client
        self._train, test = bench.judged(folder, "train"), bench.judged(folder, "test")
        self._test = random.Random(0).sample(test, min(queries, len(test)))

    def row(self, name: str) -> Json:
        self._use(None)
        if name == "BM25":
            return self._measured(list(self._bm25()))
        if name in ("first stage", "default"):
            return self._searched(rerank=name == "default")
        model = name.removesuffix("-halved")
        plan = {"model": model, "passage": _SETS[self._folder]}
        plan |= _BERTS[self._folder] if model == "bert" else {"halve": model != name}
        return self._trained(plan | self._budget)

    def _trained(self, plan: Json) -> Json:
        examples = [
            {"turns": [q], "object_id": id} for q, grades in self._train for id in grades if grades[id] > 0
        ]
        task = self._index.finished(self._index.post("train", **plan, examples=examples, promote=False))
        assert task["status"] == "succeeded", task
        path = f"/models/{task['result']['model_id']}"
        self._use(task["result"]["model_id"])
        row = self._searched(rerank=True) | {"manifest": ok(self._client.get(path))}
        self._use(None)
        ok(self._client.delete(path))
        return row

    def _use(self, model_id: str | None) -> None:
        ok(self._client.patch(self._index.path, json={"models": {"ranker": model_id}}))

    def _searched(self, rerank: bool) -> Json:
        options = {"limit": DEPTH, "cutoff": False, "rerank": rerank, "explain": True}
        answers, times = zip(*(timed(self._index.search, q, **options) for q, _ in self._test), strict=True)
        moved = any("rerank" in hit["explain"]["signals"] for answer in answers for hit in answer["hits"])
        alone = self._measured([by_the_ranker_alone(answer) for answer in answers])["MAP"] if moved else None
        return self._measured([ids(answer) for answer in answers]) | {
            "alone": alone,
            "ms": statistics.median(times),
        }

    def _measured(self, orders: Sequence[Sequence[str]]) -> Json:
        qrels = {str(number): grades for number, (_, grades) in enumerate(self._test)}
        results = measure(qrels, dict(zip(qrels, orders, strict=True)))
        return means(results) | {"by_query": results["MAP"]}

    def _bm25(self) -> Iterator[list[str]]:
        """With the server's terms and weights. No call ranks by words alone, so it is done here."""
        analyser, rows = Analyser(), self._bench.rows(f"{self._folder}/corpus.jsonl")
        terms = {row["_id"]: analyser.terms(f"{row['title']}\n{row['text']}") for row in rows}
        mean_length = statistics.fmean(map(len, terms.values()))
        postings: dict[str, dict[str, float]] = defaultdict(dict)
        for id, held in terms.items():
            for term, weight in bm25.weights(held, mean_length).items():
                postings[term][id] = weight
        for q, _ in self._test:
            scores: Counter[str] = Counter()
            for term, weight in analyser.query(q).weights.items():
                idf = math.log((len(rows) + 1) / (len(postings[term]) + 0.5))
                scores.update({id: weight * idf * held for id, held in postings[term].items()})
            yield [id for id, _ in scores.most_common(DEPTH)]


def by_the_ranker_alone(answer: Json) -> list[str]:
    """Ties go by id, so that the first stage has no say."""
    hits = sorted(answer["hits"], key=lambda hit: (-hit["explain"]["signals"].get("rerank", 0), hit["id"]))
    return [hit["id"] for hit in hits]


def line(row: Json, first_stage: Json) -> str:
    def cell(value: float | None, digits: int = 3) -> str:
        return "" if value is None else f"{value:.{digits}f}"

    p = None if row is first_stage else p_value(row["by_query"], first_stage["by_query"])
    cells = [
        row["set"],
        row["name"],
        *(cell(row[name]) for name in _MEASURES),
        cell(row.get("ms"), 0),
        cell(p),
    ]
    cells.append(cell(row.get("alone")))
    if manifest := row.get("manifest"):
        facts, losses = manifest["facts"], [check["held_out"] for check in manifest["losses"]]
        cells += [
            f"{facts['untrained_alone']:.3f} → {facts['alone']:.3f}",
            f"{losses[0]:.2f} → {min(losses):.2f}",
            cell(manifest["losses"][-1]["epoch"], 1),
        ]
    else:
        cells += [""] * 3
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--rows", type=Path, default=Path(os.devnull), metavar="FILE")
    parser.add_argument("--queries", type=int, default=300, help="of each test split, drawn at random")
    parser.add_argument("--epochs", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=240, help="of learning, for each model")
    parser.add_argument("--sets", nargs="+", choices=_SETS, default=_SETS)
    parser.add_argument("--rankers", nargs="+", choices=_RANKERS, default=_RANKERS)
    options = parser.parse_args()
    with options.rows.open("a+") as file, serving(options, {"FORAGE_RERANK_SECONDS": 8}) as bench:
        file.seek(0)
        rows = {(row["set"], row["name"]): row for row in map(json.loads, file)}
        head = ["Set", "Ranker", *_MEASURES, "ms", "p", "Alone", "Held-out MAP", "Held-out loss", "Epochs"]
        print(f"| {' | '.join(head)} |\n|{'---|' * len(head)}")
        for folder in options.sets:
            trial = Trial(
                bench, folder, options.queries, {"epochs": options.epochs, "seconds": options.seconds}
            )
            label = Path(folder).name
            for name in ("first stage", "BM25", *options.rankers):
                if (label, name) not in rows:
                    rows[label, name] = {"set": label, "name": name} | trial.row(name)
                    print(json.dumps(rows[label, name]), file=file, flush=True)
                print(line(rows[label, name], rows[label, "first stage"]), flush=True)


if __name__ == "__main__":
    main()
