"""One suite for every engine."""

import math
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from forage import filters
from forage.catalog import Contents
from forage.errors import ForageError
from forage.precedence import Precedence
from forage.v1.retrieval_pb2 import SortKey
from forage.vectors import unit
from forage_retrieval.ranking import order
from forage_retrieval.store.conditions import Among, HasKeyword, HasVector
from forage_retrieval.store.edge import Edge
from forage_retrieval.store.pictures import Part
from forage_retrieval.store.records import key_of
from forage_retrieval.store.stores import Stores
from tests.retrieval.goods import PICTURE, TEXT, TEXT_SPACE, Goods, entry
from tests.stack import eventually


def idf(holders, documents):
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def test_a_record_comes_back_as_it_was_stored(goods):
    stored = entry("ü/1", "red", [[1, 0], [0, 1]], [0.5, 0.25], title="<b>မြန်မာ</b>", big=2**63)
    goods.put(stored, entry("bare"))
    found, plain = goods.record("ü/1"), {"text_vectors": None, "picture_vector": None}
    assert replace(found, **plain) == replace(stored.record, **plain)
    assert (found.text_vectors.tolist(), found.picture_vector.tolist()) == ([[1, 0], [0, 1]], [0.5, 0.25])
    assert goods.record("bare") == entry("bare").record
    assert goods.record("unknown") is None
    assert list(goods.documents.vectors(map(key_of, ["ü/1", "bare"]), PICTURE)) == [key_of("ü/1")]


def test_a_replacement_leaves_nothing_of_the_old_document(goods):
    goods.put(entry("a", "red", [[1, 0]], [1, 0], colour="red"))
    goods.put(entry("a", size=3))
    assert goods.record("a") == entry("a", size=3).record
    assert goods.passing(filters.Exists("colour")) == goods.passing(HasVector(TEXT)) == ""
    assert goods.scored(goods.documents.bm25({"red": 1}, (), 10)) == {}


def test_filters(goods):
    goods.put(
        entry("a", picture=[1, 0], price=30, tags=["x", "y"], made={"in": "UK"}, on=True),
        entry("b", price="30.00", tags=["y"], day="2024-05-01"),
        entry("c", price=7.5, day="2023-01-01", **{'odd."name"[0]': "x"}),
        entry("d", price="ask"),
    )
    expected = {
        "price = 30": "ab",
        "price != 30": "cd",
        "price < 30": "c",
        "price >= 7.5 AND price <= 30": "abc",
        'price IN [7.5, "ask"]': "cd",
        'tags = "y" AND NOT tags = "x"': "b",
        'made.in = "UK" OR day > "2024-01-01"': "ab",
        "on = true": "a",
        "NOT tags EXISTS": "cd",
        'nowhere = "x" OR nowhere > 1': "",
        "NOT (" * (filters.MAX_DEPTH - 2) + "price = 30" + ")" * (filters.MAX_DEPTH - 2): "ab",
    }
    assert {source: goods.passing(filters.parse(source)) for source in expected} == expected
    assert goods.passing(filters.HasPicture()) == goods.passing(HasVector(PICTURE)) == "a"
    assert goods.passing(HasKeyword('odd."name"[0]', ["x"])) == "c"
    assert goods.passing(Among([key_of("a"), key_of("b")]), Among([key_of("a")], negated=True)) == "b"
    assert goods.documents.count([filters.parse("price = 30")]) == 2
    assert goods.documents.fields() == {"price", "tags", "made.in", "on", "day", 'odd."name"[0]'}


def test_an_empty_list_matches_nothing_and_never_everything(goods):
    goods.put(entry("a", "red", [[1, 0]], tag="x"))
    documents = goods.documents
    assert goods.passing(Among([])) == goods.passing(HasKeyword("tag", [])) == ""
    assert goods.passing(Among([], negated=True)) == "a"
    assert documents.records([]) == {} and documents.keys((), 0) == []
    assert goods.scored(documents.nearest(TEXT, np.float32([[1, 0]]), [Among([])], 0)) == {}
    assert goods.scored(documents.bm25({}, (), 10)) == {}
    goods.delete()
    assert goods.passing() == "a"


def test_facets_count_live_documents_that_pass(goods):
    goods.put(entry("a", tag=["x", "y", "x"]), entry("b", tag="y"), entry("c", tag="z"), entry("d", tag="y"))
    goods.delete("c")
    assert goods.documents.keyword_counts("tag", (), 10) == {"y": 3, "x": 1}
    assert goods.documents.keyword_counts("tag", (), 1) == {"y": 3}
    assert goods.documents.keyword_counts("tag", [Among([key_of("b")])], 10) == {"y": 1}
    assert goods.documents.keyword_counts("nowhere", (), 10) == {}


