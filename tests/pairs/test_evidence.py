"""Copies of a row are no further evidence, and independent subjects who are alike still are."""

import numpy as np
import pytest

from fasrank import PairwiseRanker, outcome
from fasrank.pairs.evidence import in_subjects
from fasrank.simulate import ProportionalHazards
from fasrank.survival.sample import read_sample

X, Y = ProportionalHazards(n_features=6, n_informative=2).sample(200)


@pytest.mark.parametrize("most", [10, 5000])
def test_whole_sampling_weights_give_the_model_of_their_proportions(most):
    weight = np.random.default_rng(0).integers(1, most, len(X))
    whole, scaled = (PairwiseRanker("additive").fit(X, Y, given) for given in (weight, weight / weight.mean()))
    np.testing.assert_allclose(whole.predict_probability(X), scaled.predict_probability(X), atol=1e-6)


def test_a_table_of_counts_keeps_its_number_of_subjects():
    rng = np.random.default_rng(0)
    covariates = rng.integers(4, size=(30_000, 4))
    years = np.ceil(rng.exponential(20 * np.exp(-0.6 * covariates[:, 0])))
    rows, counts = np.unique(np.column_stack([covariates, np.minimum(years, 6)]), axis=0, return_counts=True)
    sample, _ = read_sample(rows[:, :4], outcome(rows[:, 4], rows[:, 4] < 6), counts)
    assert in_subjects(sample, merge_copies=True).weight.sum() == 30_000


def test_weights_of_very_different_sizes_still_give_probabilities():
    weight = 10.0 ** -np.random.default_rng(0).integers(200, size=len(X))
    chance = PairwiseRanker("kernel").fit(X, Y, weight).predict_probability(X)
    assert ((chance >= 0) & (chance <= 1)).all()
