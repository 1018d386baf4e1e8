"""The hitting time T = min{t >= 0: X_t is a target}: whether it is finite, and its mean.

Which states hit the targets surely, and which never, is read off the graph, so 0, 1 and inf are never rounded values.
"""

from typing import Any

import numpy as np

from markov.arithmetic import indicator, mass_into, stack
from markov.elimination import solve
from markov.matrix import Matrix, is_exact
from markov.structure import Mask, Structure


def fates(structure: Structure, targets: Mask, avoiding: Mask | None = None) -> tuple[Mask, Mask]:
    """The states that enter `targets` before `avoiding` surely, and those that never do."""
    never = ~structure.reaching(targets, avoiding)
    return ~structure.reaching(never, targets), never


def probabilities(P: Matrix, structure: Structure, targets: Mask, avoiding: Mask | None = None) -> tuple[Any, Any]:
    """h = P h with h = 1 on `targets` and 0 on `avoiding`; and 1 - h, which has digits of its own."""
    sure, never = fates(structure, targets, avoiding)
    hit, miss = indicator(sure, P), indicator(never, P)
    inner = np.flatnonzero(~(sure | never))
    if len(inner) and is_exact(P):
        hit[inner] = solve(P, inner, mass_into(P, inner, sure))
        miss[inner] = 1 - hit[inner]
    elif len(inner):
        both: Any = solve(P, inner, stack([mass_into(P, inner, sure), mass_into(P, inner, never)]))
        whole = both.sum(1)  # It is 1 but for rounding, which must not lift a probability above 1.
        hit[inner], miss[inner] = both[:, 0] / whole, both[:, 1] / whole
    return hit, miss


def mean_times(P: Matrix, structure: Structure, targets: Mask) -> tuple[Any, Mask]:
    """m = 1 + P m with m = 0 on `targets`; and the states where it is infinite instead."""
    sure, _ = fates(structure, targets)
    times = indicator(sure & ~targets, P)
    inner = np.flatnonzero(sure & ~targets)
    if len(inner):
        times[inner] = solve(P, inner, times[inner])
    return times, ~sure
