"""The (1+1) EA on LeadingOnes: flip each bit with probability 1/n, and keep the child unless it is worse."""

from fractions import Fraction

from markov import Chain


def leading_ones(x, n):
    return n - (x ^ (2**n - 1)).bit_length()


def one_plus_one(n, fitness=leading_ones):
    p = Fraction(1, n)

    def step(x):
        for y in range(2**n):
            flips = (x ^ y).bit_count()
            yield (y if fitness(y, n) >= fitness(x, n) else x), p**flips * (1 - p) ** (n - flips)

    return Chain.explore(0, step, labels={"optimum": {2**n - 1}})


if __name__ == "__main__":
    chain = one_plus_one(5)
    print("Mean runtime from a random start:", chain.law("uniform").expectation(chain.hitting_times("optimum")))
    print(chain.to_float().hitting_distribution("optimum", [10, 100, 1000], start="uniform"))
