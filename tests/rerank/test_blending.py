"""The maths of re-ranking, on numbers."""

import numpy as np
import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forage.catalog import IndexSettings
from forage.reranking import around_fixed, best_passage, blend
from forage.text.analyser import Analyser
from forage.v1.common_pb2 import Candidate, ScorePart
from forage.v1.retrieval_pb2 import Passage, StoredDocument
from forage.vectors import pack
from forage_rerank.agreement import agreement
from forage_rerank.preferences import Choice, fit_weights, preferred
from forage_rerank.ranking import Ranking

NO_VECTOR = np.empty(0, np.float32)


def candidate(id, **signals):
    parts = [ScorePart(signal=signal, value=value) for signal, value in signals.items()]
    return Candidate(id=id, score=sum(signals.values()), parts=parts)


def order(ranking):
    return "".join(candidate.id for candidate in ranking.candidates)


def test_a_blend_adds_from_nothing_to_the_weight():
    first = np.array([1.0, 0.9, 0.8])
    assert blend(first, np.array([-4, 1, 6], np.float32), 0.5) == pytest.approx([1, 1.15, 1.3])
    assert blend(first, np.ones(3, np.float32), 0.5) == pytest.approx(first)


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 2), st.booleans()), min_size=1))
def test_the_fixed_keep_their_places_and_scores_still_fall(rows):
    first, lifts, movable = map(np.array, zip(*sorted(rows, reverse=True), strict=True))
    order, scores = around_fixed(first + lifts * movable, movable)
    assert sorted(order) == list(range(len(rows)))
    assert (order[~movable] == np.flatnonzero(~movable)).all()
    assert (np.diff(scores[order]) <= 0).all()
    assert (scores >= first).all()


def test_pictures_and_a_code_that_was_looked_up_do_not_move():
    ranking = Ranking(
        [
            candidate("a", code=1.5, words=1),
            candidate("b", text=0.9),
            candidate("c", picture=0.8),
            candidate("d", text=0.7),
        ]
    )
    assert ranking.judged_by_text() == [1, 3]
    assert order(ranking.lifted("rerank", [1, 3], np.array([0, 20.0]))) == "adcb"


def test_a_penalty_cuts_the_lift_too():
    ranking = Ranking([candidate("a", text=0.3), candidate("b", text=1, words=-0.9)])
    assert ranking.lifted("rerank", [0, 1], np.array([0, 1.0])).scores == pytest.approx([0.3, 0.2])


def passages(*texts, vectors=None, **fields):
    vectors = vectors or [None] * len(texts)
    return StoredDocument(
        document=orjson.dumps({"id": "7", "body": " ".join(texts), **fields}),
        passages=[Passage(field="body", text=t, vector=pack(v)) for t, v in zip(texts, vectors, strict=True)],
    )


def test_the_closest_passage_is_read_under_its_title():
    east, north = np.eye(2, dtype=np.float32)
    document = passages("First.", "Second.", vectors=[east, north], title="Tides", price="12.50")
    assert best_passage(document, "moon", north, IndexSettings(), Analyser()) == "Tides Second."


def test_without_vectors_words_choose_the_passage():
    document = passages("ရန်ကုန်မြို့ ရာသီဥတု", "ဘောလုံး အားကစား သတင်း")
    assert best_passage(document, "အားကစား", NO_VECTOR, IndexSettings(), Analyser()) == "ဘောလုံး အားကစား သတင်း"
    assert best_passage(passages(), "အားကစား", NO_VECTOR, IndexSettings(), Analyser()) == ""


@pytest.mark.parametrize(
    ("weights", "expected"), [((1, 0), "bacd"), ((-1, 0), "acbd"), ((0, 1), "cabd"), ((0.1, 0), "abcd")]
)
def test_preferences_reorder_the_relevant_alone(weights, expected):
    ranking = Ranking(
        [candidate(id, text=score) for id, score in zip("abcd", (1, 0.9, 0.8, 0.55), strict=True)]
    )
    traits = {"a": (0.2, 0.5), "b": (0.8, 0.5), "c": (0.2, 0.9), "d": (1, 1)}
    assert order(preferred(ranking, {id: np.array(t) for id, t in traits.items()}, weights)) == expected


def test_steady_choices_give_a_weight_and_a_few_do_not():
    easier = Choice(np.array([[0.4, 0.1], [0.4, -0.1]]), 1)
    assert fit_weights([easier] * 3).tolist() == [0, 0]
    assert fit_weights([easier] * 5) == pytest.approx([5 * 0.4 / (5 * 0.4**2 + 2), 0])
    assert fit_weights([easier._replace(weight=-1)] * 50).tolist() == [-1, 0]


def test_random_clicks_seldom_pass_for_a_preference():
    random = np.random.default_rng(0)
    readers = [[Choice(page[0] - page[1:], 1) for page in random.random((20, 10, 2))] for _ in range(200)]
    assert np.mean([fit_weights(choices) != 0 for choices in readers]) < 0.07


def test_a_text_like_the_best_is_vouched_for_and_one_like_the_worst_is_not():
    best, like_best, like_worst, worst = [1, 0], [0.9, 0.1], [0.1, 0.9], [0, 1]
    vectors = np.array([best, like_worst, like_best, worst], np.float32)
    likeness = agreement(np.array([1.0, 0.6, 0.59, 0.3]), vectors)
    assert likeness[0] == pytest.approx(1, abs=0.05)
    assert likeness[2] > 0.9 > 0.2 > likeness[1]
    assert np.isfinite(agreement(np.ones(4), vectors)).all()
