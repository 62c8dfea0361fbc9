"""The benchmark problems of each origin, split by theory into a tuning part and a reporting part.

Rankers and schedules are fitted to the tuning parts only. HOL Light has no tuning part, so it is left out of both.
"""

import csv
import random
import re
from collections import Counter, defaultdict

from premises_soundness import unpack_problems

from abduce.premises.logic.syntax import Problem
from abduce.premises.logic.tptp.reader import read_problem

# A Sledgehammer export belongs to the first of these Isabelle theories that its text mentions.
ISABELLE_THEORIES = (
    *("ArchThreadDecls__H|ADT__H", "Congruence", "Denotational|Sec__Typing", "Dlist", "GenericConformance"),
    *("Initial__Value__Problem", "IntruderDeduction", "MinimumSpanningTree", "Sort", "TreeLanguages", "Trs"),
    *("Types__Map", "convex", "ex11__6", "quantum__hoare__logic"),
)


def split_by_theory(paths, get_theory):
    """Assign the theories, from the largest to the smallest, alternately to the reporting and the tuning part."""
    theories = {path: get_theory(path) for path in sorted(paths)}
    sizes = Counter(theories.values())
    tuning = set(sorted(sizes, key=lambda theory: (-sizes[theory], theory))[1::2])
    return {
        part: [path for path, theory in theories.items() if (theory in tuning) == (part == "tuning")]
        for part in ("tuning", "reporting")
    }


def list_casc_problems(data, part):
    """The theory of a TPTP problem is its domain, the first three letters of its name."""
    return split_by_theory((unpack_problems(data, "casc") / "Problems").glob("*.p"), lambda path: path.name[:3])[part]


def list_sledgehammer_problems(data, part):
    def get_theory(path):
        text = path.read_text()
        return next(theory for theory in ISABELLE_THEORIES if re.search(rf"sy_c_({theory})_O", text))

    return split_by_theory(unpack_problems(data, "sledgehammer").glob("*.p"), get_theory)[part]


def read_peer_times(data, name):
    """Return, by prover, the seconds that it took for each problem of the set `name` that it proved."""
    times = defaultdict(dict)
    with (data / "premises" / name / "peers.tsv").open() as lines:
        for row in csv.DictReader(lines, delimiter="\t"):
            if row["status"] in ("Theorem", "Unsatisfiable", "ContradictoryAxioms"):
                times[row["prover"]][row["problem"]] = float(row["seconds"])
    return times


def build_problem(name, conjecture, premises):
    """Return the problem with `premises` in shuffled order, without any copy of `conjecture`."""
    axioms = [premise._replace(role="axiom") for premise in premises if premise.formula != conjecture.formula]
    random.Random(name).shuffle(axioms)
    return Problem(name, (*axioms, conjecture._replace(role="conjecture")))


def sample_theorems(statements, is_theorem, count, prefix):
    """Return problems for `count` theorems of a chronological library, each with all earlier formulas."""
    indices = [index for index, statement in enumerate(statements) if is_theorem(statement)]
    random.Random(prefix).shuffle(indices)
    return [build_problem(f"{prefix}/{statements[i].name}", statements[i], statements[:i]) for i in indices[:count]]


def sample_hol_light_problems(data, count):
    """HOL Light's library as Flyspeck exports it, with a type tag on every term. The first 300 formulas are skipped."""
    statements = read_problem(unpack_problems(data, "casc") / "Axioms" / "GEO010+0.ax").statements
    theorems = {statement.name for statement in statements[300:] if not re.search("u_def", statement.name, re.I)}
    return sample_theorems(statements, lambda statement: statement.name in theorems, count, "hol-light")


def sample_hol4_problems(data, count):
    """HOL4's library in two encodings of GRUNGE, with type tags (+4) and with type guards (+5). For tuning only."""
    problems = []
    for encoding, theorem_name in (("4", r"thm_(?!.*(_def|_DEF)\b)"), ("5", "conj_thm_")):
        statements = read_problem(unpack_problems(data, "casc") / "Problems" / f"ITP004+{encoding}.p").premises
        is_theorem = re.compile(theorem_name).match
        problems += sample_theorems(
            statements, lambda s, match=is_theorem: match(s.name), count // 2, f"hol4+{encoding}"
        )
    return [problem for pair in zip(problems[: count // 2], problems[count // 2 :], strict=True) for problem in pair]


def sample_isabelle_problems(data, count):
    """Facts of the tuning part's Isabelle exports, each to be proved from the other facts of its file.

    The instances of one polymorphic fact share a name, and are all removed. Not every such problem is a theorem.
    """

    def get_stem(statement):
        return re.sub(r"^fact_(\d+_)?", "", statement.name)

    paths = list_sledgehammer_problems(data, "tuning")
    paths += [path for path in list_casc_problems(data, "tuning") if "fof(fact_" in path.read_text()]
    libraries = [problem for problem in map(read_problem, paths) if len(problem.premises) > 200]
    generator, problems = random.Random(0), {}
    while len(problems) < count:
        library = generator.choice(libraries)
        facts = [premise for premise in library.premises if premise.name.startswith("fact_")]
        conjecture = generator.choice(facts[:300])
        stem = get_stem(conjecture)
        premises = [entry for entry in library.premises if entry.role != "hypothesis" and get_stem(entry) != stem]
        problems.setdefault(stem, build_problem(stem, conjecture, premises))
    return list(problems.values())
