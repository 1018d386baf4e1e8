"""What a study of a genetic algorithm answers, and its report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import TYPE_CHECKING

from evochain.analyses.answers import Answer, Parameters
from evochain.analyses.hitting import HittingSettings
from evochain.analyses.options import setting
from evochain.analyses.overview import (
    Gap,
    HasOverview,
    Overview,
    Reach,
    Section,
    drawing,
    family_sections,
    hitting_section,
    section,
    stationary_section,
    time_sections,
)
from evochain.analyses.subjects import (
    HasChain,
    HasClaims,
    HasCriticalPopulation,
    HasFamily,
    HasMutationLimit,
    HasRegions,
    HasThreshold,
    Subject,
    Use,
)
from evochain.analyses.threshold import ThresholdSettings, threshold
from evochain.analyses.verify import verify
from evochain.models.specification import HasSearchSpace
from trees.common.errors import InputError
from trees.common.wording.sentences import joined, say
from trees.common.wording.text import quote
from trees.common.wording.values import Value, is_sympy

if TYPE_CHECKING:
    from markov import Chain, Law, RareChain
    from markov.ga import GeneticAlgorithm
    from trees.common.showing.results import Result

MOST_STATES = 4000
"""For a report's analysis of every lambda, and for its hitting times."""

MOST_SWEPT_STATES = 1000

_THEOREM = say(
    "Suzuki's Theorem 4.1 (2010) says that only optimal populations survive as the selective pressure $beta$ grows, "
    "if mutation dies out fast enough, at the rate $mu = epsilon*exp(-lambda*beta)$."
)
_OUTSIDE = "Theorem 4.1 does not apply: this GA is outside its scope."


