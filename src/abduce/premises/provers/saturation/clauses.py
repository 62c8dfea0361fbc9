"""Storing new clauses with their ancestry."""

from abduce.premises.provers.saturation.evaluation import enqueue_clause
from abduce.premises.provers.saturation.simplification import (
    MAX_CLAUSE_PARENTS,
    REDUNDANT,
    add_parent,
    simplify_clause,
)
from abduce.premises.provers.saturation.state import (
    MAX_CELLS,
    MAX_CLAUSE_SIZE,
    MAX_CLAUSES,
    MAX_PARENTS,
    MAX_VARIABLES,
    NORMALISED,
    OUT_OF_MEMORY,
    PASSIVE,
    REFUTED,
    SIMPLIFICATION,
    State,
    define_kernel,
)
from abduce.premises.provers.saturation.terms import undo_bindings, write_instance


@define_kernel
def write_other_literals(state: State, clause: int, literal: int, bank: int, output: int) -> int:
    """Write the instance of `clause` without `literal` at `output` in the buffer `RAW`. Return the index after it."""
    output = write_instance(state, state.starts[clause], literal, bank, output, NORMALISED)
    return write_instance(state, literal + state.sizes[literal], state.starts[clause + 1], bank, output, NORMALISED)


@define_kernel
def begin_clause(state: State, first_parent: int, second_parent: int) -> None:
    """Start the parents of a new clause. The two may be the same clause."""
    state.parent_end = state.parent_count
    add_parent(state, first_parent)
    if second_parent != first_parent:
        add_parent(state, second_parent)


@define_kernel
def store_clause(state: State, count: int, rule: int, first_parent: int, second_parent: int) -> int:
    """Store the first `count` of `state.literals`, with variables numbered in order. Return the clause, or -1."""
    symbols, numbers, end, variable_count = state.symbols, state.variable_table, state.cell_count, 0
    for index in range(count):
        literal = state.literals[index]
        for cell in range(literal, literal + state.sizes[literal]):
            symbol = symbols[cell]
            if symbol < 0:
                if not numbers[-1 - symbol]:
                    state.stack[variable_count] = -1 - symbol
                    variable_count += 1
                    numbers[-1 - symbol] = -variable_count
                symbol = numbers[-1 - symbol]
            symbols[end], state.sizes[end] = symbol, state.sizes[cell]
            end += 1
    for index in range(variable_count):
        numbers[state.stack[index]] = 0
    if variable_count > MAX_VARIABLES or end - state.cell_count > state.max_clause_size:
        return -1
    clause = state.clause_count
    state.clause_count, state.cell_count, state.parent_count = clause + 1, end, state.parent_end
    state.starts[clause + 1], state.parent_starts[clause + 1] = end, state.parent_end
    state.literal_counts[clause], state.clause_statuses[clause], state.rules[clause] = count, PASSIVE, rule
    state.depths[clause] = max(state.depths[first_parent], state.depths[second_parent]) + (rule != SIMPLIFICATION)
    state.max_costs[clause] = max(state.max_costs[first_parent], state.max_costs[second_parent])
    second_cost = state.total_costs[second_parent] if second_parent != first_parent else 0
    state.total_costs[clause] = min(state.total_costs[first_parent] + second_cost, 1e4)
    state.goal_fractions[clause] = (state.goal_fractions[first_parent] + state.goal_fractions[second_parent]) / 2
    if not count:
        state.status = REFUTED
    elif (
        end + MAX_CLAUSE_SIZE > MAX_CELLS
        or clause + 1 == MAX_CLAUSES
        or state.parent_end + MAX_CLAUSE_PARENTS > MAX_PARENTS
    ):
        state.status = OUT_OF_MEMORY
    return clause


@define_kernel
def add_conclusion(state: State, end: int, rule: int, first_parent: int, second_parent: int) -> None:
    """Undo the unifier, and then simplify, store and enqueue the conclusion in the cells `RAW:end`."""
    undo_bindings(state, 0)
    state.inference_count += 1
    if state.status or end == NORMALISED:
        return
    begin_clause(state, first_parent, second_parent)
    count = simplify_clause(state, end)
    clause = -1 if count == REDUNDANT else store_clause(state, count, rule, first_parent, second_parent)
    if clause >= 0:
        enqueue_clause(state, clause)
