"""Proven intervals for the limits of the cross-entropy method under a constant smoothing rate."""

from markov.ce.certified.interval import Interval

__all__ = ["Interval"]
