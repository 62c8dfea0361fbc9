"""A searchable library of declarations, and the part of it that one goal may use."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from abduce.premises.rankers.features.csr import CsrRows
from abduce.premises.rankers.features.inverted import InvertedIndex
from abduce.premises.rankers.features.proof_database import PATTERN_CHANNELS
from abduce.premises.rankers.lean.table import DeclarationTable

INDEXED_COLUMNS = {
    "patterns": [channel.name for channel in PATTERN_CHANNELS],
    "ngrams": ["ngrams"],
    "uses": ["uses"],
}
SIMILARITY_INDEXES = ("patterns", "ngrams")


@dataclass(frozen=True)
class Scope:
    """What one goal may use. The masks cover all rows of a library."""

    is_candidate: ndarray  # bool: the premises that may be suggested
    has_visible_proof: ndarray  # bool: the theorems whose proofs may inform the ranking
    current_file: range  # the rows of the declarations that precede the goal in its file
    is_whole_library: bool = True  # If False, frequencies count only the scope, which is slower.


@dataclass(frozen=True)
class _Segment:
    table: DeclarationTable
    start: int  # the row in the library of the table's first row
    indexes: dict[str, InvertedIndex]

    @property
    def rows(self) -> slice:
        return slice(self.start, self.start + len(self.table))


class Library:
    """The rows of `base`, if any, followed by those of `table`. Extending a library does not index its rows again."""

    def __init__(self, table: DeclarationTable, base: Library | None = None) -> None:
        indexes = {
            name: InvertedIndex.from_tables(*(table.lists[column] for column in columns))
            for name, columns in INDEXED_COLUMNS.items()
        }
        indexes["name"] = InvertedIndex.from_tables(CsrRows(np.arange(len(table) + 1), table.values["name_hash"]))
        self._segments: list[_Segment] = [*(base._segments if base else ()), _Segment(table, len(base or ()), indexes)]
        self.tags = np.concatenate([segment.table.values["tags"] for segment in self._segments])
        self.has_proof = np.concatenate([np.diff(segment.table.lists["uses"].starts) > 0 for segment in self._segments])
        self._squared_norms: dict[str, ndarray] = {}
        for name in SIMILARITY_INDEXES:
            keys = indexes[name].keys[:-1]
            norms = indexes[name].sum_weights(keys, self._compute_weights(name, keys)) + np.float32(1e-6)
            self._squared_norms[name] = np.append(base._squared_norms[name], norms) if base else norms

    def __len__(self) -> int:
        return len(self.tags)

    def take(self, rows: ndarray) -> DeclarationTable:
        """Return the table of `rows`, which are ascending."""
        return DeclarationTable.concatenate([table.take(indices) for table, indices in self._split_rows(rows)])

    def take_column(self, column: str, rows: ndarray) -> CsrRows:
        return CsrRows.concatenate([table.lists[column].take(indices) for table, indices in self._split_rows(rows)])

    def find_rows(self, name_hashes: ndarray) -> ndarray:
        """Return the rows that have any of `name_hashes`."""
        return np.concatenate([part.start + part.indexes["name"].find_rows(name_hashes) for part in self._segments])

    def count_rows(self, index: str, keys: ndarray, mask: ndarray | None = None) -> ndarray:
        """(keys,) the number of rows, or of the rows of `mask`, that have each key in `index`."""
        masks = (None if mask is None else mask[segment.rows] for segment in self._segments)
        counts = [
            segment.indexes[index].count_rows(keys, part) for segment, part in zip(self._segments, masks, strict=True)
        ]
        return np.array(counts, np.float32).sum(0)

    def compute_similarity(self, index: str, goal: DeclarationTable) -> tuple[ndarray, ndarray]:
        """Return the IDF-weighted fraction of each row's keys that `goal` has, and the converse fraction."""
        keys = np.concatenate([goal.lists[column].items for column in INDEXED_COLUMNS[index]], dtype=np.int64)
        weights = self._compute_weights(index, keys)
        shared = np.concatenate([segment.indexes[index].sum_weights(keys, weights) for segment in self._segments])
        return shared / self._squared_norms[index], shared / (weights.sum() + np.float32(1e-6))

    def _compute_weights(self, index: str, keys: ndarray) -> ndarray:
        return (1 - np.log1p(self.count_rows(index, keys)) / np.float32(np.log(len(self) + 2))) ** 2

    def _split_rows(self, rows: ndarray) -> Iterator[tuple[DeclarationTable, ndarray]]:
        for segment in self._segments:
            first, end = np.searchsorted(rows, (segment.rows.start, segment.rows.stop))
            yield segment.table, rows[first:end] - segment.start
