"""The constraints of `time check` and `time fill`. They use arithmetic, and no model.

Each is checked independently, and is violated only if no reading satisfies it.
"""

from collections.abc import Callable, Iterator

from abduce.temporal.logic.constraints.ages import check_age
from abduce.temporal.logic.constraints.calendar import (
    check_apposition,
    check_calendar,
    check_range_order,
    check_weekday,
)
from abduce.temporal.logic.constraints.durations import check_event
from abduce.temporal.logic.constraints.flags import Flag
from abduce.temporal.logic.constraints.lengths import check_conversion, check_part
from abduce.temporal.logic.constraints.zones import check_zones
from abduce.temporal.logic.resolution import ResolvedDocument

_CONSTRAINTS: dict[str, tuple[Callable[[ResolvedDocument, int], Iterator[Flag]], ...]] = {
    "clock": (check_calendar, check_zones, check_event),
    "date": (check_calendar, check_weekday, check_range_order, check_apposition, check_event),
    "duration": (check_apposition, check_conversion, check_part),
    "age": (check_age,),
}


def find_contradictions(resolved: ResolvedDocument) -> Iterator[Flag]:
    """Yield a flag for each constraint that no reading satisfies."""
    for index, expression in enumerate(resolved.document.expressions):
        for check_constraint in _CONSTRAINTS.get(expression.kind, ()):
            yield from check_constraint(resolved, index)
