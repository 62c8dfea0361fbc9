"""The prover back ends: the command and input of each prover, and the parsing of its output."""

import enum
import math
import re
import shlex
import shutil
import signal
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import ClassVar, NamedTuple, Protocol

from abduce.core.errors import InputError, suggest_names
from abduce.premises.logic.encodings.encoding import encode_statements
from abduce.premises.logic.encodings.targets import Encoding, Target
from abduce.premises.logic.smtlib.translation import SmtTranslation
from abduce.premises.logic.syntax import DISTINCT_VALUES, INT, NUMERIC_SORTS, Formula, Kind, Statement
from abduce.premises.logic.tptp.aliases import encode_words
from abduce.premises.logic.tptp.derivations import SZS_PREFIX, Derivation, find_output_blocks
from abduce.premises.logic.tptp.writer import ProblemWriter
from abduce.premises.memory_limit import get_free_memory, has_memory_limit
from abduce.premises.provers.pool import Command, Reply

PRODUCE_MODELS = "produce-models=true"

_SATURATION_MEBIBYTES = 768  # A search reserves 280 MiB of address space, and compiling needs more.
_TIMEOUT_EXIT_CODES = {-signal.SIGPROF, -signal.SIGALRM, -signal.SIGKILL, -signal.SIGXCPU}
_STATUS = re.compile(rf"{SZS_PREFIX}SZS status (\w+)", re.MULTILINE)
# When Vampire finds neither a proof nor a model, it prints this line and no SZS status.
_TERMINATION_REASON = re.compile(rf"{SZS_PREFIX}Termination reason: (.*)", re.MULTILINE)
_OUT_OF_MEMORY = re.compile(
    r"SZS status MemoryOut|MemoryError|bad_alloc|out of memory|memory limit|limit exceeded \(memory\)", re.IGNORECASE
)
# cvc5 refuses some terms with a message that suggests one of its options.
_UNSUPPORTED = re.compile(r'\(error "[^"]*(?:try --|not supported|unsupported)', re.IGNORECASE)
# Statuses of the SZS ontology. A prover that negates the conjecture itself reports a theorem as Unsatisfiable.
_REFUTED_STATUSES = {"Theorem", "Unsatisfiable", "ContradictoryAxioms", "SatisfiableAxiomsTheorem", "Equivalent"}
_REFUTED_STATUSES |= {"Tautology", "TautologousConclusion", "WeakerConclusion", "EquivalentTheorem", "WeakerTheorem"}
_REFUTED_STATUSES |= {"WeakerTautologousConclusion"}
_COUNTERMODEL_STATUSES = {"CounterSatisfiable", "FinitelyCounterSatisfiable", "NoConsequence"}
_MODEL_STATUSES = {"Satisfiable", "FinitelySatisfiable"}  # These do not disprove a conjecture.
_TIMEOUT_STATUSES = {"Timeout", "CPUTimeout", "WCTimeout", "ResourceOut"}


class AttemptStatus(enum.Enum):
    REFUTED = "refuted"  # the statements, with the conjecture negated, have no model
    MODEL = "model"
    GAVE_UP = "gave up"
    TIMEOUT = "timeout"
    MEMORY_OUT = "memory out"
    FAILED = "failed"


class AttemptResult(NamedTuple):
    """The result of an attempt. `core` is the statements that a refutation used, or None if they are unknown."""

    status: AttemptStatus
    cpu_seconds: float = 0.0
    core: tuple[Statement, ...] | None = None
    derivation: Derivation | None = None
    error_message: str = ""  # the last output of a prover that failed
    model: tuple[str, SmtTranslation] | None = None  # the solver's text, if the options have `PRODUCE_MODELS`


class ProverRequest(NamedTuple):
    command: Command
    lines: Iterable[str]
    parse_reply: Callable[[Reply], AttemptResult]


class Prover(Protocol):
    @property
    def name(self) -> str: ...

    def build_request(self, statements: Sequence[Statement], options: str, seconds: float) -> ProverRequest | None:
        """Return the request for `statements`, which have at most one conjecture, or None if unsupported."""


