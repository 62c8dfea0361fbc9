"""Init and Std for the Lean benchmarks: a project that imports them, their export, and the split by module."""

import hashlib
from dataclasses import replace
from functools import cache

import numpy as np
from harness import CACHE

from abduce.premises import install_lean
from abduce.premises.data.lean.project import Project
from abduce.premises.rankers.features.csr import CsrRows
from abduce.premises.rankers.lean.model import DEFAULT_SETTINGS, ProjectModel
from abduce.premises.rankers.lean.modules import ModuleCache
from abduce.premises.rankers.lean.training import ModuleLibrary

ROOTS = ("Init", "Std")


def create_project(directory):
    """Return an empty Lake project in `directory` that has abduce's package."""
    if not (directory / "lakefile.toml").exists():
        directory.mkdir(parents=True, exist_ok=True)
        (directory / "lakefile.toml").write_text('name = "benchmark"\n')
    install_lean(directory)
    return Project(directory)


@cache
def open_workspace():
    return create_project(CACHE / "lean-project").open_workspace()


@cache
def load_modules():
    """Return the modules of Init and Std, each after its imports. The first call exports them."""
    return ModuleCache(open_workspace()).load_closure(ROOTS)


def get_split(module_name):
    """A tenth of the modules are for testing and a tenth for validation, by the hash of their names."""
    bucket = int(hashlib.sha256(module_name.encode()).hexdigest(), 16) % 10
    return {0: "test", 1: "validation"}.get(bucket, "training")


def hide_held_out_proofs(modules):
    """Return `modules` with the proofs of only the training split."""

    def hide_proofs(module):
        empty = CsrRows.from_lengths(np.zeros(len(module.table), np.int64), np.empty(0, np.int64))
        return replace(module, table=replace(module.table, lists={**module.table.lists, "uses": empty, "cited": empty}))

    return [module if get_split(module.name) == "training" else hide_proofs(module) for module in modules]


def train_model(modules):
    return ProjectModel.train(ModuleLibrary(modules), [], DEFAULT_SETTINGS, seed=0, jobs=1)
