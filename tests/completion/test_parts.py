"""The parts that need no server, on numbers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forage.hilbert import evidence
from forage.queries.imported import Batch, LoggedQuery
from forage.queries.typed import Entry, TypedQuery
from forage.text.dictionary import dictionary
from forage_completion.finishing import left_standing
from forage_completion.log import QueryLog
from forage_completion.phrases import Phrases
from forage_completion.ranking import ranked
from forage_completion.settings import CompletionSettings
from forage_completion.word_model import WordModel

DAY = 24 * 3600
COUNTS = st.dictionaries(st.text("abé天", min_size=1, max_size=4), st.integers(1, 5))


@settings(derandomize=True, deadline=None)
@given(COUNTS, COUNTS)
def test_a_table_does_not_depend_on_the_order_of_its_changes(first, second):
    table = Phrases().plus(first).plus(second)
    assert table.top("", 999) == Phrases().plus(second).plus(first).top("", 999)
    assert table.plus({text: -n for text, n in second.items()}).top("", 999) == first
    assert set(table.top("e", 999)) == {text for text in first | second if text.startswith("é")}


@pytest.mark.parametrize("prefix", ["", "1", "2", "19", "777"])
def test_the_shortcut_for_short_prefixes_is_exact(prefix):
    weights = np.random.default_rng(0).permutation(60_000) + 1
    # Nothing that begins with 2 is popular.
    counts = {str(n): weight / (1e6 if str(n)[0] == "2" else 1) for n, weight in enumerate(weights.tolist())}
    best = sorted((text for text in counts if text.startswith(prefix)), key=counts.get)[-10:]
    assert set(Phrases().plus(counts).top(prefix, 10)) == set(best)


def test_popularity_halves_in_thirty_days():
    batches = [
        Batch(0, [LoggedQuery("sledge", 100, None), LoggedQuery("sofa", 8, None)]),
        Batch(60 * DAY, [LoggedQuery("sandals", 30, None), LoggedQuery("sofa", 8, None)]),
    ]
    log = QueryLog().extended(batches, CompletionSettings().faded)
    assert log.queries.top("s", 3) == pytest.approx({"sledge": 25, "sandals": 30, "sofa": 10})


@pytest.mark.parametrize(
    ("searches", "standing"),
    [
        ("0 ann tes, 1 ann test str, 2 ann test string", {"test string"}),
        ("0 ann red kettel, 1 ann red kett, 2 ann red kettle", {"red kettle"}),
        ("0 ann kettle, 1 ann sofa", {"kettle", "sofa"}),
        ("0 ann kettle, 1 ann kettle", {"kettle"}),
        ("0 ann kettle, 30 ann kettle lid", {"kettle", "kettle lid"}),
        ("0 ann kettle, 1 bo kettle lid", {"kettle", "kettle lid"}),
        ("0 office 天, 1 office sofa, 2 office 天气", {"sofa", "天气"}),
        ("99 ann kettle, 101 ann kettle lid", set()),
    ],
)
def test_a_query_stands_unless_its_visitor_soon_edits_it(searches, standing):
    entries = [
        Entry(b"", float(at), TypedQuery("shop", "uid", "", visitor, q, True))
        for at, visitor, q in (search.split(" ", 2) for search in searches.split(", "))
    ]
    assert {query.q for query in left_standing(entries, until=100, seconds=10)} == standing


def test_a_phrase_that_fits_every_picture_is_no_evidence():
    fits = np.zeros((1000, 2), np.float32)
    fits[:, 0], fits[0, 1] = 5, 5
    vague, telling = fits[0] - evidence.habits(fits)
    assert vague == pytest.approx(0, abs=0.02)
    assert telling == pytest.approx(5 - np.log((np.exp(5) + 999 + 10 * np.exp(2.5025)) / 1010), abs=1e-3)


def test_a_phrase_gains_when_it_was_asked_of_similar_pictures():
    similarities = np.array([0.9, 0.9, 0, 0], np.float32)
    wanted = [np.array(pictures, np.intp) for pictures in ([0, 1], [], [2, 3])]
    assert evidence.from_neighbours(similarities, wanted) == pytest.approx(
        0.55 * np.log([1.5, 1, 0.5]), abs=1e-3
    )


@pytest.mark.parametrize(
    ("prefix", "best"),
    [
        ("trains to new y", "trains to new york"),
        ("flights to cincinn", "flights to cincinnati"),
        ("hotels in südbahn", "hotels in südbahnhof"),
        ("上海天气", "上海天气预报"),
    ],
)
def test_the_word_model_completes_what_no_query_began(prefix, best):
    cities = ["new york", "rome", "oslo", "nordbahnhof"]
    queries = [f"{kind} {city}" for kind in ("flights to", "hotels in") for city in cities]
    model = WordModel([*queries, "yarn", "yellow yarn", "北京天气预报"])
    chances = model.complete(prefix, 10, dictionary("en"))
    assert max(chances, key=chances.get) == best
    assert sum(chances.values()) <= 1
    assert not any(text.count("hotels") > 1 or text.count("flights") > 1 for text in chances)


def test_a_rare_spelling_of_a_word_does_not_decide_what_follows_it():
    queries = [f"{place} cafe {wish}" for place in "abcde" for wish in ("menu", "hours")]
    chances = WordModel([*queries, "f café quente"]).complete("new cafe ", 3, dictionary("en"))
    assert chances["new cafe menu"] > chances.get("new cafe quente", 0)


def test_what_was_typed_goes_first_however_popular_the_rest():
    weights = {"cafe": 60_000, "café": 50_000, "café au lait": 1}
    assert ranked(weights, {}, "café", 1)[0][0] == "café au lait"
