"""`graph duplicates`, on a generated graph of people and towns."""

import random
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA

from abduce import graph
from abduce.graph.duplicates.classifier import MIN_LOG_ODDS, compute_rival_features
from abduce.graph.duplicates.detection import are_probable_duplicates
from abduce.graph.duplicates.pair import SAME_AS
from abduce.graph.duplicates.similar_rows import build_index, find_similar_rows
from abduce.graph.duplicates.spelling import SPELLING_FEATURES, SpellingIndex

ALTERED_NAMES = {
    "Maria Gonzalez": "María González",
    "Peter Lindqvist": "Lindqvist, Peter",
    "Katherine Okafor": "Katherine Okafr",
    "William Tanaka": "W. Tanaka",
    "Ingrid Castellano": "INGRID CASTELLANO",
    "Omar Whitfield": "Omar Whitfield (2)",
}
DISTINCT_NAMES = ("Daniel Nigel", "Daniela Nigel")
EXPECTED_PAIRS = set(map(frozenset, ALTERED_NAMES.items()))


def generate_facts(altered_names):
    """Return facts about people. Those of each key of `altered_names` alternate between its two names."""
    rng, facts = random.Random(0), []

    def generate_word():
        return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()

    people = [*ALTERED_NAMES, *DISTINCT_NAMES, *(f"{generate_word()} {generate_word()}" for _ in range(150))]
    towns, firms = ([generate_word() for _ in range(count)] for count in (12, 20))
    for person in people:
        town, firm = rng.randrange(len(towns)), rng.choice(firms)
        values = [("born in", rng.choice(towns)), ("lives in", towns[town]), ("works at", firm)]
        values += [("citizen of", f"country {town % 3}"), *(("knows", name) for name in rng.sample(people[8:], 2))]
        names = person, altered_names.get(person, person)
        facts += [(names[index % 2], *value) for index, value in enumerate(values)]
    return facts


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("duplicates") / "model"
    graph.train(generate_facts(ALTERED_NAMES), path, method="paths", jobs=1)
    return path


def train_quickly(facts, **options):
    return graph.train(facts, method="transe", settings={"epochs": 1, "dimension": 2}, jobs=1, **options)


def list_pairs(results):
    return {frozenset(result.pair) for result in results}


def test_the_altered_names_come_first_with_evidence_that_is_stored(cli, directory):
    records, facts = (
        cli("graph", "duplicates", directory, "--json", "--evidence", 9).objects,
        generate_facts(ALTERED_NAMES),
    )
    assert {frozenset(record["pair"]) for record in records if record["probability"] > 0.5} == EXPECTED_PAIRS
    assert records == sorted(records, key=lambda record: -record["probability"])
    cited = [tuple(fact) for record in records for item in record["evidence"] for fact in item.get("facts", ())]
    assert set(cited) <= set(facts)
    for record in records[: len(EXPECTED_PAIRS)]:
        complement = next(item for item in record["evidence"] if item["kind"] == "complement")
        premise, conclusion = ({fact[0] for fact in facts if fact[1] == cited[1]} for cited in complement["facts"])
        if all(cited[0] in record["pair"] for cited in complement["facts"]) and complement["text"].count("?") == 2:
            assert (complement["held"], complement["cases"]) == (len(premise & conclusion), len(premise))


def test_a_graph_without_duplicates_has_no_probable_pair():
    assert graph.find_duplicates(train_quickly(generate_facts({})), min_probability=0.3) == []


def test_labels_are_compared_where_names_are_opaque():
    facts = generate_facts(ALTERED_NAMES)
    names = sorted({name for fact in facts for name in fact[::2]}, key=lambda name: name[::-1])
    ids = {name: f"Q{1000 + index}" for index, name in enumerate(names)}
    labels = {identifier: name for name, identifier in ids.items()}
    model = train_quickly([(ids[head], relation, ids[tail]) for head, relation, tail in facts], labels=labels)
    assert {frozenset(result.labels) for result in graph.find_duplicates(model, top=6)} == EXPECTED_PAIRS


def test_divided_facts_reveal_an_unrelated_alias():
    model = train_quickly(generate_facts({"Maria Gonzalez": "the chairwoman"}))
    assert list_pairs(graph.find_duplicates(model, top=1)) == {frozenset(("Maria Gonzalez", "the chairwoman"))}


def test_added_facts_are_searched_too(directory):
    added = [("daniel nigel", *fact[1:]) for fact in generate_facts({}) if fact[0] == "Daniel Nigel"][:3]
    results = graph.find_duplicates(directory, with_facts=added, top=7)
    assert list_pairs(results) == {*EXPECTED_PAIRS, frozenset(("Daniel Nigel", "daniel nigel"))}


