"""Comparison of entities by their names and labels, and the candidate pairs that names suggest."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import unquote

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Indel, JaroWinkler, LCSseq, Prefix
from scipy.sparse import csr_array

from abduce.graph.data.store import Floats, Ids
from abduce.graph.data.vocabulary import Vocabulary
from abduce.graph.duplicates.similar_rows import find_similar_pairs
from abduce.graph.duplicates.spelling import (
    SPELLING_FEATURES,
    SpellingIndex,
    build_key_matrix,
    compare_texts,
    split_grams,
)

# The sign is the direction in which a feature may change the probability; 0 leaves it free.
NAME_FEATURES = {
    "name_similarity": 1,
    "sorted_similarity": 1,
    "prefix_similarity": 1,
    "edit_distance": -1,
    "same_text": 1,
    "same_words": 1,
    "is_acronym": 1,
    "shared_word_share": 1,
    "contained_word_share": 1,
    "rarest_shared_word": 1,
    "shared_word_weight": 1,
    "min_extra_words": 0,
    "max_extra_words": 0,
    "extra_similarity": 1,
    "extra_edit_distance": -1,
    "is_abbreviation": 1,
    "min_extra_frequency": 0,
    "max_extra_frequency": 0,
    "numbers_differ": -1,
    "one_has_number": 0,
    "length": 0,
    "homonym_count": -1,
    "homonym_share": -1,
    "prefix_differs": -1,
    "min_crowding": -1,
    "max_crowding": -1,
    "family_size": 0,
    "min_word_count": 0,
    "min_family_size": 0,
    "periods_differ": 1,
    **SPELLING_FEATURES,
}

# For unrelated texts these features are large, and all others are 0.
_LARGE_IF_UNRELATED = ["edit_distance", "extra_edit_distance", "min_crowding", "max_crowding", "edit_count"]
_LARGE_IF_UNRELATED += ["edit_class_rate", "min_edit_neighbors", "max_edit_neighbors", "min_gram_frequency"]
_MAX_CHARACTERS = 200
_MIN_RELATED_SIMILARITY = 0.6
_MIN_NAMES_PER_PREFIX = 3
_CANDIDATE_COUNT, _SORTED_WINDOW = 5, 2
_LETTERS_WITHOUT_DECOMPOSITION = dict(zip("ß æ œ ø đ ð ł ı þ".split(), "ss ae oe o d d l i th".split(), strict=True))
_STOP_WORDS = ["of", "and", "the", "for", "de"]


class NameIndex:
    """The texts of a graph's entities. Text e is the label of entity e, or its name if it has none.

    The names of labelled entities follow. An *opaque* name, one with a digit, is compared only with an entity that has
    no label: the similarity of Q1234 and Q1235 means nothing.
    """

    def __init__(self, entities: Vocabulary) -> None:
        names = pl.Series(entities.names, dtype=pl.String).str.replace(r"^.*://.*[/#]([^/#]+)/?$|^_:.*", "$1")
        if len(encoded := names.str.contains("%", literal=True).arg_true()):
            names = names.scatter(encoded, [unquote(name) for name in names.gather(encoded)])
        names, self._prefixes = _split_prefixes(names)
        labels = pl.Series([entities.labels.get(name) for name in entities.names], dtype=pl.String)
        self._has_label = labels.is_not_null().to_numpy()
        self._is_opaque = names.str.contains(r"\d").to_numpy()
        labelled = np.flatnonzero(self._has_label)
        self._owners = np.concatenate([np.arange(len(names)), labelled]).astype(np.int32)
        self._name_texts = np.arange(len(names))
        self._name_texts[labelled] = len(names) + np.arange(len(labelled))
        self._texts = _normalize(pl.concat([labels.fill_null(names), names.gather(labelled)]))
        self._words = self._count_words()
        is_primary = np.arange(len(self._owners)) < len(names)
        self._is_useful = is_primary | ~self._is_opaque[self._owners] | ~self._has_label.all()
        self._spelling = SpellingIndex(self._texts["joined"].filter(self._is_useful))
        self._spellings = self._spelling.find_texts(self._texts["joined"])
        primary_keys = self._texts["sorted"][: len(names)]
        self._homonym_share = float((primary_keys.is_duplicated() & (primary_keys != "")).sum() / len(names))

    def get_text(self, text_index: int) -> str:
        return self._texts[int(text_index), "text"]

    def get_primary_texts(self) -> pl.Series:
        return self._texts["text"][: len(self._has_label)]

    def find_candidates(self, jobs: int | None) -> Iterator[tuple[Ids, Ids]]:
        """Yield pairs of entities whose texts share rare keys, have related spellings, or are adjacent when sorted."""
        texts = self._texts.with_columns(owner=self._owners).filter(self._is_useful, pl.col("joined") != "")
        texts = texts.unique(["owner", "joined"], maintain_order=True).sort("joined", maintain_order=True)
        if not texts.height:
            return
        owners = texts["owner"].to_numpy()
        first, second = find_similar_pairs(_build_keys(texts), _CANDIDATE_COUNT, jobs)
        yield owners[first], owners[second]
        spelling_owners = owners[texts["joined"].search_sorted(self._spelling.texts).to_numpy()]
        for first, second in self._spelling.find_candidates():
            yield spelling_owners[first], spelling_owners[second]
        for key in (texts["joined"], texts["joined"].str.reverse()):
            ordered, keys = owners[order := key.arg_sort().to_numpy()], key.gather(order).to_list()
            for offset in range(1, min(_SORTED_WINDOW + 1, len(keys))):
                is_close = (
                    compare_texts(keys[:-offset], keys[offset:], Indel.normalized_similarity) > _MIN_RELATED_SIMILARITY
                )
                yield ordered[:-offset][is_close], ordered[offset:][is_close]

    def choose_texts(self, first: Ids, second: Ids) -> tuple[Ids, Ids]:
        """Return the texts by which each pair is compared: the labels, or the names if those are more similar."""
        has_labels = self._has_label[first], self._has_label[second]
        is_opaque = has_labels[0] & has_labels[1] & (self._is_opaque[first] | self._is_opaque[second])
        rows = np.flatnonzero((has_labels[0] | has_labels[1]) & ~is_opaque)
        options = (first[rows], second[rows]), (self._name_texts[first[rows]], self._name_texts[second[rows]])
        joined = self._texts["joined"]
        by_label, by_name = (
            compare_texts(joined.gather(a), joined.gather(b), Indel.normalized_similarity) for a, b in options
        )
        rows, first, second = rows[by_name > by_label], first.copy(), second.copy()
        first[rows], second[rows] = self._name_texts[first[rows]], self._name_texts[second[rows]]
        return first, second

    def compute_features(self, first: Ids, second: Ids) -> Floats:
        """Return the [pairs, NAME_FEATURES] matrix. Pairs whose texts are unrelated all get the same row."""
        texts = self.choose_texts(first, second)
        left, right = (self._texts.select("joined", "initials")[side] for side in texts)
        similarity = compare_texts(left["joined"], right["joined"], Indel.normalized_similarity)
        is_acronym = ((left["initials"] == right["joined"]) | (right["initials"] == left["joined"])).fill_null(False)
        shares_word = self._words[texts[0]].multiply(self._words[texts[1]]).sum(axis=1) > 0
        is_related = (similarity >= _MIN_RELATED_SIMILARITY) | is_acronym.to_numpy() | shares_word
        common_length = compare_texts(left["joined"], right["joined"], Prefix.similarity)
        lengths = np.stack([side["joined"].str.len_chars().to_numpy() for side in (left, right)])
        is_subsequence = np.rint(similarity * lengths.sum(axis=0) / 2) == lengths.min(axis=0)
        is_related |= (common_length >= 3) | (is_subsequence & (common_length > 0))
        rows = np.flatnonzero(is_related & ((left["joined"] != "") & (right["joined"] != "")).to_numpy())
        features = np.zeros((len(first), len(NAME_FEATURES)), np.float32)
        for name in _LARGE_IF_UNRELATED:
            features[:, list(NAME_FEATURES).index(name)] = _MAX_CHARACTERS
        if len(rows):
            columns = {"is_acronym": is_acronym.to_numpy()[rows]}
            prefixes = self._prefixes[first[rows]], self._prefixes[second[rows]]
            columns["prefix_differs"] = (prefixes[0] != prefixes[1]) & (np.minimum(*prefixes) > 0)
            columns |= self._compare_texts(texts[0][rows], texts[1][rows])
            features[rows] = np.column_stack([columns[name] for name in NAME_FEATURES])
        return features

    def _compare_texts(self, first: Ids, second: Ids) -> dict[str, np.ndarray]:
        left, right = self._texts[first], self._texts[second]
        compare_joined = partial(compare_texts, left["joined"].to_list(), right["joined"].to_list())
        # The *extra* words of a text are those that the other text lacks.
        extra = [a["words"].list.set_difference(b["words"]).list.sort() for a, b in ((left, right), (right, left))]
        extra_counts = np.stack([words.list.len().to_numpy() for words in extra])
        extra_joined = [words.list.join("") for words in extra]
        shortest = np.minimum(*(text.str.len_chars().to_numpy() for text in extra_joined))
        compare_extra = partial(compare_texts, extra_joined[0].to_list(), extra_joined[1].to_list())
        similarity = compare_joined(Indel.normalized_similarity)
        crowding = np.stack([side["crowding"].to_numpy() for side in (left, right)]) - similarity
        has_numbers = [(side["numbers"] != "").to_numpy() for side in (left, right)]
        spelling = self._spelling.compute_features(self._spellings[first], self._spellings[second])
        return {
            **self._compare_word_weights(first, second),
            **dict(zip(SPELLING_FEATURES, spelling.T, strict=True)),
            "name_similarity": similarity,
            "sorted_similarity": compare_texts(left["sorted"], right["sorted"], Indel.normalized_similarity),
            "prefix_similarity": compare_joined(JaroWinkler.similarity),
            "edit_distance": compare_joined(OSA.distance),
            "same_text": (left["text"] == right["text"]).to_numpy(),
            "same_words": (left["sorted"] == right["sorted"]).to_numpy(),
            "min_extra_words": extra_counts.min(axis=0),
            "max_extra_words": extra_counts.max(axis=0),
            "extra_similarity": compare_extra(Indel.normalized_similarity),
            "extra_edit_distance": compare_extra(OSA.distance),
            "is_abbreviation": (compare_extra(LCSseq.similarity) == shortest) & (compare_extra(Prefix.similarity) > 0),
            "numbers_differ": has_numbers[0] & has_numbers[1] & (left["numbers"] != right["numbers"]).to_numpy(),
            "one_has_number": has_numbers[0] != has_numbers[1],
            "length": np.minimum(*(side["joined"].str.len_chars().to_numpy() for side in (left, right))),
            "homonym_count": np.maximum(*(side["homonym_count"].to_numpy() for side in (left, right))),
            "min_crowding": crowding.min(axis=0),
            "max_crowding": crowding.max(axis=0),
            "family_size": np.maximum(*(side["family_size"].to_numpy() for side in (left, right))),
            "min_family_size": np.minimum(*(side["family_size"].to_numpy() for side in (left, right))),
            "periods_differ": (left["period_count"] != right["period_count"]).to_numpy(),
            "min_word_count": np.minimum(*(side["words"].list.len().to_numpy() for side in (left, right))),
            "homonym_share": np.where(left["joined"] == right["joined"], self._homonym_share, 0),
        }

    def _compare_word_weights(self, first: Ids, second: Ids) -> dict[str, np.ndarray]:
        """A misspelled word occurs in one name, whereas `north` and `south` each occur in many."""
        left, right = self._words[first], self._words[second]
        shared = left.minimum(right)
        totals, shared_weight = np.stack([left.sum(axis=1), right.sum(axis=1)]), shared.sum(axis=1)
        rarest_shared, *rarest_extra = (
            weights.max(axis=1).toarray().ravel() for weights in (shared, left - shared, right - shared)
        )
        log_count = np.log1p(len(self._has_label))
        log_frequencies = np.where(np.stack(rarest_extra) > 0, log_count - np.stack(rarest_extra), -1).round(3)
        return {
            "shared_word_share": shared_weight / totals.max(axis=0),
            "contained_word_share": shared_weight / totals.min(axis=0),
            "rarest_shared_word": np.where(rarest_shared > 0, np.exp(rarest_shared - log_count), 0).round(3),
            "shared_word_weight": shared_weight / log_count,
            "min_extra_frequency": log_frequencies.min(axis=0),
            "max_extra_frequency": log_frequencies.max(axis=0),
        }

    def _count_words(self) -> csr_array:
        """Return the [texts, words] matrix of log((entities + 1) / entities that have the word)."""
        words = self._texts.select(pl.col("words").list.unique(), owner=self._owners).with_row_index("row")
        words = words.filter(pl.col("words").list.len() > 0).explode("words")
        words = words.select("row", word=pl.col("words").rank("dense"), count=pl.col("owner").n_unique().over("words"))
        rows, columns, counts = (column.to_numpy().astype(np.int64) for column in words)
        weights = np.log((len(self._has_label) + 1) / counts).astype(np.float32)
        return csr_array((weights, (rows, columns)), shape=(self._texts.height, columns.max(initial=0) + 1))


def _split_prefixes(names: pl.Series) -> tuple[pl.Series, Ids]:
    """Remove a prefix such as `lang:` that many names have, unless only a number follows. Return its id too, or 0."""
    name, prefix = pl.col("name"), pl.col("prefix")
    frame = pl.DataFrame({"name": names, "prefix": names.str.extract(r"^((?:[\w.]+::?)+)\d*[^\d\s:]")})
    frame = frame.with_columns(pl.when(pl.len().over("prefix") >= _MIN_NAMES_PER_PREFIX).then(prefix))
    frame = frame.select(name.str.slice(prefix.str.len_chars().fill_null(0)), prefix.rank("dense").fill_null(0))
    return frame["name"], frame["prefix"].to_numpy()


def split_words(texts: pl.Series, max_characters: int = _MAX_CHARACTERS) -> pl.Series:
    """Split each text into lower-case words without accents: `SãoPaulo_2` gives `sao`, `paulo` and `2`."""
    plain = texts.str.slice(0, max_characters).str.normalize("NFKD").str.replace_all(r"[\u0300-\u036f'’]", "")
    plain = plain.str.replace_all(r"(\p{Ll})(\p{Lu}\p{Ll})", "$1 $2").str.to_lowercase()
    return plain.str.replace_many(_LETTERS_WITHOUT_DECOMPOSITION).str.extract_all(r"[\p{L}\p{M}\p{N}]+")


def _normalize(texts: pl.Series) -> pl.DataFrame:
    word_list, word = pl.col("words").list, pl.element()
    initials = word_list.eval(word.filter(~word.is_in(_STOP_WORDS)).str.slice(0, 1)).list.join("")
    frame = pl.DataFrame({"text": texts, "words": split_words(texts)}).with_columns(
        joined=word_list.join(""),
        sorted=word_list.sort().list.join(" "),
        initials=pl.when(initials.str.len_chars() > 1).then(initials),
        numbers=word_list.join(" ").str.extract_all(r"\p{N}+").list.join(" "),
        period_count=texts.str.count_matches(r"\p{L}\."),
    )
    # A *family* is the texts that differ only in their digits, as the symbols of related genes do.
    family = pl.col("joined").str.replace_all(r"\p{N}+", "")
    frame = frame.with_columns(
        homonym_count=pl.len().over("sorted"), family_size=pl.col("joined").n_unique().over(family)
    )
    return frame.with_columns(crowding=_measure_crowding(frame["joined"]))


def _measure_crowding(joined: pl.Series) -> pl.Series:
    """Return the similarity of each text to the second closest of its alphabetical neighbours.

    The closest may be its duplicate. If the second is as close, similar names are the rule there.
    """
    texts = joined.unique().sort()
    keys, similarities = texts.to_list(), np.zeros((2 * _SORTED_WINDOW, len(texts)), np.float32)
    for offset in range(1, min(_SORTED_WINDOW + 1, len(keys))):
        values = compare_texts(keys[:-offset], keys[offset:], Indel.normalized_similarity)
        similarities[2 * offset - 2, :-offset] = similarities[2 * offset - 1, offset:] = values
    return pl.Series(np.sort(similarities, axis=0)[-2][texts.search_sorted(joined).to_numpy()])


def _build_keys(texts: pl.DataFrame) -> csr_array:
    """Return the [texts, keys] matrix of their words, their character n-grams, their initials and their whole text."""
    rows = texts.with_row_index("row")
    keys = pl.concat(
        [
            split_grams(texts["joined"]),
            rows.select("row", "words").explode("words").select("row", key=pl.col("words").hash(2)),
            rows.select("row", key=pl.col("sorted").hash(3)),
            rows.select("row", key=pl.col("joined").hash(2)),
            rows.select("row", "initials").drop_nulls().select("row", key=pl.col("initials").hash(2)),
        ]
    )
    return build_key_matrix(keys, texts.height)
