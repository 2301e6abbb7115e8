"""Patch models trained through the API, on pictures with two shapes each."""

from itertools import permutations

import numpy as np
import pytest
from PIL import Image

from forage.regions.boxes import overlaps
from forage.settings import Settings
from tests.api import Index, encoded, ok, refusal
from tests.samples import shape

# Names that only the examples can explain.
THINGS = {"zorblax": ("circle", "red"), "a quimby": ("triangle", "blue"), "the wug": ("square", "green")}
PLACES = [(0.04, 0.04), (0.54, 0.06), (0.06, 0.54), (0.52, 0.52)]
SIZE = 0.42


def scene(names, places):
    """A picture, and each thing's box."""
    canvas, boxes = Image.new("RGB", (224, 224), "white"), {}
    for name, (x, y) in zip(names, places, strict=True):
        drawn = shape(*THINGS[name]).crop((30, 30, 194, 194)).resize((round(224 * SIZE),) * 2)
        canvas.paste(drawn, (round(224 * x), round(224 * y)))
        boxes[name] = [x, y, x + SIZE, y + SIZE]
    return encoded(canvas), boxes


PAIRS = list(permutations(THINGS, 2))
SCENES = [scene(PAIRS[n % 6], places) for n, places in enumerate(2 * list(permutations(PLACES, 2))[:11])]
KNOWN, NEW = SCENES[:18], SCENES[18:]


@pytest.fixture(scope="module")
def album(stack):
    with Index(stack.client) as index:
        yield index.add([{"id": n, "image": image} for n, (image, _) in enumerate(SCENES)])


def train(index, **body):
    task = index.finished(index.post("train", model="patches", promote=False, **body))
    assert task["status"] == "succeeded", task
    return task["result"]


def use(index, model_id):
    return index.client.patch(index.path, json={"models": {"patches": model_id}})


def best(index, name, number):
    return ok(index.post("patches", q=name, like=number))["patches"][0]


def fits(patch, box):
    return overlaps(np.array([patch["box"]]), np.array([box])).item() >= 0.5


def on_new_scenes(index):
    return [
        (name, box, best(index, name, number))
        for number, (_, boxes) in enumerate(NEW, len(KNOWN))
        for name, box in boxes.items()
    ]


@pytest.fixture(scope="module")
def boxed(album):
    examples = [
        {"turns": [name], "object_id": number, "box": box, "label": THINGS[name][0]}
        for number, (_, boxes) in enumerate(KNOWN)
        for name, box in boxes.items()
    ]
    return train(album, examples=examples, epochs=15)


def test_boxes_and_labels_are_learnt_and_the_default_comes_back(stack, album, boxed):
    ok(use(album, boxed["model_id"]))
    learnt = on_new_scenes(album)
    ok(use(album, None))
    untrained = on_new_scenes(album)

    assert all(fits(patch, box) and patch["label"] == THINGS[name][0] for name, box, patch in learnt)
    assert not all(fits(patch, box) for _, box, patch in untrained)
    assert {patch["label"] for *_, patch in untrained} == {None}
    assert boxed["after"] > boxed["before"]
    assert ok(stack.client.get(f"/models/{boxed['model_id']}"))["facts"]["f1"] == 1


def test_hits_are_marked_as_a_single_picture_is(album, boxed):
    number, (first, second) = len(KNOWN), NEW[0][1]
    ok(use(album, boxed["model_id"]))

    answer = album.refine(album.search(first, cutoff=False), second, cutoff=False, limit=30, patches=True)

    [marks] = [hit["patches"] for hit in answer["hits"] if hit["id"] == str(number)]
    for turn, name in enumerate((first, second), 1):
        marked, alone = next(mark for mark in marks if mark["turns"] == [turn]), best(album, name, number)
        assert (marked["box"], marked["label"]) == (pytest.approx(alone["box"], abs=0.01), alone["label"])


def test_a_model_is_refused_by_an_index_with_another_encoder(stack, album, boxed):
    manifest = stack.data / "trained" / boxed["model_id"] / "manifest.json"
    own = manifest.read_text()
    encoder = ok(stack.client.get(f"/models/{boxed['model_id']}"))["encoders"]["picture"]
    manifest.write_text(own.replace(encoder["fingerprint"], "other-weights"))
    try:
        response = use(album, boxed["model_id"])
    finally:
        manifest.write_text(own)

    assert refusal(response) == (400, "invalid_model")
    assert f"trained on the picture model `{Settings().picture_model}`" in response.json()["message"]


@pytest.fixture(scope="module")
def clicked(stack, album):
    """The album, once a visitor has clicked every known scene for the things that it shows."""
    ok(use(album, None))
    for name in THINGS:
        answer = album.search(name, cutoff=False, limit=30)
        click = {"session_id": answer["session_id"], "query_id": answer["query_id"], "action_name": "click"}
        showing = [str(number) for number, (_, boxes) in enumerate(KNOWN) if name in boxes]
        clicks = [click | {"event_id": name + id, "object_id": id} for id in showing]
        ok(stack.client.post(f"{album.path}/events", json=clicks))
    return album


def test_clicks_alone_teach_where_a_new_word_points(clicked):
    ok(use(clicked, None))
    untrained = sum(fits(patch, box) for _, box, patch in on_new_scenes(clicked))

    result = train(clicked)
    ok(use(clicked, result["model_id"]))

    assert result["metric"] == "presence AUC" and result["after"] > result["before"]
    assert sum(fits(patch, box) for _, box, patch in on_new_scenes(clicked)) > untrained


def test_clicks_do_not_undo_what_boxes_have_taught(clicked, boxed):
    ok(use(clicked, boxed["model_id"]))
    before = [(patch["box"], patch["label"]) for *_, patch in on_new_scenes(clicked)]

    ok(use(clicked, train(clicked, epochs=1)["model_id"]))

    assert [(patch["box"], patch["label"]) for *_, patch in on_new_scenes(clicked)] == before


def test_an_index_without_pictures_cannot_teach(index):
    index.add([{"id": n, "text": f"kettle {n}"} for n in range(25)])
    examples = [{"turns": ["kettle"], "object_id": n} for n in range(25)]

    task = index.finished(index.post("train", model="patches", examples=examples))

    assert task["error"]["code"] == "invalid_examples"
    assert "learns from pictures" in task["error"]["message"]
