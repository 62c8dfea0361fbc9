"""The proof search: slices of the ranking in the order of the schedule, among them the whole problem."""

import math
from collections.abc import Iterable, Iterator, Sequence

from abduce.premises.logic.syntax import Statement
from abduce.premises.provers.attempts import Attempt, AttemptRunner, FinishedAttempt
from abduce.premises.provers.backends import AttemptStatus, Prover
from abduce.premises.provers.schedule import (
    Slice,
    classify_statements,
    generate_rounds,
    list_unranked_slices,
)

_CLASSIFIED_PREMISES = 4096
_MAX_SLICE_SECONDS = 1e7  # Ends the search if no prover supports the problem, so that rounds take no time.


class Portfolio:
    """The search for one problem. `premises` are ranked, and every slice includes the first `forced_count`."""

    def __init__(
        self, premises: Sequence[Statement], goals: Sequence[Statement], provers: dict[str, Prover], forced_count: int
    ) -> None:
        self.premises, self.goals, self.provers, self.forced_count = premises, goals, provers, forced_count
        self.profile = classify_statements([*goals, *premises[:_CLASSIFIED_PREMISES]])
        self._longest_runs: dict[tuple[str, str, int], float] = {}  # in seconds, by prover, options and slice size
        self._max_satisfiable_size = -1  # A slice of at most this size has a model, so it contains no proof.

    def search(self, runner: AttemptRunner, deadline: float) -> FinishedAttempt | None:
        """Return the first refutation of a slice, or a model of the whole problem, or None."""
        return self._run_attempts(runner, self._generate_scheduled(), deadline)

    def search_unranked(self, runner: AttemptRunner, deadline: float) -> FinishedAttempt | None:
        """Run only the first attempts on the whole problem. The caller may then reorder `premises`, and `search`."""
        size = len(self.premises) - self.forced_count
        slices = (entry._replace(size=size) for entry in list_unranked_slices(self.provers, self.profile))
        return self._run_attempts(runner, filter(None, map(self._build_attempt, slices)), deadline)

    def _run_attempts(self, runner: AttemptRunner, attempts: Iterable[Attempt], end: float) -> FinishedAttempt | None:
        for attempt, result in runner.run_attempts(attempts, end):
            size, status = len(attempt.statements) - len(self.goals), result.status
            if status is AttemptStatus.REFUTED or (status is AttemptStatus.MODEL and size == len(self.premises)):
                return attempt, result
            if status is AttemptStatus.MODEL:
                self._max_satisfiable_size = max(self._max_satisfiable_size, size)
            elif status is not AttemptStatus.TIMEOUT:
                self._longest_runs[attempt.prover.name, attempt.options, size] = math.inf
        return None

    def _generate_scheduled(self) -> Iterator[Attempt]:
        size = len(self.premises) - self.forced_count
        for index, slices in enumerate(generate_rounds(self.provers, size, self.profile)):
            previous_runs = dict(self._longest_runs)
            yield from filter(None, map(self._build_attempt, slices))
            if (index and self._longest_runs == previous_runs) or not slices or slices[0].seconds > _MAX_SLICE_SECONDS:
                return

    def _build_attempt(self, entry: Slice) -> Attempt | None:
        size = entry.size + self.forced_count
        key = (entry.prover, entry.options, size)
        if size <= self._max_satisfiable_size or self._longest_runs.get(key, 0) >= entry.seconds:
            return None
        self._longest_runs[key] = entry.seconds
        return Attempt(self.provers[entry.prover], entry.options, [*self.premises[:size], *self.goals], entry.seconds)
