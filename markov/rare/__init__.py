"""Families of chains with rare transitions, and their limits."""

from markov.domains import LeadingTerm
from markov.rare.base import Family
from markov.rare.family import RareChain
from markov.rare.leading import LeadingTerms
from markov.rare.testing import assert_energies_match

__all__ = ["Family", "LeadingTerm", "LeadingTerms", "RareChain", "assert_energies_match"]
