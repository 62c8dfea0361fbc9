"""Ranking the premises that are in scope at a goal in a Lean file."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from abduce.core.answers import Evidence
from abduce.core.metrics import sigmoid
from abduce.premises.data.lean.declarations import Declaration
from abduce.premises.rankers.cascade.ranker import CascadeRanker
from abduce.premises.rankers.features.index import FormulaIndex
from abduce.premises.rankers.lean.library import Library, Scope
from abduce.premises.rankers.lean.model import ProjectModel
from abduce.premises.rankers.lean.modules import Module
from abduce.premises.rankers.lean.preselection import preselect
from abduce.premises.rankers.lean.table import DeclarationTable, Tag
from abduce.premises.rankers.lean.tactics import filter_for_tactic
from abduce.premises.rankers.lean.training import ModuleLibrary
from abduce.premises.rankers.ranker import ScoringRequest


@dataclass(frozen=True)
class Suggestion:
    name: str
    score: float  # the probability that a proof uses it, in a library like the one that the trees were trained on
    evidence: Sequence[Evidence]


class Selector:
    """Serves one file. The public declarations of `visible_modules` are candidates, and all `modules` give proofs."""

    def __init__(self, modules: Sequence[Module], visible_modules: Collection[str], model: ProjectModel) -> None:
        source = ModuleLibrary(modules)
        self._model, self._imports, self._empty_index = model, source.library, FormulaIndex()
        self._is_visible = source.select_rows(visible_modules) & (source.library.tags & np.uint8(Tag.PRIVATE) == 0)
        self.set_current_file(DeclarationTable.from_declarations([]))

    def set_current_file(self, table: DeclarationTable) -> None:
        """Make `table` the declarations that precede the next goals in the file."""
        self._library = Library(table, self._imports)
        is_candidate = np.append(self._is_visible, np.ones(len(table), bool))
        self._scope = Scope(is_candidate, self._library.has_proof, range(len(self._imports), len(self._library)))

    def suggest(
        self, tokens: Sequence[str], count: int, *, caller: str | None = None, evidence_count: int = 0
    ) -> list[Suggestion]:
        """Return at most `count` premises for the goal `tokens`, best first. `caller` is the tactic that asks."""
        goal = Declaration("", tokens)
        selection = preselect(self._library, self._scope, DeclarationTable.from_declarations([goal]))
        table, query = selection.table, selection.query
        if not len(query.rows):
            return []
        ranker = CascadeRanker(self._model.manifest, self._model.cascade, selection.database, self._empty_index)
        get_statement = cache(lambda candidate: table.get_statement(query.rows[candidate]))
        scores = ranker.score(ScoringRequest(query, goal.formula, get_statement))
        is_identical = query.fingerprints[query.rows] == query.fingerprints[query.goal]
        order = np.lexsort((-scores.values, ~is_identical))
        order = order[filter_for_tactic(caller, table, query.rows[order])]
        probabilities = sigmoid(scores.values)
        return [
            Suggestion(
                table.get_name(query.rows[candidate]),
                float(probabilities[candidate]),
                scores.explain(candidate) if rank < evidence_count else (),
            )
            for rank, candidate in enumerate(order[:count].tolist())
        ]
