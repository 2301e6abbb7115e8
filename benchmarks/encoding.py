"""Times Forage's encoders against transformers on torch in full precision, one input at a time.

    python benchmarks/encoding.py [--threads N] [--rounds N]

Both sides have the same threads and take turns, so a busy machine slows them alike. Both times include
tokenising or resizing. The exit status is 1 if SigLIP misses a bar.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import distribution
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoTokenizer

from forage.settings import Settings
from forage.vectors import unit
from forage_encoder.shelf import Shelf

QUERY = "a woman in a red coat walking her dog in the snow"
PASSAGE = "The survey followed 1,200 households for six years and recorded what each spent on heating. " * 10


@dataclass(frozen=True)
class Race:
    name: str
    reference: Callable[[], Any]
    forage: Callable[[], Any]
    bar: float = 0


def siglip_races(shelf: Shelf, name: str) -> Iterator[Race]:
    reference, tokenizer = AutoModel.from_pretrained(name).float(), AutoTokenizer.from_pretrained(name)
    texts, pictures = shelf.text_model(name, lambda: True), shelf.picture_model(name, lambda: True)
    photo = Image.open(distribution("scikit-image").locate_file("skimage/data/motorcycle_left.png"))
    photo = photo.convert("RGB")

    def reference_text() -> Any:
        ids = tokenizer(QUERY, padding="max_length", max_length=64, return_tensors="pt").input_ids
        return reference.text_model(input_ids=ids).pooler_output[0]

    def reference_picture() -> Any:
        pixels = np.array(photo.resize((pictures.side, pictures.side), Image.Resampling.BILINEAR))
        return reference.vision_model(torch.tensor(pixels).permute(2, 0, 1)[None] / 127.5 - 1).pooler_output[
            0
        ]

    yield Race(
        "SigLIP text", reference_text, lambda: texts.encode([texts.tokenize(QUERY, query=True)])[0], 2.5
    )
    yield Race("SigLIP picture", reference_picture, lambda: pictures.encode(photo).vector, 2.2)


def sentence_races(shelf: Shelf, name: str) -> Iterator[Race]:
    reference, tokenizer = AutoModel.from_pretrained(name).float(), AutoTokenizer.from_pretrained(name)
    model = shelf.text_model(name, lambda: True)

    def race(label: str, text: str) -> Race:
        return Race(
            f"MiniLM, {label} of {len(tokenizer(text).input_ids)} tokens",
            lambda: reference(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(axis=0),
            lambda: model.encode([model.tokenize(text, query=True)])[0],
        )

    yield race("a query", QUERY)
    yield race("a passage", PASSAGE)


def milliseconds(work: Callable[[], Any]) -> float:
    time.sleep(0.05)  # torch's threads spin for a while after its turn
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--threads", type=int, help="default: the cores that this process may use")
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    shelf = Shelf(Settings(threads=arguments.threads))
    torch.set_num_threads(shelf.threads)
    torch.set_grad_enabled(False)
    races = [
        *siglip_races(shelf, "google/siglip2-base-patch16-224"),
        *sentence_races(shelf, "sentence-transformers/all-MiniLM-L6-v2"),
    ]

    print(f"Threads: {shelf.threads}. Medians of {arguments.rounds} rounds.\n")
    print("| Input | transformers | Forage | Ratio | Cosine |\n|---|---|---|---|---|")
    missed = []
    for race in races:
        cosine = unit(race.reference().numpy()) @ race.forage()
        rounds = [(milliseconds(race.reference), milliseconds(race.forage)) for _ in range(arguments.rounds)]
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        print(f"| {race.name} | {theirs:.1f} ms | {ours:.1f} ms | {theirs / ours:.1f}x | {cosine:.4f} |")
        if theirs / ours < race.bar:
            missed.append(f"{race.name} is under its bar of {race.bar}x.")
    print(*missed, sep="\n", file=sys.stderr)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
