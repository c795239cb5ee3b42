"""Judge whether a cohort's columns mean what training's did, from summaries too coarse to show any subject."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from fasrank.survival.column_types import ColumnType
from fasrank.survival.errors import Cause, Problem, TableError, locate
from fasrank.survival.percentiles import Ordered, ranks_of, sampled
from fasrank.survival.typed import Typed
from fasrank.system.numerals import is_number

MIN_ROWS = 30  # a smaller cohort can differ from training by chance
_MIN_VALUES = 10  # fewer say nothing of a column's unit
_SMALLEST_FACTOR = 1.8  # between two units: pounds are 2.2 times kilograms, and an older cohort is rarely twice as old
_LARGE_FACTOR = 7  # it shows even in a skewed column, whose range hides most of the change
_HIDDEN = 2  # values at each end that no percentile shows: in a wide table, the extremes would name every subject
_NOTED = 5  # columns with outliers that get a note each

_judging = ContextVar("judging", default=True)


class CohortMismatch(TableError):
    """Columns of a cohort do not mean what they meant in training, so its ranks would be wrong."""


class Profile(NamedTuple):
    """The rows of the array that `profile` returns. Sizes are absolute values, zeros apart."""

    filled: Any  # the share of subjects
    two_valued: Any
    reach: Any  # 2 to this power is two to four times the largest size
    lowest: Any  # the 1st percentile, or the lower of two values
    highest: Any
    small: Any  # the 1st percentile of the sizes
    typical: Any  # their median
    large: Any  # their 99th percentile
    spread: Any  # from their 10th to their 90th


@contextmanager
def unjudged() -> Iterator[None]:
    """Accept any cohort inside the block, as for the folds of one table."""
    token = _judging.set(False)
    try:
        yield
    finally:
        _judging.reset(token)


def profile(values: np.ndarray, sample: Ordered, least: np.ndarray, most: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Summarise as a `Profile` each training column, which varies from `least` to `most` and is `filled` so often."""
    lowest, middle, highest = sample.at(_shown_ranks([0.01, 0.5, 0.99], sample.counts))
    two_valued = ~((least < middle) & (middle < most))  # which rules most columns out
    inner = values[two_valued]
    two_valued[two_valued] = ~((least[two_valued, None] < inner) & (inner < most[two_valued, None])).any(axis=1)
    *sizes, spread = _sizes(sample)
    rounded = coarse(np.array([*np.where(two_valued, [least, most], [lowest, highest]), *sizes]), most / 2 - least / 2)
    reach = np.frexp(np.fmax(most, -least))[1] + 1
    return np.array([(filled / values.shape[1]).round(2), two_valued, reach, *rounded, coarse(spread)])


def coarse(values: Any, span: Any = np.inf) -> Any:
    """Round to two digits of each value or, if that is smaller, of the `span` over which such values lie."""
    size = np.fmin(np.abs(values), span)
    step = 10 ** (np.floor(np.log10(np.where(size > 1e-300, size, 1))) - 1)
    return np.round(values / step) * step


def judge(table: Any, typed: Typed, summary: np.ndarray) -> list[str]:
    """Raise `CohortMismatch` for the columns that would give wrong ranks. Return notes on what is only odd."""
    if not _judging.get() or not typed.values.size:
        return []
    trained, missing = Profile(*summary), np.isnan(typed.values)
    numeric = np.array([column.kind == "number" for column in typed.types.values()])
    if len(table) >= MIN_ROWS:
        names, problems = list(typed.types), []
        doubtful = missing.all(axis=1) | (numeric & _stray(typed.values, trained))
        doubtful |= [name in typed.unseen for name in names]
        for index in np.flatnonzero(doubtful & (trained.filled > 0.5)):
            name, before = names[index], Profile(*summary[:, index])
            if fault := _fault(typed.types[name], typed.values[index], typed.unseen.get(name, {}), before):
                advice = "Write it as in training, or train without it."
                problems.append(Problem(Cause.MISMATCH, name, f"Column {name!r} {fault}.", advice))
        if problems:
            raise CohortMismatch(*problems)
    notes = _outliers(table, list(typed.types), typed.values, trained, numeric)
    if (empty := missing.all(axis=0)).any():
        _, place = locate(table, int(empty.argmax()))
        notes.append(f"{empty.sum():,} of the cohort's rows (first {place}) have no covariates, and rank as average.")
    return notes


def _sizes(sample: Ordered) -> tuple[np.ndarray, ...]:
    """Return the last four fields of `Profile` for each column, or NaN where it has too few values."""
    zeros = (sample.values == 0).sum(axis=1, dtype=np.int32)
    counts = sample.counts - zeros
    sizes = sample.sizes_at(zeros * (counts > 0) + _shown_ranks([0.01, 0.1, 0.5, 0.9, 0.99], counts))
    small, low, typical, high, large = np.where(counts >= _MIN_VALUES, sizes, np.nan)
    return small, typical, large, high - low


