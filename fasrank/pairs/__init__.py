"""Models of pairwise margins: for two subjects, how much likelier one is than the other to fail first."""

from fasrank.pairs.additive import AdditiveHazards
from fasrank.pairs.base import MarginModel
from fasrank.pairs.blend import Blend
from fasrank.pairs.classifier import PairClassifier
from fasrank.pairs.forest import SurvivalForest
from fasrank.pairs.kernel import KernelOdds
from fasrank.pairs.logistic import PairLogistic
from fasrank.pairs.models import MODELS

__all__ = [
    "MODELS",
    "AdditiveHazards",
    "Blend",
    "KernelOdds",
    "MarginModel",
    "PairClassifier",
    "PairLogistic",
    "SurvivalForest",
]
