"""Reading a fitness function: from a table, a function of the bit string or a named problem, to exact values."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, cmp_to_key
from itertools import pairwise, product
from typing import TypeAlias, cast

import numpy as np

from markov.domains.balls import enclose
from markov.problems.bits import BitProblem, named_problem
from markov.problems.problem import Problem
from trees.common.containers.arrays import Indices
from trees.common.errors import InputError
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, is_sympy
from trees.logsum import Exact, log
from trees.numbers.floats import Rounding, tied_together
from trees.numbers.parameters import Formula
from trees.numbers.scalars import Scalar, as_cost, as_integer, as_number, exact_cost, public

Given: TypeAlias = "Number | Exact"
Fitness: TypeAlias = "Mapping[str, Given] | Iterable[tuple[str, Given]] | Callable[[str], Given] | BitProblem | str"
"""A table by genotype, a function of the bit string, or a problem or its name."""


def genotypes(length: int) -> tuple[str, ...]:
    """The strings of `length` bits. The number of a genotype is its place here: its bits, read in binary."""
    return tuple(map("".join, product("01", repeat=length)))


@dataclass(frozen=True)
class Landscape:
    """The fitness of each genotype, with floats read as they were meant.

    `values` are log f if `logarithmic`, and otherwise f itself, which may then be any real number. `radius` is the
    most rounding that is left in one.
    """

    values: tuple[Formula, ...]
    logarithmic: bool
    exact: bool
    radius: float

    @cached_property
    def logs(self) -> tuple[Exact, ...]:
        """log f."""
        if self.logarithmic:
            return self.values
        if any(value <= 0 for value in self.values):
            raise InputError("this needs log f, but the fitness is not positive everywhere")
        return tuple(_logarithm(value, "the fitness") for value in self.values)

    @cached_property
    def gaps(self) -> tuple[Exact, ...]:
        """max log f - log f."""
        best = self.logs[int(self.levels.argmax())]
        return tuple(best - value for value in self.logs)

    @cached_property
    def levels(self) -> Indices:
        """Each genotype's place among the distinct values of f, rising."""
        keys: Sequence[Formula] = self.values
        if any(map(is_sympy, keys)):
            keys = list(map(cmp_to_key(_compare), keys))
        order = sorted(range(len(keys)), key=keys.__getitem__)
        levels = np.zeros(len(keys), dtype=np.int32)
        levels[order[1:]] = np.cumsum([keys[i] != keys[j] for i, j in pairwise(order)])
        return levels


def _compare(first: Formula, second: Formula) -> int:
    """The sign of a difference of constants. One that is 0 in disguise is refused."""
    difference = public(first) - public(second)
    if difference == 0:
        return 0
    return 1 if enclose(difference) > 0 else -1


