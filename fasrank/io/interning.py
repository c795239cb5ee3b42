"""Number the distinct labels of a large file. ``pandas.factorize`` alone takes longer than parsing the file."""

import numpy as np
from numba import njit

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


class Interner:
    """Gives byte strings of one length, a multiple of 8, numbers in the order in which they first appear."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.count = 0
        self.overflowed = False  # whether some label filled its bytes, and so may have been cut short
        self._known = np.empty((0, size // 8), dtype=np.uint64)
        self._slots = np.empty(0, dtype=np.int32)

    def number(self, labels: np.ndarray) -> np.ndarray:
        """Return the number of each of `labels`."""
        before = self.count
        if before + len(labels) > len(self._known):
            self._grow(before + len(labels))
        numbers = self._add(labels.view(np.uint64).reshape(len(labels), -1))
        self.overflowed |= bool(self._known[before : self.count].view(np.uint8)[:, -1].any())
        return numbers

    def labels(self) -> np.ndarray:
        """Return the distinct labels, by number."""
        return self._known[: self.count].view(f"S{self.size}").ravel()

    def _grow(self, needed: int) -> None:
        known, capacity = self._known[: self.count], 1 << needed.bit_length()
        self._known = np.empty((capacity, self.size // 8), dtype=np.uint64)
        self._slots = np.full(2 * capacity, -1, dtype=np.int32)
        self.count = 0
        self._add(known)

    def _add(self, keys: np.ndarray) -> np.ndarray:
        numbers = np.empty(len(keys), dtype=np.int32)
        self.count = _intern(keys, self._slots, self._known, self.count, numbers)
        return numbers


@njit(cache=True, nogil=True)
def _intern(keys: np.ndarray, slots: np.ndarray, known: np.ndarray, count: int, numbers: np.ndarray) -> int:
    """Write the number of each row of ``keys`` to ``numbers``, and return how many rows are known after that.

    ``slots`` is an open-addressed table of row numbers in ``known``, with -1 for none; its length is a power of two.
    Both gain the new keys, and must have room for them.
    """
    mask = len(slots) - 1
    for row in range(len(keys)):
        code = np.uint64(0)
        for word in range(keys.shape[1]):
            code = (code ^ keys[row, word]) * _GOLDEN
            code = (code ^ (code >> np.uint64(32))) * _GOLDEN
        numbers[row] = np.int64(code >> np.uint64(33)) & mask
    for row in range(len(keys)):
        slot = np.int64(numbers[row])
        while True:
            number = slots[slot]
            if number < 0:
                slots[slot] = number = count
                count += 1
                for word in range(keys.shape[1]):
                    known[number, word] = keys[row, word]
                break
            differs = False
            for word in range(keys.shape[1]):
                differs |= known[number, word] != keys[row, word]
            if not differs:
                break
            slot = (slot + 1) & mask
        numbers[row] = number
    return count
