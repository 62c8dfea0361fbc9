"""Finding the duplicates of a graph, and testing given pairs."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from abduce.core.parallel.jobs import thread_map
from abduce.core.progress import log_info, show_progress
from abduce.graph.data.store import Graph, Ids, Mask
from abduce.graph.duplicates.classifier import (
    CARRIED_COLUMNS,
    MIN_LOG_ODDS,
    adjust_to_prior,
    compute_rival_features,
    load_classifier,
)
from abduce.graph.duplicates.evidence import explain_pair
from abduce.graph.duplicates.extractor import PairExtractor
from abduce.graph.duplicates.pair import SAME_AS, DuplicatePair

_SAME_RELATIONS = (SAME_AS, "owl:sameAs")
_DIFFERENT_RELATIONS = ("http://www.w3.org/2002/07/owl#differentFrom", "owl:differentFrom")
_BATCH_PAIRS = 100_000


def find_duplicate_pairs(
    graph: Graph, top: int, min_probability: float, evidence_count: int, jobs: int | None
) -> list[DuplicatePair]:
    """Return the `top` most probable pairs, less those that the graph declares to be the same or different."""
    extractor = _get_extractor(graph)
    first, second, probabilities = score_candidates(extractor, jobs)
    is_open = ~np.isin(extractor.pack(first, second), np.concatenate(_find_decided_pairs(extractor)))
    rows = np.flatnonzero(is_open & (probabilities >= min_probability))
    results, degrees = [], graph.degrees
    for row in rows[np.argsort(-probabilities[rows], kind="stable")[:top]]:
        major, minor = sorted((int(first[row]), int(second[row])), key=lambda entity: -degrees[entity])
        names = graph.entities.names[major], graph.entities.names[minor]
        labels = graph.entities.get_label(major), graph.entities.get_label(minor)
        evidence = tuple(explain_pair(extractor, major, minor)[:evidence_count]) if evidence_count else ()
        results.append(DuplicatePair(names, float(probabilities[row]), evidence, None if labels == names else labels))
    return results


def score_candidates(extractor: PairExtractor, jobs: int | None) -> tuple[Ids, Ids, np.ndarray]:
    """Return the two entities and the probability of each candidate pair that is not negligible."""
    classifier, entity_count = load_classifier(), len(extractor.graph.entities)
    peers = extractor.neighborhoods.find_peers(np.arange(entity_count), jobs)
    first, second = extractor.find_candidates(peers, jobs)
    log_info(f"Comparing {len(first):,} candidate pairs of {entity_count:,} entities.")

    def score_batch(rows: np.ndarray) -> tuple[np.ndarray, ...]:
        features = extractor.compute_features(first[rows], second[rows], peers)
        log_odds = classifier.score_pairs(extractor, first[rows], second[rows], features)
        is_kept = log_odds > MIN_LOG_ODDS
        advance(len(rows))
        return rows[is_kept], log_odds[is_kept], features[is_kept][:, CARRIED_COLUMNS]

    with show_progress("Comparing pairs", len(first)) as advance:
        parts = thread_map(score_batch, np.array_split(np.arange(len(first)), len(first) // _BATCH_PAIRS + 1), jobs)
    rows, log_odds, carried = map(np.concatenate, zip(*parts, strict=True))
    first, second = first[rows], second[rows]
    log_odds = classifier.rival_trees.score(compute_rival_features(first, second, log_odds, carried))
    return first, second, adjust_to_prior(log_odds, entity_count)


def are_probable_duplicates(graph: Graph, first: ArrayLike, second: ArrayLike) -> Mask:
    """Tell for each pair of entity ids whether the two are probably one thing. Pass many pairs in one call.

    It searches no candidates, so it compares no rivals. The first call on a graph indexes its names and facts.
    """
    is_distinct = np.not_equal(first, second).ravel()  # The features are undefined for an entity and itself.
    first_ids, second_ids = (np.asarray(ids, np.int32).ravel()[is_distinct] for ids in (first, second))
    extractor = _get_extractor(graph)
    peers = extractor.neighborhoods.find_peers(np.union1d(first_ids, second_ids), jobs=1)
    features = extractor.compute_features(first_ids, second_ids, peers)
    log_odds = load_classifier().score_pairs(extractor, first_ids, second_ids, features)
    is_same, is_different = (
        np.isin(extractor.pack(first_ids, second_ids), keys) for keys in _find_decided_pairs(extractor)
    )
    is_different |= extractor.have_different_types(first_ids, second_ids)
    is_duplicate = np.zeros_like(is_distinct)
    is_duplicate[is_distinct] = ((log_odds > 0) & ~is_different) | is_same
    return is_duplicate.reshape(np.shape(first))


@lru_cache(maxsize=2)
def _get_extractor(graph: Graph) -> PairExtractor:
    return PairExtractor(graph)


def _find_decided_pairs(extractor: PairExtractor) -> tuple[np.ndarray, np.ndarray]:
    """Return the packed pairs that are declared the same, and those that are declared or reviewed as different."""
    graph = extractor.graph
    same, different = (
        graph.facts[np.isin(graph.facts[:, 1], graph.relations.get_ids(names))][:, ::2]
        for names in (_SAME_RELATIONS, _DIFFERENT_RELATIONS)
    )
    names = [name for fact in graph.declarations.negatives if fact[1] in _SAME_RELATIONS for name in fact[::2]]
    rejected = graph.entities.get_ids(names).reshape(-1, 2)
    different = np.concatenate([different, rejected[(rejected >= 0).all(axis=1)]])
    return extractor.pack(*same.T), extractor.pack(*different.T)
