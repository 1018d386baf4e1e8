"""Products of non-negative vectors and matrices, in every number system and accurate in every entry."""

from markov.products.matrices import product

__all__ = ["product"]
