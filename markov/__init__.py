"""Markov chains and their solvers, rare-transition families, and the models built on them."""

from markov.chain import Chain
from markov.law import Law
from markov.rare import RareChain, assert_energies_match
from markov.surface.timing import law_under

__all__ = ["Chain", "Law", "RareChain", "assert_energies_match", "law_under"]
