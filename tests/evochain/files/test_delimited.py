"""Matrices in CSV and TSV, as programs write them and as people type them."""

import math
from fractions import Fraction as F

import numpy as np
import pandas as pd
import pytest
import sympy

from evochain import load
from markov import Chain
from markov.elimination.storage import Sparse
from markov.rare import RareChain
from tests.reference import assert_close, published
from trees.common.errors import InputError, TooLargeError

NAMED = {("a", "a"): F(1, 4), ("a", "b"): F(3, 4), ("b", "a"): F(1)}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "matrix.csv"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return load(path, **options)

    return read


def moves(chain):
    return {(x, y): p for x, y, p in chain.transitions()}


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\na,0.25,0.75\nb,1,0\n",
        "a,b\n1/4,3/4\n1,0",
        "a,0.25,0.75\nb,1,0\n",
        '"a" "b"\n"a" 0.25 0.75\n"b" 1 0\n',
        "state\ta\tb\r\na\t25%\t75%\r\nb\t100%\t\r\n",
        "\ufeff;a;b\ra;0,25;0,75\rb;1;0\r;;\r;;\r",
        'from,a,b\na,"0,25","0,75"\nb,1,0\n',
        "sep=;\n;a;b\na;2.5E-01;.75\nb;1.0;0\n",
        "My chain,,\n,,\nsecond title\n, a , b ,\n\n a , 0.25, 0.75,\n   \nb,1,0,\n",
        "# made on Monday, at noon; by hand\n,b,a\na,0.75,0.25\nb,0,1\n",
        ",A,B\na,0.25,0.75\nb,1,0\n",
        "b,a,\n0.75,0.25,a\n0,1,b\n",
        ",,,\n,,a,b\n,a,0.25,0.75\n,b,1,0\n",
        "from,to,probability\na,a,0.25\na,b,0.75\nb,a,1\n",
        "Remark|P|Target|Source\nx|1/4|a|a\n|3/4|b|a\n|1|a|b\n",
        "Moves, as counted\nStates,,Values\nfrom,to,p\na,a,0.25\na,b,0.75\nb,a,1\n",
        '"a"\t"b"\n"0.25"\t"0.75"\n"1"\t"0"\n',
        '"","V1","V2"\n"a",0.25,0.75\n"b",1,0\n',
        '"a" "b"\n"1" 0.25 0.75\n"2" 1 0\n',
        ",a,b\n0,0.25,0.75\n1,1.0,0.0\n",
        ",0,1\na,0.25,0.75\nb,1.0,0.0\n",
        "a,a,0.25\na,b,0.75\nb,a,1\n",
        "a,a,0.25,rare\na,b,0.75,\nb,a,1,sure\n",
        '"from" "to" "p"\n"1" "a" "a" 0.25\n"2" "a" "b" 0.75\n"7" "b" "a" 1\n',
        '"from","to","p"\n"1","a","a",0.25\n"2","a","b",0.75\n"3","b","a",1\n',
        "from\tto\tp\n1\ta\ta\t0.25\n2\ta\tb\t0.75\n3\tb\ta\t1\n",
        ",a,b,Remarks\na,0.25,0.75,as counted\nb,1,0,\n",
        ",a,b,Notes\na,0.25,0.75,\nb,1,0,\n",
        ",b,a\na,0.75,0.25,as counted\nb,0,1\n",
        "state,meaning,a,b\na,asleep,0.25,0.75\nb,busy,1,0\n",
        "a,b,why\n0.25,0.75,as counted\n1,0,sure\n",
        "a,b\n0.25,0.75,as counted\n1,0,sure\n",
        ",,a,b\na,,0.25,0.75\nb,,1,0\n",
        ",a,,b\na,0.25,,0.75\nb,1,,0\n",
        "a  a  0.25\na  b  0.75\nb  a  1\nb  b  0\n",
    ],
)
def test_every_spelling_gives_the_same_exact_chain(read, text):
    chain = read(text)
    assert chain.exact
    assert chain.states == ("a", "b")
    assert moves(chain) == NAMED


