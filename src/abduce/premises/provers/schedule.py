"""The schedule: which prover runs on how many premises, and for how long."""

import enum
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, count
from pathlib import Path
from typing import NamedTuple

from abduce.premises.logic.encodings.targets import is_higher_order
from abduce.premises.logic.syntax import NUMERIC_SORTS, Dialect, Statement

ALL_PREMISES = 1 << 62  # the size of a slice that contains every premise
GROWTH_FACTOR = 4  # Each round multiplies the time of a slice by this factor.
MAX_SMALL_PROBLEM_SIZE = 32  # A problem with at most this many premises is first tried with all of them.
MAX_MEDIUM_PROBLEM_SIZE = 1200  # Up to this size, attempts on the whole problem get a large share of the time.

# Strategies for any problem: those of the solvers and of E are complete or handle arithmetic, and can find models.
GENERAL_STRATEGIES = {
    "cvc5": ("enum-inst=true", "finite-model-find=true"),
    "z3": ("",),
    "superposition": ("",),
    "e": ("--auto",),
}
_MIN_GROWING_SIZE = 224  # Each round also multiplies the size of a slice that has at least this many premises.
_EXTERNAL_SIZES = (128, 32, 512)
_EXTERNAL_SECONDS = 0.3
_FULL_SECONDS = 0.05


class Slice(NamedTuple):
    """A prover with its options, the number of best-ranked premises that it gets, and its CPU time."""

    prover: str
    options: str
    size: int
    seconds: float


@cache
def load_learned_schedule() -> tuple[Slice, ...]:
    """Return the slices that `benchmarks/premises_schedule.py` selected, by decreasing proofs per second."""
    return tuple(Slice(*row) for row in json.loads(Path(__file__).with_name("schedule.json").read_text()))


class Profile(enum.Enum):
    """A class of problems with a schedule of its own."""

    FIRST_ORDER = enum.auto()  # also polymorphic problems and FOOL
    ARITHMETIC = enum.auto()
    HIGHER_ORDER = enum.auto()
    SMTLIB = enum.auto()
    PATTERNS = enum.auto()  # SMT-LIB in which most quantified assertions have patterns, as from Boogie or Verus


_NATIVE = "encoding=native enum-inst=true"
_NATIVE_SYNTHESIS = "encoding=native mbqi=true mbqi-enum=true"  # enumerates λ-terms as instances
_NATIVE_MODELS = "encoding=native finite-model-find=true"
_MULTI_TRIGGER = "enum-inst=true multi-trigger-when-single=true"
_ALL_TERMS = "enum-inst=true term-db-mode=all"
_CONFLICTS = "enum-inst=true cbqi-vo-exp=true cond-var-split-quant=agg relational-triggers=true"
# The options with which Boogie and Verus run z3: quantifiers are instantiated by their patterns only.
_PATTERNS_ONLY = "auto_config=false smt.mbqi=false smt.case_split=3 smt.qi.eager_threshold=100 smt.delay_units=true"

_GENERAL_STRATEGIES: dict[Profile, dict[str, tuple[str, ...]]] = {
    Profile.FIRST_ORDER: GENERAL_STRATEGIES,
    Profile.HIGHER_ORDER: GENERAL_STRATEGIES
    | {"cvc5": ("enum-inst=true", _NATIVE_SYNTHESIS, _NATIVE, _NATIVE_MODELS), "z3": ("", "encoding=extensional")},
    Profile.ARITHMETIC: GENERAL_STRATEGIES,
    Profile.SMTLIB: GENERAL_STRATEGIES,
    Profile.PATTERNS: GENERAL_STRATEGIES | {"z3": (_PATTERNS_ONLY, "")},
}
# Verifiers tune their queries to be proved whole, so these attempts precede the ranked slices.
_FIRST_SLICES = {
    Profile.SMTLIB: (
        Slice("z3", "", ALL_PREMISES, 0.07),
        Slice("cvc5", "enum-inst=true", ALL_PREMISES, 0.4),
        Slice("cvc5", _MULTI_TRIGGER, ALL_PREMISES, 0.25),
        Slice("z3", "", ALL_PREMISES, 0.3),
        Slice("cvc5", "enum-inst=true trigger-sel=max", ALL_PREMISES, 0.2),
    ),
    Profile.PATTERNS: (
        Slice("z3", _PATTERNS_ONLY, ALL_PREMISES, 1.5),
        Slice("z3", "", ALL_PREMISES, 0.5),
        Slice("cvc5", "enum-inst=true", ALL_PREMISES, 0.5),
    ),
}
# The best slices of the other provers on Mizar problems. They matter where superposition is weak or does not run.
_SOLVER_SLICES = (
    Slice("z3", "", 24, 0.025),
    Slice("cvc5", _ALL_TERMS, 48, 0.037),
    Slice("cvc5", _CONFLICTS, 48, 0.088),
    Slice("cvc5", _ALL_TERMS, 96, 0.095),
    Slice("z3", "", 24, 0.078),
    Slice("e", "--auto", 24, 0.029),
    Slice("cvc5", _CONFLICTS, 96, 0.135),
    Slice("e", "--auto", 224, 0.03),
    Slice("cvc5", "enum-inst=true cbqi=false", 224, 0.118),
    Slice("cvc5", _MULTI_TRIGGER, 224, 0.283),
    Slice("z3", "", 224, 0.162),
)
# The time of `_SOLVER_SLICES` for each second of the learned slices. Superposition knows no theories.
_SOLVER_SHARES = {Profile.FIRST_ORDER: 0.1, Profile.HIGHER_ORDER: 1.0}
_THEORY_SOLVER_SHARE = 3.0
# Each solver also gets the whole problem, so that the portfolio is never much worse than that solver alone.
_LONG_FULL_SLICES = (Slice("cvc5", "enum-inst=true", ALL_PREMISES, 0.5), Slice("e", "--auto", ALL_PREMISES, 0.3))
# These join the other slices, which use the applicative encoding.
_EXTRA_SLICES = {
    Profile.HIGHER_ORDER: (Slice("cvc5", _NATIVE_SYNTHESIS, 24, 0.2), Slice("cvc5", _NATIVE, 48, 0.1)),
    Profile.PATTERNS: (Slice("z3", _PATTERNS_ONLY, 224, 0.3),),
}


