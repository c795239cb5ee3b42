from fractions import Fraction

import numpy as np
import pytest

import fasrank
from fasrank.ordering.problem.scaling import whole_matrix


def margins_of(weights):
    return weights - weights.T


@pytest.mark.parametrize("factor", [0.1, 1 / 3, 0.37e-9, 7.25])
def test_multiples_of_a_step_become_those_multiples(factor):
    counts = np.random.default_rng(0).choice([0, 3, 7, 70], (20, 20))
    component, scale = whole_matrix(margins_of(counts * factor), seek_step=True)
    assert np.array_equal(component.margins, margins_of(counts))
    assert scale.step == pytest.approx(factor)
    solution = fasrank.solve(counts * factor, "ilp")
    assert (solution.cost, solution.status) == (pytest.approx(factor * fasrank.solve(counts, "dp").cost), "optimal")


def test_one_weight_off_the_step_is_not_rounded_to_it():
    weights = np.triu(np.full((20, 20), 0.1), 1)
    weights[0, 19], weights[19, 0] = 0, 0.1 * (1 + 1e-7)
    assert not whole_matrix(margins_of(weights), seek_step=True)[1].step


@pytest.mark.parametrize("seed", range(5))
def test_scaled_floats_never_exceed_the_real_ones_unless_counted(seed):
    margins = margins_of(10 ** np.random.default_rng(seed).uniform(-30, 5, (8, 8)))
    component, scale = whole_matrix(margins, seek_step=True)
    pairs = zip(component.margins[margins > 0].tolist(), margins[margins > 0].tolist(), strict=True)
    over = [whole for whole, real in pairs if whole * scale.unit > Fraction(real)]
    assert over == [1] * scale.raised
    assert np.array_equal(np.sign(component.margins), np.sign(margins))
