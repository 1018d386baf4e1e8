"""Bounds on P(tau >= L) for LeadingOnes at a finite L, in balls: ours, and the one in the proof of Theorem 2.

The model has the plain elite, a constant rate and the uniform start, and d = 1 - rho. A run succeeds if the frequency
of each bit is at least a when its turn comes, and each step fills the elite with one more leading one. For any a < 1/2,

    P(tau >= L) <= sum_(t=1..L-1) exp(-2 N_b (1/2 - a)^2 / (t rho^2))
                   + sum_(t=0..L-2) exp(-N KL((N_b - 1)/N, v_t)) + (1 - v_(L-1))^N,

where v_t = prod_(m=0..t) (1 - (1 - a) d^m). docs/proofs/wu-kolonko.md has the proof. For short strings `recursion`
does far better.
"""

from collections.abc import Callable, Iterable
from fractions import Fraction
from itertools import accumulate, repeat
from operator import mul

from flint import arb

from markov.ce.certified import Interval
from markov.ce.theorems.recursion import is_short, recursive_bound
from markov.domains.balls import ends, exp_ends, log_rest, probability_ball
from trees.common.balls import precision
from trees.common.wording.sentences import say
from trees.common.wording.values import Value

FAILURE = say("$P(tau >= L)$")

_BITS = 128
_ROUNDS = 12
"""Of the search for a. Each cuts a third off its range."""


def failure_bound(length: int, samples: int, elite: int, rate: Value) -> Interval:
    """A proven interval around P(tau >= L). Its lower end is the chance that no draw ever begins with a one."""
    with precision(_BITS + samples.bit_length()):
        never_a_one = samples * _total(log_rest(power / 2) for power in _decays(length, rate))
        lower = max(exp_ends(never_a_one)[0], Fraction(0))
    upper = formula_bound(length, samples, elite, rate)
    if is_short(length, elite):
        upper = min(upper, recursive_bound(length, samples, elite, rate))
    return Interval(lower, upper, FAILURE, ["Proven, with all rounding bounded."])


def formula_bound(length: int, samples: int, elite: int, rate: Value) -> Fraction:
    """The upper bound that serves at every L, wholly in balls."""
    with precision(_BITS + samples.bit_length()):
        rho, powers = probability_ball(rate), _decays(length, rate)
        # Whatever is drawn, each frequency stays above d^t/2.
        never_by_luck = samples * _total(log_rest((power / 2) ** length) for power in powers)
        bit_by_bit = _least(lambda floor: _some_step_fails(samples, elite, rho, powers, arb(floor)))
        return min(ends(bit_by_bit)[1], exp_ends(never_by_luck)[1], Fraction(1))


def _decays(length: int, rate: Value) -> list[arb]:
    """d^t for t < L."""
    return list(accumulate(repeat(1 - probability_ball(rate), length - 1), mul, initial=arb(1)))


def _total(terms: Iterable[arb]) -> arb:
    return sum(terms, arb(0))


def _some_step_fails(samples: int, elite: int, rho: arb, powers: list[arb], floor: arb) -> arb:
    """The formula above, with a = `floor`."""
    exponent = 2 * elite * ((0.5 - floor) / rho) ** 2
    drifting = _total((-exponent / t).exp() for t in range(1, len(powers)))
    *chances, last = accumulate((1 - (1 - floor) * power for power in powers), mul)
    too_few = _total(_at_most(elite - 1, samples, chance) for chance in chances)
    return drifting + too_few + _at_most(0, samples, last)


def _at_most(count: int, trials: int, chance: arb) -> arb:
    """Chernoff's bound on the probability of at most `count` successes. Below the mean it falls as `chance` rises."""
    if not count < trials * chance:
        return arb(1) + count - trials * chance  # More than 1, and it shows the search its way.
    logarithm = (trials - count) * (log_rest(chance) - log_rest(arb(count) / trials))
    if count:
        logarithm += count * (trials * chance / count).log()
    return logarithm.exp()


def _least(bound: Callable[[float], arb]) -> arb:
    """The least value found on (0, 1/2). Every value is a bound, so the search only steers."""
    low, high, found = 0.0, 0.5, []
    for _ in range(_ROUNDS):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        found += [bound(left).upper(), bound(right).upper()]
        low, high = (low, right) if found[-2] < found[-1] else (left, high)
    return min(found)


def papers_bound(length: int, samples: int, beta: Fraction, kappa: Interval) -> Fraction:
    """What (V.20) gives for beta < kappa, rounded up: 1 - (1 - e^(-aN))^L (1 - e^(c - bN/L^2))^(L(L - 1)/2).

    Here a = kappa (1 - beta/kappa)^2/2, b = beta/6e and c = 1/6e. A factor that is not positive says nothing.
    """
    with precision(_BITS + samples.bit_length()):
        share, least, c = probability_ball(beta), probability_ball(kappa.lower), 1 / (6 * arb.const_e())
        first = (-samples * least * (1 - share / least) ** 2 / 2).exp()
        second = (c * (1 - share * samples / length**2)).exp()
        if not (first < 1 and second < 1):
            return Fraction(1)
        logarithm = length * log_rest(first) + length * (length - 1) // 2 * log_rest(second)
        return min(ends(-logarithm.expm1())[1], Fraction(1))
