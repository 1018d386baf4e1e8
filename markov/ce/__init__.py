"""Cross-entropy, ant colonies and the compact GA as Markov chains on densities.

From the bottom up: `model` defines the algorithm. `exact`, `certified`, `grid` and `simulation` analyse it, `theorems`
sets the paper's claims beside what they find, and `algorithm` and `compact` have the classes that users call.
"""

from markov.ce.algorithm import AntColony, CrossEntropy
from markov.ce.certified import Interval
from markov.ce.compact import CompactGA
from markov.ce.estimates import Estimate
from markov.ce.model.schedules import AlternatingSchedule, Schedule, Theorem6Schedule, as_schedule
from markov.ce.results import DEAD_END, OPTIMUM
from markov.ce.simulation.times import SimulatedTime
from markov.problems import CostTable, Flat, LeadingOnes, MaxCut, OneMax, Problem, Tour
from markov.problems.paths import STOP

__all__ = [
    "DEAD_END",
    "OPTIMUM",
    "STOP",
    "AlternatingSchedule",
    "AntColony",
    "CompactGA",
    "CostTable",
    "CrossEntropy",
    "Estimate",
    "Flat",
    "Interval",
    "LeadingOnes",
    "MaxCut",
    "OneMax",
    "Problem",
    "Schedule",
    "SimulatedTime",
    "Theorem6Schedule",
    "Tour",
    "as_schedule",
]
