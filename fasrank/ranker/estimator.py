"""The paper's main method: learn pairwise margins, then order a cohort by minimum weight feedback arc set."""

from collections.abc import Callable, Hashable, Iterable
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from fasrank.ordering.backends import Backend, checked_name
from fasrank.ordering.solve import needs_no_matrix
from fasrank.pairs.base import MarginModel
from fasrank.pairs.blend import Blend, name_of
from fasrank.pairs.estimator import PairEstimator
from fasrank.pairs.logistic import PairLogistic
from fasrank.pairs.models import margin_model
from fasrank.pairs.rows import in_chunks, spread
from fasrank.pairs.training import Training
from fasrank.ranker.background import Background
from fasrank.ranker.cohort import CurveCohort, MergedCohort
from fasrank.ranker.entry import AfterEntry
from fasrank.ranker.explaining import shapley_parts
from fasrank.ranker.groups import checked_cut_points, thirds
from fasrank.ranker.origin import Origin
from fasrank.ranker.ranking import CohortFacts, Ranking, rank_cohort
from fasrank.survival.mismatch import unjudged
from fasrank.system.cores import cores

_SUMMARISED = 20_000  # training subjects enough to place a quantile within half a percentile


class PairwiseRanker(PairEstimator):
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
    cut_points : list of float, optional
        Rising probabilities that part the risk groups. By default, they cut the training subjects into thirds.

    Attributes
    ----------
    tau_ : float
    cut_points_ : ndarray
    model_ : fasrank.pairs.MarginModel
    weights_ : dict
        Each model's share of the margins.
    covariates_ : fasrank.survival.covariates.Covariates
        Its ``report_`` says which columns are used and how many values were imputed.
    designs_ : tuple of str
        The study designs of the training data, such as "delayed entry".
    censoring_ : {"marginal", "conditional"}
        Whether the censoring weights depend on the covariates.

    Examples
    --------
    >>> from fasrank.simulate import Wheel
    >>> X, y = Wheel().sample(300)
    >>> PairwiseRanker("interactions").fit(X, y).rank(X[:50]).risk.shape
    (50,)
    """

    origin_: Origin  # only the command line sets it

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
        cut_points: ArrayLike | None = None,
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
        self.cut_points = cut_points

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        checked_name(self.backend, {})
        if self.cut_points is not None:
            self.cut_points_ = checked_cut_points(self.cut_points)
        model = self.model_ = margin_model(self.model)
        training = self._fit_margins(model, X, y, sample_weight, groups)
        self.weights_ = model.weights_ if isinstance(model, Blend) else {name_of(self.model): 1.0}
        self._grid, self._tie_chance = training.grid, training.tie_chance

    def _complete(self, model: MarginModel, training: Training) -> None:
        super()._complete(model, training)
        sample = training.subset(spread(len(training.X), _SUMMARISED))
        self._background = Background.of(sample.X, training.sources)
        if self.cut_points is None:
            self.cut_points_ = thirds(self._probability(sample.X, entry=sample.observed.entry), sample.weight)

    @property
    def _margin_model(self) -> MarginModel:
        return self.model_

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._in_chunks(self.model_._survival, Z, times)

    def _event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._in_chunks(self.model_._event_free, Z, times)

    def _in_chunks(self, curves: Callable[..., np.ndarray], Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return in_chunks(lambda rows: curves(rows, times), Z, cores(self.n_jobs) if self.model_.thread_safe else 1)

    def rank(self, X: Any, progress: bool = False, entry: ArrayLike | None = None) -> Ranking:
        """Put a cohort in the order with the highest expected C-index.

        Where preferences form cycles, two subjects' order depends on who else is in the cohort.
        On Ctrl-C, the `fasrank.Interrupted` that is raised has the best result so far in ``.ranking``.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        progress : bool
            Show the solver's progress.
        entry : float or array of shape (n,), optional
            Each subject is known to be free of events at this time, and can fail only after it.

        Returns
        -------
        Ranking
        """
        cohort = self._cohort(X, entry, self.backend)
        known = CohortFacts(self.covariates_.report(X), _index_of(X, len(cohort.group)), self.cut_points_)
        settings = {"backend": self.backend, "time_limit": self.time_limit, "n_jobs": self.n_jobs}
        return rank_cohort(cohort, known, seed=self._seed, progress=progress, **settings)

    def explain(self, X: Any, entry: ArrayLike | None = None) -> pd.DataFrame:
        """Split each subject's probability of the event by the horizon into a part for each column.

        The parts are estimated Shapley values, against made-up subjects whose columns each follow the training table's
        quantiles. They say what the model does, and not what changing a value would cause.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        entry : float or array of shape (n,), optional
            Adds the column ``entry``: what being free of events until then changes in the probability.

        Returns
        -------
        DataFrame
            The training table's columns, and last the constant ``base`` (``base_`` if a column has that name).
            A row adds up to its `predict_probability`, and does not depend on the other rows.
        """
        matrix = self._matrix(X)
        with unjudged():  # made-up rows are no cohort, though one of the losses inside would take them for one
            parts, base = shapley_parts(self._probability, self._background, matrix)
        frame = pd.DataFrame(parts, _index_of(X, len(parts)), self.covariates_.report_.used)
        frame = frame.reindex(columns=self.covariates_.columns_, fill_value=0.0)
        if (entries := self._checked_entry(X, entry, len(matrix))) is not None:
            change = self._probability(matrix, entry=entries) - self._probability(matrix)
            frame = frame.assign(**{_unused("entry", frame.columns): change})
        return frame.assign(**{_unused("base", frame.columns): base})

    def margins(self, X: Any, entry: ArrayLike | None = None) -> np.ndarray:
        """Predict the margin of every pair of subjects.

        Parameters
        ----------
        X : DataFrame or array of shape (n, n_features)
        entry : float or array of shape (n,), optional
            As in `rank`.

        Returns
        -------
        ndarray of shape (n, n)
            P(i fails first) − P(j fails first), counting failures before the horizon.
        """
        return self._cohort(X, entry).margins()

    @property
    def coefficients_(self) -> pd.Series:
        """For a logistic model, the log odds of failing first for each unit by which a subject exceeds another."""
        check_is_fitted(self)
        if not isinstance(self.model_, PairLogistic):
            raise AttributeError("Only model='logistic' and model='interactions' have coefficients.")
        return pd.Series(self.model_.coef_ / self.covariates_.scale_, self.covariates_.get_feature_names_out())

    def _cohort(self, X: Any, entry: ArrayLike | None = None, backend: str | Backend | None = None) -> MergedCohort:
        """Read a cohort; with a backend, in the form that this will order."""
        matrix, model = self._matrix(X), self.model_
        if (entries := self._checked_entry(X, entry, len(matrix))) is not None and entries.any():
            matrix, model = np.column_stack([matrix, entries]), AfterEntry(copy(self))  # which a later fit leaves alone
        large = backend is not None and needs_no_matrix(len(matrix), backend) and model._curve_models()
        return (CurveCohort if large else MergedCohort)(model, matrix, self._one_time(None), cores(self.n_jobs))


def _unused(name: str, columns: pd.Index) -> str:
    while name in columns:
        name += "_"
    return name


def _index_of(X: Any, n_rows: int) -> pd.Index:
    return X.index if isinstance(X, pd.DataFrame | pd.Series) else pd.RangeIndex(n_rows)
