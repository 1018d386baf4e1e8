"""What the digits of probabilities say about the rounding that they went through."""

from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from trees.common.containers.arrays import Floats, Indices, Mask
from trees.numbers.numerals import DECIMAL

FEWEST_DIGITS = 5
"""Numbers with fewer digits are taken to be meant as they stand."""

_FLOAT32_DIGITS = 7
_MOST_DIGITS = 14  # Beyond this, the digits of a decimal cannot be told from its float.


def spelled_digits(texts: Iterable[str]) -> int:
    """The most significant digits that one of `texts` spells out; 0 unless all are decimals.

    >>> spelled_digits(["0.0250", "1"]), spelled_digits(["0.5", "1/2"])
    (3, 0)
    """
    most = 0
    for text in texts:
        if not (match := DECIMAL.fullmatch(text.strip())):
            return 0
        _, whole, decimals, _ = match.groups(default="")
        most = max(most, len((whole + decimals).lstrip("0")), 1)
    return most


class Digits:
    """The shortest decimals of positive floats. `spelled` counts the digits of their text, if they came as text."""

    def __init__(self, values: Floats, rows: Indices, spelled: int) -> None:
        kept = values > 1e-290
        self._values, self._rows, self._spelled = values[kept], rows[kept], spelled
        decade = np.floor(np.log10(self._values))
        leading = self._values / 10.0**decade
        self._counts = np.full(len(leading), _MOST_DIGITS + 1)
        for count in range(_MOST_DIGITS, 0, -1):
            shifted = leading * 10.0 ** (count - 1)
            self._counts[np.abs(shifted - np.rint(shifted)) <= 1e-15 * shifted] = count
        self._places = self._counts - 1 - decade
        self._halves = 0.5 * 10.0**-self._places
        longest = int(self._counts.max(initial=0))
        self.most = longest if longest >= FEWEST_DIGITS else max(longest, spelled)

    def slack(self, count: int) -> Floats:
        """How far printing can have moved each row's sum: half a unit in the last place of each entry.

        A short entry, such as 0.5, is taken to have lost the zeros that would make it as long as the longest.
        Zeros get no slack, so a rare move that was left out is still noticed.
        """
        of_short = 0.5 * 10.0**-self.most if self.most >= FEWEST_DIGITS else 0.0
        halves = np.where(self._places >= FEWEST_DIGITS, self._halves, of_short)
        return np.bincount(self._rows, halves, count).astype(float)

    def rate_slack(self, count: int) -> Floats:
        """The same for numbers of any size. A short one is taken to have lost zeros, to `most` digits or decimals."""
        if self.most < FEWEST_DIGITS:
            return np.zeros(count)
        decade = self._counts - 1 - self._places
        places = np.minimum(self.most - 1 - decade, max(self._places.max(), FEWEST_DIGITS))
        return np.bincount(self._rows, 0.5 * 10.0**-places, count).astype(float)

    def are_float32(self) -> bool:
        """Whether every entry is a float32 to all its digits."""
        with np.errstate(over="ignore", under="ignore"):
            off = np.abs(self._values.astype(np.float32) - self._values)
        return bool((off <= 1.001 * self._halves + 1e-15 * self._values).all())

    def lone_rows(self, count: int) -> Mask:
        """The rows that hold just one short entry. If that is 0.999999, a rare move is missing: it is no rounded 1."""
        entries = np.bincount(self._rows, minlength=count)
        short = np.bincount(self._rows[self._counts <= _FLOAT32_DIGITS], minlength=count)
        lone: Mask = (entries == 1) & (short == 1)
        return lone

    def are_rounded(self) -> bool:
        """Whether the text was evidently rounded, even if its rows happen to sum to 1.

        Either it has the length of printed floats, or its long entries are simple fractions cut short. One long entry
        in a row is no evidence, as it may be 1 minus a rare move, and nor are multiples of a power of 1/2.
        """
        full = (self._counts >= self._spelled - 2) & (self._values % 2.0**-17 > 0)
        if 12 <= self._spelled <= 17 and np.bincount(self._rows[full]).max(initial=0) > 1:
            return True
        long = self._counts >= FEWEST_DIGITS
        values, first = np.unique(self._values[long], return_index=True)
        counts, halves = self._counts[long][first], self._halves[long][first]
        return len(values) > 0 and all(map(_is_cut_fraction, values, counts, halves))


def _is_cut_fraction(value: float, digits: int, half: float) -> bool:
    """The denominators are so small that a decimal is seldom this near to one of their fractions by chance."""
    simple = Fraction(value).limit_denominator(10 ** (int(digits) // 2 - 1))
    return 1e-15 * value < abs(simple - Fraction(value)) <= half and 10**20 % simple.denominator != 0
