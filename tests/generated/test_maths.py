"""What must hold of behaviour and its decompositions, for any numbers that the API lets in."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from forage.hilbert.behaviour import ASSUMED, judgements_of, stored, visits_of
from forage.v1.feedback_pb2 import AnalyzeRequest, ObservedVisit
from forage.v1.session_pb2 import SessionEvent, SessionEvents
from forage_feedback.analysis import analyze
from forage_feedback.entanglement import of_matrix

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=100)
numbers = st.floats(allow_nan=False, allow_infinity=False)


@st.composite
def events(draw):
    action = draw(st.sampled_from(["click", "dwell", "scroll", "bookmark", "save", "hide", "rate"]))
    position = draw(st.integers(0, 3))
    value = draw(st.floats(0, 86_400 if action == "dwell" else 1))
    return SessionEvent(
        object_id=str(position), position=position, action_name=action, value=value, need=1, query=1
    )


@seeded
@given(st.lists(events(), max_size=12), st.data())
def test_events_move_the_state_alike_in_any_order(sent, data):
    one, other = (
        SessionEvents(events=order, reading=stored(ASSUMED.reading))
        for order in (sent, data.draw(st.permutations(sent)))
    )
    assert judgements_of("s", one, 1) == judgements_of("s", other, 1)
    assert all(0 <= visit.strength <= 1 for visit in visits_of("s", one))


@seeded
@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=4), elements=numbers))
def test_any_matrix_becomes_a_state_of_unit_norm(matrix):
    assume(matrix.any())
    found = of_matrix(matrix)
    assert np.square(found.singular_values).sum() == pytest.approx(1)
    assert 1 <= found.schmidt_number <= min(matrix.shape)
    assert 0 <= found.entropy <= math.log2(min(matrix.shape)) + 1e-5


@seeded
@given(st.lists(st.dictionaries(st.sampled_from("ab"), numbers, min_size=1), min_size=2, max_size=6), numbers)
def test_any_visits_give_finite_values_and_probabilities(behaviours, further):
    visits = [ObservedVisit(user="ann", behaviour=b, useful=bool(n % 2)) for n, b in enumerate(behaviours)]
    asked = ObservedVisit(user="ann", behaviour=dict.fromkeys(behaviours[0], further))
    found = analyze(AnalyzeRequest(visits=visits, predict=[asked]))
    assert np.isfinite(found.whole.singular_values).all()
    assert 0 <= found.predictions[0] <= 1
