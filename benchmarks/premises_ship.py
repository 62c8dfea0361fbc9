"""Train the rankers that ship in the package, and measure how they carry over to an origin that is left out.

The ranker `blind` is trained on seven origins. Mizar, Metamath and Lean come with the premises of their proofs. For
HOL4, Isabelle, TPTP and Why3, these are the cores of our own proofs of tuning problems. Mizar's validation split and a
fifth of each other origin are held out. The trees of `stack`, which need a library's proofs, are trained on Mizar.
"""

import json
import random
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
from harness import CACHE, create_parser, print_table
from premises_lean_data import hide_held_out_proofs, load_modules
from premises_metamath import read_metamath
from premises_origins import list_casc_problems, sample_hol4_problems, sample_isabelle_problems
from premises_problems import BenchmarkLibrary
from premises_why3_goals import sample_goals

from abduce import premises
from abduce.core.metrics import compute_average_precision
from abduce.core.models.directory import save_model
from abduce.core.options import TrainingOptions
from abduce.premises.data.corpus import Corpus
from abduce.premises.data.dependencies import read_dependencies
from abduce.premises.logic.packed import PackedFormulas
from abduce.premises.rankers.cascade.training import CascadeSettings, TrainingExample, train_cascade
from abduce.premises.rankers.context import REASONER, RankerContext
from abduce.premises.rankers.features.index import FormulaIndex
from abduce.premises.rankers.lean import training as lean_training
from abduce.premises.rankers.ranker import SHIPPED_DIRECTORY

EXAMPLE_COUNTS = {"Metamath": 400, "Lean": 300, "HOL4": 400, "Isabelle": 300, "TPTP": 100, "Why3": 100}
SEARCH_SECONDS = 0.5
SETTINGS = CascadeSettings(trees=350)


@dataclass
class LeanExample:
    """A query as the Lean selector makes it without training: with no earlier proofs and no features of its own."""

    example: object

    def build_query(self):
        return replace(self.example.build_query()[0], extra_features={}), None

    def get_labels(self, rows):
        return self.example.get_labels(rows)


def prove_problems(origin, problems):
    """Return the corpus of those `problems` that we prove from at least one premise. The proofs are cached."""
    path = CACHE / f"proofs-{origin}.json"
    if not path.exists():
        options = {"time_limit": SEARCH_SECONDS, "jobs": 1, "check": False, "minimise": False}
        results = [premises.prove(problem, **options) for problem in problems]
        path.write_text(json.dumps([result.premises * (result.status != "ContradictoryAxioms") for result in results]))
    proofs = zip(problems, json.loads(path.read_text()), strict=True)
    return Corpus.from_problems((problem, [names]) for problem, names in proofs if names)


def load_examples(data):
    """Return the training examples and the held-out ones, by origin."""
    mizar, (metamath, citations) = BenchmarkLibrary(data), read_metamath(11_000)
    validation = set(mizar.read_split("random_valid"))
    theorems = {*mizar.read_split("random_train"), *validation}
    mptp = premises.read_problem(mizar.path)
    mizar_proofs = [
        proof for proof in read_dependencies(mizar.directory / "deps_atp.txt.xz", mptp) if proof[0] in theorems
    ]
    problems = {
        "HOL4": sample_hol4_problems(data, 500),
        "Isabelle": sample_isabelle_problems(data, 300),
        "TPTP": list(map(premises.read_problem, list_casc_problems(data, "tuning"))),
        "Why3": [premises.read_problem(goal["abduce"]) for goal in sample_goals("validation", 3, ["abduce"])],
    }
    corpora = {
        "Mizar": Corpus.from_library(mptp, mizar_proofs),
        "Metamath": Corpus.from_library(metamath, citations.items()),
        **{origin: prove_problems(origin, group) for origin, group in problems.items()},
    }
    examples = {}
    for origin, corpus in corpora.items():
        index = FormulaIndex(PackedFormulas.from_formulas(corpus.formulas))
        examples[origin] = [TrainingExample(index, theorem) for theorem in corpus.proved]
    lean = lean_training.ModuleLibrary(hide_held_out_proofs(load_modules()))
    examples["Lean"] = list(map(LeanExample, lean_training.sample_examples(lean, (), EXAMPLE_COUNTS["Lean"], 0)))
    parts = {}
    for origin, count in EXAMPLE_COUNTS.items():
        group = examples[origin]
        indices = random.Random(0).sample(range(len(group)), min(len(group), count))
        held_out_count = len(indices) // 5
        parts[origin] = [
            [group[i] for i in sorted(part)] for part in (indices[held_out_count:], indices[:held_out_count])
        ]
    parts["Mizar"] = [
        [e for e in examples["Mizar"] if (e.theorem.name in validation) == flag] for flag in (False, True)
    ]
    return parts


def measure_map(cascades, examples):
    """Return the mean average precision of each of `cascades`."""
    precisions = []
    for example in examples:
        query, _ = example.build_query()
        if relevant := set(query.rows[example.get_labels(query.rows)].tolist()):
            rankings = (query.rows[np.argsort(-cascade.compute_logits(query, None))].tolist() for cascade in cascades)
            precisions.append([compute_average_precision(ranking, relevant) for ranking in rankings])
    return list(map(fmean, zip(*precisions, strict=True)))


def train_on_origins(parts, origins, settings, step=1):
    return train_cascade([example for name in origins for example in parts[name][0][::step]], settings, 0, 1, None)


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--leave-out", nargs="*", choices=EXAMPLE_COUNTS, default=[], help="origins to test")
    argument_parser.add_argument(
        "--write", nargs="*", choices=["blind", "stack"], default=[], help="rankers to replace"
    )
    arguments = argument_parser.parse_args()
    parts, shipped = load_examples(arguments.data), premises.load_ranker()
    if arguments.leave_out:  # These rankers are small, and each is trained on about 550 examples.
        settings = CascadeSettings(trees=80, stages=1, learning_rate=0.12)
        baselines, rows = (
            [train_on_origins(parts, ["Mizar"], settings, 2), train_on_origins(parts, parts, settings, 4)],
            [],
        )
        for origin in arguments.leave_out:
            left_out = train_on_origins(parts, [name for name in parts if name != origin], settings, 3)
            rows.append([origin, *measure_map([baselines[0], left_out, baselines[1]], parts[origin][1])])
        print_table(["MAP on", "Trained on Mizar", "On all other origins", "On all origins"], rows)
    if "blind" in arguments.write:
        cascade = train_on_origins(parts, parts, SETTINGS)
        rows = [[name, len(a), len(b), *measure_map([shipped.cascade, cascade], b)] for name, (a, b) in parts.items()]
        print_table(["Origin", "Training", "Held out", "MAP before", "MAP now"], rows)
        context = RankerContext(REASONER, "blind", TrainingOptions(), corpus=Corpus((), (), ()))
        save_model(SHIPPED_DIRECTORY / "blind", context.build_manifest(SETTINGS), *cascade.to_stored())
    if "stack" in arguments.write:
        # Save only the trees: the formulas and proofs in the ranker's database are not ours to distribute.
        ranker = BenchmarkLibrary(arguments.data).get_ranker("random")
        save_model(SHIPPED_DIRECTORY / "stack", ranker.manifest, *ranker.cascade.to_stored())
