"""`graph complete`."""

from functools import partial

from abduce.core.options import ClusterOption, accept_options, declare_option, define_options
from abduce.core.parallel.jobs import parallel_map
from abduce.graph.commands.options import (
    AnswerOptions,
    MinProbabilityOption,
    ModelLike,
    QueryOptions,
    RelationsOption,
    declare_per_relation,
    declare_top,
)
from abduce.graph.results import ScoredFact


@define_options
class CompleteOptions(QueryOptions, RelationsOption, AnswerOptions, MinProbabilityOption, ClusterOption):
    top: int = declare_top(default=100)
    per_relation: int | None = declare_per_relation()
    entity: str | None = declare_option(
        "--entity", "Only facts about this entity.", default=None, value_type=str, metavar="NAME"
    )
    restatements: bool = declare_option(
        "--restatements/--no-restatements", "Keep reversed facts and those implied by rdfs:subClassOf.", default=True
    )


@accept_options(CompleteOptions)
def complete(model: ModelLike, options: CompleteOptions) -> list[ScoredFact]:
    """Return the `top` most probable missing facts of the whole graph, of some `relations` or of one `entity`.

    `types` and `candidates` restrict the tail or, with `entity`, the other end.
    """
    from abduce.graph import completion
    from abduce.graph.completer.scorers import to_log_odds
    from abduce.graph.data.candidates import select_answers
    from abduce.graph.prediction import build_scored_facts

    method = completion.load_completer(model, options.additions)
    graph, limits = method.graph, (options.top, options.per_relation or options.top, options.min_probability)
    allowed = select_answers(graph, options.types, options.candidates)
    selection = completion.Selection(*limits, options.restatements, allowed)
    edge_types = method.ranker.query_edge_types[sorted(set(graph.relations.find_all(options.relations))) or slice(None)]
    if options.entity is not None:
        ranked = completion.complete_entity(method, graph.entities.find(options.entity), edge_types, selection.widen())
    else:
        setup = completion.build_worker_setup(model, options.additions) if options.cluster else lambda: method
        runner = partial(parallel_map, setup=setup, jobs=options.jobs, cluster=options.cluster)
        ranked = completion.complete_graph(method, edge_types, selection.widen(), runner)
    facts, probabilities = selection.merge(graph, completion.omit_duplicate_links(graph, ranked))
    return build_scored_facts(method, facts.tolist(), to_log_odds(probabilities), options.evidence)
