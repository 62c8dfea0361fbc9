"""`graph duplicates`."""

from abduce.core.options import JobsOption, accept_options, define_options
from abduce.graph.commands.options import MinProbabilityOption, ModelLike, QueryOptions, declare_top
from abduce.graph.duplicates.pair import DuplicatePair


@define_options
class DuplicatesOptions(QueryOptions, MinProbabilityOption, JobsOption):
    top: int = declare_top(default=100)


@accept_options(DuplicatesOptions)
def find_duplicates(model: ModelLike, options: DuplicatesOptions) -> list[DuplicatePair]:
    """Return up to `top` pairs of entities that may be the same thing, in descending order of probability."""
    from abduce.graph.data.building import revise_graph
    from abduce.graph.data.reading.facts import read_facts
    from abduce.graph.duplicates.detection import find_duplicate_pairs
    from abduce.graph.model import load

    graph = load(model).graph
    if options.additions is not None:  # Only the graph is revised, since some methods cannot use new facts.
        graph = revise_graph(graph, read_facts(options.additions, allow_only_negatives=True))
    return find_duplicate_pairs(graph, options.top, options.min_probability, options.evidence, options.jobs)
