from datetime import date, time

import pytest
from dateutil import parser
from hypothesis import given
from hypothesis import strategies as st

from abduce import temporal
from abduce.temporal.values.words import describe_clock, describe_date


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("twice a week", "twice a week"),
        ("2-3 times an hour", "2 to 3 times an hour"),
        ("q6h", "every 6 hours"),
        ("every other Tuesday", "every 2 weeks on Tuesday"),
        ("the first Monday of every month", "every month on the first Monday"),
        ("weekly, 10 times", "every week, 10 in all"),
        ("3 days ago", "3 days ago (Sunday 3 March 2024)"),
        ("in 3 business days", "in 3 business days (Monday 11 March 2024)"),
        ("We met on 3 May 2021. Two days later he left.", "2 days later (Wednesday 5 May 2021)"),
        ("an hour and a half", "1 hour 30 minutes"),
        ("at least 3 to 4 days", "at least 3 to 4 days"),
        ("a few days", "about 3 days"),
        ("a 34-year-old", "34 years old"),
        ("tomorrow 3-4pm ET", "3 pm to 4 pm ET, Thursday 7 March 2024"),
        ("before 00:30", "before 12:30 am"),
        ("at 25:30", "25:30"),
        ("next week", "week 11 of 2024, from Monday 11 March 2024"),
        ("Q3 2023", "July 2023 to September 2023"),
        ("146 BC", "146 BC"),
        ("February 30", "30 February"),
    ],
)
def test_a_time_has_its_value_in_words(text, expected):
    assert temporal.parse(text, now="2024-03-06", encoder=False).times[-1].words == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("+P1D", "tomorrow"),
        ("-P1Y", "last year"),
        ("+P2M", "in 2 months"),
        ("-PT2M", "2 minutes ago"),
        ("XXXX-WXX-5", "Friday"),
        ("XXXX-WI", "winter"),
        ("XXXX-Q3", "the third quarter"),
        ("FY2025-Q1", "the first quarter of fiscal year 2025"),
        ("XXXX-XX-05", "day 5 of a month"),
        ("XXXX-05-WXX-1-#-1", "the last Monday of May"),
        ("XXXX-XX-XX", "an unknown day"),
        ("2024-13-01", "2024-13-01"),
    ],
)
def test_a_partly_known_date_in_words(value, expected):
    assert describe_date(value) == expected


@given(st.dates(date(1000, 1, 1)), st.times().filter(lambda clock: clock.minute or clock.hour % 12))
def test_dateutil_reads_the_words_back(day, clock):
    clock = time(clock.hour, clock.minute, clock.second)
    words = describe_date(day.isoformat())
    assert words.startswith(f"{day:%A}")
    assert parser.parse(f"{words} {describe_clock(clock.isoformat())}").timetuple()[:6] == (
        *day.timetuple()[:3],
        *(clock.hour, clock.minute, clock.second),
    )
