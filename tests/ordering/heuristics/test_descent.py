import numpy as np
import pytest

from fasrank.ordering.heuristics import descent
from fasrank.ordering.heuristics.descent import descend


@pytest.mark.parametrize(
    ("n", "density", "top"), [(2, 1, 9), (40, 1, 2**48), (150, 0.02, 1), (150, 0.1, 1), (200, 0.6, 5)]
)
def test_no_single_move_improves_the_result(form, random_weights, best_move, n, density, top):
    for seed in range(10):
        component, start = form(random_weights(n, density, top, seed)), np.random.default_rng(seed).permutation(n)
        given = start.copy()
        order = descend(component, given)
        assert best_move(component, order) == 0
        assert component.cost(order) <= component.cost(start)
        assert np.array_equal(given, start)
        assert np.array_equal(descend(component, order), order)


def test_slices_do_not_change_the_result_and_an_expired_descent_stops(form, random_weights, monkeypatch):
    component, start = form(random_weights(100, 0.3)), np.arange(100)
    whole = descend(component, start)
    monkeypatch.setattr(descent, "_DENSE_SLICE", 300)
    monkeypatch.setattr(descent, "_SPARSE_SLICE", 300)
    assert np.array_equal(descend(component, start), whole)
    answers = iter([False, False, True])
    part = descend(component, start, lambda: next(answers))
    assert component.cost(whole) < component.cost(part) < component.cost(start)
