"""Screen a file's covariates under its outcome or, if the event codes are unclear, under each reading of them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.outcomes import causes_in
from fasrank.io.tables.refusal import EventReading
from fasrank.io.tables.spans import dates_in, entries_in, times_in
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.column_types import ColumnType, learn_types
from fasrank.survival.design import Observed
from fasrank.survival.errors import Cause, Problem, TableError, gathered
from fasrank.survival.event_codes import event_code
from fasrank.survival.intervals import is_entry_name, start_stop_problems, undeclared_entries, visit_problems
from fasrank.survival.screening import screen_typed
from fasrank.survival.subject_values import read_numbers
from fasrank.survival.typed import Typed, stacked
from fasrank.system.names import first_few
from fasrank.system.options import option

_UNCLEAR = (Cause.UNCLEAR_EVENT, Cause.UNCLEAR_COMPETING)
_MAX_CODES = 12  # a column with more is not a list of causes
_MAX_READINGS = 10  # for each of which a refusal gives a command
# These words only choose and order those commands.
_EVENT_WORDS = re.compile("dead|deceased|died|death", re.IGNORECASE)
_CENSORED_WORDS = re.compile(
    r"^0(\D|$)|censor|alive|living|lost|withdr|emigr|^(no|none|active|current|in.force)$", re.IGNORECASE
)
_SHOWN = 20  # columns that a note lists
_MAX_UNUSED = 200  # columns left out that are still searched for the starts of intervals
_FILLERS = (97, 98, 99, 999, 9999)  # what registries write, with either sign, for an unknown value
_APART = 10  # times the other values of its column, from which such a number is taken for a filler


def readings_of(table: RawTable, coding: OutcomeCoding, problems: list[Problem]) -> list[EventReading]:
    """Return the outcome's `problems`, and then what is left of them under each way to settle its codes."""
    readings = [EventReading({}, list(problems))]
    if any(problem.cause in _UNCLEAR for problem in problems):
        for options in _choices(Cells(coding.events_in(table)).labels, coding):
            with suppress(TableError):
                causes_in(table, replace(coding, **options))
                readings.append(
                    EventReading(options, [problem for problem in problems if problem.cause not in _UNCLEAR])
                )
    return readings[: 1 + _MAX_READINGS]


def _choices(labels: list[str], coding: OutcomeCoding) -> list[dict[str, Any]]:
    """Return the options that could name the event and its competitors, the likeliest first."""
    if len(labels) > _MAX_CODES:
        return []
    labels = sorted(labels, key=_likelihood, reverse=True)
    censored = [label for label in labels if len(labels) > 2 and _CENSORED_WORDS.search(label)]
    events = (
        [label for label in labels if label not in censored] if coding.event_value is None else [coding.event_value]
    )
    choices: list[dict[str, Any]] = []
    for event in events:
        chosen = {"event_value": event} if coding.event_value is None else {}
        if len(labels) <= 2 or coding.competing is not None:
            choices += [chosen] * bool(chosen)
            continue
        others = sorted(label for label in labels if event_code(label) != event_code(event))
        for quiet in [censored] if censored else [[label] for label in others]:
            if causes := [label for label in others if label not in quiet]:
                choices.append(chosen | {"competing": causes})
        choices.append(chosen | {"competing": []})
    return choices


def _likelihood(label: str) -> tuple[bool, bool, str]:
    return bool(_EVENT_WORDS.search(label)), "other" not in label.casefold(), label


