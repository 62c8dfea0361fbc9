"""The public data sets and the cached models that the graph benchmarks share."""

import json
import logging
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from harness import CACHE, get_peak_gigabytes, measure_time

from abduce import graph


def get_split_path(data, name, split):
    return data / "graph" / name / f"{split}.tsv.gz"


def train_cached(data, name, method="completer", *, jobs=1, nodes=None, **settings):
    """Return a model directory, and the CPU minutes, wall minutes and gigabytes of its training in a new process.

    `nodes` names a node table of the data set, such as `descriptions`.
    """
    directory = CACHE / "-".join(
        [name, method, *filter(None, [nodes]), *(f"{key}={value}" for key, value in settings.items())]
    )
    record = directory.with_name(f"{directory.name}.json")
    if not record.exists():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            options = {"method": method, "settings": settings, "jobs": jobs}
            options |= {"nodes": get_split_path(data, name, nodes)} if nodes else {}
            record.write_text(
                json.dumps(
                    pool.submit(_measure_training, get_split_path(data, name, "train"), directory, options).result()
                )
            )
    return directory, json.loads(record.read_text())


def _measure_training(file, directory, options):
    with measure_time() as elapsed:
        graph.train(file, directory, **options)
    return [elapsed.cpu / 60, elapsed.wall / 60, get_peak_gigabytes()]


def evaluate_on_test(model, data, name, **options):
    logging.disable(logging.WARNING)
    return graph.evaluate(
        model, get_split_path(data, name, "test"), filters=[get_split_path(data, name, "valid")], **options
    )
