"""Propositions 2.1 and 2.2 of Suzuki (2010): the limits of the stationary law when mu falls to 0 first.

Proposition 2.1 says that at a fixed beta the limit charges only uniform populations. Proposition 2.2 says that, if beta
then grows, it charges only optimal ones. Both are stated for GAs without crossover.

By the tree formula the law is a ratio of sums of terms of the order mu^k * exp(-beta*s). The iterated limit keeps the
terms of least k, and of those the ones of least s. In a tree on n populations, s is less than n times the dearest
selection. So with mu = exp(-lambda*beta) and lambda above that, the single limit in beta keeps exactly the same terms.
"""

from __future__ import annotations

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any

from markov.ga import GeneticAlgorithm
from markov.results.law import Law
from potentials.theorems.evidence import StateClaim
from potentials.theorems.scope import PROPOSITIONS, require_ga
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import listing
from trees.common.wording.values import Number, Value


@dataclass(frozen=True, repr=False)
class Propositions(Result):
    """`uniform` is the conclusion of Proposition 2.1 about `mutation_limit`; `optimal` that of 2.2 about `limit`.

    `hypothesis` says whether the propositions cover the GA.
    """

    beta: Value
    hypothesis: Claim
    uniform: StateClaim
    optimal: StateClaim
    mutation_limit: Law
    limit: Law

    @property
    def contradicted(self) -> bool:
        """Whether the propositions cover the GA and yet a conclusion is false."""
        return bool(self.hypothesis) and not (self.uniform and self.optimal)

    def __bool__(self) -> bool:
        return not self.contradicted

    def summary(self) -> Sequence[str]:
        findings = [*self.uniform.summary(), *self.optimal.summary()]
        return findings if self.hypothesis else [*findings, self.hypothesis.reason]

    def tables(self) -> Sequence[Table]:
        columns = say("$mu -> 0$ at $beta = {}$", self.beta), say("then $beta -> inf$")
        kinds = ["exact" if law.exact else "in floats" for law in (self.mutation_limit, self.limit)]
        note = "The claims are decided exactly. The first law is {}, and the second {}.".format(*kinds)
        return [Table("The limit laws, where they are not 0", ("population", *columns), self._rows(), [note])]

    def _rows(self) -> list[tuple[State, Value, Value]]:
        states = sorted({*self.mutation_limit.support, *self.limit.support}, key=str)
        return [(state, self.mutation_limit.precise(state), self.limit.precise(state)) for state in states]

    def to_dict(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("contradicted", "beta", "hypothesis", "uniform", "optimal")}
        laws = [dict(zip(("state", "mutation_limit", "limit"), row, strict=True)) for row in self._rows()]
        return dict(jsonable({"summary": self.summary(), **fields, "laws": laws}))


def check_propositions(ga: GeneticAlgorithm, beta: Number = 1) -> Propositions:
    """Check Proposition 2.1 at `beta`, and Proposition 2.2, from the limit laws themselves.

    The paper states them for its own GA without crossover. Any other GA is checked too, but cannot contradict them.

    Args:
        ga: The genetic algorithm.
        beta: The selective pressure at which mu falls to 0.

    >>> checked = check_propositions(GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2))
    >>> checked.mutation_limit["1", "1"], checked.limit["1", "1"], checked.contradicted
    (Fraction(4, 5), Fraction(1, 1), False)
    """
    first = require_ga(ga).mutation_family(beta)
    dearest = max(cost for _, cost in ga.family(1).layers().terms)
    both = ga.family(math.floor(dearest * len(first.states)) + 1)
    uniform = set(map(ga.uniform, ga.genotypes))
    optimal = set(map(ga.uniform, ga.optima))
    return Propositions(
        first.beta,
        PROPOSITIONS.covers(ga),
        _charged(say("Proposition 2.1, $mu -> 0$ charges only $U$"), first.energies().stable, uniform),
        _charged(say("Proposition 2.2, $beta -> inf$ then charges only $U$*"), both.energies().stable, optimal),
        first.limit(),
        both.limit(),
    )


def _charged(statement: str, support: frozenset[State], allowed: Set[State]) -> StateClaim:
    wrong = tuple(sorted(support - allowed, key=str))
    return StateClaim(statement, not wrong, f"It charges {listing(wrong or sorted(support, key=str), 3)}.", wrong)
