"""The standard test problems on bit strings, each with a score and a cost.

The *score* is at least 0 and is to be maximised: calling a problem gives it. The *cost* is what the score lacks to the
problem's ceiling, and is to be minimised. So a model finds the same optima whichever of the two it reads.
"""

import random
from abc import abstractmethod
from dataclasses import MISSING, dataclass, fields
from fractions import Fraction
from functools import lru_cache

import numpy as np

from markov.problems.problem import WholeCostProblem, Wholes
from markov.problems.words import BITS, as_length
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.wording.text import listing, quote
from trees.numbers.scalars import Cost, as_integer


@dataclass(frozen=True)
class BitProblem(WholeCostProblem):
    """A score on strings of bits. A subclass defines `scores`.

    Args:
        length: The number L of bits.

    >>> isinstance(Trap(3), BitProblem), Trap(3)("000"), Trap(3).cost_of_bits("000")
    (True, 2, Fraction(1, 1))
    """

    length: int
    alphabet = BITS
    least = Fraction(0)

    def __post_init__(self) -> None:
        self._check("length", 1)
        as_length(self.length)

    def _check(self, name: str, least: int, most: int | None = None) -> None:
        what = f"the {name} of {type(self).__name__}"
        value = as_integer(getattr(self, name), what, least)
        if most is not None and value > most:
            raise InputError(f"{what} must be at most {most} when the length is {self.length}, not {quote(value)}")
        object.__setattr__(self, name, value)

    @abstractmethod
    def scores(self, words: Indices) -> Indices:
        """The scores, in units.

        Args:
            words: The bits of a string in each row.
        """

    @property
    def ceiling(self) -> int:
        """The score of cost 0, in units."""
        return self.length

    def whole_costs(self, words: Indices) -> Wholes:
        return np.asarray(self.ceiling - self.scores(words), dtype=np.int64)

    def __call__(self, bits: str) -> int | Fraction:
        """The score of a string such as "011"."""
        score = int(self.scores(np.array([self._word(bits)]))[0])
        return score if self.unit == 1 else self.unit * score

    def scores_by_ones(self) -> Indices | None:
        """The scores of the strings with 0..L ones, in units, if nothing but that number is known to count.

        >>> Trap(3).scores_by_ones().tolist(), LeadingOnes(3).scores_by_ones()
        ([2, 1, 0, 3], None)
        """
        if type(self) not in _OF_ONES:  # A subclass may score in another way.
            return None
        return self.scores(np.arange(self.length + 1)[:, np.newaxis])

    def is_flat(self) -> bool:
        scores = self.scores_by_ones()
        return super().is_flat() if scores is None else bool((scores == scores[0]).all())

    def cost_of_bits(self, bits: str) -> Cost:
        """The cost of a string.

        Args:
            bits: A string such as "011".
        """
        return self.cost(self._word(bits))

    def _word(self, bits: str) -> tuple[int, ...]:
        if len(bits) != self.length or not set(bits) <= set(BITS):
            raise InputError(f"{self} takes a string of {self.length} bits, not {quote(bits)}")
        return tuple(map(int, bits))


def _ones(words: Indices) -> Indices:
    return np.asarray(words.sum(axis=1, dtype=np.int64))


class OneMax(BitProblem):
    """The score is the number of ones, and the cost the number of zeros.

    Args:
        length: The number L of bits.

    >>> OneMax(3)("011"), OneMax(3).space.optima
    (2, ('111',))
    """

    def scores(self, words: Indices) -> Indices:
        return _ones(words)


class LeadingOnes(BitProblem):
    """The score is the number of ones before the first zero, and the cost is L minus that.

    Args:
        length: The number L of bits.

    >>> LeadingOnes(3)("101"), LeadingOnes(3).cost((1, 0, 1))
    (1, Fraction(2, 1))
    """

    def scores(self, words: Indices) -> Indices:
        return _ones(np.minimum.accumulate(words, axis=1))


class Needle(BitProblem):
    """The score is 1 for the string of ones, and 0 for every other.

    Args:
        length: The number L of bits.

    >>> Needle(3)("111"), Needle(3)("110")
    (1, 0)
    """

    @property
    def ceiling(self) -> int:
        return 1

    def scores(self, words: Indices) -> Indices:
        return np.where(_ones(words) == self.length, 1, 0)


