"""The held-out goals of the Lean benchmark, and the runs of Lean on them. Lean's results are cached by their input."""

import json
import random
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness import CACHE
from premises_lean_data import get_split, load_modules, open_workspace

from abduce.core.io.files import compute_hash
from abduce.premises.data.lean.declarations import Declaration
from abduce.premises.data.lean.workspace import list_import_closure, run_program

HEARTBEATS = 2000
_BUILTIN_DRIVER, _GRIND_DRIVER = (
    Path(__file__).with_name(f"premises_lean_{name}.lean") for name in ("builtin", "grind")
)
_RESULTS = CACHE / "lean-results"


@dataclass(frozen=True)
class Goal:
    module: str
    theorem: Declaration
    earlier: list[Declaration]  # in its module


@cache
def list_imports(module_name):
    """Return the modules that `module_name` imports, directly or not."""
    imports = {module.name: module.imports for module in load_modules()}
    return list_import_closure(imports[module_name], imports.__getitem__)


def list_goals(split):
    """Return the public theorems of the modules of `split`, in a fixed random order."""
    names = [module.name for module in load_modules() if get_split(module.name) == split and len(module.table)]
    goals = [
        Goal(name, declaration, declarations[:index])
        for name, declarations in zip(names, open_workspace().export_modules(names), strict=True)
        for index, declaration in enumerate(declarations)
        if not {"definition", "private"} & set(declaration.tags)
    ]
    random.Random(0).shuffle(goals)
    return goals


def group_by_module(goals):
    groups = defaultdict(list)
    for goal in sorted(goals, key=lambda goal: len(goal.earlier)):
        groups[goal.module].append(goal)
    return groups


def run_builtin_selectors(goals, selectors):
    """Return the suggested names, by theorem and then by selector."""
    rankings = {}
    for module, group in group_by_module(goals).items():
        job = {
            "compiled_file": str(open_workspace().find_module(module)),
            "premises": [declaration.name for declaration in (*group[-1].earlier, group[-1].theorem)],
            "goals": [goal.theorem.name for goal in group],
            "selectors": selectors,
        }
        path = _get_result_path(_BUILTIN_DRIVER, job)
        if not path.exists():
            command = [open_workspace().executable, "--run", str(_BUILTIN_DRIVER)]
            path.write_text(run_program(command, _RESULTS, input=json.dumps(job) + "\n"))
        rankings |= json.loads(path.read_text())
    return rankings


def run_grind(goals, suggestions):
    """Return whether `grind +suggestions` closes each of `goals`, given the list of names in `suggestions` for each."""
    jobs = [
        {
            "goal": goal.theorem.name,
            "suggestions": names,
            "imported_modules": list_imports(goal.module),
            "earlier_in_file": [declaration.name for declaration in goal.earlier],
            "heartbeats": HEARTBEATS,
        }
        for goal, names in zip(goals, suggestions, strict=True)
    ]
    paths = [_get_result_path(_GRIND_DRIVER, job) for job in jobs]
    if pending := {path: job for path, job in zip(paths, jobs, strict=True) if not path.exists()}:
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "jobs.jsonl").write_text("".join(json.dumps(job) + "\n" for job in pending.values()))
            run_program([open_workspace().executable, "-j1", str(_GRIND_DRIVER)], directory)
            for path, line in zip(pending, Path(directory, "outcomes.jsonl").read_text().splitlines(), strict=True):
                path.write_text(line)
    return [json.loads(path.read_text()) for path in paths]


def select_open_goals(goals, count):
    """Return the shortest prefix of `goals` in which `grind` alone fails `count` times, and those failures."""
    end, open_goals = 0, []
    while len(open_goals) < count and end < len(goals):
        batch = goals[end : end + count - len(open_goals)]
        outcomes = run_grind(batch, [[]] * len(batch))
        open_goals += [goal for goal, is_closed in zip(batch, outcomes, strict=True) if not is_closed]
        end += len(batch)
    return goals[:end], open_goals


def _get_result_path(driver, job):
    _RESULTS.mkdir(exist_ok=True)
    return _RESULTS / compute_hash(json.dumps([_get_version(driver), job]))


@cache
def _get_version(driver):
    return run_program([open_workspace().executable, "--version"], CACHE) + driver.read_text()
