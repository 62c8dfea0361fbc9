"""The sentence encoder: a frozen transformer with mean pooling, whose vectors are cached on disk by text."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from abduce.core.errors import ModelError
from abduce.core.models import pretrained
from abduce.core.progress import log_info, log_warning, show_progress

DEFAULT_ENCODER, NO_ENCODER = "sentence-transformers/all-MiniLM-L6-v2", "none"
ENCODER_VARIABLE = "ABDUCE_SENTENCE_ENCODER"
_MAX_TOKENS, _BATCH_SIZE = 64, 32
_CHUNK_SIZE = 1024  # texts per transaction of the cache; an interruption loses at most one chunk
_REPORT_PERIOD = 50  # chunks between two log messages
_CACHE_TIMEOUT = 60  # seconds


class EncoderIdentity(NamedTuple):
    name: str
    revision: str | None = None
    fingerprint: str | None = None


@dataclass(frozen=True)
class SentenceEncoder:
    identity: EncoderIdentity
    tokenizer: Any
    model: Any

    def encode(self, texts: Sequence[str], jobs: int | None = None, device: str = "cpu") -> np.ndarray:
        """Return [texts, dimension] in float16: unit vectors, or zero for an empty text."""
        from abduce.core.models.networks import choose_device, limit_torch_threads

        vectors = np.zeros((len(texts), self.model.config.hidden_size), np.float16)
        with _open_cache(str(self.identity.fingerprint)) as cache, limit_torch_threads(jobs):
            missing = []
            for index in (index for index, text in enumerate(texts) if text):
                row = cache.execute("SELECT vector FROM vectors WHERE key = ?", [hash_text(texts[index])]).fetchone()
                if row and len(row[0]) == vectors[index].nbytes:
                    vectors[index] = np.frombuffer(row[0], np.float16)
                else:
                    missing.append(index)
            if len(missing) > _CHUNK_SIZE:
                cached_count = sum(map(bool, texts)) - len(missing)
                log_info(f"Encoding {len(missing):,} texts with {self.identity.name}; {cached_count:,} are cached.")
            missing.sort(key=lambda index: len(texts[index]))
            self.model.to(choose_device(device))
            with show_progress("Encoding text", len(missing)) as advance:
                for number, start in enumerate(range(0, len(missing), _CHUNK_SIZE), 1):
                    chunk = missing[start : start + _CHUNK_SIZE]
                    vectors[chunk] = self._run_model([texts[index] for index in chunk])
                    with cache:
                        rows = ((hash_text(texts[index]), vectors[index].tobytes()) for index in chunk)
                        cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                    advance(len(chunk))
                    if number % _REPORT_PERIOD == 0:
                        log_info(f"Encoded {start + len(chunk):,} of {len(missing):,} texts.")
        return vectors

    def _run_model(self, texts: list[str]) -> np.ndarray:
        import torch

        tokenize = partial(self.tokenizer, truncation=True, max_length=_MAX_TOKENS)
        order = np.argsort(list(map(len, tokenize(texts)["input_ids"])), kind="stable")  # to minimize padding
        vectors = np.empty((len(texts), self.model.config.hidden_size), np.float32)
        for batch in np.split(order, range(_BATCH_SIZE, len(order), _BATCH_SIZE)):
            inputs = tokenize([texts[index] for index in batch], padding=True, return_tensors="pt")
            with torch.inference_mode():
                states = self.model(**inputs.to(self.model.device)).last_hidden_state
                totals = (states * inputs["attention_mask"][..., None]).sum(dim=1)
                vectors[batch] = torch.nn.functional.normalize(totals).cpu().numpy()
        return vectors


def choose_encoder(setting: str) -> SentenceEncoder | None:
    """Load the encoder for training. Only the default one may be unavailable: the model is then lexical."""
    name = setting or os.environ.get(ENCODER_VARIABLE) or DEFAULT_ENCODER
    try:
        return None if name == NO_ENCODER else load_encoder(EncoderIdentity(name))
    except ModelError as error:
        if name != DEFAULT_ENCODER:
            raise
        log_warning(f"Text is compared only by its words, because {error.cause} {error.remedy}")
        return None


def reload_encoder(identity: EncoderIdentity) -> SentenceEncoder | None:
    """Load the encoder of a trained model, or a copy of it that the environment names. Warn if neither exists."""
    copy = os.environ.get(ENCODER_VARIABLE, NO_ENCODER)
    try:
        return load_encoder(identity._replace(name=copy) if copy != NO_ENCODER and Path(copy).is_dir() else identity)
    except ModelError as error:
        log_warning(f"The new text is compared only by its words, because {error.cause} {error.remedy}")
        return None


def load_encoder(identity: EncoderIdentity) -> SentenceEncoder:
    revisions = list(dict.fromkeys([identity.revision, None]))  # The fingerprint verifies `main`.
    return pretrained.load_first_source(identity.name, revisions, partial(_load_revision, identity), ENCODER_VARIABLE)


def hash_text(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()[:16]


def _load_revision(identity: EncoderIdentity, **source: Any) -> SentenceEncoder:
    import torch
    from transformers import AutoModel, AutoTokenizer

    name, options = identity.name, {"dtype": torch.float32, "output_loading_info": True}
    model, report = pretrained.load_weights(AutoModel, name, **options, **source)
    model.pooler = None  # It is unused, and a checkpoint without one gets random weights.
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"its weights lack {missing[0]}")
    fingerprint = pretrained.compute_fingerprint(model)
    if identity.fingerprint not in (None, fingerprint):
        cause = f"{name} has different weights than the encoder of this model."
        raise pretrained.EncoderMismatchError(cause, remedy=f"${ENCODER_VARIABLE} can name a copy of that encoder.")
    tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=False, **source)
    revision = pretrained.find_revision(name, **source)
    name = name if revision else str(Path(name).resolve())
    return SentenceEncoder(EncoderIdentity(name, revision, fingerprint), tokenizer, model.eval())


@contextmanager
def _open_cache(fingerprint: str) -> Iterator[sqlite3.Connection]:
    """Open the cache of one encoder, or a temporary one if the user's cache directory cannot be used."""
    from platformdirs import user_cache_path

    def connect(location: Path | str) -> sqlite3.Connection:
        connection = sqlite3.connect(location, timeout=_CACHE_TIMEOUT)
        connection.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        return connection

    path = user_cache_path("abduce") / "sentence-vectors" / f"{fingerprint[-32:]}.sqlite"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        connection = connect(path)
    except (OSError, sqlite3.Error) as error:
        log_warning(f"Text vectors are not cached, because {path} cannot be used ({error}).")
        connection = connect("")
    with closing(connection):
        yield connection
