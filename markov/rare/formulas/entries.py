"""A family whose entries are formulas in eps = exp(-beta), or in beta itself."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property

import numpy as np
import sympy
from flint import arb

from markov.domains import RATIONALS, Array, Wide
from markov.domains.balls import ball, enclose
from markov.elimination.storage import Matrix, Sparse
from markov.inputs.matrices import entry_name
from markov.rare.decay import Decay
from markov.rare.formulas.asymptotics import BRANCHING, EPS, is_zero, leading_term, numerator
from markov.rare.formulas.floats import FloatsAsMeant, is_about, is_unsteady
from markov.rare.formulas.symbols import Named, has_float_factor, rewriting
from markov.rare.graph import Column, LeadingGraph
from markov.rare.moves import Entries, require_numbers
from markov.rare.probabilities import advice, boundary
from trees.common.balls import precision
from trees.common.containers.arrays import Indices
from trees.common.errors import AccuracyError, InputError, located
from trees.common.showing.states import State, States
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, is_sympy
from trees.numbers.expressions import parse_expression, require_shallow
from trees.numbers.numerals import MOST_DIGITS
from trees.numbers.scalars import Cost, as_cost, as_number, exactly, public, to_fraction

_ROW_ROUNDING = 1e-12
_BETAS_TRIED = [2.0 ** (k / 2) for k in range(60, -41, -1)]


class Formulas(Entries):
    """Checked entries: each is positive for small eps, and each row sums to 1 unless they are `rates`."""

    def __init__(
        self,
        states: States,
        rows: Indices,
        columns: Indices,
        raw: Sequence[Number],
        eps: Named,
        beta: Named,
        rates: bool,
    ) -> None:
        self._states = states
        given = [
            _formula(value, entry_name(states, x, y), eps, beta) for x, y, value in zip(rows, columns, raw, strict=True)
        ]
        distinct = set(given)
        self._floats = any(has_float_factor(formula) for formula in distinct)
        rewrite = rewriting(distinct, eps, beta)
        meant = FloatsAsMeant(distinct)
        parts: dict[tuple[int, int], list[sympy.Expr]] = {}
        for x, y, formula in zip(rows.tolist(), columns.tolist(), given, strict=True):
            parts.setdefault((x, y), []).append(formula)
        kinds = {(formula, x == y) for (x, y), formulas in parts.items() for formula in formulas}
        rewritten = {kind: rewrite(meant.of(*kind)) for kind in kinds}
        self._entries = {(x, y): sympy.Add(*(rewritten[f, x == y] for f in fs)) for (x, y), fs in parts.items()}
        if rates:
            self._drop_diagonal()
        found = {edge: self._leading(edge) for edge in self._entries}
        terms = {edge: term for edge, term in found.items() if term is not None}
        # An entry with branches may be 0 for small eps only.
        self._entries = {edge: f for edge, f in self._entries.items() if edge in terms or f.has(*BRANCHING)}
        if not rates:
            self._require_stochastic()
        self._parameters = sorted({s for f in self._entries.values() for s in f.free_symbols} - {EPS}, key=str)
        moves = {(x, y): term for (x, y), term in terms.items() if x != y}
        steady = {edge: self._steady(edge, term, parts[edge], meant, rewrite) for edge, term in moves.items()}
        edges = sorted(steady)
        rows, columns = np.array(edges, dtype=np.int64).reshape(-1, 2).T
        listed = Column(np.arange(len(edges)), [steady[edge] for edge in edges])
        self.graph = LeadingGraph.of(
            states, rows, columns, listed, self._floats and not self._parameters, meant.rounding
        )

    def _steady(
        self,
        edge: tuple[int, int],
        term: tuple[sympy.Expr, Cost],
        parts: list[sympy.Expr],
        meant: FloatsAsMeant,
        rewrite: Callable[[sympy.Expr], sympy.Expr],
    ) -> tuple[sympy.Expr, Cost]:
        """`term`, with a float as its cost if that is rounded. It is refused if rounding decides the term itself."""
        c, v = term
        given = sympy.Add(*parts)
        shaken = [leading_term(rewrite(formula)) for formula in meant.shaken(given)]
        if meant.may_be_a_remainder(given) or any(is_unsteady(c, float(v), other) for other in shaken):
            raise AccuracyError(
                f"the leading term of {entry_name(self._states, *edge)}, {quote(given)}, turns on the rounding of "
                "its floats: write the formulas with sympy.Rational, or as text"
            )
        orders = [other[1] for other in shaken if other is not None and is_about(float(v), float(other[1]))]
        return c, float(v) if any(order != v for order in orders) else v

    @cached_property
    def least_beta(self) -> float:
        """Where the last entry stops being negative, as far as a scan by factors of sqrt(2) can tell."""
        if self._parameters:
            return 0.0
        distinct = set(self._entries.values())

        def is_negative(beta: float) -> bool:
            at = {EPS: sympy.exp(-sympy.Rational(beta), evaluate=False)}
            with precision(256):
                return any(ball(formula, at) < 0 for formula in distinct)

        low = next(filter(is_negative, _BETAS_TRIED), None)
        return 0.0 if low is None else boundary(is_negative, low, low * math.sqrt(2))

    def _leading(self, edge: tuple[int, int]) -> tuple[sympy.Expr, Cost] | None:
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

    def _drop_diagonal(self) -> None:
        """That of a generator says nothing new, once its rows are known to sum to 0."""
        totals = self._sums(0)
        for x, total in enumerate(totals):
            if self._entries.pop((x, x), 0) != 0 and not self._is_one(total + 1):
                raise InputError(
                    f"the row of {quote(self._states[x])} has a diagonal, but sums to {quote(total)}, not 0"
                )

    def _sums(self, axis: int) -> list[sympy.Expr]:
        lines: list[list[sympy.Expr]] = [[] for _ in self._states]
        for edge, formula in self._entries.items():
            lines[edge[axis]].append(formula)
        return [sympy.Add(*line) for line in lines]

    def _is_one(self, total: sympy.Expr) -> bool:
        if not self._floats:
            return is_zero(total - 1)
        scale = max(map(abs, sympy.expand(sympy.together(total).as_numer_denom()[1]).as_coefficients_dict().values()))
        return all(abs(c) <= _ROW_ROUNDING * scale for c in numerator(total - 1).as_coefficients_dict().values())

    def in_eps(self) -> dict[tuple[State, State], sympy.Expr]:
        """The entries, in the plain symbol eps."""
        if any(symbol.name == "eps" for symbol in self._parameters):
            raise InputError("the entries cannot be written in eps, as a constant has that name")
        names, plain = self._states, {EPS: sympy.Symbol("eps")}
        return {(names[x], names[y]): formula.xreplace(plain) for (x, y), formula in self._entries.items()}

    def matrix(self, beta: Cost) -> Matrix:
        """The entries at `beta`."""
        require_numbers(self._parameters)
        distinct = list(dict.fromkeys(self._entries.values()))
        values: Array
        exact = None
        if beta == 0 or not isinstance(beta, float):  # At a float beta too, exp(0) is rational.
            exact = self._exactly(distinct, exactly(beta))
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
        rows, columns = np.array(list(self._entries), dtype=np.int64).reshape(-1, 2).T
        chosen = values[np.array([position[formula] for formula in self._entries.values()], dtype=np.int64)]
        return Sparse.from_entries(rows, columns, chosen, (len(self._states),) * 2)

    def _exactly(self, formulas: list[sympy.Expr], beta: Cost) -> list[Fraction] | None:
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

    def _require_non_negative(self, formulas: list[sympy.Expr], values: Sequence[Fraction | arb], beta: Cost) -> None:
        for formula, value in zip(formulas, values, strict=True):
            if value < 0:
                edge = next(edge for edge, entry in self._entries.items() if entry == formula)
                place = entry_name(self._states, *edge)
                way_out = advice(self.least_beta) if beta < self.least_beta else "Take a larger beta"
                raise InputError(
                    say("{}, {}, is negative at $beta = {}$. {}", place, quote(formula), quote(beta), way_out)
                )


def _weight(exponent: sympy.Expr, beta: Cost) -> Fraction | None:
    """EPS**exponent, if that is known to be a short rational."""
    try:
        cost = as_cost(exponent, "the exponent")
    except InputError:  # Such as sqrt(2), which may stand outside the leading term.
        return None
    return None if isinstance(cost, float) else Decay(cost, beta).short_fraction()


def _formula(value: Number, place: str, eps: Named, beta: Named) -> sympy.Expr:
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
