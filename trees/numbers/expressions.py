"""Reading a formula such as "1/(t+1)" or "2*log(3)" without running it.

Python's parser gives the syntax tree, and only numbers, the declared symbols, arithmetic and a few functions are
taken from it. Decimals are read exactly.
"""

import ast
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

import sympy

from trees.common.errors import InputError, TooLargeError
from trees.common.wording.text import quote
from trees.logsum import sympy_rational
from trees.numbers.numerals import MOST_DIGITS, parse_rational

MOST_CHARACTERS = 10_000
MOST_DEPTH = 100
MOST_DEGREE = 10_000
MOST_ROOT_DIGITS = 100
MOST_BRANCHES = 12
"""How many arguments the calls of Min, Max and Piecewise may have in all, since sympy compares them pair by pair."""
MOST_CALL_DEPTH = 5
MOST_POWER_DEPTH = 6
"""How deep quotients, roots and powers of sums may be nested: sympy's time to find their signs multiplies with each."""

_OPERATORS: dict[type, Callable[..., sympy.Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_COMPARISONS = {ast.Lt: sympy.Lt, ast.LtE: sympy.Le, ast.Gt: sympy.Gt, ast.GtE: sympy.Ge}
_GROWING = {"sinh": sympy.sinh, "cosh": sympy.cosh, "factorial": sympy.factorial}
_FUNCTIONS = _GROWING | {
    "tanh": sympy.tanh,
    "sin": sympy.sin,
    "cos": sympy.cos,
    "abs": sympy.Abs,
    "floor": sympy.floor,
    "ceiling": sympy.ceiling,
    "ceil": sympy.ceiling,
}
_EXTREMES = {"min": sympy.Min, "max": sympy.Max}
_NAMES = "log, exp, sqrt, sinh, cosh, tanh, sin, cos, Abs, floor, ceiling, factorial, Min, Max and Piecewise"


def parse_expression(text: str, symbols: Mapping[str, sympy.Expr] | None = None) -> sympy.Expr:
    """The sympy expression that `text` spells, with `symbols` giving the meaning of each name.

    >>> parse_expression("0.5 / (t + 1)^2", {"t": sympy.Symbol("t")})
    1/(2*(t + 1)**2)
    """
    if len(text) > MOST_CHARACTERS:
        raise TooLargeError(f"the formula {quote(text)} is longer than {MOST_CHARACTERS:,} characters")
    source = " ".join(text.split()).replace("^", "**").replace("\N{MINUS SIGN}", "-")
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice on bad code would be a second message.
            tree = ast.parse(source, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"{quote(text)} is not a number or a formula") from None
    value = _Reader(source, symbols or {}).read(tree.body, 0)
    if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo, sympy.I):
        raise InputError(f"{quote(text)} has no finite real value")
    return value


def parse_in_symbols(text: str, symbols: Iterable[sympy.Symbol]) -> sympy.Expr:
    """The same for symbols that go by their own names, of which lambda may be one.

    >>> parse_in_symbols("2*lambda + 1", [sympy.Symbol("lambda")])
    2*lambda + 1
    """
    named = {symbol.name: symbol for symbol in symbols}
    if "lambda" in named:  # Python's parser takes the word for a keyword.
        text, named["lambda_"] = re.sub(r"\blambda\b", "lambda_", text), named.pop("lambda")
    return parse_expression(text, named)


class _Reader:
    def __init__(self, source: str, symbols: Mapping[str, sympy.Expr]) -> None:
        self.source = source
        self.symbols = symbols
        self.branches = 0

    def read(self, node: ast.expr, depth: int) -> sympy.Expr:
        value = self.evaluate(node, depth)
        require_shallow(value, self.source)
        for number in value.atoms(sympy.Rational):
            sympy_rational(number)
        return value

    def evaluate(self, node: ast.expr, depth: int) -> sympy.Expr:
        if depth > MOST_DEPTH:
            raise TooLargeError(f"the formula {quote(self.source)} is nested more than {MOST_DEPTH} deep")
        match node:
            case ast.Constant(value=int() | float()):
                return sympy.Rational(parse_rational(ast.get_source_segment(self.source, node) or ""))
            case ast.Name(id=name) if name in self.symbols:
                return self.symbols[name]
            case ast.Name(id=name):
                known = f"; it may use {', '.join(self.symbols)}" if self.symbols else ""
                raise InputError(f"{quote(self.source)} holds the unknown name {quote(name)}{known}")
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.read(operand, depth + 1))
            case ast.BinOp(left=left, op=ast.Pow(), right=right):
                return self.power(self.read(left, depth + 1), self.read(right, depth + 1))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
                return self.checked(_OPERATORS[type(op)](self.read(left, depth + 1), self.read(right, depth + 1)))
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as arguments, keywords=[]):
                try:
                    return self.call(name, arguments, depth + 1)
                except InputError:
                    raise
                except (TypeError, ValueError):  # sympy cannot order a number that is not real.
                    raise InputError(f"{quote(self.source)} has no finite real value") from None
        raise InputError(f"{quote(self.source)} is not a number or a formula of + - * / ^ and functions such as log")

    def call(self, spelled: str, nodes: list[ast.expr], depth: int) -> sympy.Expr:
        name = spelled.lower()
        if name in _EXTREMES or name == "piecewise":
            self.branches += len(nodes)
            if self.branches > MOST_BRANCHES:
                raise TooLargeError(f"the formula {quote(self.source)} has more than {MOST_BRANCHES} branches")
            if name == "piecewise":
                return sympy.Piecewise(*(self.piece(node, depth) for node in nodes))
            return _EXTREMES[name](*(self.read(node, depth) for node in nodes))
        if name not in (*_FUNCTIONS, "log", "ln", "exp", "sqrt"):
            raise InputError(f"{quote(self.source)} calls {quote(spelled)}; the functions are {_NAMES}")
        if len(nodes) > 1:
            raise InputError(f"{quote(self.source)} gives {spelled} {len(nodes)} arguments, but it takes one")
        argument = self.read(nodes[0], depth)
        if _call_depth(argument) >= MOST_CALL_DEPTH:
            raise TooLargeError(f"the formula {quote(self.source)} nests functions more than {MOST_CALL_DEPTH} deep")
        if name == "exp":
            return self.power(sympy.E, argument)
        if name == "sqrt":
            return self.power(argument, sympy.S.Half)
        if name in ("log", "ln"):
            return sympy.log(argument)
        largest = MOST_DEGREE if name in _GROWING else 10**MOST_ROOT_DIGITS
        if _exceeds(argument, largest) or (name in _GROWING and argument.has(*_GROWING.values())):
            raise TooLargeError(f"the formula {quote(self.source)} gives {spelled} too large an argument")
        return _FUNCTIONS[name](argument)

    def piece(self, node: ast.expr, depth: int) -> tuple[sympy.Expr, sympy.Expr]:
        """A pair (value, condition) of Piecewise."""
        match node:
            case ast.Tuple(elts=[value, ast.Constant(value=True)]):
                return self.read(value, depth), True
            case ast.Tuple(elts=[value, ast.Compare(left=left, ops=[op], comparators=[right])]):
                if type(op) in _COMPARISONS:
                    condition = _COMPARISONS[type(op)](self.read(left, depth), self.read(right, depth))
                    return self.read(value, depth), condition
        raise InputError(f"{quote(self.source)}: Piecewise takes pairs, as in Piecewise((1/2, t < 9), (1/t, True))")

    def power(self, base: sympy.Expr, exponent: sympy.Expr) -> sympy.Expr:
        """`base ** exponent`, unless sympy would take very long to work it out now or later."""
        tower = any(not inner.as_base_exp()[1].is_Rational for inner in exponent.atoms(sympy.Pow, sympy.exp))
        height = max([1, *(abs(number) for number in exponent.atoms(sympy.Rational))]) * _degree(exponent)
        if base.is_Rational and exponent.is_Integer:
            too_large = height * _digits(base) > MOST_DIGITS
        else:
            long_root = not exponent.is_Integer and _digits(base) > MOST_ROOT_DIGITS
            grown = height * max(_digits(base), _digits(exponent) if exponent.has(sympy.log) else 0)
            too_large = tower or long_root or height * _degree(base) > MOST_DEGREE or grown > MOST_DIGITS
        if too_large or (exponent.has(*_GROWING.values()) and _exceeds(exponent, MOST_DEGREE)):
            raise TooLargeError(f"the formula {quote(self.source)} holds too large a power")
        return base**exponent

    def checked(self, value: sympy.Expr) -> sympy.Expr:
        if _digits(value) > MOST_DIGITS:
            raise TooLargeError(f"the formula {quote(self.source)} gives a number of over {MOST_DIGITS:,} digits")
        return value


