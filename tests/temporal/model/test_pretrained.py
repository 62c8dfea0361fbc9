"""A time model loads only its own complete weights, on the encoder that it was trained on."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoModelForMaskedLM

from abduce import temporal
from abduce.core.errors import ModelError
from abduce.core.models.checkpoints import Checkpoint
from abduce.core.models.directory import load_model, read_manifest, save_model
from abduce.core.models.pretrained import compute_fingerprint
from abduce.temporal.model import fingerprints
from abduce.temporal.model.encoder import Encoder
from abduce.temporal.model.fingerprints import EncoderPin
from abduce.temporal.model.layer_cache import LayerCache
from abduce.temporal.model.time_model import SHIPPED_MODEL_DIRECTORY

CPU = torch.device("cpu")
LAYER_KEY = "bert.encoder.layer.0.output.dense.weight"
STORED = Path(__file__).parents[2] / "stored"
REPOSITORY, PINNED_COMMIT, MAIN_COMMIT = "abduce-tests/tiny", "a" * 40, "b" * 40


def copy_encoder(source, target, edit_weights=lambda weights: None, **configuration):
    shutil.copytree(source, target, dirs_exist_ok=True)
    weights = {key: tensor.clone() for key, tensor in load_file(Path(source, "model.safetensors")).items()}
    edit_weights(weights)
    (target / "model.safetensors").unlink()
    save_file(weights, target / "model.safetensors", {"format": "pt"})
    (target / "config.json").write_text(json.dumps(json.loads((target / "config.json").read_text()) | configuration))
    return str(target)


def zero_layers(weights):
    weights.update({key: torch.zeros_like(tensor) for key, tensor in weights.items() if ".layer." in key})


@pytest.fixture
def add_snapshot(tiny_encoder, tmp_path, monkeypatch):
    """Adds a commit of `REPOSITORY` to an offline Hugging Face cache whose `main` is `MAIN_COMMIT`."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub" / f"models--{REPOSITORY.replace('/', '--')}"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text(MAIN_COMMIT)
    return lambda commit, *edit: copy_encoder(tiny_encoder, repository / "snapshots" / commit, *edit)


@pytest.mark.parametrize(
    ("key", "array", "cause"),
    [
        ("defuzzifier.trust", None, "missing: defuzzifier.trust"),
        ("adapters.up.0", None, "missing: adapters.up.0"),
        ("value.extra", np.zeros(1), "unexpected: value.extra"),
        ("adapters.up.0", np.zeros((1, 1)), "wrong shape: adapters.up.0"),
    ],
)
def test_stored_weights_must_match_the_network(tiny_model, tmp_path, key, array, cause):
    stored = load_model(tiny_model, "time")
    arrays = {name: value for name, value in (stored.arrays | {key: array}).items() if value is not None}
    save_model(tmp_path / "edited", stored.manifest, arrays)
    with pytest.raises(ModelError, match=f"edited: .*{cause}"):
        temporal.load_model(tmp_path / "edited")


@pytest.mark.parametrize(
    ("edit_weights", "configuration", "cause"),
    [
        (lambda weights: weights.pop(LAYER_KEY), {}, f"missing: {LAYER_KEY}"),
        (lambda weights: weights.update({LAYER_KEY: torch.zeros(2, 2)}), {}, f"wrong shape: {LAYER_KEY}"),
        (lambda weights: None, {"num_hidden_layers": 2}, "unexpected: bert.encoder.layer.2"),
    ],
)
def test_encoder_weights_must_match_the_configuration(tiny_encoder, tmp_path, edit_weights, configuration, cause):
    with pytest.raises(ModelError, match=cause):
        Encoder(copy_encoder(tiny_encoder, tmp_path, edit_weights, **configuration), CPU)


def test_the_smallest_change_to_any_tensor_changes_the_fingerprint(tiny_encoder):
    model = AutoModelForMaskedLM.from_pretrained(tiny_encoder).requires_grad_(False)
    all_fingerprints = [compute_fingerprint(model)]
    for parameter in model.parameters():
        parameter.view(-1)[-1].nextafter_(torch.tensor(torch.inf))
        all_fingerprints.append(compute_fingerprint(model))
    assert len(set(all_fingerprints)) == len(all_fingerprints) > 50


def test_the_fingerprint_ignores_dtype_sharding_and_other_tasks_heads(tiny_encoder, tmp_path):
    expected = Encoder(tiny_encoder, CPU, torch.float32).fingerprint
    sharded = shutil.copytree(tiny_encoder, tmp_path / "sharded", ignore=shutil.ignore_patterns("*.safetensors"))
    AutoModelForMaskedLM.from_pretrained(tiny_encoder).save_pretrained(sharded, max_shard_size="50KB")
    pooler = {"bert.pooler.dense.bias": torch.zeros(32)}
    with_pooler = copy_encoder(tiny_encoder, tmp_path / "pooler", lambda weights: weights.update(pooler))
    for directory in (str(sharded), with_pooler):
        encoder = Encoder(directory, CPU, torch.bfloat16)
        assert (encoder.fingerprint, encoder.model.dtype) == (expected, torch.bfloat16)


