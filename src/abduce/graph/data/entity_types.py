"""The types of entities: node types, and the tails of a type relation such as rdf:type, with their superclasses."""

import re

import numpy as np

from abduce.core.errors import InputError, suggest_names
from abduce.graph.data.attributes import Kind
from abduce.graph.data.store import Graph, Ids, Mask

_TYPE_NAME = re.compile(r"(\w+:)?(type|a|is[ _]?a|instance[ _]?of|has[ _]?type|category|P31)", re.IGNORECASE)
_SUBCLASS_NAME = re.compile(r"(\w+:)?(sub[ _]?class[ _]?of|P279)", re.IGNORECASE)


def find_type_relations(graph: Graph) -> list[int]:
    return _match_relations(graph, _TYPE_NAME)


def find_subclasses(graph: Graph, entity: int) -> Ids:
    """Return the class `entity` and its direct and indirect subclasses."""
    relations, frontier = _match_relations(graph, _SUBCLASS_NAME), np.array([entity], np.int32)
    classes = frontier
    while len(frontier):
        frontier = np.setdiff1d(_get_heads(graph, relations, frontier), classes)
        classes = np.union1d(classes, frontier)
    return classes


def find_instances(graph: Graph, type_name: str) -> Mask:
    """Return [entities]: the instances of a node type or a class, or else those whose name starts with `TYPE:`."""
    relations, mask = find_type_relations(graph), np.zeros(len(graph.entities), np.bool_)
    names = graph.entities.names
    entity = graph.entities.get_ids([graph.entities.resolve_alias(type_name)])[0]
    mask[graph.attributes.find_instances(type_name)] = True
    if entity >= 0:
        mask[_get_heads(graph, relations, find_subclasses(graph, entity))] = True
    if not mask.any():
        mask[:] = [name.startswith(f"{type_name}:") for name in names]
    if not mask.any():
        classes = [entity for relation in relations for entity in graph.adjacency.get_sources(2 * relation + 1)[0]]
        known = {*map(graph.entities.get_label, classes), *(name.partition(":")[0] for name in names if ":" in name)}
        known |= {graph.attributes.values[row] for row in graph.attributes.find_rows(Kind.TYPE)}
        remedy = suggest_names(type_name, sorted(known)) or "List the entities in a file, and pass --candidates."
        raise InputError(f"no entity has the type {type_name!r}", remedy=remedy)
    return mask


def _match_relations(graph: Graph, pattern: re.Pattern[str]) -> list[int]:
    names = enumerate(graph.relations.names)
    return [i for i, name in names if pattern.fullmatch(name) or pattern.fullmatch(graph.relations.get_label(i))]


def _get_heads(graph: Graph, relations: list[int], tails: Ids) -> Ids:
    edge_types = graph.inverse[2 * np.array(relations, np.int32)]
    return graph.get_targets(np.tile(tails, len(relations)), edge_types.repeat(len(tails)))[1]
