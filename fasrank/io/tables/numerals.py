"""Read numbers and dates that were saved as text, refusing those that can be read in two ways."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from fasrank.io.tables.cells import Cells

_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=\{mark}?\d)(?:[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+|\d*)(?:\{mark}\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
_TWO_WAYS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = re.compile(
    rf"\d{{4}}([-/.])\d\d?\1\d\d?([ T]\d.*)?|\d\d?([-/.])\d\d?\3(\d\d){{1,2}}( \d.*)?"
    rf"|\d\d?[ -]?{_MONTH}[ ,-]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
    rf"|(19|20)\d\d-(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/(19|20)\d\d|{_MONTH}[ -](\d\d){{1,2}}",
    re.IGNORECASE,
)


def plain_numbers(texts: list[str]) -> np.ndarray | None:
    """Return the numbers of a column that is clearly all numbers with one decimal mark, or else None, quickly."""
    joined = "\n".join(texts)
    marked = (text for text in texts if "." in text or "," in text)
    if re.search(r"[^-+.,0-9eE\n]", joined) or ("." in joined and "," in joined):
        return None
    if ("." in joined or "," in joined) and all(map(_TWO_WAYS.fullmatch, marked)):
        return None
    with suppress(ValueError):
        return np.array([float(text.replace(",", ".")) for text in texts])
    return None


def read_number(text: str, mark: str) -> float:
    """Return the number that `text` spells, or NaN. `mark` settles only the likes of 1.234."""
    text = text.replace("−", "-")
    for decimal in (mark, "," if mark == "." else "."):
        if _NUMBER[decimal].fullmatch(text):
            return float(re.sub(rf"[^-+\deE{decimal}]", "", text).replace(",", "."))
    return np.nan


def first_two_way(texts: list[str]) -> int | None:
    """Return the position of the first number, such as 1,234, that depends on which mark is the decimal one."""
    return next((index for index, text in enumerate(texts) if _TWO_WAYS.fullmatch(text)), None)


def decimal_mark(texts: list[str], cells: Cells) -> str | None:
    """Return the decimal mark that the user gave, or that the column's other numbers show, or that the file's do."""
    if cells.decimal:
        return cells.decimal
    if cells.frame.attrs.get("plain") and not any("," in text for text in texts):
        return "."
    marks = _marks_shown(texts)
    if not marks:
        for _, column in cells.frame.items():
            if column.dtype.kind == "O":
                marks |= _marks_shown([cell.strip() for cell in column.tolist() if isinstance(cell, str)])
            elif column.dtype.kind == "f" and (column % 1 > 0).any():
                marks.add(".")
    return marks.pop() if len(marks) == 1 else None


def read_dates(texts: list[str]) -> pd.DatetimeIndex | None:
    """Return the dates that `texts` spell, with NaT for any that is none; None if day and month could be swapped."""
    index = pd.Index(texts, dtype=object)
    if all(re.match(r"\d{4}-", text) for text in texts):
        return pd.to_datetime(index, format="ISO8601", errors="coerce", utc=True).tz_localize(None)
    days = pd.Index([re.sub(r"[ T]\d\d?:.*", "", text) for text in texts], dtype=object)
    days = days.str.replace(r"[ ,/.-]+", " ", regex=True)
    layouts = ["%Y %m %d", "%d %m %Y", "%d %b %Y", "%d %B %Y", "%d%b%Y", "%b %d %Y", "%B %d %Y"]
    layouts += ["%m %Y", "%b %Y", "%B %Y"]
    if not any("." in text for text in texts):  # nobody writes the month first between points
        layouts.append("%m %d %Y")
    readings = [pd.to_datetime(days, format=layout, errors="coerce") for layout in layouts]
    best = max(readings, key=lambda dates: dates.notna().sum())
    rivals = [dates for dates in readings if dates.notna().all()]
    return best if all(dates.equals(best) for dates in rivals) else None


def _marks_shown(texts: list[str]) -> set[str]:
    """Return the decimal marks of the numbers that can be read in only one way."""
    marks: set[str] = set()
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks
