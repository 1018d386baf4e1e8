"""Metropolis on a line with two wells: propose a neighbour, and accept with probability min(1, exp(-beta * rise))."""

from math import exp

from markov import Chain

ENERGY = [0, 2, 5, 3, 1, 4]


def metropolis(energy, beta):
    def step(x):
        for y in (x - 1, x + 1):
            accept = exp(-beta * max(energy[y] - energy[x], 0)) if 0 <= y < len(energy) else 0.0
            yield from [(y, accept / 2), (x, (1 - accept) / 2)]

    return Chain.explore(0, step)


if __name__ == "__main__":
    chain = metropolis(ENERGY, beta=20)
    print(chain.stationary())
    print("Spectral gap:", chain.spectral_gap())
    print("Mixing time:", chain.mixing_time())
