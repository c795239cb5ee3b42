from itertools import permutations

import numpy as np
import pytest

from fasrank import PairwiseRanker
from fasrank.comparison import cycles, diagnose
from fasrank.simulate import Wheel


@pytest.fixture(scope="module")
def wheel():
    X, y = Wheel().sample(800)
    return PairwiseRanker("forest", n_jobs=1).fit(X, y), X, y


def test_the_wheel_needs_a_solver_and_a_linear_model_does_not(wheel):
    ranker, X, y = wheel
    cyclic = diagnose(ranker, X[:60])
    assert cyclic.needs_solver and "would not do" in cyclic.verdict
    assert 0.01 < cyclic.unsatisfied[0] <= cyclic.unsatisfied[1] + 1e-9
    linear = diagnose(PairwiseRanker("logistic").fit(X[:100], y[:100]), X[:60])
    assert (linear.needs_solver, linear.cycles, linear.unsatisfied) == (False, [], (0, 0))
    np.testing.assert_allclose(linear.subjects["agreement"], 1)


def test_figures_match_brute_force(wheel):
    ranker, X, _ = wheel
    margins, ids = ranker.margins(X[:7]), list("abcdefg")
    found = diagnose(ranker, X[:7], ids)
    least = min(np.maximum(np.tril(margins[np.ix_(p, p)]), 0).sum() for p in permutations(range(7)))
    assert found.unsatisfied == pytest.approx((least / np.maximum(margins, 0).sum(),) * 2, rel=1e-5)
    strength = {(a, b, c): min(margins[a, b], margins[b, c], margins[c, a]) for a, b, c in permutations(range(7), 3)}
    assert least > 0 and min(found.cycles[0].margins) == pytest.approx(max(strength.values()))
    for cycle in found.cycles:
        assert strength[tuple(map(ids.index, cycle.subjects))] == pytest.approx(min(cycle.margins))


def test_rank_ranges_are_the_moves_that_cost_little(wheel):
    ranker, X, _ = wheel
    found = diagnose(ranker, X[:40])
    margins, net = found.margins, np.triu(found.margins).sum()
    allowed = cycles.TOLERANCE * net / (found.expected_c - 0.5) / 40

    def loss(source, target):
        order = np.insert(np.delete(np.arange(40), source), target, source)
        return (net - np.triu(margins[np.ix_(order, order)]).sum()) / 2

    for place, row in enumerate(found.subjects.itertuples()):
        assert all(loss(place, target) <= allowed for target in range(row.highest - 1, row.lowest))
        assert all(loss(place, target) > allowed for target in (row.highest - 2, row.lowest) if 0 <= target < 40)


def test_a_large_cohort_is_sampled_and_one_subject_is_no_fault(wheel, monkeypatch):
    ranker, X, _ = wheel
    assert diagnose(ranker, X[:1]).subjects.to_numpy().tolist() == [[1, 1, 1, 1]]
    monkeypatch.setattr(cycles, "MAX_SUBJECTS", 20)
    found = diagnose(ranker, X[:50])
    assert "20 of the 50" in found.verdict
    np.testing.assert_array_equal(found.subjects["rank"], ranker.rank(X[:50]).rank[found.subjects.index])
