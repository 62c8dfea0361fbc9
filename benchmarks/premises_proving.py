"""Problems proved on one core, on the reporting part of each set. Axioms are shuffled.

The time is the CPU time of this process and its provers, so that the load of the machine matters little. It includes
reading and ranking in a warm process, and excludes minimisation and checking. The schedule does not depend on the
time limit, so one run gives the counts for all shorter limits too.
"""

import hashlib
import json
import os
import random
import re
import statistics
import subprocess
import threading
import time
from pathlib import Path

import psutil
from harness import create_parser, print_table
from premises_origins import list_casc_problems, list_sledgehammer_problems, read_peer_times, sample_hol_light_problems
from premises_problems import BenchmarkLibrary

from abduce import premises
from abduce.premises.logic.tptp.writer import format_problem
from abduce.premises.provers.backends import find_provers
from abduce.premises.provers.pool import warm_provers
from abduce.premises.provers.proving import prepare_ranker

CUTOFF_SECONDS = (0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 10.0)
PEER_SETS = {"casc": list_casc_problems, "sledgehammer": list_sledgehammer_problems}
PEER_COMMANDS = {"E": ["eprover", "--auto", "--silent"], "cvc5": ["cvc5", "--lang=tptp", "--full-saturate-quant"]}
COUNTER_SATISFIABLE = {"SOT_rvhvUq+xc_2_conj_1.p"}  # according to Vampire; every other problem is taken for a theorem
WALL_PER_CPU_SECOND = 20


def prove_problem(problem, ranker, provers, seconds):
    """Return the status after at most about `seconds` of CPU time, that time, and the prover that succeeded."""
    warm_provers()  # Cancelling a search terminates its worker.
    workers = psutil.Process().children()

    def get_cpu_seconds():
        try:
            return time.process_time() + sum(sum(worker.cpu_times()[:4]) for worker in workers)
        except psutil.NoSuchProcess:
            return start + seconds

    def cancel_at_limit():
        while not cancel.wait(max(start + seconds - get_cpu_seconds(), 0.02)):
            if get_cpu_seconds() - start >= seconds:
                cancel.set()

    cancel, start = threading.Event(), get_cpu_seconds()
    threading.Thread(target=cancel_at_limit).start()
    options = {"model": ranker, "provers": provers, "jobs": 1, "minimise": False, "check": False, "cancel": cancel}
    try:
        result = premises.prove(problem, time_limit=WALL_PER_CPU_SECOND * seconds, **options)
    finally:
        cancel.set()
    return result.status, get_cpu_seconds() - start, result.prover


def read_shuffled(path):
    """Return the text of a problem without includes, with its statements in random order after the declarations."""
    statements = re.split(r"(?m)^(?=(?:tff|fof)\()", path.read_text())
    random.Random(path.name).shuffle(statements)
    statements.sort(key=lambda text: (not re.match(r"[^,]*,\s*type", text), "$tType" not in text))
    return premises.ProblemText("".join(statements), path.name)


def load_set(name, arguments):
    """Return the ranker, and an iterator over the name and the source of each problem of the set `name`."""
    data, sample_size = arguments.data, arguments.sample
    if name == "casc":
        return None, ((path.name, path) for path in list_casc_problems(data, "reporting"))
    if name == "sledgehammer":
        return None, ((path.name, read_shuffled(path)) for path in list_sledgehammer_problems(data, "reporting"))
    if name == "hol-light":
        problems = sample_hol_light_problems(data, sample_size or 100)
        return None, ((problem.name, premises.ProblemText(format_problem(problem.statements))) for problem in problems)
    if name == "mizar40":  # the articles that MPTP2078 does not have
        library, articles = BenchmarkLibrary(data, name), {n.partition("_")[2] for n in BenchmarkLibrary(data).indices}
        names = sorted(n for n in library.list_proved_theorems() if n.partition("_")[2] not in articles)
        names = random.Random(0).sample(names, sample_size or 60)
        premises.rank(library.build_problem(max(names, key=library.indices.get)))  # Index it once, as a batch does.
        return None, ((n, library.build_problem(n)) for n in names)
    library = BenchmarkLibrary(data)
    # The first 100 in this order are the data set's sample of the split.
    names = sorted(library.read_split(f"{name}_test"), key=lambda n: hashlib.sha256(f"s{n}".encode()).digest())
    names = names[:sample_size]
    return library.get_ranker(name), ((n, premises.ProblemText(library.format_problem(n))) for n in names)


