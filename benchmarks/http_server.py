"""The server: its cost over the Python call, 32 clients at once, and schemathesis against its OpenAPI."""

import http.client
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
from harness import create_parser, print_table

CLIENTS = 32


@contextmanager
def start_server(*options):
    """Yield the URL and the process of a server on a free port of loopback. Its default workspace is temporary."""
    with (
        tempfile.TemporaryDirectory() as workspace,
        tempfile.NamedTemporaryFile("r") as log,
        open(log.name, "w") as stream,  # noqa: PTH123
    ):
        command = [sys.executable, "-m", "abduce", "serve", "--port=0", f"--workspace={workspace}", *options]
        process = subprocess.Popen(command, stderr=stream)
        try:
            log_text = ""
            while not (match := re.search(r"Serving on (\S+)/\n", log_text := log_text + log.read())):
                if process.poll() is not None:
                    raise RuntimeError(log_text + log.read())
                time.sleep(0.05)
            yield match[1], process
        finally:
            process.terminate()
            process.wait()


def create_client(url):
    """Return a function that posts over one connection, and gives the status and the object."""
    connection = http.client.HTTPConnection(url.removeprefix("http://"))

    def post(route, body):
        connection.request("POST", f"/v1/{route}", json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, json.loads(response.read())

    return post


def build_calls():
    """For each route, a body and the Python call that it corresponds to."""
    from abduce import graph, premises, temporal
    from abduce.examples import GRAPH, PROBLEM, QUERY

    model, problem = graph.train(GRAPH), PROBLEM.read_text()
    sentence, blank, options = "We open at 9 am for 3 hours.", "I boiled the egg for ___.", ["7 minutes", "7 days"]
    return {
        "premises/rank": ({"problem": problem}, lambda: premises.rank(premises.parse_problem(problem))),
        "premises/prove": ({"problem": problem}, lambda: premises.prove(premises.parse_problem(problem), jobs=1)),
        "graph/predict": (
            dict(zip(("head", "relation", "tail"), QUERY, strict=True)),
            lambda: graph.predict(model, *QUERY),
        ),
        "time/parse": ({"text": sentence}, lambda: temporal.parse(sentence)),
        "time/fill": ({"text": blank, "options": options}, lambda: temporal.fill(blank, options)),
    }


def measure_overhead(url, routes):
    for route, (body, call) in routes.items():
        call(), create_client(url)(route, body)
    for route, (body, call) in routes.items():
        post, pairs = create_client(url), []
        for _ in range(40):
            start, _, middle, _, end = (
                time.perf_counter(),
                call(),
                time.perf_counter(),
                post(route, body),
                time.perf_counter(),
            )
            pairs.append((1000 * (middle - start), 1000 * (end - middle)))
        python_milliseconds, http_milliseconds = map(statistics.median, zip(*pairs, strict=True))
        yield route, python_milliseconds, http_milliseconds, http_milliseconds - python_milliseconds


def measure_load(url, process, routes, seconds):
    from abduce.core.answers import to_json

    def summarize_result(result):
        return result.get("status") or json.loads(json.dumps(result), parse_float=lambda text: round(float(text), 1))

    expected, end = (
        {route: summarize_result(to_json(call())) for route, (_, call) in routes.items()},
        time.monotonic() + seconds,
    )

    def send_requests(number):
        post, outcomes = create_client(url), Counter()
        while time.monotonic() < end:
            route = list(routes)[(number + outcomes.total()) % len(routes)]
            status, result = post(route, routes[route][0])
            outcomes[
                status if status != 200 else "correct" if summarize_result(result) == expected[route] else "wrong"
            ] += 1
        return outcomes

    with ThreadPoolExecutor(CLIENTS) as pool:
        outcomes, sizes = pool.map(send_requests, range(CLIENTS)), []
        for _ in range(4):
            time.sleep(seconds / 4)
            sizes.append(psutil.Process(process.pid).memory_info().rss >> 20)
        print(f"{CLIENTS} clients for {seconds} s: {dict(sum(outcomes, Counter()))}; MB at each quarter: {sizes}")


if __name__ == "__main__":
    arguments = create_parser(__doc__)
    arguments.add_argument("--schema-only", action="store_true", help="run schemathesis alone")
    options = arguments.parse_args()
    with start_server() as (url, process), tempfile.TemporaryDirectory() as temporary_directory:
        if not options.schema_only:
            print_table(["median ms", "Python", "HTTP", "overhead"], measure_overhead(url, routes := build_calls()))
            measure_load(url, process, routes, 60)
        checks = ["run", f"{url}/openapi.json", "--checks", "not_a_server_error", "--seed", "0"]
        checks += ["--max-examples", "20", "--request-timeout", "120"]
        subprocess.run(
            [sys.executable, "-c", "from schemathesis.cli import schemathesis as s; s()", *checks],
            cwd=temporary_directory,
            check=True,
        )
