"""The networks on top of the encoder: two value heads, the dependency inducer and the defuzzifier.

A time is represented by the states of two tokens, shaped (..., 2, hidden size): the target's masks, or an auxiliary's
first and last token. `word_scores` are the log probabilities from `Lexicon`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from abduce.temporal.model.lexicon import AM, PM, Lexicon, list_word_pairs
from abduce.temporal.model.settings import Settings
from abduce.temporal.values.scales import BIN_COUNT, RELATIONS, SCALES

_HEAD_SIZE = 128
_KNOT_COUNT = 24  # of the smooth correction along each scale
_BIAS_SCALE = 20.0  # Adam's uniform step size is too small for biases that must change by several nats.
_VARIANCE_DECAY, _MIN_VARIANCE = 0.99, 1e-4  # The decay is per sample.
_MIN_PROBABILITY = 1e-7  # Every value has a finite log probability.


class _WordDensity(nn.Module):
    """The encoder's word probabilities at the two masks, smoothed into a density over every scale."""

    word_indices: Tensor  # (2, pairs)
    kernel: Tensor  # (pairs, scales * BIN_COUNT)

    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__()
        word_pairs = list(list_word_pairs())
        kernel = np.zeros((len(word_pairs), len(SCALES), BIN_COUNT))
        for row, (_, _, scale, amount) in zip(kernel, word_pairs, strict=True):
            row[SCALES.index(scale)] = scale.build_gaussians([scale.to_position(amount)], scale.deviation)
        word_indices = torch.tensor([[lexicon.index[word] for word in pair[:2]] for pair in word_pairs]).T
        self.register_buffer("word_indices", word_indices, persistent=False)
        self.register_buffer("kernel", torch.tensor(kernel).float().flatten(1), persistent=False)

    def forward(self, word_scores: Tensor, pair_bias: Tensor | float = 0.0) -> Tensor:
        """Return log probabilities shaped (batch, scales, BIN_COUNT)."""
        first, second = (word_scores[:, mask, self.word_indices[mask]] for mask in (0, 1))
        density = (first + second + pair_bias).softmax(-1) @ self.kernel
        return (density + _MIN_PROBABILITY).log().unflatten(1, (len(SCALES), BIN_COUNT))


class DensityHead(nn.Module):
    """Value scoring: the density of the encoder's word probabilities, with a learned correction.

        p(bin) ∝ exp(correction(bin)) · Σ softmax(t₁ log P(first) + t₂ log P(second) + pair_bias) · Gaussian(bin)

    The sum runs over pairs of words. The masks are predicted independently, so "30 minutes" and "2 hours" add weight
    to "30 hours": `pair_bias` learns to correct that. Before training, the head is plain value scoring.
    """

    basis: Tensor  # (knots, BIN_COUNT)

    def __init__(self, lexicon: Lexicon, hidden_size: int, settings: Settings) -> None:
        super().__init__()
        self.word_density = _WordDensity(lexicon)
        knots = torch.linspace(0, BIN_COUNT - 1, _KNOT_COUNT)[:, None]
        basis = torch.exp(-0.5 * ((torch.arange(BIN_COUNT) - knots) * _KNOT_COUNT / BIN_COUNT) ** 2)
        self.register_buffer("basis", basis / basis.sum(0), persistent=False)
        self.inverse_temperatures = nn.Parameter(torch.ones(2))
        self.pair_bias = nn.Parameter(torch.zeros(len(self.word_density.kernel)))
        self.correction = _build_mlp(_SpanProjection(hidden_size), len(SCALES) * _KNOT_COUNT)

    def forward(self, states: Tensor, word_scores: Tensor) -> Tensor:
        """Return log probabilities shaped (batch, scales, BIN_COUNT), which sum to one over all scales."""
        log_density = self.word_density(self.inverse_temperatures[:, None] * word_scores, _BIAS_SCALE * self.pair_bias)
        correction = self.correction(states).unflatten(1, (len(SCALES), _KNOT_COUNT)) @ self.basis
        return (log_density + correction).flatten(1).log_softmax(-1).view_as(correction)

    def compute_loss(
        self, states: Tensor, word_scores: Tensor, scale: Tensor, positions: Tensor, bins: Tensor
    ) -> Tensor:
        """Return the negative log probability of the true value, summed over its readings."""
        return -((_select_scale(self(states, word_scores), scale).exp() * bins).sum(-1) + 1e-12).log().mean()


