"""Training of the scorer from positive and unlabelled examples, whose labels mark only the held-out facts."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, logsigmoid

from abduce.core.models.epochs import Schedule
from abduce.core.models.networks import choose_device, fit, limit_torch_threads
from abduce.graph.completer.positive_unlabeled import compute_label_probability
from abduce.graph.completer.scorers import Layers, NetworkScorer, apply_signed_log, get_edge_types, standardize
from abduce.graph.completer.training_examples import AnswerExamples

_HIDDEN_SIZE, _CHUNK_SIZE = 64, 20_000
_EPOCHS, _MIN_STEPS, _BATCH_SIZES = 8, 1200, (8, 64)
_ROUNDS, _WARMUP_ROUNDS = 40, 4  # The learning rate is constant within a round.
_LEARNING_RATE = 1e-2
_WEIGHT_DECAY = 375  # in total over all steps. The linear part has none, so it dominates with few examples.
_TYPE_RATES, _TYPE_DECAY = (1.0, 0.2), 1  # of the edge types' biases and weights, relative to the other layers
_FREQUENCY_BOUNDS = 0.2, 0.8  # of c, which correspond to missing facts of 2.5% to 40% of the graph's size


def train_scorer(examples: AnswerExamples, seed: int, device: str = "cpu") -> NetworkScorer:
    torch_device, (inputs, scale) = choose_device(device), _prepare_inputs(examples.features)
    edge_types = get_edge_types(examples.features)
    rows = inputs, edge_types, examples.labels, examples.weights
    sizes, query_count = examples.sizes, len(examples.sizes)
    starts, batch_size = sizes.cumsum() - sizes, int(np.clip(_EPOCHS * query_count // _MIN_STEPS, *_BATCH_SIZES))
    step_count = max(_EPOCHS * query_count // batch_size // _ROUNDS, 10)

    def sample_batches(rng: np.random.Generator) -> Iterator[list[Tensor]]:
        samples = np.resize(rng.permutation(query_count), (step_count, batch_size))
        for sample in samples:
            counts = sizes[sample]
            segment_ids = np.arange(batch_size).repeat(counts)
            indices = np.arange(len(segment_ids)) + (starts[sample] - counts.cumsum() + counts)[segment_ids]
            arrays = segment_ids, *(column[indices] for column in rows)
            yield [torch.from_numpy(array).to(torch_device) for array in arrays]

    initial = _initialize_parameters(inputs.shape[1], edge_types.max() + 1, seed)
    parameters = nn.ParameterList(map(torch.from_numpy, initial)).to(torch_device)
    *weights, frequency_logit = parameters
    layers = Layers(*weights)

    def get_frequency() -> Tensor:
        return _FREQUENCY_BOUNDS[0] + (_FREQUENCY_BOUNDS[1] - _FREQUENCY_BOUNDS[0]) * (4 * frequency_logit).sigmoid()

    def compute_rate_scale(round_index: int) -> float:
        return min((round_index + 1) / _WARMUP_ROUNDS, (1 + np.cos(np.pi * round_index / _ROUNDS)) / 2)

    def compute_batch_loss(batch: list[Tensor]) -> Tensor:
        return _compute_loss(layers, get_frequency(), *batch) / batch_size

    decay = _WEIGHT_DECAY / (step_count * _ROUNDS)
    groups = [
        {"params": weights[:5], "weight_decay": decay},
        {"params": [*weights[5:7], frequency_logit], "weight_decay": 0},
    ]
    for table, rate in zip(weights[7:], _TYPE_RATES, strict=True):
        groups.append({"params": [table], "lr": rate * _LEARNING_RATE, "weight_decay": _TYPE_DECAY * decay / rate})
    optimizer = torch.optim.AdamW(groups, _LEARNING_RATE, fused=True)
    with limit_torch_threads(1):
        schedule = Schedule(_ROUNDS, seed, learning_rate_scale=compute_rate_scale, max_gradient_norm=5)
        fit(parameters, optimizer, schedule, batches=sample_batches, loss=compute_batch_loss)
    layers = Layers(*(weight.detach().cpu().double().numpy() for weight in layers))
    return NetworkScorer(layers, scale, get_frequency().item())


def _prepare_inputs(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the standardized inputs and their scale. Working in chunks avoids several copies of all examples."""
    inputs = np.empty((len(features), apply_signed_log(features[:1]).shape[1]), np.float32)
    chunks = [slice(start, start + _CHUNK_SIZE) for start in range(0, len(features), _CHUNK_SIZE)]
    for chunk in chunks:
        inputs[chunk] = apply_signed_log(features[chunk])
    mean = inputs.mean(axis=0, dtype=np.float64)
    variance = sum(np.square(inputs[chunk] - mean).sum(axis=0) for chunk in chunks) / len(inputs)
    scale = np.stack([mean, np.sqrt(variance) + 1e-2]).astype(np.float32)
    for chunk in chunks:
        inputs[chunk] = standardize(inputs[chunk], scale)
    return inputs, scale


def _initialize_parameters(input_size: int, type_count: int, seed: int) -> list[np.ndarray]:
    """Return the fields of `Layers`, then the logit of c, which starts low to find the smallest c that fits."""
    rng, half = np.random.default_rng(seed), _HIDDEN_SIZE // 2
    shapes = (input_size, _HIDDEN_SIZE), (_HIDDEN_SIZE,), (_HIDDEN_SIZE, half), (half,), (half, 2), (input_size, 2)
    weights = [rng.uniform(-1, 1, shape) / np.sqrt(shape[0]) for shape in shapes]
    by_type = [np.zeros((type_count + 1, size)) for size in (_HIDDEN_SIZE, input_size)]
    return [np.array(part, np.float32) for part in (*weights, [-3, 0], *by_type, -0.35)]


def _compute_loss(
    layers: Layers,
    label_frequency: Tensor,
    queries: Tensor,
    inputs: Tensor,
    edge_types: Tensor,
    labels: Tensor,
    weights: Tensor,
) -> Tensor:
    """Return the negative log likelihood of the labels, and of whether each positive's query has other positives."""
    truth_logits, other_logits = layers.compute_logits(inputs, edge_types).T
    label_probabilities = compute_label_probability(label_frequency, other_logits.detach().sigmoid())
    log_probabilities = (label_probabilities.log() + logsigmoid(truth_logits)).clamp(max=-1e-4)
    likelihood = (weights * torch.where(labels, log_probabilities, (-torch.expm1(log_probabilities)).log())).sum()
    has_several = torch.bincount(queries[labels])[queries[labels]] > 1
    return binary_cross_entropy_with_logits(other_logits[labels], has_several.float(), reduction="sum") - likelihood
