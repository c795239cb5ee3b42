"""From a CSV, TSV, Excel or Parquet file to its cells under their column names."""

import re
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from fasrank.io.delimited import read_delimited
from fasrank.io.header import column_names, names_totals
from fasrank.survival.cells import RawTable
from fasrank.survival.columns import require_columns
from fasrank.survival.errors import Cause, Problem, TableError, in_file, locate
from fasrank.system.atomic import PathLike
from fasrank.system.memory import require_memory
from fasrank.system.names import match_names
from fasrank.system.options import option

EXCEL, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
UNSUPPORTED = (".xls", ".ods", ".sav", ".dta", ".sas7bdat", ".rds", ".rdata", ".zip")


def open_table(path: PathLike, wanted: Sequence[str], sheet: str | None, decimal: str | None) -> RawTable:
    """Read the table whose header holds most of the `wanted` names. Its index is each subject's line or row number."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark must be '.' or ',', got {option('decimal', decimal)}.")
    suffix = Path(path).suffix.lower()
    if suffix in UNSUPPORTED:
        raise ValueError(f"{path}: {suffix} files are not read. Save the table as .csv, .xlsx or .parquet.")
    if sheet is not None and suffix not in EXCEL:
        raise ValueError(f"{path} is not an Excel workbook, so it has no sheet {sheet!r}.")
    if suffix in EXCEL:
        require_openpyxl()
        from fasrank.io.tables.excel import read_excel

        frame = read_excel(path, wanted, sheet)
    else:
        frame = _read_parquet(path) if suffix in PARQUET else read_delimited(path, wanted)
    if frame.empty:
        raise ValueError(f"{path} holds no subjects. It needs a header, and one row for each subject below it.")
    unnamed = (name for name in frame.columns.tolist() if re.fullmatch(r"Unnamed: \d+", name))
    if blank := [name for name in unnamed if are_blank(frame[name]).all()]:
        frame = frame.drop(columns=blank)
    if footer := _footer(frame):
        row, place = locate(frame, len(frame) - 1)
        finding = f"{place} starts with {frame.iloc[-1, 0]!r}, so it looks like {footer} and not a subject."
        with in_file(path):
            raise TableError(Problem(Cause.NOT_A_SUBJECT, frame.columns[0], finding, "Remove it.", row))
    return RawTable(frame, decimal, path)


def find_columns(table: RawTable, items: Sequence[str], parameter: str) -> list[str]:
    """Return the columns that an option names, or say which are absent and what may have been meant."""
    present = table.frame.columns.tolist()
    if set(items).issubset(present):
        return list(items)
    whole = match_names(items, present)
    names = [part.strip() for item in items for part in ([item] if item in whole else item.split(",")) if part.strip()]
    found = match_names(names, present)
    columns = [found.get(name, name) for name in names or items]
    require_columns(columns, present, f"named in {option(parameter)}", table.path)
    return columns


def are_blank(column: pd.Series) -> np.ndarray:
    """Return True for each cell that shows nothing."""
    return (column.astype("string[pyarrow]").fillna("").str.strip() == "").to_numpy(dtype=bool)


def require_openpyxl() -> None:
    """Say which extra to install if the library for workbooks is absent."""
    if find_spec("openpyxl") is None:
        raise ImportError("Excel files need openpyxl. Install it with: pip install 'fasrank[excel]'")


def _footer(frame: pd.DataFrame) -> str | None:
    """Say what the last row is, if it is not a subject."""
    first, last = frame.iloc[:, 0], frame.iloc[-1, 0]
    if not isinstance(last, str):
        return None
    if names_totals(last) and (first == last).sum() == 1:
        return "a row of totals"
    if frame.shape[1] > 1 and are_blank(frame.iloc[-1, 1:]).all():
        filled = first[~np.all([are_blank(column) for _, column in frame.iloc[:, 1:].items()], axis=0)]
        if len(last.split()) > max((len(str(cell).split()) for cell in filled), default=len(last)):
            return "a footnote"
    return None


def _read_parquet(path: PathLike) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet

    with open(path, "rb") as file:
        try:
            source = parquet.ParquetFile(file)
            require_memory(24 * source.metadata.num_rows * source.metadata.num_columns, f"Reading {path}")
            frame = source.read().to_pandas(integer_object_nulls=True)
        except (ArrowException, OSError) as error:
            raise ValueError(f"{path} is not a whole Parquet file ({error}). Write it again.") from None
    frame = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame.columns])
    frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    return frame.set_axis(column_names(list(frame.columns), frame.shape[1]), axis=1)
