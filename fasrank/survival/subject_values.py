"""One value for each subject, such as a time, a weight or a risk, and errors that name the row at fault."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fasrank.survival.errors import Cause, Problem, TableError, locate, places

if TYPE_CHECKING:
    from fasrank.survival.cells import Cells, RawTable


def read_numbers(
    values: Any, role: str, table: "RawTable | None" = None, infinite: bool = False
) -> NDArray[np.float64]:
    """Return one float64 for each subject, finite unless `infinite` is set, or name the first row that has none.

    If the values are text and a column of `table`, its other columns may show their decimal mark.
    """
    array, cells = as_vector(values, role), None
    if array.dtype.kind not in "biuf":
        cells = as_cells(values, array, table)
        array = cells.spread(cells.numbers()[0], np.nan)
    numbers = np.ascontiguousarray(array, dtype=np.float64)
    usable = ~np.isnan(numbers) if infinite else np.isfinite(numbers)
    if usable.all():
        return numbers
    first = int(np.argmin(usable))
    advice = f"Give that subject a numeric {role}, or remove the subject."
    if np.isinf(numbers[first]):
        raise column_error(Cause.INFINITE, values, role, f"is '{numbers[first]}', not a finite number,", advice, first)
    if cells is None or cells.codes[first] < 0:
        raise column_error(Cause.MISSING, values, role, "is missing", advice, first)
    fault = f"is {cells.labels[cells.codes[first]]!r}, not a finite number,"
    raise column_error(Cause.NOT_A_NUMBER, values, role, fault, advice, first)


def as_vector(values: Any, role: str) -> np.ndarray:
    """Return one value for each subject, also from a table of one column."""
    array = np.asarray(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"Expected one {role} for each subject, got an array of shape {array.shape}.")
    return array


def as_cells(values: Any, array: np.ndarray, table: "RawTable | None") -> "Cells":
    """Return the distinct cells of `values`, of which `array` is the vector."""
    import pandas as pd  # arrays of numbers are scored without loading it

    from fasrank.survival.cells import Cells

    return Cells(values if isinstance(values, pd.Series) else pd.Series(array), table)


def column_error(
    cause: Cause, values: Any, role: str, fault: str, advice: str, rows: int | np.ndarray | None = None
) -> TableError:
    """Return the error for a fault in the values, with their column and the rows if these are known.

    `rows` is a position or a mask. The `fault` describes the first row.
    """
    name = getattr(values, "name", None)
    finding, row = f"The {role} {fault}" if name is None else f"The {role} column {name!r} {fault}", None
    if rows is not None:
        row, place = locate(values, rows if isinstance(rows, int) else int(rows.argmax()))
        finding += f" in {place}"
    if isinstance(rows, np.ndarray) and rows.sum() > 1:
        finding += f". The rows at fault are {places(values, rows)}"
    return TableError(Problem(cause, name, f"{finding}.", advice, row))
