"""UMDA on a function of the number of ones, without listing the strings.

The state is the histogram of the frequencies, and the next one follows from the histogram c of the elite's column
sums. Without selection the elite is N_b independent strings, its columns are independent binomials, and c has the
Wright-Fisher law F. Given their column sums, all tables of N_b strings are equally likely, whatever the frequencies. So
the generating function of `markov.ce.model.step` becomes

    P(c) = F(c) sum_j sum_m B(j, m) G(j, m; c),

where G is the share, among the tables with the histogram c, of those whose first m strings are better than level j and
whose others lie in it. It does not depend on the state. B is C(N, m) times the chance that the other draws leave that
elite in place, and does not depend on c. The selection is thus one product of matrices, and nothing is subtracted.
"""

import math
import operator
from collections import Counter
from fractions import Fraction
from itertools import accumulate, combinations_with_replacement

import numpy as np
from flint import arb, fmpz

from markov.ce.exact.explored import Explored
from markov.ce.exact.multisets import GrowingMultisets, joint_members
from markov.ce.exact.symmetry import Blocks
from markov.ce.model.definition import Model, next_row
from markov.ce.model.step import Row
from markov.ce.results import IN_FLOATS, OPTIMUM
from markov.combinatorics import multiset_count, powers, some_of
from markov.domains import Array, Domain, concatenate, narrowed
from markov.domains.rationals import operation_seconds
from markov.elimination import product
from markov.elimination.accuracy import noting, report_error
from markov.elimination.effort import Budget, most_seconds, require_practical
from markov.elimination.integers import dense_seconds
from markov.elimination.storage import Sparse
from markov.problems.problem import SIMULATE
from markov.problems.words import distinct_rows
from trees.common.balls import precision
from trees.common.containers.arrays import Indices, objects
from trees.common.errors import TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress
from trees.common.wording.sentences import say
from trees.common.wording.text import quote

MOST_HISTOGRAMS = 8000
"""The states of the chain, which is dense."""

_WHAT = "the chain of histograms"
_BYTES_PER_ENTRY = 56
_BATCH_ENTRIES = 2**23
_FLOAT_SECONDS = 3e-8  # A product and a sum of wide floats in NumPy.
_MATRIX_SECONDS = 1e-9  # The same inside a product of matrices.


