"""The pool of started worker processes, which all threads share."""

import atexit
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

from abduce.core.errors import AbduceError
from abduce.premises.interrupts import CancelError, DeadlineError, call_interruptibly

START_TIMEOUT_SECONDS = 60
GRACE_SECONDS = 2  # A worker whose reply is later than this is considered dead.


class Reply(NamedTuple):
    output: str
    exit_code: int  # the prover's exit status, or minus the signal that ended it
    cpu_seconds: float


Command = str | Sequence[str] | Callable[[], Reply]
"""The name of a solver in the worker process, a program's arguments, or a function to call in this process."""


class _ThreadCall:
    """A function that runs on a thread. Like a worker process, it signals its end on a connection."""

    def __init__(self, function: Callable[[], Reply], wall_seconds: float) -> None:
        self.connection, sender = Pipe(duplex=False)
        self._cancel = threading.Event()
        self._outcome: Reply | BaseException = Reply("", -signal.SIGKILL, 0.0)
        threading.Thread(
            target=self._run, args=(function, time.monotonic() + wall_seconds, sender), daemon=True
        ).start()

    def _run(self, function: Callable[[], Reply], deadline: float, sender: Connection) -> None:
        try:
            self._outcome = call_interruptibly(function, deadline, self._cancel)
        except (CancelError, DeadlineError):
            pass
        except MemoryError:
            self._outcome = Reply("MemoryError", 1, 0.0)
        except BaseException as error:
            self._outcome = error
        sender.close()

    def finish(self) -> Reply:
        """Return the function's reply, or interrupt the function if it is still running."""
        self._cancel.set()
        self.connection.close()
        if isinstance(outcome := self._outcome, BaseException):
            raise outcome
        return outcome


class Worker:
    """The client side of a worker process. It uses `subprocess`, which also works in a daemonic Dask worker.

    A worker runs one attempt at a time, either in its process or on a thread of this process.
    """

    def __init__(self) -> None:
        self._call: _ThreadCall | None = None
        self._start_process()

    @property
    def connection(self) -> Connection:
        """The connection that becomes readable when the worker has started, or its attempt has ended."""
        return self._call.connection if self._call else self._connection

    def _start_process(self) -> None:
        self._connection, child_connection = Pipe()
        script = Path(__file__).with_name("worker.py")
        with child_connection:
            self.process = subprocess.Popen(
                [sys.executable, "-P", str(script), str(child_connection.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[child_connection.fileno()],
            )
        self.is_started = self.is_busy = False

    def wait_until_started(self) -> None:
        if not self.is_started:
            with suppress(EOFError, OSError):
                self.is_started = self.connection.poll(START_TIMEOUT_SECONDS) and self.connection.recv() == "ready"
        if not self.is_started:
            self._reap_process()
            raise AbduceError("the provers did not start", remedy="Check that `import cvc5, z3` works in this Python.")

    def restart_if_dead(self) -> None:
        if self.process.poll() is not None:
            self.close()
            self._start_process()

    def submit(self, command: Command, text: str, cpu_seconds: float, wall_seconds: float) -> None:
        if callable(command):
            self._call = _ThreadCall(command, wall_seconds)
            return
        self.restart_if_dead()
        self.wait_until_started()
        self.is_busy = True
        with suppress(OSError):  # `receive_reply` detects that the worker has died.
            self.connection.send((command, text, max(cpu_seconds, 0.001), max(wall_seconds, 0.001)))

    def receive_reply(self, timeout: float = 0.0) -> Reply:
        """Return the reply to the running attempt. If the worker dies or hangs, only that attempt fails."""
        if call := self._call:
            self._call = None
            return call.finish()
        reply = None
        with suppress(EOFError, OSError):
            if self.connection.poll(timeout + GRACE_SECONDS):
                reply = Reply(*self.connection.recv())
        self.is_busy = False
        if reply is None:
            self._reap_process()
        return reply or Reply("", -signal.SIGKILL, 0.0)

    def cancel(self) -> None:
        if self._call:
            self.receive_reply()
        elif self.is_busy:
            with suppress(OSError):
                self.connection.send(None)
            self.receive_reply()

    def close(self) -> None:
        if self._call:
            self.receive_reply()
        self.connection.close()
        self.process.terminate()
        try:
            self.process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _reap_process(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(0.2)
        self.close()
        if self.process.returncode == 128 + signal.SIGINT:
            # Ctrl-C also signals the workers, and this propagates it to the threads that use them.
            raise AbduceError("interrupted")


_idle_workers: list[Worker] = []
_lock = threading.Lock()


@contextmanager
def acquire_workers(worker_count: int) -> Iterator[list[Worker]]:
    """Acquire `worker_count` worker processes, spawning new ones if too few are idle.

    On exit, cancel running attempts and release the workers to the pool; on an exception, terminate them.
    """
    with _lock:
        workers = [_idle_workers.pop() for _ in range(min(worker_count, len(_idle_workers)))]
    try:
        workers += (Worker() for _ in range(worker_count - len(workers)))
        yield workers
        for worker in workers:
            worker.cancel()
    except BaseException:
        for worker in workers:  # An interrupt may have left a partial message in the pipe.
            worker.close()
        raise
    with _lock:
        _idle_workers.extend(workers)


def warm_provers(count: int = 1, *, wait: bool = True) -> None:
    """Start `count` prover processes in advance. With `wait`, return only when they are ready."""
    with acquire_workers(count) as workers:
        for worker in workers if wait else ():
            if worker.process.poll() is None or not worker.is_started:
                worker.wait_until_started()


@atexit.register
def stop_provers() -> None:
    """Terminate the idle workers. New ones are started on demand."""
    with _lock:
        workers, _idle_workers[:] = list(_idle_workers), []
    for worker in workers:
        worker.close()
