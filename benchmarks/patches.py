"""Scores a running server's regions against labelled boxes.

    FORAGE_ADMIN_KEY=... python benchmarks/patches.py FOLDER [--url URL] [--skip N] [--photos N]

FOLDER holds `images/ID.jpg` and `items.jsonl`, whose lines are
`{"id", "captions": [...], "regions": [{"phrase", "entity", "box": [x0, y0, x1, y1]}]}` with boxes as
fractions. A phrase for several things also has `boxes`, one for each. The photos go into an index of their
own, which is deleted at the end.
"""

import argparse
import base64
import json
import os
import random
import secrets
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx
import numpy as np

from forage.regions.boxes import overlaps

Json = dict[str, Any]
PHRASES_A_PHOTO = 4
PHOTOS_A_WRITE = 50


def call(client: httpx.Client, method: str, path: str, body: object = None) -> Json:
    response = client.request(method, path, json=body)
    if response.is_error:
        raise SystemExit(f"{method} {path} answered {response.status_code}: {response.text}")
    return dict(response.json())


def things(photo: Json) -> list[Json]:
    """The first phrase for each distinct thing, in a fixed random order."""
    distinct = list({region["entity"]: region for region in reversed(photo["regions"])}.values())
    return random.Random(photo["id"]).sample(distinct, len(distinct))[:PHRASES_A_PHOTO]


def absent_phrase(photo: Json, phrases: list[str]) -> str | None:
    """Another photo's phrase whose last word is in none of this one's captions. A few are there even so."""
    captions = " ".join(photo["captions"]).lower()
    unnamed = [phrase for phrase in phrases if phrase.lower().split()[-1].rstrip("s") not in captions]
    return random.Random(photo["id"]).choice(unnamed) if unnamed else None


def load(client: httpx.Client, index: str, folder: Path, photos: list[Json]) -> None:
    for start in range(0, len(photos), PHOTOS_A_WRITE):
        ids = [photo["id"] for photo in photos[start : start + PHOTOS_A_WRITE]]
        files = [(folder / "images" / f"{id}.jpg").read_bytes() for id in ids]
        batch = [
            {"id": id, "image": base64.b64encode(file).decode()} for id, file in zip(ids, files, strict=True)
        ]
        path = f"/tasks/{call(client, 'POST', f'{index}/documents', batch)['task_id']}"
        while (task := call(client, "GET", path))["status"] in ("enqueued", "processing"):
            time.sleep(0.2)
        if task["status"] != "succeeded" or task["failed"]:
            raise SystemExit(f"Indexing failed: {task}")


def measures(client: httpx.Client, index: str, photos: list[Json]) -> Iterator[tuple[str, float]]:
    def best(phrase: str, photo: Json) -> Json:
        return dict(
            call(client, "POST", f"{index}/patches", {"q": phrase, "like": photo["id"]})["patches"][0]
        )

    def milliseconds(path: str, body: Json) -> float:
        times = []
        for _ in range(21):
            started = time.perf_counter()
            call(client, "POST", f"{index}/{path}", body)
            times.append(1000 * (time.perf_counter() - started))
        return statistics.median(times)

    answers = [(thing, best(thing["phrase"], photo)) for photo in photos for thing in things(photo)]
    pointed, boxed = [], []
    for thing, patch in answers:
        x, y = patch["point"]
        pointed.append(
            any(b[0] <= x <= b[2] and b[1] <= y <= b[3] for b in thing.get("boxes", [thing["box"]]))
        )
        boxed.append(overlaps(np.array([patch["box"]]), np.array([thing["box"]])).item() >= 0.5)
    yield "point inside the box", statistics.fmean(pointed)
    yield "box IoU >= 0.5", statistics.fmean(boxed)

    phrases = [thing["phrase"] for thing, _ in answers]
    absent = [best(phrase, photo) for photo in photos if (phrase := absent_phrase(photo, phrases))]
    yield "median probability, labelled phrases", statistics.median(p["probability"] for _, p in answers)
    if absent:
        yield "median probability, other photos' phrases", statistics.median(p["probability"] for p in absent)

    search = {"q": phrases[0], "cutoff": False}
    yield (
        "ms, patches for a cached phrase",
        milliseconds("patches", {"q": phrases[0], "like": photos[0]["id"]}),
    )
    yield "ms, search for 10 hits", milliseconds("search", search)
    yield "ms, the same with patches", milliseconds("search", search | {"patches": True})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--url", default="http://127.0.0.1:7700")
    parser.add_argument("--skip", type=int, default=0, help="lines of items.jsonl to pass over")
    parser.add_argument("--photos", type=int, default=200, help="how many to score")
    arguments = parser.parse_args()
    key = os.environ.get("FORAGE_ADMIN_KEY") or parser.error("set FORAGE_ADMIN_KEY to the server's admin key")

    with (arguments.folder / "items.jsonl").open(encoding="utf-8") as lines:
        listed = [json.loads(line) for line in lines][arguments.skip :]
    photos = [photo for photo in listed if len(things(photo)) == PHRASES_A_PHOTO][: arguments.photos]
    if not photos:
        parser.error(f"no photo past --skip has {PHRASES_A_PHOTO} labelled things")

    index = f"/indexes/benchmark-{secrets.token_hex(4)}"
    with httpx.Client(
        base_url=arguments.url, headers={"Authorization": f"Bearer {key}"}, timeout=120
    ) as client:
        try:
            load(client, index, arguments.folder, photos)
            print(f"{len(photos)} photos, {len(photos) * PHRASES_A_PHOTO} phrases")
            for name, value in measures(client, index, photos):
                print(f"{name:<44}{value:8.3f}")
        finally:
            client.delete(index)


if __name__ == "__main__":
    main()
