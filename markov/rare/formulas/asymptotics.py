"""The leading term c*eps**v of a formula as eps falls to 0.

The leading term of a product or a power follows from those of its parts, and so does that of a sum unless they cancel.
Only then is anything expanded. Nested functions are taken one at a time.
"""

import math
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

import sympy

from markov.combinatorics import multiset_count
from markov.domains.functions import may_vanish
from markov.rare.formulas.powers import OtherFormError, lowest_term
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import quote
from trees.logsum import Exact
from trees.numbers.scalars import as_cost, to_fraction


class _Own(sympy.Symbol):
    """A symbol that equals none of a user's, whatever its name and assumptions."""


EPS = _Own("eps", positive=True)
MOST_TERMS = 20_000
MOST_SERIES_DEPTH = 3
BRANCHING = (sympy.Min, sympy.Max, sympy.Abs)

_HYPERBOLIC = (sympy.sinh, sympy.cosh, sympy.tanh)
_SYMPY_GIVES_UP = (ValueError, TypeError, NotImplementedError, sympy.PoleError)

Term = tuple[sympy.Expr, Exact]


def in_eps(expression: sympy.Expr, beta: sympy.Expr) -> sympy.Expr:
    """`expression` with exp(-v*beta) and b**(-beta) written as powers of `EPS`."""

    def as_power(node: sympy.Expr) -> sympy.Expr:
        base, exponent = node.as_base_exp()
        factor, rest = exponent.as_coeff_Mul()
        if base is sympy.E and rest == beta:
            return EPS**-factor
        constant, rest = sympy.expand_mul(exponent).as_independent(beta, as_Add=True)
        slope = sympy.expand_mul(rest / beta)
        return node if slope.has(beta) else base**constant * EPS ** (-slope * sympy.log(base))

    def is_exponential(node: sympy.Expr) -> bool:
        return bool((node.is_Pow or isinstance(node, sympy.exp)) and node.as_base_exp()[1].has(beta))

    if expression.has(*_HYPERBOLIC):
        expression = expression.rewrite(list(_HYPERBOLIC), sympy.exp)
    expression = expression.replace(is_exponential, as_power)
    return expression.subs(beta, -sympy.log(EPS)) if expression.has(beta) else expression


@lru_cache(maxsize=2**14)
def leading_term(expression: sympy.Expr) -> Term | None:
    """(c, v) with `expression` ~ c*EPS**v, or None if it is 0 for every small EPS.

    >>> leading_term(1 - (1 - EPS / 2) ** 3)
    (3/2, Fraction(1, 1))
    """
    with suppress(OtherFormError):
        return lowest_term(expression, EPS)
    if not expression.has(EPS):
        return None if is_zero(expression) else (expression, Fraction(0))
    if branching := [node for node in expression.atoms(*BRANCHING) if node.has(EPS)]:
        return leading_term(expression.xreplace({node: _branch(node) for node in branching}))
    if composed := _composed(expression):
        return composed
    if expression.is_Pow and not expression.exp.has(EPS):
        return _power(expression)
    if expression.is_Add:
        return _sum(expression)
    if expression.is_Mul:
        terms, others = _parts(expression)
        if len(terms) + len(others) < len(expression.args):
            return None
        if not others:
            return sympy.Mul(*(c for c, _ in terms)), sum((v for _, v in terms), Fraction(0))
    return _by_series(expression)


def _branch(node: sympy.Expr) -> sympy.Expr:
    """What a minimum, a maximum or an absolute value equals for every small EPS."""
    chosen, *rivals = (node.args[0], -node.args[0]) if isinstance(node, sympy.Abs) else node.args
    for rival in rivals:
        lead, _ = leading_term(rival - chosen) or (sympy.S.Zero, 0)
        if lead.is_positive is None:
            raise InputError(f"which branch of {quote(node)} counts depends on the sign of {quote(lead)}")
        if lead.is_positive != isinstance(node, sympy.Min):
            chosen = rival
    return chosen


def _composed(expression: sympy.Expr) -> Term | None:
    """The term of g(u), from those of g and of a function's argument u; None unless EPS stands only in such a u."""
    calls = [call for call in expression.atoms(sympy.Function) if _call_depth(call) > 1 and len(call.args) == 1]
    if not calls:
        return None
    argument, small = max(calls, key=_call_depth).args[0], sympy.Dummy(positive=True)
    if expression.xreplace({argument: small}).has(EPS):
        return None
    try:
        inner = leading_term(argument)
        limit = inner[0] if inner and inner[1] == 0 else sympy.S.Zero
        inner = leading_term(argument - limit)
        if inner is None or inner[1] <= 0 or inner[0].is_positive is None:
            return None
        sign = 1 if inner[0].is_positive else -1
        outer = leading_term(expression.xreplace({argument: limit + sign * EPS}))
    except _NoPowerError:
        return None
    if outer is None:
        return None
    power = sympy.S.One * outer[1]
    return outer[0] * (sign * inner[0]) ** power, _order(sympy.expand_mul(power * inner[1]), expression)


@lru_cache(maxsize=2**14)
def _call_depth(expression: sympy.Expr) -> int:
    """How deep the functions of EPS are nested."""
    inside = max(map(_call_depth, expression.args), default=0)
    return inside + 1 if expression.is_Function and expression.has(EPS) else inside


