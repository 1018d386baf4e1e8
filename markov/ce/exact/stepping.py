"""One step of the algorithm from many densities at once, exactly or in wide floats.

Densities share most of their rows, so each distinct row is computed once, as Fractions, and gets a number. A batch of
densities is a table of such numbers. Equal densities are then merged without tolerance, even where masses are floats.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np
from flint import fmpq, fmpz

from markov.ce.model.definition import Model, next_row
from markov.ce.model.drawing import sampling_law
from markov.ce.model.elite import Density, Row
from markov.ce.model.rings import concatenate, nonzero, some_of, summed
from markov.domains import Wide
from markov.problems.rationals import whole_numbers
from markov.problems.words import distinct_rows
from trees.common.arrays import Indices, objects
from trees.common.errors import TooLargeError
from trees.common.numbers import to_fmpq
from trees.common.text import quote

DEAD_END = "dead end"
"""The state of a run in which a draw met 0/0."""

MOST_WORK = 2 * 10**9
"""The work limit of one analysis, in products of small exact numbers. Ten million take about a second."""

MOST_SAMPLES = 10**6
"""An N-th power has N times the digits of an exact base, and N times the rounding error of a float."""

_BATCH_ENTRIES = 2**20
_BATCH_WORK = 10**7
_CALL = 30  # The work of one array operation, however short the array.
_FRACTION = 100  # The work of updating one entry of a row.


@dataclass(frozen=True)
class Draws:
    """Q of each solution (first axis) and the chance of a dead end, for each density (last axis).

    Exact values are scaled to whole numbers, which is much faster. `unit` undoes that in an event of N draws.
    """

    law: Any
    dead: Any
    unit: Any


def integer_type(bits: int) -> Any:
    """Python's own integers are the faster ones while they are short."""
    return int if bits < 1500 else fmpz


