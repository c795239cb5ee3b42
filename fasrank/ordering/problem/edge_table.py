"""Turn a table with one row for each arc into numbered arcs, whether it came from a file or from the user."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.ordering.problem.roles import column_roles
from fasrank.system.cores import cores
from fasrank.system.numerals import NotANumber, Texts, TwoWayNumber, parse_numbers, text_array
from fasrank.system.threads import map_in_threads

if TYPE_CHECKING:
    import pandas as pd

_MANY_ARCS = 500_000  # from here on, a table of all labels may outgrow the processor's cache


class BadArc(ValueError):
    """The arc at `position` cannot be read. The `problem` is worded to follow a place, such as "line 3: "."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem

    def __str__(self) -> str:
        return f"Arc {self.position}: {self.problem}"


def table_arcs(frame: pd.DataFrame, unweighted: bool = False) -> tuple[list[Hashable], tuple[Any, Any, Any]]:
    """Return the items' labels as they first appear, and the tails, heads and weights (or None) of the arcs."""
    import pandas as pd

    roles = column_roles(frame, unweighted)
    labels, tail, head = _numbered(frame.iloc[:, roles.tail], frame.iloc[:, roles.head])
    weights = None if roles.weight is None else frame.iloc[:, roles.weight]
    if weights is not None and pd.api.types.infer_dtype(weights) == "string":
        weights = parse_weights(weights, frame.attrs.get("decimal"))
    elif weights is not None and weights.dtype == object:  # as NetworkX's attributes may be
        weights = [value.get("weight", 1) if isinstance(value, dict) else value for value in weights]
    return labels, (tail, head, weights)


def parse_weights(texts: Texts, decimal: str | None = None) -> np.ndarray:
    """Return the weights that the texts spell, or raise BadArc. A point is decimal unless there are commas too."""
    cells = text_array(texts)
    try:
        weights = parse_numbers(cells, decimal if pc.any(pc.match_substring(cells, ",")).as_py() else ".", False)
    except TwoWayNumber as error:
        advice = "Write the weights with decimal points and no thousands separators."
        raise BadArc(error.position, f"{error} {advice}") from None
    except NotANumber as error:
        position = error.position
    else:
        faulty = (weights < 0) | np.isinf(weights)
        if not faulty.any():
            return weights
        position = int(faulty.argmax())
    fault = f"is {text[:40]!r}" if (text := cells[position].as_py()) else "is missing"
    raise BadArc(position, f"the weight {fault}. Write a finite number that is at least 0.")


def _numbered(tail: pd.Series, head: pd.Series) -> tuple[list[Hashable], np.ndarray, np.ndarray]:
    """Return the labels in the order in which the arcs name them, and the numbers of the tails and of the heads."""
    import pandas as pd

    absent = [(end.isna() | (end == "")).to_numpy(dtype=bool) for end in (tail, head)]
    if (lacking := absent[0] | absent[1]).any():
        raise BadArc(int(lacking.argmax()), "the arc lacks an end. Name both ends, or remove the arc.")
    columns = [tail, head] if tail.dtype == head.dtype else [tail.astype(object), head.astype(object)]
    if len(tail) >= _MANY_ARCS and tail.dtype == head.dtype == "string":
        codes, labels = _factorize_texts([text_array(tail), text_array(head)])
    else:
        codes, labels = pd.concat(columns, ignore_index=True).factorize()
    codes = codes.reshape(2, -1)
    first_seen = np.full(len(labels), codes.size)
    for side in (0, 1):
        np.minimum.at(first_seen, codes[side], np.arange(side, codes.size, 2))
    order = first_seen.argsort()
    numbers = order.argsort().astype(np.int32)
    return labels.take(order).tolist(), numbers[codes[0]], numbers[codes[1]]


def _factorize_texts(columns: list[pa.Array]) -> tuple[np.ndarray, pa.Array]:
    """Do as ``factorize``, but apart for each last byte: smaller tables are twice as quick, and can share the cores."""
    last = np.concatenate([_last_bytes(column) for column in columns])
    groups = np.split(last.argsort(kind="stable"), np.bincount(last).cumsum()[:-1])

    def encode(group: np.ndarray) -> pa.Array:
        tails, heads = np.split(group, [group.searchsorted(len(columns[0]))])
        return pa.concat_arrays([columns[0].take(tails), columns[1].take(heads - len(columns[0]))]).dictionary_encode()

    codes = np.empty(len(last), np.int32)
    labels: list[pa.Array] = []
    for group, part in zip(groups, map_in_threads(encode, groups, cores(None)), strict=True):
        codes[group] = part.indices.to_numpy() + sum(len(earlier) for earlier in labels)
        labels.append(part.dictionary)
    return codes, pa.concat_arrays(labels)


def _last_bytes(texts: pa.Array) -> np.ndarray:
    _, offsets, characters = texts.buffers()
    ends = np.frombuffer(offsets, np.int64)[texts.offset + 1 :][: len(texts)]
    return np.frombuffer(characters, np.uint8)[ends - 1]
