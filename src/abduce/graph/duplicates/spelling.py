"""Comparison of two spellings: is their difference an error, or a naming convention of the graph?

Among gene symbols, hundreds of pairs differ by a final `L` and few by a transposition. A misspelled name also has
character n-grams that no other name has.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cpdist
from scipy.sparse import csr_array

from abduce.graph.data.store import Floats, Ids

# The sign is the direction in which a feature may change the probability; 0 leaves it free.
SPELLING_FEATURES = {
    "common_prefix": 0,
    "common_suffix": 0,
    "min_residual": 0,
    "max_residual": 0,
    "is_transposition": 1,
    "is_doubling": 1,
    "edit_count": -1,
    "edit_class_rate": -1,
    "min_edit_neighbors": -1,
    "max_edit_neighbors": -1,
    "expansion_count": 0,
    "min_gram_frequency": -1,
    "max_gram_frequency": 0,
    "shorter_gram_frequency": 0,
    "unique_gram_share": 1,
}

GRAM_LENGTH = 4
_MIN_KEY_LENGTH, _MAX_EDITED_LENGTH = 3, 12  # A longer text shares most of its n-grams with its misspelling.
_MAX_TEXTS_PER_KEY, _MAX_EXPANSIONS = 12, 4


class SpellingIndex:
    """The distinct texts of a graph in sorted order, as lower-case letters and digits."""

    def __init__(self, texts: pl.Series) -> None:
        self.texts = texts.unique().sort()
        self._neighbors = _find_edit_neighbors(self.texts)
        self._neighbor_counts = np.bincount(np.concatenate(self._neighbors), minlength=len(self.texts))
        edits = _describe_edits(*map(self.texts.gather, self._neighbors))
        self._edit_counts = {key: edits[key].value_counts(name="count") for key in ("edit", "edit_class")}
        ends = self.texts.search_sorted(self.texts + chr(0x10FFFF)).to_numpy().astype(np.int64)
        self._expansion_counts = ends - np.arange(len(self.texts)) - 1  # the longer texts that start with each
        self._grams = build_key_matrix(split_grams(self.texts), len(self.texts)).astype(np.float32)
        self._gram_counts = self._grams.sum(axis=0)

    def find_texts(self, texts: pl.Series) -> Ids:
        return self.texts.search_sorted(texts).to_numpy().astype(np.int32)

    def find_candidates(self) -> Iterator[tuple[Ids, Ids]]:
        """Yield pairs of texts that are one edit apart, or of which one is a prefix or the consonants of the other."""
        yield self._neighbors
        is_long = (self.texts.str.len_chars() >= _MIN_KEY_LENGTH).to_numpy()
        for offset in range(1, _MAX_EXPANSIONS + 1):
            rows = np.flatnonzero(is_long & (self._expansion_counts >= offset) & ~self._has_digit)
            yield rows, rows + offset
        consonants = self.texts.str.head(1) + self.texts.str.slice(1).str.replace_all("[aeiou]", "")
        matches = self.find_texts(consonants).clip(max=len(self.texts) - 1)
        rows = np.flatnonzero((self.texts.gather(matches) == consonants).to_numpy() & is_long[matches])
        yield rows, matches[rows]

    def compute_features(self, first: Ids, second: Ids) -> Floats:
        """Return the [pairs, SPELLING_FEATURES] matrix of two arrays of text indices."""
        lengths = [self.texts.gather(side).str.len_chars().to_numpy() for side in (first, second)]
        is_ordered = (lengths[0] < lengths[1]) | ((lengths[0] == lengths[1]) & (first < second))
        shorter, longer = np.where(is_ordered, first, second), np.where(is_ordered, second, first)
        edits = _describe_edits(self.texts.gather(shorter), self.texts.gather(longer))
        edit_count, class_count = (
            edits[key].replace_strict(counts[key], counts["count"], default=0, return_dtype=pl.Int64).to_numpy()
            for key, counts in self._edit_counts.items()
        )
        neighbor_counts = self._neighbor_counts[[shorter, longer]]
        is_truncated = (edits["min_residual"] + edits["common_suffix"] == 0) & (edits["max_residual"] > 0)
        columns = {column.name: column.to_numpy() for column in edits.drop("edit", "edit_class")} | {
            "edit_count": edit_count,
            "edit_class_rate": np.maximum(class_count - 1, 0) / len(self.texts),
            "min_edit_neighbors": neighbor_counts.min(axis=0),
            "max_edit_neighbors": neighbor_counts.max(axis=0),
            "expansion_count": self._expansion_counts[shorter] * is_truncated.to_numpy(),
        }
        columns |= self._compare_grams(shorter, longer)
        return np.column_stack([columns[name] for name in SPELLING_FEATURES]).astype(np.float32)

    @property
    def _has_digit(self) -> np.ndarray:
        return self.texts.str.contains(r"\d").to_numpy()

    def _compare_grams(self, shorter: Ids, longer: Ids) -> dict[str, np.ndarray]:
        """Measure how many texts have the n-grams that only one text of the pair has."""
        left, right = self._grams[shorter], self._grams[longer]
        shared = left.multiply(right)
        values = np.column_stack([np.ones_like(self._gram_counts), np.log(self._gram_counts), self._gram_counts == 1])
        totals, logs, unique_counts = (np.stack([left @ values, right @ values]) - shared @ values).transpose(2, 0, 1)
        frequencies = (logs / np.maximum(totals, 1)).round(3)
        return {
            "min_gram_frequency": frequencies.min(axis=0),
            "max_gram_frequency": frequencies.max(axis=0),
            "shorter_gram_frequency": frequencies[0],
            "unique_gram_share": (unique_counts / np.maximum(totals, 1)).max(axis=0),
        }


def compare_texts(left: list[str] | pl.Series, right: list[str] | pl.Series, scorer: Any) -> Floats:
    left, right = (texts.to_list() if isinstance(texts, pl.Series) else texts for texts in (left, right))
    return cpdist(left, right, scorer=scorer, dtype=np.float32)


def split_grams(texts: pl.Series) -> pl.DataFrame:
    """Return the `row` of each text with the hashed `key` of each of its character n-grams."""
    padded = pl.DataFrame({"text": "^" + texts + "$"}).with_row_index("row")
    start = pl.int_ranges(pl.col("text").str.len_chars().clip(GRAM_LENGTH) - GRAM_LENGTH + 1, dtype=pl.UInt16)
    grams = padded.with_columns(start=start).explode("start")
    return grams.select("row", key=pl.col("text").str.slice("start", GRAM_LENGTH).hash(1))


def build_key_matrix(keys: pl.DataFrame, row_count: int) -> csr_array:
    """Return the Boolean [rows, keys] matrix of a frame of `row` and `key`."""
    # Keys are numbered by first occurrence, since the values of a hash depend on the version of polars.
    keys = keys.with_row_index("position").select("row", key=pl.col("position").min().over("key").rank("dense") - 1)
    rows, columns = (column.to_numpy().astype(np.int32) for column in keys)
    return csr_array((np.ones(keys.height, np.bool_), (rows, columns)), shape=(row_count, columns.max(initial=-1) + 1))


def _find_edit_neighbors(texts: pl.Series) -> tuple[Ids, Ids]:
    """Return the pairs of short texts that differ by the insertion, substitution or transposition of a letter.

    Such texts become equal when at most one letter is deleted from each.
    """
    text, position = pl.col("text"), pl.col("position")
    frame = pl.DataFrame({"text": texts}).with_row_index("row").filter(text.str.len_chars() <= _MAX_EDITED_LENGTH)
    frame = frame.with_columns(position=pl.int_ranges(text.str.len_chars() + 1)).explode("position")
    keys = frame.filter(~text.str.slice(position, 1).str.contains(r"\p{N}"))
    keys = keys.select("row", key=text.str.head(position) + text.str.slice(position + 1))
    keys = keys.filter(pl.col("key").str.len_chars() >= _MIN_KEY_LENGTH).unique()
    keys = keys.filter(pl.len().over("key").is_between(2, _MAX_TEXTS_PER_KEY))
    pairs = keys.join(keys, "key").drop("key").filter(pl.col("row") < pl.col("row_right")).unique().sort(pl.all())
    first, second = (column.to_numpy().astype(np.int32) for column in pairs)
    is_neighbor = compare_texts(texts.gather(first), texts.gather(second), OSA.distance) == 1
    return first[is_neighbor], second[is_neighbor]


def _describe_edits(left: pl.Series, right: pl.Series) -> pl.DataFrame:
    """Compare the *residuals* of each pair of texts: what remains without their common prefix and suffix."""
    lists = left.to_list(), right.to_list()
    prefix, suffix = (compare_texts(*lists, scorer.similarity).astype(np.int64) for scorer in (Prefix, Postfix))
    lengths = np.stack([side.str.len_chars().to_numpy().astype(np.int64) for side in (left, right)])
    common_suffix = np.minimum(suffix, lengths.min(axis=0) - prefix)
    sizes = lengths - prefix - common_suffix
    frame = pl.DataFrame(
        {
            "left": left,
            "right": right,
            "common_prefix": prefix,
            "common_suffix": common_suffix,
            "min_residual": sizes.min(axis=0),
            "max_residual": sizes.max(axis=0),
            "is_doubling": (suffix > common_suffix) & (sizes.max(axis=0) == 1),
        }
    )
    first, second = (
        pl.col(side).str.slice("common_prefix", pl.Series(size))
        for side, size in zip(("left", "right"), sizes, strict=True)
    )
    position = pl.col("common_prefix").sign() + 2 * pl.col("common_suffix").sign()  # start, end or interior
    is_transposition = (first == second.str.reverse()) & (pl.col("min_residual") == 2)
    edit_class = pl.format("{} {} {} {}", position, "min_residual", "max_residual", is_transposition)
    edit = pl.format("{} {} {}", position, pl.min_horizontal(first, second), pl.max_horizontal(first, second))
    return frame.with_columns(is_transposition=is_transposition, edit=edit, edit_class=edit_class).drop("left", "right")
