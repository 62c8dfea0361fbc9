"""The text of an entity: its name and its description, and their words."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from abduce.graph.data.attributes import Kind
from abduce.graph.data.store import Graph

MAX_NAME_WORDS, MAX_TEXT_WORDS = 12, 96
_MAX_TEXT_LENGTH = 1000
_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # Each is a word, since these scripts have no spaces.
WORD = re.compile(rf"[{_IDEOGRAPHS}]|[^\W_{_IDEOGRAPHS}]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_HEADWORD = re.compile(r"((?:[^\s,:;]+ ){0,4}[^\s,:;]+)(?:[,:]| -) (.*)")  # as in a dictionary: `stool, a simple seat`
_SUFFIX = re.compile(
    r"(?<=\w{3})(?:i[sz]ation|ation|ition|ment|ness|ance|ence|ity|ing|ion|i[sz]e|ate|ive|ous|is[mt]|ical|al|ic|e[rd]|or|ly|[ey])$"
)
_PLURAL = re.compile(r"(?<=\w\w)ies$|(?<=\w\w[^su])s$")
_DOUBLE_CONSONANT = re.compile(r"(?<=\w\w)([b-df-hj-np-tv-z])\1$")
_DETAIL_KINDS = Kind.NAME, Kind.CODE, Kind.CATEGORY


class Document(NamedTuple):
    name: str
    description: str
    details: str  # other names, codes and categories

    @property
    def sentence(self) -> str:
        """The input of the sentence encoder."""
        if self.description.casefold().startswith(self.name.casefold()):
            return self.description
        return f"{self.name}: {self.description}" if self.description else self.name

    @property
    def body(self) -> str:
        """The text in which other entities may be mentioned."""
        match = _HEADWORD.fullmatch(self.description)
        description = match[2] if match and match[1].casefold() == self.name.casefold() else self.description
        return f"{description} | {self.details}" if self.details else description


def build_documents(graph: Graph) -> list[Document]:
    count, get_texts = len(graph.entities), graph.attributes.get_texts
    texts = get_texts(count, Kind.TEXT), get_texts(count, *_DETAIL_KINDS, separator="\0")
    return [_build_document(graph, entity, *pair) for entity, pair in enumerate(zip(*texts, strict=True))]


def build_document(graph: Graph, entity: int) -> Document:
    descriptions, details = (graph.attributes.get_values(entity, *kinds) for kinds in ([Kind.TEXT], _DETAIL_KINDS))
    return _build_document(
        graph, entity, " ".join(value for _, value in descriptions), "\0".join(value for _, value in details)
    )


def split_stems(text: str, limit: int) -> list[str]:
    return list(map(stem_word, WORD.findall(text)[:limit]))


@lru_cache(1 << 18)
def stem_word(word: str) -> str:
    """Remove case, accents, and an English plural and suffix: `Runners` and `running` both give `run`."""
    word = "".join(
        letter for letter in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(letter)
    )
    word = _PLURAL.sub(lambda match: "y" if match[0] == "ies" else "", word)
    return _DOUBLE_CONSONANT.sub(r"\1", _SUFFIX.sub("", word))


def _build_document(graph: Graph, entity: int, description: str, details: str) -> Document:
    """The name is the label, or else an id that has no digits, or else the headword of the description."""
    name, description = graph.entities.get_label(entity), " ".join(description[:_MAX_TEXT_LENGTH].split())
    for _, type_name in graph.attributes.get_values(entity, Kind.TYPE) if name.endswith(")") else ():
        name = name.removesuffix(f" ({type_name})")
    others = " | ".join(value for value in details.split("\0") if value != name)[:_MAX_TEXT_LENGTH]
    if graph.entities.names[entity] not in graph.entities.labels and re.search(r"\d|^_:|/", name):
        name = match[1] if (match := _HEADWORD.fullmatch(description)) else ""
    if " " not in name:
        name = _CAMEL_CASE.sub(" ", name).replace("_", " ")
    return Document(name[:_MAX_TEXT_LENGTH].strip(), description, others)
