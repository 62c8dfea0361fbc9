import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from fastapi.testclient import TestClient

from abduce.core.errors import InputError
from abduce.examples import PROBLEM
from abduce.server import serve
from abduce.server.app import create_app
from abduce.server.service import Service
from abduce.server.settings import ServeOptions

CHAIN = "fof(a, axiom, p). fof(b, axiom, p => q). fof(c, conjecture, q)."
# Fourteen pigeons in thirteen holes, which takes a prover hours.
PIGEONS = [f"fof(a, axiom, {' | '.join(f'p{pigeon}_{hole}' for hole in range(13))})." for pigeon in range(14)]
EXCLUSIONS = [
    f"(~p{pigeon}_{hole} | ~p{other}_{hole})" for pigeon in range(14) for other in range(pigeon) for hole in range(13)
]
HARD_PROBLEM = "".join([*PIGEONS, f"fof(b, axiom, {' & '.join(EXCLUSIONS)})."])


def test_a_route_returns_the_clis_object(post, cli, served):
    graph, model = served["graph"], ["--model", served["time"]]
    query, text = {"head": "Lyon", "relation": "speaks", "tail": "?"}, "It leaves at 9 am, takes two hours, lands at 3."
    for route, body, arguments in [
        ("premises/rank", {"problem": PROBLEM.read_text(), "name": str(PROBLEM), "top": 3}, [PROBLEM, "--top", 3]),
        ("graph/predict", query, [graph, *query.values()]),
        ("graph/score", {**query, "tail": "French"}, [graph, "Lyon", "speaks", "French"]),
        ("graph/complete", {"top": 4}, [graph, "--top", 4]),
        (
            "graph/complete",
            {"per_relation": 1, "min_probability": 0.5},
            [graph, "--per-relation=1", "--min-probability=.5"],
        ),
        ("graph/duplicates", {"top": 4}, [graph, "--top", 4]),
        ("time/timeline", {"text": "We met on 3 May 2021."}, ["We met on 3 May 2021.", *model]),
        ("graph/rules", {"top": 4}, [graph, "--top", 4]),
        ("time/parse", {"text": text}, [text, *model]),
        ("time/check", {"turns": [text]}, [text, *model]),
        ("time/fill", {"text": "At ___.", "options": ["9 pm"]}, ["At ___.", "--option", "9 pm", *model]),
    ]:
        result, printed = post(route, body).json(), cli(*route.split("/"), *arguments, "--json").objects
        assert (result if isinstance(result, list) else [result]) == printed, route


def test_candidates_are_names_and_never_a_path(post, tmp_path):
    query = {"head": "Lyon", "relation": "speaks", "tail": "?"}
    answers = post("graph/predict", query | {"candidates": ["French"]}).json()["answers"]
    assert [answer["value"] for answer in answers] == ["French"]
    (tmp_path / "names.txt").write_text("French\n")
    assert post("graph/predict", query | {"candidates": str(tmp_path / "names.txt")}).status_code == 422


def test_an_smtlib_problem_is_recognised_by_its_text(post):
    problem = "(declare-const p Bool) (assert p) (assert (not p)) (check-sat)"
    assert post("premises/prove", {"problem": problem}).json()["status"] == "Unsatisfiable"


def test_an_invalid_item_of_a_batch_affects_no_other(post):
    valid, invalid = post("premises/prove/batch", [{"problem": CHAIN}, {"problem": "fof(", "name": "second"}]).json()
    assert (valid["status"], sorted(valid["premises"])) == ("Theorem", ["a", "b"])
    assert invalid["error"].startswith("second, line 1")


def test_an_include_reads_nothing_outside_the_operators_directory(post, served):
    def prove(include):
        return post("premises/prove", {"problem": f"include('{include}'). fof(c, conjecture, p)."})

    assert prove("shared.ax").json()["premises"] == ["shared"]
    for include in ("../outside.ax", served["includes"].parent / "outside.ax"):
        assert (prove(include).status_code, "cannot find the include" in prove(include).text) == (400, True)
    assert post("premises/rank", {"problem": str(PROBLEM)}).status_code == 400


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("premises/prove", {"problem": CHAIN, "time_limit": 21}, 400, "limit of 20 s"),
        ("premises/prove/batch", [{"problem": CHAIN}] * 3, 400, "split the batch"),
        ("premises/prove", {"problem": CHAIN, "declared": {"x": "true"}}, 422, "declared"),
        ("graph/predict", {"head": "Lyonn", "relation": "speaks", "tail": "?"}, 400, "Did you mean 'Lyon'"),
        ("graph/predict", {"head": "Lyon", "relation": "speaks", "tail": "?", "with": ["facts.tsv"]}, 422, "with.0"),
        ("time/fill", {"text": "No gap."}, 400, "no blank"),
        ("time/parse", {"text": "x", "model": "directory"}, 422, "model"),
        ("time/parse", {}, 422, "either"),
        ("time/parse", {"text": "x" * 100_000}, 413, "limit of 100,000 bytes"),
    ],
)
def test_bad_input_is_a_4xx_with_its_cause(post, route, body, status, cause):
    response = post(route, body)
    assert response.status_code == status
    assert cause in response.json()["error"]


