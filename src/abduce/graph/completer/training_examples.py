"""Training examples for the scorer and the trees, from held-out facts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from abduce.core.parallel.jobs import thread_map
from abduce.graph.completer.attributes.features import ALL_FEATURES, SCORE
from abduce.graph.completer.features.candidates import VECTOR
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.ranker import ISOLATED_LABEL_FREQUENCY
from abduce.graph.data.store import Floats, Graph, Ids, Mask
from abduce.graph.paths.aggregation import BEST

_PATH_RANK, _VECTOR_RANK, _WORD_RANK, _PROJECTION_RANK = (
    ALL_FEATURES.index(f"{family} rank") for family in ("path", "vector", "words", "projection")
)
_HARD_NEGATIVE_RANK = 6  # Negatives up to this rank below the positives are kept; others are importance-sampled.
_UNSCORED_RANK = 40
_RANDOM_NEGATIVES = 2  # per query; they calibrate the scores of entities that are not candidates
_DROPOUT_PERIOD = 6  # One batch in this many has no embeddings, like the queries of a new entity.
_INDUCTIVE_SHARE, _INDUCTIVE_ROUNDS = 0.5, 3  # the share of the facts that a round keeps
_LEXICAL_PERIOD = 25  # One batch in this many has no attribute vectors, as if the encoder were unavailable.
_PAIR_BATCH_SIZE = 256


class Examples(NamedTuple):
    features: Floats
    labels: Mask
    weights: Floats


class AnswerExamples(NamedTuple):
    """Examples whose rows are candidates, grouped by query."""

    features: Floats
    labels: Mask
    weights: Floats
    sizes: NDArray[np.int64]  # [queries]


AnyExamples = TypeVar("AnyExamples", Examples, AnswerExamples)


def concatenate_examples(parts: list[AnyExamples]) -> AnyExamples:
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def _find_known_entities(extractor: FeatureExtractor) -> Mask:
    """Return [entities]: those with a fact or an attribute. No other could occur in a user's graph."""
    is_known = extractor.graph.degrees > 0
    is_known[extractor.graph.attributes.entities] = True
    return is_known


def _list_queries(extractor: FeatureExtractor, held_out: Graph) -> tuple[Ids, Ids]:
    """Return the queries that have an answer in `held_out`, and whose source is known to `extractor`."""
    is_known = _find_known_entities(extractor)[held_out.list_sources]
    return held_out.list_sources[is_known], held_out.edges.list_types[is_known]


