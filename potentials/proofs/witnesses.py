"""From a point at which a claim fails to a small GA, confirmed by `check_suzuki`."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

from markov.ga import GeneticAlgorithm
from potentials.counterexamples.rules import Rule
from potentials.counterexamples.shrink import shrink
from potentials.counterexamples.space import Instance, Space
from potentials.counterexamples.symmetry import Levels
from potentials.proofs.costs import LARGEST, costs_of
from potentials.proofs.questions import Point, Question, as_point, spread_of
from potentials.theorems.suzuki import check_suzuki
from trees.common.errors import AccuracyError


def smallest(question: Question, failure: Point) -> tuple[Levels, Fraction]:
    """A table of small whole numbers, and a round lambda at which the claim still fails."""
    model, ratios = question.model, question.ratios
    ratio = Fraction(failure[-1], spread_of(failure))

    def failing(table: Levels, scales: Sequence[int]) -> Iterator[Fraction]:
        Delta = max(table) - min(table)
        least = [Fraction(math.floor(ratios.low * Delta * scale) + 1, scale) for scale in scales]
        for lam in (*least, ratio * Delta):
            if Delta and lam and _fails(question, as_point([*table, lam])):
                yield lam

    space = Space(model.length, model.population)
    table = shrink(space, Instance(0, failure[:-1]), lambda smaller: any(failing(smaller.levels, [100]))).levels
    return table, next(failing(table, [1, 2, 10, 100]))


def _fails(question: Question, point: Point) -> bool:
    if max(point) > LARGEST or not question.ratios.admits(point):
        return False
    return not costs_of(question.model).holds(question.part, point)


def fitted(question: Question, rule: Rule, table: Levels, lam: Fraction) -> tuple[list[Fraction], Fraction]:
    """The same failure, scaled if need be until the rule itself admits its lambda."""
    slope, offset = rule.line(question.model.length, question.model.population)
    bound = slope * (max(table) - min(table))
    scale, excess = Fraction(1), lam - bound
    if rule.kind == "above":
        while scale * excess <= offset:
            scale *= 2 if offset > 0 else Fraction(1, 2)
    elif _fails(question, as_point([*table, bound + offset])):
        # "Just above" a bound gives way to the rounder value, as in a search.
        lam = lam if rule.kind == "just above" else bound + offset
    else:
        scale = offset / excess
    return [scale * level for level in table], scale * lam


def confirmed(flat: GeneticAlgorithm, part: str, table: Sequence[Fraction | int], lam: Fraction) -> GeneticAlgorithm:
    """`flat` with this log-fitness, once the verdict agrees that `part` fails for it."""
    ga = flat.with_fitness(log_fitness=dict(zip(flat.genotypes, table, strict=True)))
    if getattr(check_suzuki(ga, lam), part):
        raise AccuracyError(f"the verdict does not confirm the counterexample {dict(ga.log_fitness)} at lambda = {lam}")
    return ga
