"""The word stems of every entity's name and text, with inverted indexes, in the form that kernels take."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from abduce.graph.completer.attributes.documents import MAX_NAME_WORDS, MAX_TEXT_WORDS, Document, split_stems
from abduce.graph.data.store import Floats, Ids

_MAX_NAME_LENGTH = 64


class Lexicon(NamedTuple):
    """Entity e has two fields of tokens: number 2e is its name, and 2e + 1 its text."""

    offsets: Ids  # [2 * entities + 1]
    tokens: Ids
    posting_offsets: Ids  # [2 * stems + 1] List 2w has the entities with the stem w in their name; 2w + 1, their text.
    postings: Ids
    weights: Floats  # [stems] the inverse document frequency
    hashes: Ids  # [stems] Unlike its id, the hash of a stem does not depend on the other entities.
    name_weights: Floats  # [entities] the sum over the name's distinct stems
    norms: Floats  # [entities] of the weights of all distinct stems
    name_groups: Ids  # [entities] equal for names that have the same stems
    group_sizes: Ids
    character_offsets: Ids  # [entities + 1]
    characters: np.ndarray  # the case-folded names in UTF-8

    @classmethod
    def from_documents(cls, documents: Sequence[Document]) -> Self:
        stem_ids, group_ids = defaultdict[str, int](count().__next__), defaultdict[str, int](count().__next__)
        token_array, sizes, groups = array("i"), array("i"), array("i")
        for document in documents:
            name = split_stems(document.name, MAX_NAME_WORDS)
            groups.append(group_ids[" ".join(name)])
            for stems in name, split_stems(document.body, MAX_TEXT_WORDS):
                token_array.extend(map(stem_ids.__getitem__, stems))
                sizes.append(len(stems))
        tokens, offsets = np.array(token_array, np.int32), _to_offsets(sizes)
        names, texts = (_build_incidence(offsets, tokens, len(stem_ids))[part::2] for part in range(2))
        either = names.maximum(texts)
        weights = np.log((len(documents) + 1) / (either.sum(axis=0) + 0.5)).astype(np.float32)
        lists = _interleave_columns(names, texts)
        encoded = [document.name.casefold().encode()[:_MAX_NAME_LENGTH] for document in documents]
        return cls(
            *(offsets, tokens, lists.indptr.astype(np.int64), lists.indices.astype(np.int32), weights),
            np.array([zlib.crc32(stem.encode()) for stem in stem_ids], np.int64),
            *(names @ weights, np.sqrt(either @ weights**2), np.array(groups, np.int32), np.bincount(groups)),
            *(_to_offsets(map(len, encoded)), np.frombuffer(b"".join(encoded), np.uint8).copy()),
        )

    def build_term_matrix(self) -> Any:
        """Return sparse [entities, stems] weights, in which a stem of the name counts twice."""
        incidence = _build_incidence(self.offsets, self.tokens, len(self.weights))
        return (2 * incidence[::2]).maximum(incidence[1::2]).multiply(self.weights).tocsr()


def _to_offsets(sizes: Iterable[int]) -> Ids:
    return np.concatenate([[0], np.fromiter(sizes, np.int64).cumsum()])


def _build_incidence(offsets: Ids, tokens: Ids, stem_count: int) -> Any:
    """Return sparse [fields, stems]: 1 where the field has the stem."""
    from scipy.sparse import csr_array

    incidence = csr_array(
        (np.ones(len(tokens), np.float32), tokens, offsets), (len(offsets) - 1, stem_count), copy=True
    )
    incidence.sum_duplicates()
    return incidence.sign()


def _interleave_columns(even: Any, odd: Any) -> Any:
    from scipy.sparse import hstack

    return hstack([even.tocsc(), odd.tocsc()], "csc")[:, np.arange(2 * even.shape[1]).reshape(2, -1).T.ravel()]
