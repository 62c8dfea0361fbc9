"""Reading RDF. Statements between resources are facts; literals are attributes, and some are also labels."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import polars as pl

from abduce.core.errors import InputError
from abduce.core.io.files import PathLike, read_bytes
from abduce.core.progress import log_warning
from abduce.graph.data.rdf_writing import ANNOTATION_NAMESPACE, is_iri, restore_names
from abduce.graph.data.reading.rdf.owl import LOWER_BOUND_PROPERTIES, interpret_owl
from abduce.graph.data.reading.rdf.syntaxes import NO_BASE, parse_rdf
from abduce.graph.data.reading.rdf.xml_checks import decode_document
from abduce.graph.data.reading.sources import ATTRIBUTE_SCHEMA, FACT_SCHEMA, Facts

if TYPE_CHECKING:
    from pyoxigraph import Literal, Quad

_LABEL_PROPERTIES = ("prefLabel", "label", "name", "title")  # in order of priority
_BLANK_LABEL = re.compile(r"""(?:_:|nodeID\s*=\s*["'])([^\s<>"'#,;()\[\]]+)""")
_IRI_WITH_BACKSLASH = re.compile(r'<[^<>"\n\\]*+\\[^<>"\n]*+>')
_CHUNK_SIZE = 100_000


def read_rdf(path: PathLike, scope: str = "") -> Facts:
    """Read one file. Blank nodes belong to their file, so `scope` is appended to their names."""
    text = decode_document(read_bytes(path), path)
    try:
        document = _Document(text, path, scope)
    except InputError as error:
        if "escape" not in error.cause:
            raise
        # A backslash in an IRI stops the tokenizer. Once escaped, it only makes that IRI invalid.
        escaped = _IRI_WITH_BACKSLASH.sub(lambda iri: re.sub(r"\\(?!u[\dA-Fa-f]{4}|U00)", r"\\u005C", iri[0]), text)
        document = _Document(escaped, path, scope)
    statements = document.statements.filter(~pl.col("head").is_in(list(document.annotation_nodes)))
    valid = _drop_invalid_statements(statements, text, path)
    try:
        facts = interpret_owl(valid.select(pl.all().str.strip_prefix(NO_BASE)), document.existential_nodes)
    except InputError as error:
        raise error.relocate(path, None) from None
    return replace(
        facts,
        frame=restore_names(facts.frame, text),
        literals=document.literal_count,
        labels={name.removeprefix(NO_BASE): label for name, (_, _, label) in document.labels.items()},
        attributes=document.build_attributes(),
        prefixes=document.prefixes,
        invalid_statements=statements.height - valid.height,
    )


def _drop_invalid_statements(statements: pl.DataFrame, text: str, path: PathLike) -> pl.DataFrame:
    names = pl.concat(statements.get_columns()).unique(maintain_order=True)
    invalid = [name for name in names if not (name.startswith("_:") or is_iri(name))]
    if not invalid:
        return statements
    for name in (name for name in invalid if "\n" in name and "<" in name):  # It has consumed other statements.
        first_line = name.removeprefix(NO_BASE).partition("\n")[0]
        line = text.count("\n", 0, max(text.find(first_line + "\n"), 0)) + 1
        raise InputError(f"is not valid RDF: the IRI <{first_line.strip()} has no closing >", file=path, line=line)
    valid = statements.filter(~pl.any_horizontal(pl.all().is_in(invalid)))
    count, example = statements.height - valid.height, invalid[0].removeprefix(NO_BASE)
    log_warning(f"{path}: skipped {count:,} statement(s) with an invalid IRI, such as {example!r}.")
    return valid


class _Document:
    """The statements between resources, and what the statements with a literal contribute."""

    def __init__(self, text: str, path: PathLike, scope: str) -> None:
        self.literal_count = 0
        self.labels: dict[str, tuple[bool, int, str]] = {}
        self.prefixes: dict[str, str] = {}
        self.annotation_nodes: set[str] = set()  # the reifications of an export
        self.existential_nodes: set[str] = set()  # cardinality restrictions with a positive lower bound
        self._scope = scope
        self._literals: list[tuple[str, str, bool, str]] = []  # subject, property, whether it is not English, value
        self._anonymous: dict[str, str] = {}
        self._explicit_blanks = {label.rstrip(".") for label in _BLANK_LABEL.findall(text)}
        triples = self._extract_triples(parse_rdf(text, path, prefixes=self.prefixes))
        chunks = [pl.DataFrame(schema=FACT_SCHEMA)]
        while chunk := list(islice(triples, _CHUNK_SIZE)):
            chunks.append(pl.DataFrame(chunk, schema=FACT_SCHEMA, orient="row"))
        self.statements = pl.concat(chunks)

    def build_attributes(self) -> pl.DataFrame:
        """Return the literals. Of a property that has English or untagged values, a subject keeps only those."""
        schema = {"entity": pl.String, "attribute": pl.String, "is_foreign": pl.Boolean, "value": pl.String}
        frame = pl.DataFrame(self._literals, schema, orient="row")
        is_preferred = pl.col("is_foreign") == pl.col("is_foreign").min().over("entity", "attribute")
        frame = frame.filter(is_preferred, ~pl.col("entity").is_in(list(self.annotation_nodes)))
        names = pl.col("entity", "attribute").str.strip_prefix(NO_BASE)
        return frame.with_columns(names, kind=pl.lit(None, pl.String)).select(ATTRIBUTE_SCHEMA.names())

    def _extract_triples(self, statements: Iterator[Quad]) -> Iterator[tuple[str, str, str]]:
        from pyoxigraph import BlankNode, Literal, NamedNode

        def get_name(term: Any) -> str:
            return term.value if type(term) is NamedNode else self._get_blank_name(term.value)

        for statement in statements:
            value = statement.object
            if isinstance(value, NamedNode | BlankNode):
                yield get_name(statement.subject), statement.predicate.value, get_name(value)
            elif isinstance(value, Literal):
                self._add_literal(get_name(statement.subject), statement.predicate.value, value)
            else:  # a triple term
                self.literal_count += 1

    def _get_blank_name(self, label: str) -> str:
        if label not in self._explicit_blanks:  # The parser names `[]` at random.
            label = self._anonymous.setdefault(label, f"anonymous{len(self._anonymous) + 1}")
        return f"_:{label}{self._scope}"

    def _add_literal(self, name: str, predicate: str, literal: Literal) -> None:
        """Keep the best label: English or untagged before others, then by property, then the first in the alphabet."""
        if predicate.startswith(ANNOTATION_NAMESPACE):
            self.annotation_nodes.add(name)
            return
        self.literal_count += 1
        local_name = predicate.replace("#", "/").rpartition("/")[2]
        is_foreign = literal.language is not None and literal.language.lower().partition("-")[0] != "en"
        if text := " ".join(literal.value.split()):
            self._literals.append((name, predicate, is_foreign, text))
        if local_name in _LABEL_PROPERTIES and text:
            candidate = (is_foreign, _LABEL_PROPERTIES.index(local_name), text)
            self.labels[name] = min(candidate, self.labels.get(name, candidate))
        elif predicate in LOWER_BOUND_PROPERTIES and re.search("[1-9]", literal.value):
            self.existential_nodes.add(name)
