"""Two zero-one principles, which need no orders and so reach L = 4.

A concave cost that is at most a linear one on a cone, and equals it on the rays, equals it throughout. That is so of
V-bar and the formula (4.2)/(4.3), and of W and the cheapest tree between neighbours. The rays are the 0/1 tables.
"""

import numpy as np

from potentials.counterexamples.symmetry import Levels, representatives
from potentials.proofs.costs import costs_of
from potentials.proofs.questions import Model, Question

FORMULA, NEIGHBOURS = 1, 2
"""The bits of a table's mark."""


def classes_of_tables(model: Model) -> list[Levels]:
    """One 0/1 table of each class under the symmetries, those with few ones first."""
    return sorted(representatives(2, model.symmetries()), key=sum)


def mark(question: Question, table: Levels) -> int:
    """Which of the two equalities hold on the rays over `table`."""
    costs, found = costs_of(question.model), FORMULA | NEIGHBOURS
    for ray in question.ratios.corners(table):
        _, W = costs.at(ray)
        if not costs.holds("formula", ray):
            found &= ~FORMULA
        if not np.array_equal(W, costs.neighbour_energies(ray)):
            found &= ~NEIGHBOURS
    return found
