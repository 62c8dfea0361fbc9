import Lean
import Std

/-!
Runs `grind +suggestions` on theorems of Init and Std, with given suggestions and a limit on heartbeats.
Reads a `Job` from each line of `jobs.jsonl`, and writes `true` or `false` to each line of `outcomes.jsonl`.
-/

open Lean Meta Elab

structure Job where
  goal : String
  suggestions : Array String
  imported_modules : Array String
  earlier_in_file : Array String
  heartbeats : Nat
  deriving FromJson

set_library_suggestions fun _ _ => do
  let names := ((← getOptions).get `benchmark.suggestions "").splitOn "\n"
  return names.toArray.map ({ name := ·.toName, score := 1 })

/-- Remove the `@[grind]` annotation of every theorem that does not precede the goal. -/
def hideLaterTheorems (job : Job) : MetaM Unit := do
  let env ← getEnv
  let modules := Std.HashSet.ofArray job.imported_modules
  let isImported := env.header.moduleNames.map (modules.contains ·.toString)
  let earlier := Std.HashSet.ofArray (job.earlier_in_file.map (·.toName))
  let isVisible (name : Name) : Bool :=
    let name := ((declFromEqLikeName env name).map (·.1)).getD name
    (env.getModuleIdxFor? name).any (isImported[·.toNat]!) || earlier.contains name
  let hide {α} (theorems : Grind.Theorems α) : Grind.Theorems α :=
    theorems.getOrigins.foldl (init := theorems) fun kept origin =>
      if isVisible origin.key then kept else kept.erase origin
  modifyEnv (Grind.grindExt.modifyState · fun state =>
    { state with ematch := hide state.ematch, inj := hide state.inj })

def runJob (job : Job) (tactic : Syntax) : TermElabM Bool := withoutModifyingEnv do
  hideLaterTheorems job
  let suggestions := "\n".intercalate job.suggestions.toList
  let attempt := forallTelescope (← getConstInfo job.goal.toName).type fun _ target => do
    let goal := (← mkFreshExprMVar target).mvarId!
    return (← Tactic.run goal (Tactic.withoutRecover (Tactic.evalTactic tactic))).isEmpty
  withOptions (Elab.async.set · false |>.set `benchmark.suggestions suggestions) do
    let limited :=
      withTheReader Core.Context ({ · with maxHeartbeats := 1000 * job.heartbeats }) (withCurrHeartbeats attempt)
    tryCatchRuntimeEx limited fun _ => pure false

run_cmd do
  let tactic ← `(tactic| grind +suggestions -verbose)
  let output ← IO.FS.Handle.mk "outcomes.jsonl" .write
  for line in ← IO.FS.lines "jobs.jsonl" do
    let job : Job ← IO.ofExcept (Json.parse line >>= fromJson?)
    let state ← get
    let isClosed ← Command.liftTermElabM <|
      withTheReader Core.Context ({ · with maxHeartbeats := 0 }) (runJob job tactic)
    set state
    output.putStrLn (toString isClosed)
    output.flush
