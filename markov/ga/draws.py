"""The binomial and multinomial laws in the operators, in the number system of their arguments."""

import math
from typing import Any

from markov.elimination.storage import Sparse
from markov.ga.patterns import CHUNK, selection_pattern
from markov.ga.populations import Populations
from markov.ga.rates import whole
from trees.common.progress import track


def binomial(most: int, p: Any, q: Any) -> Any:
    """table[k, j] = C(k, j) * p^j * q^(k - j), for k up to `most`. `p` and `q` are arrays of one entry."""
    table: Any = p.domain.zeros((most + 1, most + 1))
    table[0, :1] = whole([1], p)
    for k in range(1, most + 1):
        table[k, :k] = table[k - 1, :k] * q
        table[k, 1 : k + 1] = table[k, 1 : k + 1] + table[k - 1, :k] * p
    return table


def multinomial(space: Populations, shares: Any) -> Sparse:
    """M! * prod_j shares[x, j]^d_j / d_j!, for every x and every draw d."""
    pattern = selection_pattern(space)
    factorials = whole([math.factorial(d) for d in range(space.size + 1)], shares)
    terms = [powers(shares[:, j], space.size) / factorials for j in range(shares.shape[1])]
    rows = pattern.rows()
    values: Any = shares.domain.zeros(len(rows))
    for start in track(range(0, len(rows), CHUNK), "Building selection"):
        chunk = slice(start, start + CHUNK)
        drawn = pattern.draws[pattern.draw[chunk]]
        values[chunk] = math.prod(
            (term[rows[chunk], drawn[:, j]] for j, term in enumerate(terms)), start=factorials[-1:]
        )
    return pattern.filled(values)


def powers(bases: Any, most: int) -> Any:
    """table[i, d] = bases[i]^d, for d up to `most`."""
    table: Any = bases.domain.zeros((len(bases), most + 1))
    table[:, :1] = whole([1], bases)
    for d in range(1, most + 1):
        table[:, d] = table[:, d - 1] * bases
    return table
