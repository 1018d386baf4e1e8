"""The steps of the recursion by which crossover pairs off a population."""

from itertools import pairwise

import numpy as np

from markov.combinatorics import ranges
from markov.domains import Array, Domain, concatenate
from markov.elimination.storage import Sparse
from markov.ga.operators.patterns import CHUNK
from markov.multisets import Multisets
from trees.common.containers.arrays import Indices, Mask
from trees.common.machine.progress import track

Split = tuple[Indices, Indices, Indices, Array]
"""For each way to begin: the population, the individuals that it puts aside, the rest of it, and the probability."""


def sit_out(space: Multisets, rest: Multisets, domain: Domain) -> Split:
    """One individual, drawn uniformly, is put aside unchanged."""
    rows, run = np.nonzero(space.count)
    others = _without(space.members[rows], space.count.cumsum(axis=1)[rows, run] - 1)
    chance = domain.of(space.count[rows, run]) / space.size
    return rows, space.kind[rows, run, None], rest.number(others), chance


def first_pair(space: Multisets, rest: Multisets, masks: Indices, chances: Array) -> Split:
    """The first individual and a uniformly drawn partner cross, and their children are put aside."""
    partners = space.count.copy()
    partners[:, 0] -= 1
    rows, run = np.nonzero(partners)
    others = rest.number(_without(space.members[rows, 1:], partners.cumsum(axis=1)[rows, run] - 1))
    first, second = space.kind[rows, 0], space.kind[rows, run]
    # Only the loci where the parents differ matter, so the masks are merged once for each set of such loci.
    differing, mask = ranges(0, np.full(space.kinds, len(masks)))
    swapped = np.minimum(differing & masks[mask], differing & ~masks[mask])
    merged = Sparse.from_entries(differing, swapped, chances[mask], (space.kinds, space.kinds))
    way, entry = merged.stored_in(first ^ second)
    children = np.column_stack([first[way], second[way]]) ^ merged.indices[entry, None]
    chance = (chances.domain.of(partners[rows, run]) / (space.size - 1))[way] * merged.data[entry]
    return rows[way], children, others[way], chance


def followed_by(first: Split, operator: Sparse, rest: Multisets, space: Multisets) -> Sparse:
    """Each way to begin, joined with each outcome of `operator` on the rest."""
    rows, aside, others, chance = first
    lengths = np.bincount(rows, np.diff(operator.indptr)[others], len(space))
    bounds = np.unique(np.append(np.searchsorted(lengths.cumsum(), np.arange(0, lengths.sum(), CHUNK)), len(space)))
    parts = []
    for low, high in track(list(pairwise(bounds)), "Building crossover"):
        begin, end = np.searchsorted(rows, [low, high])
        way, entry = operator.stored_in(others[begin:end])
        way += begin
        targets = space.number(np.hstack([aside[way].astype(np.int16), rest.members[operator.indices[entry]]]))
        values = chance[way] * operator.data[entry]
        parts.append(Sparse.from_entries(rows[way] - low, targets, values, (high - low, len(space))))
    indptr = np.append(0, np.cumsum(np.concatenate([np.diff(part.indptr) for part in parts])))
    indices = np.concatenate([part.indices.astype(np.int32) for part in parts])
    return Sparse(indptr, indices, concatenate([part.data for part in parts]), (len(space), len(space)))


def _without(rows: Indices, places: Indices) -> Indices:
    kept: Mask = np.arange(rows.shape[1]) != places[:, None]
    return rows[kept].reshape(len(rows), -1)
