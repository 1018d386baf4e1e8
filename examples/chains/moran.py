"""Moran's process: i of N individuals have fitness r. One is born in proportion to fitness, and a random one dies."""

import sympy

from markov import Chain


def moran(N, r):
    def step(i):
        born, dies = r * i / (r * i + N - i), sympy.Rational(i, N)
        up, down = born * (1 - dies), (1 - born) * dies
        return {i - 1: down, i: 1 - up - down, i + 1: up}

    return Chain.explore(1, step)


if __name__ == "__main__":
    chain = moran(5, sympy.Symbol("r", positive=True))
    print("One mutant takes over with probability", chain.hitting_probabilities({5})[1])
