"""Declarations with their features, as columns of arrays.

A feature is identified by its hash, not by an entry in a vocabulary. The table of a module therefore depends on no
other module: it is computed once, and a library is the concatenation of its modules' tables.
"""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntFlag
from functools import cache, lru_cache

import numpy as np
from numpy import ndarray

from abduce.premises.data.lean.declarations import Declaration, is_logical, parse_formula
from abduce.premises.logic.packed import PackedFormulas, hash_label, mix_hashes
from abduce.premises.logic.syntax import SYMBOL_KINDS, Kind, Node, Statement
from abduce.premises.logic.types import TYPE
from abduce.premises.rankers.features.csr import CsrRows
from abduce.premises.rankers.features.extraction import Channel
from abduce.premises.rankers.features.index import build_feature_sets, generate_feature_rows
from abduce.premises.rankers.features.inverted import KEY_BITS

FEATURE_SHIFT = 33  # A feature's id is the upper 31 bits of its hash.
_MAX_NGRAM_LENGTH = 3


class Tag(IntFlag):
    DEFINITION = 1
    PRIVATE = 2
    SIMP = 4
    GRIND = 8
    LOGICAL = 16


@dataclass(frozen=True)
class DeclarationTable:
    """A row for each declaration.

    `lists` has a column for each `Channel`; `nodes`, `sizes` and `flags` as in `Query`; `ngrams`; `name` and `formula`
    as bytes; and `uses` and `cited` as hashes of names. `values` has `shape`, `fingerprint`, `name_hash` and `tags`.
    """

    lists: Mapping[str, CsrRows]
    values: Mapping[str, ndarray]

    @classmethod
    def from_declarations(cls, declarations: Sequence[Declaration]) -> DeclarationTable:
        if not declarations:
            return _build_empty_table()
        formulas = [declaration.formula for declaration in declarations]
        packed = PackedFormulas.from_formulas(formulas)
        chunks = list(generate_feature_rows(packed, _get_feature_ids))
        lists = {
            **{channel.name: CsrRows.concatenate([chunk.channels[channel] for chunk in chunks]) for channel in Channel},
            "nodes": CsrRows.concatenate([chunk.nodes for chunk in chunks]),
            "sizes": CsrRows(packed.starts, np.concatenate([chunk.sizes for chunk in chunks])),
            "flags": CsrRows(packed.starts, np.concatenate([chunk.flags for chunk in chunks])),
            "ngrams": _extract_ngrams(packed),
            "name": _pack_bytes([entry.name.encode() for entry in declarations]),
            "formula": _pack_bytes([zlib.compress(json.dumps(entry.tokens).encode(), 1) for entry in declarations]),
            "uses": _pack_names([{*entry.uses, *entry.cited} for entry in declarations]),
            "cited": _pack_names([entry.cited for entry in declarations]),
        }
        tags = [sum(Tag[tag.upper()] for tag in entry.tags) for entry in declarations]
        values = {
            "shape": np.concatenate([chunk.shape for chunk in chunks]),
            "fingerprint": packed.compute_fingerprints(),
            "name_hash": np.array([hash_name(entry.name) for entry in declarations]),
            "tags": (np.array(tags) + int(Tag.LOGICAL) * np.array(list(map(is_logical, formulas)))).astype(np.uint8),
        }
        return cls(lists, values)

    @classmethod
    def concatenate(cls, tables: Sequence[DeclarationTable]) -> DeclarationTable:
        if len(tables := [table for table in tables if len(table)]) <= 1:
            return tables[0] if tables else _build_empty_table()
        return cls(
            {key: CsrRows.concatenate([table.lists[key] for table in tables]) for key in tables[0].lists},
            {key: np.concatenate([table.values[key] for table in tables]) for key in tables[0].values},
        )

    def take(self, rows: ndarray) -> DeclarationTable:
        lists = {key: column.take(rows) for key, column in self.lists.items()}
        return DeclarationTable(lists, {key: column[rows] for key, column in self.values.items()})

    def __len__(self) -> int:
        return len(self.values["tags"])

    def get_name(self, row: int) -> str:
        return self.lists["name"][row].tobytes().decode()

    def get_statement(self, row: int) -> Statement:
        tokens = json.loads(zlib.decompress(self.lists["formula"][row].tobytes()))
        return Statement(self.get_name(row), "axiom", parse_formula(tokens))

    def to_arrays(self) -> dict[str, ndarray]:
        arrays = dict(self.values)
        for key, column in self.lists.items():
            arrays |= {f"{key}.starts": column.starts, f"{key}.items": column.items}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, ndarray]) -> DeclarationTable:
        empty = _build_empty_table()
        lists = {key: CsrRows(arrays[f"{key}.starts"], arrays[f"{key}.items"]) for key in empty.lists}
        return cls(lists, {key: arrays[key] for key in empty.values})


@lru_cache(maxsize=1 << 16)
def hash_name(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(), digest_size=KEY_BITS // 8).digest())


@cache
def _build_empty_table() -> DeclarationTable:
    return DeclarationTable.from_declarations([Declaration("", ["o $true"])]).take(np.empty(0, np.int64))


def _get_feature_ids(hashes: ndarray) -> ndarray:
    return (hashes >> np.uint64(FEATURE_SHIFT)).astype(np.int64)


def _pack_bytes(texts: Sequence[bytes]) -> CsrRows:
    return CsrRows.from_lengths(np.array(list(map(len, texts))), np.frombuffer(b"".join(texts), np.uint8))


def _pack_names(name_lists: Sequence[Collection[str]]) -> CsrRows:
    hashes = [key for names in name_lists for key in sorted(map(hash_name, names))]
    return CsrRows.from_lengths(np.array(list(map(len, name_lists))), np.array(hashes, np.int64))


def _extract_ngrams(packed: PackedFormulas) -> CsrRows:
    """Return the n-grams of each formula's postfix nodes, without types, namespaces and the names of variables.

    They are equal for analogous theorems, such as one about `Array.map` and the one about `List.map` that proves it.
    """
    names = [label.name.rpartition(".")[2] if label.kind in SYMBOL_KINDS else label.name for label in packed.labels]
    names = ["" if label.kind is Kind.VARIABLE else name for label, name in zip(packed.labels, names, strict=True)]
    is_term = np.array([label.sorts != (TYPE,) for label in packed.labels])[packed.nodes]
    unigrams = np.array([hash_label(Node(Kind.FUNCTION, name)) for name in names], np.uint64)[packed.nodes[is_term]]
    rows, ngrams = packed.segment_ids[is_term], unigrams
    parts = [(rows, ngrams)]
    for offset in range(1, _MAX_NGRAM_LENGTH):
        ngrams = mix_hashes(ngrams[:-1], unigrams[offset:])
        is_within_row = rows[:-offset] == rows[offset:]
        parts.append((rows[offset:][is_within_row], ngrams[is_within_row]))
    segment_ids, hashes = map(np.concatenate, zip(*parts, strict=True))
    return build_feature_sets(segment_ids, _get_feature_ids(hashes), len(packed))
