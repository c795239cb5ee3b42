"""Every measure of a fitted model on new subjects, all for one time."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fasrank.metrics.at_time import TimedScore, auc, brier
from fasrank.metrics.cindex import Concordance, concordance
from fasrank.metrics.estimates import with_interval
from fasrank.metrics.inputs import with_probabilities
from fasrank.metrics.reliability import Calibration, calibration
from fasrank.metrics.scoring import risk_of, scoring_time
from fasrank.metrics.status import CannotScore
from fasrank.survival.alignment import aligned


@dataclass(frozen=True, eq=False)
class Validation:
    """A model's discrimination and calibration on subjects that it was not fitted on.

    Attributes
    ----------
    time : float
        What the figures are for. Harrell's C alone takes in the whole follow-up.
    probability : ndarray
        The predicted chances of the event by then.
    harrell, uno : Concordance
    auc, brier : TimedScore or None
    calibration : Calibration or None
        These three judge the probabilities. They are None if nobody is still free of the event at that time.
    """

    time: float
    probability: np.ndarray
    harrell: Concordance
    uno: Concordance
    auc: TimedScore | None = None
    brier: TimedScore | None = None
    calibration: Calibration | None = None

    def lines(self) -> dict[str, str]:
        """Return the figures in words.

        Returns
        -------
        dict of str
            By label.
        """
        lines = {"Observed C": f"{self.harrell}; {self.uno}"}
        if self.auc and self.brier and self.calibration:
            at, fit = f"at time {self.time:g}", self.calibration
            lines["AUC"] = f"{with_interval(self.auc)} {at}"
            lines["Brier score"] = f"{with_interval(self.brier)} {at}; {self.brier.uninformed:.3f} with no model"
            lines["Calibration"] = (
                f"slope {with_interval(fit.slope, 2)}; observed over expected "
                f"{with_interval(fit.observed_over_expected, 2)} {at}"
            )
        return lines

    def __str__(self) -> str:
        return "\n".join(f"{label}: {text}" for label, text in self.lines().items())


def validate(model: Any, X: Any, y: Any, risk: ArrayLike | None = None, time: float | None = None) -> Validation:
    """Measure a fitted model on new subjects: the C-index, the AUC, the Brier score and calibration.

    Parameters
    ----------
    model : estimator
        With ``predict_probability``.
    X : DataFrame or array of shape (n, n_features)
    y : structured array of shape (n,)
    risk : array-like of shape (n,), optional
        The model's risks of these subjects, if they are at hand.
    time : float, optional
        By default the model's horizon or, if it is earlier, the automatic horizon of `y`.

    Returns
    -------
    Validation
    """
    y = aligned(X, y, "X and y")
    time = scoring_time(y, getattr(model, "tau_", None)) if time is None else time
    risk = risk_of(model, X) if risk is None else risk
    return validate_predictions(y, risk, model.predict_probability(X, time), time)


def validate_predictions(y: Any, risk: ArrayLike, probability: ArrayLike, time: float) -> Validation:
    """Measure risks, and chances of the event by `time`."""
    chances = with_probabilities(y, probability)[2]
    timed: tuple[Any, ...] = ()
    with suppress(CannotScore):
        timed = auc(y, chances, time), brier(y, chances, time), calibration(y, chances, time)
    return Validation(time, chances, concordance(y, risk, "harrell"), concordance(y, risk, tau=time), *timed)
