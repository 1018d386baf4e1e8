"""The report on the cross-entropy method or an ant colony: Wu and Kolonko's theorems, then what the model does."""

from dataclasses import replace

from evochain import figures
from evochain.cli import ce as analyses
from evochain.cli import verdicts
from evochain.cli.answers import Report
from evochain.cli.models import described, exact_or_float
from evochain.report.contents import Contents, Gap, Inquiry, Section, drawn
from markov.ce import AntColony, LeadingOnes

DEFAULT_RUNS = 200


def contents(inquiry: Inquiry) -> Contents:
    """The verdict is that of `verify`. Where P(tau <= t) is out of reach, a simulation stands in for it."""
    study, ce = inquiry.subject, inquiry.subject.model
    seed = study.seed or 0
    long_run = () if ce.schedule.constant is None else ("grid", "width", "budget")
    inquiry.share("margin", "runs", "seed", "horizon")
    inquiry.allow(*long_run, when="" if long_run else "whose rate is not constant")
    reach, ending = _long_run(inquiry.with_study(runs=None, horizon=None), seed)
    inquiry.share("margin", "runs", "seed", "horizon", *long_run)

    def first_steps(_: object) -> Report:
        # The horizon of a study with runs is that of the simulation, and far beyond what is exact.
        horizon = analyses.DEFAULT_HORIZON if study.horizon is None or study.runs is not None else study.horizon
        return exact_or_float(
            not inquiry.floats, lambda floats: Report.of(ce.hitting_cdf(horizon, floats=floats)), "computation"
        )

    drawings = [drawn(figures.miss_probability, "the miss probability", ce)]
    if isinstance(ce.problem, LeadingOnes) and ce.schedule.constant is not None:
        rho = ce.schedule.constant
        drawings += [drawn(figures.success_rate, "Theorem 2", rho, seed=seed)]
    check = inquiry.section("verify", "Wu and Kolonko's theorems", verdicts.verify_ce, *drawings)
    cdf = drawn(figures.hitting_cdf, "P(tau <= t)", ce, seed=seed)
    early = inquiry.section("hitting-cdf", "The time to an optimum", first_steps, cdf)
    sections = [_without_repeats(check, reach, ending), early, reach, ending]
    if study.runs is not None or isinstance(early.found, Gap):
        simulated = inquiry.with_study(runs=DEFAULT_RUNS if study.runs is None else study.runs)
        sections.append(simulated.section("simulation", "A simulation", analyses.hitting))
    # Of the later sections, only an estimate adds to what `verify` has said.
    estimates = [reach] * bool(ce.margin or study.grid) + sections[4:]
    verdict = [*_verdict(check), *(sentence for section in estimates for sentence in section.sentences[:1])]
    subject = "Ant colony" if isinstance(ce, AntColony) else "Cross-entropy method"
    return Contents(subject, described(inquiry).sentences[0], verdict, sections, ce.alphabet, seed)


def _long_run(inquiry: Inquiry, seed: int) -> tuple[Section, Section]:
    ce = inquiry.subject.model
    paths = drawn(figures.density_paths, "the density's paths", ce, seed=seed)
    reaching, ending = "Reaching an optimum", "The long run"
    if ce.schedule.constant is None:
        why = "The rate is not constant, so no finite computation gives {}; the theorems say what is known."
        return (
            Section("hitting", reaching, Gap("The value of P(tau < inf)", why.format("it"))),
            Section("stationary", ending, Gap("The law of the long run", why.format("it")), [paths]),
        )
    return (
        inquiry.section("hitting", reaching, analyses.hitting),
        inquiry.section("stationary", ending, analyses.stationary, paths),
    )


def _verdict(check: Section) -> list[str]:
    """The sentences of `verify`, led by the answer to the first question that one asks of the model."""
    if isinstance(check.found, Gap):
        return ["The theorems could not be checked for this model."]
    if check.found.contradicted:
        return list(check.sentences)
    found = check.found.fields[""]
    reach, checks = found.reach, found.checks
    if (reach is not None and reach.upper < 1) or checks["Theorem 1b"].hypothesis.holds:
        fate = "A run can miss the optimum for ever. "
    elif (reach is not None and reach.lower == 1) or checks["Theorem 1a"].hypothesis.holds:
        fate = "A run finds an optimum with probability 1. "
    else:
        fate = ""
    return [f"{fate}No claim of Wu and Kolonko (2014) is contradicted.", *check.sentences[1:]]


def _without_repeats(check: Section, *others: Section) -> Section:
    """`verify` spends little effort on intervals that later sections give again, narrower."""
    if isinstance(check.found, Gap):
        return check
    found = [other.found for other in others if isinstance(other.found, Report)]
    later = {(table.title, *table.columns) for report in found for table in report.evidence}
    tables = [table for table in check.found.evidence if (table.title, *table.columns) not in later]
    return replace(check, found=replace(check.found, evidence=tables))
