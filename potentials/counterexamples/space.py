"""A space of GAs: some shapes (L, M and the operators), the values that fitness may take, and a rule for lambda.

An *instance* is a shape with a table that gives each genotype a *level*: the position of its value among the
space's rising values.
"""

from __future__ import annotations

import math
import random
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import cycle, islice, product
from typing import Any, NamedTuple, TypeAlias, TypeVar

from markov.ga import GeneticAlgorithm, Proportional, Selection
from markov.ga.operators.names import has_name, read_selection
from potentials.counterexamples.rules import Rule
from potentials.counterexamples.symmetry import Levels, Symmetry, cube_symmetries, orbit_count, representatives
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.sentences import Text, say
from trees.common.wording.text import in_full, listing, quote
from trees.common.wording.values import Number
from trees.logsum import Exact
from trees.numbers.floats import Rounding, exact_value
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_cost, as_integer, as_rational

LONGEST = 8
LONGEST_SYMMETRIC = 5
"""Longer strings have too many tables to enumerate, so their symmetries are not listed."""
MOST_VALUES = 10**12
MOST_SHAPES = 1000

_RANGE = re.compile(r"\s*([-+]?[0-9]{1,30})\s*\.\.\s*([-+]?[0-9]{1,30})\s*")

T = TypeVar("T")
CrossoverLaw: TypeAlias = "str | Mapping[Iterable[int], Number]"
Values: TypeAlias = "str | Iterable[Number | Exact]"
Stored: TypeAlias = tuple[int, Sequence[int]]
"""An `Instance` as JSON gives it back."""


class Shape(NamedTuple):
    """All of a GA but its fitness."""

    length: int
    population: int
    crossover: CrossoverLaw
    order: str
    selection: str
    elitism: bool


class Instance(NamedTuple):
    """The position of a shape in its space, and a table of levels."""

    shape: int
    levels: Levels