def _split_batches(
    extractor: FeatureExtractor, order: np.ndarray, size: int
) -> Iterator[tuple[int, FeatureExtractor, np.ndarray]]:
    without_embeddings = extractor.without_embeddings()
    lexical = (
        replace(extractor, attributes=extractor.attributes.without_vectors()) if extractor.attributes else extractor
    )
    size = max(1, min(size, len(order) // (2 * _DROPOUT_PERIOD)))
    for number, start in enumerate(range(0, len(order), size), 1):
        variant = extractor if number % _LEXICAL_PERIOD else lexical
        yield (number, variant if number % _DROPOUT_PERIOD else without_embeddings, order[start : start + size])


def build_answer_examples(
    extractor: FeatureExtractor, held_out: Graph, limit: int, seed: list[int], jobs: int
) -> AnswerExamples:
    """Label each candidate of up to `limit` queries by whether it is a held-out answer."""
    return _label_candidates(
        extractor, extractor.graph, held_out, _list_queries(extractor, held_out), limit, seed, jobs
    )


def build_inductive_examples(
    extractor: FeatureExtractor, held_out: Graph, limit: int, seed: list[int], jobs: int
) -> AnswerExamples:
    """Like `build_answer_examples`, as if all entities were new: they have no embeddings, and fewer facts.

    If `held_out` has fewer than `limit` queries, other facts are held out in further rounds.
    """
    graph, rng, parts = extractor.graph, np.random.default_rng(seed), []
    for number in range(_INDUCTIVE_ROUNDS):
        facts = rng.permutation(graph.get_distinct_facts())
        size = int(_INDUCTIVE_SHARE * len(facts))
        sparse = extractor.without_embeddings().with_graph(graph.with_facts(facts[:size]))
        answers = graph.with_facts(facts[-len(held_out.facts) :]) if number else held_out
        ignored = graph.with_facts(np.concatenate([facts, held_out.facts])).without_facts(answers.facts)
        queries = _list_queries(sparse, answers)
        parts.append(_label_candidates(sparse, ignored, answers, queries, limit, [*seed, number], jobs))
        if (limit := limit - len(queries[0])) <= 0:
            break
    return concatenate_examples(parts)


def build_isolated_examples(
    extractor: FeatureExtractor, graph: Graph, is_isolated: Mask, limit: int, seed: list[int], jobs: int
) -> AnswerExamples:
    """Remove the facts of the entities that `is_isolated`, and label their queries by a sample of `graph`."""
    facts, rng = extractor.graph.facts, np.random.default_rng(seed)
    remaining = graph.with_facts(facts[~is_isolated[facts[:, ::2]].any(axis=1)])
    removed = graph.facts[is_isolated[graph.facts[:, ::2]].any(axis=1)]
    held_out = graph.with_facts(removed[rng.random(len(removed)) < ISOLATED_LABEL_FREQUENCY])
    embeddings = extractor.embeddings._replace(entities=extractor.embeddings.entities * ~is_isolated[:, None])
    extractor, is_queried = (
        replace(extractor.with_graph(remaining), embeddings=embeddings),
        is_isolated[held_out.list_sources],
    )
    queries = held_out.list_sources[is_queried], held_out.edges.list_types[is_queried]
    return _label_candidates(extractor, remaining, held_out, queries, limit, seed, jobs)


def _label_candidates(
    extractor: FeatureExtractor,
    ignored: Graph,
    held_out: Graph,
    all_queries: tuple[Ids, Ids],
    limit: int,
    seed: list[int],
    jobs: int,
) -> AnswerExamples:
    """The facts of `ignored` are neither positives nor negatives."""
    (sources, edge_types), is_known, entity_count = all_queries, _find_known_entities(extractor), len(held_out.entities)
    if not len(sources):
        empty = np.empty((0, extractor.feature_count), np.float32), np.empty(0, np.bool_), np.empty(0, np.float32)
        return AnswerExamples(*empty, np.empty(0, np.int64))

    def build_batch(batch: tuple[int, FeatureExtractor, np.ndarray]) -> AnswerExamples:
        number, variant, indices = batch
        rng = np.random.default_rng([*seed, number])
        rows, answers = held_out.get_targets(sources[indices], edge_types[indices])
        rows = np.concatenate([rows, np.arange(len(indices)).repeat(_RANDOM_NEGATIVES)])
        targets = np.concatenate([answers, rng.integers(entity_count, size=_RANDOM_NEGATIVES * len(indices))])
        order = np.argsort(rows, kind="stable")
        candidates = variant.gather_candidates(sources[indices], edge_types[indices], (rows[order], targets[order]))
        queries = candidates.queries
        edge = sources[indices][queries], edge_types[indices][queries], candidates.targets
        labels, is_proposed = held_out.has_edge(*edge), candidates.is_proposed
        ranks = _find_best_ranks(candidates.features)
        hard_ranks = _HARD_NEGATIVE_RANK + np.bincount(queries, labels)[queries] - 1
        probabilities = np.where(labels | ~is_proposed, 1, np.minimum(hard_ranks / (ranks + 1), 1) ** 1.3)
        kept = (rng.random(len(labels)) < probabilities) & is_known[candidates.targets]
        kept &= ~ignored.has_edge(*edge)
        weights = np.where(labels | is_proposed, 1 / probabilities, entity_count / _RANDOM_NEGATIVES).astype(np.float32)
        sizes = np.bincount(queries[kept])
        return AnswerExamples(candidates.features[kept], labels[kept], weights[kept], sizes[sizes > 0])

    order = np.random.default_rng(seed).permutation(len(sources))[:limit]
    return concatenate_examples(thread_map(build_batch, _split_batches(extractor, order, extractor.batch_size), jobs))


def _find_best_ranks(features: Floats) -> Floats:
    """Return each candidate's best rank. A generator that gives it no score gives it a low rank."""
    columns = {_PATH_RANK: BEST, _VECTOR_RANK: VECTOR, _WORD_RANK: _WORD_RANK - 2, _PROJECTION_RANK: SCORE}
    ranks = [
        np.where(features[:, score] != 0, features[:, rank], _UNSCORED_RANK)
        for rank, score in columns.items()
        if rank < features.shape[1]
    ]
    return np.min(ranks, axis=0)


def build_query_examples(extractor: FeatureExtractor, held_out: Graph, limit: int, seed: list[int]) -> Examples:
    """Label queries by whether they have a held-out answer. Negatives are stratified by having a stored answer."""
    graph, rng = extractor.graph, np.random.default_rng(seed)
    used_types = np.flatnonzero(np.diff(graph.adjacency.offsets))
    positives, answered = _list_queries(extractor, held_out), _list_queries(extractor, graph)
    uniform: Any = rng.integers(len(graph.entities), size=4 * limit), rng.choice(used_types, 4 * limit)
    parts = []
    for stratum, (sources, edge_types) in enumerate((positives, answered, uniform)):
        kept = rng.permutation(len(edge_types))[: None if stratum == 2 else limit]
        population = len(graph.entities) * len(used_types) if stratum == 2 else len(edge_types)
        weight, sources, edge_types = population / max(len(kept), 1), sources[kept], edge_types[kept]
        features = extractor.extract_query_features(sources, edge_types)
        is_positive = np.isin(np.arange(len(kept)), held_out.get_targets(sources, edge_types)[0])
        mask = (np.where(is_positive, 0, 2 - (features[:, 0] > 0)) == stratum) & (features[:, 1] > 0)
        parts.append(Examples(features[mask], is_positive[mask], np.full(mask.sum(), weight, np.float32)))
    return concatenate_examples(parts)


def build_relation_examples(
    extractor: FeatureExtractor, held_out: Graph, limit: int, seed: list[int], jobs: int
) -> Examples:
    """Label each candidate relation of up to `limit` entity pairs by whether it is held out."""
    pairs = np.unique(held_out.facts[:, ::2], axis=0)

    def build_batch(batch: tuple[int, FeatureExtractor, np.ndarray]) -> Examples:
        heads, tails = pairs[batch[2]].T
        _, relations, features = batch[1].extract_relation_features(heads, tails)
        edge = heads[:, None], 2 * relations, tails[:, None]
        kept = ~extractor.graph.has_edge(*edge)
        return Examples(features[kept], held_out.has_edge(*edge)[kept], np.ones(kept.sum(), np.float32))

    order = np.random.default_rng(seed).permutation(len(pairs))[:limit]
    return concatenate_examples(thread_map(build_batch, _split_batches(extractor, order, _PAIR_BATCH_SIZE), jobs))
