"""Post-processing an answer: the consistency check, minimisation, the cross-check, the derivation and the model."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

from abduce.premises.interrupts import call_interruptibly
from abduce.premises.logic.syntax import GOAL_ROLES, Statement
from abduce.premises.provers.attempts import Attempt, AttemptRunner, FinishedAttempt
from abduce.premises.provers.backends import (
    PRODUCE_MODELS,
    AttemptResult,
    AttemptStatus,
    EmbeddedProver,
    Prover,
    TptpProver,
)
from abduce.premises.provers.schedule import classify_statements, list_general_strategies, list_learned_strategies

if TYPE_CHECKING:
    from abduce.premises.provers.models import Model

_MIN_SECONDS = 0.01
_CONSISTENCY_SECONDS = 0.05
_CHECK_SECONDS = (0.1, 1.0)  # Every strategy runs with the first limit before any runs with the second.
_MODEL_SECONDS = 0.5
# Finite model finding comes first, because its models are the smallest.
_MODEL_STRATEGIES = (("cvc5", "finite-model-find=true", 0.2), ("z3", "", 0.2))
_MODEL_OPTIONS = {"cvc5": "model-u-print=decl-fun", "z3": "model.completion=true"}


@dataclass(frozen=True)
class Proof:
    """A refutation of `core`, in which a conjecture counts as negated, and the attempt that found it."""

    core: tuple[Statement, ...]
    attempt: Attempt
    result: AttemptResult

    @classmethod
    def from_attempt(cls, attempt: Attempt, result: AttemptResult) -> Self:
        return cls(tuple(attempt.statements) if result.core is None else result.core, attempt, result)

    @property
    def premises(self) -> list[Statement]:
        return [statement for statement in self.core if statement.role not in GOAL_ROLES]

    @property
    def uses_goal(self) -> bool:
        return len(self.premises) < len(self.core)

    def build_retry(self, statements: Sequence[Statement]) -> Attempt:
        """Return the same strategy on `statements`, with 1.5 times the CPU time of this proof."""
        return self.attempt._replace(statements=statements, seconds=1.5 * self.result.cpu_seconds + _MIN_SECONDS)


def check_consistency(proof: Proof, runner: AttemptRunner, deadline: float) -> Proof:
    """Return a refutation of the slice's premises alone if one is found quickly, and otherwise `proof`."""
    attempt = proof.build_retry([entry for entry in proof.attempt.statements if entry.role not in GOAL_ROLES])
    attempt = attempt._replace(seconds=min(attempt.seconds, _CONSISTENCY_SECONDS))
    refutation = runner.find_refutation([attempt], deadline) if proof.uses_goal and attempt.statements else None
    return Proof.from_attempt(*refutation) if refutation else proof


def minimise_proof(proof: Proof, provers: Mapping[str, Prover], runner: AttemptRunner, deadline: float) -> Proof:
    """Remove one statement at a time, as long as the remaining ones are refuted about as quickly as before."""
    attempts = [proof.build_retry(proof.core)]
    if proof.result.core is None:  # This prover reports no core, but another may.
        attempts[:0] = _generate_attempts(provers, proof.attempt.prover, proof.core, _CHECK_SECONDS[:1])
    if refutation := runner.find_refutation(attempts, deadline):
        proof = Proof.from_attempt(*refutation)
    # A conjecture is also tested: if it can be removed, the premises are contradictory.
    untested = [statement for statement in proof.core if statement.role != "negated_conjecture"]
    while untested and time.monotonic() < deadline:
        core = proof.core
        reductions = (
            proof.build_retry([other for other in core if other is not removed]) for removed in list(untested)
        )
        for attempt, result in runner.run_attempts(reductions, deadline):
            if result.status is AttemptStatus.REFUTED:
                proof = Proof.from_attempt(attempt, result)
                untested = _intersect_statements(untested, proof.core)
                break
            untested = _intersect_statements(untested, attempt.statements)
        else:
            break
    return proof


def _intersect_statements(statements: Sequence[Statement], others: Sequence[Statement]) -> list[Statement]:
    other_set = set(others)
    return [statement for statement in statements if statement in other_set]


def cross_check_proof(
    proof: Proof, original_prover: Prover, provers: Mapping[str, Prover], runner: AttemptRunner, deadline: float
) -> FinishedAttempt | None:
    """Return the first attempt by another prover that refutes the core or finds a model of it."""
    finished = runner.run_attempts(_generate_attempts(provers, original_prover, proof.core, _CHECK_SECONDS), deadline)
    return next((pair for pair in finished if pair[1].status in (AttemptStatus.REFUTED, AttemptStatus.MODEL)), None)


def add_derivation(proof: Proof, provers: Mapping[str, Prover], runner: AttemptRunner, deadline: float) -> Proof:
    """Return `proof` with a TSTP derivation from its core, if a prover produces one before `deadline`."""
    tptp_provers = {name: prover for name, prover in provers.items() if isinstance(prover, TptpProver)}
    attempts = _generate_attempts(tptp_provers, None, proof.core, (*_CHECK_SECONDS, deadline - time.monotonic()))
    for _, result in () if proof.result.derivation else runner.run_attempts(attempts, deadline):
        if result.status is AttemptStatus.REFUTED and result.derivation:
            return replace(proof, result=result)
    return proof


def explain_missing_derivation(proof: Proof, provers: Mapping[str, Prover]) -> str:
    """Return the reason why `add_derivation` found no derivation."""
    reasons = [
        f"{name} does not support {feature}"
        if (feature := prover.find_unsupported_feature(proof.core))
        else f"{name} printed no derivation within the time limit"
        for name, prover in provers.items()
        if isinstance(prover, TptpProver)
    ]
    return "; ".join([*reasons, "cvc5 and z3 do not write TSTP"])


def find_model(
    statements: Sequence[Statement],
    found: FinishedAttempt | None,
    provers: Mapping[str, Prover],
    runner: AttemptRunner,
    deadline: float,
) -> Model | None:
    """Return a model of `statements`. The attempt that `found` them satisfiable did not print its model."""
    from abduce.premises.provers.models import build_model

    strategies = [(name, options, seconds) for name, options, seconds in _MODEL_STRATEGIES if name in provers]
    if found and isinstance(found[0].prover, EmbeddedProver):
        strategies.append((found[0].prover.name, found[0].options, 3 * found[1].cpu_seconds + _MODEL_SECONDS))
    attempts = (
        Attempt(provers[name], f"{options} {PRODUCE_MODELS} {_MODEL_OPTIONS[name]}", statements, seconds)
        for name, options, seconds in strategies
    )
    model = next((result.model for _, result in runner.run_attempts(attempts, deadline) if result.model), None)
    return model and call_interruptibly(partial(build_model, *model), deadline, runner.cancel)


def _generate_attempts(
    provers: Mapping[str, Prover], excluded: Prover | None, core: Sequence[Statement], limits: Sequence[float]
) -> Iterator[Attempt]:
    # Provers that read TPTP come first, as they do not depend on our translation to SMT-LIB.
    names = sorted(provers, key=lambda name: not isinstance(provers[name], TptpProver))
    names = [name for name in names if provers[name] != excluded]
    general = list_general_strategies(names, classify_statements(core))
    learned = list_learned_strategies(names)
    for seconds in limits:
        for name, options in dict.fromkeys([*general, *learned] if seconds == limits[0] else general[: len(names)]):
            yield Attempt(provers[name], options, core, seconds)
