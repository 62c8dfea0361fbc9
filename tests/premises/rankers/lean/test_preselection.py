import random

import numpy as np
import pytest

from abduce.premises.data.lean.declarations import Declaration
from abduce.premises.logic.packed import PackedFormulas
from abduce.premises.rankers.cascade.features import compute_goal_features, compute_screening_features
from abduce.premises.rankers.features.index import FormulaIndex
from abduce.premises.rankers.lean.library import Library, Scope
from abduce.premises.rankers.lean.modules import Module
from abduce.premises.rankers.lean.preselection import preselect
from abduce.premises.rankers.lean.table import DeclarationTable
from abduce.premises.rankers.lean.training import ModuleLibrary, sample_examples


def generate_declarations(count, seed=0):
    """Return theorems `∀ x, p (f (g x) c)`, each proved from two earlier ones."""
    generator, declarations = random.Random(seed), []
    for index in range(count):
        inner, outer, predicate = (generator.randrange(9) for _ in range(3))
        tokens = ["i #0", "i #0", f"ii g{inner}", f"i c{index}", f"iii f{outer}", f"io p{predicate}", "ioo $forall"]
        uses = [f"t{earlier}" for earlier in generator.sample(range(index), min(index, 2))]
        declarations.append(Declaration(f"t{index}", tokens, uses=uses))
    return declarations


def test_features_of_a_small_library_equal_those_of_the_formula_index():
    *premises, goal = declarations = generate_declarations(60)
    imports, current_file = map(DeclarationTable.from_declarations, (premises[:45], premises[45:]))
    library = Library(current_file, Library(DeclarationTable.from_arrays(imports.to_arrays())))
    scope = Scope(np.ones(59, bool), np.ones(59, bool), range(45, 59))
    actual = preselect(library, scope, DeclarationTable.from_declarations([goal])).query
    expected = FormulaIndex(PackedFormulas.from_formulas([entry.formula for entry in declarations])).query(
        59, np.arange(59)
    )
    actual_features, expected_features = (
        compute_screening_features(query, None) | compute_goal_features(query, None, query.rows)
        for query in (actual, expected)
    )
    for name, values in expected_features.items():
        assert actual_features[name] == pytest.approx(values, abs=1e-5), name


def test_training_example_sees_only_what_precedes_it():
    declarations = generate_declarations(90)
    tables = [DeclarationTable.from_declarations(declarations[start : start + 30]) for start in (0, 30, 60)]
    modules = [Module("A", [], tables[0]), Module("B", [], tables[1]), Module("C", ["A"], tables[2])]
    examples = sample_examples(ModuleLibrary(modules), {"C"}, 40, seed=0)
    assert sum(example.row >= 60 for example in examples) >= 20
    for example in examples:
        query, view = example.build_query()
        in_scope = [
            row for row in range(example.row) if row // 30 in (example.row // 30, 0 if example.row >= 60 else -1)
        ]
        fingerprints = example.source.table.values["fingerprint"]
        assert query.fingerprints[query.rows].tolist() == fingerprints[in_scope].tolist()
        assert example.get_labels(query.rows).tolist() == [
            f"t{row}" in declarations[example.row].uses for row in in_scope
        ]
        assert all(int(name[1:]) < example.row for name in view.database.names)
        earlier_uses = [sum(f"t{row}" in entry.uses for entry in declarations[: example.row]) for row in in_scope]
        assert (query.extra_features["library uses"][query.rows] <= earlier_uses).all()


def test_large_library_is_reduced_but_keeps_the_premises_of_similar_theorems():
    declarations = generate_declarations(4000)
    library = Library(DeclarationTable.from_declarations(declarations))
    scope = Scope(np.ones(4000, bool), np.ones(4000, bool), range(0))
    selection = preselect(
        library, scope, DeclarationTable.from_declarations([Declaration("", declarations[2000].tokens)])
    )
    names = {selection.table.get_name(row) for row in selection.query.rows}
    assert {"t2000", *declarations[2000].uses} <= names and len(names) < 1500