@pytest.mark.parametrize(
    "text",
    ["0.25,0.75\n1,0\n", ",0,1\n0,0.25,0.75\n1,1,0\n", "0,1\n0.25,0.75\n1,0\n", "0 0 .25\n0 1 .75\n1 0 1\n1 1 0\n"],
)
def test_numbered_states_are_integers(read, text):
    assert moves(read(text)) == {(0, 0): F(1, 4), (0, 1): F(3, 4), (1, 0): 1}


def test_names_keep_their_zeros(read):
    assert read(",01,10\n01,0,1\n10,1,0\n").states == ("01", "10")
    assert read("from,to,p\n001,1,1\n1,001,1\n").states == ("001", "1")


def test_a_square_of_numbers_is_a_matrix_and_one_cell_is_one_too(read):
    assert moves(read("0,1,0\n0,0,1\n1,0,0\n")) == {(0, 1): 1, (1, 2): 1, (2, 0): 1}
    assert moves(read("1\n")) == {(0, 0): 1}


@pytest.mark.parametrize("third", ["0.3333333333333333", "3.333333333333333148e-01", "0.333333333333", "0.3333333333"])
def test_printed_floats_load_as_floats_and_say_so(read, third):
    law = read(f"{third},{third},{third}\n" * 3).stationary()
    assert not law.exact
    assert "floats" in str(law)
    assert_close(law[0], F(1, 3))


def test_numpy_output_is_float_even_where_its_rows_sum_to_one(tmp_path):
    np.savetxt(tmp_path / "m.txt", [[0.5, 0.5], [1, 0]], header="a comment")
    chain = load(tmp_path / "m.txt")
    assert not chain.exact
    assert chain.matrix.tolist() == [[0.5, 0.5], [1, 0]]


@pytest.mark.parametrize("mark", ".,")
def test_printed_costs_are_floats_with_either_decimal_mark(read, mark):
    costs = read(f"from;to;cost\na;b;5{mark}0000000000000000e-01\n").costs
    assert list(map(repr, costs.values())) == ["0.5"]


def test_short_floats_load_too(tmp_path):
    np.savetxt(tmp_path / "m.txt", np.full((3, 3), 1 / 3, dtype=np.float32))
    assert_close(load(tmp_path / "m.txt").stationary()[0], F(1, 3))


def test_names_may_differ_in_case_alone(read):
    assert read("from,to,cost\nA,a,1\na,A,2\n").energies().stable == {"a"}


def test_decimals_below_the_float_range_keep_their_digits(read):
    law = read("1,1e-400\n3e-500,1\n").stationary()
    assert_close(law[0], "3e-100")


