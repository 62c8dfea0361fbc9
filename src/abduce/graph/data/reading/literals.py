"""Literal values: inferring the kind of an attribute from its name and its values, and parsing numbers and dates."""

import polars as pl

from abduce.core.progress import log_warning
from abduce.graph.data.attributes import Kind
from abduce.graph.data.reading.column_names import is_id_name, split_words

NAME_WORDS = {"name", "title", "label"}
ALIAS_WORDS = NAME_WORDS | set("translation spelling alias aliases synonym demonym abbreviation".split())
PROSE_WORDS = set("description desc comment remark note summary abstract text definition bio gloss".split())
LATITUDE_WORDS, LONGITUDE_WORDS = {"lat", "latitude"}, {"lon", "lng", "long", "longitude"}
_CODE_WORDS = set("id code zip postcode phone telephone isbn issn".split())
_MISSING = ["n/a", "#n/a", "null", "nan", "\\n", "-", "?"]
_DATE = r"^(-?\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ](\d\d):(\d\d).*|Z|[+-]\d\d:\d\d)?)?)?$"
_GROUPED_NUMBER, _DECIMAL_COMMA = r"^[+-]?\d{1,3}(,\d{3})+(\.\d+)?$", r"^[+-]?\d+,\d+$"
_SPACED_NUMBER, _DOTTED_NUMBER = r"^[+-]?\d{1,3}([ '’]\d{3})+([.,]\d+)?$", r"^[+-]?\d{1,3}(\.\d{3})+(,\d+)?$"
_DATE_WITH_YEAR_LAST = r"^\w+[-/. ]+\w+[-/., ]+\d{4}$"
_DAY_FIRST, _MONTH_FIRST = "%d %m %Y", "%m %d %Y"
_MIN_PARSED_SHARE = 0.9
_MIN_PROSE_WORD_COUNT = 4


def get_heading_words(heading: str) -> set[str]:
    """Return the words of a heading or of an IRI's local name, in the singular too."""
    words = split_words(heading.replace("#", "/").rpartition("/")[2] if "://" in heading else heading)
    return words | {word.removesuffix("s") for word in words}


def is_missing_value(values: pl.Expr) -> pl.Expr:
    return values.str.to_lowercase().is_in(_MISSING)


def is_prose(values: pl.Series) -> bool:
    return bool((values.str.count_matches(r"\S+") >= _MIN_PROSE_WORD_COUNT).mean() > 0.5)  # type: ignore[operator]


def infer_kind(heading: str, values: pl.Series) -> Kind:
    """Return the kind of the attribute that has these `values`, none of which is null."""
    words, is_repetitive = get_heading_words(heading), 2 * values.n_unique() <= len(values)
    is_code = words & _CODE_WORDS or is_id_name(heading) or values.str.contains(r"^0\d+$").any()
    numbers, present = _parse_decimals(values).drop_nulls(), values.filter(values != "NA")
    if not is_code and len(numbers) >= max(_MIN_PARSED_SHARE * len(present), 1):
        if words & LATITUDE_WORDS and (numbers.abs() <= 90).all():
            return Kind.LATITUDE
        return Kind.LONGITUDE if words & LONGITUDE_WORDS and numbers.is_between(-180, 360).all() else Kind.NUMBER
    if not is_code and _parse_dates(values).count() >= max(_MIN_PARSED_SHARE * len(present), 1):
        return Kind.DATE
    if words & PROSE_WORDS:
        return Kind.TEXT
    if words & ALIAS_WORDS and not is_repetitive:
        return Kind.NAME
    if is_prose(values):
        return Kind.TEXT
    return Kind.CATEGORY if is_repetitive else Kind.CODE


def parse_numbers(kind: Kind, values: pl.Series) -> pl.Series:
    """Return the numbers of the `values` of a numeric `kind`, with null for an invalid one."""
    return _parse_dates(values) if kind == Kind.DATE else _parse_decimals(values)


def _parse_decimals(values: pl.Series) -> pl.Series:
    """A comma separates thousands if it can in every value, and otherwise decimals if it can in every value.

    A point separates thousands if it can in every value, and some value has a second point or a decimal comma.
    """
    values = values.str.normalize("NFKC")
    values = values.str.replace_all("[ '’]", "").zip_with(values.str.contains(_SPACED_NUMBER), values)
    with_point = values.filter(values.str.contains(".", literal=True))
    if with_point.str.contains(_DOTTED_NUMBER).all() and with_point.str.contains(r"\..*[.,]").any():
        values = values.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    with_comma = values.filter(values.str.contains(",", literal=True))
    if with_comma.str.contains(_GROUPED_NUMBER).all():
        values = values.str.replace_all(",", "", literal=True)
    elif with_comma.str.contains(_DECIMAL_COMMA).all():
        values = values.str.replace(",", ".", literal=True)
    numbers = values.cast(pl.Float64, strict=False)
    return pl.select(pl.when(numbers.is_finite()).then(numbers)).to_series()


def _to_iso_dates(values: pl.Series) -> pl.Series:
    """Rewrite the dates that end with the year. The order of day and month is the one that fits more values."""
    is_year_last = values.str.contains(_DATE_WITH_YEAR_LAST)
    if not is_year_last.any():
        return values
    fields = values.str.replace_all(r"[-/., ]+", " ").set(~is_year_last, None)
    formats = (_DAY_FIRST, _MONTH_FIRST, "%d %B %Y", "%B %d %Y")
    day_first, month_first, *named = (fields.str.to_date(entry, strict=False, cache=False) for entry in formats)
    is_dotted = values.filter(is_year_last).str.contains(".", literal=True).all()  # These start with the day.
    if day_first.count() == month_first.count() and not is_dotted and day_first.ne_missing(month_first).any():
        example = values.filter(day_first.ne_missing(month_first))[0]
        log_warning(f"Dates such as {example!r} may start with the day or the month. Write them as YYYY-MM-DD.")
        return values
    numeric = max(day_first, month_first, key=pl.Series.count)
    return pl.select(pl.coalesce(*(dates.cast(pl.String) for dates in (numeric, *named)), values)).to_series()


def _parse_dates(values: pl.Series) -> pl.Series:
    """Return the year and its elapsed fraction. Time zones are ignored."""
    parts = _to_iso_dates(values).str.extract_groups(_DATE).struct.unnest().cast(pl.Float64)
    year, month, day, hour, minute = (pl.nth(index).fill_null(value) for index, value in enumerate((0, 1, 1, 0, 0)))
    years = year + (month - 1) / 12 + (day - 1 + hour / 24 + minute / 1440) / (12 * 31)
    return parts.select(pl.when(pl.nth(0).is_not_null(), month.is_between(1, 12), day.is_between(1, 31)).then(years))[
        :, 0
    ]
