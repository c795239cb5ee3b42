import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeClassifier

from fasrank import PairwiseRanker, concordance, outcome
from fasrank.pairs import MODELS, PairClassifier
from fasrank.simulate import Dice, ProportionalHazards, Wheel

MODELS_TRIED = {
    **{name: name for name in MODELS},
    "unseeded classifier": PairClassifier(ExtraTreeClassifier(min_samples_leaf=50), max_pairs=3000),
    "no sample weights": make_pipeline(StandardScaler(), GaussianNB()),
    "no probabilities": RidgeClassifier(),
    "weibull": "weibull",
    "list": ["cox", LogisticRegression()],
}


def patients(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"age": rng.normal(60, 10, n), "stage": rng.choice(["I", "II", "III"], n), "code": rng.integers(1, 4, n)},
        index=[f"secret-{seed}-{k}" for k in range(n)],
    )
    time, lost = rng.exponential(np.exp(6 - X["age"] / 10 - (X["stage"] == "III"))), rng.exponential(2, n)
    X.iloc[::15, 0] = np.nan
    return X.assign(unit="A"), outcome(np.minimum(time, lost), time <= lost)


TRAIN, (COHORT, OBSERVED) = patients(200, 0), patients(150, 1)


@pytest.fixture(scope="module", params=MODELS_TRIED)
def ranker(request):
    return PairwiseRanker(MODELS_TRIED[request.param], categorical=["code"], n_jobs=1).fit(*TRAIN)


def test_rank_and_predict_find_the_signal(ranker):
    for risk in (ranker.rank(COHORT).risk, ranker.predict(COHORT)):
        assert 0 < risk.min() < risk.max() < 1
        assert concordance(OBSERVED, risk).estimate > 0.65


def test_twins_tie_and_shuffling_changes_no_rank(ranker):
    cohort, shuffle = COHORT.iloc[[*range(60), 3, 3, 8]], np.random.default_rng(0).permutation(63)
    rank = ranker.rank(cohort).rank
    assert (rank[3], rank[3], rank[8]) == tuple(rank[60:])
    np.testing.assert_array_equal(rank, rankdata(rank))
    np.testing.assert_array_equal(ranker.rank(cohort.iloc[shuffle, ::-1]).rank, rank[shuffle])


def test_a_prediction_does_not_depend_on_the_other_rows(ranker):
    alone = [ranker.predict(COHORT.iloc[[row]])[0] for row in range(8)]
    np.testing.assert_allclose(alone, ranker.predict(COHORT)[:8], rtol=0, atol=1e-12)


def test_the_solution_is_of_the_input_rows(ranker):
    cohort = COHORT.iloc[[*range(40), 3, 3]].reset_index(drop=True).rename(index=lambda row: f"r{row}")
    ranking, margins = ranker.rank(cohort), ranker.margins(cohort)
    order = ranking.solution.order
    np.testing.assert_array_equal(margins, -margins.T)
    assert (np.diff(ranking.risk[order]) <= 0).all()
    assert ranking.solution.ranking == list(cohort.index[order])
    assert ranking.solution.cost == pytest.approx(np.tril(margins[np.ix_(order, order)]).clip(0).sum())
    assert ranking.solution.cost == pytest.approx(sum(arc[2] for arc in ranking.solution.feedback_arcs))
    assert ranking.to_frame().index.equals(cohort.index)


def test_a_pickle_holds_no_ids_and_ranking_changes_nothing(ranker):
    saved = pickle.dumps(ranker)
    risk = ranker.rank(COHORT).risk
    assert b"secret" not in saved
    assert pickle.dumps(ranker) == saved
    np.testing.assert_array_equal(pickle.loads(saved).rank(COHORT).risk, risk)


def test_a_clone_learns_the_same_from_shuffled_rows(ranker):
    (X, y), shuffle = TRAIN, np.random.default_rng(0).permutation(200)
    again = clone(ranker).fit(X.iloc[shuffle], y[shuffle])
    np.testing.assert_allclose(again.margins(COHORT), ranker.margins(COHORT), atol=1e-5)


def test_the_default_ignores_the_order_of_columns_and_the_names_of_levels():
    X, y = TRAIN[0].assign(code=lambda table: table["code"] == 1), outcome(TRAIN[1]["time"].round(1), TRAIN[1]["event"])
    renamed = X.replace({"stage": {"I": "z"}}).assign(code=~X["code"]).iloc[:, ::-1]
    np.testing.assert_array_equal(*(PairwiseRanker().fit(table, y).rank(table).rank for table in (X, renamed)))


@pytest.mark.parametrize("model", ["interactions", "blend"])
def test_the_wheel_has_cycles_and_mwfas_beats_a_sort(model):
    wheel = Wheel()
    ranker, fresh = PairwiseRanker(model, "local_search").fit(*wheel.sample(2000)), wheel.sample(700, seed=1)[0]
    ranking, margins, oracle = ranker.rank(fresh), ranker.margins(fresh), wheel.oracle(fresh)
    beats = (margins > 0.05).astype(float)
    assert np.vdot(beats @ beats, beats.T) > 0
    assert oracle.expected_c(ranking.risk) > max(0.61, oracle.expected_c(margins.mean(axis=1)) + 0.04)
    assert oracle.expected_c(ranker.predict(fresh)) > 0.6