def test_three_digits_are_refused_with_the_sum_and_normalized_on_request(read):
    text = "1,0,0\n0.333,0.333,0.333\n0,0,1\n"
    with pytest.raises(InputError, match=r"line 2: .*sums to 0\.999 .*normalize=True"):
        read(text)
    assert read(text, normalize=True).probability(1, 0) == F(1, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (",,\n,,\n", "no table"),
        ("0.5,0.25\n0.5,0.75\n", "columns do sum to 1"),
        ("0.5,0.5\n1.5,-0.5\n", "line 2: the entry from 1 to 1 is negative"),
        ("0.33333,0.33333,0.33333\n1,0,0\n0.5,0,0\n", "line 3: .*sums to 0.5"),
        ("1.0000000000000000e+00,-1.0000000000000000e-400\n0,1.0000000000000000e+00\n", "line 1, .*negative"),
        ("0.9999999999,0\n0.5,0.5\n", "line 1: .*sums to 1 - 1e-10"),
        ("1,1e-10\n0.5,0.5\n", r"line 1: .*sums to 1 \+ 1e-10"),
        ("from,to,cost\nup,down,1\nDOWN,up,2\nup,up,0\ndown,down,0\n", "line 3: is 'DOWN' meant to be 'down'"),
        (",a,b,Sum\na,1,0,1\nb,0,1,1\n", "line 1: 'Sum' names a column only"),
        ("1-p,p\nq,1-q\n", "line 1: '1-p' is not a number or a formula in eps"),
        ("i,j,cost\n0,1,5\n1,2,5\n2,0,5\n", "line 1: call the first two columns"),
        ("0.5,0.5\nnan,1\n", "line 2, .*NaN"),
        ("0.5,0.5\n1,inf\n", "line 2, .*entries='costs'"),
        ("0.5,0.5\nn/a,1\n", "line 2, .*'n/a'"),
        ("0.5,0.5\n1/0,1\n", "line 2, .*divides by zero"),
        ("0.5,0.5\n2-Jan,0.5\n", "line 2, .*date"),
        ("0.5,0.5\n__import__('os'),1\n", "line 2"),
        ("0.5,0.5\n1\n", "line 2: '1' is one cell"),
        ("0.5,0.5\n1,0\n1,0\n", "not a square"),
        (",a,b\na,1,0\nc,0,1\n", "line 3: the row 'c'"),
        (",a,b\na,1,0\nb,0,1\nTotal,1,1\n", "totals"),
        ("a,a\n1,0\n0,1\n", "more than once"),
        ("from,to,p\na,b,1\nb,a,1\na,b,1\n", "line 4, .*twice, first on line 2"),
        ("from,to,p\na,b,1\n", "'b' sums to 0"),
        ("from,to,p\na,b,0,5\n", "line 2: .*decimal comma"),
        ("from,to,p\na,,1\n", "line 2: .*empty"),
        ("from,to\na,b\n", "line 1: .*probability, rate or cost"),
        ("from,to,cost\n", "no edges"),
        ("from;to;cost\na;b;1,234\nb;a;2\n", "line 2, .*1234 or 1.2340"),
        ("from;to;cost\na;b;1.234\nb;a;2,5\n", "line 2, .*1234 or 1.2340"),
        ("from;to;cost\na;b;1.234\nb;a;2\n", "line 2, .*1234 or 1.2340"),
        ("0,1,2\n1,0,1\n1,2,1\n2,0,1\n", "first row names the states or a list of 4 edges"),
        ('a,"b\n1,0\n0,1\n', "line 1: a quotation mark"),
        ("1,0\n0,1 \xe9\n".encode("cp1252"), "line 2: .*UTF-8"),
        ("1,0\n0,1\n".encode("utf-16"), "UTF-8"),
        ("1,0\n0,1\n".encode("utf-16-le"), "NUL"),
    ],
)
def test_bad_files_are_refused_with_place_and_cause(read, text, message):
    with pytest.raises(InputError, match=f"matrix.csv: .*{message}"):
        read(text)


def test_huge_numbers_are_refused_quickly(read):
    for entry in ("1e999999999", "9^9^9^9", "(" * 150 + "-" * 150 + "1" + ")" * 150):
        with pytest.raises(TooLargeError):
            read(f"1,0\n0,{entry}\n")


def test_entries_in_eps_give_a_family(read):
    case = published("openspiel_ssd_4state")
    family = read("\n".join(",".join(row) for row in case["input"]["P"]))
    assert isinstance(family, RareChain)
    assert list(family.limit().values()) == [F(p) for p in case["published"]["limit"]]


@pytest.mark.parametrize("rare", ["eps^2", "EPSILON**2", "\u03b5^2", "exp(-2*beta)", "eps*exp(-\u03b2)"])
def test_eps_is_exp_of_minus_beta(read, rare):
    assert read(f"1 - {rare},{rare}\n1/2,1/2\n").leading()[1] == (2, 2)


def test_costs_are_costs_only_where_the_file_or_the_caller_says_so(read):
    square = "0,1\n0.5,0.5\n"
    assert isinstance(read(square), Chain)
    assert read(square, entries="costs").energies().relative[1] == F(1, 2)
    assert read("cost,a,b\na,-,log(10)\nb,0,inf\n").costs == {("a", "b"): sympy.log(10), ("b", "a"): 0}
    assert read("from,to,cost\na,b,1\n").energies()["a"] == math.inf
    with pytest.raises(InputError, match="holds costs, so it cannot be read as probabilities"):
        read("from,to,cost\na,b,1\nb,a,1\n", entries="probabilities")


def test_the_unnamed_matrices_of_r_and_pandas(read):
    assert moves(read('"","V1","V2"\n"1",0.25,0.75\n"2",1,0\n')) == {(1, 1): F(1, 4), (1, 2): F(3, 4), (2, 1): 1}
    assert moves(read("0,0,1,0\n1,0,0,1\n2,1,0,0\n")) == {(0, 1): 1, (1, 2): 1, (2, 0): 1}


