"""LeadingOnes with one parent and plus-selection, lumped to the fitness.

From a uniform start the bits behind the first zero stay uniform, as no decision has yet turned on them. The offspring
of one generation share those bits, and so are independent only once they are given. From i leading ones, the first
k > i bits hold d = 1 + Binomial(k - i - 1, 1/2) zeros, and an offspring has k leading ones or more if just these flip.
"""

from collections.abc import Sequence

import numpy as np

from markov.combinatorics import power, power_slope
from markov.domains import RATIONALS, Array, Wide, concatenate
from markov.domains.wide import difference
from markov.ea.counting import coin_table
from markov.ea.lumpings.base import Lumping, Size
from markov.elimination import product
from markov.elimination.storage import Matrix
from trees.common.containers.arrays import Indices
from trees.common.machine.progress import track
from trees.common.showing.states import State, States


class Leading(Lumping):
    """A state is the number of leading ones."""

    name = "leading-ones"
    needs = "a fitness that rises with the number of leading ones alone, one parent and plus-selection"

    def is_valid(self) -> bool:
        return self.landscape.leading and self.scheme.parents == 1 and self.scheme.plus

    def describe(self) -> str:
        return "a state is the parent's number of leading ones, and the bits behind its first zero are uniform"

    def size(self, length: int) -> Size:
        states, digits = length + 1, self.scheme.offspring.bit_length()
        mixing = 0 if self.scheme.offspring == 1 else states**3
        steps = states**2 * (4 * digits - 3)
        return Size(states, states**2 / 2, states, steps + mixing / 6, 1e-7 * steps + 6e-10 * mixing, 100 * states**2)

    def states(self) -> States:
        return States(range(self.scheme.length + 1))

    def state_of(self, population: Sequence[str]) -> State:
        return len(population[0]) - len(population[0].lstrip("1"))

    def best_levels(self) -> Indices:
        return np.arange(self.scheme.length + 1)

    def start(self) -> Array:
        length = self.scheme.length
        return 1 / RATIONALS.of([2 ** min(ones + 1, length) for ones in range(length + 1)])

    def matrix(self, masks: Array) -> Matrix:
        length, offspring, domain = self.scheme.length, self.scheme.offspring, masks.domain
        just = [masks]
        for _ in range(length):
            just.append(just[-1][:-1] + just[-1][1:])
        just.reverse()  # just[k][d] is the chance that of the first k bits, d given ones flip and no others.
        matrix = domain.zeros((length + 1, length + 1))
        halves = 1 / domain.of([2**bits for bits in range(length)])
        best = self._best_offspring(just) if offspring > 1 else None
        for ones in range(length):
            later = np.arange(ones + 1, length + 1)
            if best is None:  # A lone offspring's later bits are uniform too.
                matrix[ones, later] = just[ones + 1][1] * halves[np.minimum(later, length - 1) - ones]
            else:
                matrix[ones, later] = best[later - ones - 1, later]
            matrix[ones, ones] = power(_missed(just, ones + 1)[0], offspring)
        matrix[length, length] = 1
        return matrix

    def _best_offspring(self, just: list[Array]) -> Array:
        """[m, k] is the chance that the best offspring has k leading ones if its parent has k - m - 1."""
        length, offspring, domain = self.scheme.length, self.scheme.offspring, just[0].domain
        given_zeros = domain.zeros((length, length + 1))
        for ones in track(range(1, length + 1), "Building the chain"):
            # The next bit is a zero that stays, or a one that flips.
            ends = [just[ones][1:]] if ones == length else [just[ones + 1][1:-1], just[ones + 1][2:]]
            first, *other = (end * power_slope(end, _missed(just, ones), offspring) for end in ends)
            given_zeros[:ones, ones] = sum(other, first) / len(ends)
        return product(coin_table(length - 1, domain), given_zeros)


def _missed(just: list[Array], bits: int) -> Array:
    """1 - just[bits][d] for d >= 1. Only the last of these can be below 1/2, and that one is found as a sum."""
    chances = just[bits][1:]
    if chances.domain.subtracts:
        return chances.domain.ones(bits) - chances
    missed = difference(Wide.of(1.0), Wide.of(chances))
    if missed.item(-1) < 0.5:
        missed[-1] = concatenate([just[k][k - 1 : k] for k in range(1, bits + 1)]).sum()
    return missed
