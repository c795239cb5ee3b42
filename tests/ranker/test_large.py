"""Cohorts too large for their matrix, with the limits lowered so that the matrix can still check them."""

import pickle
import weakref
from copy import copy

import numpy as np
import pytest

import fasrank
from fasrank import PairwiseRanker, outcome
from fasrank.cli.cohort_summary import _slack
from fasrank.ordering.low_rank.factored import LowRankTuning
from fasrank.ordering.low_rank.sampling import SamplingTuning
from fasrank.pairs import Blend, MarginModel, PairLogistic, SurvivalForest
from fasrank.simulate import ProportionalHazards, Wheel

COHORT = ProportionalHazards(3).sample(900, seed=1)[0][np.arange(1000) % 900]


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    for limit in ("ranker.large.ANCHOR_LIMIT", "ordering.solve.DENSE_LIMIT", "ranker.cohort._CHUNK"):
        monkeypatch.setattr(f"fasrank.{limit}", 200)
    monkeypatch.setattr("fasrank.ordering.low_rank.factored.TUNING", LowRankTuning(sample=40, pilot=300, batch=256))
    monkeypatch.setattr("fasrank.ordering.low_rank.sampling.TUNING", SamplingTuning(size=40))


@pytest.fixture(scope="module")
def blend():
    X, y = ProportionalHazards(3).sample(300)
    model = Blend([Blend(["additive", "kernel"], [1, 2]), SurvivalForest(9), "cox"])
    return PairwiseRanker(model, tau=5.0, n_jobs=1).fit(X, outcome(np.ceil(4 * y["time"]), y["event"]))


@pytest.mark.parametrize("most_in_float64", [0, 10**9])
def test_curves_that_are_read_in_chunks_give_what_the_matrix_gives(blend, monkeypatch, most_in_float64):
    monkeypatch.setattr("fasrank.ranker.cohort._MOST_IN_FLOAT64", most_in_float64)
    large, dense = blend.rank(COHORT), copy(blend).set_params(backend="local_search").rank(COHORT)
    margins = blend.margins(COHORT)
    forward = [np.triu(margins[np.ix_(each.solution.order, each.solution.order)]).sum() for each in (large, dense)]
    assert (large.expected_c - 0.5) / (dense.expected_c - 0.5) == pytest.approx(forward[0] / forward[1], rel=1e-7)
    assert large.expected_c > dense.expected_c - 1e-6
    np.testing.assert_allclose(large.probability, blend.predict_probability(COHORT), rtol=1e-12)
    np.testing.assert_array_equal(large.group, dense.group)
    np.testing.assert_array_equal(large.rank[:100], large.rank[900:])
    other = copy(blend).set_params(n_jobs=2).rank(COHORT[::-1])
    np.testing.assert_array_equal(other.rank[::-1], large.rank)
    assert (other.expected_c, other.max_gain) == (large.expected_c, large.max_gain)


def test_threads_change_nothing():
    ranker = PairwiseRanker(["additive", SurvivalForest(5)]).fit(*Wheel(3).sample(200))
    one, two = (ranker.set_params(n_jobs=n_jobs).rank(COHORT).to_frame() for n_jobs in (1, 2))
    assert one.equals(two)


def test_a_sampled_bound_is_not_called_proved_and_survives_pickling(blend):
    ranking = pickle.loads(pickle.dumps(blend.rank(COHORT)))
    assert "95% confidence" in _slack(ranking)
    assert "proved" not in _slack(ranking)
    assert len(ranking.to_frame()) == len(COHORT)


class Counting(MarginModel):
    """Margins that count the pairs which they are asked for, and press Ctrl-C once when those reach `patience`."""

    pairs, patience = 0, np.inf

    def learn(self, training):
        self.slopes_ = training.residuals @ training.X / len(training.X)

    def profiles(self, X):
        return X @ self.slopes_[:, None]

    def margins(self, first, second):
        self.pairs += len(first) * len(second)
        if self.pairs > self.patience:
            self.patience = np.inf
            raise KeyboardInterrupt
        return np.tanh(first - second.T)

    def comparable_pairs(self, profiles, counts):
        return counts.sum() * (counts.sum() - 1) / 2


class Linear(Counting):
    def margins(self, first, second):
        return (first - second.T) / 10

    def factors(self, profiles):
        return np.hstack([profiles / 10, np.ones_like(profiles)]), np.hstack([np.ones_like(profiles), -profiles / 10])


def fitted(model, **settings):
    ranker = PairwiseRanker(model, **settings).fit(*ProportionalHazards(3).sample(100))
    ranker.model_.pairs = 0
    return ranker


def test_a_users_own_factors_are_used():
    ranking = fitted(Linear()).rank(COHORT)
    dense = fitted(Linear(), backend="borda").rank(COHORT)
    np.testing.assert_array_equal(ranking.rank, dense.rank)
    assert (ranking.confidence, ranking.expected_c) == (0.95, pytest.approx(dense.expected_c))


def test_with_no_time_the_work_on_pairs_does_not_grow_with_the_cohort():
    ranker, cohort = fitted(Counting(), time_limit=0), ProportionalHazards(3).sample(20_000, seed=1)[0]
    ranking = ranker.rank(cohort)
    assert ranker.model_.pairs < 50_000
    assert np.corrcoef(ranking.risk, ranker.model_.profiles(ranker._matrix(cohort))[:, 0])[0, 1] > 0.95


@pytest.mark.parametrize("patience", [0, 20_000, 100_000, 130_000, 300_000, 600_000])
def test_ctrl_c_at_any_stage_carries_a_ranking_whose_bound_holds(patience):
    ranker = fitted(Counting())
    best = ranker.rank(COHORT).expected_c
    ranker.model_.pairs, ranker.model_.patience = 0, patience
    with pytest.raises(fasrank.Interrupted) as stop:
        ranker.rank(COHORT)
    ranking, margins = stop.value.ranking, ranker.margins(COHORT)
    assert sorted(ranking.solution.order) == list(range(1000))
    reached = 0.5 + margins[ranking.rank[:, None] < ranking.rank].sum() / (1000 * 999)
    assert best - reached <= ranking.max_gain
    assert patience < 100_000 or reached > best - 0.01
    np.testing.assert_array_equal(ranking.probability, ranker.predict_probability(COHORT))


def test_a_dropped_ranking_frees_its_cohort_without_the_garbage_collector(monkeypatch):
    monkeypatch.setattr("fasrank.ranker.large.ANCHOR_LIMIT", 100)
    X, y = Wheel().sample(150)
    ranking = PairwiseRanker(PairLogistic(alpha=1.0)).fit(X, y).rank(X)
    cohort, sampled = weakref.ref(ranking.solution.tournament._cohort), ranking.confidence < 1
    del ranking
    assert sampled
    assert cohort() is None