class Flat(BitProblem):
    """Every string scores 0, so that only genetic drift is at work.

    Args:
        length: The number L of bits.

    >>> Flat(2)("01"), len(Flat(2).space.optima)
    (0, 4)
    """

    @property
    def ceiling(self) -> int:
        return 0

    def scores(self, words: Indices) -> Indices:
        return np.zeros(len(words), dtype=np.int64)


class Trap(BitProblem):
    """The score is L for the string of ones; otherwise one less than the number of zeros, which leads away from it.

    Args:
        length: The number L of bits.

    >>> Trap(3)("000"), Trap(3)("011"), Trap(3)("111")
    (2, 0, 3)
    """

    def scores(self, words: Indices) -> Indices:
        zeros = self.length - _ones(words)
        return np.where(zeros > 0, zeros - 1, self.length)


@dataclass(frozen=True)
class Jump(BitProblem):
    """The score is `gap` plus the number of ones, but the number of zeros if that lies between 1 and `gap` - 1.

    Args:
        length: The number L of bits.
        gap: How many bits must flip at once to leave the local optimum.

    >>> Jump(4, gap=2)("0011"), Jump(4, gap=2)("0111")
    (4, 1)
    """

    gap: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("gap", 1, self.length)

    @property
    def ceiling(self) -> int:
        return self.length + self.gap

    def scores(self, words: Indices) -> Indices:
        zeros = self.length - _ones(words)
        return np.where((zeros > 0) & (zeros < self.gap), zeros, self.ceiling - zeros)


@dataclass(frozen=True)
class Plateau(BitProblem):
    """The score is the number of ones, but at most L - `gap`; and L for the string of ones.

    Args:
        length: The number L of bits.
        gap: How far from the optimum the score stops rising.

    >>> Plateau(4, gap=2)("0011"), Plateau(4, gap=2)("0111"), Plateau(4, gap=2)("1111")
    (2, 2, 4)
    """

    gap: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("gap", 1, self.length)

    def scores(self, words: Indices) -> Indices:
        ones = _ones(words)
        return np.where(ones == self.length, ones, np.minimum(ones, self.length - self.gap))


@dataclass(frozen=True)
class NK(BitProblem):
    """The score is the mean over the loci of a random number of thousandths, and the cost is 1 minus that.

    The number of a locus is set by its bit and the next `k` around a ring.

    Args:
        length: The number L of bits.
        k: How many neighbours a locus has, below L.
        seed: Which instance it is.

    >>> 0 <= NK(4, k=1, seed=7)("0110") < 1
    True
    """

    k: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("k", 0, self.length - 1)
        self._check("seed", 0)
        object.__setattr__(self, "unit", Fraction(1, self.ceiling))
        object.__setattr__(self, "least", None)

    @property
    def ceiling(self) -> int:
        return 1000 * self.length

    def scores(self, words: Indices) -> Indices:
        rings = [2 * "".join(map(str, word)) for word in words.tolist()]
        totals = [
            sum(_thousandths(self.seed, locus, ring[locus : locus + self.k + 1]) for locus in range(self.length))
            for ring in rings
        ]
        return np.array(totals, dtype=np.int64)


@lru_cache(maxsize=2**16)
def _thousandths(seed: int, locus: int, bits: str) -> int:
    # Python promises that random() stays the same for a given seed, so a published instance stays the same too.
    return int(1000 * random.Random(f"{seed:x} {locus} {bits}").random())


_OF_ONES = (OneMax, Needle, Flat, Trap, Jump, Plateau)
"""They read a word only through its sum."""

PROBLEMS: dict[str, type[BitProblem]] = {
    "onemax": OneMax,
    "leadingones": LeadingOnes,
    "needle": Needle,
    "flat": Flat,
    "trap": Trap,
    "jump": Jump,
    "plateau": Plateau,
    "nk": NK,
}


def named_problem(name: str, /, **parameters: int) -> BitProblem:
    """A problem on bits by its name.

    Args:
        name: That of the class, whatever its case and hyphens.
        parameters: `length`, and the other arguments of the class.

    >>> named_problem("jump", length=3, gap=2)("011")
    1
    """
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
