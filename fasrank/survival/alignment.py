"""Keep pandas objects that list the same subjects in different orders from being paired by position."""

from typing import Any

import numpy as np


def aligned(reference: Any, values: Any, names: str) -> Any:
    """Return `values` in the row order of `reference`, if both carry the same labels. Otherwise they stay as they are.

    Parameters
    ----------
    reference, values : Series, DataFrame or anything else
    names : str
        What a message calls the two, such as "X and y".

    Raises
    ------
    ValueError
        If the labels repeat, or if one side only counts from 0, as pandas does for rows that have no labels.
    """
    if not in_different_orders(reference, values):
        return values
    first, second = reference.index, values.index
    if first.is_unique and not any(np.array_equal(labels, np.arange(len(labels))) for labels in (first, second)):
        return values.iloc[second.get_indexer(first)]
    raise ValueError(
        f"{names} list their subjects in different orders. Sort both by their index or, if they already agree row by "
        "row, call reset_index(drop=True) on both."
    )


def require_outcome_for_each(n_rows: int, n_outcomes: int) -> None:
    """Refuse a table and outcomes of different lengths."""
    if n_rows != n_outcomes:
        raise ValueError(f"X has {n_rows:,} rows but y has {n_outcomes:,}. Give one outcome for each subject.")


def in_different_orders(reference: Any, values: Any) -> bool:
    """Tell whether two pandas objects have the same row labels, but not in the same order."""
    if not (hasattr(reference, "iloc") and hasattr(values, "iloc")):
        return False
    first, second = reference.index, values.index
    if len(first) != len(second) or first.nlevels != second.nlevels or first.equals(second):
        return False
    return bool(first.isin(second).all() and second.isin(first).all())
