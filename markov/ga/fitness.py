"""Reading a fitness function: from a table, a function of the bit string or a named problem, to exact log f."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, cast

from markov.problems import BitProblem, Problem, named_problem
from trees.common.errors import InputError
from trees.common.floats import Rounding, tied_together
from trees.common.numbers import Cost, as_cost, as_integer, as_number
from trees.common.text import is_sympy, listing, quote
from trees.logsum import Exact, LogSum, log


@dataclass(frozen=True)
class Landscape:
    """log f by genotype, with floats read as they were meant. `radius` is the most rounding that is left in one."""

    logs: tuple[Exact, ...]
    exact: bool
    radius: float


class FitnessSource:
    """A fitness as it was given. Its `length` is known before any of its 2^L values is looked at."""

    def __init__(self, fitness: Any, log_fitness: Any, length: Any, default: Any) -> None:
        if (fitness is None) == (log_fitness is None):
            raise InputError("give either fitness or log_fitness" + ("" if fitness is None else ", not both"))
        self._name = "log_fitness" if fitness is None else "fitness"
        given = log_fitness if fitness is None else fitness
        length = None if length is None else as_integer(length, "length", 1)
        if isinstance(given, str):
            given = named_problem(given, **({} if length is None else {"length": length}))
        self._default = default
        self._table: dict[str, Any] = {}
        self._function: Callable[[str], Any] | None = None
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

    def landscape(self, genotypes: tuple[str, ...]) -> Landscape:
        """The checked values."""
        if self._function:
            return self._read({genotype: self._function(genotype) for genotype in genotypes})
        missing = [genotype for genotype in genotypes if genotype not in self._table]
        if self._default is not None:
            self._log(self._default, f"the default {self._name}", Rounding(subtracted=False))
        elif missing:
            raise InputError(f"{self._name} is missing the genotype {listing(missing)}: add it, or give a default")
        return self._read({genotype: self._table.get(genotype, self._default) for genotype in genotypes})

    def _read(self, values: dict[str, Any]) -> Landscape:
        # A tiny fitness is no remainder of a subtraction, as a tiny log-fitness may be.
        rounding = Rounding.of(values.values(), subtracted=self._name == "log_fitness")
        read = [self._log(value, f"the {self._name} of {genotype}", rounding) for genotype, value in values.items()]
        logs, exact, radii = zip(*read, strict=True)
        return Landscape(tuple(tied_together(logs, radii)), all(exact), max(radii))

    def _log(self, value: Any, what: str, rounding: Rounding) -> tuple[Exact, bool, float]:
        """log f, whether it was given exactly, and the rounding that is left in it."""
        number = as_number(value, what)
        if isinstance(number, float) and math.isinf(number):
            raise InputError(f"{what} must be finite, not {quote(value)}")
        if is_sympy(number) and not number.is_number:
            raise InputError(f"{what} must be a number, not {quote(value)}")
        if self._name == "fitness" and number <= 0:
            raise InputError(f"{what} must be positive, not {quote(value)}")
        if self._name == "fitness" and isinstance(number, float):
            meant, radius = rounding.read(number)
            return log(cast(Fraction, meant)), False, radius / number
        cost = as_cost(number, what) if self._name == "log_fitness" else _logarithm(number, what)
        meant, radius = rounding.read(cost)
        return meant, not isinstance(cost, float), radius


def _logarithm(number: Any, what: str) -> Cost:
    if isinstance(number, Fraction):
        return log(number)
    import sympy

    return as_cost(sympy.log(number._sympy_() if isinstance(number, LogSum) else number), f"the logarithm of {what}")


def _read_table(given: Any, name: str, length: int | None) -> tuple[dict[str, Any], int | None]:
    """From a mapping, or from (genotype, value) pairs."""
    pairs = given.items() if hasattr(given, "items") else given
    forms = f'{name} must be a table such as {{"00": 1, "01": 2}}, a function of the bit string or a named problem'
    if not isinstance(pairs, Iterable):
        raise InputError(f"{forms}, not {quote(given)}")
    table: dict[str, Any] = {}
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
