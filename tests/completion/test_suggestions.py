"""What to ask next, with nothing trained."""

import uuid

import numpy as np
import pytest

from forage_completion.suggesting.splitting import best_splits
from tests.api import Index, ids, ok, refusal
from tests.completion.keystrokes import block, import_log, suggested
from tests.samples import photos

KETTLES = [
    {
        "id": f"k{n}",
        "kind": "kettle",
        "colour": colour,
        "maker": maker,
        "owner": owner,
        "code": f"secret{n % 2}",
    }
    for n, (colour, maker, owner) in enumerate(
        [("red", "acme", "ann"), ("red", "acme", "ann"), ("blue", "acme", "ann"), ("blue", "acme", "ann")]
        + [("red", "zenith", "bob"), ("green", "zenith", "bob")] * 2
    )
]
SOFAS = [
    {"id": f"s{n}", "kind": "sofa", "colour": ["beige", "grey"][n % 2], "owner": "ann"} for n in range(20)
]


@pytest.fixture(scope="module")
def shop(stack):
    with Index(stack.client) as index:
        index.configure(
            text_fields=["kind", "colour", "maker", "code"], displayed_fields=["kind", "colour", "maker"]
        )
        yield index.add(KETTLES + SOFAS)


def test_a_list_covers_every_side_before_it_repeats_one():
    fits = np.array([[1, 1, 1, 1], [1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 0, 1]], np.float32)
    found = best_splits(["all", "half", "same half", "last"], fits, np.ones(4), np.full(4, 0.25), 9)
    assert [one.text for one in found] == ["half", "last", "same half"]
    assert [one[1:] for one in found[:2]] == [(0.5, 1), (0.25, 2)]


def test_suggestions_split_what_the_need_leaves(shop):
    answer = shop.search("kettle")
    assert set(suggested(shop, answer)) == {"red", "blue", "green", "acme", "zenith"}
    assert set(suggested(shop, shop.search("sofa"))) == {"beige", "grey"}
    assert {"kettle", "sofa"} & set(suggested(shop, None, limit=4))
    scores = [
        one["score"] for one in ok(shop.post("suggest", session_id=answer["session_id"]))["suggestions"]
    ]
    assert scores == sorted(scores, reverse=True) and scores[-1] > 0


def test_what_was_said_or_ruled_out_is_not_suggested(shop):
    answer = shop.refine(shop.refine(shop.search("kettles"), "Zenith"), "not red")
    assert {"kettle", "zenith", "red"}.isdisjoint(suggested(shop, answer))


def test_filters_and_hidden_hits_narrow_what_is_split(shop):
    answer = shop.search("kettle")
    assert set(suggested(shop, answer, filter="maker = zenith")) == {"red", "green"}
    hides = [
        {
            "event_id": uuid.uuid4().hex,
            "session_id": answer["session_id"],
            "object_id": id,
            "action_name": "hide",
        }
        for id in ("k2", "k3")
    ]
    ok(shop.client.post(f"{shop.path}/events", json=hides))
    assert "blue" not in suggested(shop, answer)


def test_a_key_gets_only_what_it_may_see(shop):
    key = shop.key(filter="owner = ann")
    assert set(suggested(shop, shop.search("kettle", key), key)) == {"red", "blue"}
    assert refusal(shop.post("suggest", key, filter="code = secret1")) == (403, "forbidden")
    foreign = shop.post("suggest", key, session_id=shop.search("kettle")["session_id"])
    assert refusal(foreign) == (404, "session_not_found")


def test_scraps_of_sentences_are_not_suggested(index):
    method = (
        "Stir two spoons of {} into 350 g of water, and leave the bowl covered in a warm place overnight."
    )
    index.add(
        [{"id": n, "text": method.format(main) if n else "Water"} for n, main in enumerate(["", "flour"] * 2)]
    )
    phrases = suggested(index, index.search("water"), limit=100)
    assert "flour" in phrases and {"g", "two"}.isdisjoint(phrases)


def test_unspaced_scripts_are_split_too(index):
    index.add(
        [{"id": n, "text": text} for n, text in enumerate(["红色水壶", "红色水壶", "蓝色水壶", "蓝色水壶"])]
    )
    assert any("蓝色" in text for text in suggested(index, index.search("水壶"))[:2])
    assert suggested(index, index.search("潜水艇", filter="text = nothing"), filter="text = nothing") == []


def test_pictures_need_no_words_of_their_own_and_a_log_is_private(index):
    index.add([photo | {"owner": 1} for photo in photos()])
    phrases = suggested(index, None)
    assert {"a cat", "a motorcycle"} <= set(phrases)
    assert len({ids(index.search(phrase, cutoff=False))[0] for phrase in phrases[:5]}) >= 4

    import_log(index, {"a tabby kitten": 50, "a submarine": 50})
    assert "a tabby kitten" in suggested(index, None)
    assert "a submarine" not in suggested(index, None, limit=5)
    assert "a tabby kitten" not in suggested(index, None, index.key(filter="owner = 1"), limit=100)
    block(index, "kitten", "motorcycle")
    assert {"a tabby kitten", "a motorcycle"}.isdisjoint(suggested(index, None, limit=100))
