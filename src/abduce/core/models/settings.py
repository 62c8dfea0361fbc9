"""A method's settings are a frozen dataclass, whose `Annotated` bounds are checked when a user changes them.

Users and manifests name a setting by its key. That is the field's name, unless `declare_setting` gives another.
"""

import math
from collections.abc import Mapping
from dataclasses import MISSING, field, fields, replace
from typing import Any, TypeVar, get_type_hints

from abduce.core.errors import InputError, suggest_names

Settings = TypeVar("Settings")
Value = TypeVar("Value")


def declare_setting(key: str, default: Value, *, legacy: Any = MISSING) -> Value:
    """Return a field whose key, in `--set` and in manifests, is `key`.

    `legacy` is its value for a model that was stored before the setting existed, if that differs from `default`.
    """
    return field(default=default, metadata={"key": key} | ({} if legacy is MISSING else {"legacy": legacy}))


def serialize_settings(settings: Any) -> dict[str, Any]:
    """Return the values of `settings` by key."""
    return {key: getattr(settings, name) for key, name in _get_field_names(settings).items()}


def deserialize_settings(settings_type: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Invert `serialize_settings`. A missing key gets its legacy value or its default; an unknown key is ignored."""
    entries = fields(settings_type)  # type: ignore[arg-type]
    legacy = {entry.name: entry.metadata["legacy"] for entry in entries if "legacy" in entry.metadata}
    stored = {name: values[key] for key, name in _get_field_names(settings_type).items() if key in values}
    return settings_type(**(legacy | stored))


def apply_settings(defaults: Settings, overrides: Mapping[str, Any] | None) -> Settings:
    """Return `defaults` with `overrides`, whose values may be text as typed on a command line."""
    if not overrides:
        return defaults
    from pydantic import TypeAdapter, ValidationError

    names, types, values = _get_field_names(defaults), get_type_hints(type(defaults), include_extras=True), {}
    for typed_key, value in overrides.items():
        if (key := typed_key.replace("-", "_")) not in names:
            remedy = suggest_names(key, names) or (f"It has {', '.join(names)}." if names else "It has none.")
            raise InputError(f"this method has no setting {typed_key!r}", remedy=remedy)
        try:
            values[names[key]] = parsed = TypeAdapter(types[names[key]]).validate_python(value)
        except ValidationError as error:
            raise InputError(f"the setting {key} cannot be {value!r}", remedy=f"{error.errors()[0]['msg']}.") from None
        if isinstance(parsed, float) and not math.isfinite(parsed):
            raise InputError(f"the setting {key} cannot be {value!r}", remedy="Give a finite number.")
    return replace(defaults, **values)  # type: ignore[type-var]


def _get_field_names(settings: Any) -> dict[str, str]:
    return {entry.metadata.get("key", entry.name): entry.name for entry in fields(settings)}
