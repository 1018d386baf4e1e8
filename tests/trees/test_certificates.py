from dataclasses import replace

import pytest

from tests.trees.graphs import PALETTES, enumerated_energies, random_graphs
from trees import check_certificate, virtual_energies

V = {(0, 1): 1, (1, 0): 2, (1, 2): 5, (2, 1): 3, (0, 2): 9}
PROOF = replace(virtual_energies(V).certificate(2), order=(0, 1, 2), sets=((0, 1, 1), (1, 2, 2), (0, 2, 3)))


def test_a_sound_certificate_passes():
    assert check_certificate(V, PROOF)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"order": (0, 1, 1)}, "other states"),
        ({"tree": ((0, 1), (1, 0))}, "not a tree"),
        ({"tree": ((0, 1),)}, "not a tree"),
        ({"tree": ((0, 1), (2, 1)), "root": 0}, "not a tree"),
        ({"tree": ((1, 0), (2, 0)), "root": 0}, "no edge 2 -> 0"),
        ({"cost": 5}, "stated cost"),
        ({"sets": ((0, 3, 6),)}, "holds the root"),
        ({"sets": ((0, 1, 7), (0, 2, -1))}, "negative"),
        ({"sets": ((0, 1, 1),)}, "do not add up"),
        ({"sets": ((0, 2, 6),)}, "1 -> 2 costs less"),
        ({"tree": ((1, 0), (0, 2)), "cost": 11, "sets": ((0, 1, 1), (1, 2, 2), (0, 2, 8))}, "1 -> 2 costs less"),
    ],
)
def test_each_flaw_is_found(change, reason):
    claim = check_certificate(V, replace(PROOF, **change))
    assert not claim
    assert reason in claim.reason


def test_a_certificate_fails_once_another_tree_is_cheaper():
    for n, costs in random_graphs(PALETTES["small integers"], 30, (3, 5)):
        W = virtual_energies(costs, states=range(n))
        for root in W.stable:
            proof = W.certificate(root)
            for pair in set(costs) - set(proof.tree):
                lowered = costs | {pair: costs[pair] - 1}
                if check_certificate(lowered, proof, states=range(n)):
                    assert enumerated_energies(n, lowered)[root] == proof.cost


def test_an_edge_passes_down_to_the_weights_of_the_sets_that_it_leaves():
    for n, costs in random_graphs(range(20), 15, (6, 9)):
        W = virtual_energies(costs, states=range(n))
        for proof in map(W.certificate, W.stable):
            sets = [(proof.order[start:stop], weight) for start, stop, weight in proof.sets]
            for x, y in (pair for pair in set(costs) - set(proof.tree) if pair[0] != proof.root):
                load = sum(weight for members, weight in sets if x in members and y not in members)
                assert check_certificate(costs | {(x, y): load}, proof, states=range(n))
                assert not check_certificate(costs | {(x, y): load - 1}, proof, states=range(n))
