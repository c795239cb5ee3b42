"""From a CSV, TSV, Excel or Parquet file to its cells under their column names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from fasrank.io.tables.delimited import blank_rows, read_delimited
from fasrank.io.tables.header import column_names, match_names
from fasrank.system.atomic import PathLike
from fasrank.system.memory import require_memory

EXCEL, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
UNSUPPORTED = (".xls", ".ods", ".sav", ".dta", ".sas7bdat", ".rds", ".rdata", ".gz", ".zip")
_TOTALS = re.compile(r"(grand )?totals?|sum|mean|average", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """A file's table before its text is interpreted. The index holds each subject's line or row number."""

    path: PathLike
    frame: pd.DataFrame
    decimal: str | None  # the decimal mark, if the user gave it


def read_cells(
    path: PathLike, wanted: Sequence[str], text: Sequence[str], sheet: str | None, decimal: str | None
) -> Cells:
    """Read the table whose header holds most of the `wanted` names, leaving the `text` columns as they were typed."""
    if decimal not in (None, ".", ","):
        raise ValueError(f"The decimal mark must be '.' or ',', got decimal={decimal!r}.")
    suffix = Path(path).suffix.lower()
    if suffix in UNSUPPORTED:
        raise ValueError(f"{path}: {suffix} files are not read. Save the table as .csv, .xlsx or .parquet.")
    if sheet is not None and suffix not in EXCEL:
        raise ValueError(f"{path} is not an Excel workbook, so it has no sheet {sheet!r}.")
    if suffix in EXCEL:
        require_extra("openpyxl", "excel")
        from fasrank.io.tables.excel import read_excel

        frame = read_excel(path, wanted, sheet)
    else:
        frame = _read_parquet(path) if suffix in PARQUET else read_delimited(path, wanted, text, decimal)
    if frame.empty:
        raise ValueError(f"{path} holds no subjects. It needs a header, and one row for each subject below it.")
    unnamed = [name for name in frame.columns if re.fullmatch(r"Unnamed: \d+", name)]
    frame = frame.drop(columns=[name for name in unnamed if blank_rows(frame[[name]]).all()])
    if footer := _footer(frame):
        raise ValueError(
            f"{path}: {frame.index.name} {frame.index[-1]} starts with {frame.iloc[-1, 0]!r}, so it looks like "
            f"{footer} and not a subject. Remove it."
        )
    return Cells(path, frame, decimal)


def find_columns(cells: Cells, items: Sequence[str], option: str) -> list[str]:
    """Return the columns that an option names, or say which one is absent and what may have been meant."""
    present = list(cells.frame.columns)
    whole = match_names(items, present)
    names = [part.strip() for item in items for part in ([item] if item in whole else item.split(",")) if part.strip()]
    found = match_names(names, present)
    for name in names or items:
        if name not in found:
            raise ValueError(f"{cells.path} has no column {name!r}, named in {option}. {suggest_column(name, present)}")
    return [found[name] for name in names]


def suggest_column(name: str, present: list[str]) -> str:
    """Return a sentence with the nearest name or, if none is near, the names that there are."""
    folded = {column.casefold(): column for column in present}
    if nearest := get_close_matches(name.casefold(), folded, n=1):
        return f"Did you mean {folded[nearest[0]]!r}?"
    return f"Its columns are: {', '.join(present[:20])}{', ...' if len(present) > 20 else ''}."


def require_extra(module: str, extra: str) -> None:
    """Say which extra to install if the library for a format is absent."""
    if find_spec(module) is None:
        raise ImportError(f"{extra.title()} files need {module}. Install it with: pip install 'fasrank[{extra}]'")


def _footer(frame: pd.DataFrame) -> str | None:
    """Say what the last row is, if it is not a subject."""
    first, last = frame.iloc[:, 0], frame.iloc[-1, 0]
    if not isinstance(last, str):
        return None
    if _TOTALS.fullmatch(last.strip(" :")) and (first == last).sum() == 1:
        return "a row of totals"
    if frame.shape[1] > 1 and blank_rows(frame.iloc[-1:, 1:])[0]:
        filled = first[~blank_rows(frame.iloc[:, 1:])]
        if len(last.split()) > max((len(str(cell).split()) for cell in filled), default=len(last)):
            return "a footnote"
    return None


def _read_parquet(path: PathLike) -> pd.DataFrame:
    require_extra("pyarrow", "parquet")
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