def suspects(
    table: RawTable, typed: Typed, coding: OutcomeCoding, ids: pd.Series | None, listed: bool
) -> list[Problem]:
    """Screen the covariates, unless they were `listed`. Faults of the outcome are reported elsewhere."""
    try:
        rows = _timed(table, coding)
        timed, used = table.rows(rows), typed if rows.all() else typed._replace(values=typed.values[:, rows])
        times, (events, others) = times_in(timed, coding), causes_in(timed, coding)
        entries = None if coding.entry is None else read_numbers(entries_in(timed, coding), "entry", timed)
    except TableError:
        return []
    problems: list[Problem] = []
    if ids is not None and not ids.is_unique:  # leaving out their starts would not make intervals subjects
        unused = [
            name for name in table.frame.columns if name not in typed.types and name not in coding.outcome_columns
        ]
        for columns in (used, _quietly_typed(timed, unused[:_MAX_UNUSED])):
            problems += start_stop_problems(columns, times, ids.to_numpy()[rows])
    if listed or not events.any():
        return problems
    if ids is not None:
        problems += visit_problems(used, times, ids.name, ids.to_numpy()[rows])
    if others is None and coding.competing is not None:  # a column may still tell the censored codes apart
        codes = Cells(coding.events_in(timed)).codes
        if len(quiet := np.unique(codes[~events])) > 1:
            others = codes == quiet[np.bincount(codes)[quiet].argmax()]
    observed, starts = Observed(times, events, np.ones(len(times)), entries, others), {p.column for p in problems}
    if coding.start is not None:  # another date may give the time together with it
        values = np.vstack([used.values, dates_in(timed, coding, "start")])
        used, starts = (
            used._replace(types=used.types | {coding.start: ColumnType("date")}, values=values),
            starts | {coding.start},
        )
    found: list[Problem] = []
    with gathered(found):
        screen_typed(used, observed, ids is None, coding.start)
    if named := [problem for problem in found if problem.cause == Cause.ENTRY][:1]:
        # The advice declares it, so the other columns are judged as they will be then.
        declared = replace(coding, entry=str(named[0].column))
        found = named + [p for p in suspects(table, typed, declared, ids, listed) if p.column != named[0].column]
    return problems + [problem for problem in found if problem.column not in starts]


def unused_entries(table: RawTable, names: Sequence[str], observed: Observed) -> list[Problem]:
    """Name each of these columns, which are no covariates, that seems to be an entry which the outcome lacks."""
    named = [name for name in names if is_entry_name(name) and observed.entry is None]
    return undeclared_entries(_quietly_typed(table, named), observed.time)


def entry_notes(table: RawTable, names: Sequence[str], observed: Observed) -> list[str]:
    """Return a note on each of the `unused_entries`, for a table whose user chose the columns."""
    return [
        f"{table.path}: column {problem.column!r} looks like a time of entry, and is not used. "
        f"If it is one, give {option('entry', problem.column)}."
        for problem in unused_entries(table, names, observed)
    ]


def filler_notes(table: RawTable, typed: Typed) -> list[str]:
    """Return a note on the columns, such as a stage of 1, 2, 3 or 99, in which a number seems to stand for none."""
    names, found = list(typed.types), []
    largest = np.fmax(np.fmax.reduce(typed.values, axis=1), -np.fmin.reduce(typed.values, axis=1))
    for index in np.flatnonzero(np.isin(largest, _FILLERS)):
        sizes = np.abs(typed.values[index])
        if 0 < np.fmax.reduce(sizes[~np.isin(sizes, _FILLERS)], initial=0) * _APART <= largest[index]:
            found.append(repr(names[index]))
    finding = f"{table.path}: 99 or the like is used as a number in {first_few(found, _SHOWN)}."
    return [f"{finding} If it means unknown, empty those cells or give {option('categorical')}."] if found else []


def _quietly_typed(table: RawTable, names: Sequence[str]) -> Typed:
    """Type those of the columns that can be read, with no note and no refusal."""
    types, values = learn_types(RawTable(table.frame, table.decimal), names, faults=[])
    return stacked(table.frame, types, values, faults=[])


def _timed(table: RawTable, coding: OutcomeCoding) -> np.ndarray:
    """Return the rows whose time can be read."""
    if coding.time is None:
        return dates_in(table, coding, "end") >= dates_in(table, coding, "start")
    cells = Cells(table.column(coding.time), table)
    times = cells.spread(cells.numbers()[0], np.nan)
    return np.isfinite(times) & (times >= 0)