def test_the_default_finds_the_cycle_of_three_dice():
    margins = PairwiseRanker().fit(*Dice().sample(20_000)).margins(np.eye(3))
    np.testing.assert_allclose(margins, Dice().margins(np.eye(3)), atol=0.04)


def test_threads_do_not_change_the_result():
    X, y = ProportionalHazards().sample(1100)
    cohort = ProportionalHazards().sample(13_000, seed=1)[0]
    one, two = (PairwiseRanker("forest", n_jobs=n_jobs).fit(X, y).predict(cohort) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_the_logistic_order_is_a_sort_by_its_named_coefficients():
    X, y = TRAIN
    ranker, cohort = PairwiseRanker("logistic").fit(X, y), COHORT.dropna()
    coefficients = ranker.coefficients_
    assert list(coefficients.index) == ["age", "stage=II", "stage=III", "code"]
    score = pd.get_dummies(cohort, prefix_sep="=")[coefficients.index].astype(float) @ coefficients
    np.testing.assert_array_equal(ranker.rank(cohort).rank, rankdata(-score))
    np.testing.assert_array_equal(rankdata(ranker.predict(cohort)), rankdata(score))


@pytest.mark.parametrize(
    ("module", "name", "settings"),
    [
        ("xgboost", "XGBClassifier", {"n_estimators": 20, "max_depth": 2, "n_jobs": 1}),
        ("sksurv.ensemble", "RandomSurvivalForest", {"n_estimators": 10, "min_samples_leaf": 10}),
        ("lifelines", "WeibullAFTFitter", {}),
    ],
)
def test_other_libraries_models_work_unchanged(module, name, settings):
    ranker = PairwiseRanker(getattr(pytest.importorskip(module), name)(**settings)).fit(*TRAIN)
    assert pickle.loads(pickle.dumps(clone(ranker).fit(*TRAIN))).score(COHORT, OBSERVED) > 0.65


def test_a_grid_search_runs():
    search = GridSearchCV(PairwiseRanker(), {"model": ["cox", "additive"]}, cv=2).fit(*TRAIN)
    assert search.best_score_ > 0.65


@pytest.mark.parametrize("model", ["blend", "logistic"])
def test_gbsg2_is_ranked_about_as_well_as_by_cox(shared, model):
    train, test = (pd.read_csv(shared / f"cohorts/gbsg2_{part}.csv", index_col="patient") for part in ("train", "test"))
    ranker = PairwiseRanker(model).fit(train.drop(columns=["time", "cens"]), outcome(train["time"], train["cens"]))
    assert concordance(outcome(test["time"], test["cens"]), ranker.rank(test).risk, "harrell").estimate >= 0.683


@pytest.mark.parametrize("model", ["blend", "interactions"])
@pytest.mark.parametrize(
    ("time", "event"), [([1, 2], [1, 0]), ([0, 0, 3, 3], [1, 1, 1, 1]), ([5, 5, 5, 5], [1, 1, 0, 0])]
)
def test_the_smallest_and_most_tied_tables_fit(model, time, event):
    X = np.arange(len(time))[:, None]
    ranker = PairwiseRanker(model).fit(X, outcome(time, event))
    assert ranker.rank(X).rank[0] < ranker.rank(X).rank[-1]
    assert ranker.rank(X[:1]).risk.tolist() == [0.5]


def test_an_id_is_refused_unless_the_covariates_are_listed():
    X, y = TRAIN[0].reset_index(names="patient"), TRAIN[1]
    with pytest.raises(ValueError, match="'patient' looks like an id"):
        PairwiseRanker("cox").fit(X, y)
    assert PairwiseRanker("cox", covariates=["age"]).fit(X, y).covariates_.report_.used == ["age"]


def test_marking_a_leak_as_categorical_does_not_excuse_it():
    X, y = TRAIN
    with pytest.raises(ValueError, match="'cause' is all but a copy of the event"):
        PairwiseRanker(categorical=["cause"]).fit(X.assign(cause=y["event"] * X["code"]), y)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"model": "forrest"}, ValueError, "Did you mean 'forest'"),
        ({"model": LinearRegression()}, TypeError, "gives no pairwise margins"),
        ({"model": LogisticRegression}, TypeError, "not a class"),
        ({"backend": "best"}, ValueError, "no backend"),
        ({"tau": 0}, ValueError, "after the first event"),
        ({"censoring": "cox"}, ValueError, "censoring= must be"),
        ({"covariates": ["unit"]}, ValueError, "No covariate varies"),
        ({"covariates": ["aeg"]}, ValueError, "Did you mean 'age'"),
    ],
)
def test_bad_settings_are_refused(settings, error, message):
    with pytest.raises(error, match=message):
        PairwiseRanker(**settings).fit(*TRAIN)


def test_bad_calls_are_refused():
    with pytest.raises(NotFittedError):
        PairwiseRanker().rank(COHORT)
    with pytest.raises(ValueError, match="150 rows but y has 200"):
        PairwiseRanker().fit(COHORT, TRAIN[1])
    with pytest.raises(ValueError, match="no pair is comparable"):
        PairwiseRanker().fit([[0], [1]], outcome([1, 2], [0, 1]))
    with pytest.raises(ValueError, match="no subjects"):
        PairwiseRanker("cox").fit(*TRAIN).rank(COHORT[:0])
