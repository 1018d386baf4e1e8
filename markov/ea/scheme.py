"""The shape of a generation: all that a chain's size depends on."""

from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Scheme:
    """`crossover_rate` is 0 for one parent, whom crossover only copies. `flips` is None unless that number is fixed."""

    length: int
    parents: int
    offspring: int
    plus: bool
    crossover_rate: Fraction
    flips: int | None

    @property
    def newcomers(self) -> range:
        """How many offspring may enter the population in one generation."""
        return range(0 if self.plus else self.parents, min(self.parents, self.offspring) + 1)

    def pair_chance(self, same: bool) -> Fraction:
        """That an offspring comes from one given parent alone, or else from two given parents in either order."""
        crossed = self.crossover_rate / self.parents**2
        return crossed + (1 - self.crossover_rate) / self.parents if same else 2 * crossed
