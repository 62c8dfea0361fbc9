"""The explorer's static files."""

import secrets
from pathlib import Path

from fastapi import FastAPI
from starlette.responses import FileResponse, HTMLResponse, Response

_EXPLORER = Path(__file__).with_name("explorer")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".txt": "text/plain"}
_HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache", "Referrer-Policy": "no-referrer"}
# The editor inserts a style element, and a browser adds style attributes to the text that it edits.
_POLICY = (
    "default-src 'self'; style-src 'self' 'nonce-{}'; style-src-attr 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; frame-ancestors 'none'"
)


def add_pages(app: FastAPI) -> None:
    """Add a route for each file, so that no part of a request is ever used as a path."""
    index_template = (_EXPLORER / "index.html").read_text("utf-8")

    @app.get("/", include_in_schema=False)
    async def send_index() -> Response:
        nonce = secrets.token_urlsafe()
        headers = _HEADERS | {"Content-Security-Policy": _POLICY.format(nonce)}
        return HTMLResponse(index_template.replace("{nonce}", nonce), headers=headers)

    for file in _EXPLORER.rglob("*"):
        if file.suffix in _MEDIA_TYPES:
            _add_file(app, file)


def _add_file(app: FastAPI, file: Path) -> None:
    @app.get(f"/{file.relative_to(_EXPLORER).as_posix()}", include_in_schema=False)
    async def send_file() -> Response:
        return FileResponse(file, headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])
