"""The evidence for a premise's rank, in names that users can look up in their own files."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from abduce.core.answers import Evidence
from abduce.premises.logic.syntax import Node
from abduce.premises.rankers.features.proof_database import ProofDatabaseView
from abduce.premises.rankers.ranker import ScoringRequest

_MAX_LISTED = 3
_TOP_COUNT = 64


def build_explainer(
    request: ScoringRequest, view: ProofDatabaseView | None = None, values: np.ndarray | None = None
) -> Callable[[int], list[Evidence]]:
    """Return a function from a candidate to its evidence.

    It lists shared symbols, similar theorems if `view` is given, and higher-ranked premises if `values` is given.
    """
    query = request.query

    @cache
    def index_top_symbols() -> dict[Node, int]:
        premises: dict[Node, int] = {}
        for premise in np.argsort(-values)[:_TOP_COUNT].tolist() if values is not None else ():
            for symbol in request.get_statement(premise).formula.symbols:
                premises.setdefault(symbol, premise)
        return premises

    def explain(candidate: int) -> list[Evidence]:
        symbols = sorted(request.get_statement(candidate).formula.symbols, key=query.get_frequency)
        goal, evidence = set(request.goal.symbols), []
        if shared := [symbol for symbol in symbols if symbol in goal][:_MAX_LISTED]:
            counts = [query.get_frequency(symbol) for symbol in shared]
            listing = ", ".join(f"{symbol.name} ({count})" for symbol, count in zip(shared, counts, strict=True))
            text = f"shares symbols with the goal (frequency in {query.library_size} premises): {listing}"
            evidence.append(Evidence("symbols", text, {"symbols": _list_names(shared), "counts": counts}))
        premises = index_top_symbols()
        others = [symbol for symbol in symbols if symbol not in goal]
        if others := [symbol for symbol in others if premises.get(symbol, candidate) != candidate]:
            premise = premises[others[0]]
            linked = _list_names([symbol for symbol in others if premises[symbol] == premise][:_MAX_LISTED])
            name = request.get_statement(premise).name
            text = f"shares {', '.join(linked)} with {name}, which ranks higher"
            evidence.append(Evidence("bridge", text, {"symbols": linked, "premise": name}))
        if view and (theorems := view.find_similar_theorems(int(query.rows[candidate]), _MAX_LISTED)):
            listing = ", ".join(f"{name} ({similarity:.2f})" for name, similarity in theorems)
            details = {"theorems": [name for name, _ in theorems], "similarities": [value for _, value in theorems]}
            evidence.append(Evidence("theorems", f"was used for similar theorems (similarity): {listing}", details))
        return evidence

    return explain


def _list_names(symbols: Sequence[Node]) -> list[str]:
    return [symbol.name for symbol in symbols]
