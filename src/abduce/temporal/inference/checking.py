"""The algorithm of `time check`: finding times that are implausible in context or contradict each other."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from abduce.core.answers import Evidence, HtmlRenderable
from abduce.core.progress import show_progress
from abduce.temporal.data.records import Record
from abduce.temporal.data.samples import has_numeric_value
from abduce.temporal.grammar import find_expressions, parse_phrase
from abduce.temporal.inference.batches import LazyModel
from abduce.temporal.inference.parsing import build_document
from abduce.temporal.logic.constraints import find_contradictions
from abduce.temporal.logic.constraints.flags import Expected, Flag, build_flag
from abduce.temporal.logic.document import Document
from abduce.temporal.logic.intervals import find_intervals, is_sum_consistent
from abduce.temporal.logic.resolution import resolve_document
from abduce.temporal.values.expression import Expression, Target
from abduce.temporal.values.scales import get_amounts

if TYPE_CHECKING:
    from abduce.temporal.model.distribution import PredictiveDistribution

_EXPECTED_MASS = 0.8
_TARGET_BATCH_SIZE = 128
# The factor by which a length must lie outside the expected range. Schedules vary more than activities do.
_MIN_RATIOS = {"duration": 2, "age": 2, "frequency": 10}
_CLOCK_FACTOR = 20  # Jobs, flights and shifts occur at every hour, so a clock time must be this much rarer.
_ANSWER_FACTOR = 5  # The question removes the context, so an answer must be this much rarer.
_ACTIVITY = re.compile(r"^([^,;:]{8,120}) for $")


class Rarity(NamedTuple):
    """How unusual a time is. It is flagged if `significance`, which is at least `tail`, is below `false_alarms`."""

    significance: float
    tail: float  # the probability of the values that are no more probable
    distribution: PredictiveDistribution
    is_answer: bool


@dataclass(frozen=True)
class Checked(HtmlRenderable):
    """The flags of one text, in order of position."""

    id: Any
    flags: tuple[Flag, ...]


def is_scorable(text: str, expression: Expression) -> bool:
    """Return whether the model scores `expression`. Any date is plausible, so dates are only checked by calendar."""
    if expression.kind == "date" or not has_numeric_value(text, expression):
        return False
    if expression.kind == "clock":  # A time with seconds is a machine's record.
        return len(expression.readings[0].value) == len("HH:MM")
    return (expression.readings[0].amount or 0) >= 1  # The model has no unit below a second.


def check_records(
    false_alarms: float, now: datetime | None, locale: str | None, model: LazyModel, records: Sequence[Record]
) -> list[Checked]:
    documents = [build_document(record, now, locale) for record in records]
    flags = [list(find_contradictions(resolve_document(document, {}))) for document in documents]
    requests = []
    for document_index, document in enumerate(documents if false_alarms else ()):
        # The parts of a contradiction are explained already.
        explained = {
            span[0] for flag in flags[document_index] for span in flag.evidence[0].details.get("spans", [[flag.start]])
        }
        explained |= _find_confirmed_durations(document)
        indices = (index for index, entry in enumerate(document.expressions) if entry.start not in explained)
        requests += [
            (document_index, index) for index in indices if is_scorable(document.text, document.expressions[index])
        ]
    with (
        show_progress("Checking plausibility", len(requests))
        if len(requests) > _TARGET_BATCH_SIZE
        else nullcontext() as advance
    ):
        for start in range(0, len(requests), _TARGET_BATCH_SIZE):
            batch = requests[start : start + _TARGET_BATCH_SIZE]
            rarities = estimate_rarities(model, [(documents[document_index], index) for document_index, index in batch])
            for (document_index, index), rarity in zip(batch, rarities, strict=True):
                if rarity.significance < false_alarms:
                    flags[document_index].append(
                        _build_implausible_flag(documents[document_index].expressions[index], rarity)
                    )
            if advance:
                advance(len(batch))
    return [
        Checked(record.id, tuple(sorted(record_flags, key=lambda flag: flag.start)))
        for record, record_flags in zip(records, flags, strict=True)
    ]


def _find_confirmed_durations(document: Document) -> set[int]:
    """Return the start offsets of the durations that equal the time between a stated start and end."""
    expressions = document.expressions
    return {
        expressions[interval.duration].start
        for interval in find_intervals(document.text, expressions)
        for start, end in product(expressions[interval.start].readings, expressions[interval.end].readings)
        if is_sum_consistent(start, expressions[interval.duration], end)
    }


def estimate_rarities(model: LazyModel, requests: Sequence[tuple[Document, int]]) -> list[Rarity]:
    """Return the rarity of each (document, expression index), in its text or as an answer, whichever is lower."""
    views = [(row, target) for row, request in enumerate(requests) for target in _list_views(*request)]
    distributions = model.load().predict_distributions([target for _, target in views], is_local=True)
    rarities: dict[int, Rarity] = {}
    for (row, target), distribution in zip(views, distributions, strict=True):
        amounts, is_answer = get_amounts(target.expression), row in rarities
        tail = distribution.compute_tail_probability(amounts)
        significance = tail * (
            _CLOCK_FACTOR if target.expression.kind == "clock" else _ANSWER_FACTOR if is_answer else 1
        )
        if target.expression.kind != "clock":
            low, high = distribution.find_typical_range(_EXPECTED_MASS)
            ratio = _MIN_RATIOS[target.expression.kind]
            significance = 1 if low / ratio < amounts[0] < high * ratio else significance
        if not is_answer or significance < rarities[row].significance:
            rarities[row] = Rarity(significance, tail, distribution, is_answer)
    return list(rarities.values())


def _list_views(document: Document, index: int) -> Iterator[Target]:
    """Yield the expression in its text and, for "ACTIVITY for DURATION", as the answer to a question on its length.

    After "for", the encoder also expects a habit ("brushed my teeth for years"), which hides an impossible length.
    """
    expression, prefix = document.expressions[index], document.get_prefix(index)
    yield Target(document.text, document.expressions, index)
    activity = _ACTIVITY.search(prefix)
    if (
        activity
        and expression.kind == "duration"
        and not expression.direction
        and document.get_suffix(index)[:1] in ".!"
    ):
        text = f"A: {activity[1].strip()}.\nB: How long did that last?\nA: About {expression.text}."
        expressions = find_expressions(text)
        if expressions and expressions[-1].kind == "duration" and expressions[-1].readings == expression.readings:
            yield Target(text, expressions, len(expressions) - 1)


def _build_implausible_flag(expression: Expression, rarity: Rarity) -> Flag:
    distribution = rarity.distribution
    scale, bounds = distribution.scale, distribution.find_typical_range(_EXPECTED_MASS)
    phrase = ("every " if expression.kind == "frequency" else "") + scale.format_range(*bounds)
    low, high = (_parse_value(scale.format_range(bound, bound)) for bound in bounds)
    view = "as the length of this activity" if rarity.is_answer else "in this context"
    reason = Evidence(
        "rarity", f"{view}, {rarity.tail:.1%} of times are at least as unusual", {"probability": rarity.tail}
    )
    evidence = () if rarity.is_answer else distribution.score_value(get_amounts(expression)).evidence
    constraints = [entry for entry in evidence if entry.kind == "constraint"]
    return build_flag(expression, "implausible", Expected(phrase, low, high), reason, *constraints)


def _parse_value(phrase: str) -> str:
    expression = parse_phrase(phrase)
    return expression.readings[0].value if expression else phrase
