"""The auditor's features from node attributes: whether entities that resemble the source have the same target.

They leave out the learned projection, which was trained on the fact, as the embeddings were.
"""

import numpy as np

from abduce.graph.completer.attributes.lexicon import Lexicon
from abduce.graph.completer.attributes.model import AttributeModel
from abduce.graph.completer.features.constant_rules import sample_evenly
from abduce.graph.data.store import Edges, Floats, Ids
from abduce.graph.embeddings.distances import dot
from abduce.graph.paths.walks import get_edge_range, has_edge, kernel

# *Holders* are the other entities that have the edge. *Neighbors* are the nearest entities by their attributes.
EDGE_FEATURES = (
    "cosine",  # of the source and the target
    "name in name",  # the share of the target's name that the source's name has, weighted by rarity
    "name in text",
    "holder cosine maximum",
    "holder cosine mean",
    "holder name share",  # the highest share of the source's name that a holder's name has
    "vote share",  # the share of the neighbors with the edge type that have the target, weighted by cosine
    "rival vote share",  # the highest of another target
    "vote total",
    "rival cosine",  # of the nearest neighbor that has the edge type, but not the target
)
_MAX_HOLDERS, _MAX_VOTES = 24, 8
_INVERSE_TEMPERATURE = 6


def extract_attribute_features(model: AttributeModel, sources: Ids, edge_types: Ids, targets: Ids) -> Floats:
    """Return the EDGE_FEATURES of both directions of each edge, then the comparisons of its values."""
    graph, parts, votes = model.graph, [], np.zeros(len(model.graph.entities), np.float32)
    for edges in (sources, edge_types, targets), (targets, graph.inverse[edge_types], sources):
        parts.append(np.zeros((len(sources), len(EDGE_FEATURES)), np.float32))
        tables, columns = (model.vectors.units, model.vectors.neighbors), np.array(edges, np.int64)
        _fill_features(graph.edges, model.lexicon, *tables, columns, votes, parts[-1])
    values = model.extract_value_features(sources, edge_types, targets)
    return np.hstack([*parts, values, model.extract_value_features(*edges)[:, -1:]])


@kernel
def _measure_word_share(lexicon: Lexicon, text: int, other_text: int) -> float:
    """Return the weighted share of the words of field `text` that field `other_text` has, or -1 if it has none."""
    shared = total = 0.0
    others = lexicon.tokens[lexicon.offsets[other_text] : lexicon.offsets[other_text + 1]]
    for token in lexicon.tokens[lexicon.offsets[text] : lexicon.offsets[text + 1]]:
        total += lexicon.weights[token]
        for other in others:
            if other == token:
                shared += lexicon.weights[token]
                break
    return shared / total if total else -1.0


@kernel
def _count_votes(
    edges: Edges, units: Floats, neighbors: Ids, source: int, edge_type: int, target: int, votes: Floats
) -> tuple[float, float, float, float]:
    """Return the last four EDGE_FEATURES. `votes` is zero before and after."""
    support = rival = total = rival_cosine = 0.0
    for neighbor in neighbors:
        first, last = get_edge_range(edges, max(neighbor, 0), edge_type)
        if neighbor < 0 or neighbor == target or first == last:
            continue
        cosine = dot(units[source], units[neighbor])
        weight, has_target = np.exp(_INVERSE_TEMPERATURE * (cosine - 1)), has_edge(edges, neighbor, edge_type, target)
        support, total = support + weight * has_target, total + weight
        rival_cosine = rival_cosine if has_target else max(rival_cosine, cosine)
        for answer in edges.targets[first : min(last, first + _MAX_VOTES)]:
            votes[answer] += weight
            rival = rival if answer == target else max(rival, votes[answer])
    for neighbor in neighbors:
        first, last = get_edge_range(edges, max(neighbor, 0), edge_type)
        for answer in edges.targets[first : min(last, first + _MAX_VOTES)]:
            votes[answer] = 0
    return support / (total + 0.02), rival / (total + 0.02), total, rival_cosine


@kernel
def _fill_features(
    edges: Edges, lexicon: Lexicon, units: Floats, neighbors: Ids, columns: np.ndarray, votes: Floats, rows: Floats
) -> None:
    for index in range(len(rows)):
        source, edge_type, target, row = columns[0, index], columns[1, index], columns[2, index], rows[index]
        row[0] = dot(units[source], units[target])
        row[1] = _measure_word_share(lexicon, 2 * target, 2 * source)
        row[2] = _measure_word_share(lexicon, 2 * target, 2 * source + 1)
        first, last = get_edge_range(edges, target, edges.inverse[edge_type])
        best, total, name_share, count = -1.0, 0.0, -1.0, 0
        for sample in range(min(last - first, _MAX_HOLDERS)):
            holder = np.int64(edges.targets[sample_evenly(first, last, _MAX_HOLDERS, sample)])
            if holder != source:
                cosine = dot(units[source], units[holder])
                best, total, count = max(best, cosine), total + cosine, count + 1
                name_share = max(name_share, _measure_word_share(lexicon, 2 * source, 2 * holder))
        row[3], row[4], row[5] = best, total / count if count else -1.0, name_share
        row[6], row[7], row[8], row[9] = _count_votes(edges, units, neighbors[source], source, edge_type, target, votes)
