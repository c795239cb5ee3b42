"""Read dates that were saved as text, and refuse those that can be read in two ways."""

import re

import numpy as np
import pandas as pd

from fasrank.survival.cells import Cells
from fasrank.survival.errors import Cause

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
DATE = "|".join(
    [
        *(rf"\d{{4}}[{mark}]\d\d?[{mark}]\d\d?([ T]\d.*)?" for mark in "-/."),
        *(rf"\d\d?[{mark}]\d\d?[{mark}](\d\d){{1,2}}( \d.*)?" for mark in "-/."),
        rf"\d\d?[ -]?{_MONTH}[ ,-]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}",
        rf"(19|20)\d\d-(0[1-9]|1[0-2])|(0?[1-9]|1[0-2])/(19|20)\d\d|{_MONTH}[ -](\d\d){{1,2}}",
    ]
)
_ISO = "ISO8601"
_MONTH_FIRST = "%m %d %Y"
# A space stands for any separator.
_LAYOUTS = ("%Y %m %d", "%d %m %Y", "%d %b %Y", "%d %B %Y", "%d%b%Y", "%b %d %Y", "%B %d %Y", "%m %Y", "%b %Y", "%B %Y")
_SEPARATOR = r"[ ,/.-]+"
_ADVICE = "Write the dates as YYYY-MM-DD, or leave the column out."


def read_dates(cells: Cells, trained_layout: str | None = None) -> tuple[np.ndarray, str | None]:
    """Return the date of each text, and the layout, such as ``%d/%m/%Y``, if only one fits them all.

    `trained_layout` settles whether the day or the month comes first, if no date shows it and the separator is its own.
    """
    readings = _readings(cells)
    whole = {layout: dates for layout, dates in readings.items() if not dates.hasnans}
    if not whole:
        first = int(np.argmax(min(readings.values(), key=lambda dates: dates.isna().sum()).isna()))
        short = cells.matches(DATE)[first] and not re.search(r"\d{4}", cells.labels[first])
        fault = "whose year lacks its century" if short else "which cannot be read as a date"
        raise cells.refusal(Cause.NOT_A_DATE, first, fault, _ADVICE)
    layout = trained_layout if trained_layout in whole else next(iter(whole))
    if layout != trained_layout and not all(dates.equals(whole[layout]) for dates in whole.values()):
        fault = "and no date in it shows whether the day or the month comes first"
        raise cells.refusal(Cause.UNCLEAR_DATE, 0, fault, _ADVICE)
    return whole[layout].to_numpy(), layout if len(whole) == 1 else None


def _readings(cells: Cells) -> dict[str, pd.DatetimeIndex]:
    """Return the dates under each layout that could apply, with NaT for a text that does not fit it."""
    texts = pd.Index(cells.labels, dtype=object)
    if cells.matches(r"\d{4}-.*").all():
        return {_ISO: pd.to_datetime(texts, format=_ISO, errors="coerce", utc=True).tz_localize(None)}
    days = texts.str.replace(r"[ T]\d\d?:.*", "", regex=True)
    separator = found[0] if (found := re.search(_SEPARATOR, days[0])) else " "
    day, distinct = days.str.replace(_SEPARATOR, " ", regex=True).factorize()
    pointed = cells.matches(r".*\..*").any()  # nobody writes the month first between points
    return {
        layout.replace(" ", separator): pd.to_datetime(distinct, format=layout, errors="coerce")[day]
        for layout in (_LAYOUTS if pointed else (*_LAYOUTS, _MONTH_FIRST))
    }
