"""The cache of exported modules, which all projects of a user share. A module is exported again after it is rebuilt."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from filelock import FileLock
from platformdirs import user_cache_path

from abduce.core.errors import InputError
from abduce.core.io.files import compute_hash, write_atomically
from abduce.core.parallel.jobs import thread_map
from abduce.core.progress import log_warning, show_progress
from abduce.premises.data.lean.declarations import PROTOCOL_VERSION
from abduce.premises.data.lean.workspace import Workspace, list_import_closure
from abduce.premises.rankers.lean.table import DeclarationTable

_CACHE_VERSION = 1  # Increase it when the columns or the features of a `DeclarationTable` change.
_BATCH_SIZE = 250  # modules per Lean process


@dataclass(frozen=True)
class Module:
    name: str
    imports: Sequence[str]
    table: DeclarationTable


class ModuleCache:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.exported_count = 0

    def load_closure(self, roots: Iterable[str], jobs: int | None = 1) -> list[Module]:
        """Return `roots` and all that they import, each after its imports, exporting those that are not cached."""
        modules: dict[str, Module] = {}
        outdated: dict[str, list[str]] = {}

        def get_imports(name: str) -> Sequence[str]:
            if module := self.read_module(name):
                return modules.setdefault(name, module).imports
            return outdated.setdefault(name, self.workspace.read_imports(name))

        closure = list_import_closure(roots, get_imports)
        if outdated:
            # Lake and editors open several files at once, and only the first of their processes needs to export.
            with _lock_cache():
                modules |= {name: module for name in outdated if (module := self.read_module(name))}
                modules |= self._export_modules({name: outdated[name] for name in closure if name not in modules}, jobs)
        return [modules[name] for name in closure]

    def read_module(self, name: str, *, allow_outdated: bool = False) -> Module | None:
        """Return the cached export of the module `name`, or None if there is no usable one."""
        if (compiled_file := self.workspace.find_module(name)) is None:
            return None
        with suppress(OSError, KeyError, ValueError, safetensors.SafetensorError):
            arrays = safetensors.numpy.load(_get_cache_path(compiled_file).read_bytes())
            header = json.loads(arrays["header"].tobytes())
            if allow_outdated or header["stamp"] == _get_stamp(compiled_file):
                return Module(name, header["imports"], DeclarationTable.from_arrays(arrays))
        return None

    def write_module(self, module: Module, stamp: Sequence[int] | None = None) -> None:
        """Cache `module` as the export of its compiled files when they had `stamp`, or else as they are now."""
        if (compiled_file := self.workspace.find_module(module.name)) is None:
            return
        header = json.dumps({"stamp": stamp or _get_stamp(compiled_file), "imports": module.imports})
        arrays = module.table.to_arrays() | {"header": np.frombuffer(header.encode(), np.uint8)}
        with write_atomically(_get_cache_path(compiled_file)) as path:
            path.write_bytes(safetensors.numpy.save(arrays))

    def _export_modules(self, imports: Mapping[str, Sequence[str]], jobs: int | None) -> dict[str, Module]:
        """Export and cache the modules that are the keys of `imports`."""
        names, modules = list(imports), {}

        def export_batch(batch: Sequence[str]) -> None:
            # Lake may rebuild a module during its export, so the stamps are read first.
            stamps = [_get_stamp(file) if file else None for file in map(self.workspace.find_module, batch)]
            try:
                tables = list(map(DeclarationTable.from_declarations, self.workspace.export_modules(batch)))
            except InputError as error:
                if "environment already contains" not in error.cause:  # For example, two modules declare `main`.
                    raise
                if len(batch) > 1:
                    export_batch(batch[: len(batch) // 2])
                    export_batch(batch[len(batch) // 2 :])
                    return
                log_warning(f"Skipped the module {batch[0]}: {error}")
                tables = [DeclarationTable.from_declarations([])]
            for name, table, stamp in zip(batch, tables, stamps, strict=True):
                modules[name] = Module(name, imports[name], table)
                self.write_module(modules[name], stamp)
            advance(len(batch))

        with show_progress("Exporting modules", len(names)) as advance:
            thread_map(export_batch, [names[at : at + _BATCH_SIZE] for at in range(0, len(names), _BATCH_SIZE)], jobs)
        self.exported_count += len(names)
        return modules


def _get_cache_directory() -> Path:
    return user_cache_path("abduce") / "lean" / f"{PROTOCOL_VERSION}.{_CACHE_VERSION}"


def _lock_cache() -> AbstractContextManager[object]:
    try:
        return FileLock(_get_cache_directory() / ".lock").acquire()
    except OSError as error:
        remedy = "Set XDG_CACHE_HOME to a writable directory."
        raise InputError(f"cannot be written: {error.strerror}", file=_get_cache_directory(), remedy=remedy) from None


def _get_cache_path(compiled_file: Path) -> Path:
    return _get_cache_directory() / f"{compute_hash(str(compiled_file.resolve()))[:32]}.safetensors"


def _get_stamp(compiled_file: Path) -> list[int]:
    """Return the sizes and modification times of a module's files. Under the module system, proofs have their own."""
    files = filter(Path.is_file, (compiled_file, compiled_file.with_suffix(".olean.private")))
    return [value for status in map(Path.stat, files) for value in (status.st_size, status.st_mtime_ns)]