class FitnessSource:
    """A fitness as it was given. Its `length` is known before any of its 2^L values is looked at."""

    def __init__(
        self, fitness: Fitness | None, log_fitness: Fitness | None, length: int | None, default: Given | None
    ) -> None:
        given = log_fitness if fitness is None else fitness
        if given is None or (fitness is not None and log_fitness is not None):
            raise InputError("give either fitness or log_fitness" + ("" if fitness is None else ", not both"))
        self._name = "log_fitness" if fitness is None else "fitness"
        length = None if length is None else as_integer(length, "length", 1)
        if isinstance(given, str):
            given = named_problem(given, **({} if length is None else {"length": length}))
        self._default = default
        self._table: dict[str, Given] = {}
        self._function: Callable[[str], Given] | None = None
        if isinstance(given, BitProblem):
            self._function = given if fitness is None else lambda bits: 1 + given(bits)
            if length not in (None, given.length):
                raise InputError(f"length is {quote(length)}, but the problem has the length {quote(given.length)}")
            length = given.length
        elif isinstance(given, Problem):
            raise InputError(
                f"{self._name} is a {type(given).__name__}, which has a cost to minimise and no score: "
                "give a table or a function whose higher values are better"
            )
        elif isinstance(given, type):
            raise InputError(f"{self._name} is the class {given.__name__}: give a problem such as OneMax(3)")
        elif callable(given):
            self._function = given
        else:
            self._table, length = _read_table(given, self._name, length)
        if length is None:
            raise InputError(f"give length, the number of bits: it cannot be told from this {self._name}")
        if self._function and default is not None:
            raise InputError("default goes with a table, not with a function or a named problem")
        self.length: int = length

    def landscape(self, genotypes: tuple[str, ...], needs_logs: bool) -> Landscape:
        """The checked values. Unless the selection `needs_logs`, a fitness is kept as it is, and may be any number."""
        given = self._values(genotypes, needs_logs)
        numbers = [self._number(value, f"the {self._name} of {key}", needs_logs) for key, value in given.items()]
        exact = not any(isinstance(number, float) for number in numbers)
        # A tiny fitness is no remainder of a subtraction, as a tiny log-fitness may be.
        rounding = Rounding.of(given.values(), subtracted=self._name == "log_fitness")
        if self._name == "log_fitness":
            read = [rounding.read(number) for number in numbers]
        elif needs_logs:
            read = [_read_log(number, key, rounding) for key, number in zip(given, numbers, strict=True)]
        else:
            read = [_read_real(number, exact, rounding) for number in numbers]
        values, radii = zip(*read, strict=True)
        logarithmic = needs_logs or self._name == "log_fitness"
        return Landscape(tuple(tied_together(values, radii)), logarithmic, exact, max(radii))

    def _values(self, genotypes: tuple[str, ...], needs_logs: bool) -> dict[str, Given]:
        if self._function:
            return {genotype: self._function(genotype) for genotype in genotypes}
        if self._default is not None:
            self._number(self._default, f"the default {self._name}", needs_logs)
            return {genotype: self._table.get(genotype, self._default) for genotype in genotypes}
        missing = [genotype for genotype in genotypes if genotype not in self._table]
        if missing:
            raise InputError(f"{self._name} is missing the genotype {listing(missing)}: add it, or give a default")
        return {genotype: self._table[genotype] for genotype in genotypes}

    def _number(self, value: Given, what: str, needs_logs: bool) -> Scalar:
        number = as_number(value, what)
        if isinstance(number, float) and math.isinf(number):
            raise InputError(f"{what} must be finite, not {quote(value)}")
        if is_sympy(number) and not number.is_number:
            raise InputError(f"{what} must be a number, not {quote(value)}")
        if self._name == "log_fitness":
            return as_cost(number, what)
        if needs_logs and number <= 0:
            raise InputError(f"{what} must be positive, not {quote(value)}")
        return number


def _read_log(f: Scalar, genotype: str, rounding: Rounding) -> tuple[Exact, float]:
    """log f, and the rounding that is left in it."""
    if isinstance(f, float):
        meant, radius = rounding.read(f)
        return log(cast(Fraction, meant)), radius / f
    return _logarithm(f, f"the fitness of {genotype}"), 0.0


def _read_real(f: Scalar, exact: bool, rounding: Rounding) -> tuple[Formula, float]:
    """f itself, and the rounding that is left in it. Among floats, a constant such as sqrt(2) is one more float."""
    if not is_sympy(f):
        return rounding.read(f)
    cost = exact_cost(f)
    if cost is not None:
        return cost, 0.0
    return (f, 0.0) if exact else rounding.read(float(f))


def _logarithm(number: Formula, what: str) -> Exact:
    if isinstance(number, Fraction):
        return log(number)
    import sympy

    return cast(Exact, as_cost(sympy.log(public(number)), f"the logarithm of {what}"))


def _read_table(given: Fitness, name: str, length: int | None) -> tuple[dict[str, Given], int | None]:
    """From a mapping, or from (genotype, value) pairs."""
    pairs = given.items() if hasattr(given, "items") else given
    forms = f'{name} must be a table such as {{"00": 1, "01": 2}}, a function of the bit string or a named problem'
    if not isinstance(pairs, Iterable):
        raise InputError(f"{forms}, not {quote(given)}")
    table: dict[str, Given] = {}
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise InputError(f"{forms}, not {quote(given)}")
        genotype = pair[0]
        if not isinstance(genotype, str) or not genotype or genotype.strip("01"):
            raise InputError(f'{name} has the key {quote(genotype)}, but a genotype is a string of bits such as "001"')
        length = length or len(genotype)
        if len(genotype) != length:
            raise InputError(f"{name} has the genotype {quote(genotype)} of length {len(genotype)}, not {length}")
        if genotype in table:
            raise InputError(f"{name} has the genotype {quote(genotype)} more than once")
        table[str(genotype)] = pair[1]
    return table, length
