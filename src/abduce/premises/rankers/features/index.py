"""An index of the features of every formula seen so far, so that problems which share formulas extract them once."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from abduce.core.progress import show_progress
from abduce.premises.interrupts import CancelError, check_interrupt
from abduce.premises.logic.packed import PackedFormulas, hash_label
from abduce.premises.logic.syntax import Formula, Node, Statement
from abduce.premises.rankers.features.csr import CERTAIN_ODDS, CsrRows
from abduce.premises.rankers.features.extraction import SHAPE_NAMES, Channel, extract_features

MAX_CACHED_FORMULAS = 50_000
"""The number of formulas of earlier problems that are cached, in addition to twice the current problem's count."""

_BATCH_SIZE = 4096  # formulas indexed between two checks for an interrupt
_COUNTED_CHANNELS = (Channel.SYMBOL, Channel.WALK, Channel.TERM, Channel.LINK)


class _GrowableArray:
    """An array that can be appended to. Earlier views of it remain valid."""

    def __init__(self, initial: np.ndarray) -> None:
        self._buffer, self.view = initial, initial

    def extend(self, values: np.ndarray) -> None:
        old_length, new_length = len(self.view), len(self.view) + len(values)
        if new_length > len(self._buffer):
            self._buffer = np.empty((new_length + new_length // 2, *self.view.shape[1:]), self.view.dtype)
            self._buffer[:old_length] = self.view
        self._buffer[old_length:new_length] = values
        self.view = self._buffer[:new_length]


class _GrowableRows:
    def __init__(self) -> None:
        self._starts, self._items = _GrowableArray(np.zeros(1, np.int64)), _GrowableArray(np.empty(0, np.int32))

    def extend(self, lengths: np.ndarray, items: np.ndarray) -> None:
        self._starts.extend(len(self._items.view) + np.cumsum(lengths))
        self._items.extend(items)

    @property
    def view(self) -> CsrRows:
        return CsrRows(self._starts.view, self._items.view)


@dataclass(frozen=True)
class Query:
    """A goal and its candidate premises, as rows of an index."""

    goal: int
    rows: np.ndarray  # (candidates,) distinct and ascending
    frequency: np.ndarray  # (features,) how many candidates have each feature
    channels: tuple[CsrRows, ...]
    nodes: CsrRows  # postfix: the feature of each node's label, or -1 - n for variable n
    sizes: np.ndarray  # parallel to `nodes.items`
    flags: np.ndarray  # parallel to `nodes.items`
    shape: np.ndarray  # (all rows, SHAPE_NAMES)
    fingerprints: np.ndarray  # (all rows,)
    _get_feature_id: Callable[[int], int]  # of the hash of a label
    library_size: int  # the number of premises that `frequency` counts; more than the candidates after a preselection
    extra_features: Mapping[str, np.ndarray] = field(default_factory=dict)  # each (all rows,), for trees that name it

    @cached_property
    def idf(self) -> np.ndarray:
        """(features,) the inverse document frequency among the candidates, scaled to the range 0 to 1."""
        return 1 - np.log1p(self.frequency) / np.float32(np.log(self.library_size + 2))

    def get_goal_odds(self, *channels: Channel) -> np.ndarray:
        """(features,) `CERTAIN_ODDS` for the goal's features in `channels`, and 0 for all others."""
        return self.get_goal_weights(channels, None, CERTAIN_ODDS)

    def get_goal_weights(self, channels: Sequence[Channel], weights: np.ndarray | None, fill: float = 1) -> np.ndarray:
        """(features,) `weights`, or else `fill`, for the goal's features in `channels`, and 0 for all others."""
        goal_weights = np.zeros(len(self.frequency), np.float32)
        for channel in channels:
            features = self.channels[channel][self.goal]
            goal_weights[features] = fill if weights is None else weights[features]
        return goal_weights

    def get_frequency(self, symbol: Node) -> int:
        """Return the number of candidates in which `symbol` occurs."""
        return int(self.frequency[self._get_feature_id(hash_label(symbol))])


class FeatureRows(NamedTuple):
    """The features of consecutive formulas, in the layout of `Query`."""

    channels: list[CsrRows]
    nodes: CsrRows
    sizes: np.ndarray
    flags: np.ndarray
    shape: np.ndarray


def build_feature_sets(segment_ids: np.ndarray, feature_ids: np.ndarray, row_count: int) -> CsrRows:
    """Return the distinct `feature_ids` of each of `row_count` segments."""
    pairs = np.sort(segment_ids << 32 | feature_ids)
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    return CsrRows.from_lengths(np.bincount(pairs >> 32, minlength=row_count), (pairs & 0xFFFFFFFF).astype(np.int32))


def generate_feature_rows(
    packed: PackedFormulas, get_feature_ids: Callable[[np.ndarray], np.ndarray]
) -> Iterator[FeatureRows]:
    """Yield the features of each chunk of `packed`. `get_feature_ids` maps hashes to int64 values below 2³¹."""
    labels = get_feature_ids(packed.hashes)
    for chunk in packed.split_chunks():
        features = extract_features(chunk)
        keys = (features.keys[channel] for channel in Channel)
        channels = [build_feature_sets(rows, get_feature_ids(hashes), len(chunk)) for rows, hashes in keys]
        nodes = np.where(features.variables < 0, labels[chunk.nodes], -1 - features.variables).astype(np.int32)
        yield FeatureRows(channels, CsrRows(chunk.starts, nodes), features.sizes, features.flags, features.shape)


class _Lookup(NamedTuple):
    premises: tuple[Statement, ...]  # kept alive, so that no other statement can get the same `id`
    identities: np.ndarray
    rows: np.ndarray


class FormulaIndex:
    """One row per distinct formula. The rows of `library` come first and are permanent; later ones are a cache."""

    def __init__(self, library: PackedFormulas | None = None) -> None:
        self.library = PackedFormulas.from_formulas([]) if library is None else library
        self._lock = threading.RLock()
        with show_progress("Indexing formulas") if library else nullcontext():
            self._clear()

    def _clear(self) -> None:
        self._vocabulary: dict[int, int] = {}
        self._row_of_fingerprint: dict[int, int] = {}
        self._row_of_object: dict[int, int] = {}
        self._objects: list[Formula] = []  # Kept alive, so that no other formula can get the same `id`.
        self._last_lookup = _Lookup((), np.empty(0, np.uintp), np.empty(0, np.int64))
        self._channels = [_GrowableRows() for _ in Channel]
        self._nodes = _GrowableRows()
        self._sizes, self._flags = _GrowableArray(np.empty(0, np.int32)), _GrowableArray(np.empty(0, np.uint8))
        self._shape = _GrowableArray(np.empty((0, len(SHAPE_NAMES)), np.float32))
        self._fingerprints = _GrowableArray(np.empty(0, np.uint64))
        self._counted_rows, self._frequency = np.empty(0, bool), np.empty(0, np.float32)
        self._append(self.library, self.library.compute_fingerprints())

    def lookup(self, goal: Formula, premises: tuple[Statement, ...]) -> tuple[Query, np.ndarray]:
        """Return the query, and the index of each premise among the query's candidates."""
        with self._lock:
            if len(self._objects) > MAX_CACHED_FORMULAS + 2 * max(len(premises), len(self.library)):
                self._clear()
            try:
                goal_row, rows = self._get_problem_rows(goal, premises)
            except CancelError:  # The index is consistent, and the next problem continues from here.
                raise
            except BaseException:  # An interrupt may have left the columns with different lengths.
                self._clear()
                raise
            query = self.query(goal_row, rows)
        indices = np.empty(len(query.shape), np.int64)
        indices[query.rows] = np.arange(len(query.rows))
        return query, indices[rows]

    def query(self, goal: int, candidates: np.ndarray) -> Query:
        """Return the query for a goal and candidates that are already rows of the index."""
        with self._lock:
            is_candidate = np.zeros(len(self._shape.view), bool)
            is_candidate[candidates] = True
            channels = tuple(channel.view for channel in self._channels)
            # Successive problems of a batch share most premises, so only the difference is counted.
            delta = is_candidate.astype(np.float32)
            delta[: len(self._counted_rows)] -= self._counted_rows
            changed = np.flatnonzero(delta)
            frequency = np.zeros(len(self._vocabulary), np.float32)
            frequency[: len(self._frequency)] = self._frequency
            for channel in _COUNTED_CHANNELS if len(changed) else ():
                frequency += channels[channel].scatter_reduce(changed, delta[changed], len(frequency))
            self._counted_rows, self._frequency = is_candidate, frequency
            rows = np.flatnonzero(is_candidate)
            return Query(
                *(goal, rows, frequency, channels, self._nodes.view, self._sizes.view, self._flags.view),
                *(self._shape.view, self._fingerprints.view, self._vocabulary.__getitem__, len(rows)),
            )

    def _get_problem_rows(self, goal: Formula, premises: tuple[Statement, ...]) -> tuple[int, np.ndarray]:
        """Problems that share an include have identical statements at the same indices, whose rows are reused."""
        identities, rows = np.fromiter(map(id, premises), np.uintp, len(premises)), np.full(len(premises), -1)
        last, count = self._last_lookup, min(len(premises), len(self._last_lookup.premises))
        rows[:count] = np.where(identities[:count] == last.identities[:count], last.rows[:count], -1)
        changed = np.flatnonzero(rows < 0)
        found_rows = self._get_rows([goal, *(premises[index].formula for index in changed.tolist())])
        rows[changed] = found_rows[1:]
        self._last_lookup = _Lookup(premises, identities, rows)
        return int(found_rows[0]), rows

    def _get_rows(self, formulas: Sequence[Formula]) -> np.ndarray:
        rows = np.fromiter(map(self._row_of_object.get, map(id, formulas), repeat(-1)), np.int64, len(formulas))
        missing = np.flatnonzero(rows < 0)
        for start in range(0, len(missing), _BATCH_SIZE):
            check_interrupt()
            unknown = missing[start : start + _BATCH_SIZE]
            objects = [formulas[index] for index in unknown.tolist()]
            packed = PackedFormulas.from_formulas(objects)
            fingerprints = packed.compute_fingerprints()
            distinct, first = np.unique(fingerprints, return_index=True)
            new = first[[fingerprint not in self._row_of_fingerprint for fingerprint in distinct.tolist()]]
            new.sort()
            self._append(packed if len(new) == len(packed) else packed.take(new), fingerprints[new])
            rows[unknown] = found_rows = [self._row_of_fingerprint[key] for key in fingerprints.tolist()]
            self._objects += objects
            self._row_of_object.update(zip(map(id, objects), found_rows, strict=True))
        return rows

    def _append(self, packed: PackedFormulas, fingerprints: np.ndarray) -> None:
        new_rows = range(len(self._shape.view), len(self._shape.view) + len(packed))
        self._row_of_fingerprint.update(zip(fingerprints.tolist(), new_rows, strict=True))
        self._fingerprints.extend(fingerprints)
        for chunk in generate_feature_rows(packed, self._get_feature_ids):
            for table, rows in zip((*self._channels, self._nodes), (*chunk.channels, chunk.nodes), strict=True):
                table.extend(np.diff(rows.starts), rows.items)
            self._sizes.extend(chunk.sizes)
            self._flags.extend(chunk.flags)
            self._shape.extend(chunk.shape)

    def _get_feature_ids(self, hashes: np.ndarray) -> np.ndarray:
        distinct, inverse = np.unique(hashes, return_inverse=True)
        vocabulary = self._vocabulary
        return np.array([vocabulary.setdefault(key, len(vocabulary)) for key in distinct.tolist()], np.int64)[inverse]
