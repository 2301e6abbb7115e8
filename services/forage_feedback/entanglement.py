"""The Schmidt decomposition of usefulness against behaviour.

After Melucci, "Towards modeling implicit feedback with quantum entanglement". A matrix with one singular
value is a product state: behaviour varies along one line, and usefulness only says how far. With two, useful
and useless visits each have a behaviour of their own.
"""

import numpy as np

from forage.hilbert.density import entropy
from forage.hilbert.usefulness import Doubles, Labels
from forage.v1.feedback_pb2 import Entanglement, MatrixRow

# With no visits to shuffle, a singular value counts from here on.
_NOTICEABLE = 0.1
_SHUFFLES, _SIGNIFICANCE = 199, 0.05
_LABELS_AT_ONCE = 2_000_000


def of_matrix(matrix: Doubles) -> Entanglement:
    # By its largest cell first, so that no square overflows or vanishes.
    state = matrix / (np.abs(matrix).max() or 1)
    state /= np.linalg.norm(state) or 1
    values = np.linalg.svd(state, compute_uv=False)
    counted = int((values > _NOTICEABLE).sum())
    return Entanglement(
        matrix=[MatrixRow(cells=row) for row in state.tolist()],
        singular_values=values.tolist(),
        schmidt_number=counted,
        entropy=entropy((values**2).astype(np.float32)),
        entangled=counted > 1,
    )


def of_visits(behaviour: Doubles, useful: Labels) -> Entanglement:
    """Of standardised visits, some useful and some not. Few visits give a second singular value by chance."""
    matrix = _matrices(behaviour, useful[None])
    found = of_matrix(matrix[0])
    # A fixed seed, so that the same log always gets the same verdict.
    random, batch = np.random.default_rng(0), max(_LABELS_AT_ONCE // len(useful), 1)
    as_large = 0
    for done in range(0, _SHUFFLES, batch):
        shuffled = random.permuted(np.tile(useful, (min(batch, _SHUFFLES - done), 1)), axis=1)
        as_large += int((_concurrence(_matrices(behaviour, shuffled)) >= _concurrence(matrix) - 1e-6).sum())
    found.visits, found.p_value = len(useful), (1 + as_large) / (1 + _SHUFFLES)
    found.entangled = found.p_value <= _SIGNIFICANCE
    found.schmidt_number = 2 if found.entangled else min(found.schmidt_number, 1)
    return found


def _matrices(behaviour: Doubles, labellings: Labels) -> Doubles:
    """For each labelling, the mean behaviour of its useless and of its useful visits."""
    kinds = np.stack([~labellings, labellings], axis=1).astype(float)
    return np.asarray(kinds @ np.nan_to_num(behaviour) / kinds.sum(axis=2, keepdims=True))


def _concurrence(matrices: Doubles) -> Doubles:
    """2 s1 s2 of each two-row matrix at unit norm: 0 for a product state, and 1 at most."""
    grams = matrices @ matrices.transpose(0, 2, 1)
    norms = np.trace(grams, axis1=1, axis2=2).clip(min=1e-18)
    return np.asarray(2 * np.sqrt(np.linalg.det(grams).clip(min=0)) / norms)
