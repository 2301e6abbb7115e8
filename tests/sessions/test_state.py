import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forage.hilbert.density import entropy, spectrum
from forage.hilbert.measurement import on_best_patches
from forage.hilbert.state import MAX_TURNS, MAX_VECTORS, derive, entropy_of, live_turns, overlaps
from forage.v1.common_pb2 import StateVector
from forage.v1.session_pb2 import Clause, NeedLog, Turn
from forage.vectors import pack, unit, unpack

seeded = settings(derandomize=True, deadline=None, max_examples=150)


def turn(phrase, direction=None, **more):
    text = b"" if direction is None else pack(unit(np.array(direction, np.float32)))
    return Turn(clauses=[Clause(vector=StateVector(phrase=phrase, text=text, **more))])


def state_of(*turns):
    return derive(dict(enumerate(turns, 1)))


@st.composite
def needs(draw):
    """Turns of every kind, some repeated, each with a direction in both spaces, one or neither."""
    turns = []
    for _ in range(draw(st.integers(1, MAX_TURNS))):
        seed, kind = (
            draw(st.integers(0, 40)),
            draw(st.sampled_from(["wanted", "unwanted", "example", "region"])),
        )
        text, picture = unit(np.random.default_rng(seed).normal(size=(2, 6)).astype(np.float32))
        vector = StateVector(
            phrase=f"phrase {seed}" if kind in ("wanted", "unwanted") else "",
            unwanted=kind == "unwanted",
            example=kind in ("example", "region"),
            region=kind == "region",
            text=pack(text) if draw(st.booleans()) else b"",
            picture=pack(picture) if draw(st.booleans()) else b"",
        )
        turns.append(Turn(clauses=[Clause(vector=vector)]))
    return turns


@seeded
@given(needs())
def test_every_state_is_a_bounded_density_operator(turns):
    state = state_of(*turns)
    weights = np.array([vector.weight for vector in state.vectors], np.float32)
    eigenvalues = spectrum(overlaps(state.vectors), weights)
    assert 1 <= len(state.vectors) <= MAX_VECTORS
    assert eigenvalues.sum() == pytest.approx(1, abs=1e-5)
    assert eigenvalues.min() >= -1e-5
    assert weights.min() > 0
    assert 0 <= entropy_of(state) <= math.log2(len(state.vectors)) + 1e-4
    for direction in (d for vector in state.vectors for d in (vector.text, vector.picture) if d):
        assert np.linalg.norm(unpack(direction)) == pytest.approx(1, abs=1e-4)


@seeded
@given(needs())
def test_the_latest_turn_is_always_in_the_state(turns):
    assert any(len(turns) in vector.turns for vector in state_of(*turns).vectors)


@seeded
@given(needs(), st.data())
def test_taking_a_turn_back_is_as_if_it_was_never_said(turns, data):
    number = data.draw(st.integers(1, len(turns)))
    log = NeedLog(entries=[*({"turn": turn} for turn in turns), {"dropped": number}])
    taken_back, never_said = derive(live_turns(log)), state_of(*turns[: number - 1], *turns[number:])
    for vector in (*taken_back.vectors, *never_said.vectors):
        vector.ClearField("turns")
    assert taken_back == never_said


@seeded
@given(st.integers(0, 10_000), st.integers(1, 8))
def test_the_spectrum_is_that_of_the_whole_operator(seed, count):
    chance = np.random.default_rng(seed)
    vectors, weights = unit(chance.normal(size=(count, 12))), chance.dirichlet(np.ones(count))
    whole = sum(weight * np.outer(vector, vector) for weight, vector in zip(weights, vectors, strict=True))
    assert spectrum(vectors @ vectors.T, weights) == pytest.approx(
        np.linalg.eigvalsh(whole)[::-1][:count], abs=1e-5
    )


def test_entropy_on_known_states():
    assert entropy_of(state_of(turn("a", [1, 0]))) == 0
    assert entropy_of(state_of(turn("a", [1, 0]), turn("b", [0, 1]))) == pytest.approx(1)
    # At 60 degrees the eigenvalues are (1 ± 1/2) / 2.
    slanted = state_of(turn("a", [1, 0]), turn("b", [1, math.sqrt(3)]))
    assert (
        entropy_of(slanted)
        == pytest.approx(entropy(np.array([0.75, 0.25])))
        == pytest.approx(0.8113, abs=1e-4)
    )


def test_a_turn_that_says_the_same_adds_weight_and_no_vector():
    state = state_of(turn("a dog", [1, 0]), turn("a ball", [0, 1]), turn("the dog", [1, 0.05]))
    assert [(v.turns, round(v.weight, 3)) for v in state.vectors] == [([1, 3], 0.667), ([2], 0.333)]


def test_phrases_that_no_model_reads_stay_apart():
    assert entropy_of(state_of(turn("ခွေး"), turn("ကြောင်"))) == pytest.approx(1)


def test_ruling_out_what_was_asked_for_is_a_change_of_mind():
    state = state_of(turn("park", [0, 1]), turn("dogs", [1, 0]), turn("dogs", [1, 0], unwanted=True))
    assert [(v.phrase, v.unwanted) for v in state.vectors] == [("park", False), ("dogs", True)]


def test_equation_6_13_weighs_patches_by_a_softmax():
    # exp(0.10 / 0.01) : exp(0.09 / 0.01) is e : 1.
    expected = (math.e * 0.10 + 0.09) / (math.e + 1)
    assert on_best_patches(np.array([[0.10, 0.09, -0.5], [0.2, 0.2, 0.2]])) == pytest.approx([expected, 0.2])