def test_a_model_rejects_its_encoder_with_zeroed_layers(tiny_model, tiny_encoder, tmp_path):
    stored = load_model(tiny_model, "time")
    settings = {**stored.manifest.settings, "encoder": copy_encoder(tiny_encoder, tmp_path / "encoder", zero_layers)}
    save_model(tmp_path / "model", replace(stored.manifest, settings=settings), stored.arrays)
    with pytest.raises(ModelError, match="has different weights"):
        temporal.load_model(tmp_path / "model")


def test_the_shipped_model_requires_all_weights_of_the_pinned_revision():
    settings = read_manifest(SHIPPED_MODEL_DIRECTORY).settings
    pin = fingerprints.resolve_pin(settings["encoder"], settings.get("revision"), settings["fingerprint"])
    assert (pin.revision, pin.covers_all_weights) == ("8949b909ec900327062f0ebf497f51aef5e6f0c8", True)


def test_a_legacy_fingerprint_is_still_checked(tmp_path, monkeypatch):
    def shift_embeddings(weights):
        weights["bert.embeddings.word_embeddings.weight"] += 1

    monkeypatch.setenv("ABDUCE_ENCODER", copy_encoder(STORED / "encoder", tmp_path, shift_embeddings))
    with pytest.raises(ModelError, match="has different weights"):
        temporal.load_model(STORED / "format-1/time-density")


@pytest.mark.parametrize("change", [{"edit_weights": zero_layers}, {"hidden_act": "relu"}])
def test_the_cache_is_not_reused_for_another_encoder(tiny_encoder, tmp_path, change):
    sequences = [[2, 7, 4, 3]]
    for directory in (tiny_encoder, copy_encoder(tiny_encoder, tmp_path / "encoder", **change)):
        encoder = Encoder(directory, CPU, torch.float32)
        cached = LayerCache(encoder, 1, tmp_path / "cache").get_frozen_states(sequences)
        torch.testing.assert_close(cached, LayerCache(encoder, 1, ":memory:").get_frozen_states(sequences))


def test_a_checkpoint_is_not_resumed_on_another_encoder(corpus, tiny_encoder, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(Checkpoint, "clear", lambda self: None)
    for change in ({}, {"edit_weights": zero_layers}):
        encoder = copy_encoder(tiny_encoder, tmp_path / "encoder", **change)
        with caplog.at_level("INFO", "abduce"):
            temporal.train([corpus[:40]], tmp_path / "model", settings={"encoder": encoder}, jobs=1)
    assert "Restarting" in caplog.text


def test_a_trained_model_records_its_revision_and_keeps_it_when_main_moves(add_snapshot, corpus, tmp_path):
    snapshot = Path(add_snapshot(MAIN_COMMIT))
    temporal.train([corpus[:40]], tmp_path / "model", settings={"encoder": REPOSITORY, "epochs": 0}, jobs=1)
    assert read_manifest(tmp_path / "model").settings["revision"] == MAIN_COMMIT
    add_snapshot("c" * 40, zero_layers)
    (snapshot.parents[1] / "refs/main").write_text("c" * 40)
    assert temporal.load_model(tmp_path / "model").network.encoder.revision == MAIN_COMMIT


def test_main_substitutes_for_a_missing_revision_only_if_its_content_matches(add_snapshot, tiny_encoder):
    pin = EncoderPin(PINNED_COMMIT, Encoder(tiny_encoder, CPU).fingerprint)
    add_snapshot(MAIN_COMMIT)
    assert Encoder(REPOSITORY, CPU, pin=pin).revision == MAIN_COMMIT
    with pytest.raises(ModelError, match="cannot be downloaded"):
        Encoder(REPOSITORY, CPU, pin=EncoderPin(PINNED_COMMIT))
    add_snapshot(MAIN_COMMIT, zero_layers)
    with pytest.raises(ModelError, match=f"different weights than the required revision {PINNED_COMMIT}"):
        Encoder(REPOSITORY, CPU, pin=pin)


def test_no_safetensors_conversion_is_requested(add_snapshot, monkeypatch):
    Path(add_snapshot(MAIN_COMMIT), "model.safetensors").unlink()
    monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "0")
    # The weight loader is patched to be online, while huggingface_hub stays offline.
    monkeypatch.setattr("transformers.modeling_utils.is_offline_mode", lambda: False)
    monkeypatch.setattr("transformers.modeling_utils.auto_conversion", lambda *_, **__: pytest.fail("requested"))
    with pytest.raises(ModelError, match="safetensors"):
        Encoder(REPOSITORY, CPU)


def test_a_corpus_may_contain_lone_surrogates(corpus, tiny_encoder, tmp_path):
    records = [{"id": f"\ud800{index}", "text": f"\udfff {text}"} for index, text in enumerate(corpus[:40])]
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    model = temporal.train(tmp_path / "corpus.jsonl", tmp_path / "model", settings={"encoder": tiny_encoder}, jobs=1)
    assert len(temporal.fill("\ud800 It boils in ___.", ["3 minutes", "\ud800"], model=model).answers) == 2
