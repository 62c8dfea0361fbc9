"""`install-lean` and `train-lean`, against Lake itself."""

import re

import pytest

from abduce.core.errors import InputError
from abduce.premises import install_lean, train_lean

SETTINGS = ("--set", "lessons=80", "--set", "trees=10", "--jobs", "1", "--json")


def test_training_is_incremental_and_uses_the_proofs_of_other_files(project_copy, cli):
    [first] = cli("premises", "train-lean", project_copy.directory, *SETTINGS).objects
    assert first["trained_trees"] and first["project_proofs"] == 2
    for name in ("First", "Second"):  # Lean cannot import these two together.
        project_copy.write_module(
            name, f"prelude\nimport Demo.Library\ntheorem clash : Unrelated := unrelated -- {name}"
        )
    project_copy.write_module("Third", "prelude\nimport Demo.Library\ndef clash := 0")
    project_copy.write_module("Broken", "prelude\ntheorem")
    run = cli("premises", "train-lean", project_copy.directory, *SETTINGS)
    [second] = run.objects
    assert (second["exported_modules"], second["project_proofs"], second["trained_trees"]) == (3, 4, False)
    assert "Using the modules that are built" in run.stderr

    source = "prelude\nimport Demo.Library\nimport Abduce\nset_option abduce.premiseCount 300\n"
    (_, premises), _ = project_copy.check_source(source + "example (n : Nat) : Heavy (weight (n + 2)) := by abduce")
    assert re.search(r"\n  unrelated \(.*(\n    .*)*\n +was used for similar theorems .*: sibling_heavy", premises)
    assert "\n  sibling_heavy" not in premises

    (project_copy.directory / "Demo" / "Sibling.lean").unlink()
    [third] = cli("premises", "train-lean", project_copy.directory, *SETTINGS).objects
    assert (third["exported_modules"], third["project_proofs"]) == (0, 3)

    project_copy.write_module("Library", "prelude\ntheorem")
    run = cli("premises", "train-lean", project_copy.directory, *SETTINGS)
    assert run.status == 2 and "has no built module" in run.stderr


def test_installation_can_be_repeated_and_keeps_an_edited_file(project_copy, cli):
    lakefile, source = project_copy.directory / "lakefile.toml", project_copy.directory / ".abduce" / "Abduce.lean"
    before = lakefile.read_text()
    assert cli("premises", "install-lean", project_copy.directory).status == 0
    assert lakefile.read_text() == before
    source.write_text("-- edited")
    run = cli("premises", "install-lean", project_copy.directory)
    assert run.status == 2 and "--force" in run.stderr and source.read_text() == "-- edited"


def test_lakefile_in_lean(project_copy):
    for name in ("lakefile.toml", "lake-manifest.json"):
        (project_copy.directory / name).unlink()
    (lakefile := project_copy.directory / "lakefile.lean").write_text("import Lake\nopen Lake DSL\npackage demo")
    install_lean(project_copy.directory)
    assert lakefile.read_text().endswith('package demo\n\nrequire abduce from ".abduce"\n')
    assert project_copy.check_source("import Abduce\nset_option abduce.premiseCount 3") == []


def test_other_directory_invalid_lakefile_and_missing_lake_are_refused(tmp_path, monkeypatch):
    for command in (install_lean, train_lean):
        with pytest.raises(InputError, match="not a Lake project"):
            command(tmp_path)
    (lakefile := tmp_path / "lakefile.toml").write_text('name = "demo"\nrequire = []\n')
    with pytest.raises(InputError, match="cannot be extended"):
        install_lean(tmp_path)
    with pytest.raises(InputError, match="install-lean"):
        train_lean(tmp_path)
    lakefile.write_text('name = "demo"\n')
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="cannot run lake"):
        install_lean(tmp_path)
    assert list(tmp_path.iterdir()) == [lakefile] and lakefile.read_text() == 'name = "demo"\n'
