"""A binary sparse matrix in compressed sparse row (CSR) form, and the reductions that rankers compute over it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy import ndarray

from abduce.core.kernels import jit_kernel
from abduce.premises.logic.packed import gather_ranges

CERTAIN_ODDS = 1e9
"""The odds of a feature that is certainly present."""

PROFILE_NAMES = ("shared", "coverage", "missing", "best shared", "worst missing", "least support")  # stored in models


@dataclass(frozen=True)
class CsrRows:
    starts: ndarray  # (rows + 1,) int64
    items: ndarray  # int32, the column indices

    @classmethod
    def from_lists(cls, lists: Sequence[Collection[int]]) -> Self:
        return cls(np.cumsum([0, *map(len, lists)]), np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def from_lengths(cls, lengths: ndarray, items: ndarray) -> Self:
        return cls(np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]), items)

    @classmethod
    def concatenate(cls, parts: Sequence["CsrRows"]) -> Self:
        lengths = np.concatenate([part.starts[1:] - part.starts[:-1] for part in parts])
        return cls.from_lengths(lengths, np.concatenate([part.items for part in parts]))

    def take(self, rows: ndarray) -> "CsrRows":
        starts, positions = gather_ranges(self.starts, rows)
        return CsrRows(starts, self.items[positions])

    def __getitem__(self, row: int) -> ndarray:
        return self.items[self.starts[row] : self.starts[row + 1]]

    def get_lengths(self, rows: ndarray) -> ndarray:
        return self.starts[rows + 1] - self.starts[rows]

    def sum_weights(self, rows: ndarray, weights: ndarray) -> ndarray:
        """(rows,) the sum of the `weights` of each row's items."""
        return _sum_weights(self.starts, self.items, rows, _to_float32(weights))

    def scatter_reduce(self, rows: ndarray, amounts: ndarray, size: int, *, use_max: bool = False) -> ndarray:
        """(size,) for each item, the sum of the `amounts` of the rows that contain it, or their maximum."""
        return _scatter_reduce(self.starts, self.items, rows, _to_float32(amounts), np.zeros(size, np.float32), use_max)

    def union_bits(self, rows: ndarray, bits: ndarray) -> ndarray:
        """(rows,) uint64, the union of the `bits` of each row's items."""
        return _union_bits(self.starts, self.items, rows, bits)

    def compute_profile(self, rows: ndarray, idf: ndarray, odds: ndarray, own_odds: ndarray | None = None) -> ndarray:
        """(PROFILE_NAMES, rows): how well a context covers each row's items, which are weighted by `idf`.

        `odds` are the odds that each item is in the context. `own_odds`, each row's contribution to them, is
        subtracted.
        """
        own_odds = np.zeros(len(rows), np.float32) if own_odds is None else _to_float32(own_odds)
        out = np.empty((len(PROFILE_NAMES), len(rows)), np.float32)
        return _compute_profile(self.starts, self.items, rows, idf, _to_float32(odds), own_odds, out)


def _to_float32(values: ndarray) -> ndarray:
    return np.ascontiguousarray(values, np.float32)


@jit_kernel()
def _sum_weights(starts: ndarray, items: ndarray, rows: ndarray, weights: ndarray) -> ndarray:
    sums = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        total = 0.0
        for item in items[starts[row] : starts[row + 1]]:
            total += weights[np.uint32(item)]
        sums[index] = total
    return sums


@jit_kernel()
def _scatter_reduce(
    starts: ndarray, items: ndarray, rows: ndarray, amounts: ndarray, totals: ndarray, use_max: bool
) -> ndarray:
    for index, row in enumerate(rows):
        amount = amounts[index]
        if amount != 0:
            for item in items[starts[row] : starts[row + 1]]:
                total = totals[np.uint32(item)]
                totals[np.uint32(item)] = max(total, amount) if use_max else total + amount
    return totals


@jit_kernel()
def _union_bits(starts: ndarray, items: ndarray, rows: ndarray, bits: ndarray) -> ndarray:
    masks = np.empty(len(rows), np.uint64)
    for index, row in enumerate(rows):
        mask = np.uint64(0)
        for item in items[starts[row] : starts[row + 1]]:
            mask |= bits[np.uint32(item)]
        masks[index] = mask
    return masks


@jit_kernel(error_model="numpy")
def _compute_profile(
    starts: ndarray, items: ndarray, rows: ndarray, idf: ndarray, odds: ndarray, own_odds: ndarray, out: ndarray
) -> ndarray:
    one = np.float32(1)
    for index, row in enumerate(rows):
        shared = missing = 0.0
        max_shared = max_missing = np.float32(0)
        min_support = one
        for item in items[starts[row] : starts[row + 1]]:
            weight = idf[np.uint32(item)]
            absent = one / (one + max(odds[np.uint32(item)] - own_odds[index], np.float32(0)))
            support = one - absent
            shared, missing = shared + weight * support, missing + weight * absent
            max_shared, max_missing = max(max_shared, weight * support), max(max_missing, weight * absent)
            min_support = min(min_support, support)
        out[0, index], out[1, index], out[2, index] = shared, shared / (shared + missing + 1e-3), missing
        out[3, index], out[4, index], out[5, index] = max_shared, max_missing, min_support
    return out
