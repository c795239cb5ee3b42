"""Check that no order of a graph with whole weights costs less than a bound.

For an order, x[e] is 1 if arc e points backward and else 0. A row says ``sum(coef * x) >= side`` for every order.
A tree splits the orders by the values of some x, and at each leaf a sum of rows shows the bound.
"""

import numpy as np

from fasrank.ordering.verify.fields import are_distinct, lists, number, numbers, require, spans
from fasrank.ordering.verify.table import least_cost

# A cut is summed in int64, which these limits keep far from overflow. They also bound the memory that a step can ask.
_MOST_TERMS, _LONGEST_CUT, _LARGEST_COEF, _LARGEST_SIDE = 2**22, 256, 2**15, 2**31
_MOST_CUT_TERMS = 2**25  # in a part, as a few bytes can ask for a long cut: thrice what the solver keeps of all rows
_SAFE = 2.0**62  # half of what int64 holds, so the rounding of a float that is compared with this cannot matter


class _Growing:
    """An array that can be appended to."""

    def __init__(self, dtype: type) -> None:
        self._store: np.ndarray = np.zeros(0, dtype)
        self.values = self._store

    def extend(self, new: np.ndarray) -> None:
        used, needed = len(self.values), len(self.values) + len(new)
        if needed > len(self._store):
            self._store = np.concatenate([self.values, np.zeros(needed, self._store.dtype)])
        self._store[used:needed] = new
        self.values = self._store[:needed]


class PartProof:
    """Node 0 holds every order. Split k gives node ``split[k]`` the children 2k + 1 + v, in which x[on[k]] is v."""

    def __init__(self, step: dict, tail: np.ndarray, head: np.ndarray, weight: np.ndarray, bound: int) -> None:
        self._tail, self._head, self._weight, self._bound = tail, head, weight, bound
        on = numbers(step, "on", len(weight))
        split = numbers(step, "split", count=len(on))
        require((split <= 2 * np.arange(len(on))).all() and are_distinct(split), "its splits do not form a tree")
        self._split, self._on = split.tolist(), on.tolist()
        self._open = set(range(2 * len(on) + 1)) - set(self._split)
        self._start, self._size, self._side = (_Growing(np.int64) for _ in range(3))
        self._arc, self._coef, self._cut_terms = _Growing(np.int32), _Growing(np.int32), 0

    def add_cycles(self, step: dict) -> None:
        """Every order points a step of a closed walk backward. Step 2e goes along arc e, and 2e + 1 against it."""
        size, walk = lists(step, "walks", 2 * len(self._weight))
        require(size.all(), "a cycle is empty")
        arc, against, first = walk >> 1, walk & 1, size.cumsum() - size
        source = np.where(against, self._head[arc], self._tail[arc])
        following = np.roll(source, -1)
        following[first + size - 1] = source[first]
        require((np.where(against, self._tail[arc], self._head[arc]) == following).all(), "a cycle is not closed")
        self._add_rows(size, 1 - np.add.reduceat(against, first), arc, 1 - 2 * against)

    def add_cuts(self, step: dict) -> None:
        """Add earlier rows and some of ``-x[e] >= -1``, and halve. As x is whole and not negative, all can round up."""
        n_arcs = len(self._weight)
        n_rows, rows = lists(step, "rows", len(self._size.values))
        n_bounds, bounds = lists(step, "bounds", n_arcs, len(n_rows))
        cuts, size = np.arange(len(n_rows)), self._size.values[rows]
        require(size.sum(dtype=float) + len(rows) + len(bounds) + len(cuts) <= _MOST_TERMS, "a step has too many cuts")
        at, cut = spans(self._start.values[rows], size), cuts.repeat(n_rows)
        keys = np.concatenate(
            [cut.repeat(size) * n_arcs + self._arc.values[at], cuts.repeat(n_bounds) * n_arcs + bounds]
        )
        keys, term = np.unique(keys, return_inverse=True)
        coef, side = np.zeros(len(keys), np.int64), -n_bounds
        np.add.at(coef, term, np.concatenate([self._coef.values[at], np.full(len(bounds), -1)]))
        np.add.at(side, cut, self._side.values[rows])
        coef, side = -(-coef // 2), -(-side // 2)
        owner, arc = np.divmod(keys[coef != 0], max(n_arcs, 1))
        size = np.bincount(owner, minlength=len(cuts))
        is_small = (size <= _LONGEST_CUT).all() and (abs(coef) <= _LARGEST_COEF).all()
        require(is_small and (abs(side) <= _LARGEST_SIDE).all(), "a cut is too large")
        self._cut_terms += len(arc)
        require(self._cut_terms <= _MOST_CUT_TERMS, "a part has too many cuts")
        self._add_rows(size, side, arc, coef[coef != 0])

    def close_leaf(self, step: dict) -> None:
        """Take multiples of rows from the cost: the rest is least with each free x at 1 just if it weighs below 0."""
        node, exponent, n_rows = number(step, "node"), number(step, "exponent", -64, 64), len(self._size.values)
        require(node in self._open, f"node {node} is not an open leaf")
        rows = (numbers(step, "skip", n_rows) + 1).cumsum() - 1
        require((rows < n_rows).all(), f"leaf {node} uses a row that is not there")
        value, size, side = numbers(step, "value", count=len(rows)), self._size.values[rows], self._side.values[rows]
        at = spans(self._start.values[rows], size)
        coef, weight, (zeros, ones) = self._coef.values[at], self._weight, self._fixed(node)

        up, down = max(exponent, 0), max(-exponent, 0)  # the multipliers are value * 2**exponent
        terms = (value * (1.0 + abs(side) + size * float(abs(coef).max(initial=0)))).sum() * 2.0**up
        if terms + (weight[ones].sum(dtype=float) + float(weight.max(initial=0))) * 2.0**down >= _SAFE:
            value, weight = value.astype(object), weight.astype(object)  # int64 might overflow
        value, rest = value << up, weight << down
        np.subtract.at(rest, self._arc.values[at], value.repeat(size) * coef)
        x = rest < 0
        x[zeros], x[ones] = False, True
        least = -(-(int((value * side).sum()) + int(rest[x].sum())) >> down)  # rounded up, as costs are whole
        require(least >= self._bound, f"leaf {node} proves {least}, short of its part's bound of {self._bound}")
        self._open.remove(node)

    def close_all(self, step: dict) -> None:
        """Work out the least cost outright, which only a small graph allows."""
        require(self._open, "a table stands after its part is proved")
        least = least_cost(self._tail, self._head, self._weight)
        require(least >= self._bound, f"a table gives {least}, short of its part's bound of {self._bound}")
        self._open.clear()

    def finish(self) -> None:
        require(not self._open, f"leaf {min(self._open, default=0)} of a tree is missing")

    def _fixed(self, node: int) -> tuple[list[int], list[int]]:
        """Return the arcs whose x is 0 at the node, and those whose x is 1."""
        arcs: tuple[list[int], list[int]] = [], []
        while node:
            k, value = divmod(node - 1, 2)
            arcs[value].append(self._on[k])
            node = self._split[k]
        require(are_distinct(np.array(arcs[0] + arcs[1])), "a branch splits on one arc twice")
        return arcs

    def _add_rows(self, size: np.ndarray, side: np.ndarray, arc: np.ndarray, coef: np.ndarray) -> None:
        self._start.extend(len(self._arc.values) + size.cumsum() - size)
        for store, new in ((self._size, size), (self._side, side), (self._arc, arc), (self._coef, coef)):
            store.extend(new)
