"""Genetic drift where the chain is finite: the time until a frequency is at the border.

A locus is *neutral* if its symbol has no bearing on which draws a step learns from. Those draws then hold independent
symbols there, whatever happens at the other loci. So its frequency is a chain of its own, that of one flat position.
"""

from collections.abc import Callable
from dataclasses import replace

from markov.ce.exact.chains import DensityChain, SamplingChain, finite_chain, loci_of, within_reach
from markov.ce.exact.compact import CompactChain
from markov.ce.exact.symmetry import Loci
from markov.ce.model.border import Border
from markov.ce.model.compact import CompactModel
from markov.ce.model.definition import Model, result_domain
from markov.ce.model.rules import Elite, RandomSubset
from markov.problems import CostTable, Flat
from markov.problems.problem import SIMULATE
from markov.results.times import StepCount
from trees.common.errors import InputError
from trees.common.wording.sentences import Remedy, say


def fixation_time(ce: Model, border: Border, floats: bool) -> StepCount:
    """The time of a cross-entropy model with rho = 1."""
    if ce.schedule.constant != 1:
        simulating = Remedy("simulate_fixation()", SIMULATE.setting)
        raise InputError(say("the time is exact only for $rho = 1$, not {}: use {}", ce.schedule.text, simulating))
    if border.position is None or not _is_neutral(ce, border.position):
        return within_reach(lambda floats: finite_chain(ce, floats), lambda chain: chain.time_to(border), floats)
    flat = CostTable({(symbol,): 0 for symbol in ce.alphabet}, alphabet=ce.alphabet)
    start = dict(zip(ce.alphabet, ce.start[border.position], strict=True))
    alone = Model(flat, ce.elite, Elite(ce.elite), 1, start, ce.margin)
    return within_reach(lambda floats: DensityChain(alone, result_domain(ce, floats)), _alone(border), floats)


def compact_fixation_time(model: CompactModel, border: Border, floats: bool) -> StepCount:
    """The time of a compact GA."""
    if border.position is None or not Loci(model.problem).is_neutral(border.position):
        return within_reach(lambda floats: CompactChain(model, floats), lambda chain: chain.time_to(border), floats)
    alone = CompactModel(Flat(1), model.K, model.margin)
    return within_reach(lambda floats: CompactChain(alone, floats), _alone(border), floats or not model.exact)


def _alone(border: Border) -> Callable[[SamplingChain], StepCount]:
    """The time on the chain of the border's position alone."""
    return lambda chain: chain.time_to(replace(border, position=0)).rescaled(title=border.title)


def _is_neutral(ce: Model, position: int) -> bool:
    loci = loci_of(ce)
    if loci is None or ce.weighted:
        return False
    return ce.elite == ce.samples or isinstance(ce.rule, RandomSubset) or loci.is_neutral(position)
