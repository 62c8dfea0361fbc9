"""Which of the ranked premises each tactic receives. Lean asks for 100, which is more than its tactics handle well."""

from itertools import islice

import numpy as np
from numpy import ndarray

from abduce.premises.logic.syntax import APPLY, EQUALS, IFF, IMPLIES, Formula, Kind, Node
from abduce.premises.rankers.features.extraction import Channel
from abduce.premises.rankers.lean.table import DeclarationTable, Tag

MAX_GRIND_PREMISES = 24
MAX_SIMP_PREMISES = 16
_MIN_SIMP_LEMMA_COUNT = 3


def filter_for_tactic(caller: str | None, table: DeclarationTable, rows: ndarray) -> ndarray:
    """Return the indices of those of the ranked `rows` that the tactic `caller` receives."""
    tags = table.values["tags"][rows]
    if caller == "grind":  # It has the annotated theorems already.
        return np.flatnonzero(tags & np.uint8(Tag.GRIND) == 0)[:MAX_GRIND_PREMISES]
    if caller in ("simp", "simp_all"):
        simp_symbols = table.lists[Channel.SYMBOL.name].take(rows[tags & np.uint8(Tag.SIMP) > 0]).items

        def is_safe(index: int) -> bool:
            if not tags[index] & Tag.DEFINITION:
                return not may_loop(table.get_statement(rows[index]).formula)
            # Unfolding a function that has its own simp lemmas disables them, or loops with one that folds it again.
            defined_symbols = table.lists[Channel.SUBJECT.name][rows[index]]
            return np.isin(simp_symbols, defined_symbols).sum() < _MIN_SIMP_LEMMA_COUNT

        indices = filter(is_safe, np.flatnonzero(tags & np.uint8(Tag.SIMP) == 0).tolist())
        return np.array(list(islice(indices, MAX_SIMP_PREMISES)), np.int64)
    return np.arange(len(rows))


def may_loop(formula: Formula) -> bool:
    """Whether rewriting with the conclusion of `formula`, from left to right, may not terminate.

    This is a heuristic: a rule must shorten the term, or else eliminate a symbol without lengthening it.
    """
    nodes = list(formula.nodes)
    while nodes[-1] == IMPLIES or (nodes[-1].kind is Kind.QUANTIFIER and nodes[-1].name == "!"):
        nodes.pop()
    if (root := nodes.pop()) not in (EQUALS, IFF):
        return root.kind is Kind.VARIABLE or root.name == APPLY  # Such a conclusion matches every proposition.
    right, left = _pop_term(nodes), _pop_term(nodes)
    if left.nodes[-1].kind is Kind.VARIABLE:
        return True
    if len(left.nodes) != len(right.nodes):
        return len(left.nodes) < len(right.nodes)
    return set(left.symbols) <= set(right.symbols)


def _pop_term(nodes: list[Node]) -> Formula:
    """Remove the last term from the postfix `nodes`, and return it."""
    term, missing_count = [], 1
    while missing_count:
        term.append(nodes.pop())
        missing_count += term[-1].arity - 1
    return Formula(tuple(reversed(term)))