def histogram_chain(ce: Model, levels: Indices, domain: Domain, blocks: Blocks, missing: bool) -> Explored:
    """The chain for a plain elite at rho = 1. `levels[u]` is the level of a string with u ones.

    With `missing` it enters `OPTIMUM` once an optimum is sampled.
    """
    _require_small(ce, levels, domain, blocks, missing)
    step = _Step(ce, levels, domain, blocks, missing)
    numbers, states = step.states()
    ends = [OPTIMUM] if missing else []
    size = len(numbers) + len(ends)
    matrix = domain.zeros((size, size))
    batch = max(1, _BATCH_ENTRIES // step.width)
    with progress("Building the chain", len(numbers)) as advance:
        for first in range(0, len(numbers), batch):
            sources = numbers[first : first + batch]
            part = slice(first, first + len(sources))
            moves, hits = step.moves(sources)
            _add_columns(matrix[part], states, moves)
            if missing:
                matrix[part, -1] = hits
            advance(len(sources))
    if missing:
        matrix[-1, -1] = 1
    with noting() as notes:
        if not domain.exact:  # An entry is a product of N L frequencies, each rounded.
            report_error(step.draws * ce.length * 2.0**-53)
    return Explored(narrowed(matrix), step.rows, numbers, ends, blocks, notes)


def _add_columns(matrix: Array, columns: Indices, values: Array) -> None:
    """Write the columns of `values` to their places in `matrix`, adding those that a margin gives one place."""
    if len(np.unique(columns)) == len(columns):
        matrix[:, columns] = values
        return
    shape = len(columns), matrix.shape[1]
    merging = Sparse.from_entries(np.arange(len(columns)), columns, values.domain.ones(len(columns)), shape)
    matrix[:] = product(values, merging)


def _selects(ce: Model, levels: Indices, missing: bool) -> bool:
    """Whether the law of the elite differs from that of N_b independent strings."""
    return missing or (ce.elite < ce.samples and bool(levels.any()))


class _Step:
    """The frequencies that occur are numbered, and `rows` has them."""

    def __init__(self, ce: Model, levels: Indices, domain: Domain, blocks: Blocks, missing: bool) -> None:
        self._ce, self._levels, self._domain, self._blocks = ce, levels, domain, blocks
        elite = ce.elite
        shares = [(Fraction(elite - ones, elite), Fraction(ones, elite)) for ones in range(elite + 1)]
        numbers: dict[Row, int] = {}
        self._after = np.array(
            [numbers.setdefault(next_row(w, w, Fraction(1), ce.margin), len(numbers)) for w in shares]
        )
        self._start = np.array([[numbers.setdefault(row, len(numbers)) for row in ce.start]])
        self.rows = list(numbers)
        self._bits = domain.of(self.rows)
        self._selects = _selects(ce, levels, missing)
        self.draws = ce.samples if self._selects else elite
        self._factorials = _factorials(self.draws, domain)
        self._binomials = self._binomial_laws()
        self._multisets = [GrowingMultisets(elite + 1, len(block)) for block in blocks.members]
        self._sums = joint_members(blocks, self._multisets)
        self._possible: Indices | slice = slice(None)
        self.width = len(self._sums)
        """About how many numbers `moves` holds for each source."""
        if self._selects:
            self._counted = range(1 if missing else 0, int(levels.max()) + 1)
            histograms = distinct_rows(np.sort(self._sums, axis=1))[1]
            table = _shares_of_tables(levels, self._counted, elite, domain)[:, histograms]
            self._possible = np.flatnonzero(table.positive().any(axis=0))
            self._shares = table[:, self._possible]
            self._ones = GrowingMultisets(2, ce.length)
            self.width += 4 * ce.samples

    def states(self) -> tuple[Indices, Indices]:
        """The states, the start first, and the state that each column of `moves` leads to."""
        entered = np.concatenate([self._start, self._after[self._sums[self._possible]]])
        distinct, places = distinct_rows(self._blocks.canonical(entered))
        order = np.argsort(np.arange(len(distinct)) != places[0], kind="stable")
        return distinct[order], np.argsort(order)[places[1:]]

    def moves(self, sources: Indices) -> tuple[Array, Array]:
        """For each source the chance of each possible histogram, and that of a sample with an optimum if it selects."""
        laws = (
            multisets.laws(self._binomials, sources[:, block])
            for multisets, block in zip(self._multisets, self._blocks.members, strict=True)
        )
        neutral = next(laws)
        for law in laws:
            neutral = (neutral[:, :, None] * law[:, None]).reshape((len(sources), -1))
        if not self._selects:
            return neutral, self._domain.zeros(len(sources))
        by_ones = self._ones.laws(self._bits, sources)
        masses = [by_ones[:, self._levels == level].sum(1) for level in range(self._counted.stop)]
        worse = [*accumulate(masses[:0:-1], initial=self._domain.zeros(len(sources)))][::-1]
        hits = some_of(self._ce.samples, masses[0], worse[0])
        ways = self._ways_to_lose()
        spare = len(ways) - 1
        boundaries = [product(powers(masses[j], spare)[:, ::-1] * powers(worse[j], spare), ways) for j in self._counted]
        return neutral[:, self._possible] * product(concatenate(boundaries, axis=1), self._shares), hits

    def _binomial_laws(self) -> Array:
        """For each frequency, the law of a column sum without selection."""
        elite, factorials = self._ce.elite, self._factorials
        ways = factorials[elite] / (factorials[: elite + 1] * factorials[elite::-1])
        return powers(self._bits[:, 0], elite)[:, ::-1] * powers(self._bits[:, 1], elite) * ways

    def _ways_to_lose(self) -> Array:
        """N! / (w! m! (N - m - w)!): the ways for w draws to be worse than the elite's last level, and m better."""
        samples, factorials = self._ce.samples, self._factorials
        worse, better = np.arange(samples - self._ce.elite + 1)[:, None], np.arange(self._ce.elite)
        return factorials[samples] / (factorials[worse] * factorials[better] * factorials[samples - worse - better])


def _factorials(most: int, domain: Domain) -> Array:
    with precision(96):
        first = fmpz(1) if domain.exact else arb(1)
        return domain.of(objects(list(accumulate(range(1, most + 1), operator.mul, initial=first))))


def _shares_of_tables(levels: Indices, counted: range, elite: int, domain: Domain) -> Array:
    """G, with a row for each counted level and each m. The tables are counted by adding one string after another."""
    length = len(levels) - 1
    every = domain.ones((1, 1))
    better = [every for _ in counted]
    mixed = [every[:0] for _ in counted]
    for strings in range(elite):
        sources, targets, ones, ways = _one_more_string(length, strings, domain)
        shape = multiset_count(strings + 1, length), multiset_count(strings + 2, length)
        every = product(every, Sparse.from_entries(sources, targets, ways, shape))
        for k, level in enumerate(counted):
            own, above = levels[ones] == level, (counted.start <= levels[ones]) & (levels[ones] < level)
            adding = Sparse.from_entries(sources[own], targets[own], ways[own], shape)
            mixed[k] = product(concatenate([mixed[k], better[k]]), adding)
            if strings + 1 < elite:
                better[k] = product(better[k], Sparse.from_entries(sources[above], targets[above], ways[above], shape))
    return concatenate([every[:0], *mixed]) / every


def _one_more_string(length: int, strings: int, domain: Domain) -> tuple[Indices, Indices, Indices, Array]:
    """From the histograms of the column sums of so many strings to those of one more, with its ones and its ways."""
    units = [1 << length.bit_length() * total for total in range(strings + 2)]  # A field for the count of each sum.
    larger = combinations_with_replacement(units, length)
    places = {sum(columns): place for place, columns in enumerate(larger)}
    found = []
    for source, columns in enumerate(combinations_with_replacement(range(strings + 1), length)):
        options = [(sum(units[total] for total in columns), 0, 1)]
        for total, count in Counter(columns).items():
            rise = units[total + 1] - units[total]
            choices = [(k * rise, k, math.comb(count, k)) for k in range(count + 1)]
            options = [(code + a, ones + k, ways * c) for code, ones, ways in options for a, k, c in choices]
        found += sorted((source, places[code], ones, ways) for code, ones, ways in options)
    sources, targets, ones, ways = zip(*found, strict=True)
    return np.array(sources), np.array(targets), np.array(ones), domain.of(objects(ways))


def _require_small(ce: Model, levels: Indices, domain: Domain, blocks: Blocks, missing: bool) -> None:
    """Refuse from the sizes alone."""
    length, elite = ce.length, ce.elite
    at_the_margin = math.floor(ce.margin * elite) + 1
    values = elite + 3 - 2 * at_the_margin
    if values > MOST_HISTOGRAMS or (states := blocks.count([values] * length)) > MOST_HISTOGRAMS:
        raise TooLargeError(say("{} has more than {:,} states. {}", _WHAT, MOST_HISTOGRAMS, _what_fits(blocks, values)))
    columns = blocks.count([elite + 1] * length)
    advice = say("Use a shorter string, fewer samples, a smaller elite or {}.", SIMULATE)
    require_memory(_BYTES_PER_ENTRY * max(states, length + 4 * elite) * columns, _WHAT, advice)
    arrays, matrices, counting = states * columns * (2 * elite + 4 if length > 1 else 4), 0, 0.0
    draws = elite
    if _selects(ce, levels, missing):
        draws, ranks, spare = ce.samples, int(levels.max()) + 1, ce.samples - elite + 1
        additions = multiset_count(2 * elite, length)
        require_memory(300 * additions + 100 * spare * elite, _WHAT, advice)
        arrays += states * (3 * ranks * spare + 20 * length) + ranks * elite**2 * columns // (length + 2)
        matrices = states * ranks * elite * (columns + spare)
        counting = additions * (1 + elite / (length + 1)) * (4e-6 + 5e-8 * ranks * elite / (length + 2))
    if not domain.exact:
        Budget(_WHAT, advice=advice).require(arrays * _FLOAT_SECONDS + matrices * _MATRIX_SECONDS + counting)
        return
    denominator = math.lcm(elite, ce.margin.denominator)
    bits = draws * length * math.log2(max(denominator, *(row[0].denominator for row in ce.start)))
    seconds = (arrays + matrices / 10) * (5e-7 + operation_seconds(bits) / 20) + counting
    Budget(say("{} of {:,} exact states", _WHAT, states), most_seconds(), say("Use {}.", IN_FLOATS)).require(seconds)
    require_practical(dense_seconds(states, bits), states)


def _what_fits(blocks: Blocks, values: int) -> str:
    if values > MOST_HISTOGRAMS or len(blocks.members) > 1:
        return say("Use a shorter string, a smaller elite or {}.", SIMULATE)
    longest = 1
    while multiset_count(values, longest + 1) <= MOST_HISTOGRAMS:
        longest += 1
    return say("With this elite it reaches $L = {}$; beyond that, use {}.", quote(longest), SIMULATE)
