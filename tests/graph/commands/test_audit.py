import random

import polars as pl
import pytest

from abduce import graph
from abduce.examples import EXAMPLES


def test_audit_flags_a_corrupted_fact_and_not_an_isolated_one(model, split):
    home = next(tail for head, relation, tail in split[0] if (head, relation) == ("child3_0", "citizen of"))
    corrupted, isolated = (
        ("child3_0", "citizen of", f"country{(int(home[-1]) + 1) % 3}"),
        ("hermit", "lives in", "town1"),
    )
    anomalies = graph.audit(model, with_facts=[corrupted, isolated], top=1000)
    assert anomalies[0].fact == corrupted
    assert anomalies[0].evidence[0].kind == "unsupported"
    assert isolated not in [item.fact for item in anomalies]


def test_audit_finds_the_errors_that_the_example_was_trained_with():
    model = graph.train(EXAMPLES / "company.tsv", effort=0.3, jobs=1)
    replaced = {("Hugo Duarte", "office", "Porto"), ("Katia Blanc", "department", "Engineering")}
    second = "Luis Moreau", "office", "Lisbon"
    anomalies = {item.fact: item for item in graph.audit(model, top=6)}
    assert anomalies.keys() >= {*replaced, second}
    assert "cardinality" in [item.kind for item in anomalies[second].evidence]
    assert graph.score(model, *second).probability == pytest.approx(anomalies[second].probability, abs=1e-4)
    relations = [item.fact[1] for item in graph.audit(model, per_relation=1, evidence=0)]
    assert len(relations) == len(set(relations)) > 1


def test_audit_finds_a_second_relation_between_a_pair():
    """Every pair has one relation, which depends on the groups of its two entities."""
    facts = [(f"e{a}", f"r{(a + b) % 4}", f"e{b}") for a in range(28) for b in range(28) if a != b]
    errors = [("e0", "r1", "e4"), ("e9", "r2", "e3"), ("e6", "r1", "e21")]
    assert not set(errors) & set(facts)
    model = graph.train(facts + errors, effort=0.1, settings={"floats": 8}, jobs=1)
    anomalies = {item.fact: item for item in graph.audit(model, top=6, evidence=9)}
    for head, relation, tail in errors:
        (details,) = (
            item.details for item in anomalies[head, relation, tail].evidence if item.kind == "exclusive_relation"
        )
        (linking,) = details["facts"]
        pairs = [{fact[::2] for fact in facts + errors if fact[1] == name} for name in (linking[1], relation)]
        assert linking[::2] == (head, tail)
        assert (details["held"], details["cases"]) == (len(pairs[0] & pairs[1]), len(pairs[0]))


def test_audit_finds_errors_that_only_attributes_reveal():
    """A product's description names its kind and its postcode is its shop's, while its other facts are random."""
    rng, kinds = random.Random(0), ["lamp", "chair", "kettle", "carpet", "mirror", "shelf"]
    products = {f"product{index}": (rng.choice(kinds), rng.randrange(3)) for index in range(150)}
    rows = [(name, f"a fine {kind} for the home", f"Z{shop}") for name, (kind, shop) in products.items()]
    rows += [(f"shop{shop}", None, f"Z{shop}") for shop in range(3)]
    facts = {(name, "maker"): f"maker{rng.randrange(10)}" for name in products}
    facts |= {(name, "aisle"): f"aisle{kinds.index(kind)}" for name, (kind, _) in products.items()}
    facts |= {(name, "sold by"): f"shop{shop}" for name, (_, shop) in products.items()}
    wrong_aisle = "product0", "aisle", f"aisle{(kinds.index(products['product0'][0]) + 1) % len(kinds)}"
    wrong_shop = "product1", "sold by", f"shop{(products['product1'][1] + 1) % 3}"
    facts |= {fact[:2]: fact[2] for fact in (wrong_aisle, wrong_shop)}
    nodes = pl.DataFrame(rows, ["id", "description", "postcode"], orient="row")
    triples, settings = [(*key, tail) for key, tail in facts.items()], {"floats": 8, "encoder": "none"}
    model = graph.train(triples, nodes=nodes, effort=0.2, settings=settings, jobs=1)
    evidence = {item.fact: {part.kind: part.details for part in item.evidence} for item in graph.audit(model, top=4)}
    assert set(evidence[wrong_aisle]["similar_entities"]["facts"]) <= set(triples)
    assert evidence[wrong_shop]["value"]["against"]
