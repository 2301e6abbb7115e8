"""Every 8-bit graph against transformers in full precision, on inputs that calibration never saw."""

import ml_dtypes
import numpy as np
import pytest
import torch
from PIL import Image, ImageOps
from transformers import AutoModel, AutoTokenizer

from forage.images import read_picture
from forage.settings import Settings
from forage.vectors import unit
from forage_encoder.shelf import Shelf
from tests.encoder.models import (
    E5,
    FOREIGN_TEXTS,
    MINILM,
    MULTILINGUAL,
    SIGLIP,
    always,
    sample_photo,
    write_tiny_model,
)

LATIN_TEXTS = [
    "dog",
    "a",
    "?",
    "ab-1001",
    "3.14159 26535",
    "a red bicycle leaning on a brick wall",
    "<b>red</b> shoe & sock",
    "¿dónde está la estación de tren?",
    "the " * 40 + "end",
    " ".join(f"on day {day} the glacier's edge retreated {day * 7 % 23} metres." for day in range(60)),
]
PHOTOS = [
    "motorcycle_left.png",
    "hubble_deep_field.jpg",
    "retina.jpg",
    "ihc.png",
    "coins.png",
    "grass.png",
    "page.png",
    "horse.png",
    "logo.png",
]


@pytest.fixture(scope="module")
def shelf():
    return Shelf(Settings())


@pytest.fixture(scope="module")
def siglip():
    return AutoModel.from_pretrained(SIGLIP).requires_grad_(False)


def cosines(ours, theirs):
    return (unit(np.array(ours)) * unit(np.array(theirs))).sum(axis=-1)


def encoded(model, texts, query=True):
    return [model.encode([model.tokenize(text, query=query)])[0] for text in texts]


@pytest.mark.parametrize(
    ("name", "window", "query", "prefix", "texts"),
    [
        (MINILM, 256, True, "", LATIN_TEXTS),
        (E5, 512, True, "query: ", LATIN_TEXTS),
        (E5, 512, False, "passage: ", LATIN_TEXTS),
        (MULTILINGUAL, 128, True, "", LATIN_TEXTS + FOREIGN_TEXTS),
    ],
)
def test_a_sentence_model_matches_transformers(shelf, name, window, query, prefix, texts):
    reference = AutoModel.from_pretrained(name).requires_grad_(False)
    tokenizer = AutoTokenizer.from_pretrained(name)
    inputs = [tokenizer(prefix + t, truncation=True, max_length=window, return_tensors="pt") for t in texts]
    theirs = [reference(**tokens).last_hidden_state[0].mean(axis=0).numpy() for tokens in inputs]
    model = shelf.text_model(name, always)

    assert [list(model.tokenize(t, query=query)) for t in texts] == [i.input_ids[0].tolist() for i in inputs]
    assert cosines(encoded(model, texts, query), theirs).min() >= 0.99


def test_a_bfloat16_model_that_pools_its_first_token_matches_transformers(tmp_path):
    name = write_tiny_model(tmp_path / "model", pooling="cls_token", dtype=ml_dtypes.bfloat16)
    model = Shelf(Settings(model_cache=tmp_path / "cache")).text_model(name, always)
    tokens = model.tokenize("a small boat", query=True)
    reference = AutoModel.from_pretrained(name, dtype=torch.float32).requires_grad_(False)

    theirs = reference(torch.tensor([tokens])).last_hidden_state[:, 0].numpy()

    assert cosines(model.encode([tokens]), theirs).min() >= 0.999


def test_siglip_texts_match_transformers(shelf, siglip):
    texts = [*LATIN_TEXTS, *FOREIGN_TEXTS, "🙂🐕", "x" * 300]
    tokenizer = AutoTokenizer.from_pretrained(SIGLIP)
    ids = tokenizer(
        texts, padding="max_length", max_length=64, truncation=True, return_tensors="pt"
    ).input_ids

    theirs = siglip.text_model(input_ids=ids).pooler_output.numpy()

    assert cosines(encoded(shelf.text_model(SIGLIP, always), texts), theirs).min() >= 0.99


def test_siglip_pictures_and_their_patches_match_transformers(shelf, siglip):
    images = [read_picture(sample_photo(name), at_least=224).image for name in PHOTOS]
    noise = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
    images += [ImageOps.expand(images[0], 300, "white"), Image.new("RGB", (9, 9)), Image.fromarray(noise)]
    pixels = np.stack([image.resize((224, 224), Image.Resampling.BILINEAR) for image in images])
    theirs = siglip.vision_model(torch.tensor(pixels).permute(0, 3, 1, 2) / 127.5 - 1)
    their_patches = [siglip.vision_model.head(tokens[:, None]).numpy() for tokens in theirs.last_hidden_state]
    model = shelf.picture_model(SIGLIP, always)

    seen = [model.encode(image) for image in images]

    assert cosines([picture.vector for picture in seen], theirs.pooler_output.numpy()).min() >= 0.99
    # A few single cells are far more sensitive to rounding than the pooled vector is.
    patch_cosines = cosines([model.patch_vectors(picture) for picture in seen], their_patches)
    assert np.median(patch_cosines, axis=1).min() >= 0.99
    assert patch_cosines.mean() >= 0.99
