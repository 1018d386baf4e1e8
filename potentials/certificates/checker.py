"""Checks a certificate of evochain with Python alone:  python evochain_check.py FILE

The exit code is 0 if it is valid, 1 if it is rejected, and 2 if the file is no readable certificate.

THE MODEL. A population is M strings of L bits, and g = log f. In a generation, mutation costs lambda for each flipped
bit; crossover pairs the strings off and swaps loci for nothing; selecting y from x costs sum_k (max g(x) - g(y_k)).
V(i, j) is the cost of a cheapest path between the populations of M copies of i and of j, and W(j) that of a cheapest
tree of such paths into j. Any population becomes uniform for nothing and none stops being so, hence the stable
populations are the uniform ones of least W (Suzuki 2010, Lemma 3.2). Delta = max g - min g, and phi = -M g.

THE ARGUMENT. A point is (g, lambda), and costs scale with it. Where the order of the values of g is fixed, a path's
cost is linear, so V and W are concave. That set is a cone, spanned by 0/1 tables. A symmetry of the operators carries
a cone to another with the same costs, so one of each class will do. There are three kinds of proof.

- cells: Planes cut each cone into cells. The claim is a list of inequalities A <= B + linear, with A and B among the
  V and W. A cell names paths whose cost C is at least A. The slack B + linear - C is concave, so if it is not negative
  on the cell's rays, it is nowhere. If it is 0 at a point, it is 0 at every sum of the rays that make up that point.
- formula: F(i, j) = lambda*distance + max(0, phi(j) - phi(i)) is the cost of making one j, by flips that a crossover
  may then gather, and selecting it. F is linear on each cone, so if V = F at the 0/1 tables, then V = F everywhere.
  Then phi is a potential, and W - phi is constant by reversing paths.
- neighbours: Let N(j) >= W(j) be the cheapest tree with the costs F between neighbours only. Up to linear terms,
  N(j) - phi(j) is a minimum spanning tree for the weights max(phi(a), phi(b)). So it is the same for all j, and
  linear on each cone by Kruskal's rule. If W = N at the 0/1 tables, then W = N everywhere.
"""

import json
import math
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from decimal import Context
from fractions import Fraction
from functools import cache, lru_cache, total_ordering
from heapq import heappop, heappush
from itertools import combinations_with_replacement, pairwise, permutations, product
from typing import TypeAlias, TypeVar

FORMAT = 1
MOST_BYTES, MOST_RAYS, MOST_DEPTH, MOST_DIGITS, MOST_LOGS = 10**8, 2000, 200, 100, 200
PLACES = 300  # The decimal places of a logarithm.
MOST_POPULATION = {1: 12, 2: 12, 3: 6, 4: 4, 5: 3}
CLAIMS = {
    "conclusion": "every stable population is optimal",
    "weak_conclusion": "some stable population is optimal",
    "energy_identity": "W - phi is constant on the uniform populations",
    "potential": "V(i, j) - V(j, i) = phi(j) - phi(i)",
    "formula": "V(i, j) = lambda*distance(i, j) + max(0, phi(j) - phi(i))",
}

T = TypeVar("T")
Vector = tuple[int, ...]  # A population, an order of the genotypes, a point (g..., lambda) or a linear form on points.
Cost: TypeAlias = "int | Real"
Matrix = list[list[Cost]]
Ray = tuple[Vector, int]  # A point, and a bit for each wall of its cell on which it lies.


class Unreadable(Exception):
    """The file is not a certificate in a form and size that this checker reads."""


class Rejected(Exception):
    """The certificate does not prove what it says."""


def require(condition: object, reason: str, error: type[Exception] = Rejected) -> None:
    if not condition:
        raise error(reason)


def typed(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind) or type(value) is not kind:
        raise Unreadable(f"{what} must be of the type {kind.__name__}")
    return value


def fields(value: object, names: str, what: str) -> list[object]:
    """No other key may stand there, since a reader would take it for checked."""
    record = typed(value, dict, what)
    require(set(record) == set(names.split()), f"{what} must have just the keys: {names}", Unreadable)
    return [record[name] for name in names.split()]


