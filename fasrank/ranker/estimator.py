"""The paper's main method: learn pairwise margins, then order a cohort by minimum weight feedback arc set."""

from collections.abc import Hashable, Iterable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

from fasrank.metrics import scorer
from fasrank.ordering.backends import Backend, checked_name
from fasrank.pairs.blend import Blend
from fasrank.pairs.logistic import PairLogistic
from fasrank.pairs.models import margin_model, name_of, wants_every_level
from fasrank.pairs.training import Training
from fasrank.pairs.weights import follow_up
from fasrank.ranker.cohort import Cohort, Reference, distinct_rows, in_chunks
from fasrank.ranker.ranking import Ranking, rank_cohort
from fasrank.survival.censoring import horizon
from fasrank.survival.columns import as_table
from fasrank.survival.covariates import Covariates
from fasrank.survival.outcome import split_outcome
from fasrank.survival.screening import mid_ranks, screen
from fasrank.system.cores import cores


class PairwiseRanker(BaseEstimator):
    """Rank subjects by risk from censored survival data.

    Parameters
    ----------
    model : str, estimator or list, optional
        A name from `fasrank.pairs.MODELS`, or that of a curve model in `fasrank.losses.METHODS`;
        a scikit-learn classifier, to train on pairs; a model of survival curves
        (ours, scikit-survival's or lifelines'); or a list or `fasrank.pairs.Blend` of these. The default is "blend".
    backend : str or object
        The solver that `rank` uses, as in `fasrank.solve`.
    tau : float, optional
        The horizon: a pair counts if one of the two fails before it. By default, the last time at which a tenth of
        the subjects would still be followed.
    time_limit : float, optional
        Seconds for the solver in `rank`.
    random_state : int, RandomState or None
    n_jobs : int, optional
        Threads; by default, the cores that the process may use. The result does not depend on it.
    covariates : list of column names, optional
        Use only these. Without it, every column is used, but one that looks like an id or a copy of the outcome
        is refused.
    categorical : list of column names, optional
        Columns whose numbers are codes.
    censoring : "auto", "marginal" or a model of survival curves
        Where the censoring weights come from: Kaplan-Meier ("marginal"), the given model fitted to the censoring
        time, or ("auto") a Cox model of it if the data show that censoring depends on the covariates.

    Attributes
    ----------
    tau_ : float
    model_ : fasrank.pairs.MarginModel
    weights_ : dict
        Each model's share of the margins.
    covariates_ : fasrank.survival.covariates.Covariates
        Its ``report_`` says which columns are used and how many values were imputed.
    censoring_ : {"marginal", "conditional"}
        Whether the censoring weights depend on the covariates.

    Examples
    --------
    >>> from fasrank.simulate import Wheel
    >>> X, y = Wheel().sample(300)
    >>> PairwiseRanker("interactions").fit(X, y).rank(X[:50]).risk.shape
    (50,)
    """

    def __init__(
        self,
        model: Any = None,
        backend: str | Backend = "auto",
        tau: float | None = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        covariates: Iterable[Hashable] | None = None,
        categorical: Iterable[Hashable] | None = None,
        censoring: Any = "auto",
    ) -> None:
        self.model = model
        self.backend = backend
        self.tau = tau
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.covariates = covariates
        self.categorical = categorical
        self.censoring = censoring

    def fit(self, X: Any, y: Any) -> Self:
        """Learn the margins from a table or array of covariates and an outcome made by `fasrank.outcome`."""
        checked_name(self.backend, {})
        model, n_jobs = margin_model(self.model), cores(self.n_jobs)
        seed = int(check_random_state(self.random_state).randint(2**31))
        table, (time, event) = as_table(X), split_outcome(y)
        if len(table) != len(time):
            raise ValueError(f"X has {len(table)} rows but y has {len(time)}. Give one outcome for each subject.")
        covariates = Covariates(self.categorical, wants_every_level(model), self.covariates)
        matrix = covariates.fit_transform(table)
        if self.covariates is None:
            screen(table, time, event)
        tau = horizon(time, event, self.tau)
        if matrix.shape[1] == 0:
            raise ValueError("No covariate varies among the training subjects, so nothing could rank them.")

        # Ties are broken by a mix of the covariates that depends on the order of neither the rows nor the columns.
        mix = np.einsum("i,ij->j", event + mid_ranks(time), matrix)
        order = np.lexsort((np.einsum("ij,j->i", matrix, mix), ~event, time))
        matrix, time, event = matrix[order], time[order], event[order]
        with threadpool_limits(1, user_api="blas"):  # threads change the rounding, and are slow on small matrices
            followed = follow_up(matrix, time, event, tau, self.censoring, seed)
            model.fit(Training(matrix, covariates.sources_, time, event, tau, followed, seed, n_jobs))
            self._reference = Reference(model, matrix, seed)
        self.model_, self.covariates_, self.tau_, self._seed = model, covariates, tau, seed
        self.censoring_ = "marginal" if followed.own is None else "conditional"
        self.weights_ = model.weights_ if isinstance(model, Blend) else {name_of(self.model): 1.0}
        return self

    def rank(self, X: Any, progress: bool = False) -> Ranking:
        """Put a cohort in the order with the highest expected C-index.

        Where preferences form cycles, two subjects' order depends on who else is in the cohort.
        On Ctrl-C, the `fasrank.Interrupted` that is raised has the best result so far in ``.ranking``.
        """
        cohort = self._cohort(X)
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(len(cohort.group))
        settings = {"backend": self.backend, "time_limit": self.time_limit, "n_jobs": self.n_jobs}
        return rank_cohort(cohort, index, self.covariates_.report(X), seed=self._seed, progress=progress, **settings)

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's mid-rank percentile of risk among the training subjects, whatever the other rows are."""
        rows, row = distinct_rows(self._matrix(X))
        n_jobs = cores(self.n_jobs) if self.model_.thread_safe else 1
        return 1 - in_chunks(lambda chunk: self._reference.place(self.model_.profiles(chunk)), rows, n_jobs)[row]

    def margins(self, X: Any) -> np.ndarray:
        """Return the n x n matrix of P(i fails first) − P(j fails first), counting failures before the horizon."""
        return self._cohort(X).margins()

    def score(self, X: Any, y: Any) -> float:
        """Return Uno's C-index of `rank` on a cohort, as `fasrank.metrics.scorer` computes it."""
        return scorer(self, X, y)

    @property
    def coefficients_(self) -> pd.Series:
        """For a logistic model, the log odds of failing first for each unit by which a subject exceeds another."""
        check_is_fitted(self)
        if not isinstance(self.model_, PairLogistic):
            raise AttributeError("Only model='logistic' and model='interactions' have coefficients.")
        return pd.Series(self.model_.coef_ / self.covariates_.scale_, self.covariates_.get_feature_names_out())

    @property
    def n_features_in_(self) -> int:
        return self.covariates_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.covariates_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _cohort(self, X: Any) -> Cohort:
        matrix = self._matrix(X)
        return Cohort(self.model_, matrix, cores(self.n_jobs))

    def _matrix(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        matrix = self.covariates_.transform(X)
        if len(matrix) == 0:
            raise ValueError("The cohort has no subjects.")
        return matrix
