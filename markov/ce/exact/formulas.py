"""The exact laws up to a small time under irrational rates, as sympy expressions.

Without restrictions or a margin, every density and every mass is a polynomial in the rates. Each rate is written as
a + b g with rational a and b, the polynomials in the *generators* g are formed exactly, and the values of the g go in
last.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from markov.ce.model.definition import Model, most_outcomes
from markov.ce.model.rings import OBJECTS
from markov.ce.model.schedules import MOST_ROOT
from markov.ce.model.step import sampling_law
from markov.ce.results import DensityLaw, HittingCdf, MeanDensity
from markov.domains import EXPRESSIONS, RATIONALS, Array
from trees.common.containers.arrays import Objects, objects
from trees.common.wording.sentences import say
from trees.common.wording.values import Value, is_sympy
from trees.numbers.scalars import public, to_fmpq, to_fraction

MOST_TERMS = 5_000
"""How many terms the formulas of one result may have."""
MOST_DEGREE = 100
"""The terms of a higher degree can cancel in more digits than sympy's `float` allows for."""
MOST_PRODUCTS = 5 * 10**7
"""How many terms may be formed on the way."""

_NOTES = (EXPRESSIONS.trust,)


class Formulas:
    """The laws of `ce` after one update at each of the `rates`."""

    def __init__(self, ce: Model, rates: Sequence[Value]) -> None:
        self._ce = ce
        self._parts = [_split(sympy.S.One * rate) for rate in rates]
        self._generators = list(dict.fromkeys(g for _, _, g in self._parts if g != 1))
        self._ring = fmpq_mpoly_ctx.get(("g", len(self._generators)))

    def is_practical(self, each_density: bool) -> bool:
        """Whether the formulas exist and are short, if a result holds one for `each_density` or only a few."""
        ce, steps = self._ce, len(self._parts)
        roots = (power.exp for g in self._generators for power in g.atoms(sympy.Pow) if power.exp.is_Rational)
        if ce.margin or not ce.unrestricted or any(root.q > MOST_ROOT for root in roots):
            return False
        degrees: dict[sympy.Expr, int] = defaultdict(int)
        for time, (_, _, generator) in enumerate(self._parts):
            degrees[generator] += ce.samples * ce.length * (steps - time)
        if sum(degrees[g] for g in self._generators) > MOST_DEGREE:
            return False
        terms, densities = math.prod(degrees[g] + 1 for g in self._generators), most_outcomes(ce) ** steps
        formed = densities * terms * ce.samples * len(ce.solutions)
        return terms * (densities if each_density else 1) <= MOST_TERMS and formed <= MOST_PRODUCTS

    def hitting_cdf(self) -> HittingCdf:
        """P(tau <= t) for each t."""
        others = [s for level in self._ce.space.levels[1:] for s in level]

        def missed(density: Objects) -> fmpq_mpoly:
            other: fmpq_mpoly = OBJECTS.operand(self._draws(density))[others].sum()
            return other**self._ce.samples

        hits = [1 - sum(mass * missed(density) for density, mass in law) for law in self._laws(missing=True)]
        return HittingCdf(self._values(objects(hits)), RATIONALS.zeros(len(hits)), _NOTES)

    def density_law(self) -> DensityLaw:
        """The law of the last density."""
        law = self._laws(missing=False)[-1]
        rows = [tuple(map(self._value, row)) for density, _ in law for row in density]
        numbers, masses = np.arange(len(rows)).reshape(len(law), -1), self._values(objects([mass for _, mass in law]))
        return DensityLaw.of(rows, numbers, masses, masses.domain.zeros(1), len(self._parts), _NOTES)

    def mean_density(self) -> MeanDensity:
        """Its mean."""
        mean = np.sum([density * objects([mass]) for density, mass in self._laws(missing=False)[-1]], axis=0)
        title = say("Mean of $Pi_{}$", len(self._parts))
        return MeanDensity(self._ce.alphabet, self._values(mean), RATIONALS.zeros(1), title, _NOTES)

    def _laws(self, missing: bool) -> list[list[tuple[Objects, fmpq_mpoly]]]:
        """For each time, a density and its mass for each sequence of elites."""
        step, one = self._ce.step_law(missing), self._ring.constant(1)
        constants = np.frompyfunc(lambda value: one * to_fmpq(value), 1, 1)
        outcomes = constants(np.array(step.outcomes, dtype=object))
        variables = {**dict(zip(self._generators, self._ring.gens(), strict=True)), 1: one}
        laws = [[(constants(np.array(self._ce.start, dtype=object)), one)]]
        for a, b, generator in self._parts:
            rate = objects([a + b * variables[generator]])
            laws.append(
                [
                    (density + (w - density) * rate, mass * chance)
                    for density, mass in laws[-1]
                    for w, chance in zip(outcomes, step.probabilities(self._draws(density)).export(), strict=True)
                    if chance != 0
                ]
            )
        return laws

    def _draws(self, density: Objects) -> Array:
        return sampling_law(self._ce.space, OBJECTS.wrap(density))[0]

    def _values(self, polynomials: Objects) -> Array:
        values = np.frompyfunc(self._value, 1, 1)(polynomials)
        return (EXPRESSIONS if any(map(is_sympy, values.flat)) else RATIONALS).of(values)

    def _value(self, polynomial: fmpq_mpoly) -> Value:
        terms = (
            sympy.Mul(to_fraction(factor), *(g ** int(k) for g, k in zip(self._generators, powers, strict=True)))
            for powers, factor in polynomial.terms()
        )
        return public(sympy.Add(*terms))


def _split(rate: sympy.Expr) -> tuple[fmpq, fmpq, sympy.Expr]:
    """a, b and g."""
    a, rest = rate.as_coeff_Add()
    b, generator = rest.as_coeff_Mul()
    return to_fmpq(to_fraction(a)), to_fmpq(to_fraction(b)), generator
