import itertools

import numpy as np
import pytest

from fasrank.ordering.problem.component import Dense


@pytest.fixture(params=["dense", "sparse"])
def form(request):
    """Turns a matrix of weights into a component, once in each form."""

    def component(weights):
        matrix = Dense(np.ascontiguousarray(weights - weights.T, dtype=np.int64))
        return matrix if request.param == "dense" else matrix.to_sparse()

    return component


@pytest.fixture
def random_weights():
    def weights(n, density=1.0, top=100, seed=0):
        rng = np.random.default_rng(seed)
        return rng.integers(1, top, (n, n), endpoint=True) * (rng.random((n, n)) < density)

    return weights


@pytest.fixture
def brute_force():
    def optimum(component):
        paid = np.maximum(component.to_dense().margins, 0)
        orders = np.array(list(itertools.permutations(range(component.n))))
        early, late = np.triu_indices(component.n, 1)
        return paid[orders[:, late], orders[:, early]].sum(axis=1).min()

    return optimum


@pytest.fixture
def best_move():
    """The most that moving one item can save."""

    def saving(component, order):
        assert sorted(order) == list(range(component.n))
        passed = component.to_dense().margins[np.ix_(order, order)].cumsum(axis=1)
        return (passed.diagonal() - np.minimum(passed.min(axis=1), 0)).max()

    return saving


@pytest.fixture
def cohort_weights():
    """A nearly transitive tournament, whose backward arcs are short."""
    rng = np.random.default_rng(0)
    risk = rng.random(700)
    return np.maximum(1e6 * (risk[:, None] - risk + 0.02 * rng.normal(size=(700, 700))), 0).astype(np.int64)
