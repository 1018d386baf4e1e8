"""Theorem 4.1 of Suzuki (2010) and each step of its proof, checked exactly on one GA.

U is the set of uniform populations, U* the optimal ones among them, and S* the stable populations: those of least
virtual energy W. The theorem says that lambda > M*Delta/(M - 1) puts S* inside U*. Its proof reduces the chain to U
(Lemma 3.2), gives a formula for the cheapest path costs V-bar there ((4.2) and (4.3)), infers that phi = -M log f is a
potential (3.2), and from that W - W_min = phi - min phi (Lemma 3.1). Each step implies the next, but a later one may
be true although an earlier one is false.
"""

from __future__ import annotations

import math
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import permutations
from typing import Any, Literal, cast

from markov.ga import GeneticAlgorithm
from potentials.certificates.writing import describe, instance, spelled, write_certificate
from potentials.parametric.regions import ZERO, shown
from potentials.theorems.bounds import claimed_cost, phi_rise, spread, suzuki_bound
from potentials.theorems.evidence import Conclusion, Hypothesis, Lemma, PathClaim, StateClaim
from potentials.theorems.scope import THEOREM, require_ga
from potentials.theorems.statements import STATEMENTS, read_claim
from trees.common.errors import InputError
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.states import State
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import Text, joined, say
from trees.common.wording.text import listing
from trees.common.wording.values import Number, Value
from trees.energies import RELATIVE, Energies, accuracy_note, virtual_energies
from trees.logsum import Exact
from trees.numbers.parameters import read_parameter

_PARTS = {
    "hypothesis": "hypothesis",
    "reduction": "Lemma 3.2",
    "formula": "proof, step 1",
    "potential": "proof, step 2",
    "energy_identity": "proof, step 3",
    "conclusion": "conclusion",
}
_HYPOTHESIS = say("$lambda > M*Delta/(M - 1)$")
_STEPS = ("reduction", "formula", "potential", "energy_identity")
_GLOSSARY = say(
    "$U$ is the set of uniform populations, and $V-bar(i -> j)$ the cost of a cheapest path between two of them. "
    "As $beta$ grows, only the stable populations, those of least energy $W$, keep any probability."
)


