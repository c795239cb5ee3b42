"""Find the equal rows of a large matrix by a hash of their values."""

from functools import cache

import numpy as np
from numba import njit

from fasrank.ordering.problem.factors import chunks


def row_keys(rows: np.ndarray, first_column: int = 0) -> np.ndarray:
    """Return a 64-bit hash of each row. Among a million distinct rows, two share one with a chance of 3e-8.

    The keys of a matrix's runs of columns, each given with its ``first_column``, add up to those of the whole.
    """
    keys, multipliers = np.empty(len(rows), np.uint64), _multipliers(first_column + rows.shape[1])[first_column:]
    for chunk in chunks(*rows.shape):
        values = np.add(rows[chunk], 0.0, dtype=np.float64, order="C")  # adding 0 turns -0.0 into 0.0
        _hash_rows(values.view(np.uint64), multipliers, keys[chunk])
    return keys


def equal_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return one row with each distinct key, in the order of the keys, and each row's index among those."""
    distinct, index = np.unique(keys, return_inverse=True)  # asking for the rows too would take a slower sort
    rows = np.empty(len(distinct), np.int64)
    rows[index] = np.arange(len(keys))
    return rows, index


@cache
def _multipliers(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(0, 2**64, count, dtype=np.uint64) | np.uint64(1)


@njit(cache=True, nogil=True)
def _hash_rows(bits: np.ndarray, multipliers: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(bits)):
        key = np.uint64(0)
        for k in range(len(multipliers)):
            mixed = (bits[i, k] ^ (bits[i, k] >> np.uint64(32))) * multipliers[k]
            key += (mixed ^ (mixed >> np.uint64(29))) * multipliers[k]
        keys[i] = key
