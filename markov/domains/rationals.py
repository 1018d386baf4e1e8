"""Exact fractions, held as flint's `fmpq`. The estimates of time were fitted to flint on one core."""

import numpy as np
from flint import fmpq, fmpq_mat, fmpz

from markov.domains.base import Array, Scalar
from markov.domains.elements import ElementDomain
from trees.common.containers.arrays import Objects
from trees.common.wording.values import Value, is_mpf
from trees.numbers.scalars import to_fraction


class Rationals(ElementDomain[fmpq]):
    """A float becomes the binary fraction that it is.

    >>> (RATIONALS.of([1, 0.5]) / 3).sum().item()
    Fraction(1, 2)
    """

    trust = "Exact."
    exact = subtracts = True

    def element(self, number: Scalar) -> fmpq:
        if isinstance(number, int | fmpz | fmpq):
            return fmpq(number)
        if isinstance(number, float):
            return fmpq(*number.as_integer_ratio())
        if is_mpf(number):
            mantissa, exponent = number.man_exp
            return int(mantissa) * fmpq(2) ** int(exponent)
        return fmpq(int(number.numerator), int(number.denominator))

    def value(self, element: fmpq) -> Value:
        return to_fraction(element)

    def seconds(self, a: fmpq, b: fmpq) -> float:
        """Fractions of one chain share factors, and take about a fifth of `operation_seconds`."""
        shorter, longer = sorted((a.height_bits(), b.height_bits()))
        return float(5e-7 + 1.3e-8 * longer * (shorter / 1000) ** 0.45)

    def export(self, raw: Objects) -> Objects:
        return raw

    def product(self, A: Objects, B: Objects) -> Objects:
        if min(len(A), B.shape[1]) < 4:
            return super().product(A, B)
        return np.array((fmpq_mat(A.tolist()) * fmpq_mat(B.tolist())).tolist(), dtype=object)

    def __reduce__(self) -> str:
        return "RATIONALS"


RATIONALS = Rationals()


def operation_seconds(bits: float) -> float:
    """One multiplication and one addition of fractions whose numerators and denominators have this many bits."""
    return float(5e-7 + 1.3e-5 * (bits / 1000) ** 1.45)


def denominator_bits(values: Array) -> int:
    """The length of the common denominator of some rationals."""
    common = fmpz(1)
    for denominator in {value.q for value in RATIONALS.operand(values).ravel().tolist()}:
        common = common.lcm(denominator)
    return int((common - 1).bit_length())
