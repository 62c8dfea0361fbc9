"""The triple store: facts as integer ids, with an adjacency index for both directions.

An *edge type* is a directed relation: 2r follows relation r from head to tail, and 2r + 1 from tail to head. A
symmetric relation uses only 2r, in both directions. An entity query is thus a pair (source, edge type).
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from abduce.core.errors import InputError
from abduce.graph.data.attributes import Attributes
from abduce.graph.data.declarations import Declarations
from abduce.graph.data.vocabulary import UNSEEN, Vocabulary
from abduce.graph.results import Fact

if TYPE_CHECKING:
    import polars as pl

Ids = np.ndarray  # int32
Floats = np.ndarray  # float32
Mask = np.ndarray  # bool


class Edges(NamedTuple):
    """Every fact as two edges, sorted by (source, edge type, target), in the form that kernels take.

    An *adjacency list* is all the edges of one source and one edge type.
    """

    offsets: NDArray[np.int64]  # [entities + 1] the edges of entity e are offsets[e]:offsets[e + 1]
    edge_types: Ids  # [edges]
    targets: Ids  # [edges]
    inverse: Ids  # [edge types] the inverse of each
    list_offsets: NDArray[np.int64]  # [entities + 1] entity e has the lists list_offsets[e]:list_offsets[e + 1]
    list_types: Ids  # [lists] the edge type of each
    list_starts: NDArray[np.int64]  # [lists + 1] list i has the edges list_starts[i]:list_starts[i + 1]
    type_bits: NDArray[np.uint64]  # [entities] bit `edge_type % 64` is set for each outgoing edge type


class AdjacencyIndex(NamedTuple):
    """The adjacency lists, sorted by (edge type, source)."""

    offsets: NDArray[np.int64]  # [edge types + 1]
    sources: Ids  # [lists]
    out_degrees: Ids  # [lists]

    def get_sources(self, edge_type: int) -> tuple[Ids, Ids]:
        """Return the sources of `edge_type` and their out-degrees."""
        span = slice(self.offsets[edge_type], self.offsets[edge_type + 1])
        return self.sources[span], self.out_degrees[span]


@dataclass(frozen=True, eq=False)
class Graph:
    """A set of facts. Ids follow the sorted names, so they do not depend on the order of the input rows."""

    entities: Vocabulary
    relations: Vocabulary
    facts: Ids  # [facts, 3] head, relation, tail; sorted and distinct
    symmetric: Mask  # [relations]
    declarations: Declarations = field(default_factory=Declarations)
    attributes: Attributes = field(default_factory=Attributes)

    @classmethod
    def from_frame(
        cls,
        frame: pl.DataFrame,
        *,
        labels: Mapping[str, str] | None = None,
        symmetric: Iterable[str] = (),
        other_entities: Sequence[str] = (),
    ) -> Graph:
        """Build a graph from a frame whose three text columns are head, relation and tail.

        `other_entities` are entities even if they are in no fact.
        """
        import polars as pl

        if frame.is_empty():
            raise InputError("the graph has no facts", remedy="Give one fact a row: head, relation, tail.")
        heads, relation_column, tails = frame.get_columns()
        entity_names = (
            pl.concat([heads.unique(), tails.unique(), pl.Series(other_entities, dtype=pl.String)]).unique().sort()
        )
        relation_names = relation_column.unique().sort()
        columns = [
            column.cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32)
            for column, names in ((heads, entity_names), (relation_column, relation_names), (tails, entity_names))
        ]
        entities = _build_vocabulary("entity", entity_names.to_list(), labels or {})
        relations = _build_vocabulary("relation", relation_names.to_list(), labels or {})
        is_symmetric = np.zeros(len(relations), np.bool_)
        is_symmetric[relations.find_all(symmetric)] = True
        return cls(entities, relations, np.empty((0, 3), np.int32), is_symmetric).with_facts(np.column_stack(columns))

    def with_facts(self, facts: Ids) -> Graph:
        """Return a graph with the same vocabularies and only `facts`."""
        heads, relations, tails = np.asarray(facts).reshape(-1, 3).T
        keys = np.sort(self._pack(heads, 2 * relations, tails))
        heads, edge_types, tails = self._unpack(keys[np.diff(keys, prepend=-1) != 0])
        return replace(self, facts=np.column_stack([heads, edge_types // 2, tails]))

    def encode(self, frame: pl.DataFrame) -> Ids:
        """Return the [rows, 3] ids of a frame of facts, with UNSEEN for unknown names."""
        columns = zip((self.entities, self.relations, self.entities), frame.get_columns(), strict=True)
        return np.column_stack([vocabulary.get_ids(column.to_list()) for vocabulary, column in columns])

    def encode_known(self, facts: Iterable[Fact]) -> Ids:
        """Return the [rows, 3] ids of those `facts` whose three names are known."""
        columns = zip(
            (self.entities, self.relations, self.entities), list(zip(*facts, strict=True)) or [()] * 3, strict=True
        )
        ids = np.column_stack([vocabulary.get_ids(column) for vocabulary, column in columns])
        return ids[(ids != UNSEEN).all(axis=1)]

    def decode(self, head: int, relation: int, tail: int) -> Fact:
        return self.entities.names[head], self.relations.names[relation], self.entities.names[tail]

    def get_labels(self, head: int, relation: int, tail: int) -> Fact | None:
        """Return the labels of a fact, or None if they equal its names."""
        labels = self.entities.get_label(head), self.relations.get_label(relation), self.entities.get_label(tail)
        return None if labels == self.decode(head, relation, tail) else labels

    @property
    def edge_type_count(self) -> int:
        return 2 * len(self.relations)

    @cached_property
    def relation_sizes(self) -> NDArray[np.int64]:
        return np.bincount(self.facts[:, 1], minlength=len(self.relations))

    @cached_property
    def degrees(self) -> NDArray[np.int64]:
        return np.diff(self.edges.offsets)

    @property
    def edge_sources(self) -> Ids:
        return np.arange(len(self.entities), dtype=np.int32).repeat(self.degrees)

    @property
    def list_sources(self) -> Ids:
        return np.arange(len(self.entities), dtype=np.int32).repeat(np.diff(self.edges.list_offsets))

    @cached_property
    def inverse(self) -> Ids:
        """[edge types] the inverse of each."""
        edge_types = np.arange(self.edge_type_count, dtype=np.int32)
        return np.where(self.symmetric.repeat(2), edge_types, edge_types ^ 1)

    @cached_property
    def edges(self) -> Edges:
        sources, edge_types, targets = self._unpack(self._edge_keys)
        firsts = np.flatnonzero(np.diff(sources, prepend=-1) | np.diff(edge_types, prepend=-1))
        list_offsets = np.searchsorted(sources[firsts], np.arange(len(self.entities) + 1, dtype=np.int32))
        starts, list_types = np.append(firsts, len(edge_types)), edge_types[firsts]
        bits = np.zeros(len(self.entities), np.uint64)
        np.bitwise_or.at(bits, sources[firsts], np.uint64(1) << (list_types % 64).astype(np.uint64))
        return Edges(starts[list_offsets], edge_types, targets, self.inverse, list_offsets, list_types, starts, bits)

    @cached_property
    def adjacency(self) -> AdjacencyIndex:
        edges, sources = self.edges, self.list_sources
        order = np.argsort(edges.list_types.astype(np.min_scalar_type(self.edge_type_count)), kind="stable")
        offsets = np.searchsorted(edges.list_types[order], np.arange(self.edge_type_count + 1, dtype=np.int32))
        return AdjacencyIndex(offsets, sources[order], np.diff(edges.list_starts).astype(np.int32)[order])

    def get_bidirectional_queries(self, facts: Ids) -> tuple[Ids, Ids, Ids]:
        """Return (sources, edge types, targets): the tail query of every fact, then the head query of every fact."""
        heads, relations, tails = facts.T
        edge_types = np.concatenate([2 * relations, self.inverse[2 * relations]])
        return np.concatenate([heads, tails]), edge_types, np.concatenate([tails, heads])

    def has_edge(self, sources: ArrayLike, edge_types: ArrayLike, targets: ArrayLike) -> Mask:
        keys = self._pack(sources, edge_types, targets)
        return np.searchsorted(self._edge_keys, keys, "right") > np.searchsorted(self._edge_keys, keys)

    def has_facts(self, facts: Ids) -> Mask:
        return self.has_edge(facts[:, 0], 2 * facts[:, 1], facts[:, 2])

    def to_edges(self, facts: Ids, edge_types: Ids) -> tuple[Ids, Ids, Ids]:
        """Return (sources, edge types, targets): each fact in the direction of its entry in `edge_types`."""
        sources, targets = np.where(edge_types % 2, facts[:, ::-2].T, facts[:, ::2].T)
        return sources, edge_types, targets

    def to_facts(self, sources: Ids, edge_types: Ids, targets: Ids) -> Ids:
        """Invert `to_edges`."""
        facts = np.column_stack([sources, edge_types // 2, targets]).astype(np.int32)
        return np.where(edge_types[:, None] % 2, facts[:, ::-1], facts)

    def find_edge_ranges(self, sources: Ids, edge_types: Ids) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Return the index of the first edge of each query, and the number of its edges."""
        starts = np.searchsorted(self._edge_keys, self._pack(sources, edge_types, 0))
        return starts, np.searchsorted(self._edge_keys, self._pack(sources, edge_types + 1, 0)) - starts

    def count_targets(self, sources: Ids, edge_types: Ids) -> NDArray[np.int64]:
        return self.find_edge_ranges(sources, edge_types)[1]

    def count_sources(self, edge_types: Ids, min_degrees: Ids) -> NDArray[np.int64]:
        """Return the number of sources that have each edge type, with at least so many targets."""
        firsts = np.searchsorted(self._degree_keys, edge_types.astype(np.int64) << 32 | min_degrees)
        return self.adjacency.offsets[edge_types + 1] - firsts

    def get_targets(self, sources: Ids, edge_types: Ids) -> tuple[NDArray[np.int64], Ids]:
        """Return the stored answers of a batch of queries as (rows, targets), which index a score matrix."""
        starts, counts = self.find_edge_ranges(sources, edge_types)
        rows = np.repeat(np.arange(len(sources)), counts)
        return rows, self.edges.targets[np.arange(len(rows)) + (starts - counts.cumsum() + counts)[rows]]

    def decode_edge(self, source: int, edge_type: int, target: int) -> Fact:
        """Return the fact of an edge, in the direction in which it is stored."""
        relation = edge_type // 2
        if self.symmetric[relation]:
            first, last = np.searchsorted(self.facts[:, 0], np.array([source, source + 1], np.int32))
            is_forward = (self.facts[first:last, 1:] == (relation, target)).all(axis=1).any()
        else:
            is_forward = edge_type % 2 == 0
        return self.decode(source, relation, target) if is_forward else self.decode(target, relation, source)

    def without_facts(self, facts: Ids) -> Graph:
        """Return the graph without `facts`. A symmetric fact is removed in both directions."""
        keys = self._pack(self.facts[:, 0], 2 * self.facts[:, 1], self.facts[:, 2])
        return replace(self, facts=self.facts[~np.isin(keys, self._pack_facts(facts))])

    def get_distinct_facts(self) -> Ids:
        """Return the facts, with one copy of a symmetric fact that is stored in both directions."""
        heads, relations, tails = self.facts.T
        if not self.symmetric.any():
            return self.facts
        has_reverse = np.isin(self._pack(tails, 2 * relations, heads), self._pack(heads, 2 * relations, tails))
        return self.facts[~(self.symmetric[relations] & has_reverse & (heads > tails))]

    def to_arrays(self) -> dict[str, np.ndarray]:
        names = [[list(vocabulary.names), dict(vocabulary.labels)] for vocabulary in (self.entities, self.relations)]
        text = np.frombuffer(json.dumps(names).encode(), np.uint8)
        arrays = {"graph.facts": self.facts, "graph.symmetric": self.symmetric, "graph.names": text}
        return arrays | self.declarations.to_arrays() | self.attributes.to_arrays()

    def to_bytes(self) -> bytes:
        return b"".join(array.tobytes() for array in self.to_arrays().values())

    def compare_facts(self, revised: Graph) -> tuple[Ids, Ids]:
        """Return the facts that `revised`, which keeps the ids of this graph, adds and removes."""
        return revised.without_facts(self.facts).facts, revised.with_facts(self.facts).without_facts(
            revised.facts
        ).facts

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Graph:
        entities, relations = json.loads(arrays["graph.names"].tobytes())
        vocabularies = Vocabulary("entity", *entities), Vocabulary("relation", *relations)
        details = Declarations.from_arrays(arrays), Attributes.from_arrays(arrays)
        return cls(*vocabularies, arrays["graph.facts"], arrays["graph.symmetric"], *details)

    @cached_property
    def _degree_keys(self) -> NDArray[np.int64]:
        """One sorted integer per adjacency list, which sorts like (edge type, out-degree)."""
        return np.sort(self.edges.list_types.astype(np.int64) << 32 | np.diff(self.edges.list_starts))

    @cached_property
    def _edge_keys(self) -> NDArray[np.int64]:
        keys = np.sort(self._pack_facts(self.facts))
        return keys[np.diff(keys, prepend=-1) != 0]

    def _pack_facts(self, facts: Ids) -> NDArray[np.int64]:
        return self._pack(*self.get_bidirectional_queries(facts))

    def _pack(self, sources: ArrayLike, edge_types: ArrayLike, targets: ArrayLike) -> NDArray[np.int64]:
        """Return one integer per edge, which sorts like (source, edge type, target)."""
        queries = np.asarray(sources, np.int64) * self.edge_type_count + np.asarray(edge_types)
        return queries * len(self.entities) + targets

    def _unpack(self, keys: NDArray[np.int64]) -> tuple[Ids, Ids, Ids]:
        queries, targets = np.divmod(keys, len(self.entities))
        sources, edge_types = np.divmod(queries, self.edge_type_count)
        return sources.astype(np.int32), edge_types.astype(np.int32), targets.astype(np.int32)


def _build_vocabulary(kind: str, names: list[str], labels: Mapping[str, str]) -> Vocabulary:
    return Vocabulary(kind, names, {name: labels[name] for name in names if name in labels})
