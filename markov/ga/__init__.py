"""Genetic algorithms on bit strings as Markov chains (Suzuki 2010).

`operators` defines mutation, crossover, selection and elitism, `scheme` strings them into a generation, and
`algorithm` is the way in. `rates`, `chain` and `excursions` give the chain at one beta; `family`, `layers`, `search`
and `reduction` give the costs and energies as beta grows.
"""

from markov.ga.algorithm import GeneticAlgorithm
from markov.ga.operators import Proportional, Ranking, Selection, Tournament, Truncation
from markov.problems import NK, Jump, LeadingOnes, Needle, OneMax, Plateau, Trap, named_problem

__all__ = [
    "NK",
    "GeneticAlgorithm",
    "Jump",
    "LeadingOnes",
    "Needle",
    "OneMax",
    "Plateau",
    "Proportional",
    "Ranking",
    "Selection",
    "Tournament",
    "Trap",
    "Truncation",
    "named_problem",
]
