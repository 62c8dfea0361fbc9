"""Uploads, trainings and decisions over HTTP."""

import gzip
import io
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import replace

import psutil
import pytest
from fastapi.testclient import TestClient

from abduce import graph
from abduce.examples import GRAPH
from abduce.server.app import create_app
from abduce.server.service import Service
from abduce.server.settings import MAX_FILES_PER_GRAPH, Limits, ServeOptions
from abduce.server.workspace import store, tasks
from tests.server.test_concurrency import wait_until

GRAPHS = "/v1/workspace/graphs"
FACT = ["Graz", "pays in", "euro"]
TRIPLE = dict(zip(("head", "relation", "tail"), FACT, strict=True))


@pytest.fixture(scope="module")
def service(served):
    return Service.load(ServeOptions(**served, jobs=1))


@pytest.fixture
def workspace_directory(tmp_path):
    return tmp_path / "workspace"


@pytest.fixture
def create_client(service, workspace_directory):
    """Each client has a new server on the test's workspace."""

    def create(token=None, model=service.graph, **limits):
        location = replace(service.workspace_location, directory=workspace_directory)
        changed = replace(service, graph=model, workspace_location=location, limits=Limits(**limits))
        return TestClient(create_app(changed, token=token), base_url="http://localhost")

    return create


@pytest.fixture
def client(create_client):
    with create_client() as client:
        yield client


@pytest.fixture
def served_id(service):
    return service.workspace_location.served_id


def create_graph(client, files):
    url = f"{GRAPHS}/{client.post(GRAPHS, json={'name': 'test'}).json()['id']}"
    for name, content in files.items():
        client.put(f"{url}/files", params={"name": name}, content=content).raise_for_status()
    return url


def train(client, url, **options):
    client.post(f"{url}/training", json={"method": "paths", **options}).raise_for_status()
    return wait_until(lambda: (state := client.get(url).json())["training"]["state"] != "running" and state, 250)


def find_workers():
    return [
        child
        for child in psutil.Process().children()
        if child.status() != "zombie" and "abduce.server.workspace.worker" in child.cmdline()
    ]


def test_a_server_that_only_answers_creates_no_workspace(client, workspace_directory, served_id):
    assert [entry["id"] for entry in client.get(GRAPHS).json()["graphs"]] == [served_id]
    assert client.post("/v1/graph/score", json=TRIPLE | {"graph": served_id}).is_success
    assert not workspace_directory.exists()


def test_each_file_has_its_own_role_and_options(client, workspace_directory):
    files = {
        "places.tsv.gz": gzip.compress(GRAPH.read_bytes()),
        "more.txt": b"Portugal;Braga\n",
        "wrong.csv": b"head,relation,tail\nFrance,capital,Paris\n",
        "nodes.csv": b"population,code\n193000,Braga\n232000,Porto\n",
        "names.csv": b"id,label\nBraga,Bracara Augusta\n",
    }
    url = create_graph(client, files)
    options = {"columns": "2,1", "relation_name": "in country", "delimiter": ";", "header": False}
    preview = client.post(f"{url}/preview", json={"name": "more.txt", "options": options}).json()["preview"]
    assert (preview["rows"], preview["sample"]) == ([["Portugal", "Braga"]], [["Braga", "in country", "Portugal"]])
    for name, role in {"wrong.csv": "negatives", "names.csv": "labels"}.items():
        assert client.post(f"{url}/preview", json={"name": name, "role": role}).json()["preview"]["count"] == 1
    nodes = client.post(f"{url}/preview", json={"name": "nodes.csv", "role": "nodes", "options": {"id_column": "2"}})
    assert nodes.json()["preview"]["sample"][0] == ["Braga", "population", "193000"]
    described = train(client, url, symmetric=["borders"])
    assert (described["training"]["state"], described["model"]["facts"]) == ("done", 137)
    assert str(workspace_directory) not in client.get(url).text
    entity = client.post("/v1/graph/facts", json={"graph": described["id"], "entity": "Porto"}).json()
    assert entity["attributes"] == [["population", "232000"]]
    query = {"graph": described["id"], "head": "Bracara Augusta", "relation": "speaks", "tail": "?"}
    assert client.post("/v1/graph/predict/batch", json=[query]).json()[0]["answers"][0]["value"] == "Portuguese"
    large = client.post("/v1/graph/predict", json=query | {"candidates": ["Portuguese"] * 100_000})
    assert large.json()["answers"][0]["value"] == "Portuguese"

    failed = train(client, url, functional=["absent"])
    assert (failed["training"]["error"], failed["model"]) == ("the graph has no relation 'absent'", described["model"])
    assert client.delete(url).is_success
    assert [path.name for path in workspace_directory.iterdir()] == ["workspace.sqlite"]
    assert client.post("/v1/graph/predict", json=query).status_code == 404


