"""The graphs for a GPU. No GPU is needed: ONNX Runtime's CPU provider stands in for CUDA's."""

import shutil

import onnx
import onnxruntime
import pytest

from forage.errors import Code, ForageError
from forage.images import read_picture
from forage.models import devices
from forage.models.devices import PROVIDERS, Device, chosen_device
from forage.settings import Settings
from forage.vectors import unit
from forage_encoder.prepare import prepare
from forage_encoder.shelf import Shelf
from forage_rerank.cross_encoder import LazyCrossEncoder
from forage_rerank.prepare import prepare as prepare_cross_encoder
from tests.encoder.models import MINILM, SIGLIP, always, sample_photo, write_tiny_model

# Each is under CUDAExecutionProvider in ONNX Runtime's docs/OperatorKernels.md. Look a new one up there:
# without a kernel it would run on the CPU, with a copy each way.
CUDA_KERNELS = {
    *("Add", "Cast", "Gather", "Identity", "LayerNormalization", "MatMul", "ReduceMean", "Reshape", "Shape"),
    *("Slice", "Softmax", "Tanh", "Transpose", "Unsqueeze", "FastGelu", "Gelu", "MultiHeadAttention"),
}
TEXTS = ["dog", "a red bicycle leaning on a brick wall"]
CPU = Settings(device="cpu")


@pytest.fixture(scope="module")
def gpu(tmp_path_factory):
    settings = Settings(device="cuda", model_cache=tmp_path_factory.mktemp("gpu"))
    for name in (MINILM, SIGLIP):
        prepare(settings, name, print)
    prepare_cross_encoder(settings, print)
    yield settings
    shutil.rmtree(settings.model_cache)


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setitem(PROVIDERS, Device.CUDA, PROVIDERS[Device.CPU])


def test_every_operator_has_a_cuda_kernel(gpu):
    graphs = [onnx.load(path, load_external_data=False).graph for path in gpu.model_cache.rglob("*.onnx")]

    assert len(graphs) == 5
    assert {node.op_type for graph in graphs for node in graph.node} <= CUDA_KERNELS


@pytest.mark.parametrize("name", [MINILM, SIGLIP])
def test_texts_get_vectors_that_suit_an_index_made_on_a_cpu(gpu, stand_in, name):
    shelves = Shelf(gpu), Shelf(CPU)
    models = [shelf.text_model(name, always) for shelf in shelves]

    assert len({shelf.description(name, always)["fingerprint"] for shelf in shelves}) == 1
    for text in TEXTS:
        [full], [rounded] = (model.encode([model.tokenize(text, query=True)]) for model in models)
        assert full @ rounded >= 0.99


def test_pictures_get_vectors_that_suit_an_index_made_on_a_cpu(gpu, stand_in):
    image = read_picture(sample_photo("motorcycle_left.png"), at_least=224).image
    full, rounded = (Shelf(settings).picture_model(SIGLIP, always) for settings in (gpu, CPU))

    ours, theirs = full.encode(image), rounded.encode(image)

    assert ours.vector @ theirs.vector >= 0.99
    assert (unit(full.patch_vectors(ours)) * unit(rounded.patch_vectors(theirs))).sum(axis=1).mean() >= 0.99


def test_the_cross_encoder_scores_as_on_a_cpu(gpu, stand_in):
    full, rounded = (LazyCrossEncoder(settings).get().score("red bike", TEXTS) for settings in (gpu, CPU))

    assert full == pytest.approx(rounded, abs=0.25)


def test_devices_share_a_cache_and_a_download_but_no_graph(tmp_path):
    name, steps = write_tiny_model(tmp_path / "model"), []

    for device in ("cpu", "cuda", "cpu", "cuda"):
        prepare(Settings(device=device, model_cache=tmp_path / "cache"), name, steps.append)

    assert [step.split()[0] for step in steps] == ["Downloading", "Building", "Building"]


@pytest.mark.skipif(chosen_device(Settings(device="auto")) is Device.CUDA, reason="this machine has a GPU")
class TestWithoutAGpu:
    @pytest.mark.filterwarnings("ignore:Specified provider")
    def test_one_that_was_asked_for_is_not_replaced_in_silence(self, gpu):
        with pytest.raises(ForageError, match="could not be put on a GPU") as refusal:
            Shelf(gpu).text_model(MINILM, always)

        assert refusal.value.code is Code.UNAVAILABLE

    @pytest.fixture
    def cuda_build(self, monkeypatch):
        monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: list(PROVIDERS.values()))
        devices._gpu_answers.cache_clear()
        yield
        devices._gpu_answers.cache_clear()

    def test_the_cuda_build_alone_does_not_decide(self, cuda_build, caplog):
        assert chosen_device(Settings(device="auto")) is Device.CPU
        assert "No GPU can be used" in caplog.text

    def test_a_gpu_that_takes_a_tensor_is_chosen(self, cuda_build, monkeypatch):
        monkeypatch.setattr(onnxruntime.OrtValue, "ortvalue_from_numpy", lambda *_: None)

        assert chosen_device(Settings(device="auto")) is Device.CUDA
