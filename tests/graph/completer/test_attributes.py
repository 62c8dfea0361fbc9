import random
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from abduce import graph
from abduce.core.errors import ModelError
from abduce.graph.completer.attributes import encoder, neighbors
from abduce.graph.completer.attributes.documents import build_documents, split_stems
from abduce.graph.completer.attributes.features import ALL_FEATURES

ENCODER = Path(__file__).parents[2] / "stored" / "encoder"
TOPICS = {"astronomy": "star orbit comet", "botany": "leaf root flower", "cooking": "oven sauce bread"}
TOPICS |= {"music": "chord melody drum", "sailing": "mast anchor harbor"}


def build_library(book_count=150):
    """Return facts that only attributes predict. A book's text names its author and has its topic's words, and the
    library that holds it is the nearest."""
    rng = random.Random(0)
    names = ["".join(rng.choices("bdfgkmpt", k=3)) + "".join(rng.choices("aou", k=2)) + "x" for _ in range(50)]
    nodes = [{"id": f"a{n}", "type": "author", "name": name, "year": 1700 + 6 * n} for n, name in enumerate(names)]
    nodes += [{"id": f"l{n}", "type": "library", "lat": 5.0 * n, "lon": 10.0 * n} for n in range(12)]
    nodes += [{"id": topic, "type": "topic"} for topic in TOPICS]
    facts = []
    for book in range(book_count):
        author, library, topic = rng.randrange(50), rng.randrange(12), rng.choice(list(TOPICS))
        text = f"A book on {' and '.join(rng.sample(TOPICS[topic].split(), 2))}, by {names[author]}"
        position = {"lat": 5 * library + round(rng.random(), 2), "lon": 10 * library + round(rng.random(), 2)}
        nodes.append(
            {
                "id": f"b{book}",
                "type": "book",
                "description": text,
                "year": 1725 + 6 * author + rng.randrange(9),
                **position,
            }
        )
        facts += [
            (f"b{book}", *pair) for pair in (("author", f"a{author}"), ("topic", topic), ("held by", f"l{library}"))
        ]
    return facts, pl.DataFrame(nodes, infer_schema_length=None)


FACTS, NODES = build_library()
NEW_BOOKS = [f"b{book}" for book in range(135, 150)]
NEW_FACTS, OLD_FACTS = FACTS[3 * 135 :], FACTS[: 3 * 135]
NEW_NODES, OLD_NODES = (NODES.filter(pl.col("id").is_in(NEW_BOOKS) == is_new) for is_new in (True, False))


@pytest.fixture(autouse=True)
def isolate_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    path = tmp_path_factory.mktemp("attributes") / "model"
    graph.train(OLD_FACTS, path, nodes=OLD_NODES, effort=0.2, settings={"floats": 8, "encoder": "none"}, jobs=1)
    return path


@pytest.fixture(scope="module")
def updated(directory):
    return graph.update_model(directory, nodes=NEW_NODES)


def test_entities_without_facts_get_answers(updated):
    for relation in ("author", "topic", "held by"):
        facts = [fact for fact in NEW_FACTS if fact[1] == relation]
        answers = [graph.predict(updated, head, relation, "?", top=1).answers[0] for head, _, _ in facts]
        assert sum(answer.value == fact[2] for answer, fact in zip(answers, facts, strict=True)) >= 12, relation
        assert np.median([answer.probability for answer in answers]) > 0.1, relation


def test_nodes_and_with_add_a_description_for_one_command(directory, tmp_path, cli):
    (tmp_path / "new.tsv").write_text("b999\tA book on the mast and the anchor\n")
    for flag in ("--nodes", "--with"):
        result = cli("graph", "predict", directory, "b999", "topic", "?", flag, tmp_path / "new.tsv", "--json")
        assert result.objects[0]["answers"][0]["value"] == "sailing"


def test_an_updated_model_gives_the_same_answers_after_loading(updated, tmp_path):
    updated.save(tmp_path / "model")
    assert graph.predict(tmp_path / "model", "b140", "author", "?") == graph.predict(updated, "b140", "author", "?")


def test_evidence_quotes_the_input(updated):
    rows, kinds = {row["id"]: row for row in NODES.iter_rows(named=True)}, set()
    queries = [(head, relation, "?") for head, relation, _ in NEW_FACTS]
    for prediction in graph.predict_many(updated, queries, top=2, evidence=9):
        for item in (item for answer in prediction.answers for item in answer.evidence):
            kinds.add(item.kind)
            details = item.details
            if item.kind == "mention":
                assert details["quote"] in rows[details["entity"]]["description"]
                assert details["words"] == [rows[details["mentioned"]]["name"]]
            elif item.kind == "neighbor":
                assert set(details["facts"]) <= set(OLD_FACTS) and details["neighbor"] in details["facts"][0]
            elif item.kind == "value" and details["comparison"] != "equality":
                numbers = [float(value) for _, _, value in details["values"]]
                assert numbers == [rows[entity][name] for entity, name, _ in details["values"]]
                assert details["comparison"] == "distance" or details["result"] == numbers[1] - numbers[0]
    assert kinds >= {"mention", "neighbor", "value"}


