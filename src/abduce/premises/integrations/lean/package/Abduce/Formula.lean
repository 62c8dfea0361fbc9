module

public meta import Lean.Meta.InferType

/-!
# Lean terms as typed formulas

A formula is an array of tokens in postfix order. A token is `SORTS NAME`, where `SORTS` has a letter for each child and
one for the result: `t` for a type, `o` for a proposition and `i` for any other term. `∀ n : Nat, 0 ≤ n` becomes

    "i #0", "t Nat", "i 0", "i #0", "tiio LE.le", "ioo $forall"

Proofs, instances and implicit values are erased, and a type is reduced to its head symbol. The result is input for
ranking only, so the translation need not preserve provability.
-/

public meta section

open Lean Meta

namespace Abduce

/-- The sort of each parameter of a constant (`none` if it is erased), its result sort, and its token. -/
structure Signature where
  parameters : Array (Option Char)
  result : Char
  token : String

abbrev SignatureCache := IO.Ref (Std.HashMap Name Signature)

/-- A bound variable. `result` is its sort when it is fully applied. -/
private structure Binder where
  token : String
  result : Char

/--
The hypotheses of a formula have about this many tokens at most, and so has its conclusion. Further subterms are
omitted, because a term with shared subterms can be exponentially large.
-/
private def maxTokenCount := 1500

private structure EncoderState where
  tokens : Array String := #[]
  tokenLimit : Nat := maxTokenCount
  variableCount : Nat := 0

private abbrev EncoderM := ReaderT SignatureCache (StateRefT EncoderState MetaM)

private def maxDepth := 96
private def omittedToken := "i $omitted"

/-- Return the sort of a fully applied term of type `type`. -/
private def getResultSort (type : Expr) : Char :=
  match type.cleanupAnnotations.getForallBody.cleanupAnnotations with
  | .sort .zero => 'o'
  | .sort _ => 't'
  | _ => 'i'

private def computeSignature (name : Name) : MetaM Signature := do
  let mut type := (← getConstVal name).type
  let mut annotations := #[]
  while type.isForall do
    annotations := annotations.push (type.bindingInfo!, type.bindingDomain!.isOutParam)
    type := type.bindingBody!
  forallTelescope (← getConstVal name).type fun parameters resultType => do
    let result := getResultSort (← whnfR resultType)
    let sorts ← (parameters.zip annotations).mapM fun (parameter, info, isOutParam) => do
      let type ← inferType parameter
      if result == 't' || info.isInstImplicit || isOutParam then return none
      if getResultSort type == 't' then return some 't'
      if !info.isExplicit || (← isProp type) then return none
      return some (if type.cleanupAnnotations.isProp then 'o' else 'i')
    return { parameters := sorts, result, token := s!"{String.ofList sorts.reduceOption.toList}{result} {name}" }

private def getSignature (name : Name) : EncoderM Signature := do
  let cache ← read
  if let some signature := (← cache.get)[name]? then return signature
  let signature ← computeSignature name
  cache.modify (·.insert name signature)
  return signature

private def emitToken (token : String) : EncoderM Unit :=
  modify fun state => { state with tokens := state.tokens.push token }

private def declareVariable (type : Expr) : EncoderM Binder := do
  let index ← modifyGet fun state => (state.variableCount, { state with variableCount := state.variableCount + 1 })
  let result := getResultSort type
  let binder := { token := s!"{if result == 'o' && type.isForall then 'i' else result} #{index}", result }
  emitToken binder.token
  return binder

private def erasedBinder : Binder := { token := omittedToken, result := 'i' }

/-- Return the sort of `term`, which is `i` if its head symbol has a polymorphic result. -/
private partial def inferSort (binders : List Binder) (term : Expr) : EncoderM Char :=
  match term.cleanupAnnotations.getAppFn with
  | .const name _ => return (← getSignature name).result
  | .bvar index => return (binders.getD index erasedBinder).result
  | .forallE _ type body _ => inferSort ({ erasedBinder with result := getResultSort type } :: binders) body
  | .lam _ _ body _ | .letE _ _ _ body _ => inferSort (erasedBinder :: binders) body
  | .sort _ => return 't'
  | _ => return 'i'

private partial def encodeType (binders : List Binder) (type : Expr) : EncoderM Unit :=
  match type.cleanupAnnotations.getAppFn with
  | .const name _ => emitToken s!"t {name}"
  | .bvar index => emitToken (binders.getD index erasedBinder).token
  | .lam _ _ body _ => encodeType (erasedBinder :: binders) body
  | .forallE .. => emitToken "t $arrow"
  | _ => emitToken "t $sort"

private def repeatSort (sort : Char) (count : Nat) : String := "".pushn sort count

mutual

