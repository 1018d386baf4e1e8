"""Theorem 6: a schedule under which an optimum is surely sampled, the density converges and the samples do not.

Its hypotheses are sum_k c_k (1 - rho)^(kL) = inf and sum_k x_k < inf. Its proof derives three conditions from them,
one for each conclusion. P_t = (1 - rho_1) ... (1 - rho_t), as elsewhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markov.ce.model.schedules import Theorem6Schedule
from markov.ce.theorems.series import Series, analyse, conjunction
from trees.common.errors import InputError
from trees.common.showing.claims import Claim
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.text import quote
from trees.numbers.scalars import as_integer

BLOCKS_SHOWN = 5

_SYMBOLIC = say("Decided from the formulas of $c_k$ and $x_k$.")


@dataclass(frozen=True, repr=False)
class BlockVerdict(Result):
    """Theorem 6 for one schedule.

    Attributes:
        schedule: The schedule.
        hypothesis: The theorem's hypothesis on c_k and x_k.
        reach: The condition under which an optimum is surely sampled.
        density: The one under which the density converges.
        motion: The one under which the samples do not.

    >>> check_theorem6(Theorem6Schedule("1/2", length=2), 2).motion.answer
    'holds'
    """

    schedule: Theorem6Schedule
    hypothesis: Claim
    reach: Claim
    density: Claim
    motion: Claim

    @property
    def conditions(self) -> tuple[Claim, Claim, Claim]:
        """The three conditions."""
        return self.reach, self.density, self.motion

    def summary(self) -> Sequence[str]:
        return [say("{}: {}.", claim.statement, claim.answer) for claim in (self.hypothesis, *self.conditions)]

    def tables(self) -> Sequence[Table]:
        schedule, rows = self.schedule, []
        for k in range(1, BLOCKS_SHOWN + 1):
            start, length = schedule.block_start(k), schedule.block_length(k)
            rows.append((k, start, length, schedule.drift(k), float(schedule.rate(start + 1)) if length > 1 else None))
        columns = (say("$k$"), say("$e_k$"), say("$c_k$"), say("$x_k$"), "rate after the first step")
        return [Table("The first blocks of Theorem 6's schedule", columns, rows)]

    def to_dict(self) -> dict[str, Any]:
        return dict(jsonable({**vars(self), "schedule": str(self.schedule), "blocks": self.tables()[0]}))


def block_verdict(schedule: Theorem6Schedule, series: Series) -> BlockVerdict:
    """From series that have been analysed."""

    def claim(statement: str, holds: bool | None) -> Claim:
        return Claim(statement, holds, "This toolkit could not classify it." if holds is None else _SYMBOLIC)

    met = conjunction(series.below_one, series.blocks_diverge, series.drifts_converge)
    return BlockVerdict(
        schedule,
        claim(say("The sum of $c_k (1 - rho)^(kL)$ is infinite and that of $x_k$ is finite"), met),
        claim(say("The sum of $P_t^L$ is infinite, as Theorem 1a needs"), series.powers_diverge),
        claim("The drifts between the large steps have a finite sum, as Lemma 13 needs", series.drifts_converge),
        claim(say("The sum of $P_t$ is infinite, which by (V.60) keeps the samples moving"), series.products_diverge),
    )


def check_theorem6(schedule: Theorem6Schedule, length: int) -> BlockVerdict:
    """The hypothesis and the three conditions.

    Args:
        schedule: A `Theorem6Schedule`.
        length: The length L of a solution.

    >>> schedule = Theorem6Schedule("1/2", length=2)
    >>> bool(check_theorem6(schedule, 2).hypothesis), bool(check_theorem6(schedule, 3).hypothesis)
    (True, False)
    """
    if not isinstance(schedule, Theorem6Schedule):
        raise InputError(f"Theorem 6 is about a Theorem6Schedule, not {quote(schedule)}")
    return block_verdict(schedule, analyse(schedule, as_integer(length, "the length L", 1)))
