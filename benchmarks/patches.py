"""Scores regions against labelled boxes, by default and with trained models, and times them.

    python -m benchmarks.patches DATA [--models default full paper ...] [--photos 200]

DATA holds `photos/train` and `photos/test`, each with `images/ID.jpg` and `items.jsonl`, whose lines are
`{"id", "captions": [...], "regions": [{"phrase", "entity", "type", "box": [x0, y0, x1, y1]}]}` with boxes as
fractions. A phrase for several things also has `boxes`, one for each.
"""

import random
from collections.abc import Iterator
from statistics import fmean, median

import numpy as np

from benchmarks.harness import Bench, Json, arguments, median_ms, serving
from forage.regions.boxes import overlaps
from tests.api import Index, ok

_PHRASES_A_PHOTO = 4
_TIMED = 40
# What each leaves out of the model, and out of the examples.
_MODELS: dict[str, tuple[list[str], list[str]]] = {
    "full": ([], []),
    "paper": (["context"], []),
    "no-bernoulli": (["bernoulli"], []),
    "no-refinement": (["refinement"], []),
    "no-boxes": ([], ["box", "label"]),
}


def things(photo: Json) -> list[Json]:
    """The first phrase for each distinct thing, in a fixed random order."""
    distinct = list({region["entity"]: region for region in reversed(photo["regions"])}.values())
    return random.Random(photo["id"]).sample(distinct, len(distinct))


def absent_phrase(photo: Json, phrases: list[str]) -> str | None:
    """Another photo's phrase whose last word is in none of this one's captions. A few are there even so."""
    captions = " ".join(photo["captions"]).lower()
    unnamed = [phrase for phrase in phrases if phrase.lower().split()[-1].rstrip("s") not in captions]
    return random.Random(photo["id"]).choice(unnamed) if unnamed else None


def train(bench: Bench, name: str, epochs: int | None) -> Json:
    """The manifest."""
    without, unsaid = _MODELS[name]
    photos = bench.rows("photos/train/items.jsonl")
    documents = [{"id": p["id"], "image": bench.picture("photos/train", p["id"])} for p in photos]
    index = bench.index("photos/train-log", documents)
    examples = [
        {"turns": [thing["phrase"]], "object_id": photo["id"], "box": thing["box"], "label": label}
        | dict.fromkeys(unsaid)
        for photo in photos
        for thing in things(photo)
        for label in thing["type"].split("/")
    ]
    options = {"without": without, "promote": False} | ({} if epochs is None else {"epochs": epochs})
    task = index.finished(index.post("train", model="patches", examples=examples, **options))
    return dict(ok(index.client.get(f"/models/{task['result']['model_id']}")))


def quality(index: Index, photos: list[Json]) -> Iterator[tuple[str, float]]:
    def best(phrase: str, photo: Json) -> Json:
        return dict(ok(index.post("patches", q=phrase, like=photo["id"]))["patches"][0])

    answers = [(t, best(t["phrase"], photo)) for photo in photos for t in things(photo)[:_PHRASES_A_PHOTO]]
    yield "point inside the box", fmean(_points_at(patch, thing) for thing, patch in answers)
    fits = [overlaps(np.array([patch["box"]]), np.array([thing["box"]])).item() for thing, patch in answers]
    yield "box IoU >= 0.5", fmean(fit >= 0.5 for fit in fits)
    yield "label is right", fmean(patch["label"] in thing["type"].split("/") for thing, patch in answers)

    phrases = [thing["phrase"] for thing, _ in answers]
    absent = [best(phrase, photo) for photo in photos if (phrase := absent_phrase(photo, phrases))]
    yield "median probability, labelled phrases", median(patch["probability"] for _, patch in answers)
    if absent:
        yield "median probability, other photos' phrases", median(patch["probability"] for patch in absent)


def speed(index: Index, photos: list[Json]) -> Iterator[tuple[str, float]]:
    """With phrases that the encoder has cached, and ten hits."""
    needs = [[thing["phrase"] for thing in things(photo)] for photo in photos[:_TIMED]]
    for turns in (1, _PHRASES_A_PHOTO):
        answers = []
        for first, *rest in needs:
            answer = index.search(first, cutoff=False)
            for phrase in rest[: turns - 1]:
                answer = index.refine(answer, phrase, cutoff=False)
            answers.append(answer)
        for patches in (False, True):
            took = median_ms(lambda answer, p=patches: index.refine(answer, cutoff=False, patches=p), answers)
            yield f"ms, search of {turns} turns{', with patches' * patches}", took


def _points_at(patch: Json, thing: Json) -> bool:
    x, y = patch["point"]
    return any(x0 <= x <= x1 and y0 <= y <= y1 for x0, y0, x1, y1 in thing.get("boxes", [thing["box"]]))


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--models", nargs="+", choices=["default", *_MODELS], default=["default", "full"])
    parser.add_argument("--photos", type=int, default=200, help="how many to score")
    parser.add_argument("--epochs", type=int, help="0 is enough for the times")
    options = parser.parse_args()
    with serving(options) as bench:
        index, listed = bench.gallery("photos/test")
        photos = [photo for photo in listed if len(things(photo)) >= _PHRASES_A_PHOTO][: options.photos]
        for name in options.models:
            manifest = {} if name == "default" else train(bench, name, options.epochs)
            print(name, {key: manifest[key] for key in ("seconds", "before", "after", "facts") if manifest})
            ok(index.client.patch(index.path, json={"models": {"patches": manifest.get("model_id")}}))
            for measure, value in (*quality(index, photos), *speed(index, photos)):
                print(f"  {measure:<44}{value:8.3f}", flush=True)
        ok(index.client.patch(index.path, json={"models": {"patches": None}}))


if __name__ == "__main__":
    main()
