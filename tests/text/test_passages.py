import pytest

from forage_retrieval.passages import split


def passages(text, words):
    return [text[start:end] for start, end in split(text, words)]


def test_a_short_text_is_one_passage_and_a_blank_one_none():
    assert passages("Two sentences. Both short.", 100) == ["Two sentences. Both short."]
    assert split("", 100) == split(" \n ", 100) == []


@pytest.mark.parametrize("sentences", [12, 21, 31, 200])
def test_passages_are_even_and_end_with_a_sentence(sentences):
    parts = passages("This sentence, e.g. this one, has exactly ten short words. " * sentences, 100)
    assert all(part.endswith("words.") for part in parts)
    assert all(50 <= len(part.split()) <= 110 for part in parts)


def test_a_paragraph_end_beats_a_nearer_sentence_end():
    first, second = ("One two three four five. " * count for count in (14, 18))
    assert passages(f"{first}\n\n{second}", 100) == [first.strip(), second.strip()]


@pytest.mark.parametrize("sentence", ["今天北京的天气很好。", "မြန်မာနိုင်ငံသတင်းများကိုဖတ်သည်။", "ฉันรักประเทศไทยมาก "])
def test_unspaced_text_is_cut_at_its_own_sentence_ends(sentence):
    parts = passages(sentence * 200, 100)
    assert 8 <= len(parts) <= 20
    assert all(part.endswith(sentence.strip()) for part in parts)


@pytest.mark.parametrize("unit", ["x", "word ", "中", "😀"])
def test_text_with_no_punctuation_is_bounded(unit):
    assert max(map(len, passages(unit * 50_000, 100))) <= 1800
