"""Proving problems: ranking their premises, running the portfolio, and post-processing the proof."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from abduce.core.answers import Failure
from abduce.core.errors import InputError
from abduce.core.parallel.batches import BatchTask, group_items, run_batch
from abduce.core.parallel.jobs import resolve_job_count
from abduce.core.progress import log_warning
from abduce.premises import memory_limit
from abduce.premises.interrupts import CancelError, DeadlineError, call_interruptibly
from abduce.premises.logic.syntax import Problem, merge_goals
from abduce.premises.logic.tptp import reader
from abduce.premises.logic.tptp.reader import ProblemSource, build_failure, get_source_name, load_problem
from abduce.premises.provers.attempts import AttemptRunner, FinishedAttempt
from abduce.premises.provers.backends import AttemptStatus, Prover, SaturationProver, TptpProver, find_provers
from abduce.premises.provers.candidates import rank_candidates
from abduce.premises.provers.pool import acquire_workers, warm_provers
from abduce.premises.provers.portfolio import Portfolio
from abduce.premises.provers.proof import (
    Proof,
    add_derivation,
    check_consistency,
    cross_check_proof,
    explain_missing_derivation,
    find_model,
    minimise_proof,
)
from abduce.premises.provers.result import ProofResult, Status
from abduce.premises.provers.schedule import MAX_SMALL_PROBLEM_SIZE, Profile

if TYPE_CHECKING:  # The rankers import NumPy and Numba, which must wait until the memory limit has been checked.
    from abduce.premises.rankers.ranker import Ranker, RankerSource

MAX_TIME_LIMIT = 7 * 24 * 3600
MAX_UNRANKED_PREMISES = 256  # Until the ranker is loaded, a problem of this size is first tried without it.
_MEBIBYTES_PER_PROBLEM = 1024  # Under a memory limit, each problem that runs concurrently gets at least this.
_INTERRUPT_STATUSES = {CancelError: Status.GAVE_UP, DeadlineError: Status.TIMEOUT, MemoryError: Status.MEMORY_OUT}
_INTERRUPTS = tuple(_INTERRUPT_STATUSES)

_RemoteItem = tuple[Problem | ProofResult, float]  # a problem, or the result of an interrupted read; and the read time

_is_shipped_ranker_loaded = threading.Event()


class _Clock:
    """The time of one problem, which excludes loading the ranker and starting the provers."""

    def __init__(self) -> None:
        self.start = time.monotonic()

    def get_seconds(self) -> float:
        return round(time.monotonic() - self.start, 3)

    @contextmanager
    def pause(self) -> Iterator[None]:
        paused_at = time.monotonic()
        try:
            yield
        finally:
            self.start += time.monotonic() - paused_at


@dataclass(frozen=True)
class ProofSearch:
    """A configured proof search. The fields are documented as the options of `prove`."""

    time_limit: float
    search_limit: float | None
    jobs: int | None
    use: Sequence[str]
    avoid: Sequence[str]
    minimise: bool
    check: bool
    tstp: bool
    provers: Sequence[str]
    declared: Mapping[str, str] | None
    cancel: threading.Event | None

    def resolve_provers(self) -> dict[str, Prover]:
        """Validate the options that apply to a whole batch, and return the provers that may run."""
        if not 0 < (limit := self.time_limit) <= MAX_TIME_LIMIT:
            raise InputError(f"the time limit must be above 0 and at most {MAX_TIME_LIMIT:,} seconds, not {limit}")
        provers = find_provers(self.provers, self.declared)
        if self.tstp and not any(isinstance(prover, TptpProver) for prover in provers.values()):
            raise InputError("a TSTP derivation needs E or Vampire", remedy="Install one, such as the eprover package.")
        return provers

    def prove_problem(self, model: RankerSource, source: ProblemSource) -> ProofResult:
        provers, worker_count = self.resolve_provers(), resolve_job_count(self.jobs)
        name, clock = get_source_name(source), _Clock()
        memory_limit.reduce_reservations()
        runner = AttemptRunner((), self.cancel)
        try:
            ranker = None
            with clock.pause():
                if model is not None or _is_shipped_ranker_loaded.is_set():
                    ranker = call_interruptibly(partial(prepare_ranker, model, worker_count), cancel=self.cancel)
                else:
                    memory_limit.require_memory_for_provers()
                    warm_provers(wait=False)
            read_and_rank = partial(self._read_and_rank, source, ranker, provers)
            problem, portfolio = call_interruptibly(read_and_rank, self._get_search_end(clock), self.cancel)
            result = None
            if ranker is None:
                result = self._search_unranked(problem, portfolio, runner, clock, worker_count)
            if result is None:
                if ranker is None:
                    self._rank_late(problem, portfolio, runner, clock, worker_count)
                with acquire_workers(worker_count) as runner.workers:
                    answer = portfolio.search(runner, self._get_search_end(clock))
                    result = self._build_result(problem, portfolio, answer, runner, clock)
        except _INTERRUPTS as error:
            if isinstance(error, MemoryError):
                reader.clear_caches()
            result = ProofResult(name, _get_interrupt_status(error))
        return replace(result, seconds=clock.get_seconds(), attempts=runner.attempt_count)

    def _get_search_end(self, clock: _Clock) -> float:
        return clock.start + min(self.time_limit, self.search_limit or math.inf)

    def _search_unranked(
        self, problem: Problem, portfolio: Portfolio, runner: AttemptRunner, clock: _Clock, worker_count: int
    ) -> ProofResult | None:
        """Try a small problem or an SMT-LIB script whole, before the ranker is loaded. None means failure."""
        is_script = portfolio.profile in (Profile.SMTLIB, Profile.PATTERNS)
        if len(portfolio.premises) > MAX_UNRANKED_PREMISES and not is_script:
            return None
        with clock.pause():
            call_interruptibly(warm_provers, cancel=self.cancel)
        # Starting more workers would take longer than the short attempts on a small problem.
        with acquire_workers(
            min(worker_count, 2) if len(portfolio.premises) > MAX_SMALL_PROBLEM_SIZE else 1
        ) as runner.workers:
            answer = portfolio.search_unranked(runner, self._get_search_end(clock))
            if answer is None and time.monotonic() < self._get_search_end(clock):
                return None
            return self._build_result(problem, portfolio, answer, runner, clock)

    def _rank_late(
        self, problem: Problem, portfolio: Portfolio, runner: AttemptRunner, clock: _Clock, worker_count: int
    ) -> None:
        """Load the shipped ranker and rank `portfolio.premises`. If it does not fit in memory, keep their order."""
        try:
            with clock.pause():
                ranker = call_interruptibly(partial(prepare_ranker, None, worker_count), cancel=self.cancel)
        except MemoryError:
            runner.ran_out_of_memory = True
            return
        rank = partial(rank_candidates, problem, ranker, self.use, self.avoid)
        portfolio.premises, _ = call_interruptibly(rank, self._get_search_end(clock), self.cancel)

    def _build_result(
        self,
        problem: Problem,
        portfolio: Portfolio,
        answer: FinishedAttempt | None,
        runner: AttemptRunner,
        clock: _Clock,
    ) -> ProofResult:
        found_after, provers, deadline = clock.get_seconds(), portfolio.provers, clock.start + self.time_limit
        if answer is None:
            status = Status.MEMORY_OUT if runner.ran_out_of_memory else Status.GAVE_UP
            return ProofResult(
                problem.name, Status.TIMEOUT if time.monotonic() >= self._get_search_end(clock) else status
            )
        if answer[1].status is AttemptStatus.REFUTED:
            return self._finish_proof(problem, portfolio, Proof.from_attempt(*answer), runner, deadline, found_after)
        if self.avoid:  # The model need not satisfy the avoided premises.
            return ProofResult(problem.name, Status.GAVE_UP)
        model = None
        with suppress(DeadlineError):
            model = find_model(answer[0].statements, answer, provers, runner, deadline)
        status = Status.COUNTER_SATISFIABLE if problem.conjectures else Status.SATISFIABLE
        return ProofResult(problem.name, status, prover=answer[0].prover.name, found_after=found_after, model=model)

    def prove_batch(
        self, model: RankerSource, sources: Sequence[ProblemSource], cluster: str | None
    ) -> Iterator[ProofResult | Failure]:
        self.resolve_provers()
        if cluster is not None:
            from abduce.core.models.transfer import serialize_model

            task: BatchTask = BatchTask(replace(self, jobs=1)._prove_remotely, _build_remote_failure)
            setup = partial(_preload_ranker, serialize_model(model))
            return run_batch(task, group_items(map(self._read_locally, sources)), setup=setup, cluster=cluster)
        memory_limit.reduce_reservations()
        job_count = resolve_job_count(self.jobs)
        max_thread_count = min(memory_limit.get_free_memory()) / _MEBIBYTES_PER_PROBLEM
        thread_count = max(int(min(job_count, len(sources), max_thread_count)), 1)
        task = BatchTask(replace(self, jobs=job_count // thread_count).prove_problem, build_failure)
        if model is None and len(sources) == 1:  # A single problem loads the shipped ranker only if it needs it.
            return run_batch(task, group_items(sources), setup=lambda: None, jobs=1)
        setup = partial(_preload_ranker, model, job_count)
        return run_batch(task, group_items(sources), setup=setup, jobs=thread_count)

    def _read_and_rank(
        self, source: ProblemSource, ranker: Ranker | None, provers: dict[str, Prover]
    ) -> tuple[Problem, Portfolio]:
        problem = load_problem(source)
        premises, forced_count = rank_candidates(problem, ranker, self.use, self.avoid)
        return problem, Portfolio(premises, merge_goals(problem.goals), provers, forced_count)

    def _finish_proof(
        self,
        problem: Problem,
        portfolio: Portfolio,
        proof: Proof,
        runner: AttemptRunner,
        deadline: float,
        found_after: float,
    ) -> ProofResult:
        """Minimise and check `proof`, and add its answers and its derivation, within the remaining time."""
        provers, prover, checker = portfolio.provers, proof.attempt.prover, None
        # Minimisation gets half of the remaining time, so that there is time to check its result.
        midpoint = (time.monotonic() + deadline) / 2
        if problem.conjectures:
            proof = check_consistency(proof, runner, midpoint)
        if self.minimise:
            proof = minimise_proof(proof, provers, runner, midpoint)
        if self.check and (check := cross_check_proof(proof, prover, provers, runner, deadline)):
            checker = check[0].prover.name
            if check[1].status is AttemptStatus.MODEL:
                log_warning(f"{problem.name}: {prover.name} claims a proof, but {checker} finds a model of its core.")
                return ProofResult(problem.name, Status.GAVE_UP)
            proof = replace(proof, result=check[1]) if check[1].derivation else proof
        status = Status.THEOREM if proof.uses_goal else Status.CONTRADICTORY_AXIOMS
        status = status if problem.conjectures else Status.UNSATISFIABLE
        names, statements = tuple(premise.name for premise in proof.premises), (*proof.premises, *problem.goals)
        result = ProofResult(problem.name, status, names, prover.name, checker, _statements=statements)
        result = replace(result, found_after=found_after)
        if status is Status.THEOREM and any(goal.role == "question" for goal in problem.goals):
            from abduce.premises.provers.answers import find_answers

            result = replace(
                result, answers=find_answers(problem, portfolio.premises, proof, provers, runner, deadline)
            )
        if not self.tstp:
            return result
        if derivation := add_derivation(proof, provers, runner, deadline).result.derivation:
            return replace(result, derivation=derivation.format_tstp(problem.name))
        return replace(result, no_derivation_reason=explain_missing_derivation(proof, provers))

    def _read_locally(self, source: ProblemSource) -> _RemoteItem | Failure:
        """Read a problem for a cluster worker, which cannot access this machine's files."""
        start = time.monotonic()
        try:
            return call_interruptibly(partial(load_problem, source), start + self.time_limit), time.monotonic() - start
        except InputError as error:
            return build_failure(source, error)
        except _INTERRUPTS as error:
            return ProofResult(get_source_name(source), _get_interrupt_status(error)), time.monotonic() - start

    def _prove_remotely(self, model: RankerSource, item: _RemoteItem) -> ProofResult:
        result, read_seconds = item
        if isinstance(result, Problem):
            result = replace(self, time_limit=max(self.time_limit - read_seconds, 0.001)).prove_problem(model, result)
        found_after = result.found_after and round(result.found_after + read_seconds, 3)
        return replace(result, seconds=round(result.seconds + read_seconds, 3), found_after=found_after)


def prepare_ranker(model: RankerSource, worker_count: int = 1) -> Ranker:
    """Load the ranker while the prover workers start, so that neither counts against a problem's time limit."""
    memory_limit.reduce_reservations()
    memory_limit.require_memory_to_import("numba")
    warm_provers(worker_count, wait=False)
    from abduce.premises.rankers.methods import load_ranker

    ranker = load_ranker(model)
    ranker.load_kernels()
    SaturationProver.load_kernels()
    warm_provers(worker_count)
    if model is None:
        _is_shipped_ranker_loaded.set()
    return ranker


def _preload_ranker(model: RankerSource, worker_count: int = 1) -> RankerSource:
    """Return the loaded ranker, or `model` if it does not fit in memory, so that each problem reports MemoryOut."""
    try:
        with memory_limit.translate_allocation_errors():
            return prepare_ranker(model, worker_count)
    except MemoryError:
        return model


def _build_remote_failure(item: _RemoteItem, error: InputError) -> Failure:
    assert isinstance(item[0], Problem)
    return build_failure(item[0], error)


def _get_interrupt_status(error: Exception) -> Status:
    return next(status for kind, status in _INTERRUPT_STATUSES.items() if isinstance(error, kind))
