"""The schedule of a recurrence: its RFC 5545 rule with the clock times and the end that the sentence states."""

import re
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from abduce.temporal.logic.document import Document
from abduce.temporal.logic.resolution import ResolvedDocument
from abduce.temporal.values.lengths import DAY_SECONDS, UNIT_SECONDS, Length, count_seconds, normalize_components
from abduce.temporal.values.periods import add_components
from abduce.temporal.values.standards import format_rrule
from abduce.temporal.values.terms import Recurrence

_MAX_DISTANCE = 6  # expressions on either side of a recurrence
_LENGTH_CUE = re.compile(r"(?:\bfor (?:a total of |another )?|(?:\bx|×) ?)$", re.IGNORECASE)
_NEW_CLAUSE = re.compile(r";|\b(?:and|but) (?:I|we|he|she|they|it|is|was|has|have|had|\w+ed)\b")
_EVENT_NAME = re.compile(r",? (?:(?!and |or )[\w:-]+,? ){0,4}")
_EXCLUSION_CUE = re.compile(r"\b(?:except|excluding)(?: for)? $", re.IGNORECASE)
_START_CUE = re.compile(r"\b(?:starting|beginning|from|commencing)(?: on| from)? $", re.IGNORECASE)


class Schedule(NamedTuple):
    rrule: str
    earliest: datetime | None  # No occurrence precedes it: the stated start, or else the reference time.
    clock_indices: list[int]


