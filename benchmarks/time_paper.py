"""LECTER as published on TimeDial, with the paper's ablations and baselines, all on one encoder and the same samples.

Trained models and their scores are cached, so an interrupted run resumes.
"""

import json

import timedial
import torch
from harness import CACHE, create_parser

from abduce.core.io.files import compute_hash
from abduce.temporal import load_model, train

PUBLISHED = {"method": "lecter", "arithmetic": False, "widening": 1, "clock_widening": 1}
VARIANTS = {
    "LECTER": {},
    "mask filling, untrained": {"value_loss": False, "epochs": 0, "samples": 10},
    "LECTER without the logic": {"logic_loss": False},
    "LECTER without the regression loss": {"value_loss": False},
    "mask filling, trained": {"value_loss": False, "logic_loss": False},
}


def load_or_compute_scores(data_directory, questions, settings, device):
    model_directory = CACHE / f"time-paper-{compute_hash(json.dumps(settings, sort_keys=True))[:12]}"
    scores_path = model_directory.with_suffix(".json")
    if not model_directory.exists():
        corpora = timedial.list_corpora(data_directory)
        train(corpora, model_directory, settings=settings, jobs=1, device=device, cache=timedial.LAYER_CACHE_PATH)
    if not scores_path.exists():
        model = load_model(model_directory, device=device)
        scores_path.write_text(json.dumps(timedial.score_questions(model, questions)))
    return json.loads(scores_path.read_text())


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("--encoder", default="distilbert/distilroberta-base")
    argument_parser.add_argument("--layers", type=int, default=1, help="top layers that get adapters")
    argument_parser.add_argument("--device", default="cpu")
    arguments = argument_parser.parse_args()
    torch.set_num_threads(1)
    questions, scores = timedial.load_questions(arguments.data), {}
    for name, overrides in VARIANTS.items():
        settings = {**PUBLISHED, "encoder": arguments.encoder, "layers": arguments.layers, **overrides}
        scores[name] = load_or_compute_scores(arguments.data, questions, settings, arguments.device)
        timedial.print_accuracy(arguments.data, questions, scores)
