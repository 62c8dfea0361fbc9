"""The public form of a time: its value, readings, standard notations and evidence, derived from the resolution."""

from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any

from abduce.core.answers import OPTIONAL, Evidence, HtmlRenderable
from abduce.temporal.logic.constraints.flags import build_calendar_evidence
from abduce.temporal.logic.dates import Candidate as DateCandidate
from abduce.temporal.logic.dates import build_anchor_evidence
from abduce.temporal.logic.recurrence import build_schedule, find_first_occurrence
from abduce.temporal.logic.resolution import ResolvedDocument
from abduce.temporal.values.expression import Expression
from abduce.temporal.values.lengths import build_exact_length
from abduce.temporal.values.periods import format_moment, format_period
from abduce.temporal.values.readings import UNKNOWN_DATE, build_reading
from abduce.temporal.values.standards import (
    DAY_PART_CODES,
    format_length_timex,
    format_period_timex,
    format_recurrence_timex,
)
from abduce.temporal.values.terms import Anchor, Indefinite, Portion, Recurrence, Select, Shift
from abduce.temporal.values.words import describe_clock, describe_date, describe_length, describe_recurrence

_MIDNIGHT_END_PROBABILITY = 0.85  # that "Friday at midnight" is the end of Friday; a convention
_INDEFINITE_WORDS = {"PAST_REF": "the past", "PRESENT_REF": "the present", "FUTURE_REF": "the future"}


def _declare_optional() -> Any:
    return field(default=None, metadata=OPTIONAL)


@dataclass(frozen=True)
class Candidate:
    """One reading of an ambiguous time."""

    value: str
    probability: float
    until: str | None = _declare_optional()
    date: str | None = _declare_optional()  # if the readings differ in it
    words: str = ""


@dataclass(frozen=True)
class TextSpan:
    """The character offsets of an expression."""

    start: int
    end: int


@dataclass(frozen=True)
class Time(HtmlRenderable):
    """A time in a text, with its most probable reading as `value`. `start` and `end` are character offsets."""

    text: str
    start: int
    end: int
    kind: str
    value: str
    probability: float  # 0 if no such date or clock time exists
    evidence: tuple[Evidence, ...]
    until: str | None = _declare_optional()  # The end of a range.
    readings: tuple[Candidate, ...] | None = _declare_optional()  # If there are several; most probable first.
    seconds: float | None = _declare_optional()  # The length of `value`; for a frequency, the time between events.
    minimum: float | None = _declare_optional()  # In seconds; None if the text sets no such bound.
    maximum: float | None = _declare_optional()
    times: tuple[float, float] | None = _declare_optional()  # A frequency's minimum and maximum events per `value`.
    direction: str | None = _declare_optional()
    modifier: str | None = _declare_optional()
    zone: str | None = _declare_optional()
    date: str | None = _declare_optional()
    vague: bool | None = _declare_optional()
    bound: str | None = _declare_optional()  # after, since, before, until or by: the interval's other end is open.
    instant: str | None = _declare_optional()  # ISO 8601 to the second, with the UTC offset if the zone is known.
    timex: str | None = _declare_optional()  # The TIMEX3 value; for a range, that of its start.
    rrule: str | None = _declare_optional()  # RFC 5545
    anchor: TextSpan | None = field(default=None, metadata=OPTIONAL)  # The expression that this one is relative to.
    words: str = ""  # The value in English, with its count, direction, bound, zone and day.


def build_time(resolved: ResolvedDocument, index: int) -> Time:
    """Return the public form of expression `index`."""
    document, expression = resolved.document, resolved.document.expressions[index]
    reading = expression.readings[0]
    fields: dict[str, Any] = {"value": reading.value, "until": reading.until, "probability": 1.0, "evidence": ()}
    fields |= {"vague": expression.vague or None, "direction": expression.direction, "modifier": expression.modifier}
    if expression.kind not in ("clock", "date"):
        fields |= _describe_length(expression)
        fields |= (_describe_frequency if expression.kind == "frequency" else _describe_shift)(resolved, index)
    elif impossible := resolved.find_impossible_fields(index):
        fields |= {"probability": 0.0, "evidence": (build_calendar_evidence(impossible),)}
    else:
        fields |= (_describe_clock if expression.kind == "clock" else _describe_date)(resolved, index)
        fields["bound"] = None if expression.is_range and not expression.vague else document.find_bound(index)
    if not fields.get("readings") and fields["probability"]:
        fields["evidence"] = (_build_rule_evidence(document.text, expression), *fields["evidence"])
    if (anchor_index := fields.pop("anchor_index", None)) is not None:
        fields["anchor"] = TextSpan(document.expressions[anchor_index].start, document.expressions[anchor_index].end)
    if readings := fields.get("readings"):
        fields["readings"] = tuple(
            replace(entry, words=_describe_reading(expression, entry.value, entry.until, entry.date))
            for entry in readings
        )
    fields["words"] = _describe_in_words(expression, fields)
    return Time(expression.text, expression.start, expression.end, expression.kind, zone=expression.zone, **fields)


