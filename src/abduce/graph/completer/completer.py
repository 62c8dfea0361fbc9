"""The `completer` method, which scores candidates by rules, embeddings, counts and attributes. Scores are log odds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from abduce.core.answers import Evidence
from abduce.core.metrics import sigmoid
from abduce.core.parallel.batches import group_items
from abduce.core.progress import log_warning
from abduce.graph.completer.counterevidence import build_counterevidence
from abduce.graph.completer.explanations import explain_batch
from abduce.graph.completer.features.extractor import FeatureExtractor, Requested
from abduce.graph.completer.probabilities.auditors import PRIOR_LOG_ODDS, Auditor
from abduce.graph.completer.probabilities.estimators import Proposals, TruthEstimator
from abduce.graph.completer.probabilities.feedback import Feedback, build_keys
from abduce.graph.completer.ranker import RELATION_TREES, Ranker
from abduce.graph.completer.scorers import to_log_odds
from abduce.graph.completer.stored_formats import TreeScorer, UniformIncompleteness, load_components
from abduce.graph.completer.training import CompleterSettings, train_components
from abduce.graph.data.constraints import FUNCTIONAL
from abduce.graph.data.declarations import Declarations
from abduce.graph.data.store import Floats, Graph, Ids, Mask
from abduce.graph.evaluation.ranking import build_validator
from abduce.graph.method import Explainer, GraphTrainingContext, Method, Queries

MIN_HELD_OUT = 1e-4
"""A candidate with a lower probability of being held out is not proposed."""
_MAX_REVIEWED_FACTS = 10_000  # of each verdict, in one update
_MAX_CONFLICTS = 20


@dataclass(frozen=True, eq=False)
class Completer(Method):
    """Entity scores are conditional on the query having a missing answer. Fact scores are unconditional."""

    Settings = CompleterSettings
    uses_attributes = True

    ranker: Ranker
    estimator: TruthEstimator
    auditor: Auditor
    feedback: Feedback

    @classmethod
    def train(cls, graph: Graph, settings: CompleterSettings, context: GraphTrainingContext) -> Self:
        model = cls(*train_components(graph, settings, context), Feedback.from_arrays({}))
        model = replace(model, feedback=model._record_reviews(graph.facts[:0], model.constraints.negatives.facts))
        context.metrics.update(build_validator(model, context)())
        return model

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = self.ranker, self.estimator, self.auditor, self.feedback
        return {key: array for part in parts for key, array in part.to_arrays().items()}

    @classmethod
    def from_arrays(cls, graph: Graph, settings: CompleterSettings, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(*load_components(graph, settings, arrays), Feedback.from_arrays(arrays))

    def with_graph(self, graph: Graph) -> Self:
        return self._with_extractor(self.extractor.with_graph(graph))

    def update(self, graph: Graph, settings: CompleterSettings, seed: int, jobs: int) -> Self:
        return self._with_extractor(self.extractor.with_rules(self.extractor.rules.update(graph, settings, seed, jobs)))

    @property
    def graph(self) -> Graph:  # type: ignore[override]
        return self.ranker.graph

    @property
    def extractor(self) -> FeatureExtractor:
        return self.ranker.extractor

    @property
    def trees(self) -> Mapping[str, object]:
        return self.ranker.trees

    @property
    def batch_size(self) -> int:
        return self.extractor.batch_size

    def score_entities(self, sources: Ids, edge_types: Ids) -> Floats:
        return self.score_with_explainer(sources, edge_types)[0]

    def score_with_explainer(self, sources: Ids, edge_types: Ids) -> tuple[Floats, Explainer]:
        scorer, scores = self.ranker.scorer, self.extractor.compute_priors(sources, edge_types)
        candidates = self.extractor.gather_candidates(sources, edge_types, priors=scores)
        if isinstance(scorer, TreeScorer):
            logits = scorer.score_given_missing(candidates, self.ranker.estimate_missing(sources, edge_types))
        else:
            logits = scorer.score_answers(candidates)
        minimums, queries = np.zeros(len(sources), np.float32), candidates.queries
        if self.feedback:
            edges = edge_types[queries], candidates.targets, candidates.features
            factors = self.feedback.compute_factors(self.graph, *edges)
            logits = (np.log(factors) - np.logaddexp(-logits, np.log(1 - factors + 1e-30))).astype(np.float32)
        np.minimum.at(minimums, queries, logits)
        # Entities that are not candidates rank below all candidates, in the order of the prior.
        scores += (minimums - 2 - scores.max(axis=1))[:, None]
        scores[queries, candidates.targets] = logits
        return scores, partial(explain_batch, self.extractor, scorer, candidates)

    def score_relations(self, heads: Ids, tails: Ids) -> Floats:
        if not self.trees:
            return to_log_odds(self.extractor.rules.compute_pair_confidences(heads, tails)[..., 0].max(axis=2) + 1e-4)
        scores, relations, features = self.extractor.extract_relation_features(heads, tails)
        logits = self.ranker.trees[RELATION_TREES].score(features.reshape(relations.size, -1)).reshape(relations.shape)
        scores += (logits.min(axis=1) - 2 - scores.max(axis=1))[:, None]
        np.put_along_axis(scores, relations, logits, axis=1)
        return scores.astype(np.float32)

    def score_facts(self, facts: Ids) -> Floats:
        scores, is_stored = np.empty(len(facts), np.float32), self.graph.has_facts(facts)
        scores[~is_stored] = to_log_odds(self.estimate_truth(facts[~is_stored]))
        scores[is_stored] = -PRIOR_LOG_ODDS - self.score_anomalies(facts[is_stored])
        return scores

    def estimate_answers(self, facts: Ids) -> Floats | None:
        return None if isinstance(self.estimator, UniformIncompleteness) else self.estimate_truth(facts)

    def estimate_truth(self, facts: Ids) -> Floats:
        """Return the probability of each unstored fact. A symmetric fact gets the maximum of both directions."""
        if not len(facts):
            return np.empty(0)
        is_symmetric = self.graph.symmetric[facts[:, 1]]
        both = np.concatenate([facts, facts[is_symmetric, ::-1]])

        def estimate_requested(sources: Ids, edge_types: Ids, requested: Requested) -> Floats:
            missing = self.ranker.estimate_missing(sources, edge_types)
            proposals, candidates = self.ranker.propose_edges(sources, edge_types, missing, requested)
            is_needed = np.isin(np.arange(len(proposals.targets)), candidates.requested_rows)
            return self._estimate_rows(proposals, is_needed, candidates.is_proposed)[candidates.requested_rows]

        edges = self.graph.to_edges(both, self.ranker.query_edge_types[both[:, 1]])
        probabilities, reverse = np.split(self.extractor.map_edges(*edges, estimate_requested), [len(facts)])
        probabilities[is_symmetric] = np.maximum(probabilities[is_symmetric], reverse)
        return probabilities

    def propose_facts(self, sources: Ids, edge_types: Ids, missing: Floats, thresholds: Floats) -> tuple[Ids, Floats]:
        """Return the candidate facts whose probability is positive and at least the threshold of their relation."""
        proposals, candidates = self.ranker.propose_edges(sources, edge_types, missing)
        bounds = self.estimator.bound_truth(self.graph, *proposals[:2], proposals.missing, proposals.held_out)
        thresholds = thresholds[proposals.edge_types // 2]
        is_needed = (proposals.held_out >= MIN_HELD_OUT) & (bounds >= thresholds)
        probabilities = self._estimate_rows(proposals, is_needed, candidates.is_proposed)
        kept = is_needed & (probabilities >= thresholds) & (probabilities > 0)
        return self.graph.to_facts(*proposals[:3])[kept], probabilities[kept]

    def score_anomalies(self, facts: Ids) -> Floats:
        """Return the log likelihood ratio of incorrect to correct of each stored fact.

        Of facts that conflict under a declared constraint, at most one is true. Given that, the odds against one of
        them are multiplied by 1 + the sum of the odds of the others.
        """
        if not len(facts):
            return np.empty(0)
        scores, violations = (
            self.auditor.score_anomalies(self.extractor, facts),
            self.constraints.find_violations(facts),
        )
        if len(rows := np.flatnonzero(violations >= FUNCTIONAL)):
            conflicts = [self.constraints.find_conflicts(facts[row], violations[row])[:_MAX_CONFLICTS] for row in rows]
            others, indices = np.unique(np.concatenate(conflicts), axis=0, return_inverse=True)
            odds = np.exp(-PRIOR_LOG_ODDS - self.auditor.score_anomalies(self.extractor, others))[indices]
            scores[rows] += np.log1p(
                np.bincount(np.arange(len(rows)).repeat(list(map(len, conflicts))), odds, len(rows))
            )
        return scores

    def orient_fact(self, head: int, relation: int, tail: int) -> tuple[int, int, int]:
        edge_type = int(self.ranker.query_edge_types[relation])
        return (tail, edge_type, head) if edge_type % 2 else (head, edge_type, tail)

    def to_probabilities(self, scores: Floats) -> Floats:
        return sigmoid(scores)

    def explain_answers(self, queries: Queries, limit: int) -> list[list[list[Evidence]]]:
        explain = partial(explain_batch, self.extractor, self.ranker.scorer, None, limit=limit)
        return [items for batch in group_items(queries, self.batch_size) for items in explain(batch)]

    def find_counterevidence(self, facts: Ids) -> list[list[Evidence]]:
        estimated = build_counterevidence(self.graph, self.estimator, facts, self.ranker.query_edge_types)
        return [
            declared or items for declared, items in zip(super().find_counterevidence(facts), estimated, strict=True)
        ]

    def _estimate_rows(self, proposals: Proposals, is_needed: Mask, is_proposed: Mask) -> Floats:
        """Return the probability of each row that `is_needed`, after feedback and the declared constraints."""
        graph, probabilities = self.graph, np.zeros(len(is_needed))
        is_functional = self.constraints.is_functional[proposals.edge_types]
        is_rival = is_functional & is_proposed & (proposals.held_out >= MIN_HELD_OUT)
        rows = np.flatnonzero(is_needed | is_rival)
        rows = rows[self.constraints.find_violations(graph.to_facts(*proposals[:3])[rows]) == 0]
        if len(rows):
            selected = proposals.select(rows)
            probabilities[rows] = self.estimator.estimate_truth(self.extractor, selected)
            probabilities[rows] *= self.feedback.compute_factors(graph, *selected[1:4]) if self.feedback else 1
        if is_rival.any():  # The answers of a functional relation exclude each other.
            queries = np.unique(np.column_stack(proposals[:2]), axis=0, return_inverse=True)[1]
            probabilities /= np.maximum(np.bincount(queries, probabilities * is_rival), 1)[queries]
        return probabilities

    def _with_extractor(self, extractor: FeatureExtractor) -> Self:
        """If the graph of `extractor` has new negatives, they and its new facts are a review of this model."""
        graph, feedback = extractor.graph, self.feedback
        if extractor.attributes is None and len(graph.attributes) != len(self.graph.attributes):
            log_warning("This model was not trained on attributes, so the new ones do not affect its predictions.")
        if feedback or graph.declarations.negatives:
            rejected = self.graph.encode_known(sorted(graph.declarations.negatives - self.graph.declarations.negatives))
            is_known = graph.facts < (len(self.graph.entities), len(self.graph.relations), len(self.graph.entities))
            feedback = self._record_reviews(graph.facts[is_known.all(axis=1)], rejected)
        return replace(self, ranker=replace(self.ranker, extractor=extractor), feedback=feedback)

    def _record_reviews(self, accepted: Ids, rejected: Ids) -> Feedback:
        """Return the feedback with these verdicts added. Those on stored facts say nothing about proposals."""
        graph, rng = self.graph, np.random.default_rng(0)
        parts = [rng.permutation(part[~graph.has_facts(part)])[:_MAX_REVIEWED_FACTS] for part in (accepted, rejected)]
        if not len(facts := np.concatenate(parts)):
            return self.feedback
        unreviewed = self.extractor.with_graph(replace(graph, declarations=Declarations()))
        expected = replace(self, ranker=replace(self.ranker, extractor=unreviewed), feedback=Feedback.from_arrays({}))
        counts = np.column_stack([np.arange(len(facts)) < len(parts[0]), expected.estimate_truth(facts)])
        features = np.concatenate(np.hsplit(self.extractor.extract_fact_features(facts), 2))
        keys = build_keys(*graph.get_bidirectional_queries(facts)[1:], features)
        return self.feedback.extend(keys, np.tile(counts, (2, 1)))
