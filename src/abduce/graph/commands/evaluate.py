"""`graph evaluate`."""

from enum import StrEnum
from pathlib import Path

from abduce.core.errors import InputError
from abduce.core.options import JobsOption, SeedOption, accept_options, declare_option, define_options
from abduce.graph.commands.options import AnswerOptions, ModelLike, WithFactsOption
from abduce.graph.data.options import FactOptions, Sources
from abduce.graph.results import Evaluation

Task = StrEnum("Task", ["entities", "relations"])


@define_options
class EvaluateOptions(FactOptions, WithFactsOption, AnswerOptions, SeedOption, JobsOption):
    filters: Sources = declare_option(
        "--filter", "More true facts, such as validation facts.", default=(), value_type=list[Path], metavar="FILE"
    )
    task: str = declare_option("--task", "Rank heads and tails, or relations.", default="entities", value_type=Task)
    sample: int | None = declare_option(
        "--sample", "Rank only N random test facts.", default=None, value_type=int, metavar="N", minimum=1
    )


@accept_options(EvaluateOptions)
def evaluate(model: ModelLike, test: Sources, options: EvaluateOptions) -> Evaluation:
    """Rank each test fact's head and tail among all entities, or with `task="relations"` its relation.

    Filtered ranks ignore the stored facts, the test facts and `filters`. `sample` ranks a random subset, chosen by
    `seed`. Test facts that the model stores are excluded, and counted in `leaks.duplicates`. With `types` or
    `candidates`, only those entities are ranked, and only the queries whose correct answer is one of them count.
    """
    from abduce.graph.data.candidates import select_answers
    from abduce.graph.data.reading.facts import collect_facts
    from abduce.graph.data.reading.sources import to_source_list
    from abduce.graph.evaluation.metrics import evaluate_method
    from abduce.graph.model import load

    if options.task not in list(Task):
        raise InputError(f"there is no task {options.task!r}", remedy=f"Choose {' or '.join(Task)}.")
    added = None if options.additions is None else collect_facts(options.additions, options, allow_only_negatives=True)
    method = load(model, added).method
    frame = collect_facts(test, options).frame
    filters = (method.graph.encode(collect_facts(source, options).frame) for source in to_source_list(options.filters))
    allowed = select_answers(method.graph, options.types, options.candidates)
    if allowed is not None and options.task != Task.entities:
        raise InputError("--type and --candidates restrict entities, so they require --task entities")
    return evaluate_method(
        method, frame, filters, str(options.task), allowed, options.sample, options.seed, options.jobs
    )
