"""Examples as a patch model reads them: a phrase's vector, a stored picture, and what was said of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from forage.patch_map import PatchMap
from forage.regions.layout import Layout
from forage.v1.retrieval_pb2 import Include
from forage.vectors import Floats
from forage_trainer.examples import Need
from forage_trainer.frozen import phrase_vectors, stored
from forage_trainer.workshop import Workshop

_MOST_LABELS, _FEWEST_OF_A_LABEL = 3000, 3


@dataclass(frozen=True, eq=False)
class Picture:
    patch_map: PatchMap
    thumbnail: bytes


@dataclass(frozen=True, eq=False)
class Mention:
    """A phrase that names something in a picture."""

    phrase: Floats
    picture: Picture
    box: Floats | None
    labels: frozenset[str]


def mentions(workshop: Workshop, needs: Sequence[Need]) -> list[Mention]:
    """A box or a label is of an example's turns read together. Without, each turn names something shown."""
    needs = [need for need in needs if not need[0].like]
    documents = stored(workshop, [need[0].object_id for need in needs], Include(patches=True, thumbnail=True))
    pictures = {d.id: Picture(PatchMap.from_bytes(d.patches), d.thumbnail) for d in documents if d.patches}
    said = [
        (phrase, pictures[need[0].object_id], box, labels)
        for need in needs
        if need[0].object_id in pictures
        for phrase, box, labels in _statements(need)
    ]
    vectors = phrase_vectors(workshop, "picture", [phrase for phrase, *_ in said])
    return [Mention(vector, *rest[1:]) for vector, rest in zip(vectors, said, strict=True) if vector.any()]


def labels_of(mentions: Sequence[Mention]) -> list[str]:
    counts = Counter(label for mention in mentions for label in sorted(mention.labels))
    return sorted(label for label, count in counts.most_common(_MOST_LABELS) if count >= _FEWEST_OF_A_LABEL)


def with_layouts(mentions: Sequence[Mention]) -> Iterator[tuple[Picture, Layout, list[Mention]]]:
    """Run by run of one picture. A layout is too large to keep for each."""
    for picture, run in groupby(mentions, lambda mention: mention.picture):
        yield picture, Layout.of(picture.thumbnail), list(run)


def phrases_of(mentions: Sequence[Mention]) -> Floats:
    return np.stack([mention.phrase for mention in mentions])


def _statements(need: Need) -> Iterator[tuple[str, Floats | None, frozenset[str]]]:
    wanted = [example for example in need if example.relevance > 0]
    boxes = dict.fromkeys(example.box for example in wanted if example.box)
    labels = frozenset(example.label for example in wanted if example.label)
    whole = ", ".join(need[0].turns)
    for box in boxes:
        yield whole, np.array(box, np.float32), labels
    if not boxes:
        for phrase in [whole] if labels else need[0].turns:
            yield phrase, None, labels
