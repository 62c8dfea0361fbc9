"""Answering requests with large bodies in a child process.

A thread is not enough: JSON decoding, validation, regular expressions and garbage collection all hold the GIL for a
time that grows with the input, and the event loop cannot run meanwhile.
"""

import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from abduce.core.errors import AbduceError
from abduce.graph.model import load as load_graph
from abduce.premises import load_ranker
from abduce.premises.interrupts import POLL_SECONDS, CancelError, check_cancel
from abduce.server.requests import Request
from abduce.server.responses import compute_response
from abduce.server.service import Service
from abduce.server.validation import parse_body


class LargeRequestProcess:
    """A child process with a copy of the models of `service`. It starts on first use, and again if it has exited.

    Each request has its own connection, whose descriptor is sent over the control socket, and its own thread there.
    """

    def __init__(self, service: Service) -> None:
        self._service = service
        self._lock = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], socket.socket] | None = None

    def answer_body(self, body: bytes, request_type: type[Request], is_batch: bool, cancel: threading.Event) -> bytes:
        """Return the response to `body`, or raise what `parse_body` or `compute_response` raises. Thread-safe."""
        try:
            with self._connect() as connection:
                check_cancel(cancel)
                connection.send((request_type, is_batch))
                connection.send_bytes(body)
                while not connection.poll(POLL_SECONDS):
                    if cancel.is_set():
                        connection.send_bytes(b"cancel")
                        break
                if (error := connection.recv()) is not None:
                    raise error
                return connection.recv_bytes()
        except (EOFError, OSError) as error:
            cause = "the server's process for large requests failed before it responded"
            raise AbduceError(cause, remedy="It may need more memory: split the request.") from error

    def close(self) -> None:
        """Stop the child process, if it is running."""
        child, self._child = self._child, None
        if child:
            process, control = child
            control.close()
            process.kill()
            process.wait()

    def _connect(self) -> Connection:
        with self._lock:
            if self._child is None or self._child[0].poll() is not None:
                self.close()
                return self._start_child()
            return _open_connection(self._child[1])

    def _start_child(self) -> Connection:
        """Start the process, wait until it has loaded the models, and return a connection for one request."""
        service, (control, child_control) = self._service, socket.socketpair()
        # The loaded models are saved again, because their original directories may have changed since startup.
        with child_control, tempfile.TemporaryDirectory(prefix="abduce-models-") as directory:
            service.ranker.save(Path(directory, "premises"))
            service.graph.save(Path(directory, "graph"))
            # -P keeps the working directory off sys.path, and a new session keeps Ctrl-C from reaching the child.
            command = [sys.executable, "-P", "-m", __name__]
            self._child = subprocess.Popen(command, stdin=child_control.fileno(), start_new_session=True), control
            child_control.close()
            with _open_connection(control) as connection:
                options = service.time, service.includes, service.limits, service.jobs, service.query
                connection.send((directory, (*options, service.workspace_location)))
                connection.recv()
        return _open_connection(control)


def _open_connection(control: socket.socket) -> Connection:
    connection, child_connection = Pipe()
    with child_connection:
        socket.send_fds(control, [b"\0"], [child_connection.fileno()])
    return connection


def _accept_connection(control: socket.socket) -> Connection:
    _, descriptors, _, _ = socket.recv_fds(control, 1, 1)
    if not descriptors:
        raise EOFError
    return Connection(descriptors[0])


def _run_child() -> None:
    """Answer requests until the server closes the control socket, which is standard input."""
    with socket.socket(fileno=0) as control, suppress(EOFError, ConnectionError):
        with _accept_connection(control) as connection:
            directory, options = connection.recv()
            service = Service(load_ranker(Path(directory, "premises")), load_graph(Path(directory, "graph")), *options)
            connection.send(None)
        while True:
            threading.Thread(
                target=_answer_connection, args=[_accept_connection(control), service], daemon=True
            ).start()


def _answer_connection(connection: Connection, service: Service) -> None:
    cancel = threading.Event()

    def wait_for_cancel() -> None:
        connection.poll(None)  # The server has sent a cancellation, or closed the connection.
        cancel.set()

    with connection, suppress(EOFError, ConnectionError):
        (request_type, is_batch), body = connection.recv(), connection.recv_bytes()
        threading.Thread(target=wait_for_cancel, daemon=True).start()
        try:
            content = compute_response(parse_body(body, request_type, is_batch, service.limits), service, cancel)
        except (AbduceError, CancelError) as error:
            connection.send(error)
        except Exception as error:  # A bug: the server logs it and responds with status 500.
            connection.send(RuntimeError("".join(traceback.format_exception(error))))
        else:
            connection.send(None)
            connection.send_bytes(content)
        cancel.wait()  # The connection must stay open while the other thread polls it.


if __name__ == "__main__":
    _run_child()