def test_a_training_reports_progress_and_a_damaged_model_can_be_replaced(
    create_client, workspace_directory, monkeypatch
):
    events, record_event = [], tasks._Task._record_event
    monkeypatch.setattr(
        tasks._Task, "_record_event", lambda task, event: record_event(task, events.append(event) or event)
    )
    client = create_client()
    train(client, url := create_graph(client, {"places.tsv": GRAPH.read_bytes()}))
    stages = [
        stage for event in events for stage in event.get("progress", ()) if stage["description"] == "Mining rules"
    ]
    assert (stages[0]["completed"], stages[-1]["completed"]) == (0, stages[-1]["total"])
    next(workspace_directory.glob("*/model-*/*.safetensors")).write_bytes(b"damaged")
    described = create_client().get(url).json()
    assert (described["model"], described["training"]["state"]) == (None, "failed")


def test_a_training_is_cancelled_or_interrupted(create_client):
    options = {"method": "transr", "effort": 100}
    with create_client() as client:
        url = create_graph(client, {"places.tsv": GRAPH.read_bytes()})
        assert client.post(f"{url}/training", json=options).json()["training"]["state"] == "running"
        wait_until(find_workers)[0].suspend()
        assert client.post(f"{url}/training", json=options).status_code == 409
        assert client.delete(f"{url}/training").json()["training"]["state"] == "cancelled"
        client.post(f"{url}/training", json=options).raise_for_status()
    assert find_workers() == []
    described = create_client().get(url).json()
    assert (described["training"]["state"], described["model"]) == ("interrupted", None)


def test_uploads_obey_the_token_host_origin_and_size_rules(create_client, workspace_directory):
    token = {"Authorization": "Bearer secret"}
    client = create_client(token="secret", max_bytes=100)
    url = f"{GRAPHS}/{client.post(GRAPHS, json={'name': 'test'}, headers=token).json()['id']}"
    for method, route in [("PUT", f"{url}/files?name=a.tsv"), ("POST", "/v1/decode")]:
        cases = [
            ({}, b"a", 401),
            ({"Authorization": "Bearer wrong"}, b"a", 401),
            (token | {"Host": "other.example"}, b"a", 421),
            (token | {"Origin": "http://other.example"}, b"a", 403),
            (token, b"a" * 101, 413),
            (token, iter([b"a" * 60] * 2), 413),
        ]
        for headers, content, status in cases:
            assert client.request(method, route, headers=headers, content=content).status_code == status
    assert [client.get(route).status_code for route in (GRAPHS, f"{url}/export")] == [401, 401]
    assert list(workspace_directory.rglob("a.tsv")) == []


def test_a_request_names_no_path(client, tmp_path):
    url = create_graph(client, {})
    for name in ["../a.tsv", str(tmp_path / "a.tsv"), "b\\a.tsv", "..", "-", "", "a\0.tsv", "a" * 300]:
        assert client.put(f"{url}/files", params={"name": name}, content=b"a\tb\tc\n").status_code == 400
        assert client.post(f"{url}/preview", json={"name": name}).status_code == 404
        assert client.delete(f"{url}/files", params={"name": name}).status_code == 404
        assert client.post("/v1/graph/search", json={"graph": name}).status_code == 404
    assert [path.name for path in tmp_path.rglob("*.*")] == ["workspace.sqlite"]
    response = client.post(f"{url}/training", json={"out": str(tmp_path)})
    assert (response.status_code, response.json()["error"].startswith("out: ")) == (422, True)


def test_the_workspace_has_limits(create_client, monkeypatch):
    client = create_client(max_storage=100_000)
    url = create_graph(client, {f"{index}.tsv": b"a" for index in range(MAX_FILES_PER_GRAPH - 1)})
    response = client.put(f"{url}/files?name=large.tsv", content=b"a" * 100_000)
    assert (response.status_code, "limit of 100,000 bytes" in response.text) == (409, True)
    assert [client.put(f"{url}/files?name={name}", content=b"a").status_code for name in "aba"] == [200, 409, 200]
    assert len(client.get(url).json()["files"]) == MAX_FILES_PER_GRAPH
    monkeypatch.setattr(store, "MAX_GRAPHS", 1)
    assert client.post(GRAPHS, json={"name": "second"}).status_code == 409
    assert len(client.get(GRAPHS).json()["graphs"]) == 2


def test_a_model_that_exceeds_the_storage_limit_is_not_kept(create_client, served_id):
    create_client().post(f"{GRAPHS}/{served_id}/decisions", json={"fact": FACT, "verdict": "accepted"})
    used_bytes = create_client().get(GRAPHS).json()["used_bytes"]
    client = create_client(max_storage=used_bytes + 100)
    assert client.post(f"{GRAPHS}/{served_id}/update").status_code == 409
    assert client.get(GRAPHS).json()["used_bytes"] == used_bytes


