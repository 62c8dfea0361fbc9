"""Auditors, which score a stored fact by the log likelihood ratio of being incorrect to being correct."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from abduce.core.models.reranker import Reranker
from abduce.graph.completer.features.context import estimate_continuation
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.features.stored_facts import SIDE_FEATURES, extract_stored_features
from abduce.graph.completer.probabilities.attribute_features import extract_attribute_features
from abduce.graph.data.store import Floats, Graph, Ids

PRIOR_LOG_ODDS = float(np.log(0.01))
"""The assumed log odds that a stored fact is incorrect."""
PREFIXES = "auditor.0.", "auditor.1.", "auditor.2."  # of the ensemble of each partition
_ANSWERS, _DEGREE = map(SIDE_FEATURES.index, ("answers", "degree"))
_BEST, _RIVAL, _CONTINUATION = map(SIDE_FEATURES.index, ("path best", "path best rival", "continuation"))
_ANSWER_MARGIN, _FUNCTIONALITY = map(SIDE_FEATURES.index, ("path best answer margin", "type functionality"))


class Auditor(ABC):
    @abstractmethod
    def score_anomalies(self, extractor: FeatureExtractor, facts: Ids) -> Floats: ...

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {}


@dataclass(frozen=True, eq=False)
class TreeAuditor(Auditor):
    """Boosted trees that tell corrupted facts from stored ones.

    The stored facts include the errors to find, which trees would memorize as correct. So each fact belongs to one
    partition, and is scored by the ensemble that was trained on the other partitions.
    """

    ensembles: Sequence[Reranker]

    def score_anomalies(self, extractor: FeatureExtractor, facts: Ids) -> Floats:
        features, partitions = extract_audit_features(extractor, facts, extractor.graph), get_partitions(facts)
        scores = np.empty(len(facts))
        for partition, trees in enumerate(self.ensembles):
            scores[partitions == partition] = trees.score(features[partitions == partition])
        return suppress_scores(scores, (features[:, [_DEGREE, len(SIDE_FEATURES) + _DEGREE]] > 0).all(axis=1))

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = (trees.to_arrays(prefix) for trees, prefix in zip(self.ensembles, PREFIXES, strict=True))
        return {key: array for part in parts for key, array in part.items()}


class RuleAuditor(Auditor):
    """For a graph that is too small for training: the odds of the best rival rule against those of the fact's own."""

    def score_anomalies(self, extractor: FeatureExtractor, facts: Ids) -> Floats:
        sides = extract_stored_features(extractor, facts)
        rivals = np.maximum(sides[..., _RIVAL], sides[..., _BEST] - sides[..., _ANSWER_MARGIN])
        rivals *= sides[..., _FUNCTIONALITY] ** 4  # Only a single-valued relation has rivals.
        return 3 * (np.log1p(-sides[..., _BEST].max(axis=1)) - np.log1p(-rivals.max(axis=1)))


def extract_audit_features(extractor: FeatureExtractor, facts: Ids, uncorrupted: Graph) -> Floats:
    """Return the SIDE_FEATURES of both directions of each stored fact, then its attribute features if there are any.

    Cardinalities are counted in `uncorrupted`, since the corruptions of training make second values look common.
    """
    graph, sides = extractor.graph, extract_stored_features(extractor, facts)
    edge_types = extractor.cooccurrence.choose_directions(graph)[facts[:, 1]]
    both = np.column_stack([edge_types, graph.inverse[edge_types]])
    sides[..., _CONTINUATION] = estimate_continuation(uncorrupted, both, sides[..., _ANSWERS].astype(np.int64))
    features = sides.reshape(len(facts), 2 * len(SIDE_FEATURES))
    if not extractor.attributes:
        return features
    return np.hstack([features, extract_attribute_features(extractor.attributes, *graph.to_edges(facts, edge_types))])


def get_partitions(facts: Ids) -> Ids:
    return facts.sum(axis=1) % len(PREFIXES)


def suppress_scores(scores: Floats, has_context: ArrayLike) -> Floats:
    """Make the scores of the facts without context negative, since nothing speaks against those."""
    return np.where(has_context, scores, -np.logaddexp(0, -scores))
