"""Training the cascade's trees on the proofs of Lean modules."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

import numpy as np
from numpy import ndarray

from abduce.premises.data.lean.workspace import list_import_closure
from abduce.premises.rankers.features.index import Query
from abduce.premises.rankers.features.proof_database import ProofDatabaseView
from abduce.premises.rankers.lean.library import Library, Scope
from abduce.premises.rankers.lean.modules import Module
from abduce.premises.rankers.lean.preselection import preselect
from abduce.premises.rankers.lean.table import DeclarationTable, Tag


class _VisibleProofs(Enum):
    """The situations in which a user asks, which the examples reproduce."""

    IMPORTS = auto()  # in a new file
    EARLIER = auto()  # in a file that was exported, beside other files of the project


class ModuleLibrary:
    """The library of `modules`, in which each module follows its imports."""

    def __init__(self, modules: Sequence[Module]) -> None:
        self.modules = modules
        self.table = DeclarationTable.concatenate([module.table for module in modules])
        self.library = Library(self.table)
        self.module_ids = np.repeat(np.arange(len(modules)), [len(module.table) for module in modules])
        imports = {module.name: module.imports for module in modules}
        self._select_imported_rows = lru_cache(8)(  # Examples are sorted by module.
            lambda index: self.select_rows(set(list_import_closure(modules[index].imports, imports.__getitem__)))
        )

    def select_rows(self, module_names: Collection[str]) -> ndarray:
        """(rows,) whether each row belongs to one of `module_names`."""
        return np.array([module.name in module_names for module in self.modules], bool)[self.module_ids]

    def build_scope(self, row: int, visible_proofs: _VisibleProofs) -> Scope:
        """Return the scope of `row`: the public premises of its imports, and what precedes it in its file."""
        module_id = self.module_ids[row]
        first_row = int(np.searchsorted(self.module_ids, module_id))
        is_imported = self._select_imported_rows(module_id)
        is_candidate = is_imported & (self.library.tags & np.uint8(Tag.PRIVATE) == 0)
        is_candidate[first_row:row] = True
        has_visible_proof = (
            is_imported if visible_proofs is _VisibleProofs.IMPORTS else np.arange(len(self.table)) < row
        )
        return Scope(is_candidate, has_visible_proof, range(first_row, row), is_whole_library=False)

    def find_training_theorems(self) -> ndarray:
        """(rows,) whether each row has a proof that uses a premise other than a logical lemma."""
        uses, is_logical = self.table.lists["uses"], self.library.tags & np.uint8(Tag.LOGICAL) > 0
        is_premise = np.isin(uses.items, self.table.values["name_hash"][~is_logical])
        return np.diff(np.append(0, np.cumsum(is_premise))[uses.starts]) > 0


@dataclass
class _Example:
    """The interface of `cascade.training.TrainingExample`, on a preselection."""

    source: ModuleLibrary
    row: int
    visible_proofs: _VisibleProofs
    labels: ndarray | None = None  # for each row of the query

    def build_query(self) -> tuple[Query, ProofDatabaseView]:
        goal = self.source.table.take(np.array([self.row]))
        selection = preselect(self.source.library, self.source.build_scope(self.row, self.visible_proofs), goal)
        self.labels = np.isin(selection.table.values["name_hash"], goal.lists["uses"].items)
        return selection.query, selection.database.query(selection.query)

    def get_labels(self, rows: ndarray) -> ndarray:
        assert self.labels is not None, "build_query sets the labels"
        return self.labels[rows]


def sample_examples(source: ModuleLibrary, project_modules: Collection[str], count: int, seed: int) -> list[_Example]:
    """Sample `count` theorems. If the project has enough, at least half are its own, and not its dependencies'."""
    generator = np.random.default_rng(seed)
    rows = generator.permutation(np.flatnonzero(source.find_training_theorems()))
    project_rows = rows[source.select_rows(project_modules)[rows]][: count // 2]
    rows = np.concatenate([project_rows, rows[~np.isin(rows, project_rows)]])[:count]
    variants = list(_VisibleProofs)
    return [_Example(source, row, variants[generator.integers(len(variants))]) for row in np.sort(rows).tolist()]
