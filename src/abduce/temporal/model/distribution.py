"""The model's distribution over the value of one masked time. A value's score is log fit + λ · log validator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import torch

from abduce.core.answers import Evidence
from abduce.temporal.logic.problog import build_program
from abduce.temporal.logic.validator import NO_ROLE, ROLES, Constraints, Validation, validate_candidates
from abduce.temporal.model.network import Instance
from abduce.temporal.model.settings import Settings
from abduce.temporal.values.scales import BIN_COUNT, CLOCK, SCALES, Scale

_TYPICAL_MASS = 0.6


@dataclass(frozen=True)
class ScoredValue:
    """A value's score, and evidence whose `contribution` fields sum to it."""

    score: float
    evidence: tuple[Evidence, ...]


@dataclass(frozen=True, eq=False)
class PredictiveDistribution:
    instance: Instance
    log_density: np.ndarray  # (scales, BIN_COUNT), the output of the value head
    constraints: Constraints
    settings: Settings

    @property
    def scale(self) -> Scale:
        return self.instance.scale

    @property
    def scale_probability(self) -> float:
        """The probability that the masked time is on the target's scale."""
        return float(np.exp(self.log_density[SCALES.index(self.scale)]).sum())

    def score_amounts(self, amounts: Sequence[float]) -> np.ndarray:
        """Return the log probability of each amount, without the widening of `score_value`."""
        return self._compute_score_terms(amounts, widening=1.0)[0].sum(axis=0)

    def score_value(self, amounts: Sequence[float]) -> ScoredValue:
        """Score a value whose readings are `amounts`. The evidence is the best reading's, with the fit last."""
        widening = self.settings.clock_score_widening if self.scale is CLOCK else self.settings.score_widening
        terms, validation = self._compute_score_terms(amounts, widening)
        totals = terms.sum(axis=0)
        best, score = int(totals.argmax()), float(np.logaddexp.reduce(totals))
        fit, order_term, sum_term = terms[:, best].tolist()
        text = f"typical here: {self.scale.format_range(*self.find_typical_range())}"
        if len(amounts) > 1:
            text = f"read as {self.scale.format_amount(amounts[best])} ({np.exp(totals[best] - score):.2f}); {text}"
        evidence = list(self._build_relation_evidence(validation, best, order_term)) if self._logic_weight else []
        if self.constraints.role[0] != NO_ROLE:
            evidence.append(self._build_interval_evidence(sum_term))
        return ScoredValue(score, (*evidence, Evidence("fit", text, {"contribution": fit + score - totals[best]})))

    def build_problog_program(self, text: str, amounts: Sequence[float]) -> str:
        """Return the validator's rules and this target's probabilities in ProbLog, with a query for each reading."""
        names = [entry.expression.text for entry in self.instance.window.auxiliaries]
        return build_program(self.constraints, names, [(text, self.scale.to_position(amount)) for amount in amounts])

    def find_typical_range(self, mass: float = _TYPICAL_MASS) -> tuple[float, float]:
        """Return the bounds of the narrowest range of amounts that has probability `mass`."""
        probabilities = np.tile(self._probabilities, 2) if self.scale.period else self._probabilities
        cumulative = np.concatenate([[0], probabilities.cumsum()])
        last_bins = np.searchsorted(cumulative, cumulative[:BIN_COUNT] + mass) - 1
        spans = np.where(last_bins < len(probabilities), last_bins - np.arange(BIN_COUNT), 2 * BIN_COUNT)
        first_bin = int(spans.argmin())
        low, high = (self.scale.origin + self.scale.step * index for index in (first_bin, last_bins[first_bin]))
        return self.scale.to_amount(low), self.scale.to_amount(high)

    def compute_tail_probability(self, amounts: Sequence[float]) -> float:
        """Return the total probability of the values that are no more probable than the best of `amounts`."""
        threshold = self._interpolate(self._probabilities, [self.scale.to_position(amount) for amount in amounts]).max()
        return float(self._probabilities[self._probabilities <= threshold].sum())

    @property
    def _logic_weight(self) -> float:
        return self.settings.logic_weight or 0.0

    def _compute_log_fit(self, widening: float) -> np.ndarray:
        density = np.exp(self.log_density[SCALES.index(self.scale)])
        return np.log(density @ _build_smoothing_matrix(self.scale, widening * self.settings.smoothing) + 1e-30)

    @cached_property
    def _grid_validation(self) -> Validation:
        return validate_candidates(self.constraints, torch.tensor(self.scale.grid)[None])

    @cached_property
    def _weighted_log_ordered(self) -> np.ndarray:
        return self._logic_weight * self._grid_validation.log_ordered[0].numpy()

    @cached_property
    def _probabilities(self) -> np.ndarray:
        """The probability of each bin, given that the value lies on this scale."""
        log_sum_probability = self._grid_validation.log_sum_probability[0].numpy()
        logits = self._compute_log_fit(widening=1.0) + self._weighted_log_ordered + log_sum_probability
        return np.exp(logits - np.logaddexp.reduce(logits))

    def _compute_score_terms(self, amounts: Sequence[float], widening: float) -> tuple[np.ndarray, Validation]:
        """Return the fit, order and interval terms of each amount, shaped (3, amounts).

        The order term is normalized within the scale. Otherwise a nearby time would penalize all values of its kind.
        """
        positions = [self.scale.to_position(amount) for amount in amounts]
        validation = validate_candidates(self.constraints, torch.tensor([positions], dtype=torch.float64))
        log_fit = self._compute_log_fit(widening)
        log_normalizer = np.logaddexp.reduce(log_fit + self._weighted_log_ordered) - np.logaddexp.reduce(log_fit)
        order = self._logic_weight * validation.log_ordered[0].numpy() - log_normalizer
        fit = self._interpolate(log_fit, positions)
        return np.stack([fit, order, validation.log_sum_probability[0].numpy()]), validation

    def _interpolate(self, by_bin: np.ndarray, positions: Sequence[float]) -> np.ndarray:
        return np.interp(positions, self.scale.grid, by_bin, period=self.scale.period)

    def _build_relation_evidence(self, validation: Validation, candidate: int, total: float) -> Iterator[Evidence]:
        """Yield, for each auxiliary, the most probable reading and relation that the candidate satisfies."""
        ordered = self.constraints.ordered[0].nonzero()[:, 0].tolist()
        joint_probabilities = validation.joint_probabilities[0, candidate]
        contributions = self._logic_weight * joint_probabilities[ordered].sum(-1).clamp_min(1e-30).log().numpy()
        remainder = (total - contributions.sum()) / max(len(contributions), 1)
        for index, contribution in zip(ordered, contributions + remainder, strict=True):
            auxiliary, reading = self.instance.window.auxiliaries[index], int(joint_probabilities[index].argmax())
            relation, expression = int(validation.relation_indices[0, candidate, index, reading]), auxiliary.expression
            probability = float(self.constraints.relations[0, index, relation])
            text = f'{self.scale.comparatives[relation]} "{expression.text}" ({probability:.2f})'
            if len(auxiliary.amounts) > 1:
                read_as = self.scale.format_amount(auxiliary.amounts[reading])
                text += f", read as {read_as} ({float(self.constraints.readings[0, index, reading]):.2f})"
            details = {"start": expression.start, "end": expression.end, "probability": probability}
            yield Evidence("constraint", text, details | {"contribution": float(contribution)})

    def _build_interval_evidence(self, contribution: float) -> Evidence:
        first, second = (self.instance.window.auxiliaries[index].expression for index in self.instance.partners)
        outcome = "is consistent" if contribution > np.log(0.5) else "is inconsistent"
        text = f'as the {ROLES[self.instance.role]}, {outcome} with "{first.text}" and "{second.text}"'
        spans = [[entry.start, entry.end] for entry in (first, second)]
        return Evidence("interval", text, {"spans": spans, "contribution": contribution})


@cache
def _build_smoothing_matrix(scale: Scale, smoothing: float) -> np.ndarray:
    return scale.build_gaussians(scale.grid, smoothing * scale.deviation)
