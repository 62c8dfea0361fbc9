from itertools import islice

import pytest

from abduce.premises import parse_problem
from abduce.premises.provers.backends import PROVERS
from abduce.premises.provers.schedule import (
    Slice,
    classify_statements,
    generate_rounds,
    interleave_slices,
    load_learned_schedule,
)
from benchmarks.premises_schedule import build_greedy_schedule, find_proved_problems


def test_greedy_schedule_orders_by_proof_rate_and_skips_redundant_slices():
    quick, slow, redundant = Slice("z3", "", 16, 1), Slice("e", "", 64, 1), Slice("cvc5", "", 16, 1)
    trials = {slow: {"a": 0.3, "c": 0.3, "d": 0.9}, quick: {"a": 0.01, "b": 0.02}, redundant: {"a": 0.1}}
    schedule = build_greedy_schedule(trials, 0.5, dict.fromkeys("abcd", 1))
    assert [entry.prover for entry in schedule] == ["z3", "e"]
    assert sum(entry.seconds for entry in schedule) <= 0.5
    assert find_proved_problems(schedule, trials) == {"a", "b", "c"}


def test_rounds_grow_and_include_the_whole_problem():
    first, second = islice(generate_rounds(["z3", "mine"], 10_000), 2)
    assert {entry.prover for entry in first} == {"z3", "mine"}
    assert first[0].size < max(entry.size for entry in first) == 10_000
    assert all(later.seconds > earlier.seconds for earlier, later in zip(first, second, strict=True))


def test_interleaved_sequences_get_time_by_their_shares():
    merged = interleave_slices([([Slice("a", "", 1, 1.0)] * 30, 3), ([Slice("b", "", 1, 0.5)] * 30, 1)])
    assert [sum(entry.seconds for entry in merged[:25] if entry.prover == name) for name in "ab"] == [15, 5]


@pytest.mark.parametrize("provers", [["cvc5", "z3", "superposition"], ["cvc5", "z3", "superposition", "e"]])
def test_cvc5_gets_half_a_second_on_the_whole_of_a_medium_problem_within_two_seconds(provers):
    slices = next(generate_rounds(provers, 1000))
    index = slices.index(Slice("cvc5", "enum-inst=true", 1000, 0.5))
    assert sum(entry.seconds for entry in slices[: index + 1]) < 2


@pytest.mark.parametrize(("atom", "first_prover"), [("p(a)", "superposition"), ("$less(1, 2)", "z3")])
def test_a_solver_starts_if_the_problem_has_arithmetic(atom, first_prover):
    profile = classify_statements(parse_problem(f"tff(a, axiom, {atom}).").statements)
    assert next(generate_rounds(PROVERS, 5000, profile))[0].prover == first_prover


def test_the_learned_schedules_name_known_provers():
    assert {entry.prover for entry in load_learned_schedule()} <= set(PROVERS)
