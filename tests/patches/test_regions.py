"""Maps made by hand, so that the right box is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from forage.images import thumbnail
from forage.regions.boxes import SIDE, cells_in, overlaps
from forage.regions.layout import Layout
from forage.regions.locating import Evidence, locate


def located(cosines, layout):
    return locate(Evidence.of(cosines, layout))


def box(*cells):
    return np.array(cells, np.float32) / SIDE


def cosines(*boxes, peak=0.13):
    noise = np.random.default_rng(0).normal(0.01, 0.008, (SIDE, SIDE))
    return (noise + sum(cells_in(each) for each in boxes) * (peak - 0.01)).astype(np.float32)


def overlap(region, right):
    return overlaps(region.box[None], right[None]).item()


def on_white(*boxes):
    image = Image.new("RGB", (280, 280), "white")
    for each in boxes:
        ImageDraw.Draw(image).rectangle((each * 280).tolist(), "navy")
    return Layout.of(thumbnail(image))


@pytest.fixture(scope="module")
def busy():
    """Pixels that favour no place."""
    pixels = np.random.default_rng(0).integers(100, 156, (56, 56), np.uint8)
    return Layout.of(thumbnail(Image.fromarray(pixels).convert("RGB")))


def test_overlap_is_intersection_over_union():
    others = np.stack([box(0, 0, 4, 4), box(2, 0, 6, 4), box(5, 5, 9, 9)])

    np.testing.assert_allclose(overlaps(box(0, 0, 4, 4)[None], others), [[1, 1 / 3, 0]], atol=1e-6)


@pytest.mark.parametrize(
    "right", [box(4, 3, 10, 11), box(11, 0, 14, 3), box(0, 9, 14, 14), box(1, 2, 4, 13), box(1, 11, 3, 13)]
)
def test_a_thing_is_boxed_wherever_it_is_and_whatever_its_shape(busy, right):
    [region] = located(cosines(right), busy).regions

    assert overlap(region, right) > 0.6
    assert right[0] < region.point[0] < right[2]
    assert right[1] < region.point[1] < right[3]


def test_two_things_get_a_box_each():
    left, right = box(1, 1, 4, 5), box(9, 8, 13, 12)

    regions = sorted(located(cosines(left, right), on_white(left, right)).regions, key=lambda r: r.box[0])

    assert len(regions) == 2
    assert overlap(regions[0], left) > 0.6
    assert overlap(regions[1], right) > 0.6


def test_meaning_that_spills_onto_a_plain_ground_is_left_out():
    thing = box(8, 7, 12, 11)

    best = located(cosines(box(5, 4, 14, 14)), on_white(thing)).regions[0]

    assert overlap(best, thing) > 0.6


def test_a_plain_sky_is_no_backdrop():
    pixels = np.random.default_rng(0).integers(60, 140, (56, 56, 3), np.uint8)
    pixels[:24] = (130, 180, 250)
    sky = box(0, 0, 14, 6)

    best = located(cosines(sky), Layout.of(thumbnail(Image.fromarray(pixels)))).regions[0]

    assert overlap(best, sky) > 0.6


def test_a_faint_match_is_improbable_and_its_heat_map_dark(busy):
    strong, faint = (located(cosines(box(4, 4, 9, 9), peak=peak), busy) for peak in (0.13, 0.03))

    assert strong.regions[0].probability > 0.9
    assert strong.heat[6, 6] > 0.8 > 0.1 > strong.heat[0, 0]
    assert faint.regions[0].probability < 0.1
    assert faint.heat.max() < 0.1


def test_a_finer_grid_gives_the_same_box(busy):
    coarse = cosines(box(2, 5, 7, 12))

    fine = located(coarse.repeat(2, axis=0).repeat(2, axis=1), busy)

    np.testing.assert_allclose(fine.regions[0].box, located(coarse, busy).regions[0].box, atol=1e-4)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 1000),
    spread=st.sampled_from([0, 1e-7, 0.02, 1]),
    sparseness=st.sampled_from([1, 9, 99]),
    size=st.sampled_from([(1, 1), (3, 200), (20, 20)]),
)
def test_any_map_and_picture_give_sound_regions(seed, spread, sparseness, size):
    random = np.random.default_rng(seed)
    layout = Layout.of(thumbnail(Image.fromarray(random.integers(0, 256, (*size, 3), np.uint8))))

    found = located((spread * random.uniform(-1, 1, (SIDE, SIDE)) ** sparseness).astype(np.float32), layout)

    probabilities = [region.probability for region in found.regions]
    assert 1 >= probabilities[0] >= probabilities[-1] >= 0
    assert probabilities == sorted(probabilities, reverse=True)
    assert ((found.heat >= 0) & (found.heat <= 1)).all()
    for region in found.regions:
        (x0, y0, x1, y1), (x, y) = region.box, region.point
        assert 0 <= x0 <= x <= x1 <= 1
        assert 0 <= y0 <= y <= y1 <= 1
        assert x1 - x0 > 0.07 < y1 - y0