def require_shallow(value: sympy.Expr, source: str | None = None) -> None:
    """Refuse a formula such as a long continued fraction."""
    if _power_depth(value) > MOST_POWER_DEPTH:
        raise TooLargeError(
            f"{'the formula' if source is None else quote(source)} nests quotients or powers more than "
            f"{MOST_POWER_DEPTH} deep: simplify it"
        )


@lru_cache(maxsize=4096)
def _power_depth(value: sympy.Expr) -> int:
    nests = value.is_Pow and value.base.has(sympy.Add)
    return max(map(_power_depth, value.args), default=0) + int(nests)


def _exceeds(value: sympy.Expr, bound: int) -> bool:
    """Whether `value` is a finite number beyond `bound` in size."""
    if not value.is_number:
        return False
    size = abs(value.evalf(5))
    return bool(size.is_Float and size > bound)


def _call_depth(value: sympy.Expr) -> int:
    """How deep the functions in `value` are nested."""
    return max(map(_call_depth, value.args), default=0) + int(value.is_Function)


def _digits(value: sympy.Expr) -> float:
    """About the length of the longest number in `value`."""
    return max((0.3 * (max(abs(r.p), r.q).bit_length() - 1) for r in value.atoms(sympy.Rational)), default=0.0)


def _degree(value: sympy.Expr) -> sympy.Expr:
    """The largest product of nested exponents in `value`."""
    if value.is_Pow or isinstance(value, sympy.exp):
        base, exponent = value.as_base_exp()
        return _degree(base) * max([1, *(abs(number) for number in exponent.atoms(sympy.Rational))])
    return max((_degree(argument) for argument in value.args), default=1)
