"""Read the table in an Excel workbook, on whichever sheet it is."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import pandas as pd
from openpyxl import load_workbook

from fasrank.io.header import SEARCHED_ROWS, column_names, find_header, is_blank
from fasrank.system.atomic import PathLike
from fasrank.system.memory import require_memory
from fasrank.system.names import match_names
from fasrank.system.options import option


def read_excel(path: PathLike, wanted: Sequence[str], sheet: str | None) -> pd.DataFrame:
    """Return the table's cells as Excel last computed them, indexed by row."""
    try:
        with zipfile.ZipFile(path) as archive:
            require_memory(3 * sum(member.file_size for member in archive.infolist()), f"Reading {path}")
        with (
            warnings.catch_warnings(action="ignore"),  # they concern styles and extensions, which are not read
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            page, top = _find_sheet(path, book, wanted, sheet)
            rows = [[_value(cell) for cell in row] for row in page.iter_rows(min_row=top + 1)]
    except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
        raise ValueError(f"{path} is not a whole Excel workbook ({error}). Save it again as .xlsx.") from None
    body = {number: row for number, row in enumerate(rows[1:], top + 2) if not all(map(is_blank, row))}
    if not body:
        return pd.DataFrame()
    width = max(map(len, rows))
    require_memory(16 * width * len(body), f"Reading {path}, with cells in {width:,} columns,")
    frame = pd.DataFrame(list(body.values()), pd.Index(body, name="row"), dtype=object).reindex(columns=range(width))
    return frame.set_axis(column_names(rows[0], width), axis=1)


def _find_sheet(path: PathLike, book: Any, wanted: Sequence[str], sheet: str | None) -> tuple[Any, int]:
    """Return the one sheet that holds the table, and the number of rows above its header."""
    titles = [page.title for page in book.worksheets if page.sheet_state == "visible" or sheet is not None]
    if sheet is not None:
        chosen = list(match_names([sheet], titles).values())
        if not chosen:
            raise ValueError(f"{path} has no sheet {sheet!r}. Its sheets are: {', '.join(titles)}.")
        titles = chosen
    headers = {}
    for title in titles:
        book[title].reset_dimensions()  # some programs state a size that leaves out rows
        rows = list(book[title].iter_rows(max_row=SEARCHED_ROWS, values_only=True))
        if not all(is_blank(cell) for row in rows for cell in row):
            headers[title] = find_header(rows, wanted)
    if not headers:
        return book.worksheets[0], 0
    most = max(header.matches for header in headers.values())
    best = [title for title, header in headers.items() if header.matches == most]
    if len(best) > 1 and (most or not wanted):
        raise ValueError(
            f"{path} has a table on each of the sheets {', '.join(best)}. "
            f"Choose one with {option('sheet', 'NAME')} or, for a cohort to rank, {option('cohort_sheet', 'NAME')}."
        )
    return book[best[0]], headers[best[0]].row


def _value(cell: Any) -> Any:
    """Return what a cell holds. A whole number shown with leading zeros, as ids are, keeps them."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(cell.value).zfill(len(cell.number_format))
    return cell.value
