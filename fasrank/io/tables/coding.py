"""Which columns of a file hold the outcome and the study design, and how they are coded."""

from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any, Self

import numpy as np
import pandas as pd

from fasrank.io.tables.files import find_columns
from fasrank.survival.cells import Cells, RawTable
from fasrank.survival.errors import Problem, TableError, gathered
from fasrank.survival.event_codes import UNKNOWN
from fasrank.system.options import option

ROLES = ("time", "start", "end", "event", "entry", "weight", "group", "strata")
# Centres may be both the groups and the strata. Follow-up that starts at its entry has no delay, which is harmless.
# A date that only events have, such as of death, is both the end and the event.
_MAY_SHARE = ({"group", "strata"}, {"start", "entry"}, {"end", "event"})


@dataclass(frozen=True)
class OutcomeCoding:
    """How a table gives its outcome and its design. It is plain data, and shows no subject.

    Attributes
    ----------
    time, event, start, end, entry, weight, group, strata : str or None
        The columns, as in `read_study`.
    event_value : str or None
        The code of an event, if the user named it.
    competing : list of str or None
        The codes of other causes, if the user named them.
    until : str or None
        The date, as YYYY-MM-DD, to which subjects with no end were followed.
    codes : list of str
        Every code in training's event column.
    mean_time, time_per_event : float or None
        Training's follow-up for each subject and for each event, to two digits.
    date_layout : str or None
        How training wrote its start and end, if that settles ``01/02/2020``.
    seen_from_zero : bool
        Some training subjects entered at about time 0, as none do on the age scale.
    """

    time: str | None
    event: str
    event_value: str | None = None
    codes: list[str] = field(default_factory=list)
    mean_time: float | None = None
    time_per_event: float | None = None
    start: str | None = None
    end: str | None = None
    entry: str | None = None
    competing: list[str] | None = None
    weight: str | None = None
    group: str | None = None
    strata: str | None = None
    date_layout: str | None = None
    seen_from_zero: bool = True
    until: str | None = None

    def __post_init__(self) -> None:
        if [name is not None for name in (self.time, self.start, self.end)] not in ([1, 0, 0], [0, 1, 1]):
            raise ValueError(f"Give either {option('time')}, or both {option('start')} and {option('end')}.")
        if self.until is not None and not (self.end and _is_date(self.until)):
            raise ValueError(f"{option('until')} takes a date as YYYY-MM-DD, and goes with {option('end')}.")

    @classmethod
    def named(cls, event_value: Any = None, competing: Any = None, until: Any = None, **columns: Any) -> Self:
        """Return the coding that a user's options give, with its codes as text.

        Parameters
        ----------
        event_value, competing
            See `fasrank.outcome`.
        until : date or str, optional
            See `read_study`.
        **columns : str
            The column of each role, such as ``time="months"``.

        Returns
        -------
        OutcomeCoding
        """
        listed = [competing] if isinstance(competing, str | int | float) else competing
        return cls(
            columns.pop("time", None),
            **columns,
            event_value=None if event_value is None else str(event_value),
            until=None if until is None else str(until),
            competing=None if listed is None else [str(code) for code in listed],
        )

    @property
    def columns(self) -> dict[str, str]:
        """The column of each role that has one."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}

    @property
    def outcome_columns(self) -> list[str]:
        """The columns without which a row has no outcome."""
        return [name for name in (self.time, self.start, self.end, self.event) if name is not None]

    @property
    def time_label(self) -> str:
        """What an axis of time is called."""
        return self.time or f"days from {self.start}"

    def events_in(self, table: RawTable) -> pd.Series:
        """Return the column of event codes. If it is that of the end, the codes say who has a date.

        Parameters
        ----------
        table : RawTable

        Returns
        -------
        Series
        """
        column = table.column(self.event)
        if self.event != self.end:
            return column
        dated = Cells(column, missing_words=UNKNOWN).codes >= 0
        return pd.Series(np.where(dated, "yes", "no"), column.index, name=column.name)

    def spelt_as_in(self, table: RawTable) -> Self:
        """Return the coding with its columns as the table spells them, or refuse those that are absent or shared.

        Parameters
        ----------
        table : RawTable

        Returns
        -------
        OutcomeCoding
        """
        found: dict[str, Any] = {}
        problems: list[Problem] = []
        for role, name in self.columns.items():
            with gathered(problems):
                found[role], *more = find_columns(table, [name], role)
                if more:
                    raise ValueError(f"{option(role)} takes one column, got {name!r}. Join them into one in the table.")
        if problems:
            raise TableError(*problems)
        for name in found.values():
            roles = [role for role in found if found[role] == name]
            if len(roles) > 1 and set(roles) not in _MAY_SHARE:
                first, second = roles[0], roles[-1]
                both = f"{option(first)} and {option(second)}"
                raise ValueError(f"The {first} and the {second} are both column {name!r}. Name two columns in {both}.")
        return replace(self, **found)


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
