import numpy as np
import torch

from abduce.graph.completer.features.complex_training import Parameters, train_batch


def test_a_step_follows_the_gradient_of_the_loss():
    rng, large = np.random.default_rng(0), 1e4  # With large sums of squares, Adagrad is plain gradient descent.
    tables = [rng.normal(0, 0.5, (count, 8)).astype(np.float32) for count in (9, 400)]
    types, sample, answers = map(np.array, ([2, 0, 7], [1, 4, 5, 6, 8], [1, 0, 2]))
    sources = np.array([0, 1, 1], np.int32)
    biases = rng.normal(size=5).astype(np.float32)
    leaves = [torch.tensor(table, requires_grad=True) for table in tables]
    entities, relations = (torch.view_as_complex(leaf.unflatten(-1, (-1, 2))) for leaf in leaves)
    heads, tails, relation = entities[sources], entities[sample[answers]], relations[types[0]]
    by_entity = ((heads * relation) @ entities[sample].conj().T).real - torch.tensor(biases * (1 - np.eye(5)[answers]))
    by_relation = ((heads * tails.conj()) @ relations[types].T).real - np.log(2 / 399) * torch.tensor([0, 1, 1])
    loss = -by_entity.log_softmax(1)[range(3), answers].sum() - 0.5 * by_relation.log_softmax(1)[:, 0].sum()
    (loss + 0.05 * torch.stack([heads, tails, relation.expand_as(heads)]).abs().pow(3).sum()).backward()
    parameters = Parameters(*(table.copy() for table in tables), *(np.full_like(table, large**2) for table in tables))
    train_batch(parameters, sources, types, sample, biases, answers, np.float32(0.01 * large))
    for before, after, leaf in zip(tables, parameters, leaves, strict=False):
        np.testing.assert_allclose(100 * (before - after), leaf.grad, atol=0.02)
