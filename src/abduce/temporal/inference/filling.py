"""The algorithm of `time fill`: scoring options for the blanks of a text, and proposing values."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from abduce.core.answers import Answer, Evidence, HtmlRenderable
from abduce.core.errors import InputError
from abduce.temporal.data.records import Record
from abduce.temporal.inference.batches import LazyModel
from abduce.temporal.inference.blanks import FilledBlank, count_blanks, fill_blanks
from abduce.temporal.values.scales import SCALES, get_amounts

if TYPE_CHECKING:
    from abduce.temporal.model.distribution import PredictiveDistribution
    from abduce.temporal.model.time_model import TimeModel

MAX_BLANKS, MAX_OPTIONS, MAX_OPTION_CHARACTERS = 16, 1000, 500
PROPOSAL_COUNT = 3
SEPARATOR = ";"
"""With several blanks, an option has a value for each blank, separated by this character."""

_PROPOSED_NUMBERS = (*range(1, 13), 15, 20, 25, 30, 40, 45, 50, 60, 75, 90, 100)
_INVALID_OPTION_SCORE = -100.0


@dataclass(frozen=True)
class Filled(HtmlRenderable):
    """The answers for one text, best first."""

    id: Any
    answers: tuple[Answer, ...]


def validate_record(record: Record) -> None:
    blank_count = count_blanks(record.text)
    if not blank_count:
        raise InputError("the text has no blank", remedy="Write ___ or <MASK> where the time is missing.")
    if blank_count > MAX_BLANKS or len(record.options) > MAX_OPTIONS:
        raise InputError(f"a text may have up to {MAX_BLANKS} blanks and {MAX_OPTIONS:,} options", remedy="Split it.")
    if any(len(option) > MAX_OPTION_CHARACTERS for option in record.options):
        raise InputError(f"an option is longer than the limit of {MAX_OPTION_CHARACTERS} characters")


def fill_records(lazy_model: LazyModel, records: Sequence[Record], explain: str | None) -> list[Filled]:
    if explain not in (None, "problog"):
        raise InputError(f"unknown value of explain: {explain!r}", remedy="Use problog.")
    model = lazy_model.load()
    requests = [(record, record.options or _propose_options(model, record.text)) for record in records]
    filled_blanks = [[_fill_option(record.text, option) for option in options] for record, options in requests]
    all_blanks = chain.from_iterable(chain.from_iterable(filled_blanks))
    distributions = iter(model.predict_distributions([blank.target for blank in all_blanks if blank.target]))
    results = []
    for (record, options), record_blanks in zip(requests, filled_blanks, strict=True):
        answers = []
        for option, option_blanks in zip(options, record_blanks, strict=True):
            predicted = [next(distributions) if blank.target else None for blank in option_blanks]
            answers.append(_score_option(model, option, option_blanks, predicted, explain, not record.options))
        results.append(Filled(record.id, tuple(sorted(answers, key=lambda answer: -answer.score))))
    return results


def _fill_option(text: str, option: str) -> list[FilledBlank]:
    """Fill each blank, with the previous ones filled and the following ones masked, so that log probabilities add."""
    blank_count = count_blanks(text)
    values = option.split(SEPARATOR) if blank_count > 1 else [option]
    has_all_values = len(values) == blank_count
    return [fill_blanks(text, values[: index + 1]) for index in range(blank_count)] if has_all_values else []


def _score_option(
    model: TimeModel,
    option: str,
    filled_blanks: Sequence[FilledBlank],
    distributions: Sequence[PredictiveDistribution | None],
    explain: str | None,
    is_proposal: bool,
) -> Answer:
    from abduce.temporal.logic.validator import BINDING_PROBABILITY

    if not filled_blanks:
        reason = Evidence("unreadable", f"the option must have one value per blank, separated by {SEPARATOR!r}")
        return Answer(option, _INVALID_OPTION_SCORE, (reason,), details={"unreadable": True})
    evidence, details = list[Evidence](), dict[str, Any]()
    for blank, distribution in zip(filled_blanks, distributions, strict=True):
        blank_evidence = []
        if blank.target and distribution:
            amounts = get_amounts(blank.target.expression)
            blank_evidence = list(distribution.score_value(amounts).evidence)
            if not model.settings.value_loss:
                blank_evidence[-1] = _score_tokens(model, blank, "is scored by its token probabilities")
            if is_proposal and len(filled_blanks) == 1:
                bounds = distribution.find_typical_range()
                details["range"] = [distribution.scale.format_range(bound, bound) for bound in bounds]
            if explain:
                details.setdefault("problog", []).append(distribution.build_problog_program(blank.value_text, amounts))
        else:
            phrase = "has no value on a time scale, so it is scored by its token probabilities"
            blank_evidence, details["unreadable"] = [_score_tokens(model, blank, phrase)], True
        if model.settings.use_arithmetic:
            scored_kinds = {entry.kind for entry in blank_evidence}  # The distribution includes its own interval.
            violations = (entry for entry in blank.list_violations() if entry.kind not in scored_kinds)
            penalty = {"contribution": math.log(1 - BINDING_PROBABILITY)}
            blank_evidence[:0] = [replace(entry, details={**entry.details, **penalty}) for entry in violations]
        evidence += map(blank.restore_offsets, blank_evidence)
    return Answer(option, sum(entry.details["contribution"] for entry in evidence), tuple(evidence), details=details)


def _score_tokens(model: TimeModel, blank: FilledBlank, reason: str) -> Evidence:
    score = model.score_tokens(blank.before, blank.after, blank.value_text)
    return Evidence("words", f'"{blank.value_text}" {reason}', {"contribution": score})


def _propose_options(model: TimeModel, text: str) -> list[str]:
    """Return the best options of a left-to-right beam search over the blanks."""
    beam: list[tuple[float, list[str]]] = [(0.0, [])]
    for _ in range(count_blanks(text)):
        extended = [
            (prefix_score + score, [*values, value])
            for prefix_score, values in beam
            for score, value in _propose_values(model, text, values)
        ]
        beam = sorted(extended, reverse=True)[:PROPOSAL_COUNT]
    return [f"{SEPARATOR} ".join(values) for _, values in beam]


def _propose_values(model: TimeModel, text: str, previous_values: list[str]) -> list[tuple[float, str]]:
    """Return (score, phrase) for the round values that best fit the next blank and violate no constraint."""

    def fill_next(phrase: str) -> FilledBlank:
        return fill_blanks(text, [*previous_values, phrase])

    def select_best(scores: Iterable[float], phrases: Iterable[str]) -> list[tuple[float, str]]:
        ranked = sorted(zip(scores, phrases, strict=True), reverse=True)
        consistent = (entry for entry in ranked if not fill_next(entry[1]).list_violations())
        return list(islice(consistent, PROPOSAL_COUNT)) or ranked[:PROPOSAL_COUNT]

    if fill_next("5").is_unit_in_context:  # As in "___ minutes": only the number is missing.
        targets = {phrase: target for phrase in map(str, _PROPOSED_NUMBERS) if (target := fill_next(phrase).target)}
        pairs = zip(targets.values(), model.predict_distributions(list(targets.values())), strict=True)
        scores = [distribution.score_value(get_amounts(target.expression)).score for target, distribution in pairs]
        return select_best(scores, targets)
    probes = (fill_next(scale.format_amount(scale.round_amounts[-9])).target for scale in SCALES)
    if not (distributions := model.predict_distributions([target for target in probes if target])):
        return [(-math.inf, "1 hour")]
    best = max(distributions, key=lambda distribution: distribution.scale_probability)
    scores = best.score_amounts(best.scale.round_amounts).tolist()
    return select_best(scores, map(best.scale.format_amount, best.scale.round_amounts))
