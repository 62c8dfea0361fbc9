"""Construction of the training graph, of its revisions and of the validation set."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from abduce.core.errors import InputError
from abduce.core.progress import log_info, log_warning
from abduce.graph.data.attribute_building import (
    add_attributes,
    list_described_entities,
    log_attributes,
    match_typed_names,
)
from abduce.graph.data.declarations import Declarations
from abduce.graph.data.reading.facts import Facts
from abduce.graph.data.store import Graph, Ids
from abduce.graph.data.symmetry import suggest_symmetric
from abduce.graph.data.vocabulary import UNSEEN
from abduce.graph.results import Fact


def build_graph(
    facts: Facts, labels: Mapping[str, str], symmetric: Iterable[str], *, isolated_entities: bool = True
) -> Graph:
    """Return the graph of `facts` and log a summary. `labels` override the labels of `facts`.

    With `isolated_entities`, the graph includes the entities that have attributes and no facts.
    """
    facts = match_typed_names(facts)
    others = list_described_entities(facts, facts.frame["relation"].unique().to_list()) if isolated_entities else []
    graph = Graph.from_frame(facts.frame, labels={**facts.labels, **labels}, symmetric=symmetric, other_entities=others)
    graph = add_attributes(graph, facts.attributes)
    if labels and labels.keys().isdisjoint([*graph.entities.labels, *graph.relations.labels]):
        cause = f"no label matches a name of the graph: labels have ids like {next(iter(labels))!r}, and names are like"
        raise InputError(f"{cause} {graph.entities.names[0]!r}", remedy="Choose the columns with --label-columns.")
    log_info(f"{len(graph.facts):,} facts join {len(graph.entities):,} entities by {len(graph.relations):,} relations.")
    if graph.attributes:
        log_attributes(graph)
    suggest_symmetric(graph)
    return reject_facts(replace(graph, declarations=_get_declarations(facts)), facts.negatives)


def revise_graph(graph: Graph, added: Facts) -> Graph:
    """Return `graph` with the facts, negatives, declarations and attributes of `added`.

    New names get the next ids. An added fact stops being a negative.
    """
    added = match_typed_names(added, graph.entities.names)
    heads, relation_names, tails = (column.to_list() for column in added.frame.get_columns())
    described = list_described_entities(added, {*graph.relations.names, *relation_names})
    entities = graph.entities.with_names(heads + tails + described, added.labels)
    relations = graph.relations.with_names(relation_names, added.labels)
    symmetric = np.pad(graph.symmetric, (0, len(relations) - len(graph.relations)))
    graph = add_attributes(
        replace(graph, entities=entities, relations=relations, symmetric=symmetric), added.attributes
    )
    declarations, facts = graph.declarations.merge(_get_declarations(added)), graph.encode(added.frame)
    if declarations.negatives:
        accepted = [graph.decode(*fact) for fact in (*facts, *facts[symmetric[facts[:, 1]], ::-1])]
        declarations = replace(declarations, negatives=declarations.negatives.difference(accepted))
    graph = replace(graph, declarations=declarations).with_facts(np.concatenate([graph.facts, facts]))
    return reject_facts(graph, added.negatives)


def check_nodes_match(facts: Facts, nodes: Facts) -> None:
    """Reject node tables that describe no entity of the facts: their id column is probably another."""
    matched = match_typed_names(replace(nodes, frame=facts.frame))
    ids = matched.attributes["entity"]
    if len(ids) and not any(matched.frame[side].is_in(ids.unique().implode()).any() for side in ("head", "tail")):
        cause = f"no node is an entity of the facts: nodes have ids like {ids[0]!r}, and entities are like"
        raise InputError(f"{cause} {facts.frame[0, 0]!r}", remedy="Choose the column with --node-id-column.")


def reject_facts(graph: Graph, negatives: pl.DataFrame) -> Graph:
    """Return `graph` with `negatives` declared, and without those of them that it stores."""
    if negatives.is_empty():
        return graph
    names, facts = _resolve_facts(graph, negatives)
    if unknown_count := len(names) - len(facts):
        log_warning(f"{unknown_count:,} of {len(names):,} negatives have a name that is not in the graph.")
    if stored_count := int(graph.has_facts(facts).sum()):
        log_info(f"{stored_count:,} negatives were stored facts, and are removed.")
    declarations = graph.declarations.merge(Declarations(frozenset(names)))
    return _check_not_empty(replace(graph.without_facts(facts), declarations=declarations))


def remove_facts(graph: Graph, removed: pl.DataFrame) -> Graph:
    """Return `graph` without the facts in `removed`. Their entities and relations keep their ids."""
    names, facts = _resolve_facts(graph, removed)
    stored_count = int(graph.has_facts(facts).sum())
    if names and not stored_count:
        raise InputError(f"none of the {len(names):,} facts to remove is stored, as in ({', '.join(names[0])})")
    if stored_count < len(names):
        log_warning(f"{len(names) - stored_count:,} of the {len(names):,} facts to remove are not stored.")
    return _check_not_empty(graph.without_facts(facts))


def declare_relations(graph: Graph, functional: Iterable[str], closed: Iterable[str]) -> Graph:
    """Return `graph` with these relations, given by name or label, declared functional and closed."""
    functional, closed = (
        frozenset(graph.relations.names[relation] for relation in graph.relations.find_all(names))
        for names in (functional, closed)
    )
    graph = replace(graph, declarations=graph.declarations.merge(Declarations(functional=functional, closed=closed)))
    for name in sorted(functional):
        if count := np.count_nonzero(graph.adjacency.get_sources(2 * graph.relations.find(name))[1] > 1):
            log_warning(f"{name} is declared functional, but {count:,} head(s) have several tails. `audit` lists them.")
    return graph


def count_changes(graph: Graph, revised: Graph) -> dict[str, int]:
    added, removed = graph.compare_facts(revised)
    return {
        "added_facts": len(added),
        "removed_facts": len(removed),
        "new_negatives": len(revised.declarations.negatives - graph.declarations.negatives),
        "new_entities": len(revised.entities) - len(graph.entities),
        "new_relations": len(revised.relations) - len(graph.relations),
    }


def _get_declarations(facts: Facts) -> Declarations:
    return Declarations(
        functional=frozenset(facts.functional),
        inverse_functional=frozenset(facts.inverse_functional),
        disjoint_types=frozenset(facts.disjoint_types),
        prefixes=dict(facts.prefixes),
    )


def _resolve_facts(graph: Graph, frame: pl.DataFrame) -> tuple[list[Fact], Ids]:
    """Return the names of each row, with unambiguous labels resolved, and the ids of the rows whose names are known."""
    vocabularies = graph.entities, graph.relations, graph.entities
    columns = [map(vocabulary.resolve_alias, column) for vocabulary, column in zip(vocabularies, frame, strict=True)]
    names: list[Fact] = list(zip(*columns, strict=True))
    return names, graph.encode_known(names)


def _check_not_empty(graph: Graph) -> Graph:
    if not len(graph.facts):
        raise InputError("every fact of the graph is removed or rejected")
    return graph


def encode_validation_facts(graph: Graph, valid: Facts) -> Ids:
    facts = np.unique(graph.encode(valid.frame), axis=0)
    usable = facts[(facts != UNSEEN).all(axis=1)]
    usable = usable[~graph.has_facts(usable)]
    if not len(usable):
        raise InputError("every validation fact is a training fact or has an unknown name")
    if len(usable) < len(facts):
        log_info("Validation facts that are training facts or have an unknown name are skipped.")
    return usable
