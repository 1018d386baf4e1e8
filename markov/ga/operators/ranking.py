"""Linear ranking: a draw gives the individual of rank r = 0..M-1, counted from the worst, with probability

(2 - s)/M + 2r(s - 1)/(M(M - 1)).
"""

from dataclasses import dataclass, field
from fractions import Fraction

from markov.ga.operators.ranks import ByRank
from trees.common.wording.text import in_full
from trees.common.wording.values import Number
from trees.numbers.parameters import read_parameter


@dataclass(frozen=True, init=False)
class Ranking(ByRank):
    """The chance of an individual grows linearly with its rank. It takes any real fitness, and no beta.

    Args:
        s: The mean number of copies of the best individual, from 1 to 2. The worst gets 2 - s.

    >>> from markov.ga import GeneticAlgorithm
    >>> ga = GeneticAlgorithm({"0": -1, "1": 0}, population=2, selection=Ranking("4/3"))
    >>> ga.chain(mu=0).probability(("0", "1"), ("1", "1"))
    Fraction(4, 9)
    """

    s: Fraction
    _exact: bool = field(repr=False, compare=False)

    def __init__(self, s: Number) -> None:
        pressure = read_parameter(s, "the pressure of ranking", least=1, most=2)
        object.__setattr__(self, "s", pressure.value)
        object.__setattr__(self, "_exact", pressure.exact)

    def rank_odds(self, size: int) -> list[Fraction]:
        if size == 1:
            return [Fraction(1)]
        return [(2 - self.s) * (size - 1) + 2 * r * (self.s - 1) for r in range(size)]

    @property
    def exact(self) -> bool:
        return self._exact

    @property
    def name(self) -> str:
        return f"ranking({in_full(self.s)})"
