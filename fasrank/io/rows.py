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
from fasrank.system.arrays import joined_ranges
from fasrank.system.cores import cores
from fasrank.system.memory import require_memory
from fasrank.system.numerals import flags
from fasrank.system.threads import map_in_threads

if TYPE_CHECKING:
    import pandas as pd

SPACE = " "  # as a separator: any run of white space

_CELLS = pa.large_list(pa.large_string())
_BLOCK = 1 << 21  # characters that a thread splits at one time, few enough for their memory to be used again
_LINE_BYTES = 150  # of memory for a line of two cells, which is far more than a short line takes in the file
_BATCH = 500  # quoted records that are held as Python's objects at one time


@dataclass(frozen=True)
class CellRows:
    """Rows of unpadded text cells, not all as long. Row k holds ``cells[starts[k]:][:widths[k]]``."""

    cells: pa.Array
    lines: np.ndarray
    starts: np.ndarray
    widths: np.ndarray
    filled: np.ndarray  # each row's width without the empty cells at its end

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, which: Any) -> CellRows:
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
        return self.cells.take(joined_ranges(self.starts, self.filled)), self.lines.repeat(self.filled)

    def frame(self, names: Sequence[Any]) -> pd.DataFrame:
        """Return as many columns as there are `names`, indexed by line."""
        import pandas as pd

        require_memory(24 * len(names) * len(self), f"A table of {len(self):,} rows and {len(names):,} columns")
        columns = {k: pd.arrays.ArrowStringArray(self.column(k)) for k in range(len(names))}
        frame = pd.DataFrame(columns, pd.Index(self.lines, name="line"), copy=False)
        frame.columns = pd.Index(names, dtype=object)
        return frame


def split_rows(text: str, first: int, separator: str, comment_marks: Sequence[str], wrapping: bool) -> CellRows:
    """Return the rows that hold something, of a text that starts on line `first`.

    With `wrapping`, a quoted cell may run over several lines.
    """
    blocks = _blocks(text, first) if not (wrapping and '"' in text) else [(slice(None), first)]
    n_lines = blocks[-1][1] - first + text.count("\n", blocks[-1][0].start)
    require_memory(_LINE_BYTES * n_lines, f"A table of {n_lines:,} lines")

    def split(block: tuple[slice, int]) -> tuple[pa.Array, np.ndarray]:
        return _split_block(text[block[0]], block[1], separator, comment_marks, wrapping)

    parts, numbers = zip(*map_in_threads(split, blocks, cores(None)), strict=True)
    lists = pa.concat_arrays(parts)
    offsets = lists.offsets.to_numpy()
    widths = np.diff(offsets)
    filled, empty = widths.copy(), np.flatnonzero(flags(pc.equal(lists.values, "")))
    ends = np.searchsorted(offsets, empty, "right")
    # An empty cell trails if there are as many empty cells from it to the end of its row as there are cells.
    trailing = np.searchsorted(empty, offsets[ends]) - np.arange(len(empty)) == offsets[ends] - empty
    np.subtract.at(filled, ends[trailing] - 1, 1)
    rows = CellRows(lists.values, np.concatenate(numbers), offsets[:-1], widths, filled)
    return rows if filled.all() else rows[filled > 0]


def split_line(line: str, separator: str) -> list[str]:
    """Return the cells of one line as `CellRows.row` would, but bear with a quote that is not closed."""
    try:
        cells = next(_records([line], separator))
    except csv.Error:
        cells = line.split(None if separator == SPACE else separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _blocks(text: str, line: int) -> list[tuple[slice, int]]:
    """Cut a text between lines, and return each part's place and its first line."""
    blocks, start = [], 0
    while (end := text.find("\n", start + _BLOCK)) >= 0:
        blocks.append((slice(start, end), line))
        start, line = end + 1, line + text.count("\n", start, end) + 1
    return [*blocks, (slice(start, len(text) - text.endswith("\n")), line)]


def _split_block(
    text: str, first: int, separator: str, comment_marks: Sequence[str], wrapping: bool
) -> tuple[pa.Array, np.ndarray]:
    """Return a list of cells for each record, and the line on which each starts."""
    lines = pc.split_pattern(pa.array([text], pa.large_string()), "\n").values
    numbers = np.arange(first, first + len(lines))
    if marks := [mark for mark in comment_marks if mark in text]:
        unpadded = pc.utf8_ltrim_whitespace(lines)
        kept = ~np.any([flags(pc.starts_with(unpadded, mark)) for mark in marks], axis=0)
        lines, numbers = lines.filter(kept), numbers[kept]
    if '"' in text:
        lists, numbers = _split_quoted(lines, numbers, separator, wrapping)
    elif separator == SPACE:
        return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines)).cast(_CELLS), numbers
    else:
        lists = pc.split_pattern(lines, separator).cast(_CELLS)
    padded = not text.isascii() or any(gap in text for gap in ' \t"' if gap != separator)
    if padded:
        lists = pa.LargeListArray.from_arrays(lists.offsets, pc.utf8_trim_whitespace(lists.values))
    return lists, numbers


def _split_quoted(lines: pa.Array, numbers: np.ndarray, separator: str, wrapping: bool) -> tuple[pa.Array, np.ndarray]:
    reader, firsts = _records(lines.to_pylist(), separator), [0]

    def records() -> Iterator[list[str]]:
        for record in reader:
            if reader.line_num > firsts[-1] + 1 and not wrapping:
                raise csv.Error("a cell runs on to the next line")
            firsts.append(reader.line_num)
            yield record

    stream = records()
    try:
        batches = [pa.array(batch, _CELLS) for batch in iter(lambda: list(islice(stream, _BATCH)), [])]
    except csv.Error as error:
        raise at_line(numbers[firsts[-1]], f"the quotes cannot be read ({error}). Close each one.") from None
    return pa.chunked_array(batches, _CELLS).combine_chunks(), numbers[firsts[:-1]]


def _records(lines: Iterable[str], separator: str) -> Any:
    tidied = (" ".join(line.split("\t")).strip() if separator == SPACE else line.rstrip(" ") for line in lines)
    return csv.reader((line + "\n" for line in tidied), delimiter=separator, skipinitialspace=True, strict=True)