def _parts(expression: sympy.Expr) -> tuple[list[Term], list[sympy.Expr]]:
    """The leading terms of the parts that are not 0, and the parts that have none, such as exp(-1/eps)."""
    terms, others = [], []
    for argument in expression.args:
        try:
            terms.append(leading_term(argument))
        except _NoPowerError:
            others.append(argument)
    return [term for term in terms if term is not None], others


def _sum(expression: sympy.Expr) -> Term | None:
    terms, others = _parts(expression)
    lowest = _lowest(terms, first_only=True)
    if lowest is None:
        return _after_cancellation(expression)
    try:
        negligible = all(sympy.limit(other / EPS ** (sympy.S.One * lowest[1]), EPS, 0) == 0 for other in others)
    except _SYMPY_GIVES_UP:
        negligible = False
    return lowest if negligible else _by_series(expression)


def is_zero(expression: sympy.Expr) -> bool:
    """Whether `expression` can be shown to vanish identically."""
    with suppress(OtherFormError):
        return lowest_term(expression, EPS) is None
    if expression.is_zero is not None:
        return bool(expression.is_zero)
    if numerator(expression) == 0:
        return True
    return bool(not expression.is_rational_function() and may_vanish(expression) and expression.equals(0))


def numerator(expression: sympy.Expr) -> sympy.Expr:
    """The numerator of `expression` over a common denominator, multiplied out."""
    top = sympy.together(expression).as_numer_denom()[0]
    if _terms_when_expanded(top) > MOST_TERMS:
        raise TooLargeError(f"{quote(expression)} would have to be multiplied out into over {MOST_TERMS:,} terms")
    return sympy.expand(top)


def _terms_when_expanded(expression: sympy.Expr) -> int:
    sizes = [_terms_when_expanded(argument) for argument in expression.args]
    if expression.is_Add:
        size = sum(sizes)
    elif expression.is_Mul:
        size = math.prod(sizes)
    elif expression.is_Pow and expression.exp.is_Rational and expression.exp > 1:
        size = multiset_count(sizes[0], min(int(expression.exp), MOST_TERMS))
    else:
        size = max(sizes, default=1)
    if size > MOST_TERMS and expression.free_symbols == {EPS} and expression.is_polynomial(EPS):
        size = _degree(expression) + 1
    return min(size, MOST_TERMS + 1)


def _degree(polynomial: sympy.Expr) -> int:
    if polynomial.is_Pow and polynomial.has(EPS):
        return _degree(polynomial.base) * int(polynomial.exp)
    degrees = [_degree(argument) for argument in polynomial.args]
    return sum(degrees) if polynomial.is_Mul else max(degrees, default=int(polynomial == EPS))


class _NoPowerError(InputError):
    """The formula has no leading term of this form."""


def _no_power(expression: sympy.Expr) -> _NoPowerError:
    return _NoPowerError(f"{quote(expression)} does not behave like c*eps**v or c*exp(-v*beta), with constant c and v")


def _power(expression: sympy.Expr) -> Term | None:
    base = leading_term(expression.base)
    if base is None:
        if expression.exp.is_positive:
            return None
        raise InputError(f"{quote(expression)} divides by zero")
    c, v = base
    order = sympy.expand_mul(expression.exp * sympy.S.One * v)
    return c**expression.exp, _order(order, expression)


def _order(exponent: sympy.Expr, expression: sympy.Expr) -> Exact:
    if exponent.is_Rational:
        return to_fraction(exponent)
    cost = as_cost(exponent, f"the order of {quote(expression)}")
    if isinstance(cost, float):
        raise _no_power(expression)
    return cost


def _lowest(terms: list[Term], first_only: bool = False) -> Term | None:
    """The sum of the terms of the lowest order at which they do not cancel."""
    by_order: dict[Exact, list[sympy.Expr]] = {}
    for c, v in terms:
        by_order.setdefault(v, []).append(c)
    for v in sorted(by_order)[: 1 if first_only else None]:
        if not is_zero(total := sympy.Add(*by_order[v])):
            return total, v
    return None


def _after_cancellation(expression: sympy.Expr) -> Term | None:
    monomials = [term.as_independent(EPS, as_Add=False) for term in sympy.Add.make_args(numerator(expression))]
    powers = [(c, sympy.powsimp(rest).as_base_exp()) for c, rest in monomials]
    if any((c and base not in (EPS, 1)) or exponent.has(EPS) for c, (base, exponent) in powers):
        return _by_series(expression)
    top = _lowest(
        [(c, _order(exponent if base == EPS else sympy.S.Zero, expression)) for c, (base, exponent) in powers]
    )
    bottom = leading_term(sympy.together(expression).as_numer_denom()[1])
    if bottom is None:
        raise InputError(f"{quote(expression)} divides by zero")
    return None if top is None else (top[0] / bottom[0], top[1] - bottom[1])


def _by_series(expression: sympy.Expr) -> Term | None:
    """sympy's leading term, accepted only if its limit algorithm, which works otherwise, confirms it."""
    if _call_depth(expression) > MOST_SERIES_DEPTH:
        raise TooLargeError(
            f"{quote(expression)} needs a series of functions nested more than {MOST_SERIES_DEPTH} deep"
        )
    if is_zero(expression):
        return None
    try:
        c, v = expression.leadterm(EPS)
        confirmed = not c.has(EPS) and not is_zero(c) and is_zero(sympy.gruntz(expression / EPS**v, EPS, 0) - c)
    except _SYMPY_GIVES_UP:
        confirmed = False
    if not confirmed:
        raise _no_power(expression)
    return c, _order(v, expression)
