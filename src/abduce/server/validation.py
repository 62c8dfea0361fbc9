"""Decoding and validating request bodies. Every error names the field or position, and the cause."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from abduce.core.answers import Failure
from abduce.core.errors import InputError, check_unicode, suggest_names
from abduce.server.requests import Request
from abduce.server.settings import MAX_BATCH, Limits

_JSON_TYPES = {dict: "an object", list: "an array", str: "a string", bool: "a boolean", type(None): "null"}


class BodyError(InputError):
    """A body that is not JSON, or does not match the route's schema."""


def parse_body(body: bytes, request_type: type[Request], is_batch: bool, limits: Limits) -> Request | list[Any]:
    """Return the request in `body` or, for a batch, a list with a request or a `Failure` for each item."""
    value = _decode_json(body)
    if not is_batch:
        return _validate_request(value, request_type, limits, "body")
    if not isinstance(value, list):
        raise BodyError(f"body: expected a JSON array of requests, found {_describe_type(value)}")
    if len(value) > MAX_BATCH:
        raise BodyError(f"body: a batch has at most {MAX_BATCH} items, not {len(value)}", remedy="Split the batch.")
    items: list[Request | Failure] = []
    for index, item in enumerate(value):
        try:
            items.append(_validate_request(item, request_type, limits, f"item {index}"))
        except InputError as error:
            fields = item if isinstance(item, dict) else {}
            identifiers = {key: fields[key] for key in ("id", "name") if isinstance(fields.get(key), str | int)}
            items.append(Failure(str(error), identifiers))
    _check_prover_time(sum(item.get_prover_seconds(limits) for item in items if isinstance(item, Request)), limits)
    return items


def _decode_json(body: bytes) -> Any:
    try:
        return json.loads(body)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting") if body else "the body is empty"
        raise BodyError(f"invalid JSON: {cause}", file="body", line=error.lineno, column=error.colno) from None
    except UnicodeDecodeError as error:
        lines = error.object[: error.start].decode(error.encoding, "replace").split("\n")
        cause = f"invalid JSON: byte 0x{error.object[error.start]:02x} is not valid {error.encoding.upper()}"
        raise BodyError(cause, file="body", line=len(lines), column=len(lines[-1]) + 1) from None
    except RecursionError:
        raise BodyError("body: arrays or objects are nested too deeply") from None
    except ValueError:
        raise BodyError("body: an integer has too many digits") from None


def _validate_request(value: Any, request_type: type[Request], limits: Limits, location: str) -> Request:
    if not isinstance(value, dict):
        raise BodyError(f"{location}: expected a JSON object, found {_describe_type(value)}")
    # pydantic would build an error for each of millions of unknown fields.
    field_names = [field.alias or name for name, field in request_type.model_fields.items()]
    if (unknown := next((key for key in value if key not in field_names), None)) is not None:
        remedy = suggest_names(unknown, field_names) or f"The fields are {', '.join(field_names)}."
        raise BodyError(f"{unknown}: unknown field", remedy=remedy)
    try:
        request = request_type.model_validate(value)
    except ValidationError as error:
        raise BodyError(describe_validation_error(error.errors(include_url=False)[0], location)) from None
    _check_prover_time(request.get_prover_seconds(limits), limits)
    return request


def describe_validation_error(first: Mapping[str, Any], location: str) -> str:
    """Return the message for `first`, an entry of pydantic's list of errors."""
    # After the field's name, a string in `loc` names a member of a union type.
    field = ".".join(str(part) for index, part in enumerate(first["loc"]) if index == 0 or isinstance(part, int))
    if first["type"] == "string_unicode":
        try:
            check_unicode(first["input"], "the value")
        except InputError as unicode_error:
            return f"{field}: {unicode_error.cause}"
    cause = first["msg"].removeprefix("Value error, ").replace("valid tuple", "valid list")
    return f"{field or location}: {cause}"


def _describe_type(value: Any) -> str:
    return _JSON_TYPES.get(type(value), "a number")


def _check_prover_time(seconds: float, limits: Limits) -> None:
    if seconds > limits.max_seconds:
        cause = f"{seconds:g} s of prover time is more than this server's limit of {limits.max_seconds:g} s"
        raise InputError(cause, remedy="Lower time_limit, or split the batch.")
