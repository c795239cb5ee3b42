"""Large, regular text files, a block at a time on all cores.

Anything irregular raises `Irregular`. The caller then goes line by line, which reads what can be read and names the
line of what cannot.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np

from fasrank.io import scanning
from fasrank.io.interning import Interner
from fasrank.io.numerals import read_numbers
from fasrank.io.text import COMMENT_MARKS, SPACE, Text, is_number
from fasrank.io.weights import are_weights, suits_diagonal
from fasrank.system.cores import cores

T = TypeVar("T")

_BLOCK_BYTES = 1 << 20
_MAX_LINE_BYTES = 1 << 28
_MAX_THREADS = 4
_MAX_LABEL_BYTES = 512
_TO_LINES = bytes.maketrans(b" \t\r", b"\n\n\n")


class Irregular(Exception):
    """The text is not plain enough to be read in bulk."""


class _Gathered:
    """An array that grows at its end. One large allocation is much cheaper than many small ones and a join."""

    def __init__(self, text: Text, dtype: type) -> None:
        self._blocks = len(text.data) // _BLOCK_BYTES + 1
        self._store: np.ndarray = np.empty(0, dtype)
        self.values = self._store

    def add(self, part: np.ndarray) -> None:
        size, dtype = len(self.values), np.result_type(self._store, part)
        if size + len(part) > len(self._store) or dtype != self._store.dtype:
            self._store = np.empty(size + len(part) * max(self._blocks, 1) * 9 // 8 + size // 8, dtype)
            self._store[:size] = self.values
        self._blocks -= 1
        self.values = self._store[: size + len(part)]
        self.values[size:] = part


def numbers(text: Text, start: int) -> np.ndarray:
    """Return all the weights from line `start` on, where there is nothing else but white space."""

    def read(data: bytes) -> np.ndarray:
        if any(mark in data for mark in b'#%"'):
            raise Irregular
        return _weights(*_cells(data.translate(_TO_LINES), ",", 1), 0, 1, ".")

    return _joined(text, _in_threads(read, _blocks(text, start)))


def matrix(text: Text, start: int, n: int, labelled: bool) -> tuple[np.ndarray, list[str] | None]:
    """Return the matrix that begins at line `start`, and its rows' labels."""
    labels: list[str] = []
    point = _decimal_mark(text)

    def cells() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        diagonal = int(labelled)
        for data in _blocks(text, start):
            block, bounds = _cells(data, text.separator, n + labelled)
            for row in bounds:
                if diagonal == len(row) or not suits_diagonal(data[slice(*row[diagonal])].decode()):
                    raise Irregular
                row[diagonal] = len(block) - len(scanning.PADDING) + np.arange(2)  # the padding's zero
                diagonal += 1
                if labelled:
                    labels.append(data[slice(*row[0])].decode().strip())
            yield block, bounds

    values = _joined(text, _in_threads(lambda found: _weights(found[0], found[1], int(labelled), n, point), cells()))
    if len(values) < n * n or not all(labels) or len(set(labels)) < len(labels):
        raise Irregular
    return values.reshape(n, n), labels or None


def arcs(
    text: Text, start: int, width: int, columns: tuple[int, int, int | None]
) -> tuple[list[str], np.ndarray, np.ndarray | None]:
    """Return the labels, the ends of each arc (m x 2 indices) and the weights of an edge list.

    Labels stay bytes until their repeats are gone, since making a Python string of each takes far longer than reading.
    """
    (tail, head, weight), point = columns, _decimal_mark(text)

    def read(data: bytes) -> tuple[np.ndarray, np.ndarray]:
        block, bounds = _cells(data, text.separator, width)
        longest = max(scanning.longest_cell(bounds, tail), scanning.longest_cell(bounds, head), 1)
        if longest > _MAX_LABEL_BYTES:
            raise Irregular
        keys = scanning.cell_bytes(block, bounds, (tail, head), -(-longest // 8))
        return keys, np.empty(0, np.int64) if weight is None else _weights(block, bounds, weight, 1, point)

    def number_ends() -> Iterator[np.ndarray]:
        for keys, values in _in_threads(read, _blocks(text, start)):
            ends.add(interner.number(keys))
            yield values

    interner, ends = Interner(), _Gathered(text, np.int32)
    weights = _joined(text, number_ends())
    return _decoded(interner.labels(), text.separator), ends.values.reshape(-1, 2), None if weight is None else weights


def _blocks(text: Text, start: int) -> Iterator[bytes]:
    """Yield the text from line `start` on, in at least one block of whole lines."""
    data, begin = text.data, text.offset(start)
    while True:
        end = data.find(b"\n", begin + _BLOCK_BYTES) + 1 or len(data)
        if end - begin > _MAX_LINE_BYTES:
            raise Irregular
        yield b"".join([memoryview(data)[begin:end], b"\n", scanning.PADDING])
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


def _decimal_mark(text: Text) -> str:
    commas = text.separator == ";" and any("," in cell and is_number(cell) for row in text.head for cell in row.cells)
    return "," if commas else "."


def _cells(data: bytes, separator: str, width: int) -> tuple[np.ndarray, np.ndarray]:
    block = np.frombuffer(data, dtype=np.uint8)
    if (bounds := scanning.find_cells(block, separator, width)) is None:
        raise Irregular
    return block, bounds


def _weights(block: np.ndarray, bounds: np.ndarray, first: int, count: int, point: str) -> np.ndarray:
    try:
        values = read_numbers(block, bounds, first, count, point)
    except ValueError:
        raise Irregular from None
    if values.dtype.kind == "f" and not are_weights(values):
        raise Irregular
    return values


def _joined(text: Text, parts: Iterable[np.ndarray]) -> np.ndarray:
    weights = _Gathered(text, np.int64)
    for part in parts:
        weights.add(part)
    if weights.values.dtype.kind == "f" and weights.values.max() >= 2**53:  # a whole number may have been rounded
        raise Irregular
    return weights.values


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
