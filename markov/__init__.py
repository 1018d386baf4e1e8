"""Markov chains and their solvers, rare-transition families, and the models built on them."""

from markov.chain import Chain
from markov.continuous import ContinuousChain
from markov.rare import RareChain, RareRates, assert_energies_match
from markov.results.law import Law
from markov.schedules import law_under

__all__ = ["Chain", "ContinuousChain", "Law", "RareChain", "RareRates", "assert_energies_match", "law_under"]
