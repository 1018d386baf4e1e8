"""The report on a genetic algorithm: Suzuki's Theorem 4.1 at the study's lambda and at all others, then the chain."""

from dataclasses import replace

from evochain import figures
from evochain.cli import hitting, stationary, verdicts
from evochain.cli.answers import Report
from evochain.cli.models import described
from evochain.cli.options import HITTING
from evochain.report import families
from evochain.report.contents import Contents, Gap, Inquiry, Section, drawn, limited
from trees.common.errors import InputError
from trees.common.text import for_reading

MOST_STATES = 4000
"""For the analysis of every lambda, and for hitting times."""

MOST_SWEPT_STATES = 1000

_THEOREM = (
    "Suzuki's Theorem 4.1 (2010) says that only optimal populations survive as the selective pressure beta grows, "
    "if mutation dies out fast enough, at the rate mu = epsilon*exp(-lambda*beta)."
)


def contents(inquiry: Inquiry) -> Contents:
    """The verdict is that of `verify`, followed by that of `threshold`."""
    inquiry.share("lam", "epsilon", "beta", "mu", *HITTING)
    inquiry.allow()
    study, ga = inquiry.subject, inquiry.subject.model
    size = ga.state_count
    at_beta = _at_beta(inquiry, size)  # First, as it finds a misspelt target.
    threshold = inquiry.section(
        "threshold",
        "Every lambda",
        limited(verdicts.threshold, size, MOST_STATES, "The command 'threshold'"),
        drawn(figures.energy_profile, "the energies against lambda", ga, (size, MOST_STATES)),
        drawn(figures.regions, "the published regions", ga, (size, MOST_STATES)),
    )
    heading = "The theorem and its proof"
    if study.lam is None:
        if "epsilon" in inquiry.given:
            inquiry.need("lam")
        why = "They need 'lambda': put it in the study, or pass --lambda."
        check, limits = Section("verify", heading, Gap(f"{heading}, the limit law and the energies", why)), []
    else:
        check = inquiry.section("verify", heading, verdicts.verify_ga)
        limits = families.sections(inquiry, ga.family(study.lam, study.epsilon), MOST_SWEPT_STATES)
    # The theorem may be true at this lambda and false at another, as `threshold` then says.
    at = f"At lambda = {for_reading(study.lam)}, "
    here = [at * sentence.startswith("Theorem") + sentence for sentence in check.sentences[:2]]
    verdict = [*here, *threshold.sentences] or ["Theorem 4.1 was not checked for this GA."]
    fitness = Report(
        (), [replace(ga.tables()[0], title="The fitness of each genotype")], {"log_fitness": ga.log_fitness}
    )
    sections = [check, threshold, *limits, *at_beta, inquiry.section("fitness", "The fitness", lambda _: fitness)]
    return Contents("Genetic algorithm", f"{described(inquiry).sentences[0]} {_THEOREM}", verdict, sections)


def _at_beta(inquiry: Inquiry, size: int) -> list[Section]:
    study = inquiry.subject
    if study.beta is None or (study.mu is None and study.lam is None):
        needed = "'beta'" if study.beta is None else "'mu' or 'lambda'"
        why = f"The stationary law and the hitting times need {needed}, in the study or as an option."
        if inquiry.given.keys() & {"beta", "mu", *HITTING}:
            raise InputError(f"{inquiry.path}: t{why[1:-1]}")
        return [Section("stationary", "The chain at one beta", Gap("The chain at one beta", why))]
    times = limited(hitting.of_chain, size, MOST_STATES, "The command 'hitting'")
    reaching = inquiry.section("hitting", "Hitting times", times)
    return [inquiry.section("stationary", "The stationary law", stationary.of_ga), reaching]
