"""Discrimination and calibration with their uncertainty, and a scorer for scikit-learn."""

from fasrank.metrics.at_time import TimedScore, auc, brier
from fasrank.metrics.cindex import Concordance, concordance
from fasrank.metrics.estimates import Difference, Estimate
from fasrank.metrics.evaluation import evaluate, paired_test
from fasrank.metrics.reliability import Calibration, calibration, net_benefit
from fasrank.metrics.scoring import Scorer, risk_of, scorer, scoring_time
from fasrank.metrics.status import CannotScore
from fasrank.metrics.validation import Validation, validate

__all__ = [
    "Calibration",
    "CannotScore",
    "Concordance",
    "Difference",
    "Estimate",
    "Scorer",
    "TimedScore",
    "Validation",
    "auc",
    "brier",
    "calibration",
    "concordance",
    "evaluate",
    "net_benefit",
    "paired_test",
    "risk_of",
    "scorer",
    "scoring_time",
    "validate",
]
