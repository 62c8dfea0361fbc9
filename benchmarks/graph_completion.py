"""Filtered ranks of the default completer, or of path rules alone, on whole test sets."""

from graph_data import evaluate_on_test, get_split_path, train_cached
from harness import create_parser, measure_time, print_table

from abduce import graph

GRAPHS = ("WN18RR", "FB15k-237", "WN18", "FB15k", "UMLS", "Kinship")
INDUCTIVE = ("GraIL-WN18RR_v1", "GraIL-fb237_v1", "GraIL-nell_v1")
ILPC = "ILPC-small"


def measure_graph(arguments, name):
    model, (minutes, _, gigabytes) = train_cached(arguments.data, name, arguments.method, nodes=arguments.nodes)
    model = graph.load(model)
    with measure_time() as elapsed:
        entities = evaluate_on_test(model, arguments.data, name, jobs=1)
    relations = evaluate_on_test(model, arguments.data, name, task="relations", jobs=1)
    metrics = entities.mrr, entities.hits_at["1"], entities.hits_at["10"], relations.hits_at["1"]
    return [name, *metrics, entities.calibration_error, minutes, gigabytes, 2 * entities.facts / elapsed.cpu]


def measure_inductive(data, name):
    """Train on one graph and evaluate on another, which has new entities. All entities are candidates."""
    row, inductive_name = [name], f"{name}_ind"
    for method in ("paths", "completer"):
        model = graph.load(train_cached(data, name, method)[0], get_split_path(data, inductive_name, "train"))
        row.append(evaluate_on_test(model, data, inductive_name, jobs=1).mrr)
    return [*row, row[2] / row[1]]


def measure_ilpc(data):
    """ILPC's protocol ranks among the entities of its inference graph alone, which are all new."""
    directory, (minutes, _, gigabytes) = train_cached(data, ILPC)
    inference, validation, test = (
        get_split_path(data, ILPC, f"inference{part}") for part in ("", "_validation", "_test")
    )
    facts = graph.read_facts(inference)
    candidates = sorted({*facts.frame["head"], *facts.frame["tail"]})
    result = graph.evaluate(directory, test, with_facts=facts, filters=[validation], candidates=candidates, jobs=1)
    return [ILPC, result.mrr, result.hits_at["1"], result.hits_at["10"], minutes, gigabytes]


if __name__ == "__main__":
    argument_parser = create_parser(__doc__)
    argument_parser.add_argument("graphs", nargs="*", default=[*GRAPHS, *INDUCTIVE, ILPC])
    argument_parser.add_argument("--method", default="completer")
    argument_parser.add_argument("--nodes", help="a node table of the data sets: descriptions or labels")
    arguments = argument_parser.parse_args()
    header = [
        "graph",
        "MRR",
        "Hits@1",
        "Hits@10",
        "relation Hits@1",
        "calibration error",
        "CPU minutes",
        "GB",
        "queries/s",
    ]
    transductive = [name for name in arguments.graphs if name not in (*INDUCTIVE, ILPC)]
    print_table(header, (measure_graph(arguments, name) for name in transductive))
    print_table(
        ["new entities", "paths", "completer", "ratio"],
        (measure_inductive(arguments.data, name) for name in arguments.graphs if name in INDUCTIVE),
    )
    if ILPC in arguments.graphs:
        print_table(["graph", "MRR", "Hits@1", "Hits@10", "CPU minutes", "GB"], [measure_ilpc(arguments.data)])
