import threading
from itertools import product

import pytest
import z3

from abduce.premises import parse_problem, prove
from abduce.premises.logic.syntax import Problem, merge_goals
from abduce.premises.provers.backends import AttemptStatus, SaturationProver
from abduce.premises.provers.saturation.prover import Search, Strategy, acquire_state, run_prover
from abduce.premises.provers.saturation.search import run_search
from abduce.premises.provers.saturation.splitting import split_conjecture
from abduce.premises.provers.saturation.state import NEGATIVE
from abduce.premises.provers.schedule import load_learned_schedule
from benchmarks.premises_generated import EDGE_CASE_SIGNATURE, RandomModel
from benchmarks.premises_generated_typed import DIALECTS, TypedModel

STRATEGIES = sorted({entry.options for entry in load_learned_schedule()})
GROUP = "cnf(a, axiom, m(e, X) = X). cnf(b, axiom, m(i(X), X) = e). cnf(c, axiom, m(m(X, Y), Z) = m(X, m(Y, Z)))."
SETS = """
    fof(subset, axiom, ![A, B]: (sub(A, B) <=> ![X]: (in(X, A) => in(X, B)))).
    fof(extensionality, axiom, ![A, B]: ((sub(A, B) & sub(B, A)) => A = B)).
    fof(union, axiom, ![A, B, X]: (in(X, union(A, B)) <=> (in(X, A) | in(X, B))))."""


def read_statements(text):
    problem = parse_problem(text)
    return [*problem.premises, *merge_goals(problem.goals)]


def find_core(text, options="", seconds=10, lemmas=None):
    statements = read_statements(text)
    status, *indices = run_prover(statements, options, seconds, {} if lemmas is None else lemmas).output.split()
    return [statements[int(index)].name for index in indices] if status == "refuted" else None


def format_clause(state, clause, declarations):
    """Return the clause as a closed SMT-LIB formula, reading nothing but its symbols and their arities."""
    cells, variables = iter(state["symbols"][slice(*state["starts"][clause : clause + 2])].tolist()), set()

    def format_term(symbol, sort):
        if symbol < 0:
            variables.add(f"(x{-symbol} U)")
            return f"x{-symbol}"
        arguments = [format_term(next(cells), "U") for _ in range(state["arities"][symbol])]
        if state["is_equality"][symbol]:
            return f"(= {' '.join(arguments)})"
        declarations.add(f"(declare-fun s{symbol} ({'U ' * len(arguments)}) {sort})")
        return f"(s{symbol} {' '.join(arguments)})" if arguments else f"s{symbol}"

    literals = [("(not {})" if sign == NEGATIVE else "{}").format(format_term(next(cells), "Bool")) for sign in cells]
    return f"(forall ((unused U) {' '.join(variables)}) (or false {' '.join(literals)}))"


