"""Read the numbers in the cells that `scanning` found."""

import numpy as np
from numba import njit

_ZERO, _NINE, _PLUS, _MINUS, _E = b"09+-e"
_MAX_WHOLE_DIGITS = 18
_MAX_MANTISSA = np.uint64(10**18)  # before one more digit
_EXACT_POWERS = 10.0 ** np.arange(23)


def read_numbers(block: np.ndarray, bounds: np.ndarray, first: int, count: int, point: str) -> np.ndarray:
    """Return the numbers in `count` columns from `first` on, row by row; int64 if all are short runs of digits.

    `point` is the decimal mark. Raises ValueError if a cell is no number.
    """
    whole = np.empty((len(bounds), count), dtype=np.int64)
    if _whole_numbers(block, bounds, first, whole):
        return whole.ravel()
    values = whole.view(np.float64)
    _decimals(block, bounds, first, ord(point), _EXACT_POWERS, values)
    rows, columns = np.nonzero(np.isnan(values))
    text, marks = block.tobytes() if len(rows) else b"", bytes.maketrans(point.encode() + b".", b"." + point.encode())
    values[rows, columns] = [float(text[a:b].translate(marks)) for a, b in bounds[rows, first + columns].tolist()]
    return values.ravel()


@njit(cache=True, nogil=True)
def _whole_numbers(block: np.ndarray, bounds: np.ndarray, first: int, values: np.ndarray) -> bool:
    """Fill ``values`` from the columns from ``first`` on, and say whether each cell held nothing but a few digits."""
    for row in range(len(bounds)):
        for column in range(values.shape[1]):
            begin, end, value = bounds[row, first + column, 0], bounds[row, first + column, 1], np.int64(0)
            if not begin < end <= begin + _MAX_WHOLE_DIGITS:
                return False
            for at in range(begin, end):
                digit = np.int64(block[at]) - _ZERO
                if not 0 <= digit <= 9:
                    return False
                value = 10 * value + digit
            values[row, column] = value
    return True


@njit(cache=True, nogil=True)
def _decimals(
    block: np.ndarray, bounds: np.ndarray, first: int, point: int, powers: np.ndarray, values: np.ndarray
) -> None:
    """Fill ``values`` for cells of at most 19 significant digits and 22 decimal places, and with NaN for the rest."""
    one, ten = np.uint64(1), np.uint64(10)
    for row in range(len(bounds)):
        for column in range(values.shape[1]):
            at, end = np.uint64(bounds[row, first + column, 0]), np.uint64(bounds[row, first + column, 1])
            mantissa, digits, places = np.uint64(0), np.int64(0), np.int64(0)
            for fraction in range(2):
                begin = at
                while _ZERO <= block[at] <= _NINE and mantissa < _MAX_MANTISSA:
                    mantissa = ten * mantissa + np.uint64(block[at] & 15)
                    at += one
                digits += np.int64(at - begin)
                places = fraction * np.int64(at - begin)
                if fraction or block[at] != point:
                    break
                at += one
            if at + np.uint64(4) == end and block[at] | 32 == _E:  # an exponent such as e-05
                sign = block[at + one]
                tens, units = np.int64(block[end - one - one]) - _ZERO, np.int64(block[end - one]) - _ZERO
                if sign in (_PLUS, _MINUS) and 0 <= tens <= 9 and 0 <= units <= 9:
                    places += (10 * tens + units) * (1 if sign == _MINUS else -1)
                    at = end
            plain = at == end and digits > 0 and 0 <= places < len(powers)
            values[row, column] = _quotient(mantissa, powers[places]) if plain else np.nan


@njit(cache=True, nogil=True)
def _quotient(whole: np.uint64, power: float) -> float:
    """Return ``whole / power`` to the nearest float, though ``whole`` may have more than 53 bits.

    A first quotient is corrected by its remainder, which Dekker's product of halves gives without rounding.
    """
    rounded = np.float64(whole)
    quotient = rounded / power
    a, b = quotient * (2.0**27 + 1), power * (2.0**27 + 1)
    a_high, b_high = a - (a - quotient), b - (b - power)
    a_low, b_low = quotient - a_high, power - b_high
    product = quotient * power
    error = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
    return quotient + (rounded - product - error + np.int64(whole - np.uint64(rounded))) / power
