"""The Lake package and the server, against Lean itself."""

import json
import re
import sys

import pytest

HEADER = "prelude\nimport Demo.Library\nimport Abduce\n"
PRINT_SUGGESTIONS = """
open Lean Elab Tactic in
elab "print_suggestions" : tactic => do
  let filter (name : Name) : MetaM Bool := pure (name != `filtered)
  let suggestions ← LibrarySuggestions.select (← getMainGoal) { maxSuggestions := 2000, filter }
  logInfo ("|".intercalate (suggestions.toList.map (privateToUserName ·.name |>.toString)))
"""
GOAL = "example (n : Nat) : Sealed (weight n) := by {}\n"


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_one_process_suggests_only_premises_in_scope(project, tmp_path):
    python = write_program(tmp_path / "python", f'echo >> "{tmp_path}/starts"; exec "{sys.executable}" "$@"')
    source = f"""{HEADER}{PRINT_SUGGESTIONS}
theorem earlier (n : Nat) : Heavy (weight (n * 2)) := heavy_weight _
private theorem earlier_private (n : Nat) : Heavy (weight (n * 3)) := heavy_weight _
theorem filtered (n : Nat) : Heavy (weight (n * 4)) := heavy_weight _
@[deprecated earlier (since := "")] theorem old (n : Nat) : Heavy (weight (n * 5)) := heavy_weight _
theorem current (n : Nat) : Heavy (weight (n * 2)) ∧ [n].reverse.length = 1 := by
  print_suggestions; exact ⟨earlier _, rfl⟩
theorem later (n : Nat) : Heavy (weight (n * 6)) := heavy_weight _
example (n : Nat) : Heavy (weight (n * 6)) := by print_suggestions; exact later _
"""
    first, second = (text.split("|") for _, text in project.check_source(source, ABDUCE_PYTHON=python))
    assert {"earlier", "earlier_private", "heavy_weight", "«sealed of heavy»", "List.reverse_nil"} <= set(first)
    # Only `import Abduce` brings `List.length_reverse` into the environment.
    hidden = {"current", "later", "filtered", "old", "private_heavy", "sibling_heavy", "List.length_reverse"}
    assert not hidden & set(first)
    assert second[0] == "later" and "current" in second
    assert (tmp_path / "starts").read_text() == "\n"


def test_printed_proofs_do_not_need_abduce(project):
    definitions = "def double (n : Nat) := n + n\nnamespace Local\ntheorem step : Heavy (double 0) := sorry\n"
    goals = [GOAL, "example : Sealed (double 0) := by {}\n", "example (f : Nat → Nat) : f (double 1) = f 2 := by {}\n"]
    source = HEADER + definitions + "".join(goal.format("abduce") for goal in goals)
    source += GOAL.format("grind +suggestions") + "example : Heavy 7 := by abduce\n"
    messages = project.check_source(source, "-j1")
    assert [text for severity, text in messages if severity == "error"] == [
        "abduce: neither `grind` nor `simp` closes the goal with these premises"
    ]
    output = "\n".join(text for _, text in messages)
    assert re.search(r"heavy_weight \(score 0\.\d\d\)\n +shares symbols with the goal .*: weight \(\d\)", output)
    calls = re.findall(r"Try this:\s+\[apply\] (.*)", output)
    assert all(re.fullmatch(r"(grind|simp only) \[[^,]+(, [^,]+){0,2}\]", call) for call in calls)
    pasted = (
        "import Demo.Library\n" + definitions + "".join(goal.format(c) for goal, c in zip(goals, calls, strict=True))
    )
    warning, error = project.check_source(pasted + GOAL.format("grind"))
    assert "sorry" in warning[1] and error[1].startswith("`grind` failed")


def test_formulas_erase_proofs_and_instances_and_keep_the_conclusion_after_a_large_context(project):
    hypotheses = " ".join(f"(h{index} : Heavy (n + n + n + {index}))" for index in range(200))
    source = f"""{HEADER}
axiom small (α : Type) [BEq α] (xs : List α) (h : xs.length > 0) : xs[0] ≠ xs[0]
axiom large (n : Nat) {hypotheses} : Unrelated
run_meta for name in [``small, ``large] do
  Lean.logInfo (← Abduce.encodeFormula (← IO.mkRef {{}}) (← Lean.getConstInfo name).type).compress
"""
    small, large = (json.loads(text) for severity, text in project.check_source(source) if severity == "information")
    element = "t List,t Nat,i #1,i 0,ttiii GetElem.getElem"
    assert ",".join(small) == (
        "t #0,i #1,t #0,to BEq,t Nat,i 0,t #0,i #1,tii List.length,tiio LT.lt,ooo $and,"
        f"{element},{element},iio $equals,oo $not,ooo $implies,iioo $forall"
    )
    assert "i $omitted" in large and large[-3:] == ["o Unrelated", "ooo $implies", "ioo $forall"]


def test_file_of_the_module_system(project):
    source = "module\nprelude\nimport Init.Data.List.Basic\nimport Abduce\nopaque P : Nat → Prop\n"
    source += "theorem base (n : Nat) : P (n + 0) := sorry\nexample : P 3 := by abduce\n"
    _, _, (_, suggestion) = project.check_source(source)
    assert re.fullmatch(r"Try this:\s+\[apply\] .*\[.*base.*\]", suggestion)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (None, "the process ended"),
        ("echo 'No module named abduce' >&2; exit 1", "the process ended: No module named abduce"),
        ("read request; echo '{}'; read request; kill -9 $$", "the process ended"),
        ("echo garbage; exec cat", "its response is not JSON: garbage"),
        ("sleep 1000", "did not respond within 1 s"),
        ("""while read request; do echo '{"loading": true}'; done""", "still exporting and indexing"),
    ],
)
def test_failure_gives_one_message(project, tmp_path, script, expected):
    python = write_program(tmp_path / "python", script) if script else str(tmp_path / "missing")
    options = "set_option abduce.loadTimeout 1\n" + "set_option abduce.timeout 1\n" * ("sleep" in str(script))
    source = HEADER + options + GOAL.format("grind +suggestions")
    [(severity, text)] = project.check_source(source, "-j1", ABDUCE_PYTHON=python)
    assert severity == "error" and text.startswith("abduce") and expected in text


def test_process_that_worked_is_restarted_after_a_crash(project, tmp_path):
    response = '{"premises": [["heavy_weight", [0.5, []]]]}'
    python = write_program(tmp_path / "python", f"read request; echo '{{}}'; read request; echo '{response}'")
    source = HEADER + "example : Heavy (weight 0) := by grind +suggestions\n" * 3
    assert project.check_source(source, ABDUCE_PYTHON=python) == []
