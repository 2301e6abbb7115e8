import numpy as np
import pytest

from forage.models.devices import Device
from forage.models.quantise import hadamard, round_weights, write_graph
from forage.models.sessions import open_session, usable_cores
from forage.models.weights import Linear

WIDTH = 128


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("offset", [0, 5, -5])
def test_no_pair_of_weights_can_saturate_the_16_bit_sums_of_avx2(random, offset):
    weight = (random.standard_t(3, (WIDTH, 2000)) + offset).astype(np.float32)

    levels, steps = round_weights(weight)

    pairs = levels.astype(int).reshape(WIDTH // 2, 2, -1)
    assert 255 * pairs.clip(min=0).sum(axis=1).max() <= 32767
    assert 255 * pairs.clip(max=0).sum(axis=1).min() >= -32768
    assert np.all(np.abs(levels * steps - weight) <= steps * 0.501)


def test_the_rotation_is_undone_by_itself_and_spreads_an_outlier_evenly():
    rotation = hadamard(64)

    assert np.allclose(rotation @ rotation, np.eye(64), atol=1e-6)
    assert np.allclose(np.abs(rotation), 1 / 8)


@pytest.mark.parametrize("scale", [1, 1000])
def test_rows_with_outliers_stay_accurate_even_far_beyond_the_calibration(tmp_path, random, scale):
    layer = Linear(random.normal(size=(WIDTH, 16)).astype(np.float32), np.ones(16, np.float32))
    calibration, rows = random.normal(size=(2, 200, WIDTH)).astype(np.float32)
    for sample in (calibration, rows):
        sample[:, 7] += 500
    rows[::2] *= scale

    def assemble(graph):
        graph.output("y", *graph.project(graph.input("x", "rows", WIDTH), layer))

    write_graph(tmp_path / "layer.onnx", assemble, [{"x": calibration}], threads=1, device=Device.CPU)
    [ours] = open_session(tmp_path / "layer.onnx", threads=1).run(None, {"x": rows})

    exact = rows @ layer.weight + layer.bias
    signal = np.linalg.norm(exact - exact[1::2].mean(axis=0), axis=1)
    assert np.all(np.linalg.norm(ours - exact, axis=1) < 0.03 * signal)


def test_a_containers_quota_bounds_the_threads(tmp_path):
    quota = tmp_path / "cpu.max"
    unlimited = usable_cores(quota)

    quota.write_text("50000 100000\n")
    assert usable_cores(quota) == 1
    quota.write_text("max 100000\n")
    assert usable_cores(quota) == unlimited
