"""Costs as integers, so that compiled loops add and compare them without rounding.

A *code* is the image of a cost under an additive, one-to-one map, and a `Scale` turns codes back into costs. Sums of
codes are therefore equal exactly when the sums of costs are. Rationals and floats are whole multiples of one unit, and
their codes are in the order of the costs. With logarithms that is proven only for codes that lie far enough apart:
the kernels report any closer pair that they meet, and the work is then redone on the costs themselves.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from trees.common.containers.arrays import Indices, Objects, objects
from trees.common.errors import InputError
from trees.common.machine.limits import GIGABYTE
from trees.graph import CostGraph, Palette, inner
from trees.kernels import LIMB
from trees.logsum import FACTORED_BITS, Exact, LogSum, combine, coprime_base, powers_on
from trees.numbers.scalars import Cost

Code: TypeAlias = int | Cost
"""An int; or the cost itself, on the base `Scale`; or `math.inf`."""

SMALL = 300
"""Up to this many edges, plain Python finishes before a kernel has loaded."""

_MOST_CODE_BITS = 8 * GIGABYTE // 2


class Scale:
    """The map under which each cost is its own code. With `exact` false, costs come back rounded to floats."""

    guard = 0
    """Codes that differ in no more than this many limbs may not be in the order of their costs."""

    def __init__(self, exact: bool = True) -> None:
        self.exact = exact

    def value(self, code: Code) -> Exact:
        """The exact number that a finite code stands for."""
        return Fraction(code) if isinstance(code, int | float) else code

    def cost(self, code: Code) -> Cost:
        """The same as a result: a float, rounded once, if the input had floats."""
        if isinstance(code, float):
            return code
        if self.exact:
            return self.value(code)
        try:
            return float(self.value(code))
        except OverflowError:
            raise InputError("a sum of these costs is beyond the range of floats: give them as Fractions") from None

    def less(self, first: Code, second: Code) -> bool:
        """Whether the first code stands for the smaller cost."""
        return bool(first < second)

    def least(self, codes: Iterable[Code]) -> Code:
        """The code of the smallest cost."""
        return min(codes)

    def near_zero(self, codes: Objects, bound: float) -> Indices:
        """The places of the finite codes that are not 0, but stand for at most `bound` in size."""
        near = {code: code != 0 and abs(self.value(code)) <= bound for code in set(codes)}
        return np.flatnonzero([near[code] for code in codes])


class Multiples(Scale):
    """The code of a cost is cost / unit."""

    def __init__(self, exact: bool, unit: Fraction) -> None:
        super().__init__(exact)
        self._numerator, self._denominator = unit.as_integer_ratio()

    def value(self, code: Code) -> Exact:
        assert isinstance(code, int)
        return Fraction(code * self._numerator, self._denominator)

    def near_zero(self, codes: Objects, bound: float) -> Indices:
        near = np.flatnonzero(np.abs(codes) <= Fraction(bound) * self._denominator // self._numerator)
        return np.compress(codes[near] != 0, near)


class Logarithms(Scale):
    """For costs (a_0 + a_1 log p_1 + ... + a_d log p_d) / denominator, with integers a and coprime p.

    The low bits of a code hold each a_i in a field of its own. The bits above them hold the numerator in fixed point,
    each logarithm being rounded down once and for all. `bound` bounds sum |a_i| in any sum that is formed, and so
    bounds the error of its fixed-point part.
    """

    def __init__(self, exact: bool, atoms: Sequence[int], denominator: int, bound: int) -> None:
        super().__init__(exact)
        self._atoms, self._denominator = atoms, denominator
        self._field = bound.bit_length() + 1
        self._low = self._field * (len(atoms) + 1)
        self._precision = 2 * self._field + 2 * LIMB
        self.guard = (self._low + self._field) // LIMB + 1
        self.bits = self._low + self._precision + self._field + atoms[-1].bit_length().bit_length()

    def basis(self) -> dict[int, int]:
        """The code of log(atom) / denominator for each atom, and under the key 1 that of 1 / denominator."""
        one = 1 << self._precision
        rounded = [one, *(math.floor(LogSum(Fraction(0), ((atom, Fraction(one)),))) for atom in self._atoms)]
        return {
            atom: (rounded[place] << self._low) + (1 << place * self._field)
            for place, atom in enumerate([1, *self._atoms])
        }

    def value(self, code: Code) -> Exact:
        assert isinstance(code, int)
        half, terms = 1 << (self._field - 1), {}
        for atom in [1, *self._atoms]:
            if weight := ((code & (2 * half - 1)) ^ half) - half:
                terms[atom] = Fraction(weight, self._denominator)
            code = (code - weight) >> self._field
        return combine(terms.pop(1, Fraction(0)), terms.items())

    def in_doubt(self, first: Code, second: Code) -> bool:
        """Whether two codes are too close for their order to be that of their costs."""
        if not isinstance(first, int) or not isinstance(second, int):
            return False
        return 0 < (first - second).bit_length() <= LIMB * self.guard

    def less(self, first: Code, second: Code) -> bool:
        return self.value(first - second) < 0 if self.in_doubt(first, second) else bool(first < second)

    def least(self, codes: Iterable[Code]) -> Code:
        distinct = set(codes)
        lowest = min(distinct)
        rivals = [code for code in distinct if self.in_doubt(code, lowest)]
        return min([lowest, *rivals], key=self.value) if rivals else lowest


@dataclass(frozen=True)
class Coding:
    """The codes of a palette: as Python objects, as rows of limbs where kernels are to be used, or both."""

    scale: Scale
    objects: Objects | None
    limbs: NDArray[np.int64] | None = None

    def codes(self, labels: Indices) -> Objects:
        """The codes at these places of the palette."""
        return join(self.limbs[labels]) if self.objects is None else self.objects[labels]  # type: ignore[index]


def encode(graph: CostGraph, *, compiled: bool | None = None) -> Coding:
    """Codes with room for any sum of 8 (n + 1) costs. They get limbs if `compiled`: by default, on a large graph."""
    compiled = len(graph.indices) > SMALL if compiled is None else compiled
    terms = 8 * (len(graph.states) + 1)
    most_bits = _MOST_CODE_BITS // (3 * len(graph.states) + len(graph.palette))
    if compiled and graph.meant.dtype != object:
        from trees.kernels.limbs import split

        bits, exponent, width = measure(graph.palette, terms)
        if width * LIMB <= max(most_bits, 4 * LIMB):
            limbs = np.empty((width, len(bits)), dtype=np.int64)
            split(bits, not graph.exact, exponent, limbs)
            return Coding(Multiples(graph.exact, Fraction(2) ** exponent), None, np.ascontiguousarray(limbs.T))
        compiled = False
    costs = [Fraction(cost) if isinstance(cost, float) else cost for cost in graph.meant.tolist()]
    return encode_costs(costs, graph.exact, terms, most_bits, compiled)


def encode_costs(costs: Sequence[Exact], exact: bool, terms: int, most_bits: int, compiled: bool) -> Coding:
    """Codes with room for any sum of `terms` costs. They get limbs if `compiled`, and if `most_bits` hold them."""
    rationals = [cost for cost in costs if not isinstance(cost, LogSum)]
    if len(rationals) < len(costs):
        coded = _code_logarithms(costs, exact, terms, most_bits) if compiled else None
    else:
        coded = _code_rationals(rationals, exact, most_bits)
    if coded is None:
        return Coding(Scale(exact), objects([inner(cost) for cost in costs]))
    scale, codes = coded
    width = (max(map(abs, codes), default=0) * terms).bit_length() // LIMB + 1
    fits = compiled and width * LIMB <= max(most_bits, 4 * LIMB)
    return Coding(scale, objects(codes), split_codes(objects(codes), max(width, scale.guard + 1)) if fits else None)


def measure(values: Palette, terms: int) -> tuple[NDArray[np.int64], int, int]:
    """The bits of an int64 or float64 array, the exponent of their unit, and the limbs that a sum of `terms` takes."""
    from trees.kernels.limbs import exponent_range

    bits = np.ascontiguousarray(values).view(np.int64)
    if values.dtype.kind == "f":
        low, high = exponent_range(bits.ravel())
    else:
        low, high = 0, max(int(bits.max(initial=0)), -int(bits.min(initial=0))).bit_length()
    return bits, low, (high - low + terms.bit_length()) // LIMB + 1


def join(limbs: NDArray[np.int64]) -> Objects:
    """Rows of limbs as Python integers."""
    if limbs.shape[1] == 1:
        return limbs[:, 0].astype(object)
    half = limbs.shape[1] // 2
    codes: Objects = (join(limbs[:, half:]) << LIMB * half) + join(limbs[:, :half])
    return codes


def split_codes(codes: np.ndarray, width: int) -> NDArray[np.int64]:
    """Python integers as rows of limbs."""
    if width == 1:
        return np.array(codes, dtype=np.int64).reshape(-1, 1)
    half = width // 2
    return np.hstack(
        [split_codes(codes & (1 << LIMB * half) - 1, half), split_codes(codes >> LIMB * half, width - half)]
    )


def _common_denominator(numbers: Iterable[Fraction], most_bits: int) -> int | None:
    """None if it is far longer than the longest denominator, since sums of a few such numbers are much shorter."""
    denominators = {number.denominator for number in numbers}
    most_bits = min(most_bits, 4 * max(denominators, default=1).bit_length() + 20_000)
    common = 1
    for denominator in denominators:
        common = math.lcm(common, denominator)
        if common.bit_length() > most_bits:
            return None
    return common


def _code_rationals(costs: Sequence[Fraction], exact: bool, most_bits: int) -> tuple[Scale, list[int]] | None:
    common = _common_denominator(costs, most_bits)
    if common is None:
        return None
    return Multiples(exact, Fraction(1, common)), [cost.numerator * (common // cost.denominator) for cost in costs]


def _code_logarithms(costs: Sequence[Exact], exact: bool, terms: int, most_bits: int) -> tuple[Scale, list[int]] | None:
    sums = [[(1, cost.rational), *cost.logs] if isinstance(cost, LogSum) else [(1, cost)] for cost in costs]
    common = _common_denominator((weight for parts in sums for _, weight in parts), most_bits)
    if common is None:
        return None
    bases = {base for parts in sums for base, _ in parts} - {1}
    primes = max(bases).bit_length() <= FACTORED_BITS
    atoms = sorted(bases) if primes else coprime_base(bases)
    powers = {1: {1: 1}} | {base: {base: 1} if primes else powers_on(base, atoms) for base in bases}
    vectors = [
        [
            (atom, power * weight.numerator * (common // weight.denominator))
            for base, weight in parts
            for atom, power in powers[base].items()
        ]
        for parts in sums
    ]
    scale = Logarithms(exact, atoms, common, terms * max(sum(abs(a) for _, a in vector) for vector in vectors))
    if scale.bits > most_bits:
        return None
    basis = scale.basis()
    codes = [sum(a * basis[atom] for atom, a in vector) for vector in vectors]
    return None if any(scale.in_doubt(*pair) for pair in pairwise(sorted([0, *codes]))) else (scale, codes)
