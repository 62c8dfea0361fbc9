"""Loading a pretrained model from a directory, the local Hugging Face cache or the hub, and hashing its weights."""

import hashlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from abduce.core.errors import ModelError
from abduce.core.io.files import compute_hash
from abduce.core.parallel.jobs import thread_map
from abduce.core.progress import log_info

FINGERPRINT_PREFIX = "sha256:"
Loaded = TypeVar("Loaded")
_loading_lock = threading.Lock()  # transformers changes torch's global defaults while it loads.


class EncoderMismatchError(ModelError):
    """The encoder's weights do not have the required fingerprint."""


def load_first_source(name: str, revisions: Sequence[str | None], load: Callable[..., Loaded], variable: str) -> Loaded:
    """Return the first `load(revision=, local_files_only=)` that succeeds. The local cache is tried before the hub.

    `variable` is the environment variable that can name a copy of the model, for the error's remedy.
    """
    # Otherwise transformers asks the hub to open a pull request on a repository that has no safetensors weights.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
    sources = [(True, None)] if Path(name).is_dir() else list(product((True, False), revisions))
    errors: list[Exception] = []
    with _loading_lock, _silence_transformers():
        for local_files_only, revision in sources:
            if not local_files_only and revision == revisions[0]:
                log_info(f"Downloading the encoder {name}; this happens once.")
            try:
                return load(revision=revision, local_files_only=local_files_only)
            except (OSError, ValueError, ImportError, EncoderMismatchError) as error:
                errors.append(error.with_traceback(None))  # The traceback would keep the weights in memory.
    if mismatches := [error for error in errors if isinstance(error, EncoderMismatchError)]:
        raise mismatches[-1]
    cause = str(errors[-1]).strip().partition("\n")[0]
    raise ModelError(
        f"the encoder {name!r} cannot be downloaded or loaded: {cause}",
        remedy=f"To work offline, copy its files into a directory and name that directory in ${variable}.",
    ) from errors[-1]


def load_weights(model_class: Any, name: str, **options: Any) -> Any:
    """Call `model_class.from_pretrained` with safetensors weights only, and without the repository's code."""
    from safetensors import SafetensorError

    try:
        return model_class.from_pretrained(name, use_safetensors=True, trust_remote_code=False, **options)
    except SafetensorError as error:
        raise ValueError(f"its weights are damaged ({error})") from error


def find_revision(name: str, **source: Any) -> str | None:
    """Return the commit on the hub of a loaded model, or None for a directory."""
    from transformers.utils import cached_file

    # The Hugging Face cache stores files under snapshots/COMMIT.
    return None if Path(name).is_dir() else Path(cached_file(name, "config.json", **source)).parent.name


def compute_fingerprint(model: Any) -> str:
    """Return a hash of every tensor in the state of `model`, which must be in float32 on the CPU.

    Tensors are hashed in order and without their names, so file names, sharding and key spellings do not matter.
    """
    tensors = list(model.state_dict().values())
    distinct = {(tensor.data_ptr(), tensor.shape): tensor for tensor in tensors}  # Tied weights are hashed once.
    digests = dict(zip(distinct, thread_map(_hash_tensor, distinct.values()), strict=True))
    return FINGERPRINT_PREFIX + compute_hash(" ".join(digests[tensor.data_ptr(), tensor.shape] for tensor in tensors))


def _hash_tensor(tensor: Any) -> str:
    return hashlib.sha256(tensor.contiguous().numpy().data).hexdigest()


@contextmanager
def _silence_transformers() -> Iterator[None]:
    """Suppress the progress bar and the warnings of transformers, and restore its settings on exit."""
    from transformers.utils import logging

    has_progress_bar, verbosity = logging.is_progress_bar_enabled(), logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if has_progress_bar:
            logging.enable_progress_bar()
