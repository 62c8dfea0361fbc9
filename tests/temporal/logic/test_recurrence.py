"""Finite recurrences and timetables, expanded by dateutil."""

import random
from datetime import datetime, timedelta

import pytest
from dateutil.relativedelta import relativedelta
from dateutil.rrule import rrulestr

from abduce import temporal

OPTIONS = {"now": "2024-03-06T10:00", "encoder": False}  # a Wednesday
WORKWEEK = "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"


def list_rules(text):
    return [time.rrule for time in temporal.parse(text, **OPTIONS).times if time.rrule]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("every Monday for 6 weeks", ["FREQ=WEEKLY;BYDAY=MO;COUNT=6"]),
        ("every Monday for the next 6 weeks", ["FREQ=WEEKLY;BYDAY=MO;COUNT=6"]),
        ("For 6 weeks, we meet every Monday.", ["FREQ=WEEKLY;BYDAY=MO;COUNT=6"]),
        ("I booked the room every Tuesday until June 1.", ["FREQ=WEEKLY;BYDAY=TU;UNTIL=20240601"]),
        ("weekly, 10 times", ["FREQ=WEEKLY;COUNT=10"]),
        ("every Friday at 3pm starting April 5 for eight sessions", ["FREQ=WEEKLY;BYDAY=FR;BYHOUR=15;COUNT=8"]),
        ("1 tablet q8h x 7 days", ["FREQ=HOURLY;INTERVAL=8;COUNT=21"]),
        ("q6h x 4 doses", ["FREQ=HOURLY;INTERVAL=6;COUNT=4"]),
        ("every Monday for 2 months", ["FREQ=WEEKLY;BYDAY=MO;UNTIL=20240506"]),
        ("weekly until April 1, 10 times", ["FREQ=WEEKLY;UNTIL=20240401"]),
        ("Stretch every morning, 10 times.", ["FREQ=DAILY"]),
        ("We meet every Monday for 2 hours.", ["FREQ=WEEKLY;BYDAY=MO"]),
        ("I ran every Monday for the past 6 weeks.", ["FREQ=WEEKLY;BYDAY=MO"]),
        ("She takes aspirin daily and has had a cough for 3 weeks.", ["FREQ=DAILY"]),
        ("Mon-Fri 9-5", [f"{WORKWEEK};BYHOUR=9"]),
        ("Shift: Mon-Fri 7-3", [f"{WORKWEEK};BYHOUR=7"]),
        ("Monday to Friday at 8am", [f"{WORKWEEK};BYHOUR=8"]),
        ("Open Mon-Fri 9am-5pm, Sat 10am-2pm.", [f"{WORKWEEK};BYHOUR=9", "FREQ=WEEKLY;BYDAY=SA;BYHOUR=10"]),
        ("Open 9am-5pm Mon-Fri, 10am-2pm Saturdays.", [f"{WORKWEEK};BYHOUR=9", "FREQ=WEEKLY;BYDAY=SA;BYHOUR=10"]),
        ("daily at 9am except on weekends", [f"{WORKWEEK};BYHOUR=9"]),
        ("Every weekday except Wednesday at 8am.", ["FREQ=WEEKLY;BYDAY=MO,TU,TH,FR;BYHOUR=8"]),
        ("Biweekly sync on Wednesdays at 11am.", ["FREQ=WEEKLY;INTERVAL=2;BYDAY=WE;BYHOUR=11"]),
        ("The conference runs Monday to Friday at 8am.", []),
        ("I am away Monday to Friday.", []),
        ("Mon-Fri 9-5 ET", [f"{WORKWEEK};BYHOUR=9"]),
        ("Every Monday at 9am PT / 12pm ET", ["FREQ=WEEKLY;BYDAY=MO;BYHOUR=9"]),
        ("every 2 days except Sundays", []),
        ("Mon-Fri: 8:00-18:00\nSat: 9:00-13:00", [f"{WORKWEEK};BYHOUR=8", "FREQ=WEEKLY;BYDAY=SA;BYHOUR=9"]),
        ("Every 45 minutes between 9am and 5pm.", []),
    ],
)
def test_the_rules_of_a_text(text, expected):
    assert list_rules(text) == expected


@pytest.mark.parametrize(
    "phrase",
    [
        "every Monday at 9am",
        "every other Friday at 3pm",
        "every 2 weeks on Tuesday and Thursday at 4pm",
        "Mon-Fri 9am-5pm",
        "Mondays and Fridays at 8:15 am and 1pm",
        "twice daily at 11am and 8:30pm",
        "every 3 days at noon",
        "the first and third Monday of every month at noon",
        "the 15th of each month at 11pm",
        "the 31st of each month at 11pm",
    ],
)
def test_count_selects_the_occurrences_within_the_stated_length(phrase):
    generator, count_rule_count = random.Random(0), 0
    unit = "months" if "month" in phrase else "weeks"
    for _ in range(10):
        options = OPTIONS | {"now": datetime(2024, 1, 1) + timedelta(hours=generator.randrange(9000))}
        length = generator.choice([6, 12])
        unbounded, bounded = (
            temporal.parse(text, **options).times[0] for text in (phrase, f"{phrase} for {length} {unit}")
        )
        start = datetime.fromisoformat(bounded.instant)
        has_count = "COUNT" in bounded.rrule
        end = (start if has_count else options["now"]) + relativedelta(**{unit: length})
        if unit == "months" and has_count:  # The nth weekday moves within its month.
            end -= timedelta(days=7)
        expected = rrulestr(unbounded.rrule, dtstart=start).between(start, end - timedelta(seconds=1), inc=True)
        assert list(rrulestr(bounded.rrule, dtstart=start)) == expected
        count_rule_count += has_count
    assert count_rule_count == (0 if "31st" in phrase else 10)


def test_a_timetable_is_an_event_with_its_hours():
    (event,) = temporal.build_timeline("Mon-Fri 9-5 for 2 weeks", **OPTIONS).events
    assert (event.value, event.until) == ("2024-03-07T09:00:00", "2024-03-07T17:00:00")
    assert [moment.day for moment in rrulestr(event.rrule, dtstart=datetime.fromisoformat(event.value))] == [
        *(7, 8),
        *range(11, 16),
        *(18, 19, 20),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Every Tuesday in April at 6pm.", ["04-02 18", "04-09 18", "04-16 18", "04-23 18", "04-30 18"]),
        ("Every Tuesday in March at 6pm.", ["03-12 18", "03-19 18", "03-26 18"]),
        ("Every Monday through March 20 at 9am.", ["03-11 09", "03-18 09"]),
        ("Every Friday starting April 5 at 3pm, 2 times.", ["04-05 15", "04-12 15"]),
        ("Mon, Wed and Fri at 7pm from April 1 to April 4.", ["04-01 19", "04-03 19"]),
        ("The weekly sync is on Tuesday for 2 weeks.", ["03-12 00", "03-19 00"]),
    ],
)
def test_the_occurrences_of_a_bounded_recurrence(text, expected):
    (event,) = (event for event in temporal.build_timeline(text, **OPTIONS).events if event.rrule)
    occurrences = rrulestr(event.rrule, dtstart=datetime.fromisoformat(event.value))
    assert [f"{moment:%m-%d %H}" for moment in occurrences[:10]] == expected


def test_a_series_that_has_ended_has_no_occurrence_after_its_end():
    frequency = temporal.parse("I ran every day at 7 am until January 5.", **OPTIONS).times[0]
    assert frequency.rrule.endswith("UNTIL=20240105T235959")
    assert "DTSTART:202403" not in temporal.parse("I ran every day at 7 am until January 5.", **OPTIONS).to_ics()
