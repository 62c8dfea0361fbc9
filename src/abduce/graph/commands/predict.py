"""`graph predict`."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from abduce.core.answers import Failure
from abduce.core.options import JobsOption, accept_options, define_options
from abduce.graph.commands.options import AnswerOptions, MinProbabilityOption, ModelLike, QueryOptions, declare_top
from abduce.graph.data.options import FactOptions, Source
from abduce.graph.results import Prediction


@define_options
class PredictOptions(QueryOptions, AnswerOptions, MinProbabilityOption):
    top: int = declare_top(default=10)


@define_options
class PredictManyOptions(PredictOptions, FactOptions, JobsOption):
    pass


@accept_options(PredictOptions)
def predict(model: ModelLike, head: str, relation: str, tail: str, options: PredictOptions) -> Prediction:
    """Return the `top` answers to a query in which one part is "?", and its stored answers apart."""
    from abduce.graph.model import load
    from abduce.graph.prediction import encode_triple

    method = load(model, options.additions).method
    query = encode_triple(method.graph, (head, relation, tail), "query")
    return _bind_answering(method, options)(method, [query])[0]


@accept_options(PredictManyOptions)
def predict_many(model: ModelLike, queries: Source, options: PredictManyOptions) -> Iterator[Prediction | Failure]:
    """Yield a prediction for each row of a table or list of triples, in order, or a `Failure` for an invalid row."""
    from abduce.graph.model import load
    from abduce.graph.prediction import answer_rows

    method = load(model, options.additions).method
    return answer_rows(method, queries, "query", _bind_answering(method, options), options, options.jobs)


def _bind_answering(method: Any, options: PredictOptions) -> Callable[..., list[Prediction]]:
    from abduce.graph.data.candidates import select_answers
    from abduce.graph.prediction import answer_queries

    allowed = select_answers(method.graph, options.types, options.candidates)
    limits: dict[str, Any] = {"top": options.top, "min_probability": options.min_probability}
    return partial(answer_queries, evidence_count=options.evidence, allowed=allowed, **limits)
