"""Every method that can be asked for by name."""

from collections.abc import Hashable
from difflib import get_close_matches
from typing import Any

from sklearn.base import is_classifier

from fasrank.losses import METHODS
from fasrank.pairs import MODELS
from fasrank.ranker.estimator import PairwiseRanker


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
            known = method_names()
            hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(method.casefold(), known, n=1))
            raise ValueError(f"There is no method {method!r}.{hint} Choose from {', '.join(known)}.")
    elif _gives_risks(method):
        return method
    return PairwiseRanker(method, tau=tau, random_state=seed, n_jobs=1, covariates=columns, categorical=categorical)


def _gives_risks(method: Any) -> bool:
    if not hasattr(method, "get_params") or (hasattr(method, "__sklearn_tags__") and is_classifier(method)):
        return False
    return hasattr(method, "rank") or hasattr(method, "predict")
