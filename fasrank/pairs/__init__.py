"""Models of pairwise margins: for two subjects, how much likelier one is than the other to fail first."""

from fasrank.pairs.base import MarginModel
from fasrank.pairs.blend import Blend
from fasrank.pairs.conditional import PairClassifier
from fasrank.pairs.forest import SurvivalForest
from fasrank.pairs.logistic import PairLogistic
from fasrank.pairs.models import MODELS
from fasrank.pairs.smooth import SmoothModel

__all__ = ["MODELS", "Blend", "MarginModel", "PairClassifier", "PairLogistic", "SmoothModel", "SurvivalForest"]
