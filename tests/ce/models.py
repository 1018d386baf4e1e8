"""The reference cases as models, and one step by brute force, written from the definitions alone."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

from markov.ce import CrossEntropy
from tests.reference import cases

CASES = {case["name"]: case for case in cases("ce")["cases"]}


def model(name, **changes):
    case = CASES[name]
    smoothing = case["smoothing"].get("value", case["smoothing"]["kind"])
    arguments = {"samples": case["N"], "elite": case["N_b"], "smoothing": smoothing, "start": case["p0"]}
    return CrossEntropy(case["cost"], feasibility=case["feasibility"], **arguments | changes)


def draws(ce, density):
    """{word: probability} of one draw, with None for a dead end."""
    law, partial = defaultdict(Fraction), {(): Fraction(1)}
    for i in range(ce.length):
        longer = {}
        for prefix, mass in partial.items():
            weights = ce.problem.weights(prefix)
            if ce.problem.padding is None or not weights[ce.problem.padding]:
                weights = [p * c for p, c in zip(density[0 if ce.shared else i], weights, strict=True)]
            longer |= {(*prefix, a): mass * w / sum(weights) for a, w in enumerate(weights) if w}
            if not any(weights):
                law[None] += mass
        partial = longer
    return dict(law) | partial


def brute_step(ce, density):
    """{(w, an optimum was drawn): probability} over all ordered samples, with w = None after a dead end."""
    law, one = defaultdict(Fraction), draws(ce, density)
    cost = {word: ce.problem.cost(word) for word in one if word}
    for sample in itertools.product(one, repeat=ce.samples):
        hit = any(word and cost[word] == ce.space.least for word in sample)
        w = None if None in sample else frequencies(ce, sorted(sample, key=cost.get)[: ce.elite], cost)
        law[w, hit] += math.prod(one[word] for word in sample)
    return law


def frequencies(ce, elite, cost):
    amounts = [[Fraction(0)] * len(ce.alphabet) for _ in ce.start]
    for word in elite:
        for i, a in enumerate(word):
            amounts[0 if ce.shared else i][a] += ce.deposit(cost[word])
    return tuple(tuple(amount / sum(row) for amount in row) for row in amounts)
