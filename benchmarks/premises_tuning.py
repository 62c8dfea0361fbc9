"""The ranked problems on which the clause selection and the schedule are tuned. None is in a reporting part."""

import pickle
from typing import NamedTuple

from harness import CACHE
from premises_origins import (
    list_casc_problems,
    list_sledgehammer_problems,
    sample_hol4_problems,
    sample_isabelle_problems,
)
from premises_problems import BenchmarkLibrary

from abduce import premises
from abduce.premises.logic.syntax import merge_goals
from abduce.premises.provers.candidates import rank_candidates

MAX_PREMISES = 2048


class RankedProblem(NamedTuple):
    premises: list
    goals: list

    def get_slice(self, size):
        return [*self.premises[:size], *self.goals]


def generate_tuning_problems(data):
    """Yield the origin, the name, the problem and its ranker.

    Of Mizar's validation theorems, only those with a known automatic proof are used, because failures cost the most.
    """
    shipped, library = premises.load_ranker(), BenchmarkLibrary(data)
    for origin, paths in (("casc", list_casc_problems), ("sledgehammer", list_sledgehammer_problems)):
        yield from ((origin, path.name, premises.read_problem(path), shipped) for path in paths(data, "tuning"))
    for origin, problems in (
        ("hol4", sample_hol4_problems(data, 100)),
        ("isabelle", sample_isabelle_problems(data, 50)),
    ):
        yield from ((origin, problem.name, problem, shipped) for problem in problems)
    candidates = library.list_proved_theorems() - {
        *library.read_split("random_test"),
        *library.read_split("chrono_test"),
    }
    for split in ("random", "chrono"):
        ranker = library.get_ranker(split)
        for name in sorted(candidates.intersection(library.read_split(f"{split}_valid"))):
            yield split, name, library.build_problem(name), ranker


def load_tuning_problems(data):
    """Return the ranked problems by `origin/name`. They are cached across runs."""
    if not (path := CACHE / "tuning-problems.pickle").exists():
        problems = {
            f"{origin}/{name}": (rank_candidates(problem, ranker, (), ())[0][:MAX_PREMISES], merge_goals(problem.goals))
            for origin, name, problem, ranker in generate_tuning_problems(data)
        }
        path.write_bytes(pickle.dumps(problems))
    return {name: RankedProblem(*fields) for name, fields in pickle.loads(path.read_bytes()).items()}
