"""The manually derived gradients against autograd, negative sampling, and what a translation model stores."""

import numpy as np
import pytest
import torch

from abduce import graph
from abduce.core.models.checkpoints import Checkpoint
from abduce.graph.embeddings.distances import compute_distances
from abduce.graph.embeddings.negatives import select_hard_negatives
from abduce.graph.embeddings.sgd import NO_PATHS, Loss, PathSamples, StepContext, run_sgd
from abduce.graph.embeddings.transh import run_transh_sgd
from abduce.graph.embeddings.transr import run_transr_sgd
from abduce.graph.methods import METHODS

LEARNING_RATE = 1e-3
PAIR = np.array([[[0, 0, 1], [2, 2, 3]]], np.uint32)  # The negative is not a fact of the graph.
parametrize_norm = pytest.mark.parametrize("l1", [True, False])


@pytest.fixture
def edges(get_model_directory):
    return graph.load(get_model_directory("paths")).graph.edges


def sample_vectors(*shape):
    return np.random.default_rng(shape).uniform(-0.2, 0.2, shape).astype(np.float32)


def build_step(edges, loss):
    return StepContext(edges, loss, LEARNING_RATE, sample_vectors(6, 6))


def compute_norm(residual, l1):
    return residual.abs().sum() if l1 else residual.square().sum()


def assert_gradient_step(step, loss, *arrays):
    """Assert that `step` changes `arrays` in place by the learning rate times the negative gradient of `loss`."""
    before = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays]
    value = loss(*before)
    value.backward()
    assert step(*arrays) == pytest.approx(value.item(), rel=1e-3)
    for array, start in zip(arrays, before, strict=True):
        assert start.grad.abs().max() > 0.01
        np.testing.assert_allclose((start.detach().numpy() - array) / LEARNING_RATE, start.grad, atol=0.01)


@parametrize_norm
@pytest.mark.parametrize("tanh", [False, True])
def test_the_fact_loss(edges, l1, tanh):
    compute_energy = (
        (lambda residual: compute_norm(residual, l1).tanh()) if tanh else lambda residual: compute_norm(residual, l1)
    )
    assert_gradient_step(
        lambda e, r: run_sgd(e, r, PAIR, NO_PATHS, build_step(edges, Loss(2.0, l1, tanh))),
        lambda e, r: 2 + compute_energy(e[0] + r[0] - e[1]) - compute_energy(e[2] + r[2] - e[3]),
        sample_vectors(4, 6),
        sample_vectors(8, 6),
    )


@pytest.mark.parametrize("path", [[3, -1, -1], [3, 4, -1], [3, 4, 5]])
@pytest.mark.parametrize(("fact_scale", "path_scale"), [(1.0, 1.0), (0.5, 3.0)])
def test_all_three_terms_of_pstranse(edges, path, fact_scale, path_scale):
    samples = PathSamples(np.array([path], np.int32), np.array([[6, 7]], np.uint32), np.array([[0.3, 0.1]], np.float32))

    def sim(a, b, scale=path_scale):
        return 1 - (scale * (a - b).square().sum()).tanh()

    def loss(e, r):
        p = r[[edge_type for edge_type in path if edge_type >= 0]].sum(0)
        facts = 1 + sim(e[2] + r[2], e[3], fact_scale) - sim(e[0] + r[0], e[1], fact_scale)
        paths = 1 + sim(p, r[7]) - sim(p, r[6])
        return facts + 0.5 * paths + 2 * ((sim(p, r[6]) - 0.3) ** 2 + (sim(p, r[7]) - 0.1) ** 2)

    weights = Loss(1.0, False, True, 0.5, 2.0, fact_scale, path_scale)
    assert_gradient_step(
        lambda e, r: run_sgd(e, r, PAIR, samples, build_step(edges, weights)),
        loss,
        sample_vectors(4, 6),
        sample_vectors(8, 6),
    )


