"""Split lines of text into rows of cells, which keep their line numbers."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fasrank.io.errors import at_line
from fasrank.system.memory import require_memory
from fasrank.system.numerals import flags

if TYPE_CHECKING:
    import pandas as pd

SPACE = " "  # as a separator: any run of white space

_CELLS = pa.large_list(pa.large_string())
_BATCH = 10_000  # quoted records that are held as Python's objects at one time


@dataclass(frozen=True)
class Rows:
    """Rows of unpadded text cells, not all as long. Row k holds ``cells[starts[k]:][:widths[k]]``."""

    cells: pa.Array
    lines: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    filled: np.ndarray  # each row's width without the empty cells at its end

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: Any) -> Rows:
        return replace(self, **{name: getattr(self, name)[which] for name in ("lines", "starts", "widths", "filled")})

    def row(self, k: int) -> list[str]:
        """Return one row's cells, without the empty ones at its end."""
        return self.cells.slice(self.starts[k], self.filled[k]).to_pylist()

    def at(self, row: Any, column: Any) -> pa.Array:
        """Return the cells at these positions, which broadcast as NumPy's do, and "" past a row's end."""
        places, absent = np.ravel(self.starts[row] + column), np.ravel(column >= self.widths[row])
        if absent.any():
            return self.cells.take(pa.array(places, mask=absent)).fill_null("")
        return self.cells.take(places)

    def column(self, k: int) -> pa.Array:
        """Return each row's cell k."""
        return self.at(slice(None), k)

    def flat(self) -> tuple[pa.Array, np.ndarray]:
        """Return the cells of all rows in one array, and the line of each."""
        shifts = self.starts - (self.filled.cumsum() - self.filled)
        places = np.arange(self.filled.sum()) + shifts.repeat(self.filled)
        return self.cells.take(places), self.lines.repeat(self.filled)

    def frame(self, names: Sequence[Any]) -> pd.DataFrame:
        """Return as many columns as there are `names`, indexed by line."""
        import pandas as pd

        require_memory(24 * len(names) * len(self), f"A table of {len(self):,} rows and {len(names):,} columns")
        columns = {k: pd.arrays.ArrowStringArray(self.column(k)) for k in range(len(names))}
        frame = pd.DataFrame(columns, pd.Index(self.lines, name="line"), copy=False)
        frame.columns = pd.Index(names, dtype=object)
        return frame


def split_rows(lines: pa.Array, numbers: np.ndarray, separator: str, quoted: range, wrapping: bool) -> Rows:
    """Return the rows that hold something.

    Quotes occur only in the `quoted` range of the lines. With `wrapping`, a quoted cell may run over several lines.
    """
    records, firsts = _split_quoted(lines[quoted.start : quoted.stop], numbers[quoted.start :], separator, wrapping)
    parts = [_split(lines[: quoted.start], separator), *records, _split(lines[quoted.stop :], separator)]
    lists = pa.concat_arrays(parts) if quoted else parts[-1]
    numbers = np.concatenate([numbers[: quoted.start], np.array(firsts, dtype=np.int64), numbers[quoted.stop :]])
    cells = lists.values if separator == SPACE and not quoted else pc.utf8_trim_whitespace(lists.values)
    offsets = np.from_dlpack(lists.offsets).astype(np.int64)
    starts, widths = offsets[:-1], np.diff(offsets)
    filled, empty = widths.copy(), np.flatnonzero(np.from_dlpack(pc.binary_length(cells)) == 0)
    owner = np.searchsorted(offsets, empty, "right") - 1
    # An empty cell trails if there are as many empty cells from it to the end of its row as there are cells.
    trailing = np.searchsorted(empty, offsets[owner + 1]) - np.arange(len(empty)) == offsets[owner + 1] - empty
    np.subtract.at(filled, owner[trailing], 1)
    rows = Rows(cells, numbers, starts, widths, filled)
    return rows if filled.all() else rows[filled > 0]


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of one line as `Rows.row` would, but bear with a quote that is not closed."""
    try:
        cells = next(_records([line], separator))
    except csv.Error:
        cells = line.split(None if separator == SPACE else separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def first_true(mask: np.ndarray | pa.Array) -> int | None:
    """Return the position of the first true value, if there is one."""
    mask = mask if isinstance(mask, np.ndarray) else flags(mask)
    return int(mask.argmax()) if mask.any() else None


def _split(lines: pa.Array, separator: str) -> pa.Array:
    if separator == SPACE:
        return pc.utf8_split_whitespace(pc.utf8_trim_whitespace(lines)).cast(_CELLS)
    return pc.split_pattern(lines, separator).cast(_CELLS)


def _records(lines: Iterable[str], separator: str) -> Any:
    tidied = (" ".join(line.split("\t")).strip() if separator == SPACE else line.rstrip(" ") for line in lines)
    return csv.reader((line + "\n" for line in tidied), delimiter=separator, skipinitialspace=True, strict=True)


def _split_quoted(lines: pa.Array, numbers: np.ndarray, separator: str, wrapping: bool) -> tuple[list, list[int]]:
    """Return the records in batches, and the line on which each starts."""
    texts = (line for at in range(0, len(lines), _BATCH) for line in lines[at : at + _BATCH].to_pylist())
    reader, firsts = _records(texts, separator), []

    def records() -> Iterator[list[str]]:
        first = 0
        try:
            for record in reader:
                if reader.line_num > first + 1 and not wrapping:
                    raise csv.Error("a cell runs on to the next line")
                firsts.append(numbers[first])
                first = reader.line_num
                yield record
        except csv.Error as error:
            raise at_line(numbers[first], f"the quotes cannot be read ({error}). Close each one.") from None

    stream = records()
    return [pa.array(batch, _CELLS) for batch in iter(lambda: list(islice(stream, _BATCH)), [])], firsts
