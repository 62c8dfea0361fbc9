module

public meta import Abduce.Declaration

/-!
# The connection to abduce

Each Lean process, and so each open file, has one abduce process, which exits when its standard input is closed.
Requests and responses are lines of JSON. Every blocking call runs on a dedicated thread, while the elaborator polls
for its result, so that a timeout or an edit always interrupts the wait.
-/

public meta section

open Lean

register_option abduce.timeout : Nat := {
  defValue := 20
  descr := "the seconds after which an abduce process that does not respond is killed"
}

register_option abduce.loadTimeout : Nat := {
  defValue := 300
  descr := "the seconds for which a tactic waits while abduce exports and indexes the imports"
}

namespace Abduce

private def stdioConfig : IO.Process.StdioConfig := { stdin := .piped, stdout := .piped, stderr := .piped }

private structure Connection where
  process : IO.Process.Child stdioConfig
  /-- The last exchange. If its tactic was cancelled it may still be running, and the next one waits for it. -/
  exchange : Task (Except IO.Error Json)
  /-- The ids of the declarations that the process has received. -/
  declared : Std.HashSet UInt64 := {}
  hasAnswered : Bool := false

private inductive ConnectionState where
  | closed
  | connected (connection : Connection)
  /-- Until `retryTime`, in milliseconds, `message` is reported without starting another process. -/
  | failed (message : String) (retryTime : Nat)
  | locked
  deriving Inhabited

private initialize connectionState : IO.Ref ConnectionState ← IO.mkRef .closed

private def retryDelayMilliseconds := 30000

/-- Return the directory `.lake/abduce` of the project that contains the current file or the working directory. -/
private def findDataDirectory : CoreM System.FilePath := do
  let workingDirectory ← IO.currentDir
  for start in [workingDirectory / (← getFileName), workingDirectory] do
    let mut directory := start
    repeat
      if ← (directory / ".lake" / "abduce").isDir then return directory / ".lake" / "abduce"
      let some parent := directory.parent | break
      directory := parent
  return workingDirectory / ".lake" / "abduce"

private def findPython (dataDirectory : System.FilePath) : IO String := do
  if let some python ← IO.getEnv "ABDUCE_PYTHON" then return python
  try return (← IO.FS.readFile (dataDirectory / "python")).trimAscii.toString catch _ => return "python3"

