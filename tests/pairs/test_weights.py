import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import weibull_min

from fasrank import PairwiseRanker, outcome
from fasrank.losses import AFTRanker
from fasrank.simulate import ProportionalHazards


def test_a_model_of_censoring_removes_the_bias_of_marginal_weights():
    rng, n, steady, sudden = np.random.default_rng(0), 8000, weibull_min(0.6, scale=1.3), weibull_min(3.0)
    group = rng.random(n) < 0.3
    time, lost = np.where(group, sudden.rvs(n, rng), steady.rvs(n, rng)), rng.exponential(np.where(group, 0.7, 10))
    y = outcome(np.minimum(time, lost), time <= lost)
    truth = quad(lambda t: sudden.pdf(t) * steady.sf(t) - steady.pdf(t) * sudden.sf(t), 0, 1.5)[0]

    def error(censoring):
        ranker = PairwiseRanker("logistic", tau=1.5, censoring=censoring).fit(group[:, None], y)
        return abs(ranker.margins([[True], [False]])[0, 1] - truth)

    assert error("marginal") > 0.1
    assert max(error("auto"), error(AFTRanker("weibull"))) < 0.035


@pytest.mark.parametrize("seed", range(5))
def test_independent_censoring_keeps_the_kaplan_meier_weights(training_of, seed):
    assert training_of(*ProportionalHazards().sample(500, seed=seed), censoring="auto").follow_up.own is None


def test_the_default_notices_censoring_that_is_not_monotone_in_a_covariate():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((400, 2))
    time, lost = rng.exponential(size=400), rng.exponential(6 * np.exp(-2 * np.abs(X[:, 1])))
    assert PairwiseRanker().fit(X, outcome(np.minimum(time, lost), time <= lost)).censoring_ == "conditional"
