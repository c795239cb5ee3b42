"""Read weights that were saved as text, exactly or not at all."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.ordering.problem.adapters import EXACT_FLOATS, ROUNDED
from fasrank.system.numerals import NotANumber, Texts, TwoWayNumber, parse_numbers, text_array

BLANKS = ["", "-", "--", "–", "—", "."]  # as people write an empty cell
NULLS = ["na", "n/a", "#n/a", "nan", "null"]  # and as programs do


class BadArc(ValueError):
    """The arc at `position` cannot be read. The `problem` is worded to follow a place, such as "line 3: "."""

    def __init__(self, position: int, problem: str) -> None:
        super().__init__(position, problem)
        self.position, self.problem = position, problem

    def __str__(self) -> str:
        return f"Arc {self.position}: {self.problem}"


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
            _require_exact(cells, weights)
            return weights
        position = int(faulty.argmax())
    fault = f"is {text[:40]!r}" if (text := cells[position].as_py()) else "is missing"
    raise BadArc(position, f"the weight {fault}. Write a finite number that is at least 0.")


def _require_exact(cells: pa.Array, weights: np.ndarray) -> None:
    """Refuse a whole number that lost digits because fractions beside it made all the weights floats."""
    if weights.dtype.kind == "f" and weights.max(initial=0) >= EXACT_FLOATS and (weights % 1).any():
        for position in np.flatnonzero(weights >= EXACT_FLOATS).tolist():
            if (text := cells[position].as_py()).isdigit() and int(text) != int(weights[position]):
                raise BadArc(position, f"the weight {text} {ROUNDED}")