def number(value: object, what: str) -> Fraction:
    form = rf"-?[0-9]{{1,{MOST_DIGITS}}}(/[1-9][0-9]{{0,{MOST_DIGITS}}})?"
    require(re.fullmatch(form, typed(value, str, what)), f"{what} must be a fraction such as 3/2", Unreadable)
    return Fraction(str(value))


def dot(form: Sequence[int], point: Vector) -> int:
    return sum(a * b for a, b in zip(form, point, strict=True))


def whole(values: Sequence[Fraction | int]) -> Vector:
    """The least positive multiple in whole numbers."""
    scale = math.lcm(*(value.denominator for value in values))
    common = math.gcd(*(int(value * scale) for value in values))
    return tuple(int(value * scale) // common for value in values)


@total_ordering
class Real:
    """A whole number plus whole multiples `logs` of some constants. Only a verdict can hold these.

    `near` is its value with each constant rounded, by less than 1. So a comparison is proved, or else refused.
    """

    def __init__(self, near: int, logs: Vector) -> None:
        self.near, self.logs = near, logs

    def __add__(self, other: Cost) -> "Real":
        if isinstance(other, int):
            return Real(self.near + other, self.logs)
        return Real(self.near + other.near, tuple(a + b for a, b in zip(self.logs, other.logs, strict=True)))

    def __mul__(self, factor: int) -> "Real":
        return Real(self.near * factor, tuple(a * factor for a in self.logs))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Cost) -> "Real":
        return self + other * -1

    def __rsub__(self, other: int) -> "Real":
        return self * -1 + other

    def __eq__(self, other: object) -> bool:
        return isinstance(other, int | Real) and (self - other).signed() == 0

    def __lt__(self, other: Cost) -> bool:
        return (self - other).signed() < 0

    def signed(self) -> int:
        """A number that is sure to have the same sign."""
        error = sum(map(abs, self.logs))
        require(error == 0 or abs(self.near) > error, "two sums of logarithms are too close to compare", Unreadable)
        return self.near


def reals(texts: Sequence[object]) -> list[Cost]:
    """Sums such as 1/2 - 3*log(2), all times one positive number."""
    sums = []
    for text in texts:
        weights: dict[int, Fraction] = {}  # By the logarithm's argument, and under 0 the term without one.
        for term in typed(text, str, "a number").replace(" - ", " + -").split(" + ", MOST_LOGS):
            parts = re.fullmatch(rf"(.*)\*log\(([1-9][0-9]{{0,{MOST_DIGITS}}})\)", term)
            weight, argument = (parts[1], int(parts[2])) if parts else (term, 0)
            require(argument not in weights, "a number has two terms of one kind", Unreadable)
            weights[argument] = number(weight, "each coefficient")
        sums.append(weights)
    arguments = sorted({argument for weights in sums for argument in weights} - {0})
    require(len(arguments) <= MOST_LOGS, f"there are more than {MOST_LOGS} logarithms", Unreadable)
    scale = math.lcm(*(weight.denominator for weights in sums for weight in weights.values()))
    rows = [tuple(int(weights.get(argument, 0) * scale) for argument in [0, *arguments]) for weights in sums]
    if not arguments:
        return [row[0] for row in rows]
    logs = [round(Fraction(Context(prec=PLACES + 10).ln(argument)) * 10**PLACES) for argument in arguments]
    return [Real(dot([10**PLACES, *logs], row), row[1:]) for row in rows]


def energies(costs: Matrix) -> list[Cost]:
    """W, by the Markov chain tree theorem and the elimination of states, with (min, +) in place of (+, *)."""
    V, exits = [list(row) for row in costs], {}
    for k in range(len(V) - 1, 0, -1):
        exits[k] = min(V[k][:k])
        for i, j in product(range(k), repeat=2):
            V[i][j] = min(V[i][j], V[i][k] + V[k][j] - exits[k])
    W = [sum(exits.values())]
    for k in range(1, len(V)):
        W.append(min(W[i] + V[i][k] for i in range(k)) - exits[k])
    return W


