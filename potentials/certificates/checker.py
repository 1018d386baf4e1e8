"""Checks a certificate of evochain with Python alone:  python evochain_check.py FILE

The exit code is 0 if it is valid, 1 if it is rejected, and 2 if the file is no readable certificate.

THE MODEL. A population is M strings of L bits, and g = log f. In a generation, mutation costs lambda for each flipped
bit; crossover pairs the strings off and swaps loci for nothing; selecting y from x costs sum_k (max g(x) - g(y_k)).
V(i, j) is the cost of a cheapest path between the populations of M copies of i and of j, and W(j) that of a cheapest
tree of such paths into j. Any population becomes uniform for nothing and none stops being so, hence the stable
populations are the uniform ones of least W (Suzuki 2010, Lemma 3.2). Delta = max g - min g, and phi = -M g.

THE ARGUMENT. A point is (g, lambda), and costs scale with it. Where the order of the values of g is fixed, a path's
cost is linear, so V and W are concave. That set is a cone, spanned by 0/1 tables. A symmetry of the operators carries
a cone to another with the same costs, so one of each class will do. There are three kinds of proof, and the argument
for each stands in the function that checks it: `check_formula`, `check_neighbours` and `check_cones`.

THE PARTS. 1: the model. 2: claims. 3: proofs by 0/1 tables. 4: proofs by cells. 5: refutations and verdicts, which
are about one point. 6: numbers with logarithms, for verdicts only. 7: reading the file.
"""

from __future__ import annotations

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
from typing import NamedTuple, TypeAlias, TypeVar

Vector: TypeAlias = tuple[int, ...]  # A population, an order or table of the genotypes, a point, or a linear form.
Cost: TypeAlias = "int | Real"
Matrix: TypeAlias = list[list[Cost]]


class Unreadable(Exception):
    """The file is not a certificate in a form and size that this checker reads."""


class Rejected(Exception):
    """The certificate does not prove what it says."""


def require(condition: object, reason: str, error: type[Exception] = Rejected) -> None:
    if not condition:
        raise error(reason)


def dot(form: Sequence[int], point: Vector) -> int:
    return sum(a * b for a, b in zip(form, point, strict=True))


