"""Theorem 1c: under a constant rate P(tau < inf) is below 1, and it tends to 1 as N grows or rho falls."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from markov.ce.certified import Interval, reach_probability
from markov.ce.certified.interval import rounded_up
from markov.ce.model.definition import Model
from markov.ce.model.schedules import Smoothing
from markov.ce.theorems.lemmas import reach_bound
from trees.common.errors import InputError
from trees.common.machine.progress import track
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Number, Value

T = TypeVar("T")

MISS = say("$P(tau = inf)$")


class Miss(NamedTuple):
    """P(tau = inf) for one N and rho, and Lemma 10a's upper bound on it; None where the lemma does not apply."""

    samples: int
    rho: Value | None
    probability: Interval
    bound: Interval | None


@dataclass(frozen=True, repr=False)
class MissTable(Result):
    """The probability of never sampling an optimum, for several sample sizes and rates.

    Attributes:
        rows: For each pair, its `samples`, `rho`, `probability` and Lemma 10a's `bound`.

    >>> from markov.ce import CrossEntropy, OneMax
    >>> miss_probabilities(CrossEntropy(OneMax(1), 2, 1, 1)).rows[0].probability.coarse()
    'exactly 1/4'
    """

    rows: tuple[Miss, ...]

    def tables(self) -> Sequence[Table]:
        rows = [(n, rho, *miss.cells()[:2], bound and rounded_up(bound.upper)) for n, rho, miss, bound in self.rows]
        columns = (say("$N$"), say("$rho$"), "lower", "upper", "Lemma 10a's upper bound")
        return [Table("The probability of never sampling an optimum", columns, rows, ["Proven intervals."])]

    def to_dict(self) -> dict[str, Any]:
        return {"rows": [jsonable(row._asdict()) for row in self.rows]}


def miss_probabilities(
    ce: Model,
    samples: Iterable[int] | None = None,
    rates: Iterable[Smoothing] | None = None,
    width: Number | None = None,
    budget: Number | None = None,
) -> MissTable:
    """P(tau = inf) for every pair of a sample size and a rate. The elite keeps its size.

    Args:
        ce: A `CrossEntropy`.
        samples: The sample sizes; by default that of `ce`.
        rates: The constant rates; by default that of `ce`.
        width: As for `reach_probability`, for each pair.
        budget: Likewise.

    >>> from markov.ce import CrossEntropy, OneMax
    >>> [float(row.probability) for row in miss_probabilities(CrossEntropy(OneMax(1), 2, 1, 1), [1, 3]).rows]
    [0.5, 0.125]
    """
    sizes = _listed(samples, ce.samples, "samples")
    models = [
        ce.replace(samples=size, smoothing=rate) for rate in _listed(rates, ce.schedule, "rates") for size in sizes
    ]
    return MissTable(tuple(miss(each, reach_probability(each, width, budget)) for each in track(models, "Theorem 1c")))


def miss(ce: Model, reach: Interval) -> Miss:
    """The row of one model."""
    outside = ce.shared or ce.margin or ce.schedule.constant == 1
    bound = None if outside else reach_bound(ce).complement(say("Lemma 10a's bound on {}", MISS))
    return Miss(ce.samples, ce.schedule.constant, reach.complement(MISS), bound)


def _listed(values: Iterable[T] | None, default: T, what: str) -> list[T]:
    if values is not None and (isinstance(values, str) or not isinstance(values, Iterable)):
        raise InputError(f"{what} must be a list")
    return [default] if values is None else list(values)
