"""The margins of survival curves."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from fasrank.ordering.problem.factors import curve_factors
from fasrank.pairs.base import MarginModel
from fasrank.pairs.pooled import PooledHazard
from fasrank.pairs.rows import in_chunks
from fasrank.pairs.training import Training
from fasrank.survival.curves import checked_curves, fresh_curve_model
from fasrank.survival.outcome import outcome

_LATE_SHARE, _LATE_EVENTS = 0.1, 20  # events past the horizon are worth a model of their own if they exceed both


class CurveMargins(MarginModel):
    """A model whose profile is the survival curve on the training grid."""

    thread_safe = True
    every_level = True

    def learn(self, training: Training) -> None:
        self.grid_, self.tie_chance_ = training.grid, training.tie_chance

    def _learn_survival(self, training: Training) -> None:
        """If many events come after the horizon, a second fit with no horizon says how the curves go on."""
        self._pooled, self._later = PooledHazard(training, self.profiles), None
        late = training.event.sum() - training.failed.sum()
        if late > max(_LATE_EVENTS, _LATE_SHARE * training.event.sum()):
            self._later, whole = clone(self), replace(training, tau=np.inf)
            self._later.learn(whole)
            self._later._learn_survival(whole)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        profiles, last = in_chunks(self.profiles, Z), self.grid_[-1]
        curves, late = self._pooled.survival(profiles, times), times > last
        if self._later is not None and late.any():
            later = self._later._survival(Z, np.append(last, times[late]))
            curves[:, late] = profiles[:, -1:] * later[:, 1:] / np.maximum(later[:, :1], np.finfo(np.float64).tiny)
        return curves

    def factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return curve_factors(profiles)

    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.factors(first)[0] @ self.factors(second)[1].T

    def _comparable(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return for each pair of profiles the chance that one fails strictly first, before the horizon."""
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

    thread_safe = False
    every_level = False

    def __init__(self, model: Any) -> None:
        self.model = model

    def learn(self, training: Training) -> None:
        super().learn(training)
        self.model_ = fresh_curve_model(self.model, training.seed)
        self.model_.fit(training.X, outcome(training.time, training.event))

    def profiles(self, X: np.ndarray) -> np.ndarray:
        return checked_curves(self.model_, X, self.grid_)

    def _learn_survival(self, training: Training) -> None:
        """Do nothing, since the model's curves have no horizon."""

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        distinct, position = np.unique(times, return_inverse=True)
        return checked_curves(self.model_, Z, distinct)[:, position]
