"""Windows: the tokens that the encoder receives around a target, with masks instead of the target's value."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace

from abduce.temporal.model.encoder import Encoder
from abduce.temporal.values.expression import BLANK, Expression, Target
from abduce.temporal.values.scales import CLOCK, get_amounts, get_scale

_CHARACTERS_PER_TOKEN = 7  # An upper bound for English, so that the token limit determines the window.
_RIGHT_CONTEXT_FRACTION = 1 / 3  # The left context of a time is more informative than the right context.
_DIRECTION_WINDOW_SIZE = 48
_EXCERPT_TOKENS_BEFORE, _EXCERPT_TOKENS_AFTER = 7, 3
_DATE_PREPOSITION = re.compile(r"\b(?:on|in|the|(?:on|in|over|at) the) $", re.IGNORECASE)  # "last" replaces it.
_DETOKENIZATION_RULES = (
    (re.compile(r"\s*\n\s*"), "\n"),
    (re.compile(r"[^\S\n]+"), " "),
    (re.compile(r" ?['’] ?(s|t|m|d|ll|re|ve|clock)\b"), r"'\1"),
    (re.compile(r"\b([ap]) ?\. ?m\b", re.IGNORECASE), r"\1.m"),
    (re.compile(r" ([.,;:!?%)])"), r"\1"),
    (re.compile(r"([($]) "), r"\1"),
)


@dataclass(frozen=True)
class Auxiliary:
    """A time in a window other than the masked target."""

    index: int  # among the expressions of the text
    expression: Expression
    first_token: int
    last_token: int
    amounts: Sequence[float]  # of its readings, given only what the window shows
    has_meridiem_mask: bool  # It is a clock time whose last token is a mask for "am" or "pm".


@dataclass(frozen=True)
class Window:
    """Token ids for the encoder. `mask_index` is the index of the target's first mask."""

    ids: tuple[int, ...]
    mask_index: int
    auxiliaries: tuple[Auxiliary, ...] = ()

    @property
    def token_spans(self) -> list[tuple[int, int]]:
        """The first and last token of each time, starting with the target."""
        auxiliary_spans = ((auxiliary.first_token, auxiliary.last_token) for auxiliary in self.auxiliaries)
        return [(self.mask_index, self.mask_index + 1), *auxiliary_spans]


def build_window(
    encoder: Encoder,
    target: Target,
    window_size: int,
    max_excerpts: int = 0,
    *,
    show_target: bool = False,
    strip_meridiem: bool = False,
) -> Window:
    """Return at most `window_size` tokens around `target`, whose number and unit are replaced by two masks.

    A fuzzy clock time is rendered as its digits and a mask, at which the defuzzifier predicts am or pm. With
    `show_target`, the target is rendered as an auxiliary. With `strip_meridiem`, explicit am and pm are masked too.
    Up to `max_excerpts` of the nearest times outside those tokens are added as auxiliaries, each in a short excerpt.
    """
    text, expressions, context_characters = target.text, target.expressions, window_size * _CHARACTERS_PER_TOKEN
    start, end = max(target.expression.start - context_characters, 0), target.expression.end + context_characters
    first_index = bisect_left(expressions, start, key=lambda expression: expression.start)
    ids: list[int] = []
    auxiliaries: list[Auxiliary] = []
    offset, mask_index = start, 0
    for index in range(first_index, len(expressions)):
        expression = expressions[index]
        if expression.end > end:
            break
        if index == target.index and not show_target:
            before, offset = _split_at_target(text, offset, expression)
            ids += _tokenize_text(encoder, before)
            mask_index = len(ids)
            ids += [encoder.mask_id] * 2
        elif index == target.index or _is_auxiliary(expression):
            ids += _tokenize_text(encoder, text[offset : expression.core_start])
            auxiliaries.append(_append_auxiliary(encoder, ids, target, index, strip_meridiem))
            mask_index, offset = len(ids) - 1 if index == target.index else mask_index, expression.core_end
    ids += _tokenize_text(encoder, text[offset:end])
    window = _crop_window(encoder, ids, mask_index, 1 if show_target else 2, window_size, auxiliaries)
    return _add_excerpts(encoder, window, target, max_excerpts, strip_meridiem)


def build_blank_window(encoder: Encoder, before: str, after: str, mask_count: int, window_size: int) -> Window:
    """Return at most `window_size` tokens around `mask_count` masks between the texts `before` and `after`."""
    context_characters = window_size * _CHARACTERS_PER_TOKEN
    left = _tokenize_text(encoder, before[-context_characters:])
    ids = left + [encoder.mask_id] * mask_count + _tokenize_text(encoder, after[:context_characters])
    return _crop_window(encoder, ids, len(left), mask_count, window_size, [])


def build_direction_window(encoder: Encoder, target: Target) -> Window:
    """Return the tokens around a mask in the position of "last": "on Monday" becomes "[MASK] Monday"."""
    start, context_characters = target.expression.start, _DIRECTION_WINDOW_SIZE * _CHARACTERS_PER_TOKEN
    before = _DATE_PREPOSITION.sub("", target.text[max(start - context_characters, 0) : start])
    after = re.sub(r"^the ", "", target.text[start : start + context_characters], flags=re.IGNORECASE)
    return build_blank_window(encoder, before, f" {after}", 1, _DIRECTION_WINDOW_SIZE)


def _is_auxiliary(expression: Expression) -> bool:
    return get_scale(expression) is not None and not expression.vague


