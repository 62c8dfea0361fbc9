"""Running one search: loading the clauses of ranked statements into a state, and reading the core of a refutation."""

import json
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from abduce.premises.interrupts import check_interrupt
from abduce.premises.logic.goal import MAX_HYPOTHESES
from abduce.premises.logic.syntax import GOAL_ROLES, Formula, Kind, Node, Statement
from abduce.premises.provers.pool import Reply
from abduce.premises.provers.saturation.clausification import SIGN_COUNT, ClauseSet, clausify_formula
from abduce.premises.provers.saturation.search import run_search
from abduce.premises.provers.saturation.splitting import split_conjecture
from abduce.premises.provers.saturation.state import (
    FIRST_STORED_CELL,
    MAX_CELLS,
    MAX_CLAUSES,
    MAX_SYMBOLS,
    MAX_VARIABLES,
    NEGATIVE,
    POSITIVE,
    REFUTED,
    RUNNING,
    STATE_TYPE,
    State,
    reset_state,
)

NETWORK_PATH = Path(__file__).with_name("network.json")

_STEPS_PER_CALL = 256
_MAX_IDLE_CELLS = 8 << 20  # A state that has used more is freed, to return its memory.

Lemmas = dict[Formula, frozenset[tuple[Formula, bool]]]
"""For each proved subgoal, the formulas of its core, each with whether it was negated."""

_idle_states: list[np.ndarray] = []


@dataclass(frozen=True)
class Strategy:
    """The options of a search, written `name=value name=value` in a schedule."""

    # The ratio in which given clauses come from the three priority queues and from the ranked input.
    network: int = 6
    weight: int = 1
    depth: int = 1
    input: int = 3
    eager: int = 8  # The clauses of this many premises are activated before any derived clause.
    split: int = 1  # 1 to prove the conjuncts of the conjecture one after another
    sos: int = 0  # 1 for the set-of-support strategy, in which every inference involves the goal
    lookahead: int = 0  # 1 to select the literal with the fewest partners
    positive: int = 0  # 1 to select a single positive literal too
    # Bonuses in literal selection, where a symbol scores 4.
    negative: int = 1
    ground: int = 0
    equation: int = 0
    ordering: str = "frequency"  # see `_order_symbols`

    @classmethod
    def from_options(cls, options: str) -> Self:
        pairs = (option.split("=") for option in options.split())
        return cls(**{name: type(getattr(cls, name))(value) for name, value in pairs})


@cache
def load_network() -> tuple[np.ndarray, np.ndarray]:
    """Return the hidden and the output weights that `benchmarks/premises_clause_selection.py` trained."""
    hidden_weights, output_weights = json.loads(NETWORK_PATH.read_text())
    return np.array(hidden_weights, np.float32), np.array(output_weights, np.float32)


@contextmanager
def acquire_state() -> Iterator[np.ndarray]:
    """Yield an array of one state. It is reused, because the first write to each of its pages is slow."""
    try:
        states = _idle_states.pop()
    except IndexError:
        states = np.zeros(1, STATE_TYPE)
    try:
        yield states
    finally:
        if states["cell_count"][0] <= _MAX_IDLE_CELLS:
            _idle_states.append(states)


def load_kernels() -> None:
    """Load or compile the kernels now, so that the first attempt does not wait for them."""
    if not run_search.signatures:
        with acquire_state() as states:
            run_search(states, 0)


def run_prover(statements: Sequence[Statement], options: str, seconds: float, lemmas: Lemmas) -> Reply:
    """Search for `seconds` of CPU time. The output is a status, followed by the indices of the core if it has one.

    A subgoal in `lemmas` is not proved again if `statements` include its core. Proved subgoals are added to `lemmas`.
    """
    strategy, elapsed, core = Strategy.from_options(options), 0.0, set[int]()
    for subproblem in _list_subproblems(statements) if strategy.split else [statements]:
        keys = [(entry.formula, entry.role == "conjecture") for entry in subproblem]
        subgoal = next((formula for formula, is_conjecture in keys if is_conjecture), None)
        if subgoal in lemmas and lemmas[subgoal].issubset(keys):
            core.update(map(keys.index, lemmas[subgoal]))
            continue
        with acquire_state() as states:
            search = Search(states, subproblem, strategy)
            start = time.thread_time()  # As for the other provers, `seconds` excludes the translation.
            status = search.run(seconds - elapsed)
            elapsed += time.thread_time() - start
            if status != REFUTED:
                return Reply("timeout" if status == RUNNING else "exhausted", 0, elapsed)
            core.update(indices := search.find_core())
        if subgoal and subproblem is not statements:
            lemmas[subgoal] = frozenset(keys[index] for index in indices)
    return Reply(" ".join(["refuted", *map(str, sorted(core))]), 0, elapsed)


