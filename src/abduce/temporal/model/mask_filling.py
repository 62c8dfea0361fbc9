"""The encoder's token probabilities at masks: the paper's baseline and its loss, the score of an option that has no
scale, and the odds of "next" against "last" before a date.
"""

from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor

from abduce.temporal.model.encoder import Encoder
from abduce.temporal.model.network import EncodeFunction
from abduce.temporal.model.windows import build_blank_window
from abduce.temporal.values.expression import Target

LOG_ODDS_SCALE, LOG_ODDS_BIAS = 1.5, -1.1
"""The logistic calibration of `compute_future_log_odds`: half of what `benchmarks/time_direction.py` fits on free
labels, because most of those have a cue and are easier than the dates that the encoder receives.
"""
_PAST_WORDS, _FUTURE_WORDS = ("last",), ("next", "this")


@torch.inference_mode()
def score_by_mask_filling(
    encoder: Encoder, encode: EncodeFunction, before: str, after: str, options: Sequence[str], window_size: int
) -> list[float]:
    """Return each option's mean log probability per token, with a mask per token between `before` and `after`."""
    option_ids = [_tokenize_option(encoder, before, option, window_size) for option in options]
    log_probabilities = {}
    for mask_count in set(map(len, option_ids)):
        window = build_blank_window(encoder, before, after, mask_count, window_size)
        states = encode([window.ids])[0][window.mask_index : window.mask_index + mask_count]
        log_probabilities[mask_count] = encoder.compute_log_probabilities(states)
    return [float(log_probabilities[len(ids)][range(len(ids)), ids].mean()) for ids in option_ids]


def compute_mask_filling_loss(
    encoder: Encoder, encode: EncodeFunction, targets: Sequence[Target], window_size: int
) -> Tensor:
    """Return the masked-language-model loss on the tokens of `targets`, with a mask per token."""
    windows, target_ids = [], []
    for target in targets:
        before, after = target.text[: target.expression.start], target.text[target.expression.end :]
        target_ids.append(_tokenize_option(encoder, before, target.expression.text, window_size))
        windows.append(build_blank_window(encoder, before, after, len(target_ids[-1]), window_size))
    rows = zip(encode([window.ids for window in windows]), windows, target_ids, strict=True)
    states = torch.cat([row[window.mask_index : window.mask_index + len(ids)] for row, window, ids in rows])
    labels = torch.tensor(list(chain.from_iterable(target_ids)), device=states.device)
    return torch.nn.functional.nll_loss(encoder.compute_log_probabilities(states), labels)


def _tokenize_option(encoder: Encoder, before: str, option: str, window_size: int) -> list[int]:
    return encoder.tokenize(" " * before.endswith(" ") + option.strip())[: window_size // 2] or [encoder.padding_id]


def compute_future_log_odds(encoder: Encoder, mask_states: Tensor) -> Tensor:
    """Return log P("next" or "this") - log P("last") for each row of `mask_states`."""
    log_probabilities = []
    for words in (_FUTURE_WORDS, _PAST_WORDS):
        forms = (space + form for word in words for form in (word, word.title()) for space in (" ", ""))
        weight, bias = encoder.get_output_weights(sorted({encoder.tokenize(form)[0] for form in forms}))
        log_probabilities.append(torch.nn.functional.linear(mask_states, weight.float(), bias.float()).logsumexp(-1))
    return log_probabilities[0] - log_probabilities[1]
