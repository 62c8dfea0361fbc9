"""Converting a first-order formula to clauses, with inner Skolemisation and with names for large subformulas.

Interpreted symbols such as `$sum` are treated as uninterpreted. That loses proofs, but every refutation is valid.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain
from math import prod
from typing import NamedTuple

import numpy as np

from abduce.premises.logic.syntax import SYMBOL_KINDS, Formula, Kind, Node
from abduce.premises.provers.saturation.state import MAX_CLAUSE_SIZE, MAX_LITERALS, MAX_VARIABLES, NEGATIVE, POSITIVE

SIGN_COUNT = 2  # `POSITIVE` and `NEGATIVE` precede the symbols.

_MAX_DEPTH = 100  # of connectives, for which this module uses the call stack
_MAX_FORMULA_SIZE = 100_000
_NAMING_THRESHOLD = 16  # A disjunction that would multiply out to more clauses gets names for its largest operands.
_MAX_COUNT = 1 << 20

_Cells = tuple[int, ...]
_Environment = dict[int, _Cells]  # the replacement of each variable in scope


class ClauseSet(NamedTuple):
    """The clauses of one formula. In `cells`, the symbol `SIGN_COUNT + i` is the `i`th of `symbols + new_arities`."""

    symbols: tuple[Node, ...]
    new_arities: tuple[int, ...]  # of the Skolem functions and the names of subformulas
    cells: np.ndarray
    sizes: tuple[int, ...]  # the number of cells of each clause


class _Subformula(NamedTuple):
    operator: str  # "atom", "~", "&", "<=>" or "!". The other connectives are expressed by these.
    operands: Sequence["_Subformula"]
    cells: _Cells  # an atom, or the variables of a quantifier
    free_variables: frozenset[int]
    clause_counts: tuple[int, int]  # without naming, by sign
    depth: int


class _UnsupportedError(Exception):
    """The formula is too large, or is not first-order."""


@lru_cache(maxsize=1 << 15)
def clausify_formula(formula: Formula, sign: int) -> ClauseSet | None:
    """Return the clauses of `formula`, negated if `sign` is `NEGATIVE`, or None. Oversized clauses are omitted."""
    if len(formula.nodes) > _MAX_FORMULA_SIZE:
        return None
    symbols: dict[Node, int] = {}
    try:
        root = _build_subformula(formula, symbols)
    except _UnsupportedError:
        return None
    clausifier = _Clausifier(SIGN_COUNT + len(symbols))
    clauses = [*clausifier.clausify(root, sign, {}), *clausifier.definitions]
    if clausifier.variable_count > MAX_VARIABLES:
        clauses = [clause for clause in map(_renumber_variables, clauses) if min(clause, default=0) >= -MAX_VARIABLES]
    clauses = [c for c in clauses if len(c) < MAX_CLAUSE_SIZE and c.count(POSITIVE) + c.count(NEGATIVE) <= MAX_LITERALS]
    cells = np.fromiter(chain.from_iterable(clauses), np.int32)
    return ClauseSet(tuple(symbols), tuple(clausifier.new_arities), cells, tuple(map(len, clauses)))


def _renumber_variables(clause: _Cells) -> _Cells:
    numbers: dict[int, int] = {}
    return tuple(cell if cell >= 0 else numbers.setdefault(cell, ~len(numbers)) for cell in clause)


def _build_subformula(formula: Formula, symbols: dict[Node, int]) -> _Subformula:
    """Return `formula` as a tree, and number its symbols in `symbols`. Equality has one symbol for each sort."""
    variables: dict[Node, int] = {}
    stack: list = []  # the cells of a term, or a subformula
    previous = formula.nodes[0]
    for node in formula.nodes:
        kind, name, arity, _ = node
        if kind is Kind.VARIABLE:
            stack.append((variables.setdefault(node, ~len(variables)),))
            previous = node
            continue
        operands = stack[len(stack) - arity :]
        if kind in SYMBOL_KINDS or (kind is Kind.EQUALITY and arity == 2):
            if kind is Kind.EQUALITY:  # `previous` is the head of its right side.
                node = Node(kind, name, arity, previous.signature[-1:])
            cells = (symbols.setdefault(node, SIGN_COUNT + len(symbols)), *chain.from_iterable(operands))
            if len(cells) >= MAX_CLAUSE_SIZE:
                raise _UnsupportedError
            stack[len(stack) - arity :] = [_build_atom(cells) if kind in (Kind.PREDICATE, Kind.EQUALITY) else cells]
        else:
            stack[len(stack) - arity :] = [_build_connective(name, operands)]
        previous = node
    return stack[0]


def _build_atom(cells: _Cells) -> _Subformula:
    return _Subformula("atom", (), cells, frozenset([cell for cell in cells if cell < 0]), (1, 1), 0)


def _build_connective(name: str, operands: list) -> _Subformula:
    if name == "~":
        return _negate(operands[0])
    if name in ("&", "$true"):
        return _conjoin(operands)
    if name in ("|", "$false"):
        return _negate(_conjoin([_negate(operand) for operand in operands]))
    if name == "=>" and len(operands) == 2:
        return _negate(_conjoin([operands[0], _negate(operands[1])]))
    if name == "<=>" and len(operands) == 2:
        (a, not_a), (b, not_b) = (operand.clause_counts for operand in operands)
        return _combine("<=>", operands, (), not_a * b + a * not_b, a * b + not_a * not_b)
    if name in ("!", "?"):
        body = operands[-1] if name == "!" else _negate(operands[-1])
        quantified = _combine("!", [body], tuple(cells[0] for cells in operands[:-1]), *body.clause_counts)
        return quantified if name == "!" else _negate(quantified)
    raise _UnsupportedError


def _negate(operand: _Subformula) -> _Subformula:
    if operand.operator == "~":
        return operand.operands[0]
    return _Subformula("~", (operand,), (), operand.free_variables, operand.clause_counts[::-1], operand.depth)


def _conjoin(operands: Sequence[_Subformula]) -> _Subformula:
    flattened: list[_Subformula] = []
    positive_count, negative_count, depth = 0, 1, 0
    for operand in operands:
        is_conjunction = operand.operator == "&"
        flattened += operand.operands if is_conjunction else (operand,)
        positive_count += operand.clause_counts[POSITIVE]
        negative_count = min(negative_count * operand.clause_counts[NEGATIVE], _MAX_COUNT)
        depth = max(depth, operand.depth + (not is_conjunction))
    if depth > _MAX_DEPTH:
        raise _UnsupportedError
    free_variables = frozenset().union(*[operand.free_variables for operand in operands])
    return _Subformula("&", flattened, (), free_variables, (positive_count, negative_count), depth)


def _combine(
    operator: str, operands: Sequence[_Subformula], bound: _Cells, positive: int, negative: int
) -> _Subformula:
    if (depth := 1 + max(operands[0].depth, operands[-1].depth)) > _MAX_DEPTH:
        raise _UnsupportedError
    free_variables = (operands[0].free_variables | operands[-1].free_variables).difference(bound)
    counts = min(positive, _MAX_COUNT), min(negative, _MAX_COUNT)
    return _Subformula(operator, operands, bound, free_variables, counts, depth)


class _Clausifier:
    def __init__(self, first_new_symbol: int) -> None:
        self.definitions: list[_Cells] = []
        self.new_arities: list[int] = []
        self.variable_count = 0
        self._first_new_symbol = first_new_symbol
        self._names: dict[tuple[int, int], _Subformula] = {}  # by the identity of a subformula, and its sign

    def clausify(self, formula: _Subformula, sign: int, environment: _Environment) -> list[_Cells]:
        if formula.operator == "~":
            formula, sign = formula.operands[0], 1 - sign
        operator, operands, cells, free_variables, _, _ = formula
        if operator == "atom":
            if free_variables:
                cells = tuple([new for cell in cells for new in (environment[cell] if cell < 0 else (cell,))])
            return [(sign, *cells)]
        if operator == "!":
            if sign == POSITIVE:
                bound = {variable: self._create_variable() for variable in cells}
            else:
                arguments = sorted({cell for free in free_variables for cell in environment[free] if cell < 0})
                bound = {variable: self._create_application(arguments) for variable in cells}
            return self.clausify(operands[0], sign, environment | bound)
        if operator == "<=>":
            left, right = operands
            first = self._multiply_out([(left, NEGATIVE), (right, sign)], environment, True)
            return first + self._multiply_out([(left, POSITIVE), (right, 1 - sign)], environment, True)
        if sign == NEGATIVE:
            return self._multiply_out([(operand, NEGATIVE) for operand in operands], environment, False)
        return [clause for operand in operands for clause in self.clausify(operand, POSITIVE, environment)]

    def _multiply_out(
        self, disjuncts: list[tuple[_Subformula, int]], environment: _Environment, is_equivalence: bool
    ) -> list[_Cells]:
        """Return the clauses of a disjunction. An equivalence visits its operands twice, so it names a large one."""
        counts = [formula.clause_counts[sign] for formula, sign in disjuncts]
        if 0 in counts:
            return []
        if prod(counts) > _NAMING_THRESHOLD:
            product = 1
            for index in sorted(range(len(counts)), key=counts.__getitem__):
                if product * counts[index] > _NAMING_THRESHOLD and (product > 1 or is_equivalence):
                    disjuncts[index] = self._name_subformula(*disjuncts[index]), POSITIVE
                else:
                    product *= counts[index]
        clauses: list[_Cells] = [()]
        for formula, sign in disjuncts:
            factors = self.clausify(formula, sign, environment)
            clauses = [clause + factor for clause in clauses for factor in factors]
        return clauses

    def _name_subformula(self, formula: _Subformula, sign: int) -> _Subformula:
        """Return a new atom, and add the clauses by which it implies `formula` with `sign`."""
        if (id(formula), sign) not in self._names:
            name = self._names[id(formula), sign] = _build_atom(
                self._create_application(sorted(formula.free_variables))
            )
            environment = {variable: self._create_variable() for variable in name.cells[1:]}
            (literal,), clauses = self.clausify(name, NEGATIVE, environment), self.clausify(formula, sign, environment)
            self.definitions += [literal + clause for clause in clauses]
        return self._names[id(formula), sign]

    def _create_variable(self) -> _Cells:
        self.variable_count += 1
        return (-self.variable_count,)

    def _create_application(self, arguments: Sequence[int]) -> _Cells:
        """Return a new symbol applied to the variables `arguments`."""
        self.new_arities.append(len(arguments))
        return (self._first_new_symbol + len(self.new_arities) - 1, *arguments)
