"""Cross-entropy and ant colony algorithms as Markov chains on densities."""

from markov.ce.model import CrossEntropy
from markov.ce.problem import CostTable, Problem
from markov.ce.schedules import Schedule, Theorem6Schedule, as_schedule

__all__ = ["CostTable", "CrossEntropy", "Problem", "Schedule", "Theorem6Schedule", "as_schedule"]