class Space:
    """The GAs to search. The sizes and the operators are each one value or a list of them.

    Args:
        length: L, up to 8.
        population: M.
        crossover: A name that `GeneticAlgorithm` takes, or {set of loci: probability}.
        crossover_rate: The probability that a pair crosses.
        order: The operators of a generation, as `GeneticAlgorithm` takes them.
        selection: A built-in selection, as an object or as text such as "tournament(2)".
        elitism: Whether a generation ends with elitism.
        log_fitness: The values that a genotype may have: a range, a list, or text such as "0..20", the default.
        fitness: The same for f itself, in place of `log_fitness`.
        lam: A number or a formula in M, L and Delta; "suzuki" or "albuquerque-mazza", for just above that bound; or
            ">" before any of these, for every lambda above it.

    >>> print(Space(length=3, population=[2, 3], crossover="one-point", log_fitness=range(5)))
    L = 3, M = 2 or 3, crossover one-point at rate 1, order mutation-crossover-selection, log-fitness in 0..4,
    lambda just above M*Delta/(M - 1)
    """

    def __init__(
        self,
        length: int | Iterable[int],
        population: int | Iterable[int],
        crossover: CrossoverLaw | Iterable[CrossoverLaw] = "none",
        *,
        crossover_rate: Number = 1,
        order: str | Iterable[str] = "mutation-crossover-selection",
        selection: str | Selection | Iterable[str | Selection] = "proportional",
        elitism: bool | Iterable[bool] = False,
        log_fitness: Values | None = None,
        fitness: Values | None = None,
        lam: Number = "suzuki",
    ) -> None:
        if fitness is not None and log_fitness is not None:
            raise InputError("give the values of either fitness or log_fitness, not both")
        if fitness is not None:
            self._scale, given = "fitness", fitness
        else:
            self._scale, given = "log_fitness", range(21) if log_fitness is None else log_fitness
        self._values = _values(given, self._scale)
        self._rate = read_parameter(crossover_rate, "crossover_rate", least=0, most=1).value
        self._rule = Rule.read(lam)
        self._choices: tuple[list[Any], ...] = (
            sorted({as_integer(value, "length", 1) for value in _several(length, "length")}),
            sorted({as_integer(value, "population", 2) for value in _several(population, "population")}),
            _distinct([dict(kind) if isinstance(kind, Mapping) else kind for kind in _several(crossover, "crossover")]),
            _distinct(_several(order, "order")),
            _distinct([_selection_name(kind) for kind in _several(selection, "selection")]),
            _distinct(_several(elitism, "elitism")),
        )
        if self._choices[0][-1] > LONGEST:
            raise TooLargeError(f"a search takes a length of at most {LONGEST}, not {quote(self._choices[0][-1])}")
        if math.prod(map(len, self._choices)) > MOST_SHAPES:
            raise TooLargeError(f"a search takes at most {MOST_SHAPES:,} combinations of L, M and the operators")
        self._shapes = tuple(Shape(*choice) for choice in product(*self._choices))
        self._masks: list[dict[frozenset[int], Fraction]] = []
        for ga in self.examples():
            ga.family(1)  # It refuses a shape that is too large for a verdict.
            self._masks.append(dict(ga.crossover.masks))

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """Every combination of L, M and the operators, the smallest first."""
        return self._shapes

    @property
    def rule(self) -> Rule:
        """The rule for lambda."""
        return self._rule

    @property
    def level_count(self) -> int:
        """How many values a genotype may have."""
        return len(self._values)

    @property
    def rational(self) -> bool:
        """Whether each value of the log-fitness is a fraction."""
        if self._scale == "fitness":
            return False
        return isinstance(self._values, range) or all(isinstance(value, Fraction) for value in self._values)

    def build(self, instance: Instance) -> GeneticAlgorithm:
        """The GA of an instance.

        Args:
            instance: One that `every` or `draws` gave.
        """
        shape = self._shapes[instance.shape]
        table = {f"{genotype:0{shape.length}b}": self._values[level] for genotype, level in enumerate(instance.levels)}
        values: dict[str, Any] = {self._scale: table}
        return GeneticAlgorithm(**values, **shape._asdict(), crossover_rate=self._rate)

    def examples(self) -> Iterator[GeneticAlgorithm]:
        """A GA of each shape, with flat fitness."""
        for position, shape in enumerate(self._shapes):
            yield self.build(Instance(position, (0,) * 2**shape.length))

    def symmetries(self, shape: int, symmetric: bool) -> list[Symmetry]:
        """The symmetries of the cube that a shape's operators respect.

        Args:
            shape: A position in `shapes`.
            symmetric: Whether the claim respects them too. If not, only the identity is left.
        """
        length = self._shapes[shape].length
        if not symmetric or length > LONGEST_SYMMETRIC:
            return [tuple(range(2**length))]
        return cube_symmetries(length, self._masks[shape])

    def size(self, symmetric: bool = False) -> int:
        """The number of instances.

        Args:
            symmetric: Whether to count them up to symmetry.
        """
        shapes = range(len(self._shapes))
        return sum(orbit_count(len(self._values), self.symmetries(shape, symmetric)) for shape in shapes)

    def every(self, symmetric: bool) -> Iterator[Instance]:
        """The `size(symmetric)` instances, in a fixed order.

        Args:
            symmetric: Whether to give only one of each class under the symmetries.
        """
        for shape in range(len(self._shapes)):
            for levels in representatives(len(self._values), self.symmetries(shape, symmetric)):
                yield Instance(shape, levels)

    def draws(self, seed: int) -> Iterator[Instance]:
        """Endless instances: the shapes in turn, each with a random table.

        Args:
            seed: The same seed gives the same instances, in every release.
        """
        stream = random.Random(seed)
        for shape in cycle(range(len(self._shapes))):
            yield Instance(shape, _random_table(stream, 2 ** self._shapes[shape].length, len(self._values)))

    def to_dict(self) -> dict[str, Any]:
        """Everything that defines the space, as plain data.

        The default selection and no elitism are left out, since stored checkpoints know their space by these fields.
        """
        lengths, populations, crossovers, orders, selections, elitisms = self._choices
        values = self._values
        operators: dict[str, list[str] | list[bool]] = {}
        if selections != [Proportional().name]:
            operators["selection"] = list(selections)
        if any(elitisms):
            operators["elitism"] = list(map(bool, elitisms))
        return {
            "length": list(lengths),
            "population": list(populations),
            "crossover": [_crossover_text(crossover) for crossover in crossovers],
            "crossover_rate": in_full(self._rate),
            "order": list(orders),
            **operators,
            self._scale: f"{values[0]}..{values[-1]}" if _consecutive(values) else list(map(in_full, values)),
            "lambda": str(self._rule),
        }

    def in_words(self) -> Text:
        """The space as a report states it."""
        fields = self.to_dict()
        L, M, crossover, order = (
            " or ".join(map(str, fields[name])) for name in ("length", "population", "crossover", "order")
        )
        crossing = "no crossover" if crossover == "none" else f"crossover {crossover} at rate {self._rate}"
        operators = [crossing]
        if "selection" in fields:
            operators.append(f"{' or '.join(fields['selection'])} selection")
        if "elitism" in fields:
            operators.append("elitism" if all(fields["elitism"]) else "with or without elitism")
        values = fields[self._scale]
        values = values if isinstance(values, str) else f"{{{listing(values, 12)}}}"
        scale = self._scale.replace("_", "-")
        return say(
            "$L = {}$, $M = {}$, {}, order {}, {} in {}, {}",
            L,
            M,
            ", ".join(operators),
            order,
            scale,
            values,
            self._rule.in_words(),
        )

    def __repr__(self) -> str:
        return str(self.in_words())


