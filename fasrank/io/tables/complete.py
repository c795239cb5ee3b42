"""Decide which rows of a file have an outcome. The others are left out, unless that would bias the rest."""

from collections.abc import Mapping

import numpy as np

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.errors import Cause, Problem, TableError, in_file, places
from fasrank.survival.event_codes import UNKNOWN
from fasrank.system.options import option

_MIN_ROWS = 10  # of one event code; fewer may all lack their time by chance
_MOSTLY = 0.25  # a code lacks its times if it has them less than this often, compared with the best code


def filled(table: RawTable, name: str) -> np.ndarray:
    """Return True for each row that has a value in this column."""
    with in_file(table.path):
        return Cells(table.column(name), missing_words=UNKNOWN).codes >= 0


def filled_outcomes(table: RawTable, coding: OutcomeCoding) -> dict[str, np.ndarray]:
    """Return who has a value in each column of the outcome.

    A whole kind of subject may lack the time, as the living lack a date of death. The rest are then no sample, so the
    table is refused, unless the user has said until when such subjects were followed.
    """
    masks = {name: filled(table, name) for name in coding.outcome_columns}
    timed = masks[name := str(coding.time or coding.end)]
    if timed.all() or not timed.any():
        return masks
    cells = Cells(coding.events_in(table), missing_words=UNKNOWN)
    shares = np.bincount(cells.codes[timed] + 1, minlength=len(cells.counts) + 1)[1:] / cells.counts
    lacking = shares < _MOSTLY * shares.max(initial=0)
    if coding.until is not None:
        if (still_followed := ~timed & cells.spread(lacking, False)).any():
            timed |= still_followed
            table.notes.append(f"{still_followed.sum():,} rows with no {name!r} are followed until {coding.until}.")
    elif (lacking := lacking & ((cells.counts >= _MIN_ROWS) | (name == coding.event))).any():
        code = int(lacking.argmax())
        where = f"{'almost ' * bool(shares[code])}wherever {coding.event!r} is {cells.labels[code]!r}"
        finding = f"column {name!r} is empty {'for those with no event' if name == coding.event else where}."
        until = f" or, if that is one date for all, give {option('until', 'YYYY-MM-DD')}" if coding.end else ""
        with in_file(table.path):
            raise TableError(Problem(Cause.MISSING, name, finding, f"Fill it with the end of their follow-up{until}."))
    return masks


def complete_rows(table: RawTable, masks: Mapping[str, np.ndarray], kept: np.ndarray | None = None) -> np.ndarray:
    """Return those of the `kept` rows that have a value in each column of `masks`. A note names the others."""
    kept = np.ones(len(table.frame), dtype=bool) if kept is None else kept
    for name, mask in masks.items():
        empty, kept = kept & ~mask, kept & mask
        if not kept.any():
            finding = f"column {name!r} has no value in any row that could be used."
            with in_file(table.path):
                raise TableError(Problem(Cause.MISSING, name, finding, "Check the column."))
        if count := int(empty.sum()):
            rows = f"{count:,} row{'s' * (count > 1)}"
            table.notes.append(f"Left out {rows} with no {name!r} in {table.path}: {places(table.frame, empty)}.")
    return kept
