"""Propagation from a query's source along edges of any type, which reaches what the bounded path rules miss.

Two steps give each entity a resource, as in the resource allocation index. The entities that share the most attributes
with the source are its *peers*. A third step from them gives their answers to the query, and their other links.
"""

from typing import NamedTuple, Self

import numpy as np

from abduce.graph.completer.features.constant_rules import sample_attributes, sample_evenly
from abduce.graph.data.store import Edges, Floats, Ids
from abduce.graph.paths.walks import get_edge_range, inline_kernel, kernel

PROPAGATION_FEATURES = ("path resource", "path common", "path peer", "path peer votes", "path peer best", "path reach")
RESOURCE, _COMMON, PEER, VOTES, _BEST, REACH = range(len(PROPAGATION_FEATURES))
_STRONGEST = len(PROPAGATION_FEATURES)  # the largest term of PEER
_MAX_MEMBERS, _MAX_ANSWERS, _MAX_LINKS, _MAX_EXPANSIONS = 64, 32, 24, 2400  # sample sizes
MAX_PEERS = 24


class Propagation(NamedTuple):
    """The buffers of one query. Row 0 is zero, and represents the entities that were not reached."""

    rows: Ids  # [entities]
    reached: Ids  # the entity of each row; reached[0] counts them
    values: Floats  # [rows, PROPAGATION_FEATURES + 1]
    through: Ids  # [rows] the entity that gave the largest term of PEER

    @classmethod
    def allocate(cls, entity_count: int) -> Self:
        size = min(entity_count, 3 * _MAX_EXPANSIONS + MAX_PEERS * (_MAX_ANSWERS + _MAX_LINKS)) + 1
        values = np.zeros((size, _STRONGEST + 1), np.float32)
        return cls(np.zeros(entity_count, np.int32), np.zeros(size, np.int32), values, np.zeros(size, np.int32))


@inline_kernel
def _get_row(state: Propagation, entity: int) -> int:
    if state.rows[entity] == 0:
        row = state.reached[0] + 1
        state.reached[0], state.reached[row], state.rows[entity] = row, entity, row
        state.through[row] = -1
        for column in range(_STRONGEST + 1):
            state.values[row, column] = 0
    return state.rows[entity]


@kernel
def spread_resource(edges: Edges, source: int, attributes: Ids, state: Propagation) -> None:
    """Reset `state`, and take the first two steps."""
    for entity in state.reached[1 : state.reached[0] + 1]:
        state.rows[entity] = 0
    state.reached[0], count = 0, sample_attributes(edges, source, attributes)
    limit, values = min(_MAX_EXPANSIONS // max(2 * count, 1), _MAX_MEMBERS), state.values
    for edge in attributes[:count]:
        middle = edges.targets[edge]
        first, last = get_edge_range(edges, middle, edges.inverse[edges.edge_types[edge]])
        weight = np.float32(1 / np.sqrt(last - first))
        for index in range(min(last - first, limit)):
            row = _get_row(state, edges.targets[sample_evenly(first, last, limit, index)])
            values[row, PEER] += weight
            if weight > values[row, _STRONGEST]:
                values[row, _STRONGEST], state.through[row] = weight, middle
        first, last = edges.offsets[middle], edges.offsets[middle + 1]
        for index in range(min(last - first, limit)):
            row = _get_row(state, edges.targets[sample_evenly(first, last, limit, index)])
            values[row, RESOURCE] += np.float32(10 / (last - first))
            values[row, _COMMON] += 1


@kernel
def spread_from_peer(edges: Edges, row: int, edge_type: int, by_answers: bool, state: Propagation) -> None:
    """Take the third step from the entity of `row`. The share of its score that came through a target is excluded."""
    peer, values = state.reached[row], state.values
    first, last = (
        get_edge_range(edges, peer, edge_type) if by_answers else (edges.offsets[peer], edges.offsets[peer + 1])
    )
    degree, limit = edges.offsets[peer + 1] - edges.offsets[peer], _MAX_ANSWERS if by_answers else _MAX_LINKS
    for index in range(min(last - first, limit)):
        target = edges.targets[sample_evenly(first, last, limit, index)]
        is_circular, target_row = target == state.through[row], _get_row(state, target)
        if by_answers:
            similarity = 10 * (values[row, PEER] - is_circular * values[row, _STRONGEST]) / np.sqrt(degree)
            values[target_row, VOTES] += similarity * similarity
            values[target_row, _BEST] = max(values[target_row, _BEST], similarity)
        elif not is_circular:
            values[target_row, REACH] += 10 * values[row, RESOURCE] / degree
