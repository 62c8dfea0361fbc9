"""The kernels that propose candidates from attributes, and compute the features of attribute vectors.

A source's *neighbors* are the entities that are nearest by attributes. Its *context* is those that it is linked to.
"""

from typing import NamedTuple

import numpy as np

from abduce.graph.completer.attributes.comparisons import VALUE_FEATURES
from abduce.graph.completer.attributes.lexical_features import (
    LEXICAL_FEATURES,
    add_lexical_scores,
    write_lexical_features,
)
from abduce.graph.completer.attributes.lexicon import Lexicon
from abduce.graph.completer.features.candidates import (
    STRUCTURE_FEATURES,
    Candidates,
    select_top,
    write_margins,
    write_softmax_and_rank,
)
from abduce.graph.completer.features.constant_rules import sample_evenly
from abduce.graph.completer.features.embedding_features import compare_neighbors
from abduce.graph.data.store import Edges, Floats, Ids
from abduce.graph.embeddings.distances import dot, vector_kernel
from abduce.graph.paths.walks import get_edge_range

_PROJECTION_NAMES = ["score", "inverse", "total", "cosine", "log-softmax", "rank", "score margin", "inverse margin"]
_PROJECTION_NAMES += ["total margin", "cosine margin", "homonym margin"]
_NEIGHBOR_NAMES = ["votes", "best", "votes margin", "position", "answer best", "answer mean", "peer best", "peer mean"]
_NEIGHBOR_NAMES += ["peer votes", "source context best", "source context mean", "target context best"]
_NEIGHBOR_NAMES += ["target context mean", "source coverage", "target coverage", "peer margin"]
_VECTOR_FEATURES = (
    *(f"projection {name}" for name in _PROJECTION_NAMES),
    *(f"neighbor {name}" for name in _NEIGHBOR_NAMES),
)
ATTRIBUTE_FEATURES = (
    *_VECTOR_FEATURES,
    *LEXICAL_FEATURES,
    "words score",
    "words log-softmax",
    "words rank",
    *VALUE_FEATURES,
)
ALL_FEATURES = (*STRUCTURE_FEATURES, *ATTRIBUTE_FEATURES)
SCORE, _SOFTMAX, _MARGINS, _HOMONYM = (
    ALL_FEATURES.index(f"projection {name}") for name in ("score", "log-softmax", "score margin", "homonym margin")
)
_VOTES, _ANSWER, _PEER, _CONTEXT, _COVERAGE, _PEER_MARGIN = (
    ALL_FEATURES.index(f"neighbor {name}")
    for name in ("votes", "answer best", "peer best", "source context best", "source coverage", "peer margin")
)
_LEXICAL, _WORDS, VALUES = map(ALL_FEATURES.index, (LEXICAL_FEATURES[0], "words score", VALUE_FEATURES[0]))
_BY_PROJECTION, _BY_WORDS, _BY_VOTES, _BY_COSINE = 32, 40, 16, 12  # candidates per generator
MAX_PROPOSALS = _BY_PROJECTION + _BY_WORDS + _BY_VOTES + _BY_COSINE
_MAX_ANSWERS, _MAX_PEERS, _MAX_CONTEXT, _MAX_VOTES, _MAX_COVERAGE = 8, 12, 5, 64, 12  # sample sizes
_WORD_WEIGHT = np.float32(5)  # of a lexical score, when it is added to a projection's
_INVERSE_TEMPERATURE = np.float32(6)


class Tables(NamedTuple):
    units: Floats
    neighbors: Ids
    lexicon: Lexicon
    cue_rates: Floats


class Buffers(NamedTuple):
    """`scores` and `marks` are zero between queries."""

    scores: Floats  # [2, entities]
    reached: Ids  # [entities + 1]
    values: Floats  # [entities + 1]
    heap: Ids
    marks: Ids  # [stems]

    @classmethod
    def allocate(cls, tables: Tables) -> "Buffers":
        count = len(tables.units)
        lists = np.empty(count + 1, np.int32), np.empty(count + 1, np.float32), np.empty(MAX_PROPOSALS, np.int32)
        return cls(np.zeros((2, count), np.float32), *lists, np.zeros(len(tables.lexicon.weights), np.int32))


