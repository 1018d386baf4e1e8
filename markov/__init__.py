"""Markov chains and their solvers, rare-transition families, and the models built on them."""

from markov.chain import Chain
from markov.law import Law

__all__ = ["Chain", "Law"]
