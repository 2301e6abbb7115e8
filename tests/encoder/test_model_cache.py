"""Fetching, building and caching models."""

import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from forage.errors import Code, ForageError
from forage.models.cache import ModelCache
from forage.settings import Settings
from forage_encoder.prepare import prepare
from forage_encoder.shelf import Shelf
from tests.encoder.models import MINILM, TINY_WIDTH, always, write_tiny_model


@pytest.fixture
def settings(tmp_path):
    return Settings(model_cache=tmp_path / "cache")


@pytest.fixture
def no_hub(monkeypatch, tmp_path):
    """The hub is a port of ours that takes no connections, and nothing has been downloaded."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


def steps_to_prepare(settings, name):
    steps = []
    prepare(settings, name, steps.append)
    return steps


def refusal(settings, name):
    with pytest.raises(ForageError) as raised:
        steps_to_prepare(settings, name)
    return raised.value


def test_a_model_is_built_once_and_again_only_if_its_cache_is_damaged(settings, tmp_path):
    name = write_tiny_model(tmp_path / "model")

    assert len(steps_to_prepare(settings, name)) == 2
    assert steps_to_prepare(settings, name) == []
    next(settings.model_cache.rglob("text.onnx")).write_bytes(b"")
    assert steps_to_prepare(settings, name) == [f"Building {name} for sentences"]


def test_a_cached_model_loads_with_no_hub(request):
    steps_to_prepare(Settings(), MINILM)
    request.getfixturevalue("no_hub")

    model = Shelf(Settings()).text_model(MINILM, always)

    assert model.encode([model.tokenize("a kettle", query=True)]).shape == (1, 384)


def test_serving_imports_neither_torch_nor_what_only_a_build_needs():
    script = "import sys, forage_encoder.main; print(*sys.modules)"

    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"torch", "transformers", "onnx", "huggingface_hub"} & set(modules)


def test_a_failed_download_says_what_to_check(settings, no_hub):
    error = refusal(settings, MINILM)

    assert error.code is Code.UNAVAILABLE
    assert f"'{MINILM}' could not be downloaded" in error.message


def test_a_missing_folder_is_an_invalid_model(settings, tmp_path, no_hub):
    error = refusal(settings, str(tmp_path / "nowhere"))

    assert error.code is Code.INVALID_MODEL
    assert "neither a folder" in error.message


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "mpnet"}, "model_type is 'mpnet'"),
        ({"pooling": "max_tokens"}, "pools by max_tokens"),
        ({"num_hidden_layers": 2}, "weights lack encoder.layer.1"),
    ],
)
def test_a_model_of_another_kind_is_refused_with_the_cause(settings, tmp_path, changes, cause):
    error = refusal(settings, write_tiny_model(tmp_path / "model", **changes))

    assert error.code is Code.INVALID_MODEL
    assert cause in error.message


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_half_copied_folder_is_an_invalid_model(settings, tmp_path, file):
    name = write_tiny_model(tmp_path / "model")
    damaged = tmp_path / "model" / file
    damaged.write_bytes(damaged.read_bytes()[:100])

    assert refusal(settings, name).code is Code.INVALID_MODEL


def test_the_fingerprint_follows_the_weights_and_not_the_folder(settings, tmp_path):
    shelf, name = Shelf(settings), write_tiny_model(tmp_path / "model")
    first = shelf.description(name, always)

    copy = shutil.copytree(name, tmp_path / "copy")
    write_tiny_model(tmp_path / "model", seed=1)

    assert first["width"] == TINY_WIDTH
    assert shelf.description(str(copy), always)["fingerprint"] == first["fingerprint"]
    assert shelf.description(name, always)["fingerprint"] != first["fingerprint"]


def test_the_model_that_was_used_longest_ago_makes_room(settings, tmp_path):
    shelf = Shelf(settings, capacity=1)
    first, second = (write_tiny_model(tmp_path / name) for name in "ab")
    loaded = shelf.text_model(first, always)
    assert shelf.text_model(first, always) is loaded

    shelf.text_model(second, always)

    assert shelf.text_model(first, always) is not loaded


def test_builders_that_race_build_once(tmp_path):
    cache, builds = ModelCache(tmp_path), []

    def build(folder):
        builds.append(folder)
        return {"number": len(builds)}

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cache.ensure("some/model", "text", build), range(4)))

    assert [built.facts for built in results] == [{"number": 1}] * 4


def test_a_build_that_fails_leaves_nothing_behind(tmp_path):
    cache = ModelCache(tmp_path)

    def build(folder):
        (folder / "half.onnx").touch()
        raise OSError("No space left on device")

    with pytest.raises(OSError):
        cache.ensure("some/model", "text", build)

    assert cache.find("some/model", "text") is None
    assert not list(tmp_path.rglob("half.onnx"))