@pytest.mark.parametrize("options", [{}, {"delimiter": ",", "fmt": "%g"}])
def test_numpy_writes_the_header_of_edges_as_a_comment(tmp_path, options):
    np.savetxt(tmp_path / "m.txt", [[0, 1, 3], [1, 2, 5], [2, 0, 4]], header="from to cost", **options)
    family = load(tmp_path / "m.txt")
    assert family.costs == {(0, 1): 3, (1, 2): 5, (2, 0): 4}
    assert set(map(type, family.states)) == {int}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("0,1,3\n1,2,5\n2,0,4\n", {"entries": "costs"}, "lines 1 to 3 may be a matrix or three edges"),
        ("u,v,w\n0,1,3\n1,2,5\n2,0,4\n", {"entries": "costs"}, "lines 2 to 4 may be a matrix or three edges"),
        ("0,1,3\n1,0,2\n2,1,0\n", {"entries": "costs"}, "may be a matrix or three edges"),
        ("1,2,7\n3,2,5\n4,3,6\n", {"entries": "costs"}, "may be a matrix or three edges"),
        ("0 0 0.5\n0 1 0.5\n1 0 1\n", {"normalize": True}, "three edges"),
        (",a,b,All\na,1,2,3\nb,1,,1\nAll,2,2,4\n", {"normalize": True}, "line 4: .* totals"),
        ("To\\From,a,b,c\na,0,1,0\nb,0,0,1\nc,1,0,0\n", {}, "line 1: .* from the columns to the rows"),
        ("1-p,p\n0,1\n", {}, "line 1: '1-p' is not a number or a formula in eps"),
        (",a,b\na,0,1\n1,1,0\n", {}, "line 3: the row '1' is not one of the columns"),
    ],
)
def test_what_would_pass_for_another_matrix_is_refused(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)


def test_small_squares_of_integers_are_still_matrices(read):
    assert read("1,1,2\n1,2,1\n2,1,1\n", normalize=True).probability(0, 2) == F(1, 2)
    assert read("0,5,2\n4,0,1\n2,1,0\n", entries="costs").costs[0, 2] == 2
    assert read("a,0,1,2\nb,1,0,1\nc,2,1,0\n", entries="costs").costs["a", "c"] == 2


def test_negative_costs_have_energies_but_no_limit(read):
    family = read("from,to,cost\na,b,-1/2\nb,a,2\n")
    assert dict(family.energies()) == {"a": 2, "b": F(-1, 2)}
    assert "-1/2" in str(family)
    with pytest.raises(InputError, match="from 'a' to 'b' is negative"):
        family.limit()


def test_states_may_be_called_source_and_target(read):
    assert read("cost,source,target\nsource,,1\ntarget,2,\n").costs == {
        ("source", "target"): 1,
        ("target", "source"): 2,
    }


def test_an_empty_row_cannot_shift_unnamed_costs(read):
    with pytest.raises(InputError, match="no empty cell"):
        read(",1,\n,,\n2,3,\n", entries="costs")


def test_prefactors_set_the_proportions(read):
    assert read("from,to,cost,prefactor\na,b,2,1\nb,a,2,3\n").limit()["a"] == F(3, 4)
    assert "same prefactor" in str(read("from,to,cost\na,b,2\nb,a,2\n"))


def test_a_long_list_of_edges_stays_sparse(read):
    count = 30_000
    chain = read("from,to,p\n" + "".join(f"{x},{(x + 1) % count},0.9\n{x},{x},0.1\n" for x in range(count)))
    assert isinstance(chain.stored, Sparse)
    assert chain.probability(count - 1, 0) == F(9, 10)


COUNTS = [[1, 2, 1], [3, 0, 1], [2, 2, 4]]


