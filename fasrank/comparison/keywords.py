"""Hand a study's design to an estimator's ``fit``, or refuse the estimator."""

from typing import Any

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from fasrank.estimator import SurvivalEstimator
from fasrank.survival.design import Design, UnsupportedDesign
from fasrank.survival.outcome import read_outcome

_KEYWORDS = {"sample_weight": Design.WEIGHTS, "strata": Design.STRATA}


def fit_keywords(estimator: Any, y: np.ndarray, offered: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return those `offered` of ``groups``, ``sample_weight`` and ``strata`` under the names that ``fit`` takes.

    Raises `UnsupportedDesign` unless the estimator, or the one inside a pipeline or a search, honours the design. Ours
    check the outcome themselves. Any other might read only its time and event, so it must list its ``designs``.
    """
    inner, prefix, offered = estimator, "", dict(offered)
    while hasattr(inner, "steps") or (hasattr(inner, "refit") and hasattr(inner, "estimator")):
        if hasattr(inner, "steps"):
            prefix, inner = f"{prefix}{inner.steps[-1][0]}__", inner.steps[-1][1]
        else:
            inner = inner.estimator
            offered.pop("groups", None)  # a search would keep them for its own splitter
    taken = {name: values for name, values in offered.items() if has_fit_parameter(inner, name)}
    beyond = [design for name, design in _KEYWORDS.items() if name in offered and name not in taken]
    if Design.STRATA in beyond and Design.STRATA in getattr(getattr(inner, "model", None), "designs", ()):
        beyond.remove(Design.STRATA)  # a ranker's model that finds its strata in a column of the table
    if not isinstance(inner, SurvivalEstimator):
        listed = getattr(inner, "designs", ())
        beyond += [design for design in read_outcome(y, need_events=False).designs if design not in listed]
    if beyond:
        raise UnsupportedDesign(type(inner).__name__, beyond)
    return {prefix + name: values for name, values in taken.items()}
