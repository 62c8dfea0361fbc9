"""Scorers, which convert the features of candidates to scores and probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from abduce.core.metrics import sigmoid
from abduce.graph.completer.attributes.features import ALL_FEATURES
from abduce.graph.completer.features.candidates import EDGE_TYPE, FEATURES, VECTOR, Candidates
from abduce.graph.completer.positive_unlabeled import compute_label_probability
from abduce.graph.data.store import Floats
from abduce.graph.paths.aggregation import BEST, NOISY_OR

FAMILIES = ("path", "source", "target", "popularity", "vector", "words", "neighbor", "projection", "value")
FAMILY_MASKS = np.array([[name.split()[0] == family for name in ALL_FEATURES] for family in FAMILIES])
_LOG_ODDS = [FEATURES.index(f"path {name}") for name in ("learned", "log-softmax")]
_LOG_ODDS += [FEATURES.index(f"vector {name}") for name in ("score", "log-softmax", "known", "inverse")]
_LOG_ODDS += [ALL_FEATURES.index(f"projection {name}") for name in ("score", "inverse", "log-softmax")]
_MAX_DEVIATIONS = 8  # standard deviations
_RULE_MARGIN_WEIGHT, _FORMAT_3_MARGIN_WEIGHT = 0.1, 0.5  # Earlier formats were not trained on sparse graphs.
_LAYER_KEYS = [f"judge.{key}" for key in ("first", "first_bias", "second", "second_bias", "third", "direct", "bias")]
_TYPE_KEYS = ["judge.type_biases", "judge.type_weights"]


class CandidateScorer(ABC):
    def score_answers(self, candidates: Candidates) -> Floats:
        """Return the log odds that each candidate is true, given that its query has a missing answer."""
        return self.estimate_held_out(candidates)[0]

    @abstractmethod
    def estimate_held_out(self, candidates: Candidates) -> tuple[Floats, Floats, Floats]:
        """Return `score_answers`, P(held out | the query has a held-out answer), and an upper bound on P(held out)."""

    @abstractmethod
    def compute_contributions(self, features: Floats) -> Floats:
        """Return [rows, FAMILIES]: the contribution of each feature family to each candidate's score."""

    @abstractmethod
    def to_arrays(self) -> dict[str, np.ndarray]: ...


class Layers(NamedTuple):
    """Two hidden layers plus a linear model. The fields are NumPy arrays, or torch tensors during training."""

    first: Any  # [inputs, width]
    first_bias: Any
    second: Any  # [width, width / 2]
    second_bias: Any
    third: Any  # [width / 2, 2]
    direct: Any  # [inputs, 2]
    bias: Any
    # The last row of these is zero, for a new edge type. Models before format version 4 have none.
    type_biases: Any = None  # [edge types + 1, width] of the first layer
    type_weights: Any = None  # [edge types + 1, inputs] of the linear model

    def compute_logits(self, inputs: Any, edge_types: Any) -> Any:
        """Return [rows, 2]: the log odds of being true, and of the query then having another held-out answer."""
        hidden, logits = inputs @ self.first + self.first_bias, inputs @ self.direct + self.bias
        if self.type_biases is not None:
            edge_types = edge_types.clip(max=len(self.type_biases) - 1)
            hidden += self.type_biases[edge_types]
            logits[..., 0] += (inputs * self.type_weights[edge_types]).sum(-1)
        return (hidden.clip(min=0) @ self.second + self.second_bias).clip(min=0) @ self.third + logits


def to_log_odds(probabilities: Floats) -> Floats:
    bounded = np.clip(probabilities.astype(np.float64), 1e-30, 1 - 1e-12)
    return (np.log(bounded) - np.log1p(-bounded)).astype(np.float32)


def apply_signed_log(features: Floats) -> Floats:
    """Return the signed log of every feature, the log-odds features unscaled, and a flag for missing embeddings."""
    logs = np.copysign(np.log1p(np.abs(features)), features)
    logs[:, EDGE_TYPE : EDGE_TYPE + 1] = 0  # It is an id, not a quantity.
    log_odds = features[:, _list_log_odds(features)].clip(-30, 30)
    return np.hstack([logs, log_odds, features[:, VECTOR, None] == 0], dtype=np.float32)


def get_edge_types(features: Floats) -> np.ndarray:
    return features[:, EDGE_TYPE : EDGE_TYPE + 1].sum(axis=1).astype(np.int64)  # 0 if there is no such column


