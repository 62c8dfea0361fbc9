"""The routes, and how errors become statuses."""

import asyncio
import re
import threading
from collections.abc import AsyncIterator, Callable, Collection, Mapping
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Annotated, Any, cast

from fastapi import Body, FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import create_model
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import Response, StreamingResponse

from abduce.core.errors import AbduceError, InputError, ModelError
from abduce.server.executors import BoundedExecutor
from abduce.server.large_requests import LargeRequestProcess
from abduce.server.middleware import RequestValidationMiddleware
from abduce.server.pages import add_pages
from abduce.server.requests import ROUTES
from abduce.server.responses import compute_response, serialize_result
from abduce.server.service import Service
from abduce.server.settings import LARGE_BODY_BYTES, MAX_BATCH
from abduce.server.uploads import decode_upload
from abduce.server.validation import BodyError, describe_validation_error, parse_body
from abduce.server.workspace.routes import BINARY_BODY, build_router
from abduce.server.workspace.store import ConflictError, NotFoundError
from abduce.server.workspace.tasks import Trainer

_RESPONSE_CHUNK_BYTES = 1 << 20
_JSON_MEDIA_TYPE = re.compile(r"application/([\w.-]+\+)?json\s*(;|$)", re.IGNORECASE)
_STATUS_BY_ERROR_TYPE = {BodyError: 422, NotFoundError: 404, ConflictError: 409, ModelError: 503, InputError: 400}


ErrorResponse = create_model("Refusal", error=(str, ...))  # The schema's name is part of the API.


_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorResponse, "description": cause}
    for status, cause in {
        400: "Bad input",
        401: "The token is missing or wrong",
        404: "The workspace has no such graph or file",
        409: "The workspace is full, or the graph is not in the required state",
        413: "The request is too large",
        422: "A field is missing, unknown or out of range",
        429: "The queue is full",
        503: "A model or prover is not available",
    }.items()
}


def create_app(service: Service, *, hosts: Collection[str] = (), token: str | None = None) -> FastAPI:
    thread_counts = dict.fromkeys(("quick", "proof", "time", "workspace"), service.jobs) | {"whole-graph": 1}
    executors = {name: BoundedExecutor(name, count, service.limits.queue) for name, count in thread_counts.items()}
    large_requests, trainer = LargeRequestProcess(service), Trainer(service.workspace, service.jobs)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        for executor in executors.values():
            executor.close()
        large_requests.close()
        trainer.stop()

    # FastAPI's own pages for the schema would load scripts from the internet.
    app = FastAPI(title="abduce", version=version("abduce"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.add_middleware(RequestValidationMiddleware, hosts=hosts, token=token, max_bytes=service.limits.max_bytes)
    for error_type in (AbduceError, HTTPException, ClientDisconnect, RequestValidationError):
        app.add_exception_handler(error_type, _handle_error)

    @app.get("/health", name="health")
    async def get_health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    @app.get("/v1/examples", name="examples")
    async def get_examples() -> Response:
        """The explorer's initial inputs."""
        return _build_response(serialize_result(service.list_examples()))

    @app.post("/v1/decode", name="decode", openapi_extra=BINARY_BODY, responses=_ERROR_RESPONSES)
    async def decode_file(request: HttpRequest) -> Response:
        """Give the text of the file in the body, which may be compressed or in a legacy encoding."""
        work = partial(decode_upload, await request.body(), service.limits.max_bytes)
        return _build_response(await executors["workspace"].run(lambda: serialize_result(work())))

    for path, route_type in ROUTES.items():
        _add_routes(app, f"/v1/{path}", route_type, service, executors[route_type.executor], large_requests)
    app.include_router(build_router(service, trainer, executors["workspace"]), responses=_ERROR_RESPONSES)
    add_pages(app)
    return app


class _RawRoute(APIRoute):
    """Passes the unparsed HTTP request to the endpoint, whose annotations only generate the OpenAPI schema.

    FastAPI's own handler would parse the body on the event loop, and reject a whole batch for one invalid item.
    """

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def _add_routes(
    app: FastAPI,
    path: str,
    request_type: Any,
    service: Service,
    executor: BoundedExecutor,
    large_requests: LargeRequestProcess,
) -> None:
    async def respond(request: HttpRequest, is_batch: bool) -> Response:
        body, cancel = await request.body(), threading.Event()
        if not _JSON_MEDIA_TYPE.match(content_type := request.headers.get("content-type", "")):
            raise BodyError(f"Content-Type: expected 'application/json', found {content_type!r}")
        if len(body) > LARGE_BODY_BYTES:
            work = partial(large_requests.answer_body, body, request_type, is_batch, cancel)
        else:  # An invalid request is rejected without waiting in the queue.
            parsed = await asyncio.to_thread(parse_body, body, request_type, is_batch, service.limits)
            work = partial(compute_response, parsed, service, cancel)
        # After the body, the only message that can arrive is http.disconnect.
        content, disconnect = asyncio.ensure_future(executor.run(work)), asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([content, disconnect], return_when=asyncio.FIRST_COMPLETED)
            if not content.done():
                raise ClientDisconnect
            return _build_response(content.result())
        finally:
            cancel.set()
            content.cancel()
            disconnect.cancel()

    async def answer_single(request: request_type) -> Response:
        return await respond(request, is_batch=False)

    async def answer_batch(requests: Annotated[list[request_type], Body(max_length=MAX_BATCH)]) -> Response:
        return await respond(cast(HttpRequest, requests), is_batch=True)

    add_route = partial(
        app.router.add_api_route, methods=["POST"], responses=_ERROR_RESPONSES, route_class_override=_RawRoute
    )
    add_route(path, answer_single, name="single", summary=request_type.__doc__)
    add_route(
        f"{path}/batch", answer_batch, name="batch", summary="The same for a list. A bad item gets an error field."
    )


def _build_response(content: bytes) -> Response:
    """Send large `content` in chunks, so that the event loop never copies all of it in one step."""
    if len(content) <= _RESPONSE_CHUNK_BYTES:
        return Response(content, media_type="application/json")

    async def iterate_chunks() -> AsyncIterator[bytes]:
        for start in range(0, len(content), _RESPONSE_CHUNK_BYTES):
            yield content[start : start + _RESPONSE_CHUNK_BYTES]
            await asyncio.sleep(0)

    return StreamingResponse(iterate_chunks(), 200, {"Content-Length": str(len(content))}, "application/json")


def _build_error_response(message: str, status: int, headers: Mapping[str, str] | None = None) -> Response:
    return Response(serialize_result({"error": message}), status, headers, "application/json")


async def _handle_error(_: Any, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _build_error_response(error.detail, error.status_code, error.headers)
    if isinstance(error, ClientDisconnect):
        return _build_error_response("the client disconnected", 400)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]  # Its location starts with "body" or "query", and may name a field of a field.
        path = ".".join(map(str, first["loc"][1:] if first["type"] != "json_invalid" else ()))
        return _build_error_response(describe_validation_error({**first, "loc": [path]}, "body"), 422)
    statuses = (status for error_type, status in _STATUS_BY_ERROR_TYPE.items() if isinstance(error, error_type))
    return _build_error_response(str(error), next(statuses, 503))
