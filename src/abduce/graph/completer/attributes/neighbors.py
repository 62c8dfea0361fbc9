"""Nearest neighbors by cosine. The search is exact if that is affordable, and otherwise uses an inverted file."""

import numpy as np

from abduce.core.progress import show_progress
from abduce.graph.completer.features.candidates import select_top
from abduce.graph.data.store import Floats, Ids
from abduce.graph.paths.walks import kernel

NEIGHBOR_COUNT = 32
_MAX_COMPARISONS, _MIN_POOL_SIZE = 2.5e9, 4096  # A pool is the entities with which one query is compared.
_CELLS_PER_POOL, _SAMPLES_PER_CELL, _KMEANS_ITERATIONS = 8, 32, 4
_MAX_BATCH_SCORES = 1 << 23


def normalize_rows(vectors: Floats) -> Floats:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), np.float32(1e-12))


def find_neighbors(vectors: np.ndarray, entities: Ids, seed: int) -> Ids:
    """Return [entities, NEIGHBOR_COUNT]: the nearest other unit `vectors`, padded with -1. A zero vector has none."""
    neighbors, is_present = np.full((len(entities), NEIGHBOR_COUNT), -1, np.int32), np.asarray(vectors.any(axis=1))
    present, rows = np.flatnonzero(is_present), np.flatnonzero(is_present[entities])
    pool_size = int(max(_MAX_COMPARISONS / max(len(rows), 1), _MIN_POOL_SIZE))
    if len(present) <= pool_size:
        neighbors[rows] = _search_pool(vectors, entities[rows], present)
        return neighbors
    rng, cell_count = np.random.default_rng(seed), _CELLS_PER_POOL * len(present) // pool_size
    sample = vectors[rng.permutation(present)[: _SAMPLES_PER_CELL * cell_count]].astype(np.float32)
    centroids = sample[:cell_count].copy()
    for _ in range(_KMEANS_ITERATIONS):
        np.add.at(centroids, _assign_cells(sample, centroids), sample)
        centroids = normalize_rows(centroids)
    cells = _assign_cells(vectors, centroids)
    members, queries = (
        _group_by(present, cells[present], cell_count),
        _group_by(rows, cells[entities[rows]], cell_count),
    )
    sizes = np.array(list(map(len, members)))
    with show_progress("Finding similar entities", cell_count) as advance:
        for centroid, cell_rows in zip(centroids, queries, strict=True):
            nearest = np.argsort(-centroids @ centroid, kind="stable")
            nearest = nearest[: np.searchsorted(sizes[nearest].cumsum(), pool_size) + 1]
            pool = np.concatenate([members[cell] for cell in nearest])[: 2 * pool_size]
            neighbors[cell_rows] = _search_pool(vectors, entities[cell_rows], pool)
            advance(1)
    return neighbors


def _group_by(values: Ids, groups: Ids, group_count: int) -> list[Ids]:
    return np.split(values[np.argsort(groups, kind="stable")], np.bincount(groups, minlength=group_count).cumsum()[:-1])


def _assign_cells(vectors: np.ndarray, centroids: Floats) -> Ids:
    batches = np.array_split(vectors, len(vectors) * len(centroids) // _MAX_BATCH_SCORES + 1)
    return np.concatenate([(batch.astype(np.float32) @ centroids.T).argmax(axis=1) for batch in batches])


def _search_pool(vectors: np.ndarray, entities: Ids, pool: Ids) -> Ids:
    neighbors, others = np.full((len(entities), NEIGHBOR_COUNT), -1, np.int32), vectors[pool].astype(np.float32)
    batch_size, heap = _MAX_BATCH_SCORES // max(len(pool), 1) + 1, np.empty(NEIGHBOR_COUNT + 1, np.int32)
    for start in range(0, len(entities), batch_size):
        batch = entities[start : start + batch_size].astype(np.int64)
        _select_neighbors(vectors[batch].astype(np.float32) @ others.T, batch, pool, heap, neighbors[start:])
    return neighbors


@kernel
def _select_neighbors(cosines: Floats, entities: Ids, pool: Ids, heap: Ids, out: Ids) -> None:
    for row, entity in enumerate(entities):
        count = 0
        for index in heap[: select_top(cosines[row], len(heap), heap)]:
            if pool[index] != entity and count < NEIGHBOR_COUNT:
                out[row, count] = pool[index]
                count += 1
