"""The feature extractor, which combines path rules, rules with constants, embeddings, counts and attributes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from abduce.graph.completer.attributes.features import ALL_FEATURES
from abduce.graph.completer.attributes.model import AttributeModel
from abduce.graph.completer.features import candidates as kernels
from abduce.graph.completer.features.candidates import (
    FEATURES,
    QUERY_FEATURES,
    STRUCTURE_FEATURES,
    Candidates,
    Workspace,
)
from abduce.graph.completer.features.constant_rules import ConstantCounts
from abduce.graph.completer.features.cooccurrence import Cooccurrence
from abduce.graph.completer.features.embedding_features import add_embedding_features
from abduce.graph.completer.features.propagation import Propagation
from abduce.graph.data.store import Edges, Floats, Graph, Ids
from abduce.graph.embeddings.complex import ComplexEmbeddings, conjugate, multiply_complex
from abduce.graph.paths.path_rules import PathRules
from abduce.graph.paths.rule_trie import RuleTrie

Requested = tuple[NDArray[np.int64], Ids]  # ascending query indices, and a target for each

_COOCCURRENCE_KEYS = ("kinds.offsets", "kinds.hints", "kinds.chances", "kinds.figures")
_EMBEDDING_KEYS = ("vectors.entities", "vectors.steps")
_PROPAGATION_KEY = "features.propagation"
_DISCONNECTED_PENALTY = np.float32(10)
_MAX_BATCH_SCORES = 1 << 21
_MAX_RELATION_CANDIDATES = 16


@dataclass(frozen=True, eq=False)
class FeatureExtractor:
    rules: PathRules
    cooccurrence: Cooccurrence
    embeddings: ComplexEmbeddings  # zero for an entity or relation that was added after training
    has_propagation: bool = False  # false before format version 4, and for a model of path rules only
    attributes: AttributeModel | None = None

    @property
    def graph(self) -> Graph:
        return self.rules.graph

    @property
    def feature_count(self) -> int:
        return len(ALL_FEATURES if self.attributes else STRUCTURE_FEATURES if self.has_propagation else FEATURES)

    @property
    def batch_size(self) -> int:
        return max(8, min(128, _MAX_BATCH_SCORES // len(self.graph.entities)))

    def with_graph(self, graph: Graph) -> Self:
        attributes = self.attributes and self.attributes.with_graph(graph)
        return replace(
            self, rules=self.rules.with_graph(graph), embeddings=self.embeddings.pad(graph), attributes=attributes
        )

    def with_rules(self, rules: PathRules) -> Self:
        """Return the extractor of the graph of `rules`, which may have new relations."""
        return replace(self.with_graph(rules.graph), rules=rules, cooccurrence=Cooccurrence.from_graph(rules.graph))

    def without_embeddings(self) -> Self:
        return replace(self, embeddings=ComplexEmbeddings.create_zeros(self.graph))

    def allocate_workspace(self) -> Workspace:
        count = len(self.graph.entities)
        masks = np.zeros(count, np.bool_), np.zeros(count, np.int32), np.empty(count + 1, np.float32)
        buffers = np.empty(kernels.MAX_PER_GENERATOR, np.int32), np.zeros(self.graph.edge_type_count, np.float32)
        counts = ConstantCounts.allocate(self.graph), Propagation.allocate(count)
        return Workspace(*self.rules.allocate_workspace(), *counts, *masks, *buffers)

    def compute_priors(self, sources: Ids, edge_types: Ids) -> Floats:
        """Return [queries, entities]: ComplEx scores or, for a query without an embedding, popularity scores."""
        priors = self.embeddings.score_entities(sources, edge_types)
        entities, relations = self.embeddings
        for row in np.flatnonzero(~(entities[sources].any(axis=1) & relations[edge_types].any(axis=1))):
            targets, degrees = self.graph.adjacency.get_sources(self.graph.inverse[edge_types[row]])
            priors[row] = self._degree_prior
            priors[row, targets] += np.log1p(degrees)
            if self.has_propagation and self.graph.degrees[sources[row]] > 1:
                priors[row] -= _DISCONNECTED_PENALTY * (self._components != self._components[sources[row]])
        return priors

    def gather_candidates(
        self,
        sources: Ids,
        edge_types: Ids,
        requested: Requested | None = None,
        priors: Floats | None = None,
    ) -> Candidates:
        """Return the features of the generated candidates, and of the `requested` ones."""
        graph, (entities, relations) = self.graph, self.embeddings
        sources, edge_types = np.ascontiguousarray(sources, np.int32), np.ascontiguousarray(edge_types, np.int32)
        queries, targets = requested or (np.empty(0, np.int64), np.empty(0, np.int32))
        priors = self.compute_priors(sources, edge_types) if priors is None else priors
        rows, answers = graph.get_targets(sources, edge_types)
        counts = np.bincount(rows, minlength=len(sources))
        means = (np.bincount(rows, priors[rows, answers], len(sources)) / np.maximum(counts, 1)).astype(np.float32)
        extra_counts, max_rows = kernels.compute_candidate_limits(counts)
        proposals = np.empty((len(sources), 0), np.int32)
        if self.attributes:
            proposals, projections = self.attributes.propose_candidates(sources, edge_types)
        size = max_rows + proposals.size + len(targets)
        out = Candidates(
            *(np.zeros(len(sources) + 1, np.int64), np.empty(len(sources), np.int32), np.empty(size, np.int32)),
            *(np.empty((size, self.feature_count), np.float32), np.empty(len(targets), np.int64)),
            np.empty((size, 2, 3), np.int32),
        )
        requested = np.searchsorted(queries, np.arange(len(sources) + 1)), np.ascontiguousarray(targets, np.int32)
        workspace = self.allocate_workspace()
        kernels.fill_candidates(
            *self._tables, sources, edge_types, priors, extra_counts, proposals, *requested, workspace, out
        )
        directions = relations[edge_types], conjugate(relations[graph.inverse[edge_types]])
        vectors = multiply_complex(entities[sources], np.stack(directions))
        add_embedding_features(graph.edges, sources, edge_types, vectors, means, *self._units, workspace.buffer, out)
        out = out._replace(targets=out.targets[: out.starts[-1]], features=out.features[: out.starts[-1]])
        if self.attributes:
            self.attributes.add_features(sources, edge_types, projections, out)
        return out

    def map_edges(
        self, sources: Ids, edge_types: Ids, targets: Ids, compute: Callable[[Ids, Ids, Requested], Floats]
    ) -> Floats:
        """Return a row for each edge, from `compute(sources, edge types, requested)` on batches of distinct queries."""
        type_count = self.graph.edge_type_count
        keys, queries = np.unique(sources.astype(np.int64) * type_count + edge_types, return_inverse=True)
        order, parts = np.argsort(queries, kind="stable"), []
        firsts = np.arange(0, max(len(keys), 1) + self.batch_size, self.batch_size)
        bounds = np.searchsorted(queries[order], firsts)
        for first, start, stop in zip(firsts, bounds, bounds[1:], strict=False):
            rows, batch = order[start:stop], np.divmod(keys[first : first + self.batch_size], type_count)
            parts.append(compute(*batch, (queries[rows] - first, targets[rows])))
        return np.concatenate(parts)[np.argsort(order)]

    def extract_fact_features(self, facts: Ids) -> Floats:
        """Return [facts, 2 * FEATURES]: the features of each fact as the answer to its tail query and head query."""

        def extract_features(sources: Ids, edge_types: Ids, requested: Requested) -> Floats:
            candidates = self.gather_candidates(sources, edge_types, requested)
            return candidates.features[candidates.requested_rows, : len(FEATURES)]

        return np.hstack(np.split(self.map_edges(*self.graph.get_bidirectional_queries(facts), extract_features), 2))

    def extract_query_features(self, sources: Ids, edge_types: Ids) -> Floats:
        """Return [queries, QUERY_FEATURES] and, with attributes, the fraction of neighbors that have the edge type."""
        rows, workspace = np.empty((len(sources), len(QUERY_FEATURES)), np.float32), self.allocate_workspace()
        order = np.argsort(edge_types, kind="stable")
        for indices in np.split(order, np.flatnonzero(np.diff(edge_types[order])) + 1) if len(order) else ():
            part, batch = np.empty((len(indices), len(QUERY_FEATURES)), np.float32), sources[indices].astype(np.int32)
            kernels.fill_query_features(*self._tables, batch, int(edge_types[indices[0]]), workspace, part)
            rows[indices] = part
        return (
            np.column_stack([rows, self.attributes.estimate_coverages(sources, edge_types)])
            if self.attributes
            else rows
        )

    def extract_relation_features(self, heads: Ids, tails: Ids) -> tuple[Floats, NDArray[np.intp], Floats]:
        """Return the priors [pairs, relations], the best unstored relations [pairs, k], and their features."""
        graph, forward = self.graph, np.arange(0, self.graph.edge_type_count, 2)
        backward, score = graph.inverse[forward], self.embeddings.score_edge_types
        rules = self.rules.compute_pair_confidences(heads, tails).reshape(len(heads), -1, 4)
        scores = [score(heads, tails)[:, forward], score(tails, heads)[:, backward]]
        out_degrees = [self._get_out_degrees(heads)[:, forward], self._get_out_degrees(tails)[:, backward]]
        best, total, statistics = rules[..., ::2].max(axis=2), scores[0] + scores[1], self.cooccurrence.statistics
        role_counts = sum(np.minimum(degrees, 1) for degrees in out_degrees)
        priors = 8 * best + 0.5 * total + role_counts + 0.1 * np.log1p(statistics[forward, 0])
        is_known = graph.has_edge(heads[:, None], forward, tails[:, None])
        relations = np.argsort(np.where(is_known, np.inf, -priors), axis=1, kind="stable")[:, :_MAX_RELATION_CANDIDATES]
        columns = [priors, best, total, *scores, *out_degrees, *rules.transpose(2, 0, 1)]
        features = np.stack([np.take_along_axis(column, relations, 1) for column in columns], axis=2)
        degrees = graph.degrees[np.column_stack([heads, tails])][:, None].repeat(relations.shape[1], 1)
        parts = [features, features - features.max(axis=1, keepdims=True), statistics[2 * relations], degrees]
        return priors, relations, np.concatenate(parts, axis=2, dtype=np.float32)

    def to_arrays(self) -> dict[str, np.ndarray]:
        keys, arrays = _COOCCURRENCE_KEYS + _EMBEDDING_KEYS, (*self.cooccurrence, *self.embeddings)
        optional = {_PROPAGATION_KEY: np.array(True)} if self.has_propagation else {}
        optional |= self.attributes.to_arrays() if self.attributes else {}
        return self.rules.to_arrays() | dict(zip(keys, arrays, strict=True)) | optional

    @classmethod
    def from_arrays(cls, rules: PathRules, arrays: Mapping[str, np.ndarray]) -> Self:
        cooccurrence = Cooccurrence(*(arrays[key] for key in _COOCCURRENCE_KEYS))
        embeddings = ComplexEmbeddings(*(arrays[key] for key in _EMBEDDING_KEYS))
        attributes = AttributeModel.from_arrays(rules.graph, arrays)
        return cls(rules, cooccurrence, embeddings, _PROPAGATION_KEY in arrays, attributes)

    def _get_out_degrees(self, entities: Ids) -> Floats:
        """Return [entities, edge types]."""
        edges, degrees = self.graph.edges, np.zeros((len(entities), self.graph.edge_type_count), np.float32)
        for row, entity in zip(degrees, entities, strict=True):
            first, last = edges.list_offsets[entity : entity + 2]
            row[edges.list_types[first:last]] = np.diff(edges.list_starts[first : last + 1])
        return degrees

    @property
    def _tables(self) -> tuple[Edges, RuleTrie, Cooccurrence]:
        return self.graph.edges, self.rules.trie, self.cooccurrence

    @cached_property
    def _units(self) -> tuple[Floats, Floats]:
        """The normalized entity embeddings, and their norms."""
        norms = np.linalg.norm(self.embeddings.entities, axis=1)
        return self.embeddings.entities / np.maximum(norms, np.float32(1e-12))[:, None], norms

    @cached_property
    def _components(self) -> Ids:
        """[entities] the connected component of each."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import connected_components

        edges, count = self.graph.edges, len(self.graph.entities)
        return connected_components(
            csr_array((np.ones(len(edges.targets), np.bool_), edges.targets, edges.offsets), (count, count), copy=True),
            directed=False,
        )[1]

    @cached_property
    def _degree_prior(self) -> Floats:
        return (0.1 * np.log1p(self.graph.degrees)).astype(np.float32)
