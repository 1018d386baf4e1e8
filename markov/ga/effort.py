"""Estimates of work, which choose between methods and refuse a computation that would take too long."""

from markov.elimination.effort import most_seconds
from markov.elimination.integers import dense_seconds
from markov.ga.generation import Generation
from markov.ga.populations import Populations
from markov.ga.rates import Rates
from markov.ga.scheme import Scheme
from markov.ga.size import multiset_count
from trees.coding import Coding
from trees.common.errors import TooLargeError
from trees.common.limits import memory_budget, require_memory
from trees.graph import CostGraph

MOST_EXACT_STATES = 1000
MOST_EXACT_MATRIX_BITS = 4 * 10**9
MOST_EXACT_BITS = 10**7
MOST_SYMBOLIC_STATES = 20
MOST_SYMBOLIC_DEGREE = 100
MOST_FORMULA_STATES = 10
MOST_FORMULA_DEGREE = 10
MOST_LEADING_EDGES = 4 * 10**6
MOST_EXACT_LEADING_POPULATION = 500
MOST_COST_STATES = 4096
MOST_COST_SWEEPS = 10**10
"""Edges times multisets: each row of costs takes one sweep."""

MOST_UNCOMPILED_EDGES = 5 * 10**6
"""Edges times sources, for costs too long for the compiled search."""

_DRIFT_STEPS = 30
"""Drift takes about M generations for each factor of e, so excursions often need this many times M + 2."""

_MOST_DRIFT_STEPS = 80
_FEWEST_STEPS = 24
_FLOAT_WAY = "Use floats, which are accurate in every entry: exact=False, or --float in the command."
NO_MATRIX = "stationary() and a family's energies() do without the matrix."


def matrix_bytes(states: int, in_float_range: bool) -> int:
    """The room for a matrix of floats and a solver's copies of it."""
    return 3 * (8 if in_float_range else 16) * states**2


def require_float_matrix(states: int, in_float_range: bool) -> None:
    """Refuse a matrix that could not be worked with."""
    require_memory(matrix_bytes(states, in_float_range), f"working with the matrix on {states:,} states", NO_MATRIX)


def dense_solve_fits(generation: Generation) -> bool:
    """Whether `require_float_matrix` admits this matrix."""
    return matrix_bytes(generation.size, generation.in_float_range) <= memory_budget()


def excursion_budget(space: Populations, generation: Generation) -> int:
    """How many generations of excursions to try: none that would cost more than the dense solve, if that fits."""
    most = _MOST_DRIFT_STEPS * (space.size + 2)
    if not dense_solve_fits(generation):
        return most
    # In units of one sparse multiplication, in floats and in wide floats alike.
    n, edges = len(space), sum(generation.edges)
    dense = (edges - max(generation.edges)) * n + n**3 // 20
    steps = dense // (space.kinds * (edges + 40 * n))
    if steps < _DRIFT_STEPS * (space.size + 2):
        steps //= 4  # Too few to outlast drift, but strong selection may end the excursions at once.
    return min(steps, most) if steps >= _FEWEST_STEPS else 0


def require_exact_matrix(scheme: Scheme, rates: Rates) -> None:
    """Refuse to multiply out Q, whose entries hold the denominators of many rows of selection."""
    space = scheme.space
    sum_bits = rates.weight_bits + space.size.bit_length()
    sums = multiset_count(len({weight.cost for weight in rates.weights}), space.size)
    bits = _row_bits(scheme, rates) + space.size * min(sums * sum_bits, 2 << min(sum_bits, 64))
    _require(scheme, rates, "matrix", bits, len(space) ** 2 * bits <= MOST_EXACT_MATRIX_BITS)


def require_exact_solve(scheme: Scheme, rates: Rates) -> None:
    """Refuse the exact stationary law, whose entries are n times as long as those of the matrix."""
    n, bits = len(scheme.space), _row_bits(scheme, rates)
    practical = bits <= MOST_EXACT_BITS and dense_seconds(n, bits) <= most_seconds()
    _require(scheme, rates, "stationary law", n * bits, practical)


def _row_bits(scheme: Scheme, rates: Rates) -> int:
    space = scheme.space
    crossing = max(chance.denominator.bit_length() for chance in scheme.swaps.values())
    return space.size * (space.length * rates.mutation_bits + rates.weight_bits + space.size.bit_length() + crossing)


def _require(scheme: Scheme, rates: Rates, what: str, bits: int, practical: bool) -> None:
    n = len(scheme.space)
    if rates.symbolic and n > MOST_SYMBOLIC_STATES:
        raise TooLargeError(
            f"a symbolic mu is limited to {MOST_SYMBOLIC_STATES} states, and this GA has {n:,}: give mu a value"
        )
    if rates.symbolic and rates.degree > MOST_SYMBOLIC_DEGREE:
        raise TooLargeError("with a symbolic mu, these irrational values of f^beta make the formulas too long")
    if not practical or n > MOST_EXACT_STATES or bits > MOST_EXACT_BITS:
        digits = f"some {bits * 3 // 10:,}" if bits < 10**18 else "over 1e+17"
        raise TooLargeError(
            f"the exact {what} is impractical: it has {n:,} states and entries of {digits} digits. {_FLOAT_WAY}"
        )


def exact_prefactors_are_practical(scheme: Scheme, rates: Rates) -> bool:
    """Whether the limit as mu falls is to be found exactly. Where f^beta is rational it is, or it is refused."""
    n = len(scheme.space)
    if rates.rational:
        bits = _row_bits(scheme, rates)
        if n * bits > MOST_EXACT_BITS or n > 2 * MOST_EXACT_STATES:
            raise impractical_limit(n, "beta")
        return True
    return not rates.floats and n <= MOST_FORMULA_STATES and rates.degree <= MOST_FORMULA_DEGREE


def require_paths(graph: CostGraph, coding: Coding, sources: int) -> None:
    """Refuse the paths from the uniform populations if the costs are too long, as with many distinct logarithms."""
    if coding.limbs is None:
        practical = sources * len(graph.indices) <= MOST_UNCOMPILED_EDGES
    else:
        practical = sources * len(graph.states) * coding.limbs[0].nbytes <= memory_budget() * 3 // 4
    if not practical:
        raise TooLargeError(
            "the exact costs of this GA are too long for its size, as each prime in the fitness brings a logarithm "
            "of its own. Give log_fitness as decimals in place of fitness, or take a smaller L or M"
        )


def require_all_costs(scheme: Scheme, states: int) -> None:
    """Refuse to list the costs between all pairs of populations."""
    if states > MOST_COST_STATES or len(scheme.space) * scheme.edges > MOST_COST_SWEEPS:
        raise TooLargeError(
            f"this needs the costs between all {states:,} populations, and the limit is {MOST_COST_STATES:,}, or "
            "M = 22 at L = 2. Single costs, energies() and their trees do without them"
        )


def impractical_limit(states: int, parameter: str) -> TooLargeError:
    """The refusal of exact prefactors."""
    return TooLargeError(f"the exact limit on {states:,} states is impractical: give {parameter} as a float")


def require_leading_graph(scheme: Scheme, states: int) -> None:
    """Refuse to put a prefactor on more than `MOST_LEADING_EDGES` edges."""
    edges = 2 * states + scheme.edges
    if edges > MOST_LEADING_EDGES:
        raise TooLargeError(
            f"the leading terms of {states:,} populations need some {edges:,} prefactors, and the limit is "
            f"{MOST_LEADING_EDGES:,}. energies() gives their exponents"
        )
