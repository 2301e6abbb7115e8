"""Which documents of a catalogue count as one thing in several variants, and what captions give as turns."""

from itertools import product

import orjson

from forage.catalog import IndexSettings
from forage.trained.request import Example
from forage_trainer.composer.examples import by_family, fields_of
from forage_trainer.composer.variants import families

THINGS = ["kettle", "ladder", "violin", "bucket", "hammock", "lantern", "saddle", "compass"]
COLOURS = ["Red", "Navy Blue", "Green"]


def catalogue(more=lambda number, thing, colour: {}):
    return [
        {
            "id": f"{thing}/{colour}",
            "title": f"Acme {colour} {thing}",
            "colour": colour,
            **more(n, thing, colour),
        }
        for n, (thing, colour) in enumerate(product(THINGS, COLOURS))
    ]


def found(documents, field="colour", **settings):
    read = {one["id"]: fields_of(orjson.dumps(one), IndexSettings(**settings)) for one in documents}
    return [family.variants for family in families(read) if family.field == field]


EXPECTED = [{colour.lower(): [f"{thing}/{colour}"] for colour in COLOURS} for thing in THINGS]


def test_titles_that_name_the_value_do_not_part_variants():
    assert found(catalogue()) == EXPECTED


def test_codes_prices_and_fields_that_follow_the_value_do_not_part_variants():
    def more(number, thing, colour):
        return {
            "sku": f"AB-{number}",
            "url": f"https://shop.example/p/{number}",
            "price": 10 + number % 2,
            "old_price": f"{12 + number % 5}.99",
            "dye": f"dye{COLOURS.index(colour)}",
        }

    assert found(catalogue(more)) == EXPECTED


def test_documents_that_differ_in_a_second_field_are_no_variants():
    documents = catalogue(lambda number, thing, colour: {"details": {"finish": "matt"}})
    documents[0]["details"] = {"finish": "glossy"}
    assert found(documents) == [{"navy blue": ["kettle/Navy Blue"], "green": ["kettle/Green"]}, *EXPECTED[1:]]


def test_a_value_alone_does_not_make_two_things_one():
    assert found([{"id": one["id"], "colour": one["colour"]} for one in catalogue()]) == []


def test_a_field_whose_values_hardly_repeat_is_never_the_change():
    assert found(catalogue(lambda number, *_: {"sku": f"AB-{number}"}), "sku") == []


def test_things_that_share_only_categories_are_no_variants_where_others_share_a_title():
    documents = catalogue(lambda number, thing, _: {"room": ["hall", "shed"][THINGS.index(thing) % 2]})
    assert (found(documents), found(documents, "room")) == (EXPECTED, [])


def test_a_hidden_field_is_not_learnt_from():
    assert found(catalogue(), displayed_fields=["title"]) == []


def test_a_change_and_its_reverse_fall_on_one_side_of_the_split():
    pairs = ["ab", "xy", "ba", "cb"]
    groups = list(by_family([Example(turns=["in red"], like=like, object_id=id) for like, id in pairs]))
    assert groups[0] == groups[2] == groups[3] != groups[1]


def test_a_long_chain_of_examples_can_still_be_split():
    chain = [Example(turns=["in red"], like=str(n), object_id=str(n + 1)) for n in range(100)]
    assert len(set(by_family(chain))) > 5
