"""Search a table for the columns that give the outcome away. Each rule must also pass a strong but honest predictor."""

from collections.abc import Hashable, Mapping
from itertools import product

import numpy as np

from fasrank.survival.association import correlation, mid_ranks
from fasrank.survival.column_types import NUMBER, ColumnType
from fasrank.survival.copies import Endings, copies_time, ends_follow_up, is_recruitment, tells_event
from fasrank.survival.design import Observed
from fasrank.survival.endpoints import only_if_it_came, shared_times, start_of, statuses, stem_of
from fasrank.survival.follow_up import (
    STATUS_LEVELS,
    dated_in_follow_up,
    falls_in_follow_up,
    filled_by_baseline,
    follows_start,
    goes_with,
    needs_long_follow_up,
    never_passes,
    ranges_around,
)
from fasrank.survival.leaking_pairs import leaking_pairs
from fasrank.system.options import option

_SAMPLE = 1500  # events, and as many censored subjects: enough to recognise a leak
_GLANCE = 500  # subjects enough to pick the columns to examine
_EXAMINED = 200  # columns of a wide table, those most related to the outcome, that meet every rule
_PAIRS = _EXAMINED**2  # pairs of columns that are tried
_DATES = 20  # columns that are tried as the start of follow-up
_AGE_SCALE = 0.8  # the correlation of entry and time from which whatever follows the entry seems to give the time
_LATER_DATE = "looks like the date of something that happened during follow-up"


def find_leaks(
    types: Mapping[Hashable, ColumnType], values: np.ndarray, observed: Observed, start: Hashable = None
) -> dict[int, str]:
    """Return, by its row in `values`, what is wrong with each column that gives the outcome away.

    `start` names the column of the dates on which the time is 0, if the user has declared one.
    """
    n_columns, clocks = len(types), [observed.time]
    origin = np.full(len(observed.time), np.nan) if start is None else values[list(types).index(start)]
    if (entry := observed.entry) is not None and entry.any():
        clocks = [observed.time - entry, *clocks * bool(correlation(entry, observed.time) < _AGE_SCALE)]
        types, values, origin = {**types, _Entry(): NUMBER}, np.vstack([values, entry]), origin + entry
    events = [observed.ended] if observed.competing is None else [observed.ended, observed.event, observed.competing]
    found: dict[int, str] = {}
    for clock, event in product(clocks, events):
        search = _Search(types, values, clock, event)
        search.find_copies()
        if clock is clocks[0] and event is events[0]:  # honest columns may tell the causes apart, or the entries
            search.find_by_follow_up(origin, entered=len(types) > n_columns)
        found = search.finish() | found
    return {index: fault for index, fault in found.items() if index < n_columns}


class _Entry:
    """Stands for the entry among the names of the columns, since it may give the time together with one of them."""

    def __repr__(self) -> str:
        return "the entry"


