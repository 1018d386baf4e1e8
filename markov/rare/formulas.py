"""A family whose entries are formulas in eps = exp(-beta), or in beta itself."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from markov.domains import RATIONALS, Array, Wide
from markov.domains.balls import ball, enclose
from markov.elimination.storage import Matrix, Sparse
from markov.inputs.matrices import entry_name
from markov.rare.asymptotics import BRANCHING, EPS, in_eps, is_zero, leading_term, numerator
from markov.rare.decay import Decay
from markov.rare.graph import from_terms
from markov.rare.meaning import Meaning, is_about, is_unsteady
from markov.rare.onset import advice, boundary
from trees.common.arrays import Indices
from trees.common.balls import precision
from trees.common.errors import AccuracyError, InputError, located
from trees.common.expressions import parse_expression, require_shallow
from trees.common.numbers import Cost, as_cost, as_number, public, to_fraction
from trees.common.numerals import MOST_DIGITS
from trees.common.states import State, States
from trees.common.text import is_sympy, listing, quote

_BETA_NAMES = {"beta", "\N{GREEK SMALL LETTER BETA}"}
_EPS_NAMES = {"eps", "epsilon", "\N{GREEK SMALL LETTER EPSILON}", "mu", "\N{GREEK SMALL LETTER MU}"}

_ROW_ROUNDING = 1e-12
_BETAS_TRIED = [2.0 ** (k / 2) for k in range(60, -41, -1)]


class Formulas:
    """Checked entries: each is positive for small eps, and each row sums to 1."""

    def __init__(
        self, states: States, rows: Indices, columns: Indices, raw: Sequence[Any], eps: Any, beta: Any
    ) -> None:
        self._states = states
        given = [
            _formula(value, entry_name(states, x, y), eps, beta) for x, y, value in zip(rows, columns, raw, strict=True)
        ]
        distinct = set(given)
        self._floats = any(_has_float_factor(formula) for formula in distinct)
        rewrite = _rewriting(distinct, eps, beta)
        meaning = Meaning(distinct)
        parts: dict[tuple[int, int], list[Any]] = {}
        for x, y, formula in zip(rows.tolist(), columns.tolist(), given, strict=True):
            parts.setdefault((x, y), []).append(formula)
        kinds = {(formula, x == y) for (x, y), formulas in parts.items() for formula in formulas}
        rewritten = {kind: rewrite(meaning.of(*kind)) for kind in kinds}
        self._entries = {(x, y): sympy.Add(*(rewritten[f, x == y] for f in fs)) for (x, y), fs in parts.items()}
        terms = {edge: term for edge in self._entries if (term := self._leading(edge)) is not None}
        # An entry with branches may be 0 for small eps only.
        self._entries = {edge: f for edge, f in self._entries.items() if edge in terms or f.has(*BRANCHING)}
        self._require_stochastic()
        self._parameters = sorted({s for f in self._entries.values() for s in f.free_symbols} - {EPS}, key=str)
        moves = {(x, y): term for (x, y), term in terms.items() if x != y}
        steady = {edge: self._steady(edge, term, parts[edge], meaning, rewrite) for edge, term in moves.items()}
        self.graph = from_terms(states, steady, self._floats and not self._parameters, meaning.rounding)

    def _steady(
        self,
        edge: tuple[int, int],
        term: tuple[Any, Cost],
        parts: list[Any],
        meaning: Meaning,
        rewrite: Callable[[Any], Any],
    ) -> tuple[Any, Cost]:
        """`term`, with a float as its cost if that is rounded. It is refused if rounding decides the term itself."""
        c, v = term
        given = sympy.Add(*parts)
        shaken = [leading_term(rewrite(formula)) for formula in meaning.shaken(given)]
        if meaning.may_be_a_remainder(given) or any(is_unsteady(c, float(v), other) for other in shaken):
            raise AccuracyError(
                f"the leading term of {entry_name(self._states, *edge)}, {quote(given)}, turns on the rounding of "
                "its floats: write the formulas with sympy.Rational, or as text"
            )
        orders = [other[1] for other in shaken if other is not None and is_about(float(v), float(other[1]))]
        return c, float(v) if any(order != v for order in orders) else v

    @cached_property
    def least_beta(self) -> float:
        """Where the last entry stops being negative, as far as a scan by factors of sqrt(2) can tell."""
        distinct = [] if self._parameters else list(set(self._entries.values()))

        def is_negative(beta: float) -> bool:
            at = {EPS: sympy.exp(-sympy.Rational(beta), evaluate=False)}
            with precision(256):
                return any(ball(formula, at) < 0 for formula in distinct)

        low = next(filter(is_negative, _BETAS_TRIED), None)
        return 0.0 if low is None else boundary(is_negative, low, low * math.sqrt(2))

    def _leading(self, edge: tuple[int, int]) -> tuple[Any, Cost] | None:
        place = entry_name(self._states, *edge)
        with located(place):
            term = leading_term(self._entries[edge])
        if term is None:
            return None
        c, v = term
        if c.is_negative or (c.is_number and not (c.is_extended_real and enclose(c) > 0)):
            raise InputError(f"{place} is not positive for small eps: {quote(self._entries[edge])}")
        if v < 0:
            raise InputError(f"{place} grows without bound as eps falls to 0: {quote(self._entries[edge])}")
        return to_fraction(c) if c.is_Rational else c, v

    def _require_stochastic(self) -> None:
        for x, total in enumerate(self._sums(0)):
            if not self._is_one(total):
                transposed = all(map(self._is_one, self._sums(1)))
                hint = ". The columns sum to 1: transpose the matrix" if transposed else ""
                raise InputError(f"the row of {quote(self._states[x])} sums to {quote(total)}, not 1{hint}")

    def _sums(self, axis: int) -> list[Any]:
        lines: list[list[Any]] = [[] for _ in self._states]
        for edge, formula in self._entries.items():
            lines[edge[axis]].append(formula)
        return [sympy.Add(*line) for line in lines]

    def _is_one(self, total: Any) -> bool:
        if not self._floats:
            return is_zero(total - 1)
        scale = max(map(abs, sympy.expand(sympy.together(total).as_numer_denom()[1]).as_coefficients_dict().values()))
        return all(abs(c) <= _ROW_ROUNDING * scale for c in numerator(total - 1).as_coefficients_dict().values())

    def in_eps(self) -> dict[tuple[State, State], Any]:
        """The entries, in the plain symbol eps."""
        if any(symbol.name == "eps" for symbol in self._parameters):
            raise InputError("the entries cannot be written in eps, as a constant has that name")
        names, plain = self._states, {EPS: sympy.Symbol("eps")}
        return {(names[x], names[y]): formula.xreplace(plain) for (x, y), formula in self._entries.items()}

    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""
        if self._parameters:
            raise InputError(f"the family has no numbers until values are substituted for {listing(self._parameters)}")
        distinct = list(dict.fromkeys(self._entries.values()))
        values: Array
        exact = None if isinstance(beta, float) and beta else self._exactly(distinct, beta or Fraction(0))
        if exact is not None:
            self._require_non_negative(distinct, exact, beta)
            values = RATIONALS.of(exact)
            values = Wide.of(values) if self._floats or isinstance(beta, float) else values
        else:
            at = {EPS: sympy.exp(-sympy.S.One * (Fraction(beta) if isinstance(beta, float) else beta), evaluate=False)}
            balls = [enclose(formula, at) for formula in distinct]
            self._require_non_negative(distinct, balls, beta)
            values = Wide.from_balls(balls)
        position = {formula: index for index, formula in enumerate(distinct)}
        rows, columns = np.array(list(self._entries)).T
        chosen = values[np.array([position[formula] for formula in self._entries.values()])]
        return Sparse.from_entries(rows, columns, chosen, (len(self._states),) * 2)

    def _exactly(self, formulas: list[Any], beta: Cost) -> list[Fraction] | None:
        """The values if all are rational, and short enough to write down."""
        powers = {power for formula in formulas for power in formula.atoms(sympy.Pow) if power.has(EPS)}
        degree = max((abs(float(power.exp)) for power in powers if power.exp.is_number), default=1)
        if degree * float(beta) > MOST_DIGITS * math.log(10):
            return None
        weights = {power: _weight(power.exp, beta) for power in powers if power.base == EPS}
        known = {power: sympy.Rational(weight) for power, weight in weights.items() if weight is not None}
        known[EPS] = sympy.exp(-sympy.S.One * beta)
        values = [formula.xreplace(known) for formula in formulas]
        if any(value.has(sympy.zoo, sympy.nan) for value in values):
            raise InputError(f"an entry divides by zero at beta = {quote(beta)}")
        return [to_fraction(value) for value in values] if all(value.is_Rational for value in values) else None

    def _require_non_negative(self, formulas: list[Any], values: list[Any], beta: Cost) -> None:
        for formula, value in zip(formulas, values, strict=True):
            if value < 0:
                edge = next(edge for edge, entry in self._entries.items() if entry == formula)
                place = entry_name(self._states, *edge)
                way_out = advice(self.least_beta) if beta < self.least_beta else "Take a larger beta"
                raise InputError(f"{place}, {quote(formula)}, is negative at beta = {quote(beta)}. {way_out}")


def _weight(exponent: Any, beta: Cost) -> Fraction | None:
    """EPS**exponent, if that is known to be a short rational."""
    try:
        cost = as_cost(exponent, "the exponent")
    except InputError:  # Such as sqrt(2), which may stand outside the leading term.
        return None
    return None if isinstance(cost, float) else Decay(cost, beta).short_fraction()


def _formula(value: Any, place: str, eps: Any, beta: Any) -> Any:
    if isinstance(value, str):
        names = {name: sympy.Symbol(name) for name in ("eps", "beta")}
        with located(place):
            return parse_expression(value, names | {str(s): s for s in (eps, beta) if s is not None})
    if isinstance(value, np.float32 | np.float16):
        return sympy.Float(value)  # It keeps their precision.
    formula = value if is_sympy(value) and value.is_Float else public(as_number(value, place))
    formula = sympy.sympify(formula, strict=True)  # Strict conversion takes numbers only, and parses no text.
    with located(place):
        require_shallow(formula)
    if formula.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo, sympy.I):
        raise InputError(f"{place} is not a finite real number: {quote(value)}")
    return formula


def _rewriting(formulas: set[Any], eps: Any, beta: Any) -> Callable[[Any], Any]:
    """The map that writes a formula in `EPS` alone. Symbols are matched by name, whatever their assumptions."""
    for symbol in (eps, beta):
        if symbol is not None and not isinstance(symbol, sympy.Symbol | str):
            raise InputError(f"the family's parameter must be a sympy symbol, not {quote(symbol)}")
    symbols = {symbol for formula in formulas for symbol in formula.free_symbols}
    names = {symbol.name for symbol in symbols}
    large = {name for name in names if name.lower() in _BETA_NAMES} if beta is None else {str(beta)}
    if eps is not None:
        small = {str(eps)} - large
        large = large if str(eps) in large or beta is not None else large & _inside_functions(formulas)
    else:
        small = {name for name in names if name.lower() in _EPS_NAMES - {"mu"}} or (set() if large else names)
    if len(small) > 1:
        raise InputError(f"the entries hold the symbols {listing(sorted(small))}: say with eps= which falls to 0")
    if names and not names & (small | large):
        raise InputError(f"{listing(small | large)} stands in no entry; they hold {listing(sorted(names))}")
    if unclear := [name for name in _in_exponents_only(formulas, small & names) if name.lower() not in _EPS_NAMES]:
        raise InputError(
            f"{unclear[0]} stands only in exponents. If it grows, give it as beta={unclear[0]}; if it falls to 0, "
            "name it eps"
        )

    def rewrite(formula: Any) -> Any:
        formula = formula.xreplace({symbol: EPS for symbol in symbols if symbol.name in small})
        for symbol in symbols:
            formula = in_eps(formula, symbol) if symbol.name in large else formula
        return formula

    return rewrite


def _in_exponents_only(formulas: set[Any], names: set[str]) -> set[str]:
    """Those of `names` that stand nowhere but in exponents."""
    return names - {atom.name for formula in formulas for atom in _outside_exponents(formula) if atom.is_Symbol}


def _inside_functions(formulas: set[Any]) -> set[str]:
    """The names in an exponent or under a function. Beside eps, a beta that is only ever a factor is a constant."""
    nodes = {node for formula in formulas for node in formula.atoms(sympy.Function, sympy.Pow)}
    return {symbol.name for node in nodes for symbol in (node.exp if node.is_Pow else node).free_symbols}


def _outside_exponents(formula: Any) -> set[Any]:
    if formula.is_Pow or isinstance(formula, sympy.exp):
        return _outside_exponents(formula.as_base_exp()[0])
    return set().union(*map(_outside_exponents, formula.args)) if formula.args else {formula}


def _has_float_factor(formula: Any) -> bool:
    """A float in an exponent does not count: Python makes one of eps**(1/2)."""
    return any(atom.is_Float for atom in _outside_exponents(formula))
