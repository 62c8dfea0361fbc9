module

public meta import Abduce.Declaration
public meta import Lean.Elab.Command

/-! # Exporting the premises of imported modules, with the dependencies of their proofs -/

public meta section

open Lean Meta Elab

namespace Abduce

/-- Return the source position of `name`. A generated theorem, like `C.injEq`, has that of its parent declaration. -/
private partial def getSourcePosition (name : Name) : CoreM Position := do
  if let some ranges ← findDeclarationRanges? name then return ranges.selectionRange.pos
  if name.isAnonymous then return ⟨0, 0⟩
  getSourcePosition name.getPrefix

/-- Return the premises that the imported module `moduleName` declares, in source order. -/
def listModulePremises (moduleName : Name) : CoreM (Array Name) := do
  let env ← getEnv
  let some index := env.getModuleIdx? moduleName | throwError "the module {moduleName} is not imported"
  if LibrarySuggestions.isDeniedModule env moduleName then return #[]
  let names ← env.header.moduleData[index.toNat]!.constNames.filterM isPremise
  let positioned ← names.mapM fun name => return (← getSourcePosition name, name)
  let sorted := positioned.qsort fun (left, leftName) (right, rightName) =>
    left.lt right || (left == right && leftName.lt rightName)
  return sorted.map (·.2)

private def exportModule (signatures : SignatureCache) (dependencies : DependencyCache) (moduleName : Name) :
    MetaM Json := do
  let declarations ← (← listModulePremises moduleName).filterMapM fun name => do
    let constants := match ← getConstInfo name with
      | .thmInfo info => info.value.getUsedConstants
      | _ => #[]
    let uses := (← resolveDependencies dependencies constants).map (·.toString)
    -- In a module that was not rebuilt after its imports, a statement may name a constant that no longer exists.
    return (← observing? (encodeDeclaration signatures name)).map (·.setObjVal! "uses" (toJson uses))
  return Json.mkObj [("version", protocolVersion), ("declarations", .arr declarations)]

/-- `#abduce_export "FILE" A B` writes one line of JSON for each of the imported modules `A` and `B`. -/
elab "#abduce_export " path:str modules:ident* : command => Command.liftTermElabM do
  let output ← IO.FS.Handle.mk path.getString .write
  let (signatures, dependencies) := (← IO.mkRef {}, ← IO.mkRef {})
  withTheReader Core.Context ({ · with maxHeartbeats := 0 }) do
    for moduleName in modules do
      output.putStrLn (← exportModule signatures dependencies moduleName.getId).compress
  output.flush

end Abduce
