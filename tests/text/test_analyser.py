import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from forage.errors import ForageError
from forage.text.analyser import Analyser
from forage.text.languages import LANGUAGES
from forage.text.memo import Memo


def finds(query, document, language="en"):
    analyser = Analyser(language)
    words = analyser.query(query).words
    return bool(words) and words <= set(analyser.terms(document))


@pytest.mark.parametrize(
    ("language", "query", "document"),
    [
        ("en", "red dress", "Red DRESSES"),
        ("en", "resume", "Résumés"),
        ("en", "café", "cafe\u0301"),
        ("en", "lodz", "Łódź"),
        ("en", "strasse", "Straße"),
        ("en", "office", "oﬃce"),
        ("en", "information", "infor\u00admation"),
        ("en", "dog", "the dog’s bowl"),
        ("en", "usa", "made in the U.S.A."),
        ("en", "email", "an e-mail"),
        ("en", "beach", "summer_beach.jpg"),
        ("en", "1000", "1,000 miles"),
        ("en", "10mg", "10 mg"),
        ("en", "68", "၆၈ ခု"),
        ("en", "🍕", "pizza🍕night"),
        ("fr", "avions", "l’avion"),
        ("fr", "generalement", "généralement"),
        ("de", "Haus", "Häuser"),
        ("es", "canción", "canciones"),
        ("tr", "istanbul", "İSTANBUL"),
        ("ru", "ёлка", "Елки"),
        ("ru", "phone", "новые phones"),
        ("el", "οδος", "ΟΔΌΣ"),
        ("en", "كتاب", "كِتَاب"),
        ("en", "שלום", "שָׁלוֹם"),
        ("en", "ガス", "ｶﾞｽ"),
        ("en", "iphone", "新しいiPhoneを買う"),
        ("en", "서울", "서울에서"),
    ],
)
def test_other_forms_of_a_word_are_found(language, query, document):
    assert finds(query, document, language)


@pytest.mark.parametrize(
    ("one", "other"), [("कम", "काम"), ("ป่า", "ป้า"), ("か", "が"), ("мой", "мои"), ("က", "ကာ"), ("3.5", "35")]
)
def test_marks_that_make_another_word_are_kept(one, other):
    assert not finds(one, other)
    assert not finds(other, one)


def test_case_does_not_change_a_query():
    analyser = Analyser()
    assert analyser.query("Red Dress, Vitamin A, AB-1001") == analyser.query("red dress, vitamin a, ab-1001")


def test_stop_words_are_not_asked_for():
    query = Analyser().query("the history of kettles")
    assert query.words == {"histori", "kettl"}
    assert "the" not in query.weights


@pytest.mark.parametrize("title", ["The Who", "To be or not to be", "It", "ကို"])
def test_a_title_of_stop_words_is_found(title):
    assert finds(title.lower(), title)


def test_vitamin_a_is_told_from_the_article():
    analyser = Analyser()
    asked = set(analyser.query("vitamin a").weights)
    assert asked & set(analyser.terms("Vitamin A, a guide")) > asked & set(
        analyser.terms("Vitamin C, a guide")
    )


@pytest.mark.parametrize(
    "query", ["AB-1001", "ab1001", "ab_1001", "AB 1001", "1001", "ＡＢ－１００１", "AB‑1001"]
)
@pytest.mark.parametrize("document", ["Kettle (AB-1001).", "AB1001", "AB-1001-XL", "AB-1001/AB-1003"])
def test_a_code_is_found_however_it_is_written(query, document):
    assert finds(query, document)
    assert not finds(query, document.replace("1001", "1002"))


@pytest.mark.parametrize(
    "text", ["AB-1001", "WH-1000XM5", "B07XJ8C8F5", "x200", "AB-12", "978-0-13-468599-1"]
)
def test_a_code_is_one_whole_term(text):
    assert Analyser().query(f"buy {text} now").codes == {text.lower().replace("-", "")}


@pytest.mark.parametrize(
    "text",
    [
        *["well-known", "10-year-old", "covid-19", "mp3", "top-100"],
        *["1001", "3rd", "1990s", "mid-1990s", "500ml", "2.5mg", "1914-1918", "2020-01-05"],
    ],
)
def test_ordinary_words_and_numbers_are_not_codes(text):
    assert not Analyser().query(text).codes


@pytest.mark.parametrize("text", ["", "  \n", "?!...", "\u200b\ud800"])
def test_text_without_words_has_no_terms(text):
    assert Analyser().terms(text) == []
    assert Analyser().query(text).weights == {}


def test_half_a_surrogate_pair_is_not_part_of_a_word():
    assert all(term.encode() for term in Analyser().terms("kettle\ud800ﾞ"))


def test_every_language_finds_its_own_text():
    assert all(finds("Kettles дома", "kettles дома", language) for language in LANGUAGES)


def test_an_unknown_language_is_named():
    with pytest.raises(ForageError, match="`language` is 'english'"):
        Analyser("english")


def test_the_languages_are_listed_without_loading_icu():
    check = "import sys, forage.text.languages; assert 'icu' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_threads_can_share_an_analyser():
    texts = [f"Running{n} café's ျမန္မာ 北京{n} ประเทศไทย AB-{n}" * 5 for n in range(200)]
    expected = list(map(Analyser().tokens, texts))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Analyser().tokens, texts)) == expected


def test_the_word_cache_is_bounded():
    memo = Memo(str.upper, capacity=10)
    keys = [*(f"word{n}" for n in range(25)), "long" * 100]
    assert [memo[key] for key in keys] == [key.upper() for key in keys]
    assert 0 < len(memo) <= 10
    assert keys[-1] not in memo
