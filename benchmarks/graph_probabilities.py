"""Calibration, stored facts, `audit` and `update`, on graphs that are taken to be complete.

music and goslim are held out: no setting was chosen on them.
"""

import logging
import time
from types import SimpleNamespace

import numpy as np
import polars as pl
from graph_data import evaluate_on_test, get_split_path, train_cached
from harness import CACHE, create_parser, measure_time, print_table

from abduce import graph
from abduce.core.metrics import compute_calibration_error
from abduce.graph.completer.attributes.model import AttributeModel
from abduce.graph.completer.features.cooccurrence import Cooccurrence
from abduce.graph.completer.features.extractor import FeatureExtractor
from abduce.graph.completer.probabilities.auditor_training import train_auditor
from abduce.graph.embeddings.complex import ComplexEmbeddings

USER_GRAPHS = {
    "countries": "countries.tsv.gz",
    "air-routes": "air-routes-latest-edges.csv.gz",
    "schema.org": "schemaorg-current-https.nt.gz",
    "music": "music.ttl.gz",
    "goslim": "goslim.owl.gz",
}
NODE_FILES = {name: USER_GRAPHS[name] for name in ("schema.org", "music", "goslim")}
NODE_FILES["air-routes"] = "air-routes-latest-nodes.csv.gz"
TUNING_GRAPHS, HELD_OUT_GRAPHS = ("countries", "UMLS", "air-routes", "schema.org", "Kinship"), ("music", "goslim")
TOP, STORED_SAMPLE_SIZE = 500, 3000
CORRUPTED_FRACTION, MAX_CORRUPTED, MIN_SLOTS_PER_ERROR = 0.015, 100, 4
UPDATE_GRAPH, UPDATE_FRACTION = "FB15k-237", 0.01


def read_graph(data, name):
    if name in USER_GRAPHS:
        return graph.read_facts(data / "graph" / "user-formats" / USER_GRAPHS[name]).frame.sort(pl.all())
    return graph.read_facts([get_split_path(data, name, split) for split in ("train", "valid", "test")]).frame.sort(
        pl.all()
    )


def get_nodes(data, name):
    return data / "graph" / "user-formats" / NODE_FILES[name] if name in NODE_FILES else ()


def estimate_sampling_error(probabilities):
    """Return the mean calibration error that a list of this size has if its probabilities are exact."""
    outcomes = np.random.default_rng(0).random((200, len(probabilities))) < probabilities
    return np.mean([compute_calibration_error(probabilities, row) for row in outcomes])


def measure_calibration(arguments):
    """A proposed fact is correct if it is one of the removed facts."""
    yield [
        "graph",
        "removed",
        "listed",
        "mean probability",
        "precision",
        "calibration error",
        "of sampling alone",
        "over .9 per 1,000",
        "stored under .1",
        "lacking_share",
    ]
    for name in arguments.graphs:
        facts, nodes = read_graph(arguments.data, name), get_nodes(arguments.data, name) if arguments.nodes else ()
        for rate in arguments.rates:
            stored = facts.filter(np.random.default_rng(0).random(facts.height) >= rate)
            settings, true_facts = {"encoder": arguments.encoder}, set(facts.rows())
            model = graph.train(stored, nodes=nodes, effort=arguments.effort, settings=settings, jobs=1)
            results = graph.complete(model, top=TOP, evidence=0, jobs=1)
            probabilities, is_true = np.array([(item.probability, item.fact in true_facts) for item in results]).T
            sample = stored.sample(min(STORED_SAMPLE_SIZE, stored.height), seed=0)
            posteriors = np.array([item.probability for item in graph.score_many(model, sample, evidence=0, jobs=1)])
            error = compute_calibration_error(probabilities, is_true)
            confident = "" if rate else 1000 * np.count_nonzero(probabilities > 0.9) / stored.height
            metrics = (
                probabilities.mean(),
                is_true.mean(),
                error,
                estimate_sampling_error(probabilities),
                confident,
                np.mean(posteriors < 0.1),
            )
            yield [name, rate, len(results), *metrics, model.manifest.validation["lacking_share"]]


