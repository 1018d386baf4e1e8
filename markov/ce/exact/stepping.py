"""One step of the algorithm from many densities at once, exactly or in wide floats.

Densities share most of their rows, so each distinct row is computed once, as Fractions, and gets a number. A batch of
densities is a table of such numbers. Equal densities are then merged without tolerance, even where masses are floats.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np
from flint import fmpq, fmpz

from markov.ce.model.definition import Model, next_row
from markov.ce.model.rings import OBJECTS
from markov.ce.model.step import Row, sampling_law
from markov.combinatorics import some_of
from markov.domains import RATIONALS, WIDE, Array, Domain, concatenate
from markov.problems.problem import SIMULATE
from markov.problems.rationals import whole_numbers
from markov.problems.words import distinct_rows
from trees.common.containers.arrays import Indices, objects
from trees.common.errors import TooLargeError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote

MOST_SAMPLES = 10**6
"""An N-th power has N times the digits of an exact base, and N times the rounding error of a float."""

_BATCH_ENTRIES = 2**20
_PRODUCT_SECONDS = 1.5e-7  # One product of small exact numbers. The next three are counted in those.
_BATCH_WORK = 10**7
_CALL = 30  # One array operation, however short the array.
_FRACTION = 100  # Updating one entry of a row.


@dataclass(frozen=True)
class DrawLaws:
    """Q of each solution (first axis) and the chance of a dead end, for each density (last axis).

    Exact values are scaled to whole numbers, which is much faster. `unit` undoes that in an event of N draws.
    """

    law: Array
    dead: Array
    unit: Array


def integer_type(bits: int) -> type:
    """Python's own integers are the faster ones while they are short."""
    return int if bits < 1500 else fmpz