class GA:
    """The moves of a GA, from its definition. Genotypes are numbers, and populations are sorted tuples of them."""

    def __init__(self, record: object) -> None:
        L, M, kind, rate, order = fields(record, "length population crossover crossover_rate order", "ga")
        self.L, self.M = typed(L, int, "length"), typed(M, int, "population")
        fits = 2 <= self.M <= MOST_POPULATION.get(self.L, 0)
        require(fits, f"M must be at least 2 and at most, by L, {MOST_POPULATION}", Unreadable)
        self.n, self.order = 2**self.L, typed(order, str, "order").split("-")
        require(sorted(self.order) == ["crossover", "mutation", "selection"], "the order is unknown", Unreadable)
        self.names = [f"{i:0{self.L}b}" for i in range(self.n)]
        named = {"none": [0], "one-point": [self.n - 2**k for k in range(self.L)], "uniform": list(range(self.n))}
        known, other = isinstance(kind, str) and kind in named, f"a crossover other than {', '.join(named)}"
        masks = named[str(kind)] if known else [self.genotype(mask) for mask in typed(kind, list, other)]
        chance = number(rate, "crossover_rate")
        require(masks and 0 <= chance <= 1, "crossover needs a mask, and a rate from 0 to 1", Unreadable)
        # A mask and its complement give the same two children.
        self.masks = {swap for mask in masks for swap in (mask, mask ^ (self.n - 1))} if chance > 0 else set()
        if chance < 1:
            self.masks |= {0, self.n - 1}
        self.words = f"L = {L}, M = {M}, crossover {kind} at rate {chance}, order {order}"
        self.crossed, self.solve = cache(self._crossed), lru_cache(100_000)(self.costs)
        self.populations = list(combinations_with_replacement(range(self.n), self.M))
        self.index = {x: k for k, x in enumerate(self.populations)}
        self.moves = [[[self.index[y] for y in self.after(op, x)] for x in self.populations] for op in self.order]

    def genotype(self, name: object) -> int:
        require(name in self.names, f"{name!a:.40} is no string of {self.L} bits", Unreadable)
        return int(str(name), 2)

    def strings(self, text: object) -> Vector:
        return tuple(map(self.genotype, typed(text, str, "a list of strings of bits").split()))

    def _crossed(self, x: Vector) -> set[Vector]:
        """If M is odd, one string sits out."""
        if len(x) < 2:
            return {x}
        if len(x) % 2:
            return {tuple(sorted((x[k], *y))) for k in range(len(x)) for y in self.crossed(x[:k] + x[k + 1 :])}
        pairs = {(x[k], (x[0] ^ x[k]) & mask, x[1:k] + x[k + 1 :]) for k in range(1, len(x)) for mask in self.masks}
        return {tuple(sorted((x[0] ^ swap, mate ^ swap, *y))) for mate, swap, rest in pairs for y in self.crossed(rest)}

    def after(self, operator: str, x: Vector) -> set[Vector]:
        """What an operator can make of x; for mutation, by one flip."""
        if operator == "mutation":
            flips = product(range(self.M), range(self.L))
            return {tuple(sorted((*x[:k], x[k] ^ 1 << bit, *x[k + 1 :]))) for k, bit in flips}
        if operator == "selection":
            return set(combinations_with_replacement(sorted(set(x)), self.M))
        return self.crossed(x)

    def costs(self, point: Sequence[Cost]) -> tuple[Matrix, list[Cost]]:
        """V, by Dijkstra's algorithm on the pairs (next operator, population), and W."""
        best = [self.M * max(point[i] for i in x) for x in self.populations]
        total = [sum(point[i] for i in x) for x in self.populations]
        uniform, V = [self.index[(i,) * self.M] for i in range(self.n)], []
        for source in uniform:
            reached: list[dict[int, Cost]] = [{source: 0}, {}, {}]
            heap: list[tuple[Cost, int, int]] = [(0, 0, source)]
            while heap:
                cost, stage, x = heappop(heap)
                if cost > reached[stage][x]:
                    continue
                following, targets = (stage + 1) % 3, self.moves[stage][x]
                if self.order[stage] == "mutation":
                    steps = [(cost, following, x), *((cost + point[-1], stage, y) for y in targets)]
                elif self.order[stage] == "selection":
                    steps = [(cost + best[x] - total[y], following, y) for y in targets]
                else:
                    steps = [(cost, following, y) for y in targets]
                for step in steps:
                    if step[2] not in reached[step[1]] or step[0] < reached[step[1]][step[2]]:
                        reached[step[1]][step[2]] = step[0]
                        heappush(heap, step)
            V.append([reached[0][target] for target in uniform])
        return V, energies(V)

    def formula(self, point: Sequence[Cost]) -> Matrix:
        *g, lam = point
        genotypes = range(self.n)
        return [[lam * (i ^ j).bit_count() + self.M * max(0, g[i] - g[j]) for j in genotypes] for i in genotypes]

    def answers(self, point: Sequence[Cost], V: Matrix, W: list[Cost]) -> dict[str, bool]:
        """Whether each claim is true at one point."""
        g, M = point[:-1], self.M
        optimal = [g[i] == max(g) for i in range(self.n) if W[i] == min(W)]
        return {
            "conclusion": all(optimal),
            "weak_conclusion": any(optimal),
            "energy_identity": all(W[i] + M * g[i] == W[0] + M * g[0] for i in range(self.n)),
            "potential": all(V[i][j] - V[j][i] == M * (g[i] - g[j]) for i, j in permutations(range(self.n), 2)),
            "formula": self.formula(point) == V,
        }

    def instance(self, table: object, lam: object) -> list[object]:
        """The coordinates of a point, as they are written."""
        return [*fields(table, " ".join(self.names), "log_fitness"), lam]

    def path(self, text: object) -> tuple[int, int, int, list[tuple[Vector, Vector]]]:
        """Its ends, its flips and its selections, from the population at the start and after each operator."""
        states = [self.strings(part) for part in typed(text, str, "a path").split(">")]
        what, flips, selections = f"the path {text!a:.200}", 0, []
        require(all(len(x) == self.M for x in states), f"{what} has a population that is not of size {self.M}")
        ends_fit = len(states) % 3 == 1 and len(set(states[0])) == len(set(states[-1])) == 1
        require(ends_fit, f"{what} does not join uniform populations in whole generations")
        for step, (x, y) in enumerate(pairwise(states)):
            operator = self.order[step % 3]
            if operator == "mutation":
                flips += sum((a ^ b).bit_count() for a, b in zip(x, y, strict=True))
            elif operator == "selection":
                require(set(y) <= set(x), f"step {step + 1} of {what} is no selection")
                selections.append((x, y))
            else:
                require(
                    tuple(sorted(y)) in self.crossed(tuple(sorted(x))), f"step {step + 1} of {what} is no crossover"
                )
        return states[0][0], states[-1][0], flips, selections

    def symmetries(self) -> Iterator[Vector]:
        """Permuting the loci so that the masks are kept, and then flipping some loci in all strings."""
        for loci in permutations(range(self.L)):
            moved = [sum((i >> k & 1) << to for k, to in enumerate(loci)) for i in range(self.n)]
            if {moved[mask] for mask in self.masks} == self.masks:
                yield from (tuple(i ^ flips for i in moved) for flips in range(self.n))

    def covers(self, listed: list[Vector], image: Callable[[Vector, Vector], Vector], total: int, what: str) -> None:
        """The images of `listed`, which are known to be among `total` things, must be all of them."""
        symmetries, seen = list(self.symmetries()), set[Vector]()
        for place, item in enumerate(listed, 1):
            require(item not in seen, f"{what} {place} repeats an earlier one, up to this GA's symmetries")
            seen.update(image(item, symmetry) for symmetry in symmetries)
        require(len(seen) == total, f"a {what} is missing: with their symmetries, {len(seen)} of {total} are covered")


