"""What must hold for any text, however its scripts, marks and encodings are mixed."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from forage.text.analyser import Analyser
from forage_retrieval.passages import split
from forage_retrieval.snippets import snippet

ANALYSER = Analyser()
AWKWARD = [
    *" \n.-_'A7😀ßİﬁ½\u0301\u200b\u200d\u00ad\u202f\ud800𠮷ｶﾞ။၀",
    *["Running ", " A", "AB-1001", "👩‍👩‍👧", "ျမန္မာ", "ေက်ာင္း", "နိုင်ငံ", "北京", "ประเทศ", "ខ្មែរ", "서울"],
]
MYANMAR = st.characters(min_codepoint=0x1000, max_codepoint=0x109F)
texts = st.lists(st.sampled_from(AWKWARD) | MYANMAR | st.characters(), max_size=60).map("".join)
seeded = settings(derandomize=True, deadline=None, database=None, max_examples=200)


@seeded
@given(texts)
def test_tokens_are_the_terms_with_places_inside_the_text(text):
    tokens = ANALYSER.tokens(text)
    assert Counter(token.term for token in tokens) == Counter(ANALYSER.terms(text))
    assert all(token.term and 0 <= token.start < token.end <= len(text) for token in tokens)


@seeded
@given(texts, st.sampled_from([("Kettles", "kettl"), ("图书", "图书"), ("ေၾကာ္", "ကြော်")]), texts)
def test_a_word_keeps_its_exact_place_whatever_surrounds_it(before, word_and_term, after):
    word, term = word_and_term
    start = len(before) + 2
    assert (term, start, start + len(word)) in ANALYSER.tokens(f"{before}, {word}, {after}")


@seeded
@given(texts)
def test_a_text_holds_all_that_it_asks_for_as_a_query(text):
    query = ANALYSER.query(text)
    assert query.codes <= query.words <= set(query.weights)
    assert {word for word in query.words if " " not in word} <= set(ANALYSER.terms(text))


@seeded
@given(texts, st.integers(1, 40), texts)
def test_a_snippet_is_verbatim_and_its_highlights_are_in_order(text, repeats, query):
    text *= repeats
    result = snippet([text], ANALYSER.query(query), ANALYSER)
    edges = [edge for span in result.highlights for edge in span]
    assert result.text in text
    assert len(result.text) <= 260
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(result.text) for edge in edges)


@seeded
@given(texts, st.integers(1, 20), st.integers(1, 30))
def test_passages_cover_all_but_white_space_once(text, repeats, words):
    text *= repeats
    covered = "".join(text[start:end] for start, end in split(text, words))
    assert "".join(covered.split()) == "".join(text.split())
