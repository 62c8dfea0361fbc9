"""The workspace's SQLite database. A transaction is on disk before its request is answered."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from abduce.core.errors import AbduceError

_FILE_NAME = "workspace.sqlite"
_VERSION = 1
_LOCK_TIMEOUT_SECONDS = 60
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS graphs (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    is_served INTEGER NOT NULL DEFAULT 0,
    model TEXT,  -- the trained model's directory; for a served graph, the hash of its manifest
    updated_model TEXT,  -- the directory of that model with the decisions in `applied`
    applied JSON_TEXT NOT NULL DEFAULT '[]',  -- [head, relation, tail, verdict] of each
    training JSON_TEXT
);
CREATE TABLE IF NOT EXISTS files (
    graph TEXT NOT NULL REFERENCES graphs ON DELETE CASCADE,
    name TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    role TEXT NOT NULL DEFAULT 'facts',
    options JSON_TEXT NOT NULL DEFAULT '{{}}',
    preview JSON_TEXT,
    PRIMARY KEY (graph, name)
);
CREATE TABLE IF NOT EXISTS decisions (
    graph TEXT NOT NULL REFERENCES graphs ON DELETE CASCADE,
    fact JSON_TEXT NOT NULL,
    decision JSON_TEXT NOT NULL,
    PRIMARY KEY (graph, fact)
);
PRAGMA user_version = {_VERSION};
COMMIT;
"""

sqlite3.register_converter("JSON_TEXT", json.loads)


@contextmanager
def open_transaction(directory: Path, *, create: bool) -> Iterator[sqlite3.Connection]:
    """Yield a connection whose rows are dictionaries, and commit at the end of the block.

    Unless `create`, a missing database is an empty one in memory, so that a server that only answers writes nothing.
    """
    path = directory / _FILE_NAME
    try:
        if create:
            directory.mkdir(0o700, parents=True, exist_ok=True)
        target = path if create or path.exists() else ":memory:"
        with closing(sqlite3.connect(target, _LOCK_TIMEOUT_SECONDS, sqlite3.PARSE_DECLTYPES)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > _VERSION:
                raise AbduceError("the workspace was written by a later version of abduce", remedy="Upgrade abduce.")
            if not version:
                connection.executescript(_SCHEMA)
            connection.execute("PRAGMA foreign_keys = ON")
            connection.row_factory = _convert_row
            with connection:
                yield connection
    except (OSError, sqlite3.Error) as error:
        cause = f"the server cannot use its workspace: {getattr(error, 'strerror', None) or error}"
        raise AbduceError(cause, remedy="Check the directory of --workspace.") from error


def _convert_row(cursor: sqlite3.Cursor, row: tuple[Any, ...]) -> dict[str, Any]:
    return {column[0]: value for column, value in zip(cursor.description, row, strict=True)}
