"""Shared code of the time benchmarks: TimeDial's questions and splits, and the training corpora."""

import json
from dataclasses import replace
from functools import lru_cache

import numpy as np
from harness import CACHE, print_table

from abduce.temporal.data.questions import read_questions
from abduce.temporal.data.records import read_records
from abduce.temporal.data.samples import is_held_out
from abduce.temporal.inference.batches import LazyModel
from abduce.temporal.inference.evaluation import score_options
from abduce.temporal.values.expression import BLANK

LAYER_CACHE_PATH = CACHE / "time-frozen.sqlite"
"""The frozen layers' output, shared by every training and evaluation here."""


def load_questions(data_directory):
    return read_questions(data_directory / "time/timedial/test.json")


def load_split(data_directory, name):
    return set(json.loads((data_directory / "time/timedial/splits.json").read_text())[name])


def list_corpora(data_directory):
    return sorted((data_directory / "time/train").glob("*/text.jsonl.gz"))


def read_held_out(data_directory, *, exclude=()):
    """Yield (corpus name, text) for the texts that are excluded from training."""
    for corpus in list_corpora(data_directory):
        if corpus.parent.name not in exclude:
            yield from ((corpus.parent.name, record.text) for record in read_records(corpus) if is_held_out(record.id))


@lru_cache(maxsize=1)
def _build_cached_encode(model):
    """Return the model's encoder with the layer cache at `LAYER_CACHE_PATH`, and with its outputs kept in memory."""
    from abduce.temporal.model.layer_cache import LayerCache

    layer_cache, states = LayerCache(model.network.encoder, model.settings.tuned_layer_count, LAYER_CACHE_PATH), {}

    def encode(sequences):
        if missing := [ids for ids in sequences if ids not in states]:
            states.update(zip(missing, layer_cache(missing), strict=True))
        return [states[ids] for ids in sequences]

    return encode


def with_layer_cache(model, **overrides):
    """Return `model` with cached encodings, and with its settings updated by `overrides`."""
    from abduce.temporal.model.time_model import TimeModel

    manifest = replace(model.manifest, settings={**model.manifest.settings, **overrides})
    return TimeModel(model.network, manifest, _build_cached_encode(model))


def score_questions(model, questions, **overrides):
    """Return the scores of each question's options, with the model's settings updated by `overrides`."""
    return score_options(questions, LazyModel(with_layer_cache(model, **overrides)), jobs=1)


def split_at_blank(question):
    """Return the text before and after a question's blank."""
    return BLANK.split(question.text, maxsplit=1)


def format_percent(outcomes):
    outcomes = list(outcomes)
    return f"{100 * sum(outcomes) / len(outcomes):.1f}"


def list_outcomes(questions, scores):
    return [question.is_solved_by(row) for question, row in zip(questions, scores, strict=True)]


def format_gain(outcomes, baseline_outcomes):
    """Return the gain in points with its 95% confidence interval, from a paired bootstrap over the questions."""
    gains = 100.0 * np.subtract(outcomes, baseline_outcomes, dtype=float)
    low, high = np.percentile(np.random.default_rng(0).choice(gains, (2000, len(gains))).mean(1), [2.5, 97.5])
    return f"{gains.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def print_accuracy(data_directory, questions, scores_by_model):
    """Print each model's 2-best accuracy by group, and the gain of the first model over it on all questions."""
    groups, rows = _group_questions(data_directory, questions), []
    first_outcomes = list_outcomes(questions, next(iter(scores_by_model.values())))
    for name, scores in scores_by_model.items():
        outcomes = list_outcomes(questions, scores)
        solved = {question.id for question, outcome in zip(questions, outcomes, strict=True) if outcome}
        percentages = (format_percent(question.id in solved for question in group) for group in groups.values())
        rows.append([name, *percentages, format_gain(first_outcomes, outcomes)])
    print_table(["model", *(f"{name} ({len(group)})" for name, group in groups.items()), "first row's gain"], rows)


def get_kind(question):
    from abduce.temporal.grammar import parse_phrase

    expression = parse_phrase(question.correct[0])
    return expression.kind if expression and expression.kind in ("duration", "clock") else "other"


def _group_questions(data_directory, questions):
    report_ids = load_split(data_directory, "report")
    groups = {"all": questions, "report": [question for question in questions if question.id in report_ids]}
    groups |= {
        name: [question for question in questions if get_kind(question) == name]
        for name in ("duration", "clock", "other")
    }
    return {name: group for name, group in groups.items() if group}
