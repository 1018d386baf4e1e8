"""What a float means where a tie can turn on it: the one rule for costs, exponents and a GA's parameters.

A float stands for any number within its *rounding*. If a short decimal or a small fraction lies there, the float means
that number. Otherwise it keeps its value, and sums that differ by no more than the rounding of their terms are tied.

>>> [str(Rounding().short(value)) for value in (0.1 + 0.2, 1000.3 - 1000, 10 / 3, 1 - 0.9 - 0.1, math.pi)]
['3/10', '3/10', '10/3', '0', 'None']
"""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from trees.common.containers.arrays import Floats, Mask
from trees.common.errors import InputError
from trees.logsum import Exact
from trees.numbers.scalars import Cost, as_typed

_LAST_PLACES = 2
_REACH, _MOST_REACH = 2.0**-42, 2.0**-34
"""How much further than its rounding a float may be moved to a short number: as a share of its size, and at most."""
_LEEWAY, _MOST_LEEWAY = 2.0**-39, 2.0**-33
"""The same for the tie of two sums. The cap keeps a gap of 1e-9."""
_COARSE, _COARSE_LEEWAY = 2.0**22, 2.0**-46
"""From this size on floats cannot hold such a gap, and the leeway is a share again."""
_MOST_IN_ALL = 2.0**-31
"""The roundings of many doubles mostly cancel, so that even a long sum keeps that gap."""
_FINEST_GRAIN, _COARSEST_STEP = 2.0**-78, 2.0**-27
_LEAST_REMAINDER, _LEAST_OTHER = 2.0**-64, 2.0**-16
"""As shares of the largest float."""
_STEPS = 3
"""Two barriers that tie are made of four energies, each off by up to a last place, and seldom all one way."""
_TELLING_BITS = 20
"""So many low bits that are all 0 are no accident."""
_CHANCE = 1e-4
"""A number is short if a float that was drawn at random would come so close to one as short only this often."""

_PROBED, _SAMPLED, _SCANNED = 64, 2**12, 2**16
_DECIMAL = re.compile(r"[-+]?([0-9]*\.[0-9]+)([eE][-+]?[0-9]{1,3})?")


