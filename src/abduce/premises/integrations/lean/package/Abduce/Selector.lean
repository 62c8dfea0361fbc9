module

public meta import Abduce.Client

/-! # The library suggestion engine -/

public meta section

open Lean Meta LibrarySuggestions

namespace Abduce

structure Premise where
  name : Name
  score : Float
  evidence : Array String

/-- The JSON of the current file's declarations by id, or `none` for one that is not a premise. -/
private initialize encodedDeclarations : IO.Ref (Std.HashMap UInt64 (Option Json)) ← IO.mkRef {}

/-- Return the premises that precede the goal in its file. An id changes when its declaration is edited. -/
private def encodeCurrentFile (signatures : SignatureCache) : MetaM (Array (UInt64 × Json)) := do
  let env ← getEnv
  let (simpTheorems, grindTheorems) := (← getSimpTheorems, (Grind.grindExt.getState env).ematch)
  (← env.getLocalConstantInfos (skipTheoremSubDecls := true)).filterMapM fun info => do
    unless info.kind matches .thm | .defn do return none
    let value := if info.kind == .defn then info.toConstantInfo.value? else none
    let attributes := (simpTheorems.isLemma (.decl info.name), grindTheorems.contains (.decl info.name))
    let id := hash (info.name, info.toConstantVal.type, value, attributes)
    if let some declaration := (← encodedDeclarations.get)[id]? then return declaration.map (id, ·)
    let declaration ← if ← isPremise info.name then some <$> encodeDeclaration signatures info.name else pure none
    encodedDeclarations.modify (·.insert id declaration)
    return declaration.map (id, ·)

/-- Return the closed proposition that the hypotheses of `goal` imply its target. -/
private def getGoalStatement (goal : MVarId) : MetaM Expr := goal.withContext do
  let context ← instantiateLCtxMVars (← getLCtx)
  let variables := context.getFVars.filter fun fvar => !(context.getFVar! fvar).isImplementationDetail
  return context.mkForall variables (← instantiateMVars (← goal.getType)) (usedLetOnly := true)

/-- Whether `caller` accepts the premise `name`. One invalid argument would make `simp` fail. -/
private def isUsable (caller : Option String) (name : Name) : MetaM Bool := do
  unless ← isPremise name do return false
  unless wasOriginallyTheorem (← getEnv) name do return !(← isProp (← getConstVal name).type)
  unless caller == some "simp" || caller == some "simp_all" do return true
  return (← withoutModifyingEnv <| observing? (mkSimpTheoremFromConst name)).isSome

/-- Run `action` without counting its heartbeats, which depend on how long it waits for abduce. -/
private def withoutHeartbeats (action : MetaM α) : MetaM α := do
  let heartbeats ← IO.getNumHeartbeats
  try withTheReader Core.Context ({ · with maxHeartbeats := 0 }) action finally IO.setNumHeartbeats heartbeats

/-- Return the best premises for `goal` that are in scope. The first `evidenceCount` have their evidence. -/
def rankPremises (goal : MVarId) (config : LibrarySuggestions.Config) (evidenceCount : Nat := 0) :
    MetaM (Array Premise) := withoutHeartbeats do
  let signatures ← IO.mkRef {}
  let declarations ← encodeCurrentFile signatures
  let formula ← encodeFormula signatures (← getGoalStatement goal)
  let mut premises := #[]
  -- The second request, for all that abduce ranked, is needed only if the filters reject many.
  for count in [config.maxSuggestions + 16, 100000] do
    let response ← sendRequest declarations <| Json.mkObj [
      ("goal", formula), ("current_file", toJson (declarations.map (·.1))), ("caller", toJson config.caller),
      ("count", toJson count), ("evidence_count", toJson evidenceCount)]
    let .ok (entries : Array (String × Float × Array String)) := response.getObjValAs? _ "premises"
      | throwError "abduce: the response has no premises: {response.compress.take 80}"
    premises := #[]
    for (name, score, evidence) in entries do
      let name := name.toName
      if premises.size == config.maxSuggestions then break
      if ← isUsable config.caller name <&&> config.filter name then
        premises := premises.push { name, score, evidence }
    if premises.size == config.maxSuggestions || entries.size < count then break
  return premises

def selector : Selector := fun goal config =>
  return (← rankPremises goal config).map fun premise => { name := premise.name, score := premise.score }

end Abduce
