"""The validator: the probability that a candidate value meets the constraints of the other times in its text.

    P(ordered) = Π_i Σ_u Σ_r P(u | aux_i) · P(r | target, aux_i) · [r holds between the candidate and aux_i read as u]

This is the closed form of the ProbLog program in `problog.py`, batched and differentiable.
"""

from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor

from abduce.temporal.values.scales import CLOCK, SCALES

ROLES = ("start", "duration", "end")
NO_ROLE = -1
BINDING_PROBABILITY = 0.999
"""The prior probability that a detected constraint, such as start + duration = end, applies."""
SUM_TOLERANCE_HOURS, SUM_TOLERANCE_FRACTION = CLOCK.tolerance, 0.05
"""The tolerance of start + duration = end: this many hours, plus this fraction of the duration."""


@dataclass(frozen=True)
class Constraints:
    """The validator's input for a batch of targets. `ordered` is false for padding auxiliaries."""

    scale: Tensor  # (batch,) the target's index in SCALES
    positions: Tensor  # (batch, auxiliaries, 2) of each reading, on the auxiliary's own scale
    readings: Tensor  # (batch, auxiliaries, 2) P(u), from the defuzzifier
    relations: Tensor  # (batch, auxiliaries, 3) P(r), from the inducer
    ordered: Tensor  # (batch, auxiliaries) true for those of the target's kind
    role: Tensor  # (batch,) the target's index in ROLES, where start + duration = end applies
    partners: Tensor  # (batch, 2) the auxiliaries in the other two roles, in the order of ROLES

    def select_row(self, index: int) -> Self:
        """Return one target's constraints, on the CPU."""
        return type(self)(*(getattr(self, field.name)[index : index + 1].cpu() for field in fields(self)))


@dataclass(frozen=True)
class Validation:
    """The validator's intermediate and final results, for candidates shaped (batch, candidates)."""

    relation_indices: Tensor  # (batch, candidates, auxiliaries, 2) the relation that holds under each reading
    joint_probabilities: Tensor  # (batch, candidates, auxiliaries, 2) P(u) · P(that relation)
    log_ordered: Tensor  # (batch, candidates)
    log_sum_probability: Tensor  # (batch, candidates) given that the candidate is ordered


def validate_candidates(constraints: Constraints, candidates: Tensor) -> Validation:
    """Check `candidates`, positions shaped (batch, candidates), each against the constraints of its row."""
    candidate, auxiliary = candidates[:, :, None, None], constraints.positions[:, None]
    relation_indices = torch.zeros((), dtype=torch.long, device=candidates.device)
    for index in constraints.scale.unique().tolist():
        on_scale = (constraints.scale == index).view(-1, 1, 1, 1)
        relations = SCALES[index].classify_relation(candidate, auxiliary)
        relation_indices = torch.where(on_scale, relations, relation_indices)
    induced = constraints.relations[:, None].expand(-1, candidates.shape[1], -1, -1).gather(-1, relation_indices)
    is_ordered = constraints.ordered[:, None, :, None]
    joint_probabilities = constraints.readings[:, None] * torch.where(is_ordered, induced, 1.0)
    factors = joint_probabilities.sum(-1).clamp_min(1e-30)
    log_ordered = factors.log().sum(-1)
    if (constraints.role == NO_ROLE).all():
        return Validation(relation_indices, joint_probabilities, log_ordered, torch.zeros_like(log_ordered))
    log_sum_probability = _score_interval(constraints, candidates, joint_probabilities / factors[..., None])
    return Validation(relation_indices, joint_probabilities, log_ordered, log_sum_probability)


def _is_sum_consistent(start: Tensor, log_seconds: Tensor, end: Tensor) -> Tensor:
    """Return whether start + duration = end, modulo 24 hours."""
    hours = log_seconds.exp() / 3600
    return CLOCK.subtract_positions(start + hours, end).abs() <= SUM_TOLERANCE_HOURS + SUM_TOLERANCE_FRACTION * hours


def _score_interval(constraints: Constraints, candidates: Tensor, posterior: Tensor) -> Tensor:
    """A partner has the same reading in both its constraints, so `posterior` is conditioned on the order."""
    rows = torch.arange(len(candidates), device=candidates.device)
    first, second = constraints.partners.T
    candidate = candidates[:, :, None, None]
    first_partner = constraints.positions[rows, first][:, None, :, None]
    second_partner = constraints.positions[rows, second][:, None, None, :]
    role = constraints.role.view(-1, 1, 1, 1)
    as_start = _is_sum_consistent(candidate, first_partner, second_partner)
    as_duration = _is_sum_consistent(first_partner, candidate, second_partner)
    as_end = _is_sum_consistent(first_partner, second_partner, candidate)
    holds = torch.where(role == 0, as_start, torch.where(role == 1, as_duration, as_end))
    probability = posterior[rows, :, first][..., :, None] * posterior[rows, :, second][..., None, :]
    satisfied_probability = (probability * (holds | (role == NO_ROLE))).sum((-1, -2))
    return (1 - BINDING_PROBABILITY + BINDING_PROBABILITY * satisfied_probability).log()
