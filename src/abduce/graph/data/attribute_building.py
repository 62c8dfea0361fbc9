"""Adding attributes to a graph: matching node tables with facts, and converting values to the attribute store."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from abduce.core.errors import InputError
from abduce.core.progress import log_info, log_warning
from abduce.graph.data.attributes import NUMERIC_KINDS, Attributes, Kind
from abduce.graph.data.reading.literals import infer_kind, parse_numbers
from abduce.graph.data.reading.nodes import split_coordinates
from abduce.graph.data.reading.sources import Facts
from abduce.graph.data.store import Graph

_MAX_LISTED_ATTRIBUTES = 6  # of one kind
_ROW_SCHEMA = pl.Schema({"entity": pl.Int32, "attribute": pl.Int32, "value": pl.String, "number": pl.Float64})


def match_typed_names(facts: Facts, known_names: Collection[str] = ()) -> Facts:
    """Make the facts and the node tables agree on `ID` or `TYPE:ID`, and qualify the labels that types share."""
    types = facts.attributes.filter(pl.col("kind") == Kind.TYPE.value).select("entity", type="value").unique()
    if types.is_empty():
        return facts
    names = pl.concat([facts.frame["head"], facts.frame["tail"], pl.Series(list(known_names), dtype=pl.String)])
    names, qualified = names.unique().implode(), pl.col("type") + ":" + pl.col("entity")
    renamed = types.filter(qualified.is_in(names), ~pl.col("entity").is_in(names)).select("entity", name=qualified)
    new_names = dict(renamed.sort("name").iter_rows())
    types, attributes = (frame.with_columns(pl.col("entity").replace(new_names)) for frame in (types, facts.attributes))
    labels = _qualify_labels({new_names.get(name, name): label for name, label in facts.labels.items()}, types)
    return replace(facts, frame=_resolve_plain_ids(facts.frame, types), attributes=attributes, labels=labels)


def list_described_entities(facts: Facts, relations: Collection[str]) -> list[str]:
    """Return the entities that have attributes. In RDF, relations and blank nodes have literals too."""
    names = facts.attributes["entity"].unique()
    return names.filter(~names.is_in(list(relations)) & ~names.str.starts_with("_:")).to_list()


def add_attributes(graph: Graph, values: pl.DataFrame) -> Graph:
    """Return `graph` with the `values` of its entities, which replace their stored values of the same attribute."""
    if values.is_empty():
        return graph
    values = split_coordinates(values)
    values = values.with_columns(entity=graph.entities.get_ids(values["entity"].to_list())).filter(
        pl.col("entity") >= 0
    )
    stored, parts = graph.attributes, [pl.DataFrame(schema=_ROW_SCHEMA)]
    names, kinds = list(stored.names), list(stored.kinds)
    for (name,), rows in sorted(values.partition_by("attribute", as_dict=True).items()):
        if name not in names:
            declared = rows["kind"].drop_nulls()
            names.append(name)
            kinds.append(Kind(declared[0]) if len(declared) else infer_kind(name, rows["value"]))
        parts.append(_parse_rows(rows, name, names.index(name), kinds[names.index(name)]))
    added = pl.concat(parts)
    old = pl.DataFrame(
        [stored.entities, stored.attributes, list(stored.values), stored.numbers], _ROW_SCHEMA, orient="col"
    )
    rows = pl.concat([old.join(added, on=["entity", "attribute"], how="anti"), added])
    rows = rows.unique(["entity", "attribute", "value"]).sort("entity", "attribute", "value")
    entities, attributes, numbers = (rows[name].to_numpy().copy() for name in ("entity", "attribute", "number"))
    return replace(graph, attributes=Attributes(names, kinds, entities, attributes, rows["value"].to_list(), numbers))


def log_attributes(graph: Graph) -> None:
    """Log the kind that each attribute is read as."""
    attributes, groups = graph.attributes, []
    for kind in Kind:
        if labels := list(dict.fromkeys(map(attributes.get_label, attributes.find_attributes(kind)))):
            omitted_count = len(labels) - _MAX_LISTED_ATTRIBUTES
            more = f" and {omitted_count} more" if omitted_count > 0 else ""
            groups.append(f"{kind}: {', '.join(labels[:_MAX_LISTED_ATTRIBUTES])}{more}")
    described = np.unique(attributes.entities)
    isolated_count = np.count_nonzero(graph.degrees[described] == 0)
    suffix = f" {isolated_count:,} of these entities have no fact." if isolated_count else ""
    log_info(f"{len(described):,} entities have {len(attributes):,} attribute values ({'; '.join(groups)}).{suffix}")


def _parse_rows(rows: pl.DataFrame, name: str, attribute: int, kind: Kind) -> pl.DataFrame:
    numbers = parse_numbers(kind, rows["value"]) if kind in NUMERIC_KINDS else pl.lit(np.nan)
    rows = rows.select("entity", attribute=pl.lit(attribute, pl.Int32), value="value", number=numbers)
    if len(invalid := rows.filter(pl.col("number").is_null(), pl.col("value") != "NA")["value"]):
        log_warning(f"Skipped {len(invalid):,} value(s) of {name} that are not a {kind}, such as {invalid[0]!r:.60}.")
    return rows.drop_nulls("number")


def _qualify_labels(labels: dict[str, str], types: pl.DataFrame) -> dict[str, str]:
    """Append the type to a label that entities of different types share: `AF (country)` and `AF (continent)`."""
    frame = pl.DataFrame([list(labels), list(labels.values())], {"entity": pl.String, "label": pl.String}, orient="col")
    frame = frame.join(types.group_by("entity").agg(pl.col("type").min()), on="entity")
    shared = frame.filter(pl.col("type").n_unique().over("label") > 1)
    return labels | {entity: f"{label} ({type_name})" for entity, label, type_name in shared.iter_rows()}


def _resolve_plain_ids(frame: pl.DataFrame, types: pl.DataFrame) -> pl.DataFrame:
    """Replace `ID` by `TYPE:ID`, if only that is a node. Of several, choose the type that the relation has there."""
    plain_id = pl.col("entity").str.strip_prefix(pl.col("type") + ":")
    qualified = types.with_columns(id=plain_id).filter(~pl.col("id").is_in(types["entity"].implode()))
    if qualified.is_empty():
        return frame
    is_unique = pl.col("entity").n_unique().over("id") == 1
    choices = defaultdict[str, dict[str, str]](dict)
    for entity, type_name, name in qualified.filter(~is_unique).sort("entity").iter_rows():
        choices[name][type_name] = entity
    frame = frame.with_columns(pl.col("head", "tail").replace(dict(qualified.filter(is_unique)["id", "entity"].rows())))
    for side in ("head", "tail"):
        typed = frame.join(types, left_on=side, right_on="entity")
        signatures, names = set(typed["relation", "type"].unique().rows()), frame[side].to_list()
        for row in frame[side].is_in(list(choices)).arg_true():
            name, relation = names[row], frame[row, "relation"]
            matches = [entity for type_name, entity in choices[name].items() if (relation, type_name) in signatures]
            if len(matches) != 1:
                cause = f"{name!r} in ({', '.join(frame.row(row))}) is the id of nodes of different types"
                raise InputError(cause, remedy=f"Write {' or '.join(choices[name].values())} in the facts.")
            names[row] = matches[0]
        frame = frame.with_columns(pl.Series(side, names, pl.String))
    return frame
