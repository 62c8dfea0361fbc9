"""The generating rules: resolution, factoring, equality resolution and simultaneous superposition.

There is no superposition from a variable and no equality factoring, so the calculus is not complete. Instead, a
positive equation with a variable side, as in an extensionality axiom, is resolved with the disequations of the goal.
"""

from abduce.premises.provers.saturation.clauses import add_conclusion, write_other_literals
from abduce.premises.provers.saturation.index import (
    CLAUSE,
    LITERAL,
    PARTNERS,
    SIDE,
    TERM,
    insert_term,
    retrieve_terms,
)
from abduce.premises.provers.saturation.literals import get_other_side, get_right_side, is_equation, unify_atoms
from abduce.premises.provers.saturation.state import (
    EQUATION_SIDES,
    LEFT_INSTANCE,
    MAX_CLAUSE_SIZE,
    NEGATIVE,
    NEGATIVE_ATOMS,
    NORMALISED,
    POSITIVE,
    POSITIVE_ATOMS,
    RAW,
    RESOLUTION,
    RIGHT_INSTANCE,
    SUBTERMS,
    SUPERPOSITION,
    State,
    define_kernel,
)
from abduce.premises.provers.saturation.terms import (
    GIVEN_BANK,
    GREATER,
    INCOMPARABLE,
    LESS,
    PARTNER_BANK,
    are_equal,
    compare_terms,
    compute_sizes,
    undo_bindings,
    unify_terms,
    write_instance,
)

_FAILED = -1  # in place of the end of a conclusion, which a `_write` function returns
_MAX_INFERENCES = 20_000  # for one given clause, so that the search returns to its caller regularly


@define_kernel
def _is_side_maximal(state: State, entry: int, bank: int) -> bool:
    """Return whether the instance of the side of `entry` can be greater than that of the other side."""
    side = state.entries[entry, SIDE]
    if not side:
        return True
    for index in range(2):
        term = get_other_side(state, state.entries[entry, LITERAL], side) if index else side
        output = RIGHT_INSTANCE if index else LEFT_INSTANCE
        end = write_instance(state, term, term + state.sizes[term], bank, output, output + MAX_CLAUSE_SIZE)
        if end == output + MAX_CLAUSE_SIZE:
            return False
        compute_sizes(state, output, end)
    return compare_terms(state, LEFT_INSTANCE, RIGHT_INSTANCE) in (GREATER, INCOMPARABLE)


@define_kernel
def _write_superposition(state: State, source: int, target: int) -> int:
    """Rewrite every occurrence of the subterm of the entry `target` with the equation of the entry `source`."""
    entries = state.entries
    left, term = entries[source, TERM], entries[target, TERM]
    if not unify_terms(state, 4 * left + GIVEN_BANK, 4 * term + PARTNER_BANK):
        return _FAILED
    if not (_is_side_maximal(state, source, GIVEN_BANK) and _is_side_maximal(state, target, PARTNER_BANK)):
        return _FAILED
    right, clause = get_other_side(state, entries[source, LITERAL], left), entries[target, CLAUSE]
    start, end, output = state.starts[clause], state.starts[clause + 1], RAW
    for cell in range(start, end):
        if state.symbols[cell] == state.symbols[term] and are_equal(state, cell, term):
            output = write_instance(state, start, cell, PARTNER_BANK, output, NORMALISED)
            output = write_instance(state, right, right + state.sizes[right], GIVEN_BANK, output, NORMALISED)
            start = cell + state.sizes[cell]
    output = write_instance(state, start, end, PARTNER_BANK, output, NORMALISED)
    return write_other_literals(state, entries[source, CLAUSE], entries[source, LITERAL], GIVEN_BANK, output)


@define_kernel
def _write_resolvent(state: State, entry: int, partner: int) -> int:
    entries = state.entries
    if not unify_atoms(state, entries[entry, LITERAL], entries[partner, LITERAL], PARTNER_BANK, False):
        return _FAILED
    output = write_other_literals(state, entries[entry, CLAUSE], entries[entry, LITERAL], GIVEN_BANK, RAW)
    return write_other_literals(state, entries[partner, CLAUSE], entries[partner, LITERAL], PARTNER_BANK, output)


