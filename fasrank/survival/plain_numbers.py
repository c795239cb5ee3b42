"""Read all the columns of a wide text table that hold nothing but plain numbers, in one step."""

from collections.abc import Hashable, Iterable
from itertools import islice
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.survival.cells import MISSING, RawTable
from fasrank.system.numerals import flags, text_array

_PLAIN = r"^-?[0-9]{1,15}(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$"  # if it is whole, a float holds it exactly
_MAX_ROWS = 5000  # in a longer table, it is quicker to read each distinct cell of a column once
_BLOCK = 200_000  # cells that are read together, which bounds the memory

Plain: TypeAlias = tuple[np.ndarray, str | None]


def plain_numbers(table: RawTable, names: Iterable[Hashable]) -> dict[Hashable, Plain]:
    """Return the values and the decimal mark of those columns that need no decision, just as `Cells` would."""
    frame = table.frame
    if not 0 < len(frame) <= _MAX_ROWS or (table.decimal or frame.attrs.get("decimal")) != ".":
        return {}
    repeated = set(frame.columns[frame.columns.duplicated()])
    arrays = ((name, frame[name].array) for name in names if name not in repeated)
    texts = ((name, text_array(pa.array(array))) for name, array in arrays if isinstance(array.dtype, pd.StringDtype))
    found: dict[Hashable, Plain] = {}
    while block := dict(islice(texts, _BLOCK // len(frame))):
        found |= _read(block)
    return found


def _read(texts: dict[Hashable, pa.Array]) -> dict[Hashable, Plain]:
    cells = pa.concat_arrays(list(texts.values()))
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
