"""Entanglement in any log of visits, and the usefulness of further ones."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from forage.errors import Code, ForageError
from forage.hilbert.usefulness import Doubles, Labels, Meaning, Scale
from forage.v1.feedback_pb2 import AnalyzeRequest, AnalyzeResponse, Entanglement, ObservedVisit
from forage_feedback import entanglement

_MOST_BEHAVIOURS = 64


def analyze(request: AnalyzeRequest) -> AnalyzeResponse:
    if request.matrix:
        return AnalyzeResponse(whole=entanglement.of_matrix(_matrix(request)))
    visits = request.visits
    names = sorted({name for visit in visits for name in visit.behaviour})
    useful = np.array([visit.useful for visit in visits], bool)
    _check(names, useful, request.predict)

    observed = _observed(visits, names)
    scale = Scale.of(observed)
    behaviour = scale.standardised(observed)
    centred = behaviour - np.nanmean(behaviour, axis=0)
    return AnalyzeResponse(
        whole=entanglement.of_visits(centred, useful),
        behaviours=names,
        groups=groups(centred, useful, [(visit.user, visit.task) for visit in visits]),
        predictions=_predictions(
            request, behaviour, useful, scale.standardised(_observed(request.predict, names))
        ),
    )


def groups(behaviour: Doubles, useful: Labels, owners: Sequence[tuple[str, str]]) -> Iterator[Entanglement]:
    """Each user, then each task, then each user on a task, that has both useful and useless visits."""
    members: dict[tuple[str, str], list[int]] = defaultdict(list)
    for place, (user, task) in enumerate(owners):
        for group in {(user, ""), ("", task), (user, task)} - {("", "")}:
            members[group].append(place)
    for user, task in sorted(members, key=lambda group: (all(group), not group[0], members[group][0])):
        places = members[user, task]
        if 0 < useful[places].sum() < len(places):
            found = entanglement.of_visits(behaviour[places], useful[places])
            found.MergeFrom(Entanglement(user=user or None, task=task or None))
            yield found


def _predictions(request: AnalyzeRequest, behaviour: Doubles, useful: Labels, asked: Doubles) -> list[float]:
    unknown = Meaning.assumed(np.zeros((2, behaviour.shape[1])), share_useful=0.5)
    everyone = unknown.learnt(behaviour, useful, worth=1)
    known, chances = _by_user(request.visits), np.zeros(len(asked))
    for user, places in _by_user(request.predict).items():
        own = known[user] if user else []
        meaning = everyone.personal(behaviour[own], useful[own], unrated=behaviour[:0])
        chances[places] = meaning.reading.probabilities(asked[places])
    return list(chances)


def _by_user(visits: Sequence[ObservedVisit]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, visit in enumerate(visits):
        places[visit.user].append(place)
    return places


def _observed(visits: Sequence[ObservedVisit], names: Sequence[str]) -> Doubles:
    rows = [[visit.behaviour.get(name, np.nan) for name in names] for visit in visits]
    return np.array(rows, float).reshape(-1, len(names))


def _matrix(request: AnalyzeRequest) -> Doubles:
    if len(widths := {len(row.cells) for row in request.matrix}) > 1:
        raise _invalid(f"`matrix` has rows of {min(widths)} and of {max(widths)} cells. Make them as long.")
    matrix = np.array([row.cells for row in request.matrix])
    if not matrix.any():
        raise _invalid("`matrix` has no cell but 0, so it cannot be scaled to unit norm.")
    return matrix


def _check(names: Sequence[str], useful: Labels, predict: Sequence[ObservedVisit]) -> None:
    if not 0 < useful.sum() < len(useful):
        raise _invalid(f"{useful.sum()} of the {len(useful)} `visits` are useful. Send some of each kind.")
    if not 0 < len(names) <= _MOST_BEHAVIOURS:
        raise _invalid(f"`visits` name {len(names)} behaviours. Send 1 to {_MOST_BEHAVIOURS}.")
    if unknown := {name for visit in predict for name in visit.behaviour}.difference(names):
        raise _invalid(f"`predict` names the behaviour `{min(unknown)}`, and `visits` have only {names}.")


def _invalid(message: str) -> ForageError:
    return ForageError(Code.INVALID_REQUEST, message)
