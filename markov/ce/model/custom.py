"""A user's own update w(X), which Section IV of Wu and Kolonko allows if, at each position,

(i)   its values are a law on the symbols,
(ii)  a symbol that every draw has there gets 1, and
(iii) a symbol that no draw has there gets 0.

Nothing else is known of such a function, so its exact law comes from calling it on all |S|^N samples.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import TypeAlias

import numpy as np

from markov.ce.model.rules import Draws, UpdateRule
from markov.ce.model.step import Density, ListedLaw, Row, StepLaw
from markov.problems.problem import SIMULATE, Problem, Space
from markov.problems.rationals import ROUNDING_OF_A_SUM, as_fraction, normalised
from markov.problems.tables import BySymbol
from markov.problems.words import Solution, Word
from trees.common.containers.arrays import Floats
from trees.common.errors import InputError, TooLargeError, located
from trees.common.wording.sentences import Text, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value
from trees.numbers.scalars import Cost, public

UpdateFunction: TypeAlias = Callable[[tuple[Solution, ...], tuple[Value, ...]], Sequence[BySymbol]]
"""From the solutions of a sample in the order drawn, and their costs, to a {symbol: frequency} for each position."""

MOST_SAMPLES = 2**16
"""On how many samples the function is called for an exact law."""

_WORK_OF_A_SYMBOL = 500
_REMEMBERED_ROWS = 2**12


class CustomUpdate(UpdateRule):
    """The update of one model by a function, each of whose results is checked for the properties (i) to (iii)."""

    def __init__(self, function: UpdateFunction, problem: Problem, samples: int) -> None:
        self.size, self._function, self._problem = samples, function, problem
        self.work = _WORK_OF_A_SYMBOL * problem.length * (samples + len(problem.alphabet))

    @property
    def text(self) -> Text:
        return say("them by the function {}", quote(getattr(self._function, "__name__", "given")))

    def for_samples(self, samples: int) -> "CustomUpdate":
        return CustomUpdate(self._function, self._problem, samples)

    @property
    def has_properties(self) -> bool | None:
        if not self._is_listed():
            return None
        _ = self._table  # It refuses a sample on which a property fails.
        return True

    def is_exact(self, problem: Problem) -> bool:
        return self._is_listed() and self._table[1]

    def most_outcomes(self) -> int:
        return len({w for w, _ in self._table[0]}) if self._is_listed() else MOST_SAMPLES**2

    def law(self, space: Space, shape: tuple[int, int], samples: int, missing: bool) -> StepLaw:
        if not self._is_listed():
            raise TooLargeError(
                say(
                    "an exact step calls the update function on every sample, and {:,}^{:,} is over {:,}: use {}",
                    len(space.words),
                    samples,
                    MOST_SAMPLES,
                    SIMULATE,
                )
            )
        left_out = set(space.levels[0] if missing else ())
        return ListedLaw({key: count for key, count in self._table[0].items() if left_out.isdisjoint(key[1])}, samples)

    def frequencies(self, draws: Draws, shape: tuple[int, int], random: np.random.Generator) -> Floats:
        found = [
            self._at(list(map(tuple, words)), [draws.costs[rank] for rank in ranks])[0]
            for words, ranks in zip(draws.words.tolist(), draws.ranks.tolist(), strict=True)
        ]
        return np.array(found, dtype=float)

    def _is_listed(self) -> bool:
        try:
            solutions = len(self._problem.space.words)
        except TooLargeError:
            return False
        return bool(solutions ** min(self.size, MOST_SAMPLES.bit_length()) <= MOST_SAMPLES)

    @cached_property
    def _table(self) -> tuple[Counter[tuple[Density, tuple[int, ...]]], bool]:
        """In how many orders each multiset of solutions gives each w, and whether every w was exact."""
        space, exact = self._problem.space, True
        counts: Counter[tuple[Density, tuple[int, ...]]] = Counter()
        for sample in itertools.product(range(len(space.words)), repeat=self.size):
            w, rational = self._at([space.words[s] for s in sample], [space.costs[s] for s in sample])
            counts[w, tuple(sorted(sample))] += 1
            exact &= rational
        return counts, exact

    def _at(self, words: Sequence[Word], costs: Sequence[Cost]) -> tuple[Density, bool]:
        """w of one sample, and whether it is exact."""
        problem = self._problem
        sample = tuple(map(problem.name, words))
        rows = self._function(sample, tuple(map(public, costs)))
        try:
            return _checked(rows, problem.alphabet, list(zip(*words, strict=True)))
        except InputError:
            with located(f"the update function, on the sample {quote(sample)}"):
                raise


def _checked(rows: Sequence[BySymbol], alphabet: tuple[Hashable, ...], columns: Sequence[Word]) -> tuple[Density, bool]:
    """`columns` has the symbols that were drawn at each position."""
    if not (isinstance(rows, Sequence) and len(rows) == len(columns) and all(isinstance(row, Mapping) for row in rows)):
        raise InputError(f"it must give a list of {len(columns)} {{symbol: frequency}}, not {quote(rows)}")
    density, exact = [], True
    for position, (mapping, column) in enumerate(zip(rows, columns, strict=True), 1):
        given: dict[Hashable, Number] = dict(mapping.items())
        if unknown := given.keys() - set(alphabet):
            raise InputError(f"it names {quote(unknown.pop())}, but the alphabet is {quote(alphabet)}")
        values = [given.get(symbol, 0) for symbol in alphabet]
        if not all(isinstance(value, Hashable) for value in values):
            raise InputError(f"its frequencies must be numbers, not {quote(given)}")
        row, rational = _law(*values)
        if row is None:
            raise InputError(f"property (i) fails at position {position}: {quote(given)} is not a law")
        if strays := [a for a, share in enumerate(row) if share and a not in column]:
            failed = "properties (ii) and (iii) fail" if len(set(column)) == 1 else "property (iii) fails"
            symbol, share = quote(alphabet[strays[0]]), quote(values[strays[0]])
            raise InputError(f"{failed} at position {position}: no draw has {symbol} there, but it gets {share}")
        density.append(row)
        exact &= rational
    return tuple(density), exact


@lru_cache(_REMEMBERED_ROWS, typed=True)
def _law(*values: Number) -> tuple[Row | None, bool]:
    """The values as fractions, or None if they are not a law; and whether they are exact."""
    read = [as_fraction(value, "a frequency") for value in values]
    shares, exact = [share for share, _ in read], all(rational for _, rational in read)
    if min(shares) < 0 or abs(sum(shares, Fraction(0)) - 1) > (0 if exact else ROUNDING_OF_A_SUM):
        return None, exact
    return normalised(shares), exact