def whole(values: Sequence[Fraction | int]) -> Vector:
    """The least positive multiple in whole numbers."""
    scale = math.lcm(*(value.denominator for value in values))
    common = math.gcd(*(int(value * scale) for value in values))
    return tuple(int(value * scale) // common for value in values)


# 1. THE MODEL

Graph: TypeAlias = list[list[tuple[Cost, int]]]  # The edges (cost, target) out of each node.


class GA:
    """The moves of a GA, from its definition.

    Genotypes are the numbers below n = 2^L, and populations are sorted tuples of them. A mask has a bit for each locus
    that a pair swaps, and `masks` holds all that may be drawn, each with its complement. `order` names the operators.
    """

    def __init__(self, L: int, M: int, masks: set[int], order: list[str], words: str) -> None:
        self.L, self.M, self.n = L, M, 2**L
        self.masks, self.order, self.words = masks, order, words
        self.names = [f"{i:0{L}b}" for i in range(self.n)]
        self.crossed = cache(self._crossed)
        self.remembered_costs = lru_cache(100_000)(self.costs)  # Cones share most of their rays.
        self.populations = list(combinations_with_replacement(range(self.n), M))
        self.index = {x: k for k, x in enumerate(self.populations)}
        self.moves = {
            "mutation": self.numbered(self.flipped),
            "crossover": self.numbered(self.crossed),
            "selection": self.numbered(self.selected),
        }

    def numbered(self, outcomes: Callable[[Vector], set[Vector]]) -> list[list[int]]:
        """The outcomes of each population, as places in `populations`."""
        return [[self.index[y] for y in outcomes(x)] for x in self.populations]

    def flipped(self, x: Vector) -> set[Vector]:
        """What the flip of one bit can make of x."""
        flips = product(range(self.M), range(self.L))
        return {tuple(sorted((*x[:k], x[k] ^ (1 << locus), *x[k + 1 :]))) for k, locus in flips}

    def _crossed(self, x: Vector) -> set[Vector]:
        """What crossover can make of x. Of an odd number of strings, one sits out."""
        if len(x) < 2:
            return {x}
        beginnings: set[tuple[Vector, Vector]] = set()  # The strings that are finished, and those still to be paired.
        if len(x) % 2:
            for k in range(len(x)):
                beginnings.add(((x[k],), x[:k] + x[k + 1 :]))
        else:
            for k, mask in product(range(1, len(x)), self.masks):
                swapped = (x[0] ^ x[k]) & mask
                beginnings.add(((x[0] ^ swapped, x[k] ^ swapped), x[1:k] + x[k + 1 :]))
        return {tuple(sorted(finished + y)) for finished, rest in beginnings for y in self.crossed(rest)}

    def selected(self, x: Vector) -> set[Vector]:
        """What selection can make of x."""
        return set(combinations_with_replacement(sorted(set(x)), self.M))

    def graph(self, point: Sequence[Cost]) -> Graph:
        """A layer of nodes for each operator, with one node for each population that is about to undergo it.

        Mutation flips one bit at a time within its layer, and may stop for nothing. The last layer leads to the first.
        """
        *g, lam = point
        best = [max(g[i] for i in x) for x in self.populations]
        total = [sum(g[i] for i in x) for x in self.populations]
        graph: Graph = []
        for layer, operator in enumerate(self.order):
            here, following = layer * len(self.populations), (layer + 1) % 3 * len(self.populations)
            for x, targets in enumerate(self.moves[operator]):
                if operator == "mutation":
                    graph.append([(0, following + x), *((lam, here + y) for y in targets)])
                elif operator == "crossover":
                    graph.append([(0, following + y) for y in targets])
                else:
                    graph.append([(self.M * best[x] - total[y], following + y) for y in targets])
        return graph

    def costs(self, point: Sequence[Cost]) -> tuple[Matrix, list[Cost]]:
        """V and W."""
        graph = self.graph(point)
        uniform = [self.index[(i,) * self.M] for i in range(self.n)]
        V = []
        for source in uniform:
            distance = distances(graph, source)
            V.append([distance[target] for target in uniform])
        return V, energies(V)

    def formula(self, point: Sequence[Cost]) -> Matrix:
        """F(i, j) = lambda*distance(i, j) + max(0, phi(j) - phi(i))."""
        *g, lam = point
        genotypes = range(self.n)
        return [[lam * hamming(i, j) + self.M * max(0, g[i] - g[j]) for j in genotypes] for i in genotypes]

    def symmetries(self) -> Iterator[Vector]:
        """The image of each genotype, if the loci are permuted so that the masks are kept, and then some flipped."""
        for loci in permutations(range(self.L)):
            moved = [sum(((i >> k) & 1) << to for k, to in enumerate(loci)) for i in range(self.n)]
            if {moved[mask] for mask in self.masks} == self.masks:
                for flips in range(self.n):
                    yield tuple(i ^ flips for i in moved)


def hamming(i: int, j: int) -> int:
    return (i ^ j).bit_count()


def distances(graph: Graph, source: int) -> dict[int, Cost]:
    """Dijkstra's algorithm."""
    distance: dict[int, Cost] = {source: 0}
    heap: list[tuple[Cost, int]] = [(0, source)]
    while heap:
        so_far, node = heappop(heap)
        if so_far > distance[node]:
            continue
        for cost, target in graph[node]:
            if target not in distance or so_far + cost < distance[target]:
                distance[target] = so_far + cost
                heappush(heap, (distance[target], target))
    return distance


def energies(costs: Matrix) -> list[Cost]:
    """W, by the Markov chain tree theorem and the elimination of states, with (min, +) in place of (+, *)."""
    V, cheapest_exit = [list(row) for row in costs], {}
    for k in range(len(V) - 1, 0, -1):
        cheapest_exit[k] = min(V[k][:k])
        for i, j in product(range(k), repeat=2):
            V[i][j] = min(V[i][j], V[i][k] + V[k][j] - cheapest_exit[k])
    W = [sum(cheapest_exit.values())]
    for k in range(1, len(V)):
        W.append(min(W[i] + V[i][k] for i in range(k)) - cheapest_exit[k])
    return W


# 2. CLAIMS

STATEMENTS = {
    "conclusion": "every stable population is optimal",
    "weak_conclusion": "some stable population is optimal",
    "energy_identity": "W - phi is constant on the uniform populations",
    "potential": "V(i, j) - V(j, i) = phi(j) - phi(i)",
    "formula": "V(i, j) = lambda*distance(i, j) + max(0, phi(j) - phi(i))",
}


def answers(ga: GA, point: Sequence[Cost], V: Matrix, W: list[Cost]) -> dict[str, bool]:
    """Whether each statement is true at one point."""
    g, M = point[:-1], ga.M
    stable = [i for i in range(ga.n) if W[i] == min(W)]
    return {
        "conclusion": all(g[i] == max(g) for i in stable),
        "weak_conclusion": any(g[i] == max(g) for i in stable),
        "energy_identity": all(W[i] + M * g[i] == W[0] + M * g[0] for i in range(ga.n)),
        "potential": all(V[i][j] - V[j][i] == M * (g[i] - g[j]) for i, j in permutations(range(ga.n), 2)),
        "formula": ga.formula(point) == V,
    }


class Claim(NamedTuple):
    """A statement for all g, and for low*Delta < lambda < high*Delta; if low = high, for lambda = low*Delta."""

    ga: GA
    statement: str
    low: Fraction
    high: Fraction | None  # None for no upper bound.

    def admits(self, point: Vector) -> bool:
        *g, lam = point
        Delta = max(g) - min(g)
        if self.low == self.high:
            return lam == self.low * Delta
        return lam > self.low * Delta and (self.high is None or lam < self.high * Delta)

    def rays(self, table: Vector) -> list[Vector]:
        """The rays over a 0/1 table, at each bound on lambda. Over a flat table, lambda alone grows."""
        if len(set(table)) == 1:
            return [(0,) * self.ga.n + (1,)] if self.high is None else []
        if self.high is None or self.high == self.low:
            return [whole([*table, self.low])]
        return [whole([*table, self.low]), whole([*table, self.high])]

    def words(self) -> str:
        if self.high is None:
            where = f"lambda > {self.low}*Delta"
        elif self.high == self.low:
            where = f"lambda = {self.low}*Delta"
        else:
            where = f"lambda > {self.low}*Delta and lambda < {self.high}*Delta"
        return f"for {self.ga.words}, every real fitness function and {where}, {STATEMENTS[self.statement]}"


def require_all(ga: GA, listed: list[Vector], image: Callable[[Vector, Vector], Vector], total: int, what: str) -> None:
    """The images of `listed` under the symmetries, which are known to be among `total` things, must be all of them."""
    symmetries = list(ga.symmetries())
    seen: set[Vector] = set()
    for place, item in enumerate(listed, 1):
        require(item not in seen, f"{what} {place} repeats an earlier one, up to this GA's symmetries")
        seen.update(image(item, symmetry) for symmetry in symmetries)
    require(len(seen) == total, f"a {what} is missing: with their symmetries, {len(seen)} of {total} are covered")


# 3. PROOFS BY 0/1 TABLES
#
# A concave function that is at most a linear one on a cone, and equals it on the rays, equals it throughout.


def check_formula(claim: Claim, listed: object) -> None:
    """F(i, j) is the cost of making one j, by flips that a crossover may then gather, and selecting it. So V <= F.

    F is linear on each cone, so if V = F at the 0/1 tables, then V = F everywhere. Then phi is a potential, and
    W - phi is constant by reversing paths. That proves every statement.
    """
    for text, point in rays_of_all_cones(claim, listed):
        V, _ = claim.ga.costs(point)
        require(claim.ga.formula(point) == V, f"V differs from the formula at the table {text}")


def check_neighbours(claim: Claim, listed: object) -> None:
    """Let N(j) >= W(j) be the cheapest tree with the costs F between neighbours only.

    Up to linear terms, N(j) - phi(j) is a minimum spanning tree for the weights max(phi(a), phi(b)). So it is the same
    for all j, and linear on each cone by Kruskal's rule. If W = N at the 0/1 tables, then W = N everywhere, and
    W - phi is constant.
    """
    ga = claim.ga
    require(claim.statement not in ("formula", "potential"), "trees between neighbours do not prove this claim")
    for text, point in rays_of_all_cones(claim, listed):
        _, W = ga.costs(point)
        F = ga.formula(point)
        barred = 1 + sum(map(sum, F))  # Dearer than any tree between neighbours.
        N = energies([[F[i][j] if hamming(i, j) == 1 else barred for j in range(ga.n)] for i in range(ga.n)])
        require(N == W, f"a tree is cheaper than those between neighbours at the table {text}")


def rays_of_all_cones(claim: Claim, listed: object) -> list[tuple[str, Vector]]:
    """Each ray over the listed tables, after its table. Those must be all the 0/1 tables, up to symmetry."""
    ga = claim.ga
    require(ga.L <= 4, "tables are read up to L = 4", Unreadable)
    texts = [typed(text, str, "a table") for text in typed(listed, list, "tables")]
    require(all(re.fullmatch(f"[01]{{{ga.n}}}", text) for text in texts), f"a table is not {ga.n} bits")
    tables = [tuple(map(int, text)) for text in texts]
    require_all(ga, tables, lambda table, symmetry: tuple(table[i] for i in symmetry), 2**ga.n, "table")
    return [(text, point) for text, table in zip(texts, tables, strict=True) for point in claim.rays(table)]


# 4. PROOFS BY CELLS


class Path(NamedTuple):
    """From the uniform population of `start` to that of `end`. Each selection draws some y from some x."""

    start: int
    end: int
    flips: int
    selections: list[tuple[Vector, Vector]]

    def cost(self, point: Vector) -> int:
        *g, lam = point
        return lam * self.flips + sum(len(y) * max(g[i] for i in x) - sum(g[i] for i in y) for x, y in self.selections)


class Cone(NamedTuple):
    """The points with min g = 0 that the extreme `rays` span. Each of the linear forms `walls` is >= 0 on it."""

    walls: list[Vector]
    rays: list[Vector]

    def cut(self, form: Vector) -> tuple[Cone, Cone]:
        """The parts where `form` is >= 0 and <= 0, by a step of the double description method.

        Each keeps the rays on its side, and gains one on each edge that the plane crosses. Two rays span an edge if
        no third one lies on all the walls that they share.
        """
        height = {p: dot(form, p) for p in self.rays}
        above = [p for p in self.rays if height[p] > 0]
        below = [p for p in self.rays if height[p] < 0]
        level = [p for p in self.rays if height[p] == 0]
        walls_at = {p: {k for k, wall in enumerate(self.walls) if dot(wall, p) == 0} for p in self.rays}
        for p, q in product(above, below):
            shared = walls_at[p] & walls_at[q]
            if sum(shared <= walls for walls in walls_at.values()) == 2:
                level.append(whole([height[p] * b - height[q] * a for a, b in zip(p, q, strict=True)]))
        opposite = tuple(-a for a in form)
        return Cone([*self.walls, form], above + level), Cone([*self.walls, opposite], below + level)


def check_cones(claim: Claim, listed_paths: object, listed_cones: object) -> None:
    """Planes cut the cone of each order into cells, and the checker finds their rays itself.

    The claim is a list of inequalities A <= B + linear, with A and B among the V and W: see `slacks`. A cell names
    paths whose cost C is at least A. The slack B + linear - C is concave, so if it is not negative on the cell's rays,
    it is nowhere.
    """
    ga = claim.ga
    require(ga.L <= 3, "cells are read up to L = 3", Unreadable)
    require(claim.statement != "formula", "cells do not prove the formula")
    paths = [checked_path(ga, text) for text in typed(listed_paths, list, "paths")]
    cones = [fields(cone, "order cells", "a cone") for cone in typed(listed_cones, list, "cones")]
    orders = [read_strings(ga.L, cone["order"]) for cone in cones]
    require(all(sorted(order) == list(range(ga.n)) for order in orders), "an order does not list each string once")
    require_all(ga, orders, lambda order, symmetry: tuple(symmetry[i] for i in order), math.factorial(ga.n), "cone")
    for order, cone in zip(orders, cones, strict=True):
        try:
            check_cone(claim, order, typed(cone["cells"], list, "cells"), paths)
        except Rejected as error:
            raise Rejected(f"in the cone {cone['order']!a:.80}, {error}") from None


def checked_path(ga: GA, text: object) -> Path:
    """From the population at the start and after each operator, which must be able to make that step."""
    states = [read_strings(ga.L, part) for part in typed(text, str, "a path").split(">")]
    what = f"the path {text!a:.200}"
    require(all(len(x) == ga.M for x in states), f"{what} has a population that is not of size {ga.M}")
    ends_fit = len(states) % 3 == 1 and len(set(states[0])) == len(set(states[-1])) == 1
    require(ends_fit, f"{what} does not join uniform populations in whole generations")
    flips, selections = 0, []
    for step, (x, y) in enumerate(pairwise(states)):
        operator = ga.order[step % 3]
        if operator == "mutation":
            flips += sum(map(hamming, x, y))
        elif operator == "crossover":
            require(tuple(sorted(y)) in ga.crossed(tuple(sorted(x))), f"step {step + 1} of {what} is no crossover")
        else:
            require(set(y) <= set(x), f"step {step + 1} of {what} is no selection")
            selections.append((x, y))
    return Path(states[0][0], states[-1][0], flips, selections)


def check_cone(claim: Claim, order: Vector, entries: list[object], paths: list[Path]) -> None:
    """A *goal* names one A: the two ends of a V, or the root of a W. Each goal has cells of its own."""
    genotypes = range(claim.ga.n)
    goals: list[Vector]
    if claim.statement == "potential":
        goals = list(permutations(genotypes, 2))
    elif claim.statement == "energy_identity":
        goals = [(root,) for root in genotypes]
    else:
        goals = [(order[0],)]
    require(len(entries) == len(goals), f"it needs {len(goals)} set(s) of cells")
    cone = cone_of(claim, order)
    for goal, entry in zip(goals, entries, strict=True):
        for cell, places in cells(cone, entry):
            named = named_paths(claim.ga, goal, places, paths)
            slack_at = {p: slacks(claim, goal, named, p) for p in cell.rays}
            for p in cell.rays:
                require(min(slack_at[p]) >= 0, f"the tree or path is too dear at (g, lambda) = {p}")
            if claim.statement == "conclusion":
                check_no_tie(claim, order, named, slack_at)


def cone_of(claim: Claim, order: Vector) -> Cone:
    """The closure of the admitted points at which g falls along `order`."""
    n = claim.ga.n
    walls = [difference(n, i, j) for i, j in pairwise(order)] + strict_walls(claim, order)
    tables = [tuple(int(i in order[:ones]) for i in range(n)) for ones in range(n)]
    return Cone(walls, [p for table in tables for p in claim.rays(table)])


def difference(n: int, i: int, j: int) -> Vector:
    """The form g(i) - g(j)."""
    return tuple((k == i) - (k == j) for k in range(n + 1))


def strict_walls(claim: Claim, order: Vector) -> list[Vector]:
    """The forms lambda - low*Delta and high*Delta - lambda, where the claim asks them to be positive."""
    if claim.low == claim.high:
        return []
    Delta = difference(claim.ga.n, order[0], order[-1])[:-1]
    walls = [whole([*(-claim.low * a for a in Delta), 1])]
    if claim.high is not None:
        walls.append(whole([*(claim.high * a for a in Delta), -1]))
    return walls


def cells(cone: Cone, entry: object) -> Iterator[tuple[Cone, list[object]]]:
    """Each cell with the places of its paths. An entry is a list of those, or a cut with an entry for each side."""
    small = len(cone.walls) <= MOST_WALLS and len(cone.rays) <= MOST_RAYS
    require(small, "a cell has too many walls or rays", Unreadable)
    if isinstance(entry, list):
        yield cone, entry
        return
    require(set(typed(entry, dict, "a cell")) >= {"above", "below"}, "a cell is missing on one side of a cut")
    record = fields(entry, "cut above below", "a cell")
    above, below = cone.cut(read_form(record["cut"], len(cone.walls[0])))
    yield from cells(above, record["above"])
    yield from cells(below, record["below"])


def named_paths(ga: GA, goal: Vector, places: list[object], paths: list[Path]) -> list[Path]:
    """They must be one path between the goal's two ends, or a tree into its root. So their cost C is at least A."""
    require(all(type(k) is int and 0 <= k < len(paths) for k in places), "a tree names no listed path")
    named = [paths[typed(k, int, "a path's number")] for k in places]
    if len(goal) == 2:
        require([(path.start, path.end) for path in named] == [goal], "a path has the wrong ends")
        return named
    (root,) = goal
    reaching = {root}
    for _ in range(ga.n):
        reaching |= {path.start for path in named if path.end in reaching}
    require(len(named) == ga.n - 1 and len(reaching) == ga.n, f"the paths are no tree into {ga.names[root]}")
    return named


def slacks(claim: Claim, goal: Vector, named: list[Path], point: Vector) -> list[Cost]:
    """B + linear - C, for each inequality of a goal."""
    g, M, genotypes = point[:-1], claim.ga.M, range(claim.ga.n)
    V, W = claim.ga.remembered_costs(point)
    C = sum(path.cost(point) for path in named)
    if claim.statement == "potential":  # V(i, j) <= V(j, i) + phi(j) - phi(i), for every i and j.
        i, j = goal
        return [V[j][i] + M * (g[i] - g[j]) - C]
    (root,) = goal
    if claim.statement == "energy_identity":  # W(root) - phi(root) <= W(j) - phi(j), for every root and j.
        return [W[j] + M * (g[j] - g[root]) - C for j in genotypes]
    return [W[j] - C for j in genotypes]  # W(root) <= W(j) for every j, where the root is a fittest genotype.


def check_no_tie(claim: Claim, order: Vector, tree: list[Path], slack_at: dict[Vector, list[Cost]]) -> None:
    """The conclusion needs a positive slack for j at each admitted point where j is not optimal.

    At such a point g(root) - g(j) and the strict walls are positive, so each is positive on one of the rays that make
    up the point. If the slack is 0 there, then by concavity it is 0 on those rays, and on their sum. So it is enough
    to try the sums of such rays.
    """
    ga, root, walls = claim.ga, order[0], strict_walls(claim, order)
    for j in range(ga.n):
        tied = [p for p in slack_at if slack_at[p][j] == 0]
        choices = [[p for p in tied if dot(form, p) > 0] for form in [difference(ga.n, root, j), *walls]]
        for rays in product(*choices):
            point = whole([sum(column) for column in zip(*rays, strict=True)])
            slack = slacks(claim, (root,), tree, point)[j]
            require(slack > 0, f"{ga.names[j]} may be stable too at (g, lambda) = {point}")


# 5. REFUTATIONS AND VERDICTS


def check_refutation(claim: Claim, table: object, lam: object) -> None:
    ga, rate = claim.ga, read_fraction(lam, "lambda")
    require(rate > 0, "lambda is not positive")
    point = whole([*(read_fraction(value, "a log-fitness") for value in read_table(ga, table)), rate])
    require(claim.admits(point), "the claim does not speak of the counterexample's lambda")
    V, W = ga.costs(point)
    require(not answers(ga, point, V, W)[claim.statement], "the claim is true of the counterexample")


def check_verdict(ga: GA, table: object, lam: object, verdict: object) -> dict[str, object]:
    """Work out all that the verdict states, and return it."""
    stated = fields(verdict, f"above_bound {' '.join(STATEMENTS)} stable energies", "verdict")
    stated_gaps = typed(stated["energies"], list, "energies")
    require(len(stated_gaps) == ga.n, f"there must be {ga.n} energies", Unreadable)
    values = reals([*read_table(ga, table), lam, *stated_gaps])  # Together, so that they share one scale.
    point, gaps = values[: ga.n + 1], values[ga.n + 1 :]
    *g, rate = point
    require(rate > 0, "lambda is not positive")
    V, W = ga.costs(point)
    found = {
        "above_bound": (ga.M - 1) * rate > ga.M * (max(g) - min(g)),
        **answers(ga, point, V, W),
        "stable": [name for name, energy in zip(ga.names, W, strict=True) if energy == min(W)],
    }
    for key, value in found.items():
        require(stated[key] == value, f"the verdict is wrong about '{key}', which is {json.dumps(value)}")
    for name, energy, gap in zip(ga.names, W, gaps, strict=True):
        require(energy - min(W) == gap, f"the verdict is wrong about the energy of {name}")
    return found | {"energies": stated_gaps}


# 6. NUMBERS WITH LOGARITHMS

PLACES = 300  # The decimal places of a logarithm.


@total_ordering
class Real:
    """A whole number plus whole multiples `logs` of some constants.

    `near` is its value with each constant rounded, by less than 1. So a comparison is proved, or else refused.
    """

    def __init__(self, near: int, logs: Vector) -> None:
        self.near, self.logs = near, logs

    def __add__(self, other: Cost) -> Real:
        if isinstance(other, int):
            return Real(self.near + other, self.logs)
        return Real(self.near + other.near, tuple(a + b for a, b in zip(self.logs, other.logs, strict=True)))

    def __mul__(self, factor: int) -> Real:
        return Real(self.near * factor, tuple(a * factor for a in self.logs))

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Cost) -> Real:
        return self + other * -1

    def __rsub__(self, other: int) -> Real:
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
    """Sums such as 1/2 - 3*log(2), all times one positive number. The constants are the logarithms times 10^PLACES."""
    sums = [read_sum(text) for text in texts]
    arguments = sorted({argument for weights in sums for argument in weights} - {RATIONAL})
    require(len(arguments) <= MOST_LOGS, f"there are more than {MOST_LOGS} logarithms", Unreadable)
    scale = math.lcm(*(weight.denominator for weights in sums for weight in weights.values()))
    # The logarithm is correctly rounded, and has at most three digits before the point.
    constants = [round(Fraction(Context(prec=PLACES + 10).ln(argument)) * 10**PLACES) for argument in arguments]
    values: list[Cost] = []
    for weights in sums:
        rational = int(weights.get(RATIONAL, 0) * scale)
        logs = tuple(int(weights.get(argument, 0) * scale) for argument in arguments)
        values.append(Real(rational * 10**PLACES + dot(constants, logs), logs) if arguments else rational)
    return values


