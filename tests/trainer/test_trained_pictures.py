"""A composer and a session model, trained on what an index holds and then searched with."""

from itertools import product

import pytest

from tests.api import Index, encoded, ids, ok
from tests.feedback.behaving import event, send
from tests.samples import shape

KINDS = ["circle", "triangle", "square", "hexagon"]
GROUNDS = ["white", "black", "grey"]
# The shop's own names for its colours, which mislead the picture model.
FINISHES = {"ocean": "red", "lemon": "blue", "cherry": "green", "forest": "yellow"}
GOODS = list(product(KINDS, GROUNDS, FINISHES))
EXAMPLE = "circle/white/ocean"


@pytest.fixture(scope="module")
def shop(stack):
    documents = [
        {
            "id": f"{kind}/{ground}/{finish}",
            "title": f"{kind} on {ground}",
            "finish": finish,
            "image": encoded(shape(kind, FINISHES[finish], ground)),
        }
        for kind, ground, finish in GOODS
    ]
    with Index(stack.client) as index:
        index.configure(text_fields=["title"])
        index.add(documents)
        log = [{"q": f"{one['finish']} finish", "object_id": one["id"]} for one in documents]
        index.finished(index.client.post(f"{index.path}/queries", json=log))
        yield index


def train(index, role, **options):
    return index.finished(index.post("train", model=role, **options))


@pytest.fixture(scope="module")
def results(shop):
    """No examples are sent: the composer's come from `finish`, and the turns from the log and the titles."""
    tasks = {role: train(shop, role, epochs=15) for role in ("composer", "session")}
    assert all(task["status"] == "succeeded" for task in tasks.values()), tasks
    return {role: task["result"] for role, task in tasks.items()}


@pytest.fixture
def untrained(shop, results):
    """Calls a function while the index has its defaults."""

    def call(function):
        ok(shop.client.patch(shop.path, json={"models": dict.fromkeys(results)}))
        try:
            return function()
        finally:
            ok(shop.client.patch(shop.path, json={"models": {r: results[r]["model_id"] for r in results}}))

    return call


def ask(shop, role, good=("circle", "white", "lemon"), **body):
    kind, ground, finish = good
    body = {"typos": False, **body}
    if role == "composer":
        other = next(name for name in FINISHES if name != finish)
        return shop.search(f"in {finish}", like=f"{kind}/{ground}/{other}", **body)
    answer = shop.refine(shop.search(f"{finish} finish", typos=False), ground, limit=0)
    return shop.refine(answer, kind, **body)


def scores(answer):
    return [(hit["id"], hit["score"]) for hit in answer["hits"]]


each_role = pytest.mark.parametrize("role", ["composer", "session"])


@each_role
def test_it_learns_the_shops_own_words_and_is_served_at_once(shop, results, untrained, role):
    def found():
        return sum(ids(ask(shop, role, good))[:1] == ["/".join(good)] for good in GOODS[::3])

    assert results[role]["promoted"]
    assert found() >= untrained(found) + 5


@each_role
def test_it_changes_the_order_and_not_the_matches(shop, untrained, role):
    def matches():
        answer = ask(shop, role, limit=50, facets=["finish"])
        return set(ids(answer)), answer["total"], answer["facets"]

    assert matches() == untrained(matches)


@each_role
def test_explanations_name_it_and_sum_to_the_score(shop, results, role):
    hits = ask(shop, role, explain=True)["hits"]
    assert any(hit["explain"]["signals"][role] for hit in hits)
    for hit in hits:
        assert sum(hit["explain"]["signals"].values()) == pytest.approx(hit["score"], abs=1e-4)
        assert sum(hit["explain"]["turns"].values()) == pytest.approx(hit["score"], abs=1e-4)


@each_role
def test_filters_bind_down_to_one_picture_or_none(shop, results, role):
    one = 'finish = cherry AND title = "circle on white"'
    assert ids(ask(shop, role, filter=one, cutoff=False)) == ["circle/white/cherry"]
    assert ids(ask(shop, role, filter="finish = none", cutoff=False)) == []


@each_role
def test_pages_join_up(shop, results, role):
    first = ask(shop, role, limit=3, cutoff=False)
    rest = shop.search(query_id=first["query_id"], offset=3, limit=9)
    assert ids(first) + ids(rest) == ids(ask(shop, role, limit=12, cutoff=False))


@each_role
def test_ruling_out_lowers_and_can_be_taken_back(shop, results, role):
    answer = ask(shop, role, cutoff=False)
    assert not ids(shop.refine(answer, "no circle", cutoff=False))[0].startswith("circle")
    last = ok(shop.client.get(f"/sessions/{answer['session_id']}"))["turns"][-1]["number"]
    assert scores(shop.search(session_id=answer["session_id"], drop_turn=last, cutoff=False)) == scores(
        answer
    )


@each_role
def test_a_click_raises_its_picture(shop, results, role):
    answer = ask(shop, role, cutoff=False, user_id="ann")
    clicked = ids(answer)[4]
    send(shop, event(answer, clicked, "bookmark"))
    raised = ids(shop.refine(answer, cutoff=False))[:4]
    ok(shop.client.delete(f"{shop.path}/users/ann"))  # or a later training would learn from her
    assert clicked in raised


def test_an_uploaded_example_is_changed_like_a_stored_one(shop, results):
    # One title for all, so that the stored example's text tells none apart.
    body = {"filter": 'title = "circle on white" AND finish != ocean', "typos": False, "explain": True}
    uploaded = shop.search("in lemon", image=encoded(shape("circle", "red")), **body)
    assert ids(uploaded) == ids(shop.search("in lemon", like=EXAMPLE, **body))
    assert any(hit["explain"]["signals"]["composer"] for hit in uploaded["hits"])


def test_a_need_of_more_turns_than_state_vectors_is_ranked(shop, results):
    answer = ask(shop, "session")
    for phrase in ["round", "a plain ground", "flat", "a drawing", "one shape", "no text", "a disc"]:
        answer = shop.refine(answer, phrase, explain=True, cutoff=False)
    assert ids(answer)[0].startswith("circle/white")
    assert "session" in answer["hits"][0]["explain"]["signals"]


@pytest.mark.parametrize(
    "body",
    [
        {"q": "with stripes", "like": EXAMPLE},
        {"q": "in lemon", "like": EXAMPLE, "box": [0.2, 0.2, 0.8, 0.8]},
        {"like": EXAMPLE},
        {"q": "a red circle"},
    ],
    ids=["a strange phrase", "a region", "an example alone", "a phrase alone"],
)
def test_what_no_model_has_learnt_ranks_as_untrained(shop, untrained, body):
    def ranking():
        return scores(shop.search(**body, typos=False))

    assert ranking() == untrained(ranking)


def test_the_held_out_figures_are_those_of_real_searches(shop, results):
    """A second training meets the first as retrieval serves it, and its untrained start is the default."""
    first = results["composer"]
    second = train(shop, "composer", epochs=0)["result"]
    assert (second["before"], second["after"], second["promoted"]) == (first["after"], first["before"], False)


@each_role
def test_an_index_without_pictures_fails_the_task_with_the_cause(index, role):
    task = train(index.add([{"id": "1", "title": "kettle"}]), role)
    assert (task["status"], task["error"]["code"]) == ("failed", "invalid_examples")
    assert "learns from pictures" in task["error"]["message"]
