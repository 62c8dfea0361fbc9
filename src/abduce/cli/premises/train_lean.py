"""`abduce premises train-lean`."""

from pathlib import Path

from abduce.cli.options import Json, add_options
from abduce.cli.output import build_metrics_table, print_results
from abduce.cli.premises.install_lean import Project
from abduce.premises.commands.train_lean import TrainLeanOptions, train_lean


@add_options(TrainLeanOptions)
def run_command(options: dict, project: Project = Path(), as_json: Json = False) -> None:
    """Train a Lean 4 project's premise selector on its proofs. Run it again after an edit."""
    print_results([train_lean(project, **options)], build_metrics_table, as_json=as_json)
