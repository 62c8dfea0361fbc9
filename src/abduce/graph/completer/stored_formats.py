"""Loading the components of each model format, and the components that only formats 1 and 2 have."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from abduce.core.kernels import jit_kernel
from abduce.core.metrics import sigmoid
from abduce.core.models.reranker import Reranker
from abduce.graph.completer.features.candidates import FEATURES, Candidates
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.positive_unlabeled import compute_truth_probability
from abduce.graph.completer.probabilities import auditors, completeness
from abduce.graph.completer.probabilities.estimators import Proposals, TruthEstimator
from abduce.graph.completer.probabilities.rule_confidence import RuleConfidence
from abduce.graph.completer.ranker import MISSING_TREES, RELATION_TREES, Ranker
from abduce.graph.completer.scorers import FAMILY_MASKS, CandidateScorer, NetworkScorer, RuleScorer, to_log_odds
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.paths.path_rules import PathRules, RuleSettings

_DEGREE, _MARGIN, _FUNCTIONALITY = map(FEATURES.index, ("query degree", "path best margin", "type functionality"))


def load_components(
    graph: Graph, settings: RuleSettings, arrays: Mapping[str, np.ndarray]
) -> tuple[Ranker, TruthEstimator, auditors.Auditor]:
    def load_trees(prefix: str) -> Reranker | None:
        return Reranker.from_arrays(arrays, prefix) if f"{prefix}value" in arrays else None

    scorer: CandidateScorer = RuleScorer()
    estimator: TruthEstimator = RuleConfidence()
    auditor: auditors.Auditor = auditors.RuleAuditor()
    if "judge.scale" in arrays:
        scorer = NetworkScorer.from_arrays(arrays)
        estimator = UniformIncompleteness(max(1 / scorer.label_frequency - 1, 1))
    elif trees := load_trees("answers."):
        scorer = TreeScorer(trees, arrays["lacking"].item())
        estimator = UniformIncompleteness(scorer.missing_ratio)
    if f"{completeness.PREFIX}weights" in arrays:
        estimator = completeness.Completeness.from_arrays(arrays)
    if f"{auditors.PREFIXES[0]}value" in arrays:
        auditor = auditors.TreeAuditor([Reranker.from_arrays(arrays, prefix) for prefix in auditors.PREFIXES])
    elif trees := load_trees("audit."):
        auditor = CandidateAuditor(trees)
    extractor = FeatureExtractor.from_arrays(PathRules.from_arrays(graph, settings, arrays), arrays)
    ensembles = {name: trees for name in (MISSING_TREES, RELATION_TREES) if (trees := load_trees(f"{name}."))}
    return Ranker(extractor, scorer, ensembles), estimator, auditor


@dataclass(frozen=True)
class UniformIncompleteness(TruthEstimator):
    """Formats 1 and 2 assume that the same fraction of every relation is missing."""

    missing_ratio: float  # missing facts per held-out fact

    def estimate_truth(self, extractor: FeatureExtractor, proposals: Proposals) -> Floats:
        return compute_truth_probability(proposals.held_out, self.missing_ratio)

    def bound_truth(self, graph: Graph, sources: Ids, edge_types: Ids, missing: Floats, held_out: Floats) -> Floats:
        return compute_truth_probability(held_out, self.missing_ratio)


@dataclass(frozen=True, eq=False)
class CandidateAuditor(auditors.Auditor):
    """The auditor of formats 1 and 2, whose trees take the features of a candidate in both directions."""

    trees: Reranker

    def score_anomalies(self, extractor: FeatureExtractor, facts: Ids) -> Floats:
        features = extractor.extract_fact_features(facts)
        sides = features.reshape(len(facts), 2, len(FEATURES))
        has_alternative = ((sides[..., _MARGIN] < -0.5) & (sides[..., _FUNCTIONALITY] > 0.8)).any(axis=1)
        has_context = (sides[..., _DEGREE] >= 2).all(axis=1)
        return auditors.suppress_scores(self.trees.score(features), has_context | has_alternative)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.trees.to_arrays("audit.")


@dataclass(frozen=True, eq=False)
class TreeScorer(CandidateScorer):
    """The scorer of format 1: boosted trees that predict the probability of being held out."""

    trees: Reranker
    missing_ratio: float  # missing facts per held-out fact

    def score_given_missing(self, candidates: Candidates, missing: Floats) -> Floats:
        """Replace `score_answers`. `missing` is the probability that each query has a missing answer."""
        held_out = self.estimate_held_out(candidates)[1]
        truth = compute_truth_probability(held_out * missing[candidates.queries], self.missing_ratio)
        return to_log_odds(held_out + (1 - held_out) * truth)

    def estimate_held_out(self, candidates: Candidates) -> tuple[Floats, Floats, Floats]:
        probabilities = sigmoid(self.trees.score(candidates.features))
        return to_log_odds(probabilities), probabilities, probabilities

    def compute_contributions(self, features: Floats) -> Floats:
        return (
            _sum_contributions(self.trees.validate_features(features), **vars(self.trees))
            @ FAMILY_MASKS[:, : len(FEATURES)].T
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.trees.to_arrays("answers.") | {"lacking": np.array(self.missing_ratio)}


@jit_kernel()
def _sum_contributions(rows: Floats, feature: np.ndarray, threshold: Floats, value: Floats) -> np.ndarray:
    contributions = np.zeros(rows.shape)
    for row in range(len(rows)):
        for tree in range(len(feature)):
            node = 1
            while node < feature.shape[1]:
                column = feature[tree, node]
                child = 2 * node + (rows[row, column] > threshold[tree, node])
                contributions[row, column] += value[tree, child] - value[tree, node]
                node = child
    return contributions
