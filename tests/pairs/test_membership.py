"""A fitted model may be shared: nothing in it is a training subject's, or spans the training subjects."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from fasrank import PairwiseRanker
from fasrank.pairs import Blend, PairClassifier, PairLogistic, SurvivalForest
from fasrank.simulate import ProportionalHazards

N = 60
MODELS = {
    "curves": Blend(["additive", "kernel", SurvivalForest(10), "cox"]),
    "interactions": PairLogistic(interactions=True, alpha=5.0),
    "classifier": PairClassifier(LogisticRegression(), max_pairs=300),
}


def arrays_in(value):
    """Yield every array of floats that can be reached from an object."""
    if isinstance(value, np.ndarray):
        yield from [value] if value.dtype.kind == "f" else ()
    elif isinstance(value, list | tuple | dict) or hasattr(value, "__dict__"):
        parts = value if isinstance(value, list | tuple) else getattr(value, "__dict__", value).values()
        for part in parts:
            yield from arrays_in(part)


def nearness(rows, matrix):
    """Return the share of each row's squared length that lies in the span of a matrix's rows."""
    _, spread, axes = np.linalg.svd(matrix, full_matrices=False)
    return ((rows @ axes[spread > 1e-8 * spread[0]].T) ** 2).sum(axis=1) / (rows**2).sum(axis=1)


def tells_members(kept, members, others):
    """Whether some run of columns of a kept matrix spans the members better than the others."""
    p, labels = members.shape[1], np.repeat([1, 0], [len(members), len(others)])
    matrices = [m for array in kept if array.ndim == 2 for m in (array, array.T) if len(m) > 1 and m.shape[1] >= p]
    scores = [nearness(np.vstack([members, others]), m[:, run]) for m in matrices for run in (np.s_[:p], np.s_[-p:])]
    return any(roc_auc_score(labels, score.round(6)) > 0.75 for score in scores)


@pytest.fixture(scope="module", params=[(name, p) for name in MODELS for p in (6, 120)] + [("curves", 410)], ids=str)
def fitted(request):
    """What a ranker keeps beside its reading of the table, and the matrices of its subjects and of others."""
    name, p = request.param
    X, y = ProportionalHazards(n_features=p).sample(2 * N)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("fasrank.pairs.reference._ANCHORS", 40)
        ranker = PairwiseRanker(MODELS[name]).fit(X[:N], y[:N])
    Z = ranker._matrix(X)
    return ranker, list(arrays_in([ranker.model_, ranker._reference])), Z[:N], Z[N:]


def test_no_value_of_a_subject_is_kept(fitted):
    ranker, kept, members, _ = fitted
    numbers = np.concatenate([array.ravel() for array in kept])
    assert not np.isin(np.abs(members).round(11), np.abs(numbers).round(11)).any()
    profiles = ranker.model_.profiles(members)
    assert not np.isin(profiles[(profiles > 0.01) & (profiles < 0.99)].round(13), numbers.round(13)).any()


def test_no_matrix_spans_the_subjects(fitted):
    assert not tells_members(*fitted[1:])


def test_the_check_finds_rows_components_and_mixtures():
    members, others = np.random.default_rng(0).standard_normal((2, N, 410))
    for matrix in (members, np.linalg.svd(members)[2][:24], others[:, :N] @ members):
        assert tells_members([matrix], members, others)


def test_no_step_of_the_reference_is_one_subjects():
    assert np.diff(PairwiseRanker("cox").fit(*ProportionalHazards().sample(N))._reference._gaps.passed).min() >= 3


@pytest.mark.parametrize("model", ["cox", *MODELS.values()], ids=["cox", *MODELS])
def test_predictions_are_still_percentiles_among_the_training_subjects(model):
    X, y = ProportionalHazards(n_features=3).sample(200)
    correlated = X + X[:, :1]
    places = np.sort(PairwiseRanker(model).fit(correlated, y).predict(correlated))
    np.testing.assert_allclose(places, (np.arange(200) + 0.5) / 200, atol=0.04)
