"""The CLI's form of a command's options, and the options that only the CLI has."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from abduce.core.errors import InputError
from abduce.core.options import ForceOption, OptionSpec, get_option_specs

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line, in input order.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The model directory to write.")]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="FILE.html", help="Also write the results as one offline page.")
]
_FORCE_SPEC = get_option_specs(ForceOption)["force"][0]
Force = Annotated[bool, typer.Option(_FORCE_SPEC.flag, help=_FORCE_SPEC.help)]

Command = Callable[..., Any]


def add_options(*options_types: type) -> Callable[[Command], Command]:
    """Replace a command's parameter `options` with the fields of `options_types`.

    The command receives their values as a dict, less those that are None, so that the class's defaults apply.
    """
    specs = {name: entry for options_type in options_types for name, entry in get_option_specs(options_type).items()}

    def decorate(command: Command) -> Command:
        def run_command(**arguments: Any) -> Any:
            options = {name: value for name in specs if (value := arguments.pop(name)) not in (None, [], ())}
            for name in (name for name in options if specs[name][0].value_type is dict):
                options[name] = _parse_named_values(options[name], specs[name][0].flag)
            return command(**arguments, options=options)

        added = [_build_parameter(name, spec, default) for name, (spec, default) in reversed(specs.items())]
        return _wrap_command(run_command, command, added)

    return decorate


def add_report(name: str) -> Callable[[Command], Command]:
    """Add --report and --force to the command `name`, which returns the report's title and its result."""

    def decorate(command: Command) -> Command:
        def run_command(report: Report = None, force: Force = False, **arguments: Any) -> None:
            from abduce.report import prepare_report, write_report

            values = (value if isinstance(value, list) else [value] for value in arguments.values())
            inputs = [path for paths in values for path in paths if isinstance(path, Path)]
            output = prepare_report(report, name, inputs, force=force)
            arguments |= {"force": force} if "force" in inspect.signature(command).parameters else {}
            write_report(output, *command(**arguments))

        return _wrap_command(run_command, command, [*inspect.signature(run_command).parameters.values()][:2])

    return decorate


def _wrap_command(wrapper: Any, command: Command, added: list[inspect.Parameter]) -> Command:
    """Give `wrapper` the parameters of `command`, less `options`, and `added`, as Typer reads them."""
    declared = inspect.signature(command, eval_str=True).parameters.values()
    kept = [entry for entry in declared if entry.name != "options"]
    parameters = {entry.name: entry.replace(kind=entry.KEYWORD_ONLY) for entry in (*kept, *added)}
    functools.update_wrapper(wrapper, command)
    wrapper.__signature__ = inspect.Signature([*parameters.values()])
    wrapper.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return wrapper


def _build_parameter(name: str, spec: OptionSpec, default: Any) -> inspect.Parameter:
    value_type = list[str] if spec.value_type is dict else spec.value_type
    display: dict[str, Any] = {"help": spec.help, "metavar": spec.metavar, "show_default": spec.default_text}
    option = typer.Option(spec.flag, min=spec.minimum, max=spec.maximum, **display)
    parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None if default == () else default)
    return parameter.replace(annotation=Annotated[value_type | None, option])


def _parse_named_values(pairs: list[str], option: str) -> dict[str, str]:
    """Read the uses of an option that takes NAME=VALUE."""
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"{option} {pair} has no `=`", remedy=f"Write {option} NAME=VALUE.")
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs)}
