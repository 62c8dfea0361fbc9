"""The model directory: a manifest, arrays in safetensors, and documents in JSON or plain text.

A file's name holds its hash, so a new model's files never overwrite those of the old one. Renaming the new manifest
into place switches from one model to the other in a single step.
"""

import glob
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
import safetensors.numpy

from abduce.core.answers import HtmlRenderable, to_json
from abduce.core.errors import AbduceError, ModelError
from abduce.core.io.files import PathLike, compute_hash, write_atomically
from abduce.core.parallel.jobs import is_lead_process

FORMAT_VERSION = 4
MANIFEST = "manifest.json"
_LOCK, _TEMPORARY = ".lock", ".draft"
_FILE_NAME = re.compile(r"(?P<name>[\w.-]+)-[0-9a-f]{12}\.(?P<format>safetensors|json|txt)")


@dataclass(frozen=True)
class Manifest(HtmlRenderable):
    """What a model is and how it was made."""

    reasoner: str
    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    inputs: Mapping[str, str] = field(default_factory=dict)  # the SHA-256 of each training input, by name
    validation: Mapping[str, Any] = field(default_factory=dict)
    history: Sequence[Mapping[str, float]] = ()  # the learning curve, an entry an epoch


@dataclass(frozen=True)
class StoredModel:
    """The checked content of a model directory."""

    manifest: Manifest
    arrays: dict[str, np.ndarray]
    documents: dict[str, Any]


class _StoredEntries(dict[str, Any]):
    """The arrays or documents of a model. Reading a missing key raises `ModelError`."""

    def __init__(self, directory: Path, kind: str) -> None:
        super().__init__()
        self._directory, self._kind = directory, kind

    def __missing__(self, key: str) -> NoReturn:
        raise _build_damage_error(self._directory, f"the {self._kind} {key!r} is missing")


def check_model_target(path: PathLike, reasoner: str) -> None:
    """Refuse a target that `save_model` would refuse. Call it before training, so that no work is lost."""
    directory = Path(path)
    existing_ancestor = next(parent for parent in (directory, *directory.resolve().parents) if parent.exists())
    if not existing_ancestor.is_dir():
        raise ModelError(
            "is a file, where a directory is needed", file=existing_ancestor, remedy="Choose another --out."
        )
    if not os.access(existing_ancestor, os.W_OK):
        raise ModelError("cannot be written to", file=existing_ancestor, remedy="Choose another --out.")
    if directory.exists() and not all(_is_model_file(file.name) for file in directory.iterdir()):
        try:
            _read_index(directory, reasoner)
        except ModelError as error:
            remedy = "It will not be overwritten: choose a new or empty directory."
            raise ModelError(error.cause, file=error.file, remedy=remedy) from None


def save_model(
    path: PathLike,
    manifest: Manifest,
    arrays: Mapping[str, np.ndarray],
    documents: Mapping[str, Any] | None = None,
) -> None:
    """Write a model to `path`. A document is a string, kept as text, or anything that `to_json` takes."""
    if not is_lead_process():
        return
    check_model_target(path, manifest.reasoner)
    directory, contents = Path(path).resolve(), _serialize_model(manifest, arrays, documents or {})
    try:
        if directory.exists() or not _create_directory(directory, contents):
            _replace_files(directory, contents, manifest.reasoner)
    except (OSError, AbduceError) as error:
        if not isinstance(cause := error.__cause__ or error, OSError):
            raise
        raise AbduceError(f"the model cannot be saved: {cause.strerror or cause}", file=path) from error
    for abandoned in directory.parent.glob(f".{glob.escape(directory.name)}{_TEMPORARY}-????????"):
        shutil.rmtree(abandoned, ignore_errors=True)


def delete_model(path: PathLike, reasoner: str) -> None:
    """Delete a model of `reasoner`, even a damaged one, unless its directory also holds something else."""
    directory = Path(path)
    with suppress(ModelError):
        if _read_index(directory, None)["reasoner"] != reasoner:
            return
    with suppress(OSError):
        names = [file.name for file in directory.iterdir() if file.name != MANIFEST]
        if names and all(map(_is_model_file, names)):
            shutil.rmtree(directory)


def read_manifest(path: PathLike, reasoner: str | None = None) -> Manifest:
    """Return a model's manifest without loading its arrays."""
    return _build_manifest(_read_index(Path(path), reasoner))


def load_model(path: PathLike, reasoner: str) -> StoredModel:
    """Load the model at `path`, checking every file against the manifest. No code from the directory runs."""
    directory = Path(path)
    while True:
        index = _read_index(directory, reasoner)
        try:
            return _load_files(directory, index)
        except ModelError:
            if _read_index(directory, reasoner) == index:  # Otherwise a writer replaced the model as we read it.
                raise


