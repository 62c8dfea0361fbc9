"""Applying the decisions on a graph's facts to its model, and exporting them."""

import io
import tempfile
import zipfile
from pathlib import Path
from typing import Literal

import polars as pl
from filelock import FileLock

from abduce.core.errors import InputError
from abduce.core.io.tables.export import serialize_table
from abduce.graph import Model, update_model
from abduce.graph.data.rdf_writing import serialize_rdf
from abduce.graph.data.reading.sources import FACT_SCHEMA
from abduce.graph.exporting import RDF_FORMATS, build_result_frame
from abduce.server.workspace.store import Row, Workspace

ExportContent = Literal["decisions", "facts", "model"]
ExportFormat = Literal["csv", "tsv", "xlsx", "jsonl", "parquet", "ttl", "nt"]


def apply_decisions(workspace: Workspace, graph: Row, jobs: int) -> None:
    """Update the trained model with all decisions, so that a withdrawn or reversed one leaves no trace."""
    model, directory = workspace.load_model(graph, with_decisions=False), workspace.get_directory(graph)
    if not (workspace.list_decisions(graph) or graph["applied"]):
        return
    with FileLock(directory / "update.lock"):  # Of two concurrent updates, the later one has the later decisions.
        if decisions := workspace.list_decisions(graph):
            accepted, rejected = (_select_facts(decisions, verdict) for verdict in ("accepted", "rejected"))
            model = update_model(model, add=accepted or None, negatives=rejected, jobs=jobs)
        model.save(directory / "update")
        workspace.install_model(
            graph, directory / "update", [[*entry["fact"], entry["verdict"]] for entry in decisions]
        )


def export_graph(workspace: Workspace, graph: Row, content: ExportContent, suffix: str, base: str | None) -> bytes:
    """Return a file of the decisions or the model's facts in the format `suffix`, or a ZIP archive of the model.

    A table of decisions is a reviewed table, as `graph update --add` reads it. RDF has only the accepted facts.
    """
    model = workspace.load_model(graph)
    if content == "model":
        return _archive_model(model)
    decisions = workspace.list_decisions(graph)
    if content == "facts":
        facts = [model.graph.decode(*fact) for fact in model.graph.facts.tolist()]
    else:
        facts = _select_facts(decisions, "accepted")
    if suffix in RDF_FORMATS:
        if not facts:
            raise InputError("no fact is accepted, and RDF has no form for a rejected one", remedy="Export a table.")
        return serialize_rdf(facts, base, prefixes=model.prefixes if suffix == ".ttl" else None).encode()
    if content == "facts":
        frame = pl.DataFrame(facts, FACT_SCHEMA, orient="row")
    else:
        verdicts = pl.Series([entry.pop("verdict") for entry in decisions], dtype=pl.String)
        frame = build_result_frame(decisions).with_columns(verdict=verdicts)
    return serialize_table(frame, content + suffix)


def _select_facts(decisions: list[Row], verdict: str) -> list[tuple[str, str, str]]:
    return [tuple(entry["fact"]) for entry in decisions if entry["verdict"] == verdict]


def _archive_model(model: Model) -> bytes:
    buffer = io.BytesIO()
    with tempfile.TemporaryDirectory() as directory, zipfile.ZipFile(buffer, "w") as archive:
        model.save(path := Path(directory, "model"))
        for file in sorted(path.glob("[!.]*")):
            archive.write(file, f"model/{file.name}")
    return buffer.getvalue()
