"""Reducing a library to a query of constant size, so that the cost of the cascade does not grow with the library.

The candidates are the premises most similar to the goal, those that the proofs of the most similar theorems used, and
the last declarations of the current file. The feature frequencies remain those of the library.
"""

from dataclasses import dataclass

import numpy as np
from numpy import ndarray

from abduce.core.kernels import jit_kernel
from abduce.premises.logic.packed import PackedFormulas
from abduce.premises.rankers.features.csr import CsrRows
from abduce.premises.rankers.features.extraction import Channel
from abduce.premises.rankers.features.index import Query
from abduce.premises.rankers.features.proof_database import ProofDatabase
from abduce.premises.rankers.lean.library import SIMILARITY_INDEXES, Library, Scope
from abduce.premises.rankers.lean.table import FEATURE_SHIFT, DeclarationTable, Tag

_SIMILAR_PREMISE_COUNTS = {"patterns": 500, "ngrams": 200}
_NEIGHBOUR_COUNTS = {"patterns": 192, "ngrams": 64}
_RECENT_COUNT = 64
_IMPORTED_DISTANCE = 1e5  # the value of the feature `distance in file` for a premise of another file


@dataclass(frozen=True)
class Preselection:
    table: DeclarationTable  # the rows of `query`: candidates and neighbours, then the goal
    query: Query
    database: ProofDatabase  # the proofs of the neighbours


def preselect(library: Library, scope: Scope, goal: DeclarationTable) -> Preselection:
    """Return the query for `goal`, which is a table of one row."""
    # Tactics insert logical lemmas into nearly every proof, so these are premises only for a goal of pure logic.
    is_candidate = scope.is_candidate
    if not goal.values["tags"][0] & Tag.LOGICAL:
        is_candidate = is_candidate & (library.tags & np.uint8(Tag.LOGICAL) == 0)
    has_proof = scope.has_visible_proof & library.has_proof
    similarities = {index: library.compute_similarity(index, goal) for index in SIMILARITY_INDEXES}
    recent = np.array(scope.current_file[-_RECENT_COUNT:], np.int64)
    candidate_parts, neighbour_parts = [recent], []
    for index, (precision, recall) in similarities.items():
        squared_cosine = precision * recall
        candidate_parts.append(_select_top(squared_cosine * precision, is_candidate, _SIMILAR_PREMISE_COUNTS[index]))
        neighbour_parts.append(_select_top(squared_cosine, has_proof, _NEIGHBOUR_COUNTS[index]))
    neighbours = np.unique(np.concatenate(neighbour_parts))
    candidate_parts.append(library.find_rows(np.unique(library.take_column("uses", neighbours).items)))
    candidates = np.concatenate(candidate_parts)
    rows = np.union1d(candidates[is_candidate[candidates]], neighbours)
    table = DeclarationTable.concatenate([library.take(rows), goal])

    is_local = (rows >= scope.current_file.start) & (rows < scope.current_file.stop)
    features = {
        **{f"is {tag.name}".lower(): library.tags[rows] & np.uint8(tag) > 0 for tag in Tag},
        "distance in file": np.where(is_local, scope.current_file.stop - rows, _IMPORTED_DISTANCE),
        "library uses": library.count_rows("uses", table.values["name_hash"][:-1], has_proof),
    }
    for index, (precision, recall) in similarities.items():
        cosine = np.sqrt(precision[rows] * recall[rows])
        features |= {f"{index} precision": precision[rows], f"{index} recall": recall[rows], f"{index} cosine": cosine}
        features[f"{index} cosine relative"] = cosine / (cosine.max(initial=0) + 1e-6)
    query = _build_query(library, scope, table, np.flatnonzero(is_candidate[rows]), features)
    return Preselection(table, query, _build_database(table, np.searchsorted(rows, neighbours), query.rows))


def _select_top(scores: ndarray, mask: ndarray, count: int) -> ndarray:
    """Return the rows of `mask` that have the `count` highest scores."""
    rows = np.flatnonzero(mask)
    if len(rows) <= count:
        return rows
    scores = scores[rows]
    threshold = np.partition(scores, -count)[-count]
    # Of equal scores, the later rows are kept.
    return rows[np.concatenate([np.flatnonzero(scores == threshold), np.flatnonzero(scores > threshold)])[-count:]]


def _build_query(
    library: Library, scope: Scope, table: DeclarationTable, candidates: ndarray, features: dict[str, ndarray]
) -> Query:
    columns = [table.lists[key] for key in (*(channel.name for channel in Channel), "nodes")]
    items = np.concatenate([column.items for column in columns])
    feature_ids = _renumber_features(items, np.full((2, 1 << len(items).bit_length()), -1, np.int32))
    parts = np.split(items, np.cumsum([len(column.items) for column in columns[:-1]]))
    *channels, nodes = (CsrRows(column.starts, part) for column, part in zip(columns, parts, strict=True))
    mask = None if scope.is_whole_library else scope.is_candidate
    order, frequency = np.argsort(feature_ids), np.empty(len(feature_ids), np.float32)
    frequency[order] = library.count_rows("patterns", feature_ids[order], mask)  # Sorted keys are found faster.
    return Query(
        *(len(table) - 1, candidates, frequency, tuple(channels), nodes, table.lists["sizes"].items),
        *(table.lists["flags"].items, table.values["shape"], table.values["fingerprint"]),
        lambda label_hash: int(np.argmax(feature_ids == label_hash >> FEATURE_SHIFT)),
        len(library) if mask is None else int(mask.sum()),
        features,
    )


def _build_database(table: DeclarationTable, theorems: ndarray, candidates: ndarray) -> ProofDatabase:
    """Return the proofs of the rows `theorems`, restricted to `candidates`."""
    name_hashes = table.values["name_hash"]
    candidates = candidates[np.argsort(name_hashes[candidates])]
    keys = np.append(name_hashes[candidates], np.iinfo(np.int64).max)

    def resolve_names(column: str) -> CsrRows:
        premises = table.lists[column].take(theorems)
        indices = np.searchsorted(keys, premises.items)
        is_found = keys[indices] == premises.items
        return CsrRows(
            np.append(0, np.cumsum(is_found))[premises.starts], candidates[indices[is_found]].astype(np.int32)
        )

    used, names = resolve_names("uses"), [table.get_name(row) for row in theorems.tolist()]
    frontiers = np.full(len(theorems), -1)
    return ProofDatabase(
        PackedFormulas.from_formulas([]), names, theorems, frontiers, used, used, resolve_names("cited")
    )


@jit_kernel()
def _renumber_features(items: ndarray, slots: ndarray) -> ndarray:
    """Replace each non-negative item by a dense number, and return the item of each number.

    `slots` is an empty hash table of (item, number) with linear probing, whose size is a power of two.
    """
    distinct, count, mask = np.empty(len(items), np.int64), 0, slots.shape[1] - 1
    for index, item in enumerate(items):
        if item < 0:
            continue
        slot = item & mask
        while slots[0, slot] != item and slots[0, slot] >= 0:
            slot = (slot + 1) & mask
        if slots[0, slot] < 0:
            slots[0, slot], slots[1, slot], distinct[count] = item, count, item
            count += 1
        items[index] = slots[1, slot]
    return distinct[:count]
