"""TransH (Wang et al., 2014)."""

import math
from typing import Any

import numpy as np

from abduce.graph.data.store import Floats, Graph
from abduce.graph.embeddings.distances import compute_term, dot, vector_kernel
from abduce.graph.embeddings.negatives import TriplePairs
from abduce.graph.embeddings.sgd import ONE, StepContext, add_and_project, differentiate_term, is_violation
from abduce.graph.embeddings.translation import BatchUpdate, ProjectedTranslation, TranslationSettings
from abduce.graph.method import GraphTrainingContext


class TransH(ProjectedTranslation):
    """A fact's score is −‖h⊥ + r − t⊥‖, where x⊥ = x − (w · x) w lies on the relation's hyperplane, normal to w."""

    Settings = TranslationSettings
    name = "TransH"
    checkpoint_stage = "transh"

    @classmethod
    def initialize_arrays(cls, graph: Graph, settings: Any, context: GraphTrainingContext) -> dict[str, np.ndarray]:
        shape = (len(graph.relations), settings.dimension)
        normals = np.random.default_rng([context.seed, 0, 1]).standard_normal(shape, np.float32)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        return super().initialize_arrays(graph, settings, context) | {"normals": normals}

    def build_update(self, context: GraphTrainingContext) -> BatchUpdate:
        return lambda pairs, step, _: run_transh_sgd(
            self.entities, self.edge_types, self.arrays["normals"], pairs, step
        )

    def project(self, vectors: Floats, relation: int) -> Floats:
        normal = self.arrays["normals"][relation]
        return vectors - np.outer(vectors @ normal, normal)


@vector_kernel
def run_transh_sgd(
    entities: Floats, relations: Floats, normals: Floats, pairs: TriplePairs, step: StepContext
) -> float:
    """With x = h − t and g the gradient of the residual: ∂r = g, ∂x = g − (w · g) w, ∂w = −(w · x) g − (w · g) x."""
    edges, loss, learning_rate, buffer = step
    total, dimension = 0.0, entities.shape[1]
    for index in range(len(pairs)):
        pair, violation = pairs[index], loss.margin
        for side in range(2):
            head, tail = entities[pair[side, 0]], entities[pair[side, 2]]
            relation, normal = relations[pair[side, 1]], normals[pair[side, 1] >> 1]
            x, residual, distance = buffer[side], buffer[2 + side], np.float32(0)
            for k in range(dimension):
                x[k] = head[k] - tail[k]
            normal_x = dot(normal, x)
            for k in range(dimension):
                residual[k] = x[k] - normal_x * normal[k] + relation[k]
                distance += compute_term(residual[k], loss.l1)
            violation += float(-distance if side else distance)
        if not is_violation(edges, pair[1], violation):
            continue
        total += violation
        for side in range(2):
            x, g, normal_grad, normal = buffer[side], buffer[2 + side], buffer[4 + side], normals[pair[side, 1] >> 1]
            for k in range(dimension):
                g[k] = differentiate_term(g[k], loss.l1)
            normal_x, normal_g = dot(normal, x), dot(normal, g)
            for k in range(dimension):
                normal_grad[k] = -normal_x * g[k] - normal_g * x[k]
            for k in range(dimension):
                x[k] = g[k] - normal_g * normal[k]
        for side in range(2):
            scale, normal = np.float32(learning_rate if side else -learning_rate), normals[pair[side, 1] >> 1]
            add_and_project(entities[pair[side, 0]], buffer[side], scale)
            add_and_project(entities[pair[side, 2]], buffer[side], -scale)
            add_and_project(relations[pair[side, 1]], buffer[2 + side], scale)
            add_and_project(normal, buffer[4 + side], scale)
            inverse_norm = ONE / np.float32(math.sqrt(dot(normal, normal)) + 1e-12)
            for k in range(dimension):
                normal[k] *= inverse_norm
    return total