class Claim:
    """A statement for all g, and for low*Delta < lambda < high*Delta; if low = high, for lambda = low*Delta."""

    def __init__(self, ga: GA, record: object) -> None:
        name, low, high = fields(record, "statement low high", "claim")
        self.ga, self.name = ga, typed(name, str, "the statement")
        require(self.name in CLAIMS, f"the statement must be one of {', '.join(CLAIMS)}", Unreadable)
        self.low, self.high = number(low, "low"), None if high is None else number(high, "high")
        sound = self.low >= 0 and (self.high is None or (self.high >= self.low and self.high > 0))
        require(sound, "the claim admits no lambda", Unreadable)
        self.ends = sorted({self.low, self.low if self.high is None else self.high})
        where = f"lambda {'=' if self.low == self.high else '>'} {self.low}*Delta"
        where += f" and lambda < {self.high}*Delta" if len(self.ends) == 2 else ""
        self.words = f"for {ga.words}, every real fitness function and {where}, {CLAIMS[self.name]}"

    def admits(self, point: Vector) -> bool:
        Delta, lam = max(point[:-1]) - min(point[:-1]), point[-1]
        if self.low == self.high:
            return lam == self.low * Delta
        return lam > self.low * Delta and (self.high is None or lam < self.high * Delta)

    def corners(self, table: Vector) -> list[Vector]:
        """The rays over a 0/1 table. Over a flat one, lambda alone grows."""
        if len(set(table)) == 1:
            return [(0,) * self.ga.n + (1,)] if self.high is None else []
        return [whole([*table, end]) for end in self.ends]

    def check_tables(self, method: object, listed: object) -> None:
        ga = self.ga
        require(ga.L <= 4, "tables are read up to L = 4", Unreadable)
        texts = [typed(text, str, "a table") for text in typed(listed, list, "tables")]
        require(all(re.fullmatch(f"[01]{{{ga.n}}}", text) for text in texts), f"a table is not {ga.n} bits")
        tables = [tuple(map(int, text)) for text in texts]
        ga.covers(tables, lambda table, symmetry: tuple(table[i] for i in symmetry), 2**ga.n, "table")
        if method == "neighbours":
            require(self.name not in ("formula", "potential"), "trees between neighbours do not prove this claim")
        for text, table in zip(texts, tables, strict=True):
            for point in self.corners(table):
                (V, W), F = ga.solve(point), ga.formula(point)
                if method == "formula":
                    require(V == F, f"V differs from the formula at the table {text}")
                    continue
                barred = 1 + sum(map(sum, F))
                near = [[F[i][j] if (i ^ j).bit_count() == 1 else barred for j in range(ga.n)] for i in range(ga.n)]
                require(energies(near) == W, f"a tree is cheaper than those between neighbours at the table {text}")

    def check_cones(self, paths: object, listed: object) -> None:
        ga = self.ga
        require(ga.L <= 3, "cells are read up to L = 3", Unreadable)
        require(self.name != "formula", "cells do not prove the formula")
        self.paths = [ga.path(text) for text in typed(paths, list, "paths")]
        cones = [fields(cone, "order cells", "a cone") for cone in typed(listed, list, "cones")]
        orders = [ga.strings(order) for order, _ in cones]
        require(all(sorted(order) == list(range(ga.n)) for order in orders), "an order does not list each string once")
        ga.covers(orders, lambda order, symmetry: tuple(symmetry[i] for i in order), math.factorial(ga.n), "cone")
        for order, (text, cells) in zip(orders, cones, strict=True):
            goals = [order[:1]]  # The root of a tree, or the two ends of a path.
            if self.name in ("energy_identity", "potential"):
                goals = list(permutations(range(ga.n), 2 if self.name == "potential" else 1))
            walls = [self.difference(i, j) for i, j in pairwise(order)]
            for sign, end in zip((1, -1), self.ends, strict=False):
                walls.append(whole([*(-sign * end * a for a in self.difference(order[0], order[-1])[:-1]), sign]))
            points = [p for k in range(ga.n) for p in self.corners(tuple(int(i in order[:k]) for i in range(ga.n)))]
            rays = [(p, sum(1 << k for k, wall in enumerate(walls) if dot(wall, p) == 0)) for p in points]
            strict = [] if self.low == self.high else walls[ga.n - 1 :]
            try:
                require(len(typed(cells, list, "cells")) == len(goals), f"it needs {len(goals)} set(s) of cells")
                for goal, cell in zip(goals, typed(cells, list, "cells"), strict=True):
                    for corners, tree in leaves(cell, rays, len(walls), ga.n + 1):
                        self.check_cell(goal, corners, tree, strict)
            except Rejected as error:
                raise Rejected(f"in the cone {text!a:.80}, {error}") from None

    def difference(self, i: int, j: int) -> Vector:
        """The form g(i) - g(j)."""
        return tuple((k == i) - (k == j) for k in range(self.ga.n + 1))

    def check_cell(self, goal: Vector, rays: list[Vector], tree: list[object], strict: list[Vector]) -> None:
        ga, root = self.ga, goal[-1]
        require(all(type(k) is int and 0 <= k < len(self.paths) for k in tree), "a tree names no listed path")
        paths = [self.paths[typed(k, int, "a path's number")] for k in tree]
        if self.name == "potential":
            require([path[:2] for path in paths] == [goal], "a path has the wrong ends")
        else:
            reached = {root}
            for _ in range(ga.n):
                reached |= {start for start, end, _, _ in paths if end in reached}
            require(len(paths) == ga.n - 1 and len(reached) == ga.n, f"the paths are no tree into {ga.names[root]}")

        def slacks(p: Vector) -> list[Cost]:
            V, W = ga.solve(p)
            cost = p[-1] * sum(path[2] for path in paths)
            cost += sum(ga.M * max(p[i] for i in x) - sum(p[i] for i in y) for path in paths for x, y in path[3])
            if self.name == "potential":
                return [V[root][goal[0]] + ga.M * (p[goal[0]] - p[root]) - cost]
            weight = ga.M if self.name == "energy_identity" else 0
            return [W[j] + weight * (p[j] - p[root]) - cost for j in range(ga.n)]

        at = {p: slacks(p) for p in rays}
        for p in rays:
            require(min(at[p]) >= 0, f"the tree or path is too dear at (g, lambda) = {p}")
        if self.name == "conclusion":
            # Where j is not optimal and lambda is admitted, each of these forms is positive on a ray of the point.
            for j in range(ga.n):
                forms = [self.difference(root, j), *strict]
                for some in product(*([p for p in rays if at[p][j] == 0 and dot(form, p) > 0] for form in forms)):
                    p = whole([sum(column) for column in zip(*some, strict=True)])
                    require(slacks(p)[j] > 0, f"{ga.names[j]} may be stable too at (g, lambda) = {p}")


