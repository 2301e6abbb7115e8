"""What is measured of a text, on numbers and on the real stack."""

from dataclasses import replace

import numpy as np
import pytest

from forage.catalog import IndexSettings
from forage.features import FEATURES
from forage_retrieval.features.judge import prose_of, sentences_of
from forage_retrieval.features.readability import coherence, entropy, flesch_kincaid, syllables, word_rarity
from forage_retrieval.writing.drafts import Draft
from tests.api import ids, ok

EASY = "The sun is a star. It is big and hot. The sun gives us light. We play in the sun all day."
HARD = (
    "Stellar nucleosynthesis within the solar interior proceeds predominantly through proton fusion, whose "
    "radiative output diffuses stochastically towards the convective envelope and the photosphere."
)
GLAD, GRIM = (
    "What a lovely day we had at the beach!",
    "The flood drowned dozens and left the village in ruins.",
)
PLAIN = "The bus stops at the corner of the road."


def features(index, id):
    return ok(index.get(id))["features"]


def test_syllables_are_counted_as_spoken():
    counts = {
        "the": 1,
        "make": 1,
        "jumped": 1,
        "whale": 1,
        "table": 2,
        "wanted": 2,
        "boxes": 2,
        "banana": 3,
        "café": 2,
    }
    assert {word: syllables(word) for word in counts} == counts


def test_the_formulas_on_numbers():
    assert flesch_kincaid([["the", "cat", "sat"], ["banana"]]) == pytest.approx(0.39 * 2 + 11.8 * 1.5 - 15.59)
    assert entropy(list("abcd") * 100) == pytest.approx(2)
    assert coherence([["the", "cats", "sleep"], ["cats", "purr"], ["the", "end"]]) == pytest.approx(0.25)
    assert word_rarity(["the", "cat", "cat's", "quark"], {"the": 0.1, "cat": 1e-3}) == pytest.approx(5)


def test_wrapped_lines_and_titles_of_people_end_no_sentence():
    text = "Mr. Smith 😀 went\r\nhome. He slept.\n\n# Notes\n- one\n- two"
    assert sentences_of(text) == ["Mr. Smith 😀 went home.", "He slept.", "# Notes", "- one", "- two"]


def test_labels_prices_and_links_are_not_prose():
    assert prose_of({"colour": "red", "text": EASY, "price": "12.50", "url": "https://example.com/a"}) == EASY


def test_features_tell_easy_from_hard_and_glad_from_grim(index):
    index.add([{"id": n, "text": text} for n, text in enumerate([EASY, HARD, GLAD, GRIM, PLAIN])])
    easy, hard, glad, grim, plain = (features(index, str(n)) for n in range(5))
    assert tuple(easy) == FEATURES
    assert None not in easy.values()
    assert easy["understandability"] > 0.8 > 0.2 > hard["understandability"]
    assert glad["valence"] > 0.4 > -0.4 > grim["valence"]
    assert abs(plain["valence"]) < 0.3


def test_features_are_null_only_for_what_cannot_be_judged(index):
    texts = {"my": "မြန်မာနိုင်ငံသတင်း", "dots": "...", "number": "42", "word": "Yes", "long": "very good " * 5000}
    index.add([{"id": id, "text": text} for id, text in texts.items()] + [{"id": "bare"}])
    unjudged = {id for id in [*texts, "bare"] if features(index, id)["valence"] is None}
    assert unjudged == {"my", "bare"}
    assert set(features(index, "my").values()) == {None}


def test_an_index_in_another_language_is_not_judged_as_english(index):
    index.configure(language="de")
    index.add([{"id": "1", "text": "Die Sonne ist ein Stern."}])
    assert features(index, "1")["understandability"] is None


@pytest.mark.parametrize("field", ["understandability", "features.understandability"])
def test_features_filter_and_sort(index, field):
    index.configure(displayed_fields=["text"])
    index.add([{"id": "easy", "text": EASY}, {"id": "hard", "text": HARD}, {"id": "my", "text": "နေ"}])
    key = index.key()
    assert ids(index.search(key=key, filter=f"{field} > 0.5")) == ["easy"]
    assert ids(index.search(key=key, filter=f"NOT {field} EXISTS")) == ["my"]
    assert ids(index.search(key=key, sort=[f"{field}:asc"])) == ["hard", "easy", "my"]
    assert ids(index.search("sun", sort=[f"{field}:desc"], cutoff=False)) == ["easy", "hard", "my"]
    assert index.delete(filter=f"{field} < 0.5")["result"] == {"deleted": 1}


def test_a_field_of_the_same_name_stays_the_users(index):
    index.add([{"id": "song", "text": GRIM, "valence": 0.9}, {"id": "unrated", "text": GLAD}])
    assert ids(index.search(filter="valence > 0")) == ["song"]
    assert ids(index.search(filter="features.valence > 0")) == ["unrated"]


def test_a_new_price_keeps_the_stored_features_and_a_new_text_does_not():
    def draft(old=None, **fields):
        return Draft("1", fields, None, old, IndexSettings())

    stored = replace(draft(text=GLAD, price="5").record(9, [np.ones(4)], None), features={"valence": 0.123})
    assert draft(stored, text=GLAD, price="6").kept_features == {"valence": 0.123}
    assert draft(stored, text=GRIM, price="5").kept_features == {}


def test_features_follow_the_text_and_outlast_a_price(index):
    index.add([{"id": "1", "text": GLAD, "price": 5}, {"id": "fresh", "text": GRIM}])
    before = features(index, "1")
    assert features(index.merge([{"id": "1", "price": 6}]), "1") == before
    assert ids(index.search(filter="valence > 0")) == ["1"]
    assert features(index.merge([{"id": "1", "text": GRIM}]), "1") == features(index, "fresh")
