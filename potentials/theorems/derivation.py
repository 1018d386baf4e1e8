"""Suzuki's bound and the three published regions, derived with M, L, Delta, delta, rho and lambda as symbols.

For uniform populations at Hamming distance rho, with phi(j) - phi(i) = d in [0, M*Delta], the proof of Theorem 4.1 has

    min(lambda*rho + d, lambda*(rho + M - 1))  <=  V-bar(i -> j)  <=  min(lambda*rho + d, M*lambda*rho).

The algebra that follows from this is sound. It is the lower bound itself that crossover breaks.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from trees.common.containers.frozen import Frozen
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say

if TYPE_CHECKING:
    import sympy


@dataclass(frozen=True, repr=False)
class Step(Claim):
    """A statement that rests on the sign of `expression` for all admissible values of the symbols."""

    expression: sympy.Expr


@dataclass(frozen=True, repr=False)
class Derivation(Result):
    """`threshold` is the lambda above which the bounds `lower` and `upper` meet for every pair.

    `symbols` holds each sympy symbol by its name, `regions` each paper's condition as a sympy relation, and `steps` the
    statements proved.
    """

    symbols: Mapping[str, sympy.Symbol]
    lower: sympy.Expr
    upper: sympy.Expr
    threshold: sympy.Expr
    regions: Mapping[str, sympy.Rel]
    steps: tuple[Step, ...]

    def summary(self) -> Sequence[str]:
        between = say("between {} and {}, where $0 <= d <= M*Delta$", self.lower, self.upper)
        bounds = say("The proof of Theorem 4.1 puts $V-bar$ {}.", between)
        return [bounds, *(sentence for step in self.steps for sentence in step.summary())]

    def tables(self) -> Sequence[Table]:
        return [Table("The published regions", ("source", "condition"), list(self.regions.items()))]

    def to_dict(self) -> dict[str, Any]:
        return {name: jsonable(getattr(self, name)) for name in ("lower", "upper", "threshold", "regions", "steps")}


def derive_bounds() -> Derivation:
    """Solve for the lambda at which the two bounds of Suzuki's proof meet, and compare the published regions.

    >>> derivation = derive_bounds()
    >>> derivation.threshold, all(derivation.steps)
    (Delta*M/(M - 1), True)
    """
    import sympy

    algebra = _Algebra()
    M, L, Delta, delta, rho, lam, d = algebra.symbols.values()
    direct, displaced, mutated = lam * rho + d, lam * (rho + M - 1), M * lam * rho
    threshold = algebra.root((displaced - direct).subs(d, M * Delta), lam)
    # Cerf's condition is M*min(delta, lambda) >= need, which is one inequality for each argument of the minimum.
    need = lam * L + (L - 1) * Delta
    least, most = algebra.root(M * lam - need, lam), algebra.root(M * delta - need, lam)
    regions = {
        "Suzuki": lam > threshold,
        "Albuquerque-Mazza": lam > M * Delta,
        "Cerf": sympy.Ge(M, need / sympy.Min(delta, lam)),
    }
    return Derivation(
        Frozen(algebra.symbols),
        sympy.Min(direct, displaced),
        sympy.Min(direct, mutated),
        threshold,
        Frozen(regions),
        (*_meeting(algebra, direct, displaced, mutated, threshold), *_comparison(algebra, threshold, least, most)),
    )


class _Algebra:
    """Signs over the admissible values: M >= 2, L >= 1, rho >= 1, 0 < delta <= Delta and 0 <= d <= M*Delta."""

    def __init__(self) -> None:
        import sympy

        positive = ("M", "L", "Delta", "delta", "rho", "lambda")
        self.symbols = {name: sympy.Symbol(name, nonnegative=True, positive=True) for name in positive}
        self.symbols["d"] = sympy.Symbol("d", nonnegative=True)
        M, L, Delta, delta, rho, _, d = self.symbols.values()
        slack = sympy.numbered_symbols(cls=sympy.Dummy, nonnegative=True)
        # Each constraint becomes a non-negative slack, so that a sign can be read off the coefficients.
        self.slacks = [
            (d, M * Delta - next(slack)),
            (Delta, delta + next(slack)),
            (M, 2 + next(slack)),
            (L, 1 + next(slack)),
            (rho, 1 + next(slack)),
        ]

    def root(self, expression: sympy.Expr, unknown: sympy.Expr) -> sympy.Expr:
        """Where an expression that is linear in `unknown` is 0."""
        slope, constant = expression.as_poly(unknown).all_coeffs()
        if slope.is_negative:
            slope, constant = -slope, -constant
        return (-constant).collect(self.symbols["Delta"]) / slope

    def step(self, statement: str, expression: sympy.Expr, sign: str, lead: str) -> Step:
        """`statement`, decided by whether sympy finds `expression` to be `sign` (such as "positive") throughout."""
        import sympy

        expression = sympy.factor(expression)
        top, bottom = sympy.fraction(sympy.together(expression.subs(self.slacks)))
        holds = getattr(sympy.expand(top) / sympy.expand(bottom), f"is_{sign}")
        return Step(statement, holds, say("{} {}, which is {}.", lead, expression, sign), expression)


def _meeting(
    algebra: _Algebra, direct: sympy.Expr, displaced: sympy.Expr, mutated: sympy.Expr, threshold: sympy.Expr
) -> list[Step]:
    import sympy

    M, _, Delta, _, rho, lam, d = algebra.symbols.values()
    t = sympy.Symbol("t", positive=True)
    below = {lam: threshold / (1 + t), rho: 2, d: M * Delta}
    return [
        algebra.step(
            say("For $lambda > {}$ the lower bound is {}", threshold, direct),
            (displaced - direct).subs(lam, threshold + t),
            "positive",
            say("At $lambda = {} + t$ with $t > 0$, its other term is larger by", threshold),
        ),
        algebra.step(
            say("The upper bound is then {} too, so the bounds meet", direct),
            (mutated - direct).subs(lam, threshold + t),
            "positive",
            "Its other term is larger by",
        ),
        algebra.step(
            say("No smaller $lambda$ will do"),
            sympy.Min(*(sympy.factor((term - displaced).subs(below)) for term in (direct, mutated))),
            "positive",
            say("At $lambda = {}/(1 + t)$, $rho = 2$ and $d = M*Delta$, the bounds differ by", threshold),
        ),
    ]


def _comparison(algebra: _Algebra, threshold: sympy.Expr, least: sympy.Expr, most: sympy.Expr) -> list[Step]:
    import sympy

    M, _, Delta, *_ = algebra.symbols.values()
    return [
        algebra.step(
            "Albuquerque and Mazza's region lies in Suzuki's",
            M * Delta - threshold,
            "nonnegative",
            "Their bound exceeds his by",
        ),
        algebra.step(
            say(
                "For $M > L$, Cerf's region is ${} <= lambda <= {}$. It never meets Albuquerque and Mazza's",
                least,
                most,
            ),
            M * Delta - most,
            "nonnegative",
            "Their bound exceeds its upper end by",
        ),
        algebra.step(
            say("For large $M$, Cerf's region holds values of $lambda$ that Suzuki's lacks"),
            sympy.limit(threshold - least, M, sympy.oo),
            "positive",
            say("As $M$ grows, Suzuki's bound minus its lower end tends to"),
        ),
        algebra.step(
            say("For large $M$, the regions of Cerf and Suzuki overlap"),
            sympy.limit((most - threshold) / M, M, sympy.oo),
            "positive",
            say("As $M$ grows, Cerf's upper end minus Suzuki's bound, divided by $M$, tends to"),
        ),
    ]
