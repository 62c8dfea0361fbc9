"""Inserting values into the blanks of a text, and parsing the resulting time expressions."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from abduce.core.answers import Evidence
from abduce.temporal.grammar import find_expressions, parse_phrase
from abduce.temporal.logic.constraints import find_contradictions
from abduce.temporal.logic.document import Document
from abduce.temporal.logic.resolution import resolve_document
from abduce.temporal.values.expression import BLANK, Expression, Target
from abduce.temporal.values.scales import get_scale

_CONTEXT_CHARACTERS = 2000  # on either side of a blank; the times in this range are its auxiliaries
_SHIFT_PREPOSITION = re.compile(r" (?:before|after|from) ")


@dataclass(frozen=True)
class FilledBlank:
    """A value inserted into a blank, with the surrounding text. `target` is None if the value has no scale."""

    before: str
    value_text: str
    after: str
    target: Target | None
    document: Document  # `before`, `value_text` and `after`, parsed as one text
    _shifts: tuple[tuple[int, int], ...]  # (start, shift): from `start` on, add `shift` for the original offset

    @property
    def is_unit_in_context(self) -> bool:
        """Whether the unit follows the blank, as in "___ minutes"."""
        return self.target is not None and self.target.expression.core_end > len(self.before) + len(self.value_text)

    def list_violations(self) -> list[Evidence]:
        """Return the evidence of each arithmetic constraint on this value that no reading satisfies."""
        start, end = len(self.before), len(self.before) + len(self.value_text)
        violations = []
        for flag in find_contradictions(resolve_document(self.document, {})):
            spans = flag.evidence[0].details.get("spans", [[flag.start, flag.end]])
            if any(span_start < end and span_end > start for span_start, span_end in spans):
                violations.append(replace(flag.evidence[0], details={"spans": spans}))
        return violations

    def restore_offsets(self, evidence: Evidence) -> Evidence:
        """Return `evidence` with its offsets converted to offsets in the original text."""

        def restore_offset(offset: int) -> int:
            return offset + next(shift for start, shift in reversed(self._shifts) if start <= offset)

        offsets = {key: restore_offset(evidence.details[key]) for key in ("start", "end") if key in evidence.details}
        details = {**evidence.details, **offsets}
        if "spans" in details:
            details["spans"] = [list(map(restore_offset, span)) for span in evidence.details["spans"]]
        return replace(evidence, details=details)


def count_blanks(text: str) -> int:
    return len(BLANK.findall(text))


def fill_blanks(text: str, values: Sequence[str]) -> FilledBlank:
    """Insert `values` into the first blanks of `text`, and return the last filled blank."""
    before, offset, shifts = "", 0, [(0, 0)]
    for blank, value in zip(BLANK.finditer(text), values, strict=False):
        before += text[offset : blank.start()]
        value_text, offset = " ".join(BLANK.sub(" ", value).split()), blank.end()
        before += " " * before[-1:].isalnum() + value_text
        shifts.append((len(before), offset - len(before)))
    context_start = max(len(before) - len(value_text) - _CONTEXT_CHARACTERS, 0)
    before, after = before[context_start : len(before) - len(value_text)], text[offset : offset + _CONTEXT_CHARACTERS]
    filled_text = before + value_text + " " * after[:1].isalnum() + after
    local_shifts = tuple((start - context_start, shift + context_start) for start, shift in shifts)
    document = Document(filled_text, find_expressions(filled_text))
    target = _find_target(document, len(before), value_text)
    return FilledBlank(before, value_text, after, target, document, local_shifts)


def _find_target(document: Document, start: int, value_text: str) -> Target | None:
    """The value is known to be a time, so it is parsed in isolation if the grammar finds none in context."""
    expressions, end = document.expressions, start + len(value_text)
    overlapping = (entry for entry in expressions if entry.core_start < end and entry.core_end > start)
    candidates = list(filter(get_scale, overlapping))
    standalone = parse_phrase(value_text)
    if standalone and not get_scale(standalone):  # "Two weeks from tomorrow" is scored by its length.
        standalone = parse_phrase(_SHIFT_PREPOSITION.split(value_text)[0])
    if standalone and get_scale(standalone):
        offsets = {name: getattr(standalone, name) + start for name in ("start", "end", "core_start", "core_end")}
        candidates.append(replace(standalone, marker=None, **offsets))
    if not candidates:
        return None
    # A value that merges with its neighbour, as in "from 3 to ___", is scored in isolation.
    selected: Expression = max(
        candidates, key=lambda entry: (entry.core_start >= start or not entry.readings[0].until, not entry.vague)
    )
    others = [entry for entry in expressions if entry.end <= selected.start or entry.start >= selected.end]
    index = sum(entry.end <= selected.start for entry in others)
    return Target(document.text, [*others[:index], selected, *others[index:]], index)
