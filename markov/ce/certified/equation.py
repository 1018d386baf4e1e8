"""The equation V = source + TV of a binary model, solved in floats and checked in balls.

A density is a point x of the cube, x_i being the probability of the second symbol at position i, and

    TV(x) = sum_w P_w(x) V((1 - rho) x + rho w).

Weights make P_w a quotient. Its denominator divides D^N, where D >= 1 is the product of the distinct linear forms
C(y, 0)(1 - x_i) + C(y, 1) x_i, each scaled to a least value of 1. So for a polynomial V the scaled residual
R = D^N (source + TV - V) is a polynomial of known degree, and its values at enough nodes give its coefficients.
"""

import itertools
import math

import numpy as np
from flint import arb, fmpq_mpoly, fmpq_mpoly_ctx

from markov.ce.certified import basis
from markov.ce.certified.basis import Tensor
from markov.ce.certified.leaves import Leaves
from markov.ce.certified.products import Gates, Weights
from markov.ce.model.definition import Model
from markov.ce.model.rings import DOUBLES, OBJECTS
from markov.domains.balls import probability_ball
from markov.elimination.effort import Budget, OverBudgetError
from trees.common.balls import current_precision, extra_precision
from trees.common.containers.arrays import objects
from trees.numbers.scalars import to_fmpq

MOST_SAMPLES = 400
"""Past this the binomial coefficients of a step may leave the range of floats."""
MOST_SCALE = 10**100
"""The largest value of D^N."""
MOST_BALLS = 3 * 10**6
"""How many balls one tensor may hold."""

_RESTART = 200
_RESTARTS = 4


