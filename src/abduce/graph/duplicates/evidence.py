"""The evidence for and against a pair of duplicates. Every fact and value that it cites is stored."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from abduce.core.answers import Evidence
from abduce.graph.data.attributes import Kind
from abduce.graph.data.store import Graph
from abduce.graph.duplicates.attributes import VALUE_KINDS, AttributeIndex
from abduce.graph.duplicates.extractor import PairExtractor
from abduce.graph.duplicates.names import NAME_FEATURES
from abduce.graph.duplicates.profiles import MIN_ROLE_CONFIDENCE
from abduce.graph.duplicates.similar_rows import NO_ROW

Edge = tuple[int, int, int]  # source, edge type, target
Value = tuple[int, int, str]  # entity, attribute, value
_MAX_CITED_FACTS, _MAX_CITED_WORDS = 3, 6
_MIN_DESCRIPTION_SIMILARITY = 0.2
_MIN_FUNCTIONALITY = 0.8


def explain_pair(extractor: PairExtractor, major: int, minor: int) -> list[Evidence]:
    """Return the names, the best agreement of attributes, what speaks against the pair, then the other support."""
    pair = _Pair(extractor, major, minor)
    conflicts, agreements = pair.compare_attributes(extractor.attributes) if extractor.attributes else ([], [])
    return [
        pair.compare_names(),
        *agreements[:1],
        *pair.find_conflicts(),
        *conflicts,
        *agreements[1:],
        *pair.find_shared_facts(),
        *pair.find_missing_roles(),
        *pair.find_implied_edges(),
        *pair.find_common_peer(),
    ]


class _Pair:
    def __init__(self, extractor: PairExtractor, major: int, minor: int) -> None:
        self._extractor, self._graph, self._ids = extractor, extractor.graph, (major, minor)
        self._statistics = extractor.neighborhoods.statistics
        self._attributes = {entity: self._list_attributes(entity) for entity in self._ids}
        labels = [self._graph.entities.get_label(entity) for entity in self._ids]
        ordinals = [f"{label} ({ordinal})" for label, ordinal in zip(labels, ("first", "second"), strict=True)]
        self._titles = dict(zip(self._ids, ordinals if labels[0] == labels[1] else labels, strict=True))

    def compare_names(self) -> Evidence:
        names, (first, second) = self._extractor.names, np.array(self._ids)[:, None]
        texts = [names.get_text(index[0]) for index in names.choose_texts(first, second)]
        features = dict(zip(NAME_FEATURES, names.compute_features(first, second)[0].tolist(), strict=True))
        tests = {
            "are equal": features["same_text"],
            "differ only in case, accents or punctuation": features["name_similarity"] == 1,
            "have the same words": features["same_words"],
            "are an acronym and its words": features["is_acronym"],
            f"are {features['edit_distance']:.0f} edit(s) apart": features["edit_distance"] <= 2,
            "differ only by added words": features["contained_word_share"] > 0.999,
            "differ by an abbreviation": features["is_abbreviation"],
            f"are {features['name_similarity']:.0%} similar": features["name_similarity"],
        }
        comparison = next((text for text, holds in tests.items() if holds), "are unrelated")
        details = {"names": texts, "similarity": features["name_similarity"]}
        return Evidence("name", f"the names {texts[0]!r} and {texts[1]!r} {comparison}", details)

    def compare_attributes(self, index: AttributeIndex) -> tuple[list[Evidence], list[Evidence]]:
        """Return the items against the pair, and those for it."""
        first, second = np.array(self._ids)[:, None]
        supporting = (
            self._find_shared_synonyms(index),
            self._find_shared_values(index),
            self._compare_descriptions(index),
        )
        compared, conflicts = (matrix.nonzero()[1].tolist() for matrix in index.find_conflicts(first, second))
        store, against = self._graph.attributes, []
        if conflicts:
            values = [dict(store.get_values(entity, *VALUE_KINDS)[::-1]) for entity in self._ids]
            listed = sorted(conflicts, key=lambda attribute: store.kinds[attribute] != Kind.CODE)[:_MAX_CITED_FACTS]
            parts = (f"{store.get_label(key)} {values[0][key]!r} and {values[1][key]!r}" for key in listed)
            text = (
                f"against: {len(conflicts):,} of their {len(compared):,} common attribute(s) differ: {'; '.join(parts)}"
            )
            cited = [(entity, key, side[key]) for key in listed for entity, side in zip(self._ids, values, strict=True)]
            against.append(self._cite_values("value_conflict", text, cited, count=len(conflicts)))
        return against, [item for items in supporting for item in items]

    def find_conflicts(self) -> Iterator[Evidence]:
        """Yield the most functional edge type in which their values differ, or else a fact that links them."""
        (major, minor), functionality = self._ids, self._statistics.functionality
        left, right = (dict(list(self._attributes[entity])) for entity in self._ids)
        shared_types = {edge_type for edge_type, _ in self._attributes[major].keys() & self._attributes[minor].keys()}
        edge_type = max(sorted((left.keys() & right.keys()) - shared_types), key=functionality.item, default=None)
        if edge_type is not None and functionality[edge_type] >= _MIN_FUNCTIONALITY:
            degrees = self._graph.adjacency.get_sources(edge_type)[1]
            held, cases = int((degrees == 1).sum()), len(degrees)
            edges = [(major, edge_type, left[edge_type]), (minor, edge_type, right[edge_type])]
            text = f"against: {self._format(edges)}  ({held:,} of {cases:,} entities have only one)"
            yield self._build("conflict", text, edges, held=held, cases=cases)
        elif links := [(major, edge_type, minor) for edge_type, target in self._attributes[major] if target == minor]:
            yield self._build("conflict", f"against: {self._format(links[:1])} links the two", links[:1])

    def find_shared_facts(self) -> Iterator[Evidence]:
        major, minor = (self._attributes[entity] for entity in self._ids)
        if shared := [attribute for attribute in minor if attribute in major]:
            edges = [(entity, *attribute) for attribute in shared[:_MAX_CITED_FACTS] for entity in self._ids]
            text = f"they share {len(shared):,} of their {len(major):,} and {len(minor):,} facts: "
            text += self._format(edges[::2])
            yield self._build("shared_facts", text, edges, count=len(shared))

    def find_missing_roles(self) -> Iterator[Evidence]:
        """Yield the most confident case in which one entity lacks a role that its own imply, and the other has it."""
        statistics, cases = self._statistics, []
        roles = {entity: statistics.roles[slice(*statistics.role_offsets[entity : entity + 2])] for entity in self._ids}
        for entity, other in (self._ids, self._ids[::-1]):
            missing = np.setdiff1d(roles[other], roles[entity])
            if (confidences := statistics.role_confidence[np.ix_(roles[entity], missing)]).size:
                row, column = np.unravel_index(confidences.argmax(), confidences.shape)
                cases.append((confidences[row, column], entity, roles[entity][row], other, missing[column]))
        if cases and max(cases)[0] > MIN_ROLE_CONFIDENCE:
            confidence, entity, premise, other, conclusion = max(cases)
            edges = [self._find_role_edge(entity, premise), self._find_role_edge(other, conclusion)]
            count = int(statistics.role_counts[premise])
            held = round(float(confidence) * (count + 1))
            text = f"{self._titles[entity]} lacks {self._format_role(conclusion)}, which {held:,} of the {count:,} "
            text += f"entities with {self._format_role(premise)} have, and {self._format(edges[1:])}"
            yield self._build("complement", text, edges, held=held, cases=count)

    def find_implied_edges(self) -> Iterator[Evidence]:
        """Yield the facts that usually join the same two entities, and of which each entity has only one."""
        (major, minor), implied_types, edges = self._ids, self._statistics.implied_types, []
        for edge_type, target in self._attributes[major]:
            implied = int(implied_types[edge_type]), target
            if implied in self._attributes[minor] and implied not in self._attributes[major]:
                edges += [(major, edge_type, target), (minor, *implied)]
        if edges:
            text = f"{len(edges) // 2:,} pair(s) of facts that usually go together are divided between them: "
            yield self._build("divided_facts", text + self._format(edges[:2]), edges[:2], count=len(edges) // 2)

    def find_common_peer(self) -> Iterator[Evidence]:
        """Yield the peer that best combines facts that only one has with facts that only the other has."""
        major, minor = (self._attributes[entity] for entity in self._ids)
        exclusive = [
            {key: weight for key, weight in a.items() if key not in b} for a, b in ((major, minor), (minor, major))
        ]
        peers, cases = self._extractor.neighborhoods.find_peers(np.sort(self._ids), jobs=1), []
        for peer in sorted(set(peers.ids.ravel().tolist()) - {NO_ROW, *self._ids}):
            attributes = self._list_attributes(peer)
            matches = [[key for key in side if key in attributes] for side in exclusive]
            cases.append((min(sum(map(attributes.__getitem__, keys)) for keys in matches), peer, matches))
        if cases and max(cases)[0] > 0:
            _, peer, matches = max(cases)
            edges = [
                (source, *keys[0]) for entity, keys in zip(self._ids, matches, strict=True) for source in (peer, entity)
            ]
            titles = self._titles.values()
            counts = " and ".join(
                f"{len(keys):,} with only {title}" for keys, title in zip(matches, titles, strict=True)
            )
            text = (
                f"{self._graph.entities.get_label(peer)} shares facts with both, {counts}: {self._format(edges[::2])}"
            )
            yield self._build("common_peer", text, edges, entity=self._graph.entities.names[peer])

    def _find_shared_synonyms(self, index: AttributeIndex) -> Iterator[Evidence]:
        if names := index.list_shared_synonyms(*self._ids):
            listed = names[:_MAX_CITED_FACTS]
            text = f"they share {len(names):,} name(s) or synonym(s): {', '.join(map(repr, listed))}"
            yield Evidence("shared_synonyms", text, {"names": listed, "count": len(names)})

    def _find_shared_values(self, index: AttributeIndex) -> Iterator[Evidence]:
        if shared := index.list_shared_values(*self._ids):
            listed, get_label = shared[:_MAX_CITED_FACTS], self._graph.attributes.get_label
            parts = (f"{get_label(key)} {values[0]!r} ({count:,} entities have it)" for key, values, count in listed)
            cited = [
                (entity, key, value)
                for key, values, _ in listed
                for entity, value in zip(self._ids, values, strict=True)
            ]
            text = f"they share {len(shared):,} value(s): {'; '.join(parts)}"
            yield self._cite_values("shared_values", text, cited, count=len(shared))

    def _compare_descriptions(self, index: AttributeIndex) -> Iterator[Evidence]:
        similarity = float(index.compare_descriptions(*np.array(self._ids)[:, None])[0][0])
        if similarity >= _MIN_DESCRIPTION_SIMILARITY:
            words = index.list_shared_words(*self._ids)[:_MAX_CITED_WORDS]
            text = f"their descriptions are {similarity:.0%} similar, and share the words {', '.join(words)}"
            yield Evidence("description", text, {"words": words, "similarity": similarity})

    def _cite_values(self, kind: str, text: str, values: Sequence[Value], **details: Any) -> Evidence:
        entities, attributes = self._graph.entities.names, self._graph.attributes.names
        cited = [(entities[entity], attributes[attribute], value) for entity, attribute, value in values]
        return Evidence(kind, text, {"values": cited, **details})

    def _list_attributes(self, entity: int) -> dict[tuple[int, int], float]:
        """Return the weight of each (edge type, target) of `entity`, from the rarest."""
        edges, index = self._graph.edges, self._statistics.attributes
        rows = np.arange(*edges.offsets[entity : entity + 2])
        weights = index.key_weights[index.row_keys[rows]]
        rows, weights = rows[order := np.argsort(-weights, kind="stable")], weights[order]
        keys = zip(edges.edge_types[rows].tolist(), edges.targets[rows].tolist(), strict=True)
        return dict(zip(keys, weights.tolist(), strict=True))

    def _find_role_edge(self, entity: int, role: int) -> Edge:
        edge_type, target = self._statistics.role_edges[role].tolist()
        return next(
            (entity, *key) for key in self._attributes[entity] if key[0] == edge_type and target in (-1, key[1])
        )

    def _format_role(self, role: int) -> str:
        edge_type, target = self._statistics.role_edges[role].tolist()
        name = "?" if target < 0 else self._graph.entities.get_label(target)
        return f"{_format_arrow(self._graph, edge_type)} {name}"

    def _format(self, edges: Sequence[Edge]) -> str:
        def get_title(entity: int) -> str:
            return self._titles.get(entity) or self._graph.entities.get_label(entity)

        return "; ".join(
            f"{get_title(a)} {_format_arrow(self._graph, edge_type)} {get_title(b)}" for a, edge_type, b in edges
        )

    def _build(self, kind: str, text: str, edges: Sequence[Edge], **details: Any) -> Evidence:
        return Evidence(kind, text, {"facts": [self._graph.decode_edge(*edge) for edge in edges], **details})


def _format_arrow(graph: Graph, edge_type: int) -> str:
    name = graph.relations.get_label(edge_type // 2)
    return f"-{name}-" if graph.symmetric[edge_type // 2] else f"<-{name}-" if edge_type % 2 else f"-{name}->"
