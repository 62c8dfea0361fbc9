"""The candidate pairs of a graph, and their features."""

import numpy as np

from abduce.graph.data.store import Floats, Graph, Ids, Mask
from abduce.graph.duplicates.attributes import AttributeIndex
from abduce.graph.duplicates.fact_features import NEIGHBORHOOD_FEATURES
from abduce.graph.duplicates.names import NAME_FEATURES, NameIndex
from abduce.graph.duplicates.neighborhoods import Neighborhoods
from abduce.graph.duplicates.profiles import Peers

PAIR_FEATURES = NAME_FEATURES | NEIGHBORHOOD_FEATURES


class PairExtractor:
    def __init__(self, graph: Graph) -> None:
        self.graph, self.names, self.neighborhoods = graph, NameIndex(graph.entities), Neighborhoods(graph)
        self.attributes = AttributeIndex(graph, self.names) if graph.attributes else None

    def find_candidates(self, peers: Peers, jobs: int | None) -> tuple[Ids, Ids]:
        """Return the distinct pairs, first < second, that blocking finds. `peers` describes all entities."""
        blocks = [*self.names.find_candidates(jobs), *self.neighborhoods.find_candidates(peers, jobs)]
        blocks += self.attributes.find_candidates(jobs) if self.attributes else ()
        keys = np.sort(np.concatenate([self.pack(*block) for block in blocks]))
        first, second = np.divmod(keys[np.diff(keys, prepend=-1) != 0], len(self.graph.entities))
        is_known = (self.graph.degrees > 0) | (self.attributes.is_described if self.attributes else False)
        is_valid = (first != second) & is_known[first] & is_known[second] & ~self.have_different_types(first, second)
        return first[is_valid].astype(np.int32), second[is_valid].astype(np.int32)

    def compute_features(self, first: Ids, second: Ids, peers: Peers) -> Floats:
        """Return the [pairs, PAIR_FEATURES] matrix. `peers` describes at least the entities of the pairs."""
        return np.hstack(
            [self.names.compute_features(first, second), self.neighborhoods.compute_features(first, second, peers)]
        )

    def have_different_types(self, first: Ids, second: Ids) -> Mask:
        """Tell for each pair whether both entities have node types, and share none."""
        return (
            self.attributes.have_different_types(first, second) if self.attributes else np.zeros(len(first), np.bool_)
        )

    def pack(self, first: Ids, second: Ids) -> np.ndarray:
        """Return one integer for each unordered pair."""
        return np.minimum(first, second).astype(np.int64) * len(self.graph.entities) + np.maximum(first, second)
