"""Examples as the completer reads them: each turn is a query, typed with the wanted picture in view."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from forage.text.wording import MAX_CHARACTERS, shown
from forage.vectors import Floats
from forage_trainer.examples import Need
from forage_trainer.frozen import document_vectors
from forage_trainer.workshop import Workshop


class Query(NamedTuple):
    text: str
    # Empty if it names no document.
    id: str
    # Zeros for none.
    picture: Floats
    times: float


def queries_of(needs: Sequence[Need], workshop: Workshop) -> list[Query]:
    """Each once for its document. How popular a query is, the log says better than a model could."""
    times = defaultdict[tuple[str, str], float](float)
    for example in (example for need in needs for example in need if example.relevance > 0):
        for text in filter(None, map(shown, example.turns)):
            times[text[:MAX_CHARACTERS], example.object_id] += example.relevance
    ids = list({id: None for _, id in times})
    if workshop.index.contents.picture_space:
        pictures = dict(zip(ids, document_vectors(workshop, "picture", ids), strict=True))
    else:
        pictures = dict.fromkeys(ids, np.zeros(1, np.float32))
    return [Query(text, id, pictures[id], count) for (text, id), count in times.items()]
