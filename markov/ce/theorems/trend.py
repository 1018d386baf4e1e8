"""Theorem 1c: under a constant rate P(tau < inf) is below 1, and it tends to 1 as N grows or rho falls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from markov.ce.certified import Interval, reach_probability
from markov.ce.model.definition import Model
from markov.ce.theorems.lemmas import reach_bound
from trees.common.errors import InputError
from trees.common.progress import track
from trees.common.results import Result
from trees.common.tables import Label, Table, jsonable

MISS = Label("P(tau = inf)", r"P(\tau = \infty)")


class Miss(NamedTuple):
    """P(tau = inf) for one N and rho, and Lemma 10a's upper bound on it; None where the lemma does not apply."""

    samples: int
    rho: Any
    probability: Interval
    bound: Interval | None


@dataclass(frozen=True, repr=False)
class MissTable(Result):
    """The probability of never sampling an optimum, for several sample sizes and rates."""

    rows: tuple[Miss, ...]

    def tables(self) -> Sequence[Table]:
        rows = [(n, rho, *miss.cells()[:2], bound and _rounded_up(bound)) for n, rho, miss, bound in self.rows]
        columns = (Label("N", "N"), Label("rho", r"\rho"), "lower", "upper", "Lemma 10a's upper bound")
        return [Table("The probability of never sampling an optimum", columns, rows, ["Proven intervals."])]

    def to_dict(self) -> dict[str, Any]:
        return {"rows": [jsonable(row._asdict()) for row in self.rows]}


def miss_probabilities(
    ce: Model,
    samples: Iterable[int] | None = None,
    rates: Iterable[object] | None = None,
    width: object = None,
    budget: object = None,
) -> MissTable:
    """P(tau = inf) for every pair of `samples` and `rates`, each by default that of `ce`. The elite keeps its size.

    `width` and `budget` are those of `reach_probability`, for each pair.
    """
    sizes = _listed(samples, ce.samples, "samples")
    models = [
        ce.replace(samples=size, smoothing=rate) for rate in _listed(rates, ce.schedule, "rates") for size in sizes
    ]
    return MissTable(tuple(miss(each, reach_probability(each, width, budget)) for each in track(models, "Theorem 1c")))


def miss(ce: Model, reach: Interval) -> Miss:
    """The row of one model."""
    outside = ce.shared or ce.margin or ce.schedule.constant == 1
    bound = None if outside else reach_bound(ce).complement(f"Lemma 10a's bound on {MISS}")
    return Miss(ce.samples, ce.schedule.constant, reach.complement(MISS), bound)


def _listed(values: Any, default: object, what: str) -> list[Any]:
    if values is not None and (isinstance(values, str) or not isinstance(values, Iterable)):
        raise InputError(f"{what} must be a list")
    return [default] if values is None else list(values)


def _rounded_up(bound: Interval) -> Any:
    return Interval(Fraction(0), bound.upper).cells()[1]
