"""What a model of pairwise margins is, and the margins of survival curves."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator

from fasrank.ordering.problem.factors import curve_factors
from fasrank.pairs.training import Training
from fasrank.survival.curves import checked_curves, fresh_curve_model
from fasrank.survival.outcome import outcome


class MarginModel(BaseEstimator, ABC):
    """Learns m(x, x') = P(x fails first, before the horizon) − P(x' fails first, before the horizon).

    Each subject is first reduced to a *profile*, a row of numbers from which all of its margins follow.
    Subjects with equal profiles are twins.
    """

    @property
    def thread_safe(self) -> bool:
        """Whether several threads may predict at once. Nothing is assumed of a user's own model."""
        return False

    @abstractmethod
    def fit(self, training: Training) -> Self:
        """Learn from the training subjects."""

    @abstractmethod
    def profiles(self, X: np.ndarray) -> np.ndarray:
        """Return each subject's profile."""

    @abstractmethod
    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the margin of each profile in ``first`` over each one in ``second``."""

    @abstractmethod
    def comparable_pairs(self, profiles: np.ndarray, counts: np.ndarray) -> float:
        """Return the expected number of pairs that are decided before the horizon, with ``counts`` of each profile."""

    def factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
        """Return A and B such that the margins are ``A @ B.T``, or None if they are not of low rank."""
        return None

    def preferences(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return what places a subject among others: the margins, or something simpler with the same best order."""
        return self.margins(first, second)


class CurveMargins(MarginModel):
    """A model whose profile is the survival curve on the training grid."""

    @property
    def thread_safe(self) -> bool:
        return not isinstance(self, FromCurves)

    def fit(self, training: Training) -> Self:
        self.grid_, self.tie_chance_ = training.grid, training.tie_chance
        self._fit(training)
        return self

    @abstractmethod
    def _fit(self, training: Training) -> None: ...

    def factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return curve_factors(profiles)

    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.factors(first)[0] @ self.factors(second)[1].T

    def comparable(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return for each pair the chance that one fails strictly first, before the horizon."""
        return 1 - np.einsum("ik,jk->ij", self._undecided(first), self._undecided(second))

    def comparable_pairs(self, profiles: np.ndarray, counts: np.ndarray) -> float:
        undecided, n = self._undecided(profiles), float(counts.sum())
        total = counts @ undecided
        return float(n * (n - 1) - total @ total + counts @ np.einsum("ik,ik->i", undecided, undecided)) / 2

    def _undecided(self, curves: np.ndarray) -> np.ndarray:
        """Return rows whose dot product is the chance that two subjects both outlive the horizon, or tie."""
        ties = self.tie_chance_ > 0
        tied = -np.diff(curves, prepend=1.0)[:, ties] * np.sqrt(self.tie_chance_[ties])
        return np.ascontiguousarray(np.column_stack([curves[:, -1], tied]))


class FromCurves(CurveMargins):
    """The margins of any model that predicts survival curves: ours, scikit-survival's or lifelines'."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def _fit(self, training: Training) -> None:
        self.model_ = fresh_curve_model(self.model, training.seed)
        self.model_.fit(training.X, outcome(training.time, training.event))

    def profiles(self, X: np.ndarray) -> np.ndarray:
        return checked_curves(self.model_, X, self.grid_)