def stored_instance(space: Space, stored: Stored) -> Instance:
    """An instance from a checkpoint. It is a ValueError if `space` has no such instance."""
    shape, levels = stored
    instance = Instance(int(shape), tuple(map(int, levels)))
    if not 0 <= instance.shape < len(space.shapes) or len(levels) != 2 ** space.shapes[instance.shape].length:
        raise ValueError
    if not all(0 <= level < space.level_count for level in instance.levels):
        raise ValueError
    return instance


def _random_table(stream: random.Random, size: int, levels: int) -> Levels:
    """Uniform levels; then, each in half of the tables, deep valleys and a close rival to the optimum.

    Claims break at such edges, which uniform tables seldom have.
    """

    def below(limit: int) -> int:
        # Of Python's generator, only random() is promised to give the same stream in every version.
        return int(stream.random() * limit)

    table = [below(levels) for _ in range(size)]
    if below(2):
        table = [level if below(2) else 0 for level in table]
    if below(2):
        table[below(size)] = max(max(table) - 1, 0)
    return tuple(table)


def _spelled(given: T) -> T | range:
    """`given`, with text such as "0..20" as the range that it spells."""
    match = _RANGE.fullmatch(given) if isinstance(given, str) else None
    return range(int(match[1]), int(match[2]) + 1) if match else given


def _several(given: object, what: str, most: int = MOST_SHAPES) -> list[object]:
    """One value or many, as a list."""
    given = _spelled(given)
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        return [given]
    values = list(islice(given, most + 1))
    if not values:
        raise InputError(f"{what} has no values")
    if len(values) > most:
        raise TooLargeError(f"{what} lists more than {most:,} values")
    return values


def _selection_name(given: object) -> str:
    selection = read_selection(given)
    if not has_name(selection):
        raise InputError(f"a search stores its space and its finds, and no file can hold {selection}")
    return selection.name


def _distinct(values: list[T]) -> list[T]:
    return [value for place, value in enumerate(values) if value not in values[:place]]


def _values(given: Values, scale: str) -> Sequence[int | Exact]:
    """The distinct values, rising. A range stays a range, so that it may be wide."""
    spelled = _spelled(given)
    values: Sequence[int | Exact]
    if isinstance(spelled, range) and spelled and abs(spelled.step) == 1:
        if spelled[MOST_VALUES:]:
            raise TooLargeError(f"{scale} ranges over more than {MOST_VALUES:,} values")
        values = spelled[:: spelled.step]
    elif isinstance(spelled, str | Mapping) or not isinstance(spelled, Iterable):
        raise InputError(f"{scale} must be a range such as '0..20' or a list of values, not {quote(given)}")
    else:
        read = as_rational if scale == "fitness" else as_cost
        listed = _several(spelled, scale, 100_000)
        rounding = Rounding.of(listed, subtracted=scale != "fitness")
        values = sorted({exact_value(read(value, scale), rounding, scale) for value in listed})
    if scale == "fitness" and values[0] <= 0:
        raise InputError(f"fitness must be positive, but its values start at {quote(values[0])}")
    return values


def _consecutive(values: Sequence[int | Exact]) -> bool:
    first = values[0]
    return isinstance(values, range) or (
        isinstance(first, Fraction) and first.denominator == 1 and all(v == first + k for k, v in enumerate(values))
    )


def _crossover_text(crossover: CrossoverLaw) -> str:
    if not isinstance(crossover, Mapping):
        return str(crossover)
    return "; ".join(sorted(f"{in_full(mask)}: {in_full(weight)}" for mask, weight in crossover.items()))
