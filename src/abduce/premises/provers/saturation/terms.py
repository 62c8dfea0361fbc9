"""Matching, unification, substitution and the Knuth-Bendix ordering.

The variables of two clauses are kept apart by banks: variable `n` of bank `b` is the slot `b * MAX_VARIABLES + n` of
`state.bindings`. A reference, `4 * term + bank`, is a term together with the bank of its variables.
"""

from abduce.premises.provers.saturation.state import MAX_VARIABLES, STACK_SIZE, State, define_kernel

GIVEN_BANK, PARTNER_BANK, PATTERN_BANK = range(3)
LESS, INCOMPARABLE, GREATER, EQUAL = range(4)

_MAX_UNIFICATION_STEPS = 20_000  # Unification can take exponential time. Giving up loses only an inference.


@define_kernel
def are_equal(state: State, left: int, right: int) -> bool:
    size = state.sizes[left]
    if size != state.sizes[right]:
        return False
    symbols, offset = state.symbols, 0
    while offset < size and symbols[left + offset] == symbols[right + offset]:
        offset += 1
    return offset == size


@define_kernel
def compute_sizes(state: State, start: int, end: int) -> None:
    """Fill in the sizes of the cells `start:end` from the arities of their symbols."""
    sizes = state.sizes
    for cell in range(end - 1, start - 1, -1):
        symbol, size = state.symbols[cell], 1
        for _ in range(state.arities[symbol] if symbol >= 0 else 0):
            size += sizes[cell + size]
        sizes[cell] = size


@define_kernel
def undo_bindings(state: State, trail_size: int) -> None:
    while state.trail_size > trail_size:
        state.trail_size -= 1
        state.bindings[state.trail[state.trail_size]] = -1


@define_kernel
def match_term(state: State, pattern: int, target: int) -> bool:
    """Extend the bindings of `PATTERN_BANK` so that `pattern` becomes `target`. The caller undoes them."""
    symbols, sizes = state.symbols, state.sizes
    if sizes[pattern] > sizes[target]:
        return False
    for cell in range(pattern, pattern + sizes[pattern]):
        symbol = symbols[cell]
        if symbol >= 0:
            if symbol != symbols[target]:
                return False
            target += 1
            continue
        slot = PATTERN_BANK * MAX_VARIABLES - 1 - symbol
        if state.bindings[slot] < 0:
            state.bindings[slot] = 4 * target
            state.trail[state.trail_size] = slot
            state.trail_size += 1
        elif not are_equal(state, state.bindings[slot] >> 2, target):
            return False
        target += sizes[target]
    return True


@define_kernel
def _occurs_in(state: State, slot: int, reference: int) -> bool:
    """Return whether the variable `slot` occurs in the instance of `reference`, or the search was too long."""
    stack, stack_size, step_count = state.range_stack, 1, 0
    stack[0] = reference
    while stack_size:
        stack_size -= 1
        term, bank = stack[stack_size] >> 2, stack[stack_size] & 3
        for cell in range(term, term + state.sizes[term]):
            if state.symbols[cell] < 0:
                other = bank * MAX_VARIABLES - 1 - state.symbols[cell]
                step_count += 1
                if other == slot or step_count == STACK_SIZE:
                    return True
                if state.bindings[other] >= 0:
                    stack[stack_size] = state.bindings[other]
                    stack_size += 1
    return False


@define_kernel
def _dereference(state: State, reference: int) -> int:
    while state.symbols[reference >> 2] < 0:
        binding = state.bindings[(reference & 3) * MAX_VARIABLES - 1 - state.symbols[reference >> 2]]
        if binding < 0:
            break
        reference = binding
    return reference


