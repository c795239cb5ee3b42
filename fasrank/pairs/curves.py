"""The margins of survival curves."""

from typing import Any

import numpy as np
from scipy.interpolate import make_interp_spline

from fasrank.estimator import PredictsCurves
from fasrank.ordering.problem.factors import curve_factors
from fasrank.pairs.base import MarginModel
from fasrank.pairs.rows import in_chunks
from fasrank.pairs.training import Training
from fasrank.survival.curves import checked_curves, fresh_curve_model
from fasrank.survival.outcome import outcome


class CurveMargins(MarginModel, PredictsCurves):
    """A model whose profile is the survival curve on the training grid."""

    thread_safe = True
    every_level = True

    def learn(self, training: Training) -> None:
        self.grid_, self.tie_chance_ = training.grid, training.tie_chance
        self._event_times, self._pooled_hazard = training.pooled_hazard

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Between the grid's times, and past the last, a subject's hazard is in proportion to the pooled one."""
        knots, wanted = (
            np.append(0.0, self._pooled_hazard)[np.searchsorted(self._event_times, at, side="right")]
            for at in (np.append(-np.inf, self.grid_), times)
        )
        hazards = -np.log(np.maximum(in_chunks(self.profiles, Z), np.finfo(np.float64).tiny))
        within = make_interp_spline(knots, np.pad(hazards, ((0, 0), (1, 0))), k=1, axis=1)
        return np.exp(-within(np.minimum(wanted, knots[-1])) * np.maximum(wanted / knots[-1], 1))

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

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        distinct, position = np.unique(times, return_inverse=True)
        return checked_curves(self.model_, Z, distinct)[:, position]
