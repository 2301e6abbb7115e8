import numpy as np
import pytest

from forage.catalog import TextSpace
from forage.v1.common_pb2 import Span
from forage.v1.retrieval_pb2 import Passage
from forage_patches.passages import by_meaning, by_words, uncovered


def test_text_outside_the_stored_passages_becomes_passages():
    stored = [Passage(field="body", span=Span(start=5, end=9), text="Two.")]

    rest = uncovered({"title": " Tea ", "body": "One. Two. One."}, stored)

    assert [(p.field, p.span.start, p.span.end, p.text) for p in rest] == [
        ("title", 1, 4, "Tea"),
        ("body", 0, 4, "One."),
        ("body", 10, 14, "One."),
    ]


def test_a_word_that_few_passages_hold_decides():
    passages = [frozenset(words.split()) for words in ("kettle lid", "kettle", "descale", "kettle", "tap")]

    chances = by_words({"descale": 1, "kettle": 1}, passages)

    assert chances[2] > 2 * chances[0] > 0
    assert chances[4] == 0


@pytest.mark.parametrize(("unrelated", "related"), [(0.0, 0.6), (0.7, 0.9)])
def test_meaning_is_judged_on_each_models_own_scale(unrelated, related):
    space = TextSpace(model="any", fingerprint="", width=2, unrelated=unrelated, related=related)
    far, near = (np.array([cosine, (1 - cosine**2) ** 0.5], np.float32) for cosine in (unrelated, related))

    chances = by_meaning(np.array([1, 0], np.float32), [far, np.empty(0, np.float32), near], space)

    np.testing.assert_allclose(chances, [0.03, 0, 0.92], atol=0.01)
