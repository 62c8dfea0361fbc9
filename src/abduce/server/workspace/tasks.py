"""Previews and trainings. Each runs in a child process, which can be killed and whose memory is returned."""

import json
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from abduce.core.errors import AbduceError
from abduce.server.workspace.store import ConflictError, Row, Workspace

_MAX_MESSAGE_COUNT = 200


class _Task:
    """A run of `worker`. `report` has the latest value of each field of its events, and its `messages`."""

    def __init__(self, graph_directory: Path, **task: Any) -> None:
        self.report: Row = {"messages": []}
        self._directory = graph_directory
        # -P keeps the working directory off sys.path, and a new session keeps Ctrl-C from reaching the child.
        command = [sys.executable, "-P", "-m", "abduce.server.workspace.worker"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        self._input = json.dumps({"directory": str(graph_directory / "files"), **task}).encode() + b"\n"

    def run(self) -> Row:
        """Return `report` once the process has exited. If it failed, the report has an `error`."""
        with suppress(BrokenPipeError), self.process as process:
            assert process.stdin and process.stdout
            process.stdin.write(self._input)
            process.stdin.flush()
            for line in process.stdout:
                if line.endswith(b"\n"):  # A killed process may leave a partial line.
                    self._record_event(json.loads(line))
            process.wait()
        if status := self.process.wait():
            self.report |= {"error": f"the process ended with status {status}. It may need more memory."}
        return self.report

    def _record_event(self, event: Row) -> None:
        for key in event.keys() & {"message", "error"}:
            event[key] = event[key].replace(str(self._directory), "the graph's directory")
        if "message" in event:
            event = {"messages": [*self.report["messages"], event["message"]][-_MAX_MESSAGE_COUNT:]}
        self.report = self.report | event


def preview_file(workspace: Workspace, graph: Row, file: Row) -> Row:
    """Read `file` with its role and options, store both with the resulting preview, and return it with that preview."""
    file = file | {"preview": _Task(workspace.get_directory(graph), file=file).run()}
    workspace.save_preview(graph, file)
    return file


class Trainer:
    """Trains one graph of `workspace` at a time."""

    def __init__(self, workspace: Workspace, jobs: int) -> None:
        self._workspace, self._jobs, self._lock = workspace, jobs, threading.Lock()
        self._running: tuple[str, _Task, threading.Thread] | None = None  # the graph's id comes first
        self._stop_state: str | None = None

    def start(self, graph: Row, options: Row) -> None:
        workspace, files = self._workspace, self._workspace.list_files(graph)
        if not any(file["role"] == "facts" for file in files):
            raise ConflictError("the graph has no file of facts", remedy="Add one.")
        with self._lock:
            if self._running:
                raise ConflictError("the server trains one graph at a time", remedy="Wait for the running training.")
            workspace.check_storage()
            workspace.save_training(graph, {"state": "interrupted", "options": options})  # until it has finished
            output_directory = workspace.get_directory(graph) / "training"  # The same name lets it resume.
            settings = options | {"out": str(output_directory), "jobs": self._jobs}
            task = _Task(workspace.get_directory(graph), files=files, options=settings)
            thread = threading.Thread(target=self._finish, args=[graph, options, task, output_directory], daemon=True)
            self._running, self._stop_state = (graph["id"], task, thread), None
            thread.start()

    def get_graph(self, graph_id: str) -> Row:
        """Return the graph's row. Its `training` has the state, options and messages of the latest training."""
        running = self._running  # It is read first, because a training stores its result before it stops running.
        graph = self._workspace.get_graph(graph_id)
        if running and running[0] == graph_id and graph["training"]["state"] == "interrupted":
            graph["training"] |= running[1].report | {"state": "running"}
        return graph

    def stop(self, graph_id: str | None = None) -> None:
        """Cancel the training of `graph_id` if it is running, or without an id interrupt any training."""
        if (running := self._running) and graph_id in (None, running[0]):
            self._stop_state = "cancelled" if graph_id else "interrupted"
            running[1].process.kill()
            running[2].join()

    def _finish(self, graph: Row, options: Row, task: _Task, output_directory: Path) -> None:
        try:
            report = task.run()
            if "error" not in report:
                try:
                    self._workspace.install_model(graph, output_directory)
                except AbduceError as error:
                    report["error"] = str(error)
            state = "done" if "error" not in report else self._stop_state or "failed"
            outcome = {"error": report["error"]} if state == "failed" else {}
            with self._lock:  # `start` must not refuse a client that has seen the final state.
                self._workspace.save_training(
                    graph, {"state": state, "options": options, "messages": report["messages"], **outcome}
                )
                self._running = None
        except BaseException:
            self._running = None
            raise
