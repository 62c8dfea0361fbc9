"""The kernels that generate a query's candidates and compute their rule and count features.

A stored fact is treated as missing: it is excluded from every count, although the embeddings were trained on it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.graph.completer.features import propagation
from abduce.graph.completer.features.constant_rules import ConstantCounts, apply_source_rules, apply_target_rules
from abduce.graph.completer.features.cooccurrence import STATISTICS, Cooccurrence, compute_type_fit, scatter_row
from abduce.graph.completer.features.propagation import MAX_PEERS, PROPAGATION_FEATURES, Propagation
from abduce.graph.data.store import Edges, Floats, Ids, Mask
from abduce.graph.paths import aggregation
from abduce.graph.paths.aggregation import BEST, LEARNED, SOURCE_BEST, TARGET_BEST, RuleScores, apply_path_rules
from abduce.graph.paths.rule_trie import RuleTrie, Walks
from abduce.graph.paths.walks import get_edge_range, inline_kernel, kernel

_BY_PRIOR, _BY_WEIGHT, _BY_CONFIDENCE, _BY_PROPAGATION = 48, 32, 32, 16  # candidates per generator
_KNOWN_PER_EXTRA, _MAX_EXTRA = 3, 1500
MAX_PER_GENERATOR = _BY_PRIOR + _MAX_EXTRA
_MARGIN_COLUMNS = (BEST, LEARNED, SOURCE_BEST, SOURCE_BEST + 1, TARGET_BEST, TARGET_BEST + 1)
_EXCLUDED = np.float32(-1e30)

# The first word of a name is the feature's family, by which evidence is ordered.
FEATURES = (
    *aggregation.AGGREGATE_NAMES,
    *(f"{aggregation.AGGREGATE_NAMES[column]} margin" for column in _MARGIN_COLUMNS),
    *("path log-softmax", "path rank"),
    *("popularity in-degree", "popularity degree", "popularity fit", "popularity mean fit", "popularity loop"),
    *("query answers", "query degree", "query reached"),
    *STATISTICS,
    *("vector score", "vector margin", "vector log-softmax", "vector rank", "vector known", "vector inverse"),
    *("vector inverse margin", "vector similarity", "vector answer best", "vector answer mean", "vector peer best"),
    *("vector peer votes", "vector answer margin", "vector peer margin"),
)
# Models of format version 4 have these further columns, and then those of attributes if their graph has any.
STRUCTURE_FEATURES = (
    *FEATURES,
    "query edge type",
    *PROPAGATION_FEATURES,
    "path peer votes margin",
    "path reach margin",
)
EDGE_TYPE, _PROPAGATION = len(FEATURES), len(FEATURES) + 1
_PROPAGATION_COUNT = len(PROPAGATION_FEATURES)
_SOFTMAX, _POPULARITY, _FIT = map(FEATURES.index, ("path log-softmax", "popularity in-degree", "popularity fit"))
_QUERY, _TYPE, VECTOR = map(FEATURES.index, ("query answers", STATISTICS[0], "vector score"))
QUERY_FEATURES = ("answers", "degree", "fit", "mean fit", "best", "learned", "reached", *STATISTICS)


class Workspace(NamedTuple):
    """The preallocated buffers of one thread."""

    walks: Walks
    scores: RuleScores
    counts: ConstantCounts
    propagation: Propagation
    is_known: Mask  # [entities] false between queries
    rows: Ids  # [entities] 1 + the entity's candidate row; zero between queries
    buffer: Floats  # [entities + 1]
    heap: Ids
    probabilities: Floats  # [edge types] zero between queries


class Candidates(NamedTuple):
    """Query q has the rows starts[q]:starts[q + 1]: first proposed_counts[q] generated ones, then requested ones."""

    starts: NDArray[np.int64]
    proposed_counts: Ids
    targets: Ids
    features: Floats  # [rows, features] The first columns are FEATURES.
    requested_rows: NDArray[np.int64]  # the row of each requested target
    constants: Ids  # [rows, 2, 3] the best rules with constants, as in `ConstantCounts.best`

    @property
    def queries(self) -> NDArray[np.int64]:
        """[rows] the query of each row."""
        return np.arange(len(self.proposed_counts)).repeat(np.diff(self.starts))

    @property
    def is_proposed(self) -> Mask:
        """[rows] whether each row was generated, and not only requested."""
        return np.arange(self.starts[-1]) < (self.starts[:-1] + self.proposed_counts).repeat(np.diff(self.starts))


def compute_candidate_limits(known_counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], int]:
    """Return the extra candidates per generator for each query, and an upper bound on the rows of the batch.

    A query with many stored answers tends to have many missing ones.
    """
    extra_counts = np.minimum(known_counts // _KNOWN_PER_EXTRA, _MAX_EXTRA)
    return extra_counts, int((_BY_PRIOR + _BY_WEIGHT + _BY_CONFIDENCE + _BY_PROPAGATION + 1 + 3 * extra_counts).sum())


@kernel
def select_top(values: Floats, limit: int, heap: Ids) -> int:
    """Write the indices of the `limit` largest values into `heap` in descending order, and return their count."""
    count, threshold = 0, _EXCLUDED
    for index in range(len(values)):
        if values[index] > threshold:
            slot = min(count, limit - 1)
            while slot and values[heap[slot - 1]] < values[index]:
                heap[slot] = heap[slot - 1]
                slot -= 1
            heap[slot], count = index, min(count + 1, limit)
            threshold = values[heap[limit - 1]] if count == limit else _EXCLUDED
    return count


@inline_kernel
def _add_candidate(workspace: Workspace, out: Candidates, entity: int, count: int) -> int:
    if workspace.rows[entity]:
        return count
    out.targets[count], workspace.rows[entity] = entity, count + 1
    return count + 1


@kernel
def _generate_candidates(prior: Floats, extra_count: int, workspace: Workspace, out: Candidates, count: int) -> int:
    """Add the top entities by prior, by rule confidence and by learned rule weight. Return the new row count."""
    scores, reached = workspace.scores, workspace.scores.reached[0]
    for entity in workspace.heap[: select_top(prior, _BY_PRIOR + extra_count, workspace.heap)]:
        count = _add_candidate(workspace, out, entity, count)
    for by_weight in range(2):
        for row in range(1, reached + 1):
            values, score = scores.values[row], _EXCLUDED
            if not workspace.is_known[scores.reached[row]]:
                constants = values[SOURCE_BEST] + values[TARGET_BEST] + 0.1 * values[SOURCE_BEST + 1]
                score = values[LEARNED] if by_weight else values[BEST] + constants
                score += 0.01 * prior[scores.reached[row]]
            workspace.buffer[row - 1] = score
        limit = extra_count + (_BY_WEIGHT if by_weight else _BY_CONFIDENCE)
        for row in workspace.heap[: select_top(workspace.buffer[:reached], limit, workspace.heap)]:
            count = _add_candidate(workspace, out, scores.reached[row + 1], count)
    return count


@kernel
def _propagate(edges: Edges, source: int, edge_type: int, workspace: Workspace, out: Candidates, count: int) -> int:
    """Propagate from `source`, and add the top entities as candidates. Return the new row count."""
    state, buffer, heap = workspace.propagation, workspace.buffer, workspace.heap
    propagation.spread_resource(edges, source, workspace.counts.attributes, state)
    reached = state.reached[0]
    for by_answers in range(2):
        for row in range(1, reached + 1):
            entity, score = (
                state.reached[row],
                state.values[row, propagation.PEER if by_answers else propagation.RESOURCE],
            )
            has_type = edges.type_bits[entity] >> np.uint64(edge_type & 63) & np.uint64(1)
            is_usable = score > 0 and entity != source and (has_type != 0 or not by_answers)
            buffer[row - 1] = (
                score / np.sqrt(edges.offsets[entity + 1] - edges.offsets[entity]) if is_usable else _EXCLUDED
            )
        for row in heap[: select_top(buffer[:reached], MAX_PEERS, heap)]:
            propagation.spread_from_peer(edges, row + 1, edge_type, by_answers == 1, state)
    inverse_bit = np.uint64(edges.inverse[edge_type] & 63)
    for row in range(1, state.reached[0] + 1):
        entity, values = state.reached[row], state.values[row]
        score = values[propagation.VOTES] + values[propagation.RESOURCE] + 0.1 * values[propagation.REACH]
        score *= 1.0 if edges.type_bits[entity] >> inverse_bit & np.uint64(1) else 0.1
        buffer[row - 1] = _EXCLUDED if workspace.is_known[entity] or entity == source else score
    for row in heap[: select_top(buffer[: state.reached[0]], _BY_PROPAGATION, heap)]:
        count = _add_candidate(workspace, out, state.reached[row + 1], count)
    return count


@kernel
def _write_propagation(state: Propagation, edge_type: int, targets: Ids, count: int, rows: Floats) -> None:
    for row, target in enumerate(targets):
        rows[row, EDGE_TYPE] = edge_type
        for column in range(_PROPAGATION_COUNT):
            rows[row, _PROPAGATION + column] = state.values[state.rows[target], column]
    write_margins(rows, count, _PROPAGATION + propagation.VOTES, _PROPAGATION + _PROPAGATION_COUNT)
    write_margins(rows, count, _PROPAGATION + propagation.REACH, _PROPAGATION + _PROPAGATION_COUNT + 1)


@kernel
def write_softmax_and_rank(rows: Floats, count: int, column: int, output: int, buffer: Floats) -> None:
    """Write the log softmax and the rank of `column`, among the generated rows, into `output` and the next column."""
    maximum, total = np.float32(-50), 1e-9
    for row in range(count):
        maximum, buffer[row] = max(maximum, rows[row, column]), rows[row, column]
    for row in range(count):
        total += np.exp(buffer[row] - maximum)
    for row in range(len(rows)):
        rank, value = np.int32(0), rows[row, column]
        for other in range(count):
            rank = np.int32(rank + (buffer[other] > value))
        rows[row, output], rows[row, output + 1] = value - maximum - np.log(total), rank


@kernel
def write_margins(rows: Floats, count: int, column: int, output: int) -> None:
    """Write the margin of each row's `column` over the best other generated row into `output`."""
    first = second = np.float32(-50)
    for row in range(count):
        first, second = max(first, rows[row, column]), max(second, min(first, rows[row, column]))
    for row in range(len(rows)):
        rows[row, output] = rows[row, column] - (second if row < count and rows[row, column] == first else first)


