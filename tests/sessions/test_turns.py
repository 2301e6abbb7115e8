from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.api import Index, bearer, encoded, ids, ok, refusal
from tests.samples import collage, photo, photos, report, shape, shop

FILLERS = [
    "a report",
    "the committee",
    "a budget",
    "staffing",
    "parking",
    "a lease",
    "an audit",
    "holidays",
    "meetings",
]


@pytest.fixture(scope="module")
def goods(stack):
    with Index(stack.client) as index:
        yield index.add(shop())


@pytest.fixture(scope="module")
def pairs(stack):
    scenes = [
        ("cat", "coffee"),
        ("cat", "rocket"),
        ("cat", "motorcycle"),
        ("coins", "coffee"),
        ("coins", "rocket"),
    ]
    with Index(stack.client) as index:
        yield index.add(
            [{"id": "+".join(names), "image": encoded(collage(*names), "JPEG")} for names in scenes]
        )


@pytest.fixture(scope="module")
def shapes(stack):
    kinds = [
        (kind, colour) for kind in ("circle", "triangle", "square") for colour in ("red", "blue", "green")
    ]
    with Index(stack.client) as index:
        yield index.add(
            [{"id": f"{c} {k}", "kind": k, "image": encoded(shape(k, c))} for k, c in kinds] + photos()
        )


def session(index, answer):
    return ok(index.client.get(f"/sessions/{answer['session_id']}"))


def test_a_second_turn_narrows_a_text_search(goods):
    answer = goods.refine(goods.search("kettle"), "green")
    assert ids(answer)[0] == "k2"
    assert sorted(ids(answer)[:3]) == ["k0", "k1", "k2"]


def test_without_refine_a_new_need_begins(goods):
    answer = goods.search("tent", session_id=goods.search("kettle")["session_id"])
    assert ids(answer) == ids(goods.search("tent"))
    assert [turn["q"] for turn in session(goods, answer)["turns"]] == ["tent"]


@pytest.mark.parametrize(("second", "wanted"), [("a rocket", "cat+rocket"), ("a cup", "cat+coffee")])
def test_each_turn_finds_its_own_part_of_a_picture(pairs, second, wanted):
    assert ids(pairs.refine(pairs.search("a cat"), second))[0] == wanted


def test_a_turn_can_be_taken_back(goods):
    first = goods.search("kettle")
    goods.refine(goods.refine(first, "green"), "blue")
    answer = goods.search(session_id=first["session_id"], drop_turn=2)
    assert answer["hits"] == goods.refine(goods.search("kettle"), "blue")["hits"]
    assert [turn["number"] for turn in session(goods, first)["turns"]] == [1, 3]


def test_what_is_ruled_out_sinks(goods, pairs):
    assert ids(goods.refine(goods.search("red kettle"), "not red"))[-1] == "k0"
    for answer in (pairs.refine(pairs.search("a cat"), "no rockets"), pairs.search("a cat without a rocket")):
        assert sorted(ids(answer)[:2]) == ["cat+coffee", "cat+motorcycle"]


@pytest.mark.parametrize(
    ("tenth", "wanted"), [("a dog that bit someone", "dog"), ("a blaze in the building", "fire")]
)
def test_a_tenth_turn_counts_and_finds_the_end_of_a_long_text(index, tenth, wanted):
    endings = {
        "dog": "A terrier sank its teeth into the postman.",
        "fire": "Flames gutted the east wing.",
        "none": "",
    }
    index.add([{"id": id, "text": report(ending)} for id, ending in endings.items()])
    answer = index.search(FILLERS[0])
    for q in FILLERS[1:]:
        index.refine(answer, q)
    [best, *_] = index.refine(answer, tenth, patches=True)["hits"]
    assert best["id"] == wanted
    assert any(endings[wanted] in patch["text"] for patch in best["patches"] if 10 in patch["turns"])


@pytest.mark.parametrize(
    ("tenth", "wanted"), [("a rocket", "cat+rocket"), ("a motorcycle", "cat+motorcycle")]
)
def test_a_tenth_turn_counts_for_pictures(pairs, tenth, wanted):
    answer = pairs.search("a cat")
    for q in [
        "fur",
        "whiskers",
        "a pet",
        "green eyes",
        "a pink nose",
        "a tabby",
        "stripes",
        "an animal's face",
    ]:
        pairs.refine(answer, q)
    assert ids(pairs.refine(answer, tenth))[0] == wanted


def test_text_changes_an_example_and_keeps_the_rest(shapes):
    assert ids(shapes.search("in blue", like="red triangle"))[0] == "blue triangle"
    assert ids(shapes.search("in green", image=encoded(shape("circle", "red"))))[0] == "green circle"
    assert ids(shapes.search("a circle", like="red triangle"))[0] == "red circle"