class Equation:
    """T for one model; with `missing`, over the samples without an optimum."""

    def __init__(self, ce: Model, gates: Gates, missing: bool, budget: Budget) -> None:
        self._ce, self._budget, self._length = ce, budget, ce.length
        self._law = ce.step_law(missing)
        forms = {(gate.row, tuple(sorted(gate.inside + gate.outside))) for gate in gates.all}
        per_axis = max(sum(row == axis for row, _ in forms) for axis in range(ce.length))
        self._extra = ce.samples * per_axis
        """The degree of D^N P_w and of D^N in each variable, at most."""
        values = sorted({row[1] for outcome in self._law.outcomes for row in outcome})
        places = {value: place for place, value in enumerate(values)}
        choices = [tuple(places[row[1]] for row in outcome) for outcome in self._law.outcomes]
        self._order = sorted(range(len(choices)), key=choices.__getitem__)
        self._values, self._choices = values, [choices[w] for w in self._order]
        scale = math.prod(max(first[1] / second[1], second[1] / first[1]) for _, (first, second) in forms)
        if ce.samples > MOST_SAMPLES or scale**ce.samples > MOST_SCALE or 3 * self.checking_work(4, 1) > budget.left:
            raise OverBudgetError("the certificate is out of reach")
        budget.spend(self._law.work * (3e-6 + 4e-8 * (self._extra + 1) ** ce.length))
        self._leaves = Leaves(ce, gates)
        self._scale, self._chances = self._polynomials(gates, sorted(forms))
        self.feasible = tuple(np.array(ce.space.words).T)
        """The indices of the solutions' vertices."""

    def _polynomials(self, gates: Gates, forms: list[tuple[int, Weights]]) -> tuple[Tensor, list[Tensor]]:
        """D^N and each D^N P_w, exactly, as tensors of monomials."""
        ring = fmpq_mpoly_ctx.get(("x", self._length))
        sides = [(1 - x, x) for x in ring.gens()]

        def linear(row: int, weights: Weights) -> fmpq_mpoly:
            return sum((sides[row][a] * to_fmpq(weight) for a, weight in weights), ring.constant(0))

        scale = math.prod(linear(row, pair) / to_fmpq(min(weight for _, weight in pair)) for row, pair in forms)
        law = []
        for path in gates.paths:
            chosen = [gates.all[place] for place in path]
            top = math.prod((linear(gate.row, gate.inside) for gate in chosen), start=scale)
            law.append(top / math.prod(linear(gate.row, gate.inside + gate.outside) for gate in chosen))
        chances = self._law.probabilities(OBJECTS.wrap(objects(law))).export()
        return self._monomials(scale**self._ce.samples), [self._monomials(chances[w]) for w in self._order]

    def _monomials(self, polynomial: fmpq_mpoly) -> Tensor:
        self._budget.spend(1.5e-6 * len(polynomial) + 2e-5)
        tensor = np.zeros((self._extra + 1,) * self._length + (1,), dtype=object)
        for exponents, coefficient in polynomial.to_dict().items():
            tensor[tuple(map(int, exponents))] = coefficient
        return tensor

    def checking_work(self, degree: int, functions: int) -> float:
        """The seconds that `residual` takes."""
        side = degree + self._extra + 1
        if side**self._length * functions > MOST_BALLS:
            return math.inf
        size = (1 + current_precision() / 128) / 2
        each = functions * (900 + 22 * degree * size) + 700 + 30 * self._extra * size
        matrices = 1_000 * side * (len(self._values) * degree + 2 * side)
        return float((len(self._choices) + 3 + self._length) * side**self._length * each + matrices) / 1e9

    def residual(self, coefficients: Tensor, source: Tensor | None) -> Tensor:
        """The coefficients of R, as balls, for the V and the source (of degree 2) with these coefficients."""
        degree = len(coefficients) - 1
        order = degree + self._extra
        portion = self.checking_work(degree, coefficients.shape[-1]) / (len(self._choices) + 3 + self._length)
        self._budget.spend(3 * portion)
        spare = 2 * self._extra * self._length
        with extra_precision(2 * degree + spare):
            x, rho = basis.nodes(order), objects([probability_ball(self._ce.schedule.constant)])
            powers = basis.prepared(np.stack([x**k for k in range(self._extra + 1)], axis=1))
            moved = [x * (1 - rho) + rho * objects([probability_ball(w)]) for w in self._values]
            here, *shifts = (basis.evaluation(points, degree) for points in (x, *moved))

        def at_nodes(monomials: Tensor) -> Tensor:
            with extra_precision(spare):  # Monomials cancel.
                return basis.everywhere(powers, monomials)

        change = -coefficients
        if source is not None:
            change[(slice(3),) * self._length] += source
        total = at_nodes(self._scale) * basis.everywhere(basis.prepared(here), change)
        # Adding 0 rounds the entries to the working precision, at which products are fastest.
        later = basis.each_choice([basis.prepared(shift + 0) for shift in shifts], self._choices, coefficients)
        for chance in self._chances:
            self._budget.spend(portion)
            total += at_nodes(chance) * next(later)
        transform = basis.prepared(basis.interpolation(order, object))
        for axis in range(self._length):
            self._budget.spend(portion)
            total = basis.along(transform, total, axis)
        return total

    def correction(self, residual: Tensor, degree: int) -> Tensor:
        """Float coefficients of a polynomial that, added to V, about cancels `residual`. It is 0 at every solution."""
        from scipy.sparse.linalg import LinearOperator, gmres

        x = basis.nodes(degree).astype(float)
        shape, inverse = (degree + 1,) * self._length + (1,), basis.interpolation(degree, float)
        grid = np.stack([axis.ravel() for axis in np.meshgrid(*[x] * self._length, indexing="ij")])
        self._budget.spend(self._law.work * (5e-6 + 4e-9 * grid.shape[1]) + 2e-3)
        law = self._leaves.sampling(np.stack([1 - grid, grid], axis=1).reshape(2 * self._length, -1))
        free = np.ones(shape)
        free[tuple(degree * indices for indices in self.feasible)] = 0
        chances = DOUBLES.operand(self._law.probabilities(DOUBLES.of(law)))[self._order].reshape(-1, *shape) * free
        moved = [self._leaves.decay * x + self._leaves.rho * float(w) for w in self._values]
        shifts = [basis.evaluation(points, degree) @ inverse for points in moved]

        def apply(vector: Tensor) -> Tensor:
            self._budget.spend(len(chances) * (1.2e-5 + free.size * (4 + degree / 8) / 1e9) + 6e-8 * free.size + 2.5e-4)
            values = vector.reshape(shape)
            later = basis.each_choice(shifts, self._choices, values)
            return np.ravel(values - sum(chance * value for chance, value in zip(chances, later, strict=True)))

        operator = LinearOperator((free.size, free.size), apply, dtype=float)
        right = self._unscaled(residual, degree) * free
        columns = [
            gmres(operator, column, rtol=1e-13, restart=_RESTART, maxiter=_RESTARTS)[0]
            for column in right.reshape(free.size, -1).T
        ]
        coefficients = basis.everywhere(inverse, np.stack(columns, axis=-1).reshape(right.shape))
        coefficients[self.feasible] = 0
        return np.where(np.isfinite(coefficients), coefficients, 0)

    def _unscaled(self, residual: Tensor, degree: int) -> Tensor:
        """R/D^N at the nodes, in floats."""
        x = basis.nodes(degree).astype(float)
        values = basis.everywhere(basis.evaluation(x, len(residual) - 1), residual)
        if np.count_nonzero(self._scale) == 1:
            return values
        self._budget.spend((1e-6 + 3e-8 * self._extra) * len(x) ** self._length)
        with extra_precision(2 * self._extra * self._length):
            powers = np.stack([basis.nodes(degree) ** k for k in range(self._extra + 1)], axis=1)
            return np.asarray(values / basis.everywhere(basis.prepared(powers), self._scale).astype(float))

    def at_start(self, coefficients: Tensor) -> list[arb]:
        """Each function at the starting density."""
        degree = len(coefficients) - 1
        with extra_precision(2 * degree):
            for axis, row in enumerate(self._ce.start):
                matrix = basis.evaluation(np.array([probability_ball(row[1])], dtype=object), degree)
                coefficients = basis.along(basis.prepared(matrix), coefficients, axis)
        return list(coefficients.ravel())

    def spread(self) -> Tensor:
        """The coefficients of phi: sum_i x_i (1 - x_i), plus the multilinear function of each infeasible vertex."""
        tensor = np.full((3,) * self._length + (1,), arb(0), dtype=object)
        for index in itertools.product(range(3), repeat=self._length):
            tensor[index] = arb({0: 1, 1: 0.25}.get(index.count(2), 0))
        tensor[self.feasible] = arb(0)
        return tensor
