import Lean

/-!
Runs Lean's built-in selectors on theorems of one module, in the environment that precedes each of them.
Reads a `Job` from standard input, and prints the suggestions by theorem and selector.
-/

open Lean Meta LibrarySuggestions

structure Job where
  compiled_file : String
  premises : Array String
  goals : Array String
  selectors : Array String
  deriving FromJson

def selectors : List (String × Selector) := [
  ("default", sineQuaNonSelector.intersperse currentFile),
  ("default for grind", sineQuaNonSelector.filterGrindAnnotated.intersperse currentFile),
  ("Sine Qua Non", sineQuaNonSelector),
  ("MePo", mepoSelector (useRarity := true)),
  ("MePo without rarity", mepoSelector (useRarity := false))]

def addUnchecked (declaration : Declaration) : MetaM Unit :=
  withOptions (debug.skipKernelTC.set · true) (addDecl declaration)

def runJob (job : Job) (constants : Array ConstantInfo) : MetaM Json := do
  let premises := Std.HashSet.ofArray job.premises
  let mut theorems : Std.HashMap String TheoremVal := {}
  -- Statements need the module's other constants. No built-in selector suggests a definition or an axiom.
  for info in constants do
    if (← getEnv).contains info.name then continue
    match info, premises.contains info.name.toString with
    | .thmInfo value, true => theorems := theorems.insert info.name.toString value
    | .defnInfo value, _ => addUnchecked (.defnDecl { value with safety := .safe })
    | _, _ => addUnchecked (.axiomDecl { info.toConstantVal with isUnsafe := false })
  let mut results := []
  for name in job.premises do
    let some value := theorems[name]? | continue
    if job.goals.contains name then
      let rankings ← job.selectors.toList.mapM fun selectorName => forallTelescope value.type fun _ target => do
        let suggestions ← (selectors.lookup selectorName).getD empty (← mkFreshExprMVar target).mvarId! {}
        return (selectorName, toJson (suggestions.map (·.name.toString)))
      results := (name, Json.mkObj rankings) :: results
    addUnchecked (.thmDecl value)
  return Json.mkObj results

unsafe def main : IO Unit := do
  let job : Job ← IO.ofExcept (Json.parse (← (← IO.getStdin).getLine) >>= fromJson?)
  let files ← ["", ".server", ".private"].filterMapM fun (suffix : String) => do
    let path := System.FilePath.mk (job.compiled_file ++ suffix)
    return if ← path.pathExists then some path else none
  let some (data, _) := (← readModuleDataParts files.toArray).back? | throw (.userError "no compiled file")
  initSearchPath (← findSysroot)
  enableInitializersExecution
  let env ← importModules (data.imports.map ({ module := ·.module })) {} (loadExts := true)
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000 }
  IO.println (← (runJob job data.constants).toIO context { env }).1.compress
