"""Read any one table into a typed DataFrame."""

from collections.abc import Sequence

import pandas as pd

from fasrank.io.tables.files import find_columns, open_table
from fasrank.io.tables.ids import holds_ids
from fasrank.survival.column_types import learn_types
from fasrank.survival.errors import in_file, warn
from fasrank.system.atomic import PathLike


def read_table(
    path: PathLike,
    text: Sequence[str] = (),
    categorical: Sequence[str] = (),
    sheet: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel or Parquet table into numbers, dates and categories.

    Parameters
    ----------
    path : path-like
    text : list of str
        Columns to leave exactly as they were typed, such as ids. So is one that shows digits such as 007.
    categorical : list of str
        Columns whose numbers are codes.
    sheet : str, optional
        The Excel sheet, where several hold a table.
    decimal : {".", ","}, optional
        The decimal mark, where the file does not show it.

    Returns
    -------
    DataFrame
        Indexed by each subject's line or row in the file.
    """
    table = open_table(path, [*text, *categorical], sheet, decimal)
    kept, coded = set(find_columns(table, text, "text")), find_columns(table, categorical, "categorical")
    with in_file(path):
        names = table.frame.columns.tolist()
        kept.update(name for name in names if name not in kept and name not in coded and holds_ids(table.column(name)))
        _, values = learn_types(table, [name for name in names if name not in kept], coded)
        values |= {name: table.column(name) for name in kept}
    warn(table.notes)
    return pd.DataFrame({name: values[name] for name in names}, table.frame.index)