@kernel
def _write_features(
    edges: Edges,
    cooccurrence: Cooccurrence,
    source: int,
    edge_type: int,
    workspace: Workspace,
    targets: Ids,
    count: int,
    rows: Floats,
) -> None:
    first, last = get_edge_range(edges, source, edge_type)
    inverse, scores = edges.inverse[edge_type], workspace.scores
    scatter_row(cooccurrence, inverse, workspace.probabilities, 1.0)
    for row, target in enumerate(targets):
        is_known, values = np.int64(workspace.is_known[target]), scores.values[scores.rows[target]]
        for column in range(aggregation.AGGREGATE_COUNT):
            rows[row, column] = values[column]
        start, stop = get_edge_range(edges, target, inverse)
        rows[row, _POPULARITY] = stop - start - is_known
        rows[row, _POPULARITY + 1] = edges.offsets[target + 1] - edges.offsets[target] - is_known
        rows[row, _FIT], rows[row, _FIT + 1] = compute_type_fit(edges, target, workspace.probabilities)
        rows[row, _POPULARITY + 4] = target == source
        rows[row, _QUERY], rows[row, _QUERY + 2] = last - first - is_known, scores.reached[0]
        rows[row, _QUERY + 1] = edges.offsets[source + 1] - edges.offsets[source] - is_known
        for column in range(len(STATISTICS)):
            rows[row, _TYPE + column] = cooccurrence.statistics[edge_type, column]
    scatter_row(cooccurrence, inverse, workspace.probabilities, 0.0)
    for index in range(len(_MARGIN_COLUMNS)):
        write_margins(rows, count, _MARGIN_COLUMNS[index], aggregation.AGGREGATE_COUNT + index)
    write_softmax_and_rank(rows, count, np.int64(LEARNED), _SOFTMAX, workspace.buffer)


