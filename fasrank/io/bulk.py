"""Large, regular text files through pandas.

Each function returns None for anything irregular. The caller then goes line by line, which reads what can be read
and names the line of what cannot.
"""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.interning import Interner
from fasrank.io.text import COMMENT_MARKS, SPACE, Text
from fasrank.io.weights import are_weights

_CHUNK_ROWS = 1 << 17
_MAX_LABEL_BYTES = 512
_TO_LINES = bytes.maketrans(b" \t\r", b"\n\n\n")


@contextmanager
def _giving_up() -> Iterator[None]:
    """Leave the block if pandas refuses the text or has doubts about it."""
    with suppress(ValueError, OverflowError, pd.errors.ParserWarning), warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)
        yield


def _read(text: Text, start: int, **options: Any) -> Any:
    """Call pandas on the text from line `start` on."""
    stream = io.BytesIO(text.data)
    stream.seek(offset := text.offset(start))
    separator, sample = text.separator, text.data[offset : offset + 100_000]
    if b"\r" in text.data and b"\r" + separator.encode() in text.data:
        raise ValueError("pandas loses an empty first cell after a lone carriage return.")
    if separator == SPACE and any(gap in b"\n" + sample for gap in (b"\t", b"  ", b"\n ", b" \n", b" \r")):
        separator = r"\s+"
    if separator == ";" and b"," in sample:
        options["decimal"] = ","
    options["skipinitialspace"] = separator != SPACE and separator.encode() + b" " in sample
    return pd.read_csv(stream, sep=separator, header=None, index_col=False, low_memory=False, **options)


def numbers(data: bytes) -> np.ndarray | None:
    """Return all the numbers in text that holds nothing else but white space."""
    with _giving_up():
        stream = io.BytesIO(data.translate(_TO_LINES))
        frame = pd.read_csv(stream, header=None, index_col=False, na_filter=False, dtype=np.float64)
        return frame[0].to_numpy() if frame.shape[1] == 1 else None
    return None


def matrix(text: Text, start: int, labelled: bool) -> tuple[np.ndarray, list[str] | None] | None:
    """Return the square matrix that begins at line `start`, with a zero diagonal, and its rows' labels."""
    with _giving_up():
        frame = _read(text, start, keep_default_na=False, na_values=[""], dtype={0: str} if labelled else None)
        labels = [label.strip() for label in frame.pop(0).fillna("")] if labelled else None
        values = np.require(frame.to_numpy(), requirements="W")
        if len(values) != values.shape[1] or any(label.startswith(COMMENT_MARKS) for label in labels or ()):
            return None
        np.fill_diagonal(values, 0)
        return (values, labels) if are_weights(values) else None
    return None


def arcs(
    text: Text, start: int, width: int, columns: tuple[int, int, int | None]
) -> tuple[list[str], np.ndarray, np.ndarray | None] | None:
    """Return the labels, the ends of each arc (m x 2 indices) and the weights of an edge list.

    Labels are read as bytes of one fixed length, so that they stay as typed and none becomes a Python object until
    its repeats are gone.
    """
    tail, head, weight = columns
    longest = max(
        len(cell.encode()) for row in text.head if row.line >= start for cell in row.cells[: max(tail, head) + 1]
    )
    size = longest // 8 * 8 + 8
    with _giving_up():
        while size <= _MAX_LABEL_BYTES:
            interner, ends, weights = Interner(size), [], []
            dtype = {k: f"S{size}" for k in range(width) if k != weight}
            for chunk in _read(text, start, names=range(width), dtype=dtype, na_filter=False, chunksize=_CHUNK_ROWS):
                pairs = np.empty((len(chunk), 2), dtype=f"S{size}")
                pairs[:, 0], pairs[:, 1] = chunk[tail].to_numpy(), chunk[head].to_numpy()
                ends.append(interner.number(pairs.ravel()))
                if interner.overflowed:
                    break
                if weight is not None:
                    weights.append(chunk[weight].to_numpy())
                    if not are_weights(weights[-1]):
                        return None
            else:
                labels = _clean_labels(interner.labels(), text.separator)
                joined = np.concatenate(weights) if weights else None
                return None if labels is None else (labels, np.concatenate(ends).reshape(-1, 2), joined)
            size *= 2
    return None


def _clean_labels(labels: np.ndarray, separator: str) -> list[str] | None:
    """Decode the labels, unless one is empty, padded or quoted in part, or came from a comment."""
    characters = np.zeros((len(labels), labels.itemsize + 1), dtype=np.uint8)
    characters[:, :-1] = labels.view(np.uint8).reshape(len(labels), -1)
    characters[:, -1] = ord("\n")
    joined = characters[characters != 0].tobytes().decode()
    names = joined.split() if separator == SPACE else joined.split("\n")[:-1]
    unsplit = len(names) == len(labels) and (separator != SPACE or len("".join(names)) + len(names) == len(joined))
    padded = separator != SPACE and names != list(map(str.strip, names))
    marked = np.isin(characters[:, 0], list(b"\0#%")).any() or '"' in joined
    return names if unsplit and not padded and not marked else None
