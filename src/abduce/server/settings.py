"""The options of `serve`, and the limits on what a request may ask."""

from collections.abc import Collection
from pathlib import Path

from abduce.core.io.files import PathLike
from abduce.core.options import DeviceOption, JobsOption, declare_option, define_options

TOKEN_VARIABLE = "ABDUCE_TOKEN"
MAX_BATCH = 1000
LARGE_BODY_BYTES = 1 << 20  # A larger body is parsed and answered in a child process.
MAX_GRAPHS, MAX_FILES_PER_GRAPH = 100, 20  # in the workspace


@define_options
class Limits:
    max_bytes: int = declare_option(
        "--max-bytes", "The maximum size of a request.", default=64 << 20, minimum=1, kw_only=False
    )
    max_seconds: float = declare_option(
        "--max-seconds", "The maximum prover time of a request or a batch.", default=60.0, minimum=0.01, kw_only=False
    )
    queue: int = declare_option(
        "--queue", "How many requests of one kind may wait.", default=64, minimum=0, kw_only=False
    )
    max_storage: int = declare_option(
        "--max-storage", "The maximum size of the workspace, in bytes.", default=4 << 30, minimum=0, kw_only=False
    )


def _declare_directory(flag: str, help: str, default_text: str | bool = True) -> PathLike | None:
    return declare_option(flag, help, default=None, value_type=Path, metavar="DIR", default_text=default_text)


@define_options
class ServeOptions(JobsOption, DeviceOption):
    port: int = declare_option("--port", "0 takes any free port.", default=8000, metavar="N", minimum=0, maximum=65535)
    host: str = declare_option(
        "--host", "Any but loopback needs $ABDUCE_TOKEN.", default="127.0.0.1", metavar="ADDRESS"
    )
    premises: PathLike | None = _declare_directory("--premises", "A ranker.", "the shipped one")
    graph: PathLike | None = _declare_directory("--graph", "A graph model.", "the example")
    time: PathLike | None = _declare_directory("--time", "A time model.", "the shipped one")
    includes: PathLike | None = _declare_directory("--includes", "The one directory that TPTP may include from.")
    workspace: PathLike | None = _declare_directory(
        "--workspace", "Where uploaded graphs, their models and decisions are kept.", "the user's data directory"
    )
    allow_hosts: Collection[str] = declare_option(
        "--allow-host",
        "A host name that clients use for this server.",
        default=(),
        value_type=list[str],
        metavar="NAME",
    )
    token: str | None = None  # by default $ABDUCE_TOKEN
    limits: Limits | None = None
