"""Sort subjects by a float at the speed of NumPy's value sort, which is several times that of its index sort."""

import numpy as np
from numba import njit
from numpy.typing import NDArray


def sort_floats(values: NDArray[np.float64], late: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Return the stable order by value and then by `late`, and True wherever either changes along that order.

    Each subject becomes one integer: its value's leading bits, its flag, and its index. The few values that
    share their leading bits without being equal are sorted again.
    """
    n = len(values)
    values = values if values.flags.carray else values.copy()  # a read-only array would compile the kernels again
    order, starts, unclear = np.empty(n, dtype=np.int64), np.empty(n, dtype=bool), np.zeros(n, dtype=bool)
    _pack(values.view(np.int64), late, n.bit_length(), order)
    order.sort()
    if _unpack(values, n.bit_length(), order, starts, unclear):
        places = np.flatnonzero(unclear)
        subjects = order[places]
        subjects = order[places] = subjects[np.lexsort((late[subjects], values[subjects]))]
        starts[places[1:]] = (values[subjects[1:]] != values[subjects[:-1]]) | np.diff(late[subjects])
    return order, starts


@njit(cache=True, nogil=True)
def _pack(bits: np.ndarray, late: np.ndarray, width: int, packed: np.ndarray) -> None:
    """Fill `packed` with integers that sort as the floats with these `bits` do, but for their last `width` + 1 bits."""
    for subject in range(len(bits)):
        magnitude = bits[subject] & 0x7FFF_FFFF_FFFF_FFFF
        key = -magnitude if bits[subject] < 0 else magnitude
        packed[subject] = (2 * (key >> width + 1) + late[subject]) << width | subject


@njit(cache=True, nogil=True)
def _unpack(values: np.ndarray, width: int, packed: np.ndarray, starts: np.ndarray, unclear: np.ndarray) -> bool:
    """Reduce the sorted `packed` to indices and fill `starts`.

    Marks as `unclear` each group that shares its leading bits but not its value, and returns whether there is one.
    """
    found, marked, previous = False, 0, 0
    for place in range(len(packed)):
        key = packed[place] >> width
        packed[place] -= key << width
        starts[place] = place == 0 or key != previous
        if place == 0 or key >> 1 != previous >> 1:
            marked = place  # nothing of this new group is marked yet
        elif unclear[place - 1] or values[packed[place]] != values[packed[place - 1]]:
            found = True
            while marked <= place:
                unclear[marked] = True
                marked += 1
        previous = key
    return found
