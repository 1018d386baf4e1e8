"""Matrix Market, NumPy, PRISM and Storm files, checked against scipy's and NumPy's own writers where there are any."""

import gzip
import io
import zipfile
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import io as scipy_io
from scipy import sparse

from evochain import load
from evochain.files import text
from markov.elimination.storage import Sparse
from trees.common.errors import InputError, TooLargeError

P = np.array([[0.125, 0.875, 0], [0, 0.25, 0.75], [1, 0, 0]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def floats(chain):
    matrix = chain.to_float().matrix
    return matrix.toarray() if sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("matrix", [P, np.array([[0.5, 0.125, 0.375], [0.125, 0.75, 0.125], [0.375, 0.125, 0.5]])])
def test_matrix_market_as_scipy_writes_it(tmp_path, form, matrix):
    scipy_io.mmwrite(tmp_path / "m.mtx", form(matrix))
    assert np.array_equal(floats(load(tmp_path / "m.mtx")), matrix)


def test_a_pattern_is_a_random_walk_once_normalized(tmp_path):
    (tmp_path / "m.mtx").write_text("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 2\n2 1\n3 2\n")
    assert load(tmp_path / "m.mtx", normalize=True).stationary()[1] == F(1, 2)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "bsr", "dia"])
def test_scipy_sparse_archives_stay_sparse(tmp_path, form):
    sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(P).asformat(form))
    chain = load(tmp_path / "m.npz")
    assert isinstance(chain.stored, Sparse)
    assert np.array_equal(floats(chain), P)


def test_dense_arrays(tmp_path):
    np.save(tmp_path / "m.npy", np.asfortranarray(P.astype(">f4")))
    np.savez_compressed(tmp_path / "m.npz", P=P, states=["x", "y", "001"])
    assert np.array_equal(floats(load(tmp_path / "m.npy")), P)
    assert load(tmp_path / "m.npz").probability("001", "x") == 1


def test_the_one_list_of_texts_in_an_archive_names_the_states(tmp_path):
    np.savez(tmp_path / "m.npz", P=np.eye(2), names=["a", "b"])
    assert load(tmp_path / "m.npz").states == ("a", "b")


def test_a_stored_zero_is_an_edge_among_costs(tmp_path):
    sparse.save_npz(tmp_path / "m.npz", sparse.coo_array(([0.0, 2.0], ([0, 1], [1, 0]))))
    assert load(tmp_path / "m.npz", entries="costs").costs == {(0, 1): 0, (1, 0): 2}


def header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


def test_declared_sizes_are_checked_before_allocating(tmp_path):
    (tmp_path / "huge.npy").write_bytes(header((10**6, 10**6)))
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive:
        archive.writestr("P.npy", header((10**6, 10**6)))
    np.savez(tmp_path / "wide.npz", format="coo", shape=[10**12] * 2, data=[1.0], row=[0], col=[0])
    (tmp_path / "huge.mtx").write_text(BANNER + f"{10**12} {10**12} 1\n1 1 1\n")
    (tmp_path / "huge.tra").write_text(f"dtmc\n0 {10**12} 1\n")
    for path in tmp_path.iterdir():
        with pytest.raises(TooLargeError):
            load(path)


@pytest.mark.parametrize("text", ["9999999 1\n0 0 1\n", "dtmc\n0 9999998 1\n"])
def test_a_size_that_the_entries_do_not_bear_out_is_refused(tmp_path, text):
    (tmp_path / "m.tra").write_text(text)
    with pytest.raises(TooLargeError, match="9,999,999 states but only 1 entries"):
        load(tmp_path / "m.tra")


