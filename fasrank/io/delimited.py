"""The one reader of text tables, for cohorts and instances alike. It finds their form, and gives no cell a type."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from fasrank.io.errors import FileError, naming
from fasrank.io.header import SEARCHED_ROWS, column_names, find_header
from fasrank.io.rows import SPACE, CellRows, split_line, split_rows
from fasrank.io.source import TEXT_COPIES, decoded, load, require_bytes, unzipped
from fasrank.system.arrays import first_true
from fasrank.system.names import squeezed
from fasrank.system.numerals import are_numbers, is_number

if TYPE_CHECKING:
    import pandas as pd

COMMENT_MARKS = ("#", "%")

_SEPARATORS = "\t;,|"  # a tie goes to the earlier one, which is rarer inside a cell
_RECORD = r'(?:[^"\n]++|(?<![^\n\t;,|])"(?:[^"]++|"")*+"(?![^\n\t;,|])|")++'
_TRAILING_COMMENT = r'(?m)^([^"\n]*?\S)[ \t]+#[ \t].*$'
_QUOTED_OR_ODD_SPACE = r'("[^"\n]*")|[^\S\n\t ]'
_HEAD_CHARACTERS = 100_000  # enough to judge a wide table by, once there are _HEAD_ROWS rows
_HEAD_ROWS = 20
_JUDGED_CHARACTERS = 300  # of each line, when separators are compared


def read_delimited(source: str | os.PathLike[str] | bytes, wanted: Sequence[str] = ()) -> pd.DataFrame:
    """Read a table that has a header, whatever its separator and whatever stands above the header.

    Parameters
    ----------
    source : path-like or bytes
        UTF-8 text, gzipped or not.
    wanted : sequence of str
        Names that the header is hoped to hold.

    Returns
    -------
    DataFrame
        Text cells without padding, "" where empty, indexed by line. Below the header, only rows that show nothing
        are left out. ``attrs["decimal"]`` is "." where the layout leaves no doubt about the point in 1.234.

    Raises
    ------
    FileError
        If the file is too large or not UTF-8, or if a line does not fit the header.
    """
    data = source if isinstance(source, bytes) else load(source)
    with naming("The table" if isinstance(source, bytes) else source):
        text = Delimited(unzipped(data), wanted)
        head = text.head
        return text.table(head[find_header([row.cells for row in head], wanted).row].line if head else 1)


class HeadRow(NamedTuple):
    """The cells of one line, without padding and without empty cells at its end."""

    line: int
    cells: list[str]


class Delimited:
    """A text of separated cells.

    In `free_form`, as instances are written, white space may separate cells too, lines that start with ``#`` or
    ``%`` are comments, and each row is one line.
    """

    def __init__(self, data: bytes, wanted: Sequence[str] = (), free_form: bool = False) -> None:
        require_bytes(len(data), TEXT_COPIES)
        self.content, self.wanted, self.free_form = decoded(data), wanted, free_form
        self.notes: list[str] = []  # what a reader decided that the user should know of

    def lines(self, comments: bool = False, wrapping: bool = False) -> Iterator[tuple[int, str]]:
        """Yield the number and the text of each line that holds something. `wrapping` joins those of a quoted cell."""
        number, start = 1, 0
        for match in re.finditer(_RECORD if wrapping else ".+", self.content):
            number += self.content.count("\n", start, match.start())
            line, start = match[0], match.start()
            if line.strip() and (comments or not (self.free_form and line.lstrip().startswith(COMMENT_MARKS))):
                yield number, line

    @cached_property
    def separator(self) -> str:
        """The separator that best explains the first lines."""
        sample = [line for _, line in self._first_lines]
        present = [mark for mark in _SEPARATORS if any(mark in line for line in sample)]
        candidates = [*present, SPACE if self.free_form else "\t"]
        best = max(candidates, key=lambda mark: _fit(sample, mark, self.wanted)) if present else candidates[0]
        if self.free_form or not sample:
            return best
        # A table is split at spaces, as R's write.table does by default, only if its header says so.
        spaced, other = (_fit(sample, mark, self.wanted)[0] if self.wanted else 0 for mark in (SPACE, best))
        return SPACE if (spaced and not other) or re.fullmatch(r'"[^"]*"( "[^"]*")+', sample[0]) else best

    @cached_property
    def head(self) -> list[HeadRow]:
        """The first rows, from which the layout is judged."""
        rows = (HeadRow(number, split_line(self._plain(line), self.separator)) for number, line in self._first_lines)
        return [row for row in rows if row.cells]

    @cached_property
    def width(self) -> int:
        """The most common number of cells in the first rows, of those with more than one."""
        counts = Counter(len(row.cells) for row in self.head)
        return max(counts, key=lambda width: (width > 1, counts[width], width))

    def rows(self, start: int = 1, comment_marks: Sequence[str] = COMMENT_MARKS, wrapping: bool = False) -> CellRows:
        """Return every row that holds something, from line `start` on. `wrapping` lets a quoted cell run over lines."""
        below = "".join(self.content.split("\n", start - 1)[start - 1 :])
        marks = comment_marks if self.free_form else ()
        return split_rows(self._plain(below), start, self.separator, marks, wrapping or not self.free_form)

    def table(self, header: int) -> pd.DataFrame:
        """Return the rows under line `header`, which names the columns, as `read_delimited` does."""
        rows = self.rows(header)
        if not len(rows):
            return rows.frame([])
        body, names = rows[1:], self.header_cells(rows)
        needed, width = len(names), len(names) + int(rows.widths[0] - rows.filled[0])
        if (k := first_true((body.widths < needed) | (body.filled > width))) is not None:
            raise FileError(
                f"line {body.lines[k]} has {body.widths[k]} fields, but the header on line {header} has {width}. Check "
                f"whether the line is cut short, or has a {self.separator!r} inside a value without quotes.",
                int(body.lines[k]),
            )
        frame = body.frame(column_names(names, width))
        if self.separator == "," or (self.separator != ";" and "," not in self.content):
            frame.attrs["decimal"] = "."
        return frame

    def header_cells(self, rows: CellRows, of_arcs: bool = False) -> list[str]:
        """Return the first of `rows` as a header, with a blank first if R's ``write.table`` has left out its row names.

        Every row then has one field more than the header. So it has where a name was forgotten, as "weight" may be in
        a table `of_arcs`, or where a decimal comma splits a cell. The rows must therefore look like R's as well.
        """
        names, body, width = rows.row(0), rows[1:], rows.widths[0]
        if not len(body) or (body.widths != width + 1).any() or (body.filled <= width).all():
            return names
        firsts = body.column(0).to_pylist()
        quoted = {number for number, line in self._first_lines if line.startswith('"')}
        if of_arcs:
            no_tails = body.lines[0] in quoted or not are_numbers(body.column(1)).any()
            plausible = no_tails and all(map(str.isdigit, firsts))
        else:
            counted = firsts == [str(k) for k in range(1, len(body) + 1)] and squeezed(names[0]) != "id"
            plausible = counted or rows.lines[0] in quoted or self.separator in ("\t", SPACE)
        return ["", *names] if plausible and len(set(firsts)) == len(firsts) else names

    @cached_property
    def _first_lines(self) -> list[tuple[int, str]]:
        lines, size = [], 0
        filled = (pair for pair in self.lines(wrapping=True) if pair[1].strip(" \t,;"))
        for number, line in islice(filled, SEARCHED_ROWS):
            lines.append((number, line))
            size += len(line)
            if size > _HEAD_CHARACTERS and len(lines) >= _HEAD_ROWS:
                break
        return lines

    def _plain(self, text: str) -> str:
        """Where white space separates cells, make all of it plain, and remove comments from the ends of lines."""
        if self.separator != SPACE:
            return text
        text = text if text.isascii() else re.sub(_QUOTED_OR_ODD_SPACE, lambda match: match[1] or " ", text)
        marked = "#" in text and re.search(r"#(?<=[ \t]#)[ \t]", text)
        return re.sub(_TRAILING_COMMENT, r"\1", text) if marked else text


def _fit(lines: list[str], separator: str, wanted: Sequence[str]) -> tuple[int, int, float]:
    """Score a separator: by the wanted names that it finds, the rows as wide as theirs, and the look of all rows."""
    matches = regular = 0
    if wanted:
        rows = [split_line(line, separator) for line in lines]
        matches, top = find_header(rows, wanted)
        regular = sum(len(cells) <= len(rows[top]) for cells in rows[top:]) if matches else 0
    return matches, regular, sum(_likeness(line[:_JUDGED_CHARACTERS], separator) for line in lines)


def _likeness(line: str, separator: str) -> float:
    """Score a line by how much it looks like a row of names and numbers when split at `separator`."""
    cells = split_line(line, separator)
    if len(cells) < 2:
        return 0
    if separator == SPACE and any(("," in cell or ";" in cell) and not is_number(cell) for cell in cells):
        return 0.5
    weighted = len(cells) > 2 and is_number(cells[2]) and (separator != SPACE or len(cells) == 3)
    return 1 + weighted + all(map(is_number, cells[:8]))
