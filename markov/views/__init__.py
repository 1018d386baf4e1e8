"""A stored matrix in the forms that other libraries take."""

from markov.views.arrays import entry, log10_matrix, public_matrix

__all__ = ["entry", "log10_matrix", "public_matrix"]
