"""The inputs and the result of the readers. A string is always a path, and a row is always content."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from abduce.core.errors import InputError
from abduce.graph.data.options import Source, Sources

ROLES = ("head", "relation", "tail")
FACT_SCHEMA = pl.Schema(dict.fromkeys(ROLES, pl.String))
ATTRIBUTE_SCHEMA = pl.Schema(dict.fromkeys(("entity", "attribute", "kind", "value"), pl.String))
"""A row is one value. A null `kind` is inferred from all values of the attribute."""


def build_empty_frame() -> pl.DataFrame:
    return pl.DataFrame(schema=FACT_SCHEMA)


@dataclass(frozen=True)
class Facts:
    """Distinct facts by name, the input's declarations and attributes, and the counts of the skipped rows."""

    frame: pl.DataFrame  # the text columns head, relation and tail, in order of first occurrence
    duplicates: int = 0
    literals: int = 0  # RDF statements whose object is a value, not a resource
    labels: Mapping[str, str] = field(default_factory=dict)  # by name, from those literals
    false_rows: int = 0  # rows marked as negated or false
    comment_rows: int = 0
    # Like `frame`, and disjoint from it: the rows marked as negated or false, and OWL's negative property assertions.
    negatives: pl.DataFrame = field(default_factory=build_empty_frame)
    prefixes: Mapping[str, str] = field(default_factory=dict)  # the namespace IRI of each RDF prefix
    # OWL's declarations. They may name relations and classes that occur in no fact.
    functional: tuple[str, ...] = ()
    inverse_functional: tuple[str, ...] = ()
    disjoint_types: tuple[tuple[str, str], ...] = ()  # pairs of class names, each in sorted order
    has_truth_values: bool = False  # whether the input has a truth column or a negative property assertion
    undecided_rows: int = 0  # rows of a reviewed table that have no verdict
    axiom_statements: int = 0
    invalid_statements: int = 0
    attributes: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=ATTRIBUTE_SCHEMA))


def is_path(source: Source) -> bool:
    return isinstance(source, str | os.PathLike)


def to_source_list(sources: Sources) -> list[Source]:
    """Return a list of sources, given several or a single one, which may itself be a list of rows."""
    if is_path(sources) or hasattr(sources, "columns") or not isinstance(sources, Iterable):
        return [sources]
    items = sources.tolist() if hasattr(sources, "tolist") else list(sources)
    return [items] if items and _is_row(items[0]) else items


def rows_to_frame(rows: Iterable[Sequence[object]], names: Sequence[str] = ROLES) -> pl.DataFrame:
    """Return a frame of strings from `rows`, each of which has a cell for each of `names`."""
    cells = []
    for number, row in enumerate(rows, 1):
        if not _is_row(row) or len(row) != len(names):
            raise InputError(f"row {number} is not ({', '.join(names)}): {row!r:.200}")
        cells.append([None if cell is None else str(cell) for cell in row])
    try:
        return pl.DataFrame(cells, schema=dict.fromkeys(names, pl.String), orient="row")
    except UnicodeError as error:
        raise InputError(f"a name is not valid Unicode: {error}") from None


def _is_row(item: object) -> bool:
    return isinstance(item, tuple | list) and not any(isinstance(cell, tuple | list) for cell in item)
