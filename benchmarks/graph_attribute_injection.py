"""The node attributes of graphs with injected duplicates: how an entity's second record repeats or divides them."""

import random
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np
from graph_injection import GRAPHS, build_graph, read_graph

from abduce.graph.data.attribute_building import add_attributes
from abduce.graph.data.attributes import NUMERIC_KINDS, Attributes, Kind
from abduce.graph.data.options import NodeOptions
from abduce.graph.data.reading.facts import read_facts
from abduce.graph.data.reading.nodes import collect_nodes

# The node table of each graph that has attributes, or None if they are in the file of its facts.
NODE_FILES = {
    "countries-wide": None,
    "air routes, codes": "user-formats/air-routes-latest-nodes.csv.gz",
    "air routes": "user-formats/air-routes-latest-nodes.csv.gz",
    "goslim": None,
    "music": None,
    "UMLS": "UMLS/descriptions.tsv.gz",
    "WN18RR": "WN18RR/descriptions.tsv.gz",
    "Hetionet": "user-formats/hetionet-nodes.tsv.gz",
    "schema.org": None,
}
MODES = ("divided", "second source", "absent")
_COPY_RATES, _NOISE_RATES = (0.3, 1.0), (0.0, 0.5)  # the ranges from which the rates of each record are drawn
_ROW_ID_PROBABILITY = 0.3  # that a code is a source's own id, which never agrees


@cache
def read_attributes(data, name):
    """Return the attribute store of a graph, and the (attribute, value, number) rows of each entity name."""
    if NODE_FILES[name]:
        source = collect_nodes(NodeOptions(nodes=data / "graph" / NODE_FILES[name]))
    else:
        source = read_facts([data / "graph" / file for file in GRAPHS[name][0]])
    graph, rows = add_attributes(build_graph(*read_graph(data, name)), source.attributes), defaultdict(list)
    store = graph.attributes
    for entity, *row in zip(store.entities, store.attributes.tolist(), store.values, store.numbers, strict=True):
        rows[graph.entities.names[entity]].append(tuple(row))
    return store, dict(rows)


def list_synonyms(data, name):
    """Return the name attributes of each entity name."""
    store, rows = read_attributes(data, name)
    return {entity: [row[1] for row in rows[entity] if store.kinds[row[0]] == Kind.NAME] for entity in rows}


def inject_attributes(data, name, graph, pairs, seed, modes, missing_rate=0.0):
    """Return `graph`, which has the duplicate `pairs`, with attributes. Each new record gets one of `modes`.

    divided: each attribute moves to the record with probability 1/2, so the two have none in common but the type.
    second source: the record has some of the attributes too, and some of its values are changed.
    absent: the record has no attributes.
    Last, each value of any entity is dropped with probability `missing_rate`.
    """
    (store, original_rows), rng = read_attributes(data, name), random.Random(seed)
    rows, (facts, labels) = dict(original_rows), read_graph(data, name)
    original_names, columns = {entity for fact in facts for entity in fact[::2]}, defaultdict(list)
    for row in zip(store.attributes.tolist(), store.values, store.numbers, strict=True):
        columns[row[0]].append(row)
    row_ids = {code for code in store.find_attributes(Kind.CODE) if rng.random() < _ROW_ID_PROBABILITY}
    for original, record in sorted(sorted(pair, key=lambda entity: entity not in original_names) for pair in pairs):
        if original not in rows or (mode := rng.choice(modes)) == "absent" or original not in original_names:
            continue
        label, copy_rate, noise_rate = (
            labels.get(original, original),
            *(rng.uniform(*r) for r in (_COPY_RATES, _NOISE_RATES)),
        )
        is_chosen = [rng.random() < (0.5 if mode == "divided" else copy_rate) for _ in store.names]
        kept, rows[record] = [], []
        for row in rows[original]:
            attribute, value, _ = row
            if store.kinds[attribute] == Kind.TYPE:
                rows[record].append(row)
            elif value == label:  # An attribute that repeats the label would reveal the unaltered name.
                rows[record].append((attribute, graph.entities.get_label(graph.entities.find(record)), np.nan))
            elif is_chosen[attribute] and mode == "divided":
                rows[record].append(row)
                continue
            elif is_chosen[attribute] and attribute in row_ids:
                rows[record].append((attribute, f"id{rng.randrange(10**9)}", np.nan))
            elif is_chosen[attribute] and store.kinds[attribute] == Kind.TEXT:
                first, second = _rewrite_text(value, rng)
                row = attribute, first, np.nan
                rows[record].append((attribute, second, np.nan))
            elif is_chosen[attribute]:
                is_changed = rng.random() < noise_rate
                rows[record].append(
                    _change_value(row, store.kinds[attribute], columns[attribute], rng) if is_changed else row
                )
            kept.append(row)
        rows[original] = kept
    ordered = [
        (entity, *row)
        for entity, entity_name in enumerate(graph.entities.names)
        for row in sorted(rows.get(entity_name, ()))
    ]
    entities, attributes, values, numbers = zip(*(row for row in ordered if rng.random() >= missing_rate), strict=True)
    ids = np.array([entities, attributes], np.int32)
    return replace(graph, attributes=Attributes(store.names, store.kinds, *ids, values, np.array(numbers)))


def _rewrite_text(text, rng):
    """Return the descriptions of the two records: equal, one shortened, or the two halves of `text`."""
    words = text.split()
    half, shortened = (len(words) + 1) // 2, " ".join(word for word in words if rng.random() < 0.6)
    return rng.choice([(text, text), (text, shortened), (" ".join(words[:half]), " ".join(words[half:]))])


def _change_value(row, kind, column, rng):
    """Return a slightly different number, a misspelled value, or the value of another entity."""
    attribute, value, number = row
    if rng.random() < 0.3:
        return rng.choice(column)
    if kind in NUMERIC_KINDS:
        is_absolute = kind in (Kind.DATE, Kind.LATITUDE, Kind.LONGITUDE)
        number += rng.gauss(0, 10 ** rng.uniform(-3, -0.5 if is_absolute else -1)) * (1 if is_absolute else number)
        return attribute, str(number), number
    return attribute, value + rng.choice("aeinst"), number
