"""Work on the rows of a large matrix: find the distinct ones, take an even sample, go through them in chunks."""

from collections.abc import Callable

import numpy as np

from fasrank.ordering.low_rank.twins import equal_keys, row_keys
from fasrank.system.threads import map_in_threads

_CHUNK = 4096  # rows whose temporary arrays take a few megabytes


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows, in an order that does not depend on the given one, and each row's index among them."""
    first, index = equal_keys(row_keys(rows))
    distinct = rows[first].astype(np.float64, order="C", copy=False)
    distinct += 0.0  # turns -0.0 into 0.0
    return distinct, index


def in_chunks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, n_jobs: int = 1) -> np.ndarray:
    """Apply a function of rows a few thousand at a time, so that its temporary arrays stay small."""
    head = function(rows[:_CHUNK])
    result = np.empty((len(rows), *head.shape[1:]))
    result[:_CHUNK] = head
    starts = range(_CHUNK, len(rows), _CHUNK)
    results = map_in_threads(function, [rows[start : start + _CHUNK] for start in starts], n_jobs)
    for start, values in zip(starts, results, strict=True):
        result[start : start + _CHUNK] = values
    return result


def spread(n: int, size: int) -> np.ndarray:
    """Return at most ``size`` indices, evenly spread below n."""
    return ((np.arange(min(n, size)) + 0.5) * (n / min(n, size))).astype(np.int64)
