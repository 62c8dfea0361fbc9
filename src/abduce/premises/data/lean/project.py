"""A Lake project: its configuration, its search path and its own modules."""

import os
from dataclasses import dataclass
from pathlib import Path

from abduce.core.errors import InputError
from abduce.core.progress import log_warning
from abduce.premises.data.lean.workspace import Workspace, list_import_closure, run_program

PACKAGE_DIRECTORY = ".abduce"
"""Where a project has its copy of the Lake package."""
MODEL_DIRECTORY = "model"
"""Where the data directory has the trained model."""

_VARIABLES = ("LEAN_SYSROOT", "LEAN_PATH", "LEAN_SRC_PATH")


@dataclass(frozen=True)
class Project:
    directory: Path

    @property
    def data_directory(self) -> Path:
        """The directory for what is specific to this machine. `Abduce/Client.lean` looks for it."""
        return self.directory / ".lake" / "abduce"

    def find_lakefile(self) -> Path:
        for name in ("lakefile.lean", "lakefile.toml"):  # in Lake's order of precedence
            if (self.directory / name).is_file():
                return self.directory / name
        cause = "is not a Lake project: it has neither lakefile.toml nor lakefile.lean"
        raise InputError(cause, file=self.directory, remedy="Name the root directory of a Lean project.")

    def run_lake(self, *arguments: str) -> str:
        return run_program(["lake", *arguments], self.directory)

    def open_workspace(self) -> Workspace:
        """Return the toolchain and the paths that Lake uses for this project."""
        variables = dict(line.partition("=")[::2] for line in self.run_lake("env").splitlines())
        toolchain, search_path, source_path = (variables[name] for name in _VARIABLES)
        return Workspace(
            str(Path(toolchain, "bin", "lean")), self._split_paths(search_path), self._split_paths(source_path)
        )

    def build_modules(self) -> tuple[Workspace, list[str]]:
        """Run `lake build`. Return the workspace, and the project's modules that are built with all their imports."""
        self.run_lake("build", "@abduce")
        workspace = self.open_workspace()
        try:
            self.run_lake("build")
        except InputError as error:
            log_warning(f"Using the modules that are built, because {error}")
            return workspace, _drop_unbuilt_importers(workspace, self._list_modules(workspace))
        return workspace, self._list_modules(workspace)

    def _list_modules(self, workspace: Workspace) -> list[str]:
        """Return the project's built modules. Lake keeps the output of a deleted source file, which is left out."""
        root = self.directory.resolve()
        other_packages = (root / ".lake" / "packages", root / PACKAGE_DIRECTORY)
        modules = []
        for directory in workspace.search_path:
            if directory.is_relative_to(root) and not any(map(directory.is_relative_to, other_packages)):
                paths = (file.relative_to(directory) for file in sorted(directory.rglob("*.olean")))
                modules += [
                    ".".join(f"«{part}»" if not part.isidentifier() else part for part in path.with_suffix("").parts)
                    for path in paths
                    if any((source / path.with_suffix(".lean")).is_file() for source in workspace.source_path)
                ]
        return modules

    def _split_paths(self, text: str) -> list[Path]:
        return [(self.directory / entry).resolve() for entry in text.split(os.pathsep) if entry]


def _drop_unbuilt_importers(workspace: Workspace, modules: list[str]) -> list[str]:
    """Lake deletes the output of a module that fails to build, but keeps that of the modules which import it."""
    imports, unbuilt = {module: workspace.read_imports(module) for module in modules}, set[str]()
    for module in list_import_closure(modules, lambda name: imports.get(name, ())):
        if not workspace.find_module(module) or unbuilt.intersection(imports.get(module, ())):
            unbuilt.add(module)
    return [module for module in modules if module not in unbuilt]
