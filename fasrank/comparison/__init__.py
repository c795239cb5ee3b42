"""Check a ranking on your own data: compare methods by cross-validation, and diagnose cycles."""

from fasrank.comparison.cross_validation import Comparison, compare, compare_with_baselines
from fasrank.comparison.cycles import Cycle, Diagnosis, diagnose
from fasrank.comparison.folds import CannotCompare
from fasrank.comparison.methods import method_names

__all__ = [
    "CannotCompare",
    "Comparison",
    "Cycle",
    "Diagnosis",
    "compare",
    "compare_with_baselines",
    "diagnose",
    "method_names",
]
