"""The claims of Suzuki's proof, each with the evidence for its answer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markov.ga.reduction import Step
from trees.common.showing.claims import Claim
from trees.common.showing.states import State
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.text import in_full
from trees.common.wording.values import Value


@dataclass(frozen=True, repr=False)
class Hypothesis(Claim):
    """Whether the theorem covers the GA, and `lam` exceeds `bound` = M*Delta/(M - 1).

    A GA outside the theorem has no bound.
    """

    lam: Value
    bound: Value | None = None
    Delta: Value | None = None


@dataclass(frozen=True, repr=False)
class Lemma(Claim):
    """Lemma 3.2, with its conditions `a` and `b`."""

    a: Claim
    b: Claim


@dataclass(frozen=True, repr=False)
class PathClaim(Claim):
    """A claim about V-bar between uniform populations. `pairs` holds every pair of genotypes (i, j) that breaks it.

    For one such `pair`, `cost` is V-bar(i -> j), `path` attains it, `claimed` is what (4.2) and (4.3) give for it, and
    `back` is V-bar(j -> i).
    """

    pairs: tuple[tuple[str, str], ...] = ()
    pair: tuple[str, str] | None = None
    cost: Value | None = None
    claimed: Value | None = None
    back: Value | None = None
    path: tuple[Step, ...] = ()

    def tables(self) -> Sequence[Table]:
        if not self.path:
            return super().tables()
        rows = [(move.operator, move.after, move.flips or None, move.cost) for move in self.path]
        title = f"A cheapest path from {in_full(self.path[0].before)} to {in_full(self.path[-1].after)}"
        return [Table(title, ("step", "population after it", "bits flipped", "cost"), rows)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"path": jsonable([step._asdict() for step in self.path])}


@dataclass(frozen=True, repr=False)
class StateClaim(Claim):
    """A claim about populations. `witnesses` are those that break it."""

    witnesses: tuple[State, ...]


@dataclass(frozen=True, repr=False)
class Conclusion(StateClaim):
    """Whether the `stable` populations, S*, lie among the `optimal` ones, U*."""

    stable: frozenset[State]
    optimal: frozenset[State]
