"""Train the classifier of `graph duplicates` on graphs with injected duplicates, and write it into the package.

It prints the recall of each graph under trees that were trained without that graph's fold.
"""

import math
from typing import NamedTuple

import lightgbm
import numpy as np
from graph_attribute_injection import MODES, NODE_FILES, inject_attributes, list_synonyms
from graph_injection import ALTERATIONS, GRAPHS, HELD_OUT, build_graph, inject_duplicates, read_graph
from harness import create_parser, print_table
from safetensors.numpy import save_file
from scipy.special import expit

from abduce.core.models.reranker import Reranker, train_reranker
from abduce.graph.duplicates import classifier
from abduce.graph.duplicates.attributes import ATTRIBUTE_FEATURES, has_comparison
from abduce.graph.duplicates.extractor import PAIR_FEATURES, PairExtractor

FOLDS = (
    ("countries", "countries-wide", "Kinship"),
    ("air routes", "air routes, codes", "music", "goslim"),
    ("UMLS", "NELL", "FB15k-237", "FB15k-237, sparse"),
)
ALWAYS_TRAINED = ("WN18RR", "Hetionet")  # No other graph has their homonyms, or their families of similar symbols.
WITH_OWN_DUPLICATES, WITH_SYNONYMS = ("music", "NELL"), ("countries-wide", "goslim")
PAIRS_PER_GRAPH, MAX_SAMPLES_PER_GRAPH, FIRST_SEED = 1500, 60, 1000
PAIRS_OF_HETIONET = 5000  # Its symbols are the only examples of names among which one edit is ordinary.
MIN_RATE, MIN_RATE_BY_ATTRIBUTES = 0.004, 0.05  # of keeping a pair that is no duplicate
REGULARIZATION = {"lambda_l2": 10, "max_delta_step": 2}
assert sorted(sum(FOLDS, ALWAYS_TRAINED + HELD_OUT)) == sorted(GRAPHS)


class Sample(NamedTuple):
    """Some of the candidate pairs of one graph with duplicates."""

    graph: str
    first: np.ndarray
    second: np.ndarray
    features: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # the inverse of the probability with which the pair was kept
    duplicate_count: int
    attribute_features: np.ndarray | None
    is_by_attributes: np.ndarray  # whether the pair is a candidate only by its attributes


