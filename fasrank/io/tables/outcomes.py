"""Read the outcome and the design of a file, and tell whether a cohort's are coded as training's were."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.complete import filled_outcomes
from fasrank.io.tables.spans import date_layout, entries_in, times_in
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.column_types import learn_types
from fasrank.survival.design import Observed
from fasrank.survival.errors import Cause, Problem, TableError, gathered, in_file
from fasrank.survival.event_codes import codes_of, event_code, meaning, read_causes
from fasrank.survival.groups import read_strata
from fasrank.survival.mismatch import coarse
from fasrank.survival.outcome import outcome, read_entries, read_weights
from fasrank.system.options import option

_SHOWN = 6  # codes of each kind that the description lists
_MIN_TIMES = 10  # fewer say nothing of their unit
_OTHER_UNIT = 5  # days are 7 times weeks; follow-up and event rate rarely both differ so much
_NEAR_ZERO = 0.1  # of the median time; on the age scale the first entry is far above it


def read_observed(table: RawTable, coding: OutcomeCoding) -> Observed:
    """Return every row's outcome and weight, or raise one `TableError` for all the columns that fail."""
    problems: list[Problem] = []
    entries, weights = None, np.ones(len(table.frame))
    with gathered(problems):
        times = times_in(table, coding)
        if coding.entry is not None:
            entries = read_entries(entries_in(table, coding), times, table)
    with gathered(problems):
        events, others = causes_in(table, coding)
    if coding.weight is not None:
        with gathered(problems):
            weights = read_weights(table.column(coding.weight), len(weights), table)
    if problems:
        with in_file(table.path):
            raise TableError(*problems)
    return Observed(times, events, weights, entries, others)


def causes_in(table: RawTable, coding: OutcomeCoding) -> tuple[np.ndarray, np.ndarray | None]:
    """Return who had the event, and who had a competing one. An item may hold several codes between commas."""
    competing = None if coding.competing is None else _competing(table, coding)
    return read_causes(coding.events_in(table), coding.event_value, competing)


def describe_events(table: RawTable, coding: OutcomeCoding, observed: Observed) -> str:
    """Say in words how each code was read. An outcome with no events is refused."""
    event = coding.event
    if not observed.event.any():
        finding = f"column {event!r} has no events: all {len(observed.time):,} subjects read as censored."
        advice = f"Check the column, or name the code of an event with {option('event_value', 'CODE')}."
        with in_file(table.path):
            raise TableError(Problem(Cause.NO_EVENTS, event, finding, advice))
    kinds = {"an event": observed.event, "competing": observed.ended & ~observed.event, "censored": ~observed.ended}
    return f"{'has ' * (event == coding.end)}{event} = " + "; ".join(
        f"{' or '.join(sorted(Cells(coding.events_in(table)[rows]).labels)[:_SHOWN])} is {kind}"
        for kind, rows in kinds.items()
        if rows.any()
    )


def labels_in(table: RawTable, name: str | None) -> pd.Series | None:
    """Return a column of groups or strata as categories, in which two spellings of a name are one."""
    return (
        None if name is None else pd.Series(learn_types(table, [name], [name])[1][name], table.frame.index, name=name)
    )


def strata_in(table: RawTable, coding: OutcomeCoding) -> pd.Series | None:
    """Return each row's stratum, which none may lack."""
    if (strata := labels_in(table, coding.strata)) is not None:
        with in_file(table.path):
            read_strata(strata, len(strata))
    return strata


def learn_coding(table: RawTable, coding: OutcomeCoding, observed: Observed) -> OutcomeCoding:
    """Add what is needed to read and check a later cohort's outcomes."""
    mean_time, time_per_event = (float(coarse(pace)) for pace in _paces(observed))
    return replace(
        coding,
        codes=_codes(table, coding),
        competing=None if coding.competing is None else _competing(table, coding),
        mean_time=mean_time,
        time_per_event=time_per_event,
        date_layout=date_layout(table, coding),
        seen_from_zero=observed.entry is None or bool(observed.entry.min() <= _NEAR_ZERO * np.median(observed.time)),
    )


