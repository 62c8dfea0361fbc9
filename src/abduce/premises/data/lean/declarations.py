"""Declarations as the Lake package exports them. `Abduce/Formula.lean` defines the tokens of a formula."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from abduce.core.errors import InputError
from abduce.premises.logic.syntax import APPLY, BOOLEAN, EQUALS, INDIVIDUAL, LAMBDA, Formula, Kind, Node
from abduce.premises.logic.types import TYPE

PROTOCOL_VERSION = 1
"""Equal to `Abduce.protocolVersion` in the Lake package."""

_SORTS = {"t": TYPE, "o": BOOLEAN, "i": INDIVIDUAL}
_QUANTIFIERS = {"$forall": "!", "$exists": "?", "$lambda": LAMBDA}
_CONNECTIVES = {"$not": "~", "$and": "&", "$or": "|", "$implies": "=>", "$iff": "<=>"}
_CONNECTIVES |= {"$true": "$true", "$false": "$false"}
_LOGICAL_CONSTANTS = frozenset({APPLY, "HEq", "ite", "dite", "Decidable", "$arrow", "$sort", "$omitted"})


@dataclass(frozen=True)
class Declaration:
    """A theorem, or a definition with its defining equation as the formula."""

    name: str
    tokens: Sequence[str]
    tags: Sequence[str] = ()  # any of definition, private, simp and grind
    uses: Sequence[str] = ()  # the theorems in its proof term, and the definitions whose equation lemmas are in it
    cited: Sequence[str] = ()  # the constants that the source text of its proof names

    @classmethod
    def from_json(cls, record: Mapping[str, Any], references: Mapping[str, int] | None = None) -> Self:
        """`references` counts the constants in its source text, which includes the statement."""
        tokens, tags, cited = record["formula"], record["tags"], []
        if references and "definition" not in tags:
            in_statement = Counter(token.partition(" ")[2] for token in tokens)
            cited = [name for name, count in references.items() if count > in_statement[name]]
        return cls(record["name"], tokens, tags, record.get("uses", ()), cited)

    @property
    def formula(self) -> Formula:
        return parse_formula(self.tokens)


def check_protocol_version(version: object) -> None:
    if version != PROTOCOL_VERSION:
        cause = f"the project's Lake package has protocol version {version}, and this abduce has {PROTOCOL_VERSION}"
        raise InputError(cause, remedy="Run `abduce premises install-lean` again.")


def parse_formula(tokens: Sequence[str]) -> Formula:
    """Return the formula of `tokens`, whose first-order arguments all have the sort `$i`."""
    nodes = tuple(map(_parse_token, tokens))
    depth = 0
    for node in nodes:  # The kernels that traverse a formula do not check their bounds.
        if node.arity > depth:
            raise InputError(f"the symbol {node.name} of an exported formula lacks arguments")
        depth += 1 - node.arity
    if depth != 1:
        raise InputError(f"an exported formula has {depth} roots")
    return Formula(nodes)


def is_logical(formula: Formula) -> bool:
    """Whether `formula` is pure logic, like `congrArg` or `of_eq_true`, which tactics insert into most proofs."""
    return all(symbol.name in _LOGICAL_CONSTANTS for symbol in formula.symbols)


@lru_cache(maxsize=1 << 16)
def _parse_token(token: str) -> Node:
    letters, _, name = token.partition(" ")
    if not (name and letters and _SORTS.keys() >= set(letters)):
        raise InputError(f"{token!r} is not a token of an exported formula")
    sorts, arity = tuple(map(_SORTS.__getitem__, letters)), len(letters) - 1
    if name in _QUANTIFIERS:
        return Node(Kind.QUANTIFIER, _QUANTIFIERS[name], arity)
    if name in _CONNECTIVES:
        return Node(Kind.CONNECTIVE, _CONNECTIVES[name], arity)
    if name == "$equals":
        return EQUALS
    if name[0] == "#":
        return Node(Kind.VARIABLE, ("T" if letters == "t" else "X") + name[1:], 0, sorts)
    if name[0] == '"' or name[0].isdigit():
        return Node(Kind.VALUE, name, 0, sorts)
    return Node(Kind.PREDICATE if sorts[-1] == BOOLEAN else Kind.FUNCTION, name, arity, sorts)
