"""Train the network with which the superposition prover selects clauses, on its own proofs of the tuning problems.

Each round proves the problems with the latest network, and trains on the proofs of all rounds. The loss of a clause
of a proof is the logarithm of the number of other clauses that outscore it and existed when it was selected.
"""

import json

import numpy as np
from harness import create_parser
from numba import njit
from premises_tuning import load_tuning_problems

from abduce.premises.logic.encodings.encoding import encode_statements
from abduce.premises.logic.encodings.targets import Target
from abduce.premises.provers.saturation import prover
from abduce.premises.provers.saturation.evaluation import compute_features, hash_subterms
from abduce.premises.provers.saturation.state import FEATURE_COUNT, HIDDEN_COUNT, PASSIVE, REFUTED

STRATEGIES = ("", "lookahead=1 ordering=relevance", "sos=1 positive=1", "positive=1 lookahead=1 input=1")
SLICE_SIZE, SECONDS = 128, 0.035
POSITIVE_COUNT, NEGATIVE_COUNT = 24, 96  # for each proof; the negatives once among the selected clauses and once not


@njit
def collect_features(states, clauses):
    features = np.empty((len(clauses), FEATURE_COUNT), np.float32)
    for row, clause in enumerate(clauses):
        hash_subterms(states[0], clause)
        compute_features(states[0], clause)
        features[row] = states[0].features
    return features


def build_example(search, generator):
    """Return the features of the proof's selected clauses and of others, and the weight of each pair, or None."""
    state, proof = search.state, np.array(search.list_proof_clauses())
    clauses = np.arange(state["input_count"], state["clause_count"])
    # A selected clause is stored again, simplified. That copy is active, and has the selected clause as first parent.
    first_parents = state["parents"][state["parent_starts"][clauses]]
    is_copy = np.isin(clauses, state["active_clauses"][: state["active_count"]])
    copies = np.flatnonzero(is_copy & np.isin(clauses, proof) & (first_parents >= state["input_count"]))
    others = clauses[~is_copy & ~np.isin(clauses, proof)]
    if not len(copies) or len(others) < 50:
        return None
    copies = generator.permutation(copies)[:POSITIVE_COUNT]
    features = np.zeros((POSITIVE_COUNT + 2 * NEGATIVE_COUNT, FEATURE_COUNT), np.float32)
    features[: len(copies)] = collect_features(search.states, first_parents[copies].astype(np.int64))
    weights = np.zeros((POSITIVE_COUNT, 2 * NEGATIVE_COUNT), np.float32)
    is_passive = state["clause_statuses"][others] == PASSIVE
    for start, group in ((0, others[is_passive]), (NEGATIVE_COUNT, others[~is_passive])):
        sample = generator.permutation(group)[:NEGATIVE_COUNT]
        features[POSITIVE_COUNT + start :][: len(sample)] = collect_features(search.states, sample)
        existed = sample[None, :] < clauses[copies][:, None]
        weights[: len(copies), start : start + len(sample)] = existed * len(group) / max(len(sample), 1)
    return features, weights


def collect_examples(problems, options, generator, size=SLICE_SIZE, seconds=SECONDS):
    """Return the training example of each proved problem. It is None if the proof is trivial."""
    examples = {}
    for name, problem in problems.items():
        if encoding := encode_statements(problem.get_slice(size), Target.FIRST_ORDER):
            with prover.acquire_state() as states:
                search = prover.Search(states, encoding.statements, prover.Strategy.from_options(options))
                if search.run(seconds) == REFUTED:
                    examples[name] = build_example(search, generator)
    return examples


def train_network(examples_by_problem, step_count=1500, batch_size=32):
    """Return the hidden and the output weights. Every problem has the same weight, however many proofs it has."""
    import torch

    torch.manual_seed(0)
    torch.set_num_threads(1)
    examples = [example for group in examples_by_problem.values() for example in group]
    features, weights = (torch.tensor(np.array(column)) for column in zip(*examples, strict=True))
    probabilities = torch.tensor([1 / len(group) for group in examples_by_problem.values() for _ in group])
    rows = features[features[..., -1] > 0]  # The last feature is the constant 1, except in padding.
    mean, scale = rows.mean(0), rows.std(0) + 1e-3
    mean[-1], scale[-1] = 0, 1
    features = (features - mean) / scale
    hidden = (0.15 * torch.randn(FEATURE_COUNT, HIDDEN_COUNT)).requires_grad_()
    output = (0.15 * torch.randn(HIDDEN_COUNT)).requires_grad_()
    optimiser = torch.optim.AdamW([hidden, output], 0.01, weight_decay=0.1)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, step_count)
    for _ in range(step_count):
        batch = torch.multinomial(probabilities, batch_size, replacement=True)
        scores = torch.relu(features[batch] @ hidden) @ output
        outscores = torch.sigmoid(scores[:, None, POSITIVE_COUNT:] - scores[:, :POSITIVE_COUNT, None])
        losses = torch.log1p((weights[batch] * outscores).sum(2) / 20)
        optimiser.zero_grad()
        (losses.sum(1) / (weights[batch].sum(2) > 0).sum(1).clamp(min=1).sqrt()).mean().backward()
        optimiser.step()
        scheduler.step()
    hidden = hidden.detach() / scale[:, None]
    hidden[-1] -= mean @ hidden
    return hidden.numpy(), output.detach().numpy()


def save_network(hidden_weights, output_weights):
    arrays = [weights.astype(float).round(4).tolist() for weights in (hidden_weights, output_weights)]
    prover.NETWORK_PATH.write_text(json.dumps(arrays, separators=(",", ":")) + "\n")
    prover.load_network.cache_clear()


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--rounds", type=int, default=2)
    arguments = argument_parser.parse_args()
    problems, examples_by_problem, generator = load_tuning_problems(arguments.data), {}, np.random.default_rng(0)
    for round_index in range(arguments.rounds):
        for strategy in STRATEGIES:
            options = strategy if round_index else f"{strategy} network=0 weight=7"
            examples = collect_examples(problems, options, generator)
            print(f"Round {round_index + 1}: {len(examples)} of {len(problems)} proved with {options}", flush=True)
            for name, example in examples.items():
                if example:
                    examples_by_problem.setdefault(name, []).append(example)
        save_network(*train_network(examples_by_problem))
