"""The features that compare the facts of two entities."""

import numpy as np

from abduce.core.kernels import jit_kernel
from abduce.graph.data.store import Edges, Floats, Ids
from abduce.graph.duplicates.profiles import (
    MAX_EDGES,
    MIN_ROLE_CONFIDENCE,
    PEER_COUNT,
    Peers,
    allocate_profile,
    clear_profile,
    compute_surprisal,
    expect_roles,
    get_edge_sample,
    load_profile,
)
from abduce.graph.duplicates.similar_rows import (
    NO_ROW,
)
from abduce.graph.duplicates.statistics import CARDINALITY_BUCKETS, Statistics

# The features of an entity against its partner, in the order that the kernel writes them. The sign is the direction
# in which a feature may change the probability; 0 leaves it free.
_DIRECTED_FEATURES = {
    "log_degree": 0,
    "degree_against_peers": 0,
    "best_peer_similarity": 0,
    "missing_roles": 0,
    "filled_roles": 1,
    "unfilled_roles": 0,
    "least_expected_role": 1,
    "missing_implied": 0,
    "filled_implied": 1,
    "filled_implied_share": 1,
    "mean_vote": 1,
    "mean_vote_lift": 1,
    "best_vote": 1,
    "filled_vote_share": 1,
    "shared_share": 0,
    "shared_against_votes": 0,
    "common_neighbor_share": 0,
    "peer_similarity": 0,
    "nearby_share": 1,
    "nearby_weight": 1,
}
_SYMMETRIC_FEATURES = {
    "shared_count": 0,
    "rarest_shared": 0,
    "shared_weight": 0,
    "common_neighbor_weight": 0,
    "peer_overlap": 1,
    "role_compatibility": 1,
    "shared_type_share": 0,
    "functional_conflict": -1,
    "cardinality_gain": 1,
    "is_linked": -1,
    "type_overlap": 0,
    "log_merged_degree": 0,
}
NEIGHBORHOOD_FEATURES = {
    **{f"{order}_{name}": sign for order in ("min", "max", "minor") for name, sign in _DIRECTED_FEATURES.items()},
    **_SYMMETRIC_FEATURES,
}
DIRECTED_COUNT, _FEATURE_COUNT = len(_DIRECTED_FEATURES), len(_DIRECTED_FEATURES) + len(_SYMMETRIC_FEATURES)

_MAX_INTERMEDIATE_DEGREE = 48


@jit_kernel()
def compare_pairs(
    edges: Edges, statistics: Statistics, peers: Peers, sources: Ids, partners: Ids, order: np.ndarray
) -> Floats:
    """Return the directed and the symmetric features of each source against its partner. `order` sorts `sources`."""
    features, profile = np.zeros((len(sources), _FEATURE_COUNT), np.float32), allocate_profile(statistics)
    index, offsets, position = statistics.attributes, edges.offsets, 0
    entity_count = len(index.row_weights)
    closeness = np.zeros(entity_count, np.float32)
    while position < len(order):
        source = sources[order[position]]
        touched_count, missing_implied, total_weight, degree_against_peers = load_profile(
            edges, statistics, peers, source, profile
        )
        missing_roles, missing_votes = expect_roles(statistics, source, profile.role_expectations), 0.0
        for attribute in profile.touched[:touched_count]:
            missing_votes += (
                0.0 if profile.has_attribute[attribute] else (profile.votes[attribute] / (total_weight + 0.1)) ** 2
            )
        degree, source_row = max(offsets[source + 1] - offsets[source], 1), np.searchsorted(peers.entities, source)
        _spread_closeness(edges, source, closeness, True)
        while position < len(order) and sources[order[position]] == source:
            partner = partners[order[position]]
            partner_degree = max(offsets[partner + 1] - offsets[partner], 1)
            own_vote = profile.peer_weights[partner]  # A partner is no evidence for its own attributes.
            shared_count = new_count = common_count = nearby_count = 0
            shared_weight = rarest_shared = common_weight = filled_implied = nearby_weight = 0.0
            all_votes = new_votes = vote_lift = best_vote = filled_votes = 0.0
            for edge in get_edge_sample(offsets, partner):
                attribute, target = index.row_keys[edge], edges.targets[edge]
                size = index.key_offsets[attribute + 1] - index.key_offsets[attribute]
                vote = max(profile.votes[attribute] - own_vote, 0.0) / (total_weight - own_vote + 0.1)
                all_votes += vote
                if profile.has_attribute[attribute]:
                    shared_count += 1
                    shared_weight += 1 / (size - 1)
                    rarest_shared = max(rarest_shared, 1 / (size - 1))
                    continue
                if profile.is_neighbor[target]:
                    common_count += 1
                    common_weight += 1 / (offsets[target + 1] - offsets[target] - 1)
                nearby_count += closeness[target] > 0
                nearby_weight += closeness[target] / np.sqrt(offsets[target + 1] - offsets[target])
                lift = np.log((vote + 0.1 * size / entity_count + 1e-3) / (size / entity_count + 1e-3))
                new_count, new_votes, filled_votes = new_count + 1, new_votes + vote, filled_votes + vote**2
                vote_lift, best_vote = vote_lift + lift, max(best_vote, vote * index.key_weights[attribute])
                filled_implied += profile.implied[attribute]
            filled_roles, least_expected_role, role_compatibility = _compare_roles(
                statistics, source, partner, profile.role_expectations
            )
            peer_similarity, peer_overlap = _compare_peers(peers, source_row, partner, profile.peer_weights)
            shared_type_share, type_overlap, functional_conflict, cardinality_gain = _compare_lists(
                edges, statistics, source, partner, profile.has_attribute
            )
            values = (
                np.log(degree),
                degree_against_peers,
                np.float64(peers.similarities[source_row, 0]),
                missing_roles,
                filled_roles,
                missing_roles - filled_roles,
                least_expected_role,
                missing_implied,
                filled_implied,
                filled_implied / (missing_implied + 1),
                new_votes / max(new_count, 1),
                vote_lift / max(new_count, 1),
                best_vote,
                filled_votes / (missing_votes + 0.1),
                shared_count / max(shared_count + new_count, 1),
                (shared_count + 0.5) / (all_votes + 0.5),
                common_count / max(shared_count + new_count, 1),
                peer_similarity,
                nearby_count / max(new_count, 1),
                nearby_weight / max(new_count, 1),
                np.float64(shared_count),
                rarest_shared,
                shared_weight,
                common_weight,
                peer_overlap / (total_weight + 0.1),
                role_compatibility,
                shared_type_share,
                functional_conflict,
                cardinality_gain,
                np.float64(profile.is_neighbor[partner]),
                type_overlap / np.sqrt(degree * partner_degree),
                np.log(degree + partner_degree),
            )
            for column, value in enumerate(values):
                features[order[position], column] = value
            position += 1
        clear_profile(edges, statistics, peers, source, profile, touched_count)
        _spread_closeness(edges, source, closeness, False)
    return features


