"""Comparisons of a head's value with a tail's: a difference, whose sign is their order, a distance, or equality.

Each relation keeps the comparisons that best tell its facts from random pairs of its heads and tails. A comparison's
result is binned, and a bin's feature is its log likelihood ratio of facts to random pairs.
"""

from itertools import product
from typing import NamedTuple, Self

import numpy as np

from abduce.graph.data.attributes import Kind, compute_kilometers
from abduce.graph.data.store import Floats, Graph, Ids

VALUE_FEATURES = tuple(
    f"value {name}" for name in ("difference", "distance", "equality", "maximum", "minimum", "kilometers", "type share")
)
DIFFERENCE, DISTANCE, EQUALITY = range(3)
_OPERATIONS = {Kind.NUMBER: DIFFERENCE, Kind.DATE: DIFFERENCE} | dict.fromkeys(
    (Kind.TYPE, Kind.CATEGORY, Kind.CODE), EQUALITY
)
_MAX_COLUMNS, _MAX_COMPARISONS, _MAX_FACTS, _MIN_FACTS = 24, 6, 2000, 20
_LEVELS, _ZERO = np.linspace(0, 1, 9)[1:-1], [-1e-9, 1e-9]
_BIN_COUNT = len(_LEVELS) + len(_ZERO) + 1
_MIN_STATISTIC = 30  # of the G-test, for which this has a p-value of 0.0004


class ValueTable(NamedTuple):
    columns: np.ndarray  # [entities, compared attributes + 1] from `Attributes.get_column`; the last is NaN
    coordinates: np.ndarray  # [entities, 2]
    types: Ids  # [entities] 1 + the index of its first node type, or 0
    type_shares: Floats  # [edge types, types + 1] among the targets of the edge type

    @classmethod
    def from_graph(cls, graph: Graph, compared: Ids) -> Self:
        attributes, count = graph.attributes, len(graph.entities)
        columns = [*(attributes.get_column(attribute, count) for attribute in compared), np.full(count, np.nan)]
        types, rows = np.zeros(count, np.int64), attributes.find_rows(Kind.TYPE)[::-1]
        types[attributes.entities[rows]] = (
            1 + np.unique([attributes.values[row] for row in rows], return_inverse=True)[1]
        )
        counts = np.zeros((graph.edge_type_count, types.max() + 1), np.float32)
        np.add.at(counts, (graph.inverse[graph.edges.list_types], types[graph.list_sources]), 1)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return cls(np.column_stack(columns), attributes.get_coordinates(count), types, shares)

    def compare(self, heads: Ids, tails: Ids, specifications: Ids) -> np.ndarray:
        """Return [pairs, comparisons]: a difference, a distance, 1 or 0 for equality, or NaN if a value is absent."""
        operations, first, second = np.moveaxis(specifications, -1, 0)
        results = self.columns[tails[:, None], second] - self.columns[heads[:, None], first]
        results = np.where(operations == EQUALITY, 1 - np.abs(np.sign(results)), results)
        if not (operations == DISTANCE).any():
            return results
        kilometers = compute_kilometers(self.coordinates[heads], self.coordinates[tails])
        return np.where(operations == DISTANCE, kilometers[:, None], results)


