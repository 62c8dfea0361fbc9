"""Clause selection: the features of a clause, the network that scores them, and the priority queues.

No feature depends on a symbol's name. The costs come from the ranking: a premise costs more the lower it is ranked.
"""

import math

from abduce.premises.provers.saturation.literals import is_equation
from abduce.premises.provers.saturation.state import (
    DEPTH_QUEUE,
    FEATURE_COUNT,
    HASH_TABLE_SIZE,
    HIDDEN_COUNT,
    MAX_CLAUSES,
    NEGATIVE,
    NETWORK_QUEUE,
    PASSIVE,
    POSITIVE,
    SIMPLIFICATION,
    SUPERPOSITION,
    WEIGHT_QUEUE,
    State,
    define_kernel,
)

_HASH_MULTIPLIER = 0x2545F4914F6CDD1D
_PRIORITY_SCALE = 1024


@define_kernel
def hash_subterms(state: State, clause: int) -> int:
    """Write the hash of each subterm to `state.term_hashes`, by offset in `clause`. Return the hash of the clause."""
    start, hashes, total = state.starts[clause], state.term_hashes, 0
    for offset in range(state.starts[clause + 1] - start - 1, -1, -1):
        value, child = (state.symbols[start + offset] + 1_000_003) * _HASH_MULTIPLIER, offset + 1
        while child < offset + state.sizes[start + offset]:
            value = ((value ^ value >> 29) + hashes[child]) * _HASH_MULTIPLIER
            child += state.sizes[start + child]
        hashes[offset] = value ^ value >> 32
        if POSITIVE <= state.symbols[start + offset] <= NEGATIVE:
            total += hashes[offset]
    return total


@define_kernel
def record_goal_terms(state: State, clause: int) -> None:
    hash_subterms(state, clause)
    for offset in range(state.starts[clause + 1] - state.starts[clause]):
        state.goal_hashes[state.term_hashes[offset] & HASH_TABLE_SIZE - 1] = state.term_hashes[offset]


@define_kernel
def compute_features(state: State, clause: int) -> float:
    """Fill in `state.features` for a derived clause, after `hash_subterms`. Return the weight of the clause.

    The first 17 features are counts, of which the network gets the fourth roots: literals by kind (0-4), sizes (5-7),
    variables and symbols (8-11), the derivation (12-14) and the parents (15-16). The last is the constant 1.
    """
    symbols, sizes, features = state.symbols, state.sizes, state.features
    start, end = state.starts[clause], state.starts[clause + 1]
    for index in range(FEATURE_COUNT):
        features[index] = 0
    state.stamp += 1
    # A subterm that occurs earlier in the clause counts as one cell of the graph, and one of the goal as no new cell.
    graph_size = new_size = graph_end = new_end = variable_count = occurrence_count = introduced_count = 0
    total_symbol_cost = max_symbol_cost = 0.0
    literal, is_ground = start, True
    for cell in range(start, end):
        symbol, value = symbols[cell], state.term_hashes[cell - start]
        if symbol < 0:
            occurrence_count, variable_count, is_ground = occurrence_count + 1, max(variable_count, -symbol), False
        if cell >= graph_end:
            graph_size += 1
            if cell >= new_end:
                if symbol >= 0 and state.goal_hashes[value & HASH_TABLE_SIZE - 1] == value:
                    new_end = cell + sizes[cell]
                else:
                    new_size += 1
            if state.seen_hashes[value & 1023] == value + state.stamp:
                graph_end = cell + sizes[cell]
            elif symbol >= 0:
                state.seen_hashes[value & 1023] = value + state.stamp
                total_symbol_cost += state.symbol_costs[symbol]
                max_symbol_cost = max(max_symbol_cost, state.symbol_costs[symbol])
                introduced_count += state.is_introduced[symbol]
        if cell + 1 == literal + sizes[literal]:
            features[2 * is_equation(state, literal) + symbols[literal]] += 1  # by kind of atom and by sign
            features[4] += is_ground
            literal, is_ground = cell + 1, True
    features[5], features[6], features[7] = end - start, graph_size, new_size
    features[8], features[9], features[10] = variable_count, occurrence_count, introduced_count
    features[11], features[12], features[13] = total_symbol_cost, state.depths[clause], state.total_costs[clause]
    features[14] = state.parent_starts[clause + 1] - state.parent_starts[clause]
    for index in range(state.parent_starts[clause], state.parent_starts[clause] + min(int(features[14]), 2)):
        parent = state.parents[index]
        features[15] = max(features[15], state.starts[parent + 1] - state.starts[parent])
        features[16] = max(features[16], state.literal_counts[parent])
    for index in range(17):
        features[index] = math.sqrt(math.sqrt(features[index] + 1)) - 1
    features[17], features[18] = max_symbol_cost, state.max_costs[clause]
    features[19], features[20] = state.goal_fractions[clause], state.goal_fractions[clause] > 0
    features[21], features[22] = state.rules[clause] == SUPERPOSITION, state.rules[clause] == SIMPLIFICATION
    features[23] = 1
    weight = 0.2 * (end - start) + 0.4 * graph_size + 0.6 * new_size + 0.5 * total_symbol_cost
    return weight * (1 + 0.5 * state.max_costs[clause]) * (1 if state.goal_fractions[clause] else 1.5)


