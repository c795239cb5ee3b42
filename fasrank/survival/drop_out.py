"""Does censoring depend on a covariate? The log-rank test that the models of pairs and the metrics share."""

from typing import NamedTuple, Self

import numpy as np

from fasrank.survival.censoring import CensoringCurve
from fasrank.survival.design import Observed

STRICT = 0.001  # the level for a first doubt, since a needless model of censoring adds variance to every weight


class DropOut(NamedTuple):
    """The weight that each row `lost` to censoring, and what was `expected` if everyone is censored alike."""

    lost: np.ndarray
    expected: np.ndarray

    @classmethod
    def before(cls, until: float, observed: Observed) -> Self:
        """Count the censoring before a time. At a shared time the events leave first, so they were not at its risk."""
        time, ended, weight = observed.time, observed.ended, observed.weight
        curve = CensoringCurve(time, ended, weight)
        exits = np.where(ended | (time >= until), np.nextafter(np.minimum(time, until), -np.inf), time)
        hazard = np.append(0.0, curve.hazard.cumsum())[np.searchsorted(curve.times, exits, side="right")]
        return cls(weight * (~ended & (time < until)), weight * hazard)

    def scores(self, design: np.ndarray, size: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the size of each column's score, in standard errors. One subject of a row weighs `size`.

        The variance is the larger of the expected and the observed one, since rare categories skew the score.
        """
        centred = design - self.expected @ design / self.expected.sum()
        score, squares = (self.lost - self.expected) @ centred, np.square(centred, out=centred)
        variance = np.maximum((size * self.expected) @ squares, (size * self.lost) @ squares)
        return np.abs(score) / np.sqrt(variance + 1e-12 * np.mean(size) ** 2)


def significant(scores: np.ndarray, level: float = STRICT) -> np.ndarray:
    """Mark the scores that are significant after Bonferroni's correction."""
    from scipy.special import ndtr  # the C-index does without SciPy

    return 2 * scores.size * ndtr(-scores) < level
