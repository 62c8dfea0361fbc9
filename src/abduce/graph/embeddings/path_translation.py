"""The base of PTransE and PSTransE. A path's vector is the sum of its edge types', and approximates the relation's."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from annotated_types import Ge, Le

from abduce.core.answers import Evidence
from abduce.core.models.settings import declare_setting
from abduce.graph.data.store import Floats, Graph, Ids
from abduce.graph.embeddings.distances import compute_distances, vector_kernel
from abduce.graph.embeddings.negatives import TriplePairs, select_hard_negatives
from abduce.graph.embeddings.path_table import find_confidences, sample_paths, tabulate_paths
from abduce.graph.embeddings.pcra import MAX_LENGTH, Codes, PathSearch
from abduce.graph.embeddings.sgd import NO_PATHS, PathSamples, StepContext, run_sgd
from abduce.graph.embeddings.translation import BatchUpdate, Fraction, Translation, TranslationSettings, Weight
from abduce.graph.evidence import build_path_evidence
from abduce.graph.method import GraphTrainingContext

MAX_WALKS = 10_000_000
_MAX_BATCH_SCORES = 1 << 22
_MIN_CONFIDENCE = 0.01  # A lower P(r | p) is not stored, and counts as 0.

PathLength = Annotated[int, Ge(1), Le(MAX_LENGTH)]
CandidateCount = Annotated[int, Ge(1), Le(256)]


@dataclass(frozen=True)
class PathTranslationSettings(TranslationSettings):
    max_length: PathLength = declare_setting("length", 2)  # edges in a path
    min_reliability: Fraction = declare_setting("cut", 0.01)  # exclusive
    max_walks: Annotated[int, Ge(1), Le(MAX_WALKS)] = declare_setting("budget", 10_000)  # per source and length
    smoothing: Weight = 5.0  # added to the denominator of P(r | p)
    paths_per_fact: Annotated[int, Ge(0), Le(100)] = declare_setting("paths_a_fact", 1)
    path_weight: Weight = 1.0  # α, on the margin loss of paths
    negative_candidates: CandidateCount = 1  # A negative entity is the nearest of this many uniform samples.


class PathMatches(NamedTuple):
    """Paths, and the entity pairs that they connect. A *match* is one path and one pair."""

    codes: Codes  # [paths]
    paths: Ids  # [matches] indices into `codes`
    pairs: Ids  # [matches]
    reliabilities: Floats  # [matches]


class PathTranslation(Translation):
    """A fact's score is an embedding term plus a path term, which aggregates the *supports* of its parallel paths."""

    reciprocal = True

    def __init__(self, graph: Graph, settings: Any, arrays: Mapping[str, np.ndarray]) -> None:
        super().__init__(graph, settings, arrays)
        self.search = PathSearch(graph, settings.max_length, settings.min_reliability, settings.max_walks)

    @property
    def stores_confidences(self) -> bool:
        """Whether the model stores the counted P(r | p), which `get_confidences` requires."""
        return True

    @abstractmethod
    def compute_supports(self, codes: Codes, edge_types: Ids) -> Floats:
        """Return [edge types, paths]: the support of each path for each edge type."""

    @abstractmethod
    def compute_path_term(self, supports: Floats, matches: PathMatches, pair_count: int) -> Floats:
        """Return [edge types, pairs]: the path term of each pair's score."""

    @abstractmethod
    def describe_path(self, support: float, distance: float) -> tuple[float, str, dict[str, float]]:
        """Return the confidence, the comment and the details of a path's evidence."""

    def build_update(self, context: GraphTrainingContext) -> BatchUpdate:
        table, smoothing = tabulate_paths(self.search, context.jobs), self.settings.smoothing
        if self.stores_confidences:
            confidences = table.compute_confidences(smoothing)
            kept = confidences >= _MIN_CONFIDENCE
            self.arrays |= {"rules": table.keys[kept], "confidences": confidences[kept]}
        pool = sample_paths(table, self.search, self.graph, smoothing, np.random.default_rng(context.seed))
        paths_per_fact, candidate_count = self.settings.paths_per_fact, self.settings.negative_candidates

        def update(pairs: TriplePairs, step: StepContext, rng: np.random.Generator) -> float:
            if candidate_count > 1:
                candidates = rng.integers(len(self.entities), size=(len(pairs), candidate_count), dtype=np.uint32)
                select_hard_negatives(self.entities, self.edge_types, candidates, self.l1, pairs)
            samples = NO_PATHS
            if len(pool.paths):
                rows = (rng.integers(len(pool.paths)) + np.arange(len(pairs) * paths_per_fact)) % len(pool.paths)
                samples = PathSamples(*(column.take(rows, axis=0) for column in pool))
            return run_sgd(self.entities, self.edge_types, pairs, samples, step)

        return update

    def score_entities(self, sources: Ids, edge_types: Ids) -> Floats:
        scores = super().score_entities(sources, edge_types)
        for source in np.unique(sources):
            rows, matches = np.flatnonzero(sources == source), PathMatches(*self.search.find_paths(source)[:4])
            supports = self._compute_masked_supports(matches.codes, edge_types[rows])
            scores[rows] += self.compute_path_term(supports, matches, len(self.entities))
        return scores

    def score_relations(self, heads: Ids, tails: Ids) -> Floats:
        """Return the mean of S(h, r, t) and S(t, r⁻¹, h), as in PTransE."""
        edge_types = np.arange(0, len(self.edge_types), 2, dtype=np.int32)
        forward = self._score_edge_types(heads, tails, edge_types)
        return (forward + self._score_edge_types(tails, heads, self.graph.inverse[edge_types])) / 2

    def _score_edge_types(self, heads: Ids, tails: Ids, edge_types: Ids) -> Floats:
        differences = self.entities[tails] - self.entities[heads]
        scores = self.to_similarity(compute_distances(differences, self.edge_types[edge_types], self.l1))
        pair_paths: dict[int, tuple[Codes, Floats]] = {}
        for head in np.unique(heads):
            reachable = self.search.find_paths(head)
            for row in np.flatnonzero(heads == head):
                matching = np.flatnonzero(reachable.targets == tails[row])
                pair_paths[int(row)] = reachable.codes[reachable.paths[matching]], reachable.reliabilities[matching]
        if pair_paths:
            pairs = np.repeat(np.array(list(pair_paths), np.int32), [len(codes) for codes, _ in pair_paths.values()])
            codes, reliabilities = (np.concatenate(part) for part in zip(*pair_paths.values(), strict=True))
            codes, paths = np.unique(codes, return_inverse=True)
            matches = PathMatches(codes, paths.astype(np.int32), pairs, reliabilities)
            batch_count = min(1 + len(edge_types) * len(codes) // _MAX_BATCH_SCORES, len(edge_types))
            for batch in np.array_split(edge_types, batch_count):
                supports = self._compute_masked_supports(codes, batch)
                scores[:, batch // 2] += self.compute_path_term(supports, matches, len(heads)).T
        return scores

    def explain_edge(self, source: int, edge_type: int, target: int, limit: int) -> list[Evidence]:
        """Return the strongest paths, and the embedding term's fraction of the score."""
        reachable, query_types = self.search.find_paths(source), np.array([edge_type], np.int32)
        rows = np.flatnonzero((reachable.targets == target) & (reachable.codes[reachable.paths] != edge_type + 1))
        codes, reliabilities = reachable.codes[reachable.paths[rows]], reachable.reliabilities[rows]
        distances, supports = self.compute_path_distances(codes, query_types), self.compute_supports(codes, query_types)
        matches = PathMatches(codes, np.arange(len(rows), dtype=np.int32), np.zeros(len(rows), np.int32), reliabilities)
        path_term = float(self.compute_path_term(supports, matches, 1)[0, 0])
        embedding = self.build_embedding_evidence(self.compute_distance(source, edge_type, target), path_term)
        paths = []
        for index in np.argsort(-supports[0], kind="stable")[: min(max(limit - 1, 1), np.count_nonzero(supports))]:
            confidence, comment, details = self.describe_path(float(supports[0, index]), float(distances[0, index]))
            body = [int(digit) for digit in self.search.decode_paths(codes[[index]])[0, ::-1] if digit >= 0]
            details |= {"reliability": float(reliabilities[index]), "embedding_share": embedding.details["share"]}
            entities = reachable.get_walk_entities(rows[index])
            paths.append(build_path_evidence(self.graph, entities, body, confidence, comment, **details))
        return ([embedding, *paths] if embedding.details["share"] > 0.5 and limit > 1 else [*paths, embedding])[:limit]

    @abstractmethod
    def build_embedding_evidence(self, distance: float, path_term: float) -> Evidence:
        """Return the evidence of the embedding term. Its `share` is that term's fraction of the score."""

    def get_confidences(self, codes: Codes, edge_types: Ids) -> Floats:
        """Return [edge types, paths]: the counted P(r | p)."""
        return find_confidences(self.arrays["rules"], self.arrays["confidences"], self.search, codes, edge_types)

    def compute_path_distances(self, codes: Codes, edge_types: Ids) -> Floats:
        """Return [edge types, paths]: the distance between the vectors of r and p."""
        vectors = np.empty((len(codes), self.edge_types.shape[1]), np.float32)
        _sum_path_vectors(self.edge_types, self.search.decode_paths(codes), vectors)
        return compute_distances(self.edge_types[edge_types], vectors, self.l1)

    def _compute_masked_supports(self, codes: Codes, edge_types: Ids) -> Floats:
        supports = self.compute_supports(codes, edge_types)
        supports[codes == edge_types[:, None] + 1] = 0  # A fact is not a path for itself.
        return supports


def sum_by_pair(values: Floats, matches: PathMatches, weights: Floats, pair_count: int) -> Floats:
    """Return [edge types, pairs]: the weighted sum of the path `values` over the matches of each pair."""
    sums = np.zeros((len(values), pair_count), np.float32)
    _scatter_add(values, matches.paths, matches.pairs, weights, sums)
    return sums


@vector_kernel
def _scatter_add(values: Floats, paths: Ids, pairs: Ids, weights: Floats, sums: Floats) -> None:
    for row in range(len(values)):
        for match in range(len(paths)):
            sums[row, np.uint32(pairs[match])] += weights[match] * values[row, np.uint32(paths[match])]


@vector_kernel
def _sum_path_vectors(edge_types: Floats, paths: Ids, vectors: Floats) -> None:
    for path in range(len(paths)):
        first, second, third = edge_types[paths[path, 0]], edge_types[paths[path, 1]], edge_types[paths[path, 2]]
        has_second, has_third = np.float32(paths[path, 1] >= 0), np.float32(paths[path, 2] >= 0)
        for k in range(len(first)):
            vectors[path, k] = first[k] + has_second * second[k] + has_third * third[k]
