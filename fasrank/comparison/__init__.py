"""Check a ranking on your own data: cross-validation, importance, the stability of ranks, and cycles."""

from fasrank.comparison.cross_validation import compare
from fasrank.comparison.cycles import Cycle, Diagnosis, diagnose
from fasrank.comparison.folds import CannotCompare
from fasrank.comparison.held_out import cross_validate
from fasrank.comparison.methods import method_names
from fasrank.comparison.resampling import stability
from fasrank.comparison.results import Comparison
from fasrank.comparison.shuffling import importance
from fasrank.metrics.estimates import Accuracy

__all__ = [
    "Accuracy",
    "CannotCompare",
    "Comparison",
    "Cycle",
    "Diagnosis",
    "compare",
    "cross_validate",
    "diagnose",
    "importance",
    "method_names",
    "stability",
]
