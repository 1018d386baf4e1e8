"""The standard test problems. Each gives a bit string a score of at least 0, which is to be maximised.

Given as `log_fitness=`, a problem means log f = score. Given as `fitness=`, it means f = 1 + score, as f must be
positive.

>>> Trap(3)("000"), Trap(3)("011"), named_problem("jump", length=3, gap=2)("011")
(2, 0, 1)
"""

import random
from abc import ABC, abstractmethod
from dataclasses import MISSING, dataclass, fields
from fractions import Fraction

from trees.common.errors import InputError
from trees.common.numbers import as_integer
from trees.common.text import listing, quote


@dataclass(frozen=True)
class Problem(ABC):
    """A score on the strings of `length` bits."""

    length: int

    def __post_init__(self) -> None:
        self._check("length", 1)

    def _check(self, name: str, least: int, most: int | None = None) -> None:
        what = f"the {name} of {type(self).__name__}"
        value = as_integer(getattr(self, name), what, least)
        if most is not None and value > most:
            raise InputError(f"{what} must be at most {most} when the length is {self.length}, not {quote(value)}")
        object.__setattr__(self, name, value)

    @abstractmethod
    def __call__(self, bits: str) -> int | Fraction:
        """The score of a genotype."""


class OneMax(Problem):
    """The number of ones."""

    def __call__(self, bits: str) -> int:
        return bits.count("1")


class LeadingOnes(Problem):
    """The number of ones before the first zero."""

    def __call__(self, bits: str) -> int:
        return len(bits) - len(bits.lstrip("1"))


class Needle(Problem):
    """1 for the string of ones, and 0 for every other."""

    def __call__(self, bits: str) -> int:
        return int("0" not in bits)


class Trap(Problem):
    """L for the string of ones; otherwise one less than the number of zeros, which leads away from it."""

    def __call__(self, bits: str) -> int:
        return bits.count("0") - 1 if "0" in bits else self.length


@dataclass(frozen=True)
class Jump(Problem):
    """`gap` plus the number of ones, except that a string with 1 to `gap` - 1 zeros scores its number of zeros."""

    gap: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("gap", 1, self.length)

    def __call__(self, bits: str) -> int:
        zeros = bits.count("0")
        return zeros if 0 < zeros < self.gap else self.gap + bits.count("1")


@dataclass(frozen=True)
class NK(Problem):
    """The mean over the loci of a random number of thousandths, set by that locus and the next `k` around a ring."""

    k: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("k", 0, self.length - 1)
        self._check("seed", 0)

    def __call__(self, bits: str) -> Fraction:
        # Python promises that random() stays the same for a given seed, so a published instance stays the same too.
        seeds = (f"{self.seed:x} {locus} {(2 * bits)[locus : locus + self.k + 1]}" for locus in range(self.length))
        return Fraction(sum(int(1000 * random.Random(seed).random()) for seed in seeds), 1000 * self.length)


PROBLEMS: dict[str, type[Problem]] = {
    "onemax": OneMax,
    "leadingones": LeadingOnes,
    "needle": Needle,
    "trap": Trap,
    "jump": Jump,
    "nk": NK,
}


def named_problem(name: str, /, **parameters: int) -> Problem:
    """The problem called `name`, whatever its case and hyphens, with `length` and its other parameters."""
    kind = PROBLEMS.get(name.lower().replace("-", "").replace("_", ""))
    if kind is None:
        raise InputError(f"there is no problem called {quote(name)}; the problems are {listing(PROBLEMS)}")
    defaults = {field.name: field.default for field in fields(kind)}
    for given in parameters:
        if given not in defaults:
            raise InputError(f"{kind.__name__} has no parameter {quote(given)}; it takes {listing(defaults)}")
    for needed, default in defaults.items():
        if default is MISSING and needed not in parameters:
            raise InputError(f"{kind.__name__} needs its {needed}")
    return kind(**parameters)
