"""The encoder's own process, over gRPC."""

import io
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import grpc
import numpy as np
import pytest
from PIL import Image

from forage.errors import Code, ForageError
from forage.models.cache import ModelCache
from forage.patch_map import PatchMap
from forage.rpc.channels import channel
from forage.rpc.status import calling
from forage.services import Service
from forage.settings import Settings
from forage.v1 import encoder_pb2 as pb
from forage.v1.common_pb2 import Box
from forage.v1.encoder_pb2_grpc import EncoderServiceStub
from forage.vectors import unpack
from tests.encoder.models import (
    E5,
    FOREIGN_TEXTS,
    MINILM,
    MULTILINGUAL,
    SIGLIP,
    sample_photo,
    write_tiny_model,
)
from tests.stack import environment

RUN = "from forage.settings import Settings; from forage_encoder.main import run; run(Settings())"
CAT, COFFEE = sample_photo("chelsea.png"), sample_photo("coffee.png")


@contextmanager
def running_encoder(**env):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{free.getsockname()[1]}"
    env = environment(env | {"FORAGE_ENCODER_ADDRESS": address})
    process = subprocess.Popen([sys.executable, "-c", RUN], env=env)
    try:
        with channel(Settings(encoder_address=address), Service.ENCODER) as opened:
            grpc.channel_ready_future(opened).result(60)
            yield EncoderServiceStub(opened)
    finally:
        process.terminate()
        assert process.wait(30) == 0


@pytest.fixture(scope="module")
def encoder():
    with running_encoder() as stub:
        yield stub


def vectors(encoder, name, texts, purpose=pb.PURPOSE_INDEXING, fingerprint="", timeout=None):
    model = pb.Model(name=name, fingerprint=fingerprint)
    with calling(Service.ENCODER):
        answer = encoder.EncodeTexts(
            pb.EncodeTextsRequest(model=model, purpose=purpose, texts=texts), timeout
        )
    return list(answer.vectors)


def pictures(encoder, files, name=SIGLIP, **options):
    request = pb.EncodePicturesRequest(model=pb.Model(name=name), files=files, **options)
    with calling(Service.ENCODER):
        return list(encoder.EncodePictures(request).pictures)


def cosine(first, second):
    return unpack(first) @ unpack(second)


def cat_beside_coffee():
    both = Image.new("RGB", (900, 300))
    both.paste(Image.open(io.BytesIO(CAT)))
    both.paste(Image.open(io.BytesIO(COFFEE)).resize((450, 300)), (450, 0))
    both.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(("name", "width"), [(MINILM, 384), (SIGLIP, 768)])
def test_vectors_have_the_described_width_and_unit_length(encoder, name, width):
    described = encoder.DescribeModel(pb.DescribeModelRequest(name=name))

    [vector] = vectors(encoder, name, ["a kettle"], fingerprint=described.fingerprint)

    assert len(unpack(vector)) == described.width == width
    assert cosine(vector, vector) == pytest.approx(1)


@pytest.mark.parametrize("name", [MINILM, SIGLIP])
def test_a_text_has_the_same_vector_alone_and_in_any_batch(encoder, name):
    [alone] = vectors(encoder, name, ["a red dress"])

    batch = vectors(encoder, name, ["long words " * 400, "a blue car", "a red dress", "", "a red dress"])

    assert np.allclose(unpack(batch[2]), unpack(alone), atol=1e-6)
    assert batch[4] == batch[2] != batch[1]


@pytest.mark.parametrize("name", [MINILM, MULTILINGUAL, SIGLIP])
def test_case_spacing_and_the_encoding_of_accents_change_nothing(encoder, name):
    assert vectors(encoder, name, [" Red\tCAFE\u0301  Dress\n"]) == vectors(encoder, name, ["red café dress"])


def test_a_cached_query_vector_is_not_given_to_a_passage(encoder):
    query = vectors(encoder, E5, ["a kettle"], pb.PURPOSE_QUERY)

    assert vectors(encoder, E5, ["a kettle"], pb.PURPOSE_QUERY) == query
    assert vectors(encoder, E5, ["a kettle"], pb.PURPOSE_INDEXING) != query


def test_an_english_model_gives_no_vector_for_what_it_cannot_read(encoder):
    burmese_article = "ရန်ကုန်မြို့တွင် ယနေ့ COVID test စစ်ဆေးမှုများ ပြုလုပ်ခဲ့သည်။ BBC"
    unreadable = [*FOREIGN_TEXTS, burmese_article, "", " \n", "🙂"]
    readable = ["the Russian word собака means dog", "crème brûlée", "4471", "ｗｉｄｅ letters"]

    assert not any(vectors(encoder, MINILM, unreadable))
    assert all(vectors(encoder, MINILM, readable))


