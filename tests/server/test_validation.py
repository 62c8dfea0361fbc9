"""Invalid bodies, batch items and field values."""

import json

import pytest

from abduce.server.requests import ROUTES

JSON_HEADERS = {"Content-Type": "application/json"}
PROBLEM = {"problem": "fof(a, axiom, p). fof(c, conjecture, p)."}
VALID_BODIES = {
    **dict.fromkeys(("premises/prove", "premises/rank", "premises/draw"), PROBLEM),
    "graph/predict": {"head": "Lyon", "relation": "speaks", "tail": "?"},
    "graph/score": {"head": "Lyon", "relation": "speaks", "tail": "French"},
    **dict.fromkeys(("graph/complete", "graph/audit", "graph/rules", "graph/search"), {"top": 1}),  # noqa: RUF024
    "graph/duplicates": {"top": 1},
    "graph/facts": {"entity": "Lyon"},
    **{f"time/{name}": {"text": "At 7 pm it took ___."} for name in ("parse", "check", "fill", "timeline")},
}


@pytest.fixture
def post_json(post):
    """Posts with ASCII escapes, the only way to send a lone surrogate as valid UTF-8."""
    return lambda route, body: post(route, content=json.dumps(body), headers=JSON_HEADERS)


def normalize_result(result):
    """Drop a proof's timings, and every float, whose last digits depend on the batch size."""
    if "status" in result:
        return result["status"], result["premises"]
    return json.loads(json.dumps(result), parse_float=lambda _: None)


@pytest.mark.parametrize("route", ROUTES)
def test_each_invalid_batch_item_gets_its_own_error(post, route):
    valid = VALID_BODIES[route]
    first, number, null, unknown, last = post(f"{route}/batch", [valid, 3, None, {"id": 7, "zzz": 1}, valid]).json()
    assert normalize_result(first) == normalize_result(last) == normalize_result(post(route, valid).json())
    assert number == {"error": "item 1: expected a JSON object, found a number"}
    assert null == {"error": "item 2: expected a JSON object, found null"}
    assert (unknown["id"], "unknown field" in unknown["error"]) == (7, True)


def test_an_item_over_the_time_limit_fails_alone(post):
    invalid, valid = post("premises/prove/batch", [{**PROBLEM, "time_limit": 21}, PROBLEM]).json()
    assert ("limit of 20 s" in invalid["error"], valid["status"]) == (True, "Theorem")


@pytest.mark.parametrize("route", ROUTES)
def test_a_lone_surrogate_in_any_field_is_answered_or_rejected(post_json, route):
    fields = [field.alias or name for name, field in ROUTES[route].model_fields.items()]
    for field in [*fields, "\ud800"]:
        for value in ("a\ud800", ["a\ud800"], [["a\ud800", "speaks", "b"]]):
            body = {**VALID_BODIES[route], field: value}
            single, batch = post_json(route, body), post_json(f"{route}/batch", [body])
            assert (single.status_code in (200, 400, 422), batch.status_code) == (True, 200), body
            assert ("error" in single.json()) == ("error" in batch.json()[0])


@pytest.mark.parametrize(
    ("route", "body", "error"),
    [
        ("time/parse", b'{"text":\n  oops}', "body, line 2, column 3: invalid JSON: Expecting value"),
        ("time/parse", b'{"text": "a', "body, line 1, column 10: invalid JSON: Unterminated string"),
        ("time/parse", b'{"text":\n"\xe9"}', "body, line 2, column 2: invalid JSON: byte 0xe9 is not valid UTF-8"),
        ("time/parse", b"", "the body is empty"),
        ("time/parse", b"[" * 50_000, "body: arrays or objects are nested too deeply"),
        ("time/parse", b'{"id": ' + b"9" * 5000 + b"}", "body: an integer has too many digits"),
        ("time/parse", b"[]", "body: expected a JSON object, found an array"),
        ("time/parse/batch", b"{}", "body: expected a JSON array of requests, found an object"),
        ("time/parse/batch", b"[" + b"{}," * 1000 + b"{}]", "at most 1000 items, not 1001"),
        ("time/parse", b'{"texts": "a"}', "texts: unknown field. Did you mean 'text'?"),
        ("time/parse", b'{"text": "a", "id": []}', "id: Input should be a valid string"),
        ("time/parse", b'{"turns": ["a", 1]}', "turns.1: Input should be a valid string"),
        ("graph/search", b'{"text": "\\ud800"}', "text: the value is not valid Unicode: it contains the lone"),
        ("premises/prove", b'{"problem": "fof(\'\\ud800\', axiom, p)."}', "problem, line 1, column 6: "),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_error_names_the_location_and_the_cause(post, route, body, error):
    response = post(route, content=body, headers=JSON_HEADERS)
    assert response.status_code in (400, 422)
    assert error in response.json()["error"]


def test_the_content_type_must_be_json(post):
    response = post("time/parse", content='{"text": "x"}', headers={"Content-Type": "text/plain"})
    assert (response.status_code, response.json()["error"].startswith("Content-Type: ")) == (422, True)
