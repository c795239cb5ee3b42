"""The scikit-learn interface that the ranker, the models of pairs and the losses share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fasrank.saving import save
from fasrank.survival.alignment import aligned
from fasrank.survival.covariates import Covariates
from fasrank.survival.curves import at_own_times, survival_functions
from fasrank.survival.outcome import read_times
from fasrank.system.atomic import PathLike


class SurvivalEstimator(BaseEstimator):
    """An estimator that learns from a raw table and a censored outcome. A higher risk means an earlier event.

    Attributes
    ----------
    covariates_ : Covariates
        How the table was read; ``covariates_.report_`` lists what was imputed or left out.
    tau_ : float
        The horizon.
    last_time_ : float
        The last training time, up to which there are probabilities.
    """

    tau_: float
    last_time_: float
    _reads_designs = True  # its fit honours each study design, or refuses it
    _extrapolates = False  # whether the model itself says what its curves do past the last time

    def predict_survival(self, X: Any, times: ArrayLike, entry: ArrayLike | None = None) -> np.ndarray:
        """Predict each subject's chance of being free of the event.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        times : float or array of shape (k,)
            Up to `last_time_`. Cox's curves stay flat after it, and a parametric model's follow its law.
        entry : float or array of shape (n,), optional
            Each subject is known to be free of events, of any cause, at this time.

        Returns
        -------
        ndarray of shape (n, k)
            P(T > t | x). Under competing risks, one minus the cumulative incidence.
        """
        Z, times = self._matrix(X), self._checked_times(times, self._extrapolates)
        return self._survival_after(Z, times, self._checked_entry(X, entry, len(Z)))

    def predict_probability(self, X: Any, time: float | None = None, entry: ArrayLike | None = None) -> np.ndarray:
        """Predict each subject's chance of the event by a given time.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        time : float, optional
            Up to `last_time_`. By default the horizon `tau_`, or the last time if that is earlier.
        entry : float or array of shape (n,), optional
            Each subject is known to be free of events, of any cause, at this time.

        Returns
        -------
        ndarray of shape (n,)
            P(T ≤ time | x).
        """
        Z = self._matrix(X)
        return self._probability(Z, time, self._checked_entry(X, entry, len(Z)))

    def predict_survival_function(self, X: Any) -> np.ndarray:
        """Give `predict_survival` in the form that scikit-survival's scorers call.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            For each subject a function of time, whose ``x`` and ``y`` are points to plot.
        """
        Z = self._matrix(X)
        return survival_functions(
            lambda times: self._survival(Z, self._checked_times(times, self._extrapolates)), len(Z), self.last_time_
        )

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Measure how well a cohort is ordered.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        y : structured array of shape (n,)
        sample_weight : array-like of shape (n,), optional

        Returns
        -------
        float
            Uno's C-index up to the estimator's ``tau`` or, if it was given none, the automatic horizon of `y`.
        """
        from fasrank.metrics import Scorer  # a fit alone does not pay for loading Numba

        return Scorer(tau=getattr(self, "tau", None) or "auto")(self, X, y, sample_weight)

    def save(self, path: PathLike) -> None:
        """Write the fitted model to a file that `fasrank.load` reads. It is no pickle, and holds no training row.

        Parameters
        ----------
        path : path-like
            Replaced whole or not at all. The usual ending is ``.fasrank``.

        Raises
        ------
        fasrank.saving.CannotSave
            A TypeError, if the model holds another library's model, or a class or function of your own.
        """
        save(self, path)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @contextmanager
    def _fitting(self) -> Iterator[None]:
        """Forget the last fit, and this one too if it fails, so that nothing stale can predict."""
        self._forget()
        try:
            yield
        except BaseException:
            self._forget()
            raise

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)

    def _keep_covariates(self, covariates: Covariates) -> None:
        self.covariates_, self.n_features_in_ = covariates, covariates.n_features_in_
        if hasattr(covariates, "feature_names_in_"):
            self.feature_names_in_ = covariates.feature_names_in_

    def _matrix(self, X: Any) -> np.ndarray:
        """Return a table as the matrix that the model was fitted on."""
        check_is_fitted(self, "covariates_")
        return self.covariates_.matrix(X)

    def _checked_times(self, times: ArrayLike, extrapolate: bool = False) -> np.ndarray:
        times = np.atleast_1d(np.asarray(times, dtype=np.float64))
        if times.ndim != 1 or np.isnan(times).any():
            raise ValueError(f"times must be a flat list of numbers with no NaN, got shape {times.shape}.")
        # An automatic horizon may lie just after the last time.
        if not extrapolate and (times > np.nextafter(self.last_time_, np.inf)).any():
            raise ValueError(
                f"No training subject was followed past {self.last_time_:g}, so the risk by {times.max():g} is "
                "unknown. Ask for an earlier time, in the unit of the training times."
            )
        return times

    def _checked_entry(self, X: Any, entry: ArrayLike | None, n: int) -> np.ndarray | None:
        if entry is None:
            return None
        given = np.full(n, entry) if np.ndim(entry) == 0 else aligned(X, entry, "X and entry")
        entries = read_times(given, role="entry")
        if len(entries) != n:
            raise ValueError(f"Got {len(entries)} entry times for {n} subjects. Give one for each, or one for all.")
        return entries

    def _probability(self, Z: np.ndarray, time: float | None = None, entry: np.ndarray | None = None) -> np.ndarray:
        """Return `predict_probability` for the rows of a prepared matrix."""
        return 1 - self._survival_after(Z, self._one_time(time), entry)[:, 0]

    def _one_time(self, time: float | None) -> np.ndarray:
        if time is not None and np.ndim(time) != 0:
            raise ValueError("time must be one number. For several times, use predict_survival.")
        return self._checked_times(min(self.tau_, self.last_time_) if time is None else time)

    def _survival_after(self, Z: np.ndarray, times: np.ndarray, entry: np.ndarray | None) -> np.ndarray:
        """Return the curves of subjects who are free of events at `entry`. They are 1 until then."""
        curves = self._survival(Z, times)
        if entry is None or not curves.size:
            return curves
        entry = np.minimum(entry, times.max())
        at_entry, free = self._at_entry(Z, entry)
        left = np.divide(free - at_entry + curves, free, out=np.zeros(curves.shape), where=free > 0)
        return np.where(times > entry[:, None], np.clip(left, 0, 1), 1.0)

    def _at_entry(self, Z: np.ndarray, entry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return `_survival` and `_event_free` at each subject's own time, as columns."""
        return at_own_times(self._survival, Z, entry)[:, None], at_own_times(self._event_free, Z, entry)[:, None]

    def _event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the chances of no event of any cause. A model of competing risks must give its own."""
        return self._survival(Z, times)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the curves of the rows of a prepared matrix."""
        raise NotImplementedError
