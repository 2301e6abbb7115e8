"""`prefer`, and a user's own preferences, on the real stack."""

import json

import pytest

from tests.api import Index, ids, ok, refusal

TEXTS = {
    "easy": "A volcano is a hill with a hole on top. Hot rock comes out of the hole. Then it gets cold.",
    "hard": "A volcano constitutes a crustal rupture through which magmatic volatiles extrude.",
    "glad": "We loved our wonderful trip up the volcano, and the beautiful view was a delight.",
    "grim": "The volcano killed hundreds and destroyed the town in a horrible disaster.",
    "aside": "I love my cat. She is so good. We are happy.",
}


@pytest.fixture(scope="module")
def volcanoes(stack):
    with Index(stack.client) as index:
        yield index.add([{"id": id, "text": text} for id, text in TEXTS.items()])


@pytest.mark.parametrize(
    ("prefer", "first"),
    [
        ({"reading": "easy"}, "easy"),
        ({"reading": "hard"}, "hard"),
        ({"tone": "positive"}, "glad"),
        ({"tone": "negative"}, "grim"),
    ],
)
def test_a_preference_leads_and_never_lifts_what_is_off_topic(volcanoes, prefer, first):
    hits = volcanoes.search("volcano", prefer=prefer, cutoff=False, explain=True)["hits"]
    assert (hits[0]["id"], hits[-1]["id"]) == (first, "aside")
    assert "preference" in hits[0]["explain"]["signals"]
    assert "preference" not in hits[-1]["explain"]["signals"]


def test_the_command_takes_both_stages(stack, volcanoes):
    options = ["--rerank", "--tone", "negative", "--explain", "--json", "--index", volcanoes.name]
    hits = json.loads(stack.forage("search", "a volcano", *options).stdout)["hits"]
    expected = volcanoes.search("a volcano", rerank=True, prefer={"tone": "negative"}, explain=True)["hits"]
    assert hits == expected


def test_pages_keep_the_preference(volcanoes):
    body = {"prefer": {"reading": "hard", "tone": -0.5}, "rerank": True}
    first = volcanoes.search("a volcano", limit=1, **body)
    rest = volcanoes.search(query_id=first["query_id"], offset=1)
    assert ids(first) + ids(rest) == ids(volcanoes.search("a volcano", **body))


@pytest.mark.parametrize(
    "prefer", [{"reading": "simple"}, {"reading": 2}, {"reading": True}, {"reading": []}]
)
def test_a_bad_preference_is_told_what_would_be_right(volcanoes, prefer):
    response = volcanoes.post("search", q="volcano", prefer=prefer)
    assert refusal(response) == (400, "invalid_request")
    assert "prefer.reading" in response.json()["message"]
    assert "easy, hard" in response.json()["message"]


def test_a_users_clicks_set_their_own_weights_until_they_are_erased(index):
    topics = ["glacier", "desert", "river", "forest", "island", "volcano"]
    for style in ("easy", "hard"):
        index.add([{"id": f"{style}-{t}", "text": TEXTS[style].replace("volcano", t)} for t in topics])
    plain = ids(index.search("volcano"))
    other = plain[1].partition("-")[0]
    for topic in topics[:-1]:
        answer = index.search(topic, user_id="ann", limit=2)
        click = {"event_id": topic, "action_name": "click", "object_id": f"{other}-{topic}"}
        click |= {name: answer[name] for name in ("session_id", "query_id")}
        ok(index.client.post(f"{index.path}/events", json=[click]))

    def lifted(**body):
        hits = index.search("volcano", explain=True, **body)["hits"]
        return [hit["id"] for hit in hits if "preference" in hit["explain"]["signals"]]

    assert plain[1] in lifted(user_id="ann")
    assert ids(index.search("volcano", user_id="ann"))[0] == plain[1]
    assert lifted(user_id="bob") == lifted(user_id="ann", prefer={"reading": 0, "tone": 0}) == []
    ok(index.client.delete(f"{index.path}/users/ann"))
    assert lifted(user_id="ann") == []