# 7. READING THE FILE

FORMAT = 1
KINDS = ("evochain proof", "evochain refutation", "evochain verdict")
MOST_BYTES = 10**8
MOST_DIGITS = 100
MOST_LOGS = 200
MOST_RAYS, MOST_WALLS = 2000, 200
MOST_POPULATION = {1: 12, 2: 12, 3: 6, 4: 4, 5: 3}
RATIONAL = 0  # In place of a logarithm's argument, for the term that has none.

T = TypeVar("T")


def typed(value: object, kind: type[T], what: str) -> T:
    if not isinstance(value, kind) or type(value) is not kind:  # True would pass for an int.
        raise Unreadable(f"{what} must be of the type {kind.__name__}")
    return value


def fields(value: object, names: str, what: str) -> dict[str, object]:
    """No other key may stand there, since a reader would take it for checked."""
    record = typed(value, dict, what)
    require(set(record) == set(names.split()), f"{what} must have just the keys: {names}", Unreadable)
    return record


def read_fraction(value: object, what: str) -> Fraction:
    text = typed(value, str, what)
    pattern = rf"-?[0-9]{{1,{MOST_DIGITS}}}(/[1-9][0-9]{{0,{MOST_DIGITS}}})?"
    require(re.fullmatch(pattern, text), f"{what} must be a fraction such as 3/2", Unreadable)
    return Fraction(text)


