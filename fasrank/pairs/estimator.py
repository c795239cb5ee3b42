"""From a table to a fitted model of margins, and from that to risks: what the ranker and a lone model share."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from fasrank.estimator import SurvivalEstimator
from fasrank.pairs.evidence import in_subjects
from fasrank.pairs.reference import Reference
from fasrank.pairs.rows import distinct_rows, in_chunks
from fasrank.pairs.training import Training
from fasrank.pairs.weights import follow_up
from fasrank.survival.censoring import horizon
from fasrank.survival.design import Design
from fasrank.survival.sample import read_sample
from fasrank.system.cores import cores

if TYPE_CHECKING:
    from fasrank.pairs.base import MarginModel


class PairEstimator(SurvivalEstimator):
    """An estimator whose risks come from pairwise margins.

    The settings below are parameters of `PairwiseRanker`, which describes them. A lone model has their defaults.
    """

    tau: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    covariates: Iterable[Hashable] | None = None
    categorical: Iterable[Hashable] | None = None
    censoring: Any = "auto"

    def fit(self, X: Any, y: Any, sample_weight: ArrayLike | None = None, groups: Any = None) -> Self:
        """Learn the margins.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
            Text categories, dates and missing values are allowed.
        y : structured array of shape (n,)
            From `fasrank.outcome` or scikit-survival.
        sample_weight : array of shape (n,), optional
            A whole number acts as that many rows. Of other weights, only the proportions matter.
        groups : array of shape (n,), optional
            Labels such as patients' ids. Wherever the fit holds subjects out, rows with one label stay together,
            as repeated rows always do.

        Returns
        -------
        self
        """
        with self._fitting():
            self._fit(X, y, sample_weight, groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Place each row among the training subjects, whatever the other rows are.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)

        Returns
        -------
        ndarray of shape (n,)
            Mid-rank percentiles of risk, higher for an earlier event.
        """
        rows, row = distinct_rows(self._matrix(X))
        reference, model = self._reference, self._margin_model
        n_jobs = cores(self.n_jobs) if model.thread_safe else 1
        return 1 - in_chunks(lambda chunk: reference.place(model, model.profiles(chunk)), rows, n_jobs)[row]

    @property
    def _margin_model(self) -> "MarginModel":
        """The fitted model of margins."""
        raise NotImplementedError

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        """Choose the model, and give it to `_fit_margins`."""
        raise NotImplementedError

    def _fit_margins(self, model: "MarginModel", X: Any, y: Any, sample_weight: Any, groups: Any) -> Training:
        n_jobs, seed = cores(self.n_jobs), int(check_random_state(self.random_state).randint(2**31))
        sample, covariates = read_sample(
            X,
            y,
            sample_weight,
            columns=self.covariates,
            categorical=self.categorical,
            every_level=model.every_level,
            screened=True,
            groups=groups,
            honoured=tuple(Design),
        )
        designs = sample.observed.designs
        sample = in_subjects(sample, model._merges_copies and isinstance(self.censoring, str))
        model._require(sample.observed)
        model._check_columns(covariates)
        tau = horizon(sample.observed, self.tau)
        if sample.Z.shape[1] == 0:
            raise ValueError("No covariate varies among the training subjects, so nothing could rank them.")
        sample, together = sample.for_folds()
        self.tau_, self.last_time_, self._seed = tau, float(sample.time[-1]), seed
        with threadpool_limits(1, user_api="blas"):  # threads change the rounding, and are slow on small matrices
            followed = follow_up(sample.Z, sample.observed, tau, self.censoring, seed)
            training = Training(sample.Z, covariates.sources_, sample.observed, tau, followed, together, seed, n_jobs)
            model.learn(training)
            self._complete(model, training)
        self._keep_covariates(covariates)
        self.designs_ = tuple(design.value for design in designs)
        self.censoring_ = "marginal" if followed.own is None else "conditional"
        return training

    def _complete(self, model: "MarginModel", training: Training) -> None:
        """Learn what probabilities and `predict` need beyond the margins."""
        model._learn_survival(training)
        self._reference = Reference(model, training)

    def _matrix(self, X: Any) -> np.ndarray:
        matrix = super()._matrix(X)
        if len(matrix) == 0:
            raise ValueError("The cohort has no subjects.")
        return matrix
