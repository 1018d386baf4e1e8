"""What an EA's questions return."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markov.analysis.first_passage import FirstPassage
from markov.results.times import StepCount
from trees.common.showing.results import Result
from trees.common.showing.tables import Table, jsonable
from trees.common.wording.sentences import say
from trees.common.wording.values import Value


class Runtime(StepCount):
    """The time until the population first holds an optimum, as `Chain.hitting_time` gives it.

    `unit` is "generations" or "evaluations", and `lumping` names the chain that was solved.
    """

    def __init__(
        self,
        passage: FirstPassage,
        notes: Sequence[str],
        clock: tuple[int, int],
        unit: str,
        lumping: str,
        sentences: Sequence[str],
    ) -> None:
        super().__init__(passage, say("The runtime $T$, in {}", unit), notes, *clock)
        self.unit, self.lumping, self._sentences = unit, lumping, tuple(sentences)

    def summary(self) -> Sequence[str]:
        return self._sentences

    def to_dict(self) -> dict[str, object]:
        return {**super().to_dict(), "unit": self.unit, "lumping": self.lumping}


@dataclass(frozen=True, repr=False)
class OptimalRate(Result):
    """The rate of standard bit mutation with the least mean runtime, and how well that is established."""

    rate: float
    runtime: Runtime
    """At that rate, in floats."""
    proven: bool
    """Whether no rate in (0, 1] is better. Otherwise `rate` is the best that a search found."""
    length: int
    scan: Mapping[float, Value]
    """The mean runtime at rates across (0, 1], rising."""

    def summary(self) -> Sequence[str]:
        digits = ".12g" if self.proven else ".5g"
        rate, multiple = (format(value, digits) for value in (self.rate, self.rate * self.length))
        found = say(
            "$p = {} = {}/n$, with a mean runtime of {} {}", rate, multiple, self.runtime.mean, self.runtime.unit
        )
        if self.proven:
            grounds = say(
                "This is proven: the mean is a rational function of $p$, and all its critical points in (0, 1) were "
                "isolated and compared, with $p = 1$."
            )
            return [say("The optimal rate of standard bit mutation is {}.", found), grounds]
        grounds = say(
            "This is an estimate: {:,} rates from {:.2g} to 1 were scanned, and each dip among them was refined. The "
            "runtime at this rate is accurate, and so bounds the least from above; a narrower dip is not ruled out.",
            len(self.scan),
            min(self.scan),
        )
        return [say("The best rate of standard bit mutation that was found is {}.", found), grounds]

    @property
    def notes(self) -> Sequence[str]:
        """How far the rate and the mean can be trusted."""
        if self.proven:
            return self.runtime.notes
        return ["An estimate: the rate is the best one found, to about five digits. The mean is that at this rate."]

    def tables(self) -> Sequence[Table]:
        title = "The optimal mutation rate" if self.proven else "The best mutation rate found"
        columns = "rate", say("rate times $n$"), f"mean {self.runtime.unit}"
        return [Table(title, columns, [(self.rate, self.rate * self.length, self.runtime.mean)], self.notes)]

    def to_dict(self) -> dict[str, object]:
        rate = {"rate": self.rate, "rate_times_length": self.rate * self.length, "proven": self.proven}
        runtime = {"mean": self.runtime.mean, "unit": self.runtime.unit}
        return dict(jsonable({**rate, **runtime, "notes": self.notes, "summary": self.summary()}))