def _describe_in_words(expression: Expression, fields: dict[str, Any]) -> str:
    term, length, date = expression.terms[0], expression.length, fields.get("date")
    if expression.kind in ("clock", "date"):
        if fields["value"] == UNKNOWN_DATE and fields.get("timex") in _INDEFINITE_WORDS:
            return _INDEFINITE_WORDS[fields["timex"]]
        words = _describe_reading(expression, fields["value"], fields["until"], date)
        # The value of "early March" is already the range of its first days.
        return " ".join(filter(None, (fields.get("bound"), "about" * (expression.modifier == "about"), words)))
    modifier = expression.modifier or "about" * expression.vague
    if isinstance(term, Recurrence):
        return f"{modifier} {describe_recurrence(term, fields.get('rrule'))}".lstrip()
    words = f"{modifier} {describe_length(length) if length else fields['value']}".lstrip()
    if expression.kind == "age":
        return f"{words} old"
    if expression.direction:
        is_from_now = not isinstance(term, Shift) or term.anchor is Anchor.REFERENCE
        past, future = ("{} ago", "in {}") if is_from_now else ("{} earlier", "{} later")
        words = (past if expression.direction == "past" else future).format(words)
    return f"{words} ({describe_date(date)})" if date else words


def _describe_reading(expression: Expression, value: str, until: str | None, date: str | None) -> str:
    describe = describe_clock if expression.kind == "clock" else describe_date
    words = " to ".join(map(describe, filter(None, (value, until))))
    words = f"{words} {expression.zone}" if expression.zone else words
    return f"{words}, {describe_date(date)}" if date else words


def _format_candidate(candidate: DateCandidate) -> Candidate:
    if candidate.period:
        value, until = format_period(candidate.period)
    else:
        value, *_, until = build_reading(candidate.term)
    return Candidate(value, candidate.probability, until)


def _describe_date(resolved: ResolvedDocument, index: int) -> dict[str, Any]:
    expression, resolution, now = resolved.document.expressions[index], resolved.dates[index], resolved.document.now
    best, candidates = resolution.candidates[0], tuple(map(_format_candidate, resolution.candidates))
    value, timex = candidates[0].value, candidates[0].value
    if isinstance(best.term, Indefinite):
        timex = best.term.value
        is_today = timex == "PRESENT_REF" and not resolved.document.is_narrative
        value = now.date().isoformat() if now and is_today else value
    elif isinstance(best.term, Select) and best.term.count > 1 and isinstance(best.term.item, str):
        timex = format_length_timex(build_exact_length((best.term.count, best.term.item)))  # "the first 9 months of"
    elif best.period:
        timex = format_period_timex(best.period, resolved.document.region)
    elif value[0] in "+-":
        timex = _format_unknown_timex(best.term)
    fields = {"value": value, "until": candidates[0].until, "probability": best.probability}
    if isinstance(best.term, Portion) and best.term.stage != "last day":
        fields["vague"] = True
    return fields | {
        "evidence": resolution.evidence,
        "readings": candidates if len(candidates) > 1 else None,
        "timex": timex + (f"T{DAY_PART_CODES[expression.day_part]}" if expression.day_part else ""),
        "anchor_index": best.anchor_index,
    }


def _format_unknown_timex(term: object) -> str:
    unit = term.length.unit if isinstance(term, Shift) else "day"
    return {"week": "XXXX-WXX", "month": "XXXX-XX", "quarter": "XXXX-QX", "year": "XXXX"}.get(unit, UNKNOWN_DATE)


def _describe_clock(resolved: ResolvedDocument, index: int) -> dict[str, Any]:
    document, expression = resolved.document, resolved.document.expressions[index]
    reading = expression.readings[resolved.get_reading_index(index)]
    fields: dict[str, Any] = {"value": reading.value, "until": reading.until, "evidence": ()}
    if resolution := resolved.meridiems.get(index):
        pairs = sorted(zip(resolution.probabilities, expression.readings, strict=True), key=lambda pair: -pair[0])
        fields["readings"] = tuple(Candidate(entry.value, probability, entry.until) for probability, entry in pairs)
        fields |= {"probability": pairs[0][0], "evidence": resolution.evidence}
    # For a clock time without a date, TimeML assumes the day of the document.
    day = document.now.date().isoformat() if document.now and not document.is_narrative else UNKNOWN_DATE
    if attachment := resolved.attachments.get(index):
        host, day = document.expressions[attachment.host_index], UNKNOWN_DATE
        fields["anchor_index"] = attachment.host_index
        if not attachment.is_adjacent:
            fields["evidence"] += (build_anchor_evidence(host, "on the day of"),)
        if start := resolved.find_start(index):
            day = fields["date"] = start.date().isoformat()
            fields["instant"] = None if expression.vague else resolved.apply_zone(index, start).isoformat()
            if resolved.is_midnight_of_day(index):
                fields |= _describe_midnight(reading.value, day, (start - timedelta(1)).date().isoformat())
        elif host.kind == "date" and not host.fuzzy:
            fields["date"] = _format_candidate(resolved.dates[attachment.host_index].candidates[0]).value
            day = UNKNOWN_DATE if fields["date"][0] in "+-" else fields["date"]
    return fields | {"timex": f"{day}T{DAY_PART_CODES[expression.day_part] if expression.day_part else reading.value}"}


