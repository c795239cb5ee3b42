"""Tell labels from indices, and put labels in an order that does not depend on how they were listed."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from numbers import Integral, Number
from typing import Any
from unicodedata import normalize

import numpy as np

from fasrank.ordering.problem.checks import checked_order

TYPED_LABELS = 100_000  # labels beyond these were not typed by hand, and are not compared
_MANY_LABELS = 20_000  # from here on, Arrow's sort pays for its import


class Labels(list):
    """A list that is known to hold labels, though they may be whole numbers that would pass for indices."""


def as_ranking(labels: Sequence[Hashable], order: np.ndarray) -> list[Hashable]:
    """Return the labels of the items in ``order``, marked as labels if they are numbers."""
    ranking = [labels[item] for item in order.tolist()]
    return Labels(ranking) if ranking and isinstance(ranking[0], Number) else ranking


def index_of(labels: Sequence[Hashable]) -> Callable[[Any], int | None]:
    """Return a function that gives a label's index, or None."""
    if isinstance(labels, range):
        return lambda label: labels.index(int(label)) if _is_whole(label) and int(label) in labels else None
    return dict(zip(labels, range(len(labels)), strict=True)).get


def read_order(order: Any, labels: Sequence[Hashable], what: str, partial: bool = False) -> np.ndarray:
    """Return the indices in an order that is given by index or by label.

    With ``partial``, an order that can only be by label may lack items, and name others that are gone.
    """
    n = len(labels)
    if not isinstance(order, np.ndarray):
        order = order if isinstance(order, list) else list(() if order is None else order)
    if not isinstance(order, Labels) and _may_be_indices(order):
        try:
            indices = checked_order(order, n, what)
        except ValueError:
            if len(order) != n or set(order) != set(labels):
                raise
        else:
            if isinstance(order, list) and _are_shuffled_indices(labels):
                warnings.warn(
                    f"{what} is read as item indices, but the labels are the same numbers in another order. "
                    "Pass a NumPy array for indices, or a solution's own .ranking for labels.",
                    stacklevel=3,
                )
            return indices
    return _by_label(order, labels, what, partial)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())


def _may_be_indices(order: list | np.ndarray) -> bool:
    if isinstance(order, np.ndarray) and order.dtype.kind != "O":
        return order.dtype.kind not in "US" or order.ndim != 1
    return all(issubclass(kind, int | float | np.number | list) for kind in set(map(type, order)))


def _are_shuffled_indices(labels: Sequence[Hashable]) -> bool:
    indices = range(len(labels))
    if labels == indices or not (len(labels) and _is_whole(labels[0])):
        return False
    return list(labels) != list(indices) and set(labels) == set(indices)


def _by_label(order: list | np.ndarray, labels: Sequence[Hashable], what: str, partial: bool) -> np.ndarray:
    found = list(map(index_of(labels), order))
    known = np.array([item for item in found if item is not None], np.int64)
    times = np.bincount(known, minlength=len(labels))
    if len(known) < len(found) and not (partial and len(known)):
        fault = f"{order[found.index(None)]!r} is not an item"
    elif times.max(initial=0) > 1:
        fault = f"it has {labels[int(times.argmax())]!r} more than once"
    elif len(known) < len(labels) and not (partial and len(known)):
        fault = f"it lacks {labels[int(times.argmin())]!r}"
    else:
        return known
    raise ValueError(f"{what} must list each item once, first to last, by index or by label, but {fault}.")


def respelt_pairs(labels: Sequence[Hashable]) -> list[tuple[str, str]]:
    """Return each label that differs from an earlier one only in letter case or a last full stop, after that one."""
    first: dict[str, str] = {}
    words = (label for label in labels[:TYPED_LABELS] if isinstance(label, str))
    pairs = ((first.setdefault(normalize("NFKC", word).casefold().rstrip("."), word), word) for word in words)
    return [pair for pair in pairs if pair[0] != pair[1]]


def by_label(labels: Sequence[Hashable]) -> np.ndarray:
    """Return the indices sorted by label. Objects with nothing but an address to tell them apart keep their order."""
    kinds, keys = set(map(type, labels)), labels
    if kinds == {str} and len(labels) >= _MANY_LABELS:
        import pyarrow as pa
        import pyarrow.compute as pc

        try:
            return pc.sort_indices(pa.array(labels, pa.large_string())).to_numpy().astype(np.int64)
        except UnicodeError:  # a lone surrogate, as a file's name may have
            pass
    if kinds not in ({str}, {int}):
        keys = [(type(label).__name__, _text(label)) for label in labels]
    return np.array(sorted(range(len(labels)), key=keys.__getitem__), np.int64)  # type: ignore[arg-type]


def _text(label: Hashable) -> str:
    return "" if type(label).__repr__ is object.__repr__ else repr(label)
