"""Score estimators in scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fasrank.metrics.cindex import concordance
from fasrank.survival.alignment import aligned
from fasrank.survival.censoring import horizon
from fasrank.survival.outcome import read_outcome


def risk_of(estimator: Any, X: Any, entry: ArrayLike | None = None) -> NDArray[np.float64]:
    """Return a fitted estimator's risks for the cohort `X`: from ``rank`` wherever it exists, else from ``predict``.

    It looks inside pipelines and fitted searches such as ``GridSearchCV``, however they are nested.
    Where a model of scikit-survival predicts a time, as ``IPCRidge`` does, the sign is turned.

    Parameters
    ----------
    estimator : estimator
    X : DataFrame or array of shape (n, n_features)
    entry : array-like of shape (n,), optional
        Rank by what is to come after these times. An estimator without ``rank`` then gives its probabilities.

    Returns
    -------
    ndarray of shape (n,)
    """
    if hasattr(estimator, "rank"):
        return (estimator.rank(X) if entry is None else estimator.rank(X, entry=entry)).risk
    if hasattr(estimator, "best_estimator_"):
        return risk_of(estimator.best_estimator_, X, entry)
    if hasattr(estimator, "steps"):
        return risk_of(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X, entry)
    if entry is not None:
        return estimator.predict_probability(X, entry=entry)
    predicted = estimator.predict(X)
    return predicted if getattr(estimator, "_predict_risk_score", True) else -predicted  # scikit-survival's own mark


def probability_of(model: Any, X: Any, time: float, entry: Any = None, strata: Any = None) -> NDArray[np.float64]:
    """Return a model's chances of the event by `time`: given entry, and by stratum if it was fitted with strata."""
    given = {"entry": entry, "strata": strata if hasattr(model, "strata_") else None}
    return model.predict_probability(X, time, **{name: values for name, values in given.items() if values is not None})


def scoring_time(y: Any, tau: float | None = None, sample_weight: ArrayLike | None = None) -> float:
    """Return the time up to which a model with the horizon `tau` is judged on new subjects.

    Parameters
    ----------
    y : structured array
        The new subjects' outcomes.
    tau : float, optional
    sample_weight : array-like of shape (n,), optional

    Returns
    -------
    float
        `tau`, or the automatic horizon of `y` if that is earlier.
    """
    followed = horizon(read_outcome(y, sample_weight))
    return followed if tau is None else min(tau, followed)


@dataclass(frozen=True)
class Scorer:
    """The C-index of an estimator on held-out subjects. Pass an instance as ``scoring=``.

    It is called with ``(estimator, X, y, sample_weight=None, strata=None)``; see `concordance` for the last two.

    Parameters
    ----------
    method : {"uno", "harrell"}
    tau : float, "auto" or None
        ``"auto"`` stops Uno's C at the automatic horizon of the held-out subjects, so that a few late events with
        huge weights cannot decide a search, and so that all candidates are judged alike. It leaves Harrell's C whole.
    convention : {"default", "sksurv", "r"}
        See `concordance`.
    """

    method: str = "uno"
    tau: float | str | None = "auto"
    convention: str = "default"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None, strata: Any = None) -> float:
        from fasrank.survival.mismatch import unjudged  # it loads pandas, which the metrics do without

        y, tau = aligned(X, y, "X and y"), cast(Any, self.tau)
        sample_weight, strata = aligned(X, sample_weight, "X and sample_weight"), aligned(X, strata, "X and strata")
        if tau == "auto":
            tau = scoring_time(y, None, sample_weight) if self.method == "uno" else None
        with unjudged():  # X is a fold of the training table
            risk = risk_of(estimator, X)
        return concordance(y, risk, self.method, tau, None, self.convention, sample_weight, strata).estimate


scorer = Scorer()
