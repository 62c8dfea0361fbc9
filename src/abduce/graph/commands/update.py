"""`graph update`."""

from __future__ import annotations

from dataclasses import field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from abduce.core.errors import InputError
from abduce.core.io.files import PathLike
from abduce.core.options import JobsOption, accept_options, declare_option, define_options
from abduce.graph.commands.options import DeclarationOptions, ModelLike
from abduce.graph.data.options import FactOptions, NodeOptions, Sources

if TYPE_CHECKING:
    from abduce.graph.model import Model


@define_options
class UpdateOptions(DeclarationOptions, NodeOptions, FactOptions, JobsOption):
    out: PathLike | None = field(default=None, kw_only=False)  # the model directory; None saves nothing
    add: Sources | None = declare_option(
        "--add", "Facts to add, with any new names.", default=None, value_type=list[Path], metavar="FILE"
    )
    remove: Sources = declare_option(
        "--remove", "Stored facts to remove. They may be proposed.", default=(), value_type=list[Path], metavar="FILE"
    )


@accept_options(UpdateOptions)
def update_model(model: ModelLike, options: UpdateOptions) -> Model:
    """Return `model` with facts added, removed and rejected, without retraining, and save it in `out` if that is set.

    Removal comes first, then addition, then rejection. The values in `nodes` replace an entity's stored values of the
    same attribute. `out` may be the directory of `model`.
    """
    from abduce.core.io.files import compute_hash
    from abduce.core.models.directory import check_model_target
    from abduce.core.models.settings import deserialize_settings
    from abduce.core.parallel.jobs import resolve_job_count
    from abduce.graph.data import building
    from abduce.graph.data.reading.facts import add_nodes, collect_facts, collect_negatives
    from abduce.graph.model import REASONER, Model, load

    removed, negatives = (collect_negatives(sources, options) for sources in (options.remove, options.negatives))
    added = add_nodes(options.add, options)
    if added is None and not (removed.height or negatives.height or options.functional or options.closed):
        raise InputError("there is nothing to update", remedy="Give --add, --nodes, --remove or --negatives.")
    if options.out is not None:
        check_model_target(options.out, REASONER)
    model = load(model)
    graph = building.remove_facts(model.graph, removed)
    if added is not None:
        graph = building.revise_graph(graph, collect_facts(added, options, allow_only_negatives=True))
    graph = building.declare_relations(building.reject_facts(graph, negatives), options.functional, options.closed)
    manifest = model.manifest
    settings: Any = deserialize_settings(model.method.Settings, manifest.settings)
    method = model.method.update(graph, settings, manifest.seed, resolve_job_count(options.jobs))
    inputs = {**manifest.inputs, "updated_facts": compute_hash(graph.to_bytes())}
    metrics = {**manifest.validation, **building.count_changes(model.graph, graph)}
    updated = Model(method, replace(manifest, inputs=inputs, validation=metrics))
    if options.out is not None:
        updated.save(options.out)
    return updated
