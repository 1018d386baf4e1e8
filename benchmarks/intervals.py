"""Proven intervals of cross-entropy against the simulator, on seeded random models.

    python -m benchmarks.intervals [MODELS [SECONDS [FIRST SEED]]]

It prints how wide the intervals were, and fails if one excludes a simulated value. With the argument `named` it times
the models of the manual's table instead.
"""

import itertools
import random
import sys
import time
from collections import defaultdict
from fractions import Fraction

from markov.ce import CrossEntropy, Interval, LeadingOnes, OneMax, Tour
from markov.ce.certified.limits import freezing_within, reach_within

WIDTH = Fraction(1, 100)
RUNS = 2_000
CONFIDENCE = 1 - 1e-7
"""Some 2,000 intervals are compared, so that a false alarm has a chance below 1e-3."""
KINDS = ("additive", "leading ones", "random costs", "constrained", "tour")

_CITIES = [[0, 2, 9, 4, 7], [1, 0, 6, 4, 3], [8, 7, 0, 8, 2], [6, 3, 5, 0, 9], [4, 8, 1, 5, 0]]
NAMED = {
    "OneMax(3)": (OneMax(3), 10, 2, "1/10"),
    "OneMax(4)": (OneMax(4), 10, 3, "1/5"),
    "One letter of three": ({"a": 0, "b": 1, "c": 2}, 4, 2, "1/10"),
    "OneMax(4), larger samples": (OneMax(4), 20, 5, "1/5"),
    "OneMax(5)": (OneMax(5), 10, 3, "1/5"),
    "LeadingOnes(3)": (LeadingOnes(3), 10, 2, "1/10"),
    "LeadingOnes(4)": (LeadingOnes(4), 10, 3, "1/5"),
    "OneMax(8)": (OneMax(8), 10, 3, "1/5"),
    "A tour of five cities": (Tour(_CITIES), 4, 2, "1/5"),
}


def random_model(seed: int) -> tuple[str, CrossEntropy]:
    """Up to 16 solutions and N = 10, at rates from 1/10 to 9/10, with all kinds of update."""
    draw, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    samples = draw.randint(2, 10)
    elite, rate = draw.randint(1, min(samples, 3)), draw.choice(["1/10", "1/5", "1/3", "1/2", "7/10", "9/10"])
    weight, subset = draw.choice([None, None, None, "1/(1+f)"]), draw.choice(["best"] * 9 + ["random"])
    if kind == "tour":
        distances = [[draw.randint(1, 9) * (i != j) for j in range(4)] for i in range(4)]
        return kind, CrossEntropy(Tour(distances), samples, elite, rate, weight=weight, subset=subset)
    alphabet, length = draw.choice([("01", 2), ("01", 3), ("01", 4), ("012", 1), ("0123", 1), ("012", 2)])
    words = [list(map("".join, itertools.product(alphabet, repeat=i))) for i in range(length + 1)]
    if kind == "additive":
        parts = [dict(zip(alphabet, draw.sample(range(4), len(alphabet)), strict=True)) for _ in range(length)]
        cost = {word: sum(part[a] for part, a in zip(parts, word, strict=True)) for word in words[-1]}
    elif kind == "leading ones":
        cost = {word: len(word.lstrip("1")) for word in words[-1]}
    else:
        cost = {word: draw.randint(1, 9) for word in words[-1]} | {draw.choice(words[-1]): 0}
    feasibility = {y: {a: draw.randint(1, 3) for a in alphabet} for level in words[:-1] for y in level}
    rows = [[draw.randint(1, 3) for _ in alphabet] for _ in range(length)]
    start = [{a: Fraction(n, sum(row)) for a, n in zip(alphabet, row, strict=True)} for row in rows]
    weights = feasibility if kind == "constrained" else None
    return kind, CrossEntropy(cost, samples, elite, rate, start, weights, weight=weight, subset=subset)


def compared(ce: CrossEntropy, work: float, seed: int) -> tuple[Fraction, list[str]]:
    """The widest freezing interval after that many estimated seconds, and what excludes its simulated value."""
    freezing, reach = freezing_within(ce, WIDTH / 10, work), reach_within(ce, WIDTH / 10, work / 4, digits=False)
    runs = ce.simulate(int(60 / Fraction(ce.schedule.rate(1))), RUNS, seed, confidence=CONFIDENCE, paths=0)
    pairs = [(reach, runs.reach_probability), *((freezing[s], runs.freeze_probabilities[s]) for s in ce.solutions)]
    wrong = [proven.name for proven, found in pairs if not proven.overlaps(Interval(found.lower, found.upper))]
    return max(interval.width for interval in freezing.values()), wrong


def survey(models: int = 200, work: float = 0.4, first: int = 1000) -> bool:
    """Whether every interval agreed with the simulator."""
    widths, agreed = defaultdict(list), True
    for seed in range(first, first + models):
        kind, ce = random_model(seed)
        width, wrong = compared(ce, work, seed)
        widths[kind].append(width)
        if wrong:
            agreed = False
            print(f"EXCLUDED at the seed {seed}, {ce!r}: {', '.join(wrong)}", flush=True)
    print("| Kind | Models | Within 0.01 | Within 0.05 | Widest |\n" + "|---" * 5 + "|")
    for kind, found in widths.items():
        within = (sum(width <= limit for width in found) for limit in (WIDTH, 5 * WIDTH))
        print(f"| {kind} | {len(found)} | {' | '.join(map(str, within))} | {float(max(found)):.2g} |")
    return agreed


def named() -> None:
    """`freeze_probabilities(width=0.01)` on each model, with the CPU time."""
    print("| Problem | N, N_b, rho | Freezing on the optimum | Estimate | Seconds |\n" + "|---" * 5 + "|")
    for name, (problem, *sizes) in NAMED.items():
        ce, start = CrossEntropy(problem, *sizes), time.process_time()
        found = ce.freeze_probabilities(WIDTH)[ce.optima[0]]
        estimate = "" if found.estimate is None else f"{found.estimate.value:.3f}"
        cells = name, ", ".join(map(str, sizes)), str(found), estimate, f"{time.process_time() - start:.1f}"
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["named"]:
        named()
    else:
        arguments = [read(text) for read, text in zip((int, float, int), sys.argv[1:], strict=False)]
        sys.exit(not survey(*arguments))
