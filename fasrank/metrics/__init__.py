"""The concordance index, its uncertainty, and a scorer for scikit-learn."""

from fasrank.metrics.cindex import Concordance, concordance
from fasrank.metrics.estimates import Difference
from fasrank.metrics.evaluation import evaluate, paired_test
from fasrank.metrics.scoring import Scorer, risk_of, scorer

__all__ = ["Concordance", "Difference", "Scorer", "concordance", "evaluate", "paired_test", "risk_of", "scorer"]