def read_sum(text: object) -> dict[int, Fraction]:
    """The coefficients of a sum such as 1/2 - 3*log(2), by the argument of the logarithm."""
    weights: dict[int, Fraction] = {}
    for term in typed(text, str, "a number").replace(" - ", " + -").split(" + ", MOST_LOGS):
        parts = re.fullmatch(rf"(.*)\*log\(([1-9][0-9]{{0,{MOST_DIGITS}}})\)", term)
        weight, argument = (parts[1], int(parts[2])) if parts else (term, RATIONAL)
        require(argument not in weights, "a number has two terms of one kind", Unreadable)
        weights[argument] = read_fraction(weight, "each coefficient")
    return weights


def read_form(value: object, size: int) -> Vector:
    form = tuple(typed(a, int, "a cut's coefficient") for a in typed(value, list, "a cut"))
    require(len(form) == size and max(map(abs, form)) < 10**9, f"a cut must be {size} small numbers", Unreadable)
    return form


def read_genotype(L: int, name: object) -> int:
    is_bits = isinstance(name, str) and re.fullmatch(f"[01]{{{L}}}", name)
    require(is_bits, f"{name!a:.40} is no string of {L} bits", Unreadable)
    return int(str(name), 2)


def read_strings(L: int, text: object) -> Vector:
    return tuple(read_genotype(L, name) for name in typed(text, str, "a list of strings of bits").split())


