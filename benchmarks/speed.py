"""Every command through the CLI, Python and HTTP, on a tiny input, a usual one and one ten times larger.

The CLI's time includes start-up. Python and HTTP are timed after one call on the tiny input, with models loaded.
"""

import json
import logging
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from harness import create_parser, measure_time, print_table
from http_server import create_client, start_server
from speed_inputs import SCALES, get_input_directory

from abduce import graph, premises, temporal

BATCH = 1000  # the server's limit
# A child's peak memory starts at its parent's, so a small process runs each command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print([time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10])
"""
TIME_TRAINING = {"tune": "heads"}


class Command(NamedTuple):
    arguments: str
    call: Callable  # run in the directory of inputs
    request: Callable | None = None  # gives the route and the body


@cache
def _load_model(path):
    return graph.load(path)


def get_model():
    return _load_model(Path("model").resolve())


def read_triples(file):
    rows = (line.split("\t") for line in Path(file).read_text().splitlines())
    return [dict(zip(("head", "relation", "tail"), row, strict=True)) for row in rows]


def read_records(file):
    lines = map(json.loads, Path(file).read_text().splitlines())
    return [{name: value for name, value in line.items() if name != "correct"} for line in lines]


def read_problem():
    return {"problem": Path("problem.p").read_text()}


COMMANDS = {
    "premises rank": Command("problem.p", lambda: premises.rank("problem.p"), read_problem),
    "premises prove": Command(
        "problem.p --time-limit 5",
        lambda: premises.prove("problem.p", time_limit=5),
        lambda: read_problem() | {"time_limit": 5},
    ),
    "premises train": Command(
        "library.p --deps proofs.deps --set lessons=400 --out ranker",
        lambda: premises.train("library.p", deps="proofs.deps", settings={"lessons": 400}),
    ),
    "premises evaluate": Command(
        "ranker library.p --deps proofs.deps --only goals.txt",
        lambda: premises.evaluate("ranker", "library.p", deps="proofs.deps", only="goals.txt"),
    ),
    "premises learn": Command(
        "library.p --goals goals.txt --time-limit 0.3 --out scratch/learned",
        lambda: premises.learn("library.p", "scratch/learned", goals="goals.txt", time_limit=0.3),
    ),
    "graph train": Command("facts.tsv --effort 0.25 --out model", lambda: graph.train("facts.tsv", effort=0.25)),
    "graph predict": Command(
        "model --queries queries.tsv",
        lambda: graph.predict_many(get_model(), "queries.tsv"),
        lambda: read_triples("queries.tsv"),
    ),
    "graph score": Command(
        "model --facts test.tsv", lambda: graph.score_many(get_model(), "test.tsv"), lambda: read_triples("test.tsv")
    ),
    "graph complete": Command("model", lambda: graph.complete(get_model()), dict),
    "graph audit": Command("model", lambda: graph.audit(get_model()), dict),
    "graph duplicates": Command("model", lambda: graph.find_duplicates(get_model()), dict),
    "graph update": Command(
        "model --add test.tsv --out scratch/updated", lambda: graph.update_model(get_model(), add="test.tsv")
    ),
    "graph rules": Command("model", lambda: graph.rules(get_model()), dict),
    "graph evaluate": Command("model test.tsv", lambda: graph.evaluate(get_model(), "test.tsv")),
    "graph export": Command(
        "model scratch/vectors.parquet", lambda: graph.export(get_model(), "scratch/vectors.parquet")
    ),
    "time parse": Command(
        "--input texts.jsonl --no-encoder",
        lambda: temporal.parse_many("texts.jsonl", encoder=False),
        lambda: [record | {"encoder": False} for record in read_records("texts.jsonl")],
    ),
    "time timeline": Command(
        "--input texts.jsonl --no-encoder",
        lambda: temporal.build_timelines("texts.jsonl", encoder=False),
        lambda: [record | {"encoder": False} for record in read_records("texts.jsonl")],
    ),
    "time fill": Command(
        "--input blanks.jsonl", lambda: temporal.fill_many("blanks.jsonl"), lambda: read_records("blanks.jsonl")
    ),
    "time check": Command(
        "--input texts.jsonl", lambda: temporal.check_many("texts.jsonl"), lambda: read_records("texts.jsonl")
    ),
    "time train": Command(
        "texts.jsonl --tune heads --out scratch/time", lambda: temporal.train("texts.jsonl", settings=TIME_TRAINING)
    ),
    "time evaluate": Command("blanks.jsonl", lambda: temporal.evaluate("blanks.jsonl")),
}
COLD = ["--help", "graph predict model person1 'lives in' ?", "premises rank problem.p", "time parse 'at 6 pm'", "demo"]
BATCHES = ["graph predict", "graph score", "graph complete", "graph audit", "graph evaluate", "time parse", "time fill"]


def reset_scratch_directory(directory):
    shutil.rmtree(directory / "scratch", ignore_errors=True)
    (directory / "scratch").mkdir()
    return directory


@contextmanager
def limit_cores(cores):
    """The processes that start meanwhile are limited to this number of cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:cores])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def time_cli(arguments, directory):
    """Return the wall seconds and the peak megabytes of one command."""
    command = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "abduce", *shlex.split(arguments)]
    process = subprocess.run(command, cwd=reset_scratch_directory(directory), capture_output=True, text=True)
    if process.returncode:
        raise RuntimeError(f"{arguments}: {process.stderr}")
    return json.loads(process.stdout)


