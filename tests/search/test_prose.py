from itertools import pairwise

from forage_retrieval.writing.drafts import MAX_CHARACTERS
from forage_retrieval.writing.prose import passages_of
from tests.samples import report

REMARK = "Flames gutted the east wing."


def readings(**texts):
    return [passage.reading for passage in passages_of(texts)]


def test_a_title_heads_each_passage_of_an_abstract():
    found = readings(title="Minutes", text=report()[:1500] + REMARK)
    assert len(found) > 1
    assert all(reading.startswith("Minutes ") and len(reading) > 400 for reading in found)


def test_in_a_long_text_a_remark_and_the_title_stand_alone():
    found = readings(title="Minutes", text=report(REMARK, report()))
    assert {"Minutes", REMARK} < set(found)


def test_a_long_text_on_one_subject_costs_no_further_passages():
    assert len(readings(text=report())) <= len(report().split()) / 110


def test_a_book_is_covered_by_a_bounded_number_of_passages():
    book = " ".join(f"A{n:x}aaa b{n:x}bbb c{n:x}ccc." for n in range(190_000))[:MAX_CHARACTERS]
    passages = passages_of({"text": book})
    assert len(passages) <= len(book.split()) / 128 + 2 * 2000
    assert (passages[0].start, passages[-1].end) == (0, len(book))
    assert all(not book[before.end : after.start].strip() for before, after in pairwise(passages))
