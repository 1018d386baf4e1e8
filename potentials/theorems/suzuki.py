"""Theorem 4.1 of Suzuki (2010) and each step of its proof, checked exactly on one GA.

U is the set of uniform populations, U* the optimal ones among them, and S* the stable populations: those of least
virtual energy W. The theorem says that lambda > M*Delta/(M - 1) puts S* inside U*. Its proof reduces the chain to U
(Lemma 3.2), gives a formula for the cheapest path costs V-bar there ((4.2) and (4.3)), infers that phi = -M log f is a
potential (3.2), and from that W - W_min = phi - min phi (Lemma 3.1). Each step implies the next, but a later one may
be true although an earlier one is false.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from typing import Any

from markov.ga import GeneticAlgorithm
from markov.ga.rates import read_lambda
from potentials.parametric.regions import ZERO, shown
from potentials.theorems.bounds import claimed_cost, phi_rise, require_ga, spread, suzuki_bound
from potentials.theorems.evidence import Conclusion, Hypothesis, Lemma, PathClaim, StateClaim
from potentials.theorems.statements import STATEMENTS, read_claim
from trees.common.claims import Claim
from trees.common.results import Result
from trees.common.states import State
from trees.common.tables import Label, Table, jsonable
from trees.common.text import for_reading, listing
from trees.energies import RELATIVE, Energies, accuracy_note, virtual_energies
from trees.logsum import Exact

_PARTS = {
    "hypothesis": "hypothesis",
    "reduction": "Lemma 3.2",
    "formula": "proof, step 1",
    "potential": "proof, step 2",
    "energy_identity": "proof, step 3",
    "conclusion": "conclusion",
}
_HYPOTHESIS = Label("lambda > M*Delta/(M - 1)", r"\lambda > M\Delta/(M - 1)")
_STEPS = ("reduction", "formula", "potential", "energy_identity")
_GLOSSARY = (
    "U is the set of uniform populations, and V-bar(i -> j) the cost of a cheapest path between two of them. "
    "As beta grows, only the stable populations, those of least energy W, keep any probability."
)


class SuzukiVerdict(Result):
    """Each claim is true or false in an `if`, carries its evidence, and is worked out when it is first asked for.

    The verdict itself is true unless it is `contradicted`.
    """

    def __init__(self, ga: GeneticAlgorithm, lam: Any, claim: str = "theorem") -> None:
        self._ga, self._claim, self._asked = ga, claim, read_claim(claim)
        self._lam, exact, _ = read_lambda(lam)
        self._exact = exact and ga.exact
        self._family = ga.family(lam)
        self._pairs = list(permutations(range(len(ga.genotypes)), 2))

    @property
    def ga(self) -> GeneticAlgorithm:
        """The GA that was checked."""
        return self._ga

    @property
    def lam(self) -> Any:
        """The rate in mu = epsilon*exp(-lam*beta)."""
        return shown(self._lam, self._exact)

    @property
    def energies(self) -> Energies:
        """W of every population."""
        return self._energies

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
    def failed_steps(self) -> tuple[str, ...]:
        """The names of the steps of the proof that are false here, whether or not the hypothesis holds."""
        return tuple(name for name in _STEPS if not self._claims[name])

    @property
    def hypothesis(self) -> Hypothesis:
        """lambda > M*Delta/(M - 1)."""
        Delta = spread(self._ga.log_costs)
        bound = suzuki_bound(self._ga.population, Delta)
        holds = self._exceeds(self._lam, bound)
        reason = f"lambda = {self._text(self._lam)} is {'' if holds else 'not '}above {self._text(bound)}."
        return Hypothesis(_HYPOTHESIS, holds, reason, *map(self._shown, (self._lam, bound, Delta)))

    @property
    def reduction(self) -> Lemma:
        """Lemma 3.2: mixed populations enter U for nothing (a), and leaving U has a cost (b)."""
        a, b = self._family.reduction()
        reason = " ".join(f"{part.statement}: {part.answer}. {part.reason}" for part in (a, b))
        return Lemma("the analysis reduces to U", bool(a and b), reason, a, b)

    @property
    def formula(self) -> PathClaim:
        """V-bar(i -> j) = lambda*rho(i, j) + max(0, phi(j) - phi(i)) for all uniform populations."""
        broken = [(i, j) for i, j in self._pairs if not self._tied(self._costs[i][j], self._claimed(i, j))]
        if not broken:
            return PathClaim(STATEMENTS["formula"], True, f"All {len(self._pairs):,} ordered pairs agree.")
        i, j = self._clearest(broken)
        reason = f"{self._cost_text(i, j)}, where the formula gives {self._text(self._claimed(i, j))}."
        return self._broken("formula", reason, broken, i, j)

    @property
    def potential(self) -> PathClaim:
        """V-bar(i -> j) - V-bar(j -> i) = phi(j) - phi(i) for all uniform populations."""
        V, ga = self._costs, self._ga
        # A broken pair is listed once, in the direction that is cheaper than phi allows.
        broken = [(i, j) for i, j in self._pairs if self._exceeds(V[j][i] + phi_rise(ga, i, j), V[i][j])]
        if not broken:
            return PathClaim(STATEMENTS["potential"], True, f"(3.2) is true of all {len(self._pairs) // 2:,} pairs.")
        i, j = self._clearest(broken)
        reason = (
            f"{self._cost_text(i, j)} and {self._cost_text(j, i)} differ by {self._text(V[i][j] - V[j][i])}, but "
            f"phi({ga.genotypes[j]}) - phi({ga.genotypes[i]}) = {self._text(phi_rise(ga, i, j))}."
        )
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
        wrong = tuple(sorted(stable - optimal))
        if wrong:
            verb = "is" if len(wrong) == 1 else "are"
            reason = f"{listing(wrong, 4)} {verb} stable but not optimal; the best fitness is at "
            reason += f"{listing(self._ga.optima, 4)}."
        else:
            reason = f"The stationary law concentrates on {listing(sorted(stable), 4)}."
        return Conclusion(STATEMENTS["conclusion"], not wrong, reason, wrong, stable, optimal)

    @property
    def weak_conclusion(self) -> Conclusion:
        """S* meets U*, so that the limit law gives an optimum some probability."""
        stable, optimal = self.stable, self.optimal
        both = sorted(stable & optimal)
        reason = f"That is so of {listing(both, 4)}." if both else "The probability of every optimum tends to 0."
        wrong = () if both else tuple(sorted(stable))
        return Conclusion(STATEMENTS["weak_conclusion"], bool(both), reason, wrong, stable, optimal)

    @cached_property
    def _energies(self) -> Energies:
        return self._family.energies()

    @cached_property
    def _costs(self) -> list[list[Any]]:
        costs, genotypes = self._family.path_costs(), self._ga.genotypes
        return [[costs[i, j] for j in genotypes] for i in genotypes]

    @cached_property
    def _on_uniform(self) -> list[tuple[State, Any, Exact]]:
        """Each uniform population with W - W_min and phi - min phi. Rounded energies could not be compared."""
        ga = self._ga
        states = list(map(ga.uniform, ga.genotypes))
        W = self._energies if self._exact else virtual_energies(self._costs, states=states)
        stable = self.stable
        return [
            (state, ZERO if state in stable else W.relative_cost(state), gap * ga.population)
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
        steps = self._family.cheapest_path(names[i], names[j])
        path = tuple(step._replace(cost=self._shown(step.cost)) for step in steps)
        cost, claimed, back = map(self._shown, (self._costs[i][j], self._claimed(i, j), self._costs[j][i]))
        pairs = tuple((names[a], names[b]) for a, b in broken)
        return PathClaim(STATEMENTS[claim], False, reason, pairs, (names[i], names[j]), cost, claimed, back, path)

    def _shown(self, value: Exact) -> Any:
        return shown(value, self._exact)

    def _text(self, value: Exact) -> str:
        return for_reading(self._shown(value))

    def _cost_text(self, i: int, j: int) -> str:
        return f"V-bar({self._ga.genotypes[i]} -> {self._ga.genotypes[j]}) = {self._text(self._costs[i][j])}"

    @cached_property
    def _claims(self) -> dict[str, Claim]:
        return {name: getattr(self, name) for name in _PARTS}

    def summary(self) -> Sequence[str]:
        hypothesis, reduction, formula, potential, _, conclusion = self._claims.values()
        words = [self._headline(), f"{hypothesis.reason[:-1]} = M*Delta/(M - 1). {conclusion.reason}"]
        if self._claim != "theorem":
            fate = "contradicted" if self.contradicted else "not contradicted"
            part = getattr(self, self._asked.part)
            words.insert(0, f"The claim asked about is {fate}: {self._asked.statement}. {part.reason}")
        if not reduction:
            words.append(reduction.reason)
        if hypothesis and not potential:
            words.append(f"The proof needs phi = -M log f to be a potential, and it is not: {potential.reason}")
        elif not potential:
            words.append(f"phi = -M log f is not a potential, nor does the paper say so here: {potential.reason}")
        if hypothesis and not formula:
            words.append(f"The formula (4.2)/(4.3) misses a cheaper path: {formula.reason}{self._mechanism()}")
        return words

    def _headline(self) -> str:
        if not self.hypothesis:
            fate = "holds all the same" if self.conclusion else "fails"
            return f"Theorem 4.1 does not apply: its hypothesis is not met. The conclusion {fate}."
        if not self.conclusion:
            return "Theorem 4.1 is false for this GA: the hypothesis holds and the conclusion fails."
        if self.failed_steps:
            return (
                "Theorem 4.1 is true in this case: the hypothesis holds and the conclusion holds. A step of its proof "
                "is false here, however."
            )
        return "Theorem 4.1 is true in this case: the hypothesis holds, and so do the conclusion and the proof's steps."

    def _mechanism(self) -> str:
        """What crossover does on the formula's shortcut, if it lowers the best fitness there."""
        fitness = dict(zip(self._ga.genotypes, self._ga.log_costs, strict=True)).__getitem__
        for move in self.formula.path:
            lost = max(move.before, key=fitness)
            if move.operator == "crossover" and max(map(fitness, move.after)) < fitness(lost):
                return f" On it, crossover destroys the best individual, {lost}, at no cost."
        return ""

    def tables(self) -> Sequence[Table]:
        claims = [(_PARTS[name], claim.statement, claim.answer) for name, claim in self._claims.items()]
        accuracy = "Exact." if self._exact else accuracy_note(False)
        shortcuts = {claim.pair: claim for claim in (self.formula, self.potential) if not claim}
        stable, shown = self.stable, self._shown
        rows = [
            (state, shown(value), shown(phi), shown(gap), state in stable)
            for (state, gap, phi), value in zip(self._on_uniform, self._ga.log_costs, strict=True)
        ]
        columns = Label("log f", r"\log f"), Label("phi - min phi", r"\varphi - \min \varphi"), RELATIVE
        return [
            Table("The claims", ("part", "claim", "answer"), claims, [_GLOSSARY]),
            *(claim.tables()[0] for claim in shortcuts.values()),
            Table("The uniform populations, U", ("population", *columns, "stable"), rows, [accuracy]),
        ]

    def to_dict(self) -> dict[str, Any]:
        uniform = [
            {"state": state, "relative_energy": self._shown(gap), "relative_phi": self._shown(phi)}
            for state, gap, phi in self._on_uniform
        ]
        fields = {
            "summary": self.summary(),
            "claim": self._claim,
            "contradicted": self.contradicted,
            "failed_steps": self.failed_steps,
            "exact": self._exact,
            "lambda": self.lam,
        }
        parts = {**self._claims, "weak_conclusion": self.weak_conclusion}
        return dict(jsonable({**fields, **parts, "stable": self.stable, "uniform": uniform}))


def check_suzuki(ga: GeneticAlgorithm, lam: Any, claim: str = "theorem") -> SuzukiVerdict:
    """Check Theorem 4.1 and its proof for `ga`, with mu = epsilon*exp(-lam*beta).

    `claim` says what `contradicted` is about: "theorem", "proof", or another name in `CLAIMS`.

    >>> table = {"111": 10, "000": 9, "001": 5}
    >>> ga = GeneticAlgorithm(log_fitness=table, default=0, population=3, crossover="one-point")
    >>> verdict = check_suzuki(ga, 16)
    >>> bool(verdict.hypothesis), bool(verdict.conclusion), verdict.potential.pair, verdict.potential.cost
    (True, False, ('111', '001'), Fraction(42, 1))
    """
    return SuzukiVerdict(require_ga(ga), lam, claim)
