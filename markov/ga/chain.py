"""The Markov chain of a GA at given mu and beta. Its matrix is built only when a question needs it."""

from __future__ import annotations

import html
from collections.abc import Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import numpy as np
from flint import fmpz

from markov.chain import Chain
from markov.domains import Array, Wide, narrowed
from markov.elimination import product, solve, stationary_vector
from markov.ga import effort, operators
from markov.ga.excursions import stationary_by_excursions
from markov.ga.generation import Generation
from markov.ga.populations import Populations
from markov.ga.rates import Rates, whole
from markov.ga.scheme import Scheme
from markov.results.law import Law
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.frozen import Frozen
from trees.common.limits import require_memory
from trees.common.progress import track
from trees.common.states import State
from trees.common.tables import paragraph

_MOST_PRINTED_STATES = 200


class GeneticChain(Chain):
    """What `GeneticAlgorithm.chain` returns. The label "U" names the uniform populations, and "optimum" those that
    hold an optimum.

    The ordered chain is read off the chain on multisets: Q[x, y] = Q[{x}, {y}] / (the number of orderings of y).
    """

    def __init__(self, scheme: Scheme, rates: Rates, ordered: bool, exact: bool | None) -> None:
        self._scheme, self._rates, self._ordered = scheme, rates, ordered
        self._space = scheme.space
        self._exact = _choose_exact(rates, exact)
        self.states = self._space.ordered_states if ordered else self._space.states
        if not self._exact:  # Exact numbers wait, as they may be too long to write down.
            self._numbers = rates.numbers(exact=False)

    @property
    def exact(self) -> bool:
        return self._exact

    def to_float(self) -> Chain:
        return GeneticChain(self._scheme, self._rates, self._ordered, exact=False)

    @cached_property
    def labels(self) -> Mapping[str, frozenset[State]]:  # type: ignore[override]
        masks = {"U": self._space.is_uniform, "optimum": self._holds_optimum}
        chosen = {name: mask[self._space.multiset_of] if self._ordered else mask for name, mask in masks.items()}
        return Frozen((name, self._names(np.flatnonzero(mask))) for name, mask in chosen.items())

    @cached_property
    def _holds_optimum(self) -> Any:
        return np.array([weight.cost == 0 for weight in self._rates.weights])[self._space.members].any(axis=1)

    @cached_property
    def _numbers(self) -> Array:
        return self._rates.numbers(exact=True)

    @cached_property
    def _generation(self) -> Generation:
        mu, keep, weights = self._numbers[:1], self._numbers[1:2], self._numbers[2:]
        mutation, selection = operators.mutation(self._space, mu, keep), operators.selection(self._space, weights)
        return Generation(self._scheme.operators(mutation, selection))

    @cached_property
    def _on_multisets(self) -> Array:
        if self._exact:
            effort.require_exact_matrix(self._scheme, self._rates)
        else:
            effort.require_float_matrix(len(self._space), in_float_range=True)  # Before the stages are built.
            effort.require_float_matrix(len(self._space), self._generation.in_float_range)
        return self._generation.matrix()

    @cached_property
    def stored(self) -> Array:  # type: ignore[override]
        if not self._ordered:
            return self._on_multisets
        size = len(self.states)
        what, advice = f"the ordered matrix on {size:,} states", f"Use ordered=False. {effort.NO_MATRIX}"
        require_memory(effort.matrix_bytes(size, in_float_range=True), what, advice)
        multiset = self._space.multiset_of
        shared = narrowed(self._on_multisets / whole(self._space.orderings, self._numbers))
        require_memory(effort.matrix_bytes(size, not isinstance(shared, Wide)), what, advice)
        return shared[np.ix_(multiset, multiset)]

    def stationary(self, method: str = "gth") -> Law:
        if method != "gth":
            return super().stationary(method)
        law = self._exact_law() if self._exact else self._float_law()
        return Law(self.states, on_states(self._space, law, self._ordered), labels=self.labels)

    def stationary_laws(self) -> tuple[Law, ...]:
        return (self.stationary(),)

    def _float_law(self) -> Array:
        steps = 0 if "_on_multisets" in vars(self) else effort.excursion_budget(self._space, self._generation)
        law = stationary_by_excursions(self._generation, self._space.uniform, steps) if steps else None
        if law is None and steps and not effort.dense_solve_fits(self._generation):
            raise AccuracyError(
                f"the excursions between uniform populations have not converged after {steps:,} generations, "
                f"and {len(self._space):,} states are too many for the dense solve"
            )
        return stationary_vector(self._on_multisets) if law is None else law

    def _exact_law(self) -> Array:
        """Watched just before selection, the chain has one denominator to a row, and far shorter entries than Q."""
        effort.require_exact_solve(self._scheme, self._rates)
        stages, cut = self._generation.stages, self._scheme.stages.index("selection")
        law: Any = stationary_vector(Generation([*stages[cut:], *stages[:cut]]).matrix())
        # On whole numbers the sums need no long gcd.
        common = 1 if law.domain.symbolic else reduce(fmpz.lcm, (p.q for p in law.raw))
        law = law * common
        for stage in track(stages[cut:], "Finishing the generation"):
            law = product(law, stage)
        return law / common  # type: ignore[no-any-return]

    def time_to_optimum(self) -> Any:
        """The mean number of generations until the population holds an optimum, from uniformly random bits.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2).chain(mu="1/10", beta=1).time_to_optimum()
        Fraction(25, 17)
        """
        inner = np.flatnonzero(~self._holds_optimum)
        if not len(inner):
            return Fraction(0) if self._exact else 0.0
        times = solve(self._on_multisets, inner, whole(np.ones_like(inner), self._numbers))
        return (random_start(self._space, self._numbers)[inner] * times).sum().item()

    def __repr__(self) -> str:
        return self.to_text() if self._prints_matrix else paragraph(" ".join(self.summary()))

    def _repr_html_(self) -> str:
        return self.to_html() if self._prints_matrix else f"<p>{html.escape(' '.join(self.summary()))}</p>"

    @property
    def _prints_matrix(self) -> bool:
        """Merely looking at a large chain must not build its matrix."""
        with suppress(TooLargeError):
            return len(self.states) <= _MOST_PRINTED_STATES and self.stored is not None
        return False


def random_start(space: Populations, like: Array) -> Any:
    """The law of the multiset when every bit is drawn uniformly and independently."""
    return whole(space.orderings, like) / whole([space.kinds**space.size], like)


def on_states(space: Populations, law: Array, ordered: bool) -> Array:
    """A law on multisets; with `ordered`, shared evenly among the orderings of each."""
    return (law / whole(space.orderings, law))[space.multiset_of] if ordered else law


def _choose_exact(rates: Rates, wish: bool | None) -> bool:
    if rates.symbolic:
        if wish is False:
            raise InputError("a chain with a symbolic mu has no floats: give mu a value")
        if rates.floats:
            raise InputError(
                'a symbolic mu goes with exact numbers only: give no floats, but Fractions or text ("0.5")'
            )
        return True
    if wish and not rates.rational:
        cause = "an input is a float" if rates.floats else "mu or a ratio of f^beta is irrational"
        raise InputError(f"this chain cannot be exact, as {cause}: leave out exact=True")
    return rates.rational if wish is None else bool(wish)
