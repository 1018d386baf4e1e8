"""Bounds for binary models, from polynomials that almost solve V = TV.

Let V have the right value at the vertex of each solution. There its residual r = TV - V is 0, so |r| <= e phi on the
whole cube, for a number e that its coefficients give and a function phi that vanishes only at those vertices. Then

    |V(start) - the true value| <= e B,  where  B = E sum_t phi(Pi_t).

B is bounded in the same way. If U is 0 at those vertices and |phi + TU - U| <= e' phi with e' < 1, then
B <= U(start)/(1 - e'). That B is finite also proves that the samples freeze.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from flint import arb

from markov.ce.certified import basis
from markov.ce.certified.basis import Tensor
from markov.ce.certified.equation import Equation
from markov.ce.certified.products import Gates
from markov.ce.model.definition import Model
from markov.domains.balls import ends
from markov.domains.elements import each
from markov.elimination.effort import Budget

MOST_LENGTH = 6

_FIRST_DEGREE = 4
_FLOAT_ACCURACY = 1e-12
"""What one solve in floats can gain. A narrower interval takes further solves, each for the last residual."""


def applies(ce: Model) -> bool:
    """Whether the densities of `ce` are the points of a small cube."""
    return len(ce.alphabet) == 2 and not ce.shared and ce.length <= MOST_LENGTH


def certificates(
    ce: Model, gates: Gates, missing: bool, budget: Budget, wanted: Callable[[], Fraction]
) -> Iterator[list[tuple[Fraction, Fraction]]]:
    """Ever better enclosures of P(tau = inf), or of each freezing probability. `wanted` gives the width to aim at."""
    equation = Equation(ce, gates, missing, budget)
    count = len(ce.solutions)
    if not missing:
        values = np.eye(count, dtype=int)
    else:
        values = np.ones((count, 1), dtype=int)
        values[list(ce.space.levels[0])] = 0
    fit = _Fit(equation, budget, np.zeros((count, 1), dtype=int), equation.spread())
    while not fit.errors[0] < 0.9:
        if not fit.improve(0.5):
            return
    total = equation.at_start(fit.coefficients)[0] / (1 - fit.errors[0])
    fit = _Fit(equation, budget, values, None, fit.degree)
    while fit.improve(float(wanted()) / (2 * float(total))):
        found = zip(equation.at_start(fit.coefficients), fit.errors, strict=True)
        yield [ends(value + arb(0, (error * total).upper())) for value, error in found]


class _Fit:
    """Polynomials with given `values` at the solutions' vertices, a column for each, and their numbers e."""

    def __init__(
        self, equation: Equation, budget: Budget, values: Tensor, source: Tensor | None, degree: int = _FIRST_DEGREE
    ) -> None:
        self._equation, self._budget, self._source = equation, budget, source
        self._length, self._functions = len(equation.feasible), values.shape[1]
        self.degree = degree
        self.coefficients = np.zeros((3,) * self._length + (self._functions,), dtype=object)
        self.coefficients[equation.feasible] = values.astype(object)
        self._check()

    def improve(self, tolerance: float) -> bool:
        """Correct the polynomials, at a degree that promises e <= tolerance if the work allows. False if it is over."""
        if not self._affordable(self.degree, 0):
            return False
        while True:
            before = self._budget.spent
            correction = self._equation.correction(self._residual, self.degree)
            if self._is_resolved(correction, tolerance) or not self._grow(2.5 * (self._budget.spent - before)):
                break
        grown = np.pad(self.coefficients, [(0, len(correction) - len(self.coefficients))] * self._length + [(0, 0)])
        self.coefficients = np.frompyfunc(lambda old, new: (arb(new) + old).mid(), 2, 1)(grown, correction)
        before = max(map(float, self.errors))
        self._check()
        if not max(map(float, self.errors)) < before * 1e-9:  # The degree held it back, and not the floats.
            self.degree += 1 + self.degree // 5
        return True

    def _affordable(self, degree: int, solving: float) -> bool:
        return self._budget.affords(self._equation.checking_work(degree, self._functions) + solving)

    def _grow(self, solving: float) -> bool:
        for degree in self.degree + 1 + self.degree // 5, self.degree + 1 + self.degree // 10:
            if self._affordable(degree, solving):
                self.degree = degree
                return True
        return False

    def _is_resolved(self, correction: Tensor, tolerance: float) -> bool:
        """Whether the coefficients of the highest degree are negligible. This only steers."""
        sizes = np.abs(correction).reshape(-1, self._functions)
        outer = np.indices(correction.shape[:-1]).max(0).ravel() == self.degree
        rest = sizes[outer].sum(0).max()
        return bool(self.degree * rest <= tolerance or rest <= _FLOAT_ACCURACY * sizes.max())

    def _check(self) -> None:
        residual = self._equation.residual(self.coefficients, self._source)
        factors = basis.steepness(len(residual) - 1, self._length)
        factors[(slice(2),) * self._length] = 1
        factors[self._equation.feasible] = 0
        sizes = each(arb.abs_upper, np.asarray(residual, dtype=object)).reshape(-1, self._functions)
        self.errors: list[arb] = list(factors.ravel().astype(object) @ sizes)
        self._residual = residual.astype(float)
