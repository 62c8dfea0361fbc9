"""Discrimination trees, which retrieve the terms that may match or unify with a query.

A tree is a trie over the first symbols of terms, in which all variables are one wildcard. So it returns a superset.
"""

from abduce.premises.provers.saturation.state import (
    ACTIVE,
    MAX_ENTRIES,
    MAX_NODES,
    OUT_OF_MEMORY,
    State,
    define_kernel,
)

# The columns of `state.entries`. If the literal is an equation that the ordering does not orient, `SIDE` is the side
# that contains the term, and an inference must compare the instances of both sides. Otherwise it is 0.
CLAUSE, LITERAL, TERM, SIDE, _NEXT_ENTRY = range(5)
# The two halves of `state.candidates`. Simplification retrieves terms while an inference iterates over its partners.
SIMPLIFIERS, PARTNERS = 0, MAX_ENTRIES

_SYMBOL, _FIRST_CHILD, _NEXT_SIBLING, _FIRST_ENTRY = range(4)  # the columns of `state.nodes`
_WILDCARD = -1
_MAX_KEY_SIZE = 40


@define_kernel
def _create_node(state: State, symbol: int, sibling: int) -> int:
    node, nodes = state.node_count, state.nodes
    nodes[node, _SYMBOL], nodes[node, _NEXT_SIBLING] = symbol, sibling
    nodes[node, _FIRST_CHILD] = nodes[node, _FIRST_ENTRY] = 0
    state.node_count += 1
    return node


@define_kernel
def insert_term(state: State, index: int, clause: int, literal: int, term: int, side: int) -> None:
    """Add an entry for `term`, which must not be a variable."""
    if state.node_count + _MAX_KEY_SIZE > MAX_NODES or state.entry_count == MAX_ENTRIES:
        state.status = state.status or OUT_OF_MEMORY
        return
    nodes, entries, head = state.nodes, state.entries, state.symbols[term]
    if not state.roots[head, index]:
        state.roots[head, index] = _create_node(state, head, 0)
    node = state.roots[head, index]
    for cell in range(term + 1, term + min(state.sizes[term], _MAX_KEY_SIZE)):
        symbol, child = max(state.symbols[cell], _WILDCARD), nodes[node, _FIRST_CHILD]
        while child and nodes[child, _SYMBOL] != symbol:
            child = nodes[child, _NEXT_SIBLING]
        if not child:
            child = _create_node(state, symbol, nodes[node, _FIRST_CHILD])
            nodes[node, _FIRST_CHILD] = child
        node = child
    entry = state.entry_count
    entries[entry, CLAUSE], entries[entry, LITERAL] = clause, literal
    entries[entry, TERM], entries[entry, SIDE] = term, side
    entries[entry, _NEXT_ENTRY] = nodes[node, _FIRST_ENTRY]
    nodes[node, _FIRST_ENTRY] = entry
    state.entry_count += 1


@define_kernel
def retrieve_terms(state: State, index: int, query: int, output: int) -> int:
    """Write entries of active clauses to `state.candidates` from `output` on, and return the index after them.

    With the `output` `PARTNERS` their terms may unify with `query`, and with `SIMPLIFIERS` they may match it.
    """
    head = state.symbols[query]
    if head < 0 or not state.roots[head, index]:
        return output
    nodes, stack, end, unifies = state.nodes, state.traversal, query + state.sizes[query], output == PARTNERS
    # A stack item is a node, the next cell of the query, and the number of the tree's subterms to skip before it.
    stack[0, 0], stack[0, 1], stack[0, 2] = state.roots[head, index], query + 1, 0
    stack_size = 1
    while stack_size:
        stack_size -= 1
        node, cell, skip_count = stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2]
        entry = nodes[node, _FIRST_ENTRY]
        while entry:
            if state.clause_statuses[state.entries[entry, CLAUSE]] == ACTIVE:
                state.candidates[output] = entry
                output += 1
            entry = state.entries[entry, _NEXT_ENTRY]
        child = nodes[node, _FIRST_CHILD]
        expected = state.symbols[cell] if cell < end else 0
        while child:
            symbol, next_cell, next_skip_count = nodes[child, _SYMBOL], 0, 0
            if skip_count:
                next_cell, next_skip_count = cell, skip_count - 1 + (state.arities[symbol] if symbol >= 0 else 0)
            elif symbol == _WILDCARD:
                next_cell = cell + state.sizes[cell]
            elif symbol == expected:
                next_cell = cell + 1
            elif unifies and expected < 0:
                next_cell, next_skip_count = cell + 1, state.arities[symbol]
            if next_cell:
                stack[stack_size, 0], stack[stack_size, 1], stack[stack_size, 2] = child, next_cell, next_skip_count
                stack_size += 1
            child = nodes[child, _NEXT_SIBLING]
    return output
