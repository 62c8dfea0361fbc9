"""`time timeline`: list the dated events of a text in chronological order."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from abduce.core.answers import Failure
from abduce.core.io.files import PathLike
from abduce.core.options import accept_options, declare_option, define_options, select_options
from abduce.temporal.commands.parse import ParseManyOptions, ParseOptions, parse, parse_many
from abduce.temporal.data.records import Text
from abduce.temporal.values.locales import get_region
from abduce.temporal.values.zones import parse_zone

if TYPE_CHECKING:
    from abduce.temporal.inference.timeline import Timeline


@define_options
class ZoneOption:
    zone: str | None = declare_option(
        "--zone", "The time zone of events that state none.", default=None, value_type=str, metavar="ZONE"
    )


@define_options
class TimelineOptions(ZoneOption, ParseOptions):
    """The options of `build_timeline`."""


@define_options
class TimelinesOptions(ZoneOption, ParseManyOptions):
    """The options of `build_timelines`."""


@accept_options(TimelineOptions)
def build_timeline(text: Text, options: TimelineOptions) -> "Timeline":
    """Return the events of an English `text`, earliest first.

    A clock time that states no zone is in `zone`, and with `zone` every clock time gets its `local` value there. The
    other parameters are those of `parse`.
    """
    from abduce.temporal.inference.timeline import localize_timeline

    zone = parse_zone(options.zone, get_region(options.locale))
    return localize_timeline(parse(text, **select_options(parse, vars(options))).to_timeline(), zone)


@accept_options(TimelinesOptions)
def build_timelines(texts: PathLike | Iterable[Any], options: TimelinesOptions) -> "Iterator[Timeline | Failure]":
    """Yield the result of `build_timeline`, or a `Failure`, for each record of `texts`."""
    from abduce.temporal.inference.timeline import localize_timeline

    zone = parse_zone(options.zone, get_region(options.locale))
    results = parse_many(texts, **select_options(parse_many, vars(options)))
    return (entry if isinstance(entry, Failure) else localize_timeline(entry.to_timeline(), zone) for entry in results)
