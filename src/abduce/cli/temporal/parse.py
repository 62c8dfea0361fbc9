"""`abduce time parse`."""

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from abduce.cli.options import Json, add_options
from abduce.cli.output import Renderable, build_tree, format_text, print_results
from abduce.cli.temporal.inputs import Input, Lines, Text, read_input
from abduce.core.answers import Failure
from abduce.core.errors import InputError
from abduce.core.options import select_options
from abduce.temporal.commands.options import TextTableOptions
from abduce.temporal.commands.parse import parse_many
from abduce.temporal.commands.timeline import TimelinesOptions, build_timelines

if TYPE_CHECKING:
    from abduce.temporal.inference.parsing import Parsed
    from abduce.temporal.inference.times import Time

Format = Annotated[
    Literal["timeml", "ics"] | None, typer.Option("--format", help="Print TimeML, or an iCalendar file of the events.")
]


@add_options(TextTableOptions, TimelinesOptions)
def run_command(
    text: Text = None,
    file: Input = None,
    lines: Lines = False,
    *,
    options: dict[str, Any],
    output_format: Format = None,
    as_json: Json = False,
) -> None:
    """Find the times in English text, and resolve the ambiguous ones."""
    if output_format and as_json:
        raise InputError("--format and --json exclude each other")
    if options.get("zone") and output_format != "ics":
        raise InputError("--zone applies only to --format ics", remedy="`time timeline` takes it too.")
    command: Any = build_timelines if output_format == "ics" else parse_many
    results = command(read_input(text, file, lines, options), **select_options(command, options))
    if output_format:
        _print_document(results, output_format)
    else:
        print_results(results, build_times_tree, as_json=as_json)


def _print_document(results: Iterable[Any], output_format: str) -> None:
    """Print all timelines or parsed texts as one UTF-8 document, and then report the failures."""
    from abduce.temporal.inference.calendars import format_calendar

    results = list(results)
    parsed = [result for result in results if not isinstance(result, Failure)]
    if output_format == "ics":
        document = format_calendar(parsed)
    else:
        document = "".join(f"{entry.to_timeml()}\n" for entry in parsed)
        document = document if len(parsed) == 1 else f"<TimeMLCorpus>\n{document}</TimeMLCorpus>\n"
    sys.stdout.flush()
    sys.stdout.buffer.write(document.encode())  # Text mode would change iCalendar's CRLF on Windows.
    print_results([result for result in results if isinstance(result, Failure)], str, as_json=False)


def build_times_tree(parsed: "Parsed") -> Renderable:
    """Render the times of a text, with evidence for those that have several readings."""
    branches = []
    for time in parsed.times:
        line = format_text(time.text, "cyan").append(format_text(f"  {time.kind} ", "dim"))
        line.append(format_text(_describe_time(time)))
        if time.readings:
            others = ", ".join(f"{other.date or other.value} ({other.probability:.2f})" for other in time.readings[1:])
            line.append(f"  probability {time.probability:.2f}, or {others}", "dim")
        branches.append(build_tree(line, time.evidence if time.probability < 1 else ()))
    return build_tree(format_text(f"text {parsed.id}", "bold"), branches, "no times")


def _describe_time(time: "Time") -> str:
    count = time.times and "-".join(dict.fromkeys(f"{count:g}" for count in time.times))
    parts = [
        time.bound,
        time.modifier,
        count and f"{count} in each",
        time.value,
        time.until and f"to {time.until}",
        time.zone,
        time.direction and time.kind == "duration" and f"in the {time.direction}",
        time.date and f"({time.date})",
        time.rrule,
    ]
    return " ".join(part for part in parts if part)
