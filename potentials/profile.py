"""W(x) - W_min of a GA for every lambda at once, and the values of lambda at which each of Suzuki's claims is true."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise, permutations
from types import MappingProxyType
from typing import Any

from markov.ga import GeneticAlgorithm
from markov.ga.rates import Lambda, read_lambda
from potentials.parametric.energies import PathLines, relative_energies
from potentials.parametric.piecewise import Piecewise, line, lowest
from potentials.parametric.regions import ZERO, Region, shown, to_sympy
from potentials.theorems.bounds import (
    albuquerque_mazza_bound,
    cerf_region,
    claimed_cost,
    phi_rise,
    require_ga,
    spread,
    suzuki_bound,
)
from potentials.theorems.statements import STATEMENTS
from trees.common.errors import AccuracyError, InputError
from trees.common.states import State, StateMap
from trees.common.tables import Label, Table, jsonable
from trees.common.text import for_reading, quote
from trees.energies import RELATIVE, accuracy_note
from trees.logsum import Exact


class LambdaProfile(StateMap[Any]):
    """`profile[x]` is W(x) - W_min, a piecewise-linear sympy expression in `profile.symbol`, for lambda > 0.

    Each population's function is worked out when it is asked for. The tables show the uniform populations.
    """

    def __init__(self, ga: GeneticAlgorithm) -> None:
        self._ga, self._paths = ga, PathLines(ga)
        self._exact, self._rounding = ga.exact, ga.rounding()
        self._Delta = spread(ga.log_costs)
        self._regions: dict[str, Region] = {}
        super().__init__(self._paths.states, self._expression, RELATIVE)

    @property
    def ga(self) -> GeneticAlgorithm:
        """The GA that this is the profile of."""
        return self._ga

    @property
    def symbol(self) -> Any:
        """The sympy symbol for lambda."""
        import sympy

        return sympy.Symbol("lambda", positive=True)

    @property
    def critical(self) -> Any:
        """The least value above which every stable population is optimal."""
        return shown(self.region("conclusion").complement().supremum(), self._exact)

    @property
    def conclusion_set(self) -> Any:
        """The sympy set of lambda at which S* lies in U*."""
        return self.region("conclusion").to_sympy(self._exact)

    @property
    def potential_set(self) -> Any:
        """The sympy set of lambda at which phi is a potential on U."""
        return self.region("potential").to_sympy(self._exact)

    @property
    def breakpoints(self) -> tuple[Any, ...]:
        """Where W - W_min of some uniform population changes its slope."""
        return tuple(shown(cut, self._exact) for cut in sorted({cut for gap in self._gaps for cut in gap.cuts}))

    @property
    def bounds(self) -> Mapping[str, Any]:
        """The sympy set of lambda that each paper's condition admits."""
        return MappingProxyType({name: region.to_sympy(self._exact) for name, region in self.published().items()})

    @property
    def printed_bound(self) -> Any:
        """Suzuki's M*Delta/(M - 1)."""
        return shown(suzuki_bound(self._ga.population, self._Delta), self._exact)

    def at(self, lam: Any) -> StateMap[Any]:
        """W(x) - W_min of every population at one lambda."""
        return StateMap(self.states, partial(self._value, read_lambda(lam)), RELATIVE)

    def pieces(self, state: State) -> list[tuple[Any, Any, int, Any]]:
        """(from, to, slope, intercept) for each linear piece of `state`'s function. The last ends at inf."""
        return [
            (shown(start, self._exact), shown(end, self._exact), slope, shown(intercept, self._exact))
            for start, end, (slope, intercept) in self._function(self.states.position(state)).pieces()
        ]

    def curve(self, state: State, upto: Any) -> tuple[list[float], list[float]]:
        """For a plot: lambda and W - W_min, as floats, at 0, at each corner of `state`'s function and at `upto`."""
        function, end = self._function(self.states.position(state)), read_lambda(upto).value
        corners = [ZERO, *(cut for cut in function.cuts if cut < end), end]
        return [float(lam) for lam in corners], [float(function(lam)) for lam in corners]

    def region(self, claim: str) -> Region:
        """Where a part of the verdict, such as "conclusion" or "potential", is true."""
        if claim not in STATEMENTS:
            raise InputError(f"the claim {quote(claim)} is not one of {', '.join(STATEMENTS)}")
        if claim not in self._regions:
            region = self._solve(claim)
            if self._rounding.inherited:
                spans = [span for part in (region, *self.published().values()) for span in part.spans]
                self._require_apart(end for span in spans for end in span[:2] if not isinstance(end, float))
            self._regions[claim] = region
        return self._regions[claim]

    def published(self) -> dict[str, Region]:
        """`bounds` with inner numbers as ends."""
        ga = self._ga
        return {
            "Suzuki": Region.above(suzuki_bound(ga.population, self._Delta)),
            "Albuquerque-Mazza": Region.above(albuquerque_mazza_bound(ga.population, self._Delta)),
            "Cerf": cerf_region(ga.length, ga.population, ga.log_costs),
        }

    def turning_points(self) -> list[Exact]:
        """Where V-bar or W - W_min bends on U, a claim changes its truth, or a published condition starts or ends."""
        functions = [*self._gaps, *(cost for row in self._costs for cost in row)]
        regions = [*map(self.region, STATEMENTS), *self.published().values()]
        ends = {end for region in regions for span in region.spans for end in span[:2] if not isinstance(end, float)}
        return sorted({*ends, *(cut for function in functions for cut in function.cuts)} - {ZERO})

    @cached_property
    def _costs(self) -> list[list[Piecewise]]:
        """V-bar between the uniform populations."""
        columns = [self._paths.into(position) for position in self._paths.uniform]
        return [list(row) for row in zip(*columns, strict=True)]

    @cached_property
    def _gaps(self) -> list[Piecewise]:
        return [self._vouched(gap) for gap in relative_energies(self._costs)]

    def _vouched(self, function: Piecewise) -> Piecewise:
        """`function`, unless rounding decides where it is 0."""
        if self._rounding.inherited:
            self._require_apart(function.cuts)
            for lam in (ZERO, *function.cuts):
                self._require_apart([function(lam)])
        return function

    def _require_apart(self, values: Iterable[Exact]) -> None:
        for low, high in pairwise(sorted({ZERO, *values})):
            if self._rounding.are_tied(low, high, len(self._ga.genotypes)):
                raise AccuracyError(
                    "the profile turns on a difference within the rounding of the float fitness: give the fitness as "
                    'Fractions, or as text such as "log(3)"'
                )

    def _function(self, position: int) -> Piecewise:
        if position in self._paths.uniform:
            return self._gaps[self._paths.uniform.index(position)]
        return lowest(gap + cost for gap, cost in zip(self._gaps, self._paths.into(position), strict=True))

    def _value(self, lam: Lambda, position: int) -> Any:
        value = self._function(position)(lam.value)
        tied = self._ga.rounding(lam).are_tied(value, ZERO, 2 * len(self._ga.genotypes))
        return shown(ZERO if tied else value, lam.exact and self._exact)

    def _expression(self, position: int) -> Any:
        import sympy

        lam, exact = self.symbol, self._exact
        branches = [
            (slope * lam + to_sympy(intercept, exact), True if end == math.inf else lam <= to_sympy(end, exact))
            for _, end, (slope, intercept) in self._function(position).pieces()
        ]
        return sympy.Piecewise(*branches, evaluate=len(branches) == 1)

    def _solve(self, claim: str) -> Region:
        ga, V = self._ga, self._costs
        best = ga.log_costs.index(max(ga.log_costs))
        pairs = permutations(range(len(V)), 2)
        if claim == "conclusion":
            # By Lemma 3.2 only uniform populations can be stable.
            rivals = [gap for gap, value in zip(self._gaps, ga.log_costs, strict=True) if value != ga.log_costs[best]]
            return lowest(rivals).zeros().complement() if rivals else Region.above(ZERO)
        if claim == "weak_conclusion":
            return lowest(self._gaps[int(genotype, 2)] for genotype in ga.optima).zeros()
        if claim == "potential":
            errors = (V[i][j] - V[j][i] - line(0, phi_rise(ga, i, j)) for i, j in pairs if i < j)
        elif claim == "formula":
            errors = (V[i][j] - line(*claimed_cost(ga, i, j)) for i, j in pairs)
        else:
            errors = (gap - line(0, phi_rise(ga, best, i)) for i, gap in enumerate(self._gaps))
        region = Region.above(ZERO)
        for error in errors:
            region &= self._vouched(error).zeros()
        return region

    def summary(self) -> Sequence[str]:
        holding, suzuki = self.region("conclusion"), self.published()["Suzuki"]
        critical, bound = for_reading(self.critical), for_reading(self.printed_bound)
        if not holding.complement():
            finding = "Every stable population is optimal at every lambda, so the critical lambda is 0."
        else:
            finding = f"The critical lambda is {critical}: above it, every stable population is optimal."
        if broken := holding.complement() & suzuki:
            where = broken.in_words(self._exact)
            return [f"{finding} Suzuki's bound is {bound}, so Theorem 4.1 is false for this GA at {where}."]
        return [f"{finding} Suzuki's bound is {bound}, so the conclusion of Theorem 4.1 is true for this GA."]

    def tables(self) -> Sequence[Table]:
        exact = self._exact
        accuracy = "Exact." if exact else accuracy_note(False)
        rows = [
            (state, start, end, slope * self.symbol + intercept if slope else intercept)
            for state in self._uniform_states()
            for start, end, slope, intercept in self.pieces(state)
        ]
        claims = [(statement, self.region(claim).in_words(exact)) for claim, statement in STATEMENTS.items()]
        papers = [(name, region.in_words(exact), self._suffices(region)) for name, region in self.published().items()]
        scope = "Albuquerque-Mazza's and Cerf's conditions are stated for GAs without crossover."
        span = Label("from lambda", r"\textrm{from } \lambda"), "to"
        return [
            Table("W - W_min of the uniform populations", ("population", *span, RELATIVE), rows, [accuracy]),
            Table("Where each claim is true", ("claim", "true for"), claims),
            Table("The published conditions", ("source", "admits", "conclusion true throughout"), papers, [scope]),
        ]

    def _suffices(self, region: Region) -> bool | None:
        """Whether the conclusion is true in all of `region`; None if that is empty."""
        return not region & self.region("conclusion").complement() if region else None

    def _uniform_states(self) -> list[State]:
        return [self.states[position] for position in self._paths.uniform]

    def to_dict(self) -> dict[str, Any]:
        names = ("from", "to", "slope", "intercept")
        fields = {
            "summary": self.summary(),
            "exact": self._exact,
            "critical": self.critical,
            "printed_bound": self.printed_bound,
            "breakpoints": self.breakpoints,
            "holds_for": {claim: self.region(claim).to_list(self._exact) for claim in STATEMENTS},
            "bounds": {name: region.to_list(self._exact) for name, region in self.published().items()},
            "profile": [
                {"state": state, "pieces": [dict(zip(names, piece, strict=True)) for piece in self.pieces(state)]}
                for state in self._uniform_states()
            ],
        }
        return dict(jsonable(fields))


def lambda_profile(ga: GeneticAlgorithm) -> LambdaProfile:
    """W(x) - W_min as an exact function of lambda, where mu = epsilon*exp(-lambda*beta).

    >>> profile = lambda_profile(GeneticAlgorithm(fitness={"0": 1, "1": 3}, population=2))
    >>> profile["0", "0"]
    Piecewise((lambda, lambda <= 2*log(3)), (2*log(3), True))
    >>> profile.critical, profile.potential_set
    (Fraction(0, 1), Interval(2*log(3), oo))
    """
    return LambdaProfile(require_ga(ga))
