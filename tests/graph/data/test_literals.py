from datetime import date

import polars as pl
import pytest

from abduce.graph.data.attributes import Kind
from abduce.graph.data.reading.literals import infer_kind, parse_numbers

DATES = [date(2024, 1, 31), date(1998, 7, 4), date(2003, 11, 2)]
NUMBERS = [231800, 10467366, 12.5]


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%Y/%m/%d", "%d %b %Y", "%d-%b-%Y", "%B %d, %Y"]
)
def test_every_spelling_of_dates_gives_the_same_values(spelling):
    values = pl.Series([entry.strftime(spelling) for entry in DATES])
    assert infer_kind("founded", values) == Kind.DATE
    expected = parse_numbers(Kind.DATE, pl.Series([entry.isoformat() for entry in DATES]))
    assert parse_numbers(Kind.DATE, values).to_list() == expected.to_list()


def test_dates_of_unknown_order_are_not_guessed(caplog):
    assert infer_kind("founded", pl.Series(["01/02/2024", "03/04/1998"])) != Kind.DATE
    assert "'01/02/2024' may start with the day or the month" in caplog.text


@pytest.mark.parametrize(
    ("thousands", "decimal"), [(",", "."), (".", ","), (" ", ","), ("\u00a0", ","), ("\u202f", "."), ("'", ".")]
)
def test_every_spelling_of_numbers_gives_the_same_values(thousands, decimal):
    values = pl.Series([f"{number:,}".translate({ord(","): thousands, ord("."): decimal}) for number in NUMBERS])
    assert infer_kind("population", values) == Kind.NUMBER
    assert parse_numbers(Kind.NUMBER, values).to_list() == NUMBERS


def test_three_decimals_are_not_thousands():
    assert parse_numbers(Kind.NUMBER, pl.Series(["1.250", "3.125"])).to_list() == [1.25, 3.125]
