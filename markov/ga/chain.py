"""The Markov chain of a GA at given mu and beta. Its matrix is built only when a question needs it."""

from __future__ import annotations

import html
import math
from contextlib import suppress
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np
from flint import fmpz

from markov.chain import Chain
from markov.combinatorics import multiset_count
from markov.domains import RATIONALS, Array, Wide, narrowed
from markov.elimination import product, solve, stationary_vector
from markov.elimination.effort import most_seconds
from markov.elimination.integers import dense_seconds
from markov.ga.excursions import most_generations, stationary_by_excursions, worthwhile_generations
from markov.ga.generation import Generation
from markov.ga.laws import on_states, random_start
from markov.ga.operators import Rates
from markov.ga.rates import RateFormulas
from markov.ga.scheme import Scheme
from markov.inputs.selection import Labels
from markov.results.law import Law
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.machine.limits import memory_budget, require_memory
from trees.common.machine.progress import track
from trees.common.showing.tables import paragraph
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.values import Value

MOST_EXACT_STATES = 1000
MOST_EXACT_BITS = 10**7
"""The length of one exact entry."""

_MOST_MATRIX_BITS = 4 * 10**9
_MOST_SYMBOLIC_STATES = 20
_MOST_SYMBOLIC_DEGREE = 100
_MOST_PRINTED_STATES = 200


