"""The margins of survival curves."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone

from fasrank.ordering.problem.factors import curve_factors
from fasrank.pairs.base import MarginModel
from fasrank.pairs.causes import OtherCauses
from fasrank.pairs.pooled import PooledHazard
from fasrank.pairs.rows import in_chunks
from fasrank.pairs.training import Training
from fasrank.survival.curves import checked_curves, fitted_curve_model
from fasrank.survival.design import Design

_LATE_SHARE, _LATE_EVENTS = 0.1, 20  # events past the horizon are worth a model of their own if they exceed both
_TINY = np.finfo(np.float64).tiny


class Undecided(NamedTuple):
    """Sums over some subjects of rows whose dot product is the chance that a pair is not comparable."""

    subjects: float
    total: np.ndarray
    squares: float

    @classmethod
    def of(cls, rows: np.ndarray, counts: np.ndarray) -> Self:
        """Sum rows, each of which stands for some subjects."""
        counts, squares = counts.astype(np.float64), np.einsum("ik,ik->i", rows, rows)
        return cls(float(counts.sum()), np.einsum("i,ik->k", counts, rows), float((counts * squares).sum()))

    @classmethod
    def comparable_pairs(cls, parts: Sequence[Self]) -> float:
        """Return the expected number of comparable pairs among the subjects of all the parts."""
        n, total, squares = (np.sum(values, axis=0) for values in zip(*parts, strict=True))
        return float(n * (n - 1) - total @ total + squares) / 2


class GridMargins(MarginModel):
    """A model whose profile is the survival curve on the training grid."""

    def learn(self, training: Training) -> None:
        self.grid_, self.tie_chance_ = training.grid, training.tie_chance

    def _curve_models(self) -> "list[tuple[float, GridMargins]]":
        return [(1.0, self)]

    def _survival_given(self, profiles: np.ndarray, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return `_survival` for rows whose profiles are at hand."""
        return self._survival(Z, times)

    def factors(self, profiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return curve_factors(profiles)

    def margins(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self.factors(first)[0] @ self.factors(second)[1].T

    def _comparable(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return for each pair of profiles the chance that one fails strictly first, before the horizon."""
        return 1 - np.einsum("ik,jk->ij", self._undecided(first), self._undecided(second))

    def comparable_pairs(self, profiles: np.ndarray, counts: np.ndarray) -> float:
        return Undecided.comparable_pairs([Undecided.of(self._undecided(profiles), counts)])

    def _undecided(self, curves: np.ndarray) -> np.ndarray:
        """Return rows whose dot product is the chance that two subjects both outlive the horizon, or tie."""
        if not self.tie_chance_.any():
            return curves[:, -1:].copy()
        rows = np.empty((len(curves), curves.shape[1] + 1))
        rows[:, 0], rows[:, -1] = 1 - curves[:, 0], curves[:, -1]
        np.subtract(curves[:, :-1], curves[:, 1:], out=rows[:, 1:-1])
        rows *= np.sqrt(np.append(self.tie_chance_, 1.0))
        return rows


class CurveMargins(GridMargins):
    """A model that learns such curves, under any study design.

    A subclass models one hazard, whose curve is called *net*. Under competing risks a copy of it models the other
    causes, and the profile is one minus the cumulative incidence.
    """

    thread_safe = True
    every_level = True
    _merges_copies = True
    designs: tuple[Design, ...] = (Design.ENTRY, Design.COMPETING, Design.WEIGHTS)
    _rounds_entry = True  # to the grid, which misjudges the exposure where a risk set grows or turns over in one step

    @abstractmethod
    def _learn_hazard(self, training: Training) -> None:
        """Learn from subjects who have no competing events."""

    @abstractmethod
    def _fitted_curves(self, X: np.ndarray) -> np.ndarray:
        """Return that hazard's curves on the grid."""

    def learn(self, training: Training) -> None:
        super().learn(training)
        self._learn_hazard(training.of_one_cause())
        rounded = self._rounds_entry and training.observed.entry is not None
        self._exposure_ratio = training.exposure_ratio if rounded else None
        self._others = OtherCauses(clone(self), training) if (training.observed.ended > training.event).any() else None

    def profiles(self, X: np.ndarray) -> np.ndarray:
        net = self._net_profiles(X)
        return net if self._others is None else self._others.on_grid(X, net)

    def _net_profiles(self, X: np.ndarray) -> np.ndarray:
        curves = self._fitted_curves(X)
        if self._exposure_ratio is None:
            return curves
        hazards = -np.diff(np.log(np.maximum(curves, _TINY)), prepend=0.0)
        return np.exp(-np.cumsum(hazards * self._exposure_ratio, axis=1))

    def _learn_survival(self, training: Training) -> None:
        """If many events come after the horizon, a second fit with no horizon says how the curves go on."""
        training = training.of_one_cause()
        self._pooled, self._later = PooledHazard(training, self._net_profiles), None
        late = training.event.sum() - training.failed.sum()
        if late > max(_LATE_EVENTS, _LATE_SHARE * training.event.sum()):
            self._later, whole = clone(self), replace(training, tau=np.inf)
            self._later.learn(whole)
            self._later._learn_survival(whole)

    def _survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        if self._others is None:
            return self._net_survival(Z, times)
        return self._others.survival(Z, self._net_survival, times)

    def _survival_given(self, profiles: np.ndarray, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._off_grid(profiles, Z, times) if self._others is None else self._survival(Z, times)

    def _event_free(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        net = self._net_survival(Z, times)
        return net if self._others is None else net * self._others.spared(Z, times)

    def _net_survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._off_grid(in_chunks(self._net_profiles, Z), Z, times)

    def _off_grid(self, profiles: np.ndarray, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return the net curves at any times, given those on the grid."""
        last = self.grid_[-1]
        curves, late = self._pooled.survival(profiles, times), self._pooled.rises_after_grid(times)
        if self._later is not None and late.any():
            later = self._later._survival(Z, np.append(last, times[late]))
            curves[:, late] = profiles[:, -1:] * later[:, 1:] / np.maximum(later[:, :1], _TINY)
        return curves


class FromCurves(CurveMargins):
    """The margins of any model that predicts survival curves: ours, scikit-survival's or lifelines'."""

    thread_safe = False
    every_level = False
    _merges_copies = False
    _rounds_entry = False

    def __init__(self, model: Any) -> None:
        self.model = model

    def _learn_hazard(self, training: Training) -> None:
        observed = training.observed._replace(time=np.maximum(training.time, 0))  # see `Training.of_other_causes`
        self.model_ = fitted_curve_model(self.model, training.X, observed, training.seed)

    def _fitted_curves(self, X: np.ndarray) -> np.ndarray:
        return checked_curves(self.model_, X, self.grid_)

    def _learn_survival(self, training: Training) -> None:
        """Do nothing, since the model's curves have no horizon."""

    def _net_survival(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        distinct, position = np.unique(times, return_inverse=True)
        return checked_curves(self.model_, Z, distinct)[:, position]

    def _survival_given(self, profiles: np.ndarray, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        return self._survival(Z, times)
