"""GAs for the tests of the theorems."""

from fractions import Fraction

from hypothesis import strategies as st

from markov.ga import GeneticAlgorithm
from markov.ga.scheme import ORDERS

TABLE = {"111": 10, "000": 9, "001": 5}


def counterexample(**changes):
    keys = {"log_fitness": TABLE, "default": 0, "population": 3, "crossover": "one-point", "crossover_rate": "1/2"}
    return GeneticAlgorithm(**keys | changes)


def of_case(case):
    return GeneticAlgorithm(
        **{key: case[key] for key in ("log_fitness", "population", "crossover", "crossover_rate", "order")}
    )


@st.composite
def algorithms(draw, shapes=((1, 2), (1, 5), (2, 2), (2, 3), (2, 4), (3, 2), (3, 3)), crossovers=None):
    length, population = draw(st.sampled_from(shapes))
    values = draw(st.lists(st.integers(1, 12), min_size=2**length, max_size=2**length))
    table = {f"{genotype:0{length}b}": value for genotype, value in enumerate(values)}
    return GeneticAlgorithm(
        **{draw(st.sampled_from(["log_fitness", "fitness"])): table},
        population=population,
        crossover=draw(st.sampled_from(crossovers or ["one-point", "uniform", "none", {(1,): 1}])),
        order=draw(st.sampled_from(ORDERS)),
    )


lambdas = st.builds(Fraction, st.integers(1, 60), st.sampled_from([1, 2, 7, 100]))