def _list_subproblems(statements: Sequence[Statement]) -> list[Sequence[Statement]]:
    """Return `statements` once for each subgoal, which takes the index of the conjecture."""
    for index, statement in enumerate(statements):
        if statement.role == "conjecture" and len(subgoals := split_conjecture(statement.formula)) > 1:
            before, after = statements[:index], statements[index + 1 :]
            return [[*before, statement._replace(formula=subgoal), *after] for subgoal in subgoals]
    return [statements]


class Search:
    """A search for a refutation of first-order `statements`, whose premises are ordered best first."""

    def __init__(self, states: np.ndarray, statements: Sequence[Statement], strategy: Strategy) -> None:
        self.states, self.state = states, states[0]
        table = _SymbolTable()
        inputs = list(_generate_inputs(statements, table))
        if strategy.sos:  # The premises make no inferences when they are activated, so the goal must follow them.
            inputs.sort(key=lambda entry: not entry.rank)
        clause_counts = [len(entry.sizes) for entry in inputs]
        self._origins = np.repeat([entry.statement_index for entry in inputs], clause_counts)  # by input clause
        cells = np.concatenate([np.empty(0, np.int64), *(entry.cells for entry in inputs)])
        sizes = [size for entry in inputs for size in entry.sizes]
        reset_state(self.state, len(table.arities))
        self._load_clauses(cells, sizes, np.repeat([_get_cost(entry.rank) for entry in inputs], clause_counts))
        table.write_state(self.state, cells, strategy.ordering)
        eager_count = sum(len(entry.sizes) for entry in inputs if entry.rank <= strategy.eager or strategy.sos)
        self._load_strategy(strategy, eager_count, max(sizes, default=0))

    def _load_clauses(self, cells: np.ndarray, sizes: Sequence[int], costs: np.ndarray) -> None:
        state, count, start = self.state, len(sizes), FIRST_STORED_CELL
        state["symbols"][start : start + len(cells)] = cells
        state["starts"][: count + 1] = np.cumsum([start, *sizes])
        state["parent_starts"][: count + 1] = state["depths"][:count] = state["literal_counts"][:count] = 0
        state["max_costs"][:count] = state["total_costs"][:count] = costs
        state["goal_fractions"][:count] = costs == 0
        state["cell_count"], state["clause_count"], state["input_count"] = start + len(cells), count, count

    def _load_strategy(self, strategy: Strategy, eager_count: int, max_input_size: int) -> None:
        state = self.state
        state["pick_ratios"] = strategy.network, strategy.weight, strategy.depth, strategy.input
        state["eager_input_count"], state["max_clause_size"] = eager_count, 100 + 2 * max_input_size
        state["uses_set_of_support"], state["uses_lookahead"] = strategy.sos, strategy.lookahead
        state["selects_positive"], state["negative_bonus"] = strategy.positive, strategy.negative
        state["ground_bonus"], state["equation_bonus"] = strategy.ground, strategy.equation
        if strategy.network:
            state["hidden_weights"], state["output_weights"] = load_network()

    def run(self, seconds: float) -> int:
        """Search for `seconds` of CPU time, and return the status, which is `RUNNING` after a timeout."""
        end = time.thread_time() + seconds
        while not self.state["status"] and time.thread_time() < end:
            check_interrupt()
            run_search(self.states, _STEPS_PER_CALL)
        return int(self.state["status"])

    def list_parents(self, clause: int) -> list[int]:
        start, end = self.state["parent_starts"][clause : clause + 2]
        return self.state["parents"][start:end].tolist()

    def list_ancestors(self, clauses: Sequence[int]) -> list[int]:
        """Return `clauses` and all the clauses that they derive from, in the order of their derivation."""
        ancestors, pending = set(clauses), list(clauses)
        while pending:
            parents = set(self.list_parents(pending.pop())) - ancestors
            ancestors |= parents
            pending += parents
        return sorted(ancestors)

    def list_proof_clauses(self) -> list[int]:
        """Return the clauses of the refutation. The empty clause is the last one stored."""
        return self.list_ancestors([int(self.state["clause_count"]) - 1])

    def find_core(self) -> list[int]:
        """Return the indices of the statements that the refutation uses."""
        return self.find_origins(self.list_proof_clauses())

    def find_origins(self, clauses: Sequence[int]) -> list[int]:
        """Return the indices of the statements of the input clauses among `clauses`."""
        return sorted({int(self._origins[clause]) for clause in clauses if clause < len(self._origins)})