def build_schedule(resolved: ResolvedDocument, index: int) -> Schedule | None:
    """Return the schedule of frequency `index`, or None if its days are not determined."""
    document, recurrence = resolved.document, resolved.document.expressions[index].terms[0]
    assert isinstance(recurrence, Recurrence)
    expressions = document.expressions
    if _states_period_of_next(document, index):
        return None
    if _states_period_of_next(document, index - 1):
        recurrence = replace(recurrence, period=expressions[index - 1].length or recurrence.period)
    nearby = range(max(index - _MAX_DISTANCE, 0), min(index + _MAX_DISTANCE + 1, len(expressions)))
    clocks = [
        other
        for other in nearby
        if other in resolved.attachments
        and resolved.attachments[other].host_index == index
        and not (expressions[other].vague or expressions[other].find_impossible_fields() or document.find_bound(other))
    ]
    # A time in a second zone restates the first: "9am PT / 12pm ET".
    zones = [zone for other in clocks if (zone := expressions[other].zone)]
    clocks = [other for other in clocks if other == clocks[0] or expressions[other].zone in (None, *zones[:1])]
    if _is_excluded(resolved, index) or _is_excluded(resolved, index + 1):
        return None
    rrule = format_rrule(recurrence, [resolved.get_clock_seconds(other) for other in clocks])
    if rrule is None or expressions[index].modifier in ("at least", "at most", "more than", "less than"):
        return None
    earliest, last, length = document.now, None, None
    is_subdaily = count_seconds(recurrence.period.low) < DAY_SECONDS
    for other in range(index + 1, nearby.stop):
        if expressions[other].kind == "frequency" or document.count_sentences_between(index, other):
            break
        period, prefix = resolved.get_period(other), document.get_prefix(other)
        if period and not period.year_offset and document.find_bound(other) == "until":
            last = period.end
        elif period and not period.year_offset and _START_CUE.search(prefix):
            earliest, last = period.start, period.end if period.endpoints else last
        elif period and not period.year_offset and period.grain == "month" and _is_enclosing(document, index, other):
            is_current = earliest is not None and period.start <= earliest < period.end
            earliest, last = earliest if is_current else period.start, period.end
        elif period and not period.year_offset and other == index + 1 and _is_first_day(document, index):
            earliest = period.start
        elif expressions[other].kind == "clock" and expressions[other].is_range and is_subdaily:
            return None  # One rule cannot, in general, restrict "every 45 minutes" to "between 9 and 5".
        elif expressions[other].kind == "duration" and _is_series_length(document, index, other):
            length = expressions[other].length
    if index and not length and document.get_prefix(index - 1) == "For ":  # "For 6 weeks, we meet every Monday."
        is_same_sentence = document.count_sentences_between(index - 1, index) == 0
        length = expressions[index - 1].length if is_same_sentence and not expressions[index - 1].direction else None
    clock_count = len({resolved.get_clock_seconds(other) // 60 for other in clocks})
    total_count = recurrence.total_count or (length and _count_events(recurrence, length, clock_count))
    if total_count and not last:  # RFC 5545 forbids COUNT together with UNTIL.
        return Schedule(f"{rrule};COUNT={total_count}", earliest, clocks)
    if (
        length
        and length.is_exact
        and earliest
        and count_seconds(recurrence.period.high) < count_seconds(length.low) < 3e9
    ):
        last = last or add_components(earliest, length.typical)
    if last and earliest and last <= earliest:  # The series has ended, and its start is unknown.
        earliest = None
    if last:
        last -= timedelta(seconds=1)
        if clocks and expressions[clocks[0]].zone:  # RFC 5545 requires UTC if the start has a zone.
            rrule += f";UNTIL={resolved.apply_zone(clocks[0], last).astimezone(UTC):%Y%m%dT%H%M%SZ}"
        else:
            has_time = clocks or is_subdaily
            rrule += f";UNTIL={last:%Y%m%dT%H%M%S}" if has_time else f";UNTIL={last:%Y%m%d}"
    return Schedule(rrule, earliest, clocks)


def _is_excluded(resolved: ResolvedDocument, index: int) -> bool:
    """Return whether `index` is an exception that no rule expresses: "every 2 days except Sundays"."""
    expressions = resolved.document.expressions
    if index >= len(expressions) or expressions[index].kind != "frequency":
        return False
    following = resolved.attachments.get(index + 1)
    has_own_clock = following is not None and following.host_index == index
    return not has_own_clock and bool(_EXCLUSION_CUE.search(resolved.document.get_prefix(index)))


def _is_enclosing(document: Document, frequency_index: int, index: int) -> bool:
    """Return whether month `index` contains all occurrences of the frequency: "every Tuesday in April"."""
    length = document.expressions[frequency_index].length
    is_shorter = length is not None and count_seconds(length.high) < UNIT_SECONDS["month"]
    return is_shorter and document.get_gap(index - 1, index) in (" in ", " during ", " throughout ")


def _is_first_day(document: Document, index: int) -> bool:
    """Return whether the next expression is the weekday of weekly frequency `index`: "weekly sync on Tuesday"."""
    frequency, day = document.expressions[index : index + 2]
    gap = document.get_gap(index, index + 1)
    is_weekly = frequency.rule == "adverb" and frequency.unit in ("week", "fortnight")
    return is_weekly and day.rule == "weekday" and bool(_EVENT_NAME.fullmatch(gap))


def _is_series_length(document: Document, frequency_index: int, index: int) -> bool:
    """Return whether duration `index` follows "for" or "x" in the clause of the frequency."""
    has_new_clause = _NEW_CLAUSE.search(document.get_gap(frequency_index, index))
    is_past = document.expressions[index].direction == "past"
    return bool(_LENGTH_CUE.search(document.get_prefix(index))) and not (has_new_clause or is_past)


def _count_events(recurrence: Recurrence, length: Length, clock_count: int) -> int | None:
    """Return the number of events in `length`, or None unless it is a whole number of periods with equal counts."""
    if not length.is_exact or any(day > 28 for day in recurrence.by_month_day) or 5 in recurrence.ordinals:
        return None
    if length.unit == "business day":
        is_each_business_day = recurrence.by_weekday == (0, 1, 2, 3, 4) and recurrence.period.typical == ((1, "week"),)
        return int(length.typical[0][0]) * max(clock_count, 1) if is_each_business_day else None
    (period_months, period_seconds), (months, seconds) = map(_split_length, (recurrence.period, length))
    if (period_months and seconds) or (period_seconds and months):
        return None
    period_count = (months or seconds) / (period_months or period_seconds)
    day_count = len(recurrence.by_weekday) * (len(recurrence.ordinals) or 1) or len(recurrence.by_month_day) or 1
    is_subdaily = 0 < period_seconds < DAY_SECONDS
    return None if period_count % 1 else int(period_count) * day_count * (1 if is_subdaily else max(clock_count, 1))


def _split_length(length: Length) -> tuple[float, float]:
    """Return the calendar months of `length`, and the seconds of its other units."""
    counts = {unit: count for count, unit in normalize_components(length.typical)}
    months = 12 * counts.pop("year", 0) + counts.pop("month", 0)
    return months, count_seconds(tuple((count, unit) for unit, count in counts.items()))


def _states_period_of_next(document: Document, index: int) -> bool:
    """Return whether frequency `index` is the period of the next expression: "biweekly sync on Wednesdays"."""
    terms = [entry.terms[0] for entry in document.expressions[max(index, 0) : index + 2]]
    first, second = [*terms, None][:2]
    if index < 0 or not (isinstance(first, Recurrence) and isinstance(second, Recurrence)):
        return False
    is_weekly = first.period.unit in ("week", "fortnight") and not first.by_weekday
    has_days = bool(second.by_weekday) and second.period.typical == ((1, "week"),)
    return is_weekly and has_days and bool(_EVENT_NAME.fullmatch(document.get_gap(index, index + 1)))


def find_first_occurrence(schedule: Schedule) -> datetime | None:
    """Return the local time of the first occurrence that is not before `schedule.earliest`."""
    from dateutil.rrule import rrulestr

    if schedule.earliest is None:
        return None
    is_daily_or_slower = not schedule.rrule.startswith(("FREQ=HOURLY", "FREQ=MINUTELY", "FREQ=SECONDLY"))
    start = datetime.combine(schedule.earliest, time()) if is_daily_or_slower else schedule.earliest
    # The first occurrence sets the phase of INTERVAL, so it is searched without one.
    rule = rrulestr(re.sub(r";(?:UNTIL|INTERVAL|COUNT)=\w+", "", schedule.rrule), dtstart=start)
    return rule.after(schedule.earliest if schedule.clock_indices else start, inc=True)
