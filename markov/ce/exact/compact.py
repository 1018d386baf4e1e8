"""The finite chain of the compact GA, up to the order of interchangeable loci.

An ordered pair of a winner and a loser has the probability of its two draws, times 2 if the winner is fitter, 1 on a
tie and 0 otherwise. The pair is drawn locus by locus. What is kept of the loci so far is their new frequencies, up to
order, and the state of the smallest automaton that can still tell that factor. For OneMax this is little more than the
difference of the ones, so the 4^L pairs are never listed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from markov.analysis.structure import Structure
from markov.ce.exact.chains import SamplingChain
from markov.ce.exact.explored import BYTES_PER_MOVE, Explored, require_within_limits
from markov.ce.exact.multisets import GrowingMultisets, joint_members
from markov.ce.exact.symmetry import Blocks, Loci
from markov.ce.model.compact import HALF, CompactModel
from markov.ce.results import IN_FLOATS, OPTIMUM
from markov.domains import RATIONALS, WIDE, Domain, concatenate
from markov.elimination.effort import Budget, most_seconds, require_practical
from markov.elimination.integers import dense_seconds
from markov.elimination.storage import Sparse, compact, submatrix
from markov.problems.problem import SIMULATE
from markov.problems.words import distinct_rows
from trees.common.containers.arrays import Indices
from trees.common.errors import TooLargeError
from trees.common.machine.limits import require_memory
from trees.common.machine.progress import progress
from trees.common.wording.sentences import Text, say

MOST_K = 100_000
MOST_FRONT = 12_000
"""About how many states the elimination may have to treat as one dense system."""

_WHAT = "the chain of the compact GA"
_MOST_PAIR_STATES = 2**22
_TERMS_AT_ONCE = 2**20
_MOST_PROBED = 32
_FLOAT_SECONDS, _EXACT_SECONDS = 1.5e-7, 1e-6  # For each term.

_WINNER, _LOSER = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
"""The four pairs of bits."""


class CompactChain(SamplingChain):
    """The chain of the frequencies. A state has the row (1 - p, p) for each locus."""

    def __init__(self, model: CompactModel, floats: bool) -> None:
        super().__init__(model, RATIONALS if model.exact and not floats else WIDE)
        self._compact, self._loci = model, Loci(model.problem)

    def _interchangeable(self) -> Blocks:
        return self._loci.blocks

    def _build(self, blocks: Blocks, missing: bool, solved: bool) -> Explored:
        return _Builder(self._compact, self._loci, self._domain, blocks, missing, solved).build()


def _smaller(missing: bool) -> Text:
    """The advice in a refusal. The simulator estimates tau and drift, but not the long run."""
    if missing:
        return say("Use a shorter string, a smaller $K$ or {}.", SIMULATE)
    return say("Use a shorter string or a smaller $K$. Genetic drift can also be simulated.")


class _Duel(NamedTuple):
    """`follow[i][state, pair of bits]` reads both strings. A last state has a `factor`, and may be a `hit`."""

    follow: Sequence[Indices]
    factor: Indices
    hit: Indices

    @classmethod
    def of(cls, loci: Loci, missing: bool) -> _Duel:
        single, levels = _smallest(*loci.automaton())
        if sum(len(table) ** 2 for table in single) + len(levels) ** 2 > _MOST_PAIR_STATES:
            raise TooLargeError(say("{} has too many pairs of strings to tell apart. {}", _WHAT, _smaller(missing)))
        pairs = [(table[:, None, _WINNER] * (table.max() + 1) + table[:, _LOSER]).reshape(-1, 4) for table in single]
        factors = np.sign(levels - levels[:, None]) + 1
        hits = (factors > 0) & (levels[:, None] == 0) & missing
        follow, ends = _smallest(pairs, (2 * factors + hits).ravel())
        return cls(follow, ends // 2, ends % 2)

    def hopeful(self) -> list[Indices]:
        """For each locus, the states after it from which the factor need not be 0."""
        alive = [self.factor]
        for table in self.follow[:0:-1]:
            alive.append(alive[-1][table].max(axis=1))
        return alive[::-1]


def _smallest(follow: Sequence[Indices], values: Indices) -> tuple[list[Indices], Indices]:
    """The same automaton, with the states merged that lead to equal last `values` on every further input."""
    merged: Indices
    distinct, merged = np.unique(values, return_inverse=True)
    tables = []
    for table in reversed(follow):
        rows, merged = distinct_rows(merged[table])
        tables.append(rows)
    return tables[::-1], distinct


class _Builder:
    """All states are numbered beforehand, by their multiset in each block."""

    def __init__(
        self, model: CompactModel, loci: Loci, domain: Domain, blocks: Blocks, missing: bool, solved: bool
    ) -> None:
        if model.K > MOST_K:
            raise TooLargeError(say("{} takes $K$ up to {:,}. {}", _WHAT, MOST_K, _smaller(missing)))
        values = model.frequencies()
        _require_small(model, blocks, len(values), solved, domain, _smaller(missing))
        self._domain, self._blocks, self._missing = domain, blocks, missing
        self._duel = _Duel.of(loci, missing)
        self._hopeful = self._duel.hopeful()
        self._rows = [(1 - p, p) for p in values]
        places = {p: place for place, p in enumerate(values)}
        ways = (_WINNER - _LOSER).tolist()
        self._moved = np.array([[places[model.moved(p, way)] for way in ways] for p in values])
        bits = domain.of(self._rows)
        self._chances = bits[:, _WINNER] * bits[:, _LOSER]
        self._multisets = [GrowingMultisets(len(values), len(block)) for block in blocks.members]
        self._states = joint_members(blocks, self._multisets)
        self._start = int(np.flatnonzero((self._states == places[HALF]).all(axis=1))[0])

    def build(self) -> Explored:
        count, batch = len(self._states), self._probe()
        parts = []
        with progress("Building the chain", count) as advance:
            for first in range(0, count, batch):
                sources = np.arange(first, min(first + batch, count))
                parts.append(self._moves(sources))
                advance(len(sources))
        lengths = np.concatenate([[0], *(np.diff(part.indptr) for part in parts), [1]])
        columns = np.concatenate([*(part.indices for part in parts), [count]])
        chances = concatenate([*(part.data for part in parts), self._domain.ones(1)])
        matrix = compact(Sparse(np.cumsum(lengths), columns, chances, (count + 1, count + 1)))
        del parts, chances
        structure = Structure(matrix)
        reached = np.flatnonzero(structure.reached(structure.mask(np.array([self._start]))))
        kept = np.append(self._start, reached[reached != self._start])
        ends = [OPTIMUM] if self._missing else []
        return Explored(submatrix(matrix, kept, kept), self._rows, self._states[kept[kept < count]], ends, self._blocks)

    def _probe(self) -> int:
        """Judge the work from a few states, and refuse if it is too much. Gives how many states to take at once."""
        count = len(self._states)
        sources = np.random.default_rng(0).choice(count, min(count // 100 + 1, _MOST_PROBED), replace=False)
        seconds = (_EXACT_SECONDS if self._domain.exact else _FLOAT_SECONDS) * count / len(sources)
        advice = say("Use {}.", IN_FLOATS) if self._domain.exact else _smaller(self._missing)
        budget = Budget(_WHAT, most_seconds(self._domain), advice)
        moves = len(self._moves(sources, budget, seconds).indices) * count // len(sources)
        require_within_limits(_WHAT, _smaller(self._missing), count, moves)
        require_memory(moves * BYTES_PER_MOVE, _WHAT, advice)
        return max(1, int(_TERMS_AT_ONCE * len(sources) * seconds / budget.spent))

    def _moves(self, sources: Indices, budget: Budget | None = None, seconds: float = 0) -> Sparse:
        """The rows of these states, with `OPTIMUM` as the last column. Each term costs the budget so many `seconds`."""
        count, states = len(self._states), self._states[sources]
        origins = np.arange(len(sources))
        memories, targets, chances = 0 * origins, 0 * origins, self._domain.ones(len(sources))
        possible = self._chances.positive()
        for position, (follow, hopeful) in enumerate(zip(self._duel.follow, self._hopeful, strict=True)):
            values = states[origins, position]
            terms, pairs = np.nonzero(possible[values] & (hopeful[follow] > 0)[memories])
            if budget is not None:
                budget.spend(len(terms) * seconds)
            values, shape = values[terms], (len(sources), len(hopeful), count)
            grown = self._grown(targets[terms], position, self._moved[values, pairs])
            keys = np.ravel_multi_index((origins[terms], follow[memories[terms], pairs], grown), shape)
            keys, groups = np.unique(keys, return_inverse=True)
            chances = (chances[terms] * self._chances[values, pairs]).sum_by(groups, len(keys))
            origins, memories, targets = np.unravel_index(keys, shape)
        columns = np.where(self._duel.hit[memories], count, targets)
        return Sparse.from_entries(origins, columns, chances * self._duel.factor[memories], (len(sources), count + 1))

    def _grown(self, states: Indices, position: int, values: Indices) -> Indices:
        """Unfinished states, each with one more value in the block of this position."""
        block = self._blocks.names[position]
        multisets = self._multisets[block]
        stride = math.prod(len(later.members) for later in self._multisets[block + 1 :])
        own = states // stride % len(multisets.members)
        return states + (multisets.grown[own, values] - own) * stride


def _require_small(
    model: CompactModel, blocks: Blocks, values: int, solved: bool, domain: Domain, advice: Text
) -> None:
    """Refuse what the sizes alone rule out."""
    states = blocks.count([values] * model.length)
    require_within_limits(_WHAT, advice, states, states * max(model.length, 2 ** len(blocks.members)))
    if not solved:
        return
    # The states in which the middle locus of a block has one frequency cut the chain in two.
    cut = states * math.sqrt(min(map(len, blocks.members))) / (model.K * (1 - 2 * model.margin) + 1)
    front = min(states, math.ceil(4 * cut))
    if front > MOST_FRONT:
        raise TooLargeError(say("{} has {:,} states, too closely linked to be solved. {}", _WHAT, states, advice))
    if domain.exact:
        bits = 2 * model.length * math.log2(math.lcm(2, model.K.numerator, model.margin.denominator))
        require_practical(dense_seconds(front, bits), states)
