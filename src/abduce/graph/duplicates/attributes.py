"""Comparison of entities by their node attributes, and the candidate pairs that those suggest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from abduce.graph.data.attributes import NUMERIC_KINDS, Kind
from abduce.graph.data.store import Floats, Graph, Ids, Mask
from abduce.graph.duplicates.names import NameIndex, split_words
from abduce.graph.duplicates.similar_rows import find_similar_pairs
from abduce.graph.duplicates.spelling import build_key_matrix

# The sign is the direction in which a feature may change the probability; 0 leaves it free.
ATTRIBUTE_FEATURES = {
    "compared_count": 0,
    "rarest_shared_value": 1,
    "shared_value_weight": 1,
    "conflict_count": -1,
    "conflict_share": -1,
    "code_conflict_count": -1,
    "max_number_distance": -1,
    "mean_number_distance": -1,
    "rarest_shared_synonym": 1,
    "shared_synonym_count": 1,
    "label_is_synonym": 1,
    "has_descriptions": 0,
    "description_similarity": 1,
    "description_containment": 1,
}
VALUE_KINDS = (Kind.CATEGORY, Kind.CODE, *NUMERIC_KINDS)
MAX_CLOSE_DISTANCE = 0.01  # Two numbers agree if at most this share of their attribute's values lies between them.

_MAX_NUMERIC_ATTRIBUTES, _MAX_DESCRIPTION_CHARACTERS = 32, 1000
_CANDIDATE_COUNT = 3
_COMPARISON_COLUMNS = np.isin(list(ATTRIBUTE_FEATURES), ["compared_count", "shared_synonym_count", "has_descriptions"])


class KeyMatrix(NamedTuple):
    """The keys that each entity has, such as values or words."""

    matrix: csr_array  # [entities, keys] of 0 and 1
    keys: pl.DataFrame  # [keys] the first row of each
    counts: Floats  # [keys] the entities that have it

    @classmethod
    def from_frame(cls, frame: pl.DataFrame, entity_count: int) -> "KeyMatrix":
        """`frame` has the entity as `row`, and a `key`."""
        matrix = build_key_matrix(frame, entity_count).astype(np.float32)
        return cls(matrix, frame.unique("key", keep="first", maintain_order=True), matrix.sum(axis=0))

    def find_shared(self, first: Ids, second: Ids) -> csr_array:
        return self.matrix[first].multiply(self.matrix[second])

    def list_keys(self, shared: csr_array) -> pl.DataFrame:
        """Return the `keys` of the one row of `shared` with their `count`, from the rarest."""
        columns = np.sort(shared.nonzero()[1])
        counts = pl.Series("count", self.counts[columns].astype(np.int64))
        return self.keys[columns].with_columns(counts).sort("count", maintain_order=True)

    def measure_rarest(self, shared: csr_array) -> Floats:
        """Return 1 / the number of other entities that have the rarest key of each row, or 0."""
        rarities, entries = np.zeros(shared.shape[0]), shared.tocoo()
        np.maximum.at(rarities, entries.row, entries.data / np.maximum(self.counts[entries.col] - 1, 1))
        return rarities


class AttributeIndex:
    """Values are compared within one attribute. All names and synonyms are compared with each other."""

    def __init__(self, graph: Graph, names: NameIndex) -> None:
        store, count = graph.attributes, len(graph.entities)
        frame = pl.DataFrame(
            {
                "row": store.entities,
                "attribute": store.attributes,
                "value": pl.Series(list(store.values), dtype=pl.String),
                "number": pl.Series(store.numbers, nan_to_null=True),
            }
        )

        def select_rows(*kinds: Kind) -> pl.DataFrame:
            return frame[store.find_rows(*kinds)]

        self._store, self._types = store, KeyMatrix.from_frame(select_rows(Kind.TYPE).rename({"value": "key"}), count)
        self._value_rows = _add_value_keys(select_rows(*VALUE_KINDS))
        self._values = KeyMatrix.from_frame(self._value_rows, count)
        self._presence = _build_indicator(store.entities, store.attributes, (count, len(store.names)))
        self._holder_counts, value_attributes = self._presence.sum(axis=0), self._values.keys["attribute"].to_numpy()
        shape = len(value_attributes), len(store.names)
        self._value_attributes = _build_indicator(np.arange(shape[0]), value_attributes, shape)
        self._value_weights = np.log((self._holder_counts[value_attributes] + 1) / self._values.counts)
        numeric = sorted(store.find_attributes(*NUMERIC_KINDS), key=lambda attribute: -self._holder_counts[attribute])
        self._numeric = np.array(numeric[:_MAX_NUMERIC_ATTRIBUTES], np.int64)
        self._quantiles = np.empty((count, len(self._numeric)), np.float32)
        for quantiles, attribute in zip(self._quantiles.T, self._numeric.tolist(), strict=True):
            column = pl.Series(store.get_column(attribute, count), nan_to_null=True)
            quantiles[:] = (column.rank() / column.count()).to_numpy()
        self._synonyms, self._labels = _index_synonyms(names.get_primary_texts(), select_rows(Kind.NAME))
        descriptions = select_rows(Kind.TEXT)
        words = descriptions.select("row", key=split_words(descriptions["value"], _MAX_DESCRIPTION_CHARACTERS))
        self._words = KeyMatrix.from_frame(words.explode("key").drop_nulls(), count)
        self._word_weights = np.log((descriptions["row"].n_unique() + 1) / self._words.counts) ** 2
        self._word_totals = self._words.matrix @ self._word_weights

    @property
    def is_described(self) -> Mask:
        """[entities] whether each has an attribute."""
        return np.diff(self._presence.indptr) > 0

    def find_candidates(self, jobs: int | None) -> Iterator[tuple[Ids, Ids]]:
        """Yield pairs that share rare values or synonyms, and pairs that share rare words of their descriptions."""
        for matrix in hstack([self._values.matrix, self._synonyms.matrix], "csr"), self._words.matrix:
            yield find_similar_pairs(matrix, _CANDIDATE_COUNT, jobs)

    def have_different_types(self, first: Ids, second: Ids) -> Mask:
        has_type = np.diff(self._types.matrix.indptr) > 0
        return has_type[first] & has_type[second] & (self._types.find_shared(first, second).sum(axis=1) == 0)

    def find_conflicts(self, first: Ids, second: Ids) -> tuple[csr_array, csr_array]:
        """Return two [pairs, attributes] matrices: both have a value, and none of their values is equal or close."""
        is_compared = np.array([kind in VALUE_KINDS for kind in self._store.kinds], np.float32)
        compared = csr_array(self._presence[first].multiply(self._presence[second]).multiply(is_compared))
        rows, columns = np.nonzero(self._measure_distances(first, second) <= MAX_CLOSE_DISTANCE)
        agreeing = self._values.find_shared(first, second) @ self._value_attributes
        agreeing += _build_indicator(rows, self._numeric[columns], compared.shape)
        return compared, compared - compared.multiply(agreeing > 0)

    def compare_descriptions(self, first: Ids, second: Ids) -> tuple[Floats, Floats]:
        """Return the cosine of the IDF vectors of the words, and the shared part of the shorter description."""
        shared, totals = self._words.find_shared(first, second) @ self._word_weights, self._word_totals[[first, second]]
        return shared / np.maximum(np.sqrt(totals.prod(axis=0)), 1e-9), shared / np.maximum(totals.min(axis=0), 1e-9)

    def _find_shared_synonyms(self, first: Ids, second: Ids) -> csr_array:
        """Return [pairs, synonyms]. Equal labels are left to the name features."""
        return self._synonyms.find_shared(first, second) - self._labels[first].multiply(self._labels[second])

    def list_shared_synonyms(self, first: int, second: int) -> list[str]:
        return self._synonyms.list_keys(self._find_shared_synonyms(*np.array([[first], [second]])))["value"].to_list()

    def list_shared_words(self, first: int, second: int) -> list[str]:
        return self._words.list_keys(self._words.find_shared(*np.array([[first], [second]])))["key"].to_list()

    def list_shared_values(self, first: int, second: int) -> list[tuple[int, tuple[str, str], int]]:
        """Return the attribute, the value as each entity has it, and its number of entities, from the rarest."""
        shared = self._values.list_keys(self._values.find_shared(*np.array([[first], [second]])))
        spellings = []
        for entity in first, second:
            start, stop = self._value_rows["row"].search_sorted(pl.Series([entity, entity + 1], dtype=pl.Int32))
            spellings.append(dict(self._value_rows[start:stop].select("key", "value").rows()))
        rows = shared.select("attribute", "key", "count").rows()
        return [(attribute, (spellings[0][key], spellings[1][key]), count) for attribute, key, count in rows]

    def compute_features(self, first: Ids, second: Ids) -> Floats:
        """Return the [pairs, ATTRIBUTE_FEATURES] matrix."""
        values, synonyms = self._values.find_shared(first, second), self._find_shared_synonyms(first, second)
        compared, conflicts = self.find_conflicts(first, second)
        distances = np.ma.masked_invalid(np.log(self._measure_distances(first, second) + 1e-3))
        if not distances.size:
            distances = np.ma.masked_all((len(first), 1))
        similarity, containment = self.compare_descriptions(first, second)
        columns = {
            "compared_count": compared.sum(axis=1),
            "rarest_shared_value": self._values.measure_rarest(values),
            "shared_value_weight": values @ self._value_weights / np.log(self._presence.shape[0] + 1),
            "conflict_count": conflicts.sum(axis=1),
            "conflict_share": conflicts.sum(axis=1) / np.maximum(compared.sum(axis=1), 1),
            "code_conflict_count": conflicts @ np.array([kind == Kind.CODE for kind in self._store.kinds]),
            "max_number_distance": distances.max(axis=1).filled(np.log(MAX_CLOSE_DISTANCE)),
            "mean_number_distance": distances.mean(axis=1).filled(np.log(MAX_CLOSE_DISTANCE)),
            "rarest_shared_synonym": self._synonyms.measure_rarest(synonyms),
            "shared_synonym_count": synonyms.sum(axis=1),
            "label_is_synonym": synonyms.multiply(self._labels[first] + self._labels[second]).sum(axis=1) > 0,
            "has_descriptions": self._word_totals[[first, second]].min(axis=0) > 0,
            "description_similarity": similarity,
            "description_containment": containment,
        }
        return np.column_stack([columns[name] for name in ATTRIBUTE_FEATURES]).astype(np.float32)

    def _measure_distances(self, first: Ids, second: Ids) -> Floats:
        """Return [pairs, numeric attributes]: the difference of the quantiles of the two numbers, or NaN."""
        return np.abs(self._quantiles[first] - self._quantiles[second])


def has_comparison(features: Floats) -> Mask:
    """Tell for each row of ATTRIBUTE_FEATURES whether the pair has attributes that can be compared."""
    return features[:, _COMPARISON_COLUMNS].sum(axis=1) > 0


def _build_indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> csr_array:
    return csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape=shape).astype(np.float32)


def _add_value_keys(rows: pl.DataFrame) -> pl.DataFrame:
    """Numbers are equal by value, and other values if they differ only in case or white space."""
    text = pl.col("value").str.to_lowercase().str.replace_all(r"\s", "")
    return rows.with_columns(key=pl.format("{} {}", "attribute", pl.col("number").cast(pl.String).fill_null(text)))


def _index_synonyms(labels: pl.Series, rows: pl.DataFrame) -> tuple[KeyMatrix, csr_array]:
    """Return the matrix of the `labels` and the name attributes, and the same matrix of the labels alone."""
    frame = pl.DataFrame({"row": np.arange(len(labels), dtype=np.int32), "value": labels})
    frame = pl.concat([frame.with_columns(is_label=True), rows.select("row", "value", is_label=False)])
    frame = frame.with_columns(key=split_words(frame["value"]).list.sort().list.join(" ")).filter(pl.col("key") != "")
    synonyms = KeyMatrix.from_frame(frame, len(labels))
    label_matrix = build_key_matrix(frame.filter("is_label"), len(labels)).astype(np.float32)
    label_matrix.resize(synonyms.matrix.shape)  # The labels come first, so their keys have the same numbers.
    return synonyms, label_matrix
