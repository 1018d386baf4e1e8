"""The prefactor a in each entry a * exp(-beta * cost) of mutation and selection, as beta grows."""

import math
from typing import Any

from markov.domains import Array
from markov.elimination.storage import Sparse
from markov.ga.draws import multinomial, powers
from markov.ga.patterns import mutation_pattern
from markov.ga.populations import Populations
from markov.ga.rates import whole
from trees.common.arrays import Indices


def leading_mutation(space: Populations, epsilon: Any) -> Sparse:
    """The ways to flip the fewest bits, times epsilon for each of those bits."""
    pattern = mutation_pattern(space)
    ways = whole([math.comb(a if a > b else n - a, abs(a - b)) for n, a, b in pattern.moves.tolist()], epsilon)
    return pattern.of_moves(ways * powers(epsilon, space.size)[0][pattern.move_flips])


def leading_selection(space: Populations, levels: Indices, like: Array) -> Sparse:
    """Only the fittest of a population, by `levels`, are left in the denominator."""
    held = levels[space.members]
    fittest = (held == held.max(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    return multinomial(space, whole(space.count, like) / whole(fittest, like))
