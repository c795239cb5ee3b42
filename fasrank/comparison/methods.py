"""Every method that can be asked for by name."""

from collections.abc import Hashable
from typing import Any

from sklearn.base import clone, is_classifier

from fasrank.comparison.folds import Subjects
from fasrank.losses import METHODS
from fasrank.pairs import MODELS, MarginModel
from fasrank.pairs.models import named_models
from fasrank.ranker.estimator import PairwiseRanker
from fasrank.ranker.trial import TrialRanker
from fasrank.survival.columns import names_of
from fasrank.system.names import require_known


def method_names() -> list[str]:
    """Return the names of the pairwise models, the default first, and then those of the other estimators.

    Returns
    -------
    list of str
    """
    return list(dict.fromkeys([*MODELS, *METHODS]))


def build_method(
    method: Any,
    columns: list[Hashable],
    categorical: list[Hashable],
    tau: float | None,
    seed: int,
    stratified: bool = False,
) -> Any:
    """Return an unfitted estimator for `columns`, which the caller has screened.

    `method` is a name, an estimator of risks, or anything else that `PairwiseRanker` takes as its ``model``.
    A name that the ranker knows means here what it means there, but under strata it is the estimator of that name.
    """
    if isinstance(method, str):
        require_known(method, method_names(), "method")
        if method not in named_models() or (stratified and method in METHODS):
            return METHODS[method]().set_params(categorical=categorical)
    elif _gives_risks(method):
        return method
    return TrialRanker(method, tau=tau, random_state=seed, n_jobs=1, covariates=columns, categorical=categorical)


def for_refits(fitted: Any, subjects: Subjects) -> Any:
    """Return an unfitted copy of a model, to be fitted many times on parts of its screened table, for one horizon."""
    estimator = clone(fitted)
    if type(fitted) is PairwiseRanker:  # a subclass may fit in a way of its own
        estimator = TrialRanker(**estimator.get_params(deep=False))
    if isinstance(fitted, PairwiseRanker):
        estimator.set_params(tau=fitted.tau_, backend="auto", n_jobs=1, covariates=names_of(subjects.typed))
    return estimator


def _gives_risks(method: Any) -> bool:
    if isinstance(method, MarginModel) or not hasattr(method, "get_params"):
        return False
    if hasattr(method, "__sklearn_tags__") and is_classifier(method):
        return False
    return hasattr(method, "rank") or hasattr(method, "predict")
