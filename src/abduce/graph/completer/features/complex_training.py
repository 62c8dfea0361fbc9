"""Training of ComplEx by sampled softmax, with the N3 penalty and relation prediction as an auxiliary loss.

A batch has edges of one edge type. Its negatives are its other targets, other targets of that edge type, and a few
uniform entities: these few hold most of the softmax's mass. Subtracting the log probability that a negative is in the
sample removes the bias. Relation prediction (Chen et al., 2021) is a softmax over a sample of the edge types.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from abduce.core.kernels import jit_kernel
from abduce.core.models.epochs import Arrays, Schedule, Trainer, run_epochs
from abduce.graph.data.store import AdjacencyIndex, Edges, Floats, Graph, Ids
from abduce.graph.embeddings.complex import ComplexEmbeddings
from abduce.graph.method import GraphTrainingContext
from abduce.graph.paths.walks import get_edge_range

_BATCH_SIZE, _MIN_BATCH_COUNT = 96, 40
_TYPED_NEGATIVES, _UNIFORM_NEGATIVES, _NEGATIVE_EDGE_TYPES = 48, 64, 32
_LEARNING_RATE, _INITIAL_SCALE = 0.2, 1e-2
_N3_WEIGHT = np.float32(0.05)
_MAX_RELATION_WEIGHT, _WEIGHT_PER_EDGE_TYPE = 0.5, 1 / 800  # Relation prediction helps if there are many relations.
_MAX_CHECKPOINTS = 6  # per stage
_PLUS, _CONJUGATE = np.float32(1), np.float32(-1)

_kernel = jit_kernel(error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp", "afn"})


class Parameters(NamedTuple):
    """The embeddings, and Adagrad's sums of squared gradients."""

    entities: Floats
    edge_types: Floats
    entity_squares: Floats
    edge_type_squares: Floats


