"""The inputs and options of the fact readers. This module has no heavy imports."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Any, TypeAlias

from abduce.core.options import TableOptions, declare_option, define_options

Source: TypeAlias = Any  # a path, a polars or pandas frame, a list of rows, or `Facts`
Sources: TypeAlias = Any  # one source, or several in a list
Columns: TypeAlias = str | Sequence[str | int] | None  # header names or 1-based positions; a string is comma-separated


@define_options
class FactOptions(TableOptions):
    columns: Columns = declare_option(
        "--columns",
        "The head, relation and tail columns, by name or position; or H,T.",
        default=None,
        value_type=str,
        metavar="H,R,T",
    )
    comments: bool | None = declare_option(
        "--comments/--no-comments", "Whether rows that start with # are comments.", default=None, value_type=bool
    )
    relation_name: str | None = declare_option(
        "--relation-name", "The relation of a table that has none.", default=None, value_type=str, metavar="NAME"
    )
    truth_column: str | int | None = declare_option(
        "--truth-column", "The column of truth values, or none.", default=None, value_type=str, metavar="COLUMN"
    )
    id_column: str | int | None = declare_option(
        "--id-column", "Read a row as an entity, named by this column.", default=None, value_type=str, metavar="COLUMN"
    )
    relation_columns: Columns = declare_option(
        "--relation-columns", "The relations of a table of entities.", default=None, value_type=str, metavar="A,B"
    )
    list_columns: Columns = declare_option(
        "--list-columns", "The columns whose cells are lists, or none.", default=None, value_type=str, metavar="A,B"
    )
    list_separator: str | None = declare_option(
        "--list-separator", "The separator of a list in a cell.", default=None, value_type=str, metavar="CHAR"
    )
    references: Mapping[str, str] | None = declare_option(
        "--references",
        "A column that refers to rows by the column KEY, or none.",
        default=None,
        value_type=dict,
        metavar="COLUMN=KEY",
    )


def declare_nodes() -> Sources:
    return declare_option(
        "--nodes", "A table of entities and their attributes.", default=(), value_type=list[Path], metavar="FILE"
    )


@define_options
class NodeOptions:
    nodes: Sources = declare_nodes()
    node_id_column: str | int | None = declare_option(
        "--node-id-column",
        "The column of --nodes that names the entity.",
        default=None,
        value_type=str,
        metavar="COLUMN",
    )
    node_sheet: str | Sequence[str] | None = declare_option(
        "--node-sheet", "The sheet of --nodes.", default=None, value_type=list[str], metavar="NAME"
    )
    node_delimiter: str | None = declare_option(
        "--node-delimiter", "The delimiter of --nodes.", default=None, value_type=str, metavar="CHAR"
    )
    node_header: bool | None = declare_option(
        "--node-header/--no-node-header", "Whether --nodes has a header.", default=None, value_type=bool
    )


@define_options
class ReadFactsOptions(FactOptions):
    columns: Columns = field(default=None, kw_only=False)
    allow_only_negatives: bool = False  # whether an input may have negatives or attributes, and no facts
