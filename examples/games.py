"""Which convention does a population settle on? A state counts the players of each strategy in a coordination game.

One random player revises at a time, against the others' present strategies.
"""

from fractions import Fraction

import sympy

from markov import RareChain

STAG_HUNT = [[4, 0], [3, 3]]
THREE_WAYS = [[6, 0, 0], [5, 7, 5], [0, 5, 8]]


def revisions(payoffs, counts):
    """For each strategy in use: the chance that one of its players revises, and what each choice would pay her."""
    for own, count in enumerate(counts):
        if count:
            others = [n - (k == own) for k, n in enumerate(counts)]
            states = [tuple(n + (k == new) for k, n in enumerate(others)) for new in range(len(counts))]
            means = [Fraction(sum(u * n for u, n in zip(row, others, strict=True)), sum(others)) for row in payoffs]
            yield Fraction(count, sum(counts)), dict(zip(states, means, strict=True))


def with_mistakes(payoffs, players):
    """She plays a best reply, and each other strategy by mistake, with a probability of the order eps."""

    def step(counts):
        for chance, gains in revisions(payoffs, counts):
            best = [state for state in gains if gains[state] == max(gains.values())]
            for state in gains:
                yield state, (chance / len(best), 0) if state in best else (chance / len(gains), 1)

    return RareChain.explore((players,) + (0,) * (len(payoffs) - 1), step)


def logit(payoffs, players):
    """She plays each strategy with a probability in proportion to exp(beta * payoff)."""
    beta = sympy.Symbol("beta")

    def step(counts):
        for chance, gains in revisions(payoffs, counts):
            weights = {state: sympy.exp(beta * gain) for state, gain in gains.items()}
            for state, weight in weights.items():
                yield state, chance * weight / sum(weights.values())

    return RareChain.explore((players,) + (0,) * (len(payoffs) - 1), step)


if __name__ == "__main__":
    game = with_mistakes(THREE_WAYS, 12)
    print(game.resistances(), game.basin([(0, 12, 0)]), sep="\n\n")
    print("\nLogit stag hunt, from all stag to all hare:", logit(STAG_HUNT, 40).hitting_times([(0, 40)])[40, 0])
