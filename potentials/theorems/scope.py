"""The GAs that each theorem speaks of. Of any other GA it says nothing, and so is neither true nor false there."""

from dataclasses import dataclass

from markov.ga import GeneticAlgorithm
from markov.ga.operators import Crossover, Mutation, Proportional
from trees.common.errors import InputError
from trees.common.showing.claims import Claim


@dataclass(frozen=True)
class Scope:
    """A theorem covers only what is named here, so an operator or an order that is added later lies outside it."""

    name: str
    crossover: bool
    operators: tuple[type, ...] = (Mutation, Crossover, Proportional)
    orders: tuple[str, ...] = (
        "mutation-crossover-selection",
        "crossover-mutation-selection",
        "mutation-selection-crossover",
    )

    def covers(self, ga: GeneticAlgorithm) -> Claim:
        """Whether `ga` is one of the theorem's, and if not, what it has that they lack."""
        # A subclass is another operator.
        foreign = [part.description for part in ga.operators if type(part) not in self.operators]
        if ga.order not in self.orders:
            foreign.append(f"the order {ga.order}")
        if ga.population == 1:
            foreign.append("a population of one")
        if not self.crossover and not ga.crossover.idle:
            foreign.append("crossover")
        if foreign:
            reason = f"The paper states {self.name} only for GAs without {' or '.join(foreign)}."
        else:
            reason = f"This GA is of the kind for which the paper states {self.name}."
        return Claim(f"the GA is within the scope of {self.name}", not foreign, reason)


THEOREM = Scope("Theorem 4.1", crossover=True)
PROPOSITIONS = Scope("Propositions 2.1 and 2.2", crossover=False)


def require_ga(ga: object) -> GeneticAlgorithm:
    """`ga`, if it is one."""
    if not isinstance(ga, GeneticAlgorithm):
        raise InputError(f"this analysis takes a GeneticAlgorithm, not a {type(ga).__name__}")
    return ga
