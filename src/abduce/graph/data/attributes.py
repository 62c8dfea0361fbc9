"""The attribute store: the names, descriptions, types, categories, numbers, dates and coordinates of entities."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

_TEXT_KEY, _ROWS_KEY, _NUMBERS_KEY = (f"graph.attributes.{key}" for key in ("text", "rows", "numbers"))
_EARTH_RADIUS = 6371.0  # km


class Kind(StrEnum):
    NAME = "name"  # a label or a synonym
    TEXT = "text"  # a description
    TYPE = "type"  # a node type
    CATEGORY = "category"  # a short value that many entities share
    CODE = "code"  # a short value that few entities share, such as an ISO code or an email address
    NUMBER = "number"
    DATE = "date"  # Its number is in years: 2001-07-02 is 2001.5.
    LATITUDE = "latitude"
    LONGITUDE = "longitude"


NUMERIC_KINDS = (Kind.NUMBER, Kind.DATE, Kind.LATITUDE, Kind.LONGITUDE)


@dataclass(frozen=True, eq=False)
class Attributes:
    """One row per value, sorted by (entity, attribute, value). An attribute's id is its index in `names`.

    An entity may have several values of one attribute. The store is false if it has no rows.
    """

    names: Sequence[str] = ()  # [attributes] a column heading or a property's IRI
    kinds: Sequence[Kind] = ()  # [attributes]
    entities: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))  # [rows]
    attributes: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))  # [rows]
    values: Sequence[str] = ()  # [rows] as written in the input
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))  # [rows] NaN unless the kind is numeric

    def __len__(self) -> int:
        return len(self.entities)

    def find_attributes(self, *kinds: Kind) -> list[int]:
        return [attribute for attribute, kind in enumerate(self.kinds) if kind in kinds]

    def find_rows(self, *kinds: Kind) -> NDArray[np.intp]:
        return np.flatnonzero(np.isin(self.attributes, self.find_attributes(*kinds)))

    def get_label(self, attribute: int) -> str:
        """Return the name of `attribute`, or the local name if that is an IRI."""
        name = self.names[attribute]
        return (name.replace("#", "/").rpartition("/")[2] or name) if "://" in name else name

    def get_values(self, entity: int, *kinds: Kind) -> list[tuple[int, str]]:
        """Return the (attribute, value) pairs of `entity` that have one of `kinds`, or all if none is given."""
        rows = range(*np.searchsorted(self.entities, np.array([entity, entity + 1], np.int32)))
        pairs = ((int(self.attributes[row]), self.values[row]) for row in rows)
        return [pair for pair in pairs if not kinds or self.kinds[pair[0]] in kinds]

    def get_texts(self, entity_count: int, *kinds: Kind, separator: str = " ") -> list[str]:
        """Return [entities]: the values of `kinds`, joined by `separator`."""
        texts, rows = [""] * entity_count, self.find_rows(*kinds)
        for entity, row in zip(self.entities[rows].tolist(), rows.tolist(), strict=True):
            texts[entity] += separator + self.values[row] if texts[entity] else self.values[row]
        return texts

    def get_column(self, attribute: int, entity_count: int) -> NDArray[np.float64]:
        """Return [entities]: each entity's first value of `attribute`, or NaN.

        A value that is not numeric is given as its index in `symbols`, so equal values have equal numbers.
        """
        rows, column = np.flatnonzero(self.attributes == attribute), np.full(entity_count, np.nan)
        rows = rows[np.diff(self.entities[rows], prepend=-1) != 0]
        is_numeric = self.kinds[attribute] in NUMERIC_KINDS
        values = self.numbers[rows] if is_numeric else [self.symbols[self.values[row]] for row in rows.tolist()]
        column[self.entities[rows]] = values
        return column

    def get_coordinates(self, entity_count: int) -> NDArray[np.float64]:
        """Return [entities, 2]: the latitude and the longitude in degrees, or NaN."""
        coordinates = np.full((entity_count, 2), np.nan)
        for column, kind in zip(coordinates.T, (Kind.LATITUDE, Kind.LONGITUDE), strict=True):
            rows = self.find_rows(kind)[::-1]
            column[self.entities[rows]] = self.numbers[rows]
        return coordinates

    def find_instances(self, type_name: str) -> NDArray[np.int32]:
        """Return the entities that have the node type `type_name`."""
        return self.entities[[row for row in self.find_rows(Kind.TYPE).tolist() if self.values[row] == type_name]]

    @cached_property
    def symbols(self) -> dict[str, int]:
        """An index for each distinct value that is not numeric."""
        rows = np.flatnonzero(np.isnan(self.numbers)).tolist()
        return {value: index for index, value in enumerate(dict.fromkeys(self.values[row] for row in rows))}

    def to_arrays(self) -> dict[str, np.ndarray]:
        if not self:
            return {}
        text = np.frombuffer(json.dumps([self.names, self.kinds, self.values]).encode(), np.uint8)
        return {_TEXT_KEY: text, _ROWS_KEY: np.stack([self.entities, self.attributes]), _NUMBERS_KEY: self.numbers}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        if _TEXT_KEY not in arrays:
            return cls()
        names, kinds, values = json.loads(arrays[_TEXT_KEY].tobytes())
        entities, attributes = arrays[_ROWS_KEY]
        return cls(names, list(map(Kind, kinds)), entities, attributes, values, arrays[_NUMBERS_KEY])


def compute_kilometers(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the great-circle distances between two arrays of [..., 2] coordinates, by the haversine formula."""
    first, second = np.radians(first), np.radians(second)
    squares = np.sin((second - first) / 2) ** 2
    haversine = squares[..., 0] + np.cos(first[..., 0]) * np.cos(second[..., 0]) * squares[..., 1]
    return 2 * _EARTH_RADIUS * np.arcsin(np.sqrt(haversine.clip(0, 1)))
