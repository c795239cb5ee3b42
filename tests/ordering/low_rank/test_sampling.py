import numpy as np
import pytest

from fasrank import solve
from fasrank.ordering.low_rank.sampling import SampledBound, draw
from fasrank.ordering.problem.graph import positions
from fasrank.simulate import Wheel

N = 150


@pytest.fixture(scope="module")
def solved():
    """Margins with cycles, their proved best order, and its cost."""
    margins = Wheel().oracle(Wheel().sample(N)[0]).margins
    solution = solve(np.maximum(margins, 0), "ilp")
    assert solution.status == "optimal"
    return margins, solution.order, solution.cost


def test_the_bound_covers_the_exact_gap_of_good_and_bad_orders(solved):
    margins, best, least = solved
    one_astray = np.insert(best[1:], N // 2, best[0])
    orders = [best, one_astray, np.argsort(-margins.sum(axis=1)), best[::-1]]
    places = [positions(order) for order in orders]
    exact = np.array([np.maximum(margins, 0)[place[:, None] > place].sum() - least for place in places])
    exact /= N * (N - 1) / 2
    bounds = []
    for seed in range(20):
        bound = SampledBound(lambda groups: margins[np.ix_(groups, groups)], np.ones(N, dtype=np.int64), seed)
        bound.collect(25)
        bounds.append([bound.gap(place, all_placed=True) for place in places])
    assert ((np.array(bounds) >= exact).mean(axis=0) >= 0.95).all()
    assert (np.mean(bounds, axis=0) < 1.3 * exact + 0.02).all()  # samples of 25 gain about 0.015 by chance


def test_a_subject_astray_is_allowed_for_though_no_sample_holds_it():
    n, drawn = 10_000, []
    risk, position = np.linspace(1, 0, n), np.arange(n)

    def margins(groups):
        drawn.extend(groups)
        return np.subtract.outer(risk[groups], risk[groups])

    bound = SampledBound(margins, np.ones(n, np.int64), 0)
    bound.collect(100)
    astray = np.setdiff1d(position, drawn)[0]
    position[astray] = n
    exact = (risk[astray] - risk[astray:]).sum() / (n * (n - 1) / 2)
    assert bound.gap(position, all_placed=True) < exact < bound.gap(position)


def test_a_draw_takes_no_more_of_a_group_than_it_has():
    counts = np.array([3, 1, 50, 2])
    np.testing.assert_array_equal(np.bincount(draw(counts, 100, np.random.default_rng(0))), counts)
