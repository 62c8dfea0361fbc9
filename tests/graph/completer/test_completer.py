import numpy as np
import pytest

from abduce import graph
from abduce.core.errors import InputError
from abduce.examples import GRAPH, QUERY
from abduce.graph.completer.features.extractor import FeatureExtractor

RDF, RDFS = "http://www.w3.org/1999/02/22-rdf-syntax-ns#", "http://www.w3.org/2000/01/rdf-schema#"


def test_true_facts_are_likely_and_others_are_not(model, split):
    corrupted = [(head, relation, "parent44_0") for head, relation, _ in split[1]]
    positives, others = (
        [item.probability for item in graph.score_many(model, facts)] for facts in (split[1], corrupted)
    )
    assert np.mean(positives) > 0.6
    assert np.mean(others) < 0.02


@pytest.fixture(scope="module")
def missing_members():
    """The top 300 answers of a query that lacks the members m0 to m299."""
    members = [f"m{number}" for number in range(1500)]
    facts = [(member, "pays", "club") for member in members] + [
        ("club", "has member", member) for member in members[300:]
    ]
    return graph.predict(
        graph.train(facts + [(f"x{n}", "knows", f"m{n}") for n in range(900)], effort=0.05),
        "club",
        "has member",
        "?",
        top=300,
        evidence=0,
    ).answers


def test_a_query_with_many_answers_gets_all_missing_ones(missing_members):
    assert {answer.value for answer in missing_members} == {f"m{number}" for number in range(300)}


@pytest.mark.xfail(reason="the scorer underestimates the last of many equivalent answers; see docs/limits.md")
def test_each_of_many_missing_answers_is_probable(missing_members):
    assert missing_members[-1].details["probability_if_missing"] > 0.5


def test_a_new_entity_is_answered_with_no_training(model, split):
    town = next(tail for head, relation, tail in split[0] if (head, relation) == ("parent0_0", "lives in"))
    new = [("parent0_0", "has child", "baby"), ("parent0_1", "has child", "baby")]
    best = graph.predict(model, "baby", "lives in", "?", with_facts=new).answers[0]
    assert best.value == town
    assert any(fact in new for item in best.evidence for fact in item.details.get("facts", ()))
    with pytest.raises(InputError, match="no entity 'baby'"):
        graph.predict(model, "baby", "lives in", "?")


def test_a_constants_rule_counts_real_facts(model, split):
    evidence = [
        item
        for scored in graph.score_many(model, split[1], evidence=99)
        for item in scored.evidence
        if item.kind == "constant"
    ]
    assert evidence
    assert all(
        item.details["facts"][0] in split[0] and 0 < item.details["held"] <= item.details["cases"] for item in evidence
    )


def test_restatements_are_marked():
    facts = [("a", "near", "b"), ("rex", f"{RDF}type", "Dog"), ("Dog", f"{RDFS}subClassOf", "Mammal")]
    model = graph.train([*facts, ("Mammal", f"{RDFS}subClassOf", "Animal")])
    queries = [("b", "near", "a"), ("rex", "type", "Animal"), ("Dog", "subClassOf", "Animal"), ("a", "type", "Dog")]
    assert [item.restates for item in graph.score_many(model, queries)] == ["reverse", "subclass", "subclass", None]


def test_a_tiny_graph_uses_rules_and_cannot_be_audited(caplog):
    model = graph.train(GRAPH)
    assert "uses only path rules" in caplog.text
    best = graph.predict(model, *QUERY).answers[0]
    assert (best.value, best.evidence[0].kind) == ("Portuguese", "path")
    relations = graph.predict(model, "Porto", "?", "Portuguese").answers
    assert (relations[0].value, relations[-1].probability < 0.01) == ("speaks", True)
    with pytest.raises(InputError, match="no audit classifier"):
        graph.audit(model)


@pytest.mark.parametrize("tail", ["b{}", "a{}", "hub"])
def test_facts_that_share_no_ends_are_answered_by_rules(tail, caplog):
    model = graph.train([(f"a{number}", "r", tail.format(number)) for number in range(400)])
    assert "uses only path rules" in caplog.text
    assert all(item.probability < 0.05 for item in graph.predict(model, "a1", "r", "?").answers)


@pytest.mark.parametrize(("top", "expected_calls"), [(5, 2), (500, 3)])
def test_predict_gathers_candidates_again_only_for_answers_that_are_not_candidates(
    model, monkeypatch, top, expected_calls
):
    gather, calls = FeatureExtractor.gather_candidates, []
    monkeypatch.setattr(
        FeatureExtractor, "gather_candidates", lambda *args, **kw: calls.append(1) or gather(*args, **kw)
    )
    answers = graph.predict(model, "child1_0", "lives in", "?", top=top).answers
    assert len(calls) == expected_calls  # One call is for the probabilities.
    assert answers[:5] == graph.predict(model, "child1_0", "lives in", "?", top=505 - top).answers[:5]
