"""Add up a lower bound from the bounds that a certificate's parts state. `branching` checks those.

Every order pays the loops and the lighter direction of each pair. What it pays beyond that is *avoidable*: the net
weights of its backward pairs. Components share no item, so what each is shown to cost of that can be added up.
"""

import math
from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from fasrank.ordering.verify.fields import are_distinct, fraction, lists, number, numbers, require
from fasrank.ordering.verify.weights import Arcs, Pairs, Weights

FLOAT_GAP = Fraction(1, 10**6)  # of each component's avoidable cost
_SUM_BITS = 48  # two sums of parallel doubles that agree so far are a tie to the solver, which adds them as doubles
_PENALTY = 1 << 2400  # above any weight. An order that meets a constraint does not pay this, so any value is sound
_BLOCK = 2**17  # pairs at a time


class _Figures(NamedTuple):
    cost: Fraction
    lower_bound: Fraction
    optimal: bool


class Verdict(_Figures):
    """An order's exact cost, the bound that is proved, and whether that closes the gap.

    The last two speak only of the orders that put the first label of each pair in ``before`` ahead of the second.
    """

    before: tuple[tuple[Hashable, Hashable], ...] = ()

    def __repr__(self) -> str:
        return super().__repr__()[:-1] + (f", before={self.before!r})" if self.before else ")")


