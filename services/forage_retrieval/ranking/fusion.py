"""Scores documents against a whole state, by their text and their pictures together."""

import numpy as np

from forage.v1.common_pb2 import State
from forage_retrieval.ranking.evidence import DEPTH, Evidence, pool, scaled, total
from forage_retrieval.ranking.pictures import PictureRanker
from forage_retrieval.ranking.reordering import Reordering
from forage_retrieval.ranking.steering import Steering
from forage_retrieval.ranking.texts import TextRanker
from forage_retrieval.store.conditions import Where
from forage_retrieval.view import View

# A document's weaker side adds this much of its score. With all of it, any document that has both a text and
# a picture would pass the best of those that have one.
WEAKER_SIDE = 0.5
# What is ruled out costs up to this many times the best score.
PENALTY = 1.0


def score(view: View, where: Where, state: State, cutoff: bool, reordering: Reordering) -> Evidence:
    space = view.index.contents.picture_space
    texts, pictures = TextRanker(view, where), space and PictureRanker(view, where, space)
    by_text, by_picture = texts.evidence(state), pictures.evidence(state) if pictures else Evidence()
    if space:
        by_picture = reordering.applied(by_picture, space)
    keys = pool([by_text.keys, by_picture.keys])
    everything = not cutoff or all(vector.unwanted for vector in state.vectors)
    if everything and len(keys) <= DEPTH:
        keys = pool([keys, np.array(view.store.documents.keys(where, DEPTH + 1), np.uint64)])
    steering = Steering(view, state)
    if everything and state.judgements:
        keys = pool([keys, steering.neighbours(where)])
    if not len(keys):
        return Evidence()
    by_text, by_picture = by_text.over(keys), by_picture.over(keys)

    parts = [*by_text.parts, *by_picture.parts]
    if by_text.parts and by_picture.parts:
        text_leads = by_text.scores >= by_picture.scores
        parts = scaled(by_text.parts, np.where(text_leads, 1, WEAKER_SIDE).astype(np.float32))
        parts += scaled(by_picture.parts, np.where(text_leads, WEAKER_SIDE, 1).astype(np.float32))

    cost = PENALTY * (max(total(parts, len(keys)).max(), 0) or 1)
    for vector in state.vectors:
        if vector.unwanted:
            present = texts.presence(vector, keys) + (pictures.presence(vector, keys) if pictures else [])
            parts += scaled(present, np.float32(-cost) / total(present, len(keys)).clip(min=1))
    return steering.applied(Evidence(keys, parts, by_text.matched | by_picture.matched | everything))
