"""`graph duplicates` on graphs with injected duplicates, with their attributes, untouched, and at scale."""

import random
from collections import Counter

import numpy as np
from graph_attribute_injection import NODE_FILES, inject_attributes
from graph_injection import (
    ALTERATIONS,
    GRAPHS,
    HELD_OUT,
    build_graph,
    inject_duplicates,
    read_country_aliases,
    read_graph,
)
from harness import create_parser, get_peak_gigabytes, measure_time, print_table

from abduce.graph.duplicates.detection import find_duplicate_pairs

MIN_INJECTED, MAX_INJECTED, PAIRS_PER_GRAPH = 15, 200, 200
PROBABILITY_BINS = (0.1, 0.3, 0.5, 0.7, 0.9, 1.01)
USER_GRAPHS = [name for name, (files, _) in GRAPHS.items() if files[0].startswith(("user-formats", "UMLS", "ILPC"))]


def measure_recall(data, name, first_seed, attribute_mode=None, **options):
    """Return n, the injected and the found pairs by alteration, and (probability, is injected) of each listed pair."""
    facts, labels = read_graph(data, name)
    count = min(max(len({entity for fact in facts for entity in fact[::2]}) // 20, MIN_INJECTED), MAX_INJECTED)
    injected, found, outcomes = Counter(), Counter(), []
    for seed in range(first_seed, first_seed + round(PAIRS_PER_GRAPH / count)):
        *altered, pairs = inject_duplicates(facts, labels, count, seed, **options)
        graph = build_graph(*altered)
        if attribute_mode:
            graph = inject_attributes(data, name, graph, pairs, seed, [attribute_mode])
        results = find_duplicate_pairs(graph, 100 * count, PROBABILITY_BINS[0] / 1000, 0, 1)
        injected.update(pairs.values())
        found.update(pairs.get(frozenset(result.pair)) for result in results[: len(pairs) * 3 // 2])
        outcomes += [(result.probability, frozenset(result.pair) in pairs) for result in results]
    del found[None]
    return count, injected, found, outcomes


def format_recalls(injected, found):
    """Return the recall of the altered names, and that of the aliases, which have no lexical overlap."""
    altered_share = (found.total() - found["alias"]) / (injected.total() - injected["alias"])
    return [f"{altered_share:.1%}", f"{found['alias'] / injected['alias']:.0%}" if injected["alias"] else ""]


def report_attributes(data, names, seed):
    def measure_row(name):
        results = (measure_recall(data, name, seed, mode)[1:3] for mode in ("divided", "second source"))
        return [
            name + " (held out)" * (name in HELD_OUT),
            *(cell for part in results for cell in format_recalls(*part)),
        ]

    header = ["Graph", "Divided: altered names", "Aliases", "Second source: altered names", "Aliases"]
    print_table(header, (measure_row(name) for name in names if name in NODE_FILES))


def report_injected(data, names, seed):
    outcomes = {name: [] for name in ("development", "held out")}

    def measure_row(title, name, **options):
        count, injected, found, listed = measure_recall(data, name, seed, **options)
        outcomes["held out" if name in HELD_OUT else "development"] += listed
        shares = [f"{found[kind] / injected[kind]:.0%}" if injected[kind] else "" for kind in ALTERATIONS[:-1]]
        return [title + " (held out)" * (name in HELD_OUT), count, *format_recalls(injected, found), *shares]

    runs = [(name, name, {}) for name in names]
    if "countries" in names:
        runs.append(("countries, real aliases", "countries", {"aliases": read_country_aliases(data)}))
        runs.append(("countries, half of the facts in both", "countries", {"overlap": 0.5}))
    print_table(
        ["Graph", "n", "Altered names", "Aliases", *ALTERATIONS[:-1]],
        (measure_row(*run[:2], **run[2]) for run in runs),
    )
    rows = []
    for group, listed in outcomes.items():
        probabilities, is_injected = np.array(listed).reshape(-1, 2).T
        bins = np.digitize(probabilities, PROBABILITY_BINS)
        for index in np.unique(bins[bins > 0]):
            mask = bins == index
            rows.append(
                [group, int(mask.sum()), f"{probabilities[mask].mean():.2f}", f"{is_injected[mask].mean():.2f}"]
            )
    print_table(["Graphs", "Pairs", "Mean probability", "Share that is injected"], rows)


def report_untouched(data, names):
    def measure_row(name):
        graph = build_graph(*read_graph(data, name))
        graph = inject_attributes(data, name, graph, {}, 0, ()) if name in NODE_FILES else graph
        results = find_duplicate_pairs(graph, 10_000, 0, 0, 1)
        counts = [sum(result.probability > threshold for result in results) for threshold in (0.5, 0.9)]
        top = "; ".join(
            f"{' = '.join(result.labels or result.pair)} {result.probability:.2f}" for result in results[:3]
        )
        return [name, len(graph.entities), *counts, top]

    print_table(["Untouched graph", "Entities", "Over .5", "Over .9", "The top 3"], map(measure_row, names))


def report_scale(data, seed):
    """The graph is several copies of `music`. Each copy's names have their letters permuted, so that they differ."""

    def measure_row(copy_count):
        facts, labels, rng = [], {}, random.Random(seed)
        original_facts, original_labels = read_graph(data, "music")
        for copy in range(copy_count):
            letters = "abcdefghijklmnopqrstuvwxyz"
            permuted = "".join(rng.sample(letters, len(letters)))
            table = str.maketrans(letters + letters.upper(), permuted + permuted.upper())
            ids = {name: f"{copy}-{index}" for index, name in enumerate(original_labels)}
            labels |= {ids[name]: label.translate(table) for name, label in original_labels.items()}
            facts += [(ids.get(head, head), relation, ids.get(tail, tail)) for head, relation, tail in original_facts]
        *altered, pairs = inject_duplicates(facts, labels, 50 * copy_count, seed)
        graph = build_graph(*altered)
        del facts, altered
        with measure_time() as elapsed:
            results = find_duplicate_pairs(graph, len(pairs) * 3 // 2, 0, 0, 1)
        recall = sum(frozenset(result.pair) in pairs for result in results) / len(pairs)
        return [f"{len(graph.facts):,}", f"{len(graph.entities):,}", f"{recall:.1%}", elapsed.cpu, get_peak_gigabytes()]

    print_table(["Facts", "Entities", "In the top 1.5n", "CPU seconds", "Peak GB"], map(measure_row, (10, 100)))


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("parts", nargs="*", default=["injected", "attributes", "untouched", "scale"])
    argument_parser.add_argument("--graphs", nargs="*", default=USER_GRAPHS, choices=GRAPHS)
    argument_parser.add_argument("--seed", type=int, default=0, help="the classifier is trained with seeds from 999")
    arguments = argument_parser.parse_args()
    if "injected" in arguments.parts:
        report_injected(arguments.data, arguments.graphs, arguments.seed)
    if "attributes" in arguments.parts:
        report_attributes(arguments.data, arguments.graphs, arguments.seed)
    if "untouched" in arguments.parts:
        report_untouched(arguments.data, arguments.graphs)
    if "scale" in arguments.parts:
        report_scale(arguments.data, arguments.seed)