@define_kernel
def _combine_entry(state: State, index: int, clause: int, literal: int, term: int, side: int, budget: int) -> None:
    """Add `term` to `index`, and make its inferences while `state.inference_count` is below `budget`."""
    entry = state.entry_count
    insert_term(state, index, clause, literal, term, side)
    if state.status or state.inference_count >= budget:
        return
    is_resolution = index <= NEGATIVE_ATOMS
    # Each index is paired with its neighbour.
    for candidate in range(PARTNERS, retrieve_terms(state, index ^ 1, term, PARTNERS)):
        partner = state.candidates[candidate]
        if is_resolution:
            end = _write_resolvent(state, entry, partner)
        elif index == EQUATION_SIDES:
            end = _write_superposition(state, entry, partner)
        else:
            end = _write_superposition(state, partner, entry)
        if end != _FAILED:
            rule = RESOLUTION if is_resolution else SUPERPOSITION
            add_conclusion(state, end, rule, clause, state.entries[partner, CLAUSE])
        undo_bindings(state, 0)
        if state.status or state.inference_count >= budget:
            return


@define_kernel
def _is_first_occurrence(state: State, start: int, term: int) -> bool:
    cell = start
    while cell < term and not (state.symbols[cell] == state.symbols[term] and are_equal(state, cell, term)):
        cell += 1
    return cell == term


@define_kernel
def _write_unary_conclusion(state: State, clause: int, literal: int, other: int, is_flipped: bool) -> int:
    """Factor `literal` with `other`, or unify its sides if they are the same literal."""
    if other != literal:
        is_unified = state.symbols[other] == state.symbols[literal] and unify_atoms(
            state, literal, other, GIVEN_BANK, is_flipped
        )
    else:
        is_unified = (
            not is_flipped
            and state.symbols[literal] == NEGATIVE
            and is_equation(state, literal)
            and unify_terms(state, 4 * (literal + 2), 4 * get_right_side(state, literal))
        )
    return write_other_literals(state, clause, literal, GIVEN_BANK, RAW) if is_unified else _FAILED


@define_kernel
def _is_resolvable(state: State, clause: int, literal: int, is_selected: bool) -> bool:
    if not is_equation(state, literal):
        return is_selected
    if state.symbols[literal] == NEGATIVE:
        return is_selected and state.goal_fractions[clause] > 0
    left, right = state.symbols[literal + 2], state.symbols[get_right_side(state, literal)]
    return max(left, right) < 0 or (is_selected and min(left, right) < 0 and state.literal_counts[clause] > 1)


@define_kernel
def generate_conclusions(state: State, clause: int, selected: int, is_only_indexed: bool) -> None:
    """Index the `selected` literals of `clause`, and make all their inferences with the active clauses.

    With `is_only_indexed`, the clause takes part only in the inferences of later clauses.
    """
    symbols, literal, end = state.symbols, state.starts[clause], state.starts[clause + 1]
    budget = 0 if is_only_indexed else state.inference_count + _MAX_INFERENCES
    while literal < end:
        sign, has_sides = symbols[literal], is_equation(state, literal)
        left = literal + 2
        right = get_right_side(state, literal) if has_sides else left
        if _is_resolvable(state, clause, literal, selected & 1 == 1):
            _combine_entry(state, POSITIVE_ATOMS + sign, clause, literal, literal + 1, 0, budget)
        order = compare_terms(state, left, right) if has_sides and selected & 1 else GREATER
        for index in range(2 if selected & 1 else 0):
            if order == (GREATER if index else LESS):
                continue
            start = right if index else left
            side = start if order == INCOMPARABLE else 0
            for cell in range(start, start + state.sizes[start] if has_sides else literal + state.sizes[literal]):
                if symbols[cell] >= 0 and _is_first_occurrence(state, start, cell):
                    _combine_entry(state, SUBTERMS, clause, literal, cell, side, budget)
            if has_sides and sign == POSITIVE and symbols[start] >= 0:
                _combine_entry(state, EQUATION_SIDES, clause, literal, start, side, budget)
        other = state.starts[clause]
        while other < end and selected & 1 and budget:
            for is_flipped in range(2 if sign == POSITIVE or other == literal or state.selects_positive else 0):
                output = _write_unary_conclusion(state, clause, literal, other, is_flipped == 1)
                if output != _FAILED:
                    add_conclusion(state, output, RESOLUTION, clause, clause)
                undo_bindings(state, 0)
            other += state.sizes[other]
        literal, selected = literal + state.sizes[literal], selected >> 1
