"""LECTER's network: the encoder with its three heads, and the two self-supervised losses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from abduce.core.errors import InputError
from abduce.temporal.logic.validator import NO_ROLE, Constraints, validate_candidates
from abduce.temporal.model.encoder import Adapters, Encoder
from abduce.temporal.model.heads import Defuzzifier, Inducer
from abduce.temporal.model.lexicon import Lexicon
from abduce.temporal.model.settings import VALUE_HEADS, Settings
from abduce.temporal.model.windows import Auxiliary, Window
from abduce.temporal.values.expression import Expression
from abduce.temporal.values.scales import SCALES, Scale, get_amounts, get_scale

EncodeFunction = Callable[[Sequence[Sequence[int]]], Tensor | list[Tensor]]


@dataclass(frozen=True)
class Instance:
    """A target in its window. If it has a `role` in an interval, `partners` index the window's auxiliaries."""

    expression: Expression
    window: Window
    role: int = NO_ROLE
    partners: tuple[int, int] = (0, 0)

    @property
    def scale(self) -> Scale:
        return _require_scale(self.expression)

    @property
    def true_positions(self) -> list[float]:
        return [self.scale.to_position(amount) for amount in get_amounts(self.expression)]

    @property
    def true_bins(self) -> np.ndarray:
        """The soft label over the bins: a narrow Gaussian at each reading of the target."""
        return self.scale.build_gaussians(self.true_positions, self.scale.step / 2).sum(0)

    def is_comparable(self, auxiliary: Auxiliary) -> bool:
        """Return whether `auxiliary` has the target's kind and scale."""
        return auxiliary.expression.kind == self.expression.kind and get_scale(auxiliary.expression) is self.scale


class Lecter(nn.Module):
    """The complete network. `settings.tune` determines which of the encoder's parameters are trainable."""

    completed_rounds: Tensor  # a buffer, so that a checkpoint restores it with the weights

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        super().__init__()
        self.encoder, self.settings = encoder, settings
        top_layers = encoder.layers[-settings.tuned_layer_count :]
        if not top_layers and settings.tune in ("adapters", "top"):
            raise InputError(f"{encoder.name} has no separately tunable layers", remedy="Use --tune heads or all.")
        self.adapters = Adapters(top_layers if settings.tune == "adapters" else (), settings.adapter_rank)
        for module in {"top": top_layers, "all": [encoder]}.get(settings.tune, ()):
            module.requires_grad_(True)
        encoder.model.get_output_embeddings().requires_grad_(False)  # The lexicon keeps a copy of the word vectors.
        self.lexicon = Lexicon(encoder)
        self.value = VALUE_HEADS.load_class(settings.method)(self.lexicon, encoder.hidden_size, settings)
        self.inducer = Inducer(encoder.hidden_size)
        self.defuzzifier = Defuzzifier(self.lexicon, encoder.hidden_size)
        self.register_buffer("completed_rounds", torch.tensor(0))
        self.to(encoder.device)

    def encode_windows(self, windows: Sequence[Window], encode: EncodeFunction) -> list[Tensor]:
        """Return the states of each window's times, shaped (1 + auxiliaries, 2, hidden size), target first."""
        states = encode([window.ids for window in windows])
        return [row[torch.tensor(window.token_spans)] for row, window in zip(states, windows, strict=True)]

    def predict_density(self, states: Sequence[Tensor]) -> Tensor:
        """Return the log fit of every value at each target's masks, shaped (batch, scales, BIN_COUNT)."""
        mask_states = torch.stack([span_states[0] for span_states in states])
        return self.value(mask_states, self.lexicon(mask_states))

    def predict_pm(self, span_states: Tensor, hour: Tensor) -> Tensor:
        """Return the probability of pm for clock times whose last token is a mask."""
        return self.defuzzifier(span_states, self.lexicon(span_states[..., 1, :]), hour).sigmoid()

    def build_constraints(self, instances: Sequence[Instance], states: Sequence[Tensor]) -> Constraints:
        """Apply the neural predicates, the inducer and the defuzzifier, to every auxiliary."""
        padded = nn.utils.rnn.pad_sequence(list(states), batch_first=True)
        mask_states, auxiliary_states = padded[:, 0], padded[:, 1:]
        table = np.zeros((len(instances), auxiliary_states.shape[1], 6))
        for rows, instance in zip(table, instances, strict=True):
            for row, entry in zip(rows, instance.window.auxiliaries, strict=False):
                first, last = (_require_scale(entry.expression).to_position(entry.amounts[end]) for end in (0, -1))
                is_fuzzy, is_earlier = len(entry.amounts) > 1, entry.first_token < instance.window.mask_index
                row[:] = first, last, is_fuzzy, entry.has_meridiem_mask, is_earlier, instance.is_comparable(entry)
        columns = self._to_tensor(table)
        positions = columns[..., :2]
        fuzzy, has_meridiem_mask, precedes_target, ordered = columns[..., 2:].bool().unbind(-1)
        hour = (positions[..., 0] * has_meridiem_mask).long() % 12
        # The two readings of a date such as 03/04 are equally probable.
        second_probability = torch.where(has_meridiem_mask, self.predict_pm(auxiliary_states, hour), 0.5 * fuzzy)
        return Constraints(
            scale=self._to_tensor([SCALES.index(entry.scale) for entry in instances]),
            positions=positions,
            readings=torch.stack([1 - second_probability, second_probability], dim=-1),
            relations=self.inducer(mask_states, auxiliary_states, precedes_target),
            ordered=ordered,
            role=self._to_tensor([entry.role for entry in instances]),
            partners=self._to_tensor([entry.partners for entry in instances]),
        )

    def compute_losses(self, instances: Sequence[Instance], states: Sequence[Tensor]) -> dict[str, Tensor]:
        """Return the value loss, the entailment loss, and the defuzzifier's loss on stripped markers."""
        constraints = self.build_constraints(instances, states)
        mask_states = torch.stack([span_states[0] for span_states in states])
        true_positions = [[entry.true_positions[0], entry.true_positions[-1]] for entry in instances]
        positions = self._to_tensor(np.array(true_positions, dtype=np.float64))
        bins = self._to_tensor(np.array([entry.true_bins for entry in instances], dtype=np.float32))
        # A fuzzy target is summed over its own readings outside the product; an explicit one appears twice.
        log_entailment = validate_candidates(constraints, positions).log_ordered.logsumexp(-1) - np.log(2)
        stripped = [
            (row, column, int(get_amounts(entry.expression)[0] >= 12))
            for row, instance in enumerate(instances)
            for column, entry in enumerate(instance.window.auxiliaries)
            if entry.has_meridiem_mask and not entry.expression.fuzzy
        ]
        rows, columns, pm_labels = self._to_tensor(np.array(stripped, dtype=np.int64).reshape(-1, 3)).T
        value_loss = self.value.compute_loss(mask_states, self.lexicon(mask_states), constraints.scale, positions, bins)
        return {
            "value": value_loss,
            "entailment": -log_entailment.mean(),
            "defuzzifier": -(constraints.readings[rows, columns, pm_labels] + 1e-9).log().sum() / len(instances),
        }

    def _to_tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.encoder.device)


def _require_scale(expression: Expression) -> Scale:
    scale = get_scale(expression)
    if scale is None:
        raise InputError(f"{expression.text!r} has no time scale, so it cannot be scored")
    return scale
