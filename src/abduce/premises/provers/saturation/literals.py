"""Operations on literals. An equation is symmetric, so `is_flipped` exchanges the sides of one of two equations."""

from abduce.premises.provers.saturation.state import NEGATIVE, State, define_kernel
from abduce.premises.provers.saturation.terms import are_equal, match_term, unify_terms


@define_kernel
def is_equation(state: State, literal: int) -> bool:
    return state.is_equality[state.symbols[literal + 1]] == 1


@define_kernel
def get_right_side(state: State, literal: int) -> int:
    """Return the right side of an equation, whose left side is `literal + 2`."""
    return literal + 2 + state.sizes[literal + 2]


@define_kernel
def get_other_side(state: State, literal: int, side: int) -> int:
    return get_right_side(state, literal) if side == literal + 2 else literal + 2


@define_kernel
def have_equal_atoms(state: State, first: int, second: int) -> bool:
    if state.sizes[first] != state.sizes[second] or state.symbols[first + 1] != state.symbols[second + 1]:
        return False
    if are_equal(state, first + 1, second + 1):
        return True
    return (
        is_equation(state, first)
        and are_equal(state, first + 2, get_right_side(state, second))
        and are_equal(state, second + 2, get_right_side(state, first))
    )


@define_kernel
def match_atoms(state: State, pattern: int, target: int, is_flipped: bool) -> bool:
    if state.symbols[pattern + 1] != state.symbols[target + 1]:
        return False
    if not is_flipped:
        return match_term(state, pattern + 1, target + 1)
    return (
        is_equation(state, pattern)
        and match_term(state, pattern + 2, get_right_side(state, target))
        and match_term(state, get_right_side(state, pattern), target + 2)
    )


@define_kernel
def unify_atoms(state: State, first: int, second: int, second_bank: int, is_flipped: bool) -> bool:
    """The variables of the literal `first` are in `GIVEN_BANK`."""
    if state.symbols[first + 1] != state.symbols[second + 1]:
        return False
    if not is_flipped:
        return unify_terms(state, 4 * (first + 1), 4 * (second + 1) + second_bank)
    return (
        is_equation(state, first)
        and unify_terms(state, 4 * (first + 2), 4 * get_right_side(state, second) + second_bank)
        and unify_terms(state, 4 * get_right_side(state, first), 4 * (second + 2) + second_bank)
    )


@define_kernel
def list_literals(state: State, start: int, end: int) -> int:
    """Write the literals in the cells `start:end` to `state.literals`, and return their number."""
    count = 0
    while start < end:
        state.literals[count] = start
        start += state.sizes[start]
        count += 1
    return count


@define_kernel
def compute_symbol_mask(state: State, start: int, end: int) -> int:
    """Return a Bloom filter of the predicates and functions in the cells `start:end`. An instance has all its bits."""
    mask = 0
    for cell in range(start, end):
        if state.symbols[cell] > NEGATIVE:
            mask |= 1 << (state.symbols[cell] % 63)
    return mask