def test_an_update_follows_the_decisions_and_leaves_the_served_model(client, served_id, workspace_directory):
    url = f"{GRAPHS}/{served_id}"
    for verdict, is_stored, is_proposed in [("accepted", True, False), ("rejected", False, False), (None, False, True)]:
        client.post(f"{url}/decisions", json={"fact": FACT, "verdict": verdict}).raise_for_status()
        client.post(f"{url}/update").raise_for_status()
        assert client.post("/v1/graph/score", json=TRIPLE | {"graph": served_id}).json()["stored"] == is_stored
        assert not client.post("/v1/graph/score", json=TRIPLE).json()["stored"]
        proposed = client.post("/v1/graph/complete", json={"graph": served_id, "entity": "Graz"}).json()
        assert (FACT in [entry["fact"] for entry in proposed]) == is_proposed
    assert len([path for path in (workspace_directory / served_id).iterdir() if path.is_dir()]) == 1
    assert client.delete(url).status_code == 409


def test_decisions_outlast_a_new_served_model_and_must_be_applied_again(create_client, served_id):
    url, client = f"{GRAPHS}/{served_id}", create_client()
    client.post(f"{url}/decisions", json={"fact": FACT, "verdict": "accepted"})
    client.post(f"{url}/update")
    assert create_client().get(f"{url}/decisions").json()["applied"] == [[*FACT, "accepted"]]
    client = create_client(model=graph.train(GRAPH, method="paths"))
    listed = client.get(f"{url}/decisions").json()
    assert ([entry["fact"] for entry in listed["decisions"]], listed["applied"]) == ([FACT], [])
    assert client.get(url).json()["model"]["method"] == "paths"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet", "ttl", "nt"])
def test_exports_read_back(client, service, served_id, tmp_path, suffix):
    url, accepted, rejected = f"{GRAPHS}/{served_id}", ("=1+1", "pays in", 'a, "b"'), ("Lima", "pays in", "euro")
    details = {"labels": ["x", "y", "z"], "probability": 0.5, "evidence": [{"text": "because"}]}
    client.post(f"{url}/decisions", json={"fact": accepted, "verdict": "accepted"})
    client.post(f"{url}/decisions", json={"fact": rejected, "verdict": "rejected", **details})

    def read_export(content):
        params = {"content": content, "format": suffix, "base": "https://example.org/"}
        (path := tmp_path / f"{content}.{suffix}").write_bytes(client.get(f"{url}/export", params=params).content)
        return graph.read_facts(path)

    decisions = read_export("decisions")
    assert decisions.frame.rows() == [accepted]
    assert decisions.negatives.rows() == ([] if suffix in ("ttl", "nt") else [rejected])
    assert set(read_export("facts").frame.rows()) == {
        service.graph.graph.decode(*fact) for fact in service.graph.graph.facts
    }


def test_the_exported_model_loads(client, served_id, tmp_path):
    zipfile.ZipFile(io.BytesIO(client.get(f"{GRAPHS}/{served_id}/export?content=model").content)).extractall(tmp_path)
    assert graph.predict(tmp_path / "model", "Graz", "pays in", "?").answers[0].value == "euro"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"fact": ["a", "b"], "verdict": null}', "fact: "),
        (b'{"fact": ["a", "b", "\\ud800"], "verdict": null}', "fact.2: "),
        (b'{"fact": ["a", "b", "c"], "verdict": "maybe"}', "verdict: "),
        (b'{"fact": ["a", "b", "c"], "verdict": "accepted", "evidence": [{"text": "\\ud800"}]}', "evidence.0.text: "),
        (b"{", "body: "),
    ],
)
def test_an_invalid_decision_names_its_field(client, served_id, content, cause):
    response = client.post(
        f"{GRAPHS}/{served_id}/decisions", content=content, headers={"Content-Type": "application/json"}
    )
    assert (response.status_code, response.json()["error"].startswith(cause)) == (422, True)


def test_a_later_or_damaged_database_is_refused_and_the_served_model_still_answers(client, workspace_directory):
    create_graph(client, {})
    with closing(sqlite3.connect(workspace_directory / "workspace.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "later version" in client.get(GRAPHS).json()["error"]
    (workspace_directory / "workspace.sqlite").write_text("damaged" * 100)
    assert client.get(GRAPHS).status_code == 503
    assert client.post("/v1/graph/score", json=TRIPLE).is_success


def test_an_opened_file_is_decoded_as_the_cli_reads_it(create_client):
    client, text = create_client(max_bytes=1000), "Réunion à l'hôtel, près de la forêt, après le déjeuner.\n"
    decoded = client.post("/v1/decode", content=text.replace("\n", "\r\n").encode("cp1252")).json()
    assert (decoded["text"], decoded["warnings"][0].startswith("the file is not UTF-8")) == (text, True)
    error = client.post("/v1/decode", content=gzip.compress(b"a" * 1001)).json()["error"]
    assert error.startswith("the file: holds more than the limit of 1,000 bytes")
