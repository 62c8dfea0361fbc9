"""Rules with constants. They are counted at query time, so none is stored and added facts take effect immediately.

    source rule    r(X, c) <- s(X, d)      entities that share the source's attribute (s, d) have the answer c
    target rule    r(c, Y) <- s(Y, d)      the source's known answers share the attribute (s, d) with Y

Long adjacency lists are sampled at even intervals, which bounds the cost of a query even in a graph with hubs.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from abduce.core.answers import Evidence
from abduce.graph.data.store import Edges, Graph, Ids, Mask
from abduce.graph.evidence import format_atom
from abduce.graph.paths.aggregation import SOURCE_BEST, TARGET_BEST, RuleScores, get_or_add_row
from abduce.graph.paths.counting import RuleCount
from abduce.graph.paths.rule_trie import SMOOTHING
from abduce.graph.paths.walks import find_list, get_edge_range, has_edge, inline_kernel, kernel

MAX_ATTRIBUTES, _MAX_PEERS, _MAX_ANSWERS = 48, 32, 24  # sample sizes: per entity, per attribute, per entity
_MAX_REACHED = 12_000  # entities that target rules reach in one query
_MIN_CONFIDENCE = 0.03
_MAX_COUNTED = 10_000  # cases of a rule in evidence


class ConstantCounts(NamedTuple):
    """The buffers of one query. `by_entity` and `by_list` are zero between queries."""

    by_entity: Ids
    by_list: Ids
    touched: Ids
    attributes: Ids  # [MAX_ATTRIBUTES] edge indices
    best: Ids  # [score rows, 2, 3] for the best source and target rule: (edge or list index, support, body support)

    @classmethod
    def allocate(cls, graph: Graph) -> Self:
        by_entity, by_list = (np.zeros(size, np.int32) for size in (len(graph.entities), len(graph.edges.list_types)))
        shapes = _MAX_ANSWERS * max(_MAX_PEERS, MAX_ATTRIBUTES), MAX_ATTRIBUTES, (len(graph.entities) + 1, 2, 3)
        return cls(by_entity, by_list, *(np.empty(shape, np.int32) for shape in shapes))


@inline_kernel
def sample_evenly(first: int, last: int, limit: int, index: int) -> int:
    """Return sample number `index` of at most `limit` evenly spaced indices in first:last."""
    return first + (index if last - first <= limit else index * (last - first) // limit)


@kernel
def sample_attributes(edges: Edges, entity: int, attributes: Ids) -> int:
    """Sample edges of `entity` into `attributes`, equally many from each adjacency list, and return their count."""
    first, last, count = edges.list_offsets[entity], edges.list_offsets[entity + 1], 0
    list_count = min(last - first, MAX_ATTRIBUTES)
    for i in range(list_count):
        list_index = sample_evenly(first, last, list_count, i)
        start, stop = edges.list_starts[list_index], edges.list_starts[list_index + 1]
        limit = min(stop - start, (MAX_ATTRIBUTES - count) // (list_count - i))
        for edge in range(limit):
            attributes[count] = sample_evenly(start, stop, limit, edge)
            count += 1
    return count


@inline_kernel
def _record_rule(
    scores: RuleScores, counts: ConstantCounts, target: int, side: int, attribute: int, support: int, body_support: int
) -> None:
    row, column = get_or_add_row(scores, target), TARGET_BEST if side else SOURCE_BEST
    confidence = np.float32(support) / np.float32(body_support + SMOOTHING)
    scores.values[row, column + 1] += confidence * confidence
    if confidence > scores.values[row, column]:
        scores.values[row, column] = confidence
        best = counts.best[row, side]
        best[0], best[1], best[2] = attribute, support, body_support


@kernel
def apply_source_rules(edges: Edges, source: int, edge_type: int, counts: ConstantCounts, scores: RuleScores) -> None:
    for edge in counts.attributes[: sample_attributes(edges, source, counts.attributes)]:
        first, last = get_edge_range(edges, edges.targets[edge], edges.inverse[edges.edge_types[edge]])
        body_support = touched_count = 0
        for i in range(min(last - first, _MAX_PEERS)):
            peer = edges.targets[sample_evenly(first, last, _MAX_PEERS, i)]
            start, stop = get_edge_range(edges, peer, edge_type)
            if peer != source and start < stop:
                body_support += 1
                for j in range(min(stop - start, _MAX_ANSWERS)):
                    target = edges.targets[sample_evenly(start, stop, _MAX_ANSWERS, j)]
                    counts.touched[touched_count] = target
                    touched_count += counts.by_entity[target] == 0
                    counts.by_entity[target] += 1
        for target in counts.touched[:touched_count]:
            support, counts.by_entity[target] = counts.by_entity[target], 0
            circular = target == edges.targets[edge] and edges.edge_types[edge] == edge_type
            if (support > 1 or body_support < 4) and not circular:
                _record_rule(scores, counts, target, 0, edge, support, body_support)


@kernel
def apply_target_rules(
    edges: Edges, source: int, edge_type: int, is_known: Mask, counts: ConstantCounts, scores: RuleScores
) -> None:
    """An answer that `is_known` is excluded from its own support."""
    first, last = get_edge_range(edges, source, edge_type)
    touched_count = 0
    for index in range(min(last - first, _MAX_ANSWERS)):
        answer = edges.targets[sample_evenly(first, last, _MAX_ANSWERS, index)]
        for edge in counts.attributes[: sample_attributes(edges, answer, counts.attributes)]:
            inverse = edges.inverse[edges.edge_types[edge]]
            if edges.targets[edge] != source or inverse != edge_type:
                list_index = find_list(edges, np.int64(edges.targets[edge]), np.int64(inverse))
                counts.touched[touched_count] = list_index
                touched_count += counts.by_list[list_index] == 0
                counts.by_list[list_index] += 1
    budget, scale = _MAX_REACHED, max((last - first) / _MAX_ANSWERS, 1.0)
    for list_index in counts.touched[:touched_count]:
        count, counts.by_list[list_index] = counts.by_list[list_index], 0
        members = edges.targets[edges.list_starts[list_index] : edges.list_starts[list_index + 1]]
        support = 1 + (count - 1) * scale
        if support < _MIN_CONFIDENCE * (len(members) + SMOOTHING) or len(members) > budget:
            continue
        budget -= len(members)
        for target in members:
            if count > is_known[target]:
                other_support = min(int(1 + (count - is_known[target] - 1) * scale), len(members) - 1)
                _record_rule(scores, counts, target, 1, list_index, other_support, len(members) - 1)


@kernel
def _count_cases(
    edges: Edges, constant: int, body_type: int, source: int, edge_type: int, target: int, side: int
) -> tuple[int, int, bool]:
    """Return the fields of the `RuleCount` of a rule with constants."""
    first, last = get_edge_range(edges, constant, edges.inverse[body_type])
    held = count = 0
    for index in range(first, last, (last - first) // _MAX_COUNTED + 1):
        case = np.int64(edges.targets[index])
        held += has_edge(edges, source, edge_type, case) if side else has_edge(edges, case, edge_type, target)
        count += 1
    return held, count, count < last - first


def build_constant_evidence(graph: Graph, source: int, edge_type: int, target: int, side: int, best: Ids) -> Evidence:
    """Return the best source rule (side 0) or target rule (side 1) of an answer, with the fact that fires it."""
    edges, get_label, (attribute, support, body_support) = graph.edges, graph.entities.get_label, best.tolist()
    if side:
        entity, body_type = target, int(graph.inverse[edges.list_types[attribute]])
        constant = int(np.searchsorted(edges.list_offsets, attribute, "right")) - 1
    else:
        entity, body_type, constant = source, int(edges.edge_types[attribute]), int(edges.targets[attribute])
    head_source, head_target = (get_label(source), "X") if side else ("X", get_label(target))
    head = format_atom(graph, head_source, edge_type, head_target)
    rule = f"{head} <- {format_atom(graph, 'X', body_type, get_label(constant))}"
    details: dict[str, Any] = {"rule": rule, "facts": [graph.decode_edge(entity, body_type, constant)]}
    # The cases are all entities that satisfy the body, whether or not they have the head's relation.
    count = RuleCount(*_count_cases(edges, constant, body_type, source, edge_type, target, side))
    details |= {"confidence": support / (body_support + SMOOTHING), **count.to_details()}
    return Evidence("constant", f"{rule}, for X = {get_label(entity)}  ({count.describe()})", details)
