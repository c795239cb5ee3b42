"""Survival models with known pair probabilities, so that excess risk can be computed."""

from collections.abc import Callable

from fasrank.simulate.cyclic import Dice, Wheel
from fasrank.simulate.model import Model
from fasrank.simulate.oracle import Oracle
from fasrank.simulate.ordered import Heteroscedastic, LogNormal, ProportionalHazards, WeibullShapes

MODELS: dict[str, Callable[[], Model]] = {
    "ph": ProportionalHazards,
    "lognormal": LogNormal,
    "heteroscedastic": Heteroscedastic,
    "weibull_shapes": WeibullShapes,
    "wheel": Wheel,
    "dice": Dice,
}

__all__ = [
    "MODELS",
    "Dice",
    "Heteroscedastic",
    "LogNormal",
    "Model",
    "Oracle",
    "ProportionalHazards",
    "WeibullShapes",
    "Wheel",
]
