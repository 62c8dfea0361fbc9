"""`abduce premises install-lean`."""

from pathlib import Path
from typing import Annotated

import typer

from abduce.cli.options import Json, add_options
from abduce.cli.output import format_text, print_results
from abduce.premises.commands.install_lean import InstallLeanOptions, install_lean

Project = Annotated[Path, typer.Argument(help="The root directory of a Lean 4 project that Lake builds.")]


@add_options(InstallLeanOptions)
def run_command(options: dict, project: Project = Path(), as_json: Json = False) -> None:
    """Add abduce's premise selector to a Lean 4 project."""
    message = "Added the package abduce to {}. Write `import Abduce` in a file, and `by abduce` at a goal."
    result = install_lean(project, **options)
    print_results([result], lambda result: format_text(message.format(result.lakefile)), as_json=as_json)
