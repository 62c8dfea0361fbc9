import gzip
import shutil

import pytest
from selenium.webdriver import Keys

from abduce.premises import parse_problem
from tests.server.test_routes import CHAIN, HARD_PROBLEM


def prove(page, problem):
    page.open_view("premises", problem=problem, time_limit=600)


def test_from_a_file_to_the_reduced_problem(page, tmp_path):
    problem = "% Théorème de l'été, écrit à côté\nfof(unused, axiom, r).\n" + CHAIN.replace(". ", ".\n")
    (path := tmp_path / "chain.p.gz").write_bytes(gzip.compress(problem.encode("utf-16")))
    page.open_view("premises", problem="fof(a, axiom, p).", task="rank", time_limit=600)
    page.upload(path)
    assert page.get_problem() == problem
    assert page.get_texts(".cm-lineNumbers .cm-gutterElement")[-5:] == ["1", "2", "3", "4", "5"]
    page.find(".cm-content").send_keys(Keys.CONTROL, Keys.ENTER)
    page.wait_until_idle()
    assert page.get_texts(".outcome h2, .outcome .badge") == ["Proved", "Theorem"]
    names = page.get_texts(".premise button")
    assert (sorted(names[:2]), names[2:], page.get_problem()) == (["a", "b"], ["unused"], problem)
    reduced = page.download("Download reduced problem")
    assert reduced.name == "chain-reduced.p"
    assert sorted(statement.name for statement in parse_problem(reduced.read_text()).statements) == ["a", "b", "c"]
    page.assert_accessible()

    page.click("a", ".premise button")
    page.click("Prove without it")
    assert (page.get_texts(".outcome h2"), page.get_value("[name=avoid]")) == (["No answer"], "a")


@pytest.mark.skipif(not shutil.which("eprover"), reason="needs E")
def test_the_derivation_is_shown_and_downloaded(page):
    prove(page, CHAIN)
    page.click("Show derivation")
    assert "$false" in page.get_texts(".derivation")[0]
    assert "inference(" in page.download("Download derivation").read_text()


@pytest.mark.parametrize("separator", ["\n", " "], ids=["separate lines", "one line"])
def test_only_the_needed_premises_of_one_name_are_marked(page, separator):
    formulas = ["fof(a, axiom, p).", "fof(a, axiom, r).", "fof(a, axiom, p => q).", "fof(c, conjecture, q)."]
    prove(page, separator.join(formulas))
    assert sorted(page.get_texts(".premise.used code")) == ["(p => q)", "p"]
    assert page.get_texts(".premise:not(.used) code") == ["r"]
    page.click("a", ".premise:not(.used) button")
    assert page.get_texts(".diagram text") == ["r"]


def test_a_list_is_one_tab_stop_and_one_premise_is_singular(page):
    prove(page, "".join(f"fof(a{index}, axiom, p{index}).\n" for index in range(30)) + "fof(c, conjecture, p7).")
    assert page.get_texts(".search-summary")[0].startswith("1 premise used")
    assert len(names := page.get_texts(".premise button")) == 30
    page.find("button", "Download top").send_keys(Keys.TAB)
    assert page.is_focused(".premise.used")
    page.press(Keys.END)
    page.press(Keys.UP)
    page.press(Keys.ENTER)
    assert page.get_texts(".formula h2") == [f"Premise {names[-2]}"]
    page.press(Keys.TAB)
    assert page.is_focused(".formula")
    page.press(Keys.SHIFT, Keys.TAB)
    assert page.is_focused("[aria-selected=true]")


def test_answers_countermodels_and_other_dialects(page):
    prove(page, "fof(a, axiom, parent(ann, bob)). fof(q, question, ?[X]: parent(X, bob)).")
    assert page.get_texts(".outcome h3, .answers li") == ["1 answer", "ann"]
    prove(page, "fof('<b>a</b>', axiom, p(a)). fof(c, conjecture, p(b)).")
    assert page.get_texts(".outcome h2, .outcome h3") == ["Disproved", "Countermodel"]
    assert {"true", "false"} <= set(page.get_texts(".model td"))
    assert (page.get_texts(".premise button"), page.get_texts("main b")) == (["<b>a</b>"], [])
    assert "fi_domain" in page.download("Download model").read_text()
    prove(page, "(declare-const n Int) (assert (! (> n 2) :named large)) (assert (< n 9)) (assert (< n 1))")
    assert page.get_texts(".outcome h2") == ["Contradictory"]
    assert sorted(page.get_texts(".premise.used code")) == ["(< n 1)", "(> n 2)"]
    assert page.download("Download reduced problem").name == "problem-reduced.smt2"


def test_a_cancelled_proof_frees_the_servers_only_prover(page):
    page.open_view("premises", problem=CHAIN, task="rank", time_limit=3600)
    page.fill(".cm-content", HARD_PROBLEM)
    page.click("Prove", "form button", wait=False)
    page.wait_until(lambda: len(page.get_texts(".premise")) > 2)
    page.click("Cancel")
    assert page.get_texts(".notice") == ["The search was cancelled."]
    page.fill(".cm-content", CHAIN)
    page.click("Prove", "form button")
    assert page.get_texts(".outcome h2") == ["Proved"]


def test_a_syntax_error_leads_to_its_line(page):
    prove(page, "fof(a, axiom, p).\nfof(b, axiom, p &).\nfof(c, conjecture, p).")
    assert "line 2" in page.get_texts(".error p")[0]
    page.click("Go to line 2")
    assert page.get_texts(".cm-activeLine") == ["fof(b, axiom, p &)."]
