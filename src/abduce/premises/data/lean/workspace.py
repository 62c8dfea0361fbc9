"""The compiled modules on a Lean search path: their import graph, and the export of their declarations."""

import json
import os
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abduce.core.errors import InputError
from abduce.premises.data.lean.declarations import Declaration, check_protocol_version

PACKAGE_MODULE = "Abduce"


@dataclass(frozen=True)
class Workspace:
    """A `lean` executable and its search path. A module's name is written as in Lean, with «» where needed."""

    executable: str
    search_path: Sequence[Path]
    source_path: Sequence[Path] = ()

    def find_module(self, module: str) -> Path | None:
        """Return the `.olean` file of `module`, or None if it is not built."""
        *directories, stem = split_name(module)
        candidates = (root.joinpath(*directories, f"{stem}.olean") for root in self.search_path)
        return next(filter(Path.is_file, candidates), None)

    def read_imports(self, module: str) -> list[str]:
        return list(dict.fromkeys(entry[0] for entry in self._read_reference_file(module)["directImports"]))

    def export_modules(self, modules: Sequence[str]) -> Iterator[list[Declaration]]:
        """Yield the declarations of each of `modules` in source order. Lean must be able to import them together."""
        with tempfile.TemporaryDirectory(prefix="abduce-") as directory:
            imports = "".join(f"import {module}\n" for module in (*modules, f"{PACKAGE_MODULE}.Export"))
            source = f'{imports}#abduce_export "export.jsonl" {" ".join(modules)}\n'
            environment = os.environ | {"LEAN_PATH": os.pathsep.join(map(str, self.search_path))}
            run_program([self.executable, "--stdin"], directory, input=source, env=environment)
            with Path(directory, "export.jsonl").open("rb") as lines:
                for module, record in zip(modules, map(json.loads, lines), strict=True):
                    check_protocol_version(record["version"])
                    entries = record["declarations"]
                    references = self._count_references(module) if entries else {}
                    yield [Declaration.from_json(entry, references.get(entry["name"])) for entry in entries]

    def _count_references(self, module: str) -> dict[str, Counter[str]]:
        """Return how often the source text of each declaration of `module` names each constant."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for key, reference in self._read_reference_file(module)["references"].items():
            if constant := json.loads(key).get("c"):
                for _, _, _, _, *parent in reference["usages"]:
                    if parent:
                        counts[parent[0]][constant["n"]] += 1
        return counts

    def _read_reference_file(self, module: str) -> Any:
        if (compiled_file := self.find_module(module)) is None:
            raise InputError(f"the Lean module {module} is not built", remedy="Check its name, and run `lake build`.")
        path = compiled_file.with_suffix(".ilean")
        try:
            return json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"cannot be read: {error}", file=path, remedy="Run `lake build`.") from None


def split_name(name: str) -> list[str]:
    """Return the components of a Lean name: `A.«b.c»` has `A` and `b.c`."""
    return [quoted or plain for quoted, plain in re.findall(r"«([^»]*)»|([^.]+)", name)]


def list_import_closure(roots: Iterable[str], get_imports: Callable[[str], Sequence[str]]) -> list[str]:
    """Return `roots` and all that they import, each module after its imports.

    The Lake package and what only it imports are left out, so that no suggested premise depends on `import Abduce`.
    """
    closure, visited = [], set()
    stack = [("", iter(roots))]
    while stack:
        module = next(stack[-1][1], None)
        if module is None:
            closure.append(stack.pop()[0])
        elif module not in visited and module.partition(".")[0] != PACKAGE_MODULE:
            visited.add(module)
            stack.append((module, iter(get_imports(module))))
    return closure[:-1]


def run_program(command: Sequence[str], directory: str | Path, **keywords: Any) -> str:
    """Run `lean` or `lake` in `directory`, and return its standard output. `keywords` go to `subprocess.run`."""
    name = Path(command[0]).name
    try:
        process = subprocess.run(
            command, cwd=directory, capture_output=True, encoding="utf-8", errors="replace", **keywords
        )
    except OSError as error:
        remedy = "Install Lean 4, and put `lake` on PATH."
        raise InputError(f"cannot run {name}: {error.strerror}", remedy=remedy) from None
    if process.returncode:
        errors = [line for line in (process.stdout + process.stderr).splitlines() if "error" in line]
        detail = errors[0] if errors else process.stderr.strip()
        raise InputError(f"`{name} {command[1]}` ended with status {process.returncode}: {detail}")
    return process.stdout
