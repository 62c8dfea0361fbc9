"""The given-clause loop, in which only active clauses simplify (the DISCOUNT variant)."""

from abduce.core.kernels import jit_kernel
from abduce.premises.provers.saturation.clauses import add_conclusion, begin_clause, store_clause, write_other_literals
from abduce.premises.provers.saturation.evaluation import pop_clause, record_goal_terms
from abduce.premises.provers.saturation.index import TERM, insert_term
from abduce.premises.provers.saturation.inferences import generate_conclusions
from abduce.premises.provers.saturation.literals import compute_symbol_mask, get_right_side, is_equation, list_literals
from abduce.premises.provers.saturation.selection import select_literals
from abduce.premises.provers.saturation.simplification import (
    NOT_SUBSUMED,
    REDUNDANT,
    apply_rule,
    check_subsumption,
    simplify_clause,
    subsume_forward,
)
from abduce.premises.provers.saturation.state import (
    ACTIVE,
    DELETED,
    EXHAUSTED,
    INPUT_QUEUE,
    LONG_CLAUSES,
    NORMALISED,
    POSITIVE,
    RAW,
    REWRITE_RULES,
    SIMPLIFICATION,
    UNIT_CLAUSES,
    State,
    define_kernel,
)
from abduce.premises.provers.saturation.terms import (
    GIVEN_BANK,
    GREATER,
    INCOMPARABLE,
    LESS,
    compare_terms,
    write_instance,
)


@define_kernel
def _pick_clause(state: State) -> int:
    """Take the next clause from the queues in turn, by `pick_ratios`. Return -1 if all are empty."""
    ratios, queue = state.pick_ratios, 0
    turn = state.given_count % (ratios[0] + ratios[1] + ratios[2] + ratios[3])
    while turn >= ratios[queue]:
        turn, queue = turn - ratios[queue], queue + 1
    if state.next_input < state.eager_input_count:
        queue = INPUT_QUEUE
    for _ in range(4):
        if queue != INPUT_QUEUE:
            clause = pop_clause(state, queue)
            if clause >= 0:
                return clause
        elif state.next_input < state.input_count:
            state.next_input += 1
            return state.next_input - 1
        queue = (queue + 3) % 4
    return -1


@define_kernel
def _index_simplifier(state: State, clause: int) -> int:
    """Index `clause` for subsumption by its largest key, and for rewriting. Return the entry of its first rule."""
    count, key, key_literal = list_literals(state, state.starts[clause], state.starts[clause + 1]), 0, 0
    for index in range(2 * count):
        literal = state.literals[index >> 1]
        term = literal + 1
        if is_equation(state, literal):
            term = get_right_side(state, literal) if index & 1 else literal + 2
        if state.symbols[term] >= 0 and (not key or state.sizes[term] > state.sizes[key]):
            key, key_literal = term, literal
    if key:
        insert_term(state, UNIT_CLAUSES if count == 1 else LONG_CLAUSES, clause, key_literal, key, 0)
    first_rule, literal = state.entry_count, state.literals[0]
    if count == 1 and state.symbols[literal] == POSITIVE and is_equation(state, literal):
        order = compare_terms(state, literal + 2, get_right_side(state, literal))
        for index in range(2):
            side = get_right_side(state, literal) if index else literal + 2
            if state.symbols[side] >= 0 and order != (GREATER if index else LESS):
                insert_term(state, REWRITE_RULES, clause, literal, side, side if order == INCOMPARABLE else 0)
    return first_rule


@define_kernel
def _is_rewritable(state: State, clause: int, entry: int) -> bool:
    head = state.symbols[state.entries[entry, TERM]]
    cell, end = state.starts[clause], state.starts[clause + 1]
    while cell < end and not (state.symbols[cell] == head and apply_rule(state, entry, cell, RAW)):
        cell += 1
    return cell < end


@define_kernel
def _simplify_backward(state: State, given: int, first_rule: int) -> None:
    """Delete the active clauses that `given` simplifies, and enqueue their simplified forms."""
    mask = rule_mask = state.symbol_masks[given]
    for entry in range(first_rule, state.entry_count):
        term = state.entries[entry, TERM]
        rule_mask &= compute_symbol_mask(state, term, term + state.sizes[term])
    for index in range(state.active_count):
        clause = state.active_clauses[index]
        if rule_mask & ~state.active_masks[index] or state.clause_statuses[clause] != ACTIVE:
            continue
        start, end, removed = state.starts[clause], state.starts[clause + 1], NOT_SUBSUMED
        if not mask & ~state.active_masks[index] and state.literal_counts[given] <= state.literal_counts[clause]:
            removed = check_subsumption(state, given, list_literals(state, start, end))
        is_rewritable = False
        for entry in range(first_rule, state.entry_count if removed == NOT_SUBSUMED else 0):
            is_rewritable = is_rewritable or _is_rewritable(state, clause, entry)
        if is_rewritable or removed != NOT_SUBSUMED:
            state.clause_statuses[clause] = DELETED
        if is_rewritable or removed >= 0:
            if is_rewritable:
                output = write_instance(state, start, end, GIVEN_BANK, RAW, NORMALISED)
            else:
                output = write_other_literals(state, clause, state.literals[removed], GIVEN_BANK, RAW)
            add_conclusion(state, output, SIMPLIFICATION, clause, clause if is_rewritable else given)


@jit_kernel(_nrt=False, no_cfunc_wrapper=True, error_model="numpy")
def run_search(states: State, step_count: int) -> None:
    """Continue the search in `states[0]` until its `status` changes, or for about `step_count` inferences."""
    state = states[0]
    budget = state.inference_count + step_count
    while not state.status and state.inference_count < budget:
        picked = _pick_clause(state)
        if picked < 0:
            state.status = EXHAUSTED
            return
        state.clause_statuses[picked] = DELETED
        state.inference_count += 4
        begin_clause(state, picked, picked)
        end = write_instance(state, state.starts[picked], state.starts[picked + 1], GIVEN_BANK, RAW, NORMALISED)
        count = simplify_clause(state, end)
        count = subsume_forward(state, count) if count > 1 else count
        given = -1 if count == REDUNDANT else store_clause(state, count, SIMPLIFICATION, picked, picked)
        if given < 0 or state.status:
            continue
        state.given_count += 1
        state.clause_statuses[given] = ACTIVE
        state.symbol_masks[given] = compute_symbol_mask(state, state.starts[given], state.starts[given + 1])
        if state.goal_fractions[given] and not state.depths[given]:
            record_goal_terms(state, given)
        _simplify_backward(state, given, _index_simplifier(state, given))
        state.active_clauses[state.active_count] = given
        state.active_masks[state.active_count] = state.symbol_masks[given]
        state.active_count += 1
        # With a set of support, a premise takes part in no inference with another premise.
        is_partner = state.uses_set_of_support and picked < state.input_count and not state.goal_fractions[given]
        generate_conclusions(state, given, -1 if is_partner else select_literals(state, given), bool(is_partner))