@vector_kernel
def estimate_coverage(edges: Edges, neighbors: Ids, edge_type: int) -> float:
    """Return the fraction that have `edge_type`, of the first `neighbors` that have any fact."""
    count = total = 0
    for neighbor in neighbors[:_MAX_COVERAGE]:
        if neighbor >= 0 and edges.offsets[neighbor] < edges.offsets[neighbor + 1]:
            first, last = get_edge_range(edges, neighbor, edge_type)
            count, total = count + (first < last), total + 1
    return count / (total + 1)


@vector_kernel
def fill_coverages(edges: Edges, neighbors: Ids, sources: Ids, edge_types: Ids, out: Floats) -> None:
    for index, source in enumerate(sources):
        out[index] = estimate_coverage(edges, neighbors[source], edge_types[index])


@vector_kernel
def _collect_votes(edges: Edges, tables: Tables, source: int, edge_type: int, buffers: Buffers) -> int:
    """Score the answers of the source's neighbors: the weighted votes, and the best cosine. Return their count."""
    count, votes, best = 0, buffers.scores[0], buffers.scores[1]
    for neighbor in tables.neighbors[source]:
        first, last = get_edge_range(edges, max(neighbor, 0), edge_type)
        if neighbor < 0 or first == last:
            continue
        cosine = dot(tables.units[source], tables.units[neighbor])
        weight = 10 * np.exp(_INVERSE_TEMPERATURE * (cosine - np.float32(1)))
        for index in range(min(last - first, _MAX_VOTES)):
            target = edges.targets[sample_evenly(first, last, _MAX_VOTES, index)]
            buffers.reached[count] = target
            count += votes[target] == 0
            votes[target], best[target] = votes[target] + weight, max(best[target], cosine)
    return count


@vector_kernel
def _clear_scores(buffers: Buffers, count: int) -> None:
    for entity in buffers.reached[:count]:
        buffers.scores[0, entity] = buffers.scores[1, entity] = 0


@vector_kernel
def propose_candidates(
    edges: Edges, tables: Tables, sources: Ids, edge_types: Ids, priors: Floats, buffers: Buffers, out: Ids
) -> None:
    """Write candidates into the [queries, MAX_PROPOSALS] `out`, which holds -1. `priors` are projection scores."""
    for query in range(len(sources)):
        source, edge_type, prior, row = np.int64(sources[query]), np.int64(edge_types[query]), priors[query], out[query]
        first, last = get_edge_range(edges, source, edge_type)
        prior[source] = -np.inf
        for answer in edges.targets[first:last]:
            prior[answer] = -np.inf
        if tables.neighbors[source, 0] >= 0:
            select_top(prior, _BY_PROJECTION, row)
        for index in range(_BY_COSINE):
            row[_BY_PROJECTION + index] = tables.neighbors[source, index]
        for by_words in range(2):
            if by_words:
                count = add_lexical_scores(tables.lexicon, source, buffers.scores[0], buffers.reached)
            else:
                count = _collect_votes(edges, tables, source, edge_type, buffers)
            for index, entity in enumerate(buffers.reached[:count]):
                score = buffers.scores[0, entity]
                buffers.values[index] = prior[entity] + (_WORD_WEIGHT * score if by_words else 4 * np.log(score))
            start = _BY_PROJECTION + _BY_COSINE + by_words * _BY_VOTES
            for index in range(select_top(buffers.values[:count], _BY_WORDS if by_words else _BY_VOTES, buffers.heap)):
                row[start + index] = buffers.reached[buffers.heap[index]]
            _clear_scores(buffers, count)


@vector_kernel
def _compare_context(edges: Edges, entity: int, other: int, units: Floats) -> tuple[float, float]:
    """Return the maximum and the mean cosine of `other` to a sample of the entities that `entity` is linked to."""
    first, last = edges.offsets[entity], edges.offsets[entity + 1]
    best = total = np.float32(0)
    count, previous = 0, -1
    for index in range(min(last - first, _MAX_CONTEXT)):
        linked = edges.targets[sample_evenly(first, last, _MAX_CONTEXT, index)]
        if linked != other and linked != previous:
            cosine = dot(units[linked], units[other])
            best, total, count, previous = max(best, cosine), total + cosine, count + 1, linked
    return float(best), float(total) / max(count, 1)


