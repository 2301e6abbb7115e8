"""What every engine is given: the same documents, and queries that are each sent once."""

import random
from dataclasses import dataclass
from itertools import cycle

from benchmarks.harness import Data, Json

_CHANGES = ["at night", "in the snow", "on a beach", "with a dog", "in a city", "in the rain", "indoors"]


@dataclass(frozen=True)
class Collection:
    name: str
    # An `id`, and a `text` or an `image`.
    documents: list[Json]


@dataclass(frozen=True)
class Searches:
    title: str
    collection: str
    # A `q`, perhaps with an `image` or a `like`; or a `prefix`.
    queries: list[Json]
    # For each query that has known answers, their ids.
    answers: dict[str, set[str]]


def work(data: Data, scale: float) -> tuple[list[Collection], list[Searches]]:
    """All from train splits. A query's answers are among the documents, so a fast wrong engine shows."""

    def some(count: int) -> int:
        return max(round(scale * count), 10)

    abstracts, claims = _texts(data, "text/scifact", "abstracts", some(2000), some(600))
    sentences, questions = _texts(data, "text/wikiqa", "sentences", some(10_000), some(600))
    items = data.rows("photos/train/items.jsonl")
    shown, unseen = items[: some(400)], items[-some(120) :]
    photos = [{"id": item["id"], "image": data.picture("photos/train", item["id"])} for item in shown]
    captions = {item["captions"][0].lower(): {item["id"]} for item in shown[: some(300)]}
    changes = (f"{r['phrase']} {c}" for item in items for r in item["regions"] for c in _CHANGES)
    phrases = iter(random.Random(0).sample(sorted({change.lower() for change in changes}), some(420)))
    uploads = [{"image": data.picture("photos/train", item["id"]), "q": next(phrases)} for item in unseen]
    likes = [{"like": item["id"], "q": q} for item, q in zip(cycle(shown), phrases)]
    typed = dict.fromkeys(query["q"][:end] for query in questions.queries for end in range(8, 24))
    keystrokes = [{"prefix": prefix} for prefix in typed][: some(2000)]
    return [abstracts, sentences, Collection("photos", photos)], [
        claims,
        questions,
        Searches("Photos by a phrase", "photos", [{"q": q} for q in captions], captions),
        Searches("An uploaded picture plus text", "photos", uploads, {}),
        Searches("A stored picture plus text", "photos", likes, {}),
        Searches("Keystrokes", "sentences", keystrokes, {}),
    ]


def _texts(data: Data, folder: str, name: str, size: int, queries: int) -> tuple[Collection, Searches]:
    judged = dict(data.judged(folder, "train")[:queries])
    answers = {
        q: {f"{name}-{id}" for id, grade in grades.items() if grade != 0} for q, grades in judged.items()
    }
    wanted = set().union(*answers.values())
    texts = {
        f"{name}-{r['_id']}": f"{r['title']} {r['text']}".strip() for r in data.rows(f"{folder}/corpus.jsonl")
    }
    ids = sorted(texts, key=lambda id: id not in wanted)[:size]
    return (
        Collection(name, [{"id": id, "text": texts[id]} for id in ids]),
        Searches(f"Text search of {name}", name, [{"q": q} for q in answers], answers),
    )
