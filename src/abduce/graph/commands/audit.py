"""`graph audit`."""

from abduce.core.options import JobsOption, accept_options, define_options
from abduce.graph.commands.options import ModelLike, QueryOptions, RelationsOption, declare_per_relation, declare_top
from abduce.graph.results import AnomalousFact


@define_options
class AuditOptions(QueryOptions, RelationsOption, JobsOption):
    top: int = declare_top(default=100)
    per_relation: int | None = declare_per_relation()


@accept_options(AuditOptions)
def audit(model: ModelLike, options: AuditOptions) -> list[AnomalousFact]:
    """Return up to `top` stored facts that have a positive anomaly score, in descending order of score."""
    from abduce.graph.auditing import find_anomalies
    from abduce.graph.completion import load_completer

    method = load_completer(model, options.additions)
    return find_anomalies(method, options.relations, options.top, options.per_relation, options.evidence, options.jobs)
