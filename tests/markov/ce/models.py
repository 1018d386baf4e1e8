"""The reference cases as models, and one step by brute force, written from the definitions alone."""

import functools
import itertools
import math
from collections import defaultdict
from fractions import Fraction

import networkx
from hypothesis import assume
from hypothesis import strategies as st

from markov.ce import AntColony, CrossEntropy
from tests.reference import cases

CASES = {case["name"]: case for case in cases("ce")["cases"]}


def model(name, **changes):
    case = CASES[name]
    smoothing = case["smoothing"].get("value", case["smoothing"]["kind"])
    arguments = {"samples": case["N"], "elite": case["N_b"], "smoothing": smoothing, "start": case["p0"]}
    return CrossEntropy(case["cost"], feasibility=case["feasibility"], **arguments | changes)


def draws(ce, density):
    """{word: probability} of one draw, with None for a dead end."""
    law, partial = defaultdict(Fraction), {(): Fraction(1)}
    for i in range(ce.length):
        longer = {}
        for prefix, mass in partial.items():
            weights = ce.problem.weights(prefix)
            if ce.problem.padding is None or not weights[ce.problem.padding]:
                weights = [p * c for p, c in zip(density[0 if ce.shared else i], weights, strict=True)]
            longer |= {(*prefix, a): mass * w / sum(weights) for a, w in enumerate(weights) if w}
            if not any(weights):
                law[None] += mass
        partial = longer
    return dict(law) | partial


def brute_step(ce, density):
    """{(w, an optimum was drawn): probability} over all ordered samples, with w = None after a dead end."""
    law, one = defaultdict(Fraction), draws(ce, density)
    cost = {word: ce.problem.cost(word) for word in one if word}
    for sample in itertools.product(one, repeat=ce.samples):
        hit = any(word and cost[word] == ce.space.least for word in sample)
        w = None if None in sample else frequencies(ce, sorted(sample, key=cost.get)[: ce.elite], cost)
        law[w, hit] += math.prod(one[word] for word in sample)
    return law


def frequencies(ce, elite, cost):
    amounts = [[Fraction(0)] * len(ce.alphabet) for _ in ce.start]
    for word in elite:
        for i, a in enumerate(word):
            amounts[0 if ce.shared else i][a] += ce.rule.deposit(cost[word])[0]
    return tuple(tuple(amount / sum(row) for amount in row) for row in amounts)


def brute_horizon(ce, horizon):
    """P(tau <= t) and the dead mass before tau for each t, and the law of Pi_horizon (None for a dead end)."""
    law, cdf, dead = {(ce.start, False): Fraction(1)}, [], []
    step = functools.cache(functools.partial(brute_step, ce))
    for t in range(horizon + 1):
        last, law, rate = law, defaultdict(Fraction), ce.schedule.rate(t + 1)
        for (density, seen), mass in last.items():
            for (w, hit), chance in (step(density) if density else {(None, False): 1}).items():
                law[w and ce.update(density, w, rate), seen or hit] += mass * chance
        cdf.append(sum(mass for (_, seen), mass in law.items() if seen))
        dead.append(law.get((None, False), 0))
    densities = defaultdict(Fraction)
    for (density, _), mass in last.items():
        densities[density] += mass
    return cdf, dead, densities


def roads():
    """Four towns with paths of one, two and three arcs from s to t, and a blind alley."""
    graph = networkx.Graph()
    graph.add_weighted_edges_from([("s", "a", 1), ("s", "b", 2), ("a", "b", 1), ("a", "t", 4), ("b", "t", 1)])
    graph.add_weighted_edges_from([("s", "t", 6), ("a", "x", 1)])
    return graph


def four_cities():
    graph = networkx.DiGraph()
    graph.add_weighted_edges_from((*arc, length) for arc, length in CASES["atsp4"]["distances"].items())
    return graph


@st.composite
def models(draw, rates=("1/2", "1/3", 1, "1/(t+1)", "1/t")):
    """Small random models with ties, constraints, weights and margins, and ant colonies of both kinds."""
    samples = draw(st.integers(1, 3))
    elite, rate = draw(st.integers(1, samples)), draw(st.sampled_from(rates))
    extras = {"weight": draw(st.sampled_from([None, "1/(1+f)"])), "margin": draw(st.sampled_from([0, 0, "1/20"]))}
    if draw(st.integers(0, 3)) == 0:
        graph, ends = draw(
            st.sampled_from([(four_cities(), {}), (roads(), {"target": "t"}), (roads(), {"tour": False})])
        )
        pheromone = draw(st.sampled_from(["position", "shared"]))
        return AntColony(graph, min(samples, 2), rate, elite=min(elite, 2), pheromone=pheromone, **ends, **extras)
    alphabet, length = draw(st.sampled_from([("01", 1), ("01", 2), ("abc", 1), ("abc", 2), ("01", 3)]))
    words = [["".join(word) for word in itertools.product(alphabet, repeat=i)] for i in range(length + 1)]
    weights = st.lists(st.integers(0, 2), min_size=len(alphabet), max_size=len(alphabet)).filter(any)
    feasibility = {y: dict(zip(alphabet, draw(weights), strict=True)) for level in words[:-1] for y in level}
    rows = [[weight + 1 for weight in draw(weights)] for _ in range(length)]
    start = [{a: Fraction(weight, sum(row)) for a, weight in zip(alphabet, row, strict=True)} for row in rows]
    cost = {word: draw(st.integers(0, 3)) for word in words[-1]}
    constrained = len(cost) > 4 or draw(st.booleans())
    feasible = [s for s in cost if not constrained or all(feasibility[s[:i]][s[i]] for i in range(length))]
    assume(len({cost[s] for s in feasible}) > 1 and len(feasible) ** samples <= 130)
    return CrossEntropy(cost, samples, elite, rate, start, feasibility if constrained else None, **extras)