class _Input(NamedTuple):
    """The clauses of one statement."""

    statement_index: int
    rank: int  # 0 for the goal and its hypotheses
    cells: np.ndarray
    sizes: Sequence[int]


def _get_cost(rank: int) -> float:
    return math.log2(2 + rank / 4) / 4 if rank else 0.0


def _generate_inputs(statements: Sequence[Statement], table: "_SymbolTable") -> Iterator[_Input]:
    """Yield the clauses of the goal and then of the premises, as long as they fill at most half of a state."""
    has_few_hypotheses = sum(entry.role == "hypothesis" for entry in statements) <= MAX_HYPOTHESES
    goal_roles, premise_ranks = GOAL_ROLES | {"hypothesis"} if has_few_hypotheses else GOAL_ROLES, count(1)
    ranks = [0 if entry.role in goal_roles else next(premise_ranks) for entry in statements]
    clause_count = cell_count = 0
    for index in sorted(range(len(statements)), key=ranks.__getitem__):
        check_interrupt()
        sign = NEGATIVE if statements[index].role == "conjecture" else POSITIVE
        if clauses := clausify_formula(statements[index].formula, sign):
            clause_count, cell_count = clause_count + len(clauses.sizes), cell_count + len(clauses.cells)
            symbol_count = len(table.arities) + len(clauses.symbols) + len(clauses.new_arities)
            if max(2 * clause_count / MAX_CLAUSES, 2 * cell_count / MAX_CELLS, symbol_count / MAX_SYMBOLS) > 1:
                return
            yield _Input(index, ranks[index], table.number_cells(clauses, _get_cost(ranks[index])), clauses.sizes)


class _SymbolTable:
    """Numbers the symbols of all clause sets. The new symbols of each clause set get numbers of their own."""

    def __init__(self) -> None:
        self.arities = [1] * SIGN_COUNT
        self._numbers: dict[Node, int] = {}
        self._costs = [0.0] * SIGN_COUNT
        self._introduced: list[int] = []

    def number_cells(self, clauses: ClauseSet, cost: float) -> np.ndarray:
        """Return the cells of `clauses` with the numbers of this table. Calls come in order of increasing `cost`."""
        numbers = [POSITIVE, NEGATIVE]
        for symbol in clauses.symbols:
            numbers.append(number := self._numbers.setdefault(symbol, len(self.arities)))
            if number == len(self.arities):
                self.arities.append(symbol.arity)
        new_numbers = range(len(self.arities), len(self.arities) + len(clauses.new_arities))
        self.arities += clauses.new_arities
        self._introduced += new_numbers if cost else ()
        self._costs += [cost] * (len(self.arities) - len(self._costs))
        # A variable is a negative index, and so maps to itself.
        return np.concatenate([numbers + list(new_numbers), _VARIABLES])[clauses.cells]

    def write_state(self, state: State, cells: np.ndarray, ordering: str) -> None:
        count = len(self.arities)
        state["arities"][:count], state["symbol_costs"][:count] = self.arities, self._costs
        state["is_equality"][:count] = state["is_introduced"][:count] = False
        state["is_equality"][[number for node, number in self._numbers.items() if node.kind is Kind.EQUALITY]] = True
        state["is_introduced"][self._introduced] = True
        frequencies = np.bincount(cells[cells >= 0], minlength=count)
        ordering_arrays = _order_symbols(ordering, frequencies, np.array(self.arities), np.array(self._costs))
        state["precedences"][:count], state["symbol_weights"][:count] = ordering_arrays


_VARIABLES = np.arange(-MAX_VARIABLES, 0)


def _order_symbols(
    ordering: str, frequencies: np.ndarray, arities: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the precedence and the weight of each symbol in the term ordering. Rewriting removes greater symbols.

    With `frequency`, rare symbols are greater, and with `arity` those with many arguments are. With `unfolding`, rare
    functions also weigh more, so that a definition is oriented towards its body. With `relevance`, the symbols that
    first occur in low-ranked premises weigh more, so that terms are rewritten towards the symbols of the goal.
    """
    keys = {"arity": (-frequencies, arities), "relevance": (-frequencies, costs)}.get(ordering, (-frequencies,))
    precedences = np.argsort(np.lexsort(keys))
    weights = np.ones(len(arities))
    if ordering == "unfolding":
        rarity = np.searchsorted(np.unique(-frequencies), -frequencies)
        weights += np.where(arities > 0, rarity, 0)
    elif ordering == "relevance":
        weights += 8 * costs
    return precedences, weights
