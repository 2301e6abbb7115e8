"""How rankers read words, and where their vectors come from."""

import pickle

import numpy as np
import pytest
from gensim.models import FastText, KeyedVectors
from gensim.models.fasttext import save_facebook_model

from forage.errors import ForageError
from forage.trained.readers import SPARE_ROWS, Vocabulary, WordReader
from forage.vectors import unit
from forage_trainer.rankers.halving import discriminate, halve
from forage_trainer.rankers.word_vectors import read_vectors


def rows(text, terms):
    reader = WordReader(Vocabulary(language="en", terms=terms, query_length=4, passage_length=4))
    [(ids, _)] = reader.read(text, [""])
    return ids.tolist()


def test_words_are_stems_and_syllables_in_either_burmese_encoding():
    first = SPARE_ROWS + 1

    assert rows("Red KETTLES!", ["red", "kettl"]) == [first, first + 1, 0, 0]
    assert rows("မြန်မာ", ["မြန်", "မာ"]) == rows("ျမန္မာ", ["မြန်", "မာ"]) == [first, first + 1, 0, 0]


def test_a_word_outside_the_vocabulary_still_matches_itself():
    one, other, again, _ = rows("zebra yak zebra", [])

    assert 0 < one == again != other


def with_spreads(*spreads):
    return (np.random.default_rng(0).standard_normal((4000, len(spreads))) * spreads + 5).astype(np.float32)


def test_discriminating_removes_the_mean_and_a_fifth_of_the_variance():
    # The first axis holds 14% of the variance, and the first two 26%.
    result = discriminate(with_spreads(2, 1.8, *[1] * 21))

    assert np.abs(result.mean(axis=0)).max() < 1e-3
    assert result.std(axis=0)[:2].max() < 0.1 and result.std(axis=0)[2:].min() > 0.9


def test_halving_keeps_each_word_next_to_its_synonym():
    words = with_spreads(*[1] * 64)[:500]
    halved = halve(np.concatenate([words, words + 0.1 * np.roll(words, 1, axis=0) - 0.5]))

    assert halved.shape == (1000, 32)
    assert (unit(halved[:500]) @ unit(halved[500:]).T).argmax(axis=1).tolist() == list(range(500))


@pytest.mark.parametrize("name", ["words.vec", "words.txt.gz", "words.bin"])
def test_word2vec_files_are_read(name, tmp_path):
    saved = KeyedVectors(2)
    saved.add_vectors(["kettle", "မြန်"], [[1, 2], [3, 4]])
    saved.save_word2vec_format(str(tmp_path / name), binary=name.endswith(".bin"))

    assert read_vectors(tmp_path / name)["မြန်"].tolist() == [3, 4]


def test_a_fasttext_model_gives_vectors_for_words_that_it_never_saw(tmp_path):
    model = FastText([["red", "kettle"]], vector_size=4, min_count=1, bucket=50, workers=1)
    save_facebook_model(model, str(tmp_path / "cc.bin"))

    assert read_vectors(tmp_path / "cc.bin")["kettles"] == pytest.approx(model.wv["kettles"])


def test_a_pickle_is_refused(tmp_path):
    (tmp_path / "words.bin").write_bytes(pickle.dumps({"kettle": [1, 2]}))

    with pytest.raises(ForageError, match="cannot be read"):
        read_vectors(tmp_path / "words.bin")
