"""Node tables: a row is an entity, and every column besides its id is an attribute."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from abduce.core.errors import InputError
from abduce.core.io.tables.options import ReadOptions, normalize_header
from abduce.core.io.tables.reader import Table, TableSchema, read_tables
from abduce.core.progress import log_info
from abduce.graph.data.attributes import Kind
from abduce.graph.data.options import NodeOptions, Source
from abduce.graph.data.reading import literals
from abduce.graph.data.reading.column_names import ID_KEYS, is_id_name
from abduce.graph.data.reading.columns import contains_measurements, describe_column, extend_header_test, find_columns
from abduce.graph.data.reading.rdf.graph import read_rdf
from abduce.graph.data.reading.rdf.syntaxes import is_rdf
from abduce.graph.data.reading.sources import ATTRIBUTE_SCHEMA, Facts, build_empty_frame, rows_to_frame, to_source_list

_TYPE_KEYS = ("type", "types", "kind", "class", "nodetype", "entitytype", "labels", "category")  # in order of priority
_LABEL_KEYS = ("name", "label", "preflabel", "title", "symbol", "code")
_HEADING_WORDS = {*_TYPE_KEYS, *literals.ALIAS_WORDS, *literals.PROSE_WORDS, *literals.LATITUDE_WORDS}
_TYPED_ID = re.compile(r"[^:]*:ID\s*(?:\((.+)\))?|(\w+)\.id")  # Neo4j's and LDBC's; the groups are the ID space
_DATA_TYPE = re.compile(r":(?:string|int|long|short|byte|float|double|bool(?:ean)?|date(?:time)?)(?:\[\])?$", re.I)
_POINT = r"(?i)^(?:<[^>]*>\s*)?point\s*\(\s*(?<longitude>\S+)\s+(?<latitude>[^\s)]+)\s*\)$"  # well-known text
_COORDINATE_PAIR = r"^\[?\s*(?<latitude>-?[\d.]+)\s*,\s*(?<longitude>-?[\d.]+)\s*\]?$"
_MAX_HEADING_LENGTH, _MAX_HEADING_WORDS = 40, 3


def collect_nodes(options: NodeOptions) -> Facts:
    """Return the attributes and labels of `options.nodes`, and no facts."""
    sources = [options.nodes] if isinstance(options.nodes, Mapping) else to_source_list(options.nodes)
    parts = [part for source in sources for part in _read_source(source, options)]
    attributes = pl.concat([pl.DataFrame(schema=ATTRIBUTE_SCHEMA), *(part.attributes for part in parts)])
    labels = {name: label for part in reversed(parts) for name, label in part.labels.items()}
    return Facts(build_empty_frame(), labels=labels, attributes=attributes)


def convert_node_table(table: Table, id_column: str | int | None = None) -> Facts:
    """Return the attributes and labels of `table`. By default, the id column has such a heading or is first."""
    if table.frame.is_empty() or table.frame.width < 2:
        remedy = "Give an entity and its description, or other attributes, in each row."
        raise InputError("holds no attributes of entities", file=table.source, remedy=remedy)
    id_index = _find_id_column(table) if id_column is None else find_columns(table, [str(id_column)])[0]
    ids = table.frame[:, id_index]
    if ids.has_nulls():
        cause = f"has no value in {describe_column(table, id_index)}, which names the row's entity"
        raise table.error(ids.is_null().arg_true()[0], cause, "Fill it in, or choose another --node-id-column.")
    headings = _get_headings(table, id_index)
    columns = {index: _clear_missing_values(table.frame[:, index]) for index in headings}
    columns = {index: column for index, column in columns.items() if column.count()}
    type_index = _find_type_column(table, headings, columns)
    label_index = _find_label_column(headings, {index: columns[index] for index in columns if index != type_index})
    types = None if type_index is None else columns.pop(type_index)
    if table.header and (match := _TYPED_ID.fullmatch(table.header[id_index])) and (space := match[1] or match[2]):
        ids, types = f"{space}:" + ids, pl.repeat(space, len(ids), eager=True) if types is None else types
    elif types is not None:
        ids = _qualify_shared_ids(ids, types, list(columns.values()))
    frames = [build_attribute_frame(ids, headings[index], column) for index, column in columns.items()]
    if types is not None:
        frame = build_attribute_frame(ids, "type", types, Kind.TYPE)
        frames.append(
            frame.with_columns(pl.col("value").str.extract_all(r"[^;|\s](?:[^;|]*[^;|\s])?")).explode("value")
        )
    if not frames:
        raise InputError("has no value besides the ids of its entities", file=table.source)
    pairs = pl.DataFrame({"id": ids, "label": None if label_index is None else columns[label_index]}).drop_nulls()
    log_info(f"{table.source or 'The frame'}: {describe_column(table, id_index)} names {ids.n_unique():,} entities.")
    return Facts(build_empty_frame(), labels=dict(pairs.reverse().iter_rows()), attributes=pl.concat(frames))


def is_description_table(table: Table) -> bool:
    """Tell whether a table that was given as facts has only ids and their descriptions."""
    if table.frame.width != 2 or not table.frame[:, 1].count():
        return False
    if table.header:
        return not literals.PROSE_WORDS.isdisjoint(literals.get_heading_words(table.header[1]))
    return literals.is_prose(table.frame[:, 1].drop_nulls()) and not literals.is_prose(table.frame[:, 0].drop_nulls())


def build_attribute_frame(ids: pl.Series, heading: str, values: pl.Series, kind: Kind | None = None) -> pl.DataFrame:
    declared = pl.lit(kind.value if kind else None, pl.String)
    return pl.select(entity=ids, attribute=pl.lit(heading), kind=declared, value=values).drop_nulls("value")


def split_coordinates(attributes: pl.DataFrame) -> pl.DataFrame:
    """Replace each point, in well-known text or under a heading such as `latlng`, by a latitude and a longitude."""
    is_pair = pl.col("attribute").str.contains(r"(?i)lat(itude)?.?(lng|lon)")
    point = pl.col("value").str.extract_groups
    parts = {
        name: pl.coalesce(point(_POINT).struct[name], pl.when(is_pair).then(point(_COORDINATE_PAIR).struct[name]))
        for name in ("latitude", "longitude")
    }
    points = attributes.filter(parts["latitude"].is_not_null())
    frames = [points.with_columns(value=part, attribute=pl.lit(name)) for name, part in parts.items()]
    return pl.concat([attributes.filter(parts["latitude"].is_null()), *frames]) if points.height else attributes


def _read_source(source: Source, options: NodeOptions) -> list[Facts]:
    if isinstance(source, Facts):
        return [source]
    if isinstance(source, Mapping | list | tuple):
        source = rows_to_frame(source.items() if isinstance(source, Mapping) else source, ("id", "description"))
    if is_rdf(source):
        return [read_rdf(source)]
    requested = [] if options.node_id_column is None else [str(options.node_id_column)]
    is_header = extend_header_test(requested, lambda keys: False)

    def confirm_header(table: Table) -> bool:
        return is_header([normalize_header(cell or "") for cell in table.frame.row(0)]) or _has_header(table)

    schema = TableSchema(extend_header_test(requested, _is_header), 2, confirm_header=confirm_header)
    layout = {"sheet": options.node_sheet, "delimiter": options.node_delimiter, "header": options.node_header}
    tables = read_tables(source, schema, ReadOptions(**layout, option_prefix="--node-"))  # type: ignore[arg-type]
    return [convert_node_table(table, options.node_id_column) for table in tables]


def _is_header(keys: Sequence[str]) -> bool:
    return len(keys) > 1 and keys[0] in ID_KEYS and any(key in _HEADING_WORDS for key in keys[1:])


def _has_header(table: Table) -> bool:
    """A header has short cells, and either a usual heading or a word above a column of numbers."""
    cells, body = [cell or "" for cell in table.frame.row(0)], table.frame[1:]
    if any(len(cell) > _MAX_HEADING_LENGTH or re.fullmatch(r"[\d.+-]+", cell) for cell in cells[:1] + cells[-1:]):
        return False
    words = [literals.get_heading_words(cell) for cell in cells if len(cell.split()) <= _MAX_HEADING_WORDS]
    if len(words) == len(cells) and (any(map(_is_id_heading, cells)) or _HEADING_WORDS & set().union(*words[1:])):
        return True
    is_numeric = [column.count() > 1 and contains_measurements(column.drop_nulls()) for column in body]
    return any(flag and re.search(r"[^\W\d]{2}", cell) for flag, cell in zip(is_numeric, cells, strict=True))


def _is_id_heading(heading: str) -> bool:
    return normalize_header(heading) in ID_KEYS or is_id_name(heading) or bool(_TYPED_ID.fullmatch(heading))


def _find_id_column(table: Table) -> int:
    header = table.header or ()
    typed = [index for index, heading in enumerate(header) if _TYPED_ID.fullmatch(heading)]
    if typed or (index := table.find(ID_KEYS)) is None:
        return typed[0] if typed else int(bool(header) and normalize_header(header[0]) in ("", "unnamed0"))
    return index


def _get_headings(table: Table, id_index: int) -> dict[int, str]:
    """Return the attribute of each column. Without a header, the second column is a name or a description."""
    indices = [index for index in range(table.frame.width) if index != id_index]
    if table.header:
        is_index = [normalize_header(heading) in ("", "unnamed0") for heading in table.header]
        return {index: _DATA_TYPE.sub("", table.header[index]) for index in indices if not is_index[index]}
    headings = {index: f"column {index + 1}" for index in indices}
    for index in indices:
        values = table.frame[:, index].drop_nulls()
        kind = literals.infer_kind("", values)
        heading = {Kind.TEXT: "description", Kind.CODE: "name"}.get(kind)
        if heading and heading not in headings.values():
            headings[index] = heading
    return headings


def _clear_missing_values(column: pl.Series) -> pl.Series:
    return column.to_frame().select(pl.when(~literals.is_missing_value(pl.first())).then(pl.first())).to_series()


def _find_type_column(table: Table, headings: Mapping[int, str], columns: Mapping[int, pl.Series]) -> int | None:
    """A property graph's `~label` or `:LABEL` is a type, and so is a `label` that has few distinct values."""
    keys = {normalize_header(headings[index]): index for index in reversed(list(columns))}
    reserved = [index for index in columns if headings[index].casefold() in ("~label", ":label")]
    is_label_a_type = "label" in keys and 4 * columns[keys["label"]].n_unique() < table.frame.height
    found = [*reserved, *(keys[key] for key in (*_TYPE_KEYS, *["label"] * is_label_a_type) if key in keys)]
    return found[0] if found else None


def _find_label_column(headings: Mapping[int, str], columns: Mapping[int, pl.Series]) -> int | None:
    distinct = [index for index, column in columns.items() if 2 * column.n_unique() > column.count()]
    exact = (index for key in _LABEL_KEYS for index in distinct if normalize_header(headings[index]) == key)
    qualified = (index for index in distinct if literals.NAME_WORDS & literals.get_heading_words(headings[index]))
    return next(exact, next(qualified, None))


def _qualify_shared_ids(ids: pl.Series, types: pl.Series, others: Sequence[pl.Series]) -> pl.Series:
    """Rename to `TYPE:ID` the rows that share an id but differ both in type and in another value."""
    if ids.n_unique() == len(ids) or not others:
        return ids
    frame = pl.DataFrame({"id": ids, "type": types} | {str(index): column for index, column in enumerate(others)})
    differs = [pl.col(name).drop_nulls().n_unique().over("id") > 1 for name in frame.columns[1:]]
    qualified = pl.when(differs[0], pl.any_horizontal(differs[1:])).then(pl.col("type") + ":" + pl.col("id"))
    return frame.select(pl.coalesce(qualified, "id")).to_series()
