"""The paths that are parallel to training facts, with P(r | p): the fraction of p's entity pairs that have r."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from abduce.core.kernels import jit_kernel
from abduce.core.parallel.jobs import parallel_map
from abduce.core.progress import show_progress
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.embeddings.pcra import MAX_LENGTH, Codes, PathSearch, factorize
from abduce.graph.embeddings.sgd import NO_PATHS, PathSamples
from abduce.graph.paths.walks import bisect_left, kernel, to_unsigned

_BATCH_SIZE = 64
_SAMPLES_PER_FACT, _MAX_SAMPLES = 16, 1 << 22

KeyedSums = tuple[Codes, Floats]  # keys, and their [keys, columns] sums


@dataclass(frozen=True)
class PathTable:
    """A row for each edge type r and path p that have an entity pair in common, sorted by (r, p)."""

    keys: Codes  # r, followed by the three digits of p
    joint_counts: Floats  # the pairs that have both r and p
    reliabilities: Floats  # the sum of p's reliability over those pairs
    pair_counts: Floats  # the pairs that p connects reliably

    def compute_confidences(self, smoothing: float) -> Floats:
        """Return P(r | p), with `smoothing` added to the denominator to discount rare paths."""
        return self.joint_counts / (self.pair_counts + np.float32(smoothing))


def tabulate_paths(search: PathSearch, jobs: int) -> PathTable:
    """Run PCRA from every entity."""
    edges, entity_count, shift = search.edges, len(search.edges.offsets) - 1, search.base**MAX_LENGTH

    def count_batch(_: None, first: int) -> tuple[KeyedSums, KeyedSums]:
        path_counts, joint_counts = [], []
        for source in range(first, min(first + _BATCH_SIZE, entity_count)):
            reachable, span = search.find_paths(source), slice(edges.offsets[source], edges.offsets[source + 1])
            path_counts.append((reachable.codes, np.bincount(reachable.paths).astype(np.float32)[:, None]))
            joint_counts.append(_match_facts(edges.edge_types[span], edges.targets[span], *reachable[:4], shift))
        advance(len(path_counts))
        return _sum_by_key(path_counts), _sum_by_key(joint_counts)

    buffers: tuple[list[KeyedSums], list[KeyedSums]] = [], []
    with show_progress("Finding paths", entity_count) as advance:
        for parts in parallel_map(count_batch, range(0, entity_count, _BATCH_SIZE), setup=lambda: None, jobs=jobs):
            for buffer, part in zip(buffers, parts, strict=True):
                buffer.append(part)
                if sum(len(keys) for keys, _ in buffer) > 2 * len(buffer[0][0]):  # This amortizes merging.
                    buffer[:] = [_sum_by_key(buffer)]
    (codes, pairs), (keys, sums) = map(_sum_by_key, buffers)
    order = np.argsort(keys)
    paths = factorize(np.concatenate([codes, keys[order] % shift]))[0][len(codes) :]
    return PathTable(keys[order], sums[order, 0], sums[order, 1], pairs[paths, 0])


def sample_paths(
    table: PathTable, search: PathSearch, graph: Graph, smoothing: float, rng: np.random.Generator
) -> PathSamples:
    """Sample paths in proportion to their total reliability, so that the paths of each fact have a weight of 1.

    Half of the negatives r′ are uniform. The others are edge types of an entity at which the path can start, since
    those are the edge types against which the path is scored.
    """
    if not len(table.keys):
        return NO_PATHS
    count, shift = min(max(_SAMPLES_PER_FACT * len(graph.facts), 1 << 16), _MAX_SAMPLES), search.base**MAX_LENGTH
    weights = np.cumsum(table.reliabilities, dtype=np.float64)
    rows = np.searchsorted(weights, (np.arange(count) + 0.5) * (weights[-1] / count))
    edge_types, codes = np.divmod(table.keys[rows], shift)
    paths, adjacency, edges = search.decode_paths(codes), graph.adjacency, graph.edges
    first = paths[np.arange(count), (paths >= 0).sum(axis=1) - 1]
    sources = adjacency.sources[rng.integers(adjacency.offsets[first], adjacency.offsets[first + 1])]
    compatible = edges.list_types[rng.integers(edges.list_offsets[sources], edges.list_offsets[sources + 1])]
    negatives = np.where(rng.random(count) < 0.5, compatible, rng.integers(graph.edge_type_count, size=count))
    negatives = np.where(codes == negatives + 1, edge_types, negatives)  # An edge is not a path for itself.
    confidences, keys = table.compute_confidences(smoothing), negatives * shift + codes
    indices = np.searchsorted(table.keys[:-1], keys)
    pair_confidences = np.column_stack([confidences[rows], confidences[indices] * (table.keys[indices] == keys)])
    order = rng.permutation(count)
    edge_types = np.column_stack([edge_types, negatives]).astype(np.uint32)
    return PathSamples(paths[order], edge_types[order], pair_confidences[order])


def find_confidences(keys: Codes, confidences: Floats, search: PathSearch, codes: Codes, edge_types: Ids) -> Floats:
    """Return [edge types, paths]: P(r | p) by the sorted `keys` of a `PathTable`, or 0 if (r, p) has no key."""
    result, order = np.zeros((len(edge_types), len(codes)), np.float32), np.argsort(codes)
    _join_confidences(keys, confidences, search.base**MAX_LENGTH, edge_types, codes[order], order, result)
    return result


@kernel
def _join_confidences(
    keys: Codes, confidences: Floats, shift: int, edge_types: Ids, sorted_codes: Codes, columns: Codes, out: Floats
) -> None:
    """Merge the keys of each edge type with `sorted_codes`, which are distinct."""
    for row in range(len(edge_types)):
        first_key = edge_types[row] * shift
        index, path = bisect_left(keys, 0, len(keys), first_key), 0
        while index < len(keys) and path < len(sorted_codes):
            difference = keys[to_unsigned(index)] - first_key - sorted_codes[to_unsigned(path)]
            if difference == 0:
                out[row, columns[path]] = confidences[index]
            index, path = index + (difference <= 0), path + (difference >= 0)


def _sum_by_key(parts: list[KeyedSums]) -> KeyedSums:
    keys, values = (np.concatenate(part) for part in zip(*parts, strict=True))
    ids, firsts = factorize(keys)
    return keys[firsts], np.column_stack([np.bincount(ids, column).astype(np.float32) for column in values.T])


@jit_kernel()
def _match_facts(
    edge_types: Ids, neighbors: Ids, codes: Codes, paths: Ids, targets: Ids, reliabilities: Floats, shift: int
) -> tuple[Codes, NDArray[np.float32]]:
    """Join the path matches of one source with its edges by target. A fact is not a path for itself."""
    ends = np.empty(len(neighbors) + len(targets), np.int64)
    for index in range(len(ends)):
        ends[index] = neighbors[index] if index < len(neighbors) else targets[index - len(neighbors)]
    end_ids, _ = factorize(ends)
    last_edge, previous_edge = np.zeros(len(ends), np.int32), np.zeros(len(edge_types) + 1, np.int32)  # 1-based
    for edge in range(len(edge_types)):
        previous_edge[edge + 1], last_edge[end_ids[edge]] = last_edge[end_ids[edge]], edge + 1
    keys, values = np.empty(0, np.int64), np.empty((0, 2), np.float32)
    for is_filling in range(2):  # Count, then fill.
        count = 0
        for match in range(len(targets)):
            edge, code = last_edge[end_ids[len(edge_types) + match]], codes[paths[match]]
            while edge:
                if code != edge_types[edge - 1] + 1:
                    if is_filling:
                        keys[count] = edge_types[edge - 1] * shift + code
                        values[count, 0], values[count, 1] = 1, reliabilities[match]
                    count += 1
                edge = previous_edge[edge]
        if not is_filling:
            keys, values = np.empty(count, np.int64), np.empty((count, 2), np.float32)
    return keys, values
