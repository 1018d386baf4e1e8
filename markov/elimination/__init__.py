"""The one elimination behind every stationary law, hitting probability and hitting time.

It works on a `Matrix` of any number system, whose entries off the diagonal are rates. The diagonal is taken to be
whatever makes a row sum to 1. Floats give `Wide` answers, and exact entries exact ones.

>>> import numpy as np
>>> P = np.array([[0, 1e-200, 0], [0.5, 0, 1e-200], [0, 0.5, 0]])
>>> stationary_vector(P).log10().round(3)
array([   0.   , -199.699, -399.398])
"""

from markov.elimination.censoring import censor
from markov.elimination.systems import solve, solve_left, spsolve_stationary, stationary_vector

__all__ = ["censor", "solve", "solve_left", "spsolve_stationary", "stationary_vector"]
