import pickle

import pytest

from markov import RareChain
from potentials import Space, check_propositions, check_suzuki, derive_bounds, find_potential, lambda_profile, search
from tests.potentials.instances import counterexample
from trees import cycle_hierarchy, shortest_paths, virtual_energies

V = {("a", "b"): 1, ("b", "a"): "log(9)", ("b", "c"): 5, ("c", "b"): 3}

RESULTS = {
    "energies": lambda: virtual_energies(V),
    "networkx": lambda: virtual_energies(V, "networkx"),
    "relative": lambda: virtual_energies(V).relative,
    "certificate": lambda: virtual_energies(V).certificate("a"),
    "hierarchy": lambda: cycle_hierarchy(V),
    "paths": lambda: shortest_paths(V, "a"),
    "potential": lambda: find_potential(V),
    "no potential": lambda: find_potential(V | {("a", "c"): 1}),
    "family": lambda: (family := RareChain(V)).costs and family,
    "leading": lambda: RareChain(V).leading(),
    "verdict": lambda: check_suzuki(counterexample(), 16),
    "profile": lambda: lambda_profile(counterexample()),
    "profile at": lambda: lambda_profile(counterexample()).at(3),
    "propositions": lambda: check_propositions(counterexample(population=2)),
    "derivation": derive_bounds,
    "search": lambda: search(Space(2, 2, log_fitness=range(3), lam=1), "potential", workers=1),
}


@pytest.mark.parametrize("name", RESULTS)
def test_results_can_be_sent_to_another_process(name):
    result = RESULTS[name]()
    text = str(result)
    assert str(pickle.loads(pickle.dumps(result))) == text  # noqa: S301