def test_a_large_store_counts_and_weighs_by_the_engines_tallies(tmp_path, monkeypatch):
    monkeypatch.setattr("forage_retrieval.store.edge._COUNTED_EXACTLY", 0)
    stores, rows = Stores(Edge(tmp_path, Precedence())), np.ones((1, 3000))
    goods = Goods(stores, TEXT_SPACE.model_copy(update={"width": 3000}))
    # Enough numbers for the engine to move them to a segment that it never changes.
    goods.put(*(entry(str(n), "common rare" if n < 10 else "common", rows) for n in range(1000)))
    goods.documents.shard.start_optimising()
    eventually(goods.documents.shard.finish_optimising)
    with goods.documents.shard.reading() as engine:
        assert engine.info().segments_count == 2
    goods.put(entry("0", "common rare", rows))
    goods.delete(*map(str, range(100, 1000)))

    common, rare = goods.documents.idf(["common", "rare"])
    assert goods.documents.size() == 100
    assert 0 < common < rare
    stores.close()


def test_a_filter_binds_the_nearest_of_an_optimised_store(tmp_path):
    stores, rows = Stores(Edge(tmp_path, Precedence())), np.random.default_rng(0).normal(size=(1000, 1, 3000))
    goods = Goods(stores, TEXT_SPACE.model_copy(update={"width": 3000}))
    goods.put(*(entry(str(n), rows=row, half=n % 2) for n, row in enumerate(rows)))
    goods.documents.shard.start_optimising()
    eventually(goods.documents.shard.finish_optimising)

    where = [filters.parse("half = 0"), Among([key_of("0")], negated=True)]
    found = goods.documents.nearest(TEXT, np.float32(rows[0]), where, 20)
    expected = sorted(range(2, 1000, 2), key=lambda n: -rows[n, 0] @ rows[0, 0])[:20]
    assert found.keys.tolist() == [key_of(str(n)) for n in expected]
    stores.close()


def test_facets_stay_exact_with_many_values_and_several_segments(tmp_path):
    """Edge is not asked for exact counts, and would sample if it were given a limit."""
    stores, chance = Stores(Edge(tmp_path, Precedence())), random.Random(0)
    goods, tags = Goods(stores), {}

    def put(numbers):
        fresh = {str(n): {f"t{chance.randrange(10**size)}" for size in (1, 3, 4, 4, 4)} for n in numbers}
        goods.put(*(entry(id, rows=[[1, 0]], tag=list(held), n=int(id)) for id, held in fresh.items()))
        tags.update(fresh)

    put(range(1500))
    goods.documents.shard.start_optimising()
    eventually(goods.documents.shard.finish_optimising)
    put(range(1300, 1700))
    goods.delete(*map(str, range(100)))

    for end in (150, 1600, None):
        where = [filters.parse(f"n < {end}")] if end else []
        expected = Counter(tag for n in range(100, end or 1700) for tag in tags[str(n)])
        counts = goods.documents.keyword_counts("tag", where, 50)
        assert list(counts.values()) == [count for _, count in expected.most_common(50)]
        assert counts.items() <= expected.items()
    stores.close()


@pytest.mark.parametrize("passages", [1, 40])
def test_a_whole_texts_vector_comes_without_its_passages(goods, passages):
    keys = [key_of("book"), key_of("bare")]
    goods.put(entry("book", rows=[[0, 1]] * 40))
    goods.put(entry("book", rows=[[0.5, 0.25], *[[1, 0]] * passages], picture=[0, 1]), entry("bare"))

    book, bare = map(goods.documents.records(keys, goods.index.contents, passage_vectors=False).get, keys)

    assert (book.text_vectors.tolist(), book.picture_vector.tolist()) == ([[0.5, 0.25]], [0, 1])
    assert bare.text_vectors is None
    assert {k: v.tolist() for k, v in goods.documents.whole_texts(keys, TEXT).items()} == {
        keys[0]: [0.5, 0.25]
    }


def test_ids_are_the_same_when_read_and_when_remembered(goods):
    ids = {key_of(id): id for id in ("a", "ü/1", "long" * 200)}
    goods.put(*map(entry, ids.values()))
    assert [goods.documents.ids([*ids, key_of("unknown")]) for _ in range(2)] == [ids, ids]


@pytest.mark.parametrize("descending", [False, True])
def test_the_first_of_a_sorted_index_are_those_of_a_full_sort(goods, descending):
    chance, values = random.Random(0), [1, 2, 3, 4.5, [1, 4], [2, 3, 9], "a", "B", ["a", "c"], None]
    entries = [entry(f"d{n}", v=chance.choice(values), w=chance.choice(values)) for n in range(60)]
    goods.put(*entries)
    everything = {key_of(one.record.id): 0 for one in entries}
    for fields in ("v", "vw"):
        sort = [SortKey(field=field, descending=descending) for field in fields]
        whole = order.arrange(goods.documents, everything, sort, 60)
        for count in (1, 9, 25, 50, 70):
            assert order.first(goods.documents, (), sort, count) == whole[:count]