def run_set(name, arguments):
    """Return the status and the time of each problem. With `--record`, an interrupted run resumes."""
    provers = [prover for prover in find_provers() if prover not in arguments.without]
    ranker, problems = load_set(name, arguments)
    ranker = prepare_ranker(ranker)
    path = arguments.record and arguments.record.with_suffix(f".{name}.json")
    recorded, results = json.loads(path.read_text()) if path and path.exists() else {}, {}
    for key, problem in problems:
        if key not in recorded or (recorded[key][0] == "GaveUp" and recorded[key][1] < arguments.seconds):
            recorded[key] = prove_problem(problem, ranker, provers, arguments.seconds)
            if path:
                path.write_text(json.dumps(recorded))
        results[key] = recorded[key]
    return results


def count_by_cutoff(times, limit):
    return [sum(seconds <= cutoff for seconds in times) if cutoff <= limit else "" for cutoff in CUTOFF_SECONDS]


def build_rows(name, results, arguments):
    title = f"{name} ({len(results)})"
    proved = {
        key for key, (status, *_) in results.items() if status in ("Theorem", "ContradictoryAxioms", "Unsatisfiable")
    }
    disproved = {key for key, (status, *_) in results.items() if status in ("CounterSatisfiable", "Satisfiable")}
    wrong_count = len(proved & COUNTER_SATISFIABLE) + len(disproved - COUNTER_SATISFIABLE)
    yield [title, "abduce", *count_by_cutoff([results[key][1] for key in proved], arguments.seconds), wrong_count]
    for peer, times in read_peer_times(arguments.data, name).items() if name in PEER_SETS else ():
        yield [title, peer, *count_by_cutoff([times[key] for key in results if key in times], 2), ""]


def measure_peer_speed(arguments):
    """Print how this machine's CPU time compares with that of `peers.tsv`, on proofs that took at least 0.2 s there."""
    paths = list_casc_problems(arguments.data, "reporting")
    for peer, command in PEER_COMMANDS.items():
        ratios, times = [], read_peer_times(arguments.data, "casc")[peer]
        for path in (path for path in paths if times.get(path.name, 0) >= 0.2):
            start = sum(psutil.Process().cpu_times()[2:4])
            limited = ["prlimit", "--cpu=5", *command, path]
            subprocess.run(limited, env=os.environ | {"TPTP": str(path.parents[1])}, capture_output=True)
            ratios.append((sum(psutil.Process().cpu_times()[2:4]) - start) / times[path.name])
        print(f"{peer} takes {statistics.median(ratios):.2f} times as long here, as the median of {len(ratios)} proofs")


def plot_results(table, path):
    from matplotlib.figure import Figure

    titles = list(dict.fromkeys(row[0] for row in table))
    figure = Figure(figsize=(3.6 * len(titles), 3), layout="constrained")
    for axes, title in zip(figure.subplots(1, len(titles), squeeze=False)[0], titles, strict=True):
        for row in (row for row in table if row[0] == title):
            counts = [count for count in row[2:-1] if count != ""]
            axes.semilogx(CUTOFF_SECONDS[: len(counts)], counts, marker="o", label=row[1])
        axes.set(title=title, xlabel="seconds", ylabel="proved")
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("sets", nargs="*", default=[*PEER_SETS, "hol-light", "mizar40", "random", "chrono"])
    argument_parser.add_argument("--seconds", type=float, default=2, help="the CPU time for each problem")
    argument_parser.add_argument("--sample", type=int, help="the number of theorems of a library")
    argument_parser.add_argument("--without", nargs="+", default=[], metavar="PROVER", help="provers to leave out")
    argument_parser.add_argument("--record", type=Path, help="keep each result in files with this prefix, and reuse it")
    argument_parser.add_argument("--peer-speed", action="store_true", help="rerun E and Debian's cvc5 for scale")
    argument_parser.add_argument("--plot", help="write proved against time to this image")
    arguments = argument_parser.parse_args()
    if arguments.peer_speed:
        measure_peer_speed(arguments)
    table = [row for name in arguments.sets for row in build_rows(name, run_set(name, arguments), arguments)]
    print_table(["Problems", "System", *(f"{limit:g} s" for limit in CUTOFF_SECONDS), "Wrong"], table)
    if arguments.plot:
        plot_results(table, arguments.plot)
