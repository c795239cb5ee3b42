"""Score estimators in scikit-learn's model selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fasrank.metrics.cindex import concordance
from fasrank.survival.censoring import horizon
from fasrank.survival.outcome import split_outcome


def risk_of(estimator: Any, X: Any) -> NDArray[np.float64]:
    """Return a fitted estimator's risks for the cohort `X`: from ``rank`` wherever it exists, else from ``predict``.

    It looks inside pipelines and fitted searches such as ``GridSearchCV``, however they are nested.

    Parameters
    ----------
    estimator : estimator
    X : DataFrame or array of shape (n, n_features)

    Returns
    -------
    ndarray of shape (n,)
    """
    if hasattr(estimator, "rank"):
        return estimator.rank(X).risk
    if hasattr(estimator, "best_estimator_"):
        return risk_of(estimator.best_estimator_, X)
    if hasattr(estimator, "steps"):
        return risk_of(estimator[-1], estimator[:-1].transform(X) if len(estimator) > 1 else X)
    return estimator.predict(X)


@dataclass(frozen=True)
class Scorer:
    """The C-index of an estimator on held-out subjects. Pass an instance as ``scoring=``.

    Parameters
    ----------
    method : {"uno", "harrell"}
    tau : float, "auto" or None
        ``"auto"`` stops Uno's C at the automatic horizon of the held-out subjects, so that a few late
        events with huge weights cannot decide a search. It leaves Harrell's C whole.
    convention : {"default", "sksurv", "r"}
        See `concordance`.
    """

    method: str = "uno"
    tau: float | str | None = "auto"
    convention: str = "default"

    def __call__(self, estimator: Any, X: Any, y: Any) -> float:
        tau: Any = self.tau
        if tau == "auto":
            tau = horizon(*split_outcome(y)) if self.method == "uno" else None
        return concordance(y, risk_of(estimator, X), self.method, tau, convention=self.convention).estimate


scorer = Scorer()
