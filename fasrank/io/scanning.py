"""Kernels that find the cells in a block of text. A block ends with a newline and then `PADDING`."""

import numpy as np
from numba import njit

PADDING = b"0" + bytes(7)  # a zero for cells that must not be read, and room to read a whole word at the end

_TAB, _NEWLINE, _RETURN, _SPACE, _QUOTE, _HASH, _PERCENT = b'\t\n\r "#%'


def find_cells(block: np.ndarray, separator: str, width: int) -> np.ndarray | None:
    """Return where each cell begins and ends, as rows x `width` x 2, or None unless every row has `width` cells."""
    stops = np.zeros(256, dtype=np.bool_)
    stops[list(b'\n\r"' + (b" \t" if separator == " " else separator.encode()))] = True
    bounds = np.empty((len(block) // width + 1, width, 2), dtype=np.uint32)
    rows = _find_cells(block, ord(separator), stops, bounds)
    return bounds[:rows] if rows >= 0 else None


@njit(cache=True, nogil=True)
def _find_cells(block: np.ndarray, separator: int, stops: np.ndarray, bounds: np.ndarray) -> int:
    """Fill ``bounds`` and return the number of rows, or -1. Empty lines and comments are passed over.

    ``stops`` says of each byte value whether it ends a cell.
    """
    # Unsigned indices spare each access a test for wrapping around.
    one, at, row = np.uint64(1), np.uint64(0), 0
    width, size = bounds.shape[1], len(block) - len(PADDING)
    blank = _SPACE if separator == _TAB else _TAB
    while at < size:
        while block[at] == _SPACE or block[at] == blank:
            at += one
        if block[at] == _HASH or block[at] == _PERCENT:
            while block[at] != _NEWLINE and block[at] != _RETURN:
                at += one
        elif block[at] != _NEWLINE and block[at] != _RETURN:
            for column in range(width):
                while block[at] == _SPACE or (block[at] == _TAB and separator == _SPACE):
                    at += one
                if block[at] == _HASH and separator == _SPACE:  # perhaps a comment
                    return -1
                begin = at
                while not stops[block[at]]:
                    at += one
                end = at
                if block[at] == _QUOTE and at == begin:
                    begin = end = at + one
                    while block[end] != _QUOTE:
                        if block[end] == _NEWLINE or block[end] == _RETURN:
                            return -1
                        end += one
                    at = end + one
                while end > begin and block[end - one] == _SPACE:
                    end -= one
                bounds[row, column, 0], bounds[row, column, 1] = begin, end
                if column < width - 1:
                    if block[at] != separator and not (block[at] == _TAB and separator == _SPACE):
                        return -1
                    at += one
            while separator == _SPACE and (block[at] == _SPACE or block[at] == _TAB):
                at += one
            row += 1
        if block[at] == _RETURN:
            at += one
        if block[at] != _NEWLINE:
            return -1
        at += one
    return row


def cell_bytes(block: np.ndarray, bounds: np.ndarray, columns: tuple[int, ...], words: int) -> np.ndarray:
    """Return the cells of some columns, row by row, each padded with zeros to a number of 8-byte words."""
    starting_anywhere = np.ndarray(len(block) - 7, dtype=np.uint64, buffer=block, strides=1)
    masks = np.frombuffer(b"".join((b"\xff" * k).ljust(8, b"\0") for k in range(9)), dtype=np.uint64)
    keys = np.zeros((len(bounds), len(columns), words), dtype=np.uint64)
    for k, column in enumerate(columns):
        _cell_bytes(starting_anywhere, masks, bounds, column, keys, k)
    return keys.reshape(-1, words)


@njit(cache=True, nogil=True)
def _cell_bytes(
    words: np.ndarray, masks: np.ndarray, bounds: np.ndarray, column: int, keys: np.ndarray, slot: int
) -> None:
    for word in range(keys.shape[2]):
        for row in range(len(bounds)):
            begin, end = np.int64(bounds[row, column, 0]) + 8 * word, np.int64(bounds[row, column, 1])
            if begin < end:
                keys[row, slot, word] = words[begin] & masks[end - begin if end - begin < 8 else 8]


@njit(cache=True, nogil=True)
def longest_cell(bounds: np.ndarray, column: int) -> int:
    """Return the length of the longest cell in a column."""
    longest = np.uint32(0)
    for row in range(len(bounds)):
        longest = max(longest, bounds[row, column, 1] - bounds[row, column, 0])
    return int(longest)
