"""The way in: an EA's arguments, its chain, and what a runtime analysis asks of it."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TypeVar

import numpy as np

from markov.analysis.first_passage import FirstPassage
from markov.chain import Chain
from markov.domains import RATIONALS, WIDE, Domain
from markov.ea import reach, tuning
from markov.ea.landscape import Objective, read_landscape
from markov.ea.lumpings import LUMPINGS, Lumping
from markov.ea.mutation import Mutation, Standard
from markov.ea.results import OptimalRate, Runtime
from markov.ea.scheme import Scheme
from markov.elimination.accuracy import PROMISE, conversion_notes
from markov.elimination.effort import OverBudgetError, most_seconds, time_limit
from markov.elimination.storage import alike, compact
from markov.inputs.arguments import Times, read_time, read_times
from markov.problems import BitProblem, named_problem
from markov.results.law import Law, StateFunction
from markov.results.means import MeanCurve, Means
from trees.common.containers.frozen import Frozen
from trees.common.errors import InputError, TooLargeError
from trees.common.showing.results import Result
from trees.common.showing.states import State, StateMap, States
from trees.common.showing.tables import Table
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import listing, quote
from trees.common.wording.values import Number, Value, is_sympy
from trees.numbers.parameters import read_parameter
from trees.numbers.scalars import as_integer

Found = TypeVar("Found")

MOST_PARENTS = 1000
MOST_OFFSPRING = 10**6
UNITS = ("generations", "evaluations")

_OFFSPRING_ERROR = 1e-15  # A power of lambda multiplies the rounding of its base.
_QUIET_OFFSPRING = round(PROMISE / _OFFSPRING_ERROR)
_PROOF_SECONDS = 0.5


class EA(Result):
    """A (mu+lambda) or (mu,lambda) evolutionary algorithm that maximises a fitness on strings of n bits.

    The parents start as uniformly random strings. Each offspring is a child of uniform crossover between two parents
    drawn with replacement, or else a copy of a random parent; then it mutates. Ties favour offspring, and are otherwise
    random.

    Args:
        problem: A named problem such as `Jump(100, gap=3)`, a `Unitation`, or a table or function of the bit string.
        parents: Their number mu.
        offspring: Their number lambda.
        selection: "plus" keeps the best of parents and offspring, and "comma" the best offspring.
        mutation: `Standard(p)`, `Flip(k)` or `HeavyTailed(b)`. By default each bit flips with probability 1/n.
        crossover_rate: The probability that an offspring comes from crossover.
        length: The number n of bits, for a function of the bit string or a problem's name.
        default: The fitness of the strings that a table leaves out.
        lumping: "ones", "leading-ones", "columns" or "none", which must be valid. By default, the coarsest that is.

    >>> from markov.ea import Flip, OneMax
    >>> rls = EA(OneMax(5), mutation=Flip(1))
    >>> rls.runtime().mean, rls.lumping
    (Fraction(1531, 192), 'ones')
    """

    def __init__(
        self,
        problem: Objective,
        parents: int = 1,
        offspring: int = 1,
        selection: str = "plus",
        mutation: Mutation | None = None,
        crossover_rate: Number = 0,
        *,
        length: int | None = None,
        default: Number | None = None,
        lumping: str | None = None,
    ) -> None:
        if isinstance(problem, str):
            problem = named_problem(problem, **({} if length is None else {"length": length}))
        self.problem, self.landscape = problem, read_landscape(problem, length, default)
        self.length = self.landscape.length
        self.parents = _count(parents, "the number of parents", MOST_PARENTS)
        self.offspring = _count(offspring, "the number of offspring", MOST_OFFSPRING)
        self.selection = _one_of(selection, ("plus", "comma"), "the selection")
        if self.selection == "comma" and self.offspring < self.parents:
            raise InputError(f"comma-selection needs at least as many offspring as parents, {parents}, not {offspring}")
        self.mutation = _checked(Standard() if mutation is None else mutation, self.length)
        self._crossover = read_parameter(crossover_rate, "the crossover rate", least=0, most=1)
        self.crossover_rate = self._crossover.given
        crossing = self._crossover.value if self.parents > 1 else Fraction(0)
        plus = self.selection == "plus"
        scheme = Scheme(self.length, self.parents, self.offspring, plus, crossing, self.mutation.flips())
        self._lumping = _chosen([kind(self.landscape, scheme) for kind in LUMPINGS], lumping)
        self.lumping_given = lumping is not None
        self._chains: dict[Domain, Chain] = {}

    @property
    def lumping(self) -> str:
        """The name of the lumping in use."""
        return self._lumping.name

    @property
    def name(self) -> str:
        """Such as "(1+1) EA", "(2+1) GA" or "RLS"."""
        scheme = self._lumping.scheme
        if (scheme.parents, scheme.offspring, scheme.plus, scheme.flips) == (1, 1, True, 1):
            return "RLS"
        sign, noun = "+" if scheme.plus else ",", "GA" if scheme.crossover_rate else "EA"
        return f"({scheme.parents}{sign}{scheme.offspring}) {noun}"

    def summary(self) -> Sequence[str]:
        named = isinstance(self.problem, BitProblem)
        problem = str(self.problem) if named else say("a fitness on {:,} bits", self.length)
        operators = [self.mutation.describe(self.length)]
        if self._lumping.scheme.crossover_rate:
            operators.append(say("uniform crossover at the rate {}", self.crossover_rate))
        return [
            say("{} on {}, with {}.", self.name, problem, joined(operators, " and ")),
            say("The lumping is '{}': {}.", self.lumping, self._lumping.describe()),
        ]

    def tables(self) -> Sequence[Table]:
        return ()

    # The chain

    @property
    def has_exact_rates(self) -> bool:
        """Whether the transition probabilities are rational, and no float has entered them."""
        crossing = self._crossover.exact or not self._lumping.scheme.crossover_rate
        return crossing and self.mutation.domain(self.length) is RATIONALS

    def _domain(self, exact: bool | None) -> Domain:
        own = self.mutation.domain(self.length)
        if own.symbolic and exact is False:
            raise InputError("floats need a mutation rate that is a number, not a formula")
        if own.symbolic:
            return own
        if exact and not self.has_exact_rates:
            raise InputError(
                'exact values need rational rates, given as fractions or as text such as "1/10", and a whole exponent'
            )
        if exact is None and self.has_exact_rates:
            seconds = reach.seconds(self._lumping, self.mutation, RATIONALS, self.length)
            exact = seconds <= min(reach.PATIENCE, most_seconds())
        return RATIONALS if exact else WIDE

    def chain(self, exact: bool | None = None) -> Chain:
        """The lumped chain of the population, one step a generation. The label "optimum" marks those that hold one.

        Args:
            exact: By default the chain is exact if the rates are and a solve takes a few seconds, and otherwise in
                floats that are accurate in every entry. True waits up to two minutes, and False takes floats.

        >>> EA("onemax", length=2).chain().probability(0, 2)
        Fraction(1, 4)
        """
        domain = self._domain(exact)
        if domain not in self._chains:
            reach.require_fit(self._lumping, self.mutation, domain)
            matrix = compact(self._lumping.matrix(self.mutation.masks(self.length, domain)))
            optimal = np.flatnonzero(self._lumping.best_levels() == len(self.landscape.values) - 1)
            labels = {"optimum": {self.states[position] for position in optimal}}
            self._chains[domain] = Chain.from_stored(matrix, self.states, labels, self._notes(domain))
        return self._chains[domain]

    def _notes(self, domain: Domain) -> Sequence[str]:
        if domain.exact:
            return ()
        notes, error = list(conversion_notes(len(self.states))), self.offspring * _OFFSPRING_ERROR
        if self.offspring > _QUIET_OFFSPRING:
            bound = say(
                "With {:,} offspring, a transition probability may have a relative error of up to about {:.0e}.",
                self.offspring,
                error,
            )
            notes.append(joined(["" if notes else "Floats.", bound]))
        return notes

    @cached_property
    def states(self) -> States:
        """The states of the chain."""
        reach.require_fit(self._lumping, self.mutation, WIDE)
        return self._lumping.states()

    def state_of(self, *population: str) -> State:
        """The state of the chain in which these parents are.

        Args:
            *population: A string of bits for each parent.

        >>> EA("onemax", 2, crossover_rate=1, length=3).state_of("001", "111")
        (0, 2, 0, 1)
        """
        if len(population) != self.parents:
            raise InputError(f"give a string for each of the {self.parents} parents, not {len(population)}")
        for string in population:
            if not isinstance(string, str) or len(string) != self.length or string.strip("01"):
                raise InputError(f"a parent is a string of {self.length} bits, not {quote(string)}")
        reach.require_fit(self._lumping, self.mutation, WIDE)
        return self._lumping.state_of(population)

    def random_start(self) -> Law:
        """The exact law of the state of uniformly random parents.

        >>> EA("onemax", length=2).random_start()[1]
        Fraction(1, 2)
        """
        return Law(self.states, self._lumping.start(), title="The random start")

    def best_fitness(self) -> StateMap[Value]:
        """The fitness of the best parent in each state.

        >>> EA("trap", length=3).best_fitness()[0]
        Fraction(2, 1)
        """
        states, values, levels = self.states, self.landscape.values, self._lumping.best_levels()
        return StateMap(states, lambda position: values[levels[position]], "best fitness")

    # What a runtime analysis reports

    def clock(self, unit: str) -> tuple[int, int]:
        """The time at the start, and that of a generation.

        Args:
            unit: "generations" or "evaluations".
        """
        return (0, 1) if _one_of(unit, UNITS, "the unit") == "generations" else (self.parents, self.offspring)

    def runtime(self, unit: str = "generations", *, exact: bool | None = None) -> Runtime:
        """The time from the random start until the population holds an optimum: its mean, variance, quantiles and law.

        Args:
            unit: "generations", which may be 0, or "evaluations", which are parents + offspring * generations.
            exact: As for `chain`.

        >>> T = EA("onemax", offspring=2, length=1).runtime("evaluations")
        >>> T.mean, T.variance, T.quantile(0.9)
        (Fraction(2, 1), Fraction(1, 1), 3)
        """
        clock, chain = self.clock(unit), self.chain(exact)
        matrix, start = alike(chain.stored, self.random_start().stored)
        passage = FirstPassage(matrix, chain.structure, chain.structure.mask(chain.positions("optimum")), start)
        found = Runtime(passage, chain.notes, clock, unit.strip().lower(), self.lumping, self.summary())
        if exact is None and matrix.domain is RATIONALS:
            try:
                _ = found.conditional_mean
            except OverBudgetError:
                return self.runtime(unit, exact=False)
        return found

    def fixed_budget(self, times: Times, unit: str = "generations", *, exact: bool | None = None) -> MeanCurve:
        """The mean fitness of the best parent at each time. Under plus-selection that is the best fitness so far.

        Args:
            times: A list of times, which may be huge, or a number, for the end of each generation up to then.
            unit: "generations", or "evaluations", of which only whole generations count.
            exact: As for `chain`.

        >>> dict(EA("onemax", length=2).fixed_budget(2, "evaluations"))
        {1: Fraction(1, 1), 2: Fraction(11, 8)}
        """
        first, each = self.clock(unit)
        listed = isinstance(times, Iterable) and not isinstance(times, str)
        wanted = read_times(times) if listed else [read_time(times)]
        if wanted[0] < first:
            raise InputError(f"the first parents take {first} evaluations, so the budget cannot be {wanted[0]}")
        steps = [(time - first) // each for time in wanted]
        if not listed:
            steps = list(read_times(steps[0]))
            wanted = [first + each * step for step in steps]
        fitness, start = self.best_fitness(), self.random_start()
        curve = self._if_quick(lambda chain: chain.mean_curve(fitness, sorted(set(steps)), start), exact)
        headings, title = (unit.strip().lower(), "mean best fitness"), "The mean fitness of the best parent"
        return MeanCurve(States(wanted), [curve[step] for step in steps], headings, title, curve.tables()[0].notes)

    def drift(self, potential: StateFunction | None = None, *, exact: bool | None = None) -> Means:
        """The mean fall of a potential in one generation, from each state.

        Args:
            potential: A function of the state, or a mapping. By default, what the best parent lacks to the optimum.
            exact: As for `chain`.

        >>> EA("onemax", length=2).drift()[1]
        Fraction(1, 4)
        """
        if potential is not None:
            return self.chain(exact).drift(potential)
        # The optimum itself would only add rounding to each difference.
        fall = self.chain(exact).drift({state: -fitness for state, fitness in self.best_fitness().items()})
        title = "Drift: the mean gain of the best fitness in one generation"
        return Means(self.states, list(fall.values()), ("state", "drift"), title, fall.tables()[0].notes)

    def _if_quick(self, analysis: Callable[[Chain], Found], exact: bool | None) -> Found:
        """Unless told, exact values give way to floats where they would be slow."""
        chain = self.chain(exact)
        if exact is None and chain.stored.domain is RATIONALS:
            with suppress(TooLargeError), time_limit(min(reach.PATIENCE, most_seconds())):
                return analysis(chain)
            chain = self.chain(exact=False)
        return analysis(chain)

    def with_mutation(self, mutation: Mutation) -> EA:
        """The same EA with another mutation.

        Args:
            mutation: `Standard(p)`, `Flip(k)` or `HeavyTailed(b)`.

        >>> EA("onemax", length=1).with_mutation(Standard("1/4")).runtime().mean
        Fraction(2, 1)
        """
        other = copy.copy(self)
        other.mutation, other._chains = _checked(mutation, self.length), {}
        other._lumping = replace(self._lumping, scheme=replace(self._lumping.scheme, flips=mutation.flips()))
        return other

    def optimal_rate(self, unit: str = "generations", *, seconds: Number | None = None) -> OptimalRate:
        """The rate p at which `Standard(p)`, in place of this EA's mutation, gives the least mean runtime.

        For short strings that is proven. Otherwise it is the best that a search of (0, 1] finds, and is so labelled.

        Args:
            unit: That of the result's `runtime`.
            seconds: The estimated work beyond which it is refused; by default five minutes.

        >>> best = EA("leadingones", length=4).optimal_rate()
        >>> round(best.rate, 6), best.proven
        (0.334785, True)
        """
        import sympy

        first, each = self.clock(unit)
        if len(self.landscape.values) == 1:
            raise InputError("every string is optimal, so every rate has the runtime 0")
        limit = None if seconds is None else float(read_parameter(seconds, "seconds", above=0).value)
        formula = self.with_mutation(Standard(sympy.Symbol("p")))
        reach.require_fit(formula._lumping, formula.mutation, WIDE, tuning.trials(self.length), limit)

        def mean_at(rate: float) -> Value:
            return self.with_mutation(Standard(rate)).runtime().mean

        scan = tuning.scan(mean_at, self.length)
        quick = reach.seconds(formula._lumping, formula.mutation, formula._domain(None), self.length) <= _PROOF_SECONDS
        mean = formula.runtime().mean if quick else None
        rate = tuning.proven_minimum(mean) if is_sympy(mean) else tuning.searched_minimum(mean_at, scan)
        runtime = self.with_mutation(Standard(rate)).runtime(unit)
        means = Frozen((tried, first + each * generations) for tried, generations in scan.items())
        return OptimalRate(rate, runtime, is_sympy(mean), self.length, means)


def _count(given: int, what: str, most: int) -> int:
    count = as_integer(given, what, 1)
    if count > most:
        raise TooLargeError(f"{what} is {quote(count)}, and the limit is {most:,}")
    return count


def _one_of(given: str, words: Sequence[str], what: str) -> str:
    word = given.strip().lower() if isinstance(given, str) else given
    if word not in words:
        raise InputError(f"{what} must be one of {listing(words)}, not {quote(given)}")
    return word


def _checked(mutation: Mutation, length: int) -> Mutation:
    if not isinstance(mutation, Mutation):
        raise InputError(f"the mutation must be Standard(p), Flip(k) or HeavyTailed(b), not {quote(mutation)}")
    mutation.domain(length)
    return mutation


def _chosen(lumpings: Sequence[Lumping], name: str | None) -> Lumping:
    if name is None:
        return reach.coarsest([lumping for lumping in lumpings if lumping.is_valid()])
    by_name = {lumping.name: lumping for lumping in lumpings}
    lumping = by_name[_one_of(name, list(by_name), "the lumping")]
    if not lumping.is_valid():
        raise InputError(f"the lumping {quote(lumping.name)} would be wrong here: it needs {lumping.needs}")
    return lumping
