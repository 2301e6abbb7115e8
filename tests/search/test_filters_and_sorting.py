import random

import pytest

from tests.api import Index, encoded, ids
from tests.samples import shape

DOCUMENTS = [
    {"id": "a", "price": 10, "colour": "red", "tags": ["new", "sale"], "added": "2026-01-05", "stock": True},
    {
        "id": "b",
        "price": 49.5,
        "colour": "navy blue",
        "size": {"cm": 30},
        "added": "2026-03-01T10:00:00+02:00",
    },
    {"id": "c", "price": "50.00", "colour": "Red", "tags": ["sale"], "code": "007", "state": "OR"},
    {
        "id": "d",
        "price": "on request",
        "colour": None,
        "code": 7,
        "owner": 2**53 + 1,
        'odd "name".[0]': "it's",
    },
    {"id": "e", "owner": 2**53, "order": 1},
]


@pytest.fixture(scope="module")
def goods(stack):
    with Index(stack.client) as index:
        yield index.add(DOCUMENTS)


@pytest.mark.parametrize(
    ("filter", "expected"),
    [
        ('price < 50 AND (colour = red OR colour IN [blue, "navy blue"])', "ab"),
        ("price >= 49.5", "bc"),
        ("price = 50", "c"),
        ("price = 'on request'", "d"),
        ("colour = red or colour = Red and price < 20", "a"),
        ("colour != red", "bcde"),
        ("NOT(tags = sale)", "bde"),
        ("tags NOT IN [new]", "bcde"),
        ("tags IN []", ""),
        ("colour EXISTS", "abc"),
        ("NOT EXISTS colour", "de"),
        ("(tags NOT EXISTS)", "bde"),
        ("size.cm > 20", "b"),
        ("size EXISTS", "b"),
        ("size NOT EXISTS", "acde"),
        ("added > 2026-02-01", "b"),
        ("stock = true", "a"),
        ("code = 007", "c"),
        ("code = 7", "d"),
        ("owner = 9007199254740993", "d"),
        ("state = OR OR order = 1", "ce"),
        ("id IN [a, e]", "ae"),
        (r"""'odd "name".[0]' = 'it\'s'""", "d"),
        ("unknown = 1", ""),
    ],
)
def test_filters(goods, filter, expected):
    assert "".join(ids(goods.search(filter=filter))) == expected


def test_a_filter_can_ask_for_a_picture(index):
    index.configure(displayed_fields=["title"])
    index.add([{"id": "with", "image": encoded(shape("circle", "red"))}, {"id": "without", "title": "mug"}])
    assert ids(index.search(filter="image EXISTS", key=index.key())) == ["with"]
    assert index.delete(filter="image NOT EXISTS")["result"] == {"deleted": 1}
    assert ids(index.search()) == ["with"]


def test_any_field_can_be_counted(goods):
    assert goods.search(facets=["price", "tags", "stock"], limit=0)["facets"] == {
        "price": {"10": 1, "49.5": 1, "50.00": 1, "on request": 1},
        "tags": {"sale": 2, "new": 1},
        "stock": {"true": 1},
    }


@pytest.mark.parametrize(
    ("sort", "expected"),
    [("price:asc", "abcde"), ("price:desc", "cbade"), ("colour:asc", "bcade"), ("added:desc", "bacde")],
)
def test_numbers_sort_before_strings_and_missing_values_last(goods, sort, expected):
    assert "".join(ids(goods.search(sort=[sort]))) == expected


def test_accents_only_break_ties(index):
    names = ["Eclair", "Éclair", "egg", "Émile", "Eva", "Müller", "Murphy"]
    index.add([{"id": name} for name in names])
    assert ids(index.search(sort=["id:asc"])) == names
    assert ids(index.search(sort=["id:desc"], limit=3)) == names[:-4:-1]


def test_browsing_and_searching_sort_alike(index):
    """They take different ways: one asks the engine for the first few, the other orders all its matches."""
    chance = random.Random(7)
    values = [None, 1, 2, 2.5, [1, 9], [3, "x"], "apple", "Éclair", "fig", ["fig", "apple"], "2026-01-01"]
    index.add(
        [
            {"id": f"d{n}", "a": chance.choice(values), "b": chance.choice(values), "t": "same"}
            for n in range(120)
        ]
    )
    for sort in (["a:asc"], ["a:desc", "b:asc"], ["b:desc", "a:desc"]):
        whole = ids(index.search(sort=sort, limit=120))
        assert whole == ids(index.search("ဘာမှမရှိ", sort=sort, limit=120, cutoff=False))
        for limit in (1, 13, 50, 97):
            assert ids(index.search(sort=sort, limit=limit)) == whole[:limit]