@kernel
def fill_candidates(
    edges: Edges,
    trie: RuleTrie,
    cooccurrence: Cooccurrence,
    sources: Ids,
    edge_types: Ids,
    priors: Floats,  # [queries, entities]; known answers are overwritten with _EXCLUDED
    extra_counts: NDArray[np.int64],  # [queries] see `compute_candidate_limits`
    proposals: Ids,  # [queries, any] further candidates, padded with -1
    requested_starts: NDArray[np.int64],
    requested: Ids,
    workspace: Workspace,
    out: Candidates,
) -> None:
    """Fill `out`, except for the features of embeddings and attributes."""
    has_propagation = out.features.shape[1] > EDGE_TYPE
    count, scores, constant_counts = 0, workspace.scores, workspace.counts
    for query in range(len(sources)):
        source, edge_type, start = np.int64(sources[query]), np.int64(edge_types[query]), count
        first, last = get_edge_range(edges, source, edge_type)
        for answer in edges.targets[first:last]:
            workspace.is_known[answer], priors[query, answer] = True, _EXCLUDED
        apply_path_rules(edges, trie, source, edge_type, workspace.walks, scores)
        apply_source_rules(edges, source, edge_type, constant_counts, scores)
        apply_target_rules(edges, source, edge_type, workspace.is_known, constant_counts, scores)
        count = _generate_candidates(priors[query], extra_counts[query], workspace, out, count)
        if has_propagation:
            count = _propagate(edges, source, edge_type, workspace, out, count)
        for entity in proposals[query]:
            if entity >= 0 and not workspace.is_known[entity]:
                count = _add_candidate(workspace, out, entity, count)
        if cooccurrence.statistics[edge_type, len(STATISTICS) - 1] and not workspace.is_known[source]:
            count = _add_candidate(workspace, out, source, count)
        out.proposed_counts[query] = count - start
        for entry in range(requested_starts[query], requested_starts[query + 1]):
            count = _add_candidate(workspace, out, requested[entry], count)
            out.requested_rows[entry] = workspace.rows[requested[entry]] - 1
        out.starts[query + 1], targets = count, out.targets[start:count]
        rows, proposed_count = out.features[start:count], np.int64(out.proposed_counts[query])
        _write_features(edges, cooccurrence, source, edge_type, workspace, targets, proposed_count, rows)
        if has_propagation:
            _write_propagation(workspace.propagation, edge_type, targets, proposed_count, rows)
        for index, target in enumerate(targets):
            workspace.rows[target] = 0
            for side in range(2):
                for part in range(3):
                    out.constants[start + index, side, part] = constant_counts.best[scores.rows[target], side, part]
        for answer in edges.targets[first:last]:
            workspace.is_known[answer] = False


