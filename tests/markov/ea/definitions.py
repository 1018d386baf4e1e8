"""An EA written out from its definition, on ordered offspring and whole strings. It shares nothing with the package."""

from collections import Counter, defaultdict
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from math import comb, prod


def strings(n):
    return ["".join(bits) for bits in product("01", repeat=n)]


def standard(p):
    return lambda n, flips: p**flips * (1 - p) ** (n - flips)


def flip(k):
    return lambda n, flips: Fraction(flips == k, comb(n, k))


def heavy_tailed(b):
    def chance(n, flips):
        weights = {a: Fraction(1, a**b) for a in range(1, n // 2 + 1)}
        return sum(w * standard(Fraction(a, n))(n, flips) for a, w in weights.items()) / sum(weights.values())

    return chance


def generation(fitness, n, mu, lam, plus, mutation, rate):
    """From a sorted tuple of parents to the law of the next."""
    mutation = cache(mutation)

    def offspring(parents):
        unmutated = defaultdict(Fraction)
        for x in parents:
            unmutated[x] += (1 - rate) / Fraction(mu)
        for x, y in product(parents, repeat=2) if rate else ():
            for child in product(*zip(x, y, strict=True)):
                unmutated["".join(child)] += rate / Fraction(mu**2 * 2**n)
        law = {z: sum(q * mutation(n, sum(map(str.__ne__, x, z))) for x, q in unmutated.items()) for z in strings(n)}
        return {z: q for z, q in law.items() if q}

    def step(parents):
        law, after = offspring(parents), defaultdict(Fraction)
        for children, orders in Counter(tuple(sorted(each)) for each in product(law, repeat=lam)).items():
            chance = orders * prod(law[z] for z in children)
            pool = [((fitness(z), 1), z) for z in children] + [((fitness(x), 0), x) for x in parents if plus]
            last = sorted(pool)[-mu][0]
            sure = [x for key, x in pool if key > last]
            draws = list(combinations([x for key, x in pool if key == last], mu - len(sure)))
            for drawn in draws:
                after[tuple(sorted([*sure, *drawn]))] += chance / len(draws)
        return after

    return step
