"""Notice a cohort that does not look like the training table."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from fasrank.survival.errors import locate


def shifted_columns(
    ranges: Mapping[Hashable, tuple[float, float]], cohort: Mapping[Hashable, np.ndarray]
) -> Iterator[str]:
    """Name each column whose cohort values are mostly so far outside its training range as to suggest a slip."""
    for name, (low, high) in ranges.items():
        known = cohort[name][~np.isnan(cohort[name])]
        if len(known) and not 2 * low - high <= (middle := np.median(known)) <= 2 * high - low:
            yield (
                f"Column {name!r} runs from {low:g} to {high:g} in training, but its median in the cohort is "
                f"{middle:g}. Check its unit."
            )


def empty_rows(cohort: Any, empty: np.ndarray) -> Iterator[str]:
    """Say how many of the cohort's rows are marked as `empty`, if any is."""
    if empty.any():
        _, place = locate(cohort, int(np.argmax(empty)))
        yield f"{empty.sum():,} of the cohort's rows (first {place}) have no covariates, and rank as average."