def test_later_turns_refine_an_example(shapes):
    first = shapes.search(like="red square")
    answer = shapes.refine(first, "not blue")
    assert ids(answer).index("green square") < [*ids(answer), "blue square"].index("blue square")
    assert ids(shapes.refine(first, "in green"))[0] == "green square"
    assert "red square" not in ids(shapes.refine(first, cutoff=False, limit=50))


@pytest.mark.parametrize(("box", "wanted"), [([0, 0, 0.5, 1], "cat"), ([0.5, 0, 1, 1], "coffee")])
def test_a_region_of_an_example_can_be_the_query(shapes, pairs, box, wanted):
    assert ids(shapes.search(image=encoded(collage("cat", "coffee")), box=box))[0] == wanted
    assert wanted in ids(pairs.search(like="cat+coffee", box=box))[0]


def test_filters_bind_every_turn(shapes):
    key = shapes.key(filter="kind = circle")
    answer = shapes.refine(shapes.search("a triangle", key), "blue", key=key, cutoff=False)
    assert sorted(ids(answer)) == ["blue circle", "green circle", "red circle"]
    assert ids(shapes.refine(answer, key=key, filter="id != 'blue circle'", cutoff=False, limit=1)) != [
        "blue circle"
    ]


def test_the_parts_of_a_score_add_up_by_signal_and_by_turn(index):
    index.add([{"id": "1", "title": "tabby cat", "image": encoded(photo("cat"))}, *photos(), *shop()])
    answer = index.refine(index.refine(index.search("cat"), "green eyes"), "no rockets", explain=True)
    for hit in answer["hits"]:
        for by in ("signals", "turns"):
            assert sum(hit["explain"][by].values()) == pytest.approx(hit["score"], abs=1e-4)
    best = answer["hits"][0]["explain"]
    assert all(best["signals"][signal] > 0 for signal in ("words", "text", "picture", "patches"))
    assert best["turns"]["1"] > 0 < best["turns"]["2"]
    assert "explain" not in index.search("cat")["hits"][0]


def test_a_session_shows_how_settled_its_need_is(goods):
    answer = goods.search("kettle")
    assert session(goods, answer)["state"] == {
        "vectors": [{"turns": [1], "weight": 1, "phrase": "kettle", "unwanted": False, "example": False}],
        "entropy": 0,
        "settled": 1,
    }
    focused = session(goods, goods.refine(answer, "electric kettle"))
    scattered = session(goods, goods.refine(goods.search("kettle"), "medieval poetry"))
    assert 0 < focused["state"]["entropy"] < scattered["state"]["entropy"] <= 1
    assert [turn["weight"] for turn in scattered["turns"]] == [0.5, 0.5]


def test_turns_sent_at_once_are_all_kept_up_to_the_limit(goods):
    answer = goods.search("kettle")

    def refine(n):
        return goods.post("search", q=f"word{n}", session_id=answer["session_id"], refine=True)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(refine, range(40)))
    kept = {f"word{n}" for n, response in enumerate(answers) if response.is_success}
    assert len(kept) == 31
    assert {turn["q"] for turn in session(goods, answer)["turns"]} == {"kettle", *kept}
    assert {refusal(response) for response in answers if not response.is_success} == {(400, "too_many_turns")}


def test_an_unknown_or_foreign_session_is_not_found(goods, shapes):
    owner, stranger = goods.key(), goods.key()
    id = goods.search("kettle", owner)["session_id"]
    for answer in (
        goods.post("search", session_id="0" * 32),
        goods.post("search", stranger, session_id=id, refine=True),
        shapes.post("search", session_id=goods.search("kettle")["session_id"]),
        goods.client.get(f"/sessions/{id}", headers=bearer(stranger)),
        goods.client.delete(f"/sessions/{id}", headers=bearer(stranger)),
    ):
        assert refusal(answer) == (404, "session_not_found")
    assert goods.client.get(f"/sessions/{id}", headers=bearer(owner)).is_success


@pytest.mark.parametrize("refine", [True, False])
@pytest.mark.parametrize(
    "bad", [{"image": "AAAA"}, {"like": "unknown"}, {"filter": "price <"}, {"drop_turn": 5}]
)
def test_a_bad_turn_leaves_the_state_as_it_was(goods, bad, refine):
    answer = goods.search("kettle")
    before = session(goods, answer)
    assert goods.post(
        "search", q="red", session_id=answer["session_id"], refine=refine, **bad
    ).is_client_error
    assert session(goods, answer) == before


def test_one_phrase_on_a_text_index_is_a_settled_need(goods):
    assert session(goods, goods.search("kettle without a cord"))["state"]["entropy"] == 0


def test_a_session_ends_with_its_index(index):
    id = index.add([{"id": "1", "title": "kettle"}]).search("kettle")["session_id"]
    ok(index.client.delete(index.path))
    assert refusal(index.client.get(f"/sessions/{id}")) == (404, "session_not_found")
