"""The GA straight from its definitions, on ordered populations. It shares no code with markov.ga."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction
from functools import partial

from flint import fmpq, fmpq_mat
from hypothesis import strategies as st

from markov.ga import GeneticAlgorithm

ORDERS = ["mutation-crossover-selection", "crossover-mutation-selection", "mutation-selection-crossover"]


def strings(length):
    return ["".join(bits) for bits in itertools.product("01", repeat=length)]


def masks_of(crossover, length):
    loci = range(1, length + 1)
    if crossover == "none":
        return {(): Fraction(1)}
    if crossover == "one-point":
        return {tuple(range(1, cut + 1)): Fraction(1, length) for cut in loci}
    if crossover == "textbook-one-point":
        return {tuple(range(cut + 1, length + 1)): Fraction(1, length - 1) for cut in range(1, length)}
    if crossover == "two-point":
        cuts = list(itertools.combinations(range(1, length), 2))
        return {tuple(locus for locus in loci if a < locus <= b): Fraction(1, len(cuts)) for a, b in cuts}
    if crossover == "uniform":
        return {
            mask: Fraction(1, 2**length) for size in range(length + 1) for mask in itertools.combinations(loci, size)
        }
    return crossover


def swap(first, second, mask):
    pairs = [(b, a) if locus in mask else (a, b) for locus, (a, b) in enumerate(zip(first, second, strict=True), 1)]
    return tuple("".join(child) for child in zip(*pairs, strict=True))


def distance(x, y):
    return sum(a != b for a, b in zip("".join(x), "".join(y), strict=True))


def mutated(x, sequences, mu):
    bits = len("".join(x))
    return {y: mu ** distance(x, y) * (1 - mu) ** (bits - distance(x, y)) for y in sequences}


def crossed(x, masks, rate):
    """Shuffle the places, pair neighbours, and put each child in its parent's place."""
    outcomes = defaultdict(Fraction)
    choices = [((), 1 - rate), *((mask, rate * chance) for mask, chance in masks.items())]
    for places in itertools.permutations(range(len(x))):
        for chosen in itertools.product(choices, repeat=len(x) // 2):
            y = list(x)
            for i, j, (mask, _) in zip(places[::2], places[1::2], chosen, strict=False):
                y[i], y[j] = swap(x[i], x[j], mask)
            outcomes[tuple(y)] += Fraction(math.prod(chance for _, chance in chosen), math.factorial(len(x)))
    return {y: chance for y, chance in outcomes.items() if chance}


def selected(x, weights):
    shares = {i: Fraction(x.count(i) * weights[i]) / sum(weights[k] for k in x) for i in x}
    return {y: math.prod(shares[i] for i in y) for y in itertools.product(shares, repeat=len(x))}


def ordered_matrix(weights, size, mu, crossover, rate, order):
    """{(x, y): probability}, as the product of the three dense operators."""
    length = len(next(iter(weights)))
    states, masks = list(itertools.product(strings(length), repeat=size)), masks_of(crossover, length)
    rows = {
        "mutation": lambda x: mutated(x, states, mu),
        "crossover": lambda x: crossed(x, masks, rate),
        "selection": lambda x: selected(x, weights),
    }
    factors = [
        fmpq_mat([[fmpq(*row.get(y, 0).as_integer_ratio()) for y in states] for row in map(rows[name], states)])
        for name in order.split("-")
    ]
    pairs, entries = itertools.product(states, states), (factors[0] * factors[1] * factors[2]).entries()
    return {pair: Fraction(int(p.p), int(p.q)) for pair, p in zip(pairs, entries, strict=True)}


def listed_matrix(length, size, draws, replace, masks, rate, order, mu, ordered=False):
    """{(x, y): probability}, by listing every sequence that each step can give.

    `draws(x)` lists (individual, chance) for one draw from x. `replace(x, y)`, if given, lists (population, chance)
    after the parents x have had the offspring y.
    """
    sequences = list(itertools.product(strings(length), repeat=size))
    as_state = tuple if ordered else lambda y: tuple(sorted(y))

    def drawn(x):
        share = defaultdict(int)
        for a, p in draws(x):
            share[a] += p
        return [(y, math.prod(share[a] for a in y)) for y in itertools.product(share, repeat=size)]

    def after(law, step):
        following = defaultdict(int)
        for y, p in law.items():
            for z, q in step(y):
                following[as_state(z)] += p * q
        return following

    states = sorted(set(map(as_state, sequences)))
    operators = {
        "mutation": lambda x: mutated(x, sequences, mu).items(),
        "crossover": lambda x: crossed(x, masks, rate).items(),
        "selection": drawn,
    }
    rows = [{x: after({x: 1}, operators[name]) for x in states} for name in order.split("-")]
    Q = {}
    for x in states:
        law = {x: 1}
        for row in rows:
            law = after(law, lambda y, row=row: row[y].items())
        if replace:
            law = after(law, partial(replace, x))
        Q |= {(x, y): p for y, p in law.items() if p}
    return Q


def simulate(x, weights, mu, crossover, rate, order, rng):
    """One generation, as a program would run it."""
    masks, x = masks_of(crossover, len(x[0])), list(x)
    for name in order.split("-"):
        if name == "mutation":
            x = ["".join("10"[int(bit)] if rng.random() < mu else bit for bit in member) for member in x]
        elif name == "selection":
            x = rng.choices(x, [weights[member] for member in x], k=len(x))
        else:
            rng.shuffle(x)
            for i in range(0, len(x) - 1, 2):
                if rng.random() < rate:
                    x[i : i + 2] = swap(x[i], x[i + 1], rng.choices(list(masks), list(masks.values()))[0])
    return tuple(sorted(x))


@st.composite
def descriptions(draw, shapes, values=None, name="log_fitness"):
    """The arguments of a small GA. Few fitness values make many ties."""
    length, size = draw(st.sampled_from(shapes))
    custom = {(1,): Fraction(1, 3), tuple(range(2, length + 1, 2)): Fraction(2, 3)}
    return {
        name: {genotype: draw(st.integers(0, 4) if values is None else values) for genotype in strings(length)},
        "population": size,
        "crossover": draw(st.sampled_from(["one-point", "uniform", custom, "none"])),
        "crossover_rate": draw(st.sampled_from([Fraction(1, 3), Fraction(1), Fraction(0)])),
        "order": draw(st.sampled_from(ORDERS)),
    }


def from_case(case):
    keys = ["fitness", "log_fitness", "population", "crossover", "crossover_rate", "order"]
    return GeneticAlgorithm(**{key: case[key] for key in keys if key in case})


def state(text):
    return tuple(text.split())
