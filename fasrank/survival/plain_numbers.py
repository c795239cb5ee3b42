"""Read all the columns of a wide text table that hold nothing but plain numbers, in one step."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.survival.cells import MISSING, RawTable
from fasrank.system.numerals import flags, text_array

_PLAIN = r"^-?[0-9]{1,15}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$"  # if it is whole, a float holds it exactly
_MAX_ROWS = 5000  # in a longer table, it is quicker to read each distinct cell of a column once


def plain_numbers(table: RawTable, names: Iterable[Hashable]) -> dict[Hashable, tuple[np.ndarray, str | None]]:
    """Return the values and the decimal mark of those columns that need no decision, just as `Cells` would."""
    frame = table.frame
    if not 0 < len(frame) <= _MAX_ROWS or (table.decimal or frame.attrs.get("decimal")) != ".":
        return {}
    wanted = set(names) - set(frame.columns[frame.columns.duplicated()])
    texts = {name: column.array for name, column in frame.items() if name in wanted}
    texts = {name: array for name, array in texts.items() if isinstance(array.dtype, pd.StringDtype)}
    if not texts:
        return {}
    cells = pa.concat_arrays([text_array(pa.array(array)) for array in texts.values()])
    numeric = pc.match_substring_regex(cells, _PLAIN)
    numbers = np.array(pc.if_else(numeric, cells, None).cast(pa.float64())).reshape(len(texts), -1)
    filled, empty, pointed = (
        flags(mask).reshape(numbers.shape)
        for mask in (numeric, pc.is_in(cells, MISSING), pc.match_substring(cells, "."))
    )
    plain, marked = (filled | empty).all(axis=1) & filled.any(axis=1), (filled & pointed).any(axis=1)
    whole = ((numbers == np.rint(numbers)) & (np.abs(numbers) < 2**63)).all(axis=1)
    return {
        name: (numbers[index].astype(np.int64) if whole[index] else numbers[index], "." if marked[index] else None)
        for index, name in enumerate(texts)
        if plain[index]
    }
