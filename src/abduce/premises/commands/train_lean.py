"""`premises train-lean`: export a Lean project's declarations and proofs, and train its premise selector."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from abduce.core.answers import HtmlRenderable
from abduce.core.errors import InputError, ModelError
from abduce.core.io.files import PathLike
from abduce.core.options import JobsOption, SeedOption, accept_options, declare_option, define_options
from abduce.premises.commands.options import declare_names_option


@define_options
class TrainLeanOptions(JobsOption, SeedOption):
    imports: Sequence[str] = declare_names_option("--import", "Also learn from this module, such as Std.")
    retrain: bool = declare_option("--retrain", "Train the trees even if few proofs have changed.", default=False)
    settings: Mapping[str, Any] | None = declare_option(
        "--set", "Change a setting of the method stack.", default=None, value_type=dict, metavar="NAME=VALUE"
    )


@dataclass(frozen=True)
class LeanTrainingResult(HtmlRenderable):
    model: str  # its directory
    modules: int  # of the project and all that it imports
    exported_modules: int  # those that were not in the cache
    declarations: int
    proofs: int  # those that use a premise
    project_proofs: int
    trained_trees: bool


@accept_options(TrainLeanOptions)
def train_lean(project: PathLike, options: TrainLeanOptions) -> LeanTrainingResult:
    """Build the Lean project in the directory `project`, and train its selector on it and on all that it imports.

    Only modules that changed are exported again, and their proofs count at once. The trees are trained again if the
    number of proofs has changed by a quarter, if `settings` or `seed` differ from the model's, or with `retrain`.
    """
    from abduce.core.models.directory import check_model_target
    from abduce.core.models.settings import apply_settings
    from abduce.core.progress import show_progress
    from abduce.premises.data.lean.project import MODEL_DIRECTORY, PACKAGE_DIRECTORY, Project
    from abduce.premises.rankers.context import REASONER
    from abduce.premises.rankers.lean.model import DEFAULT_SETTINGS, ProjectModel, count_proofs
    from abduce.premises.rankers.lean.modules import ModuleCache
    from abduce.premises.rankers.lean.training import ModuleLibrary

    source = Project(Path(project))
    source.find_lakefile()
    if not (source.directory / PACKAGE_DIRECTORY).is_dir():
        raise InputError("lacks abduce's Lake package", file=project, remedy="Run `abduce premises install-lean`.")
    settings = apply_settings(DEFAULT_SETTINGS, options.settings)
    check_model_target(directory := source.data_directory / MODEL_DIRECTORY, REASONER)
    with show_progress("Building the project"):
        workspace, own_modules = source.build_modules()
    if not own_modules and not options.imports:
        raise InputError("has no built module", file=project, remedy="Build its libraries with `lake build NAME`.")
    cache = ModuleCache(workspace)
    library = ModuleLibrary(cache.load_closure([*own_modules, *options.imports], options.jobs))
    project_proof_count, proof_count = proof_counts = count_proofs(library, own_modules)
    try:
        previous = None if options.retrain else ProjectModel.load(directory)
    except ModelError:
        previous = None
    if previous and previous.is_reusable(settings, options.seed, proof_counts):
        model = previous
    else:
        model = ProjectModel.train(library, own_modules, settings, options.seed, options.jobs)
    replace(model, modules=own_modules).save(directory)
    sizes = len(library.modules), cache.exported_count, len(library.table), proof_count, project_proof_count
    return LeanTrainingResult(str(directory), *sizes, trained_trees=model is not previous)
