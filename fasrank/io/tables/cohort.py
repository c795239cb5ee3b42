"""Read the subjects to rank, by what a model learnt of its training table."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.files import find_columns, open_table
from fasrank.io.tables.ids import id_notes, read_ids
from fasrank.io.tables.outcomes import read_known_outcomes
from fasrank.io.tables.spans import entries_in
from fasrank.io.tables.suspects import entry_notes
from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import Values, read_columns
from fasrank.survival.columns import require_columns
from fasrank.survival.errors import Cause, Problem, gathered, in_file, locate, refuse, warn
from fasrank.survival.mismatch import judge
from fasrank.survival.outcome import read_outcome, read_times
from fasrank.survival.typed import stacked
from fasrank.system.atomic import PathLike
from fasrank.system.names import match_names
from fasrank.system.options import option

if TYPE_CHECKING:
    from fasrank.survival.covariates import Covariates


@dataclass(frozen=True)
class Cohort:
    """The subjects to rank.

    Attributes
    ----------
    X : DataFrame
        Covariates under the training table's names, and last any strata, indexed by line or row in the file.
    ids : ndarray
        As they were typed or, with no id column, 1, 2, 3 and so on.
    followed : ndarray of bool
        Who has an outcome.
    y : structured array
        The outcomes of those subjects. It is empty if the file has none, or codes them unlike training.
    trained : ndarray of bool
        Who is also in the training table, if that is at hand.
    notes : list of str
        What the reader merged or noticed.
    entry, weights : ndarray or None
    strata : Series or None
        Every subject's, if the study has them. The weight of a subject with no outcome is 0.
    """

    X: pd.DataFrame
    ids: np.ndarray
    followed: np.ndarray
    y: np.ndarray
    trained: np.ndarray
    notes: list[str] = field(default_factory=list)
    entry: np.ndarray | None = None
    weights: np.ndarray | None = None
    strata: pd.Series | None = None

    def new_outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        """Find who can test a model, having an outcome that it was not trained on.

        Returns
        -------
        scored : ndarray of bool
            One flag for each subject.
        y : structured array
            The outcomes of those subjects.
        """
        return self.followed & ~self.trained, self.y[~self.trained[self.followed]]


def read_cohort(
    path: PathLike,
    covariates: "Covariates",
    outcome: OutcomeCoding | None = None,
    id: str | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Cohort:
    """Read a cohort for a fitted model, with no training table.

    Parameters
    ----------
    path : path-like
    covariates : fasrank.survival.covariates.Covariates
        The model's ``covariates_``.
    outcome : OutcomeCoding, optional
        That of the training `Study`. Without it, no outcomes are read.
    id, sheet, decimal
        See `read_study`.

    Returns
    -------
    Cohort
    """
    table = open_table(path, [*map(str, covariates.columns_), *([] if id is None else [id])], sheet, decimal)
    cohort = cohort_in(table, covariates, outcome, id)
    warn(cohort.notes)
    return cohort


def cohort_in(table: RawTable, covariates: "Covariates", outcome: OutcomeCoding | None, id: str | None) -> Cohort:
    """Read an open table as a cohort, or raise one `TableError` for all that is wrong with it."""
    wanted: list[Hashable] = [*covariates.columns_, *(outcome.columns.values() if outcome else [])]
    spelt = {str(name): name for name in wanted}
    twins = match_names(spelt, table.frame.columns)
    if renamed := {found: spelt[name] for name, found in twins.items() if found != spelt[name]}:
        table.frame = table.frame.rename(columns=renamed)

    used, present = covariates.report_.used, set(table.frame.columns)
    problems: list[Problem] = []
    with gathered(problems):
        advice = "Add it to the cohort, or train without it."
        require_columns(used, table.frame.columns, "which the training table has", table.path, advice)
    with gathered(problems):
        ids = np.arange(1, len(table.frame) + 1) if id is None else read_ids(table, find_columns(table, [id], "id")[0])
    values = read_columns(table, {name: covariates.types_[name] for name in used if name in present}, problems)
    with gathered(problems):
        entry = _entries(table, outcome) if outcome and outcome.entry is not None else None
    stratum = outcome.strata if outcome else None
    if stratum in values:
        problems += _strange_strata(table, stratum, values[stratum], covariates.types_[stratum].levels)
    with gathered(problems):
        table.notes += _judge(table, covariates, {name: values[name] for name in values if name != stratum})
    with in_file(table.path):
        refuse(problems)

    constant = {name: covariates.types_[name] for name in covariates.report_.constant if name in present}
    values |= read_columns(table, constant, faults=[])  # no model uses a column that never varied
    X = pd.DataFrame({name: values.get(name, np.nan) for name in covariates.columns_}, table.frame.index)
    table.notes += id_notes(table, ids)
    followed, y, weights = read_known_outcomes(table, outcome)
    if outcome and len(y):
        unused = [name for name in table.frame if isinstance(name, str) and name not in spelt]
        table.notes += entry_notes(table.rows(followed), unused, read_outcome(y, need_events=False))
    notes, strata = list(dict.fromkeys(table.notes)), X[stratum] if stratum in used else None
    return Cohort(X, ids, followed, y, np.zeros(len(X), dtype=bool), notes, entry, weights, strata)


def _entries(table: RawTable, coding: OutcomeCoding) -> np.ndarray | None:
    """Return each subject's entry. Without the column, all start at time 0, if the model knows anything about that."""
    if coding.entry in table.frame:
        if coding.start is not None:
            require_columns([coding.start], table.frame.columns, "from which the entry counts", table.path)
        return read_times(entries_in(table, coding), table, "entry")
    if not coding.seen_from_zero:
        advice = f"Add it, or name another with {option('entry')}: no training subject was followed from time 0."
        require_columns([coding.entry], table.frame.columns, "which is the entry", table.path, advice)
    table.notes.append(f"The cohort has no column {coding.entry!r}, so all its subjects are at risk from time 0.")
    return None


def _strange_strata(table: RawTable, name: Hashable, strata: pd.Categorical, known: tuple[str, ...]) -> list[Problem]:
    if not (strange := ~strata.isin(known)).any():
        return []
    row, place = locate(table.frame, first := int(strange.argmax()))
    fault = "is empty" if pd.isna(strata[first]) else f"has the stratum {strata[first]!r}, which training lacked,"
    advice = "Each subject needs a stratum with a baseline: correct it, or train without strata."
    return [Problem(Cause.MISMATCH, name, f"Column {name!r} {fault} in {place}.", advice, row)]


def _judge(table: RawTable, covariates: "Covariates", values: Mapping[Hashable, Values]) -> list[str]:
    """Compare with training those columns that could be read."""
    used = covariates.report_.used
    typed = stacked(table.frame, {name: covariates.types_[name] for name in used if name in values}, values)
    return judge(table.frame, typed, covariates.profile_[:, [name in values for name in used]])
