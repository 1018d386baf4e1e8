"""Making a family, beside the work of the user's own function."""

import runpy
from fractions import Fraction
from pathlib import Path

import sympy

from benchmarks.harness import Case, Race
from markov import Chain, RareChain
from markov.rare.formulas import asymptotics, powers

EXAMPLES = Path(__file__).parent.parent / "examples"
SIDE = 354
PLAYERS = 40


def lattice(beta: str) -> Race:
    """Metropolis on a torus of 125,316 states, with four moves each."""
    quarter, costs = Fraction(1, 4), [Fraction(k, 2) for k in range(5)]
    height = [[(i * i + 3 * j + i * j) % 5 for j in range(SIDE)] for i in range(SIDE)]
    states = [(i, j) for i in range(SIDE) for j in range(SIDE)]

    def step(state: tuple[int, int]) -> dict[tuple[int, int], tuple[Fraction, Fraction]]:
        i, j = state
        around = ((i + 1) % SIDE, j), ((i - 1) % SIDE, j), (i, (j + 1) % SIDE), (i, (j - 1) % SIDE)
        return {(k, m): (quarter, costs[max(height[k][m] - height[i][j], 0)]) for k, m in around}

    def agree(chain: Chain, moves: int) -> bool:
        weight = sympy.exp(-sympy.log(4) / 2 if chain.exact else -1) / 4
        return moves == 4 * len(chain.states) and abs(chain.probability((0, 0), (1, 0)) / weight - 1) < 1e-14

    return Race(lambda: RareChain.explore((0, 0), step).at(beta), lambda: sum(map(len, map(step, states))), agree)


def logit() -> Race:
    """Each side starts with empty caches."""

    def formulas() -> list[dict[int, sympy.Expr]]:
        sympy.core.cache.clear_cache()
        for cached in (asymptotics.leading_term, powers.as_quotient):
            cached.cache_clear()
        beta = sympy.Symbol("beta")

        def adopts(others: int) -> sympy.Expr:
            share = sympy.Rational(others, PLAYERS - 1)
            return sympy.exp(3 * beta * share) / (sympy.exp(3 * beta * share) + sympy.exp(2 * beta * (1 - share)))

        rows = []
        for n in range(PLAYERS + 1):
            up, down = (PLAYERS - n) * adopts(n) / PLAYERS, n * (1 - adopts(n - 1)) / PLAYERS
            rows.append({n - 1: down, n: 1 - up - down, n + 1: up})
        return rows

    def stable() -> frozenset[object]:
        return RareChain.explore(0, formulas().__getitem__).energies().stable

    return Race(stable, formulas, lambda found, _: found == {PLAYERS})


def ising() -> Race:
    energy = runpy.run_path(str(EXAMPLES / "ising.py"))["energy"]

    def flips(state: int) -> list[int]:
        return [state ^ 1 << i for i in range(16)]

    def transition() -> tuple[object, int]:
        family = RareChain.metropolis(energy, flips, start=0)
        return family.hitting_times({2**16 - 1})[0], len(family.gate({0}, {2**16 - 1}))

    def alone() -> int:
        return len([(energy(state), flips(state)) for state in range(2**16)])

    return Race(transition, alone, lambda found, _: found == ((Fraction(1, 4), Fraction(-7, 2)), 96))


CASES = [
    Case("family of 500,000 moves: explore and at, floats", "the step function alone", lambda: lattice("2"), 10),
    Case("family of 500,000 moves: explore and at, exact", "the step function alone", lambda: lattice("log(4)"), 10),
    Case("family of logit formulas, 41 states: write, read and W", "writing them in sympy", logit, None),
    Case("family of the 4 x 4 Ising model: time and gate", "the energies and neighbours alone", ising, None),
]
