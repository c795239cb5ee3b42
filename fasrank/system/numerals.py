"""Read numbers that were saved as text, and refuse those that can be read in two ways."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Texts = Sequence[str] | Any  # also an array of NumPy or Arrow, or a Series

_OTHER_MARK = {".": ",", ",": "."}
_SIGN = "[-+−]?"
_GAPS = " '’\u00a0\u2009\u202f"  # between thousands, whichever the decimal mark
_TWO_WAYS = f"{_SIGN}[1-9][0-9]{{0,2}}[.,][0-9]{{3}}"
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．", "0123456789.")  # as East Asian keyboards type them
_EXACT_FLOATS = 2**53


def _pattern(mark: str, thousands: bool = True) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_GAPS}][0-9]{{3}})+|" if thousands else ""
    return f"{_SIGN}(?:(?:{grouped}[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE]{_SIGN}[0-9]+)?"


_NUMBER = re.compile(f"{_pattern('.')}|{_pattern(',')}")


class NotANumber(ValueError):
    """The `text` at `position` spells no number."""

    def __init__(self, position: int, text: str) -> None:
        super().__init__(position, text)
        self.position, self.text = position, text

    def __str__(self) -> str:
        return f"{self.text!r} is not a number."


class TwoWayNumber(NotANumber):
    """The `text` at `position`, such as 1,234, depends on which mark is the decimal one."""

    def __str__(self) -> str:
        return f"the mark in {self.text!r} could set off decimals or thousands."


def is_number(text: str) -> bool:
    """Say whether a text spells a number, with either decimal mark."""
    return _NUMBER.fullmatch(text) is not None


def are_numbers(texts: Texts) -> np.ndarray:
    """Return `is_number` of each text."""
    return _matches(text_array(texts), _NUMBER.pattern)


def decimal_marks(texts: Texts) -> set[str]:
    """Return the decimal marks shown by those texts that are numbers and can be read in only one way."""
    cells = text_array(texts)
    point, comma = (_matches(cells, _pattern(mark)) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}


def parse_numbers(texts: Texts, decimal: str | None = None, thousands: bool = True) -> np.ndarray:
    """Return the numbers that the texts spell.

    Parameters
    ----------
    texts : sequence of str
        Without padding. "", "nan" and "inf" are no numbers.
    decimal : {".", ","}, optional
        Settles only the likes of 1,234. By default the other texts settle them, if they all show one mark.
    thousands : bool
        Whether marks between thousands are read.

    Returns
    -------
    ndarray
        Exact int64 if all the numbers are whole and fit, and otherwise the nearest float64.

    Raises
    ------
    NotANumber, TwoWayNumber
        For the first text that cannot be read.

    Examples
    --------
    >>> parse_numbers(["0,5", "1.814", "−3"]).tolist()
    [0.5, 1814.0, -3.0]
    """
    cells = text_array(texts)
    with suppress(pa.ArrowInvalid):  # Arrow reads the usual spellings as they stand
        if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
            return np.array(cells.cast(pa.int64()))
        if decimal == "." and np.isfinite(numbers := _numbers(cells)).all():
            return numbers
    return _numbers(_respelt(cells, decimal, thousands))


def text_array(texts: Texts) -> pa.Array:
    """Return texts as one Arrow array, with "" for any that is missing."""
    cells = texts if isinstance(texts, pa.Array | pa.ChunkedArray) else pa.array(texts, pa.large_string())
    if isinstance(cells, pa.ChunkedArray):
        cells = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    return (cells.fill_null("") if cells.null_count else cells).cast(pa.large_string())


def flags(mask: pa.Array) -> np.ndarray:
    """Return Arrow's booleans as NumPy's."""
    return mask.to_numpy(zero_copy_only=False, writable=True)


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def _respelt(cells: pa.Array, decimal: str | None, thousands: bool) -> pa.Array:
    """Return the numbers with a decimal point, a plain minus and nothing between thousands."""
    if not pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        cells = text_array([text.translate(_FULL_WIDTH) for text in cells.to_pylist()])
    point, comma = (_matches(cells, _pattern(mark, thousands)) for mark in ".,")
    two_ways = _matches(cells, _TWO_WAYS)
    if decimal is None and two_ways.any() and len(shown := decimal_marks(cells)) == 1:
        decimal = shown.pop()
    settled = {".": point, ",": comma, None: np.zeros_like(point)}[decimal]
    for fault, faulty in ((NotANumber, ~point & ~comma), (TwoWayNumber, two_ways & ~settled)):
        if faulty.any():
            position = int(faulty.argmax())
            raise fault(position, cells[position].as_py())
    has_comma = comma & (~point | (decimal == ","))
    if has_comma.any():
        pointed = pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", ".")
        cells = pc.if_else(has_comma, pointed, cells)
    return pc.replace_substring(pc.replace_substring_regex(cells, f"[,{_GAPS}]", ""), "−", "-")


def _numbers(cells: pa.Array) -> np.ndarray:
    floats = np.array(cells.cast(pa.float64()))
    if not ((floats == np.rint(floats)) & (np.abs(floats) < 2**63)).all():
        return floats
    whole = floats.astype(np.int64)
    for position in np.flatnonzero(np.abs(floats) >= _EXACT_FLOATS):  # a float may have lost their last digits
        whole[position] = round(Decimal(cells[position].as_py()))
    return whole
