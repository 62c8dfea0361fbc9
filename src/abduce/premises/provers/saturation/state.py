"""The memory of one search: a NumPy record of fixed-size arrays, which kernels receive as a single pointer.

A term is a run of cells in prefix order, and is identified by the index of its first cell. A cell has a symbol and the
size of the subterm that starts there. Variable `n` is the symbol `~n`, which is negative. A literal is the symbol
`POSITIVE` or `NEGATIVE` applied to an atom, and a clause is a run of literals. So `~p(X) | f(X) = a` is

    symbols  NEGATIVE  p  ~0  POSITIVE  =  f  ~0  a
    sizes    3         2  1   5         4  2  1   1

Each sort has its own equality symbol. Variables need no sort, because no inference unifies a variable with a term
unless both are the same argument of the same symbol, or the two sides of one equation.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from abduce.core.kernels import jit_kernel

State = Any
"""A record of the type `STATE_TYPE`."""

POSITIVE, NEGATIVE = 0, 1

MAX_CLAUSE_SIZE = 4096  # in cells
MAX_LITERALS = 60  # A set of a clause's literals is a bit mask.
MAX_VARIABLES = 128
MAX_SYMBOLS = 1 << 16
MAX_CELLS = 24 << 20
MAX_CLAUSES = 1 << 20
MAX_PARENTS = 4 << 20
MAX_NODES = 1 << 20
MAX_ENTRIES = 1 << 19
STACK_SIZE = 1 << 14
HASH_TABLE_SIZE = 1 << 16

# The first cells are four buffers for terms under construction. Stored clauses follow.
RAW, NORMALISED, LEFT_INSTANCE, RIGHT_INSTANCE, FIRST_STORED_CELL = (n * MAX_CLAUSE_SIZE for n in range(5))

# The term indices. An inference combines terms of the indices `n` and `n ^ 1`.
POSITIVE_ATOMS, NEGATIVE_ATOMS, EQUATION_SIDES, SUBTERMS, REWRITE_RULES, UNIT_CLAUSES, LONG_CLAUSES = range(7)
INDEX_COUNT = 7

# The sources of given clauses. The last is the input in ranked order, and the others are priority queues.
NETWORK_QUEUE, WEIGHT_QUEUE, DEPTH_QUEUE, INPUT_QUEUE = range(4)

PASSIVE, ACTIVE, DELETED = range(3)
RUNNING, REFUTED, EXHAUSTED, OUT_OF_MEMORY = range(4)
SIMPLIFICATION, RESOLUTION, SUPERPOSITION = range(3)

FEATURE_COUNT, HIDDEN_COUNT = 24, 16

_COUNTERS = (
    *("status", "cell_count", "clause_count", "parent_count", "node_count", "entry_count", "active_count"),
    *("input_count", "next_input", "given_count", "inference_count", "trail_size", "parent_end", "stamp"),
)
_OPTIONS = (
    *("eager_input_count", "max_clause_size", "uses_set_of_support", "uses_lookahead", "selects_positive"),
    *("negative_bonus", "ground_bonus", "equation_bonus"),
)

STATE_TYPE = np.dtype(
    [
        *((name, np.int64) for name in (*_COUNTERS, *_OPTIONS)),
        ("pick_ratios", np.int64, (4,)),  # by queue
        ("hidden_weights", np.float32, (FEATURE_COUNT, HIDDEN_COUNT)),
        ("output_weights", np.float32, (HIDDEN_COUNT,)),
        # By symbol
        ("arities", np.int32, (MAX_SYMBOLS,)),
        ("symbol_weights", np.int32, (MAX_SYMBOLS,)),  # of the term ordering, at least 1
        ("precedences", np.int32, (MAX_SYMBOLS,)),
        ("symbol_costs", np.float32, (MAX_SYMBOLS,)),  # the lowest cost of an input clause with the symbol
        ("is_equality", np.int8, (MAX_SYMBOLS,)),
        ("is_introduced", np.int8, (MAX_SYMBOLS,)),  # by the clausification of a premise
        # By cell
        ("symbols", np.int32, (MAX_CELLS,)),
        ("sizes", np.int16, (MAX_CELLS,)),
        # By clause. Clause `c` has the cells `starts[c] : starts[c + 1]`, and its parents are stored likewise.
        ("starts", np.int32, (MAX_CLAUSES + 1,)),
        ("parent_starts", np.int32, (MAX_CLAUSES + 1,)),
        ("literal_counts", np.int8, (MAX_CLAUSES,)),
        ("clause_statuses", np.int8, (MAX_CLAUSES,)),
        ("rules", np.int8, (MAX_CLAUSES,)),
        ("depths", np.int32, (MAX_CLAUSES,)),  # the longest chain of generating inferences
        ("max_costs", np.float32, (MAX_CLAUSES,)),  # over the input clauses that it derives from
        ("total_costs", np.float32, (MAX_CLAUSES,)),
        ("goal_fractions", np.float32, (MAX_CLAUSES,)),  # 1 for a goal clause, and the mean of the parents otherwise
        ("symbol_masks", np.int64, (MAX_CLAUSES,)),  # a Bloom filter of the symbols, for active clauses
        ("parents", np.int32, (MAX_PARENTS,)),
        ("active_clauses", np.int32, (MAX_CLAUSES,)),
        ("active_masks", np.int64, (MAX_CLAUSES,)),  # parallel to `active_clauses`, for a sequential scan
        ("heaps", np.int64, (3, MAX_CLAUSES)),
        ("heap_sizes", np.int64, (3,)),
        # The discrimination trees. Node 0 and entry 0 stand for none.
        ("roots", np.int32, (MAX_SYMBOLS, INDEX_COUNT)),
        ("nodes", np.int32, (MAX_NODES, 4)),
        ("entries", np.int32, (MAX_ENTRIES, 6)),
        ("traversal", np.int32, (MAX_NODES, 3)),
        ("candidates", np.int32, (2 * MAX_ENTRIES,)),
        # Working memory
        ("bindings", np.int64, (3 * MAX_VARIABLES,)),
        ("trail", np.int64, (3 * MAX_VARIABLES,)),
        ("variable_table", np.int64, (3 * MAX_VARIABLES,)),  # all zero between calls
        ("stack", np.int64, (STACK_SIZE,)),
        ("range_stack", np.int64, (STACK_SIZE,)),
        ("literals", np.int64, (2 * MAX_LITERALS,)),
        ("choices", np.int64, (MAX_LITERALS + 1, 5)),
        ("term_hashes", np.int64, (MAX_CLAUSE_SIZE,)),
        ("clause_hashes", np.int64, (4 * HASH_TABLE_SIZE,)),
        ("goal_hashes", np.int64, (HASH_TABLE_SIZE,)),
        ("seen_hashes", np.int64, (1024,)),
        ("features", np.float32, (FEATURE_COUNT,)),
        ("hidden", np.float32, (HIDDEN_COUNT,)),
    ],
    align=True,
)


def reset_state(state: State, symbol_count: int) -> None:
    """Prepare a new or used `state` for a search. Arrays that are written before they are read keep their content."""
    for name in (*_COUNTERS, "heap_sizes", "variable_table", "clause_hashes", "goal_hashes", "seen_hashes"):
        state[name] = 0
    state["node_count"] = state["entry_count"] = 1
    state["bindings"] = -1
    state["roots"][:symbol_count] = 0


def define_kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` for calls from other kernels only, and once for all integer types and constants."""
    kernel = jit_kernel(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    get_template = kernel.get_call_template

    def get_widened_template(arguments: Any, keywords: Any) -> Any:
        widened = (types.int64 if isinstance(kind, types.Integer) else types.unliteral(kind) for kind in arguments)
        return get_template(tuple(widened), keywords)

    kernel.get_call_template = get_widened_template
    return kernel
