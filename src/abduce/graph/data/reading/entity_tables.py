"""Tables with a row an entity: recognizing one, and converting its cells to facts.

The id column names the head, a column's heading is the relation, and each item of a cell is a tail. Columns of
numbers, truth values, names, codes and prose are literals, which become attributes as they do in RDF.
"""

import re
from collections.abc import Sequence

import polars as pl

from abduce.core.errors import InputError
from abduce.core.io.tables.options import normalize_header
from abduce.core.io.tables.reader import Table, find_header_repetitions
from abduce.core.progress import log_info
from abduce.graph.data.options import Columns, FactOptions
from abduce.graph.data.reading import column_names
from abduce.graph.data.reading.cells import ITEM, ROW, split_cells
from abduce.graph.data.reading.columns import contains_measurements, describe_column, find_columns
from abduce.graph.data.reading.literals import ALIAS_WORDS, NAME_WORDS, PROSE_WORDS, get_heading_words, is_missing_value
from abduce.graph.data.reading.nodes import build_attribute_frame
from abduce.graph.data.reading.references import find_referenced_column, resolve_references
from abduce.graph.data.reading.sources import ATTRIBUTE_SCHEMA, Facts

_CODE = r"^[^\p{L}]|^[\p{Lu}_.-]+$|\d|@|://"
_MIN_ROWS = 20  # With fewer, a column's values may all differ by chance.
_MIN_DISTINCT_SHARE = 0.9
_MIN_PROSE_LENGTH = 80
_MAX_LISTED_COLUMNS = 12


def has_entity_header(table: Table, options: FactOptions) -> bool:
    """Tell whether the first row of `table` is the header of a table with a row an entity."""
    first_row = [cell or "" for cell in table.frame.row(0)]
    if options.id_column is None and all(NAME_WORDS.isdisjoint(column_names.split_words(cell)) for cell in first_row):
        return False
    body = table.frame.filter(~find_header_repetitions(table))
    starts_with_names = normalize_header(first_row[0]) == "name" and body.height > 2 and _is_key(body[:, 0])
    return starts_with_names or find_id_column(first_row, body, options) is not None


def find_id_column(header: Sequence[str], body: pl.DataFrame, options: FactOptions) -> int | None:
    """Return the index of the column that names the rows' entities, or None if the rows are facts.

    Without `options.id_column`, the first column must be unique and the entities must have names: a table of facts may
    have a unique id too, but its rows have no name.
    """
    keys = list(map(normalize_header, header))
    if options.id_column is not None:
        name = str(options.id_column).strip()
        if normalize_header(name) in keys or name.isdecimal():
            return header.index(name) if name in header else _find_key(keys, name)
        return None
    if options.columns is not None or options.relation_name is not None or len(keys) < 3 or body.height < 2:
        return None
    end_indices = [keys.index(key) for pair in column_names.END_PAIRS if set(pair) <= set(keys) for key in pair]
    is_coordinate = [body[:, index].str.contains(r"^-?\d+[.:-]\d").any() for index in end_indices]
    if not all(is_coordinate) or column_names.find_typed_ends(header):
        return None
    first = 0 if keys[0] not in ("", "unnamed0") else 1  # A data frame's index has no heading.
    has_id = keys[first] in column_names.ID_KEYS or column_names.is_id_name(header[first])
    name_index = _find_name_column(header, body)
    if name_index is None or not (has_id or name_index == first) or not _is_key(body[:, first]):
        return None
    if not column_names.UNAMBIGUOUS_RELATION_KEYS.isdisjoint(keys) or (len(keys) == 3 and not has_id):
        return None
    return first


def convert_entity_table(table: Table, id_index: int, options: FactOptions) -> Facts:
    """Return the facts, labels and attributes of `table`, which has a header."""
    header, names = table.header or (), table.frame[:, id_index]
    if names.has_nulls():
        cause = f"has no value in {describe_column(table, id_index)}, which names the row's entity"
        raise table.error(names.is_null().arg_true()[0], cause, "Fill it in, or choose another --id-column.")
    requested, list_indices = (
        _find_optional_columns(table, columns) for columns in (options.relation_columns, options.list_columns)
    )
    references = {find_columns(table, [name])[0]: key for name, key in (options.references or {}).items()}
    cells, label_index = _clear_missing_values(table.frame), _find_name_column(header, table.frame)
    frames, used, literal_indices = [], [], []
    for index in range(table.frame.width) if requested is None else requested:
        if requested is None and (index in (id_index, label_index) or not header[index]):
            continue
        is_forced = requested is not None or index in references
        if not is_forced and _is_text_column(header[index], cells[:, index]):
            literal_indices.append(index)
            continue
        is_list = None if list_indices is None else index in list_indices
        items = split_cells(table, index, cells[:, index], is_list, options.list_separator)
        key_index = find_referenced_column(table, index, items, id_index, references.get(index))
        if key_index is None and not is_forced and _is_literal_column(header[index], items):
            literal_indices.append(index)
            continue
        tails = resolve_references(table, index, items, id_index, key_index)
        frames.append(pl.select(head=names.gather(items[ROW]), relation=pl.lit(header[index]), tail=tails))
        used.append(header[index] + ("" if key_index is None else f" (rows by {header[key_index]})"))
    literal_names = [header[index] for index in literal_indices]
    if not frames:
        cause = f"has a row an entity, but only literals in its columns: {_list_names(literal_names)}"
        raise InputError(
            cause,
            file=table.source,
            remedy="Choose the relations with --relation-columns A,B, or pass the table with --nodes.",
        )
    log_info(
        f"{table.source or 'The frame'}: a row is an entity, named by {describe_column(table, id_index)}. "
        f"The relations are {_list_names(used)}."
        + (
            f" The literals are {_list_names(literal_names)}; --relation-columns overrides this."
            if literal_names
            else ""
        )
    )
    labels = {} if label_index in (None, id_index) else dict(zip(names, table.frame[:, label_index], strict=True))
    labels = {name: label for name, label in labels.items() if label}
    literal_indices += [] if label_index is None or label_index == id_index else [label_index]
    values = [build_attribute_frame(names, header[index], cells[:, index]) for index in literal_indices]
    attributes = pl.concat([pl.DataFrame(schema=ATTRIBUTE_SCHEMA), *values])
    return Facts(pl.concat(frames), labels=labels, comment_rows=table.comment_count, attributes=attributes)


