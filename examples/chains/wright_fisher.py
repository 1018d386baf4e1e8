"""The Wright-Fisher model: each generation draws N individuals anew, with advantage s and mutation rate u."""

from math import comb

from markov import Chain


def wright_fisher(N, s, u):
    def step(i):
        fit, unfit = (1 + s) * i, N - i
        p, q = (fit * (1 - u) + unfit * u) / (fit + unfit), (fit * u + unfit * (1 - u)) / (fit + unfit)
        return {j: comb(N, j) * p**j * q ** (N - j) for j in range(N + 1)}

    return Chain.explore(0, step)


if __name__ == "__main__":
    chain = wright_fisher(20, s=0.1, u=1e-12)
    print("Mean frequency:", chain.stationary().expectation(lambda i: i / 20))
    print("Mean generations until the first fixation:", chain.hitting_times({20})[0])
