"""Every measure of a fitted model on new subjects, all for one time."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fasrank.metrics.at_time import TimedScore, auc, brier
from fasrank.metrics.cindex import Concordance, concordance
from fasrank.metrics.estimates import with_interval, without
from fasrank.metrics.inputs import with_probabilities
from fasrank.metrics.reliability import Calibration, calibration
from fasrank.metrics.scoring import probability_of, risk_of, scoring_time
from fasrank.metrics.status import CannotScore
from fasrank.survival.alignment import aligned
from fasrank.survival.outcome import read_outcome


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
            if fit.left_out:
                lines["Scored"] = f"{at}{without(fit.left_out)}"
        return lines

    def __str__(self) -> str:
        return "\n".join(f"{label}: {text}" for label, text in self.lines().items())


def validate(
    model: Any,
    X: Any,
    y: Any,
    risk: ArrayLike | None = None,
    time: float | None = None,
    sample_weight: ArrayLike | None = None,
    strata: ArrayLike | None = None,
) -> Validation:
    """Measure a fitted model on new subjects: the C-index, the AUC, the Brier score and calibration.

    Parameters
    ----------
    model : estimator
        With ``predict_probability``.
    X : DataFrame or array of shape (n, n_features)
    y : structured array of shape (n,)
        Under delayed entry, the probabilities are given each subject's entry. The risks are not, since a pair is
        compared at a time when both have entered.
    risk : array-like of shape (n,), optional
        The model's risks of these subjects, if they are at hand.
    time : float, optional
        By default the model's horizon or, if it is earlier, the automatic horizon of `y`.
    sample_weight, strata : array-like of shape (n,), optional
        As in `evaluate`.

    Returns
    -------
    Validation
    """
    y = aligned(X, y, "X and y")
    sample_weight, strata = aligned(X, sample_weight, "X and sample_weight"), aligned(X, strata, "X and strata")
    time = scoring_time(y, getattr(model, "tau_", None), sample_weight) if time is None else time
    risk = risk_of(model, X) if risk is None else risk
    probability = probability_of(model, X, time, read_outcome(y).entry, strata)
    return validate_predictions(y, risk, probability, time, sample_weight, strata)


def validate_predictions(
    y: Any, risk: ArrayLike, probability: ArrayLike, time: float, sample_weight: Any = None, strata: Any = None
) -> Validation:
    """Measure risks, and chances of the event by `time`."""
    chances, design = with_probabilities(y, probability).values, {"sample_weight": sample_weight, "strata": strata}
    timed: tuple[Any, ...] = ()
    with suppress(CannotScore):
        timed = (
            auc(y, chances, time, **design),
            brier(y, chances, time, sample_weight=sample_weight),
            calibration(y, chances, time, sample_weight=sample_weight),
        )
    harrell, uno = concordance(y, risk, "harrell", **design), concordance(y, risk, tau=time, **design)
    return Validation(time, chances, harrell, uno, *timed)
