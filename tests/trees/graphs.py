"""Seeded random graphs full of ties, and the definitions that the algorithms are held to."""

import itertools
import math
import random
from fractions import Fraction

import sympy
from flint import fmpz_mat

from trees import CostGraph
from trees.logsum import log

PALETTES = {
    "small integers": [0, 1, 2, 3],
    "negative": [-3, -1, 0, 2, 5],
    "fractions": [Fraction(1, 3), Fraction(1, 6), Fraction(1, 2), Fraction(5, 7), 0],
    "huge": [10**40, 10**40 + 1, 2 * 10**40, -(10**90), 1, 0, 2**60, 2**63],
    "logarithms": [log(2), log(5), log(10), log(4), log(Fraction(5, 2)), 1, 0, log(3) / 2 + Fraction(1, 3)],
    "long logarithms": [log((2**89 - 1) * (2**107 - 1)), log(2**89 - 1), log(2**107 - 1), log(2), 0],
    "floats": [0.1, 0.2, 0.3, 0.30000000000000004, 0.0, -0.0, 1.0],
    "wild floats": [1e-20, 3e-20, 1.0, 1e20, -1e20, 5e-324, 1e300, 0.0],
}


def random_graphs(palette, count, sizes=(1, 6), seed=0):
    """Pairs (n, {(x, y): cost}), from nearly empty to complete."""
    rng = random.Random(seed)
    for _ in range(count):
        n = rng.randint(*sizes)
        density = rng.choice([1.5 / n, 3 / n, 0.6, 1])
        pairs = [pair for pair in itertools.permutations(range(n), 2) if rng.random() < density]
        yield n, {pair: rng.choice(palette) for pair in pairs}


def graph_of(n, costs):
    return CostGraph.of(costs, range(n))


def exact(cost):
    """The floats of the palettes mean short decimals."""
    if isinstance(cost, float) and cost != math.inf:
        return Fraction(repr(float(f"{cost:.12g}")))
    return Fraction(cost) if isinstance(cost, int) else cost


def forests(costs, inside):
    """Each way to give every state of `inside` an edge so that all paths leave it, as (cost, {x: y})."""
    inside = list(inside)
    for targets in itertools.product(*([y for x, y in costs if x == state] for state in inside)):
        step = dict(zip(inside, targets, strict=True))
        ends = inside
        for _ in inside:
            ends = [step.get(state, state) for state in ends]
        if not any(state in step for state in ends):
            yield sum((exact(costs[pair]) for pair in step.items()), Fraction(0)), step


def cheapest_forest(costs, inside):
    return min((cost for cost, _ in forests(costs, inside)), default=math.inf)


def enumerated_energies(n, costs):
    return [cheapest_forest(costs, set(range(n)) - {root}) for root in range(n)]


def tiny_logarithm():
    """A positive sum of logarithms that is far smaller than its coefficients suggest, found by lattice reduction."""
    primes = list(sympy.primerange(60))
    rows = [[int(p == q) for q in primes] + [math.floor(log(p) * 10**150)] for p in primes]
    weights = fmpz_mat(rows).lll().tolist()[0][:-1]
    tiny = abs(sum(int(weight) * log(p) for weight, p in zip(weights, primes, strict=True)))
    assert 0 < tiny < 1e-130
    return tiny