@define_kernel
def _evaluate_network(state: State) -> float:
    """Return the score of `state.features`, which is higher for a clause that is more likely to be in a proof."""
    hidden, score = state.hidden, 0.0
    for unit in range(HIDDEN_COUNT):
        hidden[unit] = 0
    for index in range(FEATURE_COUNT):
        value = state.features[index]
        for unit in range(HIDDEN_COUNT):
            hidden[unit] += value * state.hidden_weights[index, unit]
    for unit in range(HIDDEN_COUNT):
        score += max(hidden[unit], 0) * state.output_weights[unit]
    return score


@define_kernel
def _push_clause(state: State, queue: int, priority: float, clause: int) -> None:
    key, heaps, node = int(priority * _PRIORITY_SCALE) * MAX_CLAUSES + clause, state.heaps, state.heap_sizes[queue]
    state.heap_sizes[queue] += 1
    while node and heaps[queue, (node - 1) >> 1] > key:
        heaps[queue, node] = heaps[queue, (node - 1) >> 1]
        node = (node - 1) >> 1
    heaps[queue, node] = key


@define_kernel
def enqueue_clause(state: State, clause: int) -> None:
    """Add `clause` to the queues in use, unless a clause with the same hash was added before."""
    value = hash_subterms(state, clause)
    if state.clause_hashes[value & 4 * HASH_TABLE_SIZE - 1] == value:
        return
    state.clause_hashes[value & 4 * HASH_TABLE_SIZE - 1] = value
    weight = compute_features(state, clause)
    if state.pick_ratios[NETWORK_QUEUE]:
        _push_clause(state, NETWORK_QUEUE, -_evaluate_network(state), clause)
    if state.pick_ratios[WEIGHT_QUEUE]:
        _push_clause(state, WEIGHT_QUEUE, weight, clause)
    if state.pick_ratios[DEPTH_QUEUE]:
        _push_clause(state, DEPTH_QUEUE, state.depths[clause] + state.max_costs[clause] + weight / 64, clause)


@define_kernel
def pop_clause(state: State, queue: int) -> int:
    """Remove and return the passive clause with the lowest priority value in `queue`, or -1."""
    heaps = state.heaps
    while state.heap_sizes[queue]:
        clause, size, node = heaps[queue, 0] & MAX_CLAUSES - 1, state.heap_sizes[queue] - 1, 0
        state.heap_sizes[queue], key = size, heaps[queue, size]
        while 2 * node + 1 < size:
            child = 2 * node + 1
            child += child + 1 < size and heaps[queue, child + 1] < heaps[queue, child]
            if key <= heaps[queue, child]:
                break
            heaps[queue, node] = heaps[queue, child]
            node = child
        heaps[queue, node] = key
        if state.clause_statuses[clause] == PASSIVE:
            return clause
    return -1
