"""What must hold of a loaded object before it is used. NumPy checks its own indices, but a Numba kernel does not."""

import warnings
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
        if hasattr(model, "cut_points_"):
            _try_ranker(model, blank)


def _try_ranker(ranker: Any, blank: pd.DataFrame) -> None:
    """Use what `rank` uses but the solver, which may be the user's own and not yet registered."""
    chances = np.append(ranker.predict_probability(blank), ranker.cut_points_[:])
    if not ((chances >= 0) & (chances <= 1)).all() or not np.isfinite(ranker.margins(blank)).all():
        raise ValueError("its probabilities are out of range")
    if type(ranker._seed) is not int or not isinstance(ranker.backend, str):
        raise ValueError("its seed is no whole number, or its backend no name")


def check_fields(kind: str, restored: Any) -> None:
    """Raise ValueError if using the object could read out of bounds, or never end."""
    if kind == "forest" and hasattr(restored, "trees_"):
        if not restored.columns_.shape == restored.signs_.shape == (len(restored.columns_),):
            raise ValueError("a forest's columns and signs disagree")
        if not all(_is_tree(len(restored.columns_), len(restored.grid_), *tree) for tree in restored.trees_):
            raise ValueError("a tree points outside itself")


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
