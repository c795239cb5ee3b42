"""Every method that can be asked for by name."""

from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any

from sklearn.base import is_classifier

from fasrank.losses import METHODS
from fasrank.pairs import MODELS
from fasrank.ranker import PairwiseRanker
from fasrank.survival.curves import is_curve_model


def method_names() -> list[str]:
    """Return the names of the pairwise models, the default first, and then those of the other estimators."""
    return list(dict.fromkeys([*MODELS, *METHODS]))


def build_method(
    method: Any, columns: list[Hashable], categorical: list[Hashable], tau: float | None, seed: int
) -> Any:
    """Return an unfitted estimator for `columns`, which the caller has screened.

    `method` is a name, an estimator of risks, or anything else that `PairwiseRanker` takes as its ``model``.
    """
    if isinstance(method, str):
        if method in METHODS:
            return METHODS[method]().set_params(categorical=categorical)
        if method not in MODELS:
            raise _unknown("method", method, method_names())
    elif _gives_risks(method):
        return method
    return PairwiseRanker(method, tau=tau, random_state=seed, n_jobs=1, covariates=columns, categorical=categorical)


def pairwise_model(name: str) -> Any:
    """Return what `PairwiseRanker` takes as ``model=`` for any method that gives margins, as survival curves do."""
    if name in MODELS:
        return name
    curves = {other: model for other, build in METHODS.items() if is_curve_model(model := build())}
    if name in curves:
        return curves[name]
    raise _unknown("model", name, list(dict.fromkeys([*MODELS, *curves])))


def _gives_risks(method: Any) -> bool:
    if not hasattr(method, "get_params") or (hasattr(method, "__sklearn_tags__") and is_classifier(method)):
        return False
    return hasattr(method, "rank") or hasattr(method, "predict")


def _unknown(kind: str, name: str, known: list[str]) -> ValueError:
    nearest = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name.casefold(), known, n=1))
    return ValueError(f"There is no {kind} {name!r}.{nearest} Choose from {', '.join(known)}.")
