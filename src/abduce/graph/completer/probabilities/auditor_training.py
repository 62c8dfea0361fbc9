"""Training of the auditor, on copies of the graph in which a few facts are corrupted."""

import math
from typing import Any

import numpy as np

from abduce.core.models.reranker import Reranker, train_reranker
from abduce.core.parallel.jobs import thread_map
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.probabilities.auditors import PREFIXES, TreeAuditor, extract_audit_features, get_partitions
from abduce.graph.data.store import Floats, Graph, Ids, Mask

_CORRUPTED_COUNT, _MAX_ROUNDS = 5000, 80  # at effort 1
_CORRUPTED_FRACTION = 0.03  # of the facts, in one round
_STORED_PER_CORRUPTED = 3
# An unusual value is more suspect if it excludes the usual one than if it is one of many.
_FIXED_CARDINALITY_WEIGHT = 5
_EXTRA_FACTS = 30  # A relation is corrupted as if it had so many more facts, so that a rare one gets examples too.
_VALUE_SIDE_PROBABILITY = 0.85  # of corrupting the target in the direction that has fewer answers
_REPLACED_PROBABILITY = 0.6  # Otherwise the original fact stays, and the corrupted one is a further value.
_DONOR_PROBABILITIES = 0.35, 0.35, 0.25, 0.05  # see `_sample_targets`
_TREE_OPTIONS: dict[str, Any] = {"trees": 80, "learning_rate": 0.12, "num_leaves": 16, "min_data_in_leaf": 60}
_TREE_OPTIONS |= {"feature_fraction": 0.3, "lambda_l2": 30, "max_delta_step": 3}


def train_auditor(extractor: FeatureExtractor, effort: float, seed: int, jobs: int) -> TreeAuditor | None:
    """Return None if no corrupted fact exists, because the graph stores every type-consistent triple."""
    graph, total = extractor.graph, _CORRUPTED_COUNT * effort + 200
    facts, directions = graph.get_distinct_facts(), extractor.cooccurrence.choose_directions(graph)
    weights = _weigh_relations(graph, directions)[facts[:, 1]]
    size = math.ceil(min(total, _CORRUPTED_FRACTION * len(facts)))
    round_count = min(math.ceil(total / size), _MAX_ROUNDS)

    def build_examples(round_index: int) -> tuple[Floats, Mask, Ids]:
        rng = np.random.default_rng([seed, round_index])
        originals, corrupted = _corrupt_facts(
            graph, rng.choice(facts, 3 * size, p=weights / weights.sum()), directions, size, rng
        )
        remaining = graph.without_facts(originals[rng.random(len(originals)) < _REPLACED_PROBABILITY])
        stored = facts[rng.choice(len(facts), min(_STORED_PER_CORRUPTED * size, len(facts)), replace=False)]
        sample = np.concatenate([corrupted, stored[remaining.has_facts(stored)]])
        noisy = extractor.with_graph(graph.with_facts(np.concatenate([remaining.facts, corrupted])))
        features = extract_audit_features(noisy, sample, graph)
        return features, np.arange(len(sample)) < len(corrupted), get_partitions(sample)

    parts = thread_map(build_examples, range(round_count), jobs)
    features, labels, partitions = map(np.concatenate, zip(*parts, strict=True))
    masks = [partitions != partition for partition in range(len(PREFIXES))]
    if not all(labels[mask].any() for mask in masks):
        return None
    return TreeAuditor([_train_trees(features[mask], labels[mask], seed, jobs) for mask in masks])


def _weigh_relations(graph: Graph, directions: Ids) -> Floats:
    """Return [relations]: the relative probability that a fact of each is corrupted."""
    out_degrees = (graph.adjacency.get_sources(edge_type)[1] for edge_type in directions)
    modal_shares = np.array([np.bincount(degrees, minlength=1).max() / max(len(degrees), 1) for degrees in out_degrees])
    return (1 + _FIXED_CARDINALITY_WEIGHT * modal_shares**4) * (1 + _EXTRA_FACTS / graph.relation_sizes.clip(1))


def _train_trees(features: Floats, labels: Mask, seed: int, jobs: int) -> Reranker:
    """With equal class weights, the trees give a likelihood ratio."""
    weights = np.where(labels, (~labels).sum() / labels.sum(), 1).astype(np.float32)
    return train_reranker(features, labels, weights=weights, seed=seed, jobs=jobs, **_TREE_OPTIONS)


def _corrupt_facts(
    graph: Graph, originals: Ids, directions: Ids, count: int, rng: np.random.Generator
) -> tuple[Ids, Ids]:
    """Return up to `count` of `originals`, and for each an unstored fact in which one end is replaced."""
    edge_types = directions[originals[:, 1]]
    edge_types = np.where(rng.random(len(originals)) < _VALUE_SIDE_PROBABILITY, edge_types, graph.inverse[edge_types])
    sources = graph.to_edges(originals, edge_types)[0]
    targets = _sample_targets(graph, sources, edge_types, rng)
    rows = np.flatnonzero(~graph.has_edge(sources, edge_types, targets) & (sources != targets))[:count]
    return originals[rows], graph.to_facts(sources[rows], edge_types[rows], targets[rows])


def _sample_targets(graph: Graph, sources: Ids, edge_types: Ids, rng: np.random.Generator) -> Ids:
    """Sample a value of the edge type, the value of any source, the value of a peer, or any entity."""
    edges, adjacency = graph.edges, graph.adjacency

    def sample_source(types: Ids) -> Ids:
        return adjacency.sources[rng.integers(adjacency.offsets[types], adjacency.offsets[types + 1])]

    def sample_target(entities: Ids, types: Ids, default: Ids) -> Ids:
        starts, counts = graph.find_edge_ranges(entities, types)
        return np.where(counts > 0, edges.targets.take(starts + rng.integers(counts.clip(1)), mode="clip"), default)

    uniform = sample_source(graph.inverse[edge_types])
    attributes = rng.integers(edges.offsets[sources], edges.offsets[sources + 1])
    peers = sample_target(edges.targets[attributes], graph.inverse[edges.edge_types[attributes]], sources)
    values = [sample_target(donors, edge_types, uniform) for donors in (sample_source(edge_types), peers)]
    choices = [uniform, *values, rng.integers(len(graph.entities), size=len(sources), dtype=np.int32)]
    return np.choose(rng.choice(len(choices), len(sources), p=_DONOR_PROBABILITIES), choices)
