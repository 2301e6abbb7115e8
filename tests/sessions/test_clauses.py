import pytest

from forage.text.clauses import clauses_of


@pytest.mark.parametrize(
    ("q", "wanted", "unwanted"),
    [
        ("a red ball", ["a red ball"], []),
        ("no dogs", [], ["dogs"]),
        ("Without a hat", [], ["a hat"]),
        ("-မြွေ", [], ["မြွေ"]),
        ("not red or blue", [], ["red", "blue"]),
        ("on a beach, no dogs", ["on a beach"], ["dogs"]),
        ("in blue but not striped", ["in blue"], ["striped"]),
        ("no dogs, cats or birds", [], ["dogs", "cats", "birds"]),
        ("a man without a hat, a scarf, or gloves", ["a man"], ["a hat", "a scarf", "gloves"]),
        ("no dogs, on a beach or in a park", ["on a beach or in a park"], ["dogs"]),
        ("On a beach. No dogs", ["On a beach"], ["dogs"]),
        ("neither red nor blue", [], ["red", "blue"]),
        ("I don't want dogs", [], ["dogs"]),
        ("anything but red", [], ["red"]),
        ("blue not red", ["blue"], ["red"]),
        ("blue instead of red", ["blue"], ["red"]),
        ("long -red cotton -striped", ["long, cotton"], ["red", "striped"]),
        ("red and not just pink", ["red and not just pink"], []),
        ("a do not enter sign", ["a do not enter sign"], []),
        ("a t-shirt", ["a t-shirt"], []),
        ("a man without a hat", ["a man"], ["a hat"]),
        ("a man without a shirt climbing a rock", ["a man without a shirt climbing a rock"], []),
        ("no more than 1,000 pages", ["no more than 1,000 pages"], []),
        ("at -5 degrees", ["at -5 degrees"], []),
        ("notebooks", ["notebooks"], []),
        ("no", ["no"], []),
    ],
)
def test_a_refining_phrase_can_rule_things_out(q, wanted, unwanted):
    vectors = [clause.vector for clause in clauses_of(q, refining=True)]
    assert [vector.phrase for vector in vectors if not vector.unwanted] == wanted
    assert [vector.phrase for vector in vectors if vector.unwanted] == unwanted


def test_an_opening_phrase_rules_out_in_pictures_only():
    clauses = clauses_of("Doctors Without Borders", refining=False)
    assert [(c.vector.phrase, c.picture_phrase, c.vector.unwanted) for c in clauses] == [
        ("Doctors Without Borders", "Doctors", False),
        ("", "Borders", True),
    ]
    assert [c.picture_phrase for c in clauses_of("no parking sign", refining=False)] == ["no parking sign"]
