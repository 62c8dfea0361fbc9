"""The features from which the cascade's trees score a premise. None depends on a name or on the order of the file.

The dictionary keys are stored in models, which look their features up by name.
"""

from collections.abc import Sequence

import numpy as np

from abduce.core.metrics import sigmoid
from abduce.premises.rankers.features.csr import PROFILE_NAMES
from abduce.premises.rankers.features.extraction import SHAPE_NAMES, Channel
from abduce.premises.rankers.features.index import Query
from abduce.premises.rankers.features.matching import MATCH_NAMES, compute_matches
from abduce.premises.rankers.features.overlap import compute_overlap, compute_overlap_profiles
from abduce.premises.rankers.features.proof_database import ProofDatabaseView
from abduce.premises.rankers.features.sine import compute_sine_cost, compute_tolerances

Features = dict[str, np.ndarray]

_SYMBOL, _CONCLUSION, _SUBJECT, _WALK, _TERM, _LINK, _POSITIVE, _NEGATIVE = Channel


def compute_screening_features(query: Query, view: ProofDatabaseView | None) -> Features:
    """Return the features that are cheap enough to compute for every candidate."""
    direct, widened = compute_overlap_profiles(query)
    sine = compute_tolerances(query)
    subject = query.channels[_SUBJECT].compute_profile(query.rows, query.idf, query.get_goal_odds(_SYMBOL))
    features = {
        **_name_rows("symbols", direct, PROFILE_NAMES[:5]),
        **_name_rows("widened", widened, PROFILE_NAMES[1:3]),
        **_name_rows("subject", subject, ("best shared", "worst missing")),
        **{f"sine depth {depth + 1}": sine[depth] for depth in range(3)},
        "sine": compute_sine_cost(sine),
        "overlap": _divide_by_max(compute_overlap(direct)),
        "widened overlap": _divide_by_max(compute_overlap(widened)),
        "walks": _divide_by_max(
            query.channels[_WALK].sum_weights(query.rows, query.get_goal_weights((_WALK,), query.idf))
        ),
        "nodes": query.nodes.get_lengths(query.rows),
        "symbols": query.channels[_SYMBOL].get_lengths(query.rows),
        **{name: values[query.rows] for name, values in query.extra_features.items()},
    }
    if view:
        database = view.database
        features |= {
            "knn": view.compute_knn_votes()[query.rows],
            "knn nearest": view.compute_max_similarity(database.used)[query.rows],
            "knn cited": view.compute_votes(database.cited, view.pattern_similarity**3)[query.rows],
            "uses": view.use_counts[query.rows] / (len(view.theorems) + 1),
        }
    return features


def compute_goal_features(query: Query, view: ProofDatabaseView | None, rows: np.ndarray) -> Features:
    """Return the detailed comparison of the shortlisted `rows` with the goal."""
    features = dict(zip(SHAPE_NAMES + MATCH_NAMES, [*query.shape[rows].T, *compute_matches(query, rows)], strict=True))
    for name, channel, goal_channels, keys in (
        ("conclusion", _CONCLUSION, (_SYMBOL,), PROFILE_NAMES[:5]),
        ("conclusions", _CONCLUSION, (_CONCLUSION,), PROFILE_NAMES[:4]),
        ("in conclusion", _SYMBOL, (_CONCLUSION,), ("shared", "best shared")),
        ("subject in conclusion", _SUBJECT, (_CONCLUSION,), ("best shared",)),
        ("walks", _WALK, (_WALK,), PROFILE_NAMES[:5]),
        ("terms", _TERM, (_TERM,), PROFILE_NAMES[:4]),
        ("links", _LINK, (_LINK,), PROFILE_NAMES[:4]),
        ("positive", _POSITIVE, (_POSITIVE,), PROFILE_NAMES[:4]),
        ("negative", _NEGATIVE, (_NEGATIVE,), PROFILE_NAMES[:5]),
        ("positive assumed", _POSITIVE, (_NEGATIVE,), ("shared", "coverage")),
        ("negative wanted", _NEGATIVE, (_POSITIVE,), ("shared", "coverage")),
    ):
        profile = query.channels[channel].compute_profile(rows, query.idf, query.get_goal_odds(*goal_channels))
        features |= _name_rows(name, profile, keys)
        if channel in (_TERM, _LINK, _POSITIVE, _NEGATIVE) and goal_channels == (channel,):
            features[f"{name} relative"] = _divide_by_max(profile[0])
    # Each feature of the goal has a weight of 1, divided among the candidates that have it.
    for name, channel in (("symbol share", _SYMBOL), ("walk share", _WALK), ("term share", _TERM)):
        weights = query.get_goal_weights((channel,), None) / np.maximum(query.frequency, 1)
        features[name] = query.channels[channel].sum_weights(rows, weights)
    goal = query.get_goal_weights((_SYMBOL,), query.idf)
    total_weight = np.float32(goal.sum(dtype=np.float64) + 1e-3)
    features["goal covered"] = query.channels[_SYMBOL].sum_weights(rows, goal) / total_weight
    for name in ("nodes", "terms", "concluded equations"):
        features[f"goal {name}"] = np.full(len(rows), query.shape[query.goal, SHAPE_NAMES.index(name)])
    return features | (_compute_database_features(view, rows) if view else {})