private partial def encodeTerm (depth : Nat) (binders : List Binder) (term : Expr) : EncoderM Unit := do
  if depth > maxDepth || (← get).tokens.size > (← get).tokenLimit then return ← emitToken omittedToken
  let depth := depth + 1
  let term := term.cleanupAnnotations
  let arguments := term.getAppArgs
  match term.getAppFn with
  | .const name _ => encodeConstant depth binders name arguments
  | .bvar index =>
    let binder := binders.getD index erasedBinder
    emitToken binder.token
    encodeApplications depth binders arguments binder.result
  | .forallE .. => encodeUniversal depth binders term
  | .lam _ type body _ =>
    if arguments.isEmpty then
      encodeTerm depth ((← declareVariable type) :: binders) body
      emitToken "iii $lambda"
    else encodeTerm depth binders term.headBeta
  | .letE _ _ value body _ => encodeTerm depth binders (mkAppN (body.instantiate1 value) arguments)
  | .mdata _ head => encodeTerm depth binders (mkAppN head arguments)
  | .proj structureName index value =>
    encodeTerm depth binders value
    emitToken s!"ii {structureName}.{index + 1}"
  | .lit (.natVal value) => emitToken (if value < 2 ^ 128 then s!"i {value}" else omittedToken)
  | .lit (.strVal value) => emitToken s!"i \"{value.take 32}\""
  | .sort _ => emitToken "t $sort"
  | _ => emitToken omittedToken

private partial def encodeApplications (depth : Nat) (binders : List Binder) (arguments : Array Expr) (result : Char) :
    EncoderM Unit := do
  for argument in arguments, index in 0...* do
    encodeTerm depth binders argument
    emitToken (if result == 'o' && index + 1 == arguments.size then "iio $apply" else "iii $apply")

private partial def encodeConstant (depth : Nat) (binders : List Binder) (name : Name) (arguments : Array Expr) :
    EncoderM Unit := do
  let encodeOperator (operands : List Expr) (token : String) : EncoderM Unit := do
    operands.forM (encodeTerm depth binders)
    emitToken token
  match name, arguments with
  | ``Eq, #[type, left, right] => encodeOperator [left, right] (if type.isProp then "ooo $iff" else "iio $equals")
  | ``Ne, #[type, left, right] => encodeOperator [mkApp3 (.const ``Eq []) type left right] "oo $not"
  | ``OfNat.ofNat, #[_, numeral, _] => encodeTerm depth binders numeral
  | ``GE.ge, #[type, order, left, right] => encodeConstant depth binders ``LE.le #[type, order, right, left]
  | ``GT.gt, #[type, order, left, right] => encodeConstant depth binders ``LT.lt #[type, order, right, left]
  | ``And, #[left, right] => encodeOperator [left, right] "ooo $and"
  | ``Or, #[left, right] => encodeOperator [left, right] "ooo $or"
  | ``Iff, #[left, right] => encodeOperator [left, right] "ooo $iff"
  | ``Not, #[operand] => encodeOperator [operand] "oo $not"
  | ``True, #[] => emitToken "o $true"
  | ``False, #[] => emitToken "o $false"
  | ``Exists, #[_, .lam _ type body _] =>
    encodeTerm depth ((← declareVariable type) :: binders) body
    emitToken "ioo $exists"
  | _, _ =>
    let signature ← getSignature name
    -- A partial application is η-expanded, so that a symbol has one arity.
    let missing ← (signature.parameters.extract arguments.size).reduceOption.mapM fun _ => declareVariable default
    for sort in signature.parameters, argument in arguments do
      if sort == some 't' then encodeType binders argument
      else if sort.isSome then encodeTerm depth binders argument
    missing.forM (emitToken ·.token)
    emitToken signature.token
    unless missing.isEmpty do emitToken s!"{repeatSort 'i' (missing.size + 2)} $lambda"
    encodeApplications depth binders (arguments.extract signature.parameters.size) 'i'

/-- Encode nested `∀` and `→` as one quantifier around one implication. An instance is a hypothesis. -/
private partial def encodeUniversal (depth : Nat) (binders : List Binder) (term : Expr) : EncoderM Unit := do
  let mut (term, binders, variableCount) := (term, binders, 0)
  let mut hypotheses := #[]
  repeat
    let .forallE _ type body info := term.cleanupAnnotations | break
    let sort ← inferSort binders type
    if sort == 'o' || info.isInstImplicit || (sort == 'i' && !body.hasLooseBVar 0) then
      hypotheses := hypotheses.push (binders, type, sort)
      binders := erasedBinder :: binders
    else
      binders := (← declareVariable type) :: binders
      variableCount := variableCount + 1
    term := body
  for (outerBinders, hypothesis, sort) in hypotheses do
    match sort, hypothesis.getForallBody.getAppFn with
    | 't', .const name _ =>
      encodeType outerBinders (if hypothesis.isForall then hypothesis else hypothesis.getArgD 0 hypothesis)
      emitToken s!"to {name}"
    | _, _ => encodeTerm depth outerBinders hypothesis
  if hypotheses.size > 1 then emitToken s!"{repeatSort 'o' (hypotheses.size + 1)} $and"
  if depth == 1 then modify fun state => { state with tokenLimit := state.tokens.size + maxTokenCount }
  encodeTerm depth binders term
  unless hypotheses.isEmpty do emitToken "ooo $implies"
  if variableCount > 0 then emitToken s!"{repeatSort 'i' variableCount}oo $forall"

end

/-- Return the tokens of the closed proposition `statement`. -/
def encodeFormula (cache : SignatureCache) (statement : Expr) : MetaM Json := do
  let ((), state) ← ((encodeTerm 0 [] statement).run cache).run {}
  return toJson state.tokens

end Abduce
