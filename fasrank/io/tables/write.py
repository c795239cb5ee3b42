"""Write a table whole or not at all, so that its text stays text."""

import csv
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from fasrank.io.quoting import is_formula
from fasrank.io.tables.files import EXCEL, PARQUET, UNSUPPORTED, require_openpyxl
from fasrank.system.atomic import PathLike, atomic_write, check_output

EXCEL_ROWS = 1_048_575  # below the header
_EXCEL_CELL = 32_767


def check_table_output(path: PathLike, inputs: Iterable[PathLike] = (), rows: int = 0) -> None:
    """Raise unless a table of this many rows can be written to `path`. Call it before long work.

    Parameters
    ----------
    path : path-like
    inputs : iterable of path-like
        Files that must not be overwritten.
    rows : int
    """
    check_output(path, inputs)
    suffix = Path(path).suffix.lower()
    if suffix in (*UNSUPPORTED, ".gz", ".xlsm", ".json", ".html"):
        raise ValueError(f"Cannot write {path}: end its name with .csv, .tsv, .xlsx or .parquet.")
    if suffix in EXCEL:
        require_openpyxl()
        if rows > EXCEL_ROWS:
            raise ValueError(f"An Excel sheet holds {EXCEL_ROWS:,} rows, not {rows:,}. Write .csv or .parquet.")


def write_table(table: pd.DataFrame, path: PathLike | None, inputs: Iterable[PathLike] = ()) -> int:
    """Write `table` without its index, in the format that the file's ending names.

    Parameters
    ----------
    table : DataFrame
    path : path-like or None
        None writes CSV to standard output.
    inputs : iterable of path-like
        Files that must not be overwritten.

    Returns
    -------
    int
        How many cells of a CSV or TSV file got a ``'`` in front, because a spreadsheet would run them as formulas.
    """
    if path is None:
        return _write_delimited(table, sys.stdout, ",")
    check_table_output(path, inputs, len(table))
    suffix = Path(path).suffix.lower()
    with atomic_write(path) as scratch:
        if suffix in EXCEL:
            _write_excel(table, scratch)
        elif suffix in PARQUET:
            mixed = [
                name for name, column in table.items() if column.dtype == object and len(set(map(type, column))) > 1
            ]
            table.astype(dict.fromkeys(mixed, str)).to_parquet(scratch, index=False)
        else:
            with scratch.open("w", encoding="utf-8", newline="") as file:
                return _write_delimited(table, file, "\t" if suffix in (".tsv", ".tab") else ",")
    return 0


def _write_delimited(table: pd.DataFrame, file: Any, separator: str) -> int:
    escaped, splits = 0, False

    def as_text(cell: Any) -> Any:
        nonlocal escaped, splits
        if not isinstance(cell, str):
            return cell
        splits = splits or ";" in cell or "\t" in cell or "," in cell or "\r" in cell
        escaped += (formula := is_formula(cell))
        return f"'{cell}" if formula else cell

    safe = table.rename(columns=as_text)
    for name, column in safe.items():
        if column.dtype.kind == "O":
            safe[name] = pd.Series([as_text(cell) for cell in column.tolist()], index=safe.index, dtype=object)
    # A spreadsheet set to another separator would split "a;=b" and run the second half, unless it is quoted.
    quoting = csv.QUOTE_NONNUMERIC if splits else csv.QUOTE_MINIMAL
    safe.to_csv(file, sep=separator, index=False, lineterminator="\n", quoting=quoting)
    return escaped


def _write_excel(table: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    rows = [tuple(table.columns), *table.astype(object).where(table.notna(), None).itertuples(index=False)]
    for text in (value for row in rows for value in row if isinstance(value, str)):
        if len(text) > _EXCEL_CELL or ILLEGAL_CHARACTERS_RE.search(text):
            raise ValueError(f"An Excel cell cannot hold the text {text[:60]!r}. Write .csv or .parquet.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("fasrank")
    sheet.freeze_panes = "A2"

    def as_cell(value: Any) -> Any:
        if isinstance(value, int) and abs(value) >= 10**15:  # Excel keeps 15 digits of a number
            value = str(value)
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, value)
        cell.data_type, cell.number_format = "s", "@"
        return cell

    for row in rows:
        sheet.append([as_cell(value) for value in row])
    book.save(path)
