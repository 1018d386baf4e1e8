"""What is within reach: estimates that are made before anything is built. They were fitted on one core."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from markov.domains import RATIONALS, WIDE, Domain
from markov.domains.rationals import operation_seconds
from markov.ea.lumpings import Lumping, Size
from markov.ea.lumpings.base import MOST_STATES
from markov.ea.mutation import Mutation
from markov.elimination.effort import duration, most_seconds
from markov.elimination.integers import dense_seconds
from markov.elimination.systems import DENSE_BYTES
from trees.common.errors import TooLargeError
from trees.common.machine.limits import GIGABYTE, memory_budget
from trees.common.wording.sentences import Remedy, joined, say

PATIENCE = 5.0
"""The seconds that exact numbers, or a coarser lumping, may cost unasked."""


def float_seconds(size: Size) -> float:
    """To build the chain and solve it once."""
    return size.seconds + 2e-7 * size.entries + 3e-11 * size.states * size.block**2


def _memory(size: Size) -> float:
    return size.memory + DENSE_BYTES * size.block**2


def _fits_in_floats(size: Size) -> bool:
    return float_seconds(size) <= most_seconds(WIDE) and _memory(size) <= memory_budget()


def coarsest(valid: Sequence[Lumping]) -> Lumping:
    """The first, unless it is slow and a finer one is quick: many parents on few bits have many kinds of column."""
    sizes = [lumping.size(lumping.scheme.length) for lumping in valid]
    times = [float_seconds(size) if _fits_in_floats(size) else math.inf for size in sizes]
    return valid[0] if times[0] <= PATIENCE else valid[times.index(min(times))]


def seconds(lumping: Lumping, mutation: Mutation, domain: Domain, length: int) -> float:
    """To build the chain in `domain` and solve it once, at this length; inf if not even floats fit."""
    size, scheme = lumping.size(length), lumping.scheme
    if not _fits_in_floats(size):
        return math.inf
    if not domain.exact:
        return float_seconds(size) + mutation.seconds(length)
    block = size.block if scheme.parents == 1 else size.states
    crossing = length + math.log2(scheme.crossover_rate.denominator) if scheme.crossover_rate else 0
    if domain is RATIONALS:
        bits = scheme.offspring * (mutation.mask_bits(length) + crossing + 2 * math.log2(scheme.parents)) + 1
        solving = size.entries * operation_seconds(size.states * bits) / 12 + dense_seconds(int(block), bits)
        return float_seconds(size) + size.operations * operation_seconds(bits) / 3 + solving
    degree = scheme.offspring * length
    solving = (size.entries + size.states * block**2 / 3) * 2e-9 * (size.states * degree) ** 2
    return size.operations * (2e-5 + 1e-6 * degree) + solving


def require_fit(
    lumping: Lumping, mutation: Mutation, domain: Domain, chains: int = 1, most: float | None = None
) -> None:
    """Refuse so many chains if they are out of reach, and name the length that would fit."""
    length, limit = lumping.scheme.length, (most or most_seconds(domain)) / chains
    if seconds(lumping, mutation, domain, length) <= limit:
        return
    lengths = range(lumping.scheme.flips or 2, length)
    fitting = bisect_left(lengths, True, key=lambda shorter: seconds(lumping, mutation, domain, shorter) > limit)
    size = lumping.size(length)
    if size.states > MOST_STATES:
        cause = say("it has too many states to list")
    elif _memory(size) > memory_budget():
        needed, allowed = _memory(size) / GIGABYTE, memory_budget() / GIGABYTE
        cause = say("its {:,} states need about {:,.0f} GB, and the limit is {:.3g} GB", size.states, needed, allowed)
    else:
        work = say("{:,} states", size.states) if chains == 1 else say("{:,} states at {:,} rates", size.states, chains)
        cause = say("its {} would take more work than the limit of about {}", work, duration(limit * chains))
    numbers = "as formulas" if domain.symbolic else "in exact numbers" if domain.exact else "in floats"
    refusal = say("this EA's chain, with the lumping '{}', is out of reach {}: {}.", lumping.name, numbers, cause)
    advice = say("A length of up to {:,} would fit.", lengths[fitting - 1]) if fitting else ""
    if domain.exact and _fits_in_floats(size):
        way = "give the rate a value" if domain.symbolic else say("use floats: {}", Remedy("exact=False", "floats"))
        advice = joined([advice, say("For this length, {}.", way)])
    raise TooLargeError(joined([refusal, advice or "No length would fit: take fewer parents or offspring."]))
