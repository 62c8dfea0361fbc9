from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import icalendar
import pytest
from dateutil.rrule import rrulestr

from abduce import temporal
from abduce.core.errors import InputError

OPTIONS = {"now": "2024-03-06", "encoder": False}


def test_the_zone_applies_to_times_that_state_none_and_decides_the_order():
    text = "The call is tomorrow at 3-4pm ET. Dinner is tomorrow at 8 pm. The report is due on 9 March 2024."
    assert [event.text for event in temporal.build_timeline(text, **OPTIONS).events][:2] == ["3-4pm ET", "8 pm"]
    dinner, call, report = temporal.build_timeline(text, zone="Asia/Tokyo", **OPTIONS).events
    assert dinner.value == dinner.local == "2024-03-07T20:00:00+09:00"
    assert (call.value, call.zone) == ("2024-03-07T15:00:00-05:00", "ET")
    assert (call.local, call.local_until) == ("2024-03-08T05:00:00+09:00", "2024-03-08T06:00:00+09:00")
    assert (report.value, report.local) == ("2024-03-09", None)


def test_a_recurrence_keeps_its_local_hour_and_its_last_day(cli):
    text = "Stand-up is every day at 11 pm until 12 March 2024."
    output = cli("time", "parse", text, "--now=2024-03-06", "--no-encoder", "--format=ics", "--zone=America/New_York")
    (event,) = icalendar.Calendar.from_ical(output.stdout).events
    occurrences = list(rrulestr(event["rrule"].to_ical().decode(), dtstart=event.start))
    assert occurrences == [datetime(2024, 3, day, 23, tzinfo=ZoneInfo("America/New_York")) for day in range(6, 13)]
    assert {moment.astimezone(UTC).hour for moment in occurrences} == {3, 4}


@pytest.mark.parametrize("zone", ["Europe/Lisboa", "", "UTC+25:00", "../zones", "Europe"])
def test_an_unknown_zone_is_refused(zone):
    with pytest.raises(InputError, match="unknown time zone"):
        temporal.build_timeline("today", zone=zone, **OPTIONS)


def test_parse_refuses_a_zone_that_it_would_ignore(cli):
    assert "only to --format ics" in cli("time", "parse", "today", "--zone=UTC").stderr
