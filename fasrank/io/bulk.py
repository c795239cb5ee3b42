"""Large, regular text files, a block at a time on all cores.

Anything irregular raises `Irregular`. The caller then goes line by line, which reads what can be read and names the
line of what cannot.
"""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from fasrank.io import scanning
from fasrank.io.interning import Interner
from fasrank.io.text import COMMENT_MARKS, SPACE, Text, is_number
from fasrank.io.weights import are_weights, suits_diagonal
from fasrank.ordering.limits import cores

T = TypeVar("T")

_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 1 << 28
_MAX_THREADS = 4
_MAX_LABEL_BYTES = 512
_TO_LINES = bytes.maketrans(b" \t\r", b"\n\n\n")


class Irregular(Exception):
    """The text is not plain enough to be read in bulk."""


def numbers(text: Text, start: int) -> np.ndarray:
    """Return all the weights from line `start` on, where there is nothing else but white space."""
    return _joined(list(_in_threads(lambda block: _reals(block.translate(_TO_LINES)), _blocks(text, start, b""))))


def matrix(text: Text, start: int, n: int, labelled: bool) -> tuple[np.ndarray, list[str] | None]:
    """Return the matrix that begins at line `start`, and its rows' labels."""
    labels: list[str] = []
    commas = _has_decimal_commas(text)

    def cells() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        diagonal = int(labelled)
        for data in _blocks(text, start):
            block, bounds = _cells(data, text.separator, n + labelled)
            for row in bounds:
                if diagonal == len(row) or not suits_diagonal(data[slice(*row[diagonal])].decode()):
                    raise Irregular
                row[diagonal] = len(block) - 1, len(block)  # a zero of the padding
                diagonal += 1
                if labelled:
                    labels.append(data[slice(*row[0])].decode().strip())
            yield block, bounds

    values = _joined(list(_in_threads(lambda found: _weights(*found, int(labelled), n, commas), cells())))
    if len(values) < n * n or not all(labels) or len(set(labels)) < len(labels):
        raise Irregular
    return values.reshape(n, n), labels or None


def arcs(
    text: Text, start: int, width: int, columns: tuple[int, int, int | None]
) -> tuple[list[str], np.ndarray, np.ndarray | None]:
    """Return the labels, the ends of each arc (m x 2 indices) and the weights of an edge list.

    Labels stay bytes until their repeats are gone, since making a Python string of each takes far longer than reading.
    """
    (tail, head, weight), commas = columns, _has_decimal_commas(text)

    def read(data: bytes) -> tuple[np.ndarray, np.ndarray | None]:
        block, bounds = _cells(data, text.separator, width)
        longest = max(scanning.longest_cell(bounds, tail), scanning.longest_cell(bounds, head), 1)
        if longest > _MAX_LABEL_BYTES:
            raise Irregular
        keys = scanning.cell_bytes(block, bounds, (tail, head), -(-longest // 8))
        return keys, None if weight is None else _weights(block, bounds, weight, 1, commas)

    interner, ends, weights = Interner(), [], []
    for keys, values in _in_threads(read, _blocks(text, start)):
        ends.append(interner.number(keys))
        weights += [] if values is None else [values]
    labels = _decoded(interner.labels(), text.separator)
    return labels, np.concatenate(ends).reshape(-1, 2), _joined(weights) if weights else None


def _blocks(text: Text, start: int, padding: bytes = scanning.PADDING) -> Iterator[bytes]:
    """Yield the text from line `start` on, in at least one block of whole lines."""
    data, begin = text.data, text.offset(start)
    while True:
        end = data.find(b"\n", begin + _BLOCK_BYTES) + 1 or len(data)
        if end - begin > _MAX_LINE_BYTES:
            raise Irregular
        yield b"".join([memoryview(data)[begin:end], b"\n", padding])
        if (begin := end) == len(data):
            return


def _in_threads(function: Callable[[Any], T], blocks: Iterable[Any]) -> Iterator[T]:
    """Do as ``map``, with threads working a few blocks ahead."""
    if (threads := min(cores(None), _MAX_THREADS)) == 1:
        yield from map(function, blocks)
        return
    ahead: deque[Future[T]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for block in blocks:
            ahead.append(pool.submit(function, block))
            if len(ahead) > threads:
                yield ahead.popleft().result()
        for future in ahead:
            yield future.result()


def _has_decimal_commas(text: Text) -> bool:
    return text.separator == ";" and any("," in cell and is_number(cell) for row in text.head for cell in row.cells)


def _cells(data: bytes, separator: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    block = np.frombuffer(data, dtype=np.uint8)
    if (bounds := scanning.find_cells(block, separator, width)) is None:
        raise Irregular
    return block, bounds


def _weights(block: np.ndarray, bounds: np.ndarray, first: int, count: int, decimal_commas: bool) -> np.ndarray:
    """Return the numbers in `count` columns from `first` on, row by row."""
    whole = np.empty((len(bounds), count), dtype=np.int64)
    if scanning.whole_numbers(block, bounds, first, whole):
        return whole.ravel()
    buffer = np.empty(len(block) + whole.size, dtype=np.uint8)
    lines = buffer[: scanning.cell_lines(block, bounds, first, count, buffer)].tobytes()
    if decimal_commas:
        if b"." in lines:  # beside decimal commas, a point could set off thousands
            raise Irregular
        lines = lines.replace(b",", b".")
    if len(values := _reals(lines)) != whole.size:
        raise Irregular
    return values


def _reals(lines: bytes) -> np.ndarray:
    """Return the weights in text that has one on each line."""
    import pandas as pd

    try:
        frame = pd.read_csv(io.BytesIO(lines), header=None, na_filter=False, low_memory=False, quoting=csv.QUOTE_NONE)
    except (ValueError, OverflowError):
        raise Irregular from None
    if frame.shape[1] != 1 or not are_weights(values := frame[0].to_numpy()):
        raise Irregular
    return values


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    values = np.concatenate(parts)
    if values.dtype.kind != "i" and values.max() >= 2**53:  # a whole number may have been rounded
        raise Irregular
    return values


def _decoded(labels: np.ndarray, separator: str) -> list[str]:
    """Return rows of bytes as text, unless one is empty, holds odd white space or could start a comment."""
    if np.isin(labels[:, 0], [0, *map(ord, COMMENT_MARKS)]).any():
        raise Irregular
    lines = np.column_stack([labels, np.full(len(labels), ord("\n"), dtype=np.uint8)])
    joined = lines.tobytes().translate(None, b"\0").decode()
    names = joined.split("\n")[:-1]
    plain = joined.isascii() and not ((labels > 0) & (labels <= ord(SPACE))).any()
    if not plain and names != (joined.split() if separator == SPACE else list(map(str.strip, names))):
        raise Irregular
    return names