def _describe_midnight(value: str, next_day: str, stated_day: str) -> dict[str, Any]:
    probability = _MIDNIGHT_END_PROBABILITY
    return {
        "probability": probability,
        "readings": (Candidate(value, probability, date=next_day), Candidate(value, 1 - probability, date=stated_day)),
        "evidence": (Evidence("convention", "midnight usually means the end of the stated day, not its start"),),
    }


def _describe_shift(resolved: ResolvedDocument, index: int) -> dict[str, Any]:
    """Return the time that a duration such as "3 days ago" refers to."""
    document, term = resolved.document, resolved.document.expressions[index].terms[0]
    if not isinstance(term, Shift):
        return {}
    period, start = resolved.get_period(index), resolved.find_start(index)
    anchor_index = resolved.dates[index].candidates[0].anchor_index if period else resolved.find_anchor_clock(index)
    fields: dict[str, Any] = {"anchor_index": anchor_index}
    if anchor_index is not None:
        fields["evidence"] = (build_anchor_evidence(document.expressions[anchor_index]),)
    if start:
        grain = period.grain if period else "minute"
        zoned = (
            start.replace(tzinfo=document.now_zone)
            if anchor_index is None
            else resolved.apply_zone(anchor_index, start)
        )
        date, instant = (zoned.isoformat(timespec=unit) for unit in (f"{grain}s", "seconds"))
        return fields | {"date": date, "timex": format_moment(start, grain), "instant": instant}
    if period:
        return fields | {"date": format_period(period)[0], "timex": format_period_timex(period, document.region)}
    is_indefinite = term.anchor is Anchor.REFERENCE and term.length.is_vague and not term.length.is_exact
    return fields if not is_indefinite else fields | {"timex": "PAST_REF" if term.sign < 0 else "FUTURE_REF"}


def _describe_frequency(resolved: ResolvedDocument, index: int) -> dict[str, Any]:
    expression = resolved.document.expressions[index]
    recurrence = expression.terms[0]
    assert isinstance(recurrence, Recurrence)
    timex = format_recurrence_timex(recurrence, expression.day_part)
    day = timex.partition("T")[0]
    fields: dict[str, Any] = {"times": (recurrence.count.low, recurrence.count.high), "timex": timex}
    if timex.startswith("XXXX") and day[-1].isdecimal():
        fields["date"] = day
    if schedule := build_schedule(resolved, index):
        fields["rrule"] = schedule.rrule
        if schedule.clock_indices and (first := find_first_occurrence(schedule)):
            fields["instant"] = resolved.apply_zone(schedule.clock_indices[0], first).isoformat()
    return fields


def _describe_length(expression: Expression) -> dict[str, Any]:
    reading = expression.readings[0]
    has_no_maximum = expression.modifier in ("at least", "more than")
    has_no_minimum = expression.modifier in ("at most", "less than")
    if expression.kind == "frequency":  # More events mean a shorter period.
        has_no_maximum, has_no_minimum = has_no_minimum, has_no_maximum
    lengths = {
        "seconds": reading.low if reading.until else reading.amount,
        "minimum": None if has_no_minimum else reading.low,
        "maximum": None if has_no_maximum else reading.high,
    }
    fields = {
        name: int(length) if length is not None and length % 1 == 0 else length for name, length in lengths.items()
    }
    return {**fields, "timex": expression.length and format_length_timex(expression.length)}


def _build_rule_evidence(text: str, expression: Expression) -> Evidence:
    details: dict[str, Any] = {"rule": expression.rule}
    if expression.marker:
        details |= {"start": expression.marker[0], "end": expression.marker[1]}
        return Evidence("stated", f'"{text[slice(*expression.marker)]}" states the half of the day', details)
    if expression.vague:
        return Evidence("convention", f"vague expression, interpreted by convention ({expression.rule})", details)
    return Evidence("stated", f"as stated ({expression.rule})", details)
