"""mu and the weights f^beta of one chain: as formulas, and then in the domain that suits them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from fractions import Fraction

from flint import arb

from markov.domains import RATIONALS, Array, Wide, into_field
from markov.domains.balls import ball, refine
from markov.domains.wide import LARGEST_LOG
from markov.ga.operators import Rates
from markov.ga.scheme import Scheme
from markov.rare.decay import Decay, product_bits
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.values import Number, is_sympy
from trees.numbers.parameters import Formula, Parameter, read_parameter
from trees.numbers.scalars import public, to_fmpq

_CONSTANT = Decay(Fraction(0), Fraction(0))


def read_pressure(scheme: Scheme, beta: Number | None) -> Parameter[Formula]:
    """The selective pressure, which may be left out if the selection needs none."""
    if beta is None and scheme.uses_beta:
        raise InputError(say("this selection needs a selective pressure: give {}", Remedy("beta", "beta")))
    pressure = read_parameter(0 if beta is None else beta, "beta", "real", least=0)
    return pressure if scheme.uses_beta else Parameter(pressure.value, pressure.given, exact=True)


@dataclass(frozen=True)
class RateFormulas:
    """mu = `scale` * `decay` and the weights (f / max f)^beta, before a domain is chosen for them.

    All are exponentials exp(-cost * beta) or multiples of one. They are rational when every such exponent is a sum of
    whole multiples of logarithms, and are otherwise worked out in ball arithmetic and rounded once. `floats` tells
    whether any input was a float.
    """

    scale: Formula
    decay: Decay
    weights: list[Decay]
    floats: bool

    @staticmethod
    def of(scheme: Scheme, scale: Formula, beta: Formula, exact: bool, decay: Decay = _CONSTANT) -> RateFormulas:
        """Those of a GA. `exact` tells whether the numbers of mu and beta were given exactly."""
        return RateFormulas(scale, decay, [Decay(gap, beta) for gap in scheme.gaps], not (exact and scheme.exact))

    @property
    def symbolic(self) -> bool:
        """Whether mu holds a symbol."""
        return is_sympy(self.scale) and bool(self.scale.free_symbols)

    @property
    def rational(self) -> bool:
        """Whether mu and every weight are rational, and were given exactly."""
        decays = self.decay, *self.weights
        return not self.floats and isinstance(self.scale, Fraction) and all(d.powers is not None for d in decays)

    @property
    def weight_bits(self) -> int:
        """About how long the common denominator of rational weights is."""
        deepest: dict[int, int] = {}
        for weight in self.weights:
            for base, power in weight.powers or ():
                deepest[base] = max(deepest.get(base, 0), -power)
        return product_bits(deepest.items())

    def row_bits(self, scheme: Scheme) -> int:
        """About how long the common denominator of one row of each stage is, for all stages together."""
        mu_bits = self.decay.bits + (self.scale.denominator.bit_length() if isinstance(self.scale, Fraction) else 0)
        own = sum(part.bits(scheme.size) for part in scheme.parts)
        return scheme.size * (scheme.length * mu_bits + self.weight_bits + own)

    @property
    def degree(self) -> Fraction | float:
        """How hard the irrational weights are as formulas: their degree in a common base, if they have one."""
        exponents = [(weight.cost, weight.beta) for weight in self.weights if weight.powers is None]
        products = [a * b for a, b in exponents if isinstance(a, Fraction) and isinstance(b, Fraction)]
        if len(products) < len(exponents):
            return len(set(exponents)) ** 3 * max(1.0, *(float(weight.exponent()) for weight in self.weights))
        return max(products, default=0) * math.lcm(*(value.denominator for value in products))

    def rates(self, exact: bool) -> Rates:
        """In wide floats, or with `exact` in rationals or rational functions."""
        numbers = self._exact() if exact else self._wide()
        return Rates(numbers[:1], numbers[1:2], numbers[2:])

    def _exact(self) -> Array:
        if self.rational and isinstance(self.scale, Fraction):
            mu = to_fmpq(self.scale) * self.decay.rational()
            return RATIONALS.of([mu, 1 - mu, *(weight.rational() for weight in self.weights)])
        formula = public(self.scale) * self.decay.formula()
        return into_field([formula, 1 - formula, *(weight.formula() for weight in self.weights)])

    def _wide(self) -> Wide:
        if any(decay.exponent() > LARGEST_LOG for decay in (self.decay, *self.weights)):
            raise TooLargeError(f"beta is too large: mu and the ratios of f^beta must be above exp(-{LARGEST_LOG:g})")

        def mu() -> arb:
            return ball(self.scale) * self.decay.ball()

        weights = [refine(weight.ball, "f^beta") for weight in self.weights]
        return Wide.from_balls([refine(mu, "mu"), refine(lambda: 1 - mu(), "1 - mu"), *weights])
