"""The maths of recommending. Directions are unit rows."""

from collections.abc import Collection, Sequence

import numpy as np

from forage.vectors import Floats

_MOST_INTERESTS = 4
# From this mean cosine on, a like belongs to an interest; and from this cosine, two documents are one.
_SAME_INTEREST, _NEAR_DUPLICATE = 0.2, 0.93
# No near-duplicate of a like, or of one of the last few recommendations, is taken while there are others.
_SPREAD = 9
# What all the likes share counts this much in each interest.
_COMMON_GROUND = 0.5
_RIDGE, _CUES = 0.5, 0.5


def interests_of(likes: Floats, weights: Floats) -> list[list[int]]:
    """The places of the likes in each, by average linkage. The weightiest few, in that order."""
    groups = [[place] for place in range(len(likes))]
    while len(groups) > 1:
        means = np.stack([likes[group].mean(axis=0) for group in groups])
        linkage = np.triu(means @ means.T, k=1)
        first, second = divmod(int(linkage.argmax()), len(groups))
        if linkage[first, second] < _SAME_INTEREST:
            break
        groups[first] += groups.pop(second)
    return sorted(groups, key=lambda group: -weights[group].sum())[:_MOST_INTERESTS]


def affinities(candidates: Floats, likes: Floats, weights: Floats, groups: Sequence[list[int]]) -> Floats:
    """A row for each interest, with each candidate's closeness to it."""
    common = _COMMON_GROUND * np.average(likes, axis=0, weights=weights)
    centres = [np.average(likes[group], axis=0, weights=weights[group]) + common for group in groups]
    return np.asarray(np.stack(centres) @ candidates.T, np.float32)


def interleaved(scores: Floats, shares: Floats, candidates: Floats, likes: Floats, count: int) -> list[int]:
    """The places of the best candidates. Interests take turns by their shares, by Sainte-Laguë's method."""
    twins = candidates @ candidates.T >= _NEAR_DUPLICATE
    seen_before = (candidates @ likes.T >= _NEAR_DUPLICATE).any(axis=1)
    chosen: list[int] = []
    turns = np.zeros(len(shares))
    for _ in range(min(count, len(candidates))):
        interest = int((shares / (2 * turns + 1)).argmax())
        turns[interest] += 1
        repeats = twins[chosen[-_SPREAD:]].any(axis=0) | (seen_before & (len(chosen) < _SPREAD))
        open_scores = scores[interest] - np.ptp(scores) * repeats
        open_scores[chosen] = -np.inf
        chosen.append(int(open_scores.argmax()))
    return chosen


def features(directions: Floats, cues: Sequence[Collection[str]]) -> Floats:
    """Content and cues side by side. A cue that one document alone has could tell nothing of another."""
    places: dict[str, list[int]] = {}
    for place, held in enumerate(cues):
        for cue in held:
            places.setdefault(cue, []).append(place)
    columns = [holders for holders in places.values() if len(holders) > 1]
    marks = np.zeros((len(cues), len(columns)), np.float32)
    for column, holders in enumerate(columns):
        marks[holders, column] = 1
    return np.hstack([directions, _CUES * marks / np.sqrt(marks.sum(axis=1, keepdims=True).clip(min=1))])


def interest_in(candidates: Floats, liked: Floats, passed_over: Floats) -> Floats:
    """The interested-or-not model (thesis, 4.5): about 1 for what is like the likes, and -1 for the others.

    A least-squares classifier, solved over the examples as they are fewer than the features. The two classes
    weigh the same, however much more was passed over.
    """
    examples = np.vstack([liked, passed_over])
    centre = (liked.mean(axis=0) + passed_over.mean(axis=0)) / 2
    labels = np.repeat([1.0, -1.0], [len(liked), len(passed_over)])
    ridge = _RIDGE * np.where(labels > 0, 1, len(passed_over) / len(liked))
    duals = np.linalg.solve((examples - centre) @ (examples - centre).T + np.diag(ridge), labels)
    return np.asarray((candidates - centre) @ (duals @ (examples - centre)), np.float32)
