import math

import polars as pl
import pytest

from abduce import graph
from abduce.core.errors import InputError
from abduce.graph.data.attributes import Kind, compute_kilometers
from abduce.graph.data.entity_types import find_instances
from abduce.graph.data.reading.literals import infer_kind, parse_numbers

FACTS = [("a", "knows", "b"), ("b", "knows", "c")]


def get_values(model, name):
    attributes = model.graph.attributes
    pairs = attributes.get_values(model.graph.entities.find(name))
    return {(attributes.get_label(index), attributes.kinds[index], value) for index, value in pairs}


@pytest.fixture
def train_with_nodes(tmp_path):
    def train(text, facts=FACTS, name="nodes.tsv", **options):
        (tmp_path / name).write_text(text)
        return graph.train(facts, nodes=tmp_path / name, **options)

    return train


@pytest.mark.parametrize(
    "text",
    [
        "a\tthe first letter, of many\nb\tthe second letter of many\n",
        "id\tdescription\na\tthe first letter, of many\nb\tthe second letter of many\n",
        "description\tid\nthe first letter, of many\ta\nthe second letter of many\tb\n",
        "letter\tdescription\na\tthe first letter, of many\nb\tthe second letter of many\n",
    ],
)
def test_descriptions_are_read_with_or_without_a_header(text, train_with_nodes):
    model = train_with_nodes(text)
    assert get_values(model, "a") == {("description", Kind.TEXT, "the first letter, of many")}
    assert list(model.graph.entities.names) == ["a", "b", "c"]


def test_each_column_of_a_property_graph_gets_its_kind(train_with_nodes):
    text = "~id,~label,name:string,born:date,height:double,lat:double,lon:double,zip\n"
    text += "a,person,Ann,1990-07-01,1.7,48.1,11.5,01067\nd,person;author,Dan,1985-01-01,N/A,0,0,10115\n"
    model = train_with_nodes(text, name="nodes.csv")
    kinds = {"type": Kind.TYPE, "name": Kind.NAME, "born": Kind.DATE, "height": Kind.NUMBER, "zip": Kind.CODE}
    assert {name: kind for name, kind, _ in get_values(model, "Ann")} == kinds | {
        "lat": Kind.LATITUDE,
        "lon": Kind.LONGITUDE,
    }
    assert "height" not in {name for name, _, _ in get_values(model, "Dan")}
    assert find_instances(model.graph, "author").tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    ("heading", "values", "kind", "numbers"),
    [
        ("area", ["1,234", "12,345.5", "7"], Kind.NUMBER, [1234, 12345.5, 7]),
        ("area", ["1,5", "12,25", "7"], Kind.NUMBER, [1.5, 12.25, 7]),
        ("area", ["1e3", "NA", "-2"], Kind.NUMBER, [1000, None, -2]),
        ("born", ["1990", "1990-07", "2000-01-01T00:00:00Z"], Kind.DATE, [1990, 1990.5, 2000]),
        ("born", ["01/02/1990", "03/04/1990"], Kind.CODE, None),
        ("lat", ["100", "5"], Kind.NUMBER, [100, 5]),
        ("team_id", ["1", "1", "2", "2"], Kind.CATEGORY, None),
    ],
)
def test_kinds_and_numbers_follow_from_the_values(heading, values, kind, numbers):
    assert infer_kind(heading, pl.Series(values)) == kind
    assert numbers is None or parse_numbers(kind, pl.Series(values)).to_list() == numbers


def test_rdf_literals_are_attributes(tmp_path):
    (tmp_path / "g.ttl").write_text("""@prefix : <http://e.org/> .
        :a :knows :b ; :comment "a friend"@en, "ein Freund"@de ; :age 30 ; :at "Point(11.5 48.1)" .
        :new :comment "known only by its text" . :knows :comment "a relation, not an entity" .""")
    model = graph.train(tmp_path / "g.ttl")
    assert [model.graph.entities.get_label(index) for index in range(len(model.graph.entities))] == ["a", "b", "new"]
    expected = {("comment", Kind.TEXT, "a friend"), ("age", Kind.NUMBER, "30")}
    assert get_values(model, "a") == expected | {
        ("latitude", Kind.LATITUDE, "48.1"),
        ("longitude", Kind.LONGITUDE, "11.5"),
    }
    assert len(graph.train(tmp_path / "g.ttl", method="paths").graph.entities) == 2


def test_types_keep_equal_labels_apart(train_with_nodes):
    model = train_with_nodes("id\ttype\tcode\na\tcountry\tAF\nb\tcontinent\tAF\nc\tcountry\tDE\n")
    assert model.graph.entities.labels == {"a": "AF (country)", "b": "AF (continent)", "c": "DE"}


PLACES = (
    "id\ttype\tname\nAF\tcountry\tAfghanistan\nAF\tcontinent\tAfrica\nDE\tcountry\tGermany\nEU\tcontinent\tEurope\n"
)


def test_types_keep_equal_ids_apart(train_with_nodes):
    facts = [("KBL", "country", "AF"), ("BER", "country", "DE"), ("CAI", "continent", "AF"), ("BER", "continent", "EU")]
    stored = train_with_nodes(PLACES, facts).graph
    decoded = {stored.decode(*fact) for fact in stored.facts}
    assert {("KBL", "country", "country:AF"), ("CAI", "continent", "continent:AF")} < decoded
    assert stored.entities.find("Africa") == stored.entities.find("continent:AF")


def test_an_id_whose_type_the_relation_does_not_decide_is_rejected(train_with_nodes):
    with pytest.raises(InputError, match=r"'AF' in .* different types") as error:
        train_with_nodes(PLACES, [("AF", "contains", "KBL"), ("DE", "contains", "BER"), ("EU", "contains", "BER")])
    assert "continent:AF or country:AF" in error.value.remedy


def test_an_entity_may_have_a_row_for_each_of_its_types(train_with_nodes):
    model = train_with_nodes("id\ttype\tname\na\tperson\tAnn\na\tauthor\tAnn\nb\tperson\tBo\n")
    assert {value for _, kind, value in get_values(model, "a") if kind == Kind.TYPE} == {"person", "author"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\tname\n1\tAnn\n2\tBo\n", "no node is an entity of the facts"),
        ("a\nb\n", "holds no attributes"),
        ("id\tname\tage\na\tAnn\t3\n\tBo\t4\n", "nodes.tsv, line 3: has no value in 'id'"),
    ],
)
def test_invalid_node_tables_are_rejected(text, message, train_with_nodes):
    with pytest.raises(InputError, match=message):
        train_with_nodes(text)


def test_an_update_replaces_only_the_given_values(train_with_nodes, tmp_path, caplog):
    train_with_nodes("id\tage\tcity\na\t30\tRome\nb\t40\tOslo\n", out=tmp_path / "model")
    graph.update_model(
        tmp_path / "model", tmp_path / "model", nodes=pl.DataFrame({"id": ["a", "b"], "age": ["31", "old"]})
    )
    model = graph.load(tmp_path / "model")
    assert get_values(model, "a") == {("age", Kind.NUMBER, "31"), ("city", Kind.CODE, "Rome")}
    assert ("age", Kind.NUMBER, "40") in get_values(model, "b")
    assert "Skipped 1 value(s) of age that are not a number, such as 'old'" in caplog.text


def test_distances_are_along_great_circles():
    assert compute_kilometers([[0, 0], [0, 179]], [[90, 0], [0, -179]]) == pytest.approx(
        [6371 * math.pi / 2, 6371 * math.pi / 90]
    )
