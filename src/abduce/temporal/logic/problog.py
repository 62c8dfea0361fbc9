"""Export of the validator as a ProbLog program with one instance's probabilities, for independent checking."""

import json
import math
from collections.abc import Sequence

from abduce.temporal.logic import validator
from abduce.temporal.logic.validator import NO_ROLE, ROLES, Constraints
from abduce.temporal.values.scales import RELATIONS, SCALES, Scale

_RULES = """\
wrapped(X, P, Y) :- Y is X - P * floor(X / P).
around(A, B, P, G) :- X is A - B + P / 2, wrapped(X, P, Y), G is Y - P / 2.

holds(same, C, V) :- gap(C, V, G), tolerance(T), abs(G) =< T.
holds(before, C, V) :- \\+ holds(same, C, V), order(C, V, G), G =< 0.
holds(after, C, V) :- \\+ holds(same, C, V), order(C, V, G), G > 0.

meets(C, A) :- reading(A, V), relation(A, R), holds(R, C, V).
meets_all(_, []).
meets_all(C, [A | Rest]) :- meets(C, A), meets_all(C, Rest).
ordered(C) :- auxiliaries(As), meets_all(C, As)."""

_SUM_RULES = f"""\
adds_up(Start, LogSeconds, End) :-
    Hours is exp(LogSeconds) / 3600, Sum is Start + Hours, around(Sum, End, 24, G),
    abs(G) =< {validator.SUM_TOLERANCE_HOURS!r} + {validator.SUM_TOLERANCE_FRACTION!r} * Hours.
{validator.BINDING_PROBABILITY!r}::binding.
valid(C) :- ordered(C), \\+ binding."""

_SCALE_UNITS = {
    "clock": "hours since midnight",
    "duration": "the log of seconds",
    "date": "days of the year",
    "year": "warped years",
}


def build_program(constraints: Constraints, names: Sequence[str], candidates: Sequence[tuple[str, float]]) -> str:
    """Return the program for one target. `names` are its auxiliaries' texts; a candidate is (text, position).

    The query `ordered(C)` is the probability that the score raises to λ; `valid(C)` adds start + duration = end.
    """
    scale, role = SCALES[int(constraints.scale[0])], int(constraints.role[0])
    partners = constraints.partners[0].tolist() if role != NO_ROLE else []
    ordered = constraints.ordered[0].nonzero()[:, 0].tolist()
    lines = [f"% Values are {_SCALE_UNITS[scale.name]}.", *_build_scale_rules(scale), _RULES, ""]
    for index in sorted({*ordered, *partners}):
        readings = zip(constraints.readings[0, index].tolist(), constraints.positions[0, index].tolist(), strict=True)
        outcomes = [(probability, _format_number(position)) for probability, position in readings]
        lines += [f"% {json.dumps(names[index])}", _format_disjunction("reading", index, outcomes)]
        if index in ordered:
            relations = zip(constraints.relations[0, index].tolist(), RELATIONS, strict=True)
            lines.append(_format_disjunction("relation", index, list(relations)))
    lines += [f"auxiliaries([{', '.join(f'a{index}' for index in ordered)}]).", ""]
    if partners:
        terms = ["X", "Y"]
        terms.insert(role, "C")
        partner_readings = f"reading(a{partners[0]}, X), reading(a{partners[1]}, Y)"
        rule = f"valid(C) :- ordered(C), binding, {partner_readings}, adds_up({', '.join(terms)})."
        lines += [f"% The candidate is the {ROLES[role]}.", _SUM_RULES, rule, ""]
    for text, position in candidates:
        queries = (f"query({goal}({_format_number(position)}))." for goal in ("ordered", "valid")[: 1 + bool(partners)])
        lines.append(f"{' '.join(queries)}  % {json.dumps(text)}")
    return "\n".join(lines) + "\n"


def _build_scale_rules(scale: Scale) -> list[str]:
    gap = f"around(A, B, {scale.period!r}, G)" if scale.period else "G is A - B"
    order = "gap(A, B, G)"
    if scale.day_start_hour is not None:
        shifted = (f"{x}0 is {x} - {scale.day_start_hour!r}, wrapped({x}0, {scale.period!r}, {x}1)" for x in "AB")
        order = f"{', '.join(shifted)}, G is A1 - B1"
    return [f"tolerance({_format_number(scale.tolerance)}).", f"gap(A, B, G) :- {gap}.", f"order(A, B, G) :- {order}."]


def _format_disjunction(predicate: str, auxiliary: int, outcomes: Sequence[tuple[float, str]]) -> str:
    """Return an annotated disjunction. Its probabilities are rounded down, as ProbLog rejects a sum above one."""
    total = sum(probability for probability, _ in outcomes)
    heads = (
        f"{math.floor(probability / total * 1e9) / 1e9:.9f}::{predicate}(a{auxiliary}, {outcome})"
        for probability, outcome in outcomes
        if probability > 0
    )
    return "; ".join(heads) + "."


def _format_number(value: float) -> str:
    return f"{value:.9f}".rstrip("0").rstrip(".")