def time_python(name, directories):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(time_in_process, name, directories).result()


def time_in_process(name, directories):
    logging.disable(logging.WARNING)
    seconds = []
    for directory in (directories[0], *directories):
        with chdir(reset_scratch_directory(directory)):
            if "model" in COMMANDS[name].arguments.split()[:1]:
                get_model()
            with measure_time() as elapsed:
                if isinstance(result := COMMANDS[name].call(), Iterator):
                    list(result)
        seconds.append(elapsed.wall)
    return seconds[1:]


def time_http(names, directory, tiny):
    """Return the wall seconds of each command that has a route."""

    def time_request(name, body):
        post, route, batch = create_client(url), name.replace(" ", "/"), isinstance(body, list)
        with measure_time() as elapsed:
            for part in [body[start : start + BATCH] for start in range(0, len(body), BATCH)] if batch else [body]:
                status, answer = post(route + "/batch" * batch, part)
                if status != 200:
                    raise RuntimeError(f"{name}: {answer}")
        return elapsed.wall

    seconds, options = {}, ["--graph", directory / "model"] * any(name.startswith("graph") for name in names)
    with start_server(*options) as (url, _):
        time_request(
            "time fill", {"text": "It took ___."}
        )  # The encoder loads meanwhile, and would slow the first commands.
        for name in (name for name in names if COMMANDS[name].request):
            for input_directory in (tiny, directory):
                with chdir(input_directory):
                    seconds[name] = time_request(name, COMMANDS[name].request())
    return seconds


def format_values(values):
    return " / ".join(f"{value:.3g}" if value < 100 else f"{value:,.0f}" for value in values)


def measure_commands(names, directories):
    rows = {}
    for name in names:
        flags = "" if name == "graph export" else " --json"
        runs = [
            time_cli(f"{name} {COMMANDS[name].arguments}{flags}", directory)
            for directory in (directories[0], *directories)
        ][1:]
        seconds = time_python(name, directories)
        rows[name] = [*map(format_values, zip(*runs, strict=True)), format_values(seconds), seconds[2] / seconds[1]]
        print(name, *rows[name], file=sys.stderr, sep=" | ")
    http_seconds = [time_http(names, directory, directories[0]) for directory in directories]
    print_table(
        [" / ".join(SCALES), "CLI, s", "CLI, MB", "Python, s", "large over usual", "HTTP, s"],
        (
            [name, *row, format_values(item[name] for item in http_seconds if name in item)]
            for name, row in rows.items()
        ),
    )


def measure_cold_start(_, directories):
    print_table(
        ["cold start", "s, least of 5", "MB"],
        ([item, *min(time_cli(item, directories[0]) for _ in range(5))] for item in COLD),
    )


def measure_cores(names, directories):
    def measure_seconds(name, count):
        with limit_cores(count):
            cli = time_cli(f"{name} {COMMANDS[name].arguments} --json", directories[-1])[0]
            return cli, time_python(name, [directories[0], directories[-1]])[-1]

    def row(name):
        pairs = zip(measure_seconds(name, 1), measure_seconds(name, 2), strict=True)
        return name, *(cell for item, two in pairs for cell in (format_values([item, two]), item / two))

    header = ["large, on one core / two", "CLI, s", "ratio", "Python, s", "ratio"]
    print_table(header, (row(name) for name in BATCHES if name in names))


if __name__ == "__main__":
    parts = {"commands": measure_commands, "cold": measure_cold_start, "cores": measure_cores}
    arguments = create_parser(__doc__)
    arguments.add_argument("parts", nargs="*", default=list(parts), help=f"{', '.join(parts)}; the first trains models")
    arguments.add_argument("--only", nargs="*", default=[""], help="the commands that begin with one of these")
    parsed = arguments.parse_args()
    selected = [name for name in COMMANDS if name.startswith(tuple(parsed.only))]
    for part in parsed.parts:
        parts[part](selected, [get_input_directory(parsed.data, size) for size in SCALES])
