"""What the completer learns from attributes, for one graph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from abduce.core.progress import log_info
from abduce.graph.completer.attributes import features as kernels
from abduce.graph.completer.attributes.comparisons import Comparisons, ValueTable
from abduce.graph.completer.attributes.documents import build_documents
from abduce.graph.completer.attributes.encoder import choose_encoder, reload_encoder
from abduce.graph.completer.attributes.lexical_features import estimate_cue_rates
from abduce.graph.completer.attributes.lexicon import Lexicon
from abduce.graph.completer.attributes.projection import Projection, train_projection
from abduce.graph.completer.attributes.vectors import EntityVectors, encode_texts
from abduce.graph.completer.features.candidates import Candidates
from abduce.graph.data.attributes import Attributes, Kind
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.method import GraphTrainingContext

_PARTS: dict[str, Any] = {"lexicon": Lexicon, "projection": Projection, "comparisons": Comparisons}
_CUE_KEY = "attributes.cue_rates"
_PRIOR_DIMENSION = 192  # Candidates are proposed by the first principal components, and scored by all.


@dataclass(frozen=True, eq=False)
class AttributeModel:
    graph: Graph
    vectors: EntityVectors
    cue_rates: Floats
    lexicon: Lexicon
    projection: Projection
    comparisons: Comparisons

    @classmethod
    def create(cls, graph: Graph, encoder_name: str, context: GraphTrainingContext) -> Self:
        """Encode the entities of `graph`. The projection is untrained."""
        documents, has_text = build_documents(graph), len(graph.attributes.find_rows(Kind.NAME, Kind.TEXT)) > 0
        lexicon, encoder = Lexicon.from_documents(documents), choose_encoder(encoder_name) if has_text else None
        options = {"jobs": context.jobs, "device": context.options.device}
        text_vectors = encode_texts(encoder, documents, lexicon, np.arange(len(documents)), **options)
        del documents
        vectors = EntityVectors.fit(graph, text_vectors, encoder.identity if encoder else None, context.seed)
        if has_text:
            context.metrics["text_features"] = (
                "lexical only" if encoder is None else f"lexical, {encoder.identity.name}"
            )
        projection = Projection.create(vectors.halves.shape[1], graph.edge_type_count, context.seed)
        return cls(
            graph,
            vectors,
            estimate_cue_rates(graph, lexicon),
            lexicon,
            projection,
            Comparisons.fit(graph, context.seed),
        )

    def fit(self, graph: Graph, sample_count: float, context: GraphTrainingContext, scale: float = 1) -> Self:
        """Return the model trained on the facts of `graph`, which has the same attributes. See `train_projection`."""
        projection = train_projection(self.projection, graph, self.vectors, sample_count, context, scale)
        learned = {
            "cue_rates": estimate_cue_rates(graph, self.lexicon),
            "comparisons": Comparisons.fit(graph, context.seed),
        }
        return replace(self, graph=graph, projection=projection, **learned)  # type: ignore[arg-type]

    def with_graph(self, graph: Graph) -> Self:
        """Return the model of a revision of its graph, with the new and changed entities encoded."""
        model, added_types = replace(self, graph=graph), graph.edge_type_count - len(self.cue_rates)
        if added_types:
            cue_rates = np.pad(self.cue_rates, [(0, added_types), *[(0, 0)] * 3])
            model = replace(model, cue_rates=cue_rates, projection=self.projection.pad(graph.edge_type_count))
        if graph.attributes is self.graph.attributes and len(graph.entities) == len(self.graph.entities):
            return model
        changed = _find_changed_entities(self.graph.attributes, graph.attributes)
        entities = np.union1d(changed, np.arange(len(self.graph.entities), len(graph.entities)))
        documents, identity = build_documents(graph), self.vectors.encoder
        lexicon, text_vectors = Lexicon.from_documents(documents), None
        needs_encoder = identity is not None and any(documents[entity].sentence for entity in entities)
        if (encoder := reload_encoder(identity) if identity and needs_encoder else None) or identity is None:
            text_vectors = encode_texts(encoder, documents, lexicon, entities)
        if len(changed):
            log_info(f"{len(changed):,} entities have new attributes.")
        return replace(model, lexicon=lexicon, vectors=self.vectors.revise(graph, entities, text_vectors))

    def without_vectors(self) -> Self:
        """Return the model in which only words and values count, as they do if the encoder is unavailable."""
        return replace(
            self,
            vectors=replace(
                self.vectors,
                halves=np.zeros((len(self.graph.entities), 0), np.float16),
                neighbors=np.full_like(self.vectors.neighbors, -1),
            ),
        )

    @cached_property
    def value_table(self) -> ValueTable:
        return ValueTable.from_graph(self.graph, self.comparisons.attributes)

    def propose_candidates(self, sources: Ids, edge_types: Ids) -> tuple[Ids, Floats]:
        """Return [queries, MAX_PROPOSALS] candidates padded with -1, and the queries' vectors for `add_features`."""
        units, tables = self.vectors.units, self._tables
        queries = np.zeros((len(sources), 2, units.shape[1]), np.float32)
        if units.size:
            # In float64, a query's vectors do not depend on the batch in which they are computed.
            vectors, projection = units[sources].astype(np.float64), self._wide_projection
            queries[:, 0] = projection.project_sources(vectors, edge_types)
            queries[:, 1] = projection.project_targets(vectors, self.graph.inverse[edge_types])
        priors = queries[..., :_PRIOR_DIMENSION].mean(axis=1) @ units[:, :_PRIOR_DIMENSION].T
        proposals = np.full((len(sources), kernels.MAX_PROPOSALS), -1, np.int32)
        buffers = kernels.Buffers.allocate(tables)
        kernels.propose_candidates(self.graph.edges, tables, sources, edge_types, priors, buffers, proposals)
        return proposals, queries

    def add_features(self, sources: Ids, edge_types: Ids, queries: Floats, out: Candidates) -> None:
        buffers, rows = kernels.Buffers.allocate(self._tables), out.queries
        out.features[:, kernels.SCORE :] = 0
        kernels.add_attribute_features(self.graph.edges, self._tables, sources, edge_types, queries, buffers, out)
        out.features[:, kernels.VALUES :] = self.extract_value_features(sources[rows], edge_types[rows], out.targets)

    def extract_value_features(self, sources: Ids, edge_types: Ids, targets: Ids) -> Floats:
        """Return [edges, VALUE_FEATURES]."""
        return self.comparisons.extract_features(self.graph, self.value_table, sources, edge_types, targets)

    def estimate_coverages(self, sources: Ids, edge_types: Ids) -> Floats:
        """Return the fraction of each source's neighbors that have its edge type."""
        coverages, columns = np.empty(len(sources), np.float32), (sources.astype(np.int64), edge_types.astype(np.int64))
        kernels.fill_coverages(self.graph.edges, self.vectors.neighbors, *columns, coverages)
        return coverages

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            f"attributes.{part}.{name}": array
            for part in _PARTS
            for name, array in getattr(self, part)._asdict().items()
        }
        return arrays | self.vectors.to_arrays() | {_CUE_KEY: self.cue_rates}

    @classmethod
    def from_arrays(cls, graph: Graph, arrays: Mapping[str, np.ndarray]) -> Self | None:
        if _CUE_KEY not in arrays:
            return None
        parts = {
            part: kind(*(arrays[f"attributes.{part}.{name}"] for name in kind._fields)) for part, kind in _PARTS.items()
        }
        return cls(graph, EntityVectors.from_arrays(arrays), arrays[_CUE_KEY], **parts)

    @property
    def _tables(self) -> kernels.Tables:
        return kernels.Tables(self.vectors.units, self.vectors.neighbors, self.lexicon, self.cue_rates)

    @cached_property
    def _wide_projection(self) -> Projection:
        return Projection(*(array.astype(np.float64) for array in self.projection))


def _find_changed_entities(old: Attributes, new: Attributes) -> Ids:
    rows = [
        set(zip(store.entities.tolist(), store.attributes.tolist(), store.values, strict=True)) for store in (old, new)
    ]
    return np.unique(np.array([row[0] for row in rows[0] ^ rows[1]], np.int64))
