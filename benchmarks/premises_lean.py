"""abduce against Lean's built-in premise selectors, on held-out modules of Init and Std. Needs `lake` on PATH.

A goal sees its module's imports and the statements before it. Neither training nor ranking sees a held-out proof.
"""

import json
from dataclasses import replace

import numpy as np
from harness import create_parser, print_table
from premises_lean_data import hide_held_out_proofs, load_modules, train_model
from premises_lean_goals import (
    group_by_module,
    list_goals,
    list_imports,
    run_builtin_selectors,
    run_grind,
    select_open_goals,
)

from abduce.premises.rankers.lean.model import SHIPPED_MODEL, ProjectModel
from abduce.premises.rankers.lean.selector import Selector
from abduce.premises.rankers.lean.table import DeclarationTable, Tag
from abduce.premises.rankers.lean.tactics import MAX_GRIND_PREMISES

BUILTIN_SELECTORS = ["default", "Sine Qua Non", "MePo"]
MAX_SUGGESTIONS = 100  # the number that `grind +suggestions` asks for
FOR_GRIND = " for grind"
# The numbers of suggestions that `grind` gets, of which the better result counts. A run with 100 takes much longer.
GRIND_COUNTS = {
    "abduce": [MAX_GRIND_PREMISES],
    "default": [MAX_GRIND_PREMISES, MAX_SUGGESTIONS],
    "Sine Qua Non": [MAX_GRIND_PREMISES],
    "MePo": [MAX_GRIND_PREMISES],
}


def run_abduce(goals, modules, model):
    """Return the suggested names, by theorem and then by selector."""
    rankings = {goal.theorem.name: {} for goal in goals}
    for module_name, group in group_by_module(goals).items():
        imports = set(list_imports(module_name))
        selector = Selector([module for module in modules if module.name in imports], imports, model)
        statements = [replace(entry, uses=(), cited=()) for entry in group[-1].earlier]
        table = DeclarationTable.from_declarations(statements)
        for goal in group:
            selector.set_current_file(table.take(np.arange(len(goal.earlier))))
            for key, caller in (("abduce", None), ("abduce" + FOR_GRIND, "grind")):
                suggestions = selector.suggest(goal.theorem.tokens, MAX_SUGGESTIONS, caller=caller)
                rankings[goal.theorem.name][key] = [suggestion.name for suggestion in suggestions]
    return rankings


def list_theorem_names(modules, excluded_tags):
    tables = (module.table for module in modules)
    return {
        table.get_name(row) for table in tables for row in np.flatnonzero(table.values["tags"] & excluded_tags == 0)
    }


def compute_recall(goals, rankings, selector, theorems):
    """Return the mean fraction of a proof's `theorems` that are among the top 32, and the number of such proofs."""
    recalls = [
        len(used.intersection(rankings[goal.theorem.name][selector][:32])) / len(used)
        for goal in goals
        if (used := theorems.intersection(goal.theorem.uses))
    ]
    return float(np.mean(recalls)), len(recalls)


def main():
    parser = create_parser(__doc__)
    parser.add_argument("--split", choices=["test", "validation"], default="test")
    parser.add_argument("--goals", type=int, default=500, help="the number of goals that grind alone does not close")
    parser.add_argument("--shipped", action="store_true", help="use the shipped trees, which have the same training")
    parser.add_argument("--json", action="store_true", help="end with the headline figures as JSON")
    arguments = parser.parse_args()

    modules = hide_held_out_proofs(load_modules())
    model = ProjectModel.load(SHIPPED_MODEL) if arguments.shipped else train_model(modules)
    goals, open_goals = select_open_goals(list_goals(arguments.split), arguments.goals)
    rankings = run_abduce(goals, modules, model)
    for name, entry in run_builtin_selectors(goals, ["default", "default" + FOR_GRIND, *BUILTIN_SELECTORS[1:]]).items():
        rankings[name] |= entry
    not_premises = int(Tag.DEFINITION | Tag.PRIVATE)
    theorem_sets = [list_theorem_names(modules, tags) for tags in (not_premises | int(Tag.LOGICAL), not_premises)]

    is_in_init = np.array([goal.module.startswith("Init.") for goal in open_goals])
    rows = []
    for selector, counts in GRIND_COUNTS.items():
        recalls = [compute_recall(goals, rankings, selector, theorems)[0] for theorems in theorem_sets]
        entries = [rankings[goal.theorem.name] for goal in open_goals]
        for count in counts:
            suggestions = [entry.get(selector + FOR_GRIND, entry[selector])[:count] for entry in entries]
            is_closed = np.array(run_grind(open_goals, suggestions))
            rows.append([selector, *recalls, count, int(is_closed.sum()), int(is_closed[is_in_init].sum())])
    proof_count = compute_recall(goals, rankings, "abduce", theorem_sets[0])[1]
    print(f"{len(goals)} theorems of {len(group_by_module(goals))} modules; {proof_count} proofs use a premise.")
    closed_header = [f"Closed of {len(open_goals)}", f"Of {is_in_init.sum()} in Init"]
    print_table(["Selector", "Recall@32", "With logical lemmas", "Suggestions", *closed_header], rows)
    if arguments.json:
        (_, recall, _, _, closed, _), *builtin = rows
        figures = {"recall_at_32": recall, "builtin_recall_at_32": max(row[1] for row in builtin)}
        print(json.dumps(figures | {"closed": closed, "builtin_closed": max(row[4] for row in builtin)}))


if __name__ == "__main__":
    main()
