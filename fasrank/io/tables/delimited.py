"""Read CSV and TSV files, whatever their separator and whatever stands above the header."""

import csv
import io
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, repeat
from pathlib import Path

import numpy as np
import pandas as pd

from fasrank.io.tables.header import SEARCHED_ROWS, column_names, find_header, is_blank, match_names
from fasrank.system.atomic import PathLike
from fasrank.system.memory import require_memory

_NO_VALUE = {"#N/A", "#NULL!", "#DIV/0!", "#NUM!", "#VALUE!"}  # what a spreadsheet shows for a formula of empty cells
MISSING = frozenset({*_NO_VALUE, "", ".", "NA", "na", "N/A", "n/a", "<NA>", "NaN", "nan", "NAN", "NULL", "null"})
LOST_AS_NUMBER = re.compile(r"0\d+|\d{16,}")  # leading zeros, or more digits than a float holds
_SAMPLED_LINES = 2000


def read_delimited(path: PathLike, wanted: Sequence[str], text: Sequence[str], decimal: str | None) -> pd.DataFrame:
    """Return the table, indexed by line. Plain numbers are parsed; the `text` columns and all else stay text.

    ``attrs["plain"]`` is set where the layout leaves no doubt that the point in 1.234 is a decimal one.
    """
    require_memory(12 * os.path.getsize(path), f"Reading {path}")
    try:
        content = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}: line {line} is not UTF-8 text. Save the file as 'CSV UTF-8'.") from None
    lines = content.split("\n")
    separator, skipped = _find_layout(lines, wanted)
    padded = separator != "\t" and f"{separator} " in lines[skipped]
    header, widths, numbers = _scan(path, lines, skipped, separator, padded, '"' in content)
    if not any(map(str.strip, islice(lines, numbers[0] - 1 if len(numbers) else len(lines), None))):
        return pd.DataFrame()

    width = max(len(header), int(widths.max()))
    require_memory(16 * width * len(widths), f"Reading {path}, with up to {width:,} fields on a line,")
    names = column_names(header, width)
    # Where a comma can be the decimal mark, 1.234 can be a thousand: such files are read as text and judged later.
    plain = decimal != "," and (separator == "," or (separator != ";" and "," not in content))
    sample = lines[numbers[0] - 1 :: len(lines) // _SAMPLED_LINES + 1]
    typed = {*match_names(text, names).values(), *_digit_columns(sample, separator, names)} if plain else set(names)
    frame = pd.read_csv(
        io.BytesIO(content.split("\n", numbers[0] - 1)[-1].encode()),
        sep=separator,
        names=range(width),
        dtype={index: object for index, name in enumerate(names) if name in typed},
        na_values={index: MISSING for index, name in enumerate(names) if name not in typed},
        keep_default_na=False,
        skip_blank_lines=False,
        skipinitialspace=padded,
        low_memory=False,
    )
    frame.index = pd.Index(numbers[: len(frame)], name="line")
    frame.attrs["plain"] = plain
    blank = blank_rows(frame)
    named = max((index + 1 for index, cell in enumerate(header) if not is_blank(cell)), default=0)
    ragged = (widths[: len(frame)] < named) | ~blank_rows(frame.iloc[:, len(header) :])
    if (ragged & ~blank).any():
        row = int(np.argmax(ragged & ~blank))
        raise ValueError(
            f"{path}: line {numbers[row]} has {widths[row]} fields, but the header on line {skipped + 1} has "
            f"{len(header)}. Check whether the line is cut short, or has a {separator!r} inside a value without quotes."
        )
    # "NA,NA,NA" is a subject of whom nothing is known, though the parser leaves its cells as empty as those of ",,".
    if blank.any():
        blank[blank] = [not lines[number - 1].strip(f'{separator} \t"') for number in frame.index[blank]]
    return frame[~blank].set_axis(names, axis=1)


def _digit_columns(lines: list[str], separator: str, names: list[str]) -> set[str]:
    """Return the columns in which these lines show digits that parsing would change."""
    rows = (zip(names, line.split(separator), strict=False) for line in lines)
    return {name for row in rows for name, cell in row if LOST_AS_NUMBER.fullmatch(cell.strip('" '))}


def _find_layout(lines: list[str], wanted: Sequence[str]) -> tuple[str, int]:
    """Return the separator that best explains the first lines, and the number of lines above the header."""
    layouts = {}
    for separator in ",;\t|":
        rows = []
        for line in lines[:SEARCHED_ROWS]:
            cells = []
            with suppress(csv.Error):  # the scan of the whole file names the fault
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            rows.append(cells)
        matches, row = find_header(rows, wanted)
        width = len(rows[row])
        regular = sum(len(cells) == width for cells in rows[row:])
        layouts[separator, row] = (matches, bool(matches) or width > 1, regular, width)
    return max(layouts, key=layouts.__getitem__)


def _scan(
    path: PathLike, lines: list[str], skipped: int, separator: str, padded: bool, quoted: bool
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """Return the header, and each later record's number of fields and first line. pandas pads short ones silently."""
    reader = csv.reader(islice(lines, skipped, None), delimiter=separator, skipinitialspace=padded, strict=True)
    widths, starts = [], [skipped + 1]
    try:
        header = next(reader)
        starts.append(skipped + reader.line_num + 1)
        if not quoted:  # each line is then one record, and counting is quicker than parsing
            counts = np.fromiter(map(str.count, islice(lines, skipped + 1, None), repeat(separator)), dtype=int)
            return header, counts + 1, np.arange(skipped + 2, len(lines) + 1)
        for record in reader:
            widths.append(len(record))
            starts.append(skipped + reader.line_num + 1)
    except csv.Error as error:
        raise ValueError(
            f"{path}: line {starts[-1]} is malformed ({error}). Check it for a quotation mark that is not closed."
        ) from None
    return header, np.array(widths, dtype=int), np.array(starts[1:-1])


def _blank(column: pd.Series) -> np.ndarray:
    blank = column.isna().to_numpy(copy=True)
    if column.dtype.kind == "O":
        blank[~blank] = [is_blank(cell) for cell in column[~blank].tolist()]
    return blank


def blank_rows(frame: pd.DataFrame) -> np.ndarray:
    """Return True for each row that shows nothing."""
    blank = np.ones(len(frame), dtype=bool)
    for _, column in sorted(frame.items(), key=lambda item: item[1].dtype.kind == "O"):  # numbers are quicker to test
        blank[blank] = _blank(column[blank])
    return blank
