"""The law Q_p by which one solution is drawn.

After the prefix y, position i takes the symbol a with probability p(a; i) C(y, a) / sum_b p(b; i) C(y, b). If that is
0/0 the draw has met a *dead end* and yields no solution.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from markov.ce.model.rings import gathered, nonzero
from markov.domains import Wide
from markov.problems.problem import Space
from markov.problems.rationals import whole_numbers
from markov.problems.words import Word


def sampling_law(space: Space, density: Sequence[Sequence[Any]]) -> tuple[Any, Any]:
    """Q_p of each solution as an array, and the probability of a dead end.

    `density[i][a]` is p(a; i), and a single row serves all positions. Entries may belong to any field, or be equal
    arrays of such. Without restrictions nothing is divided, so they may also be polynomials.
    """
    zero = density[0][0] * 0
    mass: dict[Word, Any] = {(): zero + 1}
    dead = zero
    for prefix, weights in space.weights.items():
        row, reached = density[len(prefix) % len(density)], mass.pop(prefix)
        if space.unrestricted:
            shares = dict(enumerate(row))
        elif space.padding is not None and weights[space.padding]:
            shares = {space.padding: 1}
        else:
            shares = {a: row[a] * weight for a, weight in enumerate(whole_numbers(weights)) if weight}
            whole = sum(shares.values(), zero)
            stuck = _is_zero(whole)
            dead, reached = dead + reached * stuck, reached / (whole + stuck)
        mass.update({(*prefix, a): reached * share for a, share in shares.items()})
    return gathered([mass[word] for word in space.words]), dead


def _is_zero(value: Any) -> Any:
    """1 where `value` is exactly 0, and 0 elsewhere."""
    if isinstance(value, Wide):
        return 1 - nonzero(value)
    return (value == 0).astype(value.dtype) * 1 if isinstance(value, np.ndarray) else int(value == 0)
