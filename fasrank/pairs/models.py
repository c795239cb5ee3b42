"""The models that have names, and how anything else becomes a model of margins."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sklearn.base import clone, is_classifier

from fasrank.losses import METHODS
from fasrank.losses.base import CurveEstimator
from fasrank.pairs.additive import AdditiveHazards
from fasrank.pairs.base import MarginModel
from fasrank.pairs.blend import Blend
from fasrank.pairs.classifier import PairClassifier
from fasrank.pairs.curves import FromCurves
from fasrank.pairs.forest import SurvivalForest
from fasrank.pairs.kernel import KernelOdds
from fasrank.pairs.logistic import PairLogistic
from fasrank.survival.curves import is_curve_model
from fasrank.system.names import require_known
from fasrank.system.options import option


def _margins_of_loss(name: str) -> MarginModel:
    return FromCurves(METHODS[name]())


MODELS: dict[str, Callable[[], MarginModel]] = {
    "blend": partial(Blend, ("additive", "kernel", "forest", "coarse_forest"), (0.3, 0.35, 0.25, 0.1), adapt=True),
    "logistic": PairLogistic,
    "interactions": partial(PairLogistic, interactions=True),
    "cox": partial(_margins_of_loss, "cox"),
    "additive": AdditiveHazards,
    "kernel": KernelOdds,
    "forest": SurvivalForest,
    "coarse_forest": partial(SurvivalForest, n_trees=70, leaf_scale=1.2, effort=4.0),
}


def margin_model(model: Any) -> MarginModel:
    """Return a new, unfitted model of margins for a name, a classifier, a model of curves, or a list to blend."""
    if model is None:
        return MODELS["blend"]()
    if isinstance(model, str):
        known = named_models()
        require_known(model, known, "model")
        return known[model]()
    if isinstance(model, type):
        raise TypeError(f"{option('model')} needs an instance, not a class. Write {model.__name__}().")
    if isinstance(model, MarginModel):
        return clone(model)
    if isinstance(model, list | tuple):
        return Blend(model)
    if is_curve_model(model):
        return FromCurves(model)
    if hasattr(model, "predict_proba") or (hasattr(model, "__sklearn_tags__") and is_classifier(model)):
        return PairClassifier(model)
    raise TypeError(
        f"{type(model).__name__} gives no pairwise margins. Use a name ({', '.join(MODELS)}), a scikit-learn "
        "classifier, a model that predicts survival curves, or a list of these."
    )


def named_models() -> dict[str, Callable[[], MarginModel]]:
    """Return what each name means to the ranker and in a comparison: `MODELS`, and the losses that model curves."""
    with_curves = [name for name in METHODS if name not in MODELS and isinstance(METHODS[name](), CurveEstimator)]
    return MODELS | {name: partial(_margins_of_loss, name) for name in with_curves}
