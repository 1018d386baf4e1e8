"""Cross-entropy and ant colony algorithms as Markov chains on densities.

From the bottom up: `model` defines the algorithm. `exact`, `certified`, `grid` and `simulation` analyse it, `theorems`
sets the paper's claims beside what they find, and `algorithm` has the classes that users call.
"""

from markov.ce.algorithm import AntColony, CrossEntropy
from markov.ce.certified import Interval
from markov.ce.estimates import Estimate
from markov.ce.model.schedules import AlternatingSchedule, Schedule, Theorem6Schedule, as_schedule
from markov.ce.results import DEAD_END, OPTIMUM
from markov.problems import CostTable, LeadingOnes, MaxCut, OneMax, Problem, Tour
from markov.problems.paths import STOP

__all__ = [
    "DEAD_END",
    "OPTIMUM",
    "STOP",
    "AlternatingSchedule",
    "AntColony",
    "CostTable",
    "CrossEntropy",
    "Estimate",
    "Interval",
    "LeadingOnes",
    "MaxCut",
    "OneMax",
    "Problem",
    "Schedule",
    "Theorem6Schedule",
    "Tour",
    "as_schedule",
]
