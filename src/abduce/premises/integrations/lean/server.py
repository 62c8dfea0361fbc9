"""The process that serves one Lean file: `python -m abduce.premises.integrations.lean.server`.

Each line of standard input is a JSON request, which gets one line of standard output. The first request describes the
file's imports, which then load in the background. Each later one has a goal, and its response is one of:

    {"premises": [[name, [score, [evidence, ...]]], ...]}    {"loading": true}      {"error": message}
"""

from __future__ import annotations

import json
import logging
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, BinaryIO

from abduce.core.errors import AbduceError

if TYPE_CHECKING:
    from abduce.premises.integrations.lean.session import Session

_LOADING_WAIT = 0.5  # seconds; the client then repeats its request, and so can tell loading from a hang


def _open_session(request: dict[str, Any]) -> Session:
    from abduce.premises.integrations.lean.session import Session  # This import takes seconds.

    return Session(request)


def serve(requests: BinaryIO, responses: BinaryIO) -> None:
    def send_response(response: dict[str, Any]) -> None:
        responses.write(json.dumps(response, ensure_ascii=False).encode(errors="replace") + b"\n")
        responses.flush()

    opening_request, loader = json.loads(requests.readline()), ThreadPoolExecutor(1)
    loading = loader.submit(_open_session, opening_request)
    send_response({"loading": True})
    declarations: dict[str, Any] = {}
    has_failed = False
    for request in map(json.loads, requests):
        declarations.update(request["declarations"])
        if has_failed or (loading.done() and not loading.exception() and loading.result().is_outdated()):
            loading, has_failed = loader.submit(_open_session, opening_request), False
        try:
            if wait([loading], _LOADING_WAIT).done:
                send_response({"premises": loading.result().answer_request(request, declarations)})
            else:
                send_response({"loading": True})
        except AbduceError as error:
            send_response({"error": str(error)})
            has_failed = loading.exception() is not None  # The user may repair the cause before the next request.


def main() -> None:
    # Lean reads standard error only after the process has ended, so a full pipe would block it.
    logging.getLogger("abduce").addHandler(logging.NullHandler())
    try:
        serve(sys.stdin.buffer, sys.stdout.buffer)
    except Exception as error:
        print(f"{type(error).__name__}: {' '.join(str(error).split())}"[:1000], file=sys.stderr, flush=True)
    if os.name == "posix" and os.getsid(0) == os.getpid():  # Lean starts it in a session of its own.
        os.killpg(0, signal.SIGTERM)  # This also ends an export that is still running.
    os._exit(0)  # A normal exit would wait for the loading thread.


if __name__ == "__main__":
    main()
