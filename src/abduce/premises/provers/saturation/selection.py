"""Literal selection: the literals of a clause on which inferences are made."""

from abduce.premises.provers.saturation.index import PARTNERS, retrieve_terms
from abduce.premises.provers.saturation.literals import get_right_side, is_equation, list_literals
from abduce.premises.provers.saturation.state import (
    EQUATION_SIDES,
    NEGATIVE,
    NEGATIVE_ATOMS,
    POSITIVE,
    SUBTERMS,
    State,
    define_kernel,
)
from abduce.premises.provers.saturation.terms import GREATER, compare_terms

_PARTNER_PENALTY = 64


@define_kernel
def _count_partners(state: State, literal: int) -> int:
    """Estimate the number of inferences that selecting `literal` would cause at once."""
    count = 0
    if not is_equation(state, literal):
        count = retrieve_terms(state, NEGATIVE_ATOMS - state.symbols[literal], literal + 1, PARTNERS) - PARTNERS
    elif state.symbols[literal] == POSITIVE:
        count = retrieve_terms(state, SUBTERMS, literal + 2, PARTNERS) - PARTNERS
        count += retrieve_terms(state, SUBTERMS, get_right_side(state, literal), PARTNERS) - PARTNERS
    for cell in range(literal + 2, literal + state.sizes[literal]):
        count += retrieve_terms(state, EQUATION_SIDES, cell, PARTNERS) - PARTNERS
    return count


@define_kernel
def _score_literal(state: State, literal: int) -> int:
    """Prefer large literals with few variables, which unify with few others."""
    variable_count = 0
    for cell in range(literal, literal + state.sizes[literal]):
        variable_count += state.symbols[cell] < 0
    score = 4 * state.sizes[literal] - 2 * variable_count + (0 if variable_count else state.ground_bonus)
    if state.symbols[literal] == NEGATIVE:
        score += state.negative_bonus + (state.equation_bonus if is_equation(state, literal) else 0)
    return score - _PARTNER_PENALTY * _count_partners(state, literal) if state.uses_lookahead else score


@define_kernel
def _is_greater(state: State, first: int, second: int) -> bool:
    """Predicate atoms are ordered as terms, and are greater than equations."""
    if not (is_equation(state, first) and is_equation(state, second)):
        if is_equation(state, first) or is_equation(state, second):
            return is_equation(state, second)
        return compare_terms(state, first + 1, second + 1) == GREATER
    for index in range(2):
        side = get_right_side(state, first) if index else first + 2
        if (
            compare_terms(state, side, second + 2)
            == compare_terms(state, side, get_right_side(state, second))
            == GREATER
        ):
            return True
    return False


@define_kernel
def select_literals(state: State, clause: int) -> int:
    """Return the selected literals of `clause` as a bit mask.

    The literal with the best score is selected if it is negative. Otherwise a maximal negative literal is, or else all
    maximal literals are. The option `selects_positive` always takes the best literal, which loses completeness.
    """
    literals, count = state.literals, list_literals(state, state.starts[clause], state.starts[clause + 1])
    if count == 1:
        return 1
    best, best_score = 0, -(1 << 60)
    for index in range(count):
        score = _score_literal(state, literals[index])
        if score > best_score:
            best, best_score = index, score
    if state.selects_positive or state.symbols[literals[best]] == NEGATIVE:
        return 1 << best
    maximal = 0
    for index in range(count):
        other = 0
        while other < count and (other == index or not _is_greater(state, literals[other], literals[index])):
            other += 1
        if other == count:
            if state.symbols[literals[index]] == NEGATIVE:
                return 1 << index
            maximal |= 1 << index
    return maximal
