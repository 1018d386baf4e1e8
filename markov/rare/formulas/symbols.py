"""Which symbol of a family's formulas falls to 0, which grows, and which are constants."""

from collections.abc import Callable
from typing import TypeAlias

import sympy

from markov.rare.formulas.asymptotics import EPS, in_eps
from markov.rare.moves import BETA_NAMES, EPS_NAMES
from trees.common.errors import InputError
from trees.common.wording.text import listing, quote

Named: TypeAlias = "sympy.Symbol | str | None"
"""A symbol, its name, or None to go by the usual names."""

_EPS_NAMES = EPS_NAMES | {"mu", "\N{GREEK SMALL LETTER MU}"}


def rewriting(formulas: set[sympy.Expr], eps: Named, beta: Named) -> Callable[[sympy.Expr], sympy.Expr]:
    """The map that writes a formula in `EPS` alone. Symbols are matched by name, whatever their assumptions."""
    for symbol in (eps, beta):
        if symbol is not None and not isinstance(symbol, sympy.Symbol | str):
            raise InputError(f"the family's parameter must be a sympy symbol, not {quote(symbol)}")
    symbols = {symbol for formula in formulas for symbol in formula.free_symbols}
    names = {symbol.name for symbol in symbols}
    large = {name for name in names if name.lower() in BETA_NAMES} if beta is None else {str(beta)}
    if eps is not None:
        small = {str(eps)} - large
        if beta is None and str(eps) not in large:
            large &= _inside_functions(formulas)
    else:
        small = {name for name in names if name.lower() in _EPS_NAMES - {"mu"}}
        if not small and not large:
            small = names
    if len(small) > 1:
        raise InputError(f"the entries hold the symbols {listing(sorted(small))}: say with eps= which falls to 0")
    if names and not names & (small | large):
        raise InputError(f"{listing(small | large)} stands in no entry; they hold {listing(sorted(names))}")
    if unclear := [name for name in _in_exponents_only(formulas, small & names) if name.lower() not in _EPS_NAMES]:
        raise InputError(
            f"{unclear[0]} stands only in exponents. If it grows, give it as beta={unclear[0]}; if it falls to 0, "
            "name it eps"
        )

    def rewrite(formula: sympy.Expr) -> sympy.Expr:
        formula = formula.xreplace({symbol: EPS for symbol in symbols if symbol.name in small})
        for symbol in symbols:
            formula = in_eps(formula, symbol) if symbol.name in large else formula
        return formula

    return rewrite


def _in_exponents_only(formulas: set[sympy.Expr], names: set[str]) -> set[str]:
    """Those of `names` that stand nowhere but in exponents."""
    return names - {atom.name for formula in formulas for atom in _outside_exponents(formula) if atom.is_Symbol}


def _inside_functions(formulas: set[sympy.Expr]) -> set[str]:
    """The names in an exponent or under a function. Beside eps, a beta that is only ever a factor is a constant."""
    nodes = {node for formula in formulas for node in formula.atoms(sympy.Function, sympy.Pow)}
    return {symbol.name for node in nodes for symbol in (node.exp if node.is_Pow else node).free_symbols}


def _outside_exponents(formula: sympy.Expr) -> set[sympy.Expr]:
    if formula.is_Pow or isinstance(formula, sympy.exp):
        return _outside_exponents(formula.as_base_exp()[0])
    return set().union(*map(_outside_exponents, formula.args)) if formula.args else {formula}


def has_float_factor(formula: sympy.Expr) -> bool:
    """A float in an exponent does not count: Python makes one of eps**(1/2)."""
    return any(atom.is_Float for atom in _outside_exponents(formula))
