import json

import orjson
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from forage.errors import Code, ForageError
from forage.records import BadRecord, Format, read_documents

GOODS = [
    {"id": "007", "title": "Café kettle", "price": "1219.99"},
    {"id": "AB-2", "price": "5"},
]


def read(text, format=Format.CSV, **options):
    return read_documents(text.encode(), format, **options)


def refusal(data, format):
    with pytest.raises(ForageError) as caught:
        read_documents(data, format)
    assert caught.value.code is Code.MALFORMED_PAYLOAD
    return caught.value.message


@pytest.mark.parametrize(
    "text",
    [
        "id,title,price\n007,Café kettle,1219.99\nAB-2,,5\n",
        "\ufeffid,title,price\r\n007,Café kettle,1219.99\r\nAB-2,,5",
        "id,title,price\r007,Café kettle,1219.99\rAB-2,,5\r",
        "id;title;price\n007;Café kettle;1219,99\nAB-2;;5\n",
        "id;title;price\n007;Café kettle;1.219,99\nAB-2;;5\n;;\n",
        "id\ttitle\tprice\n007\tCafé kettle\t1\u00a0219,99\nAB-2\t\t5\n",
        'id,title,price\n007,Café kettle,"1,219.99"\nAB-2,,5\n',
        "sep=;\nid;title;price\n007;Café kettle;1219.99\nAB-2;;5\n",
        "Goods, May,\nExported by,Ann,\n,,\nid,title,price\n007,Café kettle,1219.99\n\n  \nAB-2,,5\n",
        "Goods, in May, by shop, net\nid;title;price\n007;Café kettle;1219.99\nAB-2;;5\n",
        'ID , title ,price,\n007, "Café kettle",1219.99,\nAB-2,,5,\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read(text) == GOODS


def test_a_column_takes_the_callers_spelling():
    assert read("Stock\nsku,Title\n1,Lamp\n", id_field="SKU") == [{"SKU": "1", "Title": "Lamp"}]
    assert read("ID,Long Title\n1,Lamp\n", text_fields=["long_title"]) == [{"id": "1", "long_title": "Lamp"}]


def test_a_cell_that_says_id_is_not_a_header():
    assert read("sku,language\n1,id\n") == [{"sku": "1", "language": "id"}]


def test_a_row_of_totals_is_no_record_but_a_record_may_be_called_total():
    *goods, totals = read("id;price\n1;1,50\n2;2,25\nTotal;3,75\n")
    assert (len(goods), "Line 4 is a row of totals" in totals.message) == (2, True)
    assert read("id,price\n1,1.50\n2,2.25\nTotal,9\n")[-1] == {"id": "Total", "price": "9"}


def test_a_cell_may_be_huge_and_hold_line_breaks():
    body = "a, b\n" * 100_000 + "end"
    assert read(f'id,body\n1,"{body}"\n') == [{"id": "1", "body": body}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"2,red,kettle", "Line 3 has 3 cells, but the header on line 1 has 2"),
        (b"2", "Line 3 has 1 cells"),
        (b"4.00638E+12,b", "a spreadsheet has rounded a long code"),
        (b'2,"never closed', "Line 3 has a stray quote"),
        (b'2,"5" disk"', "Line 3 has a stray quote"),
        ("2,Café".encode("cp1252"), "Line 3: the field 'title' is not UTF-8"),
    ],
)
def test_a_bad_row_costs_only_itself(row, cause):
    first, bad, last = read_documents(b"id,title\n1,a\n" + row + b"\n3,c\n", Format.CSV)
    assert (first, last) == ({"id": "1", "title": "a"}, {"id": "3", "title": "c"})
    assert cause in bad.message


def test_endless_runaway_quotes_are_given_up_on():
    records = read("id,title\n1,a\n" + 'a","b\n' * 20_000)
    assert len(records) < 10
    assert "swallows the lines up to 20002" in records[-1].message


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("NaN", "holds nan"),
        ("[1e999]", "holds inf"),
        ("123456789012345678901234567890", "does not fit in 64 bits"),
        ('{"a": "\\ud83d"}', "not UTF-8"),
        ('{"\\ud83d": 1}', "not UTF-8"),
        ("[" * 300 + "]" * 300, "nested"),
    ],
)
def test_a_value_that_json_cannot_keep_fails_its_record_alone(value, cause):
    items = ['{"id": 1}', f'{{"id": 2, "odd": {value}}}', '{"id": 9223372036854775807}']
    for records in read("\n".join(items), Format.JSON_LINES), read(f"[{','.join(items)}]", Format.JSON):
        assert [records[0], records[2]] == [{"id": 1}, {"id": 2**63 - 1}]
        assert " 2: the field 'odd'" in records[1].message
        assert cause in records[1].message


def test_json_lines_name_the_line_that_is_broken():
    records = read('\ufeff{"id": "a\u2028b"}\r\n\r\n{"id": 2,\r\n7\r\n{"id": 4}', Format.JSON_LINES)
    assert [records[0], records[3]] == [{"id": "a\u2028b"}, {"id": 4}]
    assert records[1].message.startswith("Line 3, column 10 is not JSON")
    assert records[2].message.startswith("Line 4 is 7, not an object")


def test_json_and_json_lines_may_bear_each_others_name():
    records = [{"id": 1}, {"id": 2}]
    assert read(json.dumps(records, indent=2), Format.JSON_LINES) == records
    assert read("\n".join(map(json.dumps, records)), Format.JSON) == records


@pytest.mark.parametrize(
    ("data", "format", "cause"),
    [
        (b" \n", Format.CSV, "it is empty"),
        ("id\ttitle\n1\ta\n".encode("utf-16"), Format.CSV, "Save the file as UTF-8"),
        (b"id,title,title\n1,a,b\n", Format.CSV, "names the column 'title' more than once"),
        (b",id\n0,a\n", Format.CSV, "column 1, which the header on line 1 does not name"),
        (b'[\n{"id": 1},\n{"id": 2}\n', Format.JSON, "Line 4, column 1 is not JSON"),
        (b"[" * 100_000, Format.JSON, "nested too deeply"),
        (b"<html>\n</html>", Format.JSON_LINES, "Line 1, column 1 is not JSON"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(data, format, cause):
    assert cause in refusal(data, format)


PIECES = [*(bytes([byte]) for byte in b',;\t"\n\r[]{}:1 \0\xff'), b"id", b"sep=", b'"\\ud800"', b"NaN"]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join), st.sampled_from(Format))
def test_whatever_comes_out_survives_json(data, format):
    try:
        records = read_documents(data, format)
    except ForageError as error:
        records = [BadRecord(error.message)]
    plain = [one.message if isinstance(one, BadRecord) else one for one in records]
    assert orjson.loads(orjson.dumps(plain)) == plain
