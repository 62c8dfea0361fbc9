"""A command's options, declared once for Python, the CLI and HTTP.

A command declares a frozen dataclass with `define_options`, and takes an instance as its last parameter.
`accept_options` turns that into a function whose keyword parameters are the fields. `abduce.cli.options` and
`abduce.server.requests` derive their parameters from the same fields.
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, dataclass_transform, overload

from abduce.core.errors import InputError
from abduce.core.io.files import PathLike

Parameters = ParamSpec("Parameters")
Options = TypeVar("Options")
Result = TypeVar("Result")
Value = TypeVar("Value")
A = TypeVar("A")
B = TypeVar("B")
C = TypeVar("C")
D = TypeVar("D")


@dataclasses.dataclass(frozen=True)
class OptionSpec:
    """How an option appears outside Python."""

    flag: str  # the CLI spelling: "--top", or "--check/--no-check"
    help: str
    value_type: Any  # the type that the CLI parses and HTTP validates, such as `Path` or `list[str]`
    metavar: str | None
    minimum: float | None
    maximum: float | None
    default_text: str | bool  # what --help shows in place of the default


def declare_option(
    flag: str,
    help: str,
    *,
    default: Value,
    value_type: Any = None,
    metavar: str | None = None,
    minimum: float | None = None,
    maximum: float | None = None,
    default_text: str | bool = True,
    kw_only: bool = True,
) -> Value:
    """Return a field of an options class. `value_type` defaults to the type of `default`; `dict` means NAME=VALUE."""
    spec = OptionSpec(flag, help, value_type or type(default), metavar, minimum, maximum, default_text)
    return dataclasses.field(default=default, kw_only=kw_only, metadata={"spec": spec})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(declare_option, dataclasses.field))
def define_options(options_type: type[Options]) -> type[Options]:
    """Make an options class. A field that does not use `declare_option` exists in Python only."""
    return dataclasses.dataclass(frozen=True, kw_only=True, repr=False, eq=False)(options_type)


def get_option_specs(options_type: Any) -> dict[str, tuple[OptionSpec, Any]]:
    """Return (spec, default) by field name, for the fields that exist outside Python."""
    fields = dataclasses.fields(options_type)
    return {field.name: (field.metadata["spec"], field.default) for field in fields if "spec" in field.metadata}


def select_options(options_type: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the entries of `values` that are fields of `options_type`, or of the options of a command."""
    names = getattr(options_type, "options_type", options_type).__dataclass_fields__
    return {name: value for name, value in values.items() if name in names}


class accept_options(Generic[Parameters, Options]):  # It is used as a decorator, like `functools.cached_property`.
    """Replace a function's last parameter, an instance of `options_type`, with the fields of that class."""

    def __init__(self, options_type: Callable[Parameters, Options]) -> None:
        self._options_type = options_type

    @overload
    def __call__(self, function: Callable[[Options], Result]) -> Callable[Parameters, Result]: ...
    @overload
    def __call__(self, function: Callable[[A, Options], Result]) -> Callable[Concatenate[A, Parameters], Result]: ...
    @overload
    def __call__(
        self, function: Callable[[A, B, Options], Result]
    ) -> Callable[Concatenate[A, B, Parameters], Result]: ...
    @overload
    def __call__(
        self, function: Callable[[A, B, C, D, Options], Result]
    ) -> Callable[Concatenate[A, B, C, D, Parameters], Result]: ...

    def __call__(self, function: Any) -> Any:
        options_type, signature = self._options_type, inspect.signature(function)
        *inputs, options_parameter = signature.parameters.values()
        specs = get_option_specs(options_type)
        minimums = {name: spec.minimum for name, (spec, _) in specs.items() if spec.minimum is not None}

        @functools.wraps(function)
        def run_command(*arguments: Any, **keywords: Any) -> Any:
            named_inputs = {entry.name: keywords.pop(entry.name) for entry in inputs if entry.name in keywords}
            options = options_type(*arguments[len(inputs) :], **keywords)
            for name, minimum in minimums.items():
                if (value := getattr(options, name)) is not None and value < minimum:
                    raise InputError(f"{name} must be at least {minimum}, not {value}")
            return function(*arguments[: len(inputs)], **named_inputs, **{options_parameter.name: options})

        parameters = [*inputs, *inspect.signature(options_type).parameters.values()]
        vars(run_command).update(__signature__=signature.replace(parameters=parameters), options_type=options_type)
        return run_command


@define_options
class JobsOption:
    jobs: int | None = declare_option(
        "--jobs", "The number of cores to use.", default=None, value_type=int, minimum=1, default_text="all"
    )


@define_options
class ClusterOption(JobsOption):
    cluster: str | None = declare_option(
        "--cluster", "Run on the workers of this Dask scheduler.", default=None, value_type=str, metavar="ADDRESS"
    )


@define_options
class DeviceOption:
    device: str = declare_option("--device", "Where networks run: cpu, cuda, cuda:N or auto.", default="cpu")


@define_options
class SeedOption:
    seed: int = declare_option("--seed", "The seed of all random sampling.", default=0, minimum=0)


@define_options
class ForceOption:
    force: bool = declare_option(
        "--force", "Replace an output file that is not an earlier output of this command.", default=False
    )


@define_options
class TrainingOptions(JobsOption, DeviceOption, SeedOption):
    out: PathLike | None = dataclasses.field(default=None, kw_only=False)  # the model directory; None saves nothing
    settings: Mapping[str, Any] | None = declare_option(
        "--set", "Change one of the method's settings.", default=None, value_type=dict, metavar="NAME=VALUE"
    )


@define_options
class TableOptions:
    """None means that the reader detects the value, and refuses the file if it is ambiguous."""

    sheet: str | Sequence[str] | None = declare_option(
        "--sheet",
        "The sheet of a workbook to read; repeat for more.",
        default=None,
        value_type=list[str],
        metavar="NAME",
    )
    delimiter: str | None = declare_option(
        "--delimiter",
        "A character, or tab, comma, semicolon, pipe, space.",
        default=None,
        value_type=str,
        metavar="CHAR",
    )
    header: bool | None = declare_option(
        "--header/--no-header", "Whether a table's first row is a header.", default=None, value_type=bool
    )


@define_options
class CommentOptions(TableOptions):
    comments: bool | None = declare_option(
        "--comments/--no-comments", "Whether rows that start with # are comments.", default=None, value_type=bool
    )