@dataclass(frozen=True)
class EmbeddedProver:
    """cvc5 or z3. Its options are written `name=value name=value`. Our option `encoding` names a `Target`."""

    name: str

    def build_request(self, statements: Sequence[Statement], options: str, seconds: float) -> ProverRequest | None:
        settings = dict(option.split("=") for option in options.split())
        if not (encoding := encode_statements(statements, Target(settings.pop("encoding", Target.APPLICATIVE)))):
            return None
        translation = SmtTranslation(encoding.statements, keeps_weights=self.name == "z3")

        def generate_lines() -> Iterable[str]:
            yield "".join(f"(set-option :{name} {value})\n" for name, value in settings.items())
            yield from translation.generate_lines()

        def parse_reply(reply: Reply) -> AttemptResult:
            # z3 continues after an error, so any unexpected output invalidates the attempt.
            if refuted := re.fullmatch(r"unsat\s+\(([\w\s]*)\)\s*", reply.output):
                names = set(refuted[1].split())
                core = [statement for i, statement in enumerate(encoding.statements) if f"a{i}" in names]
                used = encoding.find_origins(_complete_core(core, encoding.statements, DISTINCT_VALUES in names))
                return AttemptResult(AttemptStatus.REFUTED, reply.cpu_seconds, used)
            answer, _, rest = reply.output.strip().partition("\n")
            model = (rest, translation) if answer == "sat" and PRODUCE_MODELS in options and rest[-1:] == ")" else None
            if answer == "sat" and (model or not rest) and translation.preserves_models and encoding.preserves_models:
                return AttemptResult(AttemptStatus.MODEL, reply.cpu_seconds, model=model)
            is_unknown = re.fullmatch(r"(sat|unknown)\b.*\s*", reply.output) or _UNSUPPORTED.match(reply.output)
            result = _classify_failure(reply, gave_up=bool(model or is_unknown))
            # cvc5's higher-order support is experimental, and fails on some valid input.
            is_expected = result.status is AttemptStatus.FAILED and translation.logic == "HO_ALL"
            return AttemptResult(AttemptStatus.GAVE_UP, reply.cpu_seconds) if is_expected else result

        return ProverRequest(self.name, generate_lines(), parse_reply)


@dataclass(frozen=True)
class SaturationProver:
    """Our superposition prover, with the options of `saturation.prover.Strategy`. It runs after `load_kernels`.

    An instance serves one problem, and keeps the subgoals that it proves for its later attempts.
    """

    name: str
    lemmas: dict = field(default_factory=dict, compare=False)
    is_loaded: ClassVar[bool] = False

    @classmethod
    def load_kernels(cls) -> None:
        """Load or compile the prover, unless it would take much of the memory that a limit leaves."""
        if not cls.is_loaded and min(get_free_memory()) >= _SATURATION_MEBIBYTES:
            from abduce.premises.provers.saturation.prover import load_kernels

            load_kernels()
            cls.is_loaded = True

    def build_request(self, statements: Sequence[Statement], options: str, seconds: float) -> ProverRequest | None:
        if not self.is_loaded or not (encoding := encode_statements(statements, Target.FIRST_ORDER)):
            return None
        from abduce.premises.provers.saturation.prover import run_prover

        def parse_reply(reply: Reply) -> AttemptResult:
            status, *indices = reply.output.split() or [""]
            if status != "refuted":
                return _classify_failure(reply, gave_up=status == "exhausted", timed_out=status == "timeout")
            core = encoding.find_origins(encoding.statements[int(index)] for index in indices)
            return AttemptResult(AttemptStatus.REFUTED, reply.cpu_seconds, core)

        return ProverRequest(partial(run_prover, encoding.statements, options, seconds, self.lemmas), (), parse_reply)


def _find_arithmetic(formula: Formula) -> str | None:
    return None if formula.sorts.isdisjoint(NUMERIC_SORTS) else "arithmetic"


def _find_unsupported_by_vampire(formula: Formula) -> str | None:
    for symbol in formula.symbols if formula.sorts else ():
        if symbol.name == "$abs" or (symbol.name == "$quotient" and symbol.sorts[0] == INT):
            return f"{symbol.name} of {symbol.sorts[0]}"
    return None


@dataclass(frozen=True)
class TptpProver:
    """A program that reads TPTP and prints an SZS status. `{problem}` and `{seconds}` in its command are filled in."""

    name: str
    command: tuple[str, ...]
    find_unsupported: Callable[[Formula], str | None] = _find_arithmetic

    def find_unsupported_feature(self, statements: Sequence[Statement]) -> str | None:
        """Name a feature of `statements` that the prover does not support, if there is one."""
        if not (encoding := encode_statements(statements, Target.FIRST_ORDER)):
            return "SMT-LIB's theories, datatypes and definitions" if statements[0].script else "formulas of this size"
        return next(filter(None, (self.find_unsupported(entry.formula) for entry in encoding.statements)), None)

    def build_request(self, statements: Sequence[Statement], options: str, seconds: float) -> ProverRequest | None:
        encoding = encode_statements(statements, Target.FIRST_ORDER)
        if not encoding or any(self.find_unsupported(statement.formula) for statement in encoding.statements):
            return None
        writer = ProblemWriter(encoding.statements)
        program, *arguments = (word.replace("{seconds}", str(math.ceil(seconds))) for word in self.command)
        command, lines = (program, *options.split(), *arguments), map(encode_words, writer.generate_lines())
        return ProverRequest(command, lines, partial(_read_szs_reply, encoding, writer))


