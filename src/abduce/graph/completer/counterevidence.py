"""What the statistics of the graph say against a fact."""

from weakref import WeakKeyDictionary

import numpy as np

from abduce.core.answers import Evidence
from abduce.graph.completer.attributes.evidence import build_value_evidence
from abduce.graph.completer.attributes.model import AttributeModel
from abduce.graph.completer.features.context import ANSWERS, CONTINUATION, LINKS, extract_context_features
from abduce.graph.completer.probabilities.estimators import TruthEstimator
from abduce.graph.data.store import Graph, Ids
from abduce.graph.evidence import format_atom, format_path

_MAX_CONTINUATION, _MIN_SOURCES = 0.45, 5  # If more sources have a further answer, a cardinality is not reported.
_MAX_MISSING_FRACTION = 0.02
_MAX_LISTED_ANSWERS = 3
_MIN_NEIGHBORS, _MAX_NEIGHBORS = 3, 5
# Two relations are exclusive if many pairs would have both by chance, and only a small share of that number has.
_MIN_EXPECTED_PAIRS, _MAX_OBSERVED_SHARE = 5, 0.2
_PAIR_COUNTS = WeakKeyDictionary[Graph, dict[tuple[int, int], tuple[int, float]]]()


def build_counterevidence(graph: Graph, estimator: TruthEstimator, facts: Ids, directions: Ids) -> list[list[Evidence]]:
    """Return the items against each fact, strongest first. `directions` is the query edge type of each relation."""
    sources, edge_types, targets = graph.to_edges(facts, directions[facts[:, 1]])
    results: list[list[tuple[float, Evidence]]] = [[] for _ in facts]
    for columns in (sources, edge_types, targets), (targets, graph.inverse[edge_types], sources):
        features, exclusions = extract_context_features(graph, *columns)
        edges, counts = np.column_stack(columns).tolist(), features[:, ANSWERS].astype(np.int64)
        at_least, more = (graph.count_sources(columns[1], counts + extra) for extra in (0, 1))
        is_limited = np.where(counts <= _MAX_LISTED_ANSWERS, features[:, CONTINUATION] < _MAX_CONTINUATION, more == 0)
        for row in np.flatnonzero(is_limited & (at_least >= _MIN_SOURCES)):
            item = _build_cardinality(graph, edges[row], int(at_least[row]), int(more[row]))
            results[row].append((features[row, CONTINUATION], item))
        for row in np.flatnonzero(exclusions >= 0):
            results[row] += [(0.1, item) for item in _build_exclusion(graph, edges[row], int(exclusions[row]))]
    for row in np.flatnonzero(features[:, LINKS]):
        results[row] += [(0.05, item) for item in _build_exclusive_link(graph, facts[row])]
    has_facts = graph.degrees[facts[:, ::2]].all(axis=1)  # The estimate does not cover an entity without facts.
    for row in np.flatnonzero(~graph.has_facts(facts) & has_facts):
        fraction = estimator.get_missing_fraction(facts[row, 1])
        if fraction is not None and fraction < _MAX_MISSING_FRACTION:
            relation = graph.relations.get_label(facts[row, 1])
            text = f"against: {relation} appears to be complete; an estimated {fraction:.1%} of its facts are missing"
            results[row].append((1, Evidence("completeness", text, {"against": True, "missing_fraction": fraction})))
    return [[item for _, item in sorted(items, key=lambda entry: entry[0])] for items in results]


def build_attribute_counterevidence(model: AttributeModel, source: int, edge_type: int, target: int) -> list[Evidence]:
    """Return the comparison of values that is against an edge, and the answer of the entities like its source."""
    graph, neighbors = model.graph, model.vectors.neighbors[source]
    items = build_value_evidence(model, graph.to_facts(*np.array([[source], [edge_type], [target]]))[0], against=True)
    neighbors = neighbors[(neighbors >= 0) & (neighbors != target)]
    neighbors = neighbors[graph.count_targets(neighbors, np.full_like(neighbors, edge_type)) > 0][:_MAX_NEIGHBORS]
    if len(neighbors) < _MIN_NEIGHBORS or graph.has_edge(neighbors, edge_type, target).any():
        return items
    rows, answers = graph.get_targets(neighbors, np.full_like(neighbors, edge_type))
    values, counts = np.unique(answers[~graph.has_edge(source, edge_type, answers)], return_counts=True)
    if 2 * counts.max(initial=0) <= len(neighbors):
        return items
    rival, get_label = int(values[counts.argmax()]), graph.entities.get_label
    holders = neighbors[rows[answers == rival]].tolist()
    text = f"against: of the {len(neighbors)} entities most like {get_label(source)} by their attributes, none has "
    text += f"{format_atom(graph, 'X', edge_type, get_label(target))}, and {len(holders)} have "
    text += f"{format_atom(graph, 'X', edge_type, get_label(rival))}: {', '.join(map(get_label, holders))}"
    facts = [graph.decode_edge(holder, edge_type, rival) for holder in holders]
    details = {"against": True, "facts": facts, "held": 0, "cases": len(neighbors)}
    return [*items, Evidence("similar_entities", text, details)]


