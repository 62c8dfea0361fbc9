"""The evidence for the completer's answers, in descending order of contribution to the score."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from abduce.core.answers import Evidence
from abduce.graph.completer.attributes.evidence import build_attribute_evidence
from abduce.graph.completer.features.candidates import FEATURES, VECTOR, Candidates
from abduce.graph.completer.features.constant_rules import build_constant_evidence
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.scorers import FAMILIES, CandidateScorer
from abduce.graph.data.store import Ids
from abduce.graph.evidence import build_popularity_evidence
from abduce.graph.method import Queries
from abduce.graph.paths.aggregation import SOURCE_BEST, TARGET_BEST

_MIN_RELATIVE_CONTRIBUTION = 0.25  # relative to the strongest feature family
_CHECKABLE_FAMILIES = ("source", "target", "words", "neighbor", "value")  # listed last even if they are weak
_BATCH_SIZE = 2000
_VECTOR_RANK = FEATURES.index("vector rank")


def explain_batch(
    extractor: FeatureExtractor, scorer: CandidateScorer, candidates: Candidates | None, queries: Queries, limit: int
) -> list[list[list[Evidence]]]:
    """Implement `explain_answers`. The `candidates` of these queries are reused if they include every answer."""
    sources, edge_types, answers = zip(*queries, strict=True)
    query_indices = np.arange(len(answers)).repeat([len(targets) for targets in answers])
    targets = np.fromiter(chain.from_iterable(answers), np.int32)
    if candidates is None or len(rows := _find_rows(candidates, query_indices, targets)) < len(targets):
        candidates = extractor.gather_candidates(np.array(sources), np.array(edge_types), (query_indices, targets))
        rows = candidates.requested_rows
    batches = np.array_split(candidates.features[rows], len(rows) // _BATCH_SIZE + 1)
    contributions = np.concatenate([scorer.compute_contributions(batch) for batch in batches]).tolist()
    paths = chain.from_iterable(extractor.rules.find_paths(queries, limit))
    results: list[list[list[Evidence]]] = [[] for _ in queries]
    for query, row, contribution, answer_paths in zip(query_indices, rows, contributions, paths, strict=True):
        edge, features = (sources[query], edge_types[query], int(candidates.targets[row])), candidates.features[row]
        by_family = {"path": list(islice(answer_paths, 1))}
        by_family["popularity"] = build_popularity_evidence(extractor.graph, *edge[1:])
        for side, (family, column) in enumerate((("source", SOURCE_BEST), ("target", TARGET_BEST))):
            if features[column] > 0:
                best = candidates.constants[row, side]
                by_family[family] = [build_constant_evidence(extractor.graph, *edge, side, best)]
        if features[VECTOR]:
            rank, count = int(features[_VECTOR_RANK]) + 1, candidates.proposed_counts[query]
            text = f"similarity: the embeddings rank it {rank} of {count} candidates"
            by_family["vector"] = [Evidence("similarity", text, {"rank": rank})]
        if extractor.attributes:
            builders = build_attribute_evidence(
                extractor.attributes, *edge, features, candidates.proposed_counts[query]
            )
            # Only the families that raise the score are worded, and else those that a user can check.
            raising = [family for family in builders if contribution[FAMILIES.index(family)] > 0]
            by_family |= {family: builders[family]() for family in raising or ("words", "neighbor")}
        results[query].append(list(islice(_order_evidence(by_family, contribution, answer_paths), limit)))
    return results


def _find_rows(candidates: Candidates, queries: Ids, targets: Ids) -> Ids:
    """Return the row of each distinct (query, target), omitting those that are not candidates."""
    keys = candidates.queries << 32 | candidates.targets, queries << 32 | targets
    _, rows, positions = np.intersect1d(*keys, assume_unique=True, return_indices=True)
    return rows[np.argsort(positions)]


def _order_evidence(
    by_family: dict[str, list[Evidence]], contributions: list[float], other_paths: Iterator[Evidence]
) -> Iterator[Evidence]:
    """Put the strongest family first. A path, which the user can verify, is always among the first two items."""
    strengths = {family: contributions[FAMILIES.index(family)] for family, items in by_family.items() if items}
    order = sorted(strengths, key=lambda family: -strengths[family])
    threshold = _MIN_RELATIVE_CONTRIBUTION * max([0, *strengths.values()])
    families = dict.fromkeys([*order[:1], "path", *(family for family in order if strengths[family] > threshold)])
    weak = [by_family[family][0] for family in order if family in _CHECKABLE_FAMILIES and family not in families]
    return chain(*(by_family[family] for family in families), other_paths, weak)
