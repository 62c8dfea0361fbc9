"""The options that several commands share."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce.core.options import JobsOption, declare_option, define_options

if TYPE_CHECKING:
    from abduce.premises.data.sources import NameSource, PairSource, ProofSource
    from abduce.premises.rankers.ranker import RankerSource


def declare_path_option(flag: str, help: str, metavar: str = "FILE", default_text: str | bool = True) -> Any:
    """Declare an option that is a path on the command line, and None by default."""
    return declare_option(flag, help, default=None, value_type=Path, metavar=metavar, default_text=default_text)


def declare_names_option(flag: str, help: str) -> Sequence[str]:
    """Declare an option that can be repeated, with one name each time."""
    return declare_option(flag, help, default=(), value_type=list[str], metavar="NAME")


@define_options
class ModelOption:
    model: RankerSource = declare_path_option("--model", "A ranker from `train` or `learn`.", "DIR", "the shipped one")


@define_options
class ProverOptions(JobsOption):
    provers: Sequence[str] = declare_names_option(
        "--prover", "Run only: superposition, cvc5, z3, e, vampire or a declared prover."
    )
    declared: Mapping[str, str] | None = declare_option(
        "--declare",
        "Add a TPTP prover. {problem} and {seconds} are filled in.",
        default=None,
        value_type=dict,
        metavar="NAME=COMMAND",
    )


@define_options
class LabelOptions:
    deps: ProofSource | None = declare_path_option("--deps", "Proofs: theorem:premise ... lines, or TSTP derivations.")
    only: NameSource | None = declare_path_option("--only", "Use only the proofs of these theorems.", "NAMES_FILE")
    pairs: PairSource | None = declare_path_option("--pairs", "Rows of conjecture, premise and 1 or 0.")
