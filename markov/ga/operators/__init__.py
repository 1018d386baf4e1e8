"""The operators of a generation, one to a file (Suzuki 2010, section 2).

`base` says what an operator is, `ranks` what the selections by rank share, and `names` how users name an operator.
`patterns`, `pairing` and `shortfalls` hold the index work that makes the operators fast.
"""

from markov.ga.operators.base import Operator, Rates, Setting
from markov.ga.operators.crossover import Crossover
from markov.ga.operators.elitism import Elitism
from markov.ga.operators.mutation import Mutation
from markov.ga.operators.proportional import Proportional
from markov.ga.operators.ranking import Ranking
from markov.ga.operators.replacement import Replacement
from markov.ga.operators.selection import Pool, Selection
from markov.ga.operators.tournament import Tournament
from markov.ga.operators.truncation import Truncation

__all__ = [
    "Crossover",
    "Elitism",
    "Mutation",
    "Operator",
    "Pool",
    "Proportional",
    "Ranking",
    "Rates",
    "Replacement",
    "Selection",
    "Setting",
    "Tournament",
    "Truncation",
]
