"""Read risks and the outcomes to score them against, from one table or from two that share ids."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.io.quoting import is_formula
from fasrank.io.tables.files import find_columns, open_table
from fasrank.io.tables.ids import read_ids
from fasrank.io.tables.outcomes import read_outcome
from fasrank.survival.cells import RawTable
from fasrank.survival.errors import Cause, Problem, TableError, in_file, locate
from fasrank.survival.outcome import read_numbers
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names
from fasrank.system.options import option


class Scores(NamedTuple):
    """An outcome, how its events were read, the same subjects' risks by column name, and what the reader decided."""

    y: np.ndarray
    coding: str
    risks: dict[str, np.ndarray]
    notes: list[str]


def read_scores(
    path: PathLike,
    *,
    time: str,
    event: str,
    risks: Sequence[str] = (),
    event_value: Any = None,
    outcomes: PathLike | None = None,
    id: str = "id",
    sheet: str | None = None,
    outcomes_sheet: str | None = None,
    decimal: str | None = None,
) -> Scores:
    """Read a table's outcome and its risk columns. One named ``rank`` is negated, since rank 1 is the highest risk.

    Parameters
    ----------
    path : path-like
    time, event, event_value, sheet, decimal
        See `read_study`.
    risks : list of str
    outcomes : path-like, optional
        Another table, which holds the time and the event of every subject in `path`.
    id : str
        The column that joins the two. In `path` it may also be called ``id``, as ``fasrank rank`` writes it.
    outcomes_sheet : str, optional
        That table's Excel sheet.

    Returns
    -------
    Scores
    """
    if outcomes is None:
        table = followed = open_table(path, [time, event, *risks], sheet, decimal)
        if risks and not match_names([time, event], table.frame.columns):
            finding = f"{path} has no column {time!r} or {event!r}, named in {option('time')} and {option('event')}."
            advice = f"If the outcomes are in another table, give it with {option('outcomes', 'FILE')}."
            raise TableError(Problem(Cause.ABSENT_COLUMN, time, finding, advice))
    else:
        table = open_table(path, [id, *risks], sheet, decimal)
        followed = _rows_for(table, open_table(outcomes, [time, event, id], outcomes_sheet, decimal), id)
    y, coding = read_outcome(followed, time, event, event_value)
    found, notes = {}, []
    for name in find_columns(table, risks, "risk"):
        with in_file(path):
            found[name] = read_numbers(table.column(name), "risk", table)
        if name.casefold() == "rank":
            found[name] = -found[name]
            notes.append(f"In column {name!r}, 1 is read as the highest risk.")
    return Scores(y, coding, found, notes)


def _rows_for(ranked: RawTable, followed: RawTable, id: str) -> RawTable:
    """Return the row of `followed` for each row of `ranked`."""
    present = match_names([id, "id"], ranked.frame.columns)
    wanted, known = _keys(ranked, present.get(id) or present.get("id") or id), _keys(followed, id)
    for table, keys in ((ranked, wanted), (followed, known[known.isin(wanted)])):
        if (unclear := keys.duplicated() | (keys == "")).any():
            row, place = locate(keys, int(unclear.argmax()))
            finding = f"{table.path}: the id {keys[row]!r} in {place} is empty or repeats an earlier one."
            raise TableError(Problem(Cause.UNCLEAR_ID, id, finding, "Give each subject one row and an id.", row))
    if (lost := ~wanted.isin(known)).any():
        row, place = locate(wanted, int(lost.argmax()))
        finding = (
            f"{followed.path} lacks {lost.sum():,} of the subjects in {ranked.path}, first {wanted[row]!r} in {place}."
        )
        advice = "Spell the ids alike, or remove the subjects who have no outcome."
        raise TableError(Problem(Cause.UNCLEAR_ID, id, finding, advice, row))
    rows = pd.Series(known.index, index=known.to_numpy()).loc[wanted.to_numpy()]
    return RawTable(followed.frame.loc[rows.to_numpy()], followed.decimal, followed.path)


def _keys(table: RawTable, id: str) -> pd.Series:
    """Return the ids as text, without the ``'`` that `write_table` puts before a formula."""
    texts = map(str, read_ids(table, find_columns(table, [id], "id")[0]))
    keys = [text[1:] if text.startswith("'") and is_formula(text[1:]) else text for text in texts]
    return pd.Series(keys, table.frame.index, dtype=object).str.strip()