def _compute_database_features(view: ProofDatabaseView, rows: np.ndarray) -> Features:
    database, similarity = view.database, view.pattern_similarity
    closest = np.sort(similarity)[::-1][:8]
    features = {
        "knn sharp": view.compute_votes(database.used, similarity**8)[rows],
        "knn symbols": view.compute_votes(database.used, view.symbol_similarity**6)[rows],
        "knn core": view.compute_votes(database.core, similarity**3)[rows],
        "knn nearest core": view.compute_max_similarity(database.core)[rows],
        "knn nearest cited": view.compute_max_similarity(database.cited)[rows],
        "knn nearest relative": view.compute_max_similarity(database.used)[rows] / (closest[:1].sum() + 1e-6),
        "core rate": (view.count_uses(database.core)[rows] + 0.5) / (view.use_counts[rows] + 1),
        "closest theorem": np.full(len(rows), closest[:1].sum()),
        "closest theorems": np.full(len(rows), closest.sum()),
    }
    for name, table in (("used", database.used), ("cited", database.cited)):
        counts = view.count_cooccurrences(table, rows)
        conditional = counts.joint / (counts.symbol_counts + 1)
        bayes = counts.compute_bayes_scores()
        features |= {
            f"{name} bayes": (bayes - bayes.max()) / (counts.idf.sum() + 1),
            f"{name} given symbol": conditional.max(1, initial=0),
            f"{name} given shared symbol": (conditional * counts.shared).max(1, initial=0),
            f"{name} given symbols": conditional @ counts.idf / (counts.idf.sum() + 1e-3),
            f"{name} when applicable": (counts.applied_counts + 0.05) / (counts.applicable_counts + 1),
            f"{name} applicable": counts.applied_counts / (counts.use_counts + 1),
            f"{name} chances": counts.applicable_counts,
            f"{name} count": counts.use_counts,
        }
    return features