class Stepper:
    """The steps of `ce`. With `missing`, a run is followed only until it samples an optimum.

    Exact arrays hold whole numbers and fractions side by side, until `domain.of` makes a result of them. `extra` is
    the number of further products that the caller forms from each density's draws.
    """

    def __init__(self, ce: Model, domain: Domain, missing: bool, extra: int = 0) -> None:
        if ce.samples > MOST_SAMPLES:
            raise TooLargeError(
                say("only {} takes more than {:,} samples, not {}", SIMULATE, MOST_SAMPLES, quote(ce.samples))
            )
        self.ce, self.domain, self.missing, self._extra = ce, domain, missing, extra
        self._ring = OBJECTS if domain is RATIONALS else domain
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

    def convert(self, values: Sequence[Fraction | int] | Sequence[Row]) -> Array:
        """Fractions, or rows of them, as an array."""
        return self._ring.of(self.domain.of(values))

    def entries(self, numbers: Indices) -> Array:
        """The entries of the numbered rows, along a new last axis."""
        if len(self._entries) < len(self.rows):
            self._entries = concatenate([self._entries, self.convert(self.rows[len(self._entries) :])])
        return self._entries[numbers]

    def draws(self, densities: Indices) -> DrawLaws:
        """The law of one draw from each density."""
        if not self.domain.exact:
            return DrawLaws(*self._law(self.entries(densities)), WIDE.ones(len(densities)))
        if self.ce.unrestricted:  # Q is then a product of entries, so the rows can be made whole first.
            used, places = np.unique(densities, return_inverse=True)
            rows = OBJECTS.of([whole_numbers(self.rows[number]) for number in used.tolist()])
            law, dead = map(OBJECTS.operand, self._law(rows[places.reshape(densities.shape)]))
        else:
            law, dead = map(OBJECTS.operand, self._law(self.entries(densities)))
            common = objects([reduce(fmpz.lcm, (value.q for value in column)) for column in law.T])
            whole = np.frompyfunc(lambda value, scale: value.p * (scale // value.q), 2, 1)
            law, dead = whole(law, common), whole(dead, common)
        scales = law.sum(0) + dead
        integers = np.frompyfunc(integer_type(scales[-1].bit_length() * self.ce.samples), 1, 1)
        units = objects([fmpq(1, scale) ** self.ce.samples for scale in scales])
        return DrawLaws(OBJECTS.wrap(integers(law)), OBJECTS.wrap(integers(dead)), OBJECTS.wrap(units))

    def _law(self, entries: Array) -> tuple[Array, Array]:
        count, rows, size = entries.shape
        return sampling_law(self.ce.space, entries.reshape((count, -1)).T.reshape((rows, size, count)))

    def ends(self, draws: DrawLaws) -> tuple[Array, Array]:
        """The chances, in units, that the run stops here at an optimum and at a dead end. The optimum comes first."""
        optimal = (self.ce.space.ranks == 0) & self.missing
        others, zero = draws.law[~optimal].sum(0), draws.dead * 0
        hit = some_of(self.ce.samples, draws.law[optimal].sum(0), others + draws.dead) if self.missing else zero
        return hit, some_of(self.ce.samples, draws.dead, others) if draws.dead.positive().any() else zero

    def moves(self, densities: Indices, draws: DrawLaws, rate: Fraction) -> tuple[Indices, Indices, Array]:
        """For each possible move: which density it leaves, the density it enters, and its chance in units."""
        chances = self.ce.step_law(self.missing).probabilities(draws.law)
        outcomes, sources = np.nonzero(chances.positive())
        targets = self.updated(densities[sources], self.outcomes[outcomes], rate)
        return sources, targets, chances[outcomes, sources]

    def updated(self, densities: Indices, frequencies: Indices, rate: Fraction) -> Indices:
        """Each density after an update towards its own frequencies."""
        before = frequencies if rate == 1 else densities  # Nothing of the old row is left then.
        pairs, groups = distinct_rows(np.stack([before.ravel(), frequencies.ravel()], axis=1))
        rows = (next_row(self.rows[p], self.rows[w], rate, self.ce.margin) for p, w in pairs.tolist())
        return np.array(list(map(self.number, rows)), dtype=np.int64)[groups].reshape(densities.shape)

    @cached_property
    def outcomes(self) -> Indices:
        """The values of w(X), as densities."""
        return np.array([list(map(self.number, outcome)) for outcome in self.ce.step_law(self.missing).outcomes])

    @cached_property
    def _outcome_rows(self) -> int:
        return len(np.unique(self.outcomes))

    def batches(self, densities: Indices, moving: bool) -> Iterator[slice]:
        """Parts of `densities` that each take little memory, and about a second at most."""
        each = self._products(moving) * self._weight(self.bits(densities))
        held = self.ce.step_law(self.missing).footprint * densities.shape[1] if moving else 8 * len(self.ce.solutions)
        size = max(1, min(_BATCH_ENTRIES // held, max(int(_BATCH_WORK / each), 64)))
        return (slice(first, first + size) for first in range(0, len(densities), size))

    def seconds(self, densities: Indices, moving: bool, mass_bits: int = 0) -> float:
        """The work of `draws` and `ends` on all `densities`, and of `moves` too if they are `moving`."""
        bits = self.bits(densities)
        call = _CALL if self.domain.exact else 5 * _CALL
        work = len(densities) * self._products(moving) * self._weight(bits) + call * self._products(False)
        moves = len(self.outcomes) if moving else 1
        work += 20 * len(densities) * moves * self._weight(bits + mass_bits)
        if moving:
            used = np.unique(densities)
            pairs = min(len(used) * self._outcome_rows, densities.size * moves)
            row_bits = self.rows[used[-1]][0].denominator.bit_length()
            work += pairs * len(self.ce.alphabet) * _FRACTION * (1 + row_bits / 1000) ** 2
            work += 2 * call * self.ce.step_law(self.missing).calls
        return work * _PRODUCT_SECONDS

    def bits(self, densities: Indices) -> int:
        """About how long an exact probability of N draws is, judging by the last density."""
        if not self.domain.exact:
            return 0
        rows = [self.rows[number] for number in densities[-1].tolist()]
        bits = sum(math.lcm(*(p.denominator for p in row)).bit_length() for row in rows) * self.ce.length // len(rows)
        if not self.ce.unrestricted:  # Every prefix brings a denominator of its own.
            law = OBJECTS.operand(sampling_law(self.ce.space, self.convert(rows))[0])
            bits = reduce(fmpz.lcm, (p.q for p in law)).bit_length()
        return int(bits * self.ce.samples)

    def _weight(self, bits: int) -> float:
        """The work of one product of numbers of this length."""
        return float((1 + bits / 3000) ** 1.5) if self.domain.exact else 0.5

    def _products(self, moving: bool) -> int:
        drawing = 8 * (len(self.ce.space.weights) + len(self.ce.solutions) + self.ce.samples.bit_length())
        return drawing + (self.ce.step_law(self.missing).work if moving else self._extra)