def _append_auxiliary(encoder: Encoder, ids: list[int], target: Target, index: int, strip_meridiem: bool) -> Auxiliary:
    """Append the tokens of expression `index` to `ids`, and return it as an auxiliary at that position."""
    expression, first_token = target.expressions[index], len(ids)
    words, amounts, has_meridiem_mask = _render_auxiliary(target.text, expression, strip_meridiem)
    ids += encoder.tokenize(" " * target.text.endswith(" ", 0, expression.core_start) + _detokenize(words))
    ids += [encoder.mask_id] * has_meridiem_mask
    return Auxiliary(index, expression, first_token, len(ids) - 1, amounts, has_meridiem_mask)


def _add_excerpts(encoder: Encoder, window: Window, target: Target, max_count: int, strip_meridiem: bool) -> Window:
    """Return `window` with excerpts of the nearest times that it lacks, before and after it, in the text's order."""
    text, expressions = target.text, target.expressions
    included = {target.index, *(auxiliary.index for auxiliary in window.auxiliaries)}
    reach = len(included) + 4 * max_count  # in expressions, so that the cost is independent of the text's length
    nearby = range(max(target.index - reach, 0), min(target.index + reach + 1, len(expressions)))
    missing = [index for index in nearby if index not in included and _is_auxiliary(expressions[index])]
    nearest = sorted(missing, key=lambda index: abs(expressions[index].start - target.expression.start))[:max_count]
    ids, auxiliaries, mask_index = list(encoder.prefix_ids), list[Auxiliary](), window.mask_index
    for index in sorted([*nearest, target.index]):
        if index == target.index:
            shift = len(ids) - len(encoder.prefix_ids)
            ids += window.ids[len(encoder.prefix_ids) : len(window.ids) - len(encoder.suffix_ids)]
            auxiliaries += (_shift_auxiliary(auxiliary, shift) for auxiliary in window.auxiliaries)
            mask_index += shift
            continue
        # An excerpt stops at the adjacent expressions, so that it cannot reveal the target.
        expression = expressions[index]
        start = max(expression.core_start - 80, expressions[index - 1].end if index else 0)
        end = min(expression.core_end + 40, expressions[index + 1].start if index + 1 < len(expressions) else len(text))
        separator = encoder.tokenize("...\n")
        ids += separator * (index > target.index)
        ids += _tokenize_text(encoder, text[start : expression.core_start])[-_EXCERPT_TOKENS_BEFORE:]
        auxiliaries.append(_append_auxiliary(encoder, ids, target, index, strip_meridiem))
        ids += _tokenize_text(encoder, text[expression.core_end : end])[:_EXCERPT_TOKENS_AFTER]
        ids += separator * (index < target.index)
    return Window((*ids, *encoder.suffix_ids), mask_index, tuple(auxiliaries))


def _shift_auxiliary(auxiliary: Auxiliary, shift: int) -> Auxiliary:
    return replace(auxiliary, first_token=auxiliary.first_token + shift, last_token=auxiliary.last_token + shift)


def _split_at_target(text: str, start: int, target: Expression) -> tuple[str, int]:
    """Return the text from `start` to the target's masks, and the offset at which the text resumes after them."""
    if target.kind == "frequency":  # "twice a week" has no number and unit to mask, unlike "every 3.5 days".
        return f"{text[start : target.start].rstrip(' ')} every", target.end
    return text[start : target.core_start], target.core_end


def _render_auxiliary(text: str, expression: Expression, strip_meridiem: bool) -> tuple[str, list[float], bool]:
    """Return an auxiliary's text, its amounts, and whether a mask for am or pm follows it."""
    words, amounts = text[expression.core_start : expression.core_end], get_amounts(expression)
    if expression.kind != "clock":
        return words, amounts, False
    if expression.readings[0].until:
        return words, amounts, expression.fuzzy
    has_marker = expression.marker and expression.core_start <= expression.marker[0] < expression.core_end
    if expression.fuzzy or (strip_meridiem and has_marker):
        return CLOCK.format_amount(amounts[0]).split()[0], [amounts[0] % 12, amounts[0] % 12 + 12], True
    return words, amounts, False


def _detokenize(text: str) -> str:
    """Remove the spaces of pre-tokenized text ("it ' s late ."), which the encoder was not trained on."""
    for pattern, replacement in _DETOKENIZATION_RULES:
        text = pattern.sub(replacement, text)
    return text


def _tokenize_text(encoder: Encoder, text: str) -> list[int]:
    """Return the tokens of a piece of text, with two masks for each blank. A final space belongs to the next token."""
    first, *others = (encoder.tokenize(piece.rstrip(" ")) for piece in BLANK.split(_detokenize(text)))
    return first + [token for piece in others for token in (encoder.mask_id, encoder.mask_id, *piece)]


def _crop_window(
    encoder: Encoder, ids: list[int], mask_index: int, mask_count: int, window_size: int, auxiliaries: list[Auxiliary]
) -> Window:
    context_size = window_size - len(encoder.prefix_ids) - len(encoder.suffix_ids) - mask_count
    max_right_size = max(int(context_size * _RIGHT_CONTEXT_FRACTION), context_size - mask_index)
    right_size = min(len(ids) - mask_index - mask_count, max_right_size)
    start, end = max(mask_index - (context_size - right_size), 0), mask_index + mask_count + right_size
    shift = len(encoder.prefix_ids) - start
    visible = tuple(
        _shift_auxiliary(replace(entry, first_token=max(entry.first_token, start)), shift)
        for entry in auxiliaries
        if (start <= entry.first_token <= entry.last_token < end) or entry.last_token == mask_index
    )
    return Window((*encoder.prefix_ids, *ids[start:end], *encoder.suffix_ids), mask_index + shift, visible)
