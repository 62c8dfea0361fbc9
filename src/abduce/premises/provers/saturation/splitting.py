"""Splitting a conjecture into subgoals whose conjunction is equivalent to it."""

from functools import lru_cache

from abduce.premises.interrupts import check_interrupt
from abduce.premises.logic.syntax import IFF, IMPLIES, Formula, Node

MAX_SUBGOALS = 12
_MAX_DEPTH = 32  # An equivalence counts as 8 levels, because it doubles the work.
_MAX_FORMULA_SIZE = 10_000

_Nodes = tuple[Node, ...]


@lru_cache(maxsize=256)
def split_conjecture(formula: Formula) -> tuple[Formula, ...]:
    """Split conjunctions and equivalences below universal quantifiers and in the conclusions of implications."""
    if len(formula.nodes) > _MAX_FORMULA_SIZE:
        return (formula,)
    return tuple(map(Formula, _split_nodes(formula.nodes, _MAX_DEPTH)))


def _split_nodes(nodes: _Nodes, depth: int) -> list[_Nodes]:
    root = nodes[-1]
    if depth <= 0 or not (root in (IFF, IMPLIES) or root.name in ("!", "&")):
        return [nodes]
    *operands, last = _list_operands(nodes)
    if root.name in ("!", "=>"):
        return [(*nodes[: -len(last) - 1], *part, root) for part in _split_nodes(last, depth - 1)]
    conjuncts = [(*operands[0], *last, IMPLIES), (*last, *operands[0], IMPLIES)] if root == IFF else [*operands, last]
    parts: list[_Nodes] = []
    for conjunct in conjuncts:
        check_interrupt()
        if len(parts := parts + _split_nodes(conjunct, depth - (8 if root == IFF else 1))) > MAX_SUBGOALS:
            return [nodes]
    return parts


def _list_operands(nodes: _Nodes) -> list[_Nodes]:
    starts: list[int] = []
    for index, node in enumerate(nodes[:-1]):
        starts[len(starts) - node.arity :] = [starts[-node.arity] if node.arity else index]
    return [nodes[start:end] for start, end in zip(starts, [*starts[1:], len(nodes) - 1], strict=True)]