class ComplexTrainer(Trainer):
    """Embeddings and their optimizer state, so that training can continue after held-out facts are restored."""

    def __init__(self, graph: Graph, dimension: int, context: GraphTrainingContext) -> None:
        rng, row_counts = np.random.default_rng(context.seed), (len(graph.entities), graph.edge_type_count)
        tables = [rng.standard_normal((count, dimension), np.float32) * _INITIAL_SCALE for count in row_counts]
        self._parameters = Parameters(*tables, *(np.full_like(table, 1e-12) for table in tables))
        self._context, self._graph, self._schedule = context, graph, Schedule(0)

    def train(self, graph: Graph, epochs: int, stage: str, scale: float = 1.0) -> ComplexEmbeddings:
        """Train with a learning rate that decays linearly from `scale` times the default, checkpointing as `stage`."""
        from threadpoolctl import threadpool_limits

        context, round_size = self._context, -(-epochs // _MAX_CHECKPOINTS)
        schedule = Schedule(
            epochs, context.seed, lambda epoch: scale * (1 - epoch / epochs), epochs_per_round=round_size
        )
        self._graph, self._schedule = graph, schedule
        with threadpool_limits(1, "blas"):  # The products are too small for threads.
            history = run_epochs(self, schedule, context.open_checkpoint(context.settings, stage), "Embeddings")
        done = context.history[-1]["epoch"] if context.history else 0
        context.history += [{**entry, "epoch": done + entry["epoch"]} for entry in history]
        entities, edge_types = self._parameters[:2]
        return ComplexEmbeddings(entities * (graph.degrees > 0)[:, None], edge_types.copy())

    def run_round(self, epochs: range, advance: Callable[[float], None]) -> dict[str, float]:
        graph, loss = self._graph, 0.0
        sources, edge_types, targets = graph.edge_sources, graph.edges.edge_types, graph.edges.targets
        sizes = np.bincount(edge_types, minlength=graph.edge_type_count)
        batches = _split_by_edge_type(sizes, max(1, min(_BATCH_SIZE, len(sources) // _MIN_BATCH_COUNT)))
        for epoch in epochs:
            rng = np.random.default_rng([self._schedule.seed, epoch])
            order = rng.permutation(len(sources))
            order = order[np.argsort(edge_types[order].astype(np.min_scalar_type(len(sizes))), kind="stable")]
            examples = sources[order], targets[order], rng.permutation(batches)
            rate = np.float32(_LEARNING_RATE * self._schedule.learning_rate_scale(epoch))
            loss = _run_epoch(graph.edges, graph.adjacency, sizes, *examples, self._parameters, rate, rng)
            advance(1)
        return {"train_loss": loss / len(sources)}

    def get_parameters(self) -> Arrays:
        return {name: getattr(self._parameters, name).copy() for name in Parameters._fields[:2]}

    def get_optimizer_state(self) -> Arrays:
        return {name: getattr(self._parameters, name) for name in Parameters._fields[2:]}

    def set_parameters(self, arrays: Arrays) -> None:
        for name, array in arrays.items():
            getattr(self._parameters, name)[:] = array

    set_optimizer_state = set_parameters


def _split_by_edge_type(sizes: Ids, batch_size: int) -> Ids:
    """Return [batches, 3]: an edge type, and a range of the edges when they are sorted by edge type."""
    counts = -(-sizes // batch_size)
    edge_types = np.arange(len(sizes)).repeat(counts)
    indices = np.arange(len(edge_types)) - (counts.cumsum() - counts)[edge_types]
    offsets, sizes, counts = (sizes.cumsum() - sizes)[edge_types], sizes[edge_types], counts[edge_types]
    return np.column_stack([edge_types, offsets + indices * sizes // counts, offsets + (indices + 1) * sizes // counts])


@_kernel
def _run_epoch(
    edges: Edges,
    adjacency: AdjacencyIndex,
    sizes: Ids,  # [edge types] the number of edges
    sources: Ids,
    targets: Ids,
    batches: Ids,
    parameters: Parameters,
    rate: float,
    rng: np.random.Generator,
) -> float:
    entity_count, type_count, loss = len(parameters.entities), len(parameters.edge_types), 0.0
    capacity = _BATCH_SIZE + _TYPED_NEGATIVES + _UNIFORM_NEGATIVES
    columns, sample, biases = np.full(entity_count, -1), np.empty(capacity, np.int64), np.empty(capacity, np.float32)
    for edge_type, start, stop in batches:
        inverse, size, count = edges.inverse[edge_type], stop - start, 0
        typed = adjacency.sources[adjacency.offsets[inverse] : adjacency.offsets[inverse + 1]]
        for index in range(size + _TYPED_NEGATIVES + _UNIFORM_NEGATIVES):
            if index < size:
                entity = np.int64(targets[start + index])
            elif index < size + _TYPED_NEGATIVES:
                entity = np.int64(typed[int(rng.random() * len(typed))])
            else:
                entity = np.int64(rng.random() * entity_count)
            if columns[entity] < 0:
                first, last = get_edge_range(edges, entity, inverse)
                expected = size * (last - first) / sizes[edge_type] + _TYPED_NEGATIVES * (last > first) / len(typed)
                biases[count] = np.log(-np.expm1(-expected - _UNIFORM_NEGATIVES / entity_count))
                columns[entity], sample[count] = count, entity
                count += 1
        answers = columns[targets[start:stop]]
        columns[sample[:count]] = -1
        others = rng.permutation(type_count)
        types = np.concatenate((np.array([edge_type]), others[others != edge_type][:_NEGATIVE_EDGE_TYPES]))
        loss += train_batch(parameters, sources[start:stop], types, sample[:count], biases[:count], answers, rate)
    return loss


@_kernel
def train_batch(
    parameters: Parameters, sources: Ids, types: Ids, sample: Ids, biases: Floats, answers: Ids, rate: float
) -> float:
    """Take an Adagrad step, and return the entity loss. `types[0]` is the edge type; `answers` index `sample`."""
    entities, size = parameters.entities, len(sources)
    candidates, relations = _gather_rows(entities, sample), _gather_rows(parameters.edge_types, types)
    queries, pairs = np.zeros((size, entities.shape[1]), np.float32), np.zeros((size, entities.shape[1]), np.float32)
    for row in range(size):
        _add_product(entities[sources[row]], _PLUS, relations[0], queries[row])
        _add_product(entities[sources[row]], _CONJUGATE, candidates[answers[row]], pairs[row])
    by_query, by_candidate, loss = _differentiate_softmax(queries, candidates, biases, answers, _PLUS)
    type_biases = np.full(len(types), np.log((len(types) - 1) / (len(parameters.edge_types) - 1)), np.float32)
    type_answers = np.zeros(size, np.int64)
    weight = np.float32(min(_WEIGHT_PER_EDGE_TYPE * len(parameters.edge_types), _MAX_RELATION_WEIGHT))
    by_pair, by_relation, _ = _differentiate_softmax(pairs, relations, type_biases, type_answers, weight)
    by_source = np.zeros_like(queries)
    for row in range(size):
        source, target, by_target = entities[sources[row]], candidates[answers[row]], by_candidate[answers[row]]
        _add_product(relations[0], _CONJUGATE, by_query[row], by_source[row])
        _add_product(by_pair[row], _CONJUGATE, target, by_source[row])
        _add_product(source, _CONJUGATE, by_query[row], by_relation[0])
        _add_product(source, _PLUS, by_pair[row], by_target)
        _add_n3_gradient(source, _N3_WEIGHT, by_source[row])
        _add_n3_gradient(target, _N3_WEIGHT, by_target)
    _add_n3_gradient(relations[0], _N3_WEIGHT * np.float32(size), by_relation[0])
    _update_rows(parameters.edge_types, parameters.edge_type_squares, types, by_relation, rate)
    _update_rows(entities, parameters.entity_squares, sources, by_source, rate)
    _update_rows(entities, parameters.entity_squares, sample, by_candidate, rate)
    return loss


@_kernel
def _differentiate_softmax(
    queries: Floats, candidates: Floats, biases: Floats, answers: Ids, weight: float
) -> tuple[Floats, Floats, float]:
    """Return the gradients of `weight` times the cross-entropy, and the cross-entropy. An answer has no bias."""
    scores, loss = np.dot(queries, candidates.T), 0.0
    for index in range(len(scores)):
        row, answer_score = scores[index], scores[index, answers[index]]
        for column in range(len(row)):
            row[column] -= biases[column]
        row[answers[index]] = answer_score
        maximum, total = row.max(), np.float32(0)
        for column in range(len(row)):
            power = np.float32(1) + max(row[column] - maximum, np.float32(-30)) * np.float32(2**-10)
            for _ in range(10):  # exp(x) is about (1 + x / n)^n, which the compiler vectorizes.
                power *= power
            row[column], total = power, total + power
        loss += np.log(total) + maximum - answer_score
        for column in range(len(row)):
            row[column] *= weight / total
        row[answers[index]] -= weight
    return np.dot(scores, candidates), np.dot(scores.T, queries), loss


@_kernel
def _gather_rows(table: Floats, rows: Ids) -> Floats:
    gathered = np.empty((len(rows), table.shape[1]), np.float32)
    for index, row in enumerate(rows):
        for column in range(table.shape[1]):
            gathered[index, column] = table[row, column]
    return gathered


@_kernel
def _add_product(left: Floats, sign: float, right: Floats, out: Floats) -> None:
    """Add the complex product to `out`. `sign` multiplies the imaginary part of `left`."""
    for index in range(len(left) // 2):
        real, imaginary = left[2 * index], sign * left[2 * index + 1]
        out[2 * index] += real * right[2 * index] - imaginary * right[2 * index + 1]
        out[2 * index + 1] += real * right[2 * index + 1] + imaginary * right[2 * index]


@_kernel
def _add_n3_gradient(vector: Floats, weight: float, out: Floats) -> None:
    """The penalty is `weight` times the sum of the cubed moduli."""
    for index in range(len(vector) // 2):
        real, imaginary = vector[2 * index], vector[2 * index + 1]
        factor = np.float32(3) * weight * np.sqrt(real * real + imaginary * imaginary)
        out[2 * index] += factor * real
        out[2 * index + 1] += factor * imaginary


@_kernel
def _update_rows(table: Floats, squares: Floats, rows: Ids, gradients: Floats, rate: float) -> None:
    for index, row in enumerate(rows):
        values, sums, gradient = table[row], squares[row], gradients[index]
        for column in range(len(values)):
            sums[column] += gradient[column] * gradient[column]
            values[column] -= rate * gradient[column] / np.sqrt(sums[column])
