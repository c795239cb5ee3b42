"""Lines and cells of a text file, with their line numbers."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

BULK_BYTES = 1 << 20  # above this size, reading in bulk repays its start-up
COMMENT_MARKS = ("#", "%")
SPACE = " "  # as a separator: any run of white space

_SEPARATORS = ("\t", ";", ",", "|", SPACE)
_HEAD_LINES = 60
_HEAD_CHARACTERS = 100_000
_LINE_END = re.compile(rb"\r\n?|\n")
_TRAILING_COMMENT = re.compile(r"\s#\s.*")
_NEEDS_QUOTES = re.compile(r'^[#%]|[\s",;|{]')
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]+)*\.?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class Row(NamedTuple):
    """The cells of one line, without padding and without empty cells at its end."""

    line: int
    cells: list[str]


def is_number(cell: str) -> bool:
    """Say whether a cell looks like a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def is_count(cell: str) -> bool:
    """Say whether a cell is a whole number with no sign."""
    return cell.isascii() and cell.isdigit() and len(cell) < 100


def is_formula(cell: str) -> bool:
    """Say whether a spreadsheet could run a cell of a CSV file."""
    return _FORMULA.match(cell) is not None


def shown(text: str) -> str:
    """Quote some of the user's text in a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def one_line(label: str) -> str:
    """Return a label, if it reads back the same from a line of text."""
    if not label or label != label.strip() or any(mark in label for mark in "\0\t\r\n"):
        raise ValueError(
            f"The label {shown(label)} is empty, padded or holds a tab or line break. Write GML to keep it."
        )
    return label


def quoted(label: str) -> str:
    """Return a label as a cell that reads back the same under any separator."""
    return '"' + label.replace('"', '""') + '"' if _NEEDS_QUOTES.search(one_line(label)) else label


class Text:
    """A UTF-8 file of separated cells. Empty lines, and lines that start with ``#`` or ``%``, are passed over."""

    def __init__(self, data: bytes) -> None:
        self.data = data.removeprefix(codecs.BOM_UTF8)
        self.notes: list[str] = []  # what a reader decided that the user should know of
        fault = self.data.find(b"\0")
        try:
            if not self.data.isascii():
                self.data.decode()
        except UnicodeDecodeError as error:
            fault = error.start
        if fault >= 0:
            line = self.data.count(b"\n", 0, fault) + 1
            raise ValueError(f"line {line}: this is not UTF-8 text. Save the file as UTF-8.")

    def lines(self, start: int = 1, comments: bool = False) -> Iterator[tuple[int, str]]:
        """Yield the number and the text of each line that holds something, from line `start` on."""
        numbered = enumerate(io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8"), 1)
        for number, line in islice(numbered, start - 1, None):
            first = line.lstrip()[:1]
            if first and (comments or first not in COMMENT_MARKS):
                yield number, line

    def rows(self, start: int = 1) -> Iterator[Row]:
        """Yield each row that holds something, from line `start` on."""
        separator = self.separator
        for number, line in self.lines(start):
            try:
                cells = split(line, separator)
            except csv.Error as error:
                raise ValueError(f"line {number}: the quotes cannot be read ({error}). Close each one.") from None
            if cells:
                yield Row(number, cells)

    def offset(self, line: int) -> int:
        """Return the byte at which a line starts."""
        if line == 1:
            return 0
        end = next(islice(_LINE_END.finditer(self.data), line - 2, None), None)
        return end.end() if end else len(self.data)

    @cached_property
    def separator(self) -> str:
        """The separator that splits the first lines most like a table of names and numbers."""
        sample = [line[:300] for _, line in self._first_lines]
        present = [mark for mark in _SEPARATORS if mark == SPACE or any(mark in line for line in sample)]
        if len(present) == 1:
            return SPACE
        return max(present, key=lambda mark: sum(_likeness(line, mark) for line in sample))

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, from which the layout is judged."""
        rows = self.rows()
        head = list(islice(rows, len(self._first_lines)))
        if not head:
            raise ValueError("the file holds no data.")
        return head

    @cached_property
    def width(self) -> int:
        """The most common number of cells in the first rows, of those with more than one."""
        counts = Counter(len(row.cells) for row in self.head)
        return max(counts, key=lambda width: (width > 1, counts[width], width))

    @cached_property
    def _first_lines(self) -> list[tuple[int, str]]:
        lines, size = [], 0
        for number, line in self.lines():
            if line.strip(" \t\n,;"):
                lines.append((number, line))
                size += len(line)
            if len(lines) == _HEAD_LINES or (size > _HEAD_CHARACTERS and len(lines) >= 8):
                break
        return lines


def split(line: str, separator: str) -> list[str]:
    """Return the cells of one line. Double quotes protect separators, as in CSV."""
    if '"' in line:
        line = line.replace("\t", SPACE).strip() if separator == SPACE else line.rstrip()
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True))
    elif separator == SPACE:
        return (_TRAILING_COMMENT.sub("", line) if "#" in line else line).split()
    else:
        cells = line.split(separator)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _likeness(line: str, separator: str) -> float:
    """Score a line by how much it looks like a row of an edge list or a matrix when split at `separator`."""
    try:
        cells = split(line, separator)
    except csv.Error:
        cells = split(line.replace('"', ""), separator)
    if len(cells) < 2:
        return 0
    if separator == SPACE and any(("," in cell or ";" in cell) and not is_number(cell) for cell in cells):
        return 0.5
    weighted = len(cells) > 2 and is_number(cells[2]) and (separator != SPACE or len(cells) == 3)
    return 1 + weighted + all(map(is_number, cells[:8]))
