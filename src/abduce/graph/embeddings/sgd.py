"""Stochastic gradient descent on the margin losses of facts and paths, with manually derived gradients.

The *energy* of a difference vector is its distance d, or in PSTransE tanh(scale · d) = 1 − sim. Threads update shared
vectors without locks (Hogwild), since two samples rarely have an entity in common.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from abduce.graph.data.store import Edges, Floats, Ids
from abduce.graph.embeddings.distances import compute_term, inline_vector_kernel, vector_kernel
from abduce.graph.embeddings.negatives import TriplePairs
from abduce.graph.paths.walks import has_edge

ONE = np.float32(1)


class Loss(NamedTuple):
    """The form of the loss, and the weights of its path terms relative to the fact term."""

    margin: float
    l1: bool
    tanh: bool = False
    path_weight: float = 0.0
    confidence_weight: float = 0.0
    fact_scale: float = 1.0  # on the distance between h + r and t, inside the tanh
    path_scale: float = 1.0  # on the distance between p and r, inside the tanh


class StepContext(NamedTuple):
    edges: Edges
    loss: Loss
    learning_rate: float
    buffer: Floats  # [6, dimension]


class PathSamples(NamedTuple):
    """Paths that are parallel to facts, equally many for each triple pair."""

    paths: Ids  # [samples, 3] edge types, padded with -1
    edge_types: NDArray[np.uint32]  # [samples, 2] the fact's edge type r, and a negative r′
    confidences: Floats  # [samples, 2] P(r | p) and P(r′ | p)


@inline_vector_kernel
def compute_energy(distance: np.float32, tanh: bool, scale: float) -> tuple[np.float32, np.float32]:
    """Return the energy of `distance` and its derivative."""
    if not tanh:
        return distance, ONE
    value = np.float32(2) / (ONE + np.float32(math.exp(np.float32(-2 * scale) * distance))) - ONE
    return value, np.float32(scale) * (ONE - value * value)


@inline_vector_kernel
def differentiate_term(difference: np.float32, l1: bool) -> np.float32:
    """Return the derivative of `compute_term`."""
    return (ONE if difference > 0 else -ONE) if l1 else difference + difference


@inline_vector_kernel
def add_and_project(vector: Floats, direction: Floats, scale: np.float32) -> None:
    """Add `scale` times `direction` to `vector`, and project it onto the unit ball."""
    squared_norm = np.float32(0)
    for k in range(len(vector)):
        value = vector[k] + scale * direction[k]
        vector[k] = value
        squared_norm += value * value
    if squared_norm > ONE:
        factor = ONE / np.float32(math.sqrt(squared_norm))
        for k in range(len(vector)):
            vector[k] *= factor


@inline_vector_kernel
def is_violation(edges: Edges, negative: NDArray[np.uint32], violation: float) -> bool:
    """Tell whether the margin `violation` is positive and `negative` is not a stored fact."""
    return violation > 0 and not has_edge(edges, np.int64(negative[0]), np.int64(negative[1]), np.int64(negative[2]))


@inline_vector_kernel
def _compute_distance(entities: Floats, relations: Floats, edge: NDArray[np.uint32], l1: bool) -> np.float32:
    head, relation, tail = entities[edge[0]], relations[edge[1]], entities[edge[2]]
    total = np.float32(0)
    for k in range(len(head)):
        total += compute_term(head[k] + relation[k] - tail[k], l1)
    return total


@inline_vector_kernel
def _update_pair(entities: Floats, relations: Floats, pair: TriplePairs, step: StepContext) -> float:
    """Take a gradient step on [γ + E(h + r − t) − E(h′ + r′ − t′)]₊."""
    edges, loss, learning_rate, buffer = step
    positive_distance = _compute_distance(entities, relations, pair[0], loss.l1)
    negative_distance = _compute_distance(entities, relations, pair[1], loss.l1)
    positive, positive_slope = compute_energy(positive_distance, loss.tanh, loss.fact_scale)
    negative, negative_slope = compute_energy(negative_distance, loss.tanh, loss.fact_scale)
    violation = loss.margin + positive - negative
    if not is_violation(edges, pair[1], violation):
        return 0.0
    for side in range(2):
        head, relation, tail = entities[pair[side, 0]], relations[pair[side, 1]], entities[pair[side, 2]]
        for k in range(len(head)):
            buffer[side, k] = differentiate_term(head[k] + relation[k] - tail[k], loss.l1)
    for side in range(2):
        scale = np.float32(learning_rate) * (negative_slope if side else -positive_slope)
        add_and_project(entities[pair[side, 0]], buffer[side], scale)
        add_and_project(relations[pair[side, 1]], buffer[side], scale)
        add_and_project(entities[pair[side, 2]], buffer[side], -scale)
    return violation


@inline_vector_kernel
def _update_path(relations: Floats, samples: PathSamples, sample: int, step: StepContext) -> float:
    """Take a gradient step on α [γ + E(p − r) − E(p − r′)]₊ + β Σ (sim(p, x) − P(x | p))², for x = r and r′."""
    _, loss, learning_rate, buffer = step
    path, relation = samples.paths[sample], relations[samples.edge_types[sample, 0]]
    other = relations[samples.edge_types[sample, 1]]
    first, second, third = relations[path[0]], relations[max(path[1], 0)], relations[max(path[2], 0)]
    has_second, has_third = np.float32(path[1] >= 0), np.float32(path[2] >= 0)
    positive_grad, negative_grad, path_grad = buffer[0], buffer[1], buffer[2]
    positive_distance = negative_distance = np.float32(0)
    for k in range(len(first)):
        path_grad[k] = first[k] + has_second * second[k] + has_third * third[k]
    for k in range(len(first)):
        positive_distance += compute_term(path_grad[k] - relation[k], loss.l1)
        negative_distance += compute_term(path_grad[k] - other[k], loss.l1)
        positive_grad[k] = differentiate_term(path_grad[k] - relation[k], loss.l1)
        negative_grad[k] = differentiate_term(path_grad[k] - other[k], loss.l1)
    positive, positive_slope = compute_energy(positive_distance, loss.tanh, loss.path_scale)
    negative, negative_slope = compute_energy(negative_distance, loss.tanh, loss.path_scale)
    violation = loss.margin + positive - negative
    confidence, other_confidence = samples.confidences[sample, 0], samples.confidences[sample, 1]
    margin_weight = loss.path_weight if violation > 0 and confidence > other_confidence else 0.0
    error, other_error = ONE - positive - confidence, ONE - negative - other_confidence
    positive_scale = np.float32(learning_rate * positive_slope * (margin_weight - 2 * loss.confidence_weight * error))
    other_scale = np.float32(
        learning_rate * negative_slope * (margin_weight + 2 * loss.confidence_weight * other_error)
    )
    if positive_scale != 0 or other_scale != 0:
        for k in range(len(first)):
            path_grad[k] = other_scale * negative_grad[k] - positive_scale * positive_grad[k]
        for edge_type in path:
            if edge_type >= 0:
                add_and_project(relations[edge_type], path_grad, ONE)
        add_and_project(relation, positive_grad, positive_scale)
        if other_scale != 0:
            add_and_project(other, negative_grad, -other_scale)
    return margin_weight * violation + loss.confidence_weight * (error * error + other_error * other_error)


@vector_kernel
def run_sgd(entities: Floats, relations: Floats, pairs: TriplePairs, samples: PathSamples, step: StepContext) -> float:
    """Take a step for each pair and each of its paths, and return the total loss."""
    total, paths_per_pair = 0.0, len(samples.paths) // len(pairs)
    for index in range(len(pairs)):
        total += _update_pair(entities, relations, pairs[index], step)
        for sample in range(index * paths_per_pair, (index + 1) * paths_per_pair):
            total += _update_path(relations, samples, sample, step)
    return total


NO_PATHS = PathSamples(np.empty((0, 3), np.int32), np.empty((0, 2), np.uint32), np.empty((0, 2), np.float32))
