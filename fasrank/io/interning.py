"""Number the distinct labels of a large file. ``pandas.factorize`` alone takes longer than parsing the file."""

import numpy as np
from numba import njit

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_BYTES, _PAIRS = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0000FFFF0000FFFF)
_BASE = 11
_SLOTS_PER_LABEL = 2


class Interner:
    """Numbers labels in the order in which they first appear. A label is a row of 8-byte words, padded with zeros."""

    def __init__(self) -> None:
        self._count = 0
        self._known = np.zeros((0, 1), dtype=np.uint64)
        self._slots = np.empty(0, dtype=np.int32)

    def number(self, keys: np.ndarray) -> np.ndarray:
        """Return the number of each row of `keys`."""
        needed, words = self._count + len(keys), max(keys.shape[1], self._known.shape[1])
        if needed > len(self._known) or words > self._known.shape[1]:
            known, capacity = self._known[: self._count], 1 << needed.bit_length()
            self._known = np.zeros((capacity, words), dtype=np.uint64)
            self._slots = np.full(_SLOTS_PER_LABEL * capacity, -1, dtype=np.int32)
            self._count = 0
            self._add(known)
        return self._add(keys)

    def labels(self) -> np.ndarray:
        """Return the bytes of the distinct labels, one row for each number."""
        return self._known[: self._count].view(np.uint8)

    def _add(self, keys: np.ndarray) -> np.ndarray:
        if missing := self._known.shape[1] - keys.shape[1]:
            keys = np.pad(keys, ((0, 0), (0, missing)))
        homes, numbers = np.zeros(len(keys), dtype=np.uint32), np.empty(len(keys), dtype=np.int32)
        self._count = _intern(keys, self._slots, self._known, self._count, homes, numbers)
        return numbers


@njit(cache=True, nogil=True)
def _intern(
    keys: np.ndarray, slots: np.ndarray, known: np.ndarray, count: int, homes: np.ndarray, numbers: np.ndarray
) -> int:
    """Write the number of each row of ``keys`` to ``numbers``, and return how many rows are known after that.

    ``slots`` is a double-hashed table of row numbers in ``known``, with -1 for none; its length is a power of two.
    Both gain the new keys, and must have room for them. ``homes`` is scratch space, all zeros.
    """
    mask, words = len(slots) - 1, keys.shape[1]
    for word in range(words - 1, -1, -1):
        for row in range(len(keys)):
            homes[row] = np.uint64(homes[row]) * np.uint64(_BASE**8) + _as_numeral(keys[row, word]) & np.uint64(mask)
    # Most keys are in their home slots. Short passes with no branches let the cache misses overlap.
    for row in range(len(keys)):
        numbers[row] = slots[homes[row]]
    for word in range(words):
        for row in range(len(keys)):
            numbers[row] |= -np.int32(known[np.uint32(max(numbers[row], 0)), word] != keys[row, word])
    for row in range(len(keys)):
        if numbers[row] >= 0:
            continue
        slot, code = np.int64(homes[row]), np.uint64(0)
        for word in range(words):
            code = (code ^ keys[row, word]) * _GOLDEN
            code = (code ^ (code >> np.uint64(32))) * _GOLDEN
        while numbers[row] < 0:
            number = slots[slot]
            if number < 0:
                slots[slot] = number = count
                count += 1
                for word in range(words):
                    known[number, word] = keys[row, word]
            differs = False
            for word in range(words):
                differs |= known[number, word] != keys[row, word]
            numbers[row] = -1 if differs else number
            slot = (slot + (np.int64(code >> np.uint64(32)) | 1)) & mask
    return count


@njit(cache=True, nogil=True)
def _as_numeral(word: np.uint64) -> np.uint64:
    """Read a word's bytes as digits in a small base, so that labels that count up have close and distinct homes."""
    word = (word & _BYTES) + (word >> np.uint64(8) & _BYTES) * np.uint64(_BASE)
    word = (word & _PAIRS) + (word >> np.uint64(16) & _PAIRS) * np.uint64(_BASE**2)
    return np.uint32(word) + (word >> np.uint64(32)) * np.uint64(_BASE**4)
