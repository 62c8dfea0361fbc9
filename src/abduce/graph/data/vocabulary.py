"""The mapping between the names of entities or relations and their integer ids."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from abduce.core.errors import InputError, suggest_names

UNSEEN = -1
_MAX_LISTED_MATCHES = 8
_DIACRITICS = re.compile("[\u0300-\u036f]")
_STROKED_LETTERS = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"})


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """A name's id is its index. A label is a human-readable alias, which several names may share."""

    kind: str
    names: Sequence[str]
    labels: Mapping[str, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    @cached_property
    def _aliases(self) -> dict[str, list[int]]:
        """The ids by label and by the local name of an IRI."""
        aliases = defaultdict(list)
        for index, name in enumerate(self.names):
            for alias in {self.labels.get(name), _get_local_name(name)} - {None}:
                aliases[str(alias)].append(index)
        return dict(aliases)

    @cached_property
    def search_keys(self) -> tuple[list[str], list[str]]:
        """The `to_search_key` of each name, and of each label."""
        return [*map(to_search_key, self.names)], [*map(to_search_key, map(self.get_label, range(len(self))))]

    def get_ids(self, names: Iterable[str]) -> NDArray[np.int32]:
        """Return the ids of exact names, with UNSEEN for unknown ones."""
        return np.fromiter((self._ids.get(name, UNSEEN) for name in names), np.int32)

    def find(self, text: str) -> int:
        """Return the id of a name or alias. Raise `InputError` if it is unknown or ambiguous."""
        if text in self._ids:
            return self._ids[text]
        matches = self._aliases.get(text, [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = ", ".join(self.names[index] for index in matches[:_MAX_LISTED_MATCHES])
            ellipsis = ", ..." if len(matches) > _MAX_LISTED_MATCHES else ""
            raise InputError(f"{text!r} is a label of {len(matches)} names", remedy=f"Use one of {listed}{ellipsis}")
        remedy = suggest_names(text, [*self.names, *self._aliases])
        raise InputError(f"the graph has no {self.kind} {text!r}", remedy=remedy)

    def resolve_alias(self, text: str) -> str:
        """Return the name of which `text` is an unambiguous alias, or else `text`."""
        matches = () if text in self._ids else self._aliases.get(text, ())
        return self.names[matches[0]] if len(matches) == 1 else text

    def find_all(self, names: Iterable[str]) -> list[int]:
        """Apply `find` to each of `names`. A string counts as one name."""
        return [self.find(name) for name in ([names] if isinstance(names, str) else names)]

    def get_label(self, index: int) -> str:
        """Return the label, or else the local name of an IRI, or else the name."""
        name = self.names[index]
        return self.labels.get(name) or _get_local_name(name) or name

    def get_labels(self, ids: Iterable[int]) -> dict[str, str]:
        """Return the label by name, for those of `ids` whose label differs from their name."""
        return {self.names[index]: label for index in ids if (label := self.get_label(index)) != self.names[index]}

    def with_names(self, names: Iterable[str], labels: Mapping[str, str]) -> Self:
        """Return the vocabulary with the new `names` appended, so that existing ids stay valid, and their `labels`."""
        new_names = sorted(set(names) - self._ids.keys())
        new_labels = {name: labels[name] for name in new_names if name in labels}
        return replace(self, names=[*self.names, *new_names], labels={**self.labels, **new_labels})


def to_search_key(text: str) -> str:
    """Return `text` case-folded, without diacritics, and with one space for each run of spaces and underscores."""
    if not text.isascii():
        text = _DIACRITICS.sub("", unicodedata.normalize("NFKD", text)).casefold().translate(_STROKED_LETTERS)
    return " ".join(text.lower().replace("_", " ").split())


def _get_local_name(name: str) -> str | None:
    if "://" not in name:
        return None
    return name.replace("#", "/").rpartition("/")[2] or None
