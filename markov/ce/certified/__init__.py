"""Proven intervals for the limits of the cross-entropy method under a constant smoothing rate."""

from markov.ce.certified.interval import Interval
from markov.ce.certified.limits import FreezeProbabilities, freeze_probabilities, reach_probability

__all__ = ["FreezeProbabilities", "Interval", "freeze_probabilities", "reach_probability"]
