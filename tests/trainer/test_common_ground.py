"""What all roles share: options, the split, the phrase cache and the export."""

from contextlib import closing

import numpy as np
import pytest
import torch
from pydantic import ValidationError

from forage.errors import ForageError
from forage.models.sessions import open_session
from forage.trained.request import Example, Plan
from forage_trainer.examples import Sourcing, by_document, split
from forage_trainer.export import export
from forage_trainer.frozen import PhraseCache


def examples(documents, phrases):
    return [Example(turns=[f"thing {n}"], object_id=id) for id in range(documents) for n in range(phrases)]


def documents_of(needs):
    return {example.object_id for need in needs for example in need}


def test_a_group_is_never_on_both_sides_and_keeps_its_side_as_examples_are_added():
    sourcing = Sourcing(groups=by_document, most_held_out=31, most_needs=100)

    few, more = split(examples(60, 3), sourcing), split(examples(60, 5), sourcing)

    assert (len(few.training), len(few.held_out)) == (100, 30)
    assert documents_of(few.training).isdisjoint(documents_of(few.held_out))
    assert documents_of(more.held_out) < documents_of(few.held_out)


def test_examples_of_one_group_cannot_be_split():
    with pytest.raises(ForageError, match="none can be held out"):
        split(examples(1, 30), Sourcing(groups=by_document))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "patches", "passage": "opening"}, "`passage` is not an option of `patches`"),
        ({"model": "patches", "without": ["wings"]}, "can leave out context, bernoulli"),
        ({"model": "knrm", "without": ["context"]}, "can leave out nothing"),
    ],
)
def test_a_plan_takes_only_its_models_options(options, cause):
    with pytest.raises(ValidationError, match=cause):
        Plan(**options)


def test_a_box_must_have_an_inside():
    with pytest.raises(ValidationError, match="x0 < x1"):
        Example(turns=["a cat"], object_id="1", box=[0.6, 0.1, 0.2, 0.3])


def test_cached_phrases_outlast_the_job_and_stay_with_their_encoder(tmp_path):
    with closing(PhraseCache(tmp_path, "one")) as cache:
        cache.add({"a cat": np.array([1, 2], np.float32)})

    with closing(PhraseCache(tmp_path, "one")) as same, closing(PhraseCache(tmp_path, "two")) as other:
        assert {k: v.tolist() for k, v in same.find(["a cat", "a dog"]).items()} == {"a cat": [1, 2]}
        assert other.find(["a cat"]) == {}


def test_an_export_may_have_several_outputs_and_free_axes_by_input(tmp_path):
    class Both(torch.nn.Module):
        def forward(self, rows, columns):
            return rows @ columns, rows.sum(1)

    feed = {"rows": torch.ones(2, 3), "columns": torch.ones(3, 4)}
    export(Both(), tmp_path / "both.onnx", [feed], {"rows": [0], "columns": [1]})

    larger = {"rows": np.ones((5, 3), np.float32), "columns": np.ones((3, 7), np.float32)}
    assert [out.shape for out in open_session(tmp_path / "both.onnx", 1).run(None, larger)] == [(5, 7), (5,)]
