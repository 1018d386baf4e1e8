"""Matrices, their products, and the one elimination behind every stationary law, hitting probability and time.

It works on a `Matrix` of any domain, whose entries off the diagonal are rates. The diagonal is taken to be whatever
makes a row sum to 1. The answer lies in the same domain, and is `Wide` for floats.

>>> from markov.domains import WIDE
>>> P = WIDE.of([[0, 1e-200, 0], [0.5, 0, 1e-200], [0, 0.5, 0]])
>>> stationary_vector(P).log10().round(3)
array([   0.   , -199.699, -399.398])
"""

from markov.elimination.censoring import censor
from markov.elimination.products import product
from markov.elimination.systems import solve, solve_left, spsolve_stationary, stationary_vector

__all__ = ["censor", "product", "solve", "solve_left", "spsolve_stationary", "stationary_vector"]
