"""Confidence bounds from independent runs. Each fails with probability at most `tail`, whatever the law of a run."""

import math

import numpy as np

from trees.common.containers.arrays import Floats

_HALVINGS = 100


def least_probability(count: int, runs: int, tail: float) -> float:
    """Clopper and Pearson's lower bound on the probability of an event that occurred in `count` of the runs."""
    from scipy.special import betaincinv

    return float(betaincinv(count, runs - count + 1, tail)) if count else 0.0


def greatest_probability(count: int, runs: int, tail: float) -> float:
    """Their upper bound."""
    from scipy.special import betainccinv

    return float(betainccinv(count + 1, runs - count, tail)) if count < runs else 1.0


def bound_on_mean(values: Floats, edge: float, tail: float) -> float:
    """A lower bound on the mean if `edge` is the least value that can occur, and an upper one if it is the greatest.

    If the mean is m or nearer to the edge, each factor 1 + stake (value - m)/(m - edge) is at least 0 and has a mean of
    at most 1. So has their product over the runs, and its average over several stakes. By Markov's inequality that
    reaches 1/`tail` with probability at most `tail`, and every m at which it does is ruled out.

    >>> [round(bound_on_mean(np.array([1.0, 3.0] * 500), edge, 0.025), 2) for edge in (0, 10)]
    [1.9, 2.1]
    """
    distinct, counts = np.unique(values, return_counts=True)
    stakes = 0.5 ** np.arange(math.ceil(math.log2(len(values)) / 2) + 1)
    ruled_out, possible = float(edge), float(values.mean())
    for _ in range(_HALVINGS):
        middle = (ruled_out + possible) / 2
        if middle in (ruled_out, possible):
            break
        gains = np.maximum((distinct - middle) / (middle - edge), -1)
        with np.errstate(divide="ignore"):
            products = (np.log1p(np.outer(stakes, gains)) * counts).sum(axis=1)
        if np.logaddexp.reduce(products) >= math.log(len(stakes) / tail):
            ruled_out = middle
        else:
            possible = middle
    return ruled_out
