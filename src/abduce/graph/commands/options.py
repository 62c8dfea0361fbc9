"""The options that several graph commands share."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from abduce.core.errors import InputError
from abduce.core.options import declare_option, define_options
from abduce.graph.data.options import NodeOptions, Source, Sources, declare_nodes

if TYPE_CHECKING:
    from abduce.core.io.files import PathLike
    from abduce.graph.model import Model

ModelLike: TypeAlias = "Model | PathLike"


def declare_top(*, default: int) -> int:
    return declare_option("--top", "The maximum number of results.", default=default, metavar="K", minimum=1)


def declare_per_relation() -> int | None:
    return declare_option(
        "--per-relation",
        "The maximum number of results of one relation.",
        default=None,
        value_type=int,
        metavar="K",
        minimum=1,
    )


@define_options
class WithFactsOption:
    with_facts: Sources | None = declare_option(
        "--with", "Facts to add without retraining.", default=None, value_type=list[Path], metavar="FILE"
    )
    nodes: Sources = declare_nodes()

    @cached_property
    def additions(self) -> Sources | None:
        """The sources of `with_facts`, and the attributes of `nodes`."""
        if isinstance(self.nodes, tuple) and not self.nodes:
            return self.with_facts
        from abduce.graph.data.reading.facts import add_nodes

        return add_nodes(self.with_facts, NodeOptions(nodes=self.nodes))


@define_options
class QueryOptions(WithFactsOption):
    evidence: int = declare_option("--evidence", "Evidence items per result.", default=3, metavar="N", minimum=0)


@define_options
class DeclarationOptions:
    negatives: Sources = declare_option(
        "--negatives", "Facts that are known not to hold.", default=(), value_type=list[Path], metavar="FILE"
    )
    functional: Iterable[str] = declare_option(
        "--functional", "A head has at most one tail in this relation.", default=(), value_type=list[str], metavar="REL"
    )
    closed: Iterable[str] = declare_option(
        "--closed", "Every true fact of this relation is stored.", default=(), value_type=list[str], metavar="REL"
    )


@define_options
class AnswerOptions:
    types: Iterable[str] = declare_option(
        "--type", "Only answers of this type; repeat for more.", default=(), value_type=list[str], metavar="T"
    )
    candidates: Source | None = declare_option(
        "--candidates", "Only answers that this file lists, one a row.", default=None, value_type=Path, metavar="FILE"
    )


@define_options
class MinProbabilityOption:
    min_probability: float = declare_option(
        "--min-probability",
        "Only results with at least this probability.",
        default=0.0,
        metavar="P",
        minimum=0,
        maximum=1,
    )

    def __post_init__(self) -> None:
        if not 0 <= self.min_probability <= 1:
            raise InputError(f"min_probability must be between 0 and 1, not {self.min_probability}")


@define_options
class RelationsOption:
    relations: Iterable[str] = declare_option(
        "--relation", "Only this relation.", default=(), value_type=list[str], metavar="REL"
    )
