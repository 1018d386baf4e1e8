"""The problems that the models solve, each defined once.

Every `Problem` has a cost, which cross-entropy minimises. A `BitProblem` also has a score, which a genetic algorithm
maximises.
"""

from markov.problems.bits import NK, BitProblem, Flat, Jump, LeadingOnes, Needle, OneMax, Plateau, Trap, named_problem
from markov.problems.graphs import MaxCut, Tour
from markov.problems.problem import Problem
from markov.problems.tables import CostTable

__all__ = [
    "NK",
    "BitProblem",
    "CostTable",
    "Flat",
    "Jump",
    "LeadingOnes",
    "MaxCut",
    "Needle",
    "OneMax",
    "Plateau",
    "Problem",
    "Tour",
    "Trap",
    "named_problem",
]
