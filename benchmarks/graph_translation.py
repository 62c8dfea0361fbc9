"""The tables of the PSTransE paper for every translation model, and ablations of PSTransE's score and training.

FB15k, WN18   the paper's tables, on the whole test set
score         the default model, rescored with each form of the path term, on validation facts
training      short trainings on FB15k that differ in the loss, on validation facts
"""

import logging
from dataclasses import replace

from graph_data import evaluate_on_test, get_split_path, train_cached
from harness import create_parser, print_table

from abduce import graph
from abduce.core.models.settings import apply_settings

PAPER_SCORE = {"support": "similarity", "dependence": 1, "mu": 0.8}
MODELS = {  # the method, its training settings, and the settings that change only its score
    "TransE": ("transe", {}, {}),
    "TransH": ("transh", {}, {}),
    "TransR": ("transr", {}, {}),
    "PTransE, 2 steps": ("ptranse", {}, {}),
    "PTransE, 3 steps": ("ptranse", {"length": 3}, {}),
    "PSTransE, the paper's score": ("pstranse", {}, PAPER_SCORE),
    "PSTransE, default": ("pstranse", {}, {}),
}
COMBINATIONS = {
    "independent noisy-or": {"dependence": 1},
    "dependent noisy-or": {},
    "maximum": {"combine": "max"},
    "average": {"combine": "average"},
}
PAPER_LOSS = {"negative_candidates": 1, "fact_scale": 1, "path_scale": 1, "path_weight": 1, "confidence_weight": 1}
PAPER_SETTINGS = PAPER_LOSS | {"rate": 0.001, "decay": 0, "margin": 0.2}
TUNED_PAPER_LOSS = PAPER_LOSS | {"rate": 0.06, "margin": 0.33, "path_weight": 0.1, "confidence_weight": 5}
TRAININGS = {
    "the paper's settings": PAPER_SETTINGS,
    "the paper's loss, tuned": TUNED_PAPER_LOSS,
    "the same with β = 0": TUNED_PAPER_LOSS | {"confidence_weight": 0},
    "ours with uniform negatives": {"negative_candidates": 1},
    "ours with path_scale 1": {"path_scale": 1},
    "ours": {},
}
SHORT_TRAINING = {"epochs": 15, "length": 2}
VALIDATION_FACTS = 2000


def load_rescored(directory, overrides):
    """Load a model, and change settings that its trained arrays do not depend on."""
    model = graph.load(directory)
    method = model.method
    settings = apply_settings(method.settings, overrides)
    return replace(model, method=method.from_arrays(method.graph, settings, method.to_arrays()))


def evaluate_on_validation(model, data, name, task="entities"):
    facts, test = (get_split_path(data, name, split) for split in ("valid", "test"))
    return graph.evaluate(model, facts, filters=[test], task=task, sample=VALIDATION_FACTS, jobs=1)


def format_hits(hits_at, cutoff):
    return f"{100 * hits_at[str(cutoff)]:.1f}"


def measure_methods(data, name, labels):
    """Yield a row for each of `labels`. Each metric is given as raw / filtered."""
    for label in labels:
        method, settings, overrides = MODELS[label]
        directory, (minutes, _, gigabytes) = train_cached(data, name, method, **settings)
        model, cells = load_rescored(directory, overrides), []
        for task, cutoff in (("entities", 10), ("relations", 1)):
            result = evaluate_on_test(model, data, name, task=task, jobs=1)
            cells.append(f"{result.raw['mean_rank']:.4g} / {result.mean_rank:.4g}")
            cells.append(f"{format_hits(result.raw['hits_at'], cutoff)} / {format_hits(result.hits_at, cutoff)}")
        yield [label, *cells, f"{minutes:.1f}", f"{gigabytes:.1f}"]


def measure_scores(data, names):
    """Yield a row for each form of the path term, with the mean rank / Hits@10 / Hits@1 on each data set."""
    forms = {
        f"{support}, {label}": {"support": support, **overrides}
        for support in ("counted", "similarity")
        for label, overrides in COMBINATIONS.items()
    }
    for label, overrides in (forms | {"no path term": {"mu": 1, "length": 1}}).items():
        cells = []
        for name in names:
            model = load_rescored(train_cached(data, name, "pstranse")[0], overrides)
            result = evaluate_on_validation(model, data, name)
            cells.append(
                f"{result.mean_rank:.3g} / {format_hits(result.hits_at, 10)} / {format_hits(result.hits_at, 1)}"
            )
        yield [label, *cells]


def measure_trainings(data):
    """Yield a row for each loss, with the mean rank / Hits@10 of the embedding term and of the paper's score."""

    def measure_score(directory, overrides):
        result = evaluate_on_validation(load_rescored(directory, overrides), data, "FB15k")
        return f"{result.mean_rank:.0f} / {format_hits(result.hits_at, 10)}"

    # A PSTransE epoch samples each fact in both directions, so it has as many samples as two TransE epochs.
    directory, _ = train_cached(data, "FB15k", "transe", epochs=2 * SHORT_TRAINING["epochs"])
    yield ["TransE", measure_score(directory, {}), ""]
    for label, settings in TRAININGS.items():
        directory, _ = train_cached(data, "FB15k", "pstranse", **SHORT_TRAINING, **settings)
        yield [label, measure_score(directory, {"mu": 1, "length": 1}), measure_score(directory, PAPER_SCORE)]


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("parts", nargs="*", default=["FB15k", "WN18", "score", "training"])
    argument_parser.add_argument("--models", nargs="*", choices=list(MODELS), default=list(MODELS), metavar="LABEL")
    arguments = argument_parser.parse_args()
    logging.disable(logging.WARNING)  # Each evaluation warns of the inverse facts in these data sets.
    for part in arguments.parts:
        if part == "score":
            names = ["FB15k", "WN18", "Kinship"]
            print_table(["path term", *names], measure_scores(arguments.data, names))
        elif part == "training":
            print_table(["training", "embedding term", "the paper's score"], measure_trainings(arguments.data))
        else:
            header = [part, "mean rank", "Hits@10", "relation mean rank", "relation Hits@1", "CPU minutes", "GB"]
            print_table(header, measure_methods(arguments.data, part, arguments.models))
