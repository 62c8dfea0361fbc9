"""Training a cascade's trees. Each theorem's features use only the proofs that precede it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, Protocol

import numpy as np
from annotated_types import Ge, Gt

from abduce.core.models.checkpoints import Checkpoint
from abduce.core.models.reranker import train_reranker
from abduce.core.models.settings import declare_setting
from abduce.core.parallel.jobs import thread_map
from abduce.core.progress import show_progress
from abduce.premises.data.corpus import Theorem
from abduce.premises.rankers.cascade.features import Features, compute_context_features, compute_screening_features
from abduce.premises.rankers.cascade.stages import Cascade, Stage, build_feature_matrix, select_shortlist
from abduce.premises.rankers.features.index import FormulaIndex, Query
from abduce.premises.rankers.features.proof_database import ProofDatabase, ProofDatabaseView


@dataclass(frozen=True)
class CascadeSettings:
    trees: Annotated[int, Ge(0)] = 250  # per rescoring stage; 0 uses the shipped trees and only stores the proofs
    stages: Annotated[int, Ge(1)] = 2  # rescoring stages
    learning_rate: Annotated[float, Gt(0)] = declare_setting("rate", 0.06)
    example_count: Annotated[int, Ge(1)] = declare_setting("lessons", 2400)  # This determines time and memory.


class Example(Protocol):
    """A query to train on. `get_labels` tells for each of `rows` whether a proof uses it."""

    def build_query(self) -> tuple[Query, ProofDatabaseView | None]: ...

    def get_labels(self, rows: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class TrainingExample:
    """A theorem to train on, and the theorems of `database` whose proofs its features may use."""

    index: FormulaIndex
    theorem: Theorem
    database: ProofDatabase | None = None
    visible_theorems: np.ndarray | None = None

    def build_query(self) -> tuple[Query, ProofDatabaseView | None]:
        query = self.index.query(self.theorem.goal, self.theorem.candidates)
        return query, self.database.query(query, self.visible_theorems) if self.database else None

    def get_labels(self, rows: np.ndarray) -> np.ndarray:
        return np.isin(rows, list(self.theorem.used))


def sample_examples(
    index: FormulaIndex, theorems: Sequence[Theorem], database: ProofDatabase | None, count: int, seed: int
) -> list[TrainingExample]:
    """Sample `count` examples. A theorem occurs with all earlier proofs, and with the latest ones removed.

    A user's goal often comes long after the last known proof, and needs premises that no proof has used yet.
    """
    variants = [(theorem, truncate) for theorem in theorems for truncate in ((False, True) if database else (False,))]
    examples, generator = [], np.random.default_rng(seed)
    for choice in np.sort(generator.permutation(len(variants))[:count]):
        theorem, truncate = variants[choice]
        visible_theorems = database.list_earlier_theorems(theorem.goal) if database else None
        if visible_theorems is not None and truncate:
            visible_theorems = visible_theorems[: round(len(visible_theorems) * generator.uniform(0.5, 1))]
        examples.append(TrainingExample(index, theorem, database, visible_theorems))
    return examples


class _TrainingRows(NamedTuple):
    names: list[str]
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def train_cascade(
    examples: Sequence[Example],
    settings: CascadeSettings,
    seed: int,
    jobs: int | None,
    checkpoint: Checkpoint | None,
) -> Cascade:
    """Train the stages in order, each on the scores of the earlier ones."""
    saved = checkpoint and checkpoint.load()
    stages = list(Cascade.from_stored(*saved).stages) if saved else []
    cache: dict[int, tuple[np.ndarray, list[str], np.ndarray]] = {}  # each example's latest rows and features

    def build_sample(index: int) -> _TrainingRows:
        example = examples[index]
        query, view = example.build_query()
        generator = np.random.default_rng([seed, len(stages), index])
        if not stages:
            features = compute_screening_features(query, view)
            scores = features["widened overlap"] + 3 * features.get("knn", 0)
            return _subsample(features, example.get_labels(query.rows), scores, 12, generator)
        if index in cache:
            rows, names, table = cache[index]
            features, pending = dict(zip(names, table.T, strict=True)), stages[-1:]
        else:
            shortlist = select_shortlist(stages[0], query, view)
            rows, pending = query.rows[shortlist.indices], stages[1:]
            logits = shortlist.screening_logits[shortlist.indices]
            features = shortlist.features | compute_context_features(query, view, rows, logits)
        for stage in pending:
            features |= compute_context_features(query, view, rows, stage.compute_logits(features))
        if len(stages) < settings.stages:
            cache[index] = rows, list(features), build_feature_matrix(features, list(features))
        return _subsample(features, example.get_labels(rows), features["previous"], 16, generator)

    with show_progress("Training trees", settings.stages + 1) as advance:
        advance(len(stages))
        while len(stages) <= settings.stages:
            samples = thread_map(build_sample, range(len(examples)), jobs)
            stages.append(_train_stage(samples, settings, not stages, seed, jobs))
            if checkpoint:
                checkpoint.save(*Cascade(stages).to_stored())
            advance(1)
    return Cascade(stages)


def _subsample(
    features: Features, labels: np.ndarray, scores: np.ndarray, hard_negative_count: int, generator: np.random.Generator
) -> _TrainingRows:
    """Keep the positives and the top-scoring negatives. Sample the other negatives, with importance weights."""
    ranks = np.empty(len(scores))
    ranks[np.argsort(-np.where(labels, -np.inf, scores))] = np.arange(1, len(scores) + 1)
    probabilities = np.where(labels, 1, np.minimum(hard_negative_count / ranks, 1))
    selected = np.flatnonzero(generator.random(len(scores)) < probabilities)
    # Without this, a few theorems with very many proofs would outweigh all others.
    weights = 1 / probabilities[selected] * np.sqrt(8 / (labels.sum() + 2))
    names = list(features)
    return _TrainingRows(names, build_feature_matrix(features, names)[selected], labels[selected], weights)


def _train_stage(
    samples: Sequence[_TrainingRows], settings: CascadeSettings, is_screening: bool, seed: int, jobs: int | None
) -> Stage:
    names, *columns = zip(*samples, strict=True)
    features, labels, weights = map(np.concatenate, columns)
    parameters: dict[str, Any] = {"seed": seed, "jobs": jobs, "lambda_l2": 30, "min_data_in_leaf": 40}
    if is_screening:
        parameters |= {"trees": min(settings.trees, 40), "max_depth": 5, "num_leaves": 32, "learning_rate": 0.25}
    else:
        parameters |= {"trees": settings.trees, "learning_rate": settings.learning_rate, "feature_fraction": 0.25}
    return Stage(names[0], train_reranker(features, labels, weights=weights, **parameters))