def inject_errors(facts, replace, rng, *, min_slots_per_error=MIN_SLOTS_PER_ERROR):
    """Return the graph with errors, and the errors. Each has another value of its relation, sampled uniformly.

    The errors are in the relations in which nine in ten entities have the same number of values, one or two. If those
    have fewer than `min_slots_per_error` facts for each error, the errors are in any relation.
    """
    rows, true_facts, slots, any_slots = facts.rows(), set(facts.rows()), [], []
    error_count = min(round(CORRUPTED_FRACTION * len(rows)), MAX_CORRUPTED)
    for part in facts.partition_by("relation"):
        for column, key in ((2, "head"), (0, "tail")):
            counts, values = part[key].value_counts()["count"], sorted(set(part[:, column]))
            any_slots += [(fact, column, values) for fact in part.rows()]
            if max((counts == 1).mean(), (counts == 2).mean()) >= 0.9 and 1 < len(values) < 0.9 * len(counts):
                slots += any_slots[-part.height :]
    if len(slots) <= min_slots_per_error * error_count:
        slots = any_slots
    errors, originals = set(), set()
    for index in rng.permutation(len(slots)):
        fact, column, values = slots[index]
        error = (*fact[:column], values[rng.integers(len(values))], *fact[column + 1 :])
        if error not in true_facts and error not in errors and error[0] != error[2]:
            errors.add(error)
            originals.add(fact)
        if len(errors) == error_count:
            break
    return sorted(true_facts - (originals if replace else set()) | errors), errors


def train_for_audit(facts, nodes, arguments):
    """Return the extractor and the auditor as `train` builds them, without the ranker, which `audit` does not use."""
    rules = graph.train(facts, nodes=nodes, method="paths", effort=arguments.effort, jobs=1).method
    store, context = rules.graph, SimpleNamespace(seed=0, jobs=1, metrics={}, options=SimpleNamespace(device="cpu"))
    attributes = AttributeModel.create(store, arguments.encoder, context) if store.attributes else None
    embeddings = ComplexEmbeddings.create_zeros(store)
    extractor = FeatureExtractor(rules, Cooccurrence.from_graph(store), embeddings, attributes=attributes)
    return extractor, train_auditor(extractor, arguments.effort, 0, 1)


def measure_audit(arguments):
    """The model is trained on the graph with its n errors. Each cell is their share in the top 2n."""

    def measure_recall(facts, nodes, replace, seed, **options):
        noisy, errors = inject_errors(facts, replace, np.random.default_rng([seed, replace]), **options)
        extractor, auditor = train_for_audit(noisy, nodes, arguments)
        stored = extractor.graph.get_distinct_facts()
        scores = auditor.score_anomalies(extractor, stored)
        top = np.argsort(-scores)[: min(2 * len(errors), np.count_nonzero(scores > 0))]
        return len(errors & {extractor.graph.decode(*fact) for fact in stored[top]}), len(errors)

    def measure_row(title, name, nodes=(), **options):
        facts = read_graph(arguments.data, name)
        seeds = range(arguments.first_seed, arguments.first_seed + (arguments.seeds if facts.height < 5000 else 1))
        counts = np.array(
            [[measure_recall(facts, nodes, kind, seed, **options) for seed in seeds] for kind in (True, False)]
        )
        found, injected = counts.sum(axis=1).T
        return [title, f"{len(seeds)} x {counts[0, 0, 1]}", *(f"{share:.0%}" for share in found / injected)]

    yield ["graph", "seeds x n", "replaced values", "second values"]
    for name in arguments.graphs:
        yield measure_row(name, name)
        if name in NODE_FILES:
            yield measure_row(f"{name}, with attributes", name, get_nodes(arguments.data, name))
        if name == "Kinship":
            yield measure_row("Kinship, only its single-valued relations", name, min_slots_per_error=0)


