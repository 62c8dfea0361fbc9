"""The algorithm of `time timeline`: the dated events of a text, in chronological order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from abduce.core.answers import OPTIONAL, HtmlRenderable
from abduce.temporal.inference.times import Time
from abduce.temporal.logic.recurrence import build_schedule, find_first_occurrence
from abduce.temporal.logic.resolution import ResolvedDocument
from abduce.temporal.values.lengths import DAY_SECONDS, count_seconds
from abduce.temporal.values.periods import Period, build_period, format_period
from abduce.temporal.values.words import describe_clock, describe_date


@dataclass(frozen=True)
class Event:
    """A time that has a position in the calendar, with its sentence. `start` and `end` are the offsets of `text`."""

    value: str  # ISO 8601, as precise as the text; for a recurrence, its first occurrence
    text: str
    start: int
    end: int
    sentence: str
    probability: float  # of the date and the clock time together
    _period: Period = field(repr=False)  # Its bounds have a zone if the text states one.
    until: str | None = field(default=None, metadata=OPTIONAL)
    rrule: str | None = field(default=None, metadata=OPTIONAL)
    bound: str | None = field(default=None, metadata=OPTIONAL)
    zone: str | None = field(default=None, metadata=OPTIONAL)  # as the text states it
    local: str | None = field(default=None, metadata=OPTIONAL)  # a clock time's `value`, converted to the given zone
    local_until: str | None = field(default=None, metadata=OPTIONAL)
    words: str = ""  # `value`, `until` and `zone` in English


@dataclass(frozen=True)
class Timeline(HtmlRenderable):
    """The events of one text, earliest first, and the dates and clock times that have no position in the calendar."""

    id: Any
    events: tuple[Event, ...]
    unplaced: tuple[Time, ...]


def build_document_timeline(document_id: Any, resolved: ResolvedDocument, times: Sequence[Time]) -> Timeline:
    """Return the timeline of `times`. A time without a zone is ordered in the text's only zone, or else in UTC."""
    events = dict(_list_events(resolved, times))
    attached = {index: attachment.host_index for index, attachment in resolved.attachments.items()}
    covered = {*events, *(index for index, host in attached.items() if host in events)}
    for index, host_index in attached.items():  # A clock time's event replaces that of its date.
        if index in events and times[host_index].kind != "frequency":
            events.pop(host_index, None)
    for index in range(len(times)):  # The end of a recurrence is part of its rule.
        if times[index].bound == "until" and any(
            "UNTIL" in (time.rrule or "") for time in times[max(index - 3, 0) : index]
        ):
            events.pop(index, None)
    unplaced = [
        time
        for index, time in enumerate(times)
        if index not in covered
        and (time.kind in ("clock", "date") or time.rrule)
        and not (time.timex or "").endswith("_REF")
    ]
    zones = {event._period.start.tzinfo for event in events.values()} - {None}
    default_zone = zones.pop() if len(zones) == 1 else UTC
    ordered_events = sorted(events.values(), key=lambda event: _get_sort_key(event, default_zone))
    return Timeline(document_id, tuple(ordered_events), tuple(unplaced))


def localize_timeline(timeline: Timeline, zone: tzinfo | None) -> Timeline:
    """Return `timeline` with `zone` as that of the clock times which state none, and with each `local` value set."""
    if zone is None:
        return timeline
    events = [event if event._period.is_coarser_than("hour") else _localize(event, zone) for event in timeline.events]
    return replace(timeline, events=tuple(sorted(events, key=lambda event: _get_sort_key(event, zone))))


def _localize(event: Event, zone: tzinfo) -> Event:
    def convert_until(match: re.Match[str]) -> str:  # RFC 5545 requires UTC if the start has a zone.
        return f"UNTIL={datetime.fromisoformat(match[1]).replace(tzinfo=zone).astimezone(UTC):%Y%m%dT%H%M%SZ}"

    start, end = event._period[:2]
    try:
        if start.tzinfo is None:
            start, end = start.replace(tzinfo=zone), end.replace(tzinfo=zone)
            rrule = event.rrule and re.sub(r"UNTIL=(\d{8}T\d{6})(?!Z)", convert_until, event.rrule)
            period = event._period._replace(start=start, end=end)
            event = replace(event, value=start.isoformat(), until=event.until and end.isoformat(), rrule=rrule)
            event = replace(event, _period=period)
        local, local_until = (moment.astimezone(zone).isoformat() for moment in (start, end))
    except OverflowError:  # The conversion leaves the years 1 to 9999.
        return event
    return replace(event, local=local, local_until=event.until and local_until)


def _get_sort_key(event: Event, default_zone: tzinfo | None) -> tuple[int, datetime]:
    start = event._period.start
    return -event._period.year_offset, start if start.tzinfo else start.replace(tzinfo=default_zone)


def _list_events(resolved: ResolvedDocument, times: Sequence[Time]) -> Iterator[tuple[int, Event]]:
    document = resolved.document
    for index, time in enumerate(times):
        period, probability, zone = resolved.get_period(index), time.probability, time.zone
        if time.rrule and (schedule := build_schedule(resolved, index)) and (first := find_first_occurrence(schedule)):
            if schedule.clock_indices:
                clock = times[schedule.clock_indices[0]]
                period, probability, zone = (
                    _build_clock_period(resolved, schedule.clock_indices[0], first),
                    clock.probability,
                    clock.zone,
                )
            else:
                length = document.expressions[index].length
                period = build_period(first, "minute" if length and count_seconds(length.low) < DAY_SECONDS else "day")
        elif time.kind == "clock" and (start := resolved.find_start(index)):
            period = _build_clock_period(resolved, index, start)
            probability *= times[resolved.attachments[index].host_index].probability
        elif time.kind == "duration" and time.instant:
            period = Period(instant := datetime.fromisoformat(time.instant), instant, "second")
        if period is None:
            continue
        if period.is_coarser_than("hour"):
            value, until = format_period(period)
            words = [describe_date(value), until and f"to {describe_date(until)}"]
        else:
            value = period.start.isoformat()
            until = period.end.isoformat() if period.end - period.start > timedelta(minutes=1) else None
            words = [describe_date(value), until and f"to {describe_clock(f'{period.end:%H:%M:%S}')}", zone]
        sentence = " ".join(document.text[slice(*document.get_sentence_span(index))].split())
        fields = value, time.text, time.start, time.end, sentence, probability, period, until, time.rrule, time.bound
        yield index, Event(*fields, zone, words=" ".join(filter(None, (time.bound, *words))))


def _build_clock_period(resolved: ResolvedDocument, index: int, start: datetime) -> Period:
    """Return the period of clock time `index` from `start`. It is empty unless the clock time is a range."""
    seconds = (resolved.get_clock_seconds(index, end=True) - resolved.get_clock_seconds(index)) % DAY_SECONDS
    start = resolved.apply_zone(index, start)
    return Period(start, start + timedelta(seconds=seconds), "second")
