"""Cross-entropy and ant colony algorithms as Markov chains on densities."""

import importlib
from typing import Any

from markov.ce.absorption import OPTIMUM
from markov.ce.ants import STOP, AntColony
from markov.ce.certified import Interval
from markov.ce.estimates import Estimate
from markov.ce.model import CrossEntropy
from markov.ce.problem import CostTable, Problem
from markov.ce.problems import LeadingOnes, MaxCut, OneMax, Tour
from markov.ce.schedules import Schedule, Theorem6Schedule, as_schedule
from markov.ce.stepping import DEAD_END

__all__ = [
    "DEAD_END",
    "OPTIMUM",
    "STOP",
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

_THEOREMS = (
    "check_theorem2",
    "check_theorem6",
    "check_wu_kolonko",
    "classify_schedule",
    "kappa",
    "lemma_bounds",
    "miss_probabilities",
    "reach_bound",
)


def __getattr__(name: str) -> Any:
    """The checks of the theorems load at their first use, since they need sympy."""
    if name not in _THEOREMS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("markov.ce.theorems"), name)
