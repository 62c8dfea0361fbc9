"""A learned projection for each edge type, from a source's attribute vector x to those of its targets y.

    score(x, r, y) = (x * a_r + (x U * d_r) V' + b_r) · y

All edge types share U and V, so that a rare relation learns from the others. It is trained by sampled softmax.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from abduce.core.models.epochs import Schedule
from abduce.graph.completer.attributes.vectors import EntityVectors
from abduce.graph.data.store import Graph, Ids
from abduce.graph.method import GraphTrainingContext

if TYPE_CHECKING:
    from torch import Tensor

SCALE = 16
"""The inverse temperature of the softmax. An untrained projection scores by cosine."""
_BATCH_SIZE, _MIN_STEPS, _MAX_EPOCHS, _ROUNDS = 512, 200, 12, 10
_NEGATIVE_COUNT, _NEIGHBOR_NEGATIVES = 768, 6
_LEARNING_RATE, _WEIGHT_DECAY, _DIAGONAL_RATE = 5e-3, 0.2, 5


class Projection(NamedTuple):
    """The fields are NumPy arrays, or torch tensors during training."""

    left: Any  # [dimension, rank] U
    right: Any  # [dimension, rank] V
    gates: Any  # [edge types, rank] d
    diagonals: Any  # [edge types, dimension] a
    biases: Any  # [edge types, dimension] b

    @classmethod
    def create(cls, dimension: int, type_count: int, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        left, right = rng.standard_normal((2, dimension, dimension), np.float32) / np.float32(dimension**0.5)
        gates = rng.standard_normal((type_count, dimension), np.float32)
        return cls(left, 0.1 * right, gates, np.full_like(gates, 0.5), np.zeros_like(gates))

    def pad(self, type_count: int) -> Self:
        """Return the projection with zeros for new edge types."""
        return type(self)(*self[:2], *(np.pad(table, ((0, type_count - len(table)), (0, 0))) for table in self[2:]))

    def project_sources(self, vectors: Any, edge_types: Any) -> Any:
        """Return the vectors whose dot product with y is score(x, r, y), for x in `vectors`."""
        mixed = (vectors @ self.left * self.gates[edge_types]) @ self.right.T
        return SCALE * (vectors * self.diagonals[edge_types] + mixed + self.biases[edge_types])

    def project_targets(self, vectors: Any, edge_types: Any) -> Any:
        """Return the vectors whose dot product with x is score(x, r, y) without its bias, for y in `vectors`."""
        return SCALE * (
            vectors * self.diagonals[edge_types] + (vectors @ self.right * self.gates[edge_types]) @ self.left.T
        )


def train_projection(
    initial: Projection,
    graph: Graph,
    vectors: EntityVectors,
    sample_count: float,
    context: GraphTrainingContext,
    scale: float = 1,
) -> Projection:
    """Train on about `sample_count` edges of `graph`, from `scale` times the default learning rate."""
    import torch

    from abduce.core.models.networks import choose_device, fit, limit_torch_threads

    is_present, sources, (edge_types, targets) = vectors.neighbors[:, 0] >= 0, graph.edge_sources, graph.edges[1:3]
    if not len(edges := np.flatnonzero(is_present[sources] & is_present[targets])):
        return initial
    device, sample_count = choose_device(context.options.device), min(sample_count, _MAX_EPOCHS * len(edges))
    batch_size = int(np.clip(sample_count // _MIN_STEPS, 32, _BATCH_SIZE))
    step_count = int(sample_count // (batch_size * _ROUNDS)) + 1
    # Half of the negatives are uniform and half by degree; subtracting their log probability removes the bias.
    probabilities = (
        is_present / is_present.sum() + np.bincount(targets[edges], minlength=len(is_present)) / len(edges)
    ) / 2
    is_full_softmax = is_present.sum() <= _NEGATIVE_COUNT
    units = torch.from_numpy(vectors.units).to(device)

    def sample_batches(rng: np.random.Generator) -> Iterator[list[Tensor]]:
        batches = np.resize(
            rng.choice(edges, min(step_count * batch_size, len(edges)), False), (step_count, batch_size)
        )
        for batch, negatives in zip(
            batches, rng.choice(len(is_present), (step_count, _NEGATIVE_COUNT), p=probabilities), strict=True
        ):
            negatives = np.flatnonzero(is_present) if is_full_softmax else negatives
            biases = np.log(_NEGATIVE_COUNT * probabilities[negatives]).astype(np.float32) * (not is_full_softmax)
            own = _list_own_candidates(graph, vectors, sources[batch], edge_types[batch], targets[batch])
            arrays = sources[batch], edge_types[batch], *own, negatives, biases
            yield [torch.from_numpy(array).to(device) for array in arrays]

    parameters = torch.nn.ParameterList(torch.tensor(array) for array in initial).to(device)
    projection = Projection(*parameters)

    def compute_loss(batch: list[Tensor]) -> Tensor:
        batch_sources, batch_types, own, is_excluded, negatives, biases = batch
        queries = projection.project_sources(units[batch_sources], batch_types)
        own_scores = (units[own] * queries[:, None]).sum(dim=2).masked_fill(is_excluded, -1e4)
        scores = torch.addmm(-biases, queries, units[negatives].T).masked_fill(negatives == own[:, :1], -1e4)
        return torch.nn.functional.cross_entropy(torch.cat([own_scores, scores], 1), torch.zeros_like(own[:, 0]))

    groups: list[dict[str, Any]] = [
        {"params": projection[:2]},
        {"params": projection[2:4], "lr": _DIAGONAL_RATE * _LEARNING_RATE, "weight_decay": 0},
        {"params": projection[4:], "lr": _LEARNING_RATE / 2},
    ]
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = Schedule(_ROUNDS, context.seed, lambda epoch: scale * (1 - (epoch + 0.5) / _ROUNDS))
    with limit_torch_threads(1):
        fit(parameters, optimizer, schedule, batches=sample_batches, loss=compute_loss)
    return Projection(*(parameter.detach().cpu().numpy() for parameter in parameters))


def _list_own_candidates(
    graph: Graph, vectors: EntityVectors, sources: Ids, edge_types: Ids, targets: Ids
) -> tuple[Ids, np.ndarray]:
    """Return each edge's target and hard negatives, which are its source and similar entities, and which to exclude."""
    own = np.column_stack([targets, sources, vectors.neighbors[sources, :_NEIGHBOR_NEGATIVES]]).astype(np.int64)
    is_excluded = (own < 0) | graph.has_edge(sources[:, None], edge_types[:, None], own)
    is_excluded[:, 0] = False
    return own, is_excluded
