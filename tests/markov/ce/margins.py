"""Random binary models with a margin, and their true values by a method that shares nothing with the grid.

The densities are interpolated between nodes that crowd towards the margin, and the samples are listed one by one.
"""

import itertools
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from markov.ce import CrossEntropy


class Case(NamedTuple):
    costs: dict
    samples: int
    elite: int
    rho: Fraction
    ones: list
    margin: Fraction

    def model(self):
        start = [{"0": 1 - p, "1": p} for p in self.ones]
        return CrossEntropy(self.costs, self.samples, self.elite, self.rho, start, margin=self.margin)


def random_case(rng, length, most_samples):
    strings = ["".join(bits) for bits in itertools.product("01", repeat=length)]
    costs = {string: rng.randint(1, 3) for string in strings} | {rng.choice(strings): 0}
    samples = rng.randint(1, most_samples)
    rho = Fraction(rng.choice([15, 20, 30, 40, 50, 50, 60, 75, 90, 99]), 100)
    ones = [Fraction(rng.choice([2, 5, 10, 25, 37, 50, 80, 95, 97]), 100) for _ in range(length)]
    margin = Fraction(1, round(10 ** rng.uniform(0.4, 4)))
    return Case(costs, samples, rng.randint(1, samples), rho, ones, margin)


def true_value(quantity, case):
    """The value extrapolated from two sets of nodes, and a generous bound on its error."""
    count = 300 if len(case.ones) == 1 else 30
    coarse, fine = (np.array(quantity(case, graded(case, n + 1))) for n in (count, 2 * count))
    return fine + (fine - coarse) / 3, abs(fine - coarse).max() + 1e-11 * abs(fine).max()


def graded(case, count):
    odds = np.log(float(1 / case.margin - 1))
    return 1 / (1 + np.exp(np.linspace(odds, -odds, count)))


def runtime(case, nodes):
    """E[tau], with the value at a density interpolated between `nodes`."""
    moves = _moves(case, nodes, stopped=True)
    times = splu(sparse.eye_array(moves.shape[0], format="csc") - moves).solve(np.ones(moves.shape[0]))
    return (moves @ times)[0]


def mean_density(case, nodes, function=lambda x: x):
    """The stationary mean of the probability of "1" at each position, or of a function of it."""
    moves = _moves(case, nodes, stopped=False)
    system = (sparse.eye_array(moves.shape[0]) - moves).T.tolil()
    system[1] = 1
    return splu(system.tocsc()).solve(np.eye(1, moves.shape[0], 1)[0]) @ function(_points(case, nodes))


def _points(case, nodes):
    return np.array([list(map(float, case.ones)), *itertools.product(nodes, repeat=len(case.ones))])


def _moves(case, nodes, stopped):
    points, length = _points(case, nodes), len(case.ones)
    draws = {s: np.where([bit == "1" for bit in s], points, 1 - points).prod(axis=1) for s in case.costs}
    allowed = [s for s, cost in case.costs.items() if cost or not stopped]
    chances = {}
    for sample in itertools.product(allowed, repeat=case.samples):
        elite = sorted(sample, key=case.costs.get)[: case.elite]
        ones = tuple(sum(s[i] == "1" for s in elite) / case.elite for i in range(length))
        chances[ones] = chances.get(ones, 0) + np.prod([draws[s] for s in sample], axis=0)
    moves = sparse.csc_array((len(points),) * 2)
    for ones, chance in chances.items():
        after = np.clip(points + float(case.rho) * (np.array(ones) - points), nodes[0], nodes[-1])
        left = np.clip(np.searchsorted(nodes, after) - 1, 0, len(nodes) - 2)
        share = (after - nodes[left]) / (nodes[left + 1] - nodes[left])
        for corner in itertools.product([0, 1], repeat=length):
            targets = 1 + np.ravel_multi_index(tuple((left + corner).T), (len(nodes),) * length)
            weights = chance * np.where(corner, share, 1 - share).prod(axis=1)
            moves += sparse.csc_array((weights, (np.arange(len(points)), targets)), shape=moves.shape)
    return moves
