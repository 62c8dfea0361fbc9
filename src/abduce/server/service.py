"""The preloaded models behind the routes."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from abduce import graph as graphs
from abduce.core.errors import AbduceError, InputError, check_unicode
from abduce.core.io.files import compute_hash
from abduce.core.parallel.jobs import resolve_job_count
from abduce.core.progress import log_warning
from abduce.examples import GRAPH, PROBLEM, QUERY, TEXT
from abduce.graph.model import Model
from abduce.premises import Ranker
from abduce.premises.logic.tptp.reader import ProblemText
from abduce.premises.provers.proving import prepare_ranker
from abduce.server.settings import Limits, ServeOptions
from abduce.server.workspace.store import Workspace, WorkspaceLocation
from abduce.temporal.inference.batches import LazyModel


@dataclass(frozen=True)
class Service:
    ranker: Ranker
    graph: Model
    time: LazyModel
    includes: Path | None
    limits: Limits
    jobs: int
    query: tuple[str, str, str]  # the explorer's initial query
    workspace_location: WorkspaceLocation

    @classmethod
    def load(cls, options: ServeOptions) -> Service:
        """Load the models, and answer once with each. The encoder, which may need a download, loads meanwhile."""
        includes, jobs = None if options.includes is None else Path(options.includes), resolve_job_count(options.jobs)
        if includes and not includes.is_dir():
            raise InputError("is not a directory", file=includes)
        location = _locate_workspace(options)
        time_model = LazyModel(options.time, options.device)
        model = graphs.train(GRAPH) if options.graph is None else graphs.load(options.graph)
        head, relation, _ = model.graph.decode(*model.graph.facts[len(model.graph.facts) // 2])
        query = QUERY if options.graph is None else (head, relation, "?")
        graphs.predict(model, *query)
        ranker = prepare_ranker(options.premises, jobs)
        threading.Thread(target=_preload_time_model, args=[time_model], daemon=True).start()
        return cls(ranker, model, time_model, includes, options.limits or Limits(), jobs, query, location)

    @cached_property
    def workspace(self) -> Workspace:
        return Workspace(self.workspace_location, self.graph, self.limits.max_storage)

    def get_graph_model(self, graph_id: str | None) -> Model:
        """Return the model of a graph in the workspace, with its applied decisions; for None, the served model."""
        return self.graph if graph_id is None else self.workspace.load_model(self.workspace.get_graph(graph_id))

    @property
    def time_options(self) -> dict[str, Any]:
        return {"model": self.time.model, "device": self.time.device}

    def wrap_problem(self, text: str, name: str) -> ProblemText:
        check_unicode(text, "the problem", file=name)
        return ProblemText(text, name, self.includes)

    def list_examples(self) -> dict[str, Any]:
        relations = self.graph.graph.relations.names
        return {"problem": PROBLEM.read_text(), "text": TEXT.read_text(), "query": self.query, "relations": relations}


def _locate_workspace(options: ServeOptions) -> WorkspaceLocation:
    """The served graph is identified by its path, so its decisions outlast a retraining."""
    directory = Path(options.workspace or user_data_path("abduce") / "workspace").resolve()
    if directory.exists() and not directory.is_dir():
        raise InputError("is not a directory", file=directory)
    if options.graph is None:
        return WorkspaceLocation(directory, "example", f"{GRAPH.stem} (example)")
    path = Path(options.graph).resolve()
    return WorkspaceLocation(directory, f"served-{compute_hash(bytes(path))[:12]}", path.name)


def _preload_time_model(model: LazyModel) -> None:
    try:
        model.load()
    except AbduceError as error:
        log_warning(f"Requests that need the time model will fail: {error}")
