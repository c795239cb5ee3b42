"""Checks of weights and orders, with messages that say where the fault is."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np

from fasrank.ordering.problem.adapters import exact_array, is_from
from fasrank.system.memory import require_memory
from fasrank.system.options import option

MAX_ITEMS = 200_000_000
MAX_INTEGER_TOTAL = 2**62
_FOR_ARCS = "For a list of arcs use Tournament.from_edges."


def numeric_array(values: Any, what: str) -> np.ndarray:
    """Return ``values`` as an array of real numbers, which may share memory with them."""
    if is_from(values, "numpy.ma", "MaskedArray") and np.ma.is_masked(values):
        values = values.astype(np.float64).filled(np.nan)
    try:
        array = exact_array(values)
        if array.dtype.kind == "O":
            array = exact_array(array.tolist())  # keeps whole numbers exact where NumPy can
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{what} must be a regular table of numbers: {error}") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{what} must be real numbers, got values of type {array.dtype}. Convert them first.")
    return array


def square_array(values: Any, what: str) -> np.ndarray:
    """Return ``values`` as a square numeric matrix, which may share memory with them."""
    try:
        matrix = numeric_array(values, what)
    except ValueError as error:
        raise ValueError(f"{str(error).rstrip('.')}. {_FOR_ARCS}") from None
    if matrix.shape == (0,):
        return matrix.reshape(0, 0)
    require_square(matrix.shape, what)
    return matrix


def require_square(shape: tuple[int, ...], what: str) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        raise ValueError(
            f"{what} must be a square matrix, with one row and one column for each item, got shape {shape}. "
            + _FOR_ARCS
        )


def checked_weights(weights: np.ndarray, place: Callable[[int], str]) -> np.ndarray:
    """Return ``weights`` as int64 if all are whole numbers and as float64 otherwise.

    ``place`` words the position of a flat index, for the message about a weight that is not allowed.
    """
    flat = weights.ravel()
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(flat.sum(dtype=np.float64))
    if flat.size and not (flat.min() >= 0 and total < np.inf):
        faults = np.flatnonzero(~np.isfinite(flat) | (flat < 0))
        if not faults.size:
            raise ValueError("The weights add up to more than a float can hold. Divide them all by one number.")
        value = flat[faults[0]]
        fault, advice = "negative", "Put a preference for the other order on the opposite arc."
        if not np.isfinite(value):
            fault, advice = "missing (NaN)" if np.isnan(value) else "infinite", "Use 0 where there is no arc."
        raise ValueError(
            f"The weight {place(int(faults[0]))} is {fault}: {value}. Weights must be finite and at least 0. {advice}"
        )
    if weights.dtype.kind == "f" and not (total.is_integer() and (flat == np.rint(flat)).all()):
        return weights.astype(np.float64, copy=False)
    # The float total settles all but the cases next to the limit, where the int64 total cannot overflow.
    if total > 1.5 * MAX_INTEGER_TOTAL or (total > 0.5 * MAX_INTEGER_TOTAL and _total(flat) > MAX_INTEGER_TOTAL):
        raise ValueError(
            f"The weights are whole numbers that add up to {total:.3g}, above the limit of 2**62 for exact results. "
            "Divide them all by one number."
        )
    return weights.astype(np.int64, copy=False)


def _total(whole: np.ndarray) -> int:
    return int(whole.astype(np.int64).sum())


def graph_bytes(n: int, n_arcs: int) -> int:
    """Return about how much memory it takes to hold and order a sparse graph."""
    return 80 * n + 70 * n_arcs


def checked_edges(n: int, item: Any, top: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the two ends of a drawing's edges as arrays, if they are whole numbers and the items are in range."""
    item, top = np.asarray(item), np.asarray(top)
    if item.ndim != 1 or item.shape != top.shape:
        raise ValueError(f"Give one item and one top for each edge, got shapes {item.shape} and {top.shape}.")
    if len(item) and not (item.dtype.kind in "iu" and top.dtype.kind in "iu" and 0 <= item.min() <= item.max() < n):
        raise ValueError(f"Each edge must join an item index from 0 to {n - 1} to a top that is a whole number.")
    require_memory(100 * n + 60 * len(item), f"A drawing of {n:,} items and {len(item):,} edges")
    return item, top


def checked_order(order: Any, n: int, what: str) -> np.ndarray:
    """Return ``order`` as a new int64 array, if it holds each of ``range(n)`` once."""
    array = np.asarray(order if hasattr(order, "__len__") else list(order or ()))
    if array.shape != (n,):
        fault = f"it has shape {array.shape}"
    elif n and array.dtype.kind not in "iu":
        fault = f"it holds values of type {array.dtype}"
    else:
        array = array.astype(np.int64)
        seen = np.zeros(n, dtype=bool)
        seen[array[(array >= 0) & (array < n)]] = True
        if seen.all():
            return array
        fault = f"it lacks item {seen.argmin()}"
    raise ValueError(f"{what} must list each item index from 0 to {n - 1} once, first to last, but {fault}.")


def checked_omitted(omitted: Any) -> str | None:
    """Return what an item that a ballot omits means, if it is one of the two choices or is not given."""
    if omitted not in (None, "last", "ignored"):
        raise ValueError(f"Give {option('omitted', 'last')} or {option('omitted', 'ignored')}, not {omitted!r}.")
    return omitted


def check_settings(time_limit: Any, seed: Any) -> None:
    if time_limit is not None and not (isinstance(time_limit, int | float | Real) and float(time_limit) >= 0):
        raise ValueError(f"The time limit must be 0 or more seconds, got {option('time_limit', time_limit)}.")
    if not (isinstance(seed, int | Integral) and 0 <= int(seed) < 2**32):
        raise ValueError(f"The seed must be a whole number from 0 to 2**32 - 1, got {option('seed', seed)}.")
