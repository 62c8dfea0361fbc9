"""Loading a pretrained masked language model, and checking that it is complete and has the required weights."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch

from abduce.core.errors import ModelError
from abduce.core.models.epochs import describe_state_mismatch
from abduce.core.models.pretrained import (
    EncoderMismatchError,
    compute_fingerprint,
    find_revision,
    load_first_source,
    load_weights,
)
from abduce.temporal.model.fingerprints import EncoderPin
from abduce.temporal.model.settings import DEFAULT_ENCODER

CHOOSE_ANOTHER_ENCODER = f"Choose another, such as {DEFAULT_ENCODER}."


@dataclass(frozen=True)
class Pretrained:
    tokenizer: Any
    model: Any
    fingerprint: str
    revision: str | None  # the commit on the hub; None for a directory


def load_pretrained(name: str, dtype: torch.dtype, pin: EncoderPin) -> Pretrained:
    """Load the encoder `name` in `dtype`, from the first source whose weights match `pin`.

    Some mirrors serve only `main`, so `main` substitutes for `pin.revision` if `pin.fingerprint` can verify
    its content.
    """
    revisions = [pin.revision, None] if pin.revision and pin.covers_all_weights else [pin.revision]
    return load_first_source(name, revisions, partial(_load_revision, name, dtype, pin), "ABDUCE_ENCODER")


def _load_revision(name: str, dtype: torch.dtype, pin: EncoderPin, **source: Any) -> Pretrained:
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    load_model = partial(load_weights, AutoModelForMaskedLM, name, **source)
    # The fingerprint is computed in float32, so that it neither depends on `dtype` nor misses a small change.
    model, report = load_model(dtype=torch.float32, output_loading_info=True, ignore_mismatched_sizes=True)
    _check_weights(name, model, report)
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **source)
    if tokenizer.mask_token is None or model.get_output_embeddings() is None:
        raise ModelError(f"the encoder {name!r} is not a complete masked language model", remedy=CHOOSE_ANOTHER_ENCODER)
    if not tokenizer.is_fast:
        raise ModelError(f"the encoder {name!r} has no fast tokenizer", remedy=CHOOSE_ANOTHER_ENCODER)
    fingerprint = compute_fingerprint(model)
    if not pin.matches(model, fingerprint):
        required = f"revision {pin.revision}" if pin.revision else "encoder"
        raise EncoderMismatchError(
            f"{name} has different weights than the required {required}",
            remedy=f"Restore that {required} there. For {DEFAULT_ENCODER}, $ABDUCE_ENCODER can name a copy of it.",
        )
    revision = find_revision(name, **source)
    return Pretrained(tokenizer, model if dtype == torch.float32 else load_model(dtype=dtype), fingerprint, revision)


def _check_weights(name: str, model: Any, report: Mapping[str, Any]) -> None:
    """Reject weights that transformers initialised randomly, and stored layers that the configuration omits.

    Other unexpected keys are valid: published checkpoints include the heads of other tasks, such as BERT's pooler.
    """
    remove_indices = partial(re.sub, r"\.\d+\.", ".")
    key_patterns = set(map(remove_indices, model.state_dict()))
    unused_layers = [key for key in report["unexpected_keys"] if remove_indices(key) in key_patterns]
    misshapen = [key for key, *_ in report["mismatched_keys"]]
    if mismatch := describe_state_mismatch(report["missing_keys"], unused_layers, misshapen):
        raise ModelError(
            f"the encoder {name!r} is not a complete masked language model: its weights do not match its configuration"
            f" ({mismatch})",
            remedy=CHOOSE_ANOTHER_ENCODER,
        )