@pytest.mark.parametrize(
    ("labels", "options", "states"),
    [
        ({"index": [1, 2, 3]}, {}, (1, 2, 3)),
        ({"columns": [1, 2, 3]}, {}, (1, 2, 3)),
        ({"index": [30, 10, 20]}, {}, (30, 10, 20)),
        ({"index": [0.1, 0.2, 0.7]}, {}, (0.1, 0.2, 0.7)),
        ({"columns": [10, 20, 30]}, {}, (10, 20, 30)),
        ({"index": [10, 20, 30]}, {"index_label": "level"}, (10, 20, 30)),
        ({"index": [10, 20, 30]}, {"header": False}, (10, 20, 30)),
        ({"index": [1, 2, 3], "columns": [1.0, 2.0, 3.0]}, {}, (1, 2, 3)),
    ],
)
def test_numbers_that_label_a_frame_are_its_states(read, labels, options, states):
    chain = read(pd.DataFrame(COUNTS, **labels).to_csv(**options), normalize=True)
    assert chain.states == states
    assert chain.matrix.tolist() == [[F(count, sum(row)) for count in row] for row in COUNTS]


RUN = np.array([3, 1, 2, 1, 1, 2, 2, 1, 2, 0])


@pytest.mark.parametrize(
    "text",
    [
        pd.crosstab(RUN[:-1], RUN[1:]).to_csv(),
        pd.crosstab(RUN[:-1], RUN[1:]).rename_axis(None).to_csv(),
        pd.DataFrame(COUNTS, [1, 2, 3], [10, 20, 30]).to_csv(),
        '"","0","1","2"\n"1",1,2,1\n"2",3,0,1\n"3",2,2,4\n',
    ],
)
def test_rows_and_columns_of_different_states_are_refused(read, text):
    with pytest.raises(InputError, match="is not one of the columns"):
        read(text, normalize=True)


@pytest.mark.parametrize(
    "text",
    [
        "10,20,30\n0,1,2\n1,0,3\n2,3,0\n",
        "30,10,20\n0,1,2\n1,0,3\n2,3,0\n",
        "1,2,4\n0,1,2\n1,0,3\n2,1,0\n",
        "10,0,2\n20,3,0\n",
        "0,0,2\n1,1,0\n",
    ],
)
@pytest.mark.parametrize("options", [{"entries": "costs"}, {"normalize": True}])
def test_numbers_that_may_be_names_or_an_edge_are_refused(read, text, options):
    with pytest.raises(InputError, match=r"names the states or a list of \d edges.*name both"):
        read(text, **options)


def test_numbers_head_a_matrix_where_nothing_else_fits(read):
    assert read("10,20,30\n0,1.5,2\n1,0,3\n2,3,0\n", entries="costs").costs[10, 20] == F(3, 2)
    assert read("10,20,30\n0,1,0\n0,0,1\n1,0,0\n").probability(30, 10) == 1
    assert moves(read("0,2,1\n2,1,1\n1,0,0.5\n1,1,0.5\n"))[1, 0] == F(1, 2)
    assert read("0,1,3\n1,0,2\n", entries="costs").costs == {(0, 1): 3, (1, 0): 2}


@pytest.mark.parametrize(
    ("text", "matrix"),
    [
        (",0.5,0.5\n,1,\n,0.25,0.75\n", [[0, 0.5, 0.5], [0, 1, 0], [0, 0.25, 0.75]]),
        ("0.5,0.5,\n1,,\n0.25,0.75,\n", [[0.5, 0.5, 0], [1, 0, 0], [0.25, 0.75, 0]]),
        ("a,0.5,0.5,\nb,1,,\nc,0.25,0.75,\n", [[0.5, 0.5, 0], [1, 0, 0], [0.25, 0.75, 0]]),
        ("0.5,,0.5\n1,,0\n0,,1\n", [[0.5, 0, 0.5], [1, 0, 0], [0, 0, 1]]),
        ("0,,0.5,0.5\n1,,0.5,0.5\n2,,1,\n", [[0, 0.5, 0.5], [0, 0.5, 0.5], [0, 1, 0]]),
        ("0.5,,0.5\n1,,0\n", [[0.5, 0.5], [1, 0]]),
        (",0.25,0.75\n0.5,0.5,0\n1,0,0\n", [[0, 0.25, 0.75], [0.5, 0.5, 0], [1, 0, 0]]),
    ],
)
def test_an_empty_column_holds_zeros_if_the_square_needs_it(read, text, matrix):
    assert read(text).matrix.tolist() == matrix