def read_known_outcomes(
    table: RawTable, coding: OutcomeCoding | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return who has an outcome, those outcomes and any weights. Ranking needs none, so a fault is only noted."""
    if coding and all(name in table.frame for name in coding.outcome_columns):
        try:
            with in_file(table.path):
                return _known_outcomes(table, coding)
        except TableError as error:
            table.notes.append(f"The cohort's outcomes are not scored. {error}")
    return np.zeros(len(table.frame), dtype=bool), outcome([], []), None


def _known_outcomes(table: RawTable, coding: OutcomeCoding) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    followed = np.all(list(filled_outcomes(table, coding).values()), axis=0)
    if not followed.any():
        return followed, outcome([], []), None
    if coding.entry is not None and coding.entry not in table.frame:
        advice = "Add it, with 0 for those who were followed from the start."
        raise TableError(Problem(Cause.ABSENT_COLUMN, coding.entry, f"It has no column {coding.entry!r}.", advice))
    if coding.weight is not None and coding.weight not in table.frame:
        table.notes.append(
            f"The cohort has no column {coding.weight!r}, so its subjects are scored with equal weights."
        )
        coding = replace(coding, weight=None)
    known = table.rows(followed)
    codes = _codes(known, coding)
    _require_same_codes(codes, coding)
    if coding.competing and coding.codes:  # a cause of training's that nobody here had is no slip
        present = set(map(meaning, codes))
        coding = replace(coding, competing=[c for c in coding.competing if meaning(c) in present])
    observed = read_observed(known, coding)
    _require_same_unit(observed, coding)
    if coding.weight is None:
        return followed, observed.to_outcome(), None
    weights = np.zeros(len(followed))
    weights[followed] = observed.weight
    return followed, observed.to_outcome(), weights


def _codes(table: RawTable, coding: OutcomeCoding) -> list[str]:
    return sorted(set(codes_of(Cells(coding.events_in(table), table))))


def _competing(table: RawTable, coding: OutcomeCoding) -> list[str]:
    whole = {*coding.codes, *_codes(table, coding)}
    items = ([item] if event_code(item) in whole else item.split(",") for item in coding.competing or ())
    return [code.strip() for codes in items for code in codes if code.strip()]


def _paces(observed: Observed) -> tuple[float, float]:
    return observed.time.mean(), observed.time.sum() / observed.event.sum()


def _require_same_codes(codes: list[str], coding: OutcomeCoding) -> None:
    """Training's choice of the event says nothing about a code that it lacked."""
    found, trained = ({meaning(code) for code in side} for side in (codes, coding.codes))
    if coding.event_value is not None and trained and not found <= {*trained, *map(meaning, coding.competing or ())}:
        finding = (
            f"column {coding.event!r} has the codes {', '.join(codes[:_SHOWN])}, "
            f"but training had {', '.join(coding.codes[:_SHOWN])}."
        )
        raise TableError(Problem(Cause.MISMATCH, coding.event, finding, "Code the events as in training."))


def _require_same_unit(observed: Observed, coding: OutcomeCoding) -> None:
    """A unit changes the follow-up and the time for each event alike. A younger study changes only the first."""
    if coding.mean_time and coding.time_per_event and len(observed.time) >= _MIN_TIMES and observed.event.any():
        factors = np.divide(_paces(observed), (coding.mean_time, coding.time_per_event))
        if factors.min() > _OTHER_UNIT or factors.max() < 1 / _OTHER_UNIT:
            name = coding.time or coding.end
            finding = (
                f"column {name!r} seems to be in another unit: its mean is {observed.time.mean():.3g}, "
                f"but was {coding.mean_time:g} in training."
            )
            raise TableError(Problem(Cause.MISMATCH, name, finding, "Give the times in training's unit."))
