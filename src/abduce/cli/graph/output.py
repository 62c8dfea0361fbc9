"""Printing and writing the results of the `graph` commands."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from abduce.cli.graph.rendering import render_fact
from abduce.cli.output import Renderable, print_results
from abduce.core.progress import log_info

if TYPE_CHECKING:
    from abduce.graph.exporting import FactsOutput

Output = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Write a .csv, .tsv, .jsonl, .parquet, .xlsx, .ttl or .nt instead.")
]
Base = Annotated[str | None, typer.Option(metavar="IRI", help="In RDF, the prefix of names that are not IRIs.")]


def prepare_output(path: Path | None, command: str, model: Path, options: dict[str, Any]) -> FactsOutput | None:
    if path is None:
        return None
    from abduce.graph.exporting import prepare_facts_output

    inputs = [*options.get("with_facts", ()), *options.get("nodes", ())]
    inputs += [value for value in options.values() if isinstance(value, Path)]
    annotations = options.get("annotations")
    return prepare_facts_output(
        path, command, model=model, inputs=inputs, annotations=annotations, force=options["force"]
    )


def output_results(
    results: Sequence[Any],
    output: FactsOutput | None,
    base: str | None,
    as_json: bool,
    render: Callable[[Any], Renderable] = render_fact,
) -> None:
    if output is None:
        print_results(results, render, as_json=as_json)
        if not results:
            log_info("There is nothing to list.")
        return
    output.write(results, base)
    log_info(f"Wrote {len(results):,} rows to {output.file.path}.")
