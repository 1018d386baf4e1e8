"""The Markov chain of a GA at given mu and beta. Its matrix is built only when a question needs it."""

from __future__ import annotations

import html
import math
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, reduce

import numpy as np
from flint import arb, fmpz

from markov.chain import Chain
from markov.domains import RATIONALS, Array, Wide, into_field, narrowed
from markov.domains.balls import ball, refine
from markov.domains.wide import LARGEST_LOG
from markov.elimination import product, solve, stationary_vector
from markov.elimination.effort import most_seconds
from markov.elimination.integers import dense_seconds
from markov.ga.excursions import most_generations, stationary_by_excursions, worthwhile_generations
from markov.ga.generation import Generation
from markov.ga.laws import on_states, random_start
from markov.ga.operators import Rates
from markov.ga.populations import multiset_count
from markov.ga.scheme import Scheme
from markov.inputs.selection import Labels
from markov.rare.decay import Decay
from markov.results.law import Law
from trees.common.errors import AccuracyError, InputError, TooLargeError
from trees.common.machine.limits import memory_budget, require_memory
from trees.common.machine.progress import track
from trees.common.showing.tables import paragraph
from trees.common.wording.sentences import Remedy, say
from trees.common.wording.text import is_sympy
from trees.common.wording.values import Number, Value
from trees.numbers.parameters import Formula, Parameter, read_parameter
from trees.numbers.scalars import public, to_fmpq

MOST_EXACT_STATES = 1000
MOST_EXACT_BITS = 10**7
"""The length of one exact entry."""

_MOST_MATRIX_BITS = 4 * 10**9
_MOST_SYMBOLIC_STATES = 20
_MOST_SYMBOLIC_DEGREE = 100
_MOST_PRINTED_STATES = 200
_CONSTANT = Decay(Fraction(0), Fraction(0))


def read_pressure(scheme: Scheme, beta: Number | None) -> Parameter[Formula]:
    """The selective pressure, which may be left out if the selection needs none."""
    if beta is None and scheme.uses_beta:
        raise InputError(say("this selection needs a selective pressure: give {}", Remedy("beta", "beta")))
    pressure = read_parameter(0 if beta is None else beta, "beta", "real", least=0)
    return pressure if scheme.uses_beta else Parameter(pressure.value, pressure.given, exact=True)


@dataclass(frozen=True)
class RateFormulas:
    """mu = `scale` * `decay` and the weights (f / max f)^beta, before a domain is chosen for them.

    All are exponentials exp(-cost * beta) or multiples of one. They are rational when every such exponent is a sum of
    whole multiples of logarithms, and are otherwise worked out in ball arithmetic and rounded once. `floats` tells
    whether any input was a float.
    """

    scale: Formula
    decay: Decay
    weights: list[Decay]
    floats: bool

    @staticmethod
    def of(scheme: Scheme, scale: Formula, beta: Formula, exact: bool, decay: Decay = _CONSTANT) -> RateFormulas:
        """Those of a GA. `exact` tells whether the numbers of mu and beta were given exactly."""
        return RateFormulas(scale, decay, [Decay(gap, beta) for gap in scheme.gaps], not (exact and scheme.exact))

    @property
    def symbolic(self) -> bool:
        """Whether mu holds a symbol."""
        return is_sympy(self.scale) and bool(self.scale.free_symbols)

    @property
    def rational(self) -> bool:
        """Whether mu and every weight are rational, and were given exactly."""
        decays = self.decay, *self.weights
        return not self.floats and isinstance(self.scale, Fraction) and all(d.powers is not None for d in decays)

    @property
    def weight_bits(self) -> int:
        """About how long the common denominator of rational weights is."""
        deepest: dict[int, int] = {}
        for weight in self.weights:
            for base, power in weight.powers or ():
                deepest[base] = max(deepest.get(base, 0), -power)
        return sum(power * round(1024 * math.log2(base)) for base, power in deepest.items()) // 1024

    def row_bits(self, scheme: Scheme) -> int:
        """About how long the common denominator of one row of each stage is, for all stages together."""
        mu_bits = self.decay.bits + (self.scale.denominator.bit_length() if isinstance(self.scale, Fraction) else 0)
        own = sum(part.bits(scheme.size) for part in scheme.parts)
        return scheme.size * (scheme.length * mu_bits + self.weight_bits + own)

    @property
    def degree(self) -> Fraction | float:
        """How hard the irrational weights are as formulas: their degree in a common base, if they have one."""
        exponents = [(weight.cost, weight.beta) for weight in self.weights if weight.powers is None]
        products = [a * b for a, b in exponents if isinstance(a, Fraction) and isinstance(b, Fraction)]
        if len(products) < len(exponents):
            return len(set(exponents)) ** 3 * max(1.0, *(float(weight.exponent()) for weight in self.weights))
        return max(products, default=0) * math.lcm(*(value.denominator for value in products))

    def rates(self, exact: bool) -> Rates:
        """In wide floats, or with `exact` in rationals or rational functions."""
        numbers = self._exact() if exact else self._wide()
        return Rates(numbers[:1], numbers[1:2], numbers[2:])

    def _exact(self) -> Array:
        if self.rational and isinstance(self.scale, Fraction):
            mu = to_fmpq(self.scale) * self.decay.rational()
            return RATIONALS.of([mu, 1 - mu, *(weight.rational() for weight in self.weights)])
        formula = public(self.scale) * self.decay.formula()
        return into_field([formula, 1 - formula, *(weight.formula() for weight in self.weights)])

    def _wide(self) -> Wide:
        if any(decay.exponent() > LARGEST_LOG for decay in (self.decay, *self.weights)):
            raise TooLargeError(f"beta is too large: mu and the ratios of f^beta must be above exp(-{LARGEST_LOG:g})")

        def mu() -> arb:
            return ball(self.scale) * self.decay.ball()

        weights = [refine(weight.ball, "f^beta") for weight in self.weights]
        return Wide.from_balls([refine(mu, "mu"), refine(lambda: 1 - mu(), "1 - mu"), *weights])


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