def test_a_file_over_the_size_limit_is_not_read(tmp_path):
    with (tmp_path / "m.csv").open("wb") as file:
        file.truncate(text.MOST_BYTES + 1)
    with pytest.raises(TooLargeError, match="200 MB"):
        load(tmp_path / "m.csv")


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("m.npy", lambda path: np.save(path, np.array([[F(1)]])), "never unpickled"),
        ("m.npz", lambda path: np.savez(path, P=np.array([[F(1)]])), "never unpickled"),
        ("m.npy", lambda path: np.save(path, P[:2]), "not a square"),
        ("m.npy", lambda path: np.save(path, P.astype(complex)), "not real"),
        ("m.npy", lambda path: path.write_bytes(header((30, 30))), "too short"),
        ("m.npy", lambda path: path.write_text("0,1\n1,0\n"), "not a sound"),
        ("m.npz", lambda path: path.write_text("0,1\n1,0\n"), "not a sound"),
        ("m.npz", lambda path: np.savez(path, P=P, Q=P), "one matrix, but it holds P, Q"),
        (
            "m.npz",
            lambda path: np.savez(path, format="csr", shape=[1, 1], data=[1.0], indices=[7], indptr=[0, 1]),
            "ind",
        ),
        ("m.xlsx", lambda path: path.write_text("x"), "Save a spreadsheet as CSV"),
        ("m.csv", lambda path: path.mkdir(), "folder"),
        ("m.csv", lambda path: None, "No such file"),
    ],
)
def test_bad_binary_files(tmp_path, name, write, message):
    write(tmp_path / name)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name)


@pytest.mark.parametrize(
    ("transitions", "labels"),
    [
        ("3 4\n0 1 0.1\n0 2 0.9\n1 1 1\n2 2 1\n", '0="init" 1="deadlock" 2="won"\n0: 0\n1: 2\n'),
        (
            "# Transitions (DTMC)\n3 5\n0 1 0.05 a\n0 1 0.05 b\n0 2 9/10\n1 1 1\n2 2 1\n",
            '# Labels\n0="init" 1="deadlock" 2="won"\n0:0\n1: 2\n',
        ),
        ("dtmc\n0 1 0.1\n0 2 0.9\n1 1 1\n2 2 1\n\n", "#DECLARATION\ninit deadlock won\n#END\n0 init\n1 won\n"),
    ],
)
def test_prism_and_storm_with_labels_as_targets(tmp_path, transitions, labels):
    (tmp_path / "m.tra").write_text(transitions)
    (tmp_path / "m.lab").write_text(labels)
    chain = load(tmp_path / "m.tra")
    assert chain.labels == {"init": {0}, "deadlock": set(), "won": {1}}
    assert chain.hitting_probabilities("won")[0] == F(1, 10)


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("m.tra", "mdp\n0 0 0 1\n", "line 1: .*mdp"),
        ("m.tra", "# Transitions (MDP)\n1 1\n0 0 1\n", "MDP"),
        ("m.tra", "1 1 1\n0 0 0 1\n", "line 1: .*MDP"),
        ("m.tra", "2 3\n0 1 1\n1 0 1\n", "declares 3 entries, but the file holds 2"),
        ("m.tra", "2 2\n0 1 1\n1 2 1\n", "line 3: .*outside"),
        ("m.tra", "dtmc\n0 1 1\n1 x 1\n", "line 3: .*whole number"),
        ("m.tra", "dtmc\n0 1 1\n1 0 0.5\n", "line 3: .*sums to 0.5"),
        ("m.tra", "dtmc\n", "no states"),
        ("m.lab", "#DECLARATION\ninit\n#END\n0 goal\n", "m.lab: line 4: .*not declared"),
        ("m.lab", "#DECLARATION\ninit\n0 init\n", "#END"),
        ("m.lab", '0="init"\n5: 0\n', "m.lab: line 2: .*outside"),
        ("m.lab", "init\n", "m.lab: line 1: expected"),
        ("m.sta", "(x)\n0:(1)\n1:(2)\n", "m.sta: there are 2 state names for 1 states"),
        ("m.sta", "(x,y)\n0:(1)\n", "m.sta: line 2: expected 0:"),
        ("m.sta", "0:(1)\n", "m.sta: line 1: expected the names"),
        ("m.tra", "2 2\n0 1:1\n1 1\n", "line 3: there are 2 fields"),
        ("m.mtx", "%%MatrixMarket matrix coordinate complex general\n", "line 1: expected"),
        ("m.mtx", BANNER + "2 3 0\n", "line 2: .*not square"),
        ("m.mtx", BANNER + "1 1 1\n0 0 1\n", "line 3: .*outside the states 1 to 1"),
        ("m.mtx", BANNER + "1 1 2\n1 1 1\n", "declares 2 entries"),
        ("m.json", '{"format": 2, "kind": "chain"}', "upgrade"),
        ("m.json", '{"format": 1, "format": 1}', "twice"),
        ("m.json", "[" * 100_000, "nested"),
        ("m.json", "[[1]]", "CSV"),
        ("m.json", '{"format": 1, "kind": "chain", "states": [0], "transitions": [[0, 1, "1"]]}', "position 1"),
        ("m.json", '{"format": 1, "kind": "chain", "states": [0], "transitions": [[0, 0, null]]}', "null"),
        ("m.json", '{"format": 1, "kind": "result"}', "contents"),
    ],
)
def test_bad_text_files(tmp_path, name, contents, message):
    (tmp_path / "m.tra").write_text("1 1\n0 0 1\n")
    (tmp_path / name).write_text(contents)
    with pytest.raises(InputError, match=message):
        load(tmp_path / name.replace(".lab", ".tra").replace(".sta", ".tra"))


