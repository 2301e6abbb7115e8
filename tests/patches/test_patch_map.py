import numpy as np
import pytest

from forage.errors import Code, ForageError
from forage.patch_map import PatchMap
from forage.vectors import unit


def picture(side=14, width=768, things=12, seed=0):
    """Cells that are mixtures of a few things, as a picture's are, at any length."""
    random = np.random.default_rng(seed)
    cells = random.random((side * side, things)) ** 4 @ random.normal(size=(things, width))
    return (cells * random.uniform(1, 30, (side * side, 1))).astype(np.float32)


@pytest.mark.parametrize(("side", "width"), [(14, 768), (16, 1152), (2, 8)])
def test_a_stored_map_gives_each_cells_cosine_in_its_place(side, width):
    vectors = picture(side, width)
    queries = unit(vectors[[0, side - 1, -1]])

    found = PatchMap.from_bytes(PatchMap.from_vectors(vectors).to_bytes()).similarities(queries)

    assert found.dtype == np.float32
    np.testing.assert_allclose(found, (queries @ unit(vectors).T).reshape(3, side, side), atol=0.01)


def test_a_thing_in_one_cell_survives():
    vectors = picture()
    vectors[3 * 14 + 11] = small = unit(np.random.default_rng(1).normal(size=768))

    [found] = PatchMap.from_vectors(vectors).similarities(small[None])

    assert found[3, 11] > 0.99
    assert np.sort(found, axis=None)[-2] < 0.2


def test_a_map_of_the_default_model_is_under_32_kilobytes():
    assert len(PatchMap.from_vectors(picture(things=196)).to_bytes()) < 32_000


@pytest.mark.parametrize("level", [0, 1])
def test_identical_cells_are_stored(level):
    stored = PatchMap.from_vectors(np.full((196, 64), level, np.float32))

    np.testing.assert_allclose(stored.similarities(unit(np.ones((1, 64)))), level, atol=0.01)


def test_a_newer_format_is_refused():
    data = PatchMap.from_vectors(picture()).to_bytes()

    with pytest.raises(ForageError, match="format 2") as raised:
        PatchMap.from_bytes(b"\x02" + data[1:])

    assert raised.value.code is Code.UNSUPPORTED_FORMAT


def test_cells_must_make_a_square():
    with pytest.raises(ValueError, match="195"):
        PatchMap.from_vectors(picture()[1:])
