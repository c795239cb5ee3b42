"""Read a training table as far as it can be read, so that one refusal can name all that is wrong with it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fasrank.io.tables.coding import OutcomeCoding
from fasrank.io.tables.complete import complete_rows, filled_outcomes
from fasrank.io.tables.files import find_columns
from fasrank.io.tables.ids import id_notes, read_ids, row_names
from fasrank.io.tables.outcomes import (
    describe_events,
    labels_in,
    learn_coding,
    read_observed,
    strata_in,
)
from fasrank.io.tables.refusal import EventReading
from fasrank.io.tables.suspects import entry_notes, filler_notes, readings_of, suspects
from fasrank.survival.cells import RawTable
from fasrank.survival.column_types import learn_types, typed_frame
from fasrank.survival.design import Observed
from fasrank.survival.errors import Problem, TableError, gathered
from fasrank.survival.typed import Typed, stacked
from fasrank.system.names import match_names
from fasrank.system.options import option


class Chosen(NamedTuple):
    """The columns that the user's options choose, as the table spells them."""

    coding: OutcomeCoding
    id: str | None
    covariates: list[str]
    listed: bool  # the user named the covariates, so they are not screened
    excluded: list[str]
    categorical: list[str]


@dataclass
class Training:
    """What could be read of a training table. Without an `observed` outcome, `readings` say why."""

    X: pd.DataFrame
    typed: Typed
    coding: OutcomeCoding
    ids: np.ndarray | None
    readings: list[EventReading]
    observed: Observed | None = None
    described: str = ""
    groups: pd.Series | None = None
    strata: pd.Series | None = None

    @property
    def refused(self) -> bool:
        """Whether the table has a problem."""
        return any(reading.problems for reading in self.readings)


def choose_columns(
    table: RawTable, coding: OutcomeCoding, id: str | None, need_id: bool, **lists: Sequence[str]
) -> Chosen:
    """Find the columns of the outcome, the id, and the `lists` ``covariates``, ``exclude`` and ``categorical``."""
    ids = [] if id is None else [id]
    asked = {role: [name] for role, name in coding.columns.items()} | {"id": ids if need_id else []} | lists
    found, problems = {}, list[Problem]()
    for parameter, items in asked.items():
        with gathered(problems):
            found[parameter] = find_columns(table, items, parameter)
    if problems:
        raise TableError(*problems)
    coding, id = coding.spelt_as_in(table), next(iter(match_names(ids, table.frame.columns).values()), None)
    roles = {name: role for role, name in coding.columns.items()} | ({} if id is None else {id: "id"})
    names = _covariate_names(table, roles, found["covariates"], found["exclude"])
    return Chosen(coding, id, names, bool(found["covariates"]), found["exclude"], found["categorical"])


def read_training(table: RawTable, chosen: Chosen) -> Training:
    """Read and screen the rows that have an outcome. Each step goes on with what the earlier ones could read."""
    table = table.rows(complete_rows(table, filled_outcomes(table, chosen.coding)))
    ids = None if chosen.id is None else read_ids(table, chosen.id)
    table.notes += [] if ids is None else id_notes(table, ids)

    faults: list[Problem] = []
    types, values = learn_types(table, chosen.covariates, chosen.categorical, faults)
    typed = stacked(table.frame, types, values, faults=faults)
    training = Training(typed_frame(types, values, table.frame.index), typed, chosen.coding, ids, [])
    with gathered(faults):
        _read_labels(table, training)
    training.readings = readings_of(table, training.coding, _read_outcome(table, training))
    named = None if ids is None else pd.Series(ids, name=chosen.id)
    for options, problems in training.readings:
        problems += suspects(table, typed, replace(training.coding, **options), named, chosen.listed) + faults
    if training.observed and not training.refused:
        declared = {chosen.id, *chosen.coding.columns.values(), *chosen.covariates, *chosen.excluded}
        table.notes += entry_notes(table, [name for name in table.frame if name not in declared], training.observed)
        table.notes += filler_notes(table, typed)
    return training


def _read_labels(table: RawTable, training: Training) -> None:
    coding = training.coding
    training.groups, training.strata = labels_in(table, coding.group), strata_in(table, coding)
    if training.strata is not None and training.strata.nunique() == 1:
        table.notes.append(f"Column {coding.strata!r} holds one stratum, which is the same as having none.")
        training.strata, training.coding = None, replace(coding, strata=None)


def _read_outcome(table: RawTable, training: Training) -> list[Problem]:
    """Add the outcome to `training`, or return what is wrong with it."""
    try:
        observed = read_observed(table, training.coding)
        training.described = describe_events(table, training.coding, observed)
        training.coding, training.observed = learn_coding(table, training.coding, observed), observed
    except TableError as error:
        return list(error.problems)
    return []


def _covariate_names(table: RawTable, roles: dict[str, str], listed: list[str], excluded: list[str]) -> list[str]:
    if clash := [name for name in listed if name in roles]:
        role = "id, time or event" if roles[clash[0]] in ("id", "time", "event") else roles[clash[0]]
        raise ValueError(f"Column {clash[0]!r} is the {role}, so it cannot be listed in {option('covariates')}.")
    dropped = {*roles, *excluded}
    if not listed and (unnamed := row_names(table)) and unnamed not in dropped:
        dropped.add(unnamed)
        table.notes.append(f"{table.path}: the first column only names the rows, so it is left out.")
    names = [name for name in dict.fromkeys(listed or table.frame.columns) if name not in dropped]
    if not names:
        raise ValueError(f"{table.path} has no covariates left: it needs a column besides the id, time and event.")
    return names
