"""`abduce time timeline`."""

from typing import TYPE_CHECKING, Any

from abduce.cli.options import Json, add_options
from abduce.cli.output import Renderable, build_tree, format_text, print_results
from abduce.cli.temporal.inputs import Input, Lines, Text, read_input
from abduce.core.options import select_options
from abduce.temporal.commands.options import TextTableOptions
from abduce.temporal.commands.timeline import TimelinesOptions, build_timelines

if TYPE_CHECKING:
    from abduce.temporal.inference.timeline import Timeline


@add_options(TextTableOptions, TimelinesOptions)
def run_command(
    text: Text = None, file: Input = None, lines: Lines = False, *, options: dict[str, Any], as_json: Json = False
) -> None:
    """List the dated events of English text in chronological order."""
    results = build_timelines(read_input(text, file, lines, options), **select_options(build_timelines, options))
    print_results(results, build_timeline_tree, as_json=as_json)


def build_timeline_tree(timeline: "Timeline") -> Renderable:
    """Render each event with its sentence, and then the times that have no position in the calendar."""
    branches = []
    for event in timeline.events:
        until = event.local_until or event.until
        parts = (event.bound, event.local or event.value, until and f"to {until}", event.rrule)
        line = format_text(" ".join(filter(None, parts)), "cyan").append(format_text(f"  {event.sentence}"))
        branches.append(line.append(f"  probability {event.probability:.2f}" * (event.probability < 1), "dim"))
    if timeline.unplaced:
        branches.append(format_text(f"no date: {', '.join(time.text for time in timeline.unplaced)}", "dim"))
    return build_tree(format_text(f"text {timeline.id}", "bold"), branches, "no events")
