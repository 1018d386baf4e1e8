"""Families of chains with rare transitions, and their limits."""

from markov.rare.family import RareChain
from markov.rare.leading import LeadingTerm, LeadingTerms
from markov.rare.testing import assert_energies_match

__all__ = ["LeadingTerm", "LeadingTerms", "RareChain", "assert_energies_match"]
