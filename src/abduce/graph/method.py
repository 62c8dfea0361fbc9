"""The interface of completion methods. Methods use integer ids only; the graph maps them to names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from abduce.core.answers import Evidence
from abduce.core.errors import InputError
from abduce.core.models.context import TrainingContext
from abduce.core.parallel.jobs import resolve_job_count
from abduce.graph.data.constraints import Constraints
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.evidence import build_constraint_evidence

_MAX_BATCH_SCORES = 1 << 22

Queries = Sequence[tuple[int, int, Sequence[int]]]  # the source, the edge type and the answers of each query
Explainer = Callable[[Queries, int], list[list[list[Evidence]]]]


@dataclass
class GraphTrainingContext(TrainingContext):
    settings: Any = None  # part of the identity of checkpoints
    valid: Ids | None = None  # [facts, 3] the validation facts, without those that have unknown names

    def __post_init__(self) -> None:
        self.seed, self.jobs = self.options.seed, resolve_job_count(self.options.jobs)


class Method(ABC):
    """A trained model of one graph.

    Scores are finite, and higher is more probable. Scoring is single-threaded and has no side effects, so callers may
    run batches in parallel. Stored facts may get any score: callers filter them out.
    """

    Settings: ClassVar[type]  # a frozen dataclass of JSON values, each with a default
    uses_attributes: ClassVar[bool] = False  # whether it can answer for an entity that has attributes and no facts
    graph: Graph

    @classmethod
    @abstractmethod
    def train(cls, graph: Graph, settings: Any, context: GraphTrainingContext) -> Self:
        """Train on the facts of `graph`."""

    @abstractmethod
    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the learned parameters. The caller saves the graph and the settings."""

    @classmethod
    @abstractmethod
    def from_arrays(cls, graph: Graph, settings: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        """Invert `to_arrays`."""

    @abstractmethod
    def score_entities(self, sources: Ids, edge_types: Ids) -> Floats:
        """Return [queries, entities]: the score of each entity as the target of each (source, edge type)."""

    @abstractmethod
    def score_relations(self, heads: Ids, tails: Ids) -> Floats:
        """Return [queries, relations]: the score of each relation for each (head, tail)."""

    @abstractmethod
    def explain_answers(self, queries: Queries, limit: int) -> list[list[list[Evidence]]]:
        """Return up to `limit` evidence items per answer, strongest first. No fact is evidence for itself."""

    def score_with_explainer(self, sources: Ids, edge_types: Ids) -> tuple[Floats, Explainer]:
        """Return `score_entities`, and an `explain_answers` for the same queries that may reuse its work."""
        return self.score_entities(sources, edge_types), self.explain_answers

    def score_facts(self, facts: Ids) -> Floats:
        """Return the score of each fact."""
        scores = np.empty(len(facts), np.float32)
        for start in range(0, len(facts), self.batch_size):
            heads, relations, tails = facts[start : start + self.batch_size].T.copy()
            batch_scores = self.score_entities(heads, 2 * relations)
            scores[start : start + len(heads)] = batch_scores[np.arange(len(heads)), tails]
        return scores

    def orient_fact(self, head: int, relation: int, tail: int) -> tuple[int, int, int]:
        """Return the (source, edge type, target) by which `score_facts` scores a fact."""
        return head, 2 * relation, tail

    def to_probabilities(self, scores: Floats) -> Floats | None:
        """Convert entity or fact scores to probabilities; None if the method is not calibrated."""
        return None

    def estimate_answers(self, facts: Ids) -> Floats | None:
        """Return the probability of each unstored fact, if it is not `to_probabilities` of its score as an answer."""
        return None

    def find_counterevidence(self, facts: Ids) -> list[list[Evidence]]:
        """Return what speaks against each fact, strongest first."""
        violations = zip(facts, self.constraints.find_violations(facts).tolist(), strict=True)
        return [[build_constraint_evidence(self.constraints, *entry)] if entry[1] else [] for entry in violations]

    def update(self, graph: Graph, settings: Any, seed: int, jobs: int) -> Self:
        """Like `with_graph`, but `graph` may have new relations, and the model may learn from the changes."""
        return self.with_graph(graph)

    def with_graph(self, graph: Graph) -> Self:
        """Return this model on a revision of its graph with the same relations, made by `revise_graph`."""
        raise InputError("this model's method cannot use new facts", remedy="Train again with them.")

    @cached_property
    def constraints(self) -> Constraints:
        return Constraints(self.graph)

    @property
    def batch_size(self) -> int:
        """The number of entity queries to score in one call."""
        return max(1, min(256, _MAX_BATCH_SCORES // len(self.graph.entities)))
