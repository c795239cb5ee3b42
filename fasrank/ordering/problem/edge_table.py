"""Turn a table with one row for each arc into numbered arcs, whether it came from a file or from the user."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow.compute as pc

from fasrank.ordering.problem.roles import column_roles
from fasrank.system.numerals import NotANumber, Texts, TwoWayNumber, parse_numbers, text_array

if TYPE_CHECKING:
    import pandas as pd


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
    labels, ends = _numbered(frame.iloc[:, roles.tail], frame.iloc[:, roles.head])
    weights = None if roles.weight is None else frame.iloc[:, roles.weight]
    if weights is not None and pd.api.types.infer_dtype(weights) == "string":
        weights = parse_weights(weights, frame.attrs.get("decimal"))
    elif weights is not None and weights.dtype == object:  # as NetworkX's attributes may be
        weights = [value.get("weight", 1) if isinstance(value, dict) else value for value in weights]
    return labels, (ends[0::2], ends[1::2], weights)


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


def _numbered(tail: pd.Series, head: pd.Series) -> tuple[list[Hashable], np.ndarray]:
    """Return the labels, and the numbers of the first arc's two ends, then those of the second, and so on."""
    import pandas as pd

    columns = [tail, head] if tail.dtype == head.dtype else [tail.astype(object), head.astype(object)]
    in_turns = np.arange(2 * len(tail)).reshape(2, -1).T.ravel()
    ends, labels = pd.factorize(pd.concat(columns, ignore_index=True).take(in_turns))
    labels = labels.tolist()
    absent = (ends < 0) | (ends == labels.index("")) if "" in labels else ends < 0
    if absent.any():
        raise BadArc(int(absent.argmax()) // 2, "the arc lacks an end. Name both ends, or remove the arc.")
    return labels, ends
