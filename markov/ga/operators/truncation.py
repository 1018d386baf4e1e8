"""Truncation selection: a draw gives each of the k best individuals with probability 1/k."""

from dataclasses import dataclass

from markov.ga.operators.ranks import ByRank
from trees.common.wording.text import in_full
from trees.numbers.scalars import as_integer


@dataclass(frozen=True)
class Truncation(ByRank):
    """Each place is drawn evenly from the `k` best individuals. It takes any real fitness, and no beta.

    Args:
        k: How many individuals may be drawn, at most M. Those that tie at the cut share the places that are left.

    >>> from markov.ga import GeneticAlgorithm
    >>> ga = GeneticAlgorithm({"0": -1, "1": 0}, population=3, selection=Truncation(2))
    >>> ga.chain(mu=0).probability(("0", "0", "1"), ("1", "1", "1"))
    Fraction(1, 8)
    """

    k: int

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", as_integer(self.k, "the number of individuals that truncation keeps", 1))

    def rank_odds(self, size: int) -> list[int]:
        return [int(r >= size - self.k) for r in range(size)]

    @property
    def least_population(self) -> int:
        return self.k

    @property
    def name(self) -> str:
        return f"truncation({in_full(self.k)})"
