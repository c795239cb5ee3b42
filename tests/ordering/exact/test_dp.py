import numpy as np
import pytest

import fasrank
from fasrank.ordering.exact import dp
from fasrank.ordering.exact.subsets.packing import pack_triangles
from fasrank.ordering.problem.component import Dense

KINDS = {
    "weighted": lambda rng, n: rng.integers(0, 100, (n, n)),
    "ties": lambda rng, n: rng.integers(0, 2, (n, n)),
    "unit": lambda rng, n: np.triu(rng.choice([-1, 1], (n, n)), 1),
    "zeros": lambda rng, n: rng.integers(1, 3, (n, n)) * (rng.random((n, n)) < 0.2),
    "mixed": lambda rng, n: (10 ** rng.uniform(0, 16, (n, n))).astype(np.int64),
    "huge": lambda rng, n: 2**63 // n**2 * np.triu(rng.choice([-1, 1], (n, n)), 1) + rng.integers(0, 3, (n, n)),
    "no triangles": lambda rng, n: rng.integers(0, 9, (n, n)) * (np.add.outer(range(n), range(n)) % 2),
    "regular": lambda rng, n: sum(np.roll(np.eye(n, dtype=int), k, 1) for k in range(n // 2 + 1)),
}


def draw(kind, n, seed):
    rng = np.random.default_rng(seed)
    weights, shuffle = KINDS[kind](rng, n), rng.permutation(n)
    return np.ascontiguousarray((weights - weights.T)[np.ix_(shuffle, shuffle)])


def plain_table(margins):
    """The textbook recurrence over every subset, with nothing pruned."""
    n = len(margins)
    bits = np.arange(1 << n)[:, None] >> np.arange(n) & 1
    paid_last, size = bits @ np.maximum(margins, 0).T, bits.sum(axis=1)
    best = np.where(size == 0, 0, 2**63 - 1)
    for k in range(1, n + 1):
        for v in range(n):
            sets = np.flatnonzero((size == k) & (bits[:, v] == 1))
            best[sets] = np.minimum(best[sets], best[sets ^ 1 << v] + paid_last[sets, v])
    return int(best[-1])


@pytest.mark.parametrize("kind", KINDS)
def test_pruning_keeps_the_optimum_and_every_bound_is_valid(kind):
    for seed, n in enumerate([2, 3, 5, 8, 9, 10, 12, 13, 13, 13, 14, 14]):
        margins = draw(kind, n, seed)
        bounds, orders = zip(*dp._deepen(margins), strict=True)
        assert sorted(orders[-1]) == list(range(n))
        assert Dense(margins).cost(orders[-1]) == max(bounds) == bounds[-1] == plain_table(margins)


@pytest.mark.parametrize("kind", ["unit", "no triangles"])
def test_the_optimum_at_the_size_limit_does_not_depend_on_the_numbering(kind):
    margins = draw(kind, dp.MAX_ITEMS, 1)
    mirrored = margins[::-1, ::-1].copy()
    assert fasrank.solve(margins.clip(0), "dp").cost == fasrank.solve(mirrored.clip(0), "dp").cost


def test_agrees_with_igraph():
    igraph = pytest.importorskip("igraph")
    weights = np.maximum(draw("weighted", 17, 0), 0)
    graph = igraph.Graph.Weighted_Adjacency(weights.tolist())
    solution = fasrank.solve(weights, backend="dp")
    assert solution.status == "optimal"
    assert solution.cost == sum(graph.es[graph.feedback_arc_set("weight", method="ip")]["weight"])


@pytest.mark.parametrize("kind", KINDS)
def test_shares_exceed_no_arc(kind):
    margins = draw(kind, 20, 0)
    packing = pack_triangles(margins)
    load = np.zeros_like(margins)
    for members, share in dict(zip(packing.members.tolist(), packing.share.tolist(), strict=True)).items():
        items = [v for v in range(20) if members >> v & 1]
        load[np.ix_(items, items)] += share * (margins[np.ix_(items, items)] > 0)
    assert (load <= np.maximum(margins, 0)).all()
    assert load.sum() == 3 * packing.total


def test_a_short_limit_leaves_a_valid_bound():
    weights = np.maximum(draw("no triangles", 26, 0), 0)
    stopped, finished = (fasrank.solve(weights, backend="dp", time_limit=limit) for limit in (0.002, None))
    assert stopped.lower_bound <= finished.cost <= stopped.cost


def test_only_components_count_toward_the_limit():
    ring = np.roll(np.eye(26), 1, 1)
    assert fasrank.solve(np.kron(np.eye(3), ring), backend="dp").cost == 3
    with pytest.raises(ValueError, match="at most 26 items, got one of 27"):
        fasrank.solve(np.roll(np.eye(27), 1, 1), backend="dp")
