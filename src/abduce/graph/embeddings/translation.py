"""The base of the translation models: their embeddings, settings and trainer, and scoring by h + r ≈ t."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from annotated_types import Ge, Gt, Le

from abduce.core.answers import Evidence
from abduce.core.errors import AbduceError
from abduce.core.models.epochs import Arrays, Schedule, Trainer, find_best_epoch, run_epochs
from abduce.core.models.settings import declare_setting
from abduce.core.parallel.jobs import thread_map
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.embeddings.distances import compute_distances, compute_norms
from abduce.graph.embeddings.negatives import TriplePairs, get_training_edges, sample_pairs
from abduce.graph.embeddings.sgd import NO_PATHS, Loss, StepContext, run_sgd
from abduce.graph.evaluation.ranking import build_validator
from abduce.graph.method import GraphTrainingContext, Method, Queries

MAX_DIMENSION = 4096
_SCHEDULE = Schedule(0, monitor="mrr", maximize=True, prefer_later=True, early_stopping_rounds=4)
_ROUNDS = 10  # Each round ends with a validation and a checkpoint.
_BATCH_SIZE = 1 << 15

BatchUpdate = Callable[[TriplePairs, StepContext, np.random.Generator], float]
"""Takes a gradient step for each pair, and returns the total loss."""

Count = Annotated[int, Ge(1)]
Norm = Annotated[int, Ge(1), Le(2)]
Rate = Annotated[float, Gt(0), Le(10)]
Fraction = Annotated[float, Ge(0), Le(1)]
Weight = Annotated[float, Ge(0), Le(1000)]


@dataclass(frozen=True)
class TranslationSettings:
    dimension: Annotated[int, Ge(1), Le(MAX_DIMENSION)] = 100
    epochs: Count = 500  # An epoch samples as many facts as the graph has.
    learning_rate: Rate = declare_setting("rate", 0.01)
    learning_rate_decay: Fraction = declare_setting("decay", 1.0)  # the relative linear decrease over all epochs
    margin: Weight = 1.0  # γ
    norm: Norm = 1  # 1 for the L1 distance, 2 for the squared L2 distance


class Translation(Method):
    """Embeddings of entities and edge types, all within the unit ball."""

    name: ClassVar[str]  # shown in progress messages
    checkpoint_stage: ClassVar[str]  # the suffix of the checkpoint directory; changing it orphans stored checkpoints
    reciprocal: ClassVar[bool] = False  # whether an inverse has its own vector, instead of −r

    def __init__(self, graph: Graph, settings: Any, arrays: Mapping[str, np.ndarray]) -> None:
        self.graph, self.settings, self.l1 = graph, settings, settings.norm == 1
        self.arrays = {name: array for name, array in arrays.items() if not name.startswith("graph.")}
        self.entities: Floats = arrays["entities"]  # [entities, d]
        self.edge_types: Floats = arrays["steps"]  # [edge types, d]

    @classmethod
    def train(cls, graph: Graph, settings: Any, context: GraphTrainingContext) -> Self:
        model = cls(graph, settings, cls.initialize_arrays(graph, settings, context))
        schedule = replace(_SCHEDULE, epochs=settings.epochs, epochs_per_round=math.ceil(settings.epochs / _ROUNDS))
        checkpoint = context.open_checkpoint(context.settings, cls.checkpoint_stage)
        context.history = run_epochs(_TranslationTrainer(model, context), schedule, checkpoint, f"Training {cls.name}")
        context.metrics.update(find_best_epoch(context.history, schedule))
        return model

    @classmethod
    def initialize_arrays(cls, graph: Graph, settings: Any, context: GraphTrainingContext) -> dict[str, np.ndarray]:
        """Return random vectors with a norm of about 0.5."""
        rng, bound = np.random.default_rng(context.seed), math.sqrt(0.75 / settings.dimension)
        counts, dimension = {"entities": len(graph.entities), "steps": graph.edge_type_count}, settings.dimension
        return {key: rng.uniform(-bound, bound, (n, dimension)).astype(np.float32) for key, n in counts.items()}

    def build_update(self, context: GraphTrainingContext) -> BatchUpdate:
        return lambda pairs, step, _: run_sgd(self.entities, self.edge_types, pairs, NO_PATHS, step)

    @property
    def loss(self) -> Loss:
        return Loss(float(self.settings.margin), self.l1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return self.arrays

    @classmethod
    def from_arrays(cls, graph: Graph, settings: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(graph, settings, arrays)

    def project(self, vectors: Floats, relation: int) -> Floats:
        """Apply the linear projection of `relation` to entity vectors."""
        return vectors

    def to_similarity(self, distance: Floats) -> Floats:
        """Convert distances to scores. It may overwrite `distance`."""
        return np.negative(distance, out=distance)

    def score_entities(self, sources: Ids, edge_types: Ids) -> Floats:
        queries = self.entities[sources] + self.edge_types[edge_types]
        return self.to_similarity(compute_distances(queries, self.entities, self.l1))

    def score_relations(self, heads: Ids, tails: Ids) -> Floats:
        differences = self.entities[tails] - self.entities[heads]
        return self.to_similarity(compute_distances(differences, self.edge_types[::2], self.l1))

    def compute_distance(self, source: int, edge_type: int, target: int) -> float:
        projected = self.project(self.entities[[source]] - self.entities[[target]], edge_type // 2)
        return float(compute_norms(projected + self.edge_types[edge_type], self.l1)[0])

    def explain_answers(self, queries: Queries, limit: int) -> list[list[list[Evidence]]]:
        return [[self.explain_edge(*query[:2], target, limit) for target in query[2]] for query in queries]

    def explain_edge(self, source: int, edge_type: int, target: int, limit: int) -> list[Evidence]:
        distance = self.compute_distance(source, edge_type, target)
        text = f"similarity: head + relation is at distance {distance:.3g} from the tail"
        return [Evidence("similarity", text, {"distance": distance, "share": 1.0})][:limit]


class ProjectedTranslation(Translation):
    """A model that projects the entities for each relation, once for all queries of that relation."""

    batch_by_edge_type = True

    def score_entities(self, sources: Ids, edge_types: Ids) -> Floats:
        scores = np.empty((len(sources), len(self.entities)), np.float32)
        for relation in np.unique(edge_types // 2):
            rows, projected = edge_types // 2 == relation, self.project(self.entities, relation)
            queries = projected[sources[rows]] + self.edge_types[edge_types[rows]]
            scores[rows] = -compute_distances(queries, projected, self.l1)
        return scores

    def score_relations(self, heads: Ids, tails: Ids) -> Floats:
        differences = self.entities[tails] - self.entities[heads]
        columns = [
            compute_distances(self.edge_types[[2 * relation]], self.project(differences, relation), self.l1)[0]
            for relation in range(len(self.graph.relations))
        ]
        return -np.column_stack(columns)


class _TranslationTrainer(Trainer):
    def __init__(self, model: Translation, context: GraphTrainingContext) -> None:
        self._model, self._context, self._edges = model, context, get_training_edges(model.graph, model.reciprocal)
        self._update, self._validate = model.build_update(context), build_validator(model, context)

    def run_round(self, epochs: range, advance: Callable[[float], None]) -> dict[str, float]:
        model, settings, edges = self._model, self._model.settings, self._edges
        first, last = epochs.start * len(edges), epochs.stop * len(edges)

        def train_batch(start: int) -> float:
            count, rng = min(_BATCH_SIZE, last - start), np.random.default_rng([self._context.seed, start])
            scale = 1 - settings.learning_rate_decay * start / (settings.epochs * len(edges))
            pairs = sample_pairs(model.graph, edges, model.reciprocal, count, rng)
            buffer = np.empty((6, settings.dimension), np.float32)
            step = StepContext(model.graph.edges, model.loss, settings.learning_rate * scale, buffer)
            loss = self._update(pairs, step, rng)
            advance(count / len(edges))
            return loss

        loss = sum(thread_map(train_batch, range(first, last, _BATCH_SIZE), self._context.jobs)) / (last - first)
        if not all(np.isfinite(array).all() for array in model.arrays.values()):
            raise AbduceError("training diverged", remedy="Lower the learning rate with --set rate=VALUE.")
        if not model.reciprocal:
            model.edge_types[1::2] = -model.edge_types[::2]
        return {"train_loss": loss, **self._validate()}

    def get_parameters(self) -> Arrays:
        return {name: array.copy() for name, array in self._model.arrays.items()}

    def set_parameters(self, arrays: Arrays) -> None:
        for name, array in arrays.items():
            self._model.arrays[name][:] = array