@dataclass(frozen=True)
class GAStudy(
    HasClaims,
    HasFamily,
    HasMutationLimit,
    HasChain,
    HasThreshold,
    HasRegions,
    HasCriticalPopulation,
    HasOverview,
    HasSearchSpace,
):
    """A GA and the parameters at which to analyse it, None where the study gives none. `load_study` makes it.

    Args:
        title: The study's title, or "".
        model: The `GeneticAlgorithm`.
        lam: lambda in mu = epsilon*exp(-lambda*beta).
        epsilon: epsilon in that formula.
        beta: The selective pressure.
        mu: A fixed mutation rate, in place of the formula.
        horizon: A number of generations, for `hitting`.
        claim: The name of the claim on which `verify` gives its verdict.
        files: The study file and the tables that it names.
        source: The keys as they were read, from which `changed` starts.

    >>> from evochain import load_study
    >>> study = load_study("examples/counterexample.toml")
    >>> study.lam, study.changed(population=4).model.population
    (Fraction(16, 1), 4)
    """

    noun = "a GA study"
    state_noun = "population"
    targets = ("optimum",)
    multisets = True

    model: GeneticAlgorithm
    lam: Value | None
    epsilon: Value
    beta: Value | None
    mu: Value | None
    horizon: int | None
    claim: str

    def describe(self) -> str:
        return joined(self.model.summary())

    def heading(self) -> str:
        return "Genetic algorithm"

    def uses(self, ability: type[Subject]) -> Use:
        weighted = self.model.selection.uses_beta
        if ability is HasChain and self._has_fixed_rate:
            if weighted:
                return Use(("mu", "beta"), "with a fixed mu")
            return Use(("mu",), f"with a fixed mu and {self.model.selection}")
        if ability is HasMutationLimit and not weighted:
            return Use((), f"as mu falls to 0 under {self.model.selection}")
        when = "as mu falls to 0" if ability is HasMutationLimit else ""
        return Use(super().uses(ability).names, when)

    @property
    def _has_fixed_rate(self) -> bool:
        """An option decides between mu and the formula. Without one, the study's mu wins."""
        return self.given("mu") or (self.mu is not None and not self.given("lam", "epsilon"))

    def chain(self) -> tuple[Chain, Parameters]:
        pressure = self._pressure()
        if self._has_fixed_rate:
            mu = self.need("mu")
            return self.model.chain(mu, pressure.get("beta")), {"mu": mu, **pressure}
        if self.lam is None:
            raise InputError("the mutation rate is missing: give mu or lambda, in the study or as options")
        beta = self.need("beta")
        family, parameters = self.family()
        return family.at(beta), {**parameters, "beta": beta}

    def _pressure(self) -> Parameters:
        """beta, if the selection reads it."""
        return {"beta": self.need("beta")} if self.model.selection.uses_beta else {}

    def random_start(self) -> Law:
        return self.model.random_start()

    def default_horizon(self) -> int | None:
        return self.horizon

    def measures(self, law: Law) -> Answer:
        ga = self.model
        log = ga.scheme.landscape.logarithmic
        fitness = ga.mean_fitness(law, log)
        fields = {
            "optimum_held": law.mass("optimum"),
            "optimal_uniform_mass": law.mass([ga.uniform(genotype) for genotype in ga.optima]),
            # A sum of logarithms with the law's long fractions in front is no use to a reader.
            "mean_log_fitness" if log else "mean_fitness": float(fitness) if is_sympy(fitness) else fitness,
            "diversity": ga.diversity(law),
        }
        held, settled, mean, diversity = fields.values()
        words = say(
            "The population holds an optimum with probability {}, and is uniform and optimal with probability {}. "
            "The mean of {} is {}, and two individuals differ in {} bits on average.",
            held,
            settled,
            say("$log f$") if log else say("$f$"),
            mean,
            diversity,
        )
        return Answer([words], (), fields)

    def family(self) -> tuple[RareChain, Parameters]:
        lam = self.need("lam")
        return self.model.family(lam, self.epsilon), {"lam": lam, "epsilon": self.epsilon}

    def mutation_family(self) -> tuple[RareChain, Parameters]:
        pressure = self._pressure()
        return self.model.mutation_family(pressure.get("beta")), pressure

    def propositions(self) -> Result:
        from potentials import check_propositions

        return check_propositions(self.model, **self._pressure())

    def verify(self) -> Answer:
        from potentials import check_suzuki
        from potentials.theorems.scope import THEOREM
        from potentials.theorems.statements import read_claim

        scope = THEOREM.covers(self.model)
        if self.lam is None and not scope and read_claim(self.claim).conditional:
            words = [_OUTSIDE, scope.reason, say("With {}, its conclusion is checked all the same.", setting("lam"))]
            return Answer(words, (), {"claim": self.claim, "contradicted": False, "outcome": "outside"})
        lam = self.need("lam")
        verdict = check_suzuki(self.model, lam, self.claim)
        return replace(Answer.of(verdict), contradicted=verdict.contradicted).at({"lam": lam})

    def certify(self, path: str) -> None:
        from potentials import check_suzuki

        check_suzuki(self.model, self.need("lam")).save(path)

    def profile(self) -> Result:
        from potentials import lambda_profile

        return lambda_profile(self.model)

    def regions(self, bounds: Mapping[str, tuple[str, str]]) -> tuple[Result, Parameters]:
        from potentials import stability_regions

        logs = {name: f"g_{name}" for name in bounds if name != "lambda"}
        if unknown := logs.keys() - set(self.model.genotypes):
            allowed = f"lambda and its strings of {self.model.length} bits"
            raise InputError(f"a GA's symbols are {allowed}, not {quote(min(unknown))}")
        if "lambda" in bounds and self.given("lam"):
            raise InputError(say("lambda has bounds, so leave out {}", setting("lam")))
        fixed = {} if "lambda" in bounds else {"lam": self.need("lam")}
        named = {logs.get(name, name): ends for name, ends in bounds.items()}
        return stability_regions(self.model, named, log_fitness=logs, lam=fixed.get("lam")), fixed

    def derivation(self) -> Result:
        from potentials import derive_bounds

        return derive_bounds()

    def critical_population(self, up_to: int | None) -> Result:
        from potentials import critical_population

        if self.given("population"):
            raise InputError(
                say("every size is tried, so give {} in place of {}", setting("up_to"), setting("population"))
            )
        return critical_population(self.model, self.need("lam"), up_to)

    def search_space(self) -> dict[str, object]:
        """The GA's shape, with the range of its log-fitness if that is whole, and otherwise with its values.

        A fitness of which only the order counts gives as many levels as it has.
        """
        ga = self.model
        if not ga.scheme.landscape.logarithmic:
            return shape_of(ga) | {"log_fitness": range(max(ga.levels) + 1)}
        values = ga.log_costs
        whole = [int(value) for value in values if isinstance(value, Fraction) and value.denominator == 1]
        choices = range(min(whole), max(whole) + 1) if len(whole) == len(values) else values
        return shape_of(ga) | {"log_fitness": choices}

    def overview(self, settings: HittingSettings) -> Overview:
        """Theorem 4.1 at the study's lambda and at all others, then the limit, then the chain."""
        from potentials.theorems.scope import THEOREM

        ga = self.model
        size, scope = ga.state_count, THEOREM.covers(ga)
        at_beta = self._at_beta(settings, size)  # First, as it finds a misspelt target.
        every_lambda = self._every_lambda(published=bool(scope))
        check, *limits = self._at_lambda(settings)
        verdict = [*_verdict(check), *every_lambda.sentences]
        if not verdict:
            verdict = ["Theorem 4.1 was not checked for this GA."] if scope else [_OUTSIDE, scope.reason]
        table = replace(ga.tables()[0], title="The fitness of each genotype")
        name = "log_fitness" if ga.scheme.landscape.logarithmic else "fitness"
        fitness = Section("fitness", "The fitness", Answer((), [table], {name: {row[0]: row[1] for row in table.rows}}))
        return Overview(joined([self.describe(), _THEOREM]), verdict, [check, every_lambda, *limits, *at_beta, fitness])

    def _every_lambda(self, published: bool) -> Section:
        ga, heading = self.model, say("Every $lambda$")
        if ga.elitism:
            why = say("With elitism the energies are found at one $lambda$ at a time.")
            return Section("threshold", heading, Gap(heading, why))
        size = ga.state_count, MOST_STATES
        drawings = [drawing("energy_profile", say("the energies against $lambda$"), ga, size)]
        if published:
            drawings.insert(0, drawing("regions", "the published regions", ga, size))
        analysis = partial(threshold, self, ThresholdSettings())
        return section("threshold", heading, analysis, *drawings, reach=Reach(*size, "The command 'threshold'"))

    def _at_lambda(self, settings: HittingSettings) -> list[Section]:
        heading = "The theorem and its proof"
        if self.lam is None and not self.given("epsilon", "claim"):
            why = "They need 'lambda': put it in the study, or pass --lambda."
            return [Section("verify", heading, Gap(f"{heading}, the limit law and the energies", why))]
        self.need("lam")
        check = section("verify", heading, partial(verify, self, settings))
        timed = time_sections(self, settings, MOST_SWEPT_STATES)
        return [replace(check, said=2), *family_sections(self, MOST_SWEPT_STATES), *timed]

    def _at_beta(self, settings: HittingSettings, size: int) -> list[Section]:
        by_formula = self.lam is not None and not self._has_fixed_rate
        lacks_beta = self.beta is None and (self.model.selection.uses_beta or by_formula)
        if lacks_beta or (self.mu is None and self.lam is None):
            needed = "'beta'" if lacks_beta else "'mu' or 'lambda'"
            refusal = InputError(
                f"the stationary law and the hitting times need {needed}, in the study or as an option"
            )
            if self.given("beta", "mu") or (settings.aimed if self.lam is None else settings.needs_chain):
                raise refusal
            heading = say("The chain at one $beta$")
            return [Section("stationary", heading, Gap.of(heading, refusal))]
        reaching = hitting_section(self, settings, Reach(size, MOST_STATES, "The command 'hitting'"))
        return [stationary_section(self, settings), reaching]


def shape_of(ga: GeneticAlgorithm) -> dict[str, object]:
    """The keys beside the fitness. A default selection or elitism goes unsaid; an operator with no name is refused."""
    shape: dict[str, object] = {"length": ga.length, "population": ga.population, **ga.settings()}
    if shape["selection"] == "proportional":
        del shape["selection"]
    if not ga.elitism:
        del shape["elitism"]
    return shape


def _verdict(check: Section) -> list[str]:
    """The first two sentences of `verify`. The theorem may be true at this lambda and false at another."""
    from potentials import SuzukiVerdict

    found = None if isinstance(check.found, Gap) else check.found.result
    if not isinstance(found, SuzukiVerdict):
        return []
    headline = say("At $lambda = {}$, {}", found.lam, found.headline)
    return [headline, found.grounds] if found.claim_finding is None else [found.claim_finding, headline]
