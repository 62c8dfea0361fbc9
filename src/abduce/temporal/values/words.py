"""ISO 8601 values and recurrence rules in English words."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache

from abduce.temporal.values.lengths import Components, Length, normalize_components
from abduce.temporal.values.readings import SEASON_CODES
from abduce.temporal.values.terms import MONTHS, SEASONS, WEEKDAYS, Recurrence

_DAY_NAMES = [name.capitalize() for name in WEEKDAYS]
_DATE = re.compile(r"(?P<fiscal>FY)?(?P<year>-?\d+|XXXX)(?:-(?P<part>[QHW]?\w\w?))?(?:-(?P<rest>.+))?")
_OFFSET_UNITS = {"Y": "year", "M": "month", "W": "week", "D": "day"}
_CLOCK_UNITS = {"H": "hour", "M": "minute", "S": "second"}
_ORDINALS = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth", -1: "last", -2: "second to last"}
_ADJACENT_DAYS = {"+P0D": "today", "-P0D": "today", "+P1D": "tomorrow", "-P1D": "yesterday"}


def describe_clock(value: str) -> str:
    """Return `HH:MM` or `HH:MM:SS` on the 12-hour clock. An impossible time is returned unchanged."""
    hour, *rest = value.removesuffix(":00").removesuffix(":00").split(":")
    if int(hour) > 24 or any(int(part) > 59 for part in rest) or (hour == "24" and rest):
        return value
    if not rest and int(hour) % 12 == 0:
        return "noon" if hour == "12" else "midnight"
    return f"{':'.join([str(int(hour) % 12 or 12), *rest])} {'am' if int(hour) < 12 else 'pm'}"


@lru_cache(maxsize=4096)
def describe_date(value: str) -> str:
    """Return a date in the value format of `parse`: it may have X digits, a clock time, or be an offset like +P1D."""
    if value[1:2] == "P":
        return _describe_offset(value)
    day, _, clock = value.partition("T")
    if clock:
        return f"{describe_date(day)}, {describe_clock(re.split('[-+Z.]', clock)[0])}"
    if not (match := _DATE.fullmatch(value)):
        return value
    year, part, rest = _describe_year(match["year"], bool(match["fiscal"])), match["part"] or "", match["rest"] or ""
    if part.startswith("W") and part not in SEASON_CODES:
        return _describe_week(match["year"], year, part[1:], rest)
    if part in SEASON_CODES:
        words = [SEASONS[SEASON_CODES.index(part)]]
    elif part[:1] in ("Q", "H") and part[1:].isdecimal():
        words = [f"the {_describe_ordinal(int(part[1:]))} {'quarter' if part[0] == 'Q' else 'half'}", year and "of"]
    elif part.isdecimal():
        if not 1 <= int(part) <= len(MONTHS):
            return value
        words = [_describe_day_of_month(value, rest), MONTHS[int(part) - 1]]
    elif rest.isdecimal():
        words = [f"day {int(rest)} of a month", year and "in"]
    else:
        words = ["an unknown day" if part or not year else "", part and year and "in"]
    return " ".join(filter(None, [*words, year]))


def describe_length(length: Length) -> str:
    """Return a length in the units that were written, such as `1 hour 20 minutes` or `3 to 4 business days`."""
    if length.is_exact or length.is_vague:
        return _describe_components(length.typical)
    if len(length.low) == len(length.high) == 1 and length.low[0][1] == length.unit:
        return f"{_format_count(length.low[0][0])} to {_describe_components(length.high)}"
    return f"{_describe_components(length.low)} to {_describe_components(length.high)}"


def describe_recurrence(recurrence: Recurrence, rrule: str | None) -> str:
    """Return the count and period of `recurrence`, and the days and the end that its rule `rrule` states."""
    count, period = recurrence.count, describe_length(recurrence.period)
    unit = period.removeprefix("1 ") if re.fullmatch(r"1 [a-z ]+", period) else None
    parts = dict(part.split("=") for part in rrule.split(";")) if rrule else {}
    if count.high == count.low == 1 or "BYDAY" in parts or "BYMONTHDAY" in parts:
        words = [f"every {unit or period}"]
    else:
        times = f"{' to '.join(dict.fromkeys(map(_format_count, (count.low, count.high))))} times"
        article = "an" if unit == "hour" else "a"
        words = ["twice" if times == "2 times" else times, f"{article} {unit}" if unit else f"every {period}"]
    if "BYDAY" in parts:
        words.append(f"on {_join_words([*map(_describe_rule_day, parts['BYDAY'].split(','))])}")
    if "BYMONTHDAY" in parts:
        days = [day if int(day) > 0 else f"the {_describe_ordinal(int(day))}" for day in parts["BYMONTHDAY"].split(",")]
        words.append(f"on {days[0]} day" if len(days) == 1 and " " in days[0] else f"on day {_join_words(days)}")
    if recurrence.by_month:
        words.append(f"{'of' if len(words) > 1 and parts else 'in'} {MONTHS[recurrence.by_month - 1]}")
    if "UNTIL" in parts and not parts["UNTIL"].endswith("Z"):  # A time in UTC may be on another local day.
        words.append(f"until {describe_date(datetime.fromisoformat(parts['UNTIL']).date().isoformat())}")
    return " ".join(words) + (f", {parts['COUNT']} in all" if "COUNT" in parts else "")


def _describe_year(year: str, is_fiscal: bool) -> str:
    if year == "XXXX":
        return "a fiscal year" if is_fiscal else ""
    return "fiscal year " * is_fiscal + (str(int(year)) if int(year) > 0 else f"{1 - int(year)} BC")


def _describe_week(year: str, year_words: str, week: str, weekday: str) -> str:
    if weekday.isdecimal() and 1 <= int(weekday) <= len(_DAY_NAMES):
        return _DAY_NAMES[int(weekday) - 1]
    if not week.isdecimal():
        return "an unknown week"
    words = f"week {int(week)}" + (f" of {year_words}" if year_words else "")
    with suppress(ValueError):
        return f"{words}, from {describe_date(date.fromisocalendar(int(year), int(week), 1).isoformat())}"
    return words


def _describe_day_of_month(value: str, day: str) -> str:
    if match := re.fullmatch(r"WXX-(\d)-#(-?\d+)", day):
        return f"the {_describe_ordinal(int(match[2]))} {_DAY_NAMES[int(match[1]) - 1]} of"
    if not day.isdecimal():
        return day and "an unknown day in"
    with suppress(ValueError):
        return f"{_DAY_NAMES[date.fromisoformat(value).weekday()]} {int(day)}"
    return str(int(day))


def _describe_offset(value: str) -> str:
    if value in _ADJACENT_DAYS:
        return _ADJACENT_DAYS[value]
    components = tuple(
        (float(count), units.get(code, "day"))
        for part, units in zip(value.split("T"), (_OFFSET_UNITS, _CLOCK_UNITS), strict=False)
        for count, code in re.findall(r"([\d.]+)([A-Z])", part)
    )
    if len(components) == 1 and components[0][0] in (0, 1) and "T" not in value:
        return f"{'this' if not components[0][0] else 'next' if value[0] == '+' else 'last'} {components[0][1]}"
    return f"in {_describe_components(components)}" if value[0] == "+" else f"{_describe_components(components)} ago"


@lru_cache(maxsize=4096)
def _describe_components(components: Components) -> str:
    if any(count % 1 for count, _ in components):
        components = normalize_components(components) or components
    plurals = {"century": "centuries", "millennium": "millennia"}
    return " ".join(
        f"{_format_count(count)} {unit if count == 1 else plurals.get(unit, unit + 's')}" for count, unit in components
    )


def _describe_rule_day(day: str) -> str:
    name = next(name for name in _DAY_NAMES if name[:2].upper() == day[-2:])
    return f"the {_describe_ordinal(int(day[:-2]))} {name}" if day[:-2] else name


def _describe_ordinal(ordinal: int) -> str:
    return _ORDINALS.get(ordinal) or f"{abs(ordinal)}{'rd' if ordinal == -3 else 'th'}{' to last' * (ordinal < 0)}"


def _format_count(count: float) -> str:
    return f"{count:,.6f}".rstrip("0").rstrip(".")


def _join_words(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
