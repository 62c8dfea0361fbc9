"""`time fill` on TimeDial: the shipped model, its controls and its speed."""

import json
import random
from dataclasses import replace

import timedial
import torch
from harness import create_parser, measure_time, print_table

from abduce.temporal import load_model
from abduce.temporal.data.questions import Question
from abduce.temporal.inference.batches import LazyModel
from abduce.temporal.inference.blanks import fill_blanks
from abduce.temporal.inference.evaluation import score_options
from abduce.temporal.model.encoder import Encoder
from abduce.temporal.model.mask_filling import score_by_mask_filling
from abduce.temporal.values.scales import get_scale

BASELINE_ENCODER, BASELINE_WINDOW_SIZE = "FacebookAI/roberta-base", 512  # the whole dialogue
VARIANTS = {
    "default": {},
    "no validator": {"logic_weight": 0.0, "arithmetic": False},
}


def list_outcomes(model, questions, **overrides):
    return timedial.list_outcomes(questions, timedial.score_questions(model, questions, **overrides))


def has_repeated_option(question):
    """Return whether an option has the value of another time of the dialogue."""
    targets = filter(None, (fill_blanks(question.text, [option]).target for option in question.options))
    return any(
        {reading.value for reading in other.readings} & {reading.value for reading in target.expression.readings}
        for target in targets
        for other in target.expressions
        if other is not target.expression
    )


def build_swapped_questions(data_directory, questions, name):
    """Yield both dialogues of each pair, with the correct values of both as their options."""
    by_id = {question.id: question for question in questions}
    for pair in json.loads((data_directory / "time/timedial/swap_pairs.json").read_text())[name]:
        targets = [
            [fill_blanks(by_id[entry].text, [option]).target for option in by_id[entry].correct] for entry in pair
        ]
        if all(target and target.expression.readings[0].amount for group in targets for target in group):
            values = [
                [get_scale(entry.expression).format_amount(entry.expression.readings[0].amount) for entry in group]
                for group in targets
            ]
            for entry, group in zip(pair, values, strict=True):
                yield Question(entry, add_option_modifiers(by_id[entry]), (*values[0], *values[1]), tuple(group))


def add_option_modifiers(question):
    """Return the dialogue with the first correct option's non-core words, such as "ago", around the blank."""
    blank = fill_blanks(question.text, question.correct[:1])
    expression, (before, after) = blank.target.expression, timedial.split_at_blank(question)
    start, end = (max(offset - len(blank.before), 0) for offset in (expression.core_start, expression.core_end))
    return f"{before}{blank.value_text[:start]}___{blank.value_text[end:]}{after}"


def measure_controls(data_directory, model, questions):
    distinct = [question for question in questions if not has_repeated_option(question)]
    outcomes = (list_outcomes(model, distinct, **VARIANTS[name]) for name in ("default", "no validator"))
    yield f"the validator's gain where no option repeats a time ({len(distinct)})", timedial.format_gain(*outcomes)
    for name in ("far_20x", "near_3x_10x"):
        outcomes = list_outcomes(model, list(build_swapped_questions(data_directory, questions, name)))
        yield (
            f"swap pairs, {name} ({len(outcomes) // 2})",
            timedial.format_percent(map(all, zip(outcomes[::2], outcomes[1::2], strict=True))),
        )
    shuffled = random.Random(0).sample(questions, len(questions))
    mismatched = [replace(entry, text=other.text) for entry, other in zip(questions, shuffled, strict=True)]
    yield "with the wrong dialogue", timedial.format_percent(list_outcomes(model, mismatched))


def measure_speed(model, questions):
    sample, baseline = random.Random(0).sample(questions, 96), Encoder(BASELINE_ENCODER, torch.device("cpu"))
    with measure_time() as abduce_time:
        score_options(sample, LazyModel(model), jobs=1)
    with measure_time() as baseline_time:
        for question in sample:
            score_by_mask_filling(
                baseline, baseline, *timedial.split_at_blank(question), question.options, BASELINE_WINDOW_SIZE
            )
    return [
        [f"CPU ms per item, {name}", 1000 * entry.cpu / len(sample)]
        for name, entry in (("abduce", abduce_time), ("roberta-base", baseline_time))
    ]


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("parts", nargs="*", default=["accuracy"], help="accuracy, controls, speed")
    argument_parser.add_argument("--model", help="a model directory (default: the shipped model)")
    arguments = argument_parser.parse_args()
    torch.set_num_threads(1)
    questions, model = timedial.load_questions(arguments.data), load_model(arguments.model)
    if "accuracy" in arguments.parts:
        scores = {name: timedial.score_questions(model, questions, **settings) for name, settings in VARIANTS.items()}
        timedial.print_accuracy(arguments.data, questions, scores)
    if "controls" in arguments.parts:
        print_table(["control", "%"], measure_controls(arguments.data, model, questions))
    if "speed" in arguments.parts:
        print_table(["speed", ""], measure_speed(model, questions))