def leaves(cell: object, rays: list[Ray], walls: int, size: int) -> Iterator[tuple[list[Vector], list[object]]]:
    """The rays and the tree of each cell. A cut keeps the rays on one side, and adds one on each edge it crosses."""
    require(walls <= MOST_DEPTH and len(rays) <= MOST_RAYS, "a cell has too many walls or rays", Unreadable)
    if isinstance(cell, list):
        yield [p for p, _ in rays], cell
        return
    require(set(typed(cell, dict, "a cell")) >= {"above", "below"}, "a cell is missing on one side of a cut")
    cut, above, below = fields(cell, "cut above below", "a cell")
    form = [typed(a, int, "a cut's coefficient") for a in typed(cut, list, "a cut")]
    require(len(form) == size and max(map(abs, form)) < 10**9, f"a cut must be {size} small numbers", Unreadable)
    height = {p: dot(form, p) for p, _ in rays}
    on = [(p, tight | 1 << walls) for p, tight in rays if height[p] == 0]
    over, under = ([ray for ray in rays if sign * height[ray[0]] > 0] for sign in (1, -1))
    for (p, first), (q, second) in product(over, under):
        shared = first & second
        if sum(tight & shared == shared for _, tight in rays) == 2:  # The least face that holds both has no other ray.
            crossing = [height[p] * b - height[q] * a for a, b in zip(p, q, strict=True)]
            on.append((whole(crossing), shared | 1 << walls))
    yield from leaves(above, over + on, walls + 1, size)
    yield from leaves(below, under + on, walls + 1, size)


