"""Every measure of a fitted model on new subjects, all for one time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fasrank.metrics.at_time import TimedScore, auc_under, brier_under
from fasrank.metrics.cindex import Concordance, concordance
from fasrank.metrics.estimates import with_interval, without
from fasrank.metrics.inputs import as_covariates, with_probabilities, with_risks
from fasrank.metrics.reliability import Calibration, calibration_under
from fasrank.metrics.scoring import probability_of, risk_of, scoring_time
from fasrank.metrics.status import CannotScore, Status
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
    censoring : {"marginal", "conditional"}
        Whether those three found that censoring depends on the covariates or the probabilities, and allow for it.
    """

    time: float
    probability: np.ndarray
    harrell: Concordance
    uno: Concordance
    auc: TimedScore | None = None
    brier: TimedScore | None = None
    calibration: Calibration | None = None
    censoring: str = "marginal"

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
            if self.censoring == "conditional":
                lines["Censoring"] = "depends on the covariates; the AUC, Brier score and calibration allow for that"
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

    The last three allow for censoring that depends on the model's covariates.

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
    from fasrank.survival.mismatch import unjudged  # it loads pandas, which the metrics do without

    y = aligned(X, y, "X and y")
    sample_weight, strata = aligned(X, sample_weight, "X and sample_weight"), aligned(X, strata, "X and strata")
    time = scoring_time(y, getattr(model, "tau_", None), sample_weight) if time is None else time
    risk = risk_of(model, X) if risk is None else risk
    probability = probability_of(model, X, time, read_outcome(y).entry, strata)
    with unjudged():  # predicting has judged the table
        covariates = model.covariates_.matrix(X) if hasattr(model, "covariates_") else None
    return validate_predictions(y, risk, probability, time, sample_weight, strata, covariates)


def validate_predictions(
    y: Any,
    risk: ArrayLike,
    probability: ArrayLike,
    time: float,
    sample_weight: Any = None,
    strata: Any = None,
    covariates: np.ndarray | None = None,
) -> Validation:
    """Measure risks, and chances of the event by `time`. Censoring may depend on those and on the `covariates`."""
    chances, design = with_probabilities(y, probability).values, {"sample_weight": sample_weight, "strata": strata}
    harrell, uno = concordance(y, risk, "harrell", **design), concordance(y, risk, tau=time, **design)
    scored = with_risks(y, chances, **design)
    columns = as_covariates(scored.observed, scored.values)
    if covariates is not None:
        columns = np.hstack([columns, covariates[read_outcome(y, sample_weight).weight > 0]])
    try:
        status = Status(scored.observed, time, covariates=columns)
        timed = auc_under(status, scored), brier_under(status, scored.values), calibration_under(status, scored.values)
    except CannotScore:
        return Validation(time, chances, harrell, uno)
    return Validation(time, chances, harrell, uno, *timed, "conditional" if status.conditional else "marginal")
