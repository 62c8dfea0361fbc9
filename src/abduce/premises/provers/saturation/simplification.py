"""Simplifying the clause under construction with the active clauses: rewriting, literal deletion and subsumption.

Every clause that a simplification uses is appended to the parents of the clause under construction.
"""

from abduce.premises.provers.saturation.index import CLAUSE, LITERAL, SIDE, SIMPLIFIERS, TERM, retrieve_terms
from abduce.premises.provers.saturation.literals import (
    compute_symbol_mask,
    get_other_side,
    get_right_side,
    have_equal_atoms,
    is_equation,
    list_literals,
    match_atoms,
)
from abduce.premises.provers.saturation.state import (
    LEFT_INSTANCE,
    LONG_CLAUSES,
    MAX_LITERALS,
    NEGATIVE,
    NORMALISED,
    RAW,
    REWRITE_RULES,
    UNIT_CLAUSES,
    State,
    define_kernel,
)
from abduce.premises.provers.saturation.terms import (
    GIVEN_BANK,
    GREATER,
    PATTERN_BANK,
    are_equal,
    compare_terms,
    compute_sizes,
    match_term,
    undo_bindings,
    unify_terms,
    write_instance,
)

REDUNDANT = -1
"""A result that means that the clause is to be discarded."""
NOT_SUBSUMED = -2
MAX_CLAUSE_PARENTS = 512

_MAX_SUBSUMPTION_STEPS = 2_000  # Subsumption is NP-complete.


@define_kernel
def add_parent(state: State, clause: int) -> None:
    state.parents[state.parent_end] = clause
    state.parent_end += 1


@define_kernel
def apply_rule(state: State, entry: int, term: int, output: int) -> int:
    """Rewrite `term` with the equation of `entry` to a smaller term at `output`. Return its end, or 0 on failure."""
    left, end = state.entries[entry, TERM], 0
    if match_term(state, left, term):
        right = get_other_side(state, state.entries[entry, LITERAL], left)
        end = write_instance(state, right, right + state.sizes[right], PATTERN_BANK, output, NORMALISED)
    undo_bindings(state, 0)
    if end == NORMALISED:
        return 0
    if end and state.entries[entry, SIDE]:
        compute_sizes(state, output, end)
        return end if compare_terms(state, term, output) == GREATER else 0
    return end


@define_kernel
def _normalise_terms(state: State, end: int) -> int:
    """Move the cells `RAW:end` to the end of the buffer `NORMALISED`, rewriting innermost subterms first.

    `RAW` serves as the stack of cells to process, to which a rewrite step pushes its result. Return the first cell.
    """
    symbols, sizes, top = state.symbols, state.sizes, LEFT_INSTANCE
    while end > RAW:
        if top == NORMALISED:
            return REDUNDANT
        end, top = end - 1, top - 1
        symbol, size = symbols[end], 1
        for _ in range(state.arities[symbol] if symbol >= 0 else 0):
            size += sizes[top + size]
        symbols[top], sizes[top] = symbol, size
        if symbol < 0 or not state.roots[symbol, REWRITE_RULES]:
            continue
        for candidate in range(SIMPLIFIERS, retrieve_terms(state, REWRITE_RULES, top, SIMPLIFIERS)):
            entry = state.candidates[candidate]
            result_end = apply_rule(state, entry, top, end)
            if result_end:
                if state.parent_end - state.parent_count >= MAX_CLAUSE_PARENTS - 4 * MAX_LITERALS:
                    return REDUNDANT
                add_parent(state, state.entries[entry, CLAUSE])
                end, top = result_end, top + size
                break
    return top


@define_kernel
def _retrieve_generalisations(state: State, index: int, literal: int, attempt: int) -> int:
    """A literal is indexed by its atom, or by one side if it is an equation. `attempt` selects the side to query."""
    if is_equation(state, literal):
        return retrieve_terms(state, index, get_right_side(state, literal) if attempt else literal + 2, SIMPLIFIERS)
    return SIMPLIFIERS if attempt else retrieve_terms(state, index, literal + 1, SIMPLIFIERS)


@define_kernel
def _find_unit(state: State, literal: int) -> int:
    """Return the entry of a unit clause of either sign whose atom matches that of `literal`, or 0."""
    for attempt in range(2):
        for candidate in range(SIMPLIFIERS, _retrieve_generalisations(state, UNIT_CLAUSES, literal, attempt)):
            entry = state.candidates[candidate]
            unit = state.entries[entry, LITERAL]
            is_flipped = is_equation(state, unit) and (state.entries[entry, TERM] == unit + 2) == (attempt == 1)
            is_instance = match_atoms(state, unit, literal, is_flipped)
            undo_bindings(state, 0)
            if is_instance:
                return entry
    return 0