def generate_people(family_count):
    """Return about 18 facts for each family. Towns and employers grow in number with the graph."""
    rng, facts = np.random.default_rng(0), set()
    for family in range(family_count):
        town, people = rng.integers(family_count // 10), [f"person{family}_{index}" for index in range(4)]
        facts |= {(f"town{town}", "lies in", f"country{town % 20}"), (people[0], "spouse", people[1])}
        facts |= {(person, "lives in", f"town{town}") for person in people}
        facts |= {(person, "citizen of", f"country{town % 20}") for person in people}
        facts |= {(parent, "has child", child) for parent in people[:2] for child in people[2:]}
        facts |= {(person, "works for", f"company{rng.integers(family_count // 5)}") for person in people[:2]}
        facts |= {(person, "knows", f"person{rng.integers(family_count)}_0") for person in people[1:]}
    return sorted(facts)


def measure_scaling(arguments):
    yield ["facts", "audit, CPU seconds", "ratio"]
    first = None
    for family_count in (1000, 10_000):
        model, seconds = graph.train(generate_people(family_count), effort=0.25, jobs=1), []
        for _ in range(2):
            with measure_time() as elapsed:
                graph.audit(model, jobs=1)
            seconds.append(elapsed.cpu)
        first = first or min(seconds)
        yield [len(model.graph.facts), min(seconds), min(seconds) / first]


def measure_update(arguments):
    """Both times include reading the inputs and saving the model."""
    yield ["model", "CPU seconds", "MRR"]
    facts = graph.read_facts(get_split_path(arguments.data, UPDATE_GRAPH, "train")).frame
    settings = {"effort": arguments.effort, "floats": arguments.dimension}
    is_added = np.random.default_rng(0).random(facts.height) < UPDATE_FRACTION
    directory = CACHE / f"update-{arguments.effort}-{arguments.dimension}"
    retrained, (minutes, _, _) = train_cached(arguments.data, UPDATE_GRAPH, **settings)
    if not (directory / "before").exists():
        graph.train(facts.filter(~is_added), directory / "before", settings=settings, jobs=1)
    facts.filter(is_added).write_csv(directory / "added.tsv", separator="\t")
    start = time.process_time()
    graph.update_model(directory / "before", directory / "after", add=directory / "added.tsv", jobs=1)
    rows = ("updated", time.process_time() - start, directory / "after"), ("retrained", 60 * minutes, retrained)
    for label, seconds, model in rows:
        yield [label, seconds, evaluate_on_test(model, arguments.data, UPDATE_GRAPH, jobs=1).mrr]


def main():
    functions = measure_calibration, measure_audit, measure_scaling, measure_update
    parts = {function.__name__.removeprefix("measure_"): function for function in functions}
    parser = create_parser(__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--graphs", nargs="*", default=[*TUNING_GRAPHS, *HELD_OUT_GRAPHS])
    parser.add_argument("--rates", nargs="*", type=float, default=[0, 0.05, 0.2], help="the fractions to remove")
    parser.add_argument("--effort", type=float, default=1.0, help="of every model but those of scaling")
    parser.add_argument("--dimension", type=int, default=0, help="of the embeddings in update; 0 is automatic")
    parser.add_argument("--seeds", type=int, default=3, help="the injections into a graph of under 5,000 facts")
    parser.add_argument("--first-seed", type=int, default=2, help="settings were chosen on seeds 0 and 1")
    parser.add_argument("--nodes", action="store_true", help="calibration uses node attributes too")
    parser.add_argument("--encoder", default="", help="of text attributes; `none` uses only words")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    for name in arguments.parts:
        rows = parts[name](arguments)
        print_table(next(rows), rows)


if __name__ == "__main__":
    main()
