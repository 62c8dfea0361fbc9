"""The list of the stored facts that are most likely to be incorrect, with what speaks against them."""

from collections.abc import Iterable

import numpy as np

from abduce.core.answers import Evidence
from abduce.core.errors import InputError
from abduce.core.metrics import sigmoid
from abduce.core.parallel.jobs import thread_map
from abduce.core.progress import show_progress
from abduce.graph.completer.completer import Completer
from abduce.graph.completer.counterevidence import build_attribute_counterevidence
from abduce.graph.completer.features.candidates import FEATURES
from abduce.graph.completer.probabilities.auditors import PRIOR_LOG_ODDS, RuleAuditor
from abduce.graph.completer.training import MIN_FACTS, MIN_LINKED_FACTS
from abduce.graph.data.store import Floats, Ids
from abduce.graph.evidence import format_path, reverse_path
from abduce.graph.results import AnomalousFact

_BATCH_SIZE = 4000
_CONFIDENCES = [FEATURES.index(name) for name in ("path best", "source constant best", "target constant best")]
_DEGREE, _RANK = map(FEATURES.index, ("query degree", "vector rank"))


def find_anomalies(
    method: Completer,
    relations: Iterable[str],
    top: int,
    per_relation: int | None,
    evidence_count: int,
    jobs: int | None,
) -> list[AnomalousFact]:
    graph, facts, anomalies = method.graph, method.graph.get_distinct_facts(), []
    if isinstance(method.auditor, RuleAuditor):  # Only the declared constraints can be checked.
        if not method.constraints.is_constrained.any():
            raise InputError(
                f"cannot audit: the model has no audit classifier. Training one requires {MIN_FACTS} facts (this graph "
                f"has {len(graph.facts):,}), {MIN_LINKED_FACTS} whose head and tail both occur in another fact, "
                "and a corrupted triple that is not already stored"
            )
        facts = facts[method.constraints.find_violations(facts) > 0]
    if relation_ids := graph.relations.find_all(relations):
        facts = facts[np.isin(facts[:, 1], relation_ids)]
    scores = compute_anomaly_scores(method, facts, jobs)
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > 0)]
    by_relation = np.argsort(facts[order, 1], kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(facts[order[by_relation], 1], facts[order[by_relation], 1])
    order = order[np.sort(by_relation[ranks < (per_relation or top)])[:top]]
    against, probabilities = method.find_counterevidence(facts[order]), sigmoid(-PRIOR_LOG_ODDS - scores[order])
    for fact, score, items, probability in zip(
        facts[order].tolist(), scores[order].tolist(), against, probabilities.tolist(), strict=True
    ):
        evidence = _explain_anomaly(method, fact, items) if evidence_count else ()
        anomalies.append(
            AnomalousFact(graph.decode(*fact), score, evidence[:evidence_count], graph.get_labels(*fact), probability)
        )
    return anomalies


def compute_anomaly_scores(method: Completer, facts: Ids, jobs: int | None = None) -> Floats:
    """Return the anomaly score of each stored fact."""
    order = np.argsort(facts[:, 1], kind="stable")  # The facts of one relation share most of their queries.

    def score_batch(indices: np.ndarray) -> Floats:
        scores = method.score_anomalies(facts[indices])
        advance(len(indices))
        return scores

    scores = np.empty(len(facts), np.float32)
    with show_progress("Auditing", len(facts)) as advance:
        batches = np.array_split(order, len(order) // _BATCH_SIZE + 1)
        scores[order] = np.concatenate(thread_map(score_batch, batches, jobs))
    return scores


def _explain_anomaly(method: Completer, fact: list[int], against: list[Evidence]) -> tuple[Evidence, ...]:
    """Return the support for `fact`, the items `against` it, and the alternative with the most confident rule."""
    graph, (source, edge_type, target) = method.graph, method.orient_fact(*fact)
    sides = method.extractor.extract_fact_features(np.array([fact], np.int32)).reshape(2, -1)
    best, rank = float(sides[:, _CONFIDENCES].max()), int(sides[:, _RANK].max())
    degrees = sides[:, _DEGREE].astype(int).tolist()
    rules = f"the best rule for it has confidence {best:.2f}" if best else "no rule supports it"
    text = f"its head and tail have {degrees[0]:,} and {degrees[1]:,} other facts, and {rules}"
    text += f"; at least {rank} unstored answers have a higher embedding score" if rank else ""
    evidence = [Evidence("unsupported", text, {"confidence": best, "degrees": degrees, "rank": rank + 1})]
    if attributes := method.extractor.attributes:
        evidence += build_attribute_counterevidence(attributes, source, edge_type, target)
    if any(item.kind != "exclusion" for item in against):  # The alternative is a stored fact.
        return (*evidence, *against)
    candidates = method.extractor.gather_candidates(np.array([source]), np.array([edge_type]))
    confidences = candidates.features[:, _CONFIDENCES].max(axis=1)
    if len(confidences) and confidences.max() > best:
        alternative = int(candidates.targets[confidences.argmax()])
        path = format_path(graph, [source, alternative], [edge_type])
        text = f"instead of {graph.entities.get_label(target)}, the rules predict {path}"
        evidence.append(Evidence("rival", text, {"fact": graph.decode_edge(source, edge_type, alternative)}))
        supporting = method.explain_answers([(source, edge_type, [alternative])], 1)[0][0]
        evidence += map(reverse_path, supporting) if edge_type % 2 else supporting
    return (*evidence, *against)
