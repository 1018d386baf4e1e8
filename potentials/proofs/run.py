"""`prove`: from the arguments of a search to a proof or a counterexample."""

from __future__ import annotations

import os
from fractions import Fraction

from markov.ga import GeneticAlgorithm
from potentials.certificates.writing import require_certifiable
from potentials.counterexamples.space import CrossoverLaw, Space
from potentials.proofs.costs import OutOfReach
from potentials.proofs.deciding import Effort, decide
from potentials.proofs.proof import Proof
from potentials.proofs.questions import Model, Question, Ratios
from potentials.proofs.witnesses import confirmed, fitted, smallest
from potentials.theorems.bounds import suzuki_ratio
from potentials.theorems.scope import THEOREM
from potentials.theorems.statements import read_claim
from trees.common.errors import InputError, TooLargeError
from trees.common.wording.values import Number
from trees.numbers.scalars import as_integer

CUTS = 2000


def prove(
    length: int,
    population: int,
    crossover: CrossoverLaw = "none",
    *,
    crossover_rate: Number = 1,
    order: str = "mutation-crossover-selection",
    lam: Number = "> suzuki",
    claim: str = "theorem",
    cuts: int = CUTS,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Proof:
    """Decide a claim for every real fitness function, ties included, and every lambda that a rule admits.

    Args:
        length: L. Up to 3 a claim is decided either way; beyond, it may stay undecided.
        population: M.
        crossover: "none", "one-point", "uniform" or {set of loci: probability}.
        crossover_rate: The probability that a pair crosses.
        order: The operators of a generation, as `GeneticAlgorithm` takes them.
        lam: A rule as `Space` takes it, whose formula is of the form a*Delta + b.
        claim: A name that `check_suzuki` takes.
        cuts: How often the cone of one order of the fitness values may be cut, before the claim is left undecided.
        workers: The number of processes, as in `search`. The answer does not depend on it.
        checkpoint: A file or a folder in which to keep the progress, so that the same call resumes.

    >>> prove(length=2, population=3, crossover="one-point", lam="> M*Delta", claim="conclusion", workers=1).holds
    True
    >>> ga, lam = prove(length=3, population=3, crossover="one-point", workers=1).counterexample
    >>> from potentials import check_suzuki
    >>> check_suzuki(ga, lam).outcome
    'false'
    """
    space = Space(length, population, crossover, crossover_rate=crossover_rate, order=order, lam=lam)
    return prove_space(space, claim, read_effort(cuts, workers, checkpoint))


def read_effort(cuts: Number, workers: int | None, checkpoint: str | os.PathLike[str] | None) -> Effort:
    """The arguments that say how to work."""
    return Effort(as_integer(cuts, "cuts", 0), workers, checkpoint)


def only_shape(space: Space) -> GeneticAlgorithm:
    """The one kind of GA in `space`, with flat fitness, if proofs reach it."""
    if len(space.shapes) > 1:
        raise InputError("a proof takes one length, population, crossover and order at a time")
    ga = next(space.examples())
    require_certifiable(ga)
    return ga


def prove_space(space: Space, claim: str, effort: Effort) -> Proof:
    """`prove` for the shape and the rule of `space`. Its fitness values play no part."""
    if callable(claim):
        raise InputError("a proof takes the name of a claim; a predicate can only be searched")
    flat, named = only_shape(space), read_claim(claim)
    scope = THEOREM.covers(flat)
    if named.conditional and not scope:
        raise InputError(f"{scope.reason} Ask for the claim '{named.part.replace('_', '-')}' instead")
    least = suzuki_ratio(flat.population) if named.conditional else Fraction(0)
    question = Question(Model.of(flat), named.part, Ratios.of(space.rule, flat, least))
    try:
        decision = decide(question, effort)
    except OutOfReach:
        raise TooLargeError(
            f"a proof for {question.ratios.in_words()} needs numbers beyond 2^40: give a bound with fewer digits"
        ) from None
    if decision.failure is None:
        return Proof(flat, question, decision)
    table, lam = fitted(question, space.rule, *smallest(question, decision.failure))
    return Proof(flat, question, decision, (confirmed(flat, named.part, table, lam), lam))
