"""The checks on the arguments of `CrossEntropy`. Floats are read as typed, and come back flagged as not exact."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any

from markov.ce.model.elite import Density, Row
from markov.problems import BitProblem, CostTable, Problem
from markov.problems.rationals import as_fraction, normalised
from markov.problems.words import in_order
from trees.common.errors import InputError, located
from trees.common.numbers import Cost, as_cost, public
from trees.common.text import is_sympy, listing, quote

_ROUNDING = Fraction(1, 10**12)


def read_problem(cost: Any, feasibility: Any, start: Any, alphabet: Any, length: Any, optimum: Any) -> Problem:
    """The problem. A start names the alphabet and the length where nothing else does."""
    if isinstance(cost, Problem):
        cost.require_shape(alphabet, length)
        if feasibility is None and optimum is None:
            return cost
        if not isinstance(cost, BitProblem):
            raise InputError(f"a {type(cost).__name__} brings its own feasibility, and takes optimum= itself")
        return CostTable(cost, feasibility, optimum=optimum)
    first = start[0] if isinstance(start, Sequence) and start else start
    # A table's own symbols are the alphabet, unless the feasibility may keep some out of it.
    if isinstance(first, Mapping) and (callable(cost) or feasibility is not None) and alphabet is None:
        alphabet = in_order(first)
    if callable(cost) and isinstance(start, Sequence) and length is None:
        length = len(start)
    return CostTable(cost, feasibility, alphabet=alphabet, length=length, optimum=optimum)


def read_start(start: object, alphabet: Sequence[Hashable], rows: int) -> tuple[Density, bool]:
    """Pi_0, and whether it is exact."""
    if start is None:
        return ((Fraction(1, len(alphabet)),) * len(alphabet),) * rows, True
    if isinstance(start, Mapping):
        row, exact = _read_row(start, alphabet, "the start")
        return (row,) * rows, exact
    if not isinstance(start, Sequence) or len(start) != rows:
        raise InputError(f"the start must be one {{symbol: probability}}, or a list of {rows}, not {quote(start)}")
    read = [_read_row(row, alphabet, f"the start at position {i}") for i, row in enumerate(start, 1)]
    return tuple(row for row, _ in read), all(exact for _, exact in read)


def _read_row(row: object, alphabet: Sequence[Hashable], where: str) -> tuple[Row, bool]:
    if not isinstance(row, Mapping):
        raise InputError(f"{where} must be {{symbol: probability}}, not {quote(row)}")
    if unknown := row.keys() - set(alphabet):
        raise InputError(
            f"{where} names {listing(map(repr, unknown))}, but the alphabet is {listing(map(repr, alphabet))}"
        )
    values, exact = [], True
    for symbol in alphabet:
        value, rational = as_fraction(row.get(symbol, 0), f"{where}, symbol {quote(symbol)}")
        if value <= 0:
            raise InputError(f"{where} gives {quote(symbol)} the probability {quote(value)}; it must be positive")
        values.append(value)
        exact &= rational
    if abs(sum(values, Fraction(-1))) > _ROUNDING * (not exact):
        raise InputError(f"{where} sums to {quote(sum(values) if exact else float(sum(values)))}, not 1")
    return normalised(values), exact


def read_margin(margin: object, symbols: int) -> tuple[Fraction, bool]:
    """The least probability of a symbol (0 for no margin), and whether it is exact."""
    value, exact = as_fraction(0 if margin is None else margin, "the margin")
    if not 0 <= value * symbols < 1:
        raise InputError(f"with {symbols} symbols the margin must lie in [0, 1/{symbols}), not {quote(margin)}")
    return value, exact


def read_weight(weight: Any) -> Any:
    """g as a function, a table {cost: weight}, a number, or a formula in the cost (which text calls `f`)."""
    if isinstance(weight, Mapping):
        return {as_cost(cost, "a cost in the table of g"): value for cost, value in weight.items()}
    if isinstance(weight, str):
        import sympy

        from trees.common.expressions import parse_expression

        with located("the weight g"):
            return parse_expression(weight, {"f": sympy.Symbol("f")})
    if is_sympy(weight) and len(weight.free_symbols) > 1:
        raise InputError(f"the weight g may have one variable, the cost, not {quote(weight.free_symbols)}")
    return 1 if weight is None else weight


def weight_at(weight: Any, cost: Cost) -> tuple[Fraction, bool]:
    """g(cost), and whether it is exact."""
    what = f"the weight g({quote(public(cost))})"
    try:
        if is_sympy(weight) and weight.free_symbols:
            value = weight.subs(dict.fromkeys(weight.free_symbols, public(cost)))
        else:
            value = weight[cost] if isinstance(weight, dict) else weight(public(cost)) if callable(weight) else weight
    except (ArithmeticError, KeyError) as error:
        raise InputError(f"{what} has no value") from error
    if is_sympy(value) and value.is_finite is False:
        raise InputError(f"{what} has no finite value")
    amount, exact = as_fraction(value, what)
    if amount <= 0:
        raise InputError(f"{what} is {quote(value)}, but g must be positive")
    return amount, exact
