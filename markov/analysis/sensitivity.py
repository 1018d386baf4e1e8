"""The derivative of a stationary law in a parameter, at one point.

Let w be the law scaled to 1 at a recurrent state. Differentiating the balance w Q = 0 gives w' (-Q) = w Q', which is
the same system with another right-hand side. That side has both signs, so the work is done in rationals or in balls.
"""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from markov.domains import BALLS, RATIONALS, Array, Domain, balls
from markov.domains.functions import in_lowest_terms
from markov.elimination import solve_left
from markov.elimination.accuracy import report
from markov.elimination.storage import Matrix, Sparse, complement, dense, entries, off_diagonal, submatrix
from trees.common.balls import precision
from trees.common.containers.arrays import Indices, Objects
from trees.common.errors import AccuracyError, InputError
from trees.common.wording.sentences import say
from trees.common.wording.values import Value, is_sympy
from trees.numbers.scalars import public, to_fraction

if TYPE_CHECKING:
    import sympy

_PRECISIONS = (128, 512, 2048, 8192)


def stationary_derivative(
    P: Matrix, parameter: sympy.Symbol, point: Mapping[sympy.Symbol, sympy.Expr], root: int, exact: bool
) -> list[Value]:
    """Fractions if `exact` is set and the entries are rational at the `point`, where all states lead to `root`."""
    rows, columns, formulas = entries(off_diagonal(P))
    listed = formulas.export().tolist()
    distinct = {formula: _value_and_slope(formula, parameter, point) for formula in set(listed)}
    pairs = np.array([distinct[formula] for formula in listed], dtype=object).reshape(-1, 2)

    def in_domain(domain: Domain) -> Objects:
        values, slopes = domain.of(pairs).T
        moves = Sparse.from_entries(rows, columns, values, (P.shape[0], P.shape[0]))
        return _derivative(moves, rows, columns, slopes, root)

    if all(number.is_Rational for number in pairs.flat):
        found = in_domain(RATIONALS).tolist()
        with precision(64):
            return [to_fraction(value) if exact else _rounded(arb(value)) for value in found]
    for bits in _PRECISIONS:
        with precision(bits):
            found = in_domain(BALLS).tolist()
        if all(balls.right_to(ball, 1e-17) for ball in found):
            return list(map(_rounded, found))
    return [_rounded(ball) if balls.right_to(ball, 1e-17) else _vanishing(ball) for ball in found]


def slope(formula: Value, parameter: sympy.Symbol) -> Value:
    """The derivative of one formula, in lowest terms."""
    return public(in_lowest_terms([[formula.diff(parameter)]])) if is_sympy(formula) else Fraction(0)


def _value_and_slope(
    formula: Value, parameter: sympy.Symbol, point: Mapping[sympy.Symbol, sympy.Expr]
) -> tuple[sympy.Expr, sympy.Expr]:
    import sympy

    function = sympy.S.One * formula
    derivative = function.diff(parameter)
    value, slope = function.xreplace(point), derivative.xreplace(point)
    if not slope.is_finite:
        raise InputError(f"the entry {function} has no derivative at this point")
    # At a corner of Abs, Min, Max or Piecewise, sympy gives one side's slope, or the mean of both.
    switches = [step.args[0] for step in derivative.atoms(sympy.sign, sympy.Heaviside)]
    switches += [condition.lhs - condition.rhs for condition in function.atoms(sympy.Rel)]
    if any(switch.has(parameter) and switch.xreplace(point).equals(0) is not False for switch in switches):
        raise InputError(f"the entry {function} changes its formula at this point, so it may have no derivative there")
    return value, slope


def _derivative(moves: Sparse, rows: Indices, columns: Indices, slopes: Array, root: int) -> Objects:
    size, domain = moves.shape[0], moves.domain
    inner = complement(np.array([root]), size)
    weights, change = domain.ones(size), domain.zeros(size)
    weights[inner] = solve_left(moves, inner, dense(submatrix(moves, np.array([root]), inner))[0])
    shifted = weights[rows] * slopes
    inflow = shifted.sum_by(columns, size) + shifted.sum_by(rows, size) * -1
    change[inner] = solve_left(moves, inner, inflow[inner])
    whole = weights.sum()
    return np.asarray(((change + weights * change.sum() / whole * -1) / whole).export(), dtype=object)


def _rounded(ball: arb) -> Value:
    with precision(64):
        size = balls.to_wide([abs(ball)]).item(0)
    return -size if ball < 0 else size


def _vanishing(ball: arb) -> float:
    """No ball can show that a derivative is exactly 0."""
    if not abs(ball) < arb((1, -_PRECISIONS[-1] // 2)):
        raise AccuracyError(f"the derivative cancels in more than {_PRECISIONS[-1]:,} bits")
    report("zero", say("A derivative that is given as 0 is below 1e-1200 in size."))
    return 0.0
