"""What a model of pairwise margins is."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import clone

from fasrank.pairs.estimator import PairEstimator
from fasrank.pairs.training import Training
from fasrank.survival.covariates import Covariates
from fasrank.survival.design import Design, Observed
from fasrank.survival.screening import SuspectColumn

if TYPE_CHECKING:
    from fasrank.pairs.curves import GridMargins


class MarginModel(PairEstimator, ABC):
    """Learns m(x, x') = P(x fails first, before the horizon) − P(x' fails first, before the horizon).

    Each subject is first reduced to a *profile*, a row of numbers from which all of its margins follow.
    Subjects with equal profiles are twins. A subclass gives `learn`, `profiles`, `margins` and `comparable_pairs`.
    It then works inside a `PairwiseRanker` or a `Blend`, and on its own like any estimator.
    Its probabilities come from the positions that it gives to held-out subjects.
    It is refused any study design that it does not list in `designs`.
    """

    designs: tuple[Design, ...] = ()

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may predict at once. Nothing is assumed of a user's own model."""
        return False

    @property
    def every_level(self) -> bool:
        """Whether the model is best with an indicator for every level of a category, and no reference level."""
        return False

    @property
    def _merges_copies(self) -> bool:
        """Whether copies of a row are best given as one weighted row. Others' models get the rows as they came."""
        return False

    @property
    def _margin_model(self) -> Self:
        return self

    def _fit(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        try:
            self._fit_margins(self, X, y, sample_weight, groups)
        except SuspectColumn as error:
            error.add_note("To list columns, use PairwiseRanker(model, covariates=[...]).")
            raise

    @abstractmethod
    def learn(self, training: Training) -> None:
        """Learn from prepared subjects.

        Parameters
        ----------
        training : Training
        """

    @abstractmethod
    def profiles(self, X: np.ndarray) -> np.ndarray:
        """Reduce subjects to what their margins depend on.

        Parameters
        ----------
        X : ndarray of shape (n, p)
            Standardised covariates, as in `Training`.

        Returns
        -------
        ndarray of shape (n, k)
        """

    @abstractmethod
    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Compute the margin of each profile in `first` over each one in `second`.

        Parameters
        ----------
        first, second : ndarray of shape (n, k) and (m, k)

        Returns
        -------
        ndarray of shape (n, m)
        """

    @abstractmethod
    def comparable_pairs(self, profiles: np.ndarray, counts: np.ndarray) -> float:
        """Count the pairs of a cohort that are expected to be decided before the horizon.

        Parameters
        ----------
        profiles : ndarray of shape (n, k)
        counts : ndarray of shape (n,)
            How many subjects have each profile.

        Returns
        -------
        float
        """

    def factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Factor the margins, so that a large cohort needs no matrix.

        Parameters
        ----------
        profiles : ndarray of shape (n, k)

        Returns
        -------
        (ndarray, ndarray) or None
            A and B such that the margins are ``A @ B.T``, or None if they are not of low rank.
        """
        return None

    def _check_columns(self, covariates: Covariates) -> None:
        """Refuse a table that lacks a column which the model relies on. Most rely on none."""

    def _require(self, observed: Observed) -> None:
        """Refuse a design that the model cannot honour."""
        observed.require(type(self).__name__, self.designs)

    def _factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the `factors` of a model that has them."""
        factors = self.factors(profiles)
        assert factors is not None
        return factors

    def _curve_models(self) -> "list[tuple[float, GridMargins]] | None":
        """Return the shares and the models of curves whose mean this model is, or None if it is no such mean."""
        return None

    def _preferences(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return what places a subject among others: the margins, or something simpler with the same best order."""
        return self.margins(first, second)

    def _for_a_fold(self) -> Self:
        """Return an unfitted copy of this fitted model, which need not choose its settings again."""
        return clone(self)

    def _learn_survival(self, training: Training) -> None:
        """Learn what `_survival` needs beyond `learn`. A fit within a fold goes without it."""
        from fasrank.pairs.positions import PositionCurves  # which fits one of this class's subclasses

        self._position_curves = PositionCurves(self, training)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._position_curves.survival(self, Z, times)

    def _event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._position_curves.event_free(self, Z, times)
