"""Check a certificate of version 1, which holds only values on cycles.

Every order points at least one arc of each cycle backward. So if cycles carry values, and ``load[i, j]`` sums those of
the cycles through i -> j, no order costs less than the values plus, for each pair, the lesser of its two weights
once each has lost its load.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Any

import numpy as np

from fasrank.ordering.verify.fields import require
from fasrank.ordering.verify.tally import FLOAT_GAP, Verdict
from fasrank.ordering.verify.weights import Weights

Arc = tuple[int, int, int | float | Fraction]
Cycle = tuple[Sequence[int], int]


def verdict_on_cycles(weights: Weights, index: np.ndarray, order: np.ndarray, certificate: Any) -> Verdict:
    """``index[k]`` is the instance's number for the certificate's item k, and ``order`` is in those numbers."""
    cycles, denominator = certificate.get("cycles"), certificate.get("denominator")
    require(type(denominator) is int and denominator > 0, "its denominator is not a positive whole number")
    require(isinstance(cycles, list), "it has no list of cycles")
    for k, entry in enumerate(cycles):
        require(
            isinstance(entry, list) and len(entry) == 2 and _are_items(entry[0], weights.n) and len(entry[0]) > 1,
            f"cycle {k} is not a list of two or more different items and a value",
        )
        require(type(entry[1]) is int and entry[1] >= 0, f"the value of cycle {k} is not a whole number, at least 0")

    # An order and its reverse pay for every arc between them, and both for the loops.
    arcs, unit = {}, 1 if weights.is_whole else weights.unit
    for tail, head in (*weights.backward(order), *weights.backward(order[::-1])):
        for i, j, weight in zip(tail.tolist(), head.tolist(), weights.weight(tail, head).tolist(), strict=True):
            arcs[i, j] = weight * unit
    number = index.tolist()
    renamed = (([number[item] for item in cycle], value) for cycle, value in cycles)
    return evaluate(((*pair, weight) for pair, weight in arcs.items()), order.tolist(), renamed, denominator)


def evaluate(arcs: Iterable[Arc], order: Sequence[int], cycles: Iterable[Cycle], denominator: int) -> Verdict:
    """Work out the cost of ``order`` and the bound from ``cycles``, whose values are over ``denominator``."""
    ratios = [(i, j, *weight.as_integer_ratio()) for i, j, weight in arcs]
    whole = all(bottom == 1 for *_, bottom in ratios)
    scale = lcm(denominator, *{bottom for *_, bottom in ratios})  # makes every number below an integer
    weight: Counter[tuple[int, int]] = Counter()
    for i, j, top, bottom in ratios:
        weight[i, j] += top * (scale // bottom)
    place = {item: k for k, item in enumerate(order)}
    cost = sum(paid for (i, j), paid in weight.items() if place[i] >= place[j])

    # Set aside what every order pays. The rest splits by strong component, and each part is bounded alone.
    net = {(i, j): paid - weight[j, i] for (i, j), paid in weight.items() if paid > weight[j, i]}
    part = _strong_components(len(order), list(net))
    avoidable, bound, step = [0] * len(order), [0] * len(order), [0] * len(order)
    between = 0
    for (i, j), paid in net.items():
        if part[i] == part[j]:
            avoidable[part[i]] += paid * (place[i] > place[j])
            step[part[i]] = gcd(step[part[i]], paid) if whole else 1
        elif place[i] > place[j]:
            between += paid

    load: Counter[tuple[int, int]] = Counter()
    for cycle, value in cycles:
        if len({part[item] for item in cycle}) == 1:
            value *= scale // denominator
            bound[part[cycle[0]]] += value
            for arc in zip(cycle, [*cycle[1:], cycle[0]], strict=True):
                load[arc] += value
    for i, j in {(min(arc), max(arc)) for arc in load}:
        bound[part[i]] += min(net.get((i, j), 0) - load[i, j], net.get((j, i), 0) - load[j, i])

    # With whole weights, a part's cost is a multiple of their greatest common divisor.
    bound = [-(-least // unit) * unit if least > 0 else 0 for least, unit in zip(bound, step, strict=True)]
    allowed = 0 if whole else FLOAT_GAP
    closed = all(paid - least <= allowed * paid for paid, least in zip(avoidable, bound, strict=True) if paid)
    gap = between + sum(avoidable) - sum(bound)
    return Verdict(Fraction(cost, scale), Fraction(cost - gap, scale), closed and not between)


def _are_items(items: Any, n: int) -> bool:
    return (
        isinstance(items, list)
        and all(type(item) is int and 0 <= item < n for item in items)
        and len(set(items)) == len(items)
    )


def _strong_components(n: int, arcs: list[tuple[int, int]]) -> list[int]:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if not arcs:
        return list(range(n))
    graph = coo_array(([1] * len(arcs), tuple(zip(*arcs, strict=True))), shape=(n, n))
    return connected_components(graph, connection="strong")[1].tolist()
