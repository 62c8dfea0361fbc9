"""`graph score`."""

from collections.abc import Iterator
from functools import partial

from abduce.core.answers import Failure
from abduce.core.options import JobsOption, accept_options, define_options
from abduce.graph.commands.options import ModelLike, QueryOptions
from abduce.graph.data.options import FactOptions, Source
from abduce.graph.results import ScoredFact


@define_options
class ScoreManyOptions(QueryOptions, FactOptions, JobsOption):
    pass


@accept_options(QueryOptions)
def score(model: ModelLike, head: str, relation: str, tail: str, options: QueryOptions) -> ScoredFact:
    """Return the score, probability and evidence of a fact. For a stored fact, its being stored counts."""
    from abduce.graph.model import load
    from abduce.graph.prediction import encode_triple, score_triples

    method = load(model, options.additions).method
    return score_triples(method, [encode_triple(method.graph, (head, relation, tail), "fact")], options.evidence)[0]


@accept_options(ScoreManyOptions)
def score_many(model: ModelLike, facts: Source, options: ScoreManyOptions) -> Iterator[ScoredFact | Failure]:
    """Yield a scored fact for each row of a table or list of triples, in order, or a `Failure` for an invalid row."""
    from abduce.graph.model import load
    from abduce.graph.prediction import answer_rows, score_triples

    answer = partial(score_triples, evidence_count=options.evidence)
    return answer_rows(load(model, options.additions).method, facts, "fact", answer, options, options.jobs)
