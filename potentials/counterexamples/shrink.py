"""Making a failing instance as small as simple moves allow, without leaving its space."""

from collections.abc import Callable, Iterator
from itertools import combinations, product

from potentials.counterexamples.space import Instance, Space
from potentials.counterexamples.symmetry import Levels

MOST_TRIALS = 20_000


def size(space: Space, instance: Instance) -> tuple[int, int, int, int]:
    """What shrinking lowers: L, then M, then the highest level, then the sum of the levels."""
    shape = space.shapes[instance.shape]
    return shape.length, shape.population, max(instance.levels), sum(instance.levels)


def shrink(space: Space, instance: Instance, fails: Callable[[Instance], bool]) -> Instance:
    """Take the first move that keeps `instance` failing, until none does or `MOST_TRIALS` have been tried."""
    tried = {instance}
    moves = _moves(space, instance)
    while len(tried) <= MOST_TRIALS and (smaller := next(moves, None)) is not None:
        if smaller not in tried and size(space, smaller) < size(space, instance):
            tried.add(smaller)
            if fails(smaller):
                instance, moves = smaller, _moves(space, smaller)
    return instance


def _moves(space: Space, instance: Instance) -> Iterator[Instance]:
    current = space.shapes[instance.shape]
    for position, shape in enumerate(space.shapes[: instance.shape]):
        if shape._replace(length=current.length, population=current.population) == current:
            yield from (Instance(position, face) for face in _faces(instance.levels, current.length, shape.length))
    yield from (Instance(instance.shape, levels) for levels in _lowered(instance.levels))


def _faces(levels: Levels, length: int, shorter: int) -> Iterator[Levels]:
    """The tables left by fixing all but `shorter` loci."""
    for fixed in combinations(range(length), length - shorter):
        for bits in product((0, 1), repeat=len(fixed)):
            face = list(zip(fixed, bits, strict=True))
            yield tuple(level for x, level in enumerate(levels) if all(x >> k & 1 == bit for k, bit in face))


def _lowered(levels: Levels) -> Iterator[Levels]:
    """Lower tables, the boldest first: scaled, with one entry lower, with a gap narrowed, with a few entries lower."""
    top = max(levels)
    for drop in _drops(top):
        yield tuple(level * (top - drop) // top for level in levels)
        yield tuple(-(-level * (top - drop) // top) for level in levels)
    for x, level in enumerate(levels):
        for drop in _drops(level):
            yield (*levels[:x], level - drop, *levels[x + 1 :])
    for floor in sorted(set(levels)):
        for drop in _drops(floor):
            yield tuple(level - drop if level >= floor else level for level in levels)
    raised = [x for x, level in enumerate(levels) if level]
    for group in (*combinations(raised, 2), *combinations(raised[:8], 3)):
        yield tuple(level - 1 if x in group else level for x, level in enumerate(levels))


def _drops(amount: int) -> Iterator[int]:
    """`amount`, its half, and so on down to 1."""
    return (amount >> halvings for halvings in range(amount.bit_length()))
