"""A finite chain of densities as its builders hand it over, and the limits that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markov.ce.exact.symmetry import Blocks
from markov.ce.model.step import Row
from markov.chain import Chain
from markov.elimination.storage import Matrix
from trees.common.containers.arrays import Indices, objects
from trees.common.errors import TooLargeError
from trees.common.showing.states import States
from trees.common.wording.sentences import say

MOST_STATES = 10**6
MOST_MOVES = 3 * 10**7
BYTES_PER_MOVE = 150


@dataclass(frozen=True)
class Explored:
    """The states are densities, the start first, and then the `ends`. The start leads to each of them.

    Position i of the density x has the row `rows[numbers[x, i]]`. A density stands for all that differ from it only
    in the order of their rows within the `blocks`.
    """

    matrix: Matrix
    rows: Sequence[Row]
    numbers: Indices
    ends: Sequence[str]
    blocks: Blocks
    notes: Sequence[str] = ()
    """What the rounding of the entries makes every result say."""

    @cached_property
    def chain(self) -> Chain:
        """Within a block, the rows of its states stand in falling order."""
        order = sorted(range(len(self.rows)), key=self.rows.__getitem__, reverse=True)
        ranks = self.blocks.canonical(np.argsort(order)[self.numbers])
        densities = objects([self.rows[number] for number in order])[ranks]
        return Chain.from_stored(self.matrix, States([*map(tuple, densities.tolist()), *self.ends]), notes=self.notes)


def require_within_limits(what: str, advice: str, states: int, moves: int) -> None:
    """Refuse a chain of too many states or moves."""
    for count, most, noun in (states, MOST_STATES, "states"), (moves, MOST_MOVES, "moves"):
        if count > most:
            raise TooLargeError(say("{} has more than {:,} {}. {}", what, most, noun, advice))