@define_kernel
def _solve_disequation(state: State, start: int) -> bool:
    """Bind the variable of a literal `X != t` in the normalised clause, if there is one with X not in t."""
    while start < LEFT_INSTANCE:
        if state.symbols[start] == NEGATIVE and is_equation(state, start):
            left, right = start + 2, get_right_side(state, start)
            has_variable_side = min(state.symbols[left], state.symbols[right]) < 0
            if has_variable_side and unify_terms(state, 4 * left, 4 * right) and state.trail_size:
                return True
        start += state.sizes[start]
    return False


@define_kernel
def simplify_clause(state: State, end: int) -> int:
    """Simplify the cells `RAW:end` with unit clauses. List the remaining literals, and return their number."""
    start = _normalise_terms(state, end)
    while start != REDUNDANT and _solve_disequation(state, start):
        end = write_instance(state, start, LEFT_INSTANCE, GIVEN_BANK, RAW, NORMALISED)
        undo_bindings(state, 0)
        start = _normalise_terms(state, end) if end < NORMALISED else REDUNDANT
    if start == REDUNDANT:
        return REDUNDANT
    symbols, literals, count = state.symbols, state.literals, 0
    for index in range(list_literals(state, start, LEFT_INSTANCE)):
        literal, is_false = literals[index], False
        if is_equation(state, literal) and are_equal(state, literal + 2, get_right_side(state, literal)):
            if symbols[literal] != NEGATIVE:
                return REDUNDANT
            continue
        for earlier in range(count):
            if have_equal_atoms(state, literals[earlier], literal):
                if symbols[literals[earlier]] != symbols[literal]:
                    return REDUNDANT
                is_false = True  # A repeated literal can be dropped like a false one.
        entry = 0 if is_false else _find_unit(state, literal)
        if entry:
            if symbols[state.entries[entry, LITERAL]] == symbols[literal]:
                return REDUNDANT
            add_parent(state, state.entries[entry, CLAUSE])
        elif not is_false:
            literals[count] = literal
            count += 1
    return count if count <= MAX_LITERALS else REDUNDANT


@define_kernel
def check_subsumption(state: State, clause: int, count: int) -> int:
    """Map the literals of an instance of `clause` to distinct ones among the first `count` of `state.literals`.

    Return `REDUNDANT` if all signs agree. If exactly one differs, resolution removes that literal (subsumption
    resolution), and the result is its index in `state.literals`. Otherwise return `NOT_SUBSUMED`.
    """
    choices, level, end = state.choices, 0, state.starts[clause + 1]
    pattern, choice, used, removed = state.starts[clause], 0, 0, REDUNDANT
    for _ in range(_MAX_SUBSUMPTION_STEPS):
        if pattern == end:
            undo_bindings(state, 0)
            return removed
        if choice == 2 * count:
            if not level:
                break
            level -= 1
            pattern, choice, used, removed = choices[level, 0], choices[level, 1], choices[level, 2], choices[level, 3]
            undo_bindings(state, choices[level, 4])
            continue
        index, is_flipped, trail_size = choice >> 1, choice & 1 == 1, state.trail_size
        target = state.literals[index]
        choice += 1 if is_equation(state, pattern) else 2
        is_opposite = state.symbols[pattern] != state.symbols[target]
        if used >> index & 1 or (is_opposite and removed != REDUNDANT):
            continue
        if not match_atoms(state, pattern, target, is_flipped):
            undo_bindings(state, trail_size)
            continue
        choices[level, 0], choices[level, 1], choices[level, 2], choices[level, 3] = pattern, choice, used, removed
        choices[level, 4] = trail_size
        level, pattern, choice = level + 1, pattern + state.sizes[pattern], 0
        used, removed = used | 1 << index, index if is_opposite else removed
    undo_bindings(state, 0)
    return NOT_SUBSUMED


@define_kernel
def subsume_forward(state: State, count: int) -> int:
    """Apply subsumption and subsumption resolution by non-unit clauses to the listed literals. Return their number."""
    literals, mask = state.literals, 0
    for index in range(count):
        mask |= compute_symbol_mask(state, literals[index], literals[index] + state.sizes[literals[index]])
    query = 0
    while query < 2 * count and count > 1:
        end = _retrieve_generalisations(state, LONG_CLAUSES, literals[query >> 1], query & 1)
        query += 1
        for candidate in range(SIMPLIFIERS, end):
            clause = state.entries[state.candidates[candidate], CLAUSE]
            if state.literal_counts[clause] > count or state.symbol_masks[clause] & ~mask:
                continue
            removed = check_subsumption(state, clause, count)
            if removed == REDUNDANT:
                return REDUNDANT
            if removed != NOT_SUBSUMED:
                add_parent(state, clause)
                count, query = count - 1, 0
                literals[removed] = literals[count]
                break
    return count
