"""Progress bars and log messages. They go to standard error, never to standard output."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from abduce.core.errors import sanitize_message

_log = logging.getLogger("abduce")
_bar_shown = threading.Lock()
progress_listeners: list[Callable[[str, float | None], AbstractContextManager[Callable[[float], None]]]] = []
"""If this is not empty, its last item replaces the bar. It is called as `show_progress` is, also for nested blocks."""


def log_info(message: str) -> None:
    """Log a message that is not a result. The CLI prints it; a program gets it from the `abduce` logger."""
    _log.info(sanitize_message(message))


def log_warning(message: str) -> None:
    """Log a message that affects how the result should be interpreted."""
    _log.warning(sanitize_message(message))


@contextmanager
def show_progress(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal while the block runs, and yield a thread-safe `advance(amount)`.

    Only the outermost bar is displayed.
    """
    if progress_listeners:
        with progress_listeners[-1](description, total) as advance:
            yield advance
        return
    if not (sys.stderr.isatty() and _bar_shown.acquire(blocking=False)):
        yield lambda amount: None
        return
    try:
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
            task = bar.add_task(escape(sanitize_message(description)), total=total)
            yield lambda amount: bar.advance(task, amount)
    finally:
        _bar_shown.release()
