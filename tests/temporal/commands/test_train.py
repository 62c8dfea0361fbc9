import json
import subprocess
import sys

import numpy as np
import pytest
import torch

from abduce import temporal
from abduce.core.errors import InputError, ModelError
from abduce.core.models.checkpoints import Checkpoint
from abduce.core.models.directory import load_model
from abduce.temporal.data.samples import is_held_out, sample_targets
from abduce.temporal.inference.blanks import fill_blanks
from abduce.temporal.model.encoder import Encoder
from abduce.temporal.model.layer_cache import LayerCache
from abduce.temporal.model.mask_filling import score_by_mask_filling
from abduce.temporal.model.settings import Settings
from abduce.temporal.values.scales import DURATION, SCALES

QUESTIONS = [
    {"text": "The big red kettle boils in ___.", "options": ["3 minutes", "8 years"], "correct": ["3 minutes"]},
    {"text": "We big red lived abroad for ___.", "options": ["3 minutes", "8 years"], "correct": ["8 years"]},
    {"text": "Breakfast big red is at ___.", "options": ["8 am", "9 pm"], "correct": ["8 am"]},
    {"text": "The big red film starts at 7 pm and ends at ___.", "options": ["8 am", "9 pm"], "correct": ["9 pm"]},
]


@pytest.mark.parametrize(
    ("method", "tune"), [("density", "adapters"), ("density", "top"), ("lecter", "all"), ("lecter", "heads")]
)
def test_training_reduces_the_losses_and_the_model_reloads(method, tune, corpus, tiny_settings, tmp_path, device):
    settings = {**tiny_settings, "method": method, "tune": tune}
    history = temporal.train([corpus], tmp_path / "model", settings=settings, device=device, jobs=1).manifest.history
    assert history[-1]["value_loss"] < history[0]["value_loss"]
    assert history[-1]["entailment_loss"] < history[0]["entailment_loss"]
    assert temporal.evaluate(QUESTIONS, model=tmp_path / "model", device=device).accuracy >= (
        0.75 if tune == "heads" else 1
    )
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_without_the_value_loss_it_trains_and_scores_by_mask_filling(corpus, tiny_settings):
    model = temporal.train([corpus], settings={**tiny_settings, "value_loss": False, "logic_loss": False}, jobs=1)
    assert model.manifest.history[-1]["value_loss"] < model.manifest.history[0]["value_loss"]
    before, after = QUESTIONS[0]["text"].split("___")
    answers = temporal.fill(QUESTIONS[0]["text"], ["8 years", "3 minutes"], model=model).answers
    encoder = model.network.encoder
    expected = score_by_mask_filling(encoder, encoder, before, after, ["3 minutes", "8 years"], 96)
    assert [answer.score for answer in answers] == pytest.approx(expected, abs=1e-4)


def test_an_untrained_regression_head_predicts_the_mean_of_the_word_density(corpus, tiny_settings):
    target, log_densities = fill_blanks(QUESTIONS[0]["text"], ["3 minutes"]).target, []
    for method in ("density", "lecter"):
        model = temporal.train([corpus], settings={**tiny_settings, "method": method, "epochs": 0}, jobs=1)
        log_densities.append(model.predict_distributions([target])[0].log_density[SCALES.index(DURATION)])
    expected = np.average(DURATION.grid, weights=np.exp(log_densities[0]))
    assert DURATION.grid[log_densities[1].argmax()] == pytest.approx(expected, abs=DURATION.step)


def test_a_resumed_training_equals_an_uninterrupted_one(corpus, tiny_settings, tiny_model, tmp_path, monkeypatch):
    save = Checkpoint.save

    def save_and_interrupt(*arguments):
        save(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Checkpoint, "save", save_and_interrupt)
        temporal.train([corpus], tmp_path / "model", settings=tiny_settings, jobs=1)
    assert (tmp_path / "model.checkpoint").exists()
    temporal.train([corpus], tmp_path / "model", settings=tiny_settings, jobs=1)
    resumed = load_model(tmp_path / "model", "time").arrays
    for name, array in load_model(tiny_model, "time").arrays.items():
        np.testing.assert_array_equal(resumed[name], array, err_msg=name)


def test_two_processes_train_one_model_under_torchrun(corpus, tiny_settings, tmp_path):
    (tmp_path / "corpus.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in corpus))
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr",
        "127.0.0.1",
        "--nproc-per-node",
        "2",
    ]
    settings = [f"--set={name}={value}" for name, value in {**tiny_settings, "epochs": 10}.items()]
    command = ["-m", "abduce", "time", "train", "corpus.jsonl", "--out", "model", "--jobs", "1", *settings]
    subprocess.run([*launch, *command], cwd=tmp_path, check=True)
    assert temporal.evaluate(QUESTIONS, model=tmp_path / "model").accuracy == 1


def test_cached_states_equal_uncached_ones(tiny_encoder, tmp_path):
    encoder = Encoder(tiny_encoder, torch.device("cpu"), torch.float32)
    sequences, cache = [[2, 7, 4, 3], [2, 9, 8, 4, 11, 3]], LayerCache(encoder, 1, tmp_path / "cache")
    cache(sequences[:1])
    for cached, direct, sequence in zip(cache(sequences), encoder(sequences), sequences, strict=True):
        torch.testing.assert_close(cached[: len(sequence)], direct[: len(sequence)], atol=1e-4, rtol=1e-4)


def test_held_out_texts_are_never_trained_on(corpus):
    texts = [f"{text} {number}" for number, text in enumerate(corpus, 1)]
    targets = sample_targets([texts], Settings().max_samples, 0)
    assert {is_held_out(target.text.split()[-1]) for target in targets.training} == {False}
    assert {is_held_out(target.text.split()[-1]) for target in targets.held_out} == {True}


def test_training_errors_name_their_cause(corpus, tmp_path):
    with pytest.raises(InputError, match="no times to learn from"):
        temporal.train([["Nothing here."]])
    with pytest.raises(InputError, match=r"no method 'densty'.*density"):
        temporal.train([corpus], settings={"method": "densty"})
    with pytest.raises(ModelError, match=r"cannot be downloaded or loaded.*ABDUCE_ENCODER"):
        temporal.train([corpus], settings={"encoder": str(tmp_path)})


def test_a_model_rejects_a_different_encoder(tiny_encoder, monkeypatch):
    monkeypatch.setenv("ABDUCE_ENCODER", tiny_encoder)
    with pytest.raises(ModelError, match="has different weights"):
        temporal.load_model()