def test_a_reviewed_pair_is_not_listed_again(cli, directory, tmp_path):
    review = tmp_path / "review.csv"
    assert cli("graph", "duplicates", directory, "--top", 3, "--output", review).status == 0
    table = pl.read_csv(review)
    assert set(table["relation"]) == {SAME_AS}
    table.with_columns(verdict=pl.Series(["accepted", "rejected", None])).write_csv(review)
    assert cli("graph", "update", directory, "--add", review, "--out", tmp_path / "updated").status == 0
    reviewed = set(map(frozenset, table.select("head", "tail").rows()[:2]))
    assert list_pairs(graph.find_duplicates(tmp_path / "updated", min_probability=0.5)) == EXPECTED_PAIRS - reviewed


def test_given_pairs_are_tested_without_a_search(directory):
    store = graph.load(directory).graph
    first, second = (
        store.entities.get_ids(names) for names in zip(*ALTERED_NAMES.items(), DISTINCT_NAMES, strict=True)
    )
    assert are_probable_duplicates(store, first, second).tolist() == [True] * len(ALTERED_NAMES) + [False]
    assert are_probable_duplicates(store, second[0], first[0])
    assert not are_probable_duplicates(store, *[np.arange(len(store.entities))] * 2).any()
    assert are_probable_duplicates(store, [], []).shape == (0,)


@pytest.mark.parametrize(
    "facts", [[("a", "r", "a")], [("_:a", "r", "_:b")], [("+", "r", "-"), ("😀", "r", "x" * 5000)]]
)
def test_a_degenerate_graph_has_no_probable_pair(facts):
    assert graph.find_duplicates(train_quickly(facts), min_probability=0.5) == []


def test_similar_rows_are_those_of_an_exhaustive_search():
    matrix = np.random.default_rng(0).random((60, 40)) < 0.2
    offsets = [np.append(0, matrix.sum(axis=axis).cumsum()) for axis in (1, 0)]
    index = build_index(offsets[0], matrix.nonzero()[1], offsets[1], matrix.T.nonzero()[1])
    weighted = matrix * np.log1p(60 / matrix.sum(axis=0))
    expected = weighted @ matrix.T / np.outer(weighted.sum(axis=1) ** 0.7, weighted.sum(axis=1) ** 0.3)
    np.fill_diagonal(expected, 0)
    rows, similarities = find_similar_rows(index, np.arange(60), 4, exponent=0.3, budget=1000, jobs=1)
    np.testing.assert_allclose(similarities, -np.sort(-expected)[:, :4], rtol=1e-5)
    np.testing.assert_allclose(similarities, np.take_along_axis(expected, rows, 1), rtol=1e-5)


def test_margins_are_taken_against_the_best_other_pair_of_each_entity():
    rng = np.random.default_rng(0)
    pairs, log_odds = np.array([rng.choice(20, 2, replace=False) for _ in range(25)]), rng.normal(size=25)
    features = compute_rival_features(*pairs.T, log_odds, np.empty((25, 0)))
    for row, pair in enumerate(pairs):
        rivals = [np.delete(log_odds, row)[(np.delete(pairs, row, 0) == entity).any(axis=1)] for entity in pair]
        expected = sorted(log_odds[row] - scores.max(initial=MIN_LOG_ODDS) for scores in rivals)
        np.testing.assert_allclose(features[row, 1:3], expected, rtol=1e-5)


def build_nodes(facts, shared_name, alias):
    """Give every person a birth date, an email address and a biography. `alias` has those of `shared_name`."""
    rng, rows = random.Random(1), {}
    words = [f"{first}{second}" for first in ("ka", "lo", "mi", "nu", "re", "so") for second in "bdfgklmnprstvz"]
    for index, person in enumerate(sorted({head for head, _, _ in facts} - {alias})):
        born = f"{rng.randrange(1940, 2000)}-0{rng.randrange(1, 10)}-1{rng.randrange(10)}"
        rows[person] = ("Person", born, f"user{index}@example.org", " ".join(rng.sample(words, 8)))
    rows[alias] = rows[shared_name]
    schema = ["id", "type", "born", "email", "description"]
    return pl.DataFrame([(name, *row) for name, row in rows.items()], schema, orient="row")


