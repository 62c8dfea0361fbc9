module

public meta import Abduce.Selector
public meta import Lean.Elab.Tactic.Simp
public meta import Lean.Meta.Tactic.TryThis

/-! # The tactic `abduce` -/

public meta section

open Lean Meta Elab Tactic

register_option abduce.premiseCount : Nat := {
  defValue := 8
  descr := "the number of premises that the tactic `abduce` prints"
}

register_option abduce.attemptHeartbeats : Nat := {
  defValue := 10000
  descr := "the value of `maxHeartbeats` for each call of `grind` or `simp` that the tactic `abduce` tries"
}

namespace Abduce

private def parseTactic (source : String) : CoreM Syntax := do
  ofExcept (Parser.runParserCategory (← getEnv) `tactic source)

/-- Return the source text of `tactic [arguments, names]`, with each name as short as the open namespaces allow. -/
private def formatCall (tactic : String) (names : Array Name) (arguments : List String := []) : MetaM String := do
  let arguments := arguments ++ (← names.toList.mapM fun name => do
    return toString (← PrettyPrinter.ppTerm (mkIdent (← unresolveNameGlobalAvoidingLocals name))))
  return if arguments.isEmpty then tactic else s!"{tactic} [{", ".intercalate arguments}]"

/-- Run `action` on the main goal, and return its result if that closes the goal. The state is restored afterwards. -/
private def runAttempt (action : TacticM α) : TacticM (Option α) := do
  let (state, heartbeats, goal) := (← saveState, ← IO.getNumHeartbeats, ← getMainGoal)
  let maxHeartbeats := 1000 * abduce.attemptHeartbeats.get (← getOptions)
  let attempt : TacticM (Option α) := withTheReader Core.Context ({ · with maxHeartbeats }) <| withCurrHeartbeats do
    Core.resetMessageLog
    let result ← Term.withoutErrToSorry (withoutRecover action)
    let isClosed := (← getUnsolvedGoals).isEmpty && (← goal.isAssigned) && !(← MonadLog.hasErrors)
    return if isClosed then some result else none
  try
    tryCatchRuntimeEx attempt fun _ => pure none
  finally
    state.restore (restoreInfo := true)
    IO.setNumHeartbeats heartbeats

private def closesGoal (source : String) : TacticM Bool :=
  return (← runAttempt do evalTactic (← parseTactic source)).isSome

/-- Return a call of `grind` that closes the goal with a minimal subset of `names`. -/
private def searchGrind (names : Array Name) : TacticM (Option String) := do
  let goal ← getMainGoal
  -- `+lax` ignores a premise for which `grind` finds no pattern.
  let searchCall (names : Array Name) := formatCall "grind +lax -verbose" names
  let some used ← runAttempt do
      evalTactic (← parseTactic (← searchCall names))
      resolveDependencies (← IO.mkRef {}) (← instantiateMVars (.mvar goal)).getUsedConstants
    | return none
  let mut needed := names.filter used.contains
  unless ← closesGoal (← searchCall needed) do needed := names
  for name in needed.reverse do
    if ← closesGoal (← searchCall (needed.erase name)) then needed := needed.erase name
  formatCall "grind" needed

/-- Return the `simp only` call that is equivalent to `simp [*, names]`, if that closes the goal. -/
private def searchSimp (names : Array Name) : TacticM (Option String) := runAttempt do
  let call ← parseTactic (← formatCall "simp" names ["*"])
  let { ctx, simprocs, .. } ← mkSimpContext call (eraseLocal := false)
  let lemmas := (← withMainContext (simpLocation ctx simprocs none (.targets #[] true))).usedTheorems
  return (← PrettyPrinter.ppTactic ⟨← mkSimpOnly call lemmas⟩).pretty (width := 100000)

private def formatPremises (premises : Array Premise) : MetaM MessageData := do
  let entries ← premises.toList.mapM fun { name, score, evidence } => do
    let lines := evidence.toList.map (m!"\n    {·}")
    return m!"\n  {.ofConstName name} (score {(toString score).take 4}){.joinSep lines ""}"
  return if premises.isEmpty then "abduce found no premise." else m!"The best premises:{.joinSep entries ""}"

/--
Print the premises that a proof of the goal most likely uses, each with its evidence. Then close the goal with a short
call of `grind` or `simp only`, and offer that call as a replacement, which does not need abduce.
-/
elab token:"abduce" : tactic => focus <| withMainContext do
  let printedCount := abduce.premiseCount.get (← getOptions)
  let goal ← getMainGoal
  let premises ← rankPremises goal { maxSuggestions := max 8 printedCount } printedCount
  logInfo (← formatPremises (premises.take printedCount))
  let rankFor (caller : String) : MetaM (Array Name) := return (← rankPremises goal { caller }).map (·.name)
  let (best, forGrind, forSimp) := (premises.map (·.name), ← rankFor "grind", ← rankFor "simp")
  let searches := [
    searchGrind forGrind, searchSimp forSimp, searchGrind (forGrind.take 6), searchSimp (best.take 8),
    searchSimp (best.take 2), searchGrind (forGrind.take 2), searchSimp #[]]
  for search in searches do
    let some source ← search | continue
    -- The goal is closed by the printed text itself, so the kernel checks the proof that pasting it gives.
    if ← closesGoal source then
      evalTactic (← parseTactic source)
      return ← TryThis.addSuggestion token source
  throwError "abduce: neither `grind` nor `simp` closes the goal with these premises"

end Abduce