def test_sorting_puts_numbers_before_words_and_absence_last(goods):
    values = {"a": 3, "b": [1, 9], "c": "Pear", "d": -2.5, "e": "apple", "f": 3}
    goods.put(*(entry(id, v=value) for id, value in values.items()), entry("g"))
    for descending, expected in ((False, "dbafecg"), (True, "bafdceg")):
        for count in (2, 7):
            keys = order.first(goods.documents, (), [SortKey(field="v", descending=descending)], count)
            assert keys == [key_of(id) for id in expected[:count]]


def test_batches_give_every_key_once_in_order(goods):
    goods.put(*(entry(str(n)) for n in range(50)))
    keys = [key for batch in goods.documents.batches((), 7) for key in batch]
    assert keys == sorted(key_of(str(n)) for n in range(50))
    assert keys[-1] >= 2**63


def test_a_text_scores_by_its_best_row_and_a_picture_by_its_vector(goods):
    goods.put(entry("a", rows=[[1, 0], [0, 2]], on=1), entry("b", rows=[[0, 1]], picture=[3, 4]), entry("c"))
    documents, query = goods.documents, np.float32([[0, 1]])
    assert list(goods.scored(documents.nearest(TEXT, query, (), 10)).items()) == [("a", 2), ("b", 1)]
    assert goods.scored(documents.nearest(TEXT, query, [filters.Not(filters.Exists("on"))], 10)) == {"b": 1}
    assert goods.scored(documents.nearest(PICTURE, query[0], (), 10)) == {"b": 4}


def test_words_weigh_by_their_rarity_among_live_documents(goods):
    goods.put(entry("a", "red red sofa"), entry("b", "red lamp"), entry("c", "lamp"), entry("d", "sofa bed"))
    goods.put(entry("wordless"))
    assert goods.documents.idf(["sofa"]) == approx([idf(2, 4)])
    goods.delete("d")
    documents, red, sofa = goods.documents, idf(2, 3), idf(1, 3)
    assert documents.idf(["bed", "red", "sofa"]) == approx([red, sofa])
    asked = {"red": 1, "sofa": 0.5, "unknown": 1}
    assert goods.scored(documents.bm25(asked, (), 10)) == approx({"a": 2 * red + sofa / 2, "b": red})
    assert goods.scored(documents.bm25(asked, [Among([key_of("b")])], 10)) == approx({"b": red})
    assert goods.scored(documents.idf_held(asked, (), 10)) == approx({"a": red + sofa, "b": red})


def test_new_weights_leave_the_rest_of_a_document(goods):
    goods.put(entry("a", "red", [[1, 0]], tag="x"))
    goods.documents.reweigh({key_of("a"): {"red": 3.0}})
    assert goods.scored(goods.documents.bm25({"red": 1}, (), 1)) == approx({"a": 3 * idf(1, 1)})
    assert goods.passing(HasVector(TEXT), HasKeyword("tag", ["x"])) == "a"


def test_adding_a_space_again_keeps_its_vectors(goods):
    goods.put(entry("a", rows=[[1, 0]]))
    goods.documents.add_spaces(goods.index.contents)
    assert goods.passing(HasVector(TEXT)) == "a"


def test_every_passage_of_a_book_keeps_a_vector(stores):
    books = Goods(stores, TEXT_SPACE.model_copy(update={"width": 1024}))
    rows = np.stack([unit(row) for row in np.random.default_rng(0).normal(size=(1100, 1024))])
    books.put(entry("book", rows=rows))
    book = books.record("book")
    stores.erase(books.index.uid)
    assert book.text_vectors[0] == approx(rows[0], abs=1e-6)
    assert len(book.passages) == 1099
    assert min(book.text_vectors[place.row] @ rows[place.start] for place in book.passages) > 0.6


def test_pictures(goods):
    parts = {Part.THUMBNAIL: bytes(range(256)), Part.PATCHES: b"\0"}
    goods.pictures.put({"a": parts, "b": parts})
    goods.pictures.delete([key_of("b"), key_of("unknown")])
    assert goods.pictures.get([key_of("a"), key_of("b")], Part.THUMBNAIL) == {key_of("a"): bytes(range(256))}


def test_an_index_whose_store_is_gone_is_never_served_as_empty(goods, stores):
    goods.put(entry("a"))
    stores.erase(goods.index.uid)
    with pytest.raises(ForageError, match="are missing"):
        stores.of(goods.index)
    assert stores.of(replace(goods.index, contents=Contents())).documents.count() == 0
