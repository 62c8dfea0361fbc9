import pytest

from abduce.core.errors import InputError
from abduce.premises import parse_problem
from abduce.premises.data.lean.declarations import Declaration, check_protocol_version, is_logical, parse_formula
from abduce.premises.data.lean.workspace import list_import_closure, split_name


def test_tokens_give_the_formula_of_the_tptp_reader():
    formula = parse_formula("i #0,i #0,ii f,io p,i #0,i c,iio $equals,oo $not,ooo $implies,ioo $forall".split(","))
    expected = parse_problem("fof(a, axiom, ![X]: (p(f(X)) => X != c)).").statements[0].formula
    assert [node[:3] for node in formula.nodes] == [node[:3] for node in expected.nodes]
    assert not is_logical(formula) and is_logical(parse_formula(["o #0", "o #0", "ooo $forall"]))


@pytest.mark.parametrize("tokens", [[], ["ii f"], ["i a", "i b"], ["x a"], ["i"]])
def test_malformed_formula_is_refused(tokens):
    with pytest.raises(InputError, match="exported formula"):
        parse_formula(tokens)


def test_other_protocol_version_is_refused():
    with pytest.raises(InputError, match="install-lean"):
        check_protocol_version(0)


def test_constant_of_the_statement_is_cited_only_if_the_proof_names_it_too():
    record = {"name": "t", "tags": [], "formula": ["i c", "ii f", "io p"]}
    assert Declaration.from_json(record, {"p": 1, "f": 2, "lemma": 1}).cited == ["f", "lemma"]


def test_import_closure_is_ordered_and_omits_what_only_the_package_imports():
    imports = {"A": [], "B": ["A", "Abduce"], "C": ["B", "A"], "Abduce": ["Std"], "Std": ["A"]}
    assert list_import_closure(["C", "B"], imports.__getitem__) == ["A", "B", "C"]
    assert split_name("A.«b.c».D") == ["A", "b.c", "D"]
