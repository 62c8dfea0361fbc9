"""TransR (Lin et al., 2015)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from abduce.core.errors import InputError
from abduce.core.models.settings import declare_setting
from abduce.graph.data.store import Floats, Graph
from abduce.graph.embeddings.distances import compute_term, vector_kernel
from abduce.graph.embeddings.negatives import TriplePairs
from abduce.graph.embeddings.sgd import StepContext, add_and_project, differentiate_term, is_violation
from abduce.graph.embeddings.transe import TransE
from abduce.graph.embeddings.translation import BatchUpdate, Count, ProjectedTranslation, Rate, TranslationSettings
from abduce.graph.method import GraphTrainingContext

MAX_MATRIX_ELEMENTS = 1 << 28


@dataclass(frozen=True)
class TransRSettings(TranslationSettings):
    epochs: Count = 50
    learning_rate: Rate = declare_setting("rate", 0.001)
    transe_epochs: Count = 500  # Training starts from a TransE model and identity matrices.


class TransR(ProjectedTranslation):
    """A fact's score is −‖M h + r − M t‖, with a matrix M for each relation whose rows stay in the unit ball."""

    Settings = TransRSettings
    name = "TransR"
    checkpoint_stage = "transr"

    @classmethod
    def initialize_arrays(cls, graph: Graph, settings: Any, context: GraphTrainingContext) -> dict[str, np.ndarray]:
        if len(graph.relations) * settings.dimension**2 > MAX_MATRIX_ELEMENTS:
            cause = f"TransR's matrices would exceed the limit of {MAX_MATRIX_ELEMENTS:,} elements"
            raise InputError(cause, remedy="Lower the dimension.")
        shared = {"dimension": settings.dimension, "margin": settings.margin, "norm": settings.norm}
        transe = TransE.train(graph, TranslationSettings(epochs=settings.transe_epochs, **shared), context)
        identities = np.tile(np.eye(settings.dimension, dtype=np.float32), (len(graph.relations), 1, 1))
        return transe.arrays | {"matrices": identities}

    def build_update(self, context: GraphTrainingContext) -> BatchUpdate:
        return lambda pairs, step, _: run_transr_sgd(
            self.entities, self.edge_types, self.arrays["matrices"], pairs, step
        )

    def project(self, vectors: Floats, relation: int) -> Floats:
        return vectors @ self.arrays["matrices"][relation].T


@vector_kernel
def run_transr_sgd(
    entities: Floats, relations: Floats, matrices: Floats, pairs: TriplePairs, step: StepContext
) -> float:
    """With x = h − t and g the gradient of the residual: ∂r = g, ∂x = Mᵀ g, ∂M = g xᵀ."""
    edges, loss, learning_rate, buffer = step
    total, dimension = 0.0, entities.shape[1]
    for index in range(len(pairs)):
        pair, violation = pairs[index], loss.margin
        for side in range(2):
            head, tail = entities[pair[side, 0]], entities[pair[side, 2]]
            x, g, matrix = buffer[side], buffer[2 + side], matrices[pair[side, 1] >> 1]
            for k in range(dimension):
                x[k] = head[k] - tail[k]
            for row in range(dimension):
                residual = relations[pair[side, 1], row]
                for k in range(dimension):
                    residual += matrix[row, k] * x[k]
                g[row] = differentiate_term(residual, loss.l1)
                violation += -compute_term(residual, loss.l1) if side else compute_term(residual, loss.l1)
        if not is_violation(edges, pair[1], violation):
            continue
        total += violation
        for side in range(2):
            g, x_grad, matrix = buffer[2 + side], buffer[4 + side], matrices[pair[side, 1] >> 1]
            for k in range(dimension):
                x_grad[k] = 0
            for row in range(dimension):
                weight = g[row]
                for k in range(dimension):
                    x_grad[k] += weight * matrix[row, k]
        for side in range(2):
            scale, g = np.float32(learning_rate if side else -learning_rate), buffer[2 + side]
            add_and_project(entities[pair[side, 0]], buffer[4 + side], scale)
            add_and_project(entities[pair[side, 2]], buffer[4 + side], -scale)
            add_and_project(relations[pair[side, 1]], g, scale)
            for row in range(dimension):
                add_and_project(matrices[pair[side, 1] >> 1, row], buffer[side], scale * g[row])
    return total
