import pytest

from forage.text.analyser import Analyser
from forage_retrieval.snippets import Snippet, snippet

ANALYSER = Analyser()
FILLER = "Nothing much happens along this quiet stretch of road. "


def cut(query, *texts):
    return snippet(texts, ANALYSER.query(query), ANALYSER)


def marked(result):
    return [result.text[start:end] for start, end in result.highlights]


def test_markup_stays_text():
    assert cut("shoe", "<b>red</b> shoe & sock") == Snippet("<b>red</b> shoe & sock", [(11, 15)])


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("run", "😀 Running, not brunch", ["Running"]),
        ("cafe", "a cafe\u0301 here", ["cafe\u0301"]),
        ("the shoe", "the shoe", ["shoe"]),
        ("the who", "The Who", ["The", "Who"]),
        ("vitamin a", "a lack of vitamin A", ["vitamin A"]),
        ("ab1001", "Kettle AB-1001 replaces AB-1000", ["AB-1001"]),
        ("AB-1001", "model AB 1001", ["AB", "1001"]),
    ],
)
def test_the_matching_words_are_highlighted(query, text, expected):
    assert marked(cut(query, text)) == expected


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        ("နိုင်ငံ", "မြန်မာနိုင်ငံသတင်း သွားနိုင်", "နိုင်ငံ"),
        ("ျမန္မာ", "မြန်မာနိုင်ငံသတင်း", "မြန်မာ"),
        ("နိုင်ငံ", "ျမန္မာႏိုင္ငံသတင္း", "ႏိုင္ငံ"),
        ("大学", "𠮷在北京大学学习", "大学"),
        ("图书", "国家图书馆", "图书"),
        ("猫", "我的小熊猫", "猫"),
        ("京都", "東京都に住む", "京都"),
        ("ประเทศ", "ประชาชนรักประเทศไทย", "ประเทศ"),
        ("ລາວ", "ປະເທດລາວງາມ", "ລາວ"),
        ("កម្ពុជា", "ប្រទេសកម្ពុជាស្អាត", "កម្ពុជា"),
    ],
)
def test_an_unspaced_word_is_found_and_highlighted_exactly(query, text, expected):
    assert ANALYSER.query(query).words <= set(ANALYSER.terms(text))
    assert marked(cut(query, text)) == [expected]


def test_the_window_that_covers_most_of_the_query_wins():
    text = "Kettle, kettle, kettle. " + FILLER * 10 + "The copper kettle sings. " + FILLER * 10
    result = cut("copper kettle", "Kettle", text)
    assert result.text.startswith("The copper kettle sings.")
    assert marked(result) == ["copper", "kettle"]
    assert 150 < len(result.text) < 230


def test_a_window_starts_and_ends_between_words():
    result = cut("kettle", "somewhere " * 60 + "kettle " + "elsewhere " * 60)
    assert set(result.text.split()) == {"somewhere", "kettle", "elsewhere"}


def test_with_no_match_the_longest_value_starts_the_snippet():
    result = cut("submarine", "Title", FILLER * 10)
    assert result.text.startswith(FILLER)
    assert result.highlights == []
    assert len(result.text) < 230


def test_no_texts_give_an_empty_snippet():
    assert cut("anything") == Snippet("", [])


@pytest.mark.parametrize(
    ("filler", "fact", "query"),
    [(FILLER, "Happy kettles.", "happy kettle"), ("今天天气很好。", "图书馆", "图书馆")],
)
def test_a_match_at_the_end_of_a_book_is_found(filler, fact, query):
    assert " ".join(marked(cut(query, filler * 30_000 + fact))) == fact.rstrip(".")
