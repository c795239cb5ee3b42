"""Figures with their uncertainty, and the difference between two that were measured on the same subjects."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_ROUNDING = 1e-14


@dataclass(frozen=True)
class Estimate:
    """A figure with its standard error.

    Attributes
    ----------
    estimate, standard_error : float
    """

    estimate: float
    standard_error: float

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval.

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

    def __float__(self) -> float:
        return self.estimate


@dataclass(frozen=True)
class Ratio(Estimate):
    """A positive figure, whose interval is built on the log scale."""

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        factor = math.exp(normal_quantile(level) * self.standard_error / self.estimate)
        return self.estimate / factor, self.estimate * factor


@dataclass(frozen=True)
class Difference(Estimate):
    """One figure less another on the same subjects, with the standard error of that difference.

    Attributes
    ----------
    estimate, standard_error : float
    """

    @property
    def p_value(self) -> float:
        """The two-sided p-value for no difference."""
        if self.standard_error == 0:
            return 1.0 if self.estimate == 0 else 0.0
        return math.erfc(abs(self.estimate) / self.standard_error / math.sqrt(2))

    def __str__(self) -> str:
        low, high = self.interval()
        return f"{self.estimate:+.3f} (95% interval {low:+.3f} to {high:+.3f}, p = {self.p_value:.2g})"


@dataclass(frozen=True)
class Share:
    """A figure between 0 and 1. Its uncertainty is worked out on first use.

    Attributes
    ----------
    estimate : float
    n_disjoint : int
        About how many independent trials lie behind it: for pairs, as many as share no subject.
    spread : float or ndarray
        What each subject's `influence` counts for in the standard error: the root of a case weight that stands for
        repeated rows, or all of a sampling weight.
    """

    estimate: float
    n_disjoint: int = field(repr=False)
    _influence: Callable[[], NDArray[np.float64]] = field(repr=False, compare=False)
    spread: np.ndarray | float = field(default=1.0, repr=False, compare=False, kw_only=True)

    @cached_property
    def influence(self) -> NDArray[np.float64]:
        """The derivative of the estimate by each positive case weight."""
        return self._influence()

    @property
    def standard_error(self) -> float:
        """The infinitesimal jackknife standard error, for predictions that were not fitted on these subjects."""
        return float(np.linalg.norm(self.influence * self.spread))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return a confidence interval, built on the logit scale so that it stays within 0 and 1.

        An estimate of 0 or 1 has no spread to measure. It gets the exact binomial interval of `n_disjoint` trials.

        Parameters
        ----------
        level : float
            The coverage, between 0 and 1.

        Returns
        -------
        low, high : float
        """
        share, reach = self.estimate, normal_quantile(level) * self.standard_error
        if not _ROUNDING < share < 1 - _ROUNDING:
            least = ((1 - level) / 2) ** (1 / self.n_disjoint)
            return (least, 1.0) if share > 0.5 else (0.0, 1 - least)
        odds, factor = share / (1 - share), math.exp(reach / (share * (1 - share)))
        return odds / (odds + factor), odds / (odds + 1 / factor)

    def __sub__(self, other: "Share") -> Difference:
        error = np.linalg.norm((self.influence - other.influence) * self.spread)
        return Difference(self.estimate - other.estimate, float(error))

    def __float__(self) -> float:
        return self.estimate


class Accuracy(NamedTuple):
    """A cross-validated Uno's C.

    Attributes
    ----------
    estimate, low, high : float
        With its 95% interval.
    tau : float
    folds : int
    """

    estimate: float
    low: float
    high: float
    tau: float
    folds: int

    def __str__(self) -> str:
        return f"{with_interval(self)}; Uno's C up to time {self.tau:g}, in {self.folds} folds of the training table"


def with_interval(score: Share | Estimate | Accuracy, digits: int = 3) -> str:
    """Return a figure and its 95% interval in words."""
    if not math.isfinite(score.estimate):
        return "undefined"
    low, high = (score.low, score.high) if isinstance(score, Accuracy) else score.interval()
    return f"{score.estimate:.{digits}f} (95% interval {low:.{digits}f} to {high:.{digits}f})"


def without(left_out: int) -> str:
    """Return the words for subjects whom delayed entry keeps out of a measure at one time, if there are any."""
    return f", without {left_out:,} who entered too late or too early to be seen then" if left_out else ""


def interval_columns(score: Share | Estimate) -> dict[str, float]:
    """Return a score's uncertainty as the columns of a table."""
    low, high = score.interval()
    return {"standard_error": score.standard_error, "low": low, "high": high}


def difference_columns(gain: Difference) -> dict[str, float]:
    """Return a paired test as the columns of a table."""
    low, high = gain.interval()
    return {"difference": gain.estimate, "difference_low": low, "difference_high": high, "p_value": gain.p_value}


def normal_quantile(level: float) -> float:
    """Return the number of standard errors on each side of an interval with this coverage."""
    if not 0 < level < 1:
        raise ValueError(f"The confidence level must lie between 0 and 1, such as 0.95; got level={level:g}.")
    return NormalDist().inv_cdf((1 + level) / 2)