def test_equal_attributes_reveal_an_alias_with_evidence_that_is_stored():
    facts = [*generate_facts({}), ("the chairwoman", "knows", "Omar Whitfield")]
    nodes = build_nodes(facts, "Maria Gonzalez", "the chairwoman")
    assert graph.find_duplicates(train_quickly(facts), min_probability=0.3) == []
    (result,) = graph.find_duplicates(train_quickly(facts, nodes=nodes), min_probability=0.3, evidence=9)
    assert result.pair == ("Maria Gonzalez", "the chairwoman")
    details = {item.kind: item.details for item in result.evidence}
    rows = {row["id"]: row for row in nodes.iter_rows(named=True)}
    assert {attribute for _, attribute, _ in details["shared_values"]["values"]} == {"born", "email"}
    assert all(rows[entity][attribute] == value for entity, attribute, value in details["shared_values"]["values"])
    assert set(details["description"]["words"]) <= set(rows["Maria Gonzalez"]["description"].split())


def test_a_row_of_a_node_table_is_compared_although_it_has_no_facts():
    facts = generate_facts({})
    nodes = build_nodes(facts, "Maria Gonzalez", "M. Gonzalez")
    results = graph.find_duplicates(train_quickly(facts), nodes=nodes, min_probability=0.3)
    assert [result.pair for result in results] == [("Maria Gonzalez", "M. Gonzalez")]


def test_conflicting_values_lower_the_probability_and_different_types_exclude_a_pair():
    facts, pair = generate_facts({"Katherine Okafor": "Katherine Okafr"}), ("Katherine Okafor", "Katherine Okafr")
    model, nodes = train_quickly(facts), build_nodes(facts, "Maria Gonzalez", "Katherine Okafr")

    def find_pair(**options):
        return [item for item in graph.find_duplicates(model, evidence=9, **options) if set(item.pair) == set(pair)]

    (plain,), (conflicting,) = find_pair(), find_pair(nodes=nodes)
    assert conflicting.probability < plain.probability
    (conflict,) = (item.details for item in conflicting.evidence if item.kind == "value_conflict")
    assert {value for _, attribute, value in conflict["values"] if attribute == "email"} == set(
        nodes.filter(pl.col("id").is_in(pair))["email"]
    )
    assert find_pair(nodes=pl.DataFrame({"id": pair, "type": ["Person", "Ship"]})) == []


def test_a_name_that_is_the_synonym_of_another_entity_is_found():
    facts = [*generate_facts({}), ("Mia Ortega", "knows", "Omar Whitfield")]
    nodes = pl.DataFrame({"id": ["Maria Gonzalez"], "name": ["Maria Gonzalez"], "alias": ["Ortega, Mia"]})
    (result,) = graph.find_duplicates(train_quickly(facts, nodes=nodes), top=1)
    assert result.pair == ("Maria Gonzalez", "Mia Ortega")
    assert "shared_synonyms" in [item.kind for item in result.evidence]


def test_edit_neighbors_and_expansions_are_those_of_an_exhaustive_search():
    rng = random.Random(0)
    index = SpellingIndex(pl.Series(["".join(rng.choices("abcdef", k=rng.randint(4, 6))) for _ in range(300)]))
    texts = index.texts.to_list()
    expected = {(a, b) for a, b in combinations(range(len(texts)), 2) if OSA.distance(texts[a], texts[b]) == 1}
    first, second = next(index.find_candidates())
    assert set(zip(first.tolist(), second.tolist(), strict=True)) == expected
    for pair, row in zip(zip(first, second, strict=True), index.compute_features(first, second), strict=True):
        features, (shorter, longer) = (
            dict(zip(SPELLING_FEATURES, row, strict=True)),
            sorted((texts[i] for i in pair), key=len),
        )
        assert features["is_transposition"] == (sorted(shorter) == sorted(longer))
        assert features["max_edit_neighbors"] == max(sum(text in other for other in expected) for text in pair)
        expansion_count = sum(text.startswith(shorter) for text in texts) - 1
        assert features["expansion_count"] == expansion_count * longer.startswith(shorter)


def test_a_transposition_ranks_above_a_naming_convention():
    """Many symbols have a relative with a final L, and one has a misspelled copy."""
    rng = random.Random(0)
    symbols = ["".join(rng.choices("ABCDFGHKMNPRSTVZ", k=4)) + str(rng.randint(1, 9)) for _ in range(300)]
    misspelled = symbols[0][0] + symbols[0][2] + symbols[0][1] + symbols[0][3:]
    genes = [*symbols, *(f"{symbol}L" for symbol in symbols[1:60]), misspelled]
    facts = [(gene, "expressed in", f"tissue {tissue}") for gene in genes for tissue in rng.sample(range(200), 3)]
    assert list_pairs(graph.find_duplicates(train_quickly(facts), top=1)) == {frozenset((symbols[0], misspelled))}