class Comparisons(NamedTuple):
    attributes: Ids  # [compared attributes]
    specifications: (
        Ids  # [relations + 1, comparisons, 3] an operation and two columns; -1 is unused, as is the last row
    )
    bin_edges: np.ndarray  # [relations + 1, comparisons, bins - 1]
    counts: Ids  # [relations + 1, comparisons, bins, 2] of facts, and of random pairs

    @classmethod
    def fit(cls, graph: Graph, seed: int) -> Self:
        store, rng = graph.attributes, np.random.default_rng(seed)
        by_size = np.argsort(-np.bincount(store.attributes), kind="stable")
        attributes = np.array(
            [index for index in by_size if store.kinds[index] in _OPERATIONS][:_MAX_COLUMNS], np.int64
        )
        table, shape = ValueTable.from_graph(graph, attributes), (len(graph.relations) + 1, _MAX_COMPARISONS)
        tables = (
            np.full((*shape, 3), -1),
            np.zeros((*shape, _BIN_COUNT - 1)),
            np.zeros((*shape, _BIN_COUNT, 2), np.int64),
        )
        options = _list_options([store.kinds[attribute] for attribute in attributes], table)
        for relation in np.flatnonzero(graph.relation_sizes >= _MIN_FACTS) if len(options) else ():
            heads, _, tails = rng.permutation(graph.facts[graph.facts[:, 1] == relation])[:_MAX_FACTS].T
            if graph.symmetric[relation]:
                heads, tails = np.where(rng.random(len(heads)) < 0.5, (heads, tails), (tails, heads))
            results = np.stack([table.compare(heads, others, options) for others in (tails, rng.permutation(tails))], 2)
            usable = np.flatnonzero((~np.isnan(results)).sum(axis=0).min(axis=1) >= _MIN_FACTS)
            fits = sorted(((*_fit_bins(results[:, option]), option) for option in usable), key=lambda fit: -fit[0])
            for index, (statistic, bin_edges, counts, option) in enumerate(fits[:_MAX_COMPARISONS]):
                if statistic >= _MIN_STATISTIC:
                    for array, value in zip(tables, (options[option], bin_edges, counts), strict=True):
                        array[relation, index] = value
        return cls(attributes, *tables)

    def look_up(self, table: ValueTable, facts: Ids) -> tuple[np.ndarray, Ids, Floats]:
        """Return three [facts, comparisons]: the result, its bin, and its log likelihood ratio or 0."""
        relations = np.minimum(facts[:, 1], len(self.counts) - 1)
        results = table.compare(facts[:, 0], facts[:, 2], self.specifications[relations])
        bins = (results[..., None] > self.bin_edges[relations]).sum(axis=2)
        log_shares = np.log((self.counts + 1) / (self.counts + 1).sum(axis=2, keepdims=True))
        ratios = (log_shares[..., 0] - log_shares[..., 1])[relations[:, None], np.arange(_MAX_COMPARISONS), bins]
        return results, bins, np.where(np.isnan(results), 0, ratios)

    def extract_features(self, graph: Graph, table: ValueTable, sources: Ids, edge_types: Ids, targets: Ids) -> Floats:
        """Return [edges, VALUE_FEATURES]."""
        features = np.zeros((len(sources), len(VALUE_FEATURES)), np.float32)
        features[:, -1] = table.type_shares[edge_types, table.types[targets]]
        relations = np.minimum(edge_types // 2, len(self.counts) - 1)
        if len(rows := np.flatnonzero(self.specifications[relations, 0, 0] >= 0)):
            results, _, ratios = self.look_up(table, graph.to_facts(sources[rows], edge_types[rows], targets[rows]))
            operations = self.specifications[relations[rows], :, 0]
            sums = [(ratios * (operations == operation)).sum(axis=1) for operation in range(3)]
            kilometers = np.nansum(results * (operations == DISTANCE), axis=1)
            features[rows, :-1] = np.column_stack([*sums, ratios.max(axis=1), ratios.min(axis=1), kilometers])
        return features


def _list_options(kinds: list[Kind], table: ValueTable) -> Ids:
    """Return [options, 3]. Two different attributes are compared if their ranges overlap, or if they share a symbol."""
    values = [np.unique(column[~np.isnan(column)]) for column in table.columns.T]
    options = [] if np.isnan(table.coordinates).any(axis=1).all() else [(DISTANCE, -1, -1)]
    for first, second in product((index for index in range(len(kinds)) if len(values[index])), repeat=2):
        if (operation := _OPERATIONS[kinds[first]]) != _OPERATIONS[kinds[second]]:
            continue
        if operation == EQUALITY:
            is_comparable = np.isin(values[first], values[second]).any()
        else:
            (low, high), (other_low, other_high) = (np.quantile(values[index], [0.1, 0.9]) for index in (first, second))
            is_comparable = 2 * (min(high, other_high) - max(low, other_low)) >= max(high - low, other_high - other_low)
        if is_comparable or kinds[first] == kinds[second] == Kind.DATE:
            options.append((operation, first, second))
    return np.array(options, np.int64).reshape(-1, 3)


def _fit_bins(results: np.ndarray) -> tuple[float, np.ndarray, Ids]:
    """Return the G statistic, the bin edges and the [bins, 2] counts of [pairs, 2] results."""
    bin_edges = np.sort([*np.nanquantile(results, _LEVELS, method="lower"), *_ZERO])
    bins = (np.searchsorted(bin_edges, column[~np.isnan(column)]) for column in results.T)
    counts = np.column_stack([np.bincount(column, minlength=_BIN_COUNT) for column in bins])
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return 2 * float((counts * np.log((counts + 1e-9) / (expected + 1e-9))).sum()), bin_edges, counts
