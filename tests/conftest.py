import json
import logging
import signal
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["tests.tiny_time"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A job in the background inherits an ignored Ctrl-C, and would pass that on to the processes that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def isolate_environment(tmp_path_factory):
    """Keeps the tests' outputs out of the user's registry of outputs, and the sentence encoder from downloading."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("ABDUCE_SENTENCE_ENCODER", "none")
        yield


@pytest.fixture(scope="session")
def shared_data():
    """The directory of public benchmarks, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("needs the public benchmarks in ../shared/data")
    return DATA


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    import torch

    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    return request.param


@dataclass
class CliResult:
    status: int
    stdout: str
    stderr: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command line in this process: `cli("graph", "rules", model, "--json").objects`."""
    from abduce.cli.main import main

    log = logging.getLogger("abduce")
    for name in ("handlers", "propagate"):
        monkeypatch.setattr(log, name, getattr(log, name))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["abduce", *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as exit_info:
            main()
        return CliResult(exit_info.value.code or 0, *capsys.readouterr())

    yield run
    log.setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A Dask scheduler and two workers on loopback, each in a directory of its own. A killed worker is restarted."""
    from benchmarks.dask_cluster import start_dask_cluster

    with start_dask_cluster(2, tmp_path_factory.mktemp("cluster")) as address:
        yield address


@pytest.fixture(scope="session")
def shipped_time_model():
    from abduce.core.errors import ModelError
    from abduce.temporal import load_model

    try:
        return load_model()
    except ModelError as error:
        if "cannot be downloaded" not in error.cause:
            raise
        pytest.skip("needs the pretrained encoder, which cannot be downloaded here")
