"""The ways to hold an EA's population, each of which keeps the Markov property where it applies."""

from markov.ea.lumpings.base import Lumping, Size
from markov.ea.lumpings.columns import Columns
from markov.ea.lumpings.leading import Leading
from markov.ea.lumpings.multisets import Ones, Strings

LUMPINGS: tuple[type[Lumping], ...] = (Ones, Leading, Columns, Strings)
"""The coarsest first."""

__all__ = ["LUMPINGS", "Lumping", "Size"]
