"""Approximate nearest neighbours among sets of keys, through an inverted index."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from abduce.core.kernels import jit_kernel
from abduce.core.parallel.jobs import thread_map
from abduce.graph.data.store import Floats, Ids

MAX_POSTINGS_PER_KEY = 128
NO_ROW = -1
_BATCH_ROWS, _PAIR_POSTING_BUDGET = 20_000, 512


class InvertedIndex(NamedTuple):
    row_offsets: NDArray[np.int64]  # [rows + 1] row r has the keys row_keys[row_offsets[r]:row_offsets[r + 1]]
    row_keys: Ids
    key_offsets: NDArray[np.int64]  # [keys + 1] likewise for the sorted rows of each key, its postings
    key_rows: Ids
    key_weights: Floats  # [keys] the inverse document frequency
    row_weights: Floats  # [rows] the sum over the row's keys


def build_index(row_offsets: np.ndarray, row_keys: Ids, key_offsets: np.ndarray, key_rows: Ids) -> InvertedIndex:
    row_count = len(row_offsets) - 1
    key_weights = np.log1p(row_count / np.maximum(np.diff(key_offsets), 1)).astype(np.float32)
    row_weights = np.diff(np.append(0, key_weights[row_keys].cumsum(dtype=np.float64))[row_offsets])
    row_keys, key_rows = np.array(row_keys, np.int32), np.array(key_rows, np.int32)
    offsets = row_offsets.astype(np.int64), key_offsets.astype(np.int64)
    return InvertedIndex(offsets[0], row_keys, offsets[1], key_rows, key_weights, row_weights.astype(np.float32))


def split_batches(rows: Ids) -> list[Ids]:
    return np.array_split(rows.astype(np.int32), len(rows) // _BATCH_ROWS + 1)


def find_similar_rows(
    index: InvertedIndex, rows: Ids, count: int, *, exponent: float, budget: int, jobs: int | None
) -> tuple[Ids, Floats]:
    """Return the `count` best other rows for each of `rows`, padded with NO_ROW, and their similarities.

    The similarity of r to q is shared weight / (weight(q) ** (1 - exponent) * weight(r) ** exponent). A query reads
    its keys from the rarest, until it has read `budget` postings.
    """
    scales = np.maximum(index.row_weights, 1e-6) ** np.float32(-exponent)
    parts = thread_map(lambda batch: _search(index, scales, batch, count, budget), split_batches(rows), jobs)
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def find_similar_pairs(matrix: csr_array, count: int, jobs: int | None) -> tuple[Ids, Ids]:
    """Pair each row of a [rows, keys] matrix with the `count` rows that share its rare keys the most."""
    transposed, rows = matrix.tocsc(), np.arange(matrix.shape[0])
    index = build_index(matrix.indptr, matrix.indices, transposed.indptr, transposed.indices)
    similar, _ = find_similar_rows(index, rows, count, exponent=0.5, budget=_PAIR_POSTING_BUDGET, jobs=jobs)
    return np.nonzero(similar != NO_ROW)[0], similar[similar != NO_ROW]


@jit_kernel()
def get_posting_range(index: InvertedIndex, key: int, row: int) -> tuple[int, int]:
    """Return the range of the postings of `key`; of a long list, those around `row`."""
    start, end = index.key_offsets[key], index.key_offsets[key + 1]
    if end - start <= MAX_POSTINGS_PER_KEY:
        return start, end
    middle = start + np.searchsorted(index.key_rows[start:end], row)
    start = min(max(middle - MAX_POSTINGS_PER_KEY // 2, start), end - MAX_POSTINGS_PER_KEY)
    return start, start + MAX_POSTINGS_PER_KEY


@jit_kernel(inline="always")
def insert_sorted(best_rows: Ids, best_scores: Floats, row: int, score: float) -> None:
    """Insert `row` into a list in descending order of score, whose last entry is dropped."""
    position = len(best_rows) - 1
    while position > 0 and best_scores[position - 1] < score:
        best_rows[position], best_scores[position] = best_rows[position - 1], best_scores[position - 1]
        position -= 1
    best_rows[position], best_scores[position] = row, score


@jit_kernel()
def _search(index: InvertedIndex, scales: Floats, rows: Ids, count: int, budget: int) -> tuple[Ids, Floats]:
    best_rows, best_scores = np.full((len(rows), count), NO_ROW, np.int32), np.zeros((len(rows), count), np.float32)
    shared, touched = np.zeros(len(scales), np.float32), np.empty(budget + MAX_POSTINGS_PER_KEY, np.int32)
    key_rows, key_weights = index.key_rows, index.key_weights
    for query, row in enumerate(rows):
        keys = index.row_keys[index.row_offsets[row] : index.row_offsets[row + 1]]
        touched_count = posting_count = 0
        for key in keys[np.argsort(-key_weights[keys])]:
            if posting_count >= budget:
                break
            start, end = get_posting_range(index, key, row)
            posting_count += end - start
            for posting in range(start, end):
                other = key_rows[posting]
                if shared[other] == 0:
                    touched[touched_count] = other
                    touched_count += 1
                shared[other] += key_weights[key]
        scale = 1 / (max(index.row_weights[row], 1e-6) * scales[row])
        for other in touched[:touched_count]:
            score, shared[other] = shared[other] * scales[other] * scale, 0
            if other != row and score > best_scores[query, -1]:
                insert_sorted(best_rows[query], best_scores[query], other, score)
    return best_rows, best_scores
