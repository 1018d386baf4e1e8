"""Tournament selection: k individuals are drawn with replacement, and a fittest of the draws wins.

The highest rank drawn is r with probability ((r + 1)^k - r^k) / M^k.
"""

from dataclasses import dataclass

from markov.ga.operators.ranks import ByRank
from trees.common.errors import TooLargeError
from trees.common.wording.text import quote
from trees.numbers.scalars import as_integer

MOST_DRAWS = 1000


@dataclass(frozen=True)
class Tournament(ByRank):
    """Each place goes to a fittest of `k` individuals drawn with replacement. It takes any real fitness, and no beta.

    Args:
        k: The size of a tournament, which may exceed M. With 1 there is no selection, only drift.

    >>> from markov.ga import GeneticAlgorithm
    >>> ga = GeneticAlgorithm({"0": -1, "1": 0}, population=2, selection=Tournament(2))
    >>> ga.chain(mu=0).probability(("0", "1"), ("1", "1"))
    Fraction(9, 16)
    """

    k: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", as_integer(self.k, "the size of a tournament", 1))
        if self.k > MOST_DRAWS:
            raise TooLargeError(f"the size of a tournament is limited to {MOST_DRAWS:,}, not {quote(self.k)}")

    def rank_odds(self, size: int) -> list[int]:
        return [(r + 1) ** self.k - r**self.k for r in range(size)]

    @property
    def name(self) -> str:
        return f"tournament({self.k})"