class RegressionHead(nn.Module):
    """The paper's head: one predicted value on each scale, trained by squared error, with a Gaussian around it.

    With `settings.has_word_prior`, the network corrects the mean of the encoder's word probabilities on each scale.
    """

    grids: Tensor  # (scales, BIN_COUNT)
    log_deviation: Tensor  # (scales,) of the recent training errors, divided by `_BIAS_SCALE`

    def __init__(self, lexicon: Lexicon, hidden_size: int, settings: Settings) -> None:
        super().__init__()
        self.word_density = _WordDensity(lexicon) if settings.has_word_prior else None
        grids = torch.tensor(np.stack([scale.grid for scale in SCALES])).float()
        self.register_buffer("grids", grids, persistent=False)
        self.network = _build_mlp(_SpanProjection(hidden_size), 2 * len(SCALES))
        self.register_buffer("log_deviation", torch.zeros(len(SCALES)))

    def forward(self, states: Tensor, word_scores: Tensor) -> Tensor:
        value, scale_logits = self._predict_values(states, word_scores)
        deviation = (_BIAS_SCALE * self.log_deviation).exp()[:, None]
        error = (self._standardize(self.grids.T).T - value[..., None]) / deviation
        return (-0.5 * error**2).log_softmax(-1) + scale_logits.log_softmax(-1)[..., None]

    def compute_loss(
        self, states: Tensor, word_scores: Tensor, scale: Tensor, positions: Tensor, bins: Tensor
    ) -> Tensor:
        """Return the squared error to the nearer reading, plus the scale classifier's loss."""
        value, scale_logits = self._predict_values(states, word_scores)
        errors = self._standardize(positions.float()[..., None]) - value[:, None]  # (batch, readings, scales)
        squared_error = _select_scale(errors.mT, scale).square().min(-1).values
        if self.training:
            self._update_deviation(squared_error.detach(), scale)
        return squared_error.mean() + nn.functional.cross_entropy(scale_logits, scale)

    def _update_deviation(self, squared_error: Tensor, scale: Tensor) -> None:
        """Update each scale's variance, an exponential moving average of its squared errors."""
        is_on_scale = nn.functional.one_hot(scale, len(SCALES)).float()
        counts = is_on_scale.sum(0)
        batch_variance = (squared_error @ is_on_scale / counts.clamp_min(1)).clamp_min(_MIN_VARIANCE)
        variance = torch.lerp(batch_variance, (2 * _BIAS_SCALE * self.log_deviation).exp(), _VARIANCE_DECAY**counts)
        self.log_deviation.copy_(variance.log() / (2 * _BIAS_SCALE))

    def _predict_values(self, states: Tensor, word_scores: Tensor) -> tuple[Tensor, Tensor]:
        """Return the standardized value on each scale, and the logits of the scales."""
        value, scale_logits = self.network(states).chunk(2, dim=-1)
        if self.word_density is None:
            return value, scale_logits
        log_density = self.word_density(word_scores)
        mean = (log_density.softmax(-1) * self.grids).sum(-1)
        return value + self._standardize(mean), scale_logits + log_density.logsumexp(-1)

    def _standardize(self, positions: Tensor) -> Tensor:
        """Standardize each scale (the last axis): an error in days would otherwise dominate one in hours."""
        return (positions - self.grids.mean(-1)) / (self.grids.std(-1) / 2)


class Inducer(nn.Module):
    """The dependency inducer, which classifies the target as before, the same as, or after an auxiliary."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.target, self.auxiliary = _SpanProjection(hidden_size), _SpanProjection(hidden_size)
        self.order_embedding = nn.Embedding(2, _HEAD_SIZE)  # whether the auxiliary precedes the target in the text
        self.network = _build_mlp(nn.Linear(3 * _HEAD_SIZE, _HEAD_SIZE), len(RELATIONS))

    def forward(self, states: Tensor, auxiliaries: Tensor, precedes_target: Tensor) -> Tensor:
        """Return probabilities shaped (batch, auxiliaries, relations)."""
        auxiliary = self.auxiliary(auxiliaries) + self.order_embedding(precedes_target.long())
        target = self.target(states)[:, None].expand_as(auxiliary)
        return self.network(torch.cat([target, auxiliary, target * auxiliary], dim=-1)).softmax(-1)


class Defuzzifier(nn.Module):
    """Classifies a time such as "at 6" as am or pm, by correcting the encoder's prediction at a mask after it."""

    def __init__(self, lexicon: Lexicon, hidden_size: int) -> None:
        super().__init__()
        self._am, self._pm = lexicon.index[AM], lexicon.index[PM]
        self.log_odds_scale = nn.Parameter(torch.ones(()))
        self.hour_bias = nn.Parameter(torch.zeros(12))
        self.correction = _build_mlp(_SpanProjection(hidden_size, 16), 1)

    def forward(self, states: Tensor, word_scores: Tensor, hour: Tensor) -> Tensor:
        """Return the log odds of pm, given the `word_scores` at the mask."""
        log_odds = word_scores[..., self._pm] - word_scores[..., self._am]
        return self.log_odds_scale * log_odds + _BIAS_SCALE * self.hour_bias[hour] + self.correction(states)[..., 0]


class _SpanProjection(nn.Linear):
    """Projects the two states of a time onto one vector of `output_size`."""

    def __init__(self, hidden_size: int, output_size: int = _HEAD_SIZE) -> None:
        super().__init__(2 * hidden_size, output_size)

    def forward(self, states: Tensor) -> Tensor:
        normalized = nn.functional.layer_norm(states, states.shape[-1:]).flatten(-2)
        # The factor lowers the effective learning rate of this large layer, which would otherwise overfit.
        return super().forward(0.3 * nn.functional.dropout(normalized, 0.2, self.training))


def _build_mlp(input_layer: nn.Linear, output_size: int) -> nn.Sequential:
    """Return a two-layer perceptron whose output is zero until it is trained."""
    output_layer = nn.Linear(input_layer.out_features, output_size)
    nn.init.zeros_(output_layer.weight)
    nn.init.zeros_(output_layer.bias)
    return nn.Sequential(input_layer, nn.GELU(), output_layer)


def _select_scale(by_scale: Tensor, scale: Tensor) -> Tensor:
    return by_scale[torch.arange(len(scale), device=scale.device), scale]
