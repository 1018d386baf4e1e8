"""What a search found, and what it covered."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from markov.ga import GeneticAlgorithm, Proportional
from potentials.counterexamples.space import Space
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import approximate, for_reading
from trees.common.wording.values import Value


@dataclass(frozen=True, repr=False)
class Find:
    """The claim fails for `ga` at `lam`. It was shrunk from `original`, the `number`-th instance tested."""

    ga: GeneticAlgorithm
    lam: Value
    original: GeneticAlgorithm
    number: int
    file: Path | None = None

    def __repr__(self) -> str:
        ga = self.ga
        table = ", ".join(f"{genotype}: {for_reading(value)}" for genotype, value in ga.log_fitness.items())
        shape = f"L = {ga.length}, M = {ga.population}, crossover {ga.crossover.name}"
        if ga.selection != Proportional():
            shape += f", {ga.selection.name} selection"
        if ga.elitism:
            shape += ", elitism"
        return f"Find({shape}, lambda = {for_reading(self.lam)}, log-fitness {{{table}}})"

    def to_dict(self) -> dict[str, Any]:
        """The find as plain data."""
        ga = self.ga
        fields = {"length": ga.length, "population": ga.population, "crossover": ga.crossover.name, "order": ga.order}
        fields |= {"selection": ga.selection.name, "elitism": ga.elitism}
        origin = {"number": self.number, "original_log_fitness": self.original.log_fitness, "file": self.file}
        return dict(jsonable({**fields, "log_fitness": ga.log_fitness, "lambda": self.lam, **origin}))


@dataclass(frozen=True, repr=False)
class SearchReport(Result):
    """What `search` found, and what it covered.

    Attributes:
        space: The space that was searched.
        claim: The claim's name, or the predicate's.
        statement: The claim in words.
        piecewise_only: Whether a predicate was asked about every lambda, and could only be tried at some.
        exhaustive: Whether the instances were enumerated, rather than drawn.
        symmetric: Whether the claim was taken to respect the cube's symmetries.
        seed: The seed of the draws, if there were any.
        planned: How many instances were to be tested.
        checked: How many were, before the search stopped.
        skipped: On how many of those the claim was silent.
        failed: How many of those broke it.
        finds: The distinct shrunk failures, the smallest first.
        outside: Why some of the space's GAs are outside the theorem, if they are.
        lower_bound: With `maximise`, the highest critical lambda/Delta that was met.

    >>> from potentials import search
    >>> report = search(Space(length=1, population=2, log_fitness=range(3)), workers=1)
    >>> report.complete, report.checked, report.finds
    (True, 6, ())
    """

    space: Space
    claim: str
    statement: str
    piecewise_only: bool
    exhaustive: bool
    symmetric: bool
    seed: int | None
    planned: int
    checked: int
    skipped: int
    failed: int
    finds: tuple[Find, ...]
    outside: tuple[str, ...]
    lower_bound: Fraction | None = None

    _TITLE = "Counterexamples, the smallest first"

    @property
    def complete(self) -> bool:
        """Whether the whole space was covered."""
        return self.exhaustive and self.checked == self.planned and not self.piecewise_only

    def summary(self) -> Sequence[str]:
        claim, space = say("Claim: {}.", self.statement), say("Space: {}.", self.space.in_words())
        return [self._finding(), claim, space, self._coverage(), *self.outside]

    def _finding(self) -> str:
        if self.finds:
            shrunk = "one counterexample" if len(self.finds) == 1 else f"{len(self.finds)} counterexamples"
            return f"The claim fails on {self.failed:,} of {self.checked:,} instances tested. Shrinking gave {shrunk}."
        if self.skipped == self.checked:
            return say("Nothing was tested: the claim or the rule for $lambda$ applies to none of the instances.")
        if self.complete:
            return "No counterexample: there is none in this space. That says nothing of GAs outside it."
        return f"No counterexample in {self.checked - self.skipped:,} instances. That is evidence, not proof."

    def _coverage(self) -> str:
        total = _count(self.space.size())
        if not self.exhaustive:
            words = f"a sample of the space's {total} instances, {self.checked:,} random draws with seed {self.seed}"
        else:
            part = "all" if self.checked == self.planned else f"the first {self.checked:,} of"
            kinds = f"{self.planned:,} classes under the cube's symmetries, which hold " if self.symmetric else ""
            words = f"{part} {kinds}{total} instances"
        sentences = [f"Covered: {words}."]
        if self.checked < self.planned:
            sentences.append(f"The search stopped at failure {self.failed:,}.")
        if self.skipped:
            sentences.append(say("The claim or the rule for $lambda$ did not apply to {:,} of them.", self.skipped))
        if self.piecewise_only:
            sentences.append("The predicate was tried at the profile's turning points and once between each two.")
        return joined(sentences)

    def tables(self) -> Sequence[Table]:
        counts = [(name, getattr(self, name)) for name in ("planned", "checked", "skipped", "failed")]
        if not self.finds:
            return [Table("Coverage", ("instances", "count"), counts)]
        columns = ["find", say("$L$"), say("$M$"), "crossover", "order", say("$lambda$")]
        rows: list[list[int | str | Value]] = [
            [rank, find.ga.length, find.ga.population, find.ga.crossover.name, find.ga.order, find.lam]
            for rank, find in enumerate(self.finds, 1)
        ]
        if self.space.to_dict().keys() & {"selection", "elitism"}:
            columns += ["selection", "elitism"]
            rows = [[*row, find.ga.selection.name, find.ga.elitism] for row, find in zip(rows, self.finds, strict=True)]
        if self.finds[0].file:
            columns.append("study file")
            rows = [[*row, str(find.file)] for row, find in zip(rows, self.finds, strict=True)]
        genotypes = dict.fromkeys(genotype for find in self.finds for genotype in find.ga.genotypes)
        values = [(genotype, *(find.ga.log_fitness.get(genotype) for find in self.finds)) for genotype in genotypes]
        return [
            Table(self._TITLE, columns, rows),
            Table("Their log-fitness", ("genotype", *(f"find {row[0]}" for row in rows)), values, ("Exact.",)),
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("claim", "statement", "space", "exhaustive", "complete", "symmetric", "seed", "outside")
        counts = ("planned", "checked", "skipped", "failed", "finds")
        fields = {name: getattr(self, name) for name in (*names, *counts)}
        return dict(jsonable({"summary": self.summary(), **fields, "space_size": self.space.size()}))


def _count(number: int) -> str:
    return f"{number:,}" if number < 10**15 else approximate(number, 3)
