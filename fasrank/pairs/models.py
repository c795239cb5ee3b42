"""The models that have names, and how anything else becomes a model of margins."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import partial
from typing import Any

from sklearn.base import clone, is_classifier

from fasrank.losses import METHODS
from fasrank.pairs.additive import AdditiveHazards
from fasrank.pairs.base import FromCurves, MarginModel
from fasrank.pairs.blend import Blend
from fasrank.pairs.conditional import PairClassifier
from fasrank.pairs.forest import SurvivalForest
from fasrank.pairs.kernel import KernelOdds
from fasrank.pairs.logistic import PairLogistic
from fasrank.survival.curves import is_curve_model
from fasrank.system.options import option

MODELS: dict[str, Callable[[], MarginModel]] = {
    "blend": partial(Blend, ("additive", "kernel", "forest", "coarse_forest"), (0.3, 0.35, 0.25, 0.1), adapt=True),
    "logistic": PairLogistic,
    "interactions": partial(PairLogistic, interactions=True),
    "cox": lambda: FromCurves(METHODS["cox"]()),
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
        return MODELS[model]() if model in MODELS else _named_curves(model)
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


def _named_curves(name: str) -> MarginModel:
    """Return the margins of the estimator in `fasrank.losses.METHODS` that has this name and predicts curves."""
    curves = {other: model for other, build in METHODS.items() if is_curve_model(model := build())}
    if name in curves:
        return FromCurves(curves[name])
    known = list(dict.fromkeys([*MODELS, *curves]))
    hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name.casefold(), known, n=1))
    raise ValueError(f"There is no model {name!r}.{hint} Choose from {', '.join(known)}.")


def name_of(model: Any) -> str:
    """Return a short name for whatever was given as a model."""
    if model is None or isinstance(model, list | tuple):
        return "blend"
    return model if isinstance(model, str) else type(model).__name__


def wants_every_level(model: MarginModel) -> bool:
    """Tell whether a model is best with an indicator for every level of a category, or needs a reference level."""
    if isinstance(model, Blend):
        return all(wants_every_level(margin_model(member)) for member in model.models)
    return isinstance(model, AdditiveHazards | KernelOdds | SurvivalForest | PairClassifier)
