"""Two kinds of unrestricted model whose freezing probabilities follow from a martingale.

Without selection the positions evolve independently, and each probability is a martingale. With one position, the mass
of the best levels evolves as a single bit does, and within a level each symbol's share is a martingale.
"""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate

from markov.ce.certified import polynomial
from markov.ce.certified.products import Gates
from markov.ce.model.definition import Model
from markov.elimination.effort import Budget
from markov.problems import OneMax


def is_neutral(ce: Model) -> bool:
    """Whether the cost has no say in the update."""
    return ce.space.unrestricted and not ce.shared and ce.rule.is_neutral(ce.space, ce.samples)


def neutral(ce: Model) -> Iterator[list[tuple[Fraction, Fraction]]]:
    """The samples freeze on each solution with its probability at the start."""
    yield [(Fraction(math.prod(ce.start[i][a] for i, a in enumerate(word))),) * 2 for word in ce.space.words]


def is_one_letter(ce: Model) -> bool:
    """Whether `by_levels` applies, and is needed."""
    return ce.length == 1 and len(ce.alphabet) > 2 and ce.space.unrestricted and ce.rule.plain


def by_levels(ce: Model, budget: Budget, wanted: Callable[[], Fraction]) -> Iterator[list[tuple[Fraction, Fraction]]]:
    """Ever better bounds, from a certificate for the chance of freezing on each level or a better one."""
    (start,), levels = ce.start, ce.space.levels
    masses = [sum((start[s] for s in level), Fraction(0)) for level in levels]
    zero, one = Fraction(0), Fraction(1)
    reached = [(zero, zero), *[(zero, one)] * (len(levels) - 1), (one, one)]
    for j, mass in enumerate(accumulate(masses[:-1]), 1):
        bit = Model(OneMax(1), ce.samples, ce.rule, ce.schedule, {"0": 1 - mass, "1": mass})
        for _, (lower, upper) in polynomial.certificates(bit, Gates(bit), False, budget, lambda: wanted() / 2):
            reached[j] = lower, upper
            reached[j + 1 : -1] = [(max(lower, zero), one)] * (len(levels) - j - 1)
            bounds = [(zero, one)] * len(start)
            for level, whole, better, with_it in zip(levels, masses, reached, reached[1:], strict=False):
                for s in level:
                    share = start[s] / whole
                    bounds[s] = share * (with_it[0] - better[1]), share * (with_it[1] - better[0])
            yield bounds
            if upper - lower <= wanted() / 2:
                break