@kernel
def fill_query_features(
    edges: Edges,
    trie: RuleTrie,
    cooccurrence: Cooccurrence,
    sources: Ids,
    edge_type: int,
    workspace: Workspace,
    rows: Floats,
) -> None:
    """Fill [sources, QUERY_FEATURES], the inexpensive features that predict whether a query has a missing answer."""
    scores = workspace.scores
    scatter_row(cooccurrence, edge_type, workspace.probabilities, 1.0)
    for row, source in enumerate(sources):
        first, last = get_edge_range(edges, source, edge_type)
        rows[row, 0], rows[row, 1] = last - first, edges.offsets[source + 1] - edges.offsets[source]
        rows[row, 2], rows[row, 3] = compute_type_fit(edges, source, workspace.probabilities)
        rows[row, 4:7] = 0
        for column in range(len(STATISTICS)):
            rows[row, 7 + column] = cooccurrence.statistics[edge_type, column]
        if first == last and rows[row, 2] < 0.02:  # Similar entities rarely have this edge type.
            continue
        apply_path_rules(edges, trie, np.int64(source), edge_type, workspace.walks, scores)
        for answer in edges.targets[first:last]:
            scores.values[scores.rows[answer]] = 0
        for index in range(1, scores.reached[0] + 1):
            rows[row, 4] = max(rows[row, 4], scores.values[index, BEST])
            rows[row, 5] = max(rows[row, 5], scores.values[index, LEARNED])
        rows[row, 6] = scores.reached[0]
    scatter_row(cooccurrence, edge_type, workspace.probabilities, 0.0)