def read_table(ga: GA, table: object) -> list[object]:
    """The log-fitness of each genotype, as it is written."""
    record = fields(table, " ".join(ga.names), "log_fitness")
    return [record[name] for name in ga.names]


def read_masks(L: int, crossover: object) -> list[int]:
    """One-point crossover swaps the first k loci, for k from 1 to L."""
    named = {"none": [0], "one-point": [2**L - 2 ** (L - k) for k in range(1, L + 1)], "uniform": list(range(2**L))}
    if isinstance(crossover, str) and crossover in named:
        return named[crossover]
    return [read_genotype(L, mask) for mask in typed(crossover, list, f"a crossover other than {', '.join(named)}")]


def read_ga(value: object) -> GA:
    record = fields(value, "length population crossover crossover_rate order", "ga")
    L, M = typed(record["length"], int, "length"), typed(record["population"], int, "population")
    fits = 2 <= M <= MOST_POPULATION.get(L, 0)
    require(fits, f"M must be at least 2 and at most, by L, {MOST_POPULATION}", Unreadable)
    order = typed(record["order"], str, "order").split("-")
    require(sorted(order) == ["crossover", "mutation", "selection"], "the order is unknown", Unreadable)
    given, rate = read_masks(L, record["crossover"]), read_fraction(record["crossover_rate"], "crossover_rate")
    require(given and 0 <= rate <= 1, "crossover needs a mask, and a rate from 0 to 1", Unreadable)
    masks = set(given) if rate > 0 else set()
    if rate < 1:
        masks.add(0)  # A pair may stay as it is.
    masks |= {mask ^ (2**L - 1) for mask in masks}  # A mask and its complement give the same two children.
    words = f"L = {L}, M = {M}, crossover {record['crossover']} at rate {rate}, order {record['order']}"
    return GA(L, M, masks, order, words)