def _list_log_odds(features: Floats) -> list[int]:
    return [column for column in _LOG_ODDS if column < features.shape[1]]


def standardize(inputs: Floats, scale: Floats) -> Floats:
    """`scale` is [2, inputs]: the mean and the standard deviation of each input."""
    return ((inputs - scale[0]) / scale[1]).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)


@dataclass(frozen=True, eq=False)
class NetworkScorer(CandidateScorer):
    layers: Layers  # in float64, so that a score does not depend on the batch in which it is computed
    scale: Floats
    label_frequency: float  # c: the fraction of the training graph's missing facts that were held out

    def score_answers(self, candidates: Candidates) -> Floats:
        return self.compute_logits(candidates)[:, 0]

    def estimate_held_out(self, candidates: Candidates) -> tuple[Floats, Floats, Floats]:
        logits = self.compute_logits(candidates)
        (truth, others), frequency = sigmoid(logits).T, self.label_frequency
        return logits[:, 0], truth * compute_label_probability(frequency, others), truth * frequency

    def compute_contributions(self, features: Floats) -> Floats:
        """A contribution is the decrease in score when the family's features are replaced by their means."""
        masks = np.pad(FAMILY_MASKS[:, [*range(features.shape[1]), *_list_log_odds(features)]], ((0, 0), (0, 1)))
        inputs, edge_types = (
            standardize(apply_signed_log(features), self.scale)[:, None],
            get_edge_types(features)[:, None],
        )
        contributions, is_used = np.zeros((len(features), len(FAMILIES)), np.float32), masks.any(axis=1)
        contributions[:, is_used] = (
            self._run_network(inputs, edge_types) - self._run_network(inputs * ~masks[is_used], edge_types)
        )[..., 0]
        return contributions

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            key: array for key, array in zip(_LAYER_KEYS + _TYPE_KEYS, self.layers, strict=True) if array is not None
        }
        return arrays | {"judge.scale": self.scale, "judge.hidden_share": np.array(self.label_frequency)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        layers = Layers(*(arrays[key] for key in _LAYER_KEYS), *map(arrays.get, _TYPE_KEYS))
        return cls(layers, arrays["judge.scale"], arrays["judge.hidden_share"].item())

    def compute_logits(self, candidates: Candidates) -> Floats:
        """Return the network's logits. New entities may be out of distribution, so they also get a rule margin."""
        features, queries = candidates.features, candidates.queries
        is_new = np.bincount(queries, features[:, VECTOR] != 0)[queries] == 0
        margins = features[:, FEATURES.index("path learned margin")].clip(max=0)
        logits = self._run_network(standardize(apply_signed_log(features), self.scale), get_edge_types(features))
        weight = _FORMAT_3_MARGIN_WEIGHT if self.layers.type_biases is None else _RULE_MARGIN_WEIGHT
        logits[:, 0] += weight * margins * is_new
        return logits

    def rescale(self, slope: float, shift: float) -> Self:
        """Return a scorer whose log odds of being true are `slope` times this one's, plus `shift`."""
        layers, factors = self.layers, np.array([slope, 1])
        output_layers = {"third": layers.third * factors, "direct": layers.direct * factors}
        output_layers |= {} if layers.type_weights is None else {"type_weights": layers.type_weights * slope}
        return replace(self, layers=layers._replace(bias=layers.bias * factors + (shift, 0), **output_layers))

    def _run_network(self, inputs: Floats, edge_types: np.ndarray) -> Floats:
        return self.layers.compute_logits(inputs.astype(np.float64), edge_types).astype(np.float32)


class RuleScorer(CandidateScorer):
    """The scorer of a graph that is too small for training: answers rank by the confidence of their best rule."""

    def estimate_held_out(self, candidates: Candidates) -> tuple[Floats, Floats, Floats]:
        features = candidates.features
        popularity = np.log1p(features[:, FEATURES.index("popularity in-degree")])
        probabilities = 0.98 * features[:, BEST] + 0.01 * features[:, NOISY_OR] + 1e-3 * popularity + 1e-4
        return to_log_odds(probabilities), probabilities, probabilities

    def compute_contributions(self, features: Floats) -> Floats:
        return np.tile(np.array(FAMILIES) == "path", (len(features), 1)).astype(np.float32)

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {}