@pytest.mark.parametrize("name", [MULTILINGUAL, SIGLIP])
def test_a_multilingual_model_reads_other_scripts(encoder, name):
    assert all(
        vectors(encoder, name, [*FOREIGN_TEXTS, "ひらがなとカタカナ", "해변의 개", "Ελλάδα", "שלום", "ខ្មែរ"])
    )


def test_other_weights_than_the_callers_are_refused(encoder):
    with pytest.raises(ForageError) as raised:
        vectors(encoder, MINILM, ["a kettle"], fingerprint="0123")

    assert raised.value.code is Code.MODEL_MISMATCH


def test_pictures_lie_nearest_their_captions_and_a_bad_file_fails_alone(encoder):
    cat, bad, coffee = pictures(encoder, [CAT, b"<html>", COFFEE], with_thumbnail=True)
    a_cat, a_coffee = vectors(encoder, SIGLIP, ["a cat", "a cup of coffee"])

    assert cosine(cat.vector, a_cat) > cosine(coffee.vector, a_cat)
    assert cosine(coffee.vector, a_coffee) > cosine(cat.vector, a_coffee)
    assert (cat.width, cat.height, cat.patches) == (451, 300, b"")
    assert Image.open(io.BytesIO(cat.thumbnail)).format == "WEBP"
    assert (bad.failure.code, bad.vector) == ("invalid_image", b"")


def test_an_example_has_the_vector_that_it_has_as_a_document(encoder):
    [document] = pictures(encoder, [CAT], with_patches=True, with_thumbnail=True)

    first, cached = pictures(encoder, [CAT, CAT], purpose=pb.PURPOSE_QUERY)

    assert first.vector == cached.vector == document.vector


def test_patches_show_which_side_a_thing_is_on(encoder):
    [picture] = pictures(encoder, [cat_beside_coffee()], with_patches=True)
    phrases = np.stack([unpack(vector) for vector in vectors(encoder, SIGLIP, ["a cat", "a cup of coffee"])])

    cat, coffee = PatchMap.from_bytes(picture.patches).similarities(phrases)

    assert cat[:, :7].mean() > cat[:, 7:].mean()
    assert coffee[:, :7].mean() < coffee[:, 7:].mean()


def test_a_box_encodes_only_its_region(encoder):
    [cat], both = pictures(encoder, [CAT]), cat_beside_coffee()

    [left] = pictures(encoder, [both], purpose=pb.PURPOSE_QUERY, box=Box(x1=0.5, y1=1))
    [right] = pictures(encoder, [both], purpose=pb.PURPOSE_QUERY, box=Box(x0=0.5, x1=1, y1=1))
    [speck] = pictures(encoder, [both], box=Box(x0=0.9999, y0=0.9999, x1=1, y1=1))

    assert cosine(left.vector, cat.vector) > 0.98 > 0.8 > cosine(right.vector, cat.vector)
    assert speck.vector


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"box": Box(x0=0.6, x1=0.4, y1=1)}, Code.INVALID_REQUEST),
        ({"box": Box(x1=float("nan"), y1=1)}, Code.INVALID_REQUEST),
        ({"name": MINILM}, Code.INVALID_MODEL),
        ({"name": ""}, Code.INVALID_MODEL),
    ],
)
def test_a_bad_box_or_model_fails_the_call(encoder, options, code):
    with pytest.raises(ForageError) as raised:
        pictures(encoder, [CAT], **options)

    assert raised.value.code is code


def test_a_query_does_not_wait_for_a_batch_of_pictures(encoder):
    vectors(encoder, SIGLIP, ["loaded"])
    pictures(encoder, [CAT])
    batch = encoder.EncodePictures.future(pb.EncodePicturesRequest(model={"name": SIGLIP}, files=[CAT] * 200))
    time.sleep(0.5)

    assert all(vectors(encoder, SIGLIP, ["a query in a hurry"], pb.PURPOSE_QUERY))
    assert batch.cancel()


def test_other_models_answer_while_many_calls_wait_for_a_build(tmp_path):
    ready, slow = (write_tiny_model(tmp_path / name) for name in ("ready", "slow"))
    waiting = []

    with running_encoder(FORAGE_MODEL_CACHE=tmp_path / "cache") as encoder:
        before = vectors(encoder, ready, ["boat"])

        def hold_the_build(_):
            request = pb.DescribeModelRequest(name=slow)
            waiting.extend(encoder.DescribeModel.future(request) for _ in range(20))
            time.sleep(0.5)
            assert vectors(encoder, ready, ["boat"], timeout=20) == before
            raise InterruptedError

        with pytest.raises(InterruptedError):
            ModelCache(tmp_path / "cache").ensure(slow, "description", hold_the_build)

        assert any(call.exception() is None for call in waiting)