def read_claim(ga: GA, value: object) -> Claim:
    record = fields(value, "statement low high", "claim")
    statement = typed(record["statement"], str, "the statement")
    require(statement in STATEMENTS, f"the statement must be one of {', '.join(STATEMENTS)}", Unreadable)
    low = read_fraction(record["low"], "low")
    high = None if record["high"] is None else read_fraction(record["high"], "high")
    require(low >= 0 and (high is None or (high >= low and high > 0)), "the claim admits no lambda", Unreadable)
    return Claim(ga, statement, low, high)


def check(certificate: object) -> str:
    """What the certificate establishes, in words. Otherwise `Rejected` or `Unreadable` says why not."""
    record = typed(certificate, dict, "a certificate")
    kind, version, method = record.get("kind"), record.get("format"), record.get("method")
    require(kind in KINDS, f"this is no certificate: its kind is not one of {', '.join(KINDS)}", Unreadable)
    require(type(version) is int and version == FORMAT, f"this checker reads format {FORMAT} only", Unreadable)
    if kind == "evochain verdict":
        fields(record, "kind format ga log_fitness lambda verdict", "a verdict")
        ga = read_ga(record["ga"])
        found = check_verdict(ga, record["log_fitness"], record["lambda"], record["verdict"])
        return f"Valid verdict: for {ga.words}, this fitness and lambda = {record['lambda']}, {json.dumps(found)}."
    claim = read_claim(read_ga(record.get("ga")), record.get("claim"))
    if kind == "evochain refutation":
        fields(record, "kind format ga claim log_fitness lambda", "a refutation")
        check_refutation(claim, record["log_fitness"], record["lambda"])
        return f"Valid refutation: it is false that {claim.words()}."
    if method == "formula":
        fields(record, "kind format ga claim method tables", "a proof")
        check_formula(claim, record["tables"])
    elif method == "neighbours":
        fields(record, "kind format ga claim method tables", "a proof")
        check_neighbours(claim, record["tables"])
    elif method == "cells":
        fields(record, "kind format ga claim method paths cones", "a proof")
        check_cones(claim, record["paths"], record["cones"])
    else:
        raise Unreadable("the method of the proof is unknown")
    return f"Valid proof: {claim.words()}."


def with_distinct_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    require(len(dict(pairs)) == len(pairs), "a key is given twice", Unreadable)
    return dict(pairs)


def check_file(path: str) -> str:
    with open(path, "rb") as file:
        data = file.read(MOST_BYTES + 1)
    require(len(data) <= MOST_BYTES, f"the file has more than {MOST_BYTES:,} bytes", Unreadable)
    try:
        certificate = json.loads(data, object_pairs_hook=with_distinct_keys)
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
