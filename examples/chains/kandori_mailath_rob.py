"""Kandori, Mailath and Rob: n of N players use action 1, the best reply if more than a share p of the others do.

One random player revises at a time, and with probability eps tosses a coin instead of playing the best reply.
"""

from fractions import Fraction

from markov import Chain


def kandori_mailath_rob(N, p, eps):
    def adopts(others):
        share = Fraction(others, N - 1)
        return eps / 2 + (1 - eps) * (Fraction(1, 2) if share == p else int(share > p))

    def step(n):
        up, down = Fraction(N - n, N) * adopts(n), Fraction(n, N) * (1 - adopts(n - 1))
        return {n - 1: down, n: 1 - up - down, n + 1: up}

    return Chain.explore(0, step)


if __name__ == "__main__":
    chain = kandori_mailath_rob(27, Fraction(1, 3), eps=Fraction(1, 100))
    print(chain.stationary())
    print("Mean time from all playing 1 to none:", float(chain.hitting_times({0})[27]))
