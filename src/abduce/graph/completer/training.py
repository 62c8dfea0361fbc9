"""Training of the completer: hold out a tenth of the facts, learn to predict them, then retrain on all facts."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le, MultipleOf

from abduce.core.models.reranker import Reranker, train_reranker
from abduce.core.models.settings import declare_setting
from abduce.core.progress import log_warning, show_progress
from abduce.graph.completer import training_examples as sampling
from abduce.graph.completer.attributes.model import AttributeModel
from abduce.graph.completer.calibration import calibrate_scorer
from abduce.graph.completer.features.complex_training import ComplexTrainer
from abduce.graph.completer.features.cooccurrence import Cooccurrence
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.probabilities.auditor_training import train_auditor
from abduce.graph.completer.probabilities.auditors import Auditor, RuleAuditor
from abduce.graph.completer.probabilities.completeness import HELD_OUT_FRACTION
from abduce.graph.completer.probabilities.completeness_training import build_truth_examples, fit_completeness
from abduce.graph.completer.probabilities.estimators import TruthEstimator
from abduce.graph.completer.probabilities.rule_confidence import RuleConfidence
from abduce.graph.completer.ranker import MISSING_TREES, RELATION_TREES, Ranker
from abduce.graph.completer.scorers import NetworkScorer, RuleScorer
from abduce.graph.completer.training_examples import Examples, concatenate_examples
from abduce.graph.data.store import Graph, Mask
from abduce.graph.embeddings.complex import ComplexEmbeddings
from abduce.graph.method import GraphTrainingContext
from abduce.graph.paths.path_rules import PathRules, RuleSettings

MIN_FACTS, MIN_LINKED_FACTS = 300, 100
"""Below either count, too few facts can be held out, and the model uses only path rules."""

Fold = tuple[Ranker, Graph]  # a ranker that was trained without some facts, and those facts

# Training budgets at effort 1.
_MAX_QUERIES, _MAX_FOLDS = 40_000, 5
_MAX_FACT_SAMPLES, _MAX_EPOCHS = 5_400_000, 25
_MAX_PROJECTION_SAMPLES = 1_000_000
_ISOLATED_SHARE, _MAX_ISOLATED = 0.08, 800  # the entities of a fold that are queried as if they had no facts
_MAX_SCORES = 4e9  # queries times entities
_MAX_EMBEDDING_SIZE = 1 << 26  # entities times dimension


@dataclass(frozen=True)
class CompleterSettings(RuleSettings):
    dimension: Annotated[int, Ge(0), Le(4096), MultipleOf(2)] = declare_setting("floats", 0)  # 0 is automatic
    tree_count: Annotated[int, Ge(1), Le(10_000)] = declare_setting("trees", 150)  # per ensemble
    encoder: str = ""  # a sentence encoder's name or directory, or `none`; empty is the default one


def train_components(
    graph: Graph, settings: CompleterSettings, context: GraphTrainingContext
) -> tuple[Ranker, TruthEstimator, Auditor]:
    facts, seed, jobs = graph.get_distinct_facts(), context.seed, context.jobs
    other_counts = graph.degrees[facts[:, ::2]].min(axis=1) - 1 - (facts[:, 0] == facts[:, 2])
    if len(facts) < MIN_FACTS or np.count_nonzero(other_counts > 0) < MIN_LINKED_FACTS:
        log_warning(
            f"Full training requires {MIN_FACTS} facts, including {MIN_LINKED_FACTS} whose head and tail both occur in "
            "another fact. This model uses only path rules, and does not estimate how complete the graph is."
        )
        extractor = _build_extractor(graph, ComplexEmbeddings.create_zeros(graph), None, context)
        extractor = replace(extractor, has_propagation=False)
        return Ranker(extractor, RuleScorer(), {}), RuleConfidence(), RuleAuditor()
    ranker, folds = train_ranker(graph, settings, context)
    with show_progress("Estimating completeness", len(folds) + 1) as advance:
        examples = []
        for index, fold in enumerate(folds):
            examples.append(build_truth_examples(*fold, settings.effort / len(folds), [seed, index], jobs))
            advance(1)
        whole = build_truth_examples(ranker, graph.with_facts(facts[:0]), settings.effort / 2, [seed, len(folds)], jobs)
        completeness = fit_completeness(graph, examples, whole)
        auditor = train_auditor(ranker.extractor, settings.effort, seed, jobs) or RuleAuditor()
    fractions = completeness.missing_fractions
    context.metrics["lacking_share"] = round(
        float(fractions / (1 - fractions) @ graph.relation_sizes) / len(graph.facts), 3
    )
    if context.valid is not None and isinstance(ranker.scorer, NetworkScorer):
        ranker = replace(ranker, scorer=calibrate_scorer(ranker.scorer, ranker.extractor, context.valid, seed, jobs))
    return ranker, completeness, auditor


def train_ranker(graph: Graph, settings: CompleterSettings, context: GraphTrainingContext) -> tuple[Ranker, list[Fold]]:
    """Return the ranker of the whole graph, and its folds."""
    from abduce.graph.completer.scorer_training import train_scorer

    facts = graph.get_distinct_facts()
    query_count = int(min(_MAX_QUERIES, _MAX_SCORES / len(graph.entities)) * settings.effort) + 100
    epochs = math.ceil(min(_MAX_FACT_SAMPLES / len(graph.facts), _MAX_EPOCHS) * settings.effort)
    fold_size = round(len(facts) * HELD_OUT_FRACTION)
    fold_count = min(max(round(query_count / (4 * fold_size)), 1), _MAX_FOLDS)
    order = np.random.default_rng(context.seed).permutation(len(facts))[: fold_count * fold_size]
    examples: dict[str, list[Any]] = defaultdict(list)
    folds, sample_count = [], _MAX_PROJECTION_SAMPLES * settings.effort
    untrained = attributes = AttributeModel.create(graph, settings.encoder, context) if graph.attributes else None
    with show_progress("Training", fold_count + 2) as advance:
        for fold, rows in enumerate(np.split(order, fold_count)):
            remaining, held_out = graph.without_facts(facts[rows]), graph.with_facts(facts[rows])
            trainer = ComplexTrainer(graph, _choose_dimension(graph, settings), context)
            embeddings = trainer.train(remaining, epochs, f"vectors{fold}")
            seed, limit = [context.seed, fold], query_count // fold_count
            if untrained:  # The projection must not learn the facts of the isolated entities.
                is_isolated = _choose_isolated_entities(graph, seed)
                visible = remaining.with_facts(remaining.facts[~is_isolated[remaining.facts[:, ::2]].any(axis=1)])
                attributes = untrained.fit(visible, sample_count / fold_count, context).with_graph(remaining)
            folds.append((extractor := _build_extractor(remaining, embeddings, attributes, context), held_out))
            _add_examples(extractor, held_out, limit, seed, context.jobs, examples)
            if untrained:
                examples["answers"].append(
                    sampling.build_isolated_examples(extractor, graph, is_isolated, limit // 8, seed, context.jobs)
                )
            advance(1)
        scorer = train_scorer(concatenate_examples(examples.pop("answers")), context.seed, context.options.device)
        trees = {name: _train_trees(concatenate_examples(examples.pop(name)), context) for name in list(examples)}
        advance(1)
        embeddings = trainer.train(graph, math.ceil(epochs / 4), "vectors", scale=0.6)
        attributes = attributes and attributes.fit(graph, sample_count / 4, context, scale=0.3)
        ranker = Ranker(_build_extractor(graph, embeddings, attributes, context), scorer, trees)
    return ranker, [(replace(ranker, extractor=extractor), held_out) for extractor, held_out in folds]


def _build_extractor(
    graph: Graph, embeddings: ComplexEmbeddings, attributes: AttributeModel | None, context: GraphTrainingContext
) -> FeatureExtractor:
    rules = PathRules.train(graph, context.settings, context)
    return FeatureExtractor(rules, Cooccurrence.from_graph(graph), embeddings, True, attributes)


def _choose_isolated_entities(graph: Graph, seed: list[int]) -> Mask:
    """Sample entities that have attributes and facts. They have at most a fifth of the edges, so hubs are skipped."""
    described = np.unique(graph.attributes.entities)
    described = np.random.default_rng(seed).permutation(described[graph.degrees[described] > 0])
    sample = described[: min(math.ceil(_ISOLATED_SHARE * len(described)), _MAX_ISOLATED)]
    sample = sample[np.argsort(graph.degrees[sample], kind="stable")]
    return np.isin(np.arange(len(graph.entities)), sample[graph.degrees[sample].cumsum() <= graph.degrees.sum() / 5])


def _choose_dimension(graph: Graph, settings: CompleterSettings) -> int:
    """The dimension grows with the number of facts, and is limited by the size of the entity table."""
    dimension = settings.dimension or min(max(math.isqrt(len(graph.facts)) // 64, 4), 8) * 64
    return min(dimension, max(_MAX_EMBEDDING_SIZE // len(graph.entities) // 16, 1) * 16)


def _add_examples(
    extractor: FeatureExtractor, held_out: Graph, query_count: int, seed: list[int], jobs: int, examples: dict
) -> None:
    examples["answers"].append(sampling.build_answer_examples(extractor, held_out, query_count, seed, jobs))
    limit = max(query_count // 5, query_count - len(examples["answers"][-1].sizes))
    examples["answers"].append(sampling.build_inductive_examples(extractor, held_out, limit, seed, jobs))
    examples[MISSING_TREES].append(sampling.build_query_examples(extractor, held_out, query_count, seed))
    examples[RELATION_TREES].append(sampling.build_relation_examples(extractor, held_out, query_count // 3, seed, jobs))


def _train_trees(examples: Examples, context: GraphTrainingContext) -> Reranker:
    """With few positive examples, the ensemble has fewer and smaller trees."""
    scale = min(max(math.sqrt(examples.labels.sum() / 8000), 0.3), 1)
    shape: dict[str, Any] = {"trees": math.ceil(context.settings.tree_count * scale), "num_leaves": round(64 * scale)}
    regularization: dict[str, Any] = {"feature_fraction": 0.4, "lambda_l2": 20 * scale**2, "max_delta_step": 3}
    options = {**shape, **regularization, "max_bin": 127, "seed": context.seed, "jobs": context.jobs}
    return train_reranker(examples.features, examples.labels, weights=examples.weights, **options)
