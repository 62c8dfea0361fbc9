"""Answers for UMLS entities that have only a description, and the cost of training on many described entities."""

import logging

import numpy as np
import polars as pl
from graph_data import get_split_path
from harness import create_parser, get_peak_gigabytes, measure_time, print_table

from abduce import graph
from abduce.graph.evaluation.ranking import rank_entities

ISOLATED_COUNT = 20
WORD_COUNT, WORDS_PER_TEXT = 50_000, 14


class Popularity:
    """The baseline, which scores an answer by its number of facts of the query's relation."""

    batch_size = 64

    def __init__(self, stored):
        self.graph = stored

    def score_entities(self, sources, edge_types):
        count = len(self.graph.entities)
        counts = self.graph.count_targets(
            np.tile(np.arange(count), len(sources)), self.graph.inverse[edge_types].repeat(count)
        )
        return counts.reshape(len(sources), count).astype(np.float32)


def measure_isolated(arguments, seed):
    """Remove every fact of some entities, train, add their descriptions, and query them."""
    splits = [get_split_path(arguments.data, "UMLS", split) for split in ("train", "valid", "test")]
    facts = graph.read_facts(splits).frame
    nodes = pl.read_csv(
        get_split_path(arguments.data, "UMLS", "descriptions"),
        separator="\t",
        quote_char=None,
        has_header=False,
        new_columns=["id", "description"],
    )
    isolated = np.random.default_rng(seed).permutation(sorted(nodes["id"]))[:ISOLATED_COUNT].tolist()
    has_head, has_tail, is_isolated = (pl.col(name).is_in(isolated) for name in ("head", "tail", "id"))
    options = {"effort": arguments.effort, "settings": {"encoder": arguments.encoder}, "jobs": 1}
    model = graph.train(facts.filter(~has_head, ~has_tail), nodes=nodes.filter(~is_isolated), **options)
    model = graph.update_model(model, nodes=nodes.filter(is_isolated))
    stored = model.graph
    test, known = stored.encode(facts.filter(has_head ^ has_tail)), stored.with_facts(stored.encode(facts))
    is_source = stored.degrees[stored.get_bidirectional_queries(test)[0]] == 0
    ranks = [rank_entities(method, test, known, 1).filtered for method in (model.method, Popularity(stored))]
    row = [seed]
    for mask in is_source, ~is_source:
        ours, baseline = (float((1 / part[mask]).mean()) for part in ranks)
        row += [ours, baseline, ours / baseline]
    return row


def measure_scale(arguments):
    """Train on a generated taxonomy in which half of the descriptions mention the parent."""
    rng, count = np.random.default_rng(0), arguments.entities
    words = pl.Series(["".join(letters) for letters in rng.choice(list("abcdefghijklmnopqrstuvwxyz"), (WORD_COUNT, 7))])
    ids, parents = "e" + pl.int_range(count, eager=True).cast(pl.String), rng.integers(count // 10, size=count)
    names = words[rng.integers(WORD_COUNT, size=count)] + " " + words[rng.integers(WORD_COUNT, size=count)]
    texts = names[np.where(rng.random(count) < 0.5, parents, rng.integers(count, size=count))]
    for _ in range(WORDS_PER_TEXT):
        texts = texts + " " + words[(WORD_COUNT ** rng.random(count)).astype(int) - 1]
    nodes = pl.DataFrame({"id": ids, "name": names, "description": texts, "year": rng.integers(1900, 2020, count)})
    tails = {"parent": parents, "related": rng.integers(count, size=count)}
    facts = pl.concat(pl.select(head=ids, relation=pl.lit(name), tail=ids[rows]) for name, rows in tails.items())
    with measure_time() as elapsed:
        graph.train(facts, nodes=nodes, effort=arguments.effort, settings={"encoder": arguments.encoder}, jobs=1)
    return [count, elapsed.cpu / 60, get_peak_gigabytes()]


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument(
        "--seeds", type=int, nargs="*", default=[10, 11], help="each chooses the UMLS entities"
    )
    argument_parser.add_argument("--entities", type=int, help="train on a generated graph of this size instead")
    argument_parser.add_argument("--encoder", default="", help="the setting `encoder`")
    argument_parser.add_argument("--effort", type=float, default=1)
    arguments = argument_parser.parse_args()
    logging.disable(logging.WARNING)
    if arguments.entities:
        print_table(["entities", "CPU minutes", "GB"], [measure_scale(arguments)])
    else:
        header = ["seed", "MRR as the query", "popularity", "ratio", "MRR as the answer", "popularity", "ratio"]
        print_table(header, (measure_isolated(arguments, seed) for seed in arguments.seeds))
