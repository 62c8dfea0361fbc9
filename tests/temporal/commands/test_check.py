import pytest

from abduce import temporal

NOW = "2024-03-06T10:00"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It leaves at 9 am, takes two hours, lands at 3 pm.", [("3 pm", "11:00")]),
        ("It leaves at 11 pm, takes two hours, lands at 1 am.", []),
        ("It leaves at 9, takes two hours, lands at 11.", []),
        ("It leaves at 9 am EST, takes five hours, lands at 11 am PST.", []),
        ("We met on Monday, March 1, 2024.", [("Monday, March 1, 2024", "2024-03-01")]),
        ("We met on Friday, March 1, 2024.", []),
    ],
)
def test_contradictions(text, expected):
    assert [(flag.text, flag.expected.low) for flag in temporal.check(text, encoder=False).flags] == expected


CONSTRAINT_CASES = [
    ("calendar", "It is due on February {}, 2023.", "28", "29"),
    ("calendar", "We meet at {}.", "23:30", "25:30"),
    ("calendar", "It is at {} am ET on March 10, 2024.", "3:30", "2:30"),
    ("calendar", "See you on {}, March 8.", "Friday", "Monday"),
    ("calendar", "See you tomorrow (March {}).", "7", "9"),
    ("calendar", "The fair runs from March 20, 2024 to March {}, 2024.", "25", "15"),
    ("order", "Admitted on 10 February 2024 and discharged on {} February 2024.", "14", "4"),
    ("order", "The talk starts at 2pm and ends at {}.", "3pm", "1pm"),
    ("interval", "The {}-minute workshop runs from 2pm to 3:30pm.", "90", "60"),
    ("interval", "Night shift: 22:00-06:00 ({} hours).", "8", "6"),
    ("interval", "The {}-day conference runs June 3-7.", "5", "3"),
    ("interval", "The flight leaves London at 10 am, takes eight hours and lands in New York at {}.", "1 pm", "6 pm"),
    ("interval", "Surgery started at 08:00 and ended at 10:30. Total time: {} minutes.", "150", "90"),
    ("conversion", "The film lasts 90 minutes ({} hours).", "1.5", "2"),
    ("conversion", "Allow two weeks, that is, {} days.", "14", "20"),
    ("conversion", "The course is 40 hours ({} days).", "5", "9"),
    ("part", "The trip took 3 hours, of which {} minutes were spent waiting.", "170", "240"),
    ("part", "We spent {} days of our three-day trip in Rome.", "3", "4"),
    ("part", "It is a 2-hour meeting, including a {}-minute break.", "20", "200"),
    ("part", "I sleep {} hours a day.", "9", "30"),
    ("age", "He was born in 1950 and died in 2020, aged {}.", "69", "45"),
    ("zone", "The call is at 3pm ET / {} PT.", "12pm", "1pm"),
]


@pytest.mark.parametrize(("kind", "text", "sound", "contradictory"), CONSTRAINT_CASES)
def test_a_constraint_does_not_depend_on_unrelated_sentences(kind, text, sound, contradictory):
    for template in (text, f"{text} I slept for 8 hours. Mind the time zone."):
        results = [temporal.check(template.format(value), now=NOW, encoder=False) for value in (sound, contradictory)]
        assert [[flag.evidence[0].kind for flag in result.flags] for result in results] == [[], [kind]]


@pytest.mark.parametrize(
    "text",
    [
        "The team logs 300 hours a week.",
        "It takes 2 hours, which is 30 minutes longer.",
        "The pain lasted 2 hours (3 days ago).",
        "It takes 10 minutes, or 2 hours in traffic.",
        "Allow 12 weeks (3 months).",
        "Allow about 100 minutes (2 hours).",
        "Allow 10 business days (2 weeks).",
        "We did 3 days of the 2-hour exercise.",
        "She has 10 years of the 5-minute routine behind her.",
    ],
)
def test_two_unrelated_or_rounded_lengths_are_consistent(text):
    assert temporal.check(text, encoder=False).flags == ()


def test_all_contradictions_of_a_text_are_reported():
    text = "\n\n".join(template.format(value) for _, template, _, value in CONSTRAINT_CASES)
    flags = temporal.check(text, now=NOW, encoder=False).flags
    assert [flag.evidence[0].kind for flag in flags] == [kind for kind, *_ in CONSTRAINT_CASES]


@pytest.mark.parametrize(
    "text",
    [
        "The backup job runs at 3:17 am.",
        "The server forked in 77 milliseconds.",
        "We left at 8 am, stopped for 30 minutes and arrived at 2 pm.",
        "Continue methotrexate 15 mg once a week for rheumatoid arthritis.",
    ],
)
def test_a_rare_time_is_not_implausible(shipped_time_model, text):
    assert temporal.check(text, model=shipped_time_model).flags == ()


@pytest.mark.parametrize(
    ("text", "implausible", "plausible"),
    [
        ("I brushed my teeth for {}.", "3 hours", "3 minutes"),
        ("Boil the pasta for {}.", "10 hours", "10 minutes"),
        ("The flight to Paris took {}.", "9 seconds", "9 hours"),
    ],
)
def test_implausible_values(shipped_time_model, text, implausible, plausible):
    (flag,) = temporal.check(text.format(implausible), model=shipped_time_model).flags
    assert (flag.text, flag.reason, flag.evidence[0].kind) == (implausible, "implausible", "rarity")
    assert temporal.check(text.format(plausible), model=shipped_time_model).flags == ()


def test_the_encoder_input_is_linear_in_the_text_length(tiny_model, monkeypatch):
    model, lengths = temporal.load_model(tiny_model), []
    encoder = model.network.encoder
    monkeypatch.setattr(model, "_encode", lambda batch: lengths.extend(map(len, batch)) or encoder(batch))
    temporal.check(" ".join(f"The kettle boils in {number} minutes." for number in range(1, 200)), model=model)
    assert len(lengths) < 200
    assert max(lengths) <= model.settings.inference_window_size


def test_a_duration_that_its_start_and_end_confirm_is_not_implausible(shipped_time_model):
    texts = ["The train leaves at 9:15 am, takes two hours and arrives at 11:15 am.", "The flight took 9 seconds."]
    assert [len(result.flags) for result in temporal.check_many(texts, model=shipped_time_model)] == [0, 1]
