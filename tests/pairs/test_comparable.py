import numpy as np
import pytest

from fasrank import concordance, outcome
from fasrank.pairs.comparable import sample_pairs


def tied_cohort(n):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((n, 1))
    return X, outcome(np.ceil(5 * rng.exponential(np.exp(-X[:, 0]))), rng.random(n) < 0.6)


@pytest.mark.parametrize(("n", "budget", "tolerance"), [(80, 10**6, 1e-12), (3000, 20_000, 0.01), (9000, 3000, 0.03)])
def test_the_weighted_pairs_give_unos_c(training_of, n, budget, tolerance):
    X, y = tied_cohort(n)
    training = training_of(X, y, tau=8)
    pairs, risk = sample_pairs(training, budget), training.X[:, 0]
    agreement = np.average(risk[pairs.first, None] > risk[pairs.later], weights=pairs.weight)
    assert agreement == pytest.approx(concordance(y, X[:, 0], tau=8).estimate, abs=tolerance)
    assert pairs.later.size <= budget
    assert pairs.weight.sum() == pytest.approx(training.failed.sum())


def test_folds_share_no_subject_and_hold_out_everyone_once(training_of):
    training = training_of(*tied_cohort(100))
    folds = list(training.folds(3, enough=1000))
    assert all(not set(rest.X[:, 0]) & set(held.X[:, 0]) for rest, held in folds)
    assert sorted(np.concatenate([held.X[:, 0] for _, held in folds])) == sorted(training.X[:, 0])
    assert len(list(training.folds(3, enough=5))) == 1
