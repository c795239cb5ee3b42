"""Check a certificate against an instance in exact arithmetic. Nothing here comes from the solver.

Every order points at least one arc of each cycle backward. So if cycles carry values, and ``load[i, j]`` sums those of
the cycles through i -> j, no order costs less than the values plus, for each pair, the lesser of its two weights
once each has lost its load.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import Any, NamedTuple

FORMAT, VERSION = "fasrank-certificate", 1
_FLOAT_GAP = Fraction(1, 10**6)  # of each strong component's avoidable cost

Arc = tuple[int, int, int | float]
Cycle = tuple[Sequence[int], int]


class Verdict(NamedTuple):
    """An order's exact cost, the bound that the cycles prove, and whether that closes the gap."""

    cost: Fraction
    lower_bound: Fraction
    optimal: bool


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
    allowed = 0 if whole else _FLOAT_GAP
    closed = all(paid - least <= allowed * paid for paid, least in zip(avoidable, bound, strict=True) if paid)
    gap = between + sum(avoidable) - sum(bound)
    return Verdict(Fraction(cost, scale), Fraction(cost - gap, scale), closed and not between)


def verify(labels: Sequence[Any], arcs: Iterable[Arc], certificate: Any) -> Verdict:
    """Return the verdict on a parsed certificate, or raise ValueError if it is malformed or a claim is wrong."""
    _require(isinstance(certificate, dict) and certificate.get("format") == FORMAT, "it is not a fasrank certificate")
    version = certificate.get("version")
    _require(version == VERSION, f"it has version {version!r}, and this release reads {VERSION}; upgrade fasrank")
    names, order, cycles, denominator = map(certificate.get, ("items", "order", "cycles", "denominator"))
    n, own = len(labels), [str(label) for label in labels]
    _require(
        isinstance(names, list) and sorted(map(repr, names)) == sorted(map(repr, own)),
        f"its items are not this instance's {n}",
    )
    _require(_are_items(order, n) and len(order) == n, "its order does not list each item once")
    _require(type(denominator) is int and denominator > 0, "its denominator is not a positive whole number")
    _require(isinstance(cycles, list), "it has no list of cycles")
    for k, entry in enumerate(cycles):
        _require(
            isinstance(entry, list) and len(entry) == 2 and _are_items(entry[0], n) and len(entry[0]) > 1,
            f"cycle {k} is not a list of two or more different items and a value",
        )
        _require(type(entry[1]) is int and entry[1] >= 0, f"the value of cycle {k} is not a whole number, at least 0")

    # Items are matched by name, so the instance may list them in another order.
    number = dict(zip(sorted(range(n), key=own.__getitem__), sorted(range(n), key=names.__getitem__), strict=True))
    verdict = evaluate(((number[i], number[j], weight) for i, j, weight in arcs), order, cycles, denominator)
    for name, found in (("cost", verdict.cost), ("lower_bound", verdict.lower_bound)):
        claim = certificate.get(name)
        _require(
            isinstance(claim, str) and re.fullmatch(r"\d+(/[1-9]\d*)?", claim), f"its {name} is not like '7' or '7/2'"
        )
        _require(Fraction(claim) == found, f"it claims the {name} {claim}, but on this instance that is {found}")
    return verdict


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(f"The certificate fails: {fault}.")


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
