"""Decoding an uploaded problem or text as the command line reads a file."""

import logging
import tempfile
import threading
from pathlib import Path
from typing import Any

from abduce.core.errors import InputError
from abduce.core.io.files import read_text

_DISPLAY_NAME = "the file"


class _ThreadWarnings(logging.Handler):
    """Collects the warnings of the thread that creates it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages, self._thread_id = list[str](), threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread_id:
            self.messages.append(record.getMessage())


def decode_upload(content: bytes, max_bytes: int) -> dict[str, Any]:
    """Return the text of a file that may be compressed or in a legacy encoding, and the reader's warnings."""
    log, warnings = logging.getLogger("abduce"), _ThreadWarnings()
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "upload")).write_bytes(content)
        log.addHandler(warnings)
        try:
            text = read_text(path, limit=max_bytes)
        except InputError as error:
            raise error.relocate(_DISPLAY_NAME, error.line) from None
        finally:
            log.removeHandler(warnings)
    return {"text": text, "warnings": [message.replace(str(path), _DISPLAY_NAME) for message in warnings.messages]}