def _shown_ranks(shares: list[float], counts: np.ndarray) -> np.ndarray:
    last = np.maximum(counts - 1, 0)
    hidden = np.minimum(_HIDDEN, last // _MIN_VALUES)
    return np.minimum(np.maximum(ranks_of(shares, counts), hidden), last - hidden)


def _stray(values: np.ndarray, trained: Profile) -> np.ndarray:
    """Find at a glance the columns with a third code, or with a quarter of their sizes unlike training's."""
    sample = sampled(values)
    sizes = np.abs(sample)
    unlike = (sizes > trained.large[:, None]) | ((sizes > 0) & (sizes < trained.small[:, None]))
    third = (sample < trained.lowest[:, None]) | (sample > trained.highest[:, None])
    return (4 * unlike.sum(axis=1) > (sizes > 0).sum(axis=1)) | ((trained.two_valued > 0) & third.any(axis=1))


def _fault(column: ColumnType, values: np.ndarray, unseen: dict[str, int], trained: Profile) -> str | None:
    known = values[~np.isnan(values)]
    levels, labels = (", ".join(map(repr, list(words)[:4])) for words in (column.levels, unseen))
    if not len(known):
        return f"has only labels that training lacked ({labels}, for {levels})" if unseen else "is empty in every row"
    if column.levels:
        recoded = len(column.levels) == 2 and np.ptp(known) == 0 and all(map(is_number, [*column.levels, *unseen]))
        return f"was coded {levels} in training, but has {labels} in place of one of them" if recoded else None
    return _other_codes(known, trained) if trained.two_valued else _other_unit(known, trained)


def _other_codes(known: np.ndarray, trained: Profile) -> str | None:
    """One of training's two codes is gone, and another has taken its place."""
    codes, found = np.array([trained.lowest, trained.highest]), np.unique(known)
    same = np.abs(known[:, None] - codes) <= 0.05 * np.ptp(codes)  # the stored codes are rounded
    shifted = len(found) == 2 and np.isclose(np.ptp(found), np.ptp(codes))
    if same.any(axis=0).all() or not (shifted or same.any(axis=1).mean() < 0.75):
        return None
    shown = "/".join(f"{code:g}" for code in found[:4]) + "/..." * (len(found) > 4)
    return f"was coded {codes[0]:g}/{codes[1]:g} in training, but is coded {shown} in the cohort"


def _other_unit(known: np.ndarray, trained: Profile) -> str | None:
    """A unit multiplies the values and their spread alike. A later year or a sicker cohort only moves them."""
    _, typical, _, spread = (field[0] for field in _sizes(Ordered(sampled(known[None]))))
    if np.isnan(typical + trained.typical):
        return None
    sizes, larger = np.abs(known[known != 0]), typical > trained.typical
    beyond = np.mean(sizes > trained.large if larger else sizes < trained.small)
    factor = max(typical / trained.typical, trained.typical / typical)
    wide, narrow = (spread, trained.spread) if larger else (trained.spread, spread)
    stretched = wide > narrow * factor**0.4
    if factor >= _LARGE_FACTOR:
        other = beyond > 0.9 or (stretched and beyond > 0.25)
    else:
        other = factor >= _SMALLEST_FACTOR and stretched and beyond > 0.5
    finding = f"seems to be in another unit: it is typically {trained.typical:g} in training, but {typical:.3g} here"
    return finding if other else None


def _outliers(
    table: Any, names: list[Hashable], values: np.ndarray, trained: Profile, numeric: np.ndarray
) -> list[str]:
    """Name the values that lie beyond training's usual range by twice its width, and well beyond its extremes."""
    margin = 2 * (trained.highest - trained.lowest)
    far = (values < (trained.lowest - margin)[:, None]) | (values > (trained.highest + margin)[:, None])
    far &= np.abs(values) > np.exp2(np.minimum(trained.reach, 1023))[:, None]
    columns, notes = np.flatnonzero(numeric & far.any(axis=1)), []
    for index in columns[:_NOTED]:
        first, others = int(far[index].argmax()), far[index].sum() - 1
        notes.append(
            f"Column {names[index]!r} runs from {trained.lowest[index]:g} to {trained.highest[index]:g} in training, "
            f"but has {values[index, first]:g} in {locate(table, first)[1]}"
            + f", and {others:,} more as far out" * bool(others)
            + ". Check its unit, and empty any code for a missing value."
        )
    if len(columns) > _NOTED:
        notes.append(f"{len(columns) - _NOTED:,} more columns have values far outside their training range.")
    return notes