class Stepper:
    """The steps of `ce`. With `missing`, a run is followed only until it samples an optimum.

    `extra` is the number of further products that the caller forms from each density's draws.
    """

    def __init__(self, ce: Model, exact: bool, missing: bool, extra: int = 0) -> None:
        if ce.samples > MOST_SAMPLES:
            raise TooLargeError(f"only simulate() takes more than {MOST_SAMPLES:,} samples, not {quote(ce.samples)}")
        self.ce, self.exact, self.missing, self._extra = ce, exact, missing, extra
        self.rows: list[Row] = []
        self._numbers: dict[Row, int] = {}
        self.start = np.array([[self.number(row) for row in ce.start]])
        self._entries = self.convert(self.rows)

    def number(self, row: Row) -> int:
        """The number of a row."""
        number = self._numbers.setdefault(row, len(self.rows))
        if number == len(self.rows):
            self.rows.append(row)
        return number

    def density(self, numbers: Any) -> Density:
        """The density with these row numbers."""
        return tuple(self.rows[number] for number in numbers)

    def convert(self, values: Any) -> Any:
        """Fractions, in a list or in nested lists, as an array of this number system."""
        array = np.array(values, dtype=object)
        return np.frompyfunc(to_fmpq, 1, 1)(array) if self.exact else Wide.of(array)

    def entries(self, numbers: Indices) -> Any:
        """The entries of the numbered rows, along a new last axis."""
        if len(self._entries) < len(self.rows):
            self._entries = concatenate([self._entries, self.convert(self.rows[len(self._entries) :])])
        return self._entries[numbers]

    def draws(self, densities: Indices) -> Draws:
        """The law of one draw from each density."""
        if not self.exact:
            return Draws(*self._law(self.entries(densities)), Wide.of(np.ones(len(densities))))
        if self.ce.unrestricted:  # Q is then a product of entries, so the rows can be made whole first.
            used, places = np.unique(densities, return_inverse=True)
            rows = np.array([whole_numbers(self.rows[number]) for number in used.tolist()], dtype=object)
            law, dead = self._law(rows[places.reshape(densities.shape)])
        else:
            law, dead = self._law(self.entries(densities))
            common = objects([reduce(fmpz.lcm, (value.q for value in column)) for column in law.T])
            whole = np.frompyfunc(lambda value, scale: value.p * (scale // value.q), 2, 1)
            law, dead = whole(law, common), whole(dead, common)
        scales = summed(law)[0] + dead
        integers = np.frompyfunc(integer_type(scales[-1].bit_length() * self.ce.samples), 1, 1)
        return Draws(integers(law), integers(dead), objects([fmpq(1, x) ** self.ce.samples for x in scales]))

    def _law(self, entries: Any) -> tuple[Any, Any]:
        _, rows, size = entries.shape
        return sampling_law(self.ce.space, [[entries[:, i, a] for a in range(size)] for i in range(rows)])

    def ends(self, draws: Draws) -> tuple[Any, Any]:
        """The chances, in units, that the run stops here at an optimum and at a dead end. The optimum comes first."""
        optimal = np.isin(np.arange(len(draws.law)), self.ce.space.levels[0] if self.missing else ())
        others, zero = summed(draws.law[~optimal])[0], draws.dead * 0
        hit = some_of(self.ce.samples, summed(draws.law[optimal])[0], others + draws.dead) if self.missing else zero
        return hit, some_of(self.ce.samples, draws.dead, others) if nonzero(draws.dead).any() else zero

    def moves(self, densities: Indices, draws: Draws, rate: Fraction) -> tuple[Indices, Indices, Any]:
        """For each possible move: which density it leaves, the density it enters, and its chance in units."""
        chances = self.ce.step_law(self.missing).probabilities(draws.law)
        outcomes, sources = np.nonzero(nonzero(chances))
        pairs, groups = distinct_rows(np.stack([densities[sources].ravel(), self.outcomes[outcomes].ravel()], axis=1))
        updated = [self.number(next_row(self.rows[p], self.rows[w], rate, self.ce.margin)) for p, w in pairs.tolist()]
        targets = np.array(updated, dtype=np.int64)[groups].reshape(len(sources), densities.shape[1])
        return sources, targets, chances[outcomes, sources]

    @cached_property
    def outcomes(self) -> Indices:
        """The values of w(X), as densities."""
        return np.array([list(map(self.number, outcome)) for outcome in self.ce.step_law(self.missing).outcomes])

    def batches(self, densities: Indices, moving: bool) -> Iterator[slice]:
        """Parts of `densities` that each take little memory, and about a second at most."""
        each = self._products(moving) * self.weight(self.bits(densities))
        held = self.ce.step_law(self.missing).footprint * densities.shape[1] if moving else 8 * len(self.ce.solutions)
        size = max(1, min(_BATCH_ENTRIES // held, max(int(_BATCH_WORK / each), 64)))
        return (slice(first, first + size) for first in range(0, len(densities), size))

    def work(self, densities: Indices, moving: bool, mass_bits: int = 0) -> float:
        """The work of `draws` and `ends` on all `densities`, and of `moves` too if they are `moving`."""
        bits = self.bits(densities)
        call = _CALL if self.exact else 5 * _CALL
        work = len(densities) * self._products(moving) * self.weight(bits) + call * self._products(False)
        moves = len(self.outcomes) if moving else 1
        work += 20 * len(densities) * moves * self.weight(bits + mass_bits)
        if moving:
            used = np.unique(densities)
            pairs = min(len(used) * len(np.unique(self.outcomes)), densities.size * moves)
            row_bits = self.rows[used[-1]][0].denominator.bit_length()
            work += pairs * len(self.ce.alphabet) * _FRACTION * (1 + row_bits / 1000) ** 2
            work += 2 * call * self.ce.step_law(self.missing).calls
        return work

    def bits(self, densities: Indices) -> int:
        """About how long an exact probability of N draws is, judging by the last density."""
        if not self.exact:
            return 0
        rows = self.density(densities[-1])
        bits = sum(math.lcm(*(p.denominator for p in row)).bit_length() for row in rows) * self.ce.length // len(rows)
        if not self.ce.unrestricted:  # Every prefix brings a denominator of its own.
            bits = reduce(fmpz.lcm, (p.q for p in sampling_law(self.ce.space, self.convert(rows))[0])).bit_length()
        return int(bits * self.ce.samples)

    def weight(self, bits: int) -> float:
        """The work of one product of numbers of this length."""
        return float((1 + bits / 3000) ** 1.5) if self.exact else 0.5

    def _products(self, moving: bool) -> int:
        drawing = 8 * (len(self.ce.space.weights) + len(self.ce.solutions) + self.ce.samples.bit_length())
        return drawing + (self.ce.step_law(self.missing).work if moving else self._extra)