@parametrize_norm
def test_transh(edges, l1):
    def loss(e, r, w):
        w = w / w.norm(dim=1, keepdim=True)
        positive, negative = (x - (x @ w[k]) * w[k] + r[2 * k] for k, x in enumerate((e[0] - e[1], e[2] - e[3])))
        return 2 + compute_norm(positive, l1) - compute_norm(negative, l1)

    normals = sample_vectors(2, 6) / np.linalg.norm(sample_vectors(2, 6), axis=1, keepdims=True)
    step = lambda *arrays: run_transh_sgd(*arrays, PAIR, build_step(edges, Loss(2.0, l1)))  # noqa: E731
    assert_gradient_step(step, loss, sample_vectors(4, 6), sample_vectors(8, 6), normals)


@parametrize_norm
def test_transr(edges, l1):
    assert_gradient_step(
        lambda *arrays: run_transr_sgd(*arrays, PAIR, build_step(edges, Loss(2.0, l1))),
        lambda e, r, m: (
            2 + compute_norm(m[0] @ (e[0] - e[1]) + r[0], l1) - compute_norm(m[1] @ (e[2] - e[3]) + r[2], l1)
        ),
        sample_vectors(4, 6),
        sample_vectors(8, 6),
        sample_vectors(2, 6, 6),
    )


@parametrize_norm
@pytest.mark.parametrize("count", [1, 40])
def test_distances(count, l1):
    points, others = sample_vectors(count, 7), sample_vectors(300, 7)
    differences = points[:, None] - others
    np.testing.assert_allclose(
        compute_distances(points, others, l1), (abs(differences) if l1 else differences**2).sum(-1), rtol=1e-4
    )


@parametrize_norm
def test_a_hard_negative_has_the_nearest_candidate_as_its_tail(l1):
    entities, relations, rng = sample_vectors(50, 6), sample_vectors(3, 6), np.random.default_rng(0)
    pairs, candidates = rng.integers([50, 3, 50], size=(60, 2, 3)).astype(np.uint32), rng.integers(50, size=(60, 8))
    expected = pairs.copy()
    for (fact, negative), tails in zip(expected, candidates, strict=True):
        if fact[1] == negative[1]:
            distances = np.linalg.norm(entities[fact[0]] + relations[fact[1]] - entities[tails], 1 if l1 else 2, axis=1)
            negative[:] = fact[0], fact[1], tails[distances.argmin()]
    assert (expected != pairs).any()
    select_hard_negatives(entities, relations, candidates.astype(np.uint32), l1, pairs)
    np.testing.assert_array_equal(pairs, expected)


@pytest.mark.parametrize("method", ["pstranse", "ptranse", "transe", "transh", "transr"])
def test_renaming_a_class_keeps_its_checkpoint_directory(method, split, tmp_path, monkeypatch):
    directories, renamed = set(), type("Renamed", (METHODS.load_class(method),), {})
    monkeypatch.setattr(type(METHODS), "load_class", lambda *_: renamed)
    monkeypatch.setattr(Checkpoint, "save", lambda checkpoint, *_: directories.add(checkpoint.directory.name))
    graph.train(split[0], tmp_path / "model", method=method, settings={"dimension": 4, "epochs": 1}, jobs=1)
    assert directories == {f"model.{method}"} | ({"model.transe"} if method == "transr" else set())


def test_vectors_stay_in_the_unit_ball(get_model_directory):
    method = graph.load(get_model_directory("pstranse")).method
    assert np.linalg.norm(np.concatenate([method.entities, method.edge_types]), axis=1).max() <= 1 + 1e-5


def test_exported_vectors_carry_their_names(get_model_directory, tmp_path):
    model = graph.load(get_model_directory("transe"))
    rows = {row[:2]: row[3:] for row in graph.export(model, tmp_path / "vectors.parquet").iter_rows()}
    residual = np.add(rows["entity", "child0_0"], rows["relation", "lives in"]) - rows["entity", "town1"]
    assert graph.score(model, "child0_0", "lives in", "town1").score == pytest.approx(-abs(residual).sum(), rel=1e-4)


def test_a_stored_ptranse_rule_is_an_edge_type_followed_by_three_digits(get_model_directory):
    model = graph.load(get_model_directory("ptranse"))
    edge_types = model.method.to_arrays()["rules"] // (model.graph.edge_type_count + 1) ** 3
    assert edge_types.max() == model.graph.edge_type_count - 1
