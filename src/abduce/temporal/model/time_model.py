"""A trained time model: its predictions for the times in a text, and its storage in a model directory."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from abduce.core.errors import ModelError
from abduce.core.io.files import PathLike
from abduce.core.models import directory as model_directory
from abduce.core.models.directory import Manifest, read_manifest, save_model
from abduce.core.models.epochs import check_shapes, get_shapes
from abduce.core.models.networks import choose_device, get_trainable_state, to_arrays, to_tensors
from abduce.core.models.pretrained import EncoderMismatchError
from abduce.core.models.settings import deserialize_settings
from abduce.temporal.logic.intervals import find_intervals
from abduce.temporal.logic.validator import ROLES
from abduce.temporal.model.distribution import PredictiveDistribution
from abduce.temporal.model.encoder import Encoder, resolve_encoder_path
from abduce.temporal.model.fingerprints import resolve_pin
from abduce.temporal.model.mask_filling import (
    LOG_ODDS_BIAS,
    LOG_ODDS_SCALE,
    compute_future_log_odds,
    score_by_mask_filling,
)
from abduce.temporal.model.network import EncodeFunction, Instance, Lecter
from abduce.temporal.model.settings import VALUE_HEADS, Settings
from abduce.temporal.model.windows import Window, build_direction_window, build_window
from abduce.temporal.values.expression import Target

REASONER = "time"
SHIPPED_MODEL_DIRECTORY = Path(__file__).parents[1] / "shipped"

_BATCH_WINDOWS, _BATCH_TOKENS = 8, 512  # Short windows form larger batches, which amortize reading the weights.
_MAX_PADDING_TOKENS = 32  # per batch; about the cost of reading the weights again
_MAX_INTERVAL_DISTANCE = 6  # expressions on either side of a target
_loading_lock = threading.Lock()
# The key in a model directory of each tensor whose name in the network differs.
_STORED_KEYS = {
    "completed_rounds": "rounds_done",
    "value.inverse_temperatures": "value.sharpness",
    "value.pair_bias": "value.affinity",
    "inducer.order_embedding.weight": "inducer.comes_first.weight",
    "defuzzifier.log_odds_scale": "defuzzifier.trust",
    "defuzzifier.hour_bias": "defuzzifier.by_hour",
}


class TimeModel:
    """A trained network and its manifest. Several threads may use one instance."""

    def __init__(self, network: Lecter, manifest: Manifest, encode: EncodeFunction | None = None) -> None:
        self.network, self.manifest = network.eval(), manifest
        self.settings = deserialize_settings(Settings, manifest.settings)
        self._encode = encode or network.encoder

    def save(self, path: PathLike) -> None:
        """Write the model to the directory `path`: its manifest and trained weights, with matrices in float16."""
        arrays = to_arrays(_get_stored_state(self.network))
        compact_arrays = {name: array.astype(np.float16) if array.ndim > 1 else array for name, array in arrays.items()}
        save_model(path, self.manifest, compact_arrays)

    @torch.inference_mode()
    def predict_distributions(self, targets: Sequence[Target], is_local: bool = False) -> list[PredictiveDistribution]:
        """Return the distribution over the value of each of `targets`, which is masked.

        If `is_local` is true, a target is constrained neither by distant times nor by start + duration = end.
        """
        if not targets:
            return []
        instances = [self._build_instance(target, is_local) for target in targets]
        states = self._encode_windows([entry.window for entry in instances])
        densities = self.network.predict_density(states).double().cpu().numpy()
        constraints = self.network.build_constraints(instances, states)
        return [
            PredictiveDistribution(instance, density, constraints.select_row(row), self.settings)
            for row, (instance, density) in enumerate(zip(instances, densities, strict=True))
        ]

    @torch.inference_mode()
    def predict_pm_probabilities(self, targets: Sequence[Target]) -> list[float]:
        """Return the defuzzifier's probability of pm for each of `targets`, which are fuzzy clock times."""
        encoder, window_size = self.network.encoder, self.settings.training_window_size
        windows = [build_window(encoder, target, window_size, show_target=True) for target in targets]
        target_states = [
            span_states[1 + [entry.index for entry in window.auxiliaries].index(target.index)]
            for target, window, span_states in zip(targets, windows, self._encode_windows(windows), strict=True)
        ]
        hours = torch.tensor([int(entry.expression.readings[0].amount or 0) % 12 for entry in targets])
        return self.network.predict_pm(torch.stack(target_states), hours.to(target_states[0].device)).tolist()

    @torch.inference_mode()
    def predict_future_probabilities(self, targets: Sequence[Target]) -> list[float]:
        """Return the probability that each of `targets`, which are dates such as "Monday", is in the future."""
        encoder = self.network.encoder
        windows = [build_direction_window(encoder, target) for target in targets]
        mask_states = torch.stack([span_states[0, 0] for span_states in self._encode_windows(windows)])
        return (LOG_ODDS_SCALE * compute_future_log_odds(encoder, mask_states) + LOG_ODDS_BIAS).sigmoid().tolist()

    def score_tokens(self, before: str, after: str, option: str) -> float:
        """Return the mean log probability of the tokens of `option`, between the texts `before` and `after`."""
        window_size = self.settings.inference_window_size
        return score_by_mask_filling(self.network.encoder, self._encode, before, after, [option], window_size)[0]

    def _build_instance(self, target: Target, is_local: bool) -> Instance:
        """Return `target` in its window, with its role if the window contains the other two parts of its interval."""
        max_excerpts = 0 if is_local else self.settings.max_excerpts
        window = build_window(self.network.encoder, target, self.settings.inference_window_size, max_excerpts)
        instance = Instance(target.expression, window)
        auxiliary_indices = {entry.index: index for index, entry in enumerate(window.auxiliaries)}
        first = max(target.index - _MAX_INTERVAL_DISTANCE, 0)
        nearby = target.expressions[first : target.index + _MAX_INTERVAL_DISTANCE]
        for interval in () if is_local else find_intervals(target.text, nearby):
            members = [first + getattr(interval, role) for role in ROLES]
            partners = [auxiliary_indices[member] for member in members if member in auxiliary_indices]
            if target.index in members and len(partners) == 2:
                return replace(instance, role=members.index(target.index), partners=(partners[0], partners[1]))
        return instance

    def _encode_windows(self, windows: Sequence[Window]) -> list[Tensor]:
        """Encode each distinct window once, in batches of similar length."""
        distinct = sorted({window.ids for window in windows}, key=lambda ids: (len(ids), ids))
        states: dict[tuple[int, ...], Tensor] = {}
        while len(states) < len(distinct):
            first = distinct[len(states)]
            following = distinct[len(states) : len(states) + max(_BATCH_WINDOWS, _BATCH_TOKENS // len(first))]
            batch = [
                ids
                for count, ids in enumerate(following, 1)
                if count * len(ids) - sum(map(len, following[:count])) <= _MAX_PADDING_TOKENS
            ]
            states.update(zip(batch, self._encode(batch), strict=True))
        return self.network.encode_windows(windows, lambda sequences: [states[tuple(ids)] for ids in sequences])


def load_model(model: PathLike | TimeModel | None = None, *, device: str = "cpu") -> TimeModel:
    """Load the model directory `model` onto `device`; None means the shipped model. The last two are cached."""
    if isinstance(model, TimeModel):
        return model
    directory = Path(SHIPPED_MODEL_DIRECTORY if model is None else model).resolve()
    encoder = resolve_encoder_path(read_manifest(directory, REASONER).settings["encoder"])
    with _loading_lock:
        return _load_cached_model(directory, tuple(model_directory.list_model_files(directory)), encoder, device)


@lru_cache(maxsize=2)
def _load_cached_model(directory: Path, _file_names: tuple[str, ...], encoder_name: str, device: str) -> TimeModel:
    stored = model_directory.load_model(directory, REASONER)
    settings = deserialize_settings(Settings, stored.manifest.settings)
    VALUE_HEADS.load_class(settings.method, directory)
    pin = resolve_pin(settings.encoder, settings.revision, stored.manifest.settings["fingerprint"])
    try:
        encoder = Encoder(encoder_name, choose_device(device), pin=pin)
    except EncoderMismatchError as error:
        cause = f"was trained on the encoder {settings.encoder}, and {error.cause}"
        raise ModelError(cause, file=directory, remedy=error.remedy) from None
    network = Lecter(encoder, settings)
    state = _get_stored_state(network)
    check_shapes(stored.arrays, get_shapes(state), directory)
    for key, tensor in to_tensors(stored.arrays).items():
        state[key].copy_(tensor)
    return TimeModel(network, stored.manifest)


def _get_stored_state(network: Lecter) -> dict[str, Tensor]:
    """Return the trainable tensors by their stored keys. They share memory with `network`."""
    return {_STORED_KEYS.get(name, name): tensor for name, tensor in get_trainable_state(network).items()}