def _load_files(directory: Path, index: Mapping[str, Any]) -> StoredModel:
    arrays, documents = _StoredEntries(directory, "array"), _StoredEntries(directory, "document")
    for name, digest in index["files"].items():
        try:
            content = (directory / name).read_bytes()
        except OSError as error:
            raise _build_damage_error(directory / name, f"this file cannot be read ({error.strerror})") from error
        if compute_hash(content) != digest:
            raise _build_damage_error(directory / name, "this file has changed since the model was saved")
        stem, _, suffix = name.rpartition("-")
        if suffix.endswith(".safetensors"):
            arrays.update(safetensors.numpy.load(content))
        else:
            documents[stem] = json.loads(content) if suffix.endswith(".json") else content.decode()
    return StoredModel(_build_manifest(index), arrays, documents)


def list_model_files(path: PathLike) -> list[str]:
    """Return the names of the files that make up the model at `path`, its manifest last."""
    return [*_read_index(Path(path), None)["files"], MANIFEST]


def _is_model_file(name: str) -> bool:
    """Tell whether `name` is that of a lock, temporary directory or data file of a model."""
    return name in (_LOCK, _TEMPORARY) or _FILE_NAME.fullmatch(name) is not None


def _serialize_model(
    manifest: Manifest, arrays: Mapping[str, np.ndarray], documents: Mapping[str, Any]
) -> dict[str, bytes]:
    """Return the content of each file of a model by its name, the manifest last."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    parts = {("arrays", "safetensors"): safetensors.numpy.save(contiguous)}
    for stem, document in documents.items():
        if isinstance(document, str):
            parts[stem, "txt"] = document.encode()
        else:
            parts[stem, "json"] = json.dumps(document, default=to_json).encode()
    contents, digests = {}, {}
    for (stem, suffix), content in parts.items():
        digest = compute_hash(content)
        name = f"{stem}-{digest[:12]}.{suffix}"
        if not _FILE_NAME.fullmatch(name):
            raise ValueError(f"{stem!r} cannot name a document")
        contents[name], digests[name] = content, digest
    index = {"format_version": FORMAT_VERSION, **to_json(manifest), "files": digests}
    return contents | {
        MANIFEST: (json.dumps({**index, "checksum": _compute_checksum(index)}, indent=1) + "\n").encode()
    }


@contextmanager
def _write_temporary_files(temporary_directory: Path, contents: Mapping[str, bytes]) -> Iterator[None]:
    try:
        for name, content in contents.items():
            with write_atomically(temporary_directory / name) as target:
                target.write_bytes(content)
        yield
    finally:
        shutil.rmtree(temporary_directory, ignore_errors=True)


def _create_directory(directory: Path, contents: Mapping[str, bytes]) -> bool:
    """Write a new directory under a temporary name and rename it. Return False if another writer created it."""
    temporary_directory = directory.with_name(f".{directory.name}{_TEMPORARY}-{secrets.token_hex(4)}")
    try:
        with _write_temporary_files(temporary_directory, contents):
            temporary_directory.rename(directory)
    except (OSError, AbduceError):
        if not directory.exists():
            raise
        return False
    return True


def _replace_files(directory: Path, contents: Mapping[str, bytes], reasoner: str) -> None:
    from filelock import FileLock

    with FileLock(directory / _LOCK), _write_temporary_files(directory / _TEMPORARY, contents):
        previous_files = _read_index(directory, reasoner)["files"] if (directory / MANIFEST).exists() else {}
        for name in contents:
            (directory / _TEMPORARY / name).replace(directory / name)
        for name in previous_files.keys() - contents.keys():
            (directory / name).unlink(missing_ok=True)


def _read_index(directory: Path, reasoner: str | None) -> dict[str, Any]:
    file = directory / MANIFEST
    if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises OSError for a name that is too long)
        exists = os.path.exists(directory)  # noqa: PTH110
        cause = f"is not a model: it has no {MANIFEST}" if exists else "no such model directory"
        raise ModelError(cause, file=directory, remedy="Name a directory that `train --out` wrote.")
    try:
        index = json.loads(file.read_bytes())
        version = int(index["format_version"])
    except (OSError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise ModelError("is damaged, or is not the manifest of an abduce model", file=file) from error
    if version > FORMAT_VERSION:
        cause = f"has format version {version}, and this abduce reads up to {FORMAT_VERSION}"
        raise ModelError(cause, file=file, remedy="Upgrade abduce.")
    if index.pop("checksum", None) != _compute_checksum(index):
        raise _build_damage_error(file, "the manifest has changed since the model was saved")
    if not all(_FILE_NAME.fullmatch(name) for name in index["files"]):
        raise _build_damage_error(file, "the manifest lists a file that is no part of a model")
    if reasoner not in (None, index["reasoner"]):
        raise ModelError(f"holds a {index['reasoner']} model, not a {reasoner} model", file=directory)
    return index


def _build_manifest(index: Mapping[str, Any]) -> Manifest:
    return Manifest(**{name: index[name] for name in Manifest.__dataclass_fields__})


def _compute_checksum(index: Mapping[str, Any]) -> str:
    return compute_hash(json.dumps(index, sort_keys=True))


def _build_damage_error(file: Path, cause: str) -> ModelError:
    return ModelError(f"the model is damaged: {cause}", file=file, remedy="Restore it, or train into a new directory.")
