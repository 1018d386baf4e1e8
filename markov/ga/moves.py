"""A path of the search, operator by operator. Of a generation, the search keeps only the flips and the support."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from markov.ga.scheme import Scheme
from trees.logsum import Exact

Members: TypeAlias = tuple[int, ...]
Pairing: TypeAlias = tuple[tuple[int, int, int], ...]
"""(mother, father, mask) for each pair."""


class Move(NamedTuple):
    """One operator on a path, with the population that it leaves."""

    role: str
    after: Members
    cost: Exact
    flips: int


def generation_moves(
    scheme: Scheme, masks: Sequence[int], lam: Exact, mutants: Sequence[Members], support: Members
) -> Iterator[Move]:
    """The mutation and the crossover that pass through `mutants`, a flip at a time, and leave `support`."""
    flips, mutated = len(mutants) - 1, list(mutants[0])
    for old, new in pairwise(mutants):
        lost = next(g for g in old if old.count(g) > new.count(g))
        mutated[mutated.index(lost)] = next(g for g in new if new.count(g) > old.count(g))
    pairing = _pairing(mutated, masks, frozenset(support)) if masks else ()
    offspring = _crossed(mutated, pairing)
    if 0 in masks and _fewest_flips(mutants[0], offspring) == flips:  # Mutation alone does as well.
        mutated, pairing = list(offspring), ()
    if [operator.role for operator in scheme.operators] == ["mutation", "crossover", "selection"]:
        yield Move("mutation", tuple(sorted(mutated)), flips * lam, flips)
        yield Move("crossover", offspring, Fraction(0), 0)
    else:  # Between two selections, every other order crosses first. The same bits can flip afterwards.
        yield Move("crossover", _crossed(mutants[0], pairing), Fraction(0), 0)
        yield Move("mutation", offspring, flips * lam, flips)


def _pairing(parents: Sequence[int], masks: Sequence[int], support: frozenset[int]) -> Pairing:
    """Pairs of places in `parents`, with masks, whose children make up `support`."""
    places = tuple(sorted(range(len(parents)), key=parents.__getitem__))
    stack: list[tuple[Members, frozenset[int], Pairing]] = [(places, frozenset(), ())]
    if len(places) % 2:
        stack = [(_without(places, alone), frozenset([parents[alone]]), ()) for alone in places]
    seen = set()
    while True:
        left, children, pairs = stack.pop()
        key = tuple(parents[place] for place in left), children
        if key in seen or not children <= support:
            continue
        seen.add(key)
        if not left:
            if children == support:
                return pairs
            continue
        mother = left[0]
        for father in {parents[place]: place for place in left[1:]}.values():
            for mask in masks:
                swap = mask & (parents[mother] ^ parents[father])
                born = {parents[mother] ^ swap, parents[father] ^ swap}
                stack.append((_without(left[1:], father), children | born, (*pairs, (mother, father, mask))))


def _fewest_flips(before: Members, after: Members) -> int:
    from scipy.optimize import linear_sum_assignment

    distances = np.array([[(old ^ new).bit_count() for new in after] for old in before])
    return int(distances[linear_sum_assignment(distances)].sum())


def _without(places: Members, place: int) -> Members:
    return tuple(other for other in places if other != place)


def _crossed(parents: Sequence[int], pairing: Pairing) -> Members:
    children = list(parents)
    for mother, father, mask in pairing:
        swap = mask & (parents[mother] ^ parents[father])
        children[mother] ^= swap
        children[father] ^= swap
    return tuple(sorted(children))
