"""W(x) - W_min of a GA for every lambda at once, and the values of lambda at which each of Suzuki's claims is true."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import pairwise, permutations
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from markov.ga import GeneticAlgorithm
from potentials.parametric.energies import PathLines, relative_energies
from potentials.parametric.piecewise import Piecewise, line, lowest
from potentials.parametric.regions import ZERO, Region, shown, to_sympy
from potentials.theorems.bounds import (
    albuquerque_mazza_bound,
    cerf_region,
    claimed_cost,
    phi_rise,
    spread,
    suzuki_bound,
)
from potentials.theorems.scope import THEOREM, require_ga
from potentials.theorems.statements import CONCLUSIONS, STATEMENTS
from trees.common.errors import AccuracyError, InputError
from trees.common.showing.claims import Claim
from trees.common.showing.states import State, StateMap
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import quote
from trees.common.wording.values import Number, Value
from trees.energies import RELATIVE, accuracy_note
from trees.logsum import Exact
from trees.numbers.parameters import Parameter, read_parameter

if TYPE_CHECKING:
    import sympy


class LambdaProfile(StateMap["sympy.Expr"]):
    """`profile[x]` is W(x) - W_min, a piecewise-linear sympy expression in `profile.symbol`, for lambda > 0.

    Each population's function is worked out when it is asked for. The tables show the uniform populations, and
    those with the same function share their rows.

    Args:
        ga: The genetic algorithm.

    >>> profile = lambda_profile(GeneticAlgorithm(log_fitness={"0": 0, "1": 1}, population=2))
    >>> profile.breakpoints, profile.at(5)["0", "0"]
    ((Fraction(2, 1),), Fraction(2, 1))
    """

    def __init__(self, ga: GeneticAlgorithm) -> None:
        self._ga, self._paths = ga, PathLines(ga)
        self._exact, self._rounding = ga.exact, ga.rounding()
        self._claims = tuple(STATEMENTS) if self.scope else CONCLUSIONS
        self._regions: dict[str, Region] = {}
        super().__init__(self._paths.states, self._expression, RELATIVE)

    @property
    def ga(self) -> GeneticAlgorithm:
        """The GA that this is the profile of."""
        return self._ga

    @property
    def symbol(self) -> sympy.Symbol:
        """The sympy symbol for lambda."""
        import sympy

        return sympy.Symbol("lambda", positive=True)

    @property
    def critical(self) -> Value:
        """The least value above which every stable population is optimal."""
        return shown(self.region("conclusion").complement().supremum(), self._exact)

    @property
    def conclusion_set(self) -> sympy.Set:
        """The sympy set of lambda at which S* lies in U*."""
        return self.region("conclusion").to_sympy(self._exact)

    @property
    def potential_set(self) -> sympy.Set:
        """The sympy set of lambda at which phi is a potential on U."""
        return self.region("potential").to_sympy(self._exact)

    @property
    def breakpoints(self) -> tuple[Value, ...]:
        """Where W - W_min of some uniform population changes its slope."""
        return tuple(shown(cut, self._exact) for cut in sorted({cut for gap in self._gaps for cut in gap.cuts}))

    @property
    def bounds(self) -> Mapping[str, sympy.Set]:
        """The sympy set of lambda that each paper's condition admits. They have none for a GA out of `scope`."""
        return MappingProxyType({name: region.to_sympy(self._exact) for name, region in self.published().items()})

    @property
    def printed_bound(self) -> Value | None:
        """Suzuki's M*Delta/(M - 1); None for a GA outside his theorem."""
        if not self.scope:
            return None
        return shown(suzuki_bound(self._ga.population, spread(self._ga.log_costs)), self._exact)

    @property
    def scope(self) -> Claim:
        """Whether Theorem 4.1 covers this GA."""
        return THEOREM.covers(self._ga)

    @property
    def contradicted(self) -> Region:
        """Where Theorem 4.1 is false for this GA: nowhere, if the GA is outside it."""
        return self.region("conclusion").complement() & self.published()["Suzuki"] if self.scope else Region()

    def at(self, lam: Number) -> StateMap[Value]:
        """W(x) - W_min of every population at one lambda.

        Args:
            lam: A positive number.
        """
        return StateMap(self.states, partial(self._value, read_parameter(lam, "lam", "cost", above=0)), RELATIVE)

    def pieces(self, state: State) -> list[tuple[Value, Value, int, Value]]:
        """(from, to, slope, intercept) for each linear piece of `state`'s function. The last ends at inf.

        Args:
            state: A population.
        """
        return [
            (shown(start, self._exact), shown(end, self._exact), slope, shown(intercept, self._exact))
            for start, end, (slope, intercept) in self._finite(state).pieces()
        ]

    def curve(self, state: State, upto: Number) -> tuple[list[float], list[float]]:
        """For a plot: lambda and W - W_min, as floats, at 0, at each corner of `state`'s function and at `upto`.

        Args:
            state: A population.
            upto: The last lambda.
        """
        function = self._finite(state)
        end = read_parameter(upto, "upto", "cost", above=0).value
        corners = [ZERO, *(cut for cut in function.cuts if cut < end), end]
        return [float(lam) for lam in corners], [float(function(lam)) for lam in corners]

    def region(self, claim: str) -> Region:
        """Where a part of the verdict is true.

        Args:
            claim: "conclusion", "weak_conclusion", "potential", "formula" or "energy_identity".
        """
        if claim not in STATEMENTS:
            raise InputError(f"the claim {quote(claim)} is not one of {', '.join(STATEMENTS)}")
        if claim not in self._regions:
            region = self._solve(claim)
            if self._rounding.inherited:
                self._require_apart(end for part in (region, *self.published().values()) for end in part.ends())
            self._regions[claim] = region
        return self._regions[claim]

    def published(self) -> dict[str, Region]:
        """`bounds` with inner numbers as ends."""
        if not self.scope:
            return {}
        ga, Delta = self._ga, spread(self._ga.log_costs)
        return {
            "Suzuki": Region.above(suzuki_bound(ga.population, Delta)),
            "Albuquerque-Mazza": Region.above(albuquerque_mazza_bound(ga.population, Delta)),
            "Cerf": cerf_region(ga.length, ga.population, ga.log_costs),
        }

    def turning_points(self) -> list[Exact]:
        """Where V-bar or W - W_min bends on U, a claim changes its truth, or a published condition starts or ends."""
        functions = [*self._gaps, *(cost for row in self._costs for cost in row)]
        regions = [*map(self.region, self._claims), *self.published().values()]
        ends = {end for region in regions for end in region.ends()}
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

    def _function(self, position: int) -> Piecewise | None:
        """None where W is infinite, as some selections never return a population."""
        if position in self._paths.uniform:
            return self._gaps[self._paths.uniform.index(position)]
        costs = self._paths.into(position)
        return lowest(gap + cost for gap, cost in zip(self._gaps, costs, strict=True)) if costs else None

    def _finite(self, state: State) -> Piecewise:
        function = self._function(self.states.position(state))
        if function is None:
            raise InputError(f"no generation ends in {quote(state)}, so its energy is infinite at every lambda")
        return function

    def _value(self, lam: Parameter[Exact], position: int) -> Value:
        function = self._function(position)
        if function is None:
            return math.inf
        value = function(lam.value)
        tied = self._ga.rounding(lam).are_tied(value, ZERO, 2 * len(self._ga.genotypes))
        return shown(ZERO if tied else value, lam.exact and self._exact)

    def _expression(self, position: int) -> sympy.Expr:
        import sympy

        function, lam, exact = self._function(position), self.symbol, self._exact
        if function is None:
            return sympy.oo
        branches = [
            (slope * lam + to_sympy(intercept, exact), True if end == math.inf else lam <= to_sympy(end, exact))
            for _, end, (slope, intercept) in function.pieces()
        ]
        return sympy.Piecewise(*branches, evaluate=len(branches) == 1)

    def _solve(self, claim: str) -> Region:
        ga, V = self._ga, self._costs
        optima = [ga.genotypes.index(genotype) for genotype in ga.optima]
        pairs = permutations(range(len(V)), 2)
        if claim == "conclusion":
            # By Lemma 3.2 only uniform populations can be stable.
            rivals = [gap for i, gap in enumerate(self._gaps) if i not in optima]
            return lowest(rivals).zeros().complement() if rivals else Region.above(ZERO)
        if claim == "weak_conclusion":
            return lowest(self._gaps[i] for i in optima).zeros()
        if claim == "potential":
            errors = (V[i][j] - V[j][i] - line(0, phi_rise(ga, i, j)) for i, j in pairs if i < j)
        elif claim == "formula":
            errors = (V[i][j] - line(*claimed_cost(ga, i, j)) for i, j in pairs)
        else:
            errors = (gap - line(0, phi_rise(ga, optima[0], i)) for i, gap in enumerate(self._gaps))
        region = Region.above(ZERO)
        for error in errors:
            region &= self._vouched(error).zeros()
        return region

    def summary(self) -> Sequence[str]:
        if self.critical == math.inf:
            finding = say("No $lambda$ is large enough: however large, some stable population is not optimal.")
        elif self.region("conclusion").complement():
            finding = say("The critical $lambda$ is {}: above it, every stable population is optimal.", self.critical)
        else:
            finding = say("Every stable population is optimal at every $lambda$, so the critical $lambda$ is 0.")
        if not self.scope:
            return [joined([finding, "Suzuki's bound says nothing of this GA.", self.scope.reason])]
        if self.contradicted:
            fate = say("Theorem 4.1 is false for this GA at {}", self.contradicted.in_words(self._exact))
        else:
            fate = say("the conclusion of Theorem 4.1 is true for this GA")
        return [say("{} Suzuki's bound is {}, so {}.", finding, self.printed_bound, fate)]

    def tables(self) -> Sequence[Table]:
        exact = self._exact
        accuracy = "Exact." if exact else accuracy_note(False)
        groups: dict[tuple[tuple[Value, Value, int, Value], ...], list[str]] = {}
        for genotype in self._ga.genotypes:
            groups.setdefault(tuple(self.pieces(self._ga.uniform(genotype))), []).append(genotype)
        notes = [accuracy]
        if len(groups) < len(self._ga.genotypes):
            notes.append("Populations with the same function share rows, in which (i) is the one that holds only i.")
        rows = [
            (self._together(genotypes), start, end, slope * self.symbol + intercept if slope else intercept)
            for pieces, genotypes in groups.items()
            for start, end, slope, intercept in pieces
        ]
        claims = [(STATEMENTS[claim], self.region(claim).in_words(exact)) for claim in self._claims]
        papers = [(name, region.in_words(exact), self._suffices(region)) for name, region in self.published().items()]
        columns = "population", say("from $lambda$"), "to", RELATIVE
        tables = [
            Table(say("$W - W_min$ of the uniform populations"), columns, rows, notes),
            Table("Where each claim is true", ("claim", "true for"), claims),
        ]
        if papers:
            note = "Albuquerque-Mazza's and Cerf's conditions are stated for GAs without crossover."
            headings = "source", "admits", "conclusion true throughout"
            tables.append(Table("The published conditions", headings, papers, [note]))
        return tables

    def _together(self, genotypes: Sequence[str]) -> State:
        """One uniform population as it is, and several by their genotypes."""
        return self._ga.uniform(genotypes[0]) if len(genotypes) == 1 else ", ".join(f"({i})" for i in genotypes)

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
            "in_scope": bool(self.scope),
            "critical": self.critical,
            "printed_bound": self.printed_bound,
            "breakpoints": self.breakpoints,
            "holds_for": {claim: self.region(claim).to_list(self._exact) for claim in self._claims},
            "bounds": {name: region.to_list(self._exact) for name, region in self.published().items()},
            "profile": [
                {"state": state, "pieces": [dict(zip(names, piece, strict=True)) for piece in self.pieces(state)]}
                for state in self._uniform_states()
            ],
        }
        return dict(jsonable(fields))


def lambda_profile(ga: GeneticAlgorithm) -> LambdaProfile:
    """W(x) - W_min as an exact function of lambda, where mu = epsilon*exp(-lambda*beta).

    Args:
        ga: The genetic algorithm, with strings of at most 6 bits and no replacement step.

    >>> profile = lambda_profile(GeneticAlgorithm(fitness={"0": 1, "1": 3}, population=2))
    >>> profile["0", "0"]
    Piecewise((lambda, lambda <= 2*log(3)), (2*log(3), True))
    >>> profile.critical, profile.potential_set
    (Fraction(0, 1), Interval(2*log(3), oo))
    """
    return LambdaProfile(require_ga(ga))
