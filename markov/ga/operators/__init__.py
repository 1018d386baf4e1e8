"""The operators of a generation, one to a file (Suzuki 2010, section 2).

`base` says what an operator is. `patterns` and `pairing` hold the index work that makes them fast.
"""

from markov.ga.operators.base import Operator, Rates, Setting
from markov.ga.operators.crossover import Crossover
from markov.ga.operators.mutation import Mutation
from markov.ga.operators.proportional import Proportional
from markov.ga.operators.replacement import Replacement
from markov.ga.operators.selection import Pool, Selection

__all__ = [
    "Crossover",
    "Mutation",
    "Operator",
    "Pool",
    "Proportional",
    "Rates",
    "Replacement",
    "Selection",
    "Setting",
]
