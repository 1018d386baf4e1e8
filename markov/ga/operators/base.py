"""What an operator is: a sparse stochastic matrix on populations, whose entries can be had in any domain.

An operator has to give only its `entries`, from positive numbers by +, * and / alone. Its pattern is where they are
not zero. Its leading terms a * exp(-beta * cost) are its entries in the domain of leading terms. An operator may
replace either by something faster, and the way here is then the oracle in the tests.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from markov.domains import WIDE, Array, Domain, Leading
from markov.elimination.effort import Budget
from markov.elimination.storage import Sparse
from markov.ga.operators.patterns import Pattern
from markov.ga.populations import Populations
from markov.rare.leading import FLOAT_BITS
from trees.common.balls import precision
from trees.common.containers.arrays import Indices, Objects
from trees.logsum import Exact

_TERM_SECONDS = 7e-5
"""The time of one entry in the domain of leading terms."""


@dataclass(frozen=True, eq=False)
class Setting:
    """The populations that an operator acts on, and what it may know of each genotype's fitness."""

    space: Populations
    levels: Indices
    """The place among the distinct values of f, from 0 for the lowest."""
    gaps: Sequence[Exact]
    """max log f - log f, so that a weight is exp(-beta * gap). They are 0 if the selection needs no beta."""


class Rates(NamedTuple):
    """The numbers that vary from chain to chain, in one domain. `mu` and `keep` = 1 - mu have one entry."""

    mu: Array
    keep: Array
    weights: Array
    """(f / max f)^beta for each genotype."""

    @property
    def domain(self) -> Domain:
        """Which numbers these are."""
        return self.mu.domain

    @staticmethod
    def ones(domain: Domain, space: Populations) -> Rates:
        """A stand-in, for what is the same at all positive rates."""
        return Rates(domain.ones(1), domain.ones(1), domain.ones(space.kinds))


class EntryCost(NamedTuple):
    """flips * lam + selection, where mu falls like exp(-lam * beta)."""

    flips: int
    selection: Exact


FREE = EntryCost(0, Fraction(0))


class EntryCosts(NamedTuple):
    """Entry e costs `terms[labels[e]]`. The first term is `FREE`, and no other is."""

    labels: Indices
    terms: Sequence[EntryCost]


class Operator(ABC):
    """One step of a generation, which needs nothing but the population that it is given."""

    role: str
    """What it is called in an order and on a path: mutation, crossover or selection."""
    uses_mu = False
    """Whether its entries depend on mu. They may depend on mu or on the weights, but not on both."""
    uses_beta = False
    """Whether its entries depend on the weights f^beta."""

    @abstractmethod
    def entries(self, setting: Setting, rates: Rates) -> Sparse:
        """The matrix, in the domain of `rates`.

        Args:
            setting: The populations and their fitness.
            rates: mu, 1 - mu and the weights f^beta.
        """

    @property
    def description(self) -> str:
        """What it is, in a few words."""
        return self.role

    @property
    def exact(self) -> bool:
        """False if a parameter of its own was a float, which makes every result a float."""
        return True

    def repeats(self, length: int) -> int:
        """How often the matrix is applied in a generation.

        Args:
            length: The number of bits in a string.
        """
        return 1

    def bits(self, size: int) -> int:
        """About what each individual adds to the length of an exact entry, beside the rates.

        Args:
            size: The number of individuals.
        """
        return size.bit_length()

    def is_onto(self, setting: Setting) -> bool:
        """True if every population can come out of it. False is always safe, and rules out the fastest solvers.

        Args:
            setting: The populations and their fitness.
        """
        return False

    def pattern(self, setting: Setting) -> Pattern:
        """Where the matrix is not zero.

        Args:
            setting: The populations and their fitness.
        """
        return Pattern.of(self.entries(setting, Rates.ones(WIDE, setting.space)))

    def costs(self, setting: Setting) -> EntryCosts:
        """The cost of each entry, as mu falls and beta grows.

        Args:
            setting: The populations and their fitness.
        """
        _, exponents = self._leading_terms(setting, Rates.ones(WIDE, setting.space))
        label = {Fraction(0): 0}
        labels = np.array([label.setdefault(exponent, len(label)) for exponent in exponents], dtype=np.int32)
        if self.uses_mu:
            return EntryCosts(labels, [EntryCost(int(flips), Fraction(0)) for flips in label])
        return EntryCosts(labels, [EntryCost(0, cost) for cost in label])

    def prefactors(self, setting: Setting, epsilon: Array) -> Sparse:
        """The prefactor of each entry, where mu = epsilon * exp(-lam * beta).

        Args:
            setting: The populations and their fitness.
            epsilon: The prefactor of mu, in the domain that is wanted.
        """
        rates = Rates.ones(epsilon.domain, setting.space)._replace(mu=epsilon)
        prefactors, _ = self._leading_terms(setting, rates)
        return self.pattern(setting).filled(epsilon.domain.of(prefactors))

    def _leading_terms(self, setting: Setting, prefactors: Rates) -> tuple[Array, Objects]:
        """The prefactors and the exponents of the entries at lam = 1, from the prefactors of the rates."""
        Budget(f"finding the leading terms of {self}").require(_TERM_SECONDS * len(self.pattern(setting).indices))
        terms = Leading.over(prefactors.mu)
        with precision(FLOAT_BITS):
            mu, weights = terms.terms(prefactors.mu, [1]), terms.terms(prefactors.weights, setting.gaps)
            return terms.parts(self.entries(setting, Rates(mu, terms.ones(1), weights)).data)

    def __str__(self) -> str:
        return self.description
