"""Read risks and the outcomes to score them against, from one table or from two that share ids."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.io.tables.cells import Cells, find_columns, read_cells
from fasrank.io.tables.header import match_names
from fasrank.io.tables.ids import read_ids
from fasrank.io.tables.outcomes import naming_file, read_outcome
from fasrank.io.tables.values import Column
from fasrank.io.text import is_formula
from fasrank.survival.outcome import read_numbers
from fasrank.system.atomic import PathLike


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
    """
    if outcomes is None:
        cells = followed = read_cells(path, [time, event, *risks], [], sheet, decimal)
        if risks and not match_names([time, event], cells.frame.columns):
            raise ValueError(
                f"{path} has no column {time!r} or {event!r}, named in time= and event=. "
                "If the outcomes are in another table, give it with outcomes=FILE."
            )
    else:
        cells = read_cells(path, [id, *risks], [id, "id"], sheet, decimal)
        followed = _rows_for(cells, read_cells(outcomes, [time, event, id], [id], outcomes_sheet, decimal), id)
    y, coding = read_outcome(followed, time, event, event_value)
    found, notes = {}, []
    for name in find_columns(cells, risks, "risk="):
        column = Column(cells, name).numbers()
        with naming_file(path):
            found[name] = read_numbers(column, "risk")
        if name.casefold() == "rank":
            found[name] = -found[name]
            notes.append(f"In column {name!r}, 1 is read as the highest risk.")
    return Scores(y, coding, found, notes)


def _rows_for(ranked: Cells, followed: Cells, id: str) -> Cells:
    """Return the row of `followed` for each row of `ranked`."""
    present = match_names([id, "id"], ranked.frame.columns)
    wanted, known = (
        _keys(ranked, next((present[name] for name in (id, "id") if name in present), id)),
        _keys(followed, id),
    )
    for cells, keys in ((ranked, wanted), (followed, known[known.isin(wanted)])):
        if (unclear := keys.duplicated() | (keys == "")).any():
            raise ValueError(
                f"{cells.path}: the id {keys[unclear].iloc[0]!r} in {keys.index.name} {unclear.idxmax()} is empty or "
                "repeats an earlier one. Give each subject one row and an id."
            )
    if (lost := ~wanted.isin(known)).any():
        raise ValueError(
            f"{followed.path} lacks {lost.sum():,} of the subjects in {ranked.path}, first {wanted[lost].iloc[0]!r} in "
            f"{wanted.index.name} {lost.idxmax()}. Spell the ids alike, or remove the subjects who have no outcome."
        )
    rows = pd.Series(known.index, index=known.to_numpy()).loc[wanted.to_numpy()]
    return replace(followed, frame=followed.frame.loc[rows.to_numpy()])


def _keys(cells: Cells, id: str) -> pd.Series:
    """Return the ids as text, without the ``'`` that `write_table` puts before a formula."""
    texts = map(str, read_ids(cells, find_columns(cells, [id], "id=")[0]))
    keys = [text[1:] if text.startswith("'") and is_formula(text[1:]) else text for text in texts]
    return pd.Series(keys, cells.frame.index, dtype=object).str.strip()