def draw_sample(data, name, seed, pilot_trees=None):
    """Keep every duplicate, and the other pairs with a probability that grows with their score by `pilot_trees`."""
    facts, labels = read_graph(data, name)
    rng, entity_count = np.random.default_rng(seed), len({name for fact in facts for name in fact[::2]})
    rate = classifier.TRAINING_RATE * (rng.choice([0.5, 0.5, 2]) if entity_count < 10_000 else 1)
    count, alterations = (
        max(round(rate * entity_count), 2),
        (*ALTERATIONS, "combination", "combination") + ("same label",) * bool(labels),
    )
    options = {"alterations": alterations, "min_degree": (4, 4, 2)[seed % 3], "is_varied": True}
    has_attributes = name in NODE_FILES and pilot_trees is not None
    if has_attributes and name in WITH_SYNONYMS and seed % 4 == 3:
        options["aliases"] = list_synonyms(data, name)
    *altered, pairs = inject_duplicates(facts, labels, count, seed, **options)
    graph = build_graph(*altered)
    if has_attributes:
        graph = inject_attributes(data, name, graph, pairs, seed, MODES, missing_rate=(0, 0.3, 0.6)[seed // 2 % 3])
    extractor = PairExtractor(graph)
    peers = extractor.neighborhoods.find_peers(np.arange(len(graph.entities)), 1)
    first, second = extractor.find_candidates(peers, 1)
    keys, ids = extractor.pack(first, second), np.array([graph.entities.get_ids(pair) for pair in pairs])
    is_duplicate, is_by_attributes = np.isin(keys, extractor.pack(*ids.T)), np.zeros(len(keys), np.bool_)
    min_rates, rows, parts = np.full(len(keys), MIN_RATE), np.arange(len(keys)), []
    if attributes := extractor.attributes:
        blocks = [extractor.pack(*block) for block in attributes.find_candidates(1)]
        min_rates[np.isin(keys, np.concatenate(blocks))], extractor.attributes = MIN_RATE_BY_ATTRIBUTES, None
        is_by_attributes = ~np.isin(keys, extractor.pack(*extractor.find_candidates(peers, 1)))
    if pilot_trees is None:
        rows = rows[is_duplicate | (rng.random(len(rows)) < 20_000 / len(rows))]
    for batch in np.array_split(rows, len(rows) // 100_000 + 1):
        features, rates = extractor.compute_features(first[batch], second[batch], peers), np.ones(len(batch))
        if pilot_trees:
            rates = np.clip(100 * expit(pilot_trees.score(features)), min_rates[batch], 1)
        rates[is_duplicate[batch]] = 1
        is_kept = rng.random(len(batch)) < rates
        if name in WITH_OWN_DUPLICATES:  # Its pairs of nearly equal names are no reliable negatives.
            is_kept &= is_duplicate[batch] | (features[:, list(PAIR_FEATURES).index("name_similarity")] < 0.97)
        weights = np.where(is_duplicate[batch], 1, len(first) / len(rows) / rates)
        parts.append((batch[is_kept], features[is_kept], weights[is_kept]))
    rows, features, weights = map(np.concatenate, zip(*parts, strict=True))
    first, second, labels = first[rows], second[rows], is_duplicate[rows]
    compared = attributes.compute_features(first, second) if attributes else None
    return Sample(name, first, second, features, labels, weights, len(pairs), compared, is_by_attributes[rows])


def draw_samples(data):
    names = sum(FOLDS, ALWAYS_TRAINED)
    pilot_samples = [draw_sample(data, name, FIRST_SEED - 1) for name in names]
    pilot_trees = train_pair_trees(pilot_samples, trees=60)
    for pilot in pilot_samples:
        pair_count = PAIRS_OF_HETIONET if pilot.graph == "Hetionet" else PAIRS_PER_GRAPH
        for index in range(min(math.ceil(pair_count / pilot.duplicate_count), MAX_SAMPLES_PER_GRAPH)):
            yield draw_sample(data, pilot.graph, FIRST_SEED + index, pilot_trees)


def train_trees(columns, signs, **parameters):
    """`columns` are the features, the labels and the weights of each sample."""
    features, labels, weights = map(np.concatenate, zip(*columns, strict=True))
    parameters |= REGULARIZATION | {"monotone_constraints": list(signs.values())}
    return train_reranker(features, labels, weights=weights, jobs=1, **parameters)


def train_pair_trees(samples, trees=400):
    columns = (
        [column[~sample.is_by_attributes] for column in (sample.features, sample.labels, sample.weights)]
        for sample in samples
    )
    return train_trees(columns, PAIR_FEATURES, trees=trees, learning_rate=0.15, num_leaves=32, feature_fraction=0.25)


def train_attribute_trees(scored):
    """Return trees whose score is added to the log odds of the pair trees. `scored` has each sample with those."""
    columns = (
        (np.column_stack([log_odds, sample.attribute_features]), sample.labels, sample.weights)
        for sample, log_odds in scored
        if sample.attribute_features is not None
    )
    features, labels, weights = map(np.concatenate, zip(*columns, strict=True))
    features, labels, weights = (column[has_comparison(features[:, 1:])] for column in (features, labels, weights))
    parameters = {
        "objective": "binary",
        "max_depth": 4,
        "feature_fraction": 0.5,
        "use_missing": False,
        **REGULARIZATION,
    }
    parameters |= {"monotone_constraints": [0, *ATTRIBUTE_FEATURES.values()], "num_threads": 1, "verbosity": -1}
    dataset = lightgbm.Dataset(features, labels, weight=weights, init_score=features[:, 0].copy())
    return Reranker.from_booster(lightgbm.train(parameters, dataset, 200))


def describe_rivals(sample, log_odds, attribute_trees=None):
    """Return the rival features, labels and weights of the pairs whose log odds are not negligible."""
    if attribute_trees:
        log_odds = classifier.add_attribute_term(attribute_trees, log_odds, sample.attribute_features)
    rows = np.flatnonzero((log_odds > classifier.MIN_LOG_ODDS) & (bool(attribute_trees) | ~sample.is_by_attributes))
    carried = sample.features[rows][:, classifier.CARRIED_COLUMNS]
    features = classifier.compute_rival_features(sample.first[rows], sample.second[rows], log_odds[rows], carried)
    return features, sample.labels[rows], sample.weights[rows]


def score_unseen_graphs(samples):
    """Return each sample of a fold with its log odds under pair trees that were trained without that fold."""
    scored = []
    for fold in FOLDS:
        pair_trees = train_pair_trees([sample for sample in samples if sample.graph not in fold])
        scored += [(sample, pair_trees.score(sample.features)) for sample in samples if sample.graph in fold]
    return scored


def train_later_trees(scored):
    """Return the attribute and rival trees. They learn from scores on unseen graphs, as they will get them."""
    described = [(sample.graph, sample, describe_rivals(sample, log_odds)) for sample, log_odds in scored]
    for fold in FOLDS:
        attribute_trees = train_attribute_trees([entry for entry in scored if entry[0].graph not in fold])
        described += [
            (f"{sample.graph}, with attributes", sample, describe_rivals(sample, log_odds, attribute_trees))
            for sample, log_odds in scored
            if sample.graph in fold and sample.attribute_features is not None
        ]
    columns = (rivals for *_, rivals in described)
    rival_trees = train_trees(columns, classifier.RIVAL_FEATURES, trees=150, max_depth=3, min_data_in_leaf=200)
    counts = {}
    for title, sample, (features, labels, _) in described:
        top = np.argsort(-rival_trees.score(features))[: round(1.5 * sample.duplicate_count)]
        counts[title] = counts.get(title, 0) + np.array([sample.duplicate_count, labels[top].sum()])
    print_table(
        ["Graph", "Pairs", "In the top 1.5n"], ([title, int(n), found / n] for title, (n, found) in counts.items())
    )
    return train_attribute_trees(scored), rival_trees


if __name__ == "__main__":
    arguments = create_parser(__doc__).parse_args()
    all_samples = list(draw_samples(arguments.data))
    trained = classifier.Classifier(train_pair_trees(all_samples), *train_later_trees(score_unseen_graphs(all_samples)))
    save_file(trained.to_arrays(), classifier.WEIGHTS_PATH)
    classifier.WEIGHTS_PATH.chmod(0o644)