def test_lexical_features_equal_their_definitions(updated):
    stored, sources = updated.graph, np.arange(0, len(updated.graph.entities), 9)
    stems = [(split_stems(item.name, 99), split_stems(item.body, 99)) for item in build_documents(stored)]
    sets = [{*name, *text} for name, text in stems]
    weights = {
        stem: np.log((len(sets) + 1) / (sum(stem in item for item in sets) + 0.5)) for stem in set().union(*sets)
    }
    candidates = updated.method.extractor.gather_candidates(sources, sources % stored.edge_type_count)
    columns = [ALL_FEATURES.index(f"words {name}") for name in ("target mention", "source mention", "cosine")]
    expected = []
    for source, target in zip(sources[candidates.queries], candidates.targets, strict=True):
        pairs = (stems[target][0], stems[source][1]), (stems[source][0], stems[target][1])
        shared, *norms = (
            sum(weights[stem] ** 2 for stem in item)
            for item in (sets[source] & sets[target], sets[source], sets[target])
        )
        mentions = [bool(name) and f" {' '.join(name)} " in f" {' '.join(text)} " for name, text in pairs]
        expected.append([*mentions, shared and shared / np.sqrt(np.prod(norms))])
    np.testing.assert_allclose(candidates.features[:, columns], expected, atol=1e-5)
    assert np.any(expected, axis=0).all()


@pytest.mark.parametrize(("pool_size", "min_recall"), [(4096, 1), (400, 0.9)])
def test_neighbors_match_a_brute_force_search(pool_size, min_recall, monkeypatch):
    monkeypatch.setattr(neighbors, "_MAX_COMPARISONS", 0)
    monkeypatch.setattr(neighbors, "_MIN_POOL_SIZE", pool_size)
    rng = np.random.default_rng(0)
    vectors = neighbors.normalize_rows(
        rng.normal(size=(20, 16)).repeat(60, axis=0) + 0.3 * rng.normal(size=(1200, 16))
    ).astype(np.float32)
    vectors[0] = 0
    found, expected = neighbors.find_neighbors(vectors, np.arange(1200), 0), np.argsort(-vectors @ vectors.T)[:, 1:11]
    assert (found[0] == -1).all()
    assert np.mean([np.isin(*pair) for pair in zip(expected[1:], found[1:], strict=True)]) >= min_recall


def test_an_interrupted_encoding_resumes_from_the_cache(monkeypatch):
    model, texts, calls = encoder.choose_encoder(str(ENCODER)), [f"a text {'of words ' * n}" for n in range(6)], []
    expected, run_model = model._run_model(texts), encoder.SentenceEncoder._run_model

    def run_or_interrupt(self, chunk):
        calls.append(chunk)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return run_model(self, chunk)

    monkeypatch.setattr(encoder, "_CHUNK_SIZE", 2)
    monkeypatch.setattr(encoder.SentenceEncoder, "_run_model", run_or_interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.encode(texts)
    np.testing.assert_allclose(model.encode([*texts, ""]), [*expected, 0 * expected[0]], atol=1e-3)
    assert calls == [texts[:2], texts[2:4], texts[2:4], texts[4:]]


def test_only_the_default_encoder_may_be_unavailable(tmp_path, monkeypatch, caplog):
    (tmp_path / "empty").mkdir()
    with pytest.raises(ModelError, match="cannot be downloaded or loaded"):
        encoder.choose_encoder(str(tmp_path / "empty"))
    monkeypatch.delenv(encoder.ENCODER_VARIABLE, raising=False)
    monkeypatch.setattr(encoder, "DEFAULT_ENCODER", str(tmp_path / "empty"))
    assert encoder.choose_encoder("") is None
    assert "Text is compared only by its words" in caplog.text


def test_a_model_whose_encoder_is_gone_uses_the_words_of_new_text(directory, tmp_path, caplog):
    copy = shutil.copytree(ENCODER, tmp_path / "encoder")
    model = graph.train(
        OLD_FACTS,
        nodes=OLD_NODES["id", "name", "description"],
        effort=0.1,
        settings={"floats": 8, "encoder": str(copy)},
        jobs=1,
    )
    assert str(copy) in model.manifest.validation["text_features"]
    assert graph.load(directory).manifest.validation["text_features"] == "lexical only"
    nodes, (head, relation, tail) = NEW_NODES["id", "description"], NEW_FACTS[0]
    assert graph.predict(model, head, relation, "?", nodes=nodes).answers[0].value == tail
    assert "only by its words" not in caplog.text
    shutil.rmtree(copy)
    copy.mkdir()
    assert graph.predict(model, head, relation, "?", nodes=nodes).answers[0].value == tail
    assert "The new text is compared only by its words" in caplog.text


def test_numbers_alone_give_answers_and_need_no_encoder():
    facts = [(head, relation, tail) for head, relation, tail in OLD_FACTS if relation != "topic"]
    facts += [(head, "shelved in", tail) for head, relation, tail in facts if relation == "held by"]
    settings = {"floats": 8, "encoder": "an encoder that is never loaded"}
    model = graph.train(facts, nodes=NODES["id", "lat", "lon"], effort=0.1, settings=settings, jobs=1)
    assert graph.evaluate(model, [fact for fact in NEW_FACTS if fact[1] == "held by"]).by_side["tail"]["mrr"] > 0.8


def test_a_model_without_attributes_says_that_it_ignores_new_ones(model, caplog):
    graph.update_model(model, nodes={"child0_0": "the first child of the family"})
    assert "not trained on attributes" in caplog.text
    assert not any("attributes" in key for key in model.graph.to_arrays() | model.method.to_arrays())
