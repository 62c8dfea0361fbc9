"""Reading facts from any source: as a set for a graph, or row by row for a batch of queries."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from abduce.core.errors import InputError
from abduce.core.io.tables.options import ReadOptions, normalize_header
from abduce.core.io.tables.reader import Table, TableSchema, read_tables
from abduce.core.options import accept_options, select_options
from abduce.core.progress import log_info, log_warning
from abduce.graph.data.options import FactOptions, NodeOptions, ReadFactsOptions, Source, Sources
from abduce.graph.data.reading.cells import restore_list_columns
from abduce.graph.data.reading.column_names import find_typed_ends, has_end_pair
from abduce.graph.data.reading.columns import (
    FactColumns,
    choose_fact_columns,
    describe_column,
    extend_header_test,
    find_columns,
    infer_relation_name,
    parse_columns,
)
from abduce.graph.data.reading.entity_tables import (
    convert_entity_table,
    find_id_column,
    has_entity_header,
    reject_three_column_entity_table,
)
from abduce.graph.data.reading.headers import confirm_header
from abduce.graph.data.reading.nodes import collect_nodes, convert_node_table, is_description_table
from abduce.graph.data.reading.rdf.graph import read_rdf
from abduce.graph.data.reading.rdf.syntaxes import is_rdf
from abduce.graph.data.reading.sources import (
    ATTRIBUTE_SCHEMA,
    ROLES,
    Facts,
    build_empty_frame,
    is_path,
    rows_to_frame,
    to_source_list,
)
from abduce.graph.data.reading.truth import find_row_marks

_ROW = "row"
_COUNTS = {
    "duplicates": "duplicates",
    "false_rows": "negated or false rows",
    "comment_rows": "comment rows",
    "undecided_rows": "rows without a verdict",
    "axiom_statements": "statements that encode OWL axioms",
    "invalid_statements": "statements with an invalid IRI",
}


@dataclass(frozen=True)
class Row:
    """One row of a file of queries or facts. With an `error`, its empty cells are empty strings."""

    triple: tuple[str, str, str]
    line: int | None = None
    file: str | None = None
    error: InputError | None = None


@accept_options(ReadFactsOptions)
def read_facts(sources: Sources, options: ReadFactsOptions) -> Facts:
    """Read the facts of one or several tables, RDF files, data frames or lists of (head, relation, tail).

    The options apply to every table, and are needed only if the reader rejects one as ambiguous. An input
    that has only negatives or attributes is an error, unless `allow_only_negatives`.
    """
    return collect_facts(sources, options, allow_only_negatives=options.allow_only_negatives)


def collect_facts(sources: Sources, options: FactOptions, *, allow_only_negatives: bool = False) -> Facts:
    """Merge the facts of `sources`. With `allow_only_negatives`, the result may have only negatives or attributes."""
    if isinstance(sources, Facts) and (sources.frame.height or allow_only_negatives):
        return sources
    source_list = to_source_list(sources)
    facts = merge_facts(_read_sources(source_list, options))
    if not (facts.frame.height or (allow_only_negatives and (facts.negatives.height or facts.attributes.height))):
        cause = "holds only literals, and no link between two resources" if facts.literals else "holds no facts"
        cause += ": every row is marked as negated or false" if facts.negatives.height else ""
        cause = "holds no statement between resources whose IRIs are valid" if facts.invalid_statements else cause
        file = next(filter(is_path, source_list), None)
        raise InputError(cause if file else f"the input {cause}", file=file)
    if skipped := [f"{count:,} {text}" for name, text in _COUNTS.items() if (count := getattr(facts, name))]:
        log_info(f"Read {facts.frame.height:,} facts; skipped {', '.join(skipped)}.")
    return facts


def add_nodes(sources: Sources | None, options: NodeOptions) -> Sources | None:
    """Return `sources` with the attributes of `options.nodes` as one more source, if there are any."""
    if not (nodes := collect_nodes(options)).attributes.height:
        return sources
    return [*([] if sources is None else to_source_list(sources)), nodes]


def collect_negatives(sources: Sources, options: FactOptions) -> pl.DataFrame:
    """Return the distinct head, relation and tail of facts to reject or to remove; possibly none.

    Of a source that marks its rows as true or false, these are the false rows. Of any other, they are all rows.
    """
    parts = _read_sources(to_source_list(sources), options)
    frames = [part.negatives if part.has_truth_values else part.frame for part in parts]
    return pl.concat([build_empty_frame(), *frames]).unique(maintain_order=True)


def _read_sources(sources: Sequence[Source], options: FactOptions) -> list[Facts]:
    return [part for index, source in enumerate(sources) for part in _read_source(source, options, index)]


def merge_facts(parts: Sequence[Facts]) -> Facts:
    def merge_items(name: str) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(item for part in parts for item in getattr(part, name)))

    rows = pl.concat([build_empty_frame(), *(part.frame for part in parts)])
    frame = rows.unique(maintain_order=True)
    negatives = pl.concat([build_empty_frame(), *(part.negatives for part in parts)]).unique(maintain_order=True)
    if negatives.height and (conflicts := negatives.join(frame, on=ROLES, how="semi", maintain_order="left")).height:
        example = ", ".join(conflicts.row(0))
        log_warning(f"{conflicts.height:,} fact(s) are given as both true and false, and count as true: ({example}).")
        negatives = negatives.join(conflicts, on=ROLES, how="anti", maintain_order="left")
    counts: dict[str, Any] = {name: sum(getattr(part, name) for part in parts) for name in (*_COUNTS, "literals")}
    counts["duplicates"] += rows.height - frame.height
    return Facts(
        frame,
        labels={name: label for part in reversed(parts) for name, label in part.labels.items()},
        negatives=negatives,
        attributes=pl.concat([pl.DataFrame(schema=ATTRIBUTE_SCHEMA), *(part.attributes for part in parts)]),
        prefixes={prefix: iri for part in reversed(parts) for prefix, iri in part.prefixes.items()},
        functional=merge_items("functional"),
        inverse_functional=merge_items("inverse_functional"),
        disjoint_types=merge_items("disjoint_types"),
        has_truth_values=any(part.has_truth_values for part in parts),
        **counts,
    )


def read_rows(source: Source, options: FactOptions) -> list[Row]:
    """Read queries or facts in order, including duplicates. An invalid row has an `error` and affects no other."""
    if isinstance(source, Facts):
        return [Row(triple) for triple in source.frame.iter_rows()]
    if is_rdf(source):
        return [Row(triple, file=os.fspath(source)) for triple in read_rdf(source).frame.iter_rows()]
    if isinstance(source, list | tuple) and not source:
        return []
    rows = []
    for table, fact_columns in _read_tables(source, options, is_graph=False):
        assert isinstance(fact_columns, FactColumns)
        if table.comment_count:
            log_info(f"{table.source}: skipped {table.comment_count:,} comment rows.")
        for row, *cells in _select_triples(table, fact_columns, options).iter_rows():
            head, relation, tail = (cell or "" for cell in cells)
            error = None if all(cells) else _build_incomplete_error(table, row, cells)
            rows.append(Row((head, relation, tail), int(table.lines[row]), table.source, error))
    return rows


def _read_source(source: Source, options: FactOptions, source_index: int) -> Iterator[Facts]:
    if isinstance(source, Facts):
        yield source
        return
    if is_rdf(source):
        yield read_rdf(source, scope=f".{source_index + 1}" if source_index else "")
        return
    for table, columns in _read_tables(source, options, is_graph=True):
        if columns is None:
            yield convert_node_table(table)
            continue
        if isinstance(columns, int):
            yield convert_entity_table(table, columns, options)
            continue
        marks = find_row_marks(table, [index for index in columns if index is not None], options.truth_column)
        triples = _select_triples(table, columns, options)
        frame = triples.filter(~(marks.is_false | marks.is_undecided))
        for row, *cells in frame.filter(pl.any_horizontal(pl.all().is_null())).head(1).iter_rows():
            raise _build_incomplete_error(table, row, cells)
        if not isinstance(source, list | tuple) and frame.height:
            mapping = ", ".join(
                f"{role} = {'the same in every row' if index is None else describe_column(table, index)}"
                for role, index in zip(ROLES, columns, strict=True)
            )
            log_info(f"{table.source or 'The frame'}: {mapping}, as in ({', '.join(frame.row(0)[1:])}).")
        yield Facts(
            frame.drop(_ROW),
            false_rows=int(marks.is_false.sum()),
            comment_rows=table.comment_count,
            negatives=triples.filter(marks.is_false).drop(_ROW).drop_nulls(),
            has_truth_values=marks.has_truth_column,
            undecided_rows=int(marks.is_undecided.sum()),
        )


def _read_tables(
    source: Source, options: FactOptions, *, is_graph: bool
) -> Iterator[tuple[Table, FactColumns | int | None]]:
    """Yield each table with its fact columns.

    If `is_graph`, a table with a row an entity has its id column instead, and a table of descriptions has None.
    """
    requested = parse_columns(options.columns, (2, 3), "head, relation and tail, or for head and tail")
    if isinstance(source, list | tuple):
        source, requested, is_graph = rows_to_frame(source), list(ROLES), False
    id_names = [str(options.id_column)] if is_graph and options.id_column is not None else []

    def has_header(table: Table) -> bool:
        return (is_graph and has_entity_header(table, options)) or confirm_header(table, requested, is_graph=is_graph)

    is_header = extend_header_test(requested, extend_header_test(id_names, has_end_pair))
    schema = TableSchema(is_header, len(ROLES), confirm_header=has_header, list_fields={"fact": ROLES, "query": ROLES})
    for table in read_tables(source, schema, ReadOptions(**select_options(ReadOptions, vars(options)))):
        if table.frame.is_empty():
            raise InputError("holds no facts", file=table.source, remedy="Give one fact a row: head, relation, tail.")
        keys = list(map(normalize_header, table.header or ()))
        is_unspecified = not (requested or id_names) and options.relation_name is None
        if is_graph and is_unspecified and is_description_table(table):
            yield table, None
            continue
        if is_graph and table.header:
            extended = table if has_end_pair(keys) and not id_names else restore_list_columns(table, source)
            if (id_index := find_id_column(extended.header or (), extended.frame, options)) is not None:
                yield extended, id_index
                continue
        if id_names and not (requested or has_end_pair(keys)):  # Another table of the call may hold facts.
            find_columns(table, id_names)
            raise InputError("has no header, which --id-column needs for the relations' names", file=table.source)
        has_relation_name = options.relation_name is not None
        columns = choose_fact_columns(table, requested, is_graph=is_graph, has_relation_name=has_relation_name)
        if is_graph and not requested and columns.relation is not None:
            reject_three_column_entity_table(table)
        yield table, columns


def _select_triples(table: Table, columns: FactColumns, options: FactOptions) -> pl.DataFrame:
    """Return the row index, head, relation and tail of each row. An ID space is a prefix of its names: `Movie:1`."""
    id_spaces = find_typed_ends(table.header or ())

    def select_names(index: int | None) -> pl.Expr:
        if index is None:
            return pl.lit((options.relation_name or "").strip() or infer_relation_name(table, columns))
        names, id_space = pl.nth(index), id_spaces.get(index)
        return pl.when(names != "?").then(f"{id_space}:" + names).otherwise(names) if id_space else names

    triples = table.frame.select(select_names(index).alias(role) for role, index in zip(ROLES, columns, strict=True))
    return triples.with_row_index(_ROW)


def _build_incomplete_error(table: Table, row: int, cells: Sequence[str | None]) -> InputError:
    missing = " and no ".join(role for role, cell in zip(ROLES, cells, strict=True) if not cell)
    return table.error(row, f"has no {missing}", "Fill the row in or remove it.")