def test_packed_matrix_market(tmp_path):
    with gzip.open(tmp_path / "m.mtx.gz", "wb") as file:
        scipy_io.mmwrite(file, sparse.coo_array(P))
    assert np.array_equal(floats(load(tmp_path / "m.mtx.gz")), P)
    (tmp_path / "long.gz").write_bytes(gzip.compress(b"0" * 10_000))
    with pytest.raises(TooLargeError, match="unpacks to more"):
        text.read_text(tmp_path / "long.gz", 1000)
    for damaged in ((tmp_path / "m.mtx.gz").read_bytes()[:-12], BANNER.encode()):
        (tmp_path / "m.mtx.gz").write_bytes(damaged)
        with pytest.raises(InputError, match=r"not a sound \.gz"):
            load(tmp_path / "m.mtx.gz")


def test_unsigned_counts(tmp_path):
    scipy_io.mmwrite(tmp_path / "m.mtx", np.array([[1, 3], [2, 0]], dtype=np.uint64))
    assert load(tmp_path / "m.mtx", normalize=True).probability(0, 1) == F(3, 4)


@pytest.mark.parametrize("huge", ["1e308", "1e+308", "1.7976931348623157E308"])
def test_the_infinity_of_r_is_no_edge(tmp_path, huge):
    (tmp_path / "m.mtx").write_text(f"{BANNER}2 2 2\n2 1 {huge}\n1 2 .5\n")
    family = load(tmp_path / "m.mtx", entries="costs")
    assert family.costs == {(0, 1): F(1, 2)}
    assert family.energies()[0] == np.inf


def test_prism_by_rows_with_its_states(tmp_path):
    (tmp_path / "m.tra").write_text("3 4\n0 0.1:1:go 0.9:2\n1 1:1\n2 1:2\n")
    (tmp_path / "m.lab").write_text('0="init" 1="won"\n0: 0\n1: 1\n')
    (tmp_path / "m.sta").write_text("# States\n(x,done)\n0:(-1,false)\n1:(0,true)\n2:(7,true)\n")
    chain = load(tmp_path / "m.tra")
    assert chain.labels == {"init": {(-1, False)}, "won": {(0, True)}}
    assert chain.hitting_probabilities("won")[-1, False] == F(1, 10)


@pytest.mark.parametrize("normalize", [False, True])
def test_rates_of_prism_are_never_normalized(tmp_path, normalize):
    (tmp_path / "m.tra").write_text("2 3\n0 1 1\n1 0 3\n1 1 2\n")
    with pytest.raises(InputError, match=r"line 3, .* If it is a CTMC"):
        load(tmp_path / "m.tra", normalize=normalize)


def test_long_decimals_of_prism_are_floats_only_if_they_were_cut_short(tmp_path):
    (tmp_path / "m.tra").write_text("2 3\n0 0 0.3333333333333333\n0 1 0.6666666666666667\n1 0 1\n")
    assert not load(tmp_path / "m.tra").exact
    (tmp_path / "m.tra").write_text("2 3\n0 0 0.205891132094649\n0 1 0.794108867905351\n1 0 1\n")
    assert load(tmp_path / "m.tra").probability(0, 0) == F(9, 10) ** 15
