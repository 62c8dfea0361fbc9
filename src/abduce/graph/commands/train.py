"""`graph train`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from abduce.core.models.settings import apply_settings
from abduce.core.options import TrainingOptions, accept_options, declare_option, define_options
from abduce.graph.commands.options import DeclarationOptions
from abduce.graph.data.options import Columns, FactOptions, NodeOptions, Sources
from abduce.graph.methods import METHODS

if TYPE_CHECKING:
    from abduce.graph.model import Model


@define_options
class TrainOptions(DeclarationOptions, TrainingOptions, NodeOptions, FactOptions):
    method: str = declare_option("--method", f"{', '.join(METHODS)}.", default="completer", metavar="M")
    valid: Sources | None = declare_option(
        "--valid", "Facts for early stopping and calibration.", default=None, value_type=Path, metavar="FILE"
    )
    effort: float | None = declare_option(
        "--effort", "Scales the training budget.", default=None, value_type=float, default_text="1"
    )
    symmetric: Iterable[str] = declare_option(
        "--symmetric", "This relation holds in both directions.", default=(), value_type=list[str], metavar="REL"
    )
    labels: Sources | None = declare_option(
        "--labels", "A table of names and labels.", default=None, value_type=list[Path], metavar="FILE"
    )
    label_columns: Columns = declare_option(
        "--label-columns", "The columns of --labels.", default=None, value_type=str, metavar="ID,LABEL"
    )
    label_sheet: str | Sequence[str] | None = declare_option(
        "--label-sheet", "The sheet of --labels.", default=None, value_type=list[str], metavar="NAME"
    )
    label_delimiter: str | None = declare_option(
        "--label-delimiter", "The delimiter of --labels.", default=None, value_type=str, metavar="CHAR"
    )


@accept_options(TrainOptions)
def train(facts: Sources, options: TrainOptions) -> Model:
    """Train on files, data frames or lists of (head, relation, tail), and save the model in `out` if that is set.

    `nodes` are node tables, or a mapping from entities to descriptions.
    `valid` facts are used for early stopping and calibration. With `out`, an interrupted training resumes.
    """
    from abduce.core.io.files import compute_hash
    from abduce.core.models.directory import check_model_target
    from abduce.graph.data import building
    from abduce.graph.data.reading.facts import collect_facts, collect_negatives, merge_facts
    from abduce.graph.data.reading.labels import read_labels
    from abduce.graph.data.reading.nodes import collect_nodes
    from abduce.graph.method import GraphTrainingContext
    from abduce.graph.model import REASONER, Model

    method_type = METHODS.load_class(options.method)
    effort = {} if options.effort is None else {"effort": options.effort}
    settings = apply_settings(method_type.Settings(), {**(options.settings or {}), **effort})
    if options.out is not None:
        check_model_target(options.out, REASONER)
    facts, label_sources = collect_facts(facts, options), () if options.labels is None else options.labels
    labels = read_labels(label_sources, options.label_columns, options.label_sheet, options.label_delimiter)
    if (nodes := collect_nodes(options)).attributes.height:
        building.check_nodes_match(facts, nodes)
        facts = merge_facts([nodes, facts])
    graph = building.build_graph(facts, labels, options.symmetric, isolated_entities=method_type.uses_attributes)
    del facts, nodes  # The frames of a large graph would stay in memory during training.
    graph = building.reject_facts(graph, collect_negatives(options.negatives, options))
    graph = building.declare_relations(graph, options.functional, options.closed)
    valid = None
    if options.valid is not None:
        valid = building.encode_validation_facts(graph, collect_facts(options.valid, options))
    inputs = {"facts": compute_hash(graph.to_bytes())}
    inputs |= {} if valid is None else {"valid": compute_hash(valid.tobytes())}
    context = GraphTrainingContext(REASONER, options.method, options, inputs, settings=settings, valid=valid)
    model = Model(method_type.train(graph, settings, context), context.build_manifest(settings))
    context.save_model(model)
    return model
