"""Self-supervised training: mask a time, predict its value, and maximize the validator's probability for it."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from abduce.core.io.files import PathLike
from abduce.core.io.outputs import OutputFile
from abduce.core.models.checkpoints import Checkpoint
from abduce.core.models.context import TrainingContext
from abduce.core.models.directory import check_model_target
from abduce.core.models.epochs import History, Schedule, find_best_epoch
from abduce.core.models.networks import choose_device, choose_fast_dtype, fit, limit_torch_threads
from abduce.core.models.settings import apply_settings, serialize_settings
from abduce.core.options import TrainingOptions
from abduce.core.parallel.batches import group_items
from abduce.core.parallel.jobs import is_lead_process
from abduce.core.progress import log_info, log_warning
from abduce.temporal.data.samples import Corpus, TargetSplit, sample_targets
from abduce.temporal.logic.validator import validate_candidates
from abduce.temporal.model.encoder import Encoder, resolve_encoder_path
from abduce.temporal.model.fingerprints import resolve_pin
from abduce.temporal.model.layer_cache import LayerCache
from abduce.temporal.model.mask_filling import compute_mask_filling_loss
from abduce.temporal.model.network import EncodeFunction, Instance, Lecter
from abduce.temporal.model.settings import VALUE_HEADS, Settings
from abduce.temporal.model.time_model import REASONER, TimeModel
from abduce.temporal.model.windows import build_window

SAMPLES_PER_ROUND = 3_000
"""The number of samples between two checkpoints. Each round adds a point to the learning curve."""

_ENCODER_LEARNING_RATE_FRACTIONS = {"heads": 0.0, "adapters": 0.5, "top": 0.05, "all": 0.03}
_BATCHES_PER_SORT = 12  # A global sort would fill each batch from one corpus.
_LOGIC_WEIGHTS = (0.0, 0.125, 0.25, 0.5, 0.75, 1.0)


def train_model(
    corpora: Sequence[Corpus], options: TrainingOptions, cache: PathLike | None, force: bool, **table_options: Any
) -> TimeModel:
    """Sample targets from `corpora`, train on them, and save the model in `options.out` if that is set."""
    settings, device = apply_settings(Settings(), options.settings), choose_device(options.device)
    VALUE_HEADS.load_class(settings.method)  # Reject an unknown method before reading the corpora.
    settings = replace(settings, encoder=resolve_encoder_path(settings.encoder))
    if options.out is not None:
        check_model_target(options.out, REASONER)
    cache_path = cache or (None if options.out is None else Path(f"{Path(options.out).resolve()}.cache"))
    if cache_path and is_lead_process():
        _prepare_cache(cache_path, corpora, force)
    targets = sample_targets(corpora, settings.max_samples, options.seed, **table_options)
    log_info(f"Training on {len(targets.training):,} times, and validating on {len(targets.held_out):,}.")
    context = TrainingContext(REASONER, settings.method, options, targets.inputs)
    with limit_torch_threads(options.jobs):
        model = _fit_targets(targets, settings, context, device, cache_path)
    context.save_model(model)
    if cache is None and cache_path and is_lead_process():
        Path(cache_path).unlink(missing_ok=True)
    return model


def _prepare_cache(path: PathLike, corpora: Sequence[Corpus], force: bool) -> None:
    """Apply the overwrite rule to the cache file. If `force` allows replacing an unrelated file, truncate it."""
    inputs = [corpus for corpus in corpora if isinstance(corpus, str | os.PathLike)]
    output = OutputFile(path, "time train", inputs=inputs, force=force, is_earlier_output=LayerCache.is_cache_file)
    if output.is_foreign():
        output.write(b"")


def _fit_targets(
    targets: TargetSplit, settings: Settings, context: TrainingContext, device: torch.device, cache: PathLike | None
) -> TimeModel:
    torch.manual_seed(context.options.seed)
    tunes_encoder_weights = settings.tune in ("top", "all")  # Small updates would be rounded away in bfloat16.
    pin = resolve_pin(settings.encoder, settings.revision)
    encoder = Encoder(settings.encoder, device, torch.float32 if tunes_encoder_weights else None, pin)
    checkpoint = context.open_checkpoint([serialize_settings(settings), encoder.fingerprint])
    settings = replace(settings, revision=encoder.revision)
    network = Lecter(encoder, settings).eval()
    with ExitStack() as stack:
        encode: EncodeFunction = encoder
        if cache and settings.tune != "all" and settings.tuned_layer_count < len(encoder.layers):
            encode = stack.enter_context(closing(LayerCache(encoder, settings.tuned_layer_count, cache)))
        if tunes_encoder_weights and choose_fast_dtype(device) == torch.bfloat16:
            encode = torch.autocast(device.type, torch.bfloat16)(encode)
        trainer = _Trainer(network, encode, targets)
        if settings.epochs:
            context.history, context.metrics = trainer.train_network(context.options.seed, checkpoint)
        if settings.logic_weight is None:
            settings = replace(settings, logic_weight=trainer.select_logic_weight())
    context.metrics |= {"samples": len(targets.training), "held_out_samples": len(targets.held_out)}
    return TimeModel(network, context.build_manifest(settings, fingerprint=encoder.fingerprint))


class _Trainer:
    """The samples, schedule and validation of one training. A sample is an index; held-out samples come last."""

    def __init__(self, network: Lecter, encode: EncodeFunction, targets: TargetSplit) -> None:
        self._network, self._encode, self._settings = network, encode, network.settings
        # In half of the windows, am and pm are masked, which provides labels for the defuzzifier.
        sizes = self._settings.training_window_size, self._settings.max_excerpts
        self._targets = targets.training + targets.held_out
        self._instances = [
            Instance(
                target.expression,
                build_window(network.encoder, target, *sizes, strip_meridiem=target.expression.start % 2 == 0),
            )
            for target in self._targets
        ]
        self._training_count = len(targets.training)
        self._held_out_batches = self._batch_by_length(range(self._training_count, len(self._instances)), 32)
        self._cached_states: dict[int, Tensor] = {}

    def train_network(self, seed: int, checkpoint: Checkpoint | None) -> tuple[History, dict[str, float]]:
        settings, network = self._settings, self._network
        round_count = settings.epochs * math.ceil(self._training_count / SAMPLES_PER_ROUND)
        generator = np.random.default_rng(seed)
        order = np.concatenate([generator.permutation(self._training_count) for _ in range(settings.epochs)])
        round_samples = np.array_split(order, round_count)

        def get_round_batches(round_generator: np.random.Generator) -> Iterator[list[int]]:
            batches = self._batch_by_length(round_samples[int(network.completed_rounds)].tolist(), settings.batch_size)
            network.completed_rounds += 1
            return (batches[index] for index in round_generator.permutation(len(batches)))

        encoder_parameters = chain(network.encoder.parameters(), network.adapters.parameters())
        tuned_parameters = [parameter for parameter in encoder_parameters if parameter.requires_grad]
        heads = torch.nn.ModuleList([network.value, network.inducer, network.defuzzifier])
        encoder_learning_rate = settings.learning_rate * _ENCODER_LEARNING_RATE_FRACTIONS[settings.tune]
        groups: Any = [{"params": heads.parameters()}, {"params": tuned_parameters, "lr": encoder_learning_rate}]
        optimizer = torch.optim.AdamW(groups, settings.learning_rate, fused=True)
        schedule = Schedule(round_count, seed, lambda index: 1 - index / round_count, max_gradient_norm=1.0)
        if not self._held_out_batches:
            log_warning("No held-out text contains a time, so the training is not validated. Add more texts.")
        history = fit(
            network,
            optimizer,
            schedule,
            batches=get_round_batches,
            loss=lambda batch: self._compute_losses(batch)["loss"],
            validate=self._validate if self._held_out_batches else None,
            checkpoint=checkpoint,
        )
        return history, {name: value for name, value in find_best_epoch(history, schedule).items() if "loss" in name}

    @torch.no_grad()
    def select_logic_weight(self) -> float:
        """Return the λ that maximizes the likelihood of the held-out values."""
        settings = self._settings
        if not (settings.logic_loss and settings.epochs and self._held_out_batches):
            return 0.0
        weights, log_likelihoods = torch.tensor(_LOGIC_WEIGHTS)[:, None], torch.zeros(len(_LOGIC_WEIGHTS))
        for batch in self._held_out_batches:
            instances, states = self._encode_batch(batch)
            constraints = self._network.build_constraints(instances, states)
            density = self._network.predict_density(states).cpu()
            for row, instance in enumerate(instances):
                row_constraints = constraints.select_row(row)
                ordered = validate_candidates(row_constraints, torch.tensor(instance.scale.grid)[None]).log_ordered
                probabilities = (density[row, row_constraints.scale] + weights * ordered).softmax(-1)
                log_likelihoods += (probabilities @ torch.tensor(instance.true_bins).float() + 1e-12).log()
        return _LOGIC_WEIGHTS[int(log_likelihoods.argmax())]

    def _batch_by_length(self, indices: Sequence[int], batch_size: int) -> list[list[int]]:
        """Return batches of windows of similar length, which need little padding."""
        chunks = group_items(indices, _BATCHES_PER_SORT * batch_size)
        ordered = (sorted(chunk, key=lambda index: len(self._instances[index].window.ids)) for chunk in chunks)
        return list(group_items(chain.from_iterable(ordered), batch_size))

    def _encode_batch(self, batch: Sequence[int]) -> tuple[list[Instance], list[Tensor]]:
        instances = [self._instances[index] for index in batch]
        if all(index in self._cached_states for index in batch):
            return instances, [self._cached_states[index] for index in batch]
        states = self._network.encode_windows([one.window for one in instances], self._encode)
        if self._settings.tune == "heads":  # The encoder is frozen, so its output is constant.
            self._cached_states.update(zip(batch, states, strict=True))
        return instances, states

    def _compute_losses(self, batch: Sequence[int]) -> dict[str, Tensor]:
        parts = self._network.compute_losses(*self._encode_batch(batch))
        if not self._settings.value_loss:
            targets, window_size = [self._targets[index] for index in batch], self._settings.training_window_size
            parts["value"] = compute_mask_filling_loss(self._network.encoder, self._encode, targets, window_size)
        total = parts["value"] + self._settings.logic_loss * parts["entailment"]
        return {"loss": total + parts["defuzzifier"], **{f"{name}_loss": part for name, part in parts.items()}}

    def _validate(self) -> dict[str, float]:
        losses = [self._compute_losses(batch) for batch in self._held_out_batches]
        sizes = [len(batch) for batch in self._held_out_batches]
        return {name: float(np.average([float(entry[name]) for entry in losses], weights=sizes)) for name in losses[0]}