@dataclass(frozen=True)
class Rounding:
    """How far the floats of one input may lie from what they mean.

    `kind` is the narrowest type that they came in. `subtracted` says that they may be differences of larger numbers.
    `inherited` is what a number other than 0 carries from the floats that it was worked out from.
    `step` is the last place of the larger numbers, and floats up to `floor` are what a subtraction left of 0.
    Only the floats together can show these two.
    """

    kind: type[np.floating] = np.float64
    subtracted: bool = True
    inherited: float = 0.0
    step: float = 0.0
    floor: float = 0.0

    @staticmethod
    def of(values: Iterable[object], subtracted: bool = True) -> Rounding:
        """That of these numbers as a user gave them."""
        values = list(values)
        kinds = set(map(type, values))
        floats = [value for value in values if isinstance(value, float)]
        return Rounding.of_array(np.array(floats), kinds, subtracted)

    @staticmethod
    def of_array(floats: Floats, kinds: Iterable[object], subtracted: bool = True) -> Rounding:
        """That of a vector of doubles, which came in these types."""
        kind = narrowest(kinds, floats)
        sample = np.abs(floats[:_SCANNED])
        sample = np.unique(sample[np.isfinite(sample) & (sample > 0)][:_SAMPLED])
        if not subtracted or kind is not np.float64 or not len(sample):
            return Rounding(kind, subtracted)
        return Rounding(step=_step(sample), floor=_floor(sample))

    def radii(self, costs: np.ndarray) -> Floats:
        """The rounding of each number. Whole numbers and short binary fractions have none."""
        if costs.dtype == object:
            floats = np.array([cost if isinstance(cost, float) else 0.0 for cost in costs])
            return np.where(costs != 0, self._own(floats) + self.inherited, 0.0)
        return np.where(costs != 0, self._own(costs) + self.inherited, 0.0)

    def _own(self, costs: np.ndarray) -> Floats:
        sizes = np.where(np.isfinite(costs), np.abs(costs), 0.0)
        with np.errstate(over="ignore", under="ignore"):
            bits = np.where(sizes.astype(self.kind) == sizes, np.finfo(self.kind).nmant, 52)
            exponent, grain = np.frexp(sizes)[1], _grains(sizes)
            radii = np.ldexp(float(_LAST_PLACES), exponent - 1 - bits)
            plain = (sizes <= np.ldexp(grain, bits // 2)) | ((grain >= 1) & (exponent <= bits + 1))
        if self.subtracted:
            # A difference is a multiple of the last place of its terms, so its lowest set bit shows their rounding.
            fine = (grain < np.ldexp(1.0, -(bits // 2))) & (grain > _FINEST_GRAIN)
            cancelled = np.where(sizes / 16 <= grain, sizes, 2 * np.minimum(grain, 1))
            radii += np.where(fine, np.minimum(cancelled, np.ldexp(1.0, -(2 * bits // 3))), 0.0)
            plain &= ~fine
        return np.where(sizes <= self.floor, sizes, np.where(plain, 0.0, radii))

    def radius(self, cost: Cost) -> float:
        """The same for one number."""
        if isinstance(cost, float):
            return float(self.radii(np.array([cost]))[0])
        return self.inherited if cost != 0 else 0.0

    def allowed(self, radii: ArrayLike, sizes: ArrayLike) -> Floats:
        """How far tied sums may differ, given the total rounding of their terms and the largest rounded term.

        Sums of differences telescope, so the last place of the larger numbers counts once and not for each term.
        """
        if self.kind is np.float64 and not self.inherited:
            radii = np.minimum(radii, np.maximum(_MOST_IN_ALL + 4 * self.floor, np.multiply(sizes, _REACH)))
        steps = np.where(np.greater(sizes, 0), _STEPS * self.step, 0.0)
        allowed: Floats = np.add(radii, np.maximum(leeway(sizes), steps))
        return allowed

    def vanishes(self, costs: np.ndarray) -> Mask:
        """Which numbers are 0 but for rounding."""
        radii = self.radii(costs)
        small: Mask = np.abs(costs) <= radii + np.where(radii > 0, _STEPS * self.step, 0.0)
        return small

    def short(self, value: float) -> Fraction | None:
        """The short decimal or small fraction that a float means, if there is one."""
        if not math.isfinite(value):
            return None
        if 0 < abs(value) <= self.floor:  # The floor makes ties, but changes no value.
            return Fraction(0) if replace(self, floor=0.0).short(value) == 0 else None
        radius, binary = self.radius(value), Fraction(value)
        with np.errstate(over="ignore", under="ignore"):
            kind = self.kind if float(self.kind(value)) == value else np.float64
        if _digits(text := str(kind(value))) <= _typed_digits(kind) and (radius or kind is np.float64):
            return Fraction(text)
        if not radius and not self.step:
            return binary
        reach = radius + max(min(abs(value) * _REACH, _MOST_REACH), _STEPS * self.step)
        if reach >= _CHANCE:
            return None
        decimal = round(binary, math.floor(math.log10(_CHANCE) - math.log10(reach)))
        fraction = binary.limit_denominator(int(math.sqrt(_CHANCE) / math.sqrt(reach)))
        found = [number for number in (decimal, fraction) if abs(number - binary) <= reach]
        return min(found, key=lambda number: number.denominator, default=None)

    def read(self, value: Cost) -> tuple[Exact, float]:
        """A finite number as an exact one, and the rounding that is left in it."""
        if not isinstance(value, float):
            return value, 0.0
        short = self.short(value)
        return (as_typed(value), self.radius(value)) if short is None else (short, 0.0)

    def read_all(self, values: Iterable[Cost]) -> list[Exact] | None:
        """What the numbers mean, unless a float among them is not short. To move only some could break a tie."""
        numbers = []
        for value in values:
            number = self.short(value) if isinstance(value, float) else value
            if number is None:
                return None
            numbers.append(number)
        return numbers

    def are_tied(self, first: Cost, second: Cost, terms: int = 1) -> bool:
        """Whether two finite numbers, each a sum of so many terms, differ by no more than their rounding."""
        radius = terms * (self.radius(first) + self.radius(second))
        if not radius:
            return first == second
        return bool(abs(first - second) <= float(self.allowed(radius, float(max(abs(first), abs(second))))))


def leeway(sizes: ArrayLike) -> Floats:
    """What a comparison of rounded terms up to these sizes allows, once, for the arithmetic that made them."""
    sizes = np.asarray(sizes, dtype=np.float64)
    with np.errstate(under="ignore"):
        allowed: Floats = np.minimum(sizes * _LEEWAY, _MOST_LEEWAY)
        return np.where(sizes < _COARSE, allowed, sizes * _COARSE_LEEWAY)


def rounded_sizes(costs: np.ndarray, radii: Floats) -> Floats:
    """The size of each cost that is rounded, and 0 for the others: what `Rounding.allowed` takes as sizes."""
    sizes: Floats = np.abs(np.where(radii > 0, costs, 0).astype(float))
    return sizes


def _grains(sizes: Floats) -> Floats:
    """The value of the lowest set bit of each float."""
    mantissa, exponent = np.frexp(sizes)
    digits = np.ldexp(mantissa, 53).astype(np.int64)
    grains: Floats = np.ldexp((digits & -digits).astype(float), exponent - 53)
    return grains


def _step(sizes: Floats) -> float:
    """The power of two that all these floats are multiples of, if it shows that they are differences; else 0."""
    grains = _grains(sizes)
    step = float(grains.min())
    if step > _COARSEST_STEP:
        return 0.0
    # A number such as 3 + 2^-30 was written that way, and shows nothing.
    low_bits = (sizes / grains + 16) % 1024
    telling = sizes[(low_bits > 32) & (grains <= _COARSEST_STEP)]
    zeros = math.frexp(step)[1] + 52 - np.frexp(telling)[1]
    return step if zeros.clip(min=0).sum() >= _TELLING_BITS else 0.0


def _floor(sizes: Floats) -> float:
    """The largest of these rising floats that is a remainder, in whatever unit they are; 0 if none is.

    Remainders were not typed, lie around the last place of the largest float, and stand far apart from all others.
    """
    with np.errstate(under="ignore"):
        shares = sizes / sizes[-1]
    count = int(np.searchsorted(sizes, leeway(sizes[-1]), side="right"))
    if not count or shares[0] < _LEAST_REMAINDER or shares[count] < _LEAST_OTHER:
        return 0.0
    typed = any(_digits(repr(size)) <= _typed_digits(np.float64) for size in sizes[:count][:_PROBED].tolist())
    return 0.0 if typed else float(sizes[count - 1])


def _are_close(first: Exact, second: Exact, radius: float) -> bool:
    if not radius:
        return first == second
    return bool(abs(first - second) <= radius + float(leeway(float(max(abs(first), abs(second))))))


def tied_together(numbers: Sequence[Exact], radii: Sequence[float]) -> list[Exact]:
    """Numbers that are equal within their rounding, each replaced by the least rounded among them."""
    tied = list(numbers)
    if not any(radii):
        return tied
    groups: list[list[int]] = []
    for i in sorted(range(len(numbers)), key=numbers.__getitem__):
        if groups and _are_close(numbers[i], numbers[groups[-1][-1]], radii[i] + radii[groups[-1][-1]]):
            groups[-1].append(i)
        else:
            groups.append([i])
    for group in groups:
        best = min(group, key=radii.__getitem__)
        for i in group:
            tied[i] = numbers[best] if radii[i] else numbers[i]
    return tied


def as_meant(value: float) -> Fraction:
    """A finite float that no tie test follows: the short number that rounds to it, or else its decimal.

    >>> as_meant(17 / 3), as_meant(0.1), float(as_meant(1 - 1e-14))
    (Fraction(17, 3), Fraction(1, 10), 0.99999999999999)
    """
    short = Rounding(subtracted=False).short(value)
    return short if short is not None and float(short) == value else as_typed(value)


def exact_value(value: Cost, rounding: Rounding, what: str) -> Exact:
    """What a number means, for work that is exact throughout and so takes no float but a short one."""
    meant = rounding.short(value) if isinstance(value, float) else value
    if meant is None:
        raise InputError(
            f"{what} must be exact, and the float {value!r} is no short decimal or fraction: give a Fraction, or text "
            'such as "log(3)"'
        )
    return meant


def narrowest(kinds: Iterable[object], values: Floats) -> type[np.floating]:
    """The narrowest float type among `kinds`. Doubles count as float32 if they plainly were, as 0.10000000149011612."""
    kinds = list(kinds)
    if np.float16 in kinds:
        return np.float16
    if np.float32 in kinds:
        return np.float32
    with np.errstate(over="ignore", under="ignore"):
        if any((part.astype(np.float32) != part).any() for part in (values[:_PROBED], values)):
            return np.float64
    fractional = values[values != np.floor(values)][:_PROBED].tolist()
    long = [value for value in fractional if _digits(repr(value)) > _typed_digits(np.float64)]
    short = sum(_digits(str(np.float32(value))) <= _typed_digits(np.float32) for value in long)
    return np.float32 if 4 * short >= len(long) > 0 else np.float64


def is_printed_float(text: str) -> bool:
    """Whether a decimal has as many digits as programs give a float: 15 to 17.

    >>> is_printed_float("0.19999999999999998"), is_printed_float("0.333333333333333"), is_printed_float("0.2")
    (True, True, False)
    """
    return (
        _DECIMAL.fullmatch(text.strip()) is not None and 15 <= _digits(text) <= 17 and 1e-300 < abs(float(text)) < 1e300
    )


def _typed_digits(kind: type[np.floating]) -> int:
    """A float that prints in so few digits was typed that way."""
    return int(np.finfo(kind).precision) * 5 // 6


def _digits(text: str) -> int:
    return len("".join(map(str, Decimal(text).as_tuple().digits)).strip("0"))
