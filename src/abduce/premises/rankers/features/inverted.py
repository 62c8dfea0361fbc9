"""An inverted index: for each key, the rows that contain it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy import ndarray

from abduce.premises.rankers.features.csr import CsrRows

KEY_BITS = 40
_ROW_BITS = 63 - KEY_BITS  # A key and a row are sorted as one integer.


@dataclass(frozen=True)
class InvertedIndex:
    keys: ndarray  # (keys + 1,) int64, ascending; the last is a sentinel that no row contains
    postings: CsrRows  # the rows of each key
    row_count: int

    @classmethod
    def from_tables(cls, *tables: CsrRows) -> Self:
        """Index the items of `tables`, which have the same rows. An item has at most `KEY_BITS` bits."""
        row_count = len(tables[0].starts) - 1
        if row_count >> _ROW_BITS:
            raise ValueError(f"an inverted index has fewer than {1 << _ROW_BITS} rows, not {row_count}")
        pairs = np.concatenate([table.items for table in tables], dtype=np.int64)
        pairs <<= _ROW_BITS
        row_ids = np.arange(row_count, dtype=np.int32)
        pairs |= np.concatenate([np.repeat(row_ids, np.diff(table.starts)) for table in tables])
        pairs.sort()
        rows = pairs.astype(np.int32) & (1 << _ROW_BITS) - 1
        pairs >>= _ROW_BITS
        starts = np.flatnonzero(np.append(len(pairs) > 0, pairs[1:] != pairs[:-1]))
        postings = CsrRows(np.append(starts, [len(pairs)] * 2), rows)
        return cls(np.append(pairs[starts], 1 << KEY_BITS), postings, row_count)

    def count_rows(self, keys: ndarray, mask: ndarray | None = None) -> ndarray:
        """(keys,) the number of rows that contain each key, among the rows of `mask` if it is given."""
        entries = self._find_entries(keys)
        return self.postings.get_lengths(entries) if mask is None else self.postings.sum_weights(entries, mask)

    def sum_weights(self, keys: ndarray, weights: ndarray) -> ndarray:
        """(rows,) the sum of the `weights` of those `keys` that each row contains."""
        return self.postings.scatter_reduce(self._find_entries(keys), weights, self.row_count)

    def find_rows(self, keys: ndarray) -> ndarray:
        """Return the rows that contain any of `keys`, with repeats."""
        return self.postings.take(self._find_entries(keys)).items

    def _find_entries(self, keys: ndarray) -> ndarray:
        entries = np.searchsorted(self.keys, keys)
        return np.where(self.keys[entries] == keys, entries, len(self.keys) - 1)
