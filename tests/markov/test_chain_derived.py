from fractions import Fraction

import numpy as np
import pytest

from markov import Chain
from tests.markov.chains import assert_same, build, completed, every_form, fundamental, random_matrix
from trees.common.errors import InputError

seeds = pytest.mark.parametrize("seed", range(5))


def assert_matrix(chain, expected):
    for (x, y), value in np.ndenumerate(np.array(expected)):
        assert_same(chain.probability(chain.states[x], chain.states[y]), value)


@every_form
@seeds
def test_reversal_and_reversibility(seed, form):
    P = np.array(random_matrix(seed, irreducible=True))
    q = np.asarray(Chain(P).stationary())
    backwards = P.T * q / q[:, None]
    assert_matrix(build(P, form).reversed(), backwards)
    assert not build(P, form).is_reversible()
    assert build((P + backwards) / 2, form).is_reversible()


@every_form
def test_a_rare_circulation_breaks_reversibility(form):
    rare = [(0, 2, "1e-500"), (2, 0, "2e-500")]
    claim = build(
        completed(3, [(0, 1, "1/3"), (1, 0, "1/3"), (1, 2, "1/3"), (2, 1, "1/3"), *rare]), form
    ).is_reversible()
    assert not claim
    assert "exact" in form or claim.witness == (0, 2)


def test_transient_states_have_no_past():
    chain = Chain([[0, 1], [0, 1]])
    assert chain.is_reversible().witness == (0,)
    with pytest.raises(InputError, match="state 0 is transient"):
        chain.reversed()


@every_form
@seeds
def test_a_product_chain_lumps_to_its_factor(seed, form):
    A = random_matrix(seed, size=3)
    chain = build(np.kron(A, random_matrix(seed + 9, size=2)), form)
    blocks = [{0, 1}, {2, 3}, {4, 5}]
    for partition in (lambda x: x // 2, {x: x // 2 for x in range(6)}, blocks, dict(enumerate(blocks))):
        assert chain.is_lumpable(partition)
        assert_matrix(chain.lumped(partition), A)


@every_form
@pytest.mark.parametrize("other", ["2e-400", 0])
def test_rare_moves_decide_lumpability(other, form):
    chain = build(completed(3, [(0, 1, "1/2"), (0, 2, "1e-400"), (1, 2, other)]), form)
    assert not chain.is_lumpable([{0, 1}, {2}])
    with pytest.raises(InputError, match=r"not lumpable\. The states . and . share a block"):
        chain.lumped([{0, 1}, {2}])


@pytest.mark.parametrize(
    ("partition", "message"),
    [
        ([{0}], "1 is in no block"),
        ({0: "a"}, "1 is in no block"),
        ([{0, 1}, {1}], "more than one"),
        (3, "a partition is"),
    ],
)
def test_bad_partitions(partition, message):
    with pytest.raises(InputError, match=message):
        Chain(np.eye(2)).lumped(partition)


@every_form
@seeds
def test_watched_chain_is_the_schur_complement(seed, form):
    P = np.array(random_matrix(seed, irreducible=True))
    expected = P[3:, 3:] + P[3:, :3] @ fundamental(P, range(3)) @ P[:3, 3:]
    assert_matrix(build(P, form).watched({3, 4, 5}), expected)


def test_watching_needs_a_sure_return_and_labels_follow():
    chain = Chain([[0, 1, 0], [1, 0, 0], [0, 0, 1]], labels={"pair": {0, 1}, "first": {0}})
    assert chain.watched({0}).probability(0, 0) == Fraction(1)
    assert chain.watched({1, 2}).labels == {"pair": {1}, "first": set()}
    assert chain.lumped({"a": {0, 1}, "b": {2}}).labels == {"pair": {"a"}}
    with pytest.raises(InputError, match="reach 1 and never return"):
        Chain([[0, 1], [0, 1]]).watched({0})
