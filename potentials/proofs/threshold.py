"""The least c for which lambda > c*Delta makes every stable population optimal, whatever the fitness.

Each round tries to prove the roundest c within 1/100 of the best counterexample so far. A refutation gives a better
one, which is then pushed as high as its own cone allows.
"""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count
from typing import Any, cast

from markov.ga import GeneticAlgorithm
from potentials.certificates.writing import describe, instance
from potentials.counterexamples.space import CrossoverLaw, Space
from potentials.profile import lambda_profile
from potentials.proofs.cells import decide_cone
from potentials.proofs.deciding import FEW_CUTS, Effort, decide
from potentials.proofs.proof import Proof, shape_in_words
from potentials.proofs.questions import Model, Point, Question, Ratios, spread_of
from potentials.proofs.run import CUTS, only_shape, read_effort
from potentials.proofs.witnesses import confirmed, smallest
from potentials.theorems.bounds import spread, suzuki_ratio
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Number

WIDTH = Fraction(1, 100)
_FINEST_STEP = Fraction(1, 256)


@dataclass(frozen=True, repr=False)
class SharpThreshold(Result):
    """The least c for which lambda > c*Delta always suffices lies from `lower` to `upper`.

    Attributes:
        ga: A GA of this kind, with flat fitness.
        lower: The ratio lambda/Delta of the witness, or 0.
        witness: (ga, lam) with a stable population that is not optimal; None if none was found.
        proof: The proof for `upper`, which can be saved; None if no bound was proved.

    >>> found = sharp_threshold(length=2, population=2, workers=1)
    >>> found.upper, found.sharp, found.proof.holds
    (Fraction(2, 1), True, True)
    """

    ga: GeneticAlgorithm
    lower: Fraction
    witness: tuple[GeneticAlgorithm, Fraction] | None
    proof: Proof | None

    @property
    def upper(self) -> Fraction | float:
        """The least c that was proved to suffice; inf if none was."""
        return math.inf if self.proof is None else self.proof.question.ratios.low

    @property
    def sharp(self) -> bool:
        """Whether the two ends are at most 1/100 apart."""
        return self.upper - self.lower <= WIDTH

    def summary(self) -> Sequence[str]:
        sentences: list[str] = [say("For {}:", shape_in_words(self.ga))]
        if self.proof is not None:
            where = self.proof.question.ratios.in_words()
            sentences.append(say("If {}, every stable population is optimal, whatever the fitness. Proved.", where))
        if self.witness:
            sentences.append(
                say(
                    "At $lambda = {} = {}*Delta$, the table below has a stable population that is not optimal.",
                    self.witness[1],
                    self.lower,
                )
            )
        if not self.sharp:
            sentences.append("No proof was within reach just above that, so the threshold is not settled to 1/100.")
        return sentences

    def tables(self) -> Sequence[Table]:
        tables = [threshold_table([self])]
        if self.witness:
            tables.append(Table("The witness", ("genotype", say("$log f$")), list(self.witness[0].log_fitness.items())))
        return tables

    def to_dict(self) -> dict[str, Any]:
        ends = {"lower": self.lower, "upper": self.upper, "sharp": self.sharp}
        witness = instance(*self.witness) if self.witness else None
        return dict(jsonable({"summary": self.summary(), "ga": describe(self.ga), **ends, "witness": witness}))


def threshold_table(found: Sequence[SharpThreshold]) -> Table:
    """One row for each kind of GA. The order has a column only if it varies."""
    columns = [say("$L$"), say("$M$"), "crossover", "order", "fails at", "proved above", "Suzuki's bound"]
    rows: list[list[object]] = []
    for each in found:
        ga, M = each.ga, each.ga.population
        lower = each.lower if each.witness else None
        rows.append([ga.length, M, ga.crossover.name, ga.order, lower, each.upper, suzuki_ratio(M)])
    if len({each.ga.order for each in found}) == 1:
        del columns[3]
        for row in rows:
            del row[3]
    return Table(say("Sharp thresholds for $lambda/Delta$"), columns, rows, ["Exact, and for every fitness function."])


