import pytest

from abduce import graph
from abduce.core.errors import InputError
from abduce.examples import GRAPH
from abduce.graph.commands.search import list_entity_facts

NAMES = [
    "Lisbon",
    "lisbon",
    "Lisburn",
    "Lisbon Airport",
    "Krakow",
    "Łódź",
    "São Paulo",
    "New_York_City",
    "Li",
    "東京都",
]


@pytest.fixture(scope="module")
def model():
    facts = [(name, "in", "World") for name in NAMES] + [("Lisbon Airport", "serves", "Q76")]
    return graph.train(facts, method="paths", labels={"Q76": "Barack Obama"})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("lisbon", ["lisbon", "Lisbon", "Lisbon Airport"]),
        (" LISBON ", ["Lisbon", "lisbon", "Lisbon Airport"]),
        ("Kraków", ["Krakow"]),
        ("lodz", ["Łódź"]),
        ("sao  paulo", ["São Paulo"]),
        ("new york", ["New_York_City"]),
        ("new yrok", ["New_York_City"]),
        ("obamma", ["Q76"]),
        ("q76", ["Q76"]),
        ("京", ["東京都"]),
        ("Helsinki", []),
    ],
)
def test_search_tolerates_case_diacritics_spaces_and_typos(model, text, expected):
    assert [match.name for match in graph.search(model, text)] == expected


def test_the_closest_spelling_comes_first(model):
    assert [match.name for match in graph.search(model, "Lisbn", top=2)] == ["Lisbon", "lisbon"]


def test_the_facts_of_each_entity_are_those_of_the_file():
    facts = {tuple(line.split("\t")) for line in GRAPH.read_text().splitlines()[1:]}
    model = graph.train(GRAPH, method="paths", symmetric=["borders"])
    for name in model.graph.entities.names:
        expected = {(relation, "out", tail) for head, relation, tail in facts if head == name}
        expected |= {(relation, "in", head) for head, relation, tail in facts if tail == name}
        expected = {(relation, "both" if relation == "borders" else side, other) for relation, side, other in expected}
        groups = list_entity_facts(model, name).groups
        assert {
            (group.relation, group.direction, other.name) for group in groups for other in group.entities
        } == expected
    (group,) = list_entity_facts(model, "Europe", top=2).groups
    assert (group.count, len(group.entities)) == (sum(tail == "Europe" for *_, tail in facts), 2)
    with pytest.raises(InputError, match="Did you mean 'Europe'"):
        list_entity_facts(model, "Europa")
