"""Risk groups, whose cut points are fixed in training and so do not depend on who else is in a cohort."""

from typing import Any

import numpy as np

from fasrank.system.options import option

_NAMES = {2: ["low", "high"], 3: ["low", "middle", "high"]}


def checked_cut_points(cut_points: Any) -> np.ndarray:
    """Return the user's cut points as an array, or refuse them."""
    try:
        cuts = np.array(cut_points, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        cuts = np.empty(0)
    if cuts.ndim != 1 or not len(cuts) or not (np.diff(cuts, prepend=0, append=1) > 0).all():
        raise ValueError(
            f"{option('cut_points')} must be rising probabilities between 0 and 1, "
            f"as in {option('cut_points', [0.1, 0.25])}, got {cut_points!r}."
        )
    return cuts


def thirds(probability: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
    """Return two cut points that part the probabilities as nearly into thirds as their ties allow."""
    values, value = np.unique(probability, return_inverse=True)
    counts = np.bincount(value, weight)
    if len(values) == 1:
        return np.array([0.0, 1.0])
    below = counts.cumsum()[:-1] / counts.sum()
    gaps = np.abs(below - np.array([[1 / 3], [2 / 3]])).argmin(axis=1)
    return (values[gaps] + values[gaps + 1]) / 2


def group_names(cut_points: np.ndarray) -> list[str]:
    """Name the groups, from the lowest risk to the highest."""
    count = len(cut_points) + 1
    return list(_NAMES.get(count, ["1 (lowest)", *map(str, range(2, count)), f"{count} (highest)"]))


def groups_of(probability: np.ndarray, cut_points: np.ndarray) -> np.ndarray:
    """Name the group of each probability. One that is on a cut point belongs to the group above."""
    return np.array(group_names(cut_points), dtype=object)[np.searchsorted(cut_points, probability, side="right")]