@pytest.mark.parametrize("options", ["", "sos=1 positive=1"])
@pytest.mark.parametrize(
    "text",
    [
        GROUP + "cnf(d, axiom, m(X, Y) = m(Y, X) | p(X)). fof(g, conjecture, i(m(a, b)) = b).",
        SETS + "fof(g, conjecture, ![A, B]: union(A, B) = union(B, B)).",
        *(RandomModel(seed).generate_non_theorem(12) for seed in range(3)),
    ],
    ids=range(5),
)
def test_z3_confirms_that_each_clause_follows_from_its_parents(text, options):
    with acquire_state() as states:
        search = Search(states, read_statements(text), Strategy.from_options(options))
        run_search(states, 3000)
        clauses, results = range(search.state["input_count"], search.state["clause_count"]), []
        for clause in clauses[:: len(clauses) // 25 + 1]:
            declarations = set()
            parents = [format_clause(search.state, parent, declarations) for parent in search.list_parents(clause)]
            formulas = [*parents, f"(not {format_clause(search.state, clause, declarations)})"]
            solver = z3.SolverFor("UF")
            solver.set("rlimit", 200_000)
            solver.from_string(f"(declare-sort U 0){''.join(declarations)}(assert (and {' '.join(formulas)}))")
            results.append(solver.check())
    assert z3.sat not in results
    assert results.count(z3.unsat) >= 0.8 * len(results) > 0


def test_no_strategy_proves_a_formula_that_is_false_in_a_model():
    for seed in range(150):
        text = RandomModel(seed, EDGE_CASE_SIGNATURE).generate_non_theorem(10)
        assert find_core(text, STRATEGIES[seed % len(STRATEGIES)], 0.005) is None, text


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_encoded_non_theorem_is_proved(dialect):
    SaturationProver.load_kernels()
    for seed in range(25):
        statements = read_statements(TypedModel(dialect, seed).generate_non_theorem())
        options = STRATEGIES[seed % len(STRATEGIES)]
        if request := SaturationProver("superposition").build_request(statements, options, 0.01):
            assert request.parse_reply(request.command()).status is not AttemptStatus.REFUTED, seed


def test_a_random_formula_follows_from_itself():
    formulas = [RandomModel(seed).generate_formula(4)[0] for seed in range(100)]
    cores = [find_core(f"fof(a, axiom, {text}). fof(g, conjecture, {text}).", seconds=0.5) for text in formulas]
    assert cores.count(None) <= 3  # The calculus is incomplete for equations between variables.


@pytest.mark.parametrize("options", STRATEGIES)
def test_each_scheduled_strategy_finds_a_proof_with_its_core(options):
    text = SETS + "fof(other, axiom, r(c)). fof(g, conjecture, ![A, B]: sub(A, union(A, B)))."
    assert {"subset", "union", "g"} <= set(find_core(text, options)) <= {"subset", "extensionality", "union", "g"}


@pytest.mark.parametrize(
    "text",
    [
        GROUP + "fof(g, conjecture, ![X, Y]: i(m(X, Y)) = m(i(Y), i(X))).",
        GROUP + "cnf(d, axiom, m(X, X) = e). fof(g, conjecture, ![X, Y]: m(X, Y) = m(Y, X)).",
        SETS + "fof(g, conjecture, ![A, B]: union(A, B) = union(B, A)).",
        "fof(andrews, conjecture, ((?[X]: ![Y]: (p(X) <=> p(Y))) <=> ((?[X]: q(X)) <=> (![Y]: q(Y))))"
        " <=> ((?[X]: ![Y]: (q(X) <=> q(Y))) <=> ((?[X]: p(X)) <=> (![Y]: p(Y))))).",
        "fof(a, axiom, $false).",
    ],
    ids=range(5),
)
def test_classic_theorems(text):
    assert find_core(text)


@pytest.mark.parametrize(
    "text",
    [
        "fof(a, axiom, $true).",
        "fof(a, axiom, ![X]: ?[Y]: p(X, Y)). fof(g, conjecture, ?[Y]: ![X]: p(X, Y)).",
        "fof(a, axiom, ![X]: p(X, f(X))). fof(g, conjecture, ?[X]: p(X, X)).",
        "fof(a, axiom, ![X]: (p(X) | q(X))). fof(g, conjecture, (![X]: p(X)) | ![X]: q(X)).",
        "fof(a, axiom, ?[X]: p(X)). fof(b, axiom, ?[X]: q(X)). fof(g, conjecture, ?[X]: (p(X) & q(X))).",
        "tff(s, type, s: $tType). tff(c, type, c: s). tff(a, axiom, ![X: s]: X = c). tff(g, conjecture, a = b).",
        "tff(s, type, s: $tType). tff(a, axiom, ![X: s, Y: s]: X = Y). tff(g, conjecture, a = b).",
        "tff(a, axiom, ![X: $int]: $quotient_e(X, 1) = X). tff(g, conjecture, ![X: $real]: $quotient_e(X, 1.0) = X).",
    ],
)
def test_near_theorems_are_not_proved(text):
    for options in STRATEGIES:
        assert find_core(text, options, 0.02) is None


@pytest.mark.parametrize(
    "formula",
    [
        "p(" + "f(" * 5000 + "a" + ")" * 5001,
        "~ (q & " * 2000 + "r" + ")" * 2000,
        "".join(f"(q{n} <=> " for n in range(80)) + "r" + ")" * 80,
        " | ".join(f"(q{n} & r{n})" for n in range(200)),
        "![{0}]: r({0})".format(",".join(f"X{n}" for n in range(300))),
        "![X]: (r(X) => r(g(X, X, X, X))) & r(a)",
    ],
    ids=range(6),
)
def test_an_oversized_premise_does_not_prevent_a_proof_from_the_others(formula):
    assert find_core(f"fof(large, axiom, {formula}). fof(a, axiom, s). fof(g, conjecture, s).") == ["a", "g"]
    assert find_core(f"fof(large, axiom, {formula}). fof(g, conjecture, s).", seconds=0.05) is None


def test_subgoals_are_equivalent_to_the_conjecture():
    def evaluate(formula, values):
        operations = {
            "&": all,
            "|": any,
            "~": lambda v: not v[0],
            "=>": lambda v: v[0] <= v[1],
            "<=>": lambda v: v[0] == v[1],
        }
        return formula.fold(lambda node, v: operations[node.name](v) if v else values[node.name])

    (goal,) = parse_problem("fof(g, conjecture, (a & b) => ((b <=> (c & (a => d))) & ~ (c & d))).").goals
    subgoals = split_conjecture(goal.formula)
    assert len(subgoals) == 4
    for row in product([False, True], repeat=4):
        values = dict(zip("abcd", row, strict=True))
        assert evaluate(goal.formula, values) == all(evaluate(subgoal, values) for subgoal in subgoals)


def test_a_subgoal_is_reused_only_with_the_premises_of_its_proof():
    lemmas, goal = {}, "fof(g, conjecture, p & q)."
    assert find_core("fof(a, axiom, p)." + goal, lemmas=lemmas) is None
    assert find_core("fof(b, axiom, q)." + goal, lemmas=lemmas) is None
    assert find_core("fof(b, axiom, q). fof(a, axiom, p)." + goal, lemmas=lemmas) == ["b", "a", "g"]
    assert find_core("fof(b, axiom, q). fof(a, axiom, p)." + goal, seconds=0, lemmas=lemmas) == ["b", "a", "g"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_prove_runs_it_alone_and_z3_accepts_the_core(jobs):
    problem = parse_problem(GROUP + "fof(other, axiom, r). fof(g, conjecture, m(i(f), m(f, h)) = h).")
    result = prove(problem, provers=["superposition"], time_limit=60, jobs=jobs)
    assert (result.status, result.prover, sorted(result.premises)) == ("Theorem", "superposition", ["a", "b", "c"])
    assert prove(Problem("core", result.statements), provers=["z3", "cvc5"], time_limit=60, jobs=1).proved


def test_it_reports_no_model_and_stops_at_the_limit_or_when_cancelled():
    options = {"provers": ["superposition"], "jobs": 1}
    assert prove(parse_problem("fof(a, axiom, p). fof(g, conjecture, q)."), **options).status == "GaveUp"
    endless = parse_problem(
        "cnf(a, axiom, ~p(i(X, Y)) | ~p(X) | p(Y))."
        "cnf(b, axiom, p(i(i(X, Y), i(i(Y, Z), i(X, Z))))). fof(g, conjecture, p(a))."
    )
    assert prove(endless, time_limit=0.2, **options).status == "Timeout"
    cancel = threading.Event()
    threading.Timer(0.1, cancel.set).start()
    assert prove(endless, time_limit=600, cancel=cancel, **options).status == "GaveUp"
