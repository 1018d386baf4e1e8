"""The theorems and lemmas of Wu and Kolonko (2014), checked on a schedule or on a model."""

from markov.ce.theorems.blocks import BlockVerdict, check_theorem6
from markov.ce.theorems.claims import WuKolonkoVerdict, check_wu_kolonko
from markov.ce.theorems.lemmas import LemmaBounds, lemma_bounds, reach_bound
from markov.ce.theorems.runtime import RuntimeTable, check_theorem2, kappa
from markov.ce.theorems.trend import MissTable, miss_probabilities
from markov.ce.theorems.verdicts import ScheduleVerdict, classify_schedule

__all__ = [
    "BlockVerdict",
    "LemmaBounds",
    "MissTable",
    "RuntimeTable",
    "ScheduleVerdict",
    "WuKolonkoVerdict",
    "check_theorem2",
    "check_theorem6",
    "check_wu_kolonko",
    "classify_schedule",
    "kappa",
    "lemma_bounds",
    "miss_probabilities",
    "reach_bound",
]
