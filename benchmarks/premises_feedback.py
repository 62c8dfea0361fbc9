"""Whether a failed superposition search tells the next one which premises to use, on the tuning problems.

After a failed search on 256 premises, a second search gets 32: the best-ranked ones, those that were first combined
with the goal, or those that the most goal-derived active clauses come from.
"""

from collections import Counter

from harness import create_parser, print_table
from premises_tuning import load_tuning_problems

from abduce.premises.provers.saturation.prover import Search, Strategy, acquire_state
from abduce.premises.provers.saturation.state import REFUTED

SECONDS, FIRST_SIZE, SECOND_SIZE = 0.03, 256, 32


def list_used_premises(search, premise_count):
    """Yield the premises of the first 300 active clauses that derive from the goal."""
    active = search.state["active_clauses"][: search.state["active_count"]]
    for clause in active[search.state["goal_fractions"][active] > 0][:300].tolist():
        yield from (index for index in search.find_origins(search.list_ancestors([clause])) if index < premise_count)


if __name__ == "__main__":
    counts = Counter()
    with acquire_state() as states:
        for problem in load_tuning_problems(create_parser(__doc__).parse_args().data).values():
            statements = problem.get_slice(FIRST_SIZE)
            if len(problem.premises) < FIRST_SIZE or not all(entry.formula.is_first_order for entry in statements):
                continue
            if (search := Search(states, statements, Strategy())).run(SECONDS) == REFUTED:
                continue
            uses = Counter(list_used_premises(search, FIRST_SIZE))
            orders = {"Ranking": [], "First use": list(uses), "Most used": [index for index, _ in uses.most_common()]}
            counts["Failed at first"] += 1
            for name, order in orders.items():
                indices = sorted(list(dict.fromkeys([*order, *range(FIRST_SIZE)]))[:SECOND_SIZE])
                second = [*(problem.premises[index] for index in indices), *problem.goals]
                counts[name] += Search(states, second, Strategy(lookahead=1)).run(SECONDS) == REFUTED
    print_table(list(counts), [counts.values()])
