"""The cost of `train-lean` on Init and Std, and of a warm suggestion among 40,000 and 400,000 premises.

The large library is Init and Std with renamed copies of them. Needs `lake` on PATH.
"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
from harness import create_parser, measure_time, print_table
from premises_lean_data import ROOTS, create_project

from abduce.premises.data.lean.declarations import PROTOCOL_VERSION
from abduce.premises.rankers.features.csr import CsrRows
from abduce.premises.rankers.features.extraction import Channel
from abduce.premises.rankers.lean.modules import Module, ModuleCache
from abduce.premises.rankers.lean.table import DeclarationTable

REQUEST_COUNT = 100
MIN_SHARED_FREQUENCY = 100  # Features that occur this often, such as `Nat`, are the same in all copies.
FEATURE_COLUMNS = [*(channel.name for channel in Channel), "nodes", "ngrams"]
GOAL_MODULES = ["Init.Data.List.Lemmas", "Init.Data.BitVec.Lemmas", "Std.Data.HashMap.Lemmas"]
LEAN_CLIENT = """import Std
import Abduce
open Lean Meta
run_meta for name in [{names}] do
  forallTelescope (← getConstInfo name.toName).type fun _ target => do
    let start ← IO.monoNanosNow
    discard <| LibrarySuggestions.select (← mkFreshExprMVar target).mvarId!
    IO.println ((← IO.monoNanosNow) - start)
"""


def run_measured(command, directory):
    """Return the output of `command`, the CPU seconds of its process tree, and that tree's peak memory in GB."""
    before, peak = resource.getrusage(resource.RUSAGE_CHILDREN), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(command, cwd=directory, stdout=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(entry.memory_info().rss for entry in [process, *process.children(True)]))
            time.sleep(0.25)
        output.seek(0)
        text = output.read()
    assert process.returncode == 0, text
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return text, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak / 2**30


def write_copies(cache, modules, directory, copy_count):
    """Cache `copy_count` renamed copies of `modules`, with empty compiled files in `directory`. Return their names."""
    library = DeclarationTable.concatenate([module.table for module in modules])
    items = np.concatenate([library.lists[column].items for column in FEATURE_COLUMNS])
    features, counts = np.unique(items, return_counts=True)
    shared, names = features[(counts >= MIN_SHARED_FREQUENCY) | (features < 0)], []
    for index, module in enumerate(module for module in modules if len(module.table)):
        lists, values = module.table.lists, module.table.values
        is_renamed = {column: ~np.isin(lists[column].items, shared) for column in FEATURE_COLUMNS}
        is_renamed |= {"uses": True, "cited": True}
        for copy in range(1, copy_count + 1):
            salt = np.int32(copy * 0x9E3779B1 % 2**31)
            renamed = {
                key: CsrRows(lists[key].starts, lists[key].items ^ salt * mask) for key, mask in is_renamed.items()
            }
            table = DeclarationTable({**lists, **renamed}, {**values, "name_hash": values["name_hash"] ^ salt})
            names.append(f"Copy{copy}_{index}")
            (directory / f"{names[-1]}.olean").touch()
            cache.write_module(Module(names[-1], [], table))
    return names


def measure_server(project, workspace, modules, goals):
    """Return the CPU seconds until the first answer, the CPU and wall ms of a warm one, and the memory in GB."""
    command = [sys.executable, "-m", "abduce.premises.integrations.lean.server"]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def send_request(**request):
            print(json.dumps(request), file=server.stdin, flush=True)
            response = json.loads(server.stdout.readline())
            assert "error" not in response, response
            return response

        def request_premises(goal):
            return send_request(
                goal=goal.tokens, declarations=[], current_file=[], count=116, caller=None, evidence_count=0
            )

        paths = {"search_path": list(map(str, workspace.search_path)), "data_directory": str(project.data_directory)}
        send_request(version=PROTOCOL_VERSION, executable=workspace.executable, modules=modules, **paths)
        while "loading" in request_premises(goals[0]):
            pass
        start_seconds = sum(server.cpu_times()[:2])
        with measure_time() as elapsed:
            assert all(request_premises(goal)["premises"] for goal in goals)
        warm_seconds = sum(server.cpu_times()[:2]) - start_seconds
        memory = server.memory_info().rss / 2**30
    return start_seconds, 1000 * warm_seconds / len(goals), 1000 * elapsed.wall / len(goals), memory


def measure_client(project, goals):
    """Return the CPU ms that Lean adds to a warm suggestion, and the median wall ms of one inside Lean."""
    results = []
    for subset in (goals[:1], goals):
        source = LEAN_CLIENT.format(names=", ".join(json.dumps(goal.name, ensure_ascii=False) for goal in subset))
        (project.directory / "Client.lean").write_text(source)
        results.append(run_measured(["lake", "env", "lean", "Client.lean"], project.directory))
    (_, base_seconds, _), (output, seconds, _) = results
    return 1000 * (seconds - base_seconds) / (len(goals) - 1), np.median(list(map(int, output.split()))) / 1e6


def main():
    create_parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as directory:
        os.environ["XDG_CACHE_HOME"] = directory  # The module cache starts empty.
        project = create_project(Path(directory, "project"))
        command = [sys.executable, "-m", "abduce", "premises", "train-lean", "--import", "Std", "--jobs", "1"]
        rows = [[name, *run_measured(command, project.directory)[1:]] for name in ("First run", "Second run")]
        print_table(["train-lean", "CPU s", "Peak GB"], rows)

        workspace = project.open_workspace()
        workspace = replace(workspace, search_path=[*workspace.search_path, Path(directory)])
        cache = ModuleCache(workspace)
        modules = cache.load_closure(ROOTS)
        declarations = [entry for entries in workspace.export_modules(GOAL_MODULES) for entry in entries]
        goals = random.Random(0).sample([entry for entry in declarations if not entry.tags], REQUEST_COUNT)
        names, count, rows = [module.name for module in modules], sum(len(module.table) for module in modules), []
        for copy_count in (0, 8):
            copies = write_copies(cache, modules, Path(directory), copy_count) if copy_count else []
            rows.append([count * (copy_count + 1), *measure_server(project, workspace, names + copies, goals)])
        print_table(["Premises", "Start, CPU s", "Warm, CPU ms", "Warm, wall ms", "GB"], rows)
        print_table(
            ["Lean's CPU ms per suggestion", "Wall ms inside Lean"], [map(float, measure_client(project, goals))]
        )


if __name__ == "__main__":
    main()
