"""The routes below /v1/workspace. A graph is named by its id, and a file by the name that it was uploaded with."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Query
from starlette.requests import Request
from starlette.responses import Response

from abduce import graph as graphs
from abduce.core.answers import to_json
from abduce.core.errors import ModelError
from abduce.graph.methods import METHODS
from abduce.server.executors import BoundedExecutor
from abduce.server.service import Service
from abduce.server.settings import MAX_GRAPHS
from abduce.server.workspace import schemas
from abduce.server.workspace.decisions import ExportContent, ExportFormat, apply_decisions, export_graph
from abduce.server.workspace.store import Row
from abduce.server.workspace.tasks import Trainer, preview_file

BINARY_BODY = {"requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string"}}}}}


def build_router(service: Service, trainer: Trainer, executor: BoundedExecutor) -> APIRouter:
    """`executor` runs the previews, updates and exports, whose time grows with the graph."""
    router, workspace = APIRouter(prefix="/v1/workspace/graphs"), service.workspace
    graph_dependency, uploaded_dependency = Depends(workspace.get_graph), Depends(workspace.get_uploaded_graph)

    async def run_queued(function: Callable[..., Any], *arguments: Any) -> Any:
        return await executor.run(partial(function, workspace, *arguments))

    @router.get("")
    def list_graphs() -> Row:
        """List the graphs, the served one first, with the workspace's limits."""
        limits = {"file_bytes": service.limits.max_bytes, "total_bytes": workspace.max_bytes, "graphs": MAX_GRAPHS}
        graph_list, used_bytes = workspace.list_graphs(), workspace.count_bytes()
        return {"graphs": graph_list, "limits": limits, "used_bytes": used_bytes, "methods": list(METHODS)}

    @router.post("")
    def create_graph(body: schemas.NewGraph) -> Row:
        """Create a graph that has no files yet."""
        return describe_graph(workspace.create_graph(body.name))

    @router.get("/{graph_id}")
    def describe_graph(graph_id: str) -> Row:
        """Give a graph's files, its latest training, and a summary of its model."""
        graph = trainer.get_graph(graph_id)
        try:
            model = _describe_model(workspace.load_model(graph), graph) if graph["model"] else None
        except ModelError as error:  # The user must still be able to train the graph again, or to delete it.
            if graph["is_served"]:
                raise
            model = None
            if graph["training"]["state"] == "done":
                graph["training"] |= {"state": "failed", "error": f"its model {error.cause}"}
        fields = {name: graph[name] for name in ("id", "name", "training")}
        return fields | {"is_served": bool(graph["is_served"]), "files": workspace.list_files(graph), "model": model}

    @router.delete("/{graph_id}")
    def delete_graph(graph: Annotated[Row, uploaded_dependency]) -> Row:
        """Delete a graph with its files, model and decisions."""
        trainer.stop(graph["id"])
        workspace.delete_graph(graph)
        return {}

    @router.put("/{graph_id}/files", openapi_extra=BINARY_BODY)
    async def upload_file(graph: Annotated[Row, uploaded_dependency], name: str, request: Request) -> Row:
        """Add or replace a file. The body is its content, and the suffix of `name` tells its format."""
        await asyncio.to_thread(workspace.save_file, graph, name, await request.body())
        return {}

    @router.delete("/{graph_id}/files")
    def delete_file(graph: Annotated[Row, uploaded_dependency], name: str) -> Row:
        """Remove a file. The model stays until the graph is trained again."""
        workspace.delete_file(graph, workspace.get_file(graph, name))
        return {}

    @router.post("/{graph_id}/preview")
    async def preview(graph: Annotated[Row, uploaded_dependency], body: schemas.FileSettings) -> Row:
        """Set a file's role and table options, and show how it is read."""
        file = await asyncio.to_thread(workspace.get_file, graph, body.name)
        settings = {"role": body.role, "options": body.options.model_dump(exclude_none=True)}
        return await run_queued(preview_file, graph, file | settings)

    @router.post("/{graph_id}/training")
    def start_training(graph: Annotated[Row, uploaded_dependency], body: schemas.Training) -> Row:
        """Start to train a model on the graph's files. The graph's description reports the progress."""
        trainer.start(graph, body.model_dump())
        return describe_graph(graph["id"])

    @router.delete("/{graph_id}/training")
    def cancel_training(graph: Annotated[Row, uploaded_dependency]) -> Row:
        """Cancel the running training. The earlier model stays."""
        trainer.stop(graph["id"])
        return describe_graph(graph["id"])

    @router.get("/{graph_id}/decisions")
    def list_decisions(graph: Annotated[Row, graph_dependency]) -> Row:
        """List the decisions, oldest first, and the facts and verdicts that the model has."""
        return {"decisions": workspace.list_decisions(graph), "applied": graph["applied"]}

    @router.post("/{graph_id}/decisions")
    def save_decision(graph: Annotated[Row, graph_dependency], body: schemas.Decision) -> Row:
        """Accept or reject a fact, or withdraw the decision."""
        workspace.save_decision(graph, body.model_dump(exclude_none=True) | {"verdict": body.verdict})
        return {}

    @router.post("/{graph_id}/update")
    async def update_model(graph: Annotated[Row, graph_dependency]) -> Row:
        """Apply the decisions to the graph's model, without retraining."""
        await run_queued(apply_decisions, graph, service.jobs)
        return await asyncio.to_thread(describe_graph, graph["id"])

    @router.get("/{graph_id}/export")
    async def export(
        graph: Annotated[Row, graph_dependency],
        content: ExportContent = "decisions",
        file_format: Annotated[ExportFormat, Query(alias="format")] = "csv",
        base: str | None = None,
    ) -> Response:
        """Download the decisions, the model's facts, or the model as a ZIP archive."""
        suffix = ".zip" if content == "model" else f".{file_format}"
        headers = {"Content-Disposition": f'attachment; filename="{content}{suffix}"'}
        body = await run_queued(export_graph, graph, content, suffix, base)
        return Response(body, 200, headers, "application/octet-stream")

    return router


def _describe_model(model: graphs.Model, graph: Row) -> Row:
    relations, sizes = model.graph.relations, model.graph.relation_sizes.tolist()
    graphs.search(model, top=1)  # This builds the search keys before the user types.
    relation_counts = np.diff(model.graph.edges.list_offsets)
    return {
        "version": graph["updated_model"] or graph["model"],
        "method": model.manifest.method,
        "metrics": to_json(model.manifest.validation),
        "facts": len(model.graph.facts),
        "entities": len(model.graph.entities),
        "relations": [
            {"name": name, "label": relations.get_label(index), "facts": sizes[index]}
            for index, name in enumerate(relations.names)
        ],
        "example_entity": model.graph.entities.names[int(relation_counts.argmax())],
    }
