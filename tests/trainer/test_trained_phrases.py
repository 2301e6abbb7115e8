"""The completer and the suggester, trained through the API and served by the completion service."""

import uuid
from itertools import product

import numpy as np
import pytest
import torch

from forage.trained.character_model import CharacterModel
from forage_trainer.suggester.network import born
from tests.api import Index, encoded, ok
from tests.backup.keeping import backup_of, restore
from tests.completion.keystrokes import block, import_log, offered, suggested
from tests.samples import shape

KINDS = ["kettle", "ladder", "violin", "bucket", "hammock", "lantern", "saddle", "compass", "水壶", "ခွက်"]
MOODS = ["cheap", "cheerful", "used", "small", "large", "new", "old", "best", "wooden", "copper"]
ENDINGS = ["for sale", "to hire", "near me"]
LOG = {" ".join(words): 1 for words in product(MOODS, KINDS, ENDINGS) if words[:2] != ("wooden", "violin")}
# No encoder knows these, so only the examples can tell which is which.
NICKNAMES = {"red": "zib", "blue": "zog", "yellow": "zup"}


@pytest.fixture(scope="module")
def shop(stack):
    """Its completer was sent no examples. There are a log, titles, and one visitor's clicks."""
    goods = [
        {"id": n, "title": f"zorblax {KINDS[n % 10]} {MOODS[n // 10]}", "owner": n % 2} for n in range(100)
    ]
    with Index(stack.client) as index:
        import_log(index.add(goods), LOG)
        for n in range(10):
            answer = index.search("qwyjibo kettle", cutoff=False, typos=False)
            click = {name: answer[name] for name in ("session_id", "query_id")}
            click |= {
                "event_id": uuid.uuid4().hex,
                "action_name": "click",
                "object_id": answer["hits"][n]["id"],
            }
            ok(stack.client.post(f"{index.path}/events", json=[click]))
        index.manifest = index.train("completer", epochs=40)
        yield index


def test_a_completer_writes_queries_that_nobody_has_typed(shop):
    assert shop.manifest["promoted"]
    assert set(offered(shop, "wooden vio")[:3]) == {f"wooden violin {ending}" for ending in ENDINGS}
    assert "cheap 水壶 for sale" in offered(shop, "cheap 水")
    assert "cheap ခွက် for sale" in offered(shop, "cheap ခ")


@pytest.mark.parametrize(
    "prefix", ["", "wooden violin for sale", "cheap ketlte", "chéap k", "ñ", "old " * 50]
)
def test_any_prefix_is_answered_as_the_api_promises(shop, prefix):
    scores = [one["score"] for one in ok(shop.post("complete", prefix=prefix, limit=100))["completions"]]
    assert scores == sorted(scores, reverse=True) and sum(scores) <= 1.0001


def test_beam_search_gives_the_chances_of_what_it_writes(stack, shop):
    continuations = CharacterModel(stack.data / "trained" / shop.manifest["model_id"]).after("che", None)
    written = continuations.best(12)
    assert len(written) == 12 and all(text.startswith(("cheap ", "cheerful ")) for text in written)
    assert continuations.of(list(written)) == pytest.approx(list(written.values()), abs=1e-3)


def test_a_completer_writes_on_after_each_restore(shop):
    for _ in range(2):
        assert restore(shop.client, backup_of(shop), replace=True)["restored"]
        assert "wooden violin for sale" in offered(shop, "wooden vio")


def test_a_completer_gives_away_nothing(stack, shop):
    folder = stack.data / "trained" / shop.manifest["model_id"]
    assert not any(b"qwyjibo" in file.read_bytes() for file in folder.iterdir())
    assert "q" not in CharacterModel(folder).alphabet.characters

    key, prefixes = shop.key(filter="owner = 0"), ["", "wooden ", "zorblax "]
    filtered = [offered(shop, prefix, key, limit=100) for prefix in prefixes]
    shop.use(completer=None)
    assert filtered == [offered(shop, prefix, key, limit=100) for prefix in prefixes]
    shop.use(completer=shop.manifest["model_id"])

    block(shop, "to hire")
    assert not any("hire" in text for text in offered(shop, "wooden vio", limit=100))
    shop.delete(filter="owner EXISTS")
    assert offered(shop, "zorb") == []
    ok(stack.client.delete(f"{shop.path}/queries"))
    assert offered(shop, "wooden vio") == []


def test_a_picture_adapts_the_completer(index):
    goods = list(product(NICKNAMES, ["circle", "square", "triangle", "hexagon"]))
    index.add([{"id": f"{colour} {kind}", "image": encoded(shape(kind, colour))} for colour, kind in goods])
    examples = [
        {
            "turns": [f"{word} {NICKNAMES[colour]}" for word in ("a", "my", "one")][n:][:1],
            "object_id": f"{colour} {kind}",
        }
        for colour, kind in goods
        for n in range(3)
    ]
    manifest = index.train("completer", examples=examples, epochs=80)
    assert manifest["facts"]["perplexity"]["picture"] < manifest["facts"]["perplexity"]["noise"]
    for colour, nickname in NICKNAMES.items():
        assert (
            offered(index, "my z", image=encoded(shape("square", colour).rotate(20, fillcolor="white")))[0]
            == f"my {nickname}"
        )
    assert set(offered(index, "my z")) == {f"my {nickname}" for nickname in NICKNAMES.values()}


def test_the_critic_measures_by_borns_rule():
    states, axes = torch.randn(3, 8), torch.randn(2, 8)
    words, vectors = (torch.complex(*part.chunk(2, dim=-1)).numpy() for part in (states, axes))
    densities = [np.outer(word, word.conj()) for word in words]
    expected = [[np.trace(np.outer(v, v.conj()) @ rho).real for v in vectors] for rho in densities]
    assert born(states, axes).numpy() == pytest.approx(np.array(expected), rel=1e-3)


def test_a_suggester_learns_what_people_go_on_to_want(index):
    """Each kind comes in four finishes alike, and whoever looks for one wants it in walnut."""
    finishes, kinds = ["ash", "oak", "pine", "walnut"], KINDS[:8]
    goods = list(product(kinds, finishes, range(4)))
    index.add([{"id": f"{kind} {finish} {n}", "kind": kind, "finish": finish} for kind, finish, n in goods])
    examples = [{"turns": [kind], "object_id": f"{kind} walnut {n}"} for kind in kinds for n in range(4)]
    before = [suggested(index, index.search(kind)) for kind in kinds]
    assert any(texts[0] != "walnut" for texts in before)

    index.use(suggester=index.train("suggester", examples=examples, epochs=150)["model_id"])
    after = [suggested(index, index.search(kind)) for kind in kinds]
    assert [texts[0] for texts in after] == ["walnut"] * len(kinds)
    assert list(map(set, after)) == list(map(set, before))
    block(index, "walnut")
    assert "walnut" not in suggested(index, index.search("kettle"))
