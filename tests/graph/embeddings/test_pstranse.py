"""The forms of PSTransE's path term against their definitions, and its scores against its evidence."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abduce import graph
from abduce.core.errors import InputError
from abduce.core.models.settings import apply_settings
from abduce.graph.embeddings.path_table import find_confidences
from abduce.graph.embeddings.path_translation import PathMatches
from abduce.graph.embeddings.pstranse import compute_noisy_or

support_lists = st.lists(st.floats(0, 1, width=32), min_size=1, max_size=30)
parametrize_support = pytest.mark.parametrize("support", ["counted", "similarity"])


def build_matches(path_count):
    """Return `path_count` equally reliable paths that all connect pair 0."""
    paths, reliabilities = np.arange(path_count, dtype=np.int32), np.full(path_count, 1 / path_count, np.float32)
    return PathMatches(paths.astype(np.int64), paths, np.zeros(path_count, np.int32), reliabilities)


def combine_supports(supports, dependence):
    return compute_noisy_or(np.array([supports], np.float32), build_matches(len(supports)), 1, dependence)[0, 0]


def load_with_settings(directory, **overrides):
    model = graph.load(directory)
    settings = apply_settings(model.method.settings, overrides)
    return replace(model, method=model.method.from_arrays(model.graph, settings, model.method.to_arrays()))


@given(support_lists)
def test_dependence_1_is_the_papers_noisy_or(supports):
    assert combine_supports(supports, 1) == pytest.approx(1 - np.prod(1 - np.array(supports)), abs=1e-5)


@given(support_lists, st.floats(1, 8))
def test_noisy_or_lies_between_the_maximum_and_the_independent_case(supports, dependence):
    assert max(supports) - 1e-5 <= combine_supports(supports, dependence) <= combine_supports(supports, 1) + 1e-5


def test_noisy_or_is_the_probability_that_a_path_holds_in_a_simulation():
    # Marshall and Olkin's construction: for θ = 2, the paths are independent given a shared Lévy variable.
    rng, supports = np.random.default_rng(0), np.array([0.5, 0.3, 0.3, 0.1])
    shared = 0.5 / rng.standard_normal((200_000, 1)) ** 2
    holds = np.exp(-np.sqrt(rng.exponential(size=(200_000, 4)) / shared)) > 1 - supports
    np.testing.assert_allclose(holds.mean(axis=0), supports, atol=0.005)
    assert combine_supports(supports, 2) == pytest.approx(holds.any(axis=1).mean(), abs=0.005)


def test_many_weak_paths_outweigh_a_strong_one_only_if_they_are_independent():
    assert combine_supports([0.05] * 100, 4) < 0.2
    assert combine_supports([0.05] * 100, 1) > 0.99


@pytest.mark.parametrize("weak_count", [0, 1, 9, 99])
def test_one_conclusive_path_decides_every_form_but_the_average(get_model_directory, weak_count):
    supports, matches = np.array([[1.0] + [0.02] * weak_count], np.float32), build_matches(1 + weak_count)
    for combine, expected in (("noisy-or", 1), ("max", 1), ("average", supports.mean())):
        method = load_with_settings(get_model_directory("pstranse"), combine=combine, mu=0).method
        assert method.compute_path_term(supports, matches, 2)[0] == pytest.approx([expected, 0], rel=1e-4)
    ptranse = graph.load(get_model_directory("ptranse")).method
    assert ptranse.compute_path_term(supports, matches, 1)[0, 0] == pytest.approx(supports.mean(), rel=1e-4)


@pytest.mark.parametrize("key_count", [0, 1, 150])
def test_confidences_equal_a_dictionary_lookup(get_model_directory, key_count):
    search, rng = graph.load(get_model_directory("pstranse")).method.search, np.random.default_rng(key_count)
    shift = search.base**3
    all_codes, edge_types = np.r_[1:30, shift - 30 : shift], np.array([3, 0, 5, 3, 1, 2, 4], np.int32)
    keys = np.sort(rng.choice((np.arange(5)[:, None] * shift + all_codes).ravel(), key_count, replace=False))
    confidences, codes = rng.random(key_count, np.float32), rng.permutation(all_codes)[:45]
    by_key = dict(zip(keys.tolist(), confidences, strict=True))
    expected = [[by_key.get(edge_type * shift + code, 0) for code in codes] for edge_type in edge_types.tolist()]
    np.testing.assert_array_equal(find_confidences(keys, confidences, search, codes, edge_types), expected)


def test_the_counted_support_is_the_fraction_of_pairs_that_have_the_relation():
    facts = [(f"person{n}", "born in", f"town{n}") for n in range(10)]
    facts += [(f"person{n}", "lives in", f"town{n}") for n in range(6)]
    model = graph.train(facts, method="pstranse", settings={"epochs": 1, "smoothing": 2, "mu": 0}, jobs=1)
    scored = graph.score(model, "person9", "lives in", "town9")
    assert scored.score == pytest.approx(6 / (10 + 2), abs=1e-5)
    assert scored.evidence[0].details["facts"] == [("person9", "born in", "town9")]


def test_the_trained_similarity_approximates_the_counted_confidence():
    facts = [(f"person{n}", "born in", f"town{n}") for n in range(200)]
    facts += [(f"person{n}", "lives in", f"town{n}") for n in range(180)]
    facts += [(f"person{n}", "owns", f"car{n}") for n in range(200)]
    model = graph.train(facts, method="pstranse", settings={"support": "similarity", "mu": 0}, jobs=1)
    assert "rules" not in model.method.to_arrays()
    assert graph.score(model, "person199", "lives in", "town199").score == pytest.approx(0.9, abs=0.1)
    assert graph.score(model, "person199", "owns", "town199").score < 0.05


@parametrize_support
@pytest.mark.parametrize("combine", ["noisy-or", "max"])
def test_the_evidence_reproduces_the_score(get_model_directory, split, support, combine):
    model = load_with_settings(get_model_directory("pstranse"), support=support, combine=combine)
    mu, dependence = model.method.settings.mu, model.method.settings.dependence
    for scored in graph.score_many(model, split[1][:10], evidence=1000):
        (embedding,) = (item.details for item in scored.evidence if item.kind == "similarity")
        paths = [item.details for item in scored.evidence if item.kind == "path"]
        supports = np.array([path["confidence"] for path in paths])
        noisy_or = 1 - np.exp(-np.linalg.norm(np.log(np.maximum(1 - supports, 1e-30)), dependence))
        path_term = supports.max() if combine == "max" else noisy_or
        assert scored.score == pytest.approx(mu * embedding["similarity"] + (1 - mu) * path_term, abs=1e-4)
        assert embedding["share"] == pytest.approx(mu * embedding["similarity"] / scored.score, abs=1e-4)
        if support == "similarity":
            assert supports == pytest.approx([path["similarity"] for path in paths], abs=1e-5)


@parametrize_support
def test_a_relation_score_is_the_mean_of_both_entity_scores(get_model_directory, split, support):
    method = load_with_settings(get_model_directory("pstranse"), support=support).method
    facts = method.graph.encode_known(split[1]).astype(np.int32)
    sources, edge_types, targets = method.graph.get_bidirectional_queries(facts)
    expected = method.score_entities(sources, edge_types)[np.arange(len(targets)), targets].reshape(2, -1).mean(axis=0)
    scores = method.score_relations(facts[:, 0].copy(), facts[:, 2].copy())
    np.testing.assert_allclose(scores[np.arange(len(facts)), facts[:, 1]], expected, atol=1e-4)


@pytest.mark.parametrize(
    ("key", "value"), [("dependence", 0.5), ("support", "cosine"), ("path_scale", 0), ("negative_candidates", 0)]
)
def test_an_invalid_setting_is_rejected(split, key, value):
    with pytest.raises(InputError, match=f"the setting {key} cannot be"):
        graph.train(split[0], method="pstranse", settings={key: value})
