"""The constraints between two durations: a part is within its whole, and a conversion keeps the length."""

import re
from collections.abc import Iterator
from itertools import product

from abduce.temporal.logic.constraints.flags import Expected, Flag, build_contradiction
from abduce.temporal.logic.resolution import ResolvedDocument
from abduce.temporal.values.expression import Expression
from abduce.temporal.values.lengths import DAY_SECONDS, HOUR_SECONDS, UNIT_SECONDS

_CONVERSION_GAP = re.compile(
    r" ?(?:\(|=|,? ?\(?(?:i\.e\.,?|that is,?|that's|which is|in other words,?|equals|is equal to|is the same as)) ?",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"\s*(?:[).,;!?]|$)")
_PART_THEN_WHOLE = re.compile(
    r" (?:out of (?:the |those |these )?|(?:of|into) (?:the|an?|my|our|your|his|her|their|this) )"
)
_WHOLE_THEN_PART = re.compile(r"(?: \w+){0,2},? \(?(?:of which|including(?: an?)?) ")
# "Three days of the 2-hour exercise" repeats the exercise, so after "of" only these nouns name a whole.
_WHOLE_NOUN = re.compile(
    r" (?:\w+ )?(?:trip|journey|flight|stay|visit|holiday|vacation|leave|contract|lease|term|sentence|period|course|"
    r"program|programme|trial|project|meeting|conference|film|movie|talk|game|match|shift|budget|limit|warranty)\b"
)
_PERSON = re.compile(r"\b(?:I|you|s?he)\b(?: \w+){1,3} $", re.IGNORECASE)  # A team can work 30 hours a day.
_MAX_RATIO, _MAX_APPROXIMATE_RATIO = 1.1, 1.35  # "12 weeks" is "3 months"
# The seconds in a working day, week or month, which a conversion may also use: "40 hours (5 days)".
_WORKING_SECONDS = {
    "day": (7.5 * HOUR_SECONDS, 8 * HOUR_SECONDS),
    "week": (5 * DAY_SECONDS, 38 * HOUR_SECONDS),
    "month": (21 * DAY_SECONDS, 160 * HOUR_SECONDS),
}


def check_conversion(resolved: ResolvedDocument, index: int) -> Iterator[Flag]:
    """A duration that is restated in another unit must keep its length: "90 minutes (1.5 hours)"."""
    document = resolved.document
    pair = document.expressions[index : index + 2]
    if len(pair) < 2 or not all(map(_has_length, pair)) or pair[0].unit == pair[1].unit:
        return
    first, second = pair
    is_restated = _CONVERSION_GAP.fullmatch(document.get_gap(index, index + 1))
    if not (is_restated and _CLAUSE_END.match(document.text, second.end) and first.direction == second.direction):
        return
    if any(entry.modifier not in (None, "about") for entry in pair):
        return
    ratio = _MAX_APPROXIMATE_RATIO if first.modifier or second.modifier else _MAX_RATIO
    for (first_low, first_high), (second_low, second_high) in product(*map(_list_bounds, pair)):
        if first_low <= second_high * ratio and second_low <= first_high * ratio:
            return
    value, count = first.readings[0].value, _get_bounds(first)[0] / UNIT_SECONDS[second.unit or "second"]
    expected = Expected(f"{count:.4g} {second.unit}{'s' * (count != 1)}", value, value)
    reason = f'"{first.text}" is {expected.text}, not "{second.text}"'
    yield build_contradiction(second, expected, "conversion", reason, first, second)


def check_part(resolved: ResolvedDocument, index: int) -> Iterator[Flag]:
    """A part must not be longer than its whole: "2 days of the 5-day trip", "3 hours, including a 20-minute break"."""
    document = resolved.document
    if index + 1 == len(document.expressions):
        return
    (first, second), gap = document.expressions[index : index + 2], document.get_gap(index, index + 1)
    if second.kind == "frequency":
        is_rate = gap == " " and second.rule == "rate" and _PERSON.search(document.get_prefix(index)[-48:])
        part, whole = (first, second) if is_rate else (None, None)
    elif _PART_THEN_WHOLE.fullmatch(gap) and (
        not gap.startswith(" of ") or _WHOLE_NOUN.match(document.text, second.end)
    ):
        part, whole = first, second
    else:
        part, whole = (second, first) if _WHOLE_THEN_PART.fullmatch(gap) else (None, None)
    if not (part and whole and _has_length(part) and (whole.kind == "frequency" or _has_length(whole))):
        return
    if part.direction or whole.direction or part.modifier in ("at most", "less than"):
        return
    ratio = _MAX_APPROXIMATE_RATIO if part.modifier or whole.modifier else 1 if part.unit == whole.unit else _MAX_RATIO
    if whole.modifier not in ("at least", "more than") and _get_bounds(part)[0] > _get_bounds(whole)[1] * ratio:
        expected = Expected(f"at most {whole.text}", "PT0S", whole.readings[0].value)
        reason = f'the part "{part.text}" is longer than its whole, "{whole.text}"'
        yield build_contradiction(part, expected, "part", reason, first, second)


def _has_length(expression: Expression) -> bool:
    is_calendar_unit = expression.unit in UNIT_SECONDS and expression.unit != "business day"
    return expression.kind == "duration" and is_calendar_unit and not expression.vague


def _get_bounds(duration: Expression) -> tuple[float, float]:
    return duration.readings[0].low or 0, duration.readings[0].high or 0


def _list_bounds(duration: Expression) -> list[tuple[float, float]]:
    """Return the minimum and maximum seconds of `duration`, in calendar time and in each kind of working time."""
    (low, high), unit = _get_bounds(duration), duration.unit or "second"
    factors = [1, *(seconds / UNIT_SECONDS[unit] for seconds in _WORKING_SECONDS.get(unit, ()))]
    return [(low * factor, high * factor) for factor in factors]
