"""What a question is asked of, and what it may be able to do.

A subject is a study or a matrix from a file. Its class derives from each ability that it has, and the analyses ask
for these alone, never for the model.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from evochain.analyses.answers import Answer, Parameters
from evochain.analyses.options import Option
from trees.common.errors import InputError

if TYPE_CHECKING:
    from markov import Law, RareChain, RareRates
    from markov.continuous import AnyChain
    from markov.results.times import HittingTime
    from trees import Energies
    from trees.common.showing.results import Result
    from trees.common.showing.states import State
    from trees.common.wording.values import Number, Value


class MissingParameter(InputError):
    """A question needs a parameter that neither the study nor an option gives."""


class Clock(NamedTuple):
    """The time after k steps is first + each * k, in `unit`."""

    unit: str
    first: int = 0
    each: int = 1

    def steps_within(self, time: int) -> int:
        """The steps that are over by then."""
        if time < self.first:
            raise InputError(f"the start takes {self.first} {self.unit}, so the horizon cannot be {time}")
        return (time - self.first) // self.each


class Use(NamedTuple):
    """The options that bear on an answer, and the circumstance that rules out the others, if there is one."""

    names: Collection[str]
    when: str = ""


@dataclass(frozen=True)
class Subject(ABC):
    """A model with its parameters. `files` are those that it was read from."""

    noun: ClassVar[str] = "this study"
    """What a message calls it."""

    hint: ClassVar[str] = ""
    """What to add when it is asked a question that it cannot answer."""

    title: str
    files: tuple[Path, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def describe(self) -> str:
        """The model in a few sentences."""

    @abstractmethod
    def options(self) -> Mapping[str, Option]:
        """The keys that the caller may set."""

    def heading(self) -> str:
        """The kind of model, at the top of a report."""
        return "Study"

    def uses(self, ability: type[Subject]) -> Use:
        """The options, beside those that define the model, that bear on the answers of `ability`.

        Args:
            ability: One of the subject's base classes, such as `HasChain`.
        """
        return Use([name for name, option in self.options().items() if ability in option.used_by])


class HasChain(Subject):
    """It gives one Markov chain, which answers `stationary` and `hitting`."""

    state_noun: ClassVar[str] = "state"

    targets: ClassVar[tuple[str, ...]] = ()
    """The labels that are the targets unless others are named."""

    multisets: ClassVar[bool] = False
    """Whether a state is a sorted tuple of strings, which users may write in any order."""

    @abstractmethod
    def chain(self) -> tuple[AnyChain, Parameters]:
        """The chain, and the parameters that chose it."""

    def exact_chain(self) -> tuple[AnyChain, Parameters]:
        """The same for a caller who waits for exact values, if `chain` may choose floats to save time."""
        return self.chain()

    def random_start(self) -> Mapping[State, Value] | None:
        """The law from which the algorithm starts, if it has one."""
        return None

    def default_horizon(self) -> int | None:
        """The steps within which a hit counts, if the study gives them."""
        return None

    def measures(self, law: Law) -> Answer:
        """What the stationary law says in the model's own terms.

        Args:
            law: The stationary law of the chain.
        """
        return Answer()


class HasCosts(Subject):
    """Its moves have costs, which answer `energies`."""

    @abstractmethod
    def energies(self) -> tuple[Energies, Parameters]:
        """The virtual energies, and the parameters that chose the costs."""

    def cost_remarks(self) -> Sequence[str]:
        """What a reader must know of where the costs come from."""
        return ()


class HasFamily(HasCosts):
    """It gives a family of chains with rare transitions, which answers `limit` and has costs."""

    @abstractmethod
    def family(self) -> tuple[RareChain | RareRates, Parameters]:
        """The family in beta, and the parameters that chose it."""

    def energies(self) -> tuple[Energies, Parameters]:
        family, parameters = self.family()
        return family.energies(), parameters


class HasMutationLimit(Subject):
    """It gives a family in its mutation rate, which answers `limit --mutation`."""

    @abstractmethod
    def mutation_family(self) -> tuple[RareChain, Parameters]:
        """The family in mu, and the parameters that chose it."""

    @abstractmethod
    def propositions(self) -> Result:
        """What has been claimed of that limit, beside the truth."""


class HasClaims(Subject):
    """A paper makes claims about it, which answer `verify`."""

    @abstractmethod
    def verify(self) -> Answer:
        """The verdict, which says whether a claim is `contradicted`."""

    def certify(self, path: str) -> None:
        """Write the verdict as a certificate for `evochain check`.

        Args:
            path: A .json file.
        """
        raise InputError(f"the verdict on {self.noun} has no certificate")


class HasThreshold(Subject):
    """A claim holds from some value of a parameter on, which answers `threshold`."""

    @abstractmethod
    def profile(self) -> Result:
        """The truth of the claim at every value."""

    @abstractmethod
    def derivation(self) -> Result:
        """The published bounds, derived in symbols."""


class HasRegions(Subject):
    """Its costs may hold symbols, which answers `regions`."""

    @abstractmethod
    def regions(self, bounds: Mapping[str, tuple[str, str]]) -> tuple[Result, Parameters]:
        """Where each state is stable, and the parameters that stayed fixed.

        Args:
            bounds: The two ends of each symbol, as they were typed.
        """


class HasCriticalPopulation(Subject):
    """Its population may have any size, which answers `critical-population`."""

    @abstractmethod
    def critical_population(self, up_to: int | None) -> Result:
        """At which sizes only optima are stable.

        Args:
            up_to: The largest size to check; None for as many as are quick.
        """


class HasRuntime(Subject):
    """It answers `hitting` by methods of its own, for the optimum."""

    @abstractmethod
    def runtime(self, floats: bool) -> Answer:
        """Whether and when an optimum is found.

        Args:
            floats: Whether to compute in floats where an exact value could be had.
        """


class HasTimedChain(HasChain):
    """Its chain is an algorithm's, whose time it counts in a unit of its own. That answers `hitting`."""

    @property
    @abstractmethod
    def may_be_exact(self) -> bool:
        """Whether the entries of the chain are rational."""

    @abstractmethod
    def clock(self) -> Clock:
        """How steps become time."""

    @abstractmethod
    def runtime(self, exact: bool | None, levels: Sequence[Number], horizon: int | None) -> Answer:
        """Whether and when an optimum is found from the random start.

        Args:
            exact: True waits for exact values, False takes floats, and None takes exact values if they are quick.
            levels: Those of the quantiles, if they are asked for.
            horizon: A time within which the probability is wanted too.
        """

    @abstractmethod
    def beside_runtime(self, exact: bool | None) -> Answer:
        """What else the study's keys ask of `hitting`.

        Args:
            exact: As for `runtime`.
        """


class HasLongRun(Subject):
    """It answers `stationary` by methods of its own."""

    @abstractmethod
    def long_run(self, floats: bool) -> Answer:
        """Where the model ends, or spends its time.

        Args:
            floats: Whether to compute in floats where an exact value could be had.
        """


class HasFrequencies(Subject):
    """It draws its solutions from frequencies, whose drift answers `fixation`."""

    @abstractmethod
    def fixation_time(self, locus: int | str, border: Number | None, floats: bool) -> HittingTime | None:
        """The time until a frequency is at the border, or None if it is to be simulated.

        Args:
            locus: A position, counted from 1; or "any" or "all".
            border: A distance from 0 and 1 that counts instead of the margin.
            floats: Whether to compute in floats where an exact value could be had.
        """

    @abstractmethod
    def simulate_fixation(self, locus: int | str, border: Number | None, steps: int) -> Result:
        """Its estimates.

        Args:
            locus: As for `fixation_time`.
            border: Likewise.
            steps: The last step of a run.
        """
