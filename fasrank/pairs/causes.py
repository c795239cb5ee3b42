"""From the hazard of the event, and that of all other causes, to the event's cumulative incidence."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from fasrank.pairs.training import Training, middle_times
from fasrank.survival.curves import quantile_times

if TYPE_CHECKING:
    from fasrank.pairs.curves import CurveMargins

_KNOTS = 48  # equal shares of the events of every cause; within one, the other causes take about 2% of the subjects


class OtherCauses:
    """A model of the competing events, and the sum F(t) = Σ ΔS(u)·O(u−) over u ≤ t.

    S and O are *net* curves: what the hazard of the event, or that of the other causes, would give by itself. Between
    two knots, O is taken at the middle event. With few distinct times, that is Aalen and Johansen's formula.
    """

    def __init__(self, model: "CurveMargins", training: Training) -> None:
        others, ends = training.of_other_causes(), training.time[training.observed.ended]
        self._model = model
        model.learn(others)
        model._learn_survival(others)
        self._knots = np.union1d(quantile_times(ends, _KNOTS), training.grid)
        self._before_middles = np.nextafter(middle_times(ends, self._knots), -np.inf)
        self._before_grid_middles = np.nextafter(training.middles, -np.inf)

    def spared(self, Z: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return O."""
        return self._model._survival(Z, times)

    def on_grid(self, Z: np.ndarray, net: np.ndarray) -> np.ndarray:
        """Return 1 − F on the training grid, given S there."""
        return 1 - np.cumsum(-np.diff(net, prepend=1.0) * self.spared(Z, self._before_grid_middles), axis=1)

    def survival(self, Z: np.ndarray, net: Callable[..., np.ndarray], times: np.ndarray) -> np.ndarray:
        """Return 1 − F at any times, given the function ``net(Z, times)`` for S."""
        step = np.minimum(np.searchsorted(self._knots, times), len(self._knots) - 1)
        last = step.max(initial=0)
        at_starts, at_times = np.split(net(Z, np.append(self._knots[:last], times)), [last], axis=1)
        at_starts = np.pad(at_starts, ((0, 0), (1, 0)), constant_values=1.0)
        spared = self.spared(Z, self._before_middles[: last + 1])
        earlier = np.cumsum(-np.diff(at_starts) * spared[:, :-1], axis=1)
        earlier = np.pad(earlier, ((0, 0), (1, 0)))[:, step]
        return np.clip(1 - earlier - (at_starts[:, step] - at_times) * spared[:, step], 0, 1)