class _Search:
    """The search of a sample, for one scale of time and one kind of event. Later steps build on what earlier found."""

    def __init__(
        self, types: Mapping[Hashable, ColumnType], values: np.ndarray, time: np.ndarray, event: np.ndarray
    ) -> None:
        rows, self.weight = _sample(values, time, event)
        self.rows = rows
        self.values, self.time, self.event = np.ascontiguousarray(values[:, rows]), time[rows], event[rows]
        self.names, self.kinds = list(types), [column.kind for column in types.values()]
        related = _most_related(self.values, self.time, self.event)
        # A constant, such as the date of the export, tells nothing. With a gap, the range is NaN.
        self.examined = [index for index in related if np.ptp(self.values[index]) != 0]
        self.dated = [index for index, kind in enumerate(self.kinds) if kind == "date"][-_DATES:]
        self.dates = self.values[self.dated]
        self.found: dict[int, str] = {}
        self.endpoints: list[int] = []  # second times, with a value for those to whom nothing happened too
        self.later: list[int] = []  # filled in during follow-up
        self.flags: list[int] = []  # whose few codes tell of something that happened
        self.by_gaps: list[int] = []  # which tell the event only by being empty

    def find_copies(self) -> None:
        """Find the copies of the outcome, second endpoints with their statuses, and what was filled in later."""
        for index in self.examined:
            if fault := self._copy(index) or self._second_time(index) or self._filled_later(index):
                self.found[index] = fault
        self._find_statuses()

    def find_by_follow_up(self, origin: np.ndarray, entered: bool) -> None:
        """Find what only the whole follow-up shows, from the date of `origin` to its end by any cause."""
        for index in self._left():
            column, kind = self.values[index], self.kinds[index]
            if kind == "date" and follows_start(column - origin[self.rows], self.time):
                self.found[index] = _LATER_DATE
                self.later.append(index)
            elif kind == "number" and not entered and never_passes(column, self.time, self.event):
                entry = f"if it is the entry, name it with {option('entry')}"
                self.found[index] = f"never passes the subject's own time, so it grew during follow-up ({entry})"
        marked = self._find_endings(np.ones(len(self.time), dtype=bool))
        if marked.any() and not marked.all():  # without the other causes, a flag for any cause stands out
            self._find_endings(~marked)

    def finish(self) -> dict[int, str]:
        """Add the columns that leak together with others, and return the fault of each."""
        self._find_companions()
        self._find_pairs()
        baseline = self.values[self._left()]
        for index in self.by_gaps:
            if filled_by_baseline(~np.isnan(self.values[index]), baseline, self.event):
                del self.found[index]
        return self.found

    def _left(self) -> list[int]:
        return [index for index in self.examined if index not in self.found]

    def _codes(self, index: int) -> np.ndarray:
        """Return the codes of a column that could be a status, and none for any other."""
        codes = np.unique(self.values[index][~np.isnan(self.values[index])])
        return codes if 2 <= len(codes) <= STATUS_LEVELS else codes[:0]

    def _copy(self, index: int) -> str | None:
        column, kind = self.values[index], self.kinds[index]
        if fault := tells_event(column, self.event):
            if (known := ~np.isnan(column)).any() and not tells_event(column[known], self.event[known]):
                self.by_gaps.append(index)
            return fault
        if kind == "yes/no" or not copies_time(column, self.time, self.event):
            return None
        if is_recruitment(column, self.time, self.event):
            return None
        self.endpoints.append(index)
        return "is all but a copy of the time"

    def _second_time(self, index: int) -> str | None:
        column, kind = self.values[index], self.kinds[index]
        if kind == "number" and shared_times(column, self.time, self.event) is not None:
            self.endpoints.append(index)
            return "often equals the time, as a second endpoint does"
        if kind == "date" and (start := start_of(column, self.dates, self.time, self.event)) is not None:
            column -= self.dates[start]
            self.endpoints.append(index)
            return f"often gives the time together with {self.names[self.dated[start]]!r}"
        return None

    def _filled_later(self, index: int) -> str | None:
        column, kind = self.values[index], self.kinds[index]
        if kind == "number" and falls_in_follow_up(column, self.time):
            entry = f"if it is the entry, put 0 in its gaps and name it with {option('entry')}"
            fault = f"looks like the time of something that happened during follow-up ({entry})"
        elif kind == "date" and dated_in_follow_up(column, self.dates, self.time):
            fault = _LATER_DATE
        elif needs_long_follow_up(~np.isnan(column), self.time, self.event):
            fault = "is filled in only for subjects who were followed long enough"
        elif kind == "date" and ends_follow_up(column, self.time, self.event):
            return "looks like the date of the last contact"
        else:
            return None
        self.later.append(index)
        return fault

    def _find_statuses(self) -> None:
        coded = {index: self.values[index] for index in self.examined if self.endpoints and len(self._codes(index))}
        stems = {stem: endpoint for endpoint in self.endpoints if (stem := stem_of(self.names[endpoint]))}
        owners = {index: stems[stem] for index in coded if (stem := stem_of(self.names[index])) in stems}
        for endpoint in self.endpoints:
            if (sides := shared_times(self.values[endpoint], self.time, self.event)) is not None:
                self.later += [endpoint] * only_if_it_came(sides, self.event)
                owners = dict.fromkeys(statuses(coded, sides, self.event), endpoint) | owners
        for index in sorted(owners.keys() - self.found.keys()):
            self.found[index] = f"is the status of the second endpoint {self.names[owners[index]]!r}"
            self.flags.append(index)

    def _find_endings(self, among: np.ndarray) -> np.ndarray:
        """Find the codes and gaps that mark one way in which follow-up ended. Return whom these codes mark."""
        endings, marked = Endings(self.time[among], self.event[among], self.weight[among]), np.zeros_like(among)
        for index in self._left():
            column, codes = self.values[index], self._codes(index)
            # All of the first of several periods may well have died, so only a flag is asked about the event.
            for code, ending in product(codes, (False, True) if len(codes) == 2 else (False,)):
                if endings.chosen_by(column[among] == code, ending) and self._among_peers(index, code, among, ending):
                    self.found[index] = f"has a code only for subjects who had {'the' if ending else 'no'} event"
                    marked |= column == code
            if index in self.found:
                self.flags.append(index)
            elif endings.chosen_by(np.isnan(column[among]), ending=False):
                self.found[index] = "is empty only for subjects who had no event"
                self.by_gaps.append(index)
        return marked

    def _among_peers(self, index: int, code: float, among: np.ndarray, ending: bool) -> bool:
        """The code still marks an ending within each narrow range that holds it, as a new drug's years of use do."""
        marked = among & (self.values[index] == code)
        others = self.values[[other for other in self._left() if other != index]]
        return all(
            Endings(self.time[peers], self.event[peers], self.weight[peers]).chosen_by(marked[peers], ending)
            for peers in (among & inside for inside in ranges_around(marked, others))
            if self.weight[peers].sum() < self.weight[among].sum() / 2
        )

    def _find_companions(self) -> None:
        """Find the columns that say no more than who had something later, or have a value for just those."""
        groups = [(~np.isnan(self.values[owner]), f"has a value of {self.names[owner]!r}") for owner in self.later]
        for owner in self.flags:
            told = f"has which code of {self.names[owner]!r}"
            groups += [(self.values[owner] == code, told) for code in self._codes(owner)]
        for index, (group, told) in product(self._left(), groups):
            if index not in self.found and goes_with(self.values[index], group):
                self.found[index] = f"tells who {told}"

    def _find_pairs(self) -> None:
        numeric = (index for index, kind in enumerate(self.kinds) if kind in ("number", "date"))
        measured = [index for index in numeric if index not in self.found]
        leading = self.examined[: _PAIRS // max(len(self.values), 1) + 1]
        for index, partner in leaking_pairs(self.values, measured, leading, self.time, self.event).items():
            self.found[index] = f"gives the time together with {self.names[partner]!r}"


def _sample(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Choose rows evenly over the times of the events and of the censored, whatever order the rows come in.

    Also return how many subjects each stands for.
    """
    if len(time) <= _SAMPLE:
        return np.arange(len(time)), np.ones(len(time))
    order = np.lexsort((np.sin(np.nansum(values[:_EXAMINED], axis=0) * 1e3), time))
    died, censored = order[event[order]], order[~event[order]]
    steps = 1 + len(died) // _SAMPLE, 1 + len(censored) // _SAMPLE
    rows = np.concatenate([died[:: steps[0]], censored[:: steps[1]]])
    return rows, np.where(event[rows], *steps)


def _most_related(values: np.ndarray, time: np.ndarray, event: np.ndarray) -> list[int]:
    if len(values) <= _EXAMINED:
        return list(range(len(values)))
    rows = slice(None, None, 1 + len(time) // _GLANCE)
    values, ranks, event = values[:, rows], mid_ranks(time[rows]), event[rows]
    related = [correlation(values, ranks), correlation(values, event)]
    if (gaps := np.isnan(values)).any():
        related.append(correlation(gaps, event))
    return np.argsort(-np.abs(related).max(axis=0), kind="stable")[:_EXAMINED].tolist()