def sharp_threshold(
    length: int,
    population: int,
    crossover: CrossoverLaw = "none",
    *,
    crossover_rate: Number = 1,
    order: str = "mutation-crossover-selection",
    cuts: int = CUTS,
    workers: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> SharpThreshold:
    """The least c for which lambda > c*Delta makes every stable population optimal, for every fitness function.

    The upper end is proved and the lower end has a witness. They are at most 1/100 apart where proofs reach.

    Args:
        length: L.
        population: M.
        crossover: "none", "one-point", "uniform" or {set of loci: probability}.
        crossover_rate: The probability that a pair crosses.
        order: The operators of a generation.
        cuts: As in `prove`.
        workers: As in `prove`.
        checkpoint: A folder in which to keep the progress of each proof that is tried.

    >>> found = sharp_threshold(length=2, population=2, crossover="one-point", workers=1)
    >>> found.lower, found.upper
    (Fraction(400, 201), Fraction(2, 1))
    """
    space = Space(length, population, crossover, crossover_rate=crossover_rate, order=order)
    return threshold_of(only_shape(space), read_effort(cuts, workers, checkpoint))


def threshold_of(flat: GeneticAlgorithm, effort: Effort) -> SharpThreshold:
    """`sharp_threshold` for the operators of `flat`."""
    if effort.checkpoint is not None:
        effort = replace(effort, checkpoint=os.path.join(effort.checkpoint, ""))  # A folder: each round has a file.
    model, M = Model.of(flat), flat.population
    best: Point | None = None
    proof: Proof | None = None
    bound = Fraction(0)
    while proof is None:
        decision = decide(_above(model, bound), effort)
        if decision.method:
            proof = Proof(flat, _above(model, bound), decision)
        elif decision.failure:
            best = _pushed(model, decision.failure)
            bound = _roundest(_ratio(best))
        elif bound < M:  # The published bounds are the likeliest to be within reach. They are proved like any other.
            bound = min(c for c in (suzuki_ratio(M), Fraction(M)) if c > bound)
        else:
            break
    if best is None:
        return SharpThreshold(flat, Fraction(0), None, proof)
    ga, lam = _witness(flat, model, best)
    return SharpThreshold(flat, lam / cast(Fraction, spread(ga.log_costs)), (ga, lam), proof)


def _witness(flat: GeneticAlgorithm, model: Model, failure: Point) -> tuple[GeneticAlgorithm, Fraction]:
    """A small table at its critical lambda. It may trade some ratio for smaller numbers, while the ends stay close."""
    ratio = _ratio(failure)
    least = _roundest(ratio) - WIDTH
    kept = Ratios(least) if 0 <= least < ratio < _roundest(ratio) else Ratios(ratio, ratio)
    table, lam = smallest(Question(model, "conclusion", kept), failure)
    critical = cast(Fraction, lambda_profile(confirmed(flat, "conclusion", table, lam)).critical)
    return confirmed(flat, "conclusion", table, critical), critical


def _above(model: Model, bound: Fraction) -> Question:
    return Question(model, "conclusion", Ratios(bound))


def _ratio(point: Point) -> Fraction:
    return Fraction(point[-1], spread_of(point))


def _roundest(lower: Fraction) -> Fraction:
    """The fraction of least denominator from `lower` to `lower` + 1/100."""
    candidates = (Fraction(math.ceil(lower * denominator), denominator) for denominator in count(1))
    return next(candidate for candidate in candidates if candidate <= lower + WIDTH)


def _pushed(model: Model, failure: Point) -> Point:
    """A failure in the same cone, with about the highest lambda/Delta that a few cuts find there."""
    order = tuple(sorted(range(model.kinds), key=failure.__getitem__, reverse=True))
    step = Fraction(1)
    while step >= _FINEST_STEP:
        bound = (_ratio(failure) // step + 1) * step
        higher = decide_cone(_above(model, bound), 2 * FEW_CUTS, order).failure
        if higher:
            failure = higher
        else:
            step /= 2
    return failure
