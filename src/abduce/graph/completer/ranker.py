"""The completer's ranker: a feature extractor, a scorer, and trees that predict queries with a held-out answer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from abduce.core.metrics import sigmoid
from abduce.core.models.reranker import Reranker
from abduce.graph.completer.features.candidates import Candidates
from abduce.graph.completer.features.extractor import FeatureExtractor, Requested
from abduce.graph.completer.probabilities.estimators import Proposals
from abduce.graph.completer.scorers import CandidateScorer
from abduce.graph.data.store import Floats, Graph, Ids

MISSING_TREES, RELATION_TREES = "gaps", "relations"  # key prefixes, in every format
ISOLATED_LABEL_FREQUENCY = 0.5
"""The fraction of the answers of an entity without facts that count as held out."""


@dataclass(frozen=True, eq=False)
class Ranker:
    extractor: FeatureExtractor
    scorer: CandidateScorer
    trees: Mapping[str, Reranker]  # by stored name; empty for a very small graph

    @property
    def graph(self) -> Graph:
        return self.extractor.graph

    @cached_property
    def query_edge_types(self) -> Ids:
        return self.extractor.cooccurrence.choose_directions(self.graph)

    def estimate_missing(self, sources: Ids, edge_types: Ids) -> Floats:
        """Return the probability that each query has a held-out answer."""
        if not self.trees:
            return np.ones(len(sources), np.float32)
        features = self.extractor.extract_query_features(sources, edge_types)
        missing = sigmoid(self.trees[MISSING_TREES].score(features))
        if self.extractor.attributes:  # An entity without facts misses the edge types that its neighbors have.
            return np.where(self.graph.degrees[sources] == 0, ISOLATED_LABEL_FREQUENCY * features[:, -1], missing)
        return missing

    def propose_edges(
        self, sources: Ids, edge_types: Ids, missing: Floats, requested: Requested | None = None
    ) -> tuple[Proposals, Candidates]:
        """Score the candidates of these queries. `missing` is the result of `estimate_missing`."""
        candidates = self.extractor.gather_candidates(sources, edge_types, requested)
        queries, (logits, conditional, bounds) = candidates.queries, self.scorer.estimate_held_out(candidates)
        held_out = np.minimum(missing[queries] * conditional, bounds)
        edges = sources[queries], edge_types[queries], candidates.targets
        return Proposals(*edges, candidates.features, logits, missing[queries], held_out), candidates

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = self.extractor.to_arrays() | self.scorer.to_arrays()
        for name, trees in self.trees.items():
            arrays |= trees.to_arrays(f"{name}.")
        return arrays