class SuzukiVerdict(Result):
    """Each claim is true or false in an `if`, carries its evidence, and is worked out when it is first asked for.

    The verdict itself is true unless it is `contradicted`.

    Args:
        ga: The genetic algorithm.
        lam: The rate in mu = epsilon*exp(-lam*beta).
        claim: What `contradicted` is about, as in `check_suzuki`.

    >>> verdict = check_suzuki(GeneticAlgorithm(log_fitness={"0": 0, "1": 1}, population=2), 3)
    >>> verdict.outcome, verdict.hypothesis.bound, verdict.stable
    ('true', Fraction(2, 1), frozenset({('1', '1')}))
    """

    def __init__(self, ga: GeneticAlgorithm, lam: Number, claim: str = "theorem") -> None:
        self._ga, self._claim, self._asked = ga, claim, read_claim(claim)
        rate = read_parameter(lam, "lam", "cost", above=0)
        self._lam, self._exact = rate.value, rate.exact and ga.exact
        self._family = ga.family(lam)
        self._pairs = list(permutations(range(len(ga.genotypes)), 2))

    @property
    def ga(self) -> GeneticAlgorithm:
        """The GA that was checked."""
        return self._ga

    @property
    def lam(self) -> Value:
        """The rate in mu = epsilon*exp(-lam*beta)."""
        return shown(self._lam, self._exact)

    @property
    def energies(self) -> Energies:
        """W of every population."""
        return self._family.energies()

    @property
    def stable(self) -> frozenset[State]:
        """S*."""
        return self._energies.stable

    @property
    def optimal(self) -> frozenset[State]:
        """U*."""
        return frozenset(map(self._ga.uniform, self._ga.optima))

    @property
    def contradicted(self) -> bool:
        """Whether the claim asked about is false here. By default: the hypothesis holds and the conclusion fails."""
        return bool(self.hypothesis or not self._asked.conditional) and not getattr(self, self._asked.part)

    def __bool__(self) -> bool:
        return not self.contradicted

    @property
    def scope(self) -> Claim:
        """Whether the theorem covers this GA: proportional selection, no elitism, and one of the paper's orders."""
        return THEOREM.covers(self._ga)

    @property
    def outcome(self) -> Literal["outside", "hypothesis not met", "false", "true"]:
        """What becomes of Theorem 4.1 here, whichever claim was asked about."""
        if not self.scope:
            return "outside"
        if not self.hypothesis:
            return "hypothesis not met"
        return "true" if self.conclusion else "false"

    @property
    def failed_steps(self) -> tuple[str, ...]:
        """The steps of the proof that are false here, whether or not lambda is above the bound; none out of scope."""
        return tuple(name for name, claim in self._claims.items() if name in _STEPS and not claim)

    @property
    def hypothesis(self) -> Hypothesis:
        """The GA is in the theorem's scope, and lambda > M*Delta/(M - 1)."""
        if not self.scope:
            return Hypothesis(self.scope.statement, False, self.scope.reason, self.lam)
        Delta = spread(self._ga.log_costs)
        bound = suzuki_bound(self._ga.population, Delta)
        holds = self._exceeds(self._lam, bound)
        side = "above" if holds else "not above"
        reason = say("$lambda = {}$ is {} ${} = M*Delta/(M - 1)$.", self.lam, side, self._shown(bound))
        return Hypothesis(_HYPOTHESIS, holds, reason, self.lam, self._shown(bound), self._shown(Delta))

    @property
    def reduction(self) -> Lemma:
        """Lemma 3.2: mixed populations enter U for nothing (a), and leaving U has a cost (b)."""
        a, b = self._family.reduction()
        reason = joined([*a.summary(), *b.summary()])
        return Lemma(say("the analysis reduces to $U$"), bool(a and b), reason, a, b)

    @property
    def formula(self) -> PathClaim:
        """V-bar(i -> j) = lambda*rho(i, j) + max(0, phi(j) - phi(i)) for all uniform populations."""
        broken = [(i, j) for i, j in self._pairs if not self._tied(self._costs[i][j], self._claimed(i, j))]
        if not broken:
            return PathClaim(STATEMENTS["formula"], True, say("All {:,} ordered pairs agree.", len(self._pairs)))
        i, j = self._clearest(broken)
        reason = say("{}, where the formula gives {}.", self._cost_text(i, j), self._shown(self._claimed(i, j)))
        return self._broken("formula", reason, broken, i, j)

    @property
    def potential(self) -> PathClaim:
        """V-bar(i -> j) - V-bar(j -> i) = phi(j) - phi(i) for all uniform populations."""
        V, ga = self._costs, self._ga
        # A broken pair is listed once, in the direction that is cheaper than phi allows.
        broken = [(i, j) for i, j in self._pairs if self._exceeds(V[j][i] + phi_rise(ga, i, j), V[i][j])]
        if not broken:
            return PathClaim(
                STATEMENTS["potential"], True, say("(3.2) is true of all {:,} pairs.", len(self._pairs) // 2)
            )
        i, j = self._clearest(broken)
        costs = say("{} and {}", self._cost_text(i, j), self._cost_text(j, i))
        rise = say("$phi({}) - phi({}) = {}$", ga.genotypes[j], ga.genotypes[i], self._shown(phi_rise(ga, i, j)))
        reason = say("{} differ by {}, but {}.", costs, self._shown(V[i][j] - V[j][i]), rise)
        return self._broken("potential", reason, broken, i, j)

    @property
    def energy_identity(self) -> StateClaim:
        """W - W_min = phi - min phi on U."""
        broken = tuple(state for state, gap, phi in self._on_uniform if not self._tied(gap, phi, len(self._on_uniform)))
        reason = f"They differ at {listing(broken, 3)}." if broken else "They agree at every uniform population."
        return StateClaim(STATEMENTS["energy_identity"], not broken, reason, broken)

    @property
    def conclusion(self) -> Conclusion:
        """S* lies in U*."""
        stable, optimal = self.stable, self.optimal
        wrong = tuple(sorted(stable - optimal, key=str))
        if wrong:
            verb = "is" if len(wrong) == 1 else "are"
            reason = f"{listing(wrong, 4)} {verb} stable but not optimal; the best fitness is at "
            reason += f"{listing(self._ga.optima, 4)}."
        else:
            reason = f"The stationary law concentrates on {listing(sorted(stable, key=str), 4)}."
        return Conclusion(STATEMENTS["conclusion"], not wrong, reason, wrong, stable, optimal)

    @property
    def weak_conclusion(self) -> Conclusion:
        """S* meets U*, so that the limit law gives an optimum some probability."""
        stable, optimal = self.stable, self.optimal
        both = sorted(stable & optimal, key=str)
        reason = f"That is so of {listing(both, 4)}." if both else "The probability of every optimum tends to 0."
        wrong = () if both else tuple(sorted(stable, key=str))
        return Conclusion(STATEMENTS["weak_conclusion"], bool(both), reason, wrong, stable, optimal)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the verdict as a certificate, and the checker evochain_check.py beside it.

        A float stands there as the exact number for which it was read, such as 1/10 for 0.1.

        Args:
            path: A .json file, for `evochain check`.
        """
        ga = self._ga
        head = {"ga": describe(ga), **instance(ga, self._lam)}
        exact = self
        if not self._exact:
            table = dict(zip(ga.genotypes, ga.log_costs, strict=True))
            exact = SuzukiVerdict(ga.with_fitness(log_fitness=table), self._lam)
        if exact._answers() != self._answers():
            raise InputError(
                "this verdict rests on a tie that holds only up to the rounding of floats, so it has no certificate: "
                'give the numbers as Fractions or as text such as "log(3)"'
            )
        energies = spelled([gap for _, gap, _ in exact._on_uniform], [*ga.log_costs, self._lam])
        write_certificate(path, "verdict", head | {"verdict": self._answers() | {"energies": energies}})

    def _answers(self) -> dict[str, object]:
        ga = self._ga
        return {
            "above_bound": self._exceeds(self._lam, suzuki_bound(ga.population, spread(ga.log_costs))),
            **{part: bool(getattr(self, part)) for part in STATEMENTS},
            "stable": [genotype for genotype in ga.genotypes if ga.uniform(genotype) in self.stable],
        }

    @cached_property
    def _energies(self) -> Energies:
        return self._family.uniform_energies()

    @cached_property
    def _costs(self) -> list[list[Exact]]:
        costs, genotypes = self._family.path_costs(), self._ga.genotypes
        return [[cast(Exact, costs[i, j]) for j in genotypes] for i in genotypes]

    @cached_property
    def _on_uniform(self) -> list[tuple[State, Exact, Exact]]:
        """Each uniform population with W - W_min and phi - min phi. Rounded energies could not be compared."""
        ga = self._ga
        states = list(map(ga.uniform, ga.genotypes))
        reduced = not self._exact and self._family.reduction()
        W = virtual_energies(self._costs, states=states) if reduced else self._energies
        stable = self.stable
        return [
            (state, ZERO if state in stable else cast(Exact, W.relative_cost(state)), gap * ga.population)
            for state, gap in zip(states, ga.gaps, strict=True)
        ]

    def _tied(self, first: Exact, second: Exact, terms: int = 2) -> bool:
        return self._family.rounding.are_tied(first, second, terms)

    def _exceeds(self, first: Exact, second: Exact) -> bool:
        return bool(first > second) and not self._tied(first, second)

    def _claimed(self, i: int, j: int) -> Exact:
        slope, intercept = claimed_cost(self._ga, i, j)
        return self._lam * slope + intercept

    def _clearest(self, broken: list[tuple[int, int]]) -> tuple[int, int]:
        """The cheapest path from the fittest start: such a shortcut is what can unseat an optimum."""
        return min(broken, key=lambda pair: (self._ga.gaps[pair[0]], self._costs[pair[0]][pair[1]]))

    def _broken(self, claim: str, reason: str, broken: list[tuple[int, int]], i: int, j: int) -> PathClaim:
        names = self._ga.genotypes
        steps = [] if self._costs[i][j] == math.inf else self._family.cheapest_path(names[i], names[j])
        path = tuple(step._replace(cost=self._shown(step.cost)) for step in steps)  # type: ignore[arg-type]
        cost, claimed, back = map(self._shown, (self._costs[i][j], self._claimed(i, j), self._costs[j][i]))
        pairs = tuple((names[a], names[b]) for a, b in broken)
        return PathClaim(STATEMENTS[claim], False, reason, pairs, (names[i], names[j]), cost, claimed, back, path)

    def _shown(self, value: Exact) -> Value:
        return shown(value, self._exact)

    def _cost_text(self, i: int, j: int) -> Text:
        names = self._ga.genotypes
        return say("$V-bar({} -> {}) = {}$", names[i], names[j], self._shown(self._costs[i][j]))

    @cached_property
    def _claims(self) -> dict[str, Claim]:
        """The parts that are shown. The proof has no steps for a GA outside the theorem."""
        return {name: getattr(self, name) for name in _PARTS if self.scope or name not in _STEPS}

    @property
    def headline(self) -> str:
        """`outcome` in a sentence whose subject is the theorem."""
        fate = "holds all the same" if self.conclusion else "fails"
        match self.outcome:
            case "outside":
                return f"Theorem 4.1 does not apply: this GA is outside its scope. The conclusion {fate}."
            case "hypothesis not met":
                return f"Theorem 4.1 does not apply: its hypothesis is not met. The conclusion {fate}."
            case "false":
                return "Theorem 4.1 is false for this GA: the hypothesis holds and the conclusion fails."
        if self.failed_steps:
            return (
                "Theorem 4.1 is true in this case: the hypothesis holds and the conclusion holds. A step of its proof "
                "is false here, however."
            )
        return "Theorem 4.1 is true in this case: the hypothesis holds, and so do the conclusion and the proof's steps."

    @property
    def grounds(self) -> str:
        """The reasons for the answers on the hypothesis and the conclusion."""
        return joined([self.hypothesis.reason, self.conclusion.reason])

    @property
    def claim_finding(self) -> str | None:
        """What becomes of the claim asked about, in a sentence; None if that is the theorem itself."""
        if self._claim == "theorem":
            return None
        fate = "contradicted" if self.contradicted else "not contradicted"
        outside = self._asked.conditional and not self.scope
        part = self.scope if outside else getattr(self, self._asked.part)
        return say("The claim asked about is {}: {}. {}", fate, self._asked.statement, part.reason)

    def summary(self) -> Sequence[str]:
        sentences = [self.claim_finding, self.headline, self.grounds, *self._on_the_proof()]
        return [sentence for sentence in sentences if sentence]

    def _on_the_proof(self) -> Iterator[str]:
        if not self.scope:
            return
        hypothesis, reduction, formula, potential, _, _ = self._claims.values()
        if not reduction:
            yield reduction.reason
        if hypothesis and not potential:
            yield say("The proof needs $phi = -M log f$ to be a potential, and it is not: {}", potential.reason)
        elif not potential:
            yield say("$phi = -M log f$ is not a potential, nor does the paper say so here: {}", potential.reason)
        if hypothesis and not formula:
            yield joined(["The formula (4.2)/(4.3) misses a cheaper path:", formula.reason, self._mechanism()])

    def _mechanism(self) -> str:
        """What crossover does on the formula's shortcut, if it lowers the best fitness there."""
        fitness = dict(zip(self._ga.genotypes, self._ga.log_costs, strict=True)).__getitem__
        for move in self.formula.path:
            lost = max(move.before, key=fitness)
            if move.operator == "crossover" and max(map(fitness, move.after)) < fitness(lost):
                return f"On it, crossover destroys the best individual, {lost}, at no cost."
        return ""

    def tables(self) -> Sequence[Table]:
        claims = [(_PARTS[name], claim.statement, claim.answer) for name, claim in self._claims.items()]
        answers = Table("The claims", ("part", "claim", "answer"), claims, [_GLOSSARY])
        if not self.scope:
            return [answers]
        shortcuts = {claim.pair: claim for claim in (self.formula, self.potential) if not claim}
        accuracy = "Exact." if self._exact else accuracy_note(False)
        stable, shown = self.stable, self._shown
        rows = [
            (state, shown(value), shown(phi), shown(gap), state in stable)
            for (state, gap, phi), value in zip(self._on_uniform, self._ga.log_costs, strict=True)
        ]
        columns = say("$log f$"), say("$phi - min phi$"), RELATIVE
        return [
            answers,
            *(claim.tables()[0] for claim in shortcuts.values()),
            Table(say("The uniform populations, $U$"), ("population", *columns, "stable"), rows, [accuracy]),
        ]

    def to_dict(self) -> dict[str, Any]:
        uniform = [
            {"state": state, "relative_energy": self._shown(gap), "relative_phi": self._shown(phi)}
            for state, gap, phi in (self._on_uniform if self.scope else ())
        ]
        fields = {
            "summary": self.summary(),
            "claim": self._claim,
            "contradicted": self.contradicted,
            "outcome": self.outcome,
            "failed_steps": self.failed_steps,
            "exact": self._exact,
            "lambda": self.lam,
        }
        parts = {**self._claims, "weak_conclusion": self.weak_conclusion}
        return dict(jsonable({**fields, **parts, "stable": self.stable, "uniform": uniform}))


def check_suzuki(ga: GeneticAlgorithm, lam: Number, claim: str = "theorem") -> SuzukiVerdict:
    """Check Theorem 4.1 and its proof for `ga`, with mu = epsilon*exp(-lam*beta).

    A GA with another selection, with elitism or in another order is outside the theorem, and cannot contradict it.

    Args:
        ga: The genetic algorithm.
        lam: The positive rate at which mu falls: a number, or text such as "15*log(2)".
        claim: What `contradicted` is about. Under the theorem's hypothesis: "theorem", "weak-theorem" or "proof".
            Without it: "conclusion", "weak-conclusion", "potential", "formula" or "energy-identity".

    >>> table = {"111": 10, "000": 9, "001": 5}
    >>> ga = GeneticAlgorithm(log_fitness=table, default=0, population=3, crossover="one-point")
    >>> verdict = check_suzuki(ga, 16)
    >>> bool(verdict.hypothesis), bool(verdict.conclusion), verdict.potential.pair, verdict.potential.cost
    (True, False, ('111', '001'), Fraction(42, 1))
    """
    return SuzukiVerdict(require_ga(ga), lam, claim)
