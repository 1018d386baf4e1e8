"""What a lumping provides."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from markov.domains import Array
from markov.ea.landscape import Landscape
from markov.ea.scheme import Scheme
from markov.elimination.storage import Matrix
from trees.common.containers.arrays import Indices
from trees.common.showing.states import State, States

MOST_STATES = 500_000


class Size(NamedTuple):
    """Estimates for a chain, from closed formulas. Each is inf past `MOST_STATES`."""

    states: float = math.inf
    entries: float = math.inf
    block: float = math.inf
    """The states of the largest part that a solve may treat as a dense table."""
    operations: float = math.inf
    """To build it in exact numbers."""
    seconds: float = math.inf
    """To build it in floats."""
    memory: float = math.inf
    """The bytes to build and solve it in floats, beside that table."""


@dataclass(frozen=True)
class Lumping(ABC):
    """The states of an EA's chain, and the moves between them."""

    name: ClassVar[str]
    needs: ClassVar[str] = ""
    """When it is valid, in words."""

    landscape: Landscape
    scheme: Scheme

    @abstractmethod
    def is_valid(self) -> bool:
        """Whether the states, from the uniform start, form a Markov chain that knows the best fitness."""

    @abstractmethod
    def describe(self) -> str:
        """What a state is."""

    @abstractmethod
    def size(self, length: int) -> Size:
        """Of the chain if the strings had this length, which is at most their own."""

    @abstractmethod
    def states(self) -> States:
        """The names of the states."""

    @abstractmethod
    def state_of(self, population: Sequence[str]) -> State:
        """The state in which these strings are."""

    @abstractmethod
    def best_levels(self) -> Indices:
        """The level of the best individual in each state."""

    @abstractmethod
    def start(self) -> Array:
        """The exact law of the state of uniformly random strings."""

    @abstractmethod
    def matrix(self, masks: Array) -> Matrix:
        """One generation, in the numbers of the mutation's `masks`."""