def reject_three_column_entity_table(table: Table) -> None:
    """Reject `name, region, currency`, whose rows could be entities or facts."""
    if table.header is None or table.frame.width != 3 or table.frame.height < 3:
        return
    keys = set(map(normalize_header, table.header))
    if any(re.fullmatch(r"(col(umn)?|field)?\d+", key) for key in keys):
        return
    has_entities = table.frame.height >= _MIN_ROWS or _find_name_column(table.header, table.frame) == 0
    if has_entities and keys.isdisjoint(column_names.ROLE_KEYS) and _is_key(table.frame[:, 0]):
        remedy = "Pass --id-column 1 if a row is an entity, or --columns 1,2,3 if it is a fact."
        raise InputError("each row could be an entity or a fact", file=table.source, remedy=remedy)


def _find_key(keys: list[str], name: str) -> int | None:
    if not name.isdecimal():
        return keys.index(normalize_header(name))
    return int(name) - 1 if 0 < int(name) <= len(keys) else None


def _find_optional_columns(table: Table, columns: Columns) -> list[int] | None:
    if columns is None:
        return None
    names = [str(name).strip() for name in (columns.split(",") if isinstance(columns, str) else columns)]
    return [] if names == ["none"] else list(dict.fromkeys(find_columns(table, names)))


def _find_name_column(header: Sequence[str], body: pl.DataFrame) -> int | None:
    """Return the first column that has a heading such as `name` or `name.common`, and mostly distinct values."""
    for index, heading in enumerate(header):
        if not NAME_WORDS.isdisjoint(column_names.split_words(heading)):
            column = body[:, index].drop_nulls()
            if 4 * column.n_unique() > 3 * body.height and not contains_measurements(column):
                return index
    return None


def _is_key(column: pl.Series) -> bool:
    return not column.has_nulls() and column.n_unique() == len(column)


def _clear_missing_values(frame: pl.DataFrame) -> pl.DataFrame:
    """Replace the markers of missing values with null. `NA` is one only if it occurs among numbers."""
    is_na_missing = any(
        (column == "NA").any() and contains_measurements(column.filter(column != "NA")) for column in frame
    )
    is_missing = is_missing_value(pl.all()) | ((pl.all() == "NA") & is_na_missing)
    return frame.select(pl.when(~is_missing).then(pl.all()).name.keep())


def _is_text_column(heading: str, column: pl.Series) -> bool:
    """Tell whether `column` is empty, or holds prose or other names of the row's entity."""
    values, words = column.drop_nulls(), get_heading_words(heading)
    if values.is_empty() or words & PROSE_WORDS:
        return True
    if words & ALIAS_WORDS and values.n_unique() >= _MIN_DISTINCT_SHARE * len(values):
        return True
    word_counts = values.str.count_matches(" ") / (1 + values.str.count_matches("[,;|]"))
    return bool((values.str.len_chars() > _MIN_PROSE_LENGTH).mean() > 0.5 and word_counts.median() > 4)  # type: ignore[operator]


def _is_literal_column(heading: str, items: pl.DataFrame) -> bool:
    """Tell whether `items` are numbers, dates, truth values, or codes that each belong to one row."""
    values = items[ITEM]
    is_distinct = values.n_unique() >= _MIN_DISTINCT_SHARE * len(values)
    if contains_measurements(values) or values.str.to_lowercase().is_in(["yes", "no", "y", "n"]).all():
        return is_distinct or not column_names.is_id_name(heading)  # A foreign key is a relation.
    return is_distinct and len(values) >= _MIN_ROWS and 10 * values.str.contains(_CODE).sum() >= 9 * len(values)


def _list_names(names: Sequence[str]) -> str:
    omitted_count = len(names) - _MAX_LISTED_COLUMNS
    listed = ", ".join(re.sub(r"\s+", " ", name) for name in names[:_MAX_LISTED_COLUMNS])
    return listed + (f" and {omitted_count} more" if omitted_count > 0 else "")