@jit_kernel()
def _spread_closeness(edges: Edges, source: int, closeness: Floats, is_adding: bool) -> None:
    """Add the weights of the two-edge walks from `source` that avoid hubs to their ends, or reset those ends to 0."""
    offsets, targets = edges.offsets, edges.targets
    for edge in get_edge_sample(offsets, source):
        start, end = offsets[targets[edge]], offsets[targets[edge] + 1]
        if end - start <= _MAX_INTERMEDIATE_DEGREE:
            for position in range(start, end):
                closeness[targets[position]] = (closeness[targets[position]] + 1 / (end - start)) * is_adding


@jit_kernel()
def _compare_roles(
    statistics: Statistics, source: int, partner: int, expectations: Floats
) -> tuple[float, float, float]:
    """Return the surprisal that `partner` explains, its least expected edge type, and the lowest compatibility."""
    offsets, roles = statistics.role_offsets, statistics.roles
    filled, least_expected, compatibility = 0.0, 1.0, 1.0
    for role in roles[offsets[partner] : offsets[partner + 1]]:
        if expectations[role] < 0:
            continue
        if expectations[role] > MIN_ROLE_CONFIDENCE:
            filled += compute_surprisal(expectations[role])
        if statistics.role_edges[role, 1] < 0:
            least_expected = min(least_expected, expectations[role])
        for position in range(offsets[source], offsets[source + 1]):
            compatibility = min(compatibility, statistics.role_compatibility[role, roles[position]])
    return filled, least_expected, compatibility


@jit_kernel()
def _compare_peers(peers: Peers, source_row: int, partner: int, peer_weights: Floats) -> tuple[float, float]:
    """Return the similarity of `partner` as a peer of the source, and the weight of the peers that they share."""
    similarity, overlap, partner_row = 0.0, 0.0, np.searchsorted(peers.entities, partner)
    for rank in range(PEER_COUNT):
        if peers.ids[source_row, rank] == partner:
            similarity = peers.similarities[source_row, rank]
        if peers.ids[partner_row, rank] != NO_ROW:
            overlap += peer_weights[peers.ids[partner_row, rank]]
    return similarity, overlap


@jit_kernel()
def _compare_lists(
    edges: Edges, statistics: Statistics, source: int, partner: int, has_attribute: np.ndarray
) -> tuple[float, float, float, float]:
    """Compare the adjacency lists of the edge types that both entities have.

    Return the share of such types, the sum of the geometric means of their lengths, the surprisal of the different
    values of functional types, and the log likelihood of the merged lists' lengths less that of the longer lists.
    """
    first, second = edges.list_offsets[source], edges.list_offsets[partner]
    first_end, second_end = edges.list_offsets[source + 1], edges.list_offsets[partner + 1]
    list_count, shared_count, overlap, conflict, gain = first_end - first + second_end - second, 0, 0.0, 0.0, 0.0
    starts, list_types, attributes = edges.list_starts, edges.list_types, statistics.attributes.row_keys
    while first < first_end and second < second_end:
        edge_type, other_type = list_types[first], list_types[second]
        if edge_type == other_type:
            merged = starts[first + 1] - starts[first]
            overlap += np.sqrt(merged * (starts[second + 1] - starts[second]))
            longer = max(merged, starts[second + 1] - starts[second])
            for edge in range(starts[second], min(starts[second + 1], starts[second] + MAX_EDGES)):
                merged += not has_attribute[attributes[edge]]
            if merged > longer:
                density = statistics.cardinality_density[edge_type]
                conflict += compute_surprisal(statistics.functionality[edge_type]) if longer == 1 else 0.0
                gain += density[min(int(2 * np.log2(merged)), CARDINALITY_BUCKETS - 1)]
                gain -= density[min(int(2 * np.log2(longer)), CARDINALITY_BUCKETS - 1)]
            shared_count += 1
        first, second = first + (edge_type <= other_type), second + (edge_type >= other_type)
    return shared_count / max(list_count - shared_count, 1), overlap, conflict, gain
