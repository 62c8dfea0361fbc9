"""The encoder that a stored time model requires."""

from dataclasses import dataclass
from typing import Any

import torch

from abduce.core.io.files import compute_hash
from abduce.core.models.pretrained import FINGERPRINT_PREFIX
from abduce.temporal.model.settings import DEFAULT_ENCODER


@dataclass(frozen=True)
class EncoderPin:
    """The `revision` to request from the hub, and the `fingerprint` that the weights must have. None accepts any."""

    revision: str | None = None
    fingerprint: str | None = None

    @property
    def covers_all_weights(self) -> bool:
        return self.fingerprint is not None and self.fingerprint.startswith(FINGERPRINT_PREFIX)

    def matches(self, model: Any, fingerprint: str) -> bool:
        """Return whether this pin accepts `model`, for which `compute_fingerprint` returned `fingerprint`."""
        if self.fingerprint is None:
            return True
        return self.fingerprint == (fingerprint if self.covers_all_weights else compute_legacy_fingerprint(model))


DEFAULT_PIN = EncoderPin(
    "8949b909ec900327062f0ebf497f51aef5e6f0c8",
    "sha256:653e0c0ba4e0068a901588e53523630b69e68f6b2d3e37d05af39f5f4eaae255",
)
_DEFAULT_LEGACY_FINGERPRINT = "4b507a425b40c8e5cc3297159e46dab230236e871c912e8fe5b8e867687747bb"


def resolve_pin(encoder_name: str, revision: str | None, fingerprint: str | None = None) -> EncoderPin:
    """Return the pin for a model's recorded `revision` and `fingerprint`; before training there is no fingerprint.

    Version 0.1.0 recorded no revision and a legacy fingerprint. Its models of the default encoder, which include the
    shipped one, were trained on `DEFAULT_PIN`, so all their encoder's weights can still be verified.
    """
    is_default = encoder_name == DEFAULT_ENCODER and revision in (None, DEFAULT_PIN.revision)
    if is_default and fingerprint in (None, _DEFAULT_LEGACY_FINGERPRINT):
        return DEFAULT_PIN
    return EncoderPin(revision, fingerprint)


def compute_legacy_fingerprint(model: Any) -> str:
    """Return the fingerprint that version 0.1.0 recorded, which covers only every 100th output embedding."""
    embeddings = model.get_output_embeddings().weight[::100].detach()
    return compute_hash(embeddings.to(torch.bfloat16).float().numpy().tobytes())
