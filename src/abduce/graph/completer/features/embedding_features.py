"""Embedding features: a candidate's ComplEx scores, and the similarity of its neighbors to the query's."""

import numpy as np

from abduce.graph.completer.features.candidates import VECTOR, Candidates, write_margins, write_softmax_and_rank
from abduce.graph.completer.features.constant_rules import sample_evenly
from abduce.graph.data.store import Edges, Floats, Ids
from abduce.graph.embeddings.distances import dot, vector_kernel
from abduce.graph.paths.walks import get_edge_range

_SCORE, _MARGIN, _SOFTMAX, _RANK, _KNOWN, _INVERSE, _INVERSE_MARGIN, _SIMILARITY = range(VECTOR, VECTOR + 8)
_ANSWER_BEST, _ANSWER_MEAN, _PEER_BEST, _PEER_VOTES, _ANSWER_MARGIN, _PEER_MARGIN = range(VECTOR + 8, VECTOR + 14)
_MAX_ANSWERS, _MAX_PEERS = 12, 16  # sample sizes
_MARGINS = (_SCORE, _MARGIN), (_INVERSE, _INVERSE_MARGIN), (_ANSWER_BEST, _ANSWER_MARGIN), (_PEER_BEST, _PEER_MARGIN)
_INVERSE_TEMPERATURE = np.float32(8)


@vector_kernel
def compare_neighbors(
    edges: Edges, entity: int, edge_type: int, limit: int, other: int, units: Floats
) -> tuple[float, float, float]:
    """Return the maximum, the mean and a kernel-weighted count of the cosines of `other` to `entity`'s neighbors."""
    first, last = get_edge_range(edges, entity, edge_type)
    best = total = votes = np.float32(0)
    count = 0
    for index in range(min(last - first, limit)):
        neighbor = edges.targets[sample_evenly(first, last, limit, index)]
        if neighbor != other:
            cosine = dot(units[neighbor], units[other])
            best, total, count = max(best, cosine), total + cosine, count + 1
            votes += np.exp(_INVERSE_TEMPERATURE * (cosine - np.float32(1)))
    return float(best), float(total) / max(count, 1), float(votes) * max((last - first) / limit, 1)


@vector_kernel
def add_embedding_features(
    edges: Edges,
    sources: Ids,
    edge_types: Ids,
    queries: Floats,
    known_means: Floats,
    units: Floats,
    norms: Floats,
    buffer: Floats,
    out: Candidates,
) -> None:
    """`queries` is [2, queries, dimension]: the vectors that score a candidate by the edge type and by its inverse.

    A zero embedding, which a new entity has, gives zero features.
    """
    for query, source in enumerate(sources):
        start, stop, edge_type = out.starts[query], out.starts[query + 1], edge_types[query]
        rows, proposed_count = out.features[start:stop], np.int64(out.proposed_counts[query])
        for row, target in enumerate(out.targets[start:stop]):
            values, unit = rows[row], units[target]
            values[_SCORE] = norms[target] * dot(unit, queries[0, query])
            values[_INVERSE] = norms[target] * dot(unit, queries[1, query])
            values[_KNOWN], values[_SIMILARITY] = values[_SCORE] - known_means[query], dot(unit, units[source])
            answers = compare_neighbors(edges, source, edge_type, _MAX_ANSWERS, target, units)
            peers = compare_neighbors(edges, target, edges.inverse[edge_type], _MAX_PEERS, source, units)
            values[_ANSWER_BEST], values[_ANSWER_MEAN], _ = answers
            values[_PEER_BEST], _, values[_PEER_VOTES] = peers
        write_softmax_and_rank(rows, proposed_count, _SCORE, _SOFTMAX, buffer)
        for column, output in _MARGINS:
            write_margins(rows, proposed_count, column, output)
        for row in range(len(rows)):
            if rows[row, _SCORE] == 0:
                rows[row, VECTOR : _PEER_MARGIN + 1] = 0
