"""The 8-bit graph against `transformers`, and the models that are refused."""

import numpy as np
import pytest

from forage.errors import Code, ForageError
from forage.settings import Settings
from forage_rerank.cross_encoder import CrossEncoder, LazyCrossEncoder
from forage_rerank.neural import score_until
from forage_rerank.prepare import prepare
from tests.encoder.models import FOREIGN_TEXTS, write_tiny_model

QUERIES = ["Who wrote Hamlet?", "does coffee raise blood pressure", "waterproof boots"]
PASSAGES = [
    "Hamlet is a tragedy written by William Shakespeare around 1600.",
    "A hamlet is a settlement that is smaller than a village.",
    "Caffeine causes a short but marked rise in blood pressure, even in people without hypertension.",
    "Coffee is grown in over seventy countries, mostly near the equator. " * 12,
    "Leather walking boots with a membrane that keeps the rain out",
    "Café crème, 4,50 €",
]


@pytest.fixture(scope="module")
def model():
    return CrossEncoder(prepare(Settings(), print), threads=2)


def test_scores_are_those_of_transformers(model):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    name = Settings().rerank_model
    tokenize, reference = (
        AutoTokenizer.from_pretrained(name),
        AutoModelForSequenceClassification.from_pretrained(name),
    )
    for query in QUERIES:
        with torch.inference_mode():
            batch = tokenize([query] * len(PASSAGES), PASSAGES, padding=True, return_tensors="pt")
            expected = reference(**batch).logits[:, 0].numpy()
        scores = model.score(query, PASSAGES)
        # Logits run from about -11 to 11.
        assert scores == pytest.approx(expected, abs=0.25)
        assert scores.argmax() == expected.argmax()


def test_a_huge_query_and_a_huge_passage_are_cut(model):
    assert np.isfinite(model.score("tea " * 2500, ["word " * 1_000_000, ""])).all()


def test_it_knows_which_scripts_it_cannot_read(model):
    assert all(map(model.reads, PASSAGES))
    assert not any(map(model.reads, FOREIGN_TEXTS[:2] + FOREIGN_TEXTS[3:]))


def test_its_say_is_greatest_on_short_questions(model):
    queries = ["tides", "why tides?", "what is it that makes the tides rise and fall", FOREIGN_TEXTS[0], "?!"]
    assert [model.weight_for(query) for query in queries] == pytest.approx([0, 1.2, 0.3, 0, 0])


def test_a_spent_budget_ends_the_scoring_after_the_best_few(model):
    passages = [f"Passage number {n}." for n in range(25)]
    in_time = score_until(float("inf"), model, "numbers", passages)
    assert len(in_time) == 25
    assert score_until(0, model, "numbers", passages).tolist() == in_time[:10].tolist()


def test_a_model_of_another_kind_is_refused_by_name(tmp_path):
    write_tiny_model(tmp_path / "sentences")
    settings = Settings(model_cache=tmp_path / "cache", rerank_model=str(tmp_path / "sentences"))
    with pytest.raises(ForageError, match="should be a BertForSequenceClassification") as refusal:
        LazyCrossEncoder(settings).get()
    assert refusal.value.code is Code.INVALID_MODEL


def test_a_model_without_its_classifier_is_refused(tmp_path):
    write_tiny_model(tmp_path / "bare", architectures=["BertForSequenceClassification"])
    with pytest.raises(ForageError, match="lack classifier"):
        prepare(Settings(model_cache=tmp_path / "cache", rerank_model=str(tmp_path / "bare")), print)
