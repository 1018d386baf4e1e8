"""What `prove` found, and its certificate."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from markov.ga import GeneticAlgorithm
from potentials.certificates.writing import describe, instance, write_certificate
from potentials.proofs.cells import Cell
from potentials.proofs.deciding import LONGEST_BY_CONES, Decision
from potentials.proofs.questions import Question
from potentials.theorems.statements import STATEMENTS
from trees.common.errors import InputError
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import Text, say

_AT_THE_TABLES = {
    "formula": STATEMENTS["formula"],
    "neighbours": say("$W$ is the cost of a cheapest tree between neighbours"),
}


def shape_in_words(ga: GeneticAlgorithm) -> Text:
    """All of a GA but its fitness."""
    return say("$L = {}$, $M = {}$, {}, order {}", ga.length, ga.population, ga.crossover.description, ga.order)


@dataclass(frozen=True, repr=False)
class Proof(Result):
    """A claim decided for every real fitness function. It is true in an `if` only when it is proved.

    Attributes:
        ga: A GA of the kind that the claim is about, with flat fitness.
        question: The part of the verdict that was claimed, and the values of lambda/Delta.
        decision: The method and its evidence.
        counterexample: (ga, lam) in exact fractions if the claim is false, and otherwise None.

    >>> from potentials import prove
    >>> proof = prove(length=2, population=3, workers=1)
    >>> proof.holds, proof.method, proof.counterexample
    (True, 'formula', None)
    """

    ga: GeneticAlgorithm
    question: Question
    decision: Decision
    counterexample: tuple[GeneticAlgorithm, Fraction] | None = None

    @property
    def holds(self) -> bool | None:
        """True if proved, False if refuted, and None if undecided."""
        if self.counterexample:
            return False
        return True if self.method else None

    def __bool__(self) -> bool:
        return self.holds is True

    @property
    def method(self) -> str | None:
        """How it was proved: "cells", "formula" or "neighbours"."""
        return self.decision.method

    @property
    def statement(self) -> str:
        """The claim in words."""
        where, what = self.question.ratios.in_words(), STATEMENTS[self.question.part]
        return say("for {}, every real fitness function and {}, {}", shape_in_words(self.ga), where, what)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate of the proof or the refutation, and the checker evochain_check.py beside it.

        Args:
            path: A .json file, for `evochain check`.
        """
        head = {"ga": describe(self.ga), "claim": self.question.claim()}
        if self.counterexample:
            write_certificate(path, "refutation", head | instance(*self.counterexample))
        elif self.method:
            write_certificate(path, "proof", {**head, "method": self.method, **self._evidence()})
        else:
            raise InputError("the claim is undecided, so there is no certificate to save")

    def _evidence(self) -> dict[str, object]:
        if self.method != "cells":
            return {"tables": ["".join(map(str, table)) for table in self.decision.tables]}
        numbers: dict[str, int] = {}

        def numbered(cell: Cell) -> object:
            if isinstance(cell, list):
                return [numbers.setdefault(path, len(numbers)) for path in cell]
            return {"cut": cell["cut"], "above": numbered(cell["above"]), "below": numbered(cell["below"])}

        cones = [
            {"order": " ".join(self.ga.genotypes[i] for i in order), "cells": list(map(numbered, cells))}
            for order, cells in sorted(self.decision.cones.items())
        ]
        return {"paths": list(numbers), "cones": cones}

    def summary(self) -> Sequence[str]:
        decision = self.decision
        if self.counterexample:
            where = say("The table below breaks it at $lambda = {}$.", self.counterexample[1])
            return [say("Refuted: it is false that {}.", self.statement), where]
        if self.method is None:
            return [say("Undecided: it is not known whether, {}.", self.statement), self._coverage()]
        if self.method == "cells":
            how = (
                f"Up to symmetry the fitness values have {decision.planned:,} orders. Each order's cone is covered by "
                "cells, in which one tree or path shows the claim at every corner, and so throughout by concavity."
            )
        else:
            how = say(
                "At all {:,} tables of 0 and 1, up to symmetry, {}. By concavity that is so of every table.",
                len(decision.tables),
                _AT_THE_TABLES[self.method],
            )
        return [say("Proved, ties included: {}.", self.statement), how]

    def _coverage(self) -> str:
        proved, planned = len(self.decision.cones), self.decision.planned
        if not planned:
            return "The tables of 0 and 1 are too many to list, and none of those sampled breaks the formula."
        if self.ga.length <= LONGEST_BY_CONES:
            return (
                f"It is proved on {proved:,} of the {planned:,} orders of the fitness values, up to symmetry. The "
                "others need more cuts or larger numbers than are allowed, and no counterexample was met."
            )
        return (
            "The tables of 0 and 1 do not settle it, and the orders of the fitness values are too many to list. "
            f"It is proved on {proved:,} of {planned:,} sampled orders, and no counterexample was met."
        )

    def _counts(self) -> dict[str, int]:
        decision = self.decision
        if decision.tables:
            return {"tables": len(decision.tables)}
        cells = sum(1 for goals in decision.cones.values() for cell in goals for _ in _leaves(cell))
        return {"orders": decision.planned, "orders proved": len(decision.cones), "cells": cells}

    def tables(self) -> Sequence[Table]:
        if self.counterexample:
            rows = list(self.counterexample[0].log_fitness.items())
            return [Table("The counterexample", ("genotype", say("$log f$")), rows, ["Exact."])]
        return [Table("Coverage", ("up to symmetry", "count"), list(self._counts().items()))]

    def to_dict(self) -> dict[str, Any]:
        fields = {
            "summary": self.summary(),
            "holds": self.holds,
            "ga": describe(self.ga),
            "claim": self.question.claim(),
            "method": self.method,
            "coverage": self._counts(),
            "counterexample": instance(*self.counterexample) if self.counterexample else None,
        }
        return dict(jsonable(fields))


def _leaves(cell: Cell) -> Iterator[list[str]]:
    if isinstance(cell, list):
        yield cell
    else:
        yield from _leaves(cell["above"])
        yield from _leaves(cell["below"])