def compute_context_features(
    query: Query, view: ProofDatabaseView | None, rows: np.ndarray, logits: np.ndarray
) -> Features:
    """Return how each of `rows` relates to the others, weighted by the previous stage's `logits`."""
    probabilities = sigmoid(logits).astype(np.float32)
    odds = np.minimum(np.exp(logits), 8).astype(np.float32)
    size, idf = len(query.frequency), query.idf
    ascending = np.sort(logits)
    features = {
        "previous": logits,
        "previous lead": logits - ascending[-1],
        "previous rank": len(rows) - np.searchsorted(ascending, logits, "right"),
        "expected premises": np.full(len(rows), probabilities.sum(dtype=np.float64)),
    }
    odds_sums = {channel: query.channels[channel].scatter_reduce(rows, odds, size) for channel in Channel}
    for name, channel, context_channel, goal_channel, keys in (
        ("symbols", _SYMBOL, _SYMBOL, _SYMBOL, PROFILE_NAMES),
        ("subject", _SUBJECT, _SYMBOL, _SYMBOL, ("best shared", "least support")),
        ("concluded", _SYMBOL, _CONCLUSION, _SYMBOL, ("missing", "least support")),
        ("walks", _WALK, _WALK, _WALK, ("shared", "coverage", "missing", "least support")),
        ("terms", _TERM, _TERM, _TERM, ("coverage", "missing", "best shared")),
        ("links", _LINK, _LINK, _LINK, ("coverage", "missing")),
        # A literal is useful only if another formula, or the negated goal, has it with the opposite polarity.
        ("positive", _POSITIVE, _NEGATIVE, _POSITIVE, PROFILE_NAMES),
        ("negative", _NEGATIVE, _POSITIVE, _NEGATIVE, PROFILE_NAMES),
    ):
        own_odds = None if channel in (_POSITIVE, _NEGATIVE) else odds
        context_odds = odds_sums[context_channel] + query.get_goal_odds(goal_channel)
        profile = query.channels[channel].compute_profile(rows, idf, context_odds, own_odds)
        features |= _name_rows(f"context {name}", profile, keys)
    for name, channel, opposite in (("supplies", _POSITIVE, _NEGATIVE), ("consumes", _NEGATIVE, _POSITIVE)):
        # Literals that probable premises or the goal can resolve with, divided among the premises that have them.
        demand = odds_sums[opposite] * (1 - query.get_goal_weights((opposite,), None))
        demand = np.maximum(demand / (1 + demand), query.get_goal_weights((channel,), None))
        features[name] = query.channels[channel].sum_weights(rows, demand * idf)
        weights = demand / (odds_sums[channel] + 0.02)
        features[f"{name} alone"] = odds * query.channels[channel].sum_weights(rows, weights)
    for name, channel in (("symbol contest", _SYMBOL), ("subject contest", _SUBJECT), ("walk contest", _WALK)):
        weights = query.get_goal_weights((_SYMBOL if channel == _SUBJECT else channel,), None)
        features[name] = odds * query.channels[channel].sum_weights(rows, weights / (odds_sums[channel] + 0.02))
    return features | (_compute_cooccurrence_features(view, rows, probabilities) if view else {})


def _compute_cooccurrence_features(view: ProofDatabaseView, rows: np.ndarray, probabilities: np.ndarray) -> Features:
    """Return how often earlier proofs used each premise together with, or to prove, the probable premises."""
    database, theorems, size = view.database, view.theorems, view.row_count
    prior = np.zeros(size, np.float32)
    prior[rows] = probabilities
    goal_rows, neighbours = database.goals[theorems], view.neighbours
    features: Features = {}
    for name, table in (("used", database.used), ("cited", database.cited)):
        counts = view.count_uses(table)
        weights = 1 / np.sqrt(counts + 1)
        agreement = table.sum_weights(neighbours, prior * weights) / np.sqrt(table.sum_weights(neighbours, weights) + 1)
        agreement /= agreement.max(initial=0) + 1e-9
        cooccurrence = table.scatter_reduce(theorems, table.sum_weights(theorems, prior**2 / (counts + 1)), size)
        cooccurrence = cooccurrence - prior**2 * counts / (counts + 1)  # A premise does not co-occur with itself.
        coverage = table.sum_weights(theorems, prior) / (table.get_lengths(theorems) + 2)
        proof_coverage = np.zeros(size, np.float32)
        proof_coverage[goal_rows] = coverage
        features |= {
            f"{name} by alike proofs": view.compute_votes(table, agreement**4)[rows],
            f"{name} in company": cooccurrence[rows].round(5),
            f"{name} in likeliest proof": table.scatter_reduce(theorems, coverage, size, use_max=True)[rows],
            f"{name} in likely proofs": table.scatter_reduce(theorems, coverage, size)[rows] / (counts[rows] + 0.5),
            f"{name} to prove likely": table.scatter_reduce(theorems, prior[goal_rows], size)[rows],
            f"{name} own proof likely": proof_coverage[rows],
        }
    return features


def _name_rows(prefix: str, profile: np.ndarray, keys: Sequence[str]) -> Features:
    return {f"{prefix} {key}": profile[PROFILE_NAMES.index(key)] for key in keys}


def _divide_by_max(values: np.ndarray) -> np.ndarray:
    return values / (values.max() + 1e-6)
