import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from abduce.premises import install_lean

LAKEFILE = 'name = "demo"\ndefaultTargets = ["Demo"]\n\n[[lean_lib]]\nname = "Demo"\nglobs = ["Demo.+"]'
# With `prelude`, only a few hundred theorems of Init are imported, and so exported.
LIBRARY = """prelude
import Init.Data.List.Basic
opaque weight : Nat → Nat
opaque Heavy : Nat → Prop
opaque Sealed : Nat → Prop
theorem heavy_weight (n : Nat) : Heavy (weight n) := sorry
theorem «sealed of heavy» (n : Nat) (h : Heavy n) : Sealed n := sorry
private theorem private_heavy (n : Nat) : Heavy (weight (weight n)) := heavy_weight _
opaque Unrelated : Prop
theorem unrelated : Unrelated := sorry
"""
SIBLING = """prelude
import Demo.Library
theorem sibling_heavy (n : Nat) : Heavy (weight (n + 1)) := (fun _ => heavy_weight _) unrelated
"""


@dataclass
class LeanProject:
    directory: Path

    def write_module(self, name, source):
        (self.directory / "Demo").mkdir(exist_ok=True)
        (self.directory / "Demo" / f"{name}.lean").write_text(source)

    def run_lake(self, *arguments, **variables):
        command, environment = ["lake", *arguments], os.environ | variables
        return subprocess.run(command, cwd=self.directory, env=environment, capture_output=True, text=True, timeout=280)

    def check_source(self, source, *arguments, **variables):
        """Return the (severity, text) of each message of Lean for `source`."""
        (self.directory / "Scratch.lean").write_text(source)
        process = self.run_lake(
            "env", "lean", "--json", "-Dweak.abduce.timeout=120", *arguments, "Scratch.lean", **variables
        )
        assert process.returncode in (0, 1) and not process.stderr
        return [(message["severity"], message["data"]) for message in map(json.loads, process.stdout.splitlines())]


@pytest.fixture(scope="session")
def installed_project(tmp_path_factory):
    if not shutil.which("lake"):
        pytest.skip("needs Lean 4")
    project = LeanProject(tmp_path_factory.mktemp("lean") / "with space")
    project.directory.mkdir()
    (project.directory / "lakefile.toml").write_text(LAKEFILE)
    project.write_module("Library", LIBRARY)
    project.write_module("Sibling", SIBLING)
    install_lean(project.directory)
    assert project.run_lake("build").returncode == 0
    return project


@pytest.fixture
def project(installed_project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(installed_project.directory.parent / "cache"))
    return installed_project


@pytest.fixture
def project_copy(project, tmp_path):
    """A project that a test may change."""
    return LeanProject(shutil.copytree(project.directory, tmp_path / "copy"))
