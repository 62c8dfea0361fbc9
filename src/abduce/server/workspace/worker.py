"""The child process that previews an uploaded file or trains a model.

It reads one task from standard input, and writes events to standard output, both as JSON lines. Its working directory
is that of the graph's files, so messages name a file as the user does. It exits when standard input closes.
"""

import json
import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Any

from abduce import graph
from abduce.core.errors import AbduceError, InputError
from abduce.core.io.tables.options import ReadOptions
from abduce.core.io.tables.reader import TableSchema, read_tables
from abduce.core.options import select_options
from abduce.core.progress import progress_listeners
from abduce.graph.data.options import NodeOptions
from abduce.graph.data.reading.column_names import has_end_pair
from abduce.graph.data.reading.labels import read_labels
from abduce.graph.data.reading.nodes import collect_nodes
from abduce.graph.data.reading.rdf.syntaxes import is_rdf

File = dict[str, Any]  # its name, role and options

_SAMPLE_ROW_COUNT, _MAX_CELL_CHARACTERS, _MAX_LISTED_RELATIONS = 6, 200, 2000


@dataclass(eq=False)
class _Stage:
    description: str
    total: float | None
    completed: float = 0


class _EventWriter(logging.Handler):
    """Writes log messages and progress as events."""

    def __init__(self) -> None:
        super().__init__()
        self._stream, self._stages = os.fdopen(os.dup(1), "w"), list[_Stage]()
        os.dup2(2, 1)  # Anything that a library prints goes to the server's log.

    def write(self, **event: Any) -> None:
        self._stream.write(json.dumps(event) + "\n")
        self._stream.flush()

    def emit(self, record: logging.LogRecord) -> None:
        self.write(message=record.getMessage())

    @contextmanager
    def track_progress(self, description: str, total: float | None) -> Iterator[Callable[[float], None]]:
        def advance(amount: float) -> None:
            self.acquire()
            stage.completed += float(amount)
            self.write(progress=[asdict(entry) for entry in self._stages])
            self.release()

        self._stages.append(stage := _Stage(description, total and float(total)))
        advance(0)
        try:
            yield advance
        finally:
            self._stages.remove(stage)
            advance(0)


def preview_file(writer: _EventWriter, file: File) -> None:
    """Report the first rows of a table as they are written, and then what the reader makes of the file."""
    if not is_rdf(file["name"]):
        options = ReadOptions(**select_options(ReadOptions, file["options"]))
        writer.setLevel(logging.CRITICAL)  # The second reading repeats the messages, and any error.
        with suppress(InputError):
            table = read_tables(file["name"], TableSchema(has_end_pair, 3), options)[0]
            rows = [*filter(None, [table.header]), *table.frame.head(_SAMPLE_ROW_COUNT).rows()]
            writer.write(rows=_truncate_cells(rows[:_SAMPLE_ROW_COUNT]))
        writer.setLevel(logging.NOTSET)
    if file["role"] == "labels":
        labels = _read_labels(file)
        writer.write(count=len(labels), sample=_truncate_cells(list(labels.items())[:_SAMPLE_ROW_COUNT]))
        return
    facts = _read_facts(file)
    if file["role"] == "nodes":
        sample = facts.attributes.select("entity", "attribute", "value").sort("entity", maintain_order=True)
        writer.write(count=sample["entity"].n_unique(), sample=_truncate_cells(sample.head(_SAMPLE_ROW_COUNT).rows()))
        return
    frame = facts.negatives if file["role"] == "negatives" and facts.has_truth_values else facts.frame
    relations = frame["relation"].unique().sort().head(_MAX_LISTED_RELATIONS).to_list()
    writer.write(count=frame.height, sample=_truncate_cells(frame.head(_SAMPLE_ROW_COUNT).rows()), relations=relations)


def train_model(files: list[File], options: dict[str, Any]) -> None:
    def read_sources(role: str) -> list[Any]:  # RDF is passed by name, which keeps the blank nodes of two files apart.
        return [file["name"] if is_rdf(file["name"]) else _read_facts(file) for file in files if file["role"] == role]

    labels = {
        name: text for file in files[::-1] if file["role"] == "labels" for name, text in _read_labels(file).items()
    }
    facts, negatives, nodes = map(read_sources, ("facts", "negatives", "nodes"))
    graph.train(facts, negatives=negatives, nodes=nodes, labels=labels or None, **options)


def _read_facts(file: File) -> graph.Facts:
    if file["role"] == "nodes":
        options = select_options(NodeOptions, {f"node_{name}": value for name, value in file["options"].items()})
        return collect_nodes(NodeOptions(nodes=file["name"], **options))
    return graph.read_facts(file["name"], allow_only_negatives=file["role"] == "negatives", **file["options"])


def _read_labels(file: File) -> dict[str, str]:
    return read_labels(file["name"], *map(file["options"].get, ("columns", "sheet", "delimiter")))


def _truncate_cells(rows: list[Any]) -> list[list[str]]:
    return [[(cell or "")[:_MAX_CELL_CHARACTERS] for cell in row] for row in rows]


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(1)


def _run_task() -> None:
    task, writer, log = json.loads(sys.stdin.readline()), _EventWriter(), logging.getLogger("abduce")
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    log.handlers, log.propagate = [writer], False
    log.setLevel(logging.INFO)
    progress_listeners.append(writer.track_progress)
    os.chdir(task["directory"])
    try:
        if "file" in task:
            preview_file(writer, task["file"])
        else:
            train_model(task["files"], task["options"])
    except AbduceError as error:
        writer.write(error=str(error))
    except MemoryError:
        writer.write(error="the server is out of memory")


if __name__ == "__main__":
    _run_task()
