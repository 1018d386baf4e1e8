"""Propositions 2.1 and 2.2 of Suzuki (2010): the limits of the stationary law when mu falls to 0 first.

Proposition 2.1 says that at a fixed beta the limit charges only uniform populations. Proposition 2.2 says that, if beta
then grows, it charges only optimal ones. Both are stated for GAs without crossover.

By the tree formula the law is a ratio of sums of terms of the order mu^k * exp(-beta*s). The iterated limit keeps the
terms of least k, and of those the ones of least s. A tree on n populations has s < n*M*Delta, so with
mu = exp(-lambda*beta) and lambda above that, the single limit in beta keeps exactly the same terms.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from markov.ga import GeneticAlgorithm
from markov.results.law import Law
from potentials.theorems.bounds import require_ga, spread
from potentials.theorems.evidence import StateClaim
from trees.common.claims import Claim
from trees.common.results import Result
from trees.common.states import State
from trees.common.tables import Label, Table, jsonable
from trees.common.text import for_reading, listing


@dataclass(frozen=True, repr=False)
class Propositions(Result):
    """`uniform` is the conclusion of Proposition 2.1 about `mutation_limit`; `optimal` that of 2.2 about `limit`."""

    beta: Any
    hypothesis: Claim
    uniform: StateClaim
    optimal: StateClaim
    mutation_limit: Law
    limit: Law

    @property
    def contradicted(self) -> bool:
        """Whether there is no crossover and yet a conclusion is false."""
        return bool(self.hypothesis) and not (self.uniform and self.optimal)

    def __bool__(self) -> bool:
        return not self.contradicted

    def summary(self) -> Sequence[str]:
        return [
            *self.uniform.summary(),
            *self.optimal.summary(),
            *([] if self.hypothesis else [self.hypothesis.reason]),
        ]

    def tables(self) -> Sequence[Table]:
        columns = Label(f"mu -> 0 at beta = {for_reading(self.beta)}"), Label("then beta -> inf")
        kinds = ["exact" if law.exact else "in floats" for law in (self.mutation_limit, self.limit)]
        note = "The claims are decided exactly. The first law is {}, and the second {}.".format(*kinds)
        return [Table("The limit laws, where they are not 0", ("population", *columns), self._rows(), [note])]

    def _rows(self) -> list[tuple[State, Any, Any]]:
        states = sorted({*self.mutation_limit.support, *self.limit.support})
        return [(state, self.mutation_limit.precise(state), self.limit.precise(state)) for state in states]

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("contradicted", "beta", "hypothesis", "uniform", "optimal")}
        laws = [dict(zip(("state", "mutation_limit", "limit"), row, strict=True)) for row in self._rows()]
        return dict(jsonable({"summary": self.summary(), **fields, "laws": laws}))


def check_propositions(ga: GeneticAlgorithm, beta: Any = 1) -> Propositions:
    """Check Proposition 2.1 at `beta`, and Proposition 2.2, from the limit laws themselves.

    >>> checked = check_propositions(GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2))
    >>> checked.mutation_limit["1", "1"], checked.limit["1", "1"], checked.contradicted
    (Fraction(4, 5), Fraction(1, 1), False)
    """
    first = require_ga(ga).mutation_family(beta)
    both = ga.family(math.floor(spread(ga.log_costs) * len(first.states) * ga.population) + 1)
    absent = "crossover" not in ga.scheme.stages
    scope = "Crossover changes no population." if absent else "The paper states both only for GAs without crossover."
    optimal = set(map(ga.uniform, ga.optima))
    return Propositions(
        first.beta,
        Claim("there is no crossover", absent, scope),
        _charged("Proposition 2.1, mu -> 0 charges only U", first.energies().stable, lambda x: len(set(x)) == 1),
        _charged("Proposition 2.2, beta -> inf then charges only U*", both.energies().stable, optimal.__contains__),
        first.limit(),
        both.limit(),
    )


def _charged(statement: str, support: frozenset[State], allowed: Callable[[State], bool]) -> StateClaim:
    wrong = tuple(state for state in sorted(support) if not allowed(state))
    return StateClaim(statement, not wrong, f"It charges {listing(wrong or sorted(support), 3)}.", wrong)
