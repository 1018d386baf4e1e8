"""scipy's sparse direct solve, with a proof of its accuracy.

With the weight of one state fixed at 1, the others solve x M = b for a nonsingular M-matrix M, whose inverse has no
negative entry. So if x has the residual r, and z M >= |r| for some z, then z bounds the error of each entry of x. The
solve subtracts and may be wrong, but the check allows for every rounding error of its own.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import splu

from markov.domains import FloatArray, Wide
from markov.domains.wide import split_sums
from markov.elimination.storage import Matrix, entries, off_diagonal
from trees.common.containers.arrays import Floats, Indices
from trees.common.errors import AccuracyError
from trees.common.machine.progress import progress

TOLERANCE = 1e-12
"""The relative error that is proven for every entry."""

_EPSILON = 2.0**-52
_RANGE = 2.0**900  # Flows between its inverse and itself, and their rounding errors, are normal floats.
_ROUNDS = 4
_UNORDERED = 1000  # So few states are factorised in any order before the kernels would be loaded.


def checked_weights(P: Matrix) -> Wide:
    """The stationary law of an irreducible P with two or more states, up to a factor."""
    rows, columns, values = entries(off_diagonal(P))
    rates, n = Wide.of(values).to_floats(), P.shape[0]
    if not (rates.min() > 1 / _RANGE and rates.max() < _RANGE):
        raise _refusal("the chain has entries at the edge of the float range or beyond it")
    with progress("Solving with scipy"), np.errstate(all="ignore"):
        system = _System(rows, columns, rates, n)
        fixed = int(np.argmax(np.bincount(columns, rates, n) / system.outflow))
        for _ in range(2):
            weights, proven = system.attempt(fixed)
            if proven:
                return Wide.of(weights)
            # The system is best conditioned with its likeliest state fixed, which even a poor solve points to.
            fixed = int(np.argmax(np.nan_to_num(np.abs(weights * system.outflow))))
    raise _refusal("the chain is too ill-conditioned for a method that subtracts")


def _refusal(cause: str) -> AccuracyError:
    return AccuracyError(
        f"spsolve cannot vouch for a relative error of {TOLERANCE:g}: {cause}. Use the default method."
    )


class _System:
    def __init__(self, rows: Indices, columns: Indices, rates: Floats, n: int) -> None:
        self.rows, self.columns, self.rates, self.n = rows, columns, rates, n
        self.outflow = FloatArray(rates).sum_by(rows, n).raw
        self.matrix = diags_array(self.outflow) - csr_array((rates, (rows, columns)), shape=(n, n))
        self.order: Indices = np.arange(n)
        if n > _UNORDERED:
            from markov.elimination.ordering import plan

            # Unlike scipy's own orders, this one is refused if its factors would not fit the memory.
            self.order = np.argsort(plan(rows, columns, n).place)

    def attempt(self, fixed: int) -> tuple[Floats, bool]:
        """The weights after iterative refinement, and whether they are proven."""
        inner, x = self.order[self.order != fixed], np.zeros(self.n)
        x[fixed] = 1
        transpose = self.matrix[inner][:, inner].T.tocsc()
        try:
            factors = splu(transpose, "NATURAL", diag_pivot_thresh=0, options={"SymmetricMode": True})
        except RuntimeError:  # A pivot has cancelled to zero.
            return x, False

        def solve(b: Floats) -> Floats:
            solution = np.zeros(self.n)
            solution[inner] = factors.solve(b[inner])
            return solution

        x += solve(self.balance(x)[0])
        for _ in range(_ROUNDS):
            residual, doubt = self.balance(x)
            correction = solve(residual)
            gain, more_doubt = self.balance(correction)
            unexplained = (np.abs(residual + gain) + doubt + more_doubt) * (1 + 8 * _EPSILON)
            bound = solve(2 * unexplained)
            loss, last_doubt = self.balance(bound)
            x += correction
            # Normalising the weights can double their error, and rounds them again.
            if ((-loss - last_doubt >= unexplained) & (bound < TOLERANCE / 4 * x))[inner].all():
                return x, True
        return x, False

    def balance(self, x: Floats) -> tuple[Floats, Floats]:
        """Inflow minus outflow at each state in doubled precision, and a bound on its error."""
        flows, errors = _exact_products(x[self.rows], self.rates)
        states = np.concatenate([self.columns, self.rows])
        flows, errors = np.concatenate([flows, -flows]), np.concatenate([errors, -errors])
        degrees = np.bincount(states, minlength=self.n) + 2.0
        unit = np.ldexp(1.0, np.frexp(np.bincount(states, np.abs(flows), self.n))[1])
        main, rest = split_sums(flows / unit[states], states, self.n)
        total = main * unit + (rest * unit + np.bincount(states, errors, self.n))
        return total, _EPSILON * np.abs(total) + degrees**3 * (4 * _EPSILON**2) * unit + degrees * 2.0**-1000


def _exact_products(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded products and their rounding errors, by Dekker's splitting into halves."""
    a_high, b_high = (value * (2**27 + 1) - (value * (2**27 + 1) - value) for value in (a, b))
    a_low, b_low, products = a - a_high, b - b_high, a * b
    return products, a_high * b_high - products + a_high * b_low + a_low * b_high + a_low * b_low