def check_verdict(ga: GA, table: object, lam: object, stated: object) -> str:
    *answers, listed = fields(stated, f"above_bound {' '.join(CLAIMS)} stable energies", "verdict")
    require(len(typed(listed, list, "energies")) == ga.n, f"there must be {ga.n} energies", Unreadable)
    values = reals([*ga.instance(table, lam), *typed(listed, list, "energies")])
    point, gaps = values[: ga.n + 1], values[ga.n + 1 :]
    require(point[-1] > 0, "lambda is not positive")
    (V, W), Delta = ga.costs(point), max(point[:-1]) - min(point[:-1])
    found = {
        "above_bound": (ga.M - 1) * point[-1] > ga.M * Delta,
        **ga.answers(point, V, W),
        "stable": [name for name, energy in zip(ga.names, W, strict=True) if energy == min(W)],
    }
    for key, value in zip(found, answers, strict=True):
        require(value == found[key], f"the verdict is wrong about '{key}', which is {json.dumps(found[key])}")
    for name, energy, gap in zip(ga.names, W, gaps, strict=True):
        require(energy - min(W) == gap, f"the verdict is wrong about the energy of {name}")
    proved = json.dumps(found | {"energies": listed})
    return f"Valid verdict: for {ga.words}, this fitness and lambda = {lam}, {proved}."