@vector_kernel
def _write_vector_features(
    edges: Edges,
    tables: Tables,
    source: int,
    edge_type: int,
    queries: Floats,
    buffers: Buffers,
    targets: Ids,
    rows: Floats,
) -> None:
    units, inverse = tables.units, np.int64(edges.inverse[edge_type])
    count = _collect_votes(edges, tables, source, edge_type, buffers)
    coverage = estimate_coverage(edges, tables.neighbors[source], edge_type)
    for row in range(len(targets)):
        values, target = rows[row], np.int64(targets[row])
        values[SCORE], values[SCORE + 1] = dot(units[target], queries[0]), dot(units[target], queries[1])
        values[SCORE + 2], values[SCORE + 3] = (
            (values[SCORE] + values[SCORE + 1]) / 2,
            dot(units[target], units[source]),
        )
        values[_VOTES], values[_VOTES + 1] = buffers.scores[0, target], buffers.scores[1, target]
        for index, neighbor in enumerate(tables.neighbors[source]):
            values[_VOTES + 3] += (neighbor == target) * 4 / (1 + index)
        values[_ANSWER], values[_ANSWER + 1], _ = compare_neighbors(
            edges, source, edge_type, _MAX_ANSWERS, target, units
        )
        values[_PEER], values[_PEER + 1], votes = compare_neighbors(edges, target, inverse, _MAX_PEERS, source, units)
        values[_PEER + 2] = 100 * votes
        values[_CONTEXT], values[_CONTEXT + 1] = _compare_context(edges, source, target, units)
        values[_CONTEXT + 2], values[_CONTEXT + 3] = _compare_context(edges, target, source, units)
        values[_COVERAGE], values[_COVERAGE + 1] = coverage, estimate_coverage(edges, tables.neighbors[target], inverse)
    _clear_scores(buffers, count)


@vector_kernel
def add_attribute_features(
    edges: Edges, tables: Tables, sources: Ids, edge_types: Ids, queries: Floats, buffers: Buffers, out: Candidates
) -> None:
    """Add all but VALUE_FEATURES to the zero columns of `out`. `queries` is [queries, 2, dimension]."""
    lexicon = tables.lexicon
    for query in range(len(sources)):
        source, edge_type, start, stop = (
            np.int64(sources[query]),
            np.int64(edge_types[query]),
            out.starts[query],
            out.starts[query + 1],
        )
        rows, targets, count = out.features[start:stop], out.targets[start:stop], np.int64(out.proposed_counts[query])
        if tables.neighbors[source, 0] >= 0:
            _write_vector_features(edges, tables, source, edge_type, queries[query], buffers, targets, rows)
        write_lexical_features(lexicon, tables.cue_rates[edge_type], source, targets, buffers.marks, rows, _LEXICAL)
        for row, target in enumerate(targets):
            values, best = rows[row], rows[row, SCORE + 2] - 10
            shares = max(values[_LEXICAL + 2], values[_LEXICAL + 6]) + max(values[_LEXICAL + 12], values[_LEXICAL + 16])
            values[_WORDS] = values[SCORE + 2] + _WORD_WEIGHT * shares
            for other in range(count if lexicon.group_sizes[lexicon.name_groups[target]] > 1 else 0):
                if other != row and lexicon.name_groups[targets[other]] == lexicon.name_groups[target]:
                    best = max(best, rows[other, SCORE + 2])
            values[_HOMONYM] = values[SCORE + 2] - best
        write_softmax_and_rank(rows, count, SCORE + 2, _SOFTMAX, buffers.values)
        write_softmax_and_rank(rows, count, _WORDS, _WORDS + 1, buffers.values)
        for index in range(4):
            write_margins(rows, count, SCORE + index, _MARGINS + index)
        write_margins(rows, count, _VOTES, _VOTES + 2)
        write_margins(rows, count, _PEER, _PEER_MARGIN)
