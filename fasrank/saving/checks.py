"""What must hold of a loaded object before it is used. NumPy checks its own indices, but a Numba kernel does not."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def try_out(model: Any) -> None:
    """Predict for a subject of whom nothing is known, so that missing or mismatched fields show at once."""
    blank = pd.DataFrame(np.nan, index=[0], columns=model.covariates_.columns_)
    with warnings.catch_warnings(action="ignore"):
        if not np.isfinite(model.predict(blank)).all():
            raise ValueError("it predicts no number")
        model.get_params()
        if hasattr(model, "predict_probability"):
            stratum = {"strata": model.strata_[0]} if hasattr(model, "strata_") else {}
            _require_chances(model.predict_probability(blank, **stratum))
        if hasattr(model, "explain"):
            _try_ranker(model, blank)


def _try_ranker(ranker: Any, blank: pd.DataFrame) -> None:
    """Use what `rank` and `explain` use but the solver, which may be the user's own and not yet registered."""
    _require_chances(ranker.cut_points_[:])
    _require_chances(np.abs(ranker.margins(blank)))
    if not np.array_equal(ranker._background.sources, ranker.covariates_.sources_):
        raise ValueError("its background does not match its covariates")
    _require_chances(ranker._probability(ranker._background.subjects()))
    if type(ranker._seed) is not int or not isinstance(ranker.backend, str):
        raise ValueError("its seed is no whole number, or its backend no name")


def _require_chances(chances: Any) -> None:
    if not all(0 <= chance <= 1 for chance in np.ravel(chances)):
        raise ValueError("its probabilities are out of range")


def check_fields(kind: str, restored: Any) -> None:
    """Raise ValueError if a kernel that is given the object's arrays could go out of bounds, or never end."""
    if kind in _SAFE and not _SAFE[kind](restored):
        raise ValueError(f"the arrays of a {kind} do not fit together")


def _is_forest(forest: Any) -> bool:
    if not hasattr(forest, "trees_"):  # an unfitted one, given as a setting
        return True
    n_columns, n_steps = len(forest.columns_), len(forest.grid_)
    arranged = forest.columns_.shape == forest.signs_.shape == (n_columns,)
    return arranged and all(_is_tree(n_columns, n_steps, *tree) for tree in forest.trees_)


def _is_tree(
    n_columns: int, n_steps: int, feature: np.ndarray, child: np.ndarray, cut: np.ndarray, curves: np.ndarray
) -> bool:
    """Tell whether every path goes forward and ends at a curve, as `fasrank.pairs.leaves.leaf_totals` assumes."""
    n_nodes = len(feature)
    if not (n_nodes and feature.shape == child.shape == cut.shape == (n_nodes,) and curves.shape[1:] == (n_steps,)):
        return False
    if not feature.dtype == child.dtype == np.int32:
        return False
    splits = (feature < n_columns) & (child > np.arange(n_nodes)) & (child < n_nodes - 1)
    leaves = (child >= 0) & (child < len(curves))
    return bool(np.where(feature < 0, leaves, splits).all())


def _is_basis(basis: Any) -> bool:
    """Tell whether each function has a value at each of its knots, and a column of the design to be written to."""
    curves = list(basis._curves.values())
    functions = [(knots, values[:, None]) for knots, values in basis._lines] + curves
    if not all(knots.ndim == 1 and values.ndim == 2 and len(values) == len(knots) > 0 for knots, values in functions):
        return False
    widths = [values.shape[1] for _, values in curves]
    return len(set(widths)) <= 1 and len(basis._lines) <= basis.n_lines == len(basis.owners) - sum(widths)


def _is_competing_fit(fit: Any) -> bool:
    return fit.jumps.shape == (*fit.times.shape, 2) == (len(fit.strata), 2)


_SAFE: dict[str, Callable[[Any], bool]] = {
    "forest": _is_forest,
    "smooth_basis": _is_basis,
    "competing_fit": _is_competing_fit,
}
