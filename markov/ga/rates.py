"""The few numbers that a GA's matrix is built from: mu, 1 - mu, and each genotype's weight (f / max f)^beta.

All are exponentials exp(-cost * beta) or multiples of one. They are rational when every such exponent is a sum of
whole multiples of logarithms, and are otherwise worked out in ball arithmetic and rounded once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from markov.domains import RATIONALS, Array, Wide
from markov.domains.balls import ball, refine
from markov.domains.wide import LARGEST_LOG
from markov.rare.decay import Decay
from trees.common.errors import InputError, TooLargeError
from trees.common.floats import Rounding
from trees.common.numbers import as_cost, as_number, public, to_fmpq
from trees.common.text import is_sympy, quote
from trees.logsum import Exact

CONSTANT = Decay(Fraction(0), Fraction(0))
"""The decay of a mu that is given outright."""


@dataclass(frozen=True)
class Rates:
    """mu = `scale` * `decay`, and a weight for each genotype. `floats` tells whether any input was a float."""

    scale: Any
    decay: Decay
    weights: Sequence[Decay]
    floats: bool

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
    def mutation_bits(self) -> int:
        """About how long a rational mu is."""
        return self.decay.bits + (self.scale.denominator.bit_length() if isinstance(self.scale, Fraction) else 0)

    @property
    def weight_bits(self) -> int:
        """About how long the common denominator of rational weights is."""
        deepest: dict[int, int] = {}
        for weight in self.weights:
            for base, power in weight.powers or ():
                deepest[base] = max(deepest.get(base, 0), -power)
        return sum(power * round(1024 * math.log2(base)) for base, power in deepest.items()) // 1024

    @property
    def degree(self) -> float:
        """How hard the irrational weights are as formulas: their degree in a common base, if they have one."""
        exponents: list[Any] = [(w.cost, w.beta) for w in self.weights if w.powers is None]
        if not all(isinstance(cost, Fraction) and isinstance(beta, Fraction) for cost, beta in exponents):
            return len(set(exponents)) ** 3 * max(1.0, *(float(weight.exponent()) for weight in self.weights))
        products = [cost * beta for cost, beta in exponents]
        return max(products, default=0) * math.lcm(*(value.denominator for value in products))

    def numbers(self, exact: bool) -> Array:
        """mu, 1 - mu and the weights, in one array."""
        if not exact:
            return self._wide()
        if self.rational:
            mu = to_fmpq(self.scale) * self.decay.rational()
            return RATIONALS.of([mu, 1 - mu, *(weight.rational() for weight in self.weights)])
        from markov.domains import into_field

        mu = self.scale * self.decay.formula()
        return into_field([mu, 1 - mu, *(weight.formula() for weight in self.weights)])

    def _wide(self) -> Wide:
        if any(decay.exponent() > LARGEST_LOG for decay in (self.decay, *self.weights)):
            raise TooLargeError(f"beta is too large: mu and the ratios of f^beta must be above exp(-{LARGEST_LOG:g})")

        def mu() -> Any:
            return ball(self.scale, {}) * self.decay.ball()

        weights = [refine(weight.ball, "f^beta") for weight in self.weights]
        return Wide.from_balls([refine(mu, "mu"), refine(lambda: 1 - mu(), "1 - mu"), *weights])


def whole(integers: ArrayLike, like: Array) -> Any:
    """Integers of any size, in the number system of `like`."""
    array = integers if isinstance(integers, np.ndarray) else np.array(integers, dtype=object)
    return like.domain.of(array)


def read_beta(value: Any) -> Any:
    """A number of at least 0: a Fraction, a `LogSum`, a float or another real constant of sympy."""
    beta = as_number(value, "beta")
    if is_sympy(beta) and not beta.is_number:
        raise InputError(f"beta must be a number, not {quote(value)}")
    if beta < 0 or beta == math.inf:
        raise InputError(f"beta must be finite and at least 0, not {quote(value)}")
    try:
        return as_cost(beta, "beta")
    except InputError:
        return beta


class Lambda(NamedTuple):
    """lambda as it was meant, whether it was given exactly, and the rounding that is left in it."""

    value: Exact
    exact: bool
    radius: float


def read_lambda(lam: object) -> Lambda:
    """A positive, finite lambda."""
    value = as_cost(lam, "lam")
    if not 0 < value < math.inf:
        raise InputError(f"lam must be positive and finite, not {quote(lam)}")
    meant, radius = Rounding.of([lam]).read(value)
    if meant == 0:
        meant, radius = Rounding.of([lam], subtracted=False).read(value)
    return Lambda(meant, not isinstance(value, float), radius)


def read_probability(value: Any, name: str, symbols: bool = False) -> Any:
    """A number strictly between 0 and 1, or with `symbols` a formula that may be one."""
    number = as_number(value, name)
    if is_sympy(number) and not number.is_number:
        if not symbols:
            raise InputError(f"{name} must be a number, not {quote(value)}")
        inside = number.is_positive is not False and (1 - number).is_positive is not False
    else:
        inside = 0 < number < 1
    if not inside:
        raise InputError(f"{name} must lie strictly between 0 and 1, not {quote(value)}")
    return public(number)