def classify_statements(statements: Sequence[Statement]) -> Profile:
    if not (statements and statements[0].script):
        thf_statements = (statement for statement in statements if statement.dialect is Dialect.THF)
        if is_higher_order(thf_statements):
            return Profile.HIGHER_ORDER
        has_arithmetic = any(not statement.formula.sorts.isdisjoint(NUMERIC_SORTS) for statement in statements)
        return Profile.ARITHMETIC if has_arithmetic else Profile.FIRST_ORDER
    names = [{node.name for node in statement.formula.nodes} for statement in statements]
    has_patterns = 2 * sum("$pattern" in entry for entry in names) > sum("!" in entry for entry in names)
    return Profile.PATTERNS if has_patterns else Profile.SMTLIB


def list_learned_strategies(provers: Collection[str]) -> list[tuple[str, str]]:
    """Return (prover, options) for the first learned slices and for the solvers' slices."""
    slices = (*load_learned_schedule()[:4], *_SOLVER_SLICES)
    return list(dict.fromkeys((entry.prover, entry.options) for entry in slices if entry.prover in provers))


def list_general_strategies(provers: Collection[str], profile: Profile = Profile.FIRST_ORDER) -> list[tuple[str, str]]:
    """Return (prover, options) for the first general strategy of each prover, and then for the others."""
    strategies = _GENERAL_STRATEGIES[profile]
    first = [(prover, strategies.get(prover, ("",))[0]) for prover in provers]
    return first + [(prover, options) for prover in provers for options in strategies.get(prover, ())[1:]]


def list_unranked_slices(provers: Collection[str], profile: Profile) -> list[Slice]:
    """Return the first attempts on a whole problem, which need no ranking."""
    first = [entry for entry in _FIRST_SLICES.get(profile, ()) if entry.prover in provers]
    general = list_general_strategies(provers, profile)
    return first + [
        Slice(*key, ALL_PREMISES, _FULL_SECONDS * (4 if key[1] == _NATIVE_SYNTHESIS else 1)) for key in general
    ]


def interleave_slices(sequences: Iterable[tuple[Sequence[Slice], float]]) -> list[Slice]:
    """Merge sequences of slices, each of which keeps its order and gets time in proportion to its share."""
    timed = (
        ((end - entry.seconds / 2) / share, entry)
        for slices, share in sequences
        for entry, end in zip(slices, accumulate(entry.seconds for entry in slices), strict=True)
    )
    return [entry for _, entry in sorted(timed, key=lambda pair: pair[0])]


def generate_rounds(
    provers: Collection[str], premise_count: int, profile: Profile = Profile.FIRST_ORDER
) -> Iterator[list[Slice]]:
    """Yield rounds of slices with increasing time limits, without end. The caller stops at its deadline."""
    external_provers = [name for name in provers if name not in GENERAL_STRATEGIES]
    external = [Slice(name, "", size, _EXTERNAL_SECONDS) for size in _EXTERNAL_SIZES for name in external_provers]
    full = list_unranked_slices(provers, profile)
    starts_full = premise_count <= MAX_SMALL_PROBLEM_SIZE or profile in _FIRST_SLICES
    sequences = (
        (load_learned_schedule(), 1.0),
        (_SOLVER_SLICES, _SOLVER_SHARES.get(profile, _THEORY_SOLVER_SHARE)),
        ((*external, *_EXTRA_SLICES.get(profile, ())), 0.7),
        (
            (*(() if starts_full else full), *_LONG_FULL_SLICES),
            0.6 if premise_count <= MAX_MEDIUM_PROBLEM_SIZE else 0.02,
        ),
    )
    available = (([entry for entry in slices if entry.prover in provers], share) for slices, share in sequences)
    first_round = (full if starts_full else []) + interleave_slices(available)
    for scale in (GROWTH_FACTOR**number for number in count()):
        sizes = (entry.size * (scale if entry.size >= _MIN_GROWING_SIZE else 1) for entry in first_round)
        yield [
            entry._replace(size=min(size, premise_count), seconds=entry.seconds * scale)
            for entry, size in zip(first_round, sizes, strict=True)
        ]
