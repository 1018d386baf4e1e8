"""Genetic drift, as the time until a frequency comes to the border of its range."""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from markov.ce.model.definition import Sampling
from markov.ce.model.step import Row
from markov.problems.rationals import as_fraction
from trees.common.containers.arrays import Mask
from trees.common.errors import InputError
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.common.wording.values import Number
from trees.numbers.scalars import as_integer

Locus: TypeAlias = int | str
"""A position, counted from 1; or "any" or "all"."""


@dataclass(frozen=True)
class Border:
    """A position is at the border if all its symbols but one have a probability of at most `level`.

    That is asked of one `position`, counted from 0. If there is none, it is asked of `every` one at once, or of any.
    """

    level: Fraction
    margin: Fraction
    position: int | None
    every: bool = False

    @classmethod
    def read(cls, model: Sampling, locus: Locus, border: Number | None) -> Border:
        """From a user's arguments. The level is the margin, unless a `border` is given."""
        if len(model.start) < model.length:
            raise InputError("with shared pheromone no position has a frequency of its own")
        level, symbols = model.margin if border is None else as_fraction(border, "the border")[0], len(model.alphabet)
        if not model.margin <= level < Fraction(1, symbols):
            limits = f"at least the margin, {model.margin}, and below 1/{symbols}"
            raise InputError(f"the border must be {limits}, not {quote(border)}")
        word = locus.strip().lower() if isinstance(locus, str) else None
        if word in ("any", "all"):
            return cls(level, model.margin, None, word == "all")
        try:
            number = as_integer(locus, "the locus", 1)
        except InputError:
            number = 0
        if not 1 <= number <= model.length:
            raise InputError(f"the locus must be a number from 1 to {model.length}, 'any' or 'all', not {quote(locus)}")
        return cls(level, model.margin, number - 1)

    def holds(self, row: Row) -> bool:
        """Whether one position's row is at the border."""
        return sum(p > self.level for p in row) <= 1

    def reached(self, there: Mask) -> Mask:
        """Whether each density is at the border, given which of its positions are."""
        if self.position is not None:
            return there[:, self.position]
        return np.asarray(there.all(axis=1) if self.every else there.any(axis=1))

    @property
    def title(self) -> str:
        """What the time is called."""
        subject = "every frequency" if self.every else "some frequency"
        if self.position is not None:
            subject = f"the frequency of locus {self.position + 1}"
        if self.level != self.margin:
            return say("Steps until {} is within {} of 0 or 1", subject, self.level)
        return f"Steps until {subject} " + ("is at the margin" if self.margin else "is frozen")