def test_the_host_origin_and_size_are_checked(post):
    assert post("time/parse", {"text": "x"}, headers={"Host": "other.example"}).status_code == 421
    assert post("time/parse", {"text": "x"}, headers={"Origin": "http://other.example"}).status_code == 403
    assert (
        post("time/parse", content=iter([b" " * 60_000] * 2), headers={"Content-Type": "application/json"}).status_code
        == 413
    )


def test_long_proofs_fill_their_own_queue_and_stall_nothing_else(post):
    with ThreadPoolExecutor(4) as pool:
        proofs = [pool.submit(post, "premises/prove", {"problem": HARD_PROBLEM, "time_limit": 1.5}) for _ in range(4)]
        while not any(proof.done() for proof in proofs):
            time.sleep(0.01)
        assert post("time/parse", {"text": "noon"}).json()["times"][0]["value"] == "12:00"
        assert not all(proof.done() for proof in proofs)
    assert sorted(proof.result().status_code for proof in proofs) == [200, 200, 200, 429]


def test_health_and_schema(server):
    assert httpx.get(f"{server}/health", trust_env=False).json()["status"] == "ok"
    assert "/v1/graph/predict/batch" in httpx.get(f"{server}/openapi.json", trust_env=False).json()["paths"]


def test_another_address_needs_a_token(served, monkeypatch):
    monkeypatch.delenv("ABDUCE_TOKEN", raising=False)
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it must refuse before it listens"))
    with pytest.raises(InputError, match="needs a token"):
        serve(host="0.0.0.0")
    monkeypatch.undo()
    client = TestClient(
        create_app(Service.load(ServeOptions(**served, jobs=1)), token="secret"), base_url="http://localhost"
    )
    statuses = [
        client.post("/v1/time/parse", json={"text": "x"}, headers=headers).status_code
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer secret"})
    ]
    assert statuses == [401, 401, 200]


@pytest.mark.parametrize(
    ("route", "items"),
    [
        ("graph/predict", [{"head": name, "relation": "speaks", "tail": "?"} for name in ("Porto", "Prto", "Graz")]),
        ("graph/score", [dict.fromkeys(("head", "relation", "tail"), name) for name in ("", "Porto")]),
        ("graph/score", [{"head": "Graz", "relation": "pays in", "tail": "euro", "evidence": n} for n in (0, 2, 2)]),
        (
            "time/parse",
            [{"text": "at 6 pm", "id": "a"}, {"turns": ["today", "at noon"]}, {"text": "x", "now": "never"}],
        ),
        ("time/check", [{"text": "February 30", "encoder": False}, {"text": "", "encoder": False}]),
        ("time/fill", [{"text": "No gap."}, {"text": "It took ___.", "options": ["3 minutes"]}]),
    ],
)
def test_a_batch_answers_as_its_items_do_alone(post, route, items):
    batch_results, single_results = post(f"{route}/batch", items).json(), [post(route, item).json() for item in items]
    assert [entry.get("error") or entry for entry in batch_results] == [
        entry.get("error") or entry for entry in single_results
    ]


@pytest.mark.parametrize("options", [{"format": "timeml"}, {"format": "ics"}, {"format": "ics", "zone": "Asia/Tokyo"}])
def test_parse_adds_the_clis_document(post, cli, options):
    def list_lines(document):
        return [line for line in document.splitlines() if not line.startswith("DTSTAMP")]

    body = {"text": "Come tomorrow at 3 pm.", "now": "2024-03-06", **options}
    flags = [f"--{name}={value}" for name, value in body.items() if name != "text"]
    expected = list_lines(cli("time", "parse", body["text"], *flags).stdout)
    for result in [post("time/parse", body).json(), *post("time/parse/batch", [body] * 2).json()]:
        assert (list_lines(result[options["format"]]), len(result["times"])) == (expected, 2)
    assert post("time/parse", body | {"format": "timeml", "zone": "UTC"}).status_code == 400


def test_statements_identify_the_used_premises(post):
    problem = "fof(a, axiom, p).\nfof(a, axiom, r).\nfof(c, conjecture, r)."
    result = post("premises/prove", {"problem": problem, "statements": True, "time_limit": 20}).json()
    assert [(entry["name"], entry["line"], entry["text"]) for entry in result["statements"]] == [
        ("a", 2, "r"),
        ("c", 3, "r"),
    ]
    assert "p)" not in result["reduced_problem"]
    assert post("premises/draw", {"problem": problem, "formula": "a", "text": "p"}).json()["text"] == "p"
