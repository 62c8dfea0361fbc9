import math

import pytest

from abduce import temporal
from abduce.core.answers import Failure
from abduce.core.errors import InputError
from abduce.temporal.grammar import parse_phrase
from benchmarks.time_validator import run_problog

FILM_TEXT = "The film starts at 7 and ends at ___."


def get_scores(text, options, model):
    return {answer.value: answer.score for answer in temporal.fill(text, options, model=model).answers}


def test_options_are_scored_independently(shipped_time_model):
    options = ["9 pm", "about 9:15 pm", "7 o'clock", "3 days ago", "banana"]
    joint_scores = get_scores(FILM_TEXT, options, shipped_time_model)
    for option in options:
        score = get_scores(FILM_TEXT, [option], shipped_time_model)[option]
        assert score == pytest.approx(joint_scores[option], abs=0.02)  # The tolerance allows for rounding.


def test_evidence_sums_to_the_score_and_has_valid_offsets(tiny_model):
    text = "The film starts at 7 and ends at ___, and the bus is at 11 pm."
    for answer in temporal.fill(text, ["9 pm", "half past 6"], model=tiny_model).answers:
        assert sum(entry.details["contribution"] for entry in answer.evidence) == pytest.approx(answer.score)
        constraints = [entry for entry in answer.evidence if entry.kind == "constraint"]
        assert [text[entry.details["start"] : entry.details["end"]] for entry in constraints] == ["7", "11 pm"]
        assert "read as 7" in constraints[0].text


def test_the_printed_program_reproduces_the_score(tiny_model, cli):
    answers = temporal.fill(FILM_TEXT, ["9 pm", "5 pm"], model=tiny_model, explain="problog").answers
    probabilities = [run_problog(answer.details["problog"][0])["ordered"] for answer in answers]
    contributions = [answer.evidence[0].details["contribution"] for answer in answers]
    assert contributions[0] - contributions[1] == pytest.approx(math.log(probabilities[0] / probabilities[1]), abs=1e-4)
    printed = cli("time", "fill", FILM_TEXT, "--option", "9 pm", "--model", tiny_model, "--explain", "problog").stdout
    assert run_problog(printed)["ordered"] == pytest.approx(probabilities[0])


@pytest.mark.parametrize(
    ("kind", "text", "consistent", "contradictory"),
    [
        ("conversion", "It lasts 2 hours, that is, ___.", "120 minutes", "100 minutes"),
        ("part", "We spent ___ of the 5-day trip in Rome.", "5 days", "6 days"),
        ("calendar", "We met on ___, March 1, 2024.", "Friday", "Saturday"),
        ("interval", "The ___ conference runs June 3-7.", "5-day", "7-day"),
        ("interval", "It leaves at 9 am, takes two hours and arrives at ___.", "11 am", "10 am"),
        ("age", "He was born in 1950 and died in 2020, aged ___.", "70", "72"),
    ],
)
def test_a_violated_constraint_is_penalized_once(tiny_model, kind, text, consistent, contradictory):
    answers = temporal.fill(text, [contradictory, consistent], model=tiny_model).answers
    evidence = {answer.value: [entry for entry in answer.evidence if entry.kind == kind] for answer in answers}
    assert sum(entry.details["contribution"] for entry in evidence[consistent]) == pytest.approx(0, abs=1e-3)
    (violation,) = evidence[contradictory]
    assert violation.details["contribution"] == pytest.approx(math.log(0.001), abs=1e-3)
    assert all(0 <= start < end <= len(text) for start, end in violation.details["spans"])


def test_proposals_violate_no_constraint(tiny_model):
    answers = temporal.fill("It lasts 2 days, that is, ___ hours.", model=tiny_model).answers
    assert answers
    assert {int(answer.value) for answer in answers} <= {15, 45, 50}  # 48 calendar hours or 16 working hours, ±10%


def test_every_time_of_the_text_is_an_auxiliary(tiny_model):
    filler = "The kettle is big and red. " * 30
    text = f"Breakfast is at 7 am. {filler}The film ends at ___. {filler}The bus is at 11 pm."
    (answer,) = temporal.fill(text, ["9 pm"], model=tiny_model).answers
    constraints = [entry.details for entry in answer.evidence if entry.kind == "constraint"]
    assert [text[details["start"] : details["end"]] for details in constraints] == ["7 am", "11 pm"]


def test_an_unreadable_option_is_marked_and_scored(tiny_model):
    answers = temporal.fill(FILM_TEXT, ["banana", "", "  9 PM "], model=tiny_model).answers
    assert {entry.value: entry.details.get("unreadable", False) for entry in answers} == {
        "banana": True,
        "": True,
        "  9 PM ": False,
    }


@pytest.mark.parametrize(
    ("text", "correct", "incorrect"),
    [
        ("I boiled the egg for ___.", "7 minutes", "7 days"),
        ("She has worked at the bank for <MASK>.", "6 years", "6 seconds"),
        ("Wake up, breakfast is at ___!", "7:30 am", "7:30 pm"),
        ("The flight to Tokyo took ___ hours.", "11", "400"),
        ("The train leaves at 9 am, takes two hours and arrives at ___.", "11 am", "10:30 am"),
        ("The train leaves at ___, takes ___ and arrives at 1 am.", "11 pm; 2 hours", "11 pm; 1 hour"),
    ],
)
def test_the_shipped_model(shipped_time_model, text, correct, incorrect):
    assert temporal.fill(text, [incorrect, correct], model=shipped_time_model).answers[0].value == correct


def test_with_no_options_it_proposes_a_value_within_its_range(shipped_time_model):
    best = temporal.fill("I boiled the egg for ___.", model=shipped_time_model).answers[0]
    low, value, high = (
        parse_phrase(phrase).readings[0].amount
        for phrase in (best.details["range"][0], best.value, best.details["range"][1])
    )
    assert 30 <= low <= value <= high <= 3600
    assert temporal.fill("I slept for ___ hours.", model=shipped_time_model).answers[0].value.isdecimal()
    text = "The class starts at ___, lasts one hour and ends at ___."
    two_blank_answer = temporal.fill(text, model=shipped_time_model).answers[0]
    start, end = (parse_phrase(phrase).readings[0].amount for phrase in two_blank_answer.value.split(";"))
    assert end - start == 1


def test_a_text_without_a_blank_fails_only_its_own_record(tiny_model, tmp_path):
    (tmp_path / "in.jsonl").write_text(
        '{"id": "a", "text": "No gap."}\n{"id": "b", "text": "At ___.", "options": ["9 pm"]}\n'
    )
    first, second = temporal.fill_many(tmp_path / "in.jsonl", model=tiny_model)
    assert isinstance(first, Failure)
    assert "line 1: the text has no blank" in first.error
    assert (second.id, second.answers[0].value) == ("b", "9 pm")
    with pytest.raises(InputError, match="no blank"):
        temporal.fill("No gap.")
