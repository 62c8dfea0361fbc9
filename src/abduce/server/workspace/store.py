"""The workspace directory: the database, and for each graph a directory of its files and models.

A model directory is never modified. A new one replaces it when the database names it, so a crash leaves the old one.
"""

import json
import secrets
import shutil
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from abduce.core.answers import to_json
from abduce.core.errors import InputError
from abduce.core.io.files import compute_hash, write_atomically
from abduce.graph.model import Model, load
from abduce.server.settings import MAX_FILES_PER_GRAPH, MAX_GRAPHS
from abduce.server.workspace.database import open_transaction

Row = dict[str, Any]

_CACHED_MODEL_COUNT = 4
_MAX_FILE_NAME_BYTES = 200


class NotFoundError(InputError):
    """A graph or a file that the workspace does not have."""


class ConflictError(InputError):
    """A request that the current state of the workspace does not permit."""


@dataclass(frozen=True)
class WorkspaceLocation:
    directory: Path
    served_id: str  # the id of the graph that the server was started with
    served_name: str


class Workspace:
    """It is thread-safe, and several processes may share its directory."""

    def __init__(self, location: WorkspaceLocation, served_model: Model, max_bytes: int) -> None:
        self.location, self.max_bytes, self._served_model = location, max_bytes, served_model
        self._served_hash = compute_hash(json.dumps(to_json(served_model.manifest)))
        self._load_cached, self._load_lock = lru_cache(_CACHED_MODEL_COUNT)(load), threading.Lock()

    def list_graphs(self) -> list[Row]:
        """Return the served graph, and then the uploaded ones in order of creation."""
        with self._open() as database:
            query = "SELECT id, name FROM graphs WHERE id = ? OR NOT is_served ORDER BY NOT is_served, rowid"
            return database.execute(query, [self.location.served_id]).fetchall()

    def get_graph(self, graph_id: str) -> Row:
        with self._open() as database:
            query = "SELECT * FROM graphs WHERE id = ? AND (id = ? OR NOT is_served)"
            graph = database.execute(query, [graph_id, self.location.served_id]).fetchone()
        if graph is None:
            raise NotFoundError(f"this server has no graph {graph_id[:40]!r}", remedy="It may have been deleted.")
        return graph

    def get_uploaded_graph(self, graph_id: str) -> Row:
        if (graph := self.get_graph(graph_id))["is_served"]:
            raise ConflictError("the graph that the server was started with has no files, and cannot be deleted")
        return graph

    def get_directory(self, graph: Row) -> Path:
        return self.location.directory / graph["id"]

    def create_graph(self, name: str) -> str:
        """Return the id of a new graph that has no files."""
        graph_id = secrets.token_hex(8)
        with self._open(create=True) as database:
            database.execute("INSERT INTO graphs (id, name) VALUES (?, ?)", [graph_id, name])
            if (
                database.execute("SELECT count(*) AS count FROM graphs WHERE NOT is_served").fetchone()["count"]
                > MAX_GRAPHS
            ):
                raise ConflictError(f"the workspace has its limit of {MAX_GRAPHS} graphs", remedy="Delete one.")
        return graph_id

    def delete_graph(self, graph: Row) -> None:
        shutil.rmtree(self.get_directory(graph), ignore_errors=True)
        with self._open(create=True) as database:
            database.execute("DELETE FROM graphs WHERE id = ?", [graph["id"]])
        self._load_cached.cache_clear()

    def count_bytes(self) -> int:
        total = 0
        with suppress(FileNotFoundError):  # A training deletes its checkpoints meanwhile.
            for path in self.location.directory.rglob("*"):
                with suppress(FileNotFoundError):
                    total += path.stat().st_size if path.is_file() else 0
        return total

    def check_storage(self, added_bytes: int = 0) -> None:
        if self.count_bytes() + added_bytes > self.max_bytes:
            cause = f"the workspace would exceed its limit of {self.max_bytes:,} bytes"
            raise ConflictError(cause, remedy="Delete a graph or a file, or raise the server's --max-storage.")

    def list_files(self, graph: Row) -> list[Row]:
        with self._open() as database:
            query = "SELECT name, bytes, role, options, preview FROM files WHERE graph = ? ORDER BY rowid"
            return database.execute(query, [graph["id"]]).fetchall()

    def get_file(self, graph: Row, name: str) -> Row:
        for file in self.list_files(graph):
            if file["name"] == name:
                return file
        raise NotFoundError(f"the graph has no file {name[:_MAX_FILE_NAME_BYTES]!r}")

    def save_file(self, graph: Row, name: str, content: bytes) -> None:
        """Add a file, or replace the content of one. It keeps its name, because readers use the name's suffix."""
        is_plain = name.isprintable() and not set(name) & set("/\\:") and name[:1] not in ("", ".") and name != "-"
        if not is_plain or len(name.encode()) > _MAX_FILE_NAME_BYTES:
            cause = (
                f"name: expected a file name of at most {_MAX_FILE_NAME_BYTES} bytes, without /, \\, : or a leading dot"
            )
            raise InputError(cause, remedy="Rename the file.")
        with self._open(create=True) as database:
            database.execute(  # This takes the write lock, so concurrent uploads are checked one at a time.
                "INSERT INTO files (graph, name, bytes) VALUES (?, ?, ?) "
                "ON CONFLICT DO UPDATE SET bytes = excluded.bytes, preview = NULL",
                [graph["id"], name, len(content)],
            )
            if (
                len(database.execute("SELECT name FROM files WHERE graph = ?", [graph["id"]]).fetchall())
                > MAX_FILES_PER_GRAPH
            ):
                raise ConflictError(f"a graph has at most {MAX_FILES_PER_GRAPH} files", remedy="Remove one.")
            self.check_storage(len(content))
            with write_atomically(self.get_directory(graph) / "files" / name) as path:
                path.write_bytes(content)

    def save_preview(self, graph: Row, file: Row) -> None:
        """Store the `role`, `options` and `preview` of `file`."""
        values = [file["role"], json.dumps(file["options"]), json.dumps(file["preview"]), graph["id"], file["name"]]
        with self._open(create=True) as database:
            database.execute("UPDATE files SET role = ?, options = ?, preview = ? WHERE graph = ? AND name = ?", values)

    def delete_file(self, graph: Row, file: Row) -> None:
        with self._open(create=True) as database:
            database.execute("DELETE FROM files WHERE graph = ? AND name = ?", [graph["id"], file["name"]])
            (self.get_directory(graph) / "files" / file["name"]).unlink(missing_ok=True)

    def list_decisions(self, graph: Row) -> list[Row]:
        with self._open() as database:
            rows = database.execute("SELECT decision FROM decisions WHERE graph = ? ORDER BY rowid", [graph["id"]])
            return [row["decision"] for row in rows]

    def save_decision(self, graph: Row, decision: Row) -> None:
        """Store `decision` in place of any other on its fact. If its verdict is None, only remove that one."""
        key, text = [graph["id"], json.dumps(decision["fact"])], json.dumps(decision)
        with self._open(create=True) as database:
            database.execute("DELETE FROM decisions WHERE graph = ? AND fact = ?", key)
            if decision["verdict"]:
                self.check_storage(len(text))
                database.execute("INSERT INTO decisions VALUES (?, ?, ?)", [*key, text])

    def save_training(self, graph: Row, training: Row) -> None:
        with self._open(create=True) as database:
            database.execute("UPDATE graphs SET training = ? WHERE id = ?", [json.dumps(training), graph["id"]])

    def load_model(self, graph: Row, *, with_decisions: bool = True) -> Model:
        """Return the trained model of `graph`, or the one that has its applied decisions."""
        if not graph["model"]:
            raise ConflictError(f"the graph {graph['name']!r} has no model", remedy="Train it first.")
        name = graph["updated_model"] if with_decisions else None
        if name is None and graph["is_served"]:
            return self._served_model
        with self._load_lock:
            return self._load_cached(self.get_directory(graph) / (name or graph["model"]))

    def install_model(self, graph: Row, source: Path, applied: Sequence[Any] | None = None) -> None:
        """Move the model in `source` into the workspace, as the trained one or as the one with the `applied` decisions.

        Raise `ConflictError` if it exceeds the storage limit, or `graph` has been trained again since it was read.
        """
        directory, name = self.get_directory(graph), f"model-{secrets.token_hex(4)}"
        names = [name, None] if applied is None else [graph["model"], name]
        try:
            self.check_storage()
            with self._open(create=True) as database:
                query = "UPDATE graphs SET model = ?, updated_model = ?, applied = ? WHERE id = ? AND model IS ?"
                values = [*names, json.dumps(applied or []), graph["id"], graph["model"]]
                if not database.execute(query, values).rowcount:
                    raise ConflictError("the graph was trained again or deleted meanwhile", remedy="Try again.")
                source.rename(directory / name)
                replaced = [path for path in directory.glob("model-*") if path.name not in names]
        finally:
            shutil.rmtree(source, ignore_errors=True)
        for path in replaced:
            shutil.rmtree(path, ignore_errors=True)

    @contextmanager
    def _open(self, *, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Yield a transaction in which the served graph has a row. If its model has changed, no decision is applied."""
        with open_transaction(self.location.directory, create=create) as database:
            key = [self.location.served_id, self._served_hash]
            if not database.execute("SELECT id FROM graphs WHERE id = ? AND model = ?", key).fetchone():
                database.execute(
                    "INSERT INTO graphs (id, model, name, is_served) VALUES (?, ?, ?, 1) "
                    "ON CONFLICT DO UPDATE SET model = excluded.model, updated_model = NULL, applied = '[]'",
                    [*key, self.location.served_name],
                )
            yield database