@define_kernel
def unify_terms(state: State, left: int, right: int) -> bool:
    """Extend the bindings to a most general unifier of the references `left` and `right`. The caller undoes them."""
    symbols, sizes, stack, stack_size = state.symbols, state.sizes, state.stack, 2
    stack[0], stack[1] = left, right
    for _ in range(_MAX_UNIFICATION_STEPS):
        if not stack_size:
            return True
        stack_size -= 2
        left, right = _dereference(state, stack[stack_size]), _dereference(state, stack[stack_size + 1])
        if symbols[left >> 2] >= 0:
            left, right = right, left
        symbol = symbols[left >> 2]
        if symbol < 0:
            slot = (left & 3) * MAX_VARIABLES - 1 - symbol
            if symbols[right >> 2] < 0 and slot == (right & 3) * MAX_VARIABLES - 1 - symbols[right >> 2]:
                continue
            if _occurs_in(state, slot, right):
                return False
            state.bindings[slot] = right
            state.trail[state.trail_size] = slot
            state.trail_size += 1
            continue
        if symbol != symbols[right >> 2] or stack_size + 2 * state.arities[symbol] > STACK_SIZE:
            return False
        left, right = left + 4, right + 4
        for _argument in range(state.arities[symbol]):
            stack[stack_size], stack[stack_size + 1] = left, right
            stack_size += 2
            left, right = left + 4 * sizes[left >> 2], right + 4 * sizes[right >> 2]
    return False


@define_kernel
def write_instance(state: State, start: int, end: int, bank: int, output: int, limit: int) -> int:
    """Write the symbols of the instance of the cells `start:end` at `output`, and return the index after them.

    An unbound variable is numbered by its slot. The result is `limit` if the instance does not fit below that index.
    """
    symbols, stack, stack_size = state.symbols, state.range_stack, 0
    while output < limit:
        if start == end:
            if not stack_size:
                return output
            stack_size -= 3
            start, end, bank = stack[stack_size], stack[stack_size + 1], stack[stack_size + 2]
            continue
        symbol = symbols[start]
        start += 1
        if symbol < 0:
            symbol -= bank * MAX_VARIABLES
            binding = state.bindings[-1 - symbol]
            if binding >= 0:  # No variable is bound cyclically, so each is on the stack at most once.
                stack[stack_size], stack[stack_size + 1], stack[stack_size + 2] = start, end, bank
                stack_size += 3
                start, bank = binding >> 2, binding & 3
                end = start + state.sizes[start]
                continue
        symbols[output] = symbol
        output += 1
    return limit


@define_kernel
def _tally_term(state: State, term: int, sign: int) -> int:
    """Add `sign` to `variable_table` for each variable occurrence in `term`, and return the weight of `term`."""
    weight = 0
    for cell in range(term, term + state.sizes[term]):
        symbol = state.symbols[cell]
        if symbol < 0:
            state.variable_table[-1 - symbol] += sign
        weight += state.symbol_weights[symbol] if symbol >= 0 else 1
    return weight


@define_kernel
def _clear_tally(state: State, term: int) -> int:
    """Reset the variables of `term`, and return a mask: 1 if some count was positive, 2 if some was negative."""
    signs = 0
    for cell in range(term, term + state.sizes[term]):
        if state.symbols[cell] < 0:
            balance = state.variable_table[-1 - state.symbols[cell]]
            signs |= (balance > 0) + 2 * (balance < 0)
            state.variable_table[-1 - state.symbols[cell]] = 0
    return signs


@define_kernel
def compare_terms(state: State, left: int, right: int) -> int:
    """Compare in the Knuth-Bendix ordering: by weight, then by the precedence of the heads, then lexicographically.

    A term is greater only if it has each variable at least as often, so that every instance is greater too.
    """
    if are_equal(state, left, right):
        return EQUAL
    signs = 0
    while True:
        difference = _tally_term(state, left, 1) - _tally_term(state, right, -1)
        signs |= _clear_tally(state, left) | _clear_tally(state, right)
        left_head, right_head = state.symbols[left], state.symbols[right]
        if not difference and min(left_head, right_head) < 0:
            return INCOMPARABLE
        if difference or left_head != right_head:
            if (difference or state.precedences[left_head] - state.precedences[right_head]) > 0:
                return INCOMPARABLE if signs & 2 else GREATER
            return INCOMPARABLE if signs & 1 else LESS
        left, right = left + 1, right + 1
        while are_equal(state, left, right):
            left, right = left + state.sizes[left], right + state.sizes[right]
