"""A paired test of two rankings of the same subjects."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fasrank.metrics.cindex import Concordance, concordance, normal_quantile


@dataclass(frozen=True)
class Difference:
    """One C-index less another on the same subjects, with the standard error of that difference.

    Attributes
    ----------
    estimate, standard_error : float
    """

    estimate: float
    standard_error: float

    @classmethod
    def between(cls, first: Concordance, second: Concordance) -> Self:
        """Return `first` less `second`, which were measured on the same subjects.

        Parameters
        ----------
        first, second : Concordance

        Returns
        -------
        Difference
        """
        return cls(first.estimate - second.estimate, float(np.linalg.norm(first.influence - second.influence)))

    @property
    def p_value(self) -> float:
        """The two-sided p-value for no difference."""
        if self.standard_error == 0:
            return 1.0 if self.estimate == 0 else 0.0
        return math.erfc(abs(self.estimate) / self.standard_error / math.sqrt(2))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return a normal confidence interval.

        Parameters
        ----------
        level : float
            The coverage, between 0 and 1.

        Returns
        -------
        low, high : float
        """
        reach = normal_quantile(level) * self.standard_error
        return self.estimate - reach, self.estimate + reach

    def __str__(self) -> str:
        low, high = self.interval()
        return f"{self.estimate:+.3f} (95% interval {low:+.3f} to {high:+.3f}, p = {self.p_value:.2g})"


def paired_test(y: Any, risk: ArrayLike, other: ArrayLike, **options: Any) -> Difference:
    """Test whether `risk` and `other` have the same C-index, in O(n log n).

    Two rankings of one cohort err together, so their difference is known far better than their two intervals suggest.

    Parameters
    ----------
    y : structured array of shape (n,)
        From `fasrank.outcome`.
    risk, other : array-like of shape (n,)
        Two risk scores, neither fitted on these subjects.
    **options
        `method`, `tau`, `train` and `convention`, as in `concordance`.

    Returns
    -------
    Difference
        Positive when `risk` ranks better.
    """
    return Difference.between(concordance(y, risk, **options), concordance(y, other, **options))
