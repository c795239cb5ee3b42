"""Read the table in an Excel workbook, on whichever sheet it is."""

import re
import warnings
import zipfile
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import time, timedelta
from typing import Any, NamedTuple
from xml.etree.ElementTree import iterparse

import pandas as pd
from openpyxl import load_workbook
from openpyxl.utils import column_index_from_string, range_boundaries
from openpyxl.xml.constants import SHEET_MAIN_NS

from fasrank.io.errors import SeveralSheets
from fasrank.io.header import SEARCHED_ROWS, column_names, find_header, is_blank
from fasrank.survival.cells import UNSAVED
from fasrank.system.atomic import PathLike
from fasrank.system.memory import require_memory
from fasrank.system.names import match_names
from fasrank.system.options import option

_XML = f"{{{SHEET_MAIN_NS}}}"
_CELL_BYTES = 24  # a cell's places in the rows and in the frame


class SheetContents(NamedTuple):
    """Where a sheet holds something. Rows and columns count from 1."""

    rows: set[int]
    columns: set[int]
    merged: list[Any]  # the first column and row of each merged cell, and its last column and row
    unsaved: list[tuple[int, int]]  # the row and column of each formula with no value


def read_excel(path: PathLike, wanted: Sequence[str], sheet: str | None) -> pd.DataFrame:
    """Return the table's cells as Excel last computed them, indexed by row. A merged cell fills its rows."""
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(3 * sum(member.file_size for member in archive.infolist()), f"Reading {path}")
        with (
            warnings.catch_warnings(action="ignore"),  # they concern styles and extensions, which are not read
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            page, top, contents = _find_sheet(path, book, wanted, sheet)
            columns = sorted(contents.columns)
            require_memory(_CELL_BYTES * len(columns) * len(contents.rows), f"Reading {path}")
            rows = {
                number: [_value(row[column - 1]) for column in columns]
                for number, row in _filled_rows(page, contents)
                if number > top
            }
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise ValueError(f"{path} is not a whole Excel workbook ({error}). Save it again as .xlsx.") from None
    place = {column: index for index, column in enumerate(columns)}
    header = rows.pop(top + 1, [])
    for number, column in contents.unsaved:
        if number in rows:
            rows[number][place[column]] = UNSAVED
    body = {number: row for number, row in rows.items() if not all(map(is_blank, row))}
    if not body:
        return pd.DataFrame()
    numbers = list(body)
    for column, first, _, last in contents.merged:
        if first in body and column in place:
            for number in numbers[bisect_right(numbers, first) : bisect_right(numbers, last)]:
                body[number][place[column]] = body[first][place[column]]
    frame = pd.DataFrame(list(body.values()), pd.Index(numbers, name="row"), dtype=object)
    frame.columns = pd.Index(column_names(header, len(columns)), dtype=object)
    frame.attrs["unsaved"] = bool(contents.unsaved)
    return frame


def _survey(page: Any) -> SheetContents:
    """Look through a sheet's XML for what openpyxl does not tell while it streams."""
    contents, number = SheetContents(set(), set(), [], []), 0
    with page._get_source() as source:
        for _, element in iterparse(source):
            if element.tag == f"{_XML}mergeCell":
                contents.merged.append(range_boundaries(element.attrib["ref"]))
            elif element.tag == f"{_XML}row":
                number, column = int(float(element.get("r", number + 1))), 0
                for cell in element:
                    letters = cell.get("r", "").rstrip("0123456789")
                    column = column_index_from_string(letters) if letters else column + 1
                    if len(cell):
                        contents.rows.add(number)
                        contents.columns.add(column)
                        valueless = not cell.findtext(f"{_XML}v") and cell.get("t") != "str"  # "" is a saved text
                        if valueless and cell.find(f"{_XML}f") is not None:
                            contents.unsaved.append((number, column))
                element.clear()
    return contents


def _filled_rows(page: Any, contents: SheetContents) -> Iterator[tuple[int, Any]]:
    """Yield the number and the cells of each row that holds something, as far right as anything stands."""
    if contents.rows:
        rows = page.iter_rows(max_row=max(contents.rows), max_col=max(contents.columns))
        yield from ((number, row) for number, row in enumerate(rows, 1) if number in contents.rows)


def _find_sheet(path: PathLike, book: Any, wanted: Sequence[str], sheet: str | None) -> tuple[Any, int, SheetContents]:
    """Return the one sheet that holds the table, the number of rows above its header, and its contents."""
    titles = [page.title for page in book.worksheets if page.sheet_state == "visible" or sheet is not None]
    if sheet is not None:
        chosen = list(match_names([sheet], titles).values())
        if not chosen:
            raise ValueError(f"{path} has no sheet {sheet!r}. Its sheets are: {', '.join(titles)}.")
        titles = chosen
    headers = {}
    for title in titles:
        book[title].reset_dimensions()  # some programs state a size that leaves out rows
        top_rows = book[title].iter_rows(max_row=SEARCHED_ROWS, values_only=True)
        rows = [[cell for cell in row if cell is not None] for row in top_rows]
        if not all(is_blank(cell) for row in rows for cell in row):
            headers[title] = find_header(rows, wanted)
    if not headers:
        return book.worksheets[0], 0, SheetContents(set(), set(), [], [])
    most = max(header.matches for header in headers.values())
    best = [title for title, header in headers.items() if header.matches == most]
    if len(best) > 1 and (most or not wanted):
        raise SeveralSheets(
            f"{path} has a table on each of the sheets {', '.join(best)}.",
            f"Choose one with {option('sheet', 'NAME')} or, for a cohort to rank, {option('cohort_sheet', 'NAME')}.",
        )
    return book[best[0]], headers[best[0]].row, _survey(book[best[0]])


def _value(cell: Any) -> Any:
    """Return what a cell holds. A whole number shown with leading zeros, as ids are, keeps them."""
    if isinstance(value := cell.value, time):  # a duration of less than a day, under a format such as h:mm
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value
