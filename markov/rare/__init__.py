"""Families of chains with rare transitions, and their limits."""

from markov.domains import LeadingTerm
from markov.rare.base import Family
from markov.rare.family import RareChain, RareRates
from markov.rare.leading import LeadingTerms, LeadingValues
from markov.rare.testing import assert_energies_match

__all__ = ["Family", "LeadingTerm", "LeadingTerms", "LeadingValues", "RareChain", "RareRates", "assert_energies_match"]