def check(certificate: object) -> str:
    """What the certificate establishes, in words. Otherwise `Rejected` or `Unreadable` says why not."""
    record = typed(certificate, dict, "a certificate")
    kind, version, method = record.get("kind"), record.get("format"), record.get("method")
    kinds = ("evochain proof", "evochain refutation", "evochain verdict")
    require(kind in kinds, f"this is no certificate: its kind is not one of {', '.join(kinds)}", Unreadable)
    require(type(version) is int and version == FORMAT, f"this checker reads format {FORMAT} only", Unreadable)
    if kind == "evochain verdict":
        ga, table, lam, stated = fields(record, "kind format ga log_fitness lambda verdict", "a verdict")[2:]
        return check_verdict(GA(ga), table, lam, stated)
    claim = Claim(GA(record.get("ga")), record.get("claim"))
    if kind == "evochain refutation":
        table, lam = fields(record, "kind format ga claim log_fitness lambda", "a refutation")[4:]
        require(number(lam, "lambda") > 0, "lambda is not positive")
        point = whole([number(value, "a log-fitness") for value in claim.ga.instance(table, lam)])
        require(claim.admits(point), "the claim does not speak of the counterexample's lambda")
        require(
            not claim.ga.answers(point, *claim.ga.costs(point))[claim.name], "the claim is true of the counterexample"
        )
        return f"Valid refutation: it is false that {claim.words}."
    require(method in ("cells", "formula", "neighbours"), "the method of the proof is unknown", Unreadable)
    if method == "cells":
        claim.check_cones(*fields(record, "kind format ga claim method paths cones", "a proof")[5:])
    else:
        claim.check_tables(*fields(record, "kind format ga claim method tables", "a proof")[4:])
    return f"Valid proof: {claim.words}."


def distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
    require(len(dict(pairs)) == len(pairs), "a key is given twice", Unreadable)
    return dict(pairs)


def check_file(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    require(len(data) <= MOST_BYTES, f"the file has more than {MOST_BYTES:,} bytes", Unreadable)
    try:
        certificate = json.loads(data, object_pairs_hook=distinct)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the file is not JSON that can be read ({error})") from None
    return check(certificate)


def main(arguments: Sequence[str]) -> int:
    try:
        require(len(arguments) == 1, "give the name of one certificate", Unreadable)
        print(check_file(arguments[0]))
    except Rejected as error:
        print(f"Rejected: {error}.")
        return 1
    except (Unreadable, OSError) as error:
        print(f"Not checked: {error}.", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