@pytest.mark.parametrize("text", ["from,to,rate\na,b,3\nb,a,1\n", "rate,a,b\na,0,3\nb,1,0\n"])
def test_rates_are_never_normalized(read, text):
    with pytest.raises(InputError, match="rates are not normalized"):
        read(text, normalize=True)


WALK = np.array([[0, 1, 2], [1, 0, 6], [2, 6, 1]]) / np.array([[3], [7], [9]])


@pytest.mark.parametrize("form", ["%.5g", "%.6f", "%.7g", "%.9g", "%.7e", "%.15g"])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_printed_walk_is_a_reversible_chain_of_floats(read, form, kind):
    chain = read("\n".join(",".join(form % p for p in row) for row in WALK.astype(kind)))
    assert not chain.exact
    assert chain.is_reversible()
    assert np.allclose(chain.matrix.sum(axis=1), 1, 0, 1e-14)
    assert np.allclose(chain.stationary(), np.array([3, 7, 9]) / 19, 1e-4, 0)
    assert ("printed from floats" if (form, kind) == ("%.15g", np.float64) else "rounded") in str(chain.stationary())


@pytest.mark.parametrize("diagonal", ["-2.8e-17", "-2.77555756156289e-17", "-2.7755575615628914e-17"])
def test_a_diagonal_that_rounding_made_negative_is_zero(read, diagonal):
    chain = read(f"{diagonal},0.9,0.1\n1,0,0\n1,0,0\n")
    assert chain.matrix[0].tolist() == [0, 0.9, 0.1]


@pytest.mark.parametrize("text", ["probability,a,b\na,-3,3\nb,1,-1\n", "0,3\n1,0\n"])
def test_a_matrix_of_rates_gets_no_advice_to_normalize(read, text):
    with pytest.raises(InputError, match="continuous time") as refusal:
        read(text)
    assert "normalize" not in str(refusal.value)


def test_costs_that_r_printed_keep_their_tie(read):
    third = "0.333333333333333"
    family = read(f"cost,a,b,c\na,Inf,{third},Inf\nb,0,Inf,{third}\nc,Inf,0.666666666666667,Inf\n")
    assert family.energies().stable == {"a", "c"}


@pytest.mark.parametrize(
    "text", ["0,1,1\n1,0,3\n", "0,1,1\n1,0,1\n", "0,1,5\n1,0,2\n1,2,1\n2,0,3\n", "1,2,\n3,1,\n1,1,\n"]
)
def test_counts_that_fit_two_layouts_are_refused(read, text):
    with pytest.raises(InputError, match=r"may be a matrix .* or "):
        read(text, normalize=True)


@pytest.mark.parametrize("edges", [[(0, 1, 5), (1, 2, 3)], [(0, 1, 5), (1, 0, 2), (1, 2, 1), (2, 0, 3)]])
def test_connected_edges_are_no_matrix_of_costs_that_charges_for_staying(read, edges):
    text = "".join(f"{x},{y},{cost}\n" for x, y, cost in edges)
    assert read(text, entries="costs").costs == {(x, y): cost for x, y, cost in edges}


def test_a_trailing_comma_is_no_state_where_zeros_are_written_out(read):
    assert read("0,1,\n0.75,0.25,\n1,0,\n").matrix.tolist() == [[0.75, 0.25], [1, 0]]
    assert read("0,1,\n3,1,\n2,0,\n", normalize=True).matrix.tolist() == [[0.75, 0.25], [1, 0]]
    assert read("1,2,\n0,1,\n2,0,\n", entries="costs").costs == {(1, 2): 1, (2, 1): 2}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("i,j,rate\n0,1,3\n1,2,1\n2,0,5\n", {"normalize": True}, "call the first two columns"),
        ("# from to rate\n0 1 3\n1 2 1\n2 0 5\n", {"normalize": True}, "not normalized"),
        ("10,20,30\n9,10,20\n10,9,30\n20,9,9\n", {"entries": "costs"}, "names the states or a list of 4 edges"),
        ("0,a,b,1\n1,b,a,2\n", {"entries": "costs"}, "2 rows of 4 cells"),
    ],
)
def test_edges_and_matrices_are_not_taken_for_each_other(read, text, options, message):
    with pytest.raises(InputError, match=message):
        read(text, **options)