class Tally:
    """``index[k]`` is the instance's number for the certificate's item k, and ``before`` is in those numbers."""

    def __init__(self, weights: Weights, index: np.ndarray, before: Pairs) -> None:
        self._weights, self._index = weights, index
        self._before = Arcs(weights.n, *before, np.ones(len(before[0]), np.int64)) if len(before[0]) else None
        self._component, self._in_part = np.full(weights.n, -1), np.zeros(weights.n, bool)
        self._proved: list[Fraction] = []  # for each component, in the weights' unit

    def add_component(self, step: dict) -> None:
        """Begin a component, and take its detours.

        If a -> b is backward, then so is a -> via or via -> b. So no order costs more once an amount of weight has
        moved from each of those two to a -> b. Weights may go below 0, and a may be b.
        """
        self._items = items = self._index[numbers(step, "items", self._weights.n)]
        require(are_distinct(items) and (self._component[items] < 0).all(), "components share an item")
        self._component[items] = len(self._proved)
        self._proved.append(Fraction(0))
        # Within the component, weights are counted in fine units, in which both the instance's and its own are whole.
        self._unit, self._fine = (fraction(step, "unit") / self._weights.unit).as_integer_ratio()
        amount = numbers(step, "amount")
        self._moved = None
        if not len(amount):
            return
        a, via, b = (items[numbers(step, name, len(items), len(amount))] for name in ("from", "via", "to"))
        changes = np.concatenate([a, via, a]), np.concatenate([via, b, b]), np.concatenate([-amount, -amount, amount])
        self._moved = moved = Arcs(self._weights.n, *changes)
        tail, head = moved.pairs
        loops = moved.weight(tail[tail == head], tail[tail == head]).astype(object).sum()
        keys = np.unique((np.minimum(tail, head) * moved.n + np.maximum(tail, head))[tail != head])
        low, high = np.divmod(keys, moved.n)
        net = self._net(low, high) * self._fine
        there = np.maximum(net, 0) + moved.weight(low, high).astype(object) * self._unit
        back = np.maximum(-net, 0) + moved.weight(high, low).astype(object) * self._unit
        self._proved[-1] += Fraction(loops * self._unit + np.minimum(there, back).sum(), self._fine)

    def add_part(self, step: dict) -> tuple[np.ndarray, np.ndarray, np.ndarray, int]:
        """Count the bound of a graph whose nodes are groups of items. Return its arcs and that bound, to be checked.

        Pick an item of each group at random: an order of the items then orders the nodes, and pays the bound. An arc
        is backward as often as the pairs between its groups are, so it can weigh the least of theirs times their
        number. Whatever it weighs beyond that is taken off the bound.
        """
        require(self._proved, "a part stands outside any component")
        size, members = lists(step, "groups", len(self._items))
        members = self._items[members]
        require(size.all() and are_distinct(members) and not self._in_part[members].any(), "groups share an item")
        self._in_part[members] = True
        weight, bound, unit = numbers(step, "weight"), number(step, "bound"), number(step, "multiple") * self._unit
        tail, head = (numbers(step, end, len(size), len(weight)) for end in ("tail", "head"))
        keys = np.minimum(tail, head) * len(size) + np.maximum(tail, head)
        require((tail != head).all() and are_distinct(keys), "a part has a loop, or two arcs on one pair")

        heavy = weight > 0
        excess = self._excess(members, size, tail[heavy], head[heavy], weight[heavy], unit)
        self._proved[-1] += Fraction(max(bound * unit - excess, 0), self._fine)
        return tail, head, weight, bound

    def verdict(self, order: np.ndarray) -> Verdict:
        """Judge an order of the instance's items."""
        weights, place = self._weights, order.argsort()
        if self._before:
            first, second = self._before.pairs
            require((place[first] < place[second]).all(), "its order breaks a constraint")
        cost, ties = 0, 0
        avoidable = np.zeros(len(self._proved) + 1, object)  # the last is outside the components
        for tail, head in weights.backward(order):
            paid = weights.weight(tail, head)
            net = np.maximum(paid - weights.weight(head, tail), 0)
            if self._before:
                net[self._before.weight(head, tail) > 0] = 0
            owner = np.where(self._component[tail] == self._component[head], self._component[tail], -1)
            sums = np.zeros(len(avoidable), net.dtype)
            np.add.at(sums, owner, net)
            cost, avoidable = cost + int(paid.sum()), avoidable + sums
            if weights.has_parallel_arcs and not weights.is_whole:
                ties += net[(owner < 0) & (net <= paid >> _SUM_BITS)].sum()
        *inside, outside = avoidable.tolist()
        # What a component costs is a whole number of the weights' unit, and never below 0.
        gaps = [paid - max(math.ceil(proved), 0) for paid, proved in zip(inside, self._proved, strict=True)]
        allowed = 0 if weights.is_whole else FLOAT_GAP
        closed = outside == ties and all(gap <= allowed * paid for gap, paid in zip(gaps, inside, strict=True))
        return Verdict(cost * weights.unit, (cost - outside - sum(gaps)) * weights.unit, closed)

    def _excess(
        self, members: np.ndarray, size: np.ndarray, tail: np.ndarray, head: np.ndarray, weight: np.ndarray, unit: int
    ) -> int:
        """Return what arcs between groups weigh beyond the least net weight of their pairs, times their number."""
        first, pairs = size.cumsum() - size, size[tail] * size[head]
        most = sum(arcs.most_arcs for arcs in (self._weights, self._before, self._moved) if arcs)
        require(pairs.sum() <= most, "a part has more arcs than the instance")
        end, excess, so_far = pairs.cumsum(), 0, math.inf
        for start in range(0, pairs.sum(), _BLOCK):
            pair = np.arange(start, min(start + _BLOCK, end[-1]))
            arcs = np.arange(end.searchsorted(start, side="right"), end.searchsorted(pair[-1], side="right") + 1)
            count = np.diff(end[arcs].clip(max=pair[-1] + 1), prepend=start)
            arc = arcs.repeat(count)
            i, j = np.divmod(pair - end[arc] + pairs[arc], size[head[arc]])
            net = self._net_after_detours(members[first[tail[arc]] + i], members[first[head[arc]] + j])
            least = np.maximum(np.minimum.reduceat(net, count.cumsum() - count), 0)
            least[0], so_far = min(least[0], so_far), math.inf
            if end[arcs[-1]] > pair[-1] + 1:  # the last arc's pairs go on in the next block
                arcs, least, so_far = arcs[:-1], least[:-1], least[-1]
            excess += np.maximum(weight[arcs].astype(object) * unit - least * pairs[arcs], 0).sum()
        return excess

    def _net(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        """Return how much more it costs to put ``head`` first than ``tail``, as Python's integers."""
        net = (self._weights.weight(tail, head) - self._weights.weight(head, tail)).astype(object)
        if self._before:
            net[self._before.weight(tail, head) > 0] += _PENALTY
            net[self._before.weight(head, tail) > 0] -= _PENALTY
        return net

    def _net_after_detours(self, tail: np.ndarray, head: np.ndarray) -> np.ndarray:
        net = self._net(tail, head) * self._fine
        if self._moved:
            net += (self._moved.weight(tail, head) - self._moved.weight(head, tail)).astype(object) * self._unit
        return net
