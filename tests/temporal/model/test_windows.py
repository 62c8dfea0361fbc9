import random

import pytest
import torch

from abduce.temporal.grammar import find_expressions
from abduce.temporal.model.encoder import Encoder
from abduce.temporal.model.windows import build_window
from abduce.temporal.values.expression import Target
from tests.tiny_time import FILLER_WORDS


@pytest.mark.parametrize("seed", range(20))
def test_excerpts_add_each_missing_time_and_never_reveal_the_target(tiny_encoder, seed):
    generator, encoder = random.Random(seed), Encoder(tiny_encoder, torch.device("cpu"))
    counts = generator.sample(range(2, 60), 6)
    fillers = (" ".join(generator.choices(FILLER_WORDS, k=generator.choice([1, 3, 40]))) for _ in counts)
    text = " ".join(f"{filler} {count} minutes." for filler, count in zip(fillers, counts, strict=True))
    target = Target(text, find_expressions(text), generator.randrange(len(counts)))
    window = build_window(encoder, target, generator.choice([16, 32, 64]), max_excerpts=8)
    assert window.ids[window.mask_index : window.mask_index + 2] == (encoder.mask_id,) * 2
    assert encoder.tokenize(str(counts[target.index]))[0] not in window.ids
    assert [entry.index for entry in window.auxiliaries] == [i for i in range(len(counts)) if i != target.index]
    for entry in window.auxiliaries:
        assert list(window.ids[entry.first_token : entry.last_token + 1]) == encoder.tokenize(entry.expression.text)