class GeneticChain(Chain):
    """What `GeneticAlgorithm.chain` returns.

    The label "U" names the uniform populations, and "optimum" those that hold an optimum. The ordered chain is read
    off the chain on multisets: Q[x, y] = Q[{x}, {y}] / (the number of orderings of y).
    """

    def __init__(self, scheme: Scheme, formulas: RateFormulas, ordered: bool, exact: bool | None) -> None:
        self._scheme, self._formulas, self._ordered = scheme, formulas, ordered
        self._space = scheme.space
        self._exact = _choose_exact(formulas, exact)
        self.states = self._space.ordered_states if ordered else self._space.states
        if not self._exact:  # Exact numbers wait, as they may be too long to write down.
            self._rates = formulas.rates(exact=False)

    @property
    def exact(self) -> bool:
        return self._exact

    def to_float(self) -> Chain:
        return GeneticChain(self._scheme, self._formulas, self._ordered, exact=False)

    @cached_property
    def labels(self) -> Labels:  # type: ignore[override]
        return self._scheme.labels(self._ordered)

    @cached_property
    def _rates(self) -> Rates:
        return self._formulas.rates(exact=True)

    @cached_property
    def _generation(self) -> Generation:
        return Generation(self._scheme.entries(self._rates))

    @cached_property
    def _on_multisets(self) -> Array:
        if self._exact:
            self._require_exact_matrix()
        else:
            self._require_room(in_float_range=True)  # Before the stages are built.
            self._require_room(self._generation.in_float_range)
        return self._generation.matrix()

    @cached_property
    def stored(self) -> Array:  # type: ignore[override]
        if not self._ordered:
            return self._on_multisets
        size = len(self.states)
        what, advice = f"the ordered matrix on {size:,} states", f"Use ordered=False. {self._without_matrix}"
        require_memory(_matrix_bytes(size, in_float_range=True), what, advice)
        multiset = self._space.multiset_of
        shared = narrowed(self._on_multisets / self._space.orderings)
        require_memory(_matrix_bytes(size, not isinstance(shared, Wide)), what, advice)
        return shared[np.ix_(multiset, multiset)]

    def stationary(self, method: str = "gth") -> Law:
        if method != "gth" or not self._scheme.is_positive:
            return super().stationary(method)
        law = self._exact_law() if self._exact else self._float_law()
        return Law(self.states, on_states(self._space, law, self._ordered), labels=self.labels)

    def stationary_laws(self) -> tuple[Law, ...]:
        return (self.stationary(),) if self._scheme.is_positive else super().stationary_laws()

    def _float_law(self) -> Array:
        if "_on_multisets" in vars(self):
            return stationary_vector(self._on_multisets)
        space, generation = self._space, self._generation
        fits = _matrix_bytes(len(space), generation.in_float_range) <= memory_budget()
        steps = worthwhile_generations(generation, space) if fits else most_generations(space.size)
        law = stationary_by_excursions(generation, space.uniform, steps) if steps else None
        if law is None and not fits:
            raise AccuracyError(
                f"the excursions between uniform populations have not converged after {steps:,} generations, "
                f"and {len(space):,} states are too many for the dense solve"
            )
        return stationary_vector(self._on_multisets) if law is None else law

    def _exact_law(self) -> Array:
        """Watched just before the weights act, the chain has one denominator to a row, and shorter entries than Q."""
        n, bits = len(self._space), self._formulas.row_bits(self._scheme)
        practical = bits <= MOST_EXACT_BITS and dense_seconds(n, bits) <= most_seconds()
        self._require_exact("stationary law", n * bits, practical)
        stages = self._generation.stages
        cut = next((k for k, stage in enumerate(self._scheme.stages) if stage.uses_beta), len(stages))
        law = stationary_vector(Generation([*stages[cut:], *stages[:cut]]).matrix())
        common = fmpz(1)
        if law.domain is RATIONALS:  # On whole numbers the sums need no long gcd.
            common = reduce(fmpz.lcm, (p.q for p in RATIONALS.operand(law)))
        law = law * common
        for stage in track(stages[cut:], "Finishing the generation"):
            law = product(law, stage)
        return law / common

    @property
    def _without_matrix(self) -> str:
        if self._scheme.is_positive:
            return "stationary() and a family's energies() do without the matrix."
        return "A family's energies() do without the matrix."

    def _require_room(self, in_float_range: bool) -> None:
        n = len(self._space)
        what = f"working with the matrix on {n:,} states"
        require_memory(_matrix_bytes(n, in_float_range), what, self._without_matrix)

    def _require_exact_matrix(self) -> None:
        """Refuse to multiply out Q, whose entries hold the denominators of many rows of selection."""
        formulas, size = self._formulas, self._space.size
        sum_bits = formulas.weight_bits + size.bit_length()
        sums = multiset_count(len({weight.cost for weight in formulas.weights}), size)
        bits = formulas.row_bits(self._scheme) + size * min(sums * sum_bits, 2 << min(sum_bits, 64))
        self._require_exact("matrix", bits, len(self._space) ** 2 * bits <= _MOST_MATRIX_BITS)

    def _require_exact(self, what: str, bits: int, practical: bool) -> None:
        """Refuse an exact result with entries of so many bits, before its numbers are written down."""
        n, formulas = len(self._space), self._formulas
        if formulas.symbolic and n > _MOST_SYMBOLIC_STATES:
            raise TooLargeError(
                f"a symbolic mu is limited to {_MOST_SYMBOLIC_STATES} states, and this GA has {n:,}: give mu a value"
            )
        if formulas.symbolic and formulas.degree > _MOST_SYMBOLIC_DEGREE:
            raise TooLargeError("with a symbolic mu, these irrational values of f^beta make the formulas too long")
        if not practical or n > MOST_EXACT_STATES or bits > MOST_EXACT_BITS:
            digits = f"some {bits * 3 // 10:,}" if bits < 10**18 else "over 1e+17"
            refusal = f"the exact {what} is impractical: it has {n:,} states and entries of {digits} digits."
            way_out = Remedy("exact=False", "floats")
            raise TooLargeError(say("{} Use floats, which are accurate in every entry: {}.", refusal, way_out))

    def time_to_optimum(self) -> Value:
        """The mean number of generations until the population holds an optimum, from uniformly random bits.

        >>> from markov.ga import GeneticAlgorithm
        >>> GeneticAlgorithm(fitness={"0": 1, "1": 2}, population=2).chain(mu="1/10", beta=1).time_to_optimum()
        Fraction(25, 17)
        """
        space, inner = self._space, np.flatnonzero(~self._scheme.holds_optimum)
        if not len(inner):
            return Fraction(0) if self._exact else 0.0
        Q = self._on_multisets
        if not self._scheme.is_positive:
            optimal = {space.states[x] for x in np.flatnonzero(self._scheme.holds_optimum)}
            if math.inf in Chain.from_stored(Q, space.states).hitting_times(optimal).values():
                return math.inf
        times = solve(Q, inner, self._rates.domain.ones(len(inner)))
        return (random_start(space, self._rates.domain)[inner] * times).sum().item()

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


def _matrix_bytes(states: int, in_float_range: bool) -> int:
    """The room for a matrix of floats and a solver's copies of it."""
    return 3 * (8 if in_float_range else 16) * states**2


def _choose_exact(formulas: RateFormulas, wish: bool | None) -> bool:
    if formulas.symbolic:
        if wish is False:
            raise InputError("a chain with a symbolic mu has no floats: give mu a value")
        if formulas.floats:
            raise InputError(
                'a symbolic mu goes with exact numbers only: give no floats, but Fractions or text ("0.5")'
            )
        return True
    if wish and not formulas.rational:
        cause = "an input is a float" if formulas.floats else "mu or a ratio of f^beta is irrational"
        way_out = Remedy("exact=True", "exact")
        raise InputError(say("this chain cannot be exact, as {}: leave out {}", cause, way_out))
    return formulas.rational if wish is None else bool(wish)
