import numpy as np
import pytest

from abduce.premises import parse_problem
from abduce.premises.data.lean.declarations import Declaration
from abduce.premises.rankers.lean.table import DeclarationTable
from abduce.premises.rankers.lean.tactics import filter_for_tactic, may_loop


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("![X]: reverse(reverse(X)) = X", False),
        ("![X]: (p(X) => list(mirror(X)) = reverse(list(X)))", False),
        ("![X]: (p(X) => p(f(X)))", False),
        ("![X]: X = reverse(reverse(X))", True),
        ("![X, Y]: (reverse(X) = Y <=> X = reverse(Y))", True),
        ("![X]: (p(X) => size(X) = size(mirror(X)))", True),
    ],
)
def test_may_loop(text, expected):
    assert may_loop(parse_problem(f"fof(a, axiom, {text}).").statements[0].formula) == expected


def test_tactic_gets_no_premise_that_it_already_has():
    tokens = ["i a", "ii f", "i b", "iio $equals"]
    table = DeclarationTable.from_declarations([Declaration("t", tokens, tags) for tags in (["simp"], ["grind"], [])])
    indices = [filter_for_tactic(caller, table, np.arange(3)).tolist() for caller in ("simp", "grind", None)]
    assert indices == [[1, 2], [0, 2], [0, 1, 2]]


@pytest.mark.parametrize(("lemma_count", "expected"), [(0, [0]), (3, [])])
def test_simp_unfolds_only_a_definition_without_simp_lemmas(lemma_count, expected):
    definition = Declaration("f", "i #0,i #0,ii f,i #0,ii g,ii g,iio $equals,ioo $forall".split(","), ["definition"])
    lemmas = [Declaration("t", [f"i {index}", "ii f", "io p"], ["simp"]) for index in range(lemma_count)]
    table = DeclarationTable.from_declarations([definition, *lemmas])
    assert filter_for_tactic("simp", table, np.arange(len(table))).tolist() == expected
