import numpy as np
import pytest
from scipy.stats import weibull_min

import fasrank
from fasrank import PairwiseRanker, concordance, outcome
from fasrank.pairs import AdditiveHazards
from fasrank.pairs.comparable import sample_pairs
from fasrank.survival.design import UnsupportedDesign
from fasrank.survival.outcome import read_outcome
from fasrank.survival.risk_sets import RiskSets

BOTH, RATES, OTHER_RATES = np.array([[0.0], [1.0]]), np.array([0.4, 1.0]), np.array([1.0, 0.3])


def study(n, late=1.0):
    """Two arms with constant hazards of two causes. Half of those without the event are sampled."""
    rng = np.random.default_rng(0)
    arm, entry = rng.integers(2, size=n), late * rng.random(n) * (rng.random(n) < 0.7)
    ends = [entry + rng.uniform(0.5, 3, n), rng.exponential(1 / RATES[arm]), rng.exponential(1 / OTHER_RATES[arm])]
    time, code = np.min(ends, axis=0), np.argmin(ends, axis=0)
    seen = (time > entry) & ((code == 1) | (rng.random(n) < 0.5))
    y = outcome(time[seen], code[seen], entry=entry[seen] if late else None, competing=[2])
    return BOTH[arm[seen]], y, np.where(code[seen] == 1, 0.7, 1.4)


def incidence(span):
    return RATES / (RATES + OTHER_RATES) * -np.expm1(-(RATES + OTHER_RATES) * span)


@pytest.mark.parametrize("model", ["additive", "kernel", "coarse_forest", "cox", "logistic"])
def test_each_model_recovers_the_incidence_under_all_designs_together(model):
    ranker = PairwiseRanker(model).fit(*study(6000))
    np.testing.assert_allclose(ranker.predict_probability(BOTH, 1.2), incidence(1.2), atol=0.04)
    np.testing.assert_allclose(ranker.predict_probability(BOTH, 1.2, entry=0.5), incidence(0.7), atol=0.04)


def test_the_default_carries_entry_through_ranking_explaining_and_saving(tmp_path):
    X, y, weight = study(500)
    PairwiseRanker().fit(X, y, weight, groups=np.arange(len(X)) % 9).save(tmp_path / "model.fasrank")
    ranker, cohort = fasrank.load(tmp_path / "model.fasrank"), BOTH[[0, 1, 1]]
    entry = [0, 0.1, ranker.tau_]
    probability, ranking = ranker.predict_probability(cohort, entry=entry), ranker.rank(cohort, entry=entry)
    assert probability[1] > probability[0] > probability[2] == 0
    assert np.argsort(-ranking.risk).tolist() == [1, 0, 2]
    np.testing.assert_allclose(ranking.probability, probability)
    np.testing.assert_allclose(ranker.explain(cohort, entry=entry).sum(axis=1), probability, atol=1e-9)
    np.testing.assert_allclose(ranker.rank(cohort).probability, ranker.predict_probability(cohort))


def test_with_few_distinct_times_the_incidence_is_aalen_johansens():
    X, y, _ = study(6000, late=0)
    y["time"], times = np.ceil(2 * y["time"]), [1, 2, 3]
    expected = [RiskSets(read_outcome(y[X[:, 0] == arm])).incidence(times) for arm in (0, 1)]
    curves = PairwiseRanker("coarse_forest").fit(X, y).predict_survival(BOTH, times)
    np.testing.assert_allclose(1 - curves, expected, atol=0.015)


def test_a_weight_of_two_is_a_repeated_row(monkeypatch):
    X, y, _ = study(300)
    X, weight = X + np.random.default_rng(0).random(X.shape), np.arange(len(X)) % 3
    rows = np.repeat(np.arange(len(X)), weight)

    def difference(model):
        weighted, repeated = PairwiseRanker(model).fit(X, y, weight), PairwiseRanker(model).fit(X[rows], y[rows])
        return np.abs(weighted.predict_probability(X[rows]) - repeated.predict_probability(X[rows])).mean()

    assert difference("additive") < 1e-6
    monkeypatch.setattr("fasrank.pairs.evidence._FEW_PATTERNS", np.inf)  # so that the rows count as independent
    assert difference("additive") < 1e-6
    monkeypatch.setattr("fasrank.pairs.evidence._MAX_REPEATED", 0)
    assert difference("additive") < 0.02


def test_the_weighted_pairs_give_wolbers_c(training_of):
    X, y, _ = study(200)
    X = X + np.random.default_rng(0).random(X.shape)
    training = training_of(X, y, tau=1.5)
    pairs, risk = sample_pairs(training, 10**6), training.X[:, 0]
    agreement = np.average(risk[pairs.first, None] > risk[pairs.later], weights=pairs.weight)
    assert agreement == pytest.approx(concordance(y, X[:, 0], tau=1.5).estimate)


def test_under_entry_the_kernels_effects_do_not_fade_with_age():
    rng = np.random.default_rng(0)
    exposed, entry = rng.random(4000) < 0.5, rng.uniform(0, 6, 4000)
    wait = rng.exponential(np.where(exposed, 0.5, 1.0))
    y = outcome(entry + np.minimum(wait, 0.5), wait < 0.5, entry=entry)
    chances = PairwiseRanker("kernel").fit(exposed[:, None], y).predict_probability([[False], [True]], 5.5, entry=5.0)
    np.testing.assert_allclose(chances, 1 - np.exp([-0.5, -1.0]), atol=0.06)


def test_a_model_that_cannot_honour_a_design_refuses_it_by_name():
    class Plain(AdditiveHazards):
        designs = ()

    peer = pytest.importorskip("sksurv.linear_model").CoxPHSurvivalAnalysis
    X, y, _ = study(100)
    for options, name in [
        ({"model": peer()}, "CoxPHSurvivalAnalysis"),
        ({"model": ["cox", Plain()]}, "Plain"),
        ({"censoring": peer()}, "A model of censoring"),
    ]:
        with pytest.raises(UnsupportedDesign, match=f"{name} cannot honour delayed entry"):
            PairwiseRanker(**options).fit(X, y)


def test_the_default_follows_curves_that_cross_under_dependent_censoring():
    rng, n = np.random.default_rng(0), 2000
    group = rng.random(n) < 0.3
    time = np.where(group, weibull_min(3.0).rvs(n, rng), weibull_min(0.6, scale=1.3).rvs(n, rng))
    lost = rng.exponential(np.where(group, 0.7, 10))
    y, times = outcome(np.minimum(time, lost), time <= lost), np.linspace(0, 1.5, 3000)
    one, other = (RiskSets(read_outcome(y[rows])).event_free(times) for rows in (~group, group))
    margin = PairwiseRanker(tau=1.5).fit(group[:, None], y).margins([[False], [True]])[0, 1]
    assert margin == pytest.approx(np.diff(other) @ one[1:] - np.diff(one) @ other[1:], abs=0.02)
