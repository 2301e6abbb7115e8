import pytest

from forage.cells import Conventions
from forage.errors import ForageError
from forage.records import Format, read_documents
from forage.values import as_number


def column(cells, delimiter=";", beside="x", **said):
    """How a column comes out of a file that has another beside it."""
    rows = [("id", "value", "other"), *((n, f'"{cell}"', f'"{beside}"') for n, cell in enumerate(cells))]
    file = "\n".join(delimiter.join(map(str, row)) for row in rows).encode()
    return [record["value"] for record in read_documents(file, Format.CSV, said=Conventions(**said))]


@pytest.mark.parametrize(
    ("cells", "delimiter"),
    [
        (["1,219.50", "-0.25"], ","),
        (["1.219,50", "-0,25"], ";"),
        (["1\u202f219,50", "−0,25"], "\t"),
        (["1 219,50", "0,25-"], ";"),
        (["1'219.50", "-0.25"], ";"),
        (["$1,219.50", "($0.25)"], ","),
        (["1.219,50\u00a0€", "-0,25\u00a0€"], ";"),
        (["1.2195E+03", "-2.5E-01"], ","),
        (["1,2195E+03", "-2,5E-01"], ";"),
        (["１２１９．５", "-0.25"], ","),
        (["€ 1.219,50", "€ -0,25"], ";"),
    ],
)
def test_amounts_are_the_same_numbers_however_they_are_written(cells, delimiter):
    assert list(map(as_number, column(cells, delimiter))) == [1219.5, -0.25]


@pytest.mark.parametrize(
    "cells",
    [
        ["31/01/2026", "03/02/2026"],
        ["1/31/2026", "2/3/2026"],
        ["1/31/26", "2/3/26"],
        ["31.01.2026", "3.2.2026"],
        ["31-01-2026", "03-02-2026"],
        ["2026/01/31", "2026/2/3"],
        ["31-Jan-26", "3-Feb-26"],
        ["31 January 2026", "3 February 2026"],
        ["Jan 31, 2026", "2026-02-03"],
    ],
)
def test_dates_are_the_same_days_however_they_are_written(cells):
    assert column([*cells, "unknown"]) == ["2026-01-31", "2026-02-03", "unknown"]


def test_times_of_day_and_truths_are_respelt_and_a_currency_stays():
    moments = column(["1/31/2026 12:05 AM", "2/3/2026 1:05:09 PM", "2026-02-04 9:30"])
    assert moments == ["2026-01-31T00:05:00", "2026-02-03T13:05:09", "2026-02-04T09:30:00"]
    assert column(["TRUE", "False"]) == ["true", "false"]
    assert column(["1.219,50 €"]) == ["1219.50 €"]


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "0012"],
        ["601 234 567", "602 345 678"],
        ["38,40", "38,40,42"],
        ["1.10", "1.2.3"],
        ["(2019)", "1990-"],
        ["45-67-8901", "12 box 24"],
        ["1,5", "large", "small"],
    ],
)
def test_codes_lists_and_words_stay_as_written(cells):
    assert column(cells) == column(cells, ",") == cells


@pytest.mark.parametrize(
    ("cells", "delimiter", "doubt", "said", "meant"),
    [
        (["3", "1.200"], ";", "1.200 or 1200", {"decimal": "comma"}, "1200"),
        (["3", "1,200"], "\t", "1200 or 1.200", {"decimal": "point"}, "1200"),
        (["3", "38,40"], ",", "text or 38.40", {"decimal": "comma"}, "38.40"),
        (["3", "38,40"], ",", "text or 38.40", {"decimal": "point"}, "38,40"),
        (["1/1/2026", "1/2/2026"], ",", "2026-02-01 or 2026-01-02", {"dates": "month-first"}, "2026-01-02"),
        (["8/8/12", "8/10/12"], ",", "2012-10-08 or 2012-08-10", {"dates": "text"}, "8/10/12"),
    ],
)
def test_a_cell_in_doubt_is_named_and_an_option_settles_it(cells, delimiter, doubt, said, meant):
    with pytest.raises(
        ForageError, match=f"Line 3 has '{cells[1]}' under 'value', which could be {doubt}. .*`{min(said)}`"
    ):
        column(cells, delimiter)
    assert column(cells, delimiter, **said)[1] == meant


def test_a_column_that_mixes_conventions_is_refused():
    for cells in (["1,5", "2.5"], ["13/01/2026", "01/13/2026"]):
        with pytest.raises(ForageError, match="Line 2"):
            column(cells)


def test_another_column_or_else_the_delimiter_settles_a_doubt():
    assert [column(["1.200"], beside=price) for price in ("9,99", "9.99")] == [["1200"], ["1.200"]]
    assert column(["01/02/2026"], beside="31/12/2026") == ["2026-02-01"]
    assert [column(["1,200"], delimiter) for delimiter in ",;"] == [["1200"], ["1.200"]]
    assert column(["1.200"], "\t") == ["1.200"]
