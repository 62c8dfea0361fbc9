"""The probability that two entities are one, from three sets of boosted trees that ship with the package.

The first set scores a pair by its names and facts, and the second adds a term for its node attributes. The third
compares that score with those of the pair's *rivals*, the other pairs that contain one of its entities. The odds are
then scaled to the rate of duplicates that the graph itself suggests.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import expit

from abduce.core.models.reranker import Reranker
from abduce.graph.data.store import Floats, Ids
from abduce.graph.duplicates.attributes import has_comparison
from abduce.graph.duplicates.extractor import PAIR_FEATURES, PairExtractor

WEIGHTS_PATH = Path(__file__).with_name("classifier.safetensors")
MIN_LOG_ODDS = -8.0  # A pair that the first trees score lower is dropped.
TRAINING_RATE = 0.03  # duplicate pairs per entity in the training graphs
# The sign is the direction in which a feature may change the probability; 0 leaves it free.
CARRIED_FEATURES = {
    "name_similarity": 0,
    "sorted_similarity": 0,
    "min_shared_share": 0,
    "min_filled_roles": 1,
    "max_filled_roles": 1,
    "max_unfilled_roles": -1,
    "min_least_expected_role": 1,
    "functional_conflict": -1,
}
CARRIED_COLUMNS = [list(PAIR_FEATURES).index(name) for name in CARRIED_FEATURES]
RIVAL_FEATURES = {
    "log_odds": 1,
    "min_margin": 1,
    "max_margin": 1,
    "min_share": 1,
    "max_share": 1,
    **CARRIED_FEATURES,
}
_PREFIXES = "pair.", "attribute.", "rival."
_MIN_RATE, _MAX_RATE = 0.005, 0.25


@dataclass(frozen=True)
class Classifier:
    pair_trees: Reranker
    attribute_trees: Reranker  # Their features are the log odds of `pair_trees`, then ATTRIBUTE_FEATURES.
    rival_trees: Reranker

    def score_pairs(self, extractor: PairExtractor, first: Ids, second: Ids, features: Floats) -> np.ndarray:
        """Return the log odds of each pair alone. `features` are its PAIR_FEATURES."""
        log_odds = self.pair_trees.score(features)
        if extractor.attributes and len(first):
            log_odds = add_attribute_term(
                self.attribute_trees, log_odds, extractor.attributes.compute_features(first, second)
            )
        return log_odds

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = (trees.to_arrays(prefix) for trees, prefix in zip(vars(self).values(), _PREFIXES, strict=True))
        return {key: array for part in parts for key, array in part.items()}


@cache
def load_classifier() -> Classifier:
    arrays = load_file(WEIGHTS_PATH)
    return Classifier(*(Reranker.from_arrays(arrays, prefix) for prefix in _PREFIXES))


def add_attribute_term(trees: Reranker, log_odds: np.ndarray, features: Floats) -> np.ndarray:
    """`features` are ATTRIBUTE_FEATURES. An attribute that only one entity of a pair has is no evidence."""
    return log_odds + trees.score(np.column_stack([log_odds, features])) * has_comparison(features)


def compute_rival_features(first: Ids, second: Ids, log_odds: np.ndarray, carried: Floats) -> Floats:
    """Return the [pairs, RIVAL_FEATURES] matrix.

    At each of a pair's entities, its margin is its log odds less the best rival's, and its share is its part of the
    odds of all pairs there.
    """
    entities, scores = np.concatenate([first, second]), np.tile(log_odds, 2)
    size = entities.max(initial=0) + 1
    order = np.lexsort((-scores, entities))
    is_best = np.zeros(len(order), np.bool_)
    is_best[order] = np.diff(entities[order], prepend=-1) != 0
    best, runner_up = np.full((2, size), MIN_LOG_ODDS)
    best[entities[is_best]] = scores[is_best]
    np.maximum.at(runner_up, entities[~is_best], scores[~is_best])
    margins = (scores - np.where(is_best, runner_up[entities], best[entities])).reshape(2, -1)
    shares = (scores - np.log(np.bincount(entities, np.exp(scores), size)[entities])).reshape(2, -1)
    return np.column_stack([log_odds, *np.sort(margins, axis=0), *np.sort(shares, axis=0), carried]).astype(np.float32)


def adjust_to_prior(log_odds: np.ndarray, entity_count: int) -> np.ndarray:
    """Return probabilities under the graph's own rate of duplicates, which expectation-maximization estimates."""
    probabilities = expit(log_odds)
    for _ in range(100):
        rate = min(max(probabilities.sum() / entity_count, _MIN_RATE), _MAX_RATE)
        previous, probabilities = probabilities, expit(log_odds + np.log(rate / TRAINING_RATE))
        if abs(previous.sum() - probabilities.sum()) < 0.01:
            break
    return probabilities
