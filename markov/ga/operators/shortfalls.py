"""The exact cost of each entry of proportional selection, found on whole numbers for speed."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from markov.ga.operators.patterns import selection_pattern
from markov.ga.populations import Populations
from trees.common.containers.arrays import Indices, Objects
from trees.logsum import Exact, LogSum, combine


def shortfalls(space: Populations, levels: Indices, gaps: Sequence[Exact]) -> tuple[Indices, list[Exact]]:
    """For each entry x -> y of `selection_pattern`, the label of sum_k (gap(y_k) - min gap(x)); and those sums.

    A sum depends only on the best fitness in x and the fitnesses in y, so it is worked out once for each such pair
    that occurs, on integer coefficients. The first sum is 0.
    """
    pattern, n = selection_pattern(space), len(space)
    held = levels[space.members]
    pair = np.repeat(held.max(axis=1).astype(np.int32) * n, np.diff(pattern.indptr))
    pair += space.number(held).astype(np.int32)[pattern.indices]
    label = np.zeros((int(levels.max()) + 1) * n, dtype=np.int32)
    label[pair] = 1
    occurring = np.flatnonzero(label)
    best, drawn = np.divmod(occurring, n)
    bases, unit, coefficients = _coefficients([gaps[i] for i in np.unique(levels, return_index=True)[1].tolist()])
    vectors = coefficients[space.members[drawn]].sum(axis=1) - space.size * coefficients[best]
    known = {(0,) * (len(bases) + 1): 0}
    label[occurring] = [known.setdefault(vector, len(known)) for vector in map(tuple, vectors.tolist())]
    return label[pair], [_cost(vector, bases, unit) for vector in known]


def _coefficients(costs: Sequence[Exact]) -> tuple[list[int], int, Indices | Objects]:
    """Bases b, a unit and integer rows (a_0, a_1, ...) with cost = (a_0 + a_1 log b_1 + ...) / unit."""
    parts = [{1: cost.rational, **dict(cost.logs)} if isinstance(cost, LogSum) else {1: cost} for cost in costs]
    bases = sorted({base for part in parts for base in part})
    unit = math.lcm(*(weight.denominator for part in parts for weight in part.values()))
    weights = [[part.get(base, Fraction(0)) for base in bases] for part in parts]
    rows = [[weight.numerator * (unit // weight.denominator) for weight in row] for row in weights]
    small = max(abs(a) for row in rows for a in row) < 2**50
    return bases[1:], unit, np.array(rows, dtype=np.int64 if small else object)


def _cost(vector: Sequence[int], bases: Sequence[int], unit: int) -> Exact:
    rational = Fraction(vector[0], unit)
    logs = [(base, Fraction(a, unit)) for base, a in zip(bases, vector[1:], strict=True) if a]
    return combine(rational, logs) if logs else rational