def _read_szs_reply(encoding: Encoding, writer: ProblemWriter, reply: Reply) -> AttemptResult:
    statuses = set(_STATUS.findall(reply.output))
    has_conjecture = any(statement.role == "conjecture" for statement in writer.statements_by_name.values())
    is_refuted = bool(statuses & _REFUTED_STATUSES)
    has_model = bool(statuses & _COUNTERMODEL_STATUSES or (statuses & _MODEL_STATUSES and not has_conjecture))
    if is_refuted == has_model:
        reasons = _TERMINATION_REASON.findall(reply.output) if "Aborted by signal" not in reply.output else []
        hit_limit = any(reason.startswith(("Time limit", "Instruction limit")) for reason in reasons)
        timed_out = hit_limit or bool(statuses & _TIMEOUT_STATUSES)
        gave_up = bool(reasons) or any(not status.endswith("Error") for status in statuses)
        return _classify_failure(reply, gave_up, timed_out)
    if has_model:
        return AttemptResult(
            AttemptStatus.MODEL if encoding.preserves_models else AttemptStatus.GAVE_UP, reply.cpu_seconds
        )
    block = next((block for block in find_output_blocks(reply.output) if block.is_terminated), None)
    if block is None or block.start == block.end:
        return AttemptResult(AttemptStatus.REFUTED, reply.cpu_seconds)
    derivation = Derivation(reply.output[block.start : block.end], writer)
    names = {name for name, _ in derivation.list_inputs()}
    core = [statement for name, statement in writer.statements_by_name.items() if name in names]
    if not core or None in names:
        return AttemptResult(AttemptStatus.REFUTED, reply.cpu_seconds, None, derivation)
    used = encoding.find_origins(_complete_core(core, encoding.statements, writer.distinct_values in names))
    return AttemptResult(AttemptStatus.REFUTED, reply.cpu_seconds, used, derivation)


def _classify_failure(reply: Reply, gave_up: bool, timed_out: bool = False) -> AttemptResult:
    # A solver that does not check its allocations crashes at the memory limit without a message.
    crashed_at_limit = reply.exit_code in (-signal.SIGSEGV, -signal.SIGABRT) and has_memory_limit()
    if crashed_at_limit or _OUT_OF_MEMORY.search(reply.output[-2_000:]):
        return AttemptResult(AttemptStatus.MEMORY_OUT, reply.cpu_seconds)
    if timed_out or (reply.exit_code in _TIMEOUT_EXIT_CODES and not gave_up):
        return AttemptResult(AttemptStatus.TIMEOUT, reply.cpu_seconds)
    if gave_up:
        return AttemptResult(AttemptStatus.GAVE_UP, reply.cpu_seconds)
    message = " ".join(reply.output[-300:].split()) or f"it ended with status {reply.exit_code} and no SZS line"
    return AttemptResult(AttemptStatus.FAILED, reply.cpu_seconds, error_message=message)


def _complete_core(
    core: list[Statement], statements: Sequence[Statement], uses_distinct_values: bool
) -> tuple[Statement, ...]:
    """If the proof used the inequality of values, add statements that mention the values missing from `core`."""
    if uses_distinct_values:
        core_symbols = {symbol for statement in core for symbol in statement.formula.symbols}
        for statement in statements:
            if any(symbol.kind is Kind.VALUE and symbol not in core_symbols for symbol in statement.formula.symbols):
                core_symbols.update(statement.formula.symbols)
                core.append(statement)
    return tuple(core)


# E's flags are those that mean the same in 2.6 and 3.x.
PROVERS: dict[str, Prover] = {
    "cvc5": EmbeddedProver("cvc5"),
    "z3": EmbeddedProver("z3"),
    "superposition": SaturationProver("superposition"),
    "e": TptpProver("e", ("eprover", "--silent", "--proof-object", "--tstp-format", "{problem}")),
    "vampire": TptpProver(
        "vampire",
        ("vampire", "--proof", "tptp", "--output_axiom_names", "on", "-t", "{seconds}", "{problem}"),
        _find_unsupported_by_vampire,
    ),
}


def find_provers(only: Sequence[str] = (), declared: Mapping[str, str] | None = None) -> dict[str, Prover]:
    """Return the provers named in `only`, or all installed ones. `declared` maps more names to command lines."""
    registry = PROVERS | {name: _parse_declared_prover(name, command) for name, command in (declared or {}).items()}
    provers = {}
    for name in only or registry:
        if name not in registry:
            remedy = suggest_names(name, registry) or f"Choose from {', '.join(registry)}, or declare it."
            raise InputError(f"there is no prover named {name}", remedy=remedy)
        prover = registry[name]
        if isinstance(prover, TptpProver):
            if not (program := shutil.which(prover.command[0])):
                if only or name in (declared or ()):
                    raise InputError(f"the prover {name} needs {prover.command[0]}, which is not on PATH")
                continue
            prover = replace(prover, command=(program, *prover.command[1:]))
        provers[name] = SaturationProver(name) if isinstance(prover, SaturationProver) else prover
    return provers


def _parse_declared_prover(name: str, command: str) -> Prover:
    remedy = "Write it as NAME='PROGRAM OPTIONS {problem}'."
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"the command of the prover {name} cannot be parsed: {error}", remedy=remedy) from None
    if not name or not words:
        raise InputError("a declared prover needs a name and a command", remedy=remedy)
    if name in PROVERS:
        raise InputError(f"{name} is the name of a built-in prover", remedy="Declare yours under another name.")
    return TptpProver(name, tuple(words))