/-- Return the modules whose declarations the current file could use without importing this package. -/
private def listVisibleModules (env : Environment) : Array Name := Id.run do
  let mut (visited, pending) := ((∅ : Std.HashMap Name Bool), env.header.imports.toList)
  repeat
    let entry :: rest := pending | break
    pending := rest
    let importsAll := entry.importAll || !env.header.isModule
    if entry.module.getRoot == `Abduce || visited[entry.module]?.any (· || !importsAll) then continue
    let some index := env.getModuleIdx? entry.module | continue
    visited := visited.insert entry.module importsAll
    for next in env.header.moduleData[index.toNat]!.imports do
      if importsAll || next.isExported then
        pending := { next with importAll := importsAll && next.importAll } :: pending
  return env.header.moduleNames.filter visited.contains

private def exchangeLine (process : IO.Process.Child stdioConfig) (request : Json) : IO Json := do
  let line ← try
      process.stdin.putStrLn request.compress
      process.stdin.flush
      process.stdout.getLine
    catch _ => pure ""
  if line.isEmpty then
    let lastError := ((← process.stderr.readToEnd).trimAscii.toString.splitOn "\n").getLast!
    throw <| .userError s!"the process ended{if lastError.isEmpty then "" else ": "}{lastError}"
  let .ok response := Json.parse line | throw <| .userError s!"its response is not JSON: {line.trimAscii.take 80}"
  return response

private def openConnection (python : String) (dataDirectory : System.FilePath) : CoreM Connection := do
  let searchPath ← (← searchPathRef.get).mapM fun path => return ((← IO.currentDir) / path).toString
  let request := Json.mkObj [
    ("version", protocolVersion), ("executable", (← IO.appPath).toString), ("search_path", toJson searchPath),
    ("data_directory", dataDirectory.toString),
    ("modules", toJson ((listVisibleModules (← getEnv)).map (·.toString)))]
  let arguments := #["-P", "-m", "abduce.premises.integrations.lean.server"]
  let process ← IO.Process.spawn { stdioConfig with cmd := python, args := arguments, setsid := true }
  return { process, exchange := ← IO.asTask (exchangeLine process request) .dedicated }

/-- Wait until `poll` returns a value, or for `timeout` seconds. Cancelling the tactic raises an interrupt. -/
private def waitUntil (timeout : Nat) (poll : BaseIO (Option α)) : CoreM (Option α) := do
  let start ← IO.monoMsNow
  repeat
    if let some value ← poll then return some value
    Core.checkInterrupted
    let elapsed := (← IO.monoMsNow) - start
    if elapsed > 1000 * timeout then break
    IO.sleep (if elapsed < 500 then 1 else 25)
  return none

private def awaitResponse (connection : Connection) : CoreM (Except String Json) := do
  let timeout := abduce.timeout.get (← getOptions)
  let result ← waitUntil timeout do
    return if ← IO.hasFinished connection.exchange then some connection.exchange.get else none
  return match result with
    | some response => response.mapError toString
    | none => .error s!"it did not respond within {timeout} s (`set_option abduce.timeout`)"

/-- Send `request` with those `declarations` that the process lacks. `state` always has the current connection. -/
private def exchangeRequest (state : IO.Ref ConnectionState) (connection : Connection)
    (declarations : Array (UInt64 × Json)) (request : Json) : ExceptT String CoreM Json := do
  discard <| ExceptT.mk (awaitResponse connection)
  let missing := declarations.filter (!connection.declared.contains ·.1)
  let request := request.setObjVal! "declarations" (toJson missing)
  let exchange ← IO.asTask (exchangeLine connection.process request) .dedicated
  let connection := { connection with exchange, declared := connection.declared.insertMany (missing.map (·.1)) }
  state.set (.connected connection)
  let response ← ExceptT.mk (awaitResponse connection)
  unless (response.getObjValD "premises").isNull do state.set (.connected { connection with hasAnswered := true })
  return response

private partial def sendLocked (state : IO.Ref ConnectionState) (declarations : Array (UInt64 × Json))
    (request : Json) : CoreM Json := do
  if let .failed message retryTime ← state.get then
    if (← IO.monoMsNow) < retryTime then throwError message
  let dataDirectory ← findDataDirectory
  let python ← findPython dataDirectory
  let reportFailure (cause : String) : CoreM Json := do
    let message := s!"abduce, run with `{python}`, failed: {cause}\n\
      If abduce is not installed there, run `abduce premises install-lean` in the project."
    state.set (.failed message ((← IO.monoMsNow) + retryDelayMilliseconds))
    throwError message
  let connection ← match ← state.get with
    | .connected connection => pure connection
    | _ =>
      try openConnection python dataDirectory
      catch error => return ← reportFailure (← error.toMessageData.toString)
  state.set (.connected connection)
  match ← (exchangeRequest state connection declarations request).run with
  | .ok response => return response
  | .error cause =>
    let .connected { exchange, process, .. } ← state.swap .closed | reportFailure cause
    let hasEnded ← IO.hasFinished exchange
    try process.kill; discard process.wait catch _ => pure ()
    -- A process that worked and then ended is restarted once.
    if connection.hasAnswered && hasEnded then sendLocked state declarations request else reportFailure cause

/--
Return abduce's response to `request`, which refers to `declarations` of the current file by their ids.
Theorems are elaborated in parallel, so the connection is locked during each exchange.
-/
def sendRequest (declarations : Array (UInt64 × Json)) (request : Json) : CoreM Json := do
  let loadTimeout := abduce.loadTimeout.get (← getOptions)
  let start ← IO.monoMsNow
  repeat
    let acquired ← waitUntil (loadTimeout + abduce.timeout.get (← getOptions)) do
      let state ← connectionState.swap .locked
      return if state matches .locked then none else some state
    let some acquired := acquired | break
    let state ← IO.mkRef acquired
    let response ← try sendLocked state declarations request finally connectionState.set (← state.get)
    if let .str message := response.getObjValD "error" then throwError "abduce: {message}"
    if (response.getObjValD "loading").isNull then return response
    if (← IO.monoMsNow) - start > 1000 * loadTimeout then break
  throwError "abduce is still exporting and indexing the imports after {loadTimeout} s \
    (`set_option abduce.loadTimeout`). Try again later, or run `abduce premises train-lean` first."

end Abduce