def _build_cardinality(graph: Graph, edge: list[int], at_least: int, more: int) -> Evidence:
    (source, edge_type, target), get_label = edge, graph.entities.get_label
    (start,), (size,) = graph.find_edge_ranges(np.array([source]), np.array([edge_type]))
    answers = [answer for answer in graph.edges.targets[start : start + size].tolist() if answer != target]
    listed, role = answers[:_MAX_LISTED_ANSWERS], "tail" if edge_type % 2 else "head"
    names = ", ".join(map(get_label, listed)) + ", ..." * (len(answers) > len(listed))
    relation = graph.relations.get_label(edge_type // 2)
    text = f"against: {get_label(source)} is already the {role} of {len(answers):,} {relation} fact(s) ({names}); "
    text += f"{more:,} of the {at_least:,} {role}s with at least as many have more"
    facts = [graph.decode_edge(source, edge_type, answer) for answer in listed]
    return Evidence("cardinality", text, {"against": True, "facts": facts, "held": more, "cases": at_least})


def _build_exclusive_link(graph: Graph, fact: Ids) -> list[Evidence]:
    """Return another relation from the head to the tail of `fact`, if it excludes the relation of `fact`."""
    head, relation, tail = fact.tolist()
    is_linked = graph.has_edge(head, 2 * np.arange(len(graph.relations)), tail)
    for other in np.flatnonzero(is_linked).tolist():
        (held, expected), cases = _count_common_pairs(graph, other, relation), int(graph.relation_sizes[other])
        if other != relation and expected >= _MIN_EXPECTED_PAIRS and held <= _MAX_OBSERVED_SHARE * expected:
            names = graph.relations.get_label(other), graph.relations.get_label(relation)
            text = (
                f"against: {format_path(graph, [head, tail], [2 * other])}, and {held:,} of the {cases:,} pairs with "
            )
            text += f"{names[0]} have {names[1]} too, where chance would give {expected:,.0f}"
            details = {"facts": [graph.decode_edge(head, 2 * other, tail)], "held": held, "cases": cases}
            return [Evidence("exclusive_relation", text, {"against": True, **details, "expected": expected})]
    return []


def _count_common_pairs(graph: Graph, relation: int, other: int) -> tuple[int, float]:
    """Return the number of pairs of `relation` that have `other` too, and its expectation given their degrees."""
    counts = _PAIR_COUNTS.setdefault(graph, {})
    if (relation, other) not in counts:
        heads, _, tails = graph.facts[graph.facts[:, 1] == relation].T
        edge_types = np.full(len(heads), 2 * other, np.int32)
        products = graph.count_targets(heads, edge_types) * graph.count_targets(tails, graph.inverse[edge_types])
        edge_count = graph.adjacency.get_sources(2 * other)[1].sum()
        expected = float(np.minimum(products / max(edge_count, 1), 1).sum())
        counts[relation, other] = int(graph.has_edge(heads, edge_types, tails).sum()), expected
    return counts[relation, other]


def _build_exclusion(graph: Graph, edge: list[int], attribute: int) -> list[Evidence]:
    """Return nothing unless the exclusion, which was found in a sample, holds for every peer."""
    (source, edge_type, target), get_label = edge, graph.entities.get_label
    body_type, constant = int(graph.edges.edge_types[attribute]), int(graph.edges.targets[attribute])
    (start,), (size,) = graph.find_edge_ranges(np.array([constant]), graph.inverse[[body_type]])
    peers = graph.edges.targets[start : start + size]
    if graph.has_edge(peers[peers != source], edge_type, target).any():
        return []
    body, head = (
        format_atom(graph, "X", body_type, get_label(constant)),
        format_atom(graph, "X", edge_type, get_label(target)),
    )
    text = f"against: {body} holds for X = {get_label(source)}, and none of the {size - 1:,} other such X has {head}"
    details = {
        "against": True,
        "facts": [graph.decode_edge(source, body_type, constant)],
        "held": 0,
        "cases": int(size) - 1,
    }
    return [Evidence("exclusion", text, details)]
