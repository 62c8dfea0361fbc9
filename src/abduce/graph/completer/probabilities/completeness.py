"""The probability of an unstored fact, bounded by the estimated completeness of its relation and its query.

For each held-out fact with features x, the candidates that are not held out include

    k          facts that are true and missing, where k is the same for every x
    e          exceptions, which are false although they cannot be told from true facts
    exp(-z)    other false facts, where z is linear in x

so P(true) = k / (k + e + exp(-z)). A complete relation has k = 0, whatever the evidence for a fact. k and e are
estimated for each *group*: a relation, and whether the query has a stored answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from abduce.graph.completer.features.candidates import FEATURES
from abduce.graph.completer.features.context import ANSWERS, CONTEXT_FEATURES, extract_context_features
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.probabilities.estimators import Proposals, TruthEstimator
from abduce.graph.completer.scorers import standardize, to_log_odds
from abduce.graph.data.store import Floats, Graph, Ids

HELD_OUT_FRACTION = 0.1
PREFIX = "completeness."
# Nothing is known about what was added after training, or about an entity that has only attributes. These values of k
# mean that 1/11 and 1/2 of it is missing.
_NEW_RELATION_RATIO, _NEW_ENTITY_RATIO = 1.0, 10.0
_MAX_QUERY_GAIN, _MAX_FACT_GAIN = 8, 100  # the factors by which z may exceed the ranker's odds of being held out
_MAX_PROBABILITY = 0.999
_CONFIDENCES = [FEATURES.index(name) for name in ("path best", "source constant best", "target constant best")]
_LOGARITHMIC = np.isin(CONTEXT_FEATURES, ["answers", "degree", "continuation", "coverage minimum"])
_OFFSETS = np.where(np.isin(CONTEXT_FEATURES, ["answers", "degree"]), 1, 1e-3)


def build_inputs(graph: Graph, proposals: Proposals) -> Floats:
    """Return [rows, inputs]: the ranker's outputs, and the context features of both directions."""
    sources, edge_types, targets = proposals[:3]
    columns = [
        proposals.logits,
        -np.logaddexp(0, -proposals.logits),
        to_log_odds(proposals.features[:, _CONFIDENCES].clip(0.01)),
    ]
    for edges in (sources, edge_types, targets), (targets, graph.inverse[edge_types], sources):
        features = extract_context_features(graph, *edges)[0]
        columns += [np.where(_LOGARITHMIC, np.log(features.clip(0) + _OFFSETS), features), features[:, ANSWERS] == 0]
    return np.column_stack(columns).astype(np.float32)


def get_groups(graph: Graph, sources: Ids, edge_types: Ids) -> Ids:
    return edge_types // 2 * 2 + (graph.count_targets(sources, edge_types) == 0)


@dataclass(frozen=True, eq=False)
class Completeness(TruthEstimator):
    scale: Floats  # [2, inputs]
    weights: Floats  # [inputs]
    intercepts: Floats  # [groups + 1] The last entry of these arrays is for a relation that was added after training.
    missing_ratios: Floats  # [groups + 1] k
    exception_ratios: Floats  # [groups + 1] e
    missing_fractions: Floats  # [relations]
    entity_count: np.ndarray  # at training

    @classmethod
    def create(cls, graph: Graph, scale: Floats, weights: Floats, bias: float, groups: Floats, shares: Floats) -> Self:
        """`groups` is [3, groups]: the intercept, k and e. `shares` is the share of each in its relation's facts."""
        groups = np.column_stack([groups, (bias, _NEW_RELATION_RATIO, 0.05)])
        odds = HELD_OUT_FRACTION * (groups[1, :-1] * shares).reshape(-1, 2).sum(axis=1)
        return cls(scale, weights, groups[0], groups[1], groups[2], odds / (1 + odds), np.array(len(graph.entities)))

    def estimate_truth(self, extractor: FeatureExtractor, proposals: Proposals) -> Floats:
        graph, (sources, edge_types) = extractor.graph, proposals[:2]
        groups, ratios = self._get_ratios(graph, sources, edge_types, np.maximum(sources, proposals.targets))
        logits = (standardize(build_inputs(graph, proposals), self.scale) * self.weights).sum(axis=1)
        false_ratios = self.exception_ratios[groups] + np.exp(-(logits + self.intercepts[groups]).clip(-60, 60))
        return np.minimum(ratios / (ratios + false_ratios), _bound(ratios, proposals.missing, proposals.held_out))

    def bound_truth(self, graph: Graph, sources: Ids, edge_types: Ids, missing: Floats, held_out: Floats) -> Floats:
        # The target may be a new entity if the graph has any.
        groups, ratios = self._get_ratios(graph, sources, edge_types, np.full(len(sources), len(graph.entities) - 1))
        return np.minimum(ratios / (ratios + self.exception_ratios[groups]), _bound(ratios, missing, held_out))

    def get_missing_fraction(self, relation: int) -> float | None:
        return float(self.missing_fractions[relation]) if relation < len(self.missing_fractions) else None

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {PREFIX + name: array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(*(arrays[PREFIX + name] for name in cls.__dataclass_fields__))

    def _get_ratios(self, graph: Graph, sources: Ids, edge_types: Ids, newest_ends: Ids) -> tuple[Ids, Floats]:
        groups = np.minimum(get_groups(graph, sources, edge_types), len(self.intercepts) - 1)
        is_new = (newest_ends >= self.entity_count) | (graph.degrees[sources] == 0)
        return groups, np.maximum(self.missing_ratios[groups], _NEW_ENTITY_RATIO * is_new)


def _bound(ratios: Floats, missing: Floats, held_out: Floats) -> Floats:
    query_odds, fact_odds = (values / np.maximum(1 - values, 1e-9) for values in (missing, held_out))
    return np.minimum(ratios * np.minimum(_MAX_QUERY_GAIN * query_odds, _MAX_FACT_GAIN * fact_odds), _MAX_PROBABILITY)
