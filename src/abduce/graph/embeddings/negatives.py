"""Negative sampling: each sampled fact is paired with a copy whose head, relation or tail is replaced at random."""

import numpy as np
from numpy.typing import NDArray

from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.embeddings.distances import compute_term, vector_kernel
from abduce.graph.paths.walks import kernel

TriplePairs = NDArray[np.uint32]  # [samples, 2, 3] the (source, edge type, target) of a fact and of its negative
_WINDOW = 32


def get_training_edges(graph: Graph, reciprocal: bool) -> Ids:
    """Return the (source, edge type, target) of each fact and, if `reciprocal`, of its inverse."""
    edges = np.column_stack([graph.edge_sources, graph.edges.edge_types, graph.edges.targets])
    return edges if reciprocal else edges[edges[:, 1] % 2 == 0]


def sample_pairs(graph: Graph, edges: Ids, reciprocal: bool, count: int, rng: np.random.Generator) -> TriplePairs:
    """Sample `count` of `edges` with replacement. A negative may be a stored fact, which `is_violation` checks."""
    pairs = np.empty((count, 2, 3), np.uint32)
    bits = rng.bit_generator.random_raw(count)
    _fill_pairs(edges, len(graph.entities), graph.edge_type_count, reciprocal, bits, pairs)
    return pairs


@vector_kernel
def select_hard_negatives(entities: Floats, relations: Floats, candidates: Ids, l1: bool, pairs: TriplePairs) -> None:
    """Change each negative that keeps its edge type to (h, r, t′), where t′ is the candidate nearest to h + r.

    `candidates` holds [samples, k] entities. In a reciprocal model, the inverse facts supply the corrupted heads.
    """
    for sample in range(len(pairs)):
        fact, negative = pairs[sample, 0], pairs[sample, 1]
        if fact[1] != negative[1]:
            continue
        head, relation, min_distance = entities[fact[0]], relations[fact[1]], np.float32(np.inf)
        negative[0] = fact[0]
        for candidate in candidates[sample]:
            tail, distance = entities[candidate], np.float32(0)
            for k in range(len(head)):
                distance += compute_term(head[k] + relation[k] - tail[k], l1)
            if distance < min_distance:
                min_distance, negative[2] = distance, candidate


@kernel
def _fill_pairs(
    edges: Ids, entity_count: int, type_count: int, reciprocal: bool, bits: np.ndarray, out: TriplePairs
) -> None:
    for sample in range(len(out)):
        # Each choice scales 32 random bits to its range; the bits left over by the second make the third.
        high, low = np.int64(bits[sample] >> np.uint64(32)), np.int64(bits[sample] & np.uint64(0xFFFFFFFF))
        edge, part, rest = (high * len(edges)) >> 32, (low * 3) >> 32, (low * 3) & 0xFFFFFFFF
        for column in range(3):
            out[sample, 0, column] = out[sample, 1, column] = edges[edge, column]
        edge_type = (rest * type_count) >> 32
        if part == 1 and high & 1:  # Edges are sorted by source, so a nearby edge usually has a compatible type.
            nearby = int(edge + ((rest * 2 * _WINDOW) >> 32) - _WINDOW)
            edge_type = np.int64(edges[min(max(nearby, 0), len(edges) - 1), 1])
        edge_type = edge_type if reciprocal else edge_type & ~1
        out[sample, 1, part] = edge_type if part == 1 else (rest * entity_count) >> 32
