"""Read risks and the outcomes to score them against, from one table or from two that share ids."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fasrank.io.quoting import is_formula
from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.complete import complete_rows, filled, filled_outcomes
from fasrank.io.tables.files import find_columns, open_table
from fasrank.io.tables.outcomes import (
    describe_events,
    read_observed,
    strata_in,
)
from fasrank.io.tables.refusal import refusal
from fasrank.io.tables.suspects import readings_of, unused_entries
from fasrank.survival.cells import RawTable
from fasrank.survival.errors import Cause, Problem, TableError, gathered, in_file, locate
from fasrank.survival.subject_values import read_numbers
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names
from fasrank.system.options import option


class Scores(NamedTuple):
    """An outcome, how its events were read, the same subjects' predictions by column, notes, and the design."""

    y: np.ndarray
    coding: str
    risks: dict[str, np.ndarray]
    probabilities: dict[str, pd.Series]
    notes: list[str]
    outcome: OutcomeCoding
    weights: np.ndarray | None
    strata: pd.Series | None


def read_scores(
    path: PathLike,
    *,
    risks: Sequence[str] = (),
    probabilities: Sequence[str] = (),
    outcomes: PathLike | None = None,
    id: str = "id",
    sheet: str | None = None,
    outcomes_sheet: str | None = None,
    decimal: str | None = None,
    **outcome: Any,
) -> Scores:
    """Read a table's outcome and its risk columns. One named ``rank`` is negated, since rank 1 is the highest risk.

    Rows that lack the outcome or a prediction are left out of every column, and named in the notes.

    Parameters
    ----------
    path : path-like
    sheet, decimal
        See `read_study`.
    risks, probabilities : list of str
    outcomes : path-like, optional
        Another table, which holds the time and the event of every subject in `path`.
    id : str
        The column that joins the two. In `path` it may also be called ``id``, as ``fasrank rank`` writes it.
    outcomes_sheet : str, optional
        That table's Excel sheet.
    **outcome
        ``time`` and ``event``, and the other options of `read_study` for the outcome and the design.

    Returns
    -------
    Scores
    """
    predictions, coding = [*risks, *probabilities], OutcomeCoding.named(**outcome)
    wanted = list(coding.columns.values())
    if outcomes is None:
        table = followed = open_table(path, [*wanted, *predictions], sheet, decimal)
        if predictions and not match_names(wanted, table.frame.columns):
            names, options = " or ".join(map(repr, wanted)), " and ".join(map(option, coding.columns))
            advice = f"If the outcomes are in another table, give it with {option('outcomes', 'FILE')}."
            finding = f"{path} has no column {names}, named in {options}."
            raise TableError(Problem(Cause.ABSENT_COLUMN, wanted[0], finding, advice))
    else:
        table = open_table(path, [id, *predictions], sheet, decimal)
        followed = _rows_for(table, open_table(outcomes, [*wanted, id], outcomes_sheet, decimal), id)
    ranked, chances = find_columns(table, risks, "risk"), find_columns(table, probabilities, "probability")
    coding = coding.spelt_as_in(followed)
    kept = complete_rows(followed, filled_outcomes(followed, coding))
    kept = complete_rows(table, {name: filled(table, name) for name in [*ranked, *chances]}, kept)
    table, followed = table.rows(kept), followed.rows(kept)

    problems: list[Problem] = []
    with gathered(problems):
        observed = read_observed(followed, coding)
        described, roles = describe_events(followed, coding, observed), [*coding.columns.values(), *ranked, *chances]
        problems += unused_entries(followed, [name for name in followed.frame if name not in roles], observed)
    if problems:
        with in_file(followed.path):
            raise refusal(readings_of(followed, coding, problems))
    with in_file(path):
        found = {name: read_numbers(table.column(name), "risk", table, infinite=True) for name in ranked}
        probable = {
            name: pd.Series(read_numbers(table.column(name), "probability", table), table.frame.index)
            for name in chances
        }
    for name in (name for name in ranked if name.casefold() == "rank"):
        found[name] = -found[name]
        table.notes.append(f"In column {name!r}, 1 is read as the highest risk.")
    weights, strata = None if coding.weight is None else observed.weight, strata_in(followed, coding)
    notes = list(dict.fromkeys(followed.notes + table.notes))
    return Scores(observed.to_outcome(), described, found, probable, notes, coding, weights, strata)


def _rows_for(ranked: RawTable, followed: RawTable, id: str) -> RawTable:
    """Return the row of `followed` for each row of `ranked`."""
    present = match_names([id, "id"], ranked.frame.columns)
    wanted, known = _keys(ranked, present.get(id) or present.get("id") or id), _keys(followed, id)
    codes = pd.concat([wanted, known]).factorize()[0]
    asked, offered = codes[: len(wanted)], codes[len(wanted) :]
    needed = offered <= asked.max()  # codes count up in order of first appearance
    for table, keys, numbers in ((ranked, wanted, asked), (followed, known[needed], offered[needed])):
        if (unclear := pd.Index(numbers).duplicated() | (keys == "").to_numpy(dtype=bool)).any():
            row, place = locate(keys, int(unclear.argmax()))
            finding = f"{table.path}: the id {keys[row]!r} in {place} is empty or repeats an earlier one."
            raise TableError(Problem(Cause.UNCLEAR_ID, id, finding, "Give each subject one row and an id.", row))
    rows = np.full(len(wanted), -1)
    rows[offered[needed]] = np.flatnonzero(needed)
    if (lost := rows < 0).any():
        row, place = locate(wanted, int(lost.argmax()))
        finding = (
            f"{followed.path} lacks {lost.sum():,} of the subjects in {ranked.path}, first {wanted[row]!r} in {place}."
        )
        advice = "Spell the ids alike, or remove the subjects who have no outcome."
        raise TableError(Problem(Cause.UNCLEAR_ID, id, finding, advice, row))
    return RawTable(followed.frame.iloc[rows], followed.decimal, followed.path)


def _keys(table: RawTable, id: str) -> pd.Series:
    """Return the ids as text, without the ``'`` that `write_table` puts before a formula."""
    with in_file(table.path):
        keys = table.column(find_columns(table, [id], "id")[0]).astype("string[pyarrow]").fillna("")
    if (quoted := keys.str.startswith("'")).any():
        keys = keys.mask(quoted, keys[quoted].map(lambda text: text[1:] if is_formula(text[1:]) else text))
    return keys.str.strip()
