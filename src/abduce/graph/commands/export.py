"""`graph export`."""

from __future__ import annotations

from dataclasses import field
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.core.answers import Failure, to_json
from abduce.core.errors import InputError
from abduce.core.io.files import PathLike
from abduce.core.options import ForceOption, accept_options, declare_option, define_options
from abduce.graph.commands.options import ModelLike, QueryOptions
from abduce.graph.commands.score import score_many
from abduce.graph.data.options import FactOptions, Sources

if TYPE_CHECKING:
    import polars as pl


@define_options
class AnnotationsOption:
    annotations: bool | None = declare_option(
        "--annotations/--no-annotations",
        "Whether RDF output has each fact's probability and evidence.",
        default=None,
        value_type=bool,
    )


@define_options
class ExportOptions(AnnotationsOption, QueryOptions, FactOptions, ForceOption):
    path: PathLike | None = field(default=None, kw_only=False)
    facts: Sources | None = declare_option(
        "--facts", "Write the accepted facts of this file.", default=None, value_type=list[Path], metavar="FILE"
    )
    base: str | None = declare_option(
        "--base", "In RDF, the prefix of names that are not IRIs.", default=None, value_type=str, metavar="IRI"
    )


@accept_options(ExportOptions)
def export(model: ModelLike, options: ExportOptions) -> pl.DataFrame:
    """Return the kind, name, label and embedding of each entity and relation, and write them to `path` if it is set.

    With `facts`, return and write those facts instead, less the rejected and undecided rows, each with the model's
    probability and evidence. An existing file is replaced only if it is an earlier export, or with `force`.
    """
    from abduce.graph.exporting import export_embeddings

    if options.facts is not None:
        return _export_facts(model, options)
    if options.path is not None and Path(options.path).suffix.lower() in (".ttl", ".nt"):
        raise InputError("embeddings are not written as RDF", remedy="To write facts, name them with --facts FILE.")
    return export_embeddings(model, options.path, options.force)


def _export_facts(model: ModelLike, options: ExportOptions) -> pl.DataFrame:
    from abduce.graph.data.reading.facts import collect_facts
    from abduce.graph.data.reading.sources import to_source_list
    from abduce.graph.exporting import build_result_frame, prepare_facts_output
    from abduce.graph.model import load

    output, inputs = (
        None,
        [*to_source_list(options.facts), *to_source_list(options.with_facts), *to_source_list(options.nodes)],
    )
    if options.path is not None:
        annotations = options.annotations is not False
        output = prepare_facts_output(
            options.path, "graph export", model=model, inputs=inputs, annotations=annotations, force=options.force
        )
    facts = collect_facts(options.facts, options)
    results = list(score_many(load(model, options.additions), facts, evidence=options.evidence))
    for failure in (result for result in results if isinstance(result, Failure)):
        raise InputError(failure.error, remedy="A fact with a new name needs `graph update` first.")
    if output:
        output.write(results, options.base)
    return build_result_frame(to_json(results))
